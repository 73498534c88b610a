(** An element is the bytes at its place, and any one element can be replaced. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Logic.Micro Logic.MicroProof Logic.Heap Logic.HeapProof Library.Arrays.
Local Open Scope Z_scope.

Definition element_bytes (e : element) (contents k : Z) : Z :=
  little_endian (byte_of contents) (element_size e * k) (width_bytes (element_width e)).

Lemma element_size_range e : 1 <= element_size e <= 8.
Proof. destruct e as [sign []]; cbv; easy. Qed.

Lemma element_span e : span (element_view e) = 256 ^ element_size e.
Proof. now destruct e as [sign []]. Qed.

Lemma item_wraps e contents k :
  item (32 * contents + element_tag e) k = wrap (element_view e) (element_bytes e contents k).
Proof.
  pose proof (element_size_range e) as Size. unfold item, element_tag.
  set (flag := if element_signed e then 16 else 0). set (array := 32 * contents + _).
  assert (Parts : array mod 16 = element_size e /\ array / 32 = contents
                  /\ array / 16 = (if element_signed e then 1 else 0) + 2 * contents).
  { subst array flag. destruct (element_signed e); Z.div_mod_to_equations; lia. }
  destruct Parts as (-> & -> & ->). rewrite Z.odd_add_mul_2.
  unfold element_bytes, element_view. unfold element_size at 3. rewrite Nat2Z.id.
  now destruct (element_signed e).
Qed.

Lemma element_bytes_range e contents k : 0 <= element_bytes e contents k < span (element_view e).
Proof. rewrite element_span. apply little_endian_range. intros b _. apply byte_of_range. Qed.

Lemma item_range e contents k (v := element_view e) :
  lowest v <= item (32 * contents + element_tag e) k < lowest v + span v.
Proof.
  rewrite item_wraps. unfold wrap. pose proof (element_bytes_range e contents k) as Range.
  pose proof (Z.mod_pos_bound (element_bytes e contents k - lowest v) (span v)) as Bound.
  subst v. lia.
Qed.

Lemma item_bytes e contents k :
  exists q, item (32 * contents + element_tag e) k + span (element_view e) * q = element_bytes e contents k.
Proof.
  rewrite item_wraps. unfold wrap. set (v := element_view e). set (number := element_bytes _ _ _).
  exists ((number - lowest v) / span v). pose proof (Z_div_mod_eq_full (number - lowest v) (span v)). lia.
Qed.

Lemma bytes_item e contents k x q (v := element_view e) :
  x + span v * q = element_bytes e contents k -> lowest v <= x < lowest v + span v ->
  x = item (32 * contents + element_tag e) k.
Proof.
  intros Bytes Range. rewrite item_wraps, <- Bytes. fold v. unfold wrap.
  replace (x + span v * q - lowest v) with (x - lowest v + q * span v) by ring.
  rewrite Z_mod_plus_full, Z.mod_small; lia.
Qed.

Lemma replaced_element length contents k x : 0 <= k < length ->
  exists after, element_bytes ghost_element after k = x mod modulus
    /\ forall j, 0 <= j < length -> j <> k ->
         element_bytes ghost_element after j = element_bytes ghost_element contents j.
Proof.
  intros Index.
  set (byte := fun i => if inside (8 * k) (8 * k + 8) i then byte_of x (i - 8 * k) else byte_of contents i).
  exists (little_endian byte 0 (Z.to_nat (8 * length))).
  assert (Digits : forall i, 0 <= i < 8 * length ->
                     byte_of (little_endian byte 0 (Z.to_nat (8 * length))) i = byte i).
  { intros i Inside. apply (byte_of_little_endian byte _ 0); [|lia].
    intros b _. unfold byte. destruct (inside _ _ _); apply byte_of_range. }
  unfold element_bytes. change (element_size ghost_element) with 8. change (width_bytes _) with 8%nat.
  split.
  - apply (little_endian_digits _ 8). intros i Inside. rewrite Digits by lia. unfold byte.
    destruct (inside_spec (8 * k) (8 * k + 8) (8 * k + i)); [f_equal|]; lia.
  - intros j Other Differs. apply little_endian_ext. intros i Inside. rewrite Digits by lia. unfold byte.
    destruct (inside_spec (8 * k) (8 * k + 8) (8 * j + i)); [lia|reflexivity].
Qed.
