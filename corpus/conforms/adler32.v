(** The lemmas of [adler32.hints]. Sums without remainders are linear in the bytes, so the prover can follow them. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Specification Library.Replies.
From Trusted Require Import Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** * The sums without remainders *)

Definition add_exactly (sums : Z * Z) (byte : Z) : Z * Z := (fst sums + byte, snd sums + fst sums + byte).

Definition s1 (a : Z -> Z) (n : Z) : Z := fst (fold_left add_exactly (listed a n) (1, 0)).
Definition s2 (a : Z -> Z) (n : Z) : Z := snd (fold_left add_exactly (listed a n) (1, 0)).

Lemma no_byte a : s1 a 0 = 1 /\ s2 a 0 = 0.
Proof. now split. Qed.

Lemma one_byte a n : n >= 0 -> s1 a (n + 1) = s1 a n + a n /\ s2 a (n + 1) = s2 a n + s1 a n + a n.
Proof. intros Hn. unfold s1, s2. now rewrite listed_snoc, fold_left_app by lia. Qed.

Lemma sixteen_bytes a n : n >= 0 ->
  s1 a (n + 16) = s1 a n + a n + a (n + 1) + a (n + 2) + a (n + 3) + a (n + 4) + a (n + 5) + a (n + 6) + a (n + 7) +
    a (n + 8) + a (n + 9) + a (n + 10) + a (n + 11) + a (n + 12) + a (n + 13) + a (n + 14) + a (n + 15) /\
  s2 a (n + 16) = s2 a n + 16 * s1 a n + 16 * a n + 15 * a (n + 1) + 14 * a (n + 2) + 13 * a (n + 3) +
    12 * a (n + 4) + 11 * a (n + 5) + 10 * a (n + 6) + 9 * a (n + 7) + 8 * a (n + 8) + 7 * a (n + 9) + 6 * a (n + 10) +
    5 * a (n + 11) + 4 * a (n + 12) + 3 * a (n + 13) + 2 * a (n + 14) + a (n + 15).
Proof.
  intros Hn.
  assert (Hback : forall k, 0 < k -> let m := n + Z.pred k in
            s1 a (n + k) = s1 a m + a m /\ s2 a (n + k) = s2 a m + s1 a m + a m).
  { intros k Hk m. replace (n + k) with (m + 1) by lia. apply one_byte. lia. }
  do 16 match goal with |- context [s2 a (n + ?k)] => destruct (Hback k eq_refl) as [-> ->]; simpl Z.pred end.
  rewrite Z.add_0_r. lia.
Qed.

(** * The checksum *)

Definition checksum (a : Z -> Z) (n : Z) : Z := adler32 (listed a n).

(** Remainders may be taken at the end. *)
Lemma add_byte_exactly input :
  let sums := fold_left add_exactly input (1, 0) in
  fold_left add_byte input (1, 0) = (fst sums mod 65521, snd sums mod 65521).
Proof.
  induction input as [|byte input IH] using rev_ind; [reflexivity|].
  cbv zeta in *. rewrite !fold_left_app, IH. destruct (fold_left add_exactly input (1, 0)) as [x y].
  unfold add_byte, add_exactly. cbn [fold_left fst snd].
  now rewrite (Zplus_mod_idemp_l x), <- Zplus_mod, Z.add_assoc.
Qed.

Lemma reduced a n x y :
  x - s1 a n - 65521 * ((x - s1 a n) / 65521) = 0 -> y - s2 a n - 65521 * ((y - s2 a n) / 65521) = 0 ->
  0 <= x -> x < 65521 -> 0 <= y -> y < 65521 -> checksum a n = 65536 * y + x.
Proof.
  unfold checksum, adler32. rewrite add_byte_exactly. fold (s1 a n) (s2 a n). cbn [fst snd].
  Z.div_mod_to_equations. lia.
Qed.

Lemma high_first_is a b c d : 0 <= a < 256 -> 0 <= b < 256 -> 0 <= c < 256 -> 0 <= d < 256 ->
  high_first (16777216 * a + 65536 * b + 256 * c + d) = [a; b; c; d].
Proof.
  intros Ha Hb Hc Hd. unfold high_first. cbn [map]. simpl Z.pow.
  now repeat (apply (f_equal2 cons); [Z.div_mod_to_equations; lia|]).
Qed.

Lemma replied a n data : 16777216 * data 0 + 65536 * data 1 + 256 * data 2 + data 3 = checksum a n ->
  (forall k, 0 <= k -> k < 4 -> 0 <= data k) -> (forall k, 0 <= k -> k < 4 -> data k < 256) ->
  accepts specification a n data 4 = 1.
Proof.
  intros Hsum Hlow Hhigh. assert (Hbytes : forall k, 0 <= k < 4 -> 0 <= data k < 256) by intuition.
  apply accepts_expected; [easy|]. cbn [expected specification].
  fold (checksum a n). now rewrite <- Hsum, high_first_is by now apply Hbytes.
Qed.
