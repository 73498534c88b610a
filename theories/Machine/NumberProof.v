(** The model's numbers in the words of the logic: [modulus], [wrap] and [byte_of]. *)

From Coq Require Import ZArith Lia.
From Crashproof Require Import Spec.Word Model.WordProof Logic.Micro Logic.Heap.
Local Open Scope Z_scope.

Lemma unsigned_8 x : unsigned 8 x = x mod 256.
Proof. now apply unsigned_mod. Qed.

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

Lemma inside_within : inside = within.
Proof. reflexivity. Qed.

(** * Little-endian numbers *)

Lemma number_at_little_endian : number_at = little_endian.
Proof. reflexivity. Qed.

Lemma byte_of_range x i : 0 <= byte_of x i < 256.
Proof. now apply Z.mod_pos_bound. Qed.

Lemma byte_of_0 x : byte_of x 0 = x mod 256.
Proof. unfold byte_of. now rewrite Z.div_1_r. Qed.

Lemma byte_of_succ x i : 0 <= i -> byte_of x (i + 1) = byte_of (x / 256) i.
Proof.
  intros Hi. unfold byte_of. rewrite Z.add_1_r, Z.pow_succ_r, Z.div_div by lia. reflexivity.
Qed.

Lemma byte_of_number_at f size : (forall a, 0 <= f a < 256) ->
  forall a i, 0 <= i < Z.of_nat size -> byte_of (number_at f a size) i = f (a + i).
Proof.
  intros Hbytes. induction size as [|size IH]; intros a i Hi; [lia|].
  cbn [number_at]. rewrite Z.mul_comm. destruct (Z.eq_dec i 0) as [->|Hlater].
  - now rewrite byte_of_0, Z.mod_add, Z.mod_small, Z.add_0_r.
  - replace i with (i - 1 + 1) at 1 by lia.
    rewrite byte_of_succ, Z.div_add, Z.div_small, Z.add_0_l, IH by (trivial; lia). f_equal. lia.
Qed.

Lemma number_at_byte_of f size : forall a x,
  (forall i, 0 <= i < Z.of_nat size -> f (a + i) = byte_of x i) ->
  number_at f a size = x mod 256 ^ Z.of_nat size.
Proof.
  induction size as [|size IH]; intros a x Hbytes; cbn [number_at]; [now rewrite Z.mod_1_r|].
  rewrite Nat2Z.inj_succ, Z.pow_succ_r, Z.rem_mul_r, (IH (a + 1) (x / 256)); try lia.
  - now rewrite <- byte_of_0, <- Hbytes, Z.add_0_r by lia.
  - intros i Hi. rewrite <- byte_of_succ, <- Hbytes by lia. f_equal. lia.
Qed.
