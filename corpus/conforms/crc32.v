(** The lemmas of [crc32.hints]. The division is linear, so the eight steps of a byte can be looked up in a table. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Specification Library.Replies.
From Trusted Require Import Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** * Words of 32 bits *)

(** The casts to [uint32_t] and [int32_t]. *)
Definition unsigned (x : Z) : Z := x - 0 - 4294967296 * ((x - 0) / 4294967296) + 0.
Definition signed (x : Z) : Z := x - -2147483648 - 4294967296 * ((x - -2147483648) / 4294967296) + -2147483648.

Lemma lxor_mod x y n : 0 <= n -> Z.lxor x y mod 2 ^ n = Z.lxor (x mod 2 ^ n) (y mod 2 ^ n).
Proof.
  intros Hn. rewrite <- !Z.land_ones by easy. apply Z.bits_inj'. intros i _.
  rewrite Z.land_spec, !Z.lxor_spec, !Z.land_spec. destruct (Z.testbit (Z.ones n) i); now rewrite ?andb_true_r, ?andb_false_r.
Qed.

Lemma lxor_signed x y : 0 <= x < 2 ^ 32 -> 0 <= y < 2 ^ 32 -> unsigned (Z.lxor (signed x) y) = Z.lxor x y.
Proof.
  intros Hx Hy. transitivity (Z.lxor (signed x) y mod 2 ^ 32).
  - unfold unsigned. now rewrite Z.sub_0_r, Z.add_0_r, Z.mod_eq.
  - rewrite lxor_mod by easy. f_equal; unfold signed; Z.div_mod_to_equations; lia.
Qed.

Lemma lxor_ones x : 0 <= x < 2 ^ 32 -> Z.lxor x 0xFFFFFFFF = 0xFFFFFFFF - x.
Proof.
  intros Hx. change 0xFFFFFFFF with (-1 mod 2 ^ 32) at 1.
  rewrite <- (Z.mod_small x (2 ^ 32)) at 1 by easy. rewrite <- lxor_mod, Z.lxor_m1_r by easy.
  unfold Z.lnot. Z.div_mod_to_equations. lia.
Qed.

Lemma lxor_low_high x : Z.lxor (x mod 256) (x / 256 * 256) = x.
Proof.
  change 256 with (2 ^ 8). apply Z.bits_inj'. intros i Hi. rewrite Z.lxor_spec. destruct (Z.lt_ge_cases i 8) as [Hlow|Hhigh].
  - now rewrite Z.mod_pow2_bits_low, Z.mul_pow2_bits_low, xorb_false_r.
  - rewrite Z.mod_pow2_bits_high, Z.mul_pow2_bits, Z.div_pow2_bits, xorb_false_l by lia. f_equal. lia.
Qed.

(** * Steps on zeros, which fill the table *)

Definition shifts (r : Z) (n : nat) : Z := Nat.iter n (fun r => divide_bit r false) r.
Definition shifted (r n : Z) : Z := shifts r (Z.to_nat n).

Lemma no_shift b : shifted b 0 = b.
Proof. reflexivity. Qed.

Lemma one_shift b n r : n >= 0 -> r = shifted b n -> 0 <= r -> r < 4294967296 ->
  (r - 2 * (r / 2) = 0 -> shifted b (n + 1) = r / 2) /\
  (r - 2 * (r / 2) <> 0 -> shifted b (n + 1) = unsigned (Z.lxor (r / 2) (signed 0xEDB88320))).
Proof.
  intros Hn Hr Hlow Hhigh. assert (Hnext : shifted b (n + 1) = divide_bit r false).
  { rewrite Hr. unfold shifted. now replace (Z.to_nat (n + 1)) with (S (Z.to_nat n)) by lia. }
  rewrite Hnext, (Z.lxor_comm (r / 2)), lxor_signed, Z.lxor_comm by (Z.div_mod_to_equations; lia).
  unfold divide_bit. rewrite <- Z.mod_eq, Zmod_odd, Z.div2_div by easy.
  destruct (Z.odd r); split; intros Hparity; try easy. apply Z.lxor_0_r.
Qed.

(** * A byte at a time *)

(** Bits may be added to the remainder before their turn: each step then takes the lowest of them. *)
Lemma divide_bit_early r m : divide_bit (Z.lxor r m) false = Z.lxor (divide_bit r (Z.odd m)) (Z.div2 m).
Proof.
  unfold divide_bit. rewrite <- !Z.bit0_odd, Z.lxor_spec, xorb_false_r, !Z.div2_spec, Z.shiftr_lxor, !Z.lxor_assoc.
  f_equal. apply Z.lxor_comm.
Qed.

Lemma shifts_early r m n : shifts (Z.lxor r m) n =
  Z.lxor (fold_left divide_bit (map (Z.testbit m) (map Z.of_nat (seq 0 n))) r) (Z.shiftr m (Z.of_nat n)).
Proof.
  induction n as [|n IH]; [reflexivity|].
  change (shifts (Z.lxor r m) (S n)) with (divide_bit (shifts (Z.lxor r m) n) false).
  rewrite IH, divide_bit_early, seq_S, !map_app, fold_left_app, <- Z.testbit_odd, Z.div2_spec, Z.shiftr_shiftr by easy.
  now rewrite Nat2Z.inj_succ.
Qed.

Lemma shifted_early r m : shifted (Z.lxor r m) 8 = Z.lxor (fold_left divide_bit (bits m) r) (m / 256).
Proof. change 256 with (2 ^ 8). rewrite <- Z.shiftr_div_pow2 by easy. apply (shifts_early r m 8). Qed.

Lemma shifts_zeros r n : shifts r n = fold_left divide_bit (repeat false n) r.
Proof. induction n as [|n IH]; [reflexivity|]. cbn [repeat]. now rewrite repeat_cons, fold_left_app, <- IH. Qed.

(** The upper bits of a remainder have no say in the next eight steps. *)
Lemma shifted_high low high : shifted (Z.lxor low (high * 256)) 8 = Z.lxor (shifted low 8) high.
Proof.
  rewrite shifted_early, Z.div_mul by easy. unfold shifted. rewrite shifts_zeros. do 2 f_equal.
  unfold bits. cbn [map]. change 256 with (2 ^ 8). now rewrite !Z.mul_pow2_bits_low.
Qed.

Lemma divide_byte r byte : 0 <= byte < 256 ->
  fold_left divide_bit (bits byte) r = Z.lxor (shifted (Z.lxor byte (r mod 256)) 8) (r / 256).
Proof.
  intros Hbyte. rewrite <- shifted_high, Z.lxor_assoc, lxor_low_high, Z.lxor_comm, shifted_early.
  now rewrite (Z.div_small byte), Z.lxor_0_r.
Qed.

(** * The whole input *)

Definition remainder (a : Z -> Z) (n : Z) : Z := fold_left divide_bit (flat_map bits (listed a n)) 0xFFFFFFFF.

Lemma no_byte a : remainder a 0 = 0xFFFFFFFF.
Proof. reflexivity. Qed.

Lemma one_byte a n r entry : n >= 0 -> r = remainder a n -> 0 <= r -> r < 4294967296 -> 0 <= a n -> a n < 256 ->
  entry = shifted (Z.lxor (a n) (r - 256 * (r / 256))) 8 -> 0 <= entry -> entry < 4294967296 ->
  remainder a (n + 1) = unsigned (Z.lxor (signed entry) (r / 256)).
Proof.
  rewrite <- Z.mod_eq by easy. intros Hn Hr Hr_low Hr_high Hbyte_low Hbyte_high Hentry Hentry_low Hentry_high.
  rewrite lxor_signed by (clear Hr Hentry; Z.div_mod_to_equations; lia).
  rewrite Hentry, <- divide_byte, Hr by easy. unfold remainder.
  rewrite listed_snoc, flat_map_app, fold_left_app by lia. cbn [flat_map]. now rewrite app_nil_r.
Qed.

Lemma high_first_is a b c d : 0 <= a < 256 -> 0 <= b < 256 -> 0 <= c < 256 -> 0 <= d < 256 ->
  high_first (16777216 * a + 65536 * b + 256 * c + d) = [a; b; c; d].
Proof.
  intros Ha Hb Hc Hd. unfold high_first. cbn [map]. simpl Z.pow.
  now repeat (apply (f_equal2 cons); [Z.div_mod_to_equations; lia|]).
Qed.

Lemma replied a n data : 16777216 * data 0 + 65536 * data 1 + 256 * data 2 + data 3 = 0xFFFFFFFF - remainder a n ->
  (forall k, 0 <= k -> k < 4 -> 0 <= data k) -> (forall k, 0 <= k -> k < 4 -> data k < 256) ->
  accepts specification a n data 4 = 1.
Proof.
  intros Hsum Hlow Hhigh. assert (Hbytes : forall k, 0 <= k < 4 -> 0 <= data k < 256) by (intros k []; auto).
  apply accepts_expected; [lia|]. cbn [expected specification].
  unfold crc32. fold (remainder a n). rewrite lxor_ones.
  - rewrite <- Hsum, high_first_is by (apply Hbytes; lia). reflexivity.
  - generalize (Hbytes 0), (Hbytes 1), (Hbytes 2), (Hbytes 3). lia.
Qed.
