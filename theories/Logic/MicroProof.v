(** Views and operators, and what they keep of a number's low bits. *)

From Coq Require Import ZArith Lia.
From Crashproof Require Import Logic.Micro Logic.BitsProof.
Local Open Scope Z_scope.

Lemma modulus_pow : modulus = 2 ^ 64.
Proof. reflexivity. Qed.

Lemma span_pow v : span v = 2 ^ bits v.
Proof. apply Z.shiftl_1_l. Qed.

Lemma span_bytes sign size : 0 <= size -> span (View sign (8 * size)) = 256 ^ size.
Proof. intros Hsize. rewrite span_pow. now apply (Z.pow_mul_r 2 8 size). Qed.

Lemma span_positive v : 1 <= bits v -> 0 < span v.
Proof. intros Hbits. rewrite span_pow. apply power_positive. lia. Qed.

Lemma wrap_range v x : 1 <= bits v -> lowest v <= wrap v x < lowest v + span v.
Proof.
  intros Hbits. unfold wrap.
  pose proof (Z.mod_pos_bound (x - lowest v) _ (span_positive v Hbits)). lia.
Qed.

Lemma wrap_small v x : lowest v <= x < lowest v + span v -> wrap v x = x.
Proof. intros Hrange. unfold wrap. rewrite Z.mod_small; lia. Qed.

Lemma wrap_unsigned width x : wrap (View false width) x = x mod 2 ^ width.
Proof. unfold wrap. rewrite span_pow. cbn [lowest signed bits]. now rewrite Z.sub_0_r, Z.add_0_r. Qed.

Lemma wrap_mod_span v x : wrap v x mod span v = x mod span v.
Proof. unfold wrap. now rewrite Zplus_mod_idemp_l, Z.sub_add. Qed.

Lemma wrap_congruent v x y : x mod span v = y mod span v -> wrap v x = wrap v y.
Proof. intros Hsame. unfold wrap. now rewrite (Zminus_mod x), Hsame, <- Zminus_mod. Qed.

Lemma wrap_multiple v x m : lowest v <= x - span v * m < lowest v + span v -> wrap v x = x - span v * m.
Proof.
  intros Hrange. rewrite <- (wrap_small v _ Hrange). apply wrap_congruent.
  rewrite <- (Z_mod_plus_full x (- m)). f_equal. ring.
Qed.

Lemma wrap_mod_modulus v x : 1 <= bits v <= 64 -> wrap v (x mod modulus) = wrap v x.
Proof.
  intros Hbits. apply wrap_congruent. rewrite Z.mod_eq with (b := modulus) by discriminate.
  generalize (x / modulus). intros q.
  rewrite <- (Z_mod_plus_full x (- 2 ^ (64 - bits v) * q)). f_equal.
  rewrite span_pow, modulus_pow, <- (Z.sub_add (bits v) 64) at 1. rewrite Z.pow_add_r by lia. ring.
Qed.

Lemma operate_modular op x y : modular op = true ->
  operate op (x mod modulus) (y mod modulus) mod modulus = operate op x y mod modulus.
Proof.
  assert (Hbitwise : forall f, bitwise f ->
            f (x mod modulus) (y mod modulus) mod modulus = f x y mod modulus).
  { intros f Hf. rewrite modulus_pow, <- bitwise_mod by easy. apply Zmod_mod. }
  destruct op; try discriminate; intros _; cbn [operate].
  - symmetry. apply Zmult_mod.
  - apply Hbitwise, land_bitwise.
  - apply Hbitwise, lor_bitwise.
  - apply Hbitwise, lxor_bitwise.
Qed.

Lemma assign_range regs r x :
  (forall r, 0 <= regs r < modulus) -> forall other, 0 <= assign regs r x other < modulus.
Proof.
  intros Hrange other. unfold assign. destruct (Pos.eqb other r); [now apply Z.mod_pos_bound|apply Hrange].
Qed.
