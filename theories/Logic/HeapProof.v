(** Ranges of cells, and numbers as their digits in base 256. *)

From Coq Require Import ZArith Lia Bool.
From Crashproof Require Import Logic.Heap.
Local Open Scope Z_scope.

(** * Ranges *)

Lemma inside_spec from until a : reflect (from <= a < until) (inside from until a).
Proof. apply iff_reflect. unfold inside. now rewrite andb_true_iff, Z.leb_le, Z.ltb_lt. Qed.

Lemma owns_empty h from until P : until <= from -> owns h from until P.
Proof. intros Hempty a Ha. lia. Qed.

Lemma owns_weaken h from until first last (P Q : Z -> cell -> Prop) :
  owns h from until P ->
  (forall a, first <= a < last -> from <= a < until) ->
  (forall a c, first <= a < last -> cells h a = Some c -> P a c -> Q a c) ->
  owns h first last Q.
Proof.
  intros Howns Hinside Himplies a Ha. destruct (Howns a (Hinside a Ha)) as (c & Hc & HP). eauto.
Qed.

Lemma byte_at_cell h a c : cells h a = Some c -> byte_at h a = value c.
Proof. unfold byte_at. now intros ->. Qed.

(** * Digits *)

Lemma byte_of_range x i : 0 <= byte_of x i < 256.
Proof. now apply Z.mod_pos_bound. Qed.

Lemma byte_of_0 x : byte_of x 0 = x mod 256.
Proof. unfold byte_of. now rewrite Z.div_1_r. Qed.

Lemma byte_of_negative x i : i < 0 -> byte_of x i = 0.
Proof. intros Hi. unfold byte_of. now rewrite Z.pow_neg_r, Zdiv_0_r. Qed.

Lemma byte_of_div x skipped i :
  0 <= skipped -> 0 <= i -> byte_of (x / 256 ^ skipped) i = byte_of x (skipped + i).
Proof. intros Hskipped Hi. unfold byte_of. now rewrite Z.pow_add_r, Z.div_div by lia. Qed.

Lemma byte_of_succ x i : 0 <= i -> byte_of x (i + 1) = byte_of (x / 256) i.
Proof. intros Hi. now rewrite Z.add_comm, <- byte_of_div. Qed.

Lemma byte_of_add_multiple x size k i : i < size -> byte_of (x + 256 ^ size * k) i = byte_of x i.
Proof.
  intros Hi. destruct (Z_lt_le_dec i 0) as [Hnegative|Hpositive]; [now rewrite !byte_of_negative|].
  replace size with (size - i - 1 + 1 + i) by lia. unfold byte_of.
  rewrite !Z.pow_add_r, Z.pow_1_r by lia.
  rewrite Z.mul_shuffle0, Z.div_add, Z.mul_shuffle0, Z.mod_add by lia. reflexivity.
Qed.

Lemma byte_of_mod x size i : i < size -> byte_of (x mod 256 ^ size) i = byte_of x i.
Proof.
  intros Hi. rewrite (Z_div_mod_eq_full x (256 ^ size)) at 2.
  now rewrite Z.add_comm, byte_of_add_multiple.
Qed.

Lemma byte_of_congruent x y size i :
  x mod 256 ^ size = y mod 256 ^ size -> i < size -> byte_of x i = byte_of y i.
Proof. intros Hsame Hi. now rewrite <- (byte_of_mod x size), Hsame, byte_of_mod. Qed.

Lemma byte_of_high x y size i :
  0 <= x < 256 ^ size -> 0 <= size <= i -> byte_of (x + 256 ^ size * y) i = byte_of y (i - size).
Proof.
  intros Hx Hi. replace i with (size + (i - size)) at 1 by lia.
  now rewrite <- byte_of_div, Z.mul_comm, Z.div_add, Z.div_small by lia.
Qed.

(** * Little-endian numbers *)

Lemma little_endian_ext f g size : forall a b,
  (forall i, 0 <= i < Z.of_nat size -> f (a + i) = g (b + i)) ->
  little_endian f a size = little_endian g b size.
Proof.
  induction size as [|size IH]; intros a b Hsame; cbn [little_endian]; [trivial|]. f_equal.
  - rewrite <- (Z.add_0_r a), <- (Z.add_0_r b). apply Hsame. lia.
  - f_equal. apply IH. intros i Hi. rewrite <- !Z.add_assoc. apply Hsame. lia.
Qed.

Lemma little_endian_range f size : forall a,
  (forall b, a <= b < a + Z.of_nat size -> 0 <= f b < 256) ->
  0 <= little_endian f a size < 256 ^ Z.of_nat size.
Proof.
  induction size as [|size IH]; intros a Hbytes; cbn [little_endian]; [easy|].
  rewrite Nat2Z.inj_succ, Z.pow_succ_r by lia.
  assert (Hfirst : 0 <= f a < 256) by (apply Hbytes; lia).
  specialize (IH (a + 1) ltac:(intros; apply Hbytes; lia)). lia.
Qed.

(** Every run of bytes is the digits of a number. *)
Lemma byte_of_little_endian f size : forall a i,
  (forall b, a <= b < a + Z.of_nat size -> 0 <= f b < 256) ->
  0 <= i < Z.of_nat size -> byte_of (little_endian f a size) i = f (a + i).
Proof.
  induction size as [|size IH]; intros a i Hbytes Hi; [lia|]. cbn [little_endian].
  assert (Hfirst : 0 <= f a < 256) by (apply Hbytes; lia).
  destruct (Z.eq_dec i 0) as [->|Hlater].
  - now rewrite (byte_of_add_multiple _ 1), byte_of_0, Z.mod_small, Z.add_0_r.
  - rewrite (byte_of_high _ _ 1), IH; try lia; [f_equal; lia|]. intros b Hb. apply Hbytes. lia.
Qed.

Lemma little_endian_digits f size : forall a x,
  (forall i, 0 <= i < Z.of_nat size -> f (a + i) = byte_of x i) ->
  little_endian f a size = x mod 256 ^ Z.of_nat size.
Proof.
  induction size as [|size IH]; intros a x Hbytes; cbn [little_endian]; [now rewrite Z.mod_1_r|].
  rewrite Nat2Z.inj_succ, Z.pow_succ_r, Z.rem_mul_r, (IH (a + 1) (x / 256)); try lia.
  - now rewrite <- byte_of_0, <- Hbytes, Z.add_0_r by lia.
  - intros i Hi. rewrite <- byte_of_succ, <- Hbytes by lia. f_equal. lia.
Qed.

Lemma little_endian_byte_of x index size :
  0 <= index -> little_endian (byte_of x) index size = (x / 256 ^ index) mod 256 ^ Z.of_nat size.
Proof. intros Hindex. apply little_endian_digits. intros i Hi. now rewrite byte_of_div. Qed.
