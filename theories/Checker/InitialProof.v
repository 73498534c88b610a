(** The state in which every script begins describes the machine that set-up hands over. *)

From Coq Require Import ZArith List Bool Lia FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Services Logic.Rules.
From Crashproof Require Import Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.Extension Checker.State Checker.Meaning Checker.Invariant.
From Crashproof Require Import Checker.TermProof Checker.FactProof Checker.EvidenceProof.
From Crashproof Require Import Checker.StateProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma ascending_bounds all : forall low, ascending low all = true ->
  low <= lowest_address /\ forall r, In r all -> low <= region_start r /\ region_stop r <= lowest_address.
Proof.
  induction all as [|first all IH]; intros low; cbn [ascending In].
  - intros Low%Z.leb_le. tauto.
  - intros [[Low%Z.leb_le Size%Z.leb_le]%andb_prop [High Rest]%IH]%andb_prop.
    split; [lia|]. intros r [<-|Bounds%Rest]; lia.
Qed.

Definition loaded (p : program) (all : list region) (h : heap) : Prop :=
  forall r, In r all ->
    owns h (region_start r) (region_stop r) (fun a c => c = Cell (image p a) (region_writable r) true).

Lemma loaded_restrict p all low h :
  ascending low all = true -> loaded p all h -> loaded p all (restrict h low lowest_address).
Proof.
  intros [_ Bounds]%ascending_bounds Loaded r Listed. apply owns_restrict; [|exact (Loaded r Listed)].
  specialize (Bounds r Listed). lia.
Qed.

Lemma region_slots_hold x p env all : forall s low h,
  ascending low all = true -> loaded p all h ->
  resources_hold x (image p) env (map snd (region_slots s all)) h.
Proof.
  induction all as [|r all IH]; intros s low h; [constructor|]. intros [_ Rest]%andb_prop Loaded.
  apply (star_restrict _ _ _ (region_start r) (region_stop r) (region_stop r) lowest_address); [lia| |].
  - pose proof (owns_restrict _ (region_start r) (region_stop r) _ _ _ (fun a Inside => Inside)
                  (Loaded r (or_introl eq_refl))) as Owns.
    split; [|repeat constructor]; intros a; cbn [snd start stop mutable from until says saying_holds];
      simpl_eval; rewrite ?Z.sub_0_r; intros Inside; destruct (Owns a Inside) as (c & Cell & ->); eauto.
  - apply (IH _ _ _ Rest), (loaded_restrict _ _ _ _ Rest). intros other Listed. apply Loaded. now right.
Qed.

Lemma region_slots_scoped next all : forall s,
  forallb (resource_scoped next) (map snd (region_slots s all)) = true.
Proof. induction all as [|r all IH]; intros s; [reflexivity|apply IH]. Qed.

Lemma initial_state_scoped p st : initial_state p = Some st -> state_scoped st.
Proof.
  unfold initial_state. destruct (ascending _ _); [intros [= <-]|discriminate]. split.
  - reflexivity.
  - apply (entries_insert _ stack_register _ (PositiveMap.empty term)); [reflexivity|apply entries_empty].
  - apply region_slots_scoped.
  - do 2 (apply all_known_learn; [|reflexivity]). apply entries_empty.
Qed.

Lemma initial_state_holds x p st top words h :
  initial_state p = Some st -> initial p top words h ->
  state_holds x p (fun _ => top) (fun _ => True) st (ordinary_start p) words h.
Proof.
  unfold initial_state. destruct (ascending _ _) eqn:Ascending; [|discriminate].
  intros [= <-] [Pointer Bounds Stack Regions]. split; cbn [pc regs memory known].
  - left. symmetry. apply eval_constant.
  - apply (entries_insert _ stack_register _ (PositiveMap.empty term)); [|apply entries_empty].
    simpl_eval. rewrite Z.mod_small; [exact Pointer|].
    unfold lowest_address, highest_address, stack_size, modulus in *. lia.
  - apply star_true_right, (star_restrict _ _ _ (16 * top - stack_size) (16 * top) 0 lowest_address).
    + lia.
    + apply (owns_restrict _ (16 * top - stack_size) (16 * top)) in Stack; [|trivial].
      split; [|repeat constructor]; intros a; cbn [snd start stop mutable from until says saying_holds];
        simpl_eval; intros Inside; destruct (Stack a Inside) as (c & Cell & Writable & Open); eauto.
    + apply (region_slots_hold _ _ _ _ _ _ _ Ascending), loaded_restrict; assumption.
  - do 2 (apply all_known_learn; [|simpl_holds; unfold lowest_address, highest_address, stack_size in *; lia]).
    apply entries_empty.
Qed.
