(** The lemmas of [Owners.v] hold for every table that has the row. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Logic.Heap Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension Checker.Meaning.
From Crashproof Require Import Library.Functions Library.Predicates Library.PredicatesProof Library.Owners.
Import ListNotations.
Local Open Scope Z_scope.

Lemma closed_nth numbers v : closed numbers v = nth (position 1%positive v) numbers 0.
Proof. unfold closed, bind. now destruct v. Qed.

(** Evaluates the terms of a goal under a list of numbers. *)
Ltac evaluate :=
  cbn [map holds relation_holds resource_holds fold_right];
  unfold eval, eval_sum, plus, variable, place, minus, reversed; cbn [offset coefficients fold_right];
  rewrite ?closed_nth;
  repeat match goal with |- context [position ?b ?v] =>
    let n := eval compute in (position b v) in change (position b v) with n end;
  cbn [nth app]; rewrite ?Z.mul_1_l, ?Z.add_0_r, ?Z.add_0_l.

Lemma descend (P : Z -> Prop) high :
  (forall low, high <= low -> P low) -> (forall low, low < high -> P (low + 1) -> P low) -> forall low, P low.
Proof.
  intros Empty Step low. destruct (Z_le_gt_dec high low) as [Above|Below]; [auto|].
  replace low with (high - Z.of_nat (Z.to_nat (high - low))) by lia.
  induction (Z.to_nat (high - low)) as [|n IH]; [apply Empty; lia|].
  apply Step; [lia|]. now replace (high - Z.of_nat (S n) + 1) with (high - Z.of_nat n) by lia.
Qed.

Section Row.
  Context (F : functions) (T : table) (id : positive) (a : array).
  Hypothesis Reserved : lookup 1%positive T = None.
  Hypothesis Row : lookup id T = Some (owners id a).

  Definition entry (c i : Z) : Z := little_endian (byte_of c) (field a + Z.pos (stride a) * i) 8.
  Definition run (c low high m : Z) : heap -> Prop := defined F T id [c; low; high; m].
  Definition owner (pointer m : Z) (h : heap) : Prop :=
    exists q, pointer = 16 * q /\ 0 <= q < 2 ^ 60 /\ defined F T (element a) [pointer; m] h.

  Lemma run_unfolded c low high m h :
    run c low high m h <-> unfolded F T (defined F T) id [c; low; high; m] h.
  Proof.
    split; [|now apply unfolded_defined]. intros Derived%defined_derived. destruct id; [assumption..|congruence].
  Qed.

  Lemma run_empty c low high m h : high <= low -> run c low high m h.
  Proof.
    intros Empty. apply run_unfolded. exists (owners id a). split; [exact Row|]. intros [|].
    - intros _. exists []. repeat constructor.
    - change (side_guard _ _) with (Ge (Term (-1) [(3%positive, 1); (2%positive, -1)])). evaluate. lia.
  Qed.

  Lemma run_first c low high m h : low < high ->
    run c low high m h <-> star (owner (entry c low) m) (somewhere (run c (low + 1) high m)) h.
  Proof.
    intros Some_left. rewrite run_unfolded. split.
    - intros (d & Found & Sides). replace d with (owners id a) in Sides by congruence.
      destruct (Sides false) as ([|q [|]] & Count & Facts & Resources); try discriminate.
      { change (side_guard _ _) with (Ge (Term (-1) [(3%positive, 1); (2%positive, -1)])). evaluate. lia. }
      apply Forall_fold_right in Facts. revert Facts. cbn [side owners if_not claimed]. evaluate.
      fold (entry c low). intros (Read & Least & Most & _). revert Resources. apply star_mono.
      + intros part _. evaluate. intros Owned. exists q. rewrite <- Read. split; [lia|]. split; [lia|exact Owned].
      + intros part _ Rest%one_resource. revert Rest. unfold somewhere. evaluate. now rewrite (Z.add_comm 1).
    - intros (left & right & Left & Right & Apart & (q & Read & Range & Owned) & Rest).
      exists (owners id a). split; [exact Row|]. intros [|]; [cbn [side_guard owners guard]; evaluate; lia|].
      intros _. exists [q]. split; [reflexivity|]. split.
      + apply Forall_fold_right. cbn [side owners if_not claimed]. evaluate. fold (entry c low). lia.
      + exists left, right. do 3 (split; [assumption|]). split.
        * evaluate. now rewrite <- Read.
        * apply one_resource. unfold somewhere. evaluate. now rewrite (Z.add_comm 1).
  Qed.

  Lemma run_somewhere c low high m h : somewhere (run c low high m) h -> run c low high m h.
  Proof.
    intros (part & Part & Run). destruct (Z_le_gt_dec high low); [now apply run_empty|].
    apply run_first; [lia|]. apply (star_upward _ _ _ _ Part), run_first; [lia|exact Run].
  Qed.

  Lemma run_step c low high m h : low < high ->
    run c low high m h <-> star (owner (entry c low) m) (run c (low + 1) high m) h.
  Proof.
    intros Some_left. rewrite run_first by assumption.
    split; apply star_mono_right; intros part _; [apply run_somewhere|apply here].
  Qed.

  Lemma run_split c middle high m : middle <= high -> forall low, low <= middle -> forall h,
    run c low high m h <-> star (run c low middle m) (run c middle high m) h.
  Proof.
    intros Inside low. pattern low. apply (descend _ middle); clear low.
    - intros low Above Below h. replace low with middle by lia. split.
      + intros Run%star_true_left. revert Run. apply star_mono_left. intros part _ _. now apply run_empty.
      + intros Right%star_right. now apply run_somewhere.
    - intros low Below IH _ h. rewrite run_step by lia. split.
      + intros Run. apply (star_mono_left (star (owner (entry c low) m) (run c (low + 1) middle m))).
        { intros part _. now apply run_step. }
        apply star_assoc. revert Run. apply star_mono_right. intros part _. apply IH. lia.
      + intros Both. apply (star_mono_right _ (star (run c (low + 1) middle m) (run c middle high m))).
        { intros part _. apply IH. lia. }
        apply star_assoc. revert Both. apply star_mono_left. intros part _. now apply run_step.
  Qed.

  Lemma run_transfer c other high m : forall low,
    (forall i, low <= i < high -> 0 <= entry c i < 2 ^ 64 -> entry other i = entry c i) ->
    forall h, run c low high m h -> run other low high m h.
  Proof.
    intros low. pattern low. apply (descend _ high); clear low; [intros; now apply run_empty|].
    intros low Below IH Agree h. rewrite !(run_step _ low) by assumption. apply star_mono; intros part _.
    - intros Owner. rewrite Agree; [exact Owner|lia|]. destruct Owner as (q & -> & Range & _). lia.
    - apply IH. intros i Inside. apply Agree. lia.
  Qed.

  Context (x : extension).
  Hypothesis Defines : predicates x = defined F T.

  Lemma whole_holds image env c low high m h :
    resources_hold x image env [Predicate id [c; low; high; m]] h
    <-> run (eval env c) (eval env low) (eval env high) (eval env m) h.
  Proof.
    rewrite one_resource. unfold somewhere. cbn [resource_holds map]. rewrite Defines.
    split; [apply run_somewhere|apply here].
  Qed.

  Lemma parts_hold image env c low middle high m h :
    resources_hold x image env [Predicate id [c; low; middle; m]; Predicate id [c; middle; high; m]] h
    <-> star (run (eval env c) (eval env low) (eval env middle) (eval env m))
             (run (eval env c) (eval env middle) (eval env high) (eval env m)) h.
  Proof.
    split; apply star_mono; intros part _; try apply whole_holds; cbn [resource_holds]; now rewrite Defines.
  Qed.

  Ltac begin :=
    intros image [|c [|low [|high [|m [|other [|]]]]]] h Arity _ Needed%Forall_fold_right Taken; try discriminate;
    exists []; split; [reflexivity|]; split; [constructor|]; revert Needed Taken;
    cbn [split join transfer hypotheses consumes produces]; rewrite ?whole_holds, ?parts_hold.

  Lemma split_holds : lemma_holds x (split id).
  Proof. begin. evaluate. intros Inside. apply run_split; lia. Qed.

  Lemma join_holds : lemma_holds x (join id).
  Proof. begin. evaluate. intros Inside. apply run_split; lia. Qed.

  Lemma transfer_holds : lemma_holds x (transfer id a).
  Proof.
    begin. intros [Never _]. evaluate. apply run_transfer. intros i Inside Range.
    destruct (Z.eq_dec (entry other i) (entry c i)) as [Same|Differ]; [exact Same|].
    destruct Never. exists [i; entry c i; entry other i]. split; [reflexivity|].
    evaluate. fold (entry c i) (entry other i). lia.
  Qed.
End Row.
