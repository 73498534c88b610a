(** When a plan is right, and why committing a right plan is sound.

    A plan speaks only of the resources that it takes and the register that it assigns. [commit]
    carries everything else over, which stays true because it mentions no fresh variable. *)

From Coq Require Import ZArith List Bool Lia FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Separation Logic.SeparationProof Logic.Rules.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.Extension Checker.State Checker.Step.
From Crashproof Require Import Checker.Meaning Checker.Effect Checker.Invariant.
From Crashproof Require Import Checker.TermProof Checker.ResourceProof Checker.EvidenceProof.
From Crashproof Require Import Checker.StateProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma only_saved_entries (P : register -> term -> Prop) saved all :
  entries (fun r t => In r saved -> P r t) all -> entries P (only_saved saved all).
Proof.
  intros Saved. apply entries_fold; [apply entries_empty|]. intros r kept Listed Kept.
  destruct (PositiveMap.find r all) eqn:Found; [|exact Kept].
  apply entries_insert; [exact (Saved _ _ Found Listed)|exact Kept].
Qed.

Definition preserves (pl : plan) (r : register) : Prop :=
  (forall t, assigns pl <> Some (r, t)) /\ match survivors pl with Some saved => In r saved | None => True end.

Lemma commit_regs (P : register -> term -> Prop) st pl proofs after :
  commit st pl proofs = Done after ->
  entries (fun r t => preserves pl r -> P r t) (regs st) ->
  (forall r t, assigns pl = Some (r, Some t) -> P r t) -> entries P (regs after).
Proof.
  unfold commit. destruct (discharge _ _ _); [|discriminate].
  destruct (assume _ _ _) as [assumed|]; [|discriminate].
  destruct (plan_scoped _ _); [|discriminate]. set (kept := match survivors pl with Some _ => _ | None => _ end).
  intros Committed Old New.
  assert (Kept : entries (fun r t => (forall other, assigns pl <> Some (r, other)) -> P r t) kept).
  { unfold preserves in Old. subst kept. destruct (survivors pl); [apply only_saved_entries|];
      apply (entries_impl _ _ _ Old); intros r t; tauto. }
  clearbody kept. injection Committed as <-. cbn [regs].
  destruct (assigns pl) as [[r [t|]]|]; [apply entries_add; [auto|]|apply entries_remove|];
    apply (entries_impl _ _ _ Kept); intros other old Holds; intros; apply Holds; congruence.
Qed.

Lemma combine_prefix {A B} (keys : list A) : forall all : list B,
  exists dropped, all = map snd (combine keys all) ++ dropped.
Proof.
  induction keys as [|key keys IH]; intros [|b all]; cbn; eauto.
  destruct (IH all) as [dropped Rest]. exists dropped. congruence.
Qed.

(** What [commit] checks, and all of its result but the registers. *)
Record committed (st : state) (pl : plan) (proofs : list proof) (after : state) : Prop := {
  committed_needs : discharge st (needs (planned pl)) proofs = Done tt;
  committed_gives : forallb (fact_scoped (next_var after)) (gives (planned pl)) = true;
  committed_scoped : plan_scoped (next_var after) pl = true;
  committed_variables : (next_var st <= next_var after)%positive;
  committed_pc : pc after = match goes_to pl with Some t => t | None => pc st end;
  committed_memory : memory after = match leaves (planned pl) with
                                    | Some rs => combine (targets pl) rs ++ untouched pl
                                    | None => memory st
                                    end;
  committed_known : known after = learn_all (known st) (gives (planned pl));
  committed_waiting : goes_to pl = None -> waiting after = waiting st
}.

Lemma commit_committed st pl proofs after : commit st pl proofs = Done after -> committed st pl proofs after.
Proof.
  unfold commit. destruct (discharge _ _ _) as [[]|] eqn:Needs; [|discriminate].
  destruct (assume _ _ _) eqn:Assumed; [apply assume_done in Assumed as [Gives ->]|discriminate].
  destruct (plan_scoped _ _) eqn:Scoped; [|discriminate]. intros [= <-].
  split; trivial; [apply advance_le|]. intros ->. reflexivity.
Qed.

Lemma commit_scoped st pl proofs after taken :
  commit st pl proofs = Done after -> splits (memory st) taken (untouched pl) ->
  state_scoped st -> state_scoped after.
Proof.
  intros Commit Splits Scoped.
  destruct (commit_committed _ _ _ _ Commit) as [_ Gives Plan Le Pc Memory Known _].
  apply andb_prop in Plan as [[Target Assigned]%andb_prop Leaves].
  pose proof (resources_scoped_le _ _ _ Le (memory_scoped _ Scoped)) as Old. split.
  - rewrite Pc. destruct (goes_to pl); [exact Target|exact (scoped_le _ _ _ Le (pc_scoped _ Scoped))].
  - apply (commit_regs _ _ _ _ _ Commit).
    + apply (entries_impl _ _ _ (regs_scoped _ Scoped)). eauto using scoped_le.
    + intros r t Assigns. rewrite Assigns in Assigned. exact Assigned.
  - rewrite Memory. destruct (leaves (planned pl)) as [rs|]; [|exact Old].
    destruct (combine_prefix (targets pl) rs) as [dropped Prefix].
    rewrite Prefix, forallb_app in Leaves. apply andb_prop in Leaves as [Placed _].
    rewrite map_app, forallb_app, Placed. apply (splits_scoped _ _ _ _ Splits Old).
  - rewrite Known. apply learn_all_scoped; assumption.
Qed.

(** The machine's registers go from [words] to [changed] as the plan says. *)
Definition updates (env : valuation) (pl : plan) (words changed : registers) : Prop :=
  (forall r, preserves pl r -> changed r = words r)
  /\ forall r t, assigns pl = Some (r, t) -> denotes env t (changed r).

Lemma updates_nothing env pl words : assigns pl = None -> updates env pl words words.
Proof. intros Assigns. split; [reflexivity|congruence]. Qed.

Lemma updates_term env pl words r t :
  assigns pl = Some (r, t) -> denotes env t (words r) -> updates env pl words words.
Proof. intros Assigns Denotes. split; [reflexivity|]. rewrite Assigns. now intros other same [= <- <-]. Qed.

Lemma updates_assign env pl words r t number :
  assigns pl = Some (r, t) -> denotes env t (number mod modulus) ->
  updates env pl words (assign words r number).
Proof.
  unfold assign. intros Assigns Denotes. split.
  - intros other [Unassigned _]. destruct (Pos.eqb_spec other r) as [->|]; [|reflexivity].
    destruct (Unassigned _ Assigns).
  - rewrite Assigns. intros other same [= <- <-]. rewrite Pos.eqb_refl. exact Denotes.
Qed.

Section Plans.
  Context (x : extension) (p : program) (safe : nat -> Z -> registers -> heap -> Prop).
  Context (n : nat) (env : valuation) (st : state) (address : Z) (words : registers) (h : heap).

  (** What remains to show when the plan has been carried out, for some values of its fresh
      variables. *)
  Definition safe_afterwards (pl : plan) (taken : list resource) (frame : heap -> Prop) : Prop :=
    forall later target changed after,
      agree (next_var st) env later -> all_hold x later (gives (planned pl)) ->
      star (resources_hold x (image p) later (remaining (planned pl) taken)) frame after ->
      updates later pl words changed ->
      match goes_to pl with
      | Some t => points target (eval later t) -> safe n target changed after
      | None => safe (S n) address changed after
      end.

  Definition plan_holds (pl : plan) : Prop :=
    exists taken, splits (memory st) taken (untouched pl) /\
      forall frame,
        (forall later, agree (next_var st) env later -> all_hold x later (needs (planned pl))) ->
        star (resources_hold x (image p) env taken) frame h ->
        safe_afterwards pl taken frame -> safe (S n) address words h.

  Lemma commit_memory pl proofs after taken frame later changed :
    committed st pl proofs after -> state_scoped st -> splits (memory st) taken (untouched pl) ->
    agree (next_var st) env later ->
    star (resources_hold x (image p) later (remaining (planned pl) taken))
      (star (resources_hold x (image p) env (map snd (untouched pl))) frame) changed ->
    star (resources_hold x (image p) later (map snd (memory after))) frame changed.
  Proof.
    intros Committed Scoped Splits Agree Holds.
    destruct (splits_scoped _ _ _ _ Splits (memory_scoped _ Scoped)) as [_ Untouched].
    eapply star_mono_right in Holds.
    2: { intros part _. apply star_mono_left. intros inner _.
         exact (resources_hold_agree _ _ _ _ _ Agree _ _ Untouched). }
    rewrite (committed_memory _ _ _ _ Committed). unfold remaining in Holds.
    destruct (leaves (planned pl)) as [rs|]; [|apply (splits_hold _ _ _ _ _ _ _ _ Splits), Holds].
    rewrite map_app. apply resources_hold_aside. revert Holds. apply star_mono_left.
    destruct (combine_prefix (targets pl) rs) as [dropped Prefix]. intros part _. rewrite Prefix at 1.
    intros (placed & Included & Placed)%resources_hold_app%star_left.
    exact (resources_hold_included _ _ _ _ _ _ Included Placed).
  Qed.

  Lemma commit_sound pl proofs after frame :
    commit st pl proofs = Done after -> plan_holds pl ->
    state_scoped st -> state_holds x p env frame st address words h ->
    continues x p safe (S n) env frame st after -> safe (S n) address words h.
  Proof.
    intros Commit (taken & Splits & Right) Scoped Holds Continues.
    pose proof (commit_committed _ _ _ _ Commit) as Committed.
    pose proof (fun later Agree => state_holds_agree _ _ _ _ _ _ _ later _ Scoped Agree Holds) as Still.
    apply (Right (star (resources_hold x (image p) env (map snd (untouched pl))) frame)).
    - intros later Agree. apply (discharge_sound _ _ _ _ _ _ (committed_needs _ _ _ _ Committed)).
      apply (Still _ Agree).
    - apply (splits_hold _ _ _ _ _ _ _ _ Splits), Holds.
    - intros later target changed heap Agree Gives Memory [Preserved Assigned].
      destruct (Still _ Agree) as [Pc Regs _ Knows].
      assert (Arrives : forall m arrived, (m < S n)%nat \/ m = S n /\ waiting after = waiting st ->
                          points arrived (eval later (pc after)) -> safe m arrived changed heap).
      { intros m arrived Steps Points. apply (Continues m later); split; trivial.
        - exact (commit_scoped _ _ _ _ _ Commit Splits Scoped).
        - apply Committed.
        - apply (commit_regs _ _ _ _ _ Commit).
          + apply (entries_impl _ _ _ Regs). intros r t Word ->%Preserved. exact Word.
          + intros r t Assigns. exact (Assigned _ _ Assigns _ eq_refl).
        - exact (commit_memory _ _ _ _ _ _ _ Committed Scoped Splits Agree Memory).
        - rewrite (committed_known _ _ _ _ Committed). apply all_known_learn_all; assumption. }
      rewrite (committed_pc _ _ _ _ Committed) in Arrives.
      pose proof (committed_waiting _ _ _ _ Committed) as Waiting.
      destruct (goes_to pl); apply Arrives; auto.
  Qed.
End Plans.
