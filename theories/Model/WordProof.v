(** The shifts and masks of [Spec/Word.v] as arithmetic, and the laws of its tables. *)

From Coq Require Import ZArith Bool List Lia FMapPositive.
From Crashproof Require Import Spec.Word.
Local Open Scope Z_scope.

Lemma unsigned_mod width x : 0 <= width -> unsigned width x = x mod 2 ^ width.
Proof. apply Z.land_ones. Qed.

Lemma unsigned_range width x : 0 <= width -> 0 <= unsigned width x < 2 ^ width.
Proof.
  intros Hwidth. rewrite unsigned_mod by assumption.
  apply Z.mod_pos_bound, Z.pow_pos_nonneg; lia.
Qed.

Lemma sign_extend_mod width x : 0 <= width ->
  sign_extend width x = (x + 2 ^ (width - 1)) mod 2 ^ width - 2 ^ (width - 1).
Proof. intros Hwidth. unfold sign_extend. now rewrite unsigned_mod, Z.shiftl_1_l. Qed.

Lemma within_spec from until x : reflect (from <= x < until) (within from until x).
Proof. apply iff_reflect. unfold within. now rewrite andb_true_iff, Z.leb_le, Z.ltb_lt. Qed.

Lemma number_at_ext f g size : forall a,
  (forall b, a <= b < a + Z.of_nat size -> f b = g b) -> number_at f a size = number_at g a size.
Proof.
  induction size as [|size IH]; intros a Hsame; cbn [number_at]; [reflexivity|].
  rewrite Hsame, IH; [reflexivity| |lia]. intros b Hb. apply Hsame. lia.
Qed.

Lemma number_at_range f size : (forall b, 0 <= f b < 256) ->
  forall a, 0 <= number_at f a size < 256 ^ Z.of_nat size.
Proof.
  intros Hbyte. induction size as [|size IH]; intros a; cbn [number_at]; [cbn; lia|].
  rewrite Nat2Z.inj_succ, Z.pow_succ_r by lia. specialize (IH (a + 1)). specialize (Hbyte a). lia.
Qed.

Lemma bytes_of_length size : forall x, length (bytes_of x size) = size.
Proof. induction size as [|size IH]; intros x; cbn [bytes_of length]; [|rewrite IH]; reflexivity. Qed.

Lemma bytes_of_nth size : forall x i, (i < size)%nat ->
  nth i (bytes_of x size) 0 = (x / 256 ^ Z.of_nat i) mod 256.
Proof.
  induction size as [|size IH]; intros x i Hi; [lia|]. destruct i as [|i]; cbn [bytes_of nth].
  - rewrite unsigned_mod by lia. now rewrite Z.div_1_r.
  - rewrite IH, Z.shiftr_div_pow2, Nat2Z.inj_succ, Z.pow_succ_r by lia.
    rewrite Z.div_div; [reflexivity|lia|apply Z.pow_pos_nonneg; lia].
Qed.

Lemma table_find_empty i : table_find empty_table i = None.
Proof. apply PositiveMap.gempty. Qed.

Lemma table_find_add t i x j :
  table_find (table_add t i x) j = if j =? i then Some x else table_find t j.
Proof.
  destruct (Z.eqb_spec j i) as [->|Hother]; [apply PositiveMap.gss|].
  apply PositiveMap.gso. destruct i, j; cbn; congruence.
Qed.

Lemma table_find_add_list xs : forall t i j,
  table_find (table_add_list t i xs) j =
  if within i (i + Z.of_nat (length xs)) j then Some (nth (Z.to_nat (j - i)) xs 0)
  else table_find t j.
Proof.
  induction xs as [|x rest IH]; intros t i j; cbn [table_add_list length].
  - destruct (within_spec i (i + Z.of_nat 0) j); [lia|reflexivity].
  - rewrite IH, table_find_add.
    destruct (within_spec (i + 1) (i + 1 + Z.of_nat (length rest)) j),
      (within_spec i (i + Z.of_nat (S (length rest))) j), (Z.eqb_spec j i); try lia.
    + now replace (Z.to_nat (j - i)) with (S (Z.to_nat (j - (i + 1)))) by lia.
    + now replace (Z.to_nat (j - i)) with O by lia.
    + reflexivity.
Qed.
