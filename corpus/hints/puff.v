(** Model-written. A code of l bits is below 2 to the power of l. *)

From Coq Require Import ZArith Lia.
Local Open Scope Z_scope.

Definition power (l : Z) : Z := 2 ^ l.

Lemma power_doubles l :
  (l = 1 -> power l = 2) /\ (l > 0 -> power l = 2 * power (l - 1)) /\ (l <= 16 -> power l <= 65536).
Proof.
  unfold power. repeat split; intros Bound.
  - subst. reflexivity.
  - rewrite <- Z.pow_succ_r by lia. f_equal. lia.
  - apply (Z.pow_le_mono_r 2 l 16); lia.
Qed.
