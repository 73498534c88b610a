(** A script that runs to its end proves its state safe, for any number of steps.

    The proof is an induction on the script. A group of labels or contracts adds an induction on
    the number of steps: a body may use its own group only after an instruction, so for fewer. *)

From Coq Require Import ZArith List Bool Lia FMapPositive Wf_nat.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Services Logic.Rules Logic.Dialogue.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Expression.
From Crashproof Require Import Checker.Extension Checker.Certificate Checker.State Checker.Step.
From Crashproof Require Import Checker.Script Checker.Meaning Checker.Invariant.
From Crashproof Require Import Checker.TermProof Checker.FactProof Checker.EvidenceProof.
From Crashproof Require Import Checker.StateProof Checker.StepProof Checker.ScopeProof.
From Crashproof Require Import Checker.Reply Checker.ReplyProof.
Import ListNotations.
Local Open Scope Z_scope.

Definition children (s : script) : list script :=
  match s with
  | Then _ _ rest => [rest]
  | Branch _ _ yes no | Cases _ yes no | Search _ _ _ yes no => [yes; no]
  | Absurd _ | Contradict _ _ _ | Finish | Goto _ _ _ => []
  | Labels group rest => rest :: map snd group
  | Contracts group rest => rest :: map snd group
  | Call _ _ _ returns => returns
  end.

(** The generated principle says nothing of the scripts inside lists. *)
Lemma script_induction (P : script -> Prop) : (forall s, Forall P (children s) -> P s) -> forall s, P s.
Proof.
  intros Step. fix IH 1. intros s. apply Step.
  destruct s as [| | | | | | |group rest| |group rest|id args proofs returns];
    cbn [children]; repeat (apply Forall_nil || (apply Forall_cons; [apply IH|])).
  - induction group as [|[head body] group Others]; constructor; [apply IH|exact Others].
  - induction group as [|[head body] group Others]; constructor; [apply IH|exact Others].
  - induction returns as [|first returns Others]; constructor; [apply IH|exact Others].
Qed.

Lemma and_also_passes (a b : verdict) : (a and_also b) = None -> a = None /\ b = None.
Proof. destruct a; [discriminate|auto]. Qed.

Lemma each_passes {A} (run : A -> verdict) all a : each run all = None -> In a all -> run a = None.
Proof.
  induction all as [|first all IH]; [contradiction|].
  intros [First Rest]%and_also_passes [<-|Listed]; auto.
Qed.

Lemma each_return_passes run caller st scripts : forall states,
  each_return run caller scripts states = None -> In st states -> exists s, In s scripts /\ run st s = None.
Proof.
  induction scripts as [|s scripts IH]; intros [|first states]; try contradiction; [discriminate|].
  intros [First Rest]%and_also_passes [<-|Listed]; [exists s; cbn; auto|].
  destruct (IH _ Rest Listed) as (other & Among & Runs). exists other. cbn. auto.
Qed.

Lemma safe_fewer p safe : rules p safe ->
  forall m n address words h, (m <= n)%nat -> safe n address words h -> safe m address words h.
Proof.
  intros Rules m n address words h. pose proof (safe_sooner _ _ Rules) as Sooner.
  induction 1; eauto.
Qed.

Section Scripts.
  Context (x : extension) (p : program) (safe : nat -> Z -> registers -> heap -> Prop).
  Hypothesis Extension : extension_holds x.
  Hypothesis Rules : rules p safe.

  (** * Endings and forks *)

  Section Forks.
    Context (n : nat) (env : valuation) (frame : heap -> Prop) (st : state).
    Hypothesis Scoped : state_scoped st.
    Notation goes_on := (continues x p safe n env frame st).
    Notation proved := (state_safe x p safe n env frame st).

    Lemma assume_sound more facts after later address words h :
      assume st more facts = Done after -> goes_on after ->
      agree (next_var st) env later -> all_hold x later facts ->
      state_holds x p env frame st address words h -> safe n address words h.
    Proof.
      intros Assumed Continues Agree Facts Holds. apply (Continues n later).
      - pose proof (assume_scoped _ _ _ _ Assumed Scoped) as Still.
        apply assume_done in Assumed as [_ ->]. split; auto. apply advance_le.
      - eapply assume_holds, state_holds_agree; eassumption.
    Qed.

    Lemma cases_sound f yes no : cases st f = Done (yes, no) -> goes_on yes -> goes_on no -> proved.
    Proof.
      unfold cases. destruct (opposite f) as [other|] eqn:Opposite; [|discriminate].
      destruct (assume st 0 [f]) eqn:First; [|discriminate].
      destruct (assume st 0 [other]) eqn:Second; [|discriminate].
      intros [= <- <-] Yes No address words h. destruct (opposite_cases x env _ _ Opposite) as [Fact|Fact].
      - apply (assume_sound _ _ _ _ _ _ _ First Yes (agree_refl _ _)). now constructor.
      - apply (assume_sound _ _ _ _ _ _ _ Second No (agree_refl _ _)). now constructor.
    Qed.

    Lemma search_sound args bound body found none :
      search st args bound body = Done (found, none) -> goes_on found -> goes_on none -> proved.
    Proof.
      unfold search. destruct (assume st 0 _) eqn:Second; [|discriminate].
      destruct (assume st bound _) eqn:First; [|discriminate].
      intros [= <- <-] Found Nothing address words h Holds.
      destruct (assume_done _ _ _ _ Second) as [[Args _]%andb_prop _].
      apply (safe_stable _ _ Rules). intros Unsafe. apply Unsafe.
      apply (assume_sound _ _ _ _ _ _ _ Second Nothing (agree_refl _ _)); [|exact Holds].
      constructor; [|constructor]. apply holds_Never. intros (numbers & <- & Body). apply Unsafe.
      apply (assume_sound _ _ _ _ _ _ _ First Found (bind_agree _ numbers _)); [|exact Holds].
      rewrite all_hold_substitute_closed, eval_with_fresh; assumption.
    Qed.

    Lemma branch_sound hints proofs yes no :
      branch p st hints proofs = Done (yes, no) -> goes_on yes -> goes_on no -> proved.
    Proof.
      unfold branch. destruct (instruction p st) as [m|] eqn:Fetched; [|discriminate].
      destruct (branch_condition _ _ _) as [c|] eqn:Condition; [|discriminate].
      destruct (opposite _) as [other|] eqn:Opposite; [|discriminate].
      destruct (discharge _ _ _) eqn:Premises; [|discriminate].
      destruct (assume _ 0 [test c]) eqn:First; [|discriminate].
      destruct (assume _ 0 [other]) eqn:Second; [|discriminate].
      intros [= <- <-] Yes No address words h Holds. destruct n as [|fewer]; [apply (safe_now _ _ Rules)|].
      assert (Side : forall target f after,
        assume (State (constant target) (regs st) (memory st) (known st) (next_var st) []) 0 [f] = Done after ->
        continues x p safe (S fewer) env frame st after -> holds x env f -> safe fewer target words h).
      { intros target f after Assumed Continues Fact. apply (Continues fewer env).
        - split; [|apply assume_done in Assumed as [_ ->]; reflexivity|apply agree_refl|auto].
          apply (assume_scoped _ _ _ _ Assumed). split; [reflexivity|apply Scoped..].
        - eapply assume_holds; [exact Assumed|now constructor|].
          split; [apply points_constant|apply Holds..]. }
      apply (discharge_sound x env) in Premises; [|apply Holds].
      eapply branch_safe; eauto using instruction_sound.
      intros Fails%(opposite_sound _ _ _ _ Opposite). eauto.
    Qed.

    Lemma contradict_sound id found proofs done : contradict st id found proofs = Done done -> proved.
    Proof.
      unfold contradict. intros Contradicts address words h [_ _ _ Knows].
      destruct (recall _ _) as [[| | | |args bound body]|] eqn:Never; try discriminate.
      destruct (Nat.eqb_spec (length found) bound) as [Length|]; [|discriminate].
      apply (discharge_sound x env) in Contradicts; [|exact Knows].
      rewrite all_hold_substitute_closed, map_app in Contradicts.
      apply Knows, holds_Never in Never. destruct Never. exists (map (eval env) found).
      rewrite map_length. auto.
    Qed.

    Lemma exits_cleanly_sound : exits_cleanly p st = true -> proved.
    Proof.
      unfold exits_cleanly. intros Exits address words h Holds.
      destruct (called_service p st) as [[[[[] clobbers] back] [|]]|] eqn:Called; try discriminate.
      destruct (PositiveMap.find _ _) as [[status [|]]|] eqn:Status; try discriminate.
      destruct n as [|fewer]; [apply (safe_now _ _ Rules)|].
      apply (called_service_sound _ _ _ Rules _ _ _ _ _ _ _ Holds _ _ _ _ Scoped Called (Forall_nil _));
        [|contradiction].
      unfold called, requires. rewrite (regs_hold _ _ _ _ _ _ _ _ Holds _ _ Status).
      rewrite !orb_true_iff, !Z.eqb_eq in Exits. destruct Exits as [[->| ->]| ->]; auto.
    Qed.
  End Forks.

  (** * Groups *)

  Context (contents size : Z).
  Hypothesis Replies : forall d, answering p = Some d -> reply_rules d (approved x) contents size safe.
  Notation pinned := (pinned p contents size).

  Definition sound (s : script) : Prop :=
    forall sc st n env frame, run_script x p sc st s = None -> pinned (next_var st) env -> state_scoped st ->
      scope_safe x p safe n env frame st sc -> state_safe x p safe n env frame st.

  Lemma sound_continues s sc st after n env frame :
    sound s -> run_script x p sc after s = None -> pinned (next_var st) env ->
    scope_safe x p safe n env frame st sc -> continues x p safe n env frame st after.
  Proof.
    intros Sound Runs Pinned Scope m later Advances. apply (Sound _ _ _ _ _ Runs).
    - apply (pinned_later _ _ _ _ _ _ _ Pinned); apply Advances.
    - apply Advances.
    - eapply scope_safe_advances; eassumption.
  Qed.

  Lemma labels_sound group rest : sound rest -> Forall sound (map snd group) -> sound (Labels group rest).
  Proof.
    rewrite Forall_map, Forall_forall. intros Rest Bodies sc st n env frame. cbn [run_script].
    destruct (sketches_scoped _ _ _) eqn:Heads; [|discriminate].
    intros [Runs Each]%and_also_passes Pinned Scoped [Outer Contracts] address words h Holds.
    assert (Group : forall m, (m <= n)%nat -> forall id head, In (id, head) (map fst group) ->
                      label_safe x p safe m env frame (Label (next_var st) (expand st head))).
    { induction m as [m IH] using lt_wf_ind. intros Le id head Listed inner Agree.
      pose proof (proj1 (forallb_forall _ _) Heads _ Listed) as Head.
      apply in_map_iff in Listed as ([first body] & Same & Listed). cbn in Same. subst first.
      pose proof (advance_le (next_var st) (count (expand st head))) as Grows.
      pose proof (fun id k => available_inner n m (map fst (map fst group)) (waiting st) id k Le) as Available.
      eapply enter_safe; [apply (known_agree _ _ _ _ Scoped Agree), Holds|].
      apply (Bodies _ Listed _ _ _ _ _ (each_passes _ _ _ Each Listed)
               (pinned_later _ _ _ _ _ _ _ Pinned Grows Agree)); [now apply enter_scoped|].
      split; [|exact (contracts_safe_later _ _ _ _ _ _ _ _ _ _ _ Grows Agree Available _ Contracts)].
      apply add_labels_safe; [exact Grows|eapply labels_safe_later; eassumption|].
      intros other s k Member Fewer%available_blocked; [|exact (in_map fst _ _ Member)].
      intros final Final. apply (IH k Fewer ltac:(lia) _ _ Member), (agree_trans _ _ _ _ Agree Final). }
    apply (Rest _ _ _ env frame Runs Pinned Scoped); [|exact Holds]. split; [|exact Contracts].
    apply add_labels_safe; [reflexivity|exact Outer|eauto using available_le].
  Qed.

  Lemma contracts_sound group rest :
    sound rest -> Forall sound (map snd group) -> sound (Contracts group rest).
  Proof.
    rewrite Forall_map, Forall_forall. intros Rest Bodies sc st n env frame. cbn [run_script].
    set (names := map _ (map fst group)).
    intros [Each Runs]%and_also_passes Pinned Scoped [Labels Outer] address words h Holds.
    assert (Group : forall m, (m <= n)%nat -> forall id head outs, In (id, head, outs) (map fst group) ->
                      contract_safe x p safe m env (contract_of st head outs)).
    { induction m as [m IH] using lt_wf_ind. intros Le id head outs Listed outer args beside Around Length Exits.
      cbn [contract_of contract_base entry exits] in *.
      apply in_map_iff in Listed as ([first body] & Same & Listed). cbn in Same. subst first.
      pose proof (each_passes _ _ _ Each Listed) as Body. cbn beta iota in Body.
      destruct (_ && _) eqn:Checked in Body; [apply andb_prop in Checked as [Head Outs]|discriminate].
      pose proof (agree_trans _ _ _ _ Around (bind_agree _ args _)) as Agree.
      pose proof (advance_le (next_var st) (count (expand st head))) as Grows.
      pose proof (fun id k => available_inner n m names (waiting st) id k Le) as Available.
      eapply enter_safe; [apply (known_agree _ _ _ _ Scoped Agree), Holds|].
      apply (Bodies _ Listed _ _ _ _ _ Body (pinned_later _ _ _ _ _ _ _ Pinned Grows Agree));
        [now apply enter_scoped|]. split.
      - apply add_labels_safe; [reflexivity|apply entries_empty|].
        intros out s k Member Fewer%available_le. rewrite <- Length in *.
        apply exit_label_safe; [exact (proj1 (forallb_forall _ _) Outs _ Member)|].
        intros found Count back changed after Exit. apply (safe_fewer _ _ Rules _ _ _ _ _ Fewer).
        exact (Exits _ found (in_map _ _ _ Member) Count _ _ _ Exit).
      - apply add_contracts_safe; [exact Grows|eapply contracts_safe_later; eassumption|].
        intros other s ends k Member Fewer%available_blocked; [|exact (in_map _ _ _ Member)].
        intros final more aside Final.
        apply (IH k Fewer ltac:(lia) _ _ _ Member), (agree_trans _ _ _ _ Agree Final). }
    apply (Rest _ _ _ env frame Runs Pinned Scoped); [|exact Holds]. split; [exact Labels|].
    apply add_contracts_safe; [reflexivity|exact Outer|eauto using available_le].
  Qed.

  Theorem run_script_sound s : sound s.
  Proof.
    induction s as [s IH] using script_induction.
    destruct s as [first proofs rest|hints proofs yes no|f yes no|args bound body yes no|r|id found proofs
                  | |group rest|id args proofs|group rest|id args proofs returns];
      cbn [children] in IH; rewrite ?Forall_cons_iff in IH.
    8: apply labels_sound; apply IH.
    9: apply contracts_sound; apply IH.
    all: intros sc st n env frame Runs Pinned Scoped Scope; cbn [run_script] in Runs.
    - destruct (run_step _ _ _ _ _) eqn:Step; [|discriminate].
      destruct IH as [Rest _]. eauto using run_step_sound, sound_continues.
    - destruct (branch _ _ _ _) as [[a b]|] eqn:Fork; [|discriminate].
      destruct IH as (Yes & No & _), (and_also_passes _ _ Runs) as [First Second].
      eapply branch_sound; eauto using sound_continues.
    - destruct (cases _ _) as [[a b]|] eqn:Fork; [|discriminate].
      destruct IH as (Yes & No & _), (and_also_passes _ _ Runs) as [First Second].
      eapply cases_sound; eauto using sound_continues.
    - destruct (search _ _ _ _) as [[a b]|] eqn:Fork; [|discriminate].
      destruct IH as (Yes & No & _), (and_also_passes _ _ Runs) as [First Second].
      eapply search_sound; eauto using sound_continues.
    - destruct (refutes _ _) eqn:Refutes; [|discriminate].
      intros address words h [_ _ _ Knows]. destruct (refutes_sound _ _ _ _ Refutes Knows).
    - destruct (contradict _ _ _ _) eqn:Ending; [|discriminate]. eapply contradict_sound, Ending.
    - destruct (_ || _) eqn:Ending; [|discriminate]. apply orb_prop in Ending as [Exits|Answers].
      + now apply exits_cleanly_sound.
      + exact (replies_well_sound _ _ _ _ _ _ _ _ _ Replies Pinned Answers).
    - destruct (goto _ _ _ _ _) eqn:Ending; [|discriminate]. eapply goto_sound; eassumption.
    - destruct (call _ _ _ _ _) as [states|] eqn:Called; [|discriminate].
      eapply call_sound; try eassumption. intros after Listed. rewrite Forall_forall in IH.
      destruct (each_return_passes _ _ _ _ _ Runs Listed) as (s & Among & Returns).
      eauto using sound_continues.
  Qed.
End Scripts.

Theorem run_program_sound x p s :
  extension_holds x -> run_program x p s = None -> provably_right (approved x) p.
Proof.
  unfold run_program. destruct (first_state p) as [st|] eqn:First; [|discriminate].
  intros Extension Runs safe contents size Rules Replies n top words h Start.
  destruct (first_state_sound x _ _ _ _ _ _ _ First Start) as (env & Scoped & Pinned & Holds).
  refine (run_script_sound x p safe Extension Rules _ _ Replies s _ _ _ _ _ Runs Pinned Scoped _ _ _ _ Holds).
  split; apply entries_empty.
Qed.
