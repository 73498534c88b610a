(** Bit operations on integers of either sign, related to sums, quotients and remainders. *)

From Coq Require Import ZArith Bool Lia.
Local Open Scope Z_scope.

Lemma power_positive k : 0 <= k -> 0 < 2 ^ k.
Proof. now apply Z.pow_pos_nonneg. Qed.

Lemma quotient_unique x d q : 0 <= x - d * q <= d - 1 -> x / d = q.
Proof. intros Hrest. symmetry. apply Z.div_unique with (x - d * q); lia. Qed.

Lemma remainder_unique x d q : 0 <= x - d * q <= d - 1 -> x mod d = x - d * q.
Proof. intros Hrest. symmetry. apply Z.mod_unique with q; lia. Qed.

Lemma quotient_bounds x d : 0 < d -> 0 <= x - d * (x / d) <= d - 1.
Proof. intros Hd. rewrite <- Z.mod_eq by lia. pose proof (Z.mod_pos_bound x d Hd). lia. Qed.

(** * Operations that treat each bit alone, and keep zeros *)

Definition bitwise (f : Z -> Z -> Z) : Prop :=
  exists g, g false false = false /\
    forall x y i, Z.testbit (f x y) i = g (Z.testbit x i) (Z.testbit y i).

Lemma land_bitwise : bitwise Z.land.
Proof. exists andb. split; [reflexivity | apply Z.land_spec]. Qed.

Lemma lor_bitwise : bitwise Z.lor.
Proof. exists orb. split; [reflexivity | apply Z.lor_spec]. Qed.

Lemma lxor_bitwise : bitwise Z.lxor.
Proof. exists xorb. split; [reflexivity | apply Z.lxor_spec]. Qed.

Lemma bitwise_mod f k x y : bitwise f -> 0 <= k -> f x y mod 2 ^ k = f (x mod 2 ^ k) (y mod 2 ^ k).
Proof.
  intros (g & Hzero & Hbits) Hk. apply Z.bits_inj'. intros i Hi.
  rewrite Hbits, !Z.testbit_mod_pow2, Hbits by assumption. now destruct (i <? k).
Qed.

Lemma bitwise_div f k x y : bitwise f -> 0 <= k -> f x y / 2 ^ k = f (x / 2 ^ k) (y / 2 ^ k).
Proof.
  intros (g & _ & Hbits) Hk. apply Z.bits_inj'. intros i Hi.
  now rewrite Hbits, !Z.div_pow2_bits, Hbits.
Qed.

Lemma bitwise_split f k x y : bitwise f -> 0 <= k ->
  f x y = f (x mod 2 ^ k) (y mod 2 ^ k) + 2 ^ k * f (x / 2 ^ k) (y / 2 ^ k).
Proof.
  intros Hf Hk. rewrite <- bitwise_mod, <- bitwise_div, Z.add_comm by assumption.
  apply Z.div_mod. pose proof (power_positive k Hk). lia.
Qed.

(** * Sums *)

Local Ltac bit_by_bit x y :=
  apply Z.bits_inj'; intros i _;
  repeat rewrite ?Z.land_spec, ?Z.lor_spec, ?Z.lxor_spec, ?Z.ldiff_spec, ?Z.bits_0;
  now destruct (Z.testbit x i), (Z.testbit y i).

Lemma ldiff_from_land x y : Z.ldiff x y = x - Z.land x y.
Proof. rewrite Z.sub_nocarry_ldiff; bit_by_bit x y. Qed.

Lemma lor_from_land x y : Z.lor x y = x + y - Z.land x y.
Proof.
  rewrite Z.add_sub_swap, <- ldiff_from_land, Z.add_nocarry_lxor; bit_by_bit x y.
Qed.

Lemma lxor_from_land x y : Z.lxor x y = x + y - 2 * Z.land x y.
Proof.
  transitivity (Z.lor x y - Z.land x y); [|rewrite lor_from_land; lia].
  rewrite Z.sub_nocarry_ldiff; bit_by_bit x y.
Qed.

(** * Bounds *)

Lemma land_below x y : 0 <= x -> 0 <= Z.land x y <= x.
Proof.
  intros Hx. split; [apply Z.land_nonneg; now left|].
  apply Z.le_0_sub. rewrite <- ldiff_from_land. apply Z.ldiff_nonneg. now left.
Qed.

(** [x] has [k] bits, and with [sign] a sign bit too. *)
Definition fits_bits (sign : bool) (k x : Z) : Prop := (if sign then - 2 ^ k else 0) <= x <= 2 ^ k - 1.

Lemma fits_bits_quotient sign k x : 0 <= k ->
  fits_bits sign k x <-> x / 2 ^ k = 0 \/ (sign = true /\ x / 2 ^ k = -1).
Proof.
  intros Hk. unfold fits_bits. split.
  - intros Hfits. destruct (Z.le_gt_cases 0 x) as [Hpositive|Hnegative].
    + left. apply quotient_unique. lia.
    + right. destruct sign; [|lia]. split; [reflexivity | apply quotient_unique; lia].
  - pose proof (quotient_bounds x _ (power_positive k Hk)) as Hbounds.
    intros [Hq|[-> Hq]]; rewrite Hq in Hbounds; [destruct sign|]; lia.
Qed.

Lemma operations_fit_bits sign k x y : 0 <= k -> fits_bits sign k x -> fits_bits sign k y ->
  fits_bits sign k (Z.land x y) /\ fits_bits sign k (Z.lor x y) /\ fits_bits sign k (Z.lxor x y).
Proof.
  intros Hk. rewrite !fits_bits_quotient by assumption.
  rewrite (bitwise_div Z.land), (bitwise_div Z.lor), (bitwise_div Z.lxor)
    by auto using land_bitwise, lor_bitwise, lxor_bitwise.
  intros [->|[Hsign ->]] [->|[Hsigned ->]]; cbn; auto.
Qed.

Lemma shiftr_below x y : 0 <= x -> 0 <= y -> 0 <= Z.shiftr x y <= x.
Proof.
  intros Hx Hy. rewrite Z.shiftr_div_pow2 by assumption. pose proof (power_positive y Hy) as Hpower.
  split; [now apply Z.div_pos | apply Z.div_le_upper_bound; nia].
Qed.

(** * Masks *)

Lemma land_disjoint k q y : 0 <= k -> 0 <= y < 2 ^ k -> Z.land (2 ^ k * q) y = 0.
Proof.
  intros Hk Hy. rewrite (bitwise_split _ k _ _ land_bitwise Hk), (Z.mul_comm _ q).
  rewrite Z.mod_mul, (Z.div_small y), Z.land_0_l, Z.land_0_r; lia.
Qed.

(** The low [k] bits of [c] all equal its lowest. *)
Definition low_run (k c : Z) : Prop := c mod 2 ^ k = if Z.odd c then 2 ^ k - 1 else 0.

Lemma low_run_1 c : low_run 1 c.
Proof. apply Zmod_odd. Qed.

Lemma low_run_succ k c : 0 <= k -> Z.odd c = Z.odd (Z.div2 c) -> low_run k (Z.div2 c) -> low_run (k + 1) c.
Proof.
  unfold low_run. intros Hk Hsame Hrun. pose proof (power_positive k Hk) as Hpower.
  rewrite Z.add_1_r, Z.pow_succ_r, Z.rem_mul_r, <- Z.div2_div, Hrun, <- Hsame, Zmod_odd by lia.
  destruct (Z.odd c); lia.
Qed.

Lemma land_low_run k x c : 0 <= k -> low_run k c ->
  Z.land x c = (if Z.odd c then x mod 2 ^ k else 0) + 2 ^ k * Z.land (x / 2 ^ k) (c / 2 ^ k).
Proof.
  intros Hk Hrun. rewrite (bitwise_split _ k x c land_bitwise Hk), Hrun. f_equal.
  destruct (Z.odd c); [|apply Z.land_0_r].
  rewrite Z.sub_1_r, <- Z.ones_equiv, Z.land_ones by assumption. apply Zmod_mod.
Qed.
