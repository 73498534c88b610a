(** The functions that hints define by recursion on a count, such as a checksum of the first [n] bytes. *)

From Coq Require Import ZArith Lia ZifyBool.
Local Open Scope Z_scope.

Section Iterate.
  (** [step n before] is the value at [n], from that at [n - 1]. *)
  Context (base : Z) (step : Z -> Z -> Z).

  Fixpoint after (count : nat) : Z :=
    match count with O => base | S earlier => step (Z.of_nat count) (after earlier) end.

  Definition iterate (n : Z) : Z := after (Z.to_nat n).

  Lemma iterate_base n : n <= 0 -> iterate n = base.
  Proof. intros Empty. unfold iterate. now replace (Z.to_nat n) with O by lia. Qed.

  Lemma iterate_step n : n > 0 -> iterate n = step n (iterate (n - 1)).
  Proof.
    intros Filled. unfold iterate. replace (Z.to_nat n) with (S (Z.to_nat (n - 1))) by lia.
    cbn [after]. f_equal. lia.
  Qed.
End Iterate.

Lemma iterate_same base step other n :
  (forall k before, 1 <= k <= n -> step k before = other k before) -> iterate base step n = iterate base other n.
Proof.
  intros Same. unfold iterate.
  enough (Below : forall count, (count <= Z.to_nat n)%nat -> after base step count = after base other count)
    by now apply Below.
  induction count as [|count IH]; intros Within; [reflexivity|].
  cbn [after]. rewrite IH by lia. apply Same. lia.
Qed.

(** Proves each case of the equation that defines such a function. *)
Ltac unroll :=
  intros; repeat match goal with |- _ /\ _ => split end; intros; cbv beta in *;
  match goal with |- iterate ?base ?step ?n = _ =>
    first [rewrite (iterate_base base step n) by lia | rewrite (iterate_step base step n) by lia]
  end;
  cbv beta; repeat match goal with |- context [if ?test then _ else _] => destruct test eqn:? end;
  first [reflexivity | lia].

(** Proves that it has one value on arrays that agree below the count. *)
Ltac agree :=
  intros; cbv beta; apply iterate_same;
  let k := fresh in
  intros k ? ?;
  repeat match goal with Same : forall _ : Z, _ |- _ => rewrite ?(Same (k - 1)) by lia; clear Same end;
  reflexivity.
