(** The lemmas of [utf8.hints]: first of one character, and then of a text as a sequence of those. *)

From Coq Require Import ZArith Bool List Lia ZifyBool.
From Crashproof Require Import Spec.Specification Library.Replies.
From Trusted Require Import Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** * One character *)

Definition point (a b c d : Z) : Z :=
  match role_of a with
  | Alone | Continuation => a
  | FirstOfTwo => 64 * (a - 0xC0) + (b - 0x80)
  | FirstOfThree => 64 * (64 * (a - 0xE0) + (b - 0x80)) + (c - 0x80)
  | FirstOfFour | Unused => 64 * (64 * (64 * (a - 0xF0) + (b - 0x80)) + (c - 0x80)) + (d - 0x80)
  end.

Definition width (a b c d left : Z) : Z :=
  let p := point a b c d in
  let sequence count least tail :=
    if (count <=? left) && (forallb continues tail && (least <=? p) && encodable p) then count else 0 in
  match role_of a with
  | Alone => sequence 1 0 []
  | FirstOfTwo => sequence 2 0x80 [b]
  | FirstOfThree => sequence 3 0x800 [b; c]
  | FirstOfFour => sequence 4 0x10000 [b; c; d]
  | Continuation | Unused => 0
  end.

Lemma role_range a :
  match role_of a with
  | Alone => a < 0x80 | Continuation => 0x80 <= a < 0xC0 | FirstOfTwo => 0xC0 <= a < 0xE0
  | FirstOfThree => 0xE0 <= a < 0xF0 | FirstOfFour => 0xF0 <= a < 0xF8 | Unused => 0xF8 <= a
  end.
Proof. unfold role_of. repeat case Z.ltb_spec; lia. Qed.

Lemma continues_range b : continues b = (0x80 <=? b) && (b <? 0xC0).
Proof. unfold continues. pose proof (role_range b) as Hrange. destruct (role_of b); lia. Qed.

Lemma top_bits b : b / 64 = 2 <-> 0x80 <= b < 0xC0.
Proof. Z.div_mod_to_equations. lia. Qed.

Lemma points a b c d p : p = point a b c d ->
  (a < 0x80 -> p = a) /\
  (0xC0 <= a -> a < 0xE0 -> p = 64 * (a - 0xC0) + (b - 0x80)) /\
  (0xE0 <= a -> a < 0xF0 -> p = 64 * (64 * (a - 0xE0) + (b - 0x80)) + (c - 0x80)) /\
  (0xF0 <= a -> p = 64 * (64 * (64 * (a - 0xF0) + (b - 0x80)) + (c - 0x80)) + (d - 0x80)).
Proof. unfold point. pose proof (role_range a) as Hrange. destruct (role_of a); lia. Qed.

(** Once the role of the first byte is known, and whether its sequence is valid, the rest is linear. *)
Ltac by_role a :=
  intros Hp ->; unfold width, not; rewrite <- Hp, !top_bits; unfold point in Hp; pose proof (role_range a) as Hrange;
  destruct (role_of a); cbn [forallb]; unfold encodable; rewrite ?continues_range;
  try destruct (_ && _) eqn:Hvalid; repeat split; intros; first [reflexivity | exfalso; lia].

Lemma valid a b c d left p w : p = point a b c d -> w = width a b c d left ->
  (0 <= a -> a < 0x80 -> left >= 1 -> w = 1) /\
  (0xC2 <= a -> a < 0xE0 -> left >= 2 -> b / 64 = 2 -> w = 2) /\
  (0xE0 <= a -> a < 0xF0 -> left >= 3 -> b / 64 = 2 -> c / 64 = 2 -> 0x800 <= p -> p < 0xD800 -> w = 3) /\
  (0xE0 <= a -> a < 0xF0 -> left >= 3 -> b / 64 = 2 -> c / 64 = 2 -> p > 0xDFFF -> w = 3) /\
  (0xF0 <= a -> left >= 4 -> b / 64 = 2 -> c / 64 = 2 -> d / 64 = 2 -> 0x10000 <= p -> p <= 0x10FFFF -> w = 4).
Proof. by_role a. Qed.

Lemma invalid a b c d left p w : p = point a b c d -> w = width a b c d left ->
  (0x80 <= a -> a < 0xC2 -> w = 0) /\ (a > 0xF4 -> w = 0) /\
  (a >= 0xC0 -> left < 2 -> w = 0) /\ (a >= 0xC0 -> b / 64 <> 2 -> w = 0) /\
  (a >= 0xE0 -> left < 3 -> w = 0) /\ (a >= 0xE0 -> c / 64 <> 2 -> w = 0) /\ (a >= 0xE0 -> p < 0x800 -> w = 0) /\
  (a >= 0xF0 -> left < 4 -> w = 0) /\ (a >= 0xF0 -> d / 64 <> 2 -> w = 0) /\ (a >= 0xF0 -> p < 0x10000 -> w = 0) /\
  (0xD800 <= p -> p <= 0xDFFF -> w = 0) /\ (p > 0x10FFFF -> w = 0).
Proof. by_role a. Qed.

Definition point_at (text : Z -> Z) (i : Z) : Z := point (text i) (text (i + 1)) (text (i + 2)) (text (i + 3)).
Definition width_at (text : Z -> Z) (i size : Z) : Z :=
  width (text i) (text (i + 1)) (text (i + 2)) (text (i + 3)) (size - i).

Lemma width_left a b c d left : 0 < width a b c d left -> 0 < left.
Proof. unfold width. destruct (role_of a); try destruct (_ && _) eqn:Hvalid; lia. Qed.

Lemma span_step text i size k :
  span text (i + k) size = if k + 1 <=? size - i then text (i + k) :: span text (i + (k + 1)) size else [].
Proof. case Z.leb_spec; intros Hleft; [rewrite Z.add_assoc; apply span_cons | apply span_empty]; lia. Qed.

(** The specification, a character at a time. *)
Lemma decode_first text i size : i < size -> decode (span text i size) =
  if 0 <? width_at text i size
  then prepend (high_first (point_at text i)) (decode (span text (i + width_at text i size) size))
  else Refuse.
Proof.
  intros Hi. rewrite (span_cons text i) by easy. unfold width_at, width, point_at, point. cbn [decode].
  destruct (role_of (text i)); try reflexivity.
  - replace (1 <=? size - i) with true by lia. unfold character. cbn [fold_left]. rewrite andb_true_l. now destruct (_ && _).
  - rewrite (span_step text i size 1). simpl (1 + 1). destruct (2 <=? size - i); [|reflexivity].
    unfold character. cbn [fold_left]. rewrite andb_true_l. now destruct (_ && _).
  - rewrite (span_step text i size 1), (span_step text i size (1 + 1)). simpl (1 + 1). simpl (2 + 1).
    destruct (3 <=? size - i) eqn:Hthree; [|now destruct (2 <=? size - i)]. replace (2 <=? size - i) with true by lia.
    unfold character. cbn [fold_left]. rewrite andb_true_l. now destruct (_ && _).
  - rewrite (span_step text i size 1), (span_step text i size (1 + 1)), (span_step text i size (1 + 1 + 1)).
    simpl (1 + 1). simpl (2 + 1). simpl (3 + 1).
    destruct (4 <=? size - i) eqn:Hfour; [|now destruct (2 <=? size - i), (3 <=? size - i)].
    replace (2 <=? size - i) with true by lia. replace (3 <=? size - i) with true by lia.
    unfold character. cbn [fold_left]. rewrite andb_true_l. now destruct (_ && _).
Qed.

(** * A text *)

(** From the first fault on, the position is -1. *)
Definition advance (text : Z -> Z) (size i : Z) : Z :=
  if (0 <=? i) && (0 <? width_at text i size) then i + width_at text i size else -1.

Definition position (text : Z -> Z) (size n : Z) : Z := Nat.iter (Z.to_nat n) (advance text size) 0.

Definition byte (text : Z -> Z) (size k : Z) : Z :=
  nth (Z.to_nat (k mod 4)) (high_first (point_at text (position text size (k / 4)))) 0.

Lemma no_character text size : position text size 0 = 0.
Proof. reflexivity. Qed.

Lemma position_next text size n : 0 <= n -> position text size (n + 1) = advance text size (position text size n).
Proof. intros Hn. unfold position. now replace (Z.to_nat (n + 1)) with (S (Z.to_nat n)) by lia. Qed.

Lemma byte_of_point text size n k : 0 <= k < 4 ->
  byte text size (4 * n + k) = nth (Z.to_nat k) (high_first (point_at text (position text size n))) 0.
Proof. intros Hk. unfold byte. now rewrite <- (Z.mod_unique_pos _ 4 n k), <- (Z.div_unique_pos _ 4 n k). Qed.

Lemma high_first_is a b c d : 0 <= a < 256 -> 0 <= b < 256 -> 0 <= c < 256 -> 0 <= d < 256 ->
  high_first (16777216 * a + 65536 * b + 256 * c + d) = [a; b; c; d].
Proof.
  intros Ha Hb Hc Hd. unfold high_first. cbn [map]. simpl Z.pow.
  now repeat (apply (f_equal2 cons); [Z.div_mod_to_equations; lia|]).
Qed.

Lemma one_character text size n i w a b c d :
  n >= 0 -> 0 <= i -> i = position text size n -> w = width_at text i size -> w > 0 ->
  16777216 * a + 65536 * b + 256 * c + d = point_at text i ->
  0 <= a -> a < 256 -> 0 <= b -> b < 256 -> 0 <= c -> c < 256 -> 0 <= d -> d < 256 ->
  position text size (n + 1) = i + w /\ byte text size (4 * n) = a /\ byte text size (4 * n + 1) = b /\
  byte text size (4 * n + 2) = c /\ byte text size (4 * n + 3) = d.
Proof.
  intros Hn Hsign Hi Hw Hvalid Hpoint. split.
  - rewrite position_next, <- Hi by lia. unfold advance. rewrite <- Hw. now replace (_ && _) with true by lia.
  - rewrite <- (Z.add_0_r (4 * n)) at 1. now rewrite !byte_of_point, <- Hi, <- Hpoint, high_first_is by lia.
Qed.

Lemma decode_prefix text size : forall n, 0 <= n -> 0 <= position text size n ->
  decode (listed text size) = prepend (span (byte text size) 0 (4 * n)) (decode (span text (position text size n) size)).
Proof.
  refine (natlike_ind _ _ _).
  - intros _. rewrite listed_span, no_character. now destruct (decode _).
  - intros n Hn IH. unfold Z.succ. rewrite position_next by easy. unfold advance.
    destruct (_ && _) eqn:Hvalid; [intros _|lia]. apply andb_prop in Hvalid as [Hsign Hwidth].
    assert (Hleft : 0 < size - position text size n) by (eapply width_left, Z.ltb_lt, Hwidth).
    rewrite IH, decode_first, Hwidth, (span_app _ 0 (4 * n) (4 * (n + 1))) by lia.
    replace (span (byte text size) (4 * n) (4 * (n + 1))) with (high_first (point_at text (position text size n))).
    + clear IH. destruct (decode _); [|reflexivity]. cbn [prepend]. now rewrite app_assoc.
    + rewrite <- (Z.add_0_r (4 * n)), 4 span_cons, span_empty by lia. now rewrite <- !Z.add_assoc, !byte_of_point.
Qed.

Lemma broken text size n i : n >= 0 -> 0 <= i -> i < size -> i = position text size n -> width_at text i size = 0 ->
  refuses specification text size = 1.
Proof.
  intros Hn Hsign Hleft Hi Hwidth. apply refuses_expected. cbn [expected specification].
  now rewrite (decode_prefix _ _ n), <- Hi, decode_first, Hwidth by lia.
Qed.

Lemma whole text size data n : n >= 0 -> 0 <= size -> size <= position text size n ->
  (forall k, 0 <= k -> k < 4 * n -> data k = byte text size k) -> accepts specification text size data (4 * n) = 1.
Proof.
  intros Hn Hsize Hend Hdata. apply accepts_expected; [lia|]. cbn [expected specification].
  rewrite (decode_prefix _ _ n), (span_empty text), listed_span by lia. cbn [decode prepend]. rewrite app_nil_r.
  f_equal. apply span_ext. intros k Hk. symmetry. now apply Hdata.
Qed.
