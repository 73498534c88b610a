(** The model's numbers in the words of the logic: [modulus], [wrap] and [byte_of]. *)

From Coq Require Import ZArith Lia.
From Crashproof Require Import Spec.Word Model.WordProof Logic.Micro Logic.Heap.
From Crashproof Require Export Logic.HeapProof.
Local Open Scope Z_scope.

Lemma unsigned_64 x : unsigned 64 x = x mod modulus.
Proof. now apply unsigned_mod. Qed.

Lemma mod_modulus_range x : 0 <= x mod modulus < modulus.
Proof. now apply Z.mod_pos_bound. Qed.

Lemma unsigned_wrap width x : 0 <= width -> unsigned width x = wrap (View false width) x.
Proof.
  intros Hwidth. unfold wrap, lowest, span. cbn [signed bits].
  now rewrite unsigned_mod, Z.shiftl_1_l, Z.sub_0_r, Z.add_0_r.
Qed.

Lemma sign_extend_wrap width x : 0 <= width -> sign_extend width x = wrap (View true width) x.
Proof.
  intros Hwidth. unfold sign_extend, wrap, lowest, span. cbn [signed bits].
  now rewrite unsigned_mod, (Z.shiftl_1_l width), Z.sub_opp_r.
Qed.

Lemma sign_extend_64 x : sign_extend 64 x mod modulus = x mod modulus.
Proof.
  unfold sign_extend. rewrite unsigned_64, Zminus_mod_idemp_l. f_equal. apply Z.add_simpl_r.
Qed.

Lemma field_range x high low : low <= high -> 0 <= field x high low < 2 ^ (high - low + 1).
Proof.
  intros Horder. unfold field. rewrite unsigned_mod by lia.
  apply Z.mod_pos_bound, Z.pow_pos_nonneg; lia.
Qed.

(** The model's [number_at] is the logic's [little_endian]. *)

Lemma byte_of_number_at f size : (forall a, 0 <= f a < 256) ->
  forall a i, 0 <= i < Z.of_nat size -> byte_of (number_at f a size) i = f (a + i).
Proof. intros Hbytes a i. now apply byte_of_little_endian. Qed.

Lemma number_at_byte_of f size : forall a x,
  (forall i, 0 <= i < Z.of_nat size -> f (a + i) = byte_of x i) ->
  number_at f a size = x mod 256 ^ Z.of_nat size.
Proof. exact (little_endian_digits f size). Qed.
