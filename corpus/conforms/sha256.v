(** The lemmas of [sha256.hints]. They read the specification by index, and show that the machine's
    spelling of each function agrees with the standard's in its low 32 bits. *)

From Coq Require Import ZArith Bool List Lia Morphisms.
From Crashproof Require Import Spec.Specification Library.Replies.
From Trusted Require Import Specification.
Import ListNotations.
Local Open Scope Z_scope.

Ltac splits := repeat match goal with |- _ /\ _ => split end.

(** * Numbers with the same low 32 bits *)

Lemma word_mod x : word x = x mod 2 ^ 32.
Proof. now rewrite <- Z.land_ones. Qed.

Lemma word_bit x i : 0 <= i -> Z.testbit (word x) i = Z.testbit x i && (i <? 32).
Proof. intros Hi. unfold word. rewrite Z.land_spec. f_equal. now apply (Z.testbit_ones_nonneg 32). Qed.

Inductive alike (x y : Z) : Prop := Alike (same : word x = word y).
Local Infix "==" := alike (at level 70).

#[local] Instance alike_equivalence : Equivalence alike.
Proof. split; [now split|now intros x y []; split|intros x y z [] []; split; congruence]. Qed.

Lemma alike_word x y : x == y -> word x = word y.
Proof. now intros []. Qed.

Lemma alike_bits x y : x == y <-> forall i, 0 <= i < 32 -> Z.testbit x i = Z.testbit y i.
Proof.
  split.
  - intros [Hsame] i [Hlow Hhigh%Z.ltb_lt]. apply (f_equal (fun z => Z.testbit z i)) in Hsame.
    now rewrite !word_bit, Hhigh, !andb_true_r in Hsame.
  - intros Hbits. split. apply Z.bits_inj'. intros i Hi. rewrite !word_bit by easy.
    destruct (Z.ltb_spec i 32); [now rewrite Hbits|now rewrite !andb_false_r].
Qed.

Lemma alike_multiple x k : x - 2 ^ 32 * k == x.
Proof. split. rewrite !word_mod. Z.div_mod_to_equations. lia. Qed.

#[local] Instance add_alike : Proper (alike ==> alike ==> alike) Z.add.
Proof. intros x x' [Hx] y y' [Hy]. split. rewrite !word_mod in *. now rewrite Zplus_mod, Hx, Hy, <- Zplus_mod. Qed.

#[local] Instance lxor_alike : Proper (alike ==> alike ==> alike) Z.lxor.
Proof. intros x x' Hx y y' Hy. rewrite alike_bits in *. intros i Hi. now rewrite !Z.lxor_spec, Hx, Hy. Qed.

(** * The functions that the hints spell out *)

Definition low x zero := x - 2 ^ 32 * Z.shiftr x (32 + zero).
Definition extended x zero := x - 2 ^ 32 * Z.shiftr (x + 2 ^ 31) (32 + zero).
Definition turned x n zero := Z.shiftr x (n + zero) + 2 ^ (32 - n) * x - 2 ^ 32 * Z.shiftr (x + 2 ^ (n - 1)) (n + zero).
Definition small x l m n zero := Z.lxor (Z.lxor (turned x l zero) (turned x m zero)) (Z.shiftr x (n + zero)).
Definition big x l m n zero := Z.lxor (Z.lxor (turned x l zero) (turned x m zero)) (turned x n zero).
Definition chosen x y z := Z.lxor z (Z.land x (Z.lxor y z)).
Definition most x y z := Z.lor (Z.land x y) (Z.land z (Z.lor x y)).
Definition byte x zero := x - 256 * Z.shiftr x (8 + zero).

Lemma low_word x : low x 0 = word x.
Proof. unfold low. rewrite Z.shiftr_div_pow2, word_mod, Z.mod_eq; easy. Qed.

Lemma byte_mod x : byte x 0 = x mod 256.
Proof. unfold byte. rewrite Z.shiftr_div_pow2, Z.mod_eq; easy. Qed.

Lemma extended_bit x i : 0 <= i < 32 -> Z.testbit (extended x 0) i = Z.testbit x i.
Proof. apply alike_bits, alike_multiple. Qed.

(** The two halves of a rotation have no bit in common, so their sum is their union. *)
Lemma turned_alike x n : 0 <= x <= 0xffffffff -> 0 <= n <= 32 -> turned x n 0 == rotate n x.
Proof.
  intros Hx Hn. unfold turned, rotate. rewrite alike_multiple, Z.add_0_r, Z.mul_comm, <- Z.shiftl_mul_pow2 by lia.
  assert (Hapart : Z.land (Z.shiftr x n) (Z.shiftl x (32 - n)) = 0).
  { apply Z.bits_inj'. intros i Hi. rewrite Z.land_spec, Z.bits_0, Z.shiftr_spec by easy.
    destruct (Z_lt_le_dec i (32 - n)); [now rewrite Z.shiftl_spec_low, andb_false_r|].
    now rewrite <- (Z.mod_small x (2 ^ 32)), Z.mod_pow2_bits_high by lia. }
  rewrite Z.add_nocarry_lxor, Z.lxor_lor by easy. apply alike_bits. intros i [Hlow Hhigh%Z.ltb_lt].
  now rewrite !Z.lor_spec, word_bit, Hhigh, andb_true_r.
Qed.

Lemma chosen_alike x y z : chosen (extended x 0) (extended y 0) (extended z 0) == choose x y z.
Proof.
  apply alike_bits. intros i Hi. unfold chosen, choose, complement. change 0xffffffff with (Z.ones 32).
  repeat rewrite ?Z.lxor_spec, ?Z.land_spec. rewrite !extended_bit, Z.ones_spec_low by easy.
  now destruct (Z.testbit x i), (Z.testbit y i), (Z.testbit z i).
Qed.

Lemma most_alike x y z : most (extended x 0) (extended y 0) (extended z 0) == majority x y z.
Proof.
  apply alike_bits. intros i Hi. unfold most, majority.
  repeat rewrite ?Z.lxor_spec, ?Z.land_spec, ?Z.lor_spec. rewrite !extended_bit by easy.
  now destruct (Z.testbit x i), (Z.testbit y i), (Z.testbit z i).
Qed.

(** * Lists by index *)

Notation size_of all := (Z.of_nat (length all)).
Definition item (all : list Z) (i : Z) : Z := nth (Z.to_nat i) all 0.

Lemma item_app front back i : 0 <= i ->
  item (front ++ back) i = if i <? size_of front then item front i else item back (i - size_of front).
Proof.
  intros Hi. unfold item. destruct (Z.ltb_spec i (size_of front)); [apply app_nth1; lia|].
  rewrite app_nth2 by lia. f_equal. lia.
Qed.

Lemma nth_map_within {A B} (f : A -> B) all i a b : (i < length all)%nat -> nth i (map f all) b = f (nth i all a).
Proof. intros Hi. rewrite (nth_indep _ b (f a)) by now rewrite map_length. apply map_nth. Qed.

Lemma nth_slice (all : list Z) size : forall start i, (i < size)%nat ->
  nth i (firstn size (skipn start all)) 0 = nth (start + i) all 0.
Proof.
  revert size. induction all as [|x all IH]; intros [|size] [|start] i Hi; try lia; try now destruct i.
  - destruct i as [|i]; [easy|]. apply (IH size 0%nat). lia.
  - now apply IH.
Qed.

Lemma pieces_length size all : length (pieces size all) = (length all / size)%nat.
Proof. unfold pieces. now rewrite map_length, seq_length. Qed.

Lemma pieces_nth size all n (piece := nth n (pieces size all) []) : (0 < size)%nat -> (size * S n <= length all)%nat ->
  length piece = size /\ forall i, (i < size)%nat -> nth i piece 0 = nth (size * n + i) all 0.
Proof.
  intros Hsize Hfits. assert (Hn : (n < length all / size)%nat) by (apply Nat.div_le_lower_bound; lia).
  unfold piece, pieces. rewrite (nth_map_within _ _ _ 0%nat), seq_nth by now rewrite ?seq_length. split.
  - rewrite firstn_length, skipn_length. lia.
  - apply nth_slice.
Qed.

Lemma fold_left_step {A B} (f : A -> B -> A) default all : forall n start, (n < length all)%nat ->
  fold_left f (firstn (S n) all) start = f (fold_left f (firstn n all) start) (nth n all default).
Proof.
  induction all as [|x all IH]; intros [|n] start Hn; cbn [length] in Hn; try lia; [easy|]. apply IH. lia.
Qed.

(** * The schedule of a block *)

Lemma extend_length n words : length (Nat.iter n extend words) = (length words + n)%nat.
Proof.
  induction n as [|n IH]; [easy|]. cbn [Nat.iter nat_rect]. unfold extend at 1. rewrite app_length. cbn.
  unfold Nat.iter in IH. lia.
Qed.

Lemma extend_keeps words n m t : (n <= m)%nat -> (t < length words + n)%nat ->
  nth t (Nat.iter m extend words) 0 = nth t (Nat.iter n extend words) 0.
Proof.
  intros Hlater Ht. induction Hlater as [|m Hlater IH]; [easy|]. rewrite <- IH.
  apply app_nth1. change (t < length (Nat.iter m extend words))%nat. rewrite extend_length. lia.
Qed.

Lemma extend_adds words m t (w := Nat.iter m extend words) : length words = 16%nat -> (16 <= t < 16 + m)%nat ->
  nth t w 0 =
  word (small_sigma1 (nth (t - 2) w 0) + nth (t - 7) w 0 + small_sigma0 (nth (t - 15) w 0) + nth (t - 16) w 0).
Proof.
  intros Hwords Ht. unfold w.
  rewrite (extend_keeps words (S (t - 16)) m t), !(extend_keeps words (t - 16) m) by lia.
  assert (Hlength : length (Nat.iter (t - 16) extend words) = t) by (rewrite extend_length; lia).
  change (Nat.iter (S ?n) extend words) with (extend (Nat.iter n extend words)).
  revert Hlength. generalize (Nat.iter (t - 16) extend words). intros earlier <-. apply nth_middle.
Qed.

(** * The constants *)

Definition constant (t : Z) : Z := item constants t.

(** That [k] agrees with a list from [t] on, element by element, implies [goal]. *)
Fixpoint agreement (k : Z -> Z) (t : Z) (all : list Z) (goal : Prop) : Prop :=
  match all with [] => goal | c :: rest => k t = c -> agreement k (t + 1) rest goal end.

Lemma agreement_holds k all : forall t (goal : Prop),
  (span k t (t + size_of all) = all -> goal) -> agreement k t all goal.
Proof.
  induction all as [|c all IH]; intros t goal Hgoal; cbn [agreement length] in *.
  - apply Hgoal, span_empty. lia.
  - intros Hfirst. apply IH. intros Hrest. apply Hgoal. rewrite span_cons, Hfirst by lia.
    f_equal. rewrite <- Hrest at 2. f_equal. lia.
Qed.

Lemma table k : agreement k 0 constants (forall t, 0 <= t -> t < 64 -> k t = constant t).
Proof.
  apply agreement_holds. intros Hall t Hlow Hhigh. unfold constant, item. rewrite <- Hall.
  now rewrite span_nth by (cbn; lia).
Qed.

Lemma bytes_of_length count : forall x, length (bytes_of count x) = count.
Proof. induction count as [|count IH]; intros x; [easy|]. cbn [bytes_of]. rewrite app_length, IH. cbn. lia. Qed.

Lemma bytes_of_word x :
  bytes_of 4 x = [byte (Z.shiftr x 24) 0; byte (Z.shiftr x 16) 0; byte (Z.shiftr x 8) 0; byte x 0].
Proof. rewrite !byte_mod, !Z.shiftr_div_pow2 by easy. cbn [bytes_of app]. now rewrite !Z.div_div. Qed.

Lemma round_length variables inputs : length (round variables inputs) = length variables.
Proof. destruct inputs. now do 9 (destruct variables as [|? variables]; trivial). Qed.

Lemma rounds_length inputs : forall variables, length (fold_left round inputs variables) = length variables.
Proof.
  induction inputs as [|first rest IH]; intros variables; [easy|]. cbn [fold_left]. now rewrite IH, round_length.
Qed.

Lemma hash_length blocks : length (fold_left compress blocks initial_hash) = 8%nat.
Proof.
  induction blocks as [|block blocks IH] using rev_ind; [easy|]. rewrite fold_left_app. cbn [fold_left].
  unfold compress at 1. now rewrite map_length, combine_length, rounds_length, IH.
Qed.

Section Message.
Context (message : Z -> Z) (size : Z).
Notation whole := (pad (listed message size)).

(** * Padding *)

Definition padded (i : Z) : Z := item whole i.

Lemma listed_size : 0 <= size -> size_of (listed message size) = size.
Proof. rewrite listed_span, span_length. lia. Qed.

Lemma whole_size : 0 <= size -> size_of whole = 64 * ((size + 8) / 64 + 1).
Proof.
  intros Hsize. pose proof (listed_size Hsize) as Hlisted. unfold pad.
  rewrite !app_length, repeat_length, bytes_of_length, Hlisted. cbn [length]. Z.div_mod_to_equations. lia.
Qed.

Lemma message_bytes : 0 <= size -> forall i, 0 <= i -> i < size -> padded i = message i.
Proof.
  intros Hsize i Hlow Hhigh. unfold padded, pad. rewrite item_app, listed_size by easy.
  destruct (Z.ltb_spec i size); [|lia]. unfold item. now rewrite listed_span, span_nth by lia.
Qed.

Lemma padding n zero : zero = 0 -> 0 <= size -> size < 2 ^ 29 -> 64 * n - 8 <= size -> size < 64 * n + 56 ->
  padded size = 0x80 /\ (forall i, size < i -> i < 64 * n + 60 -> padded i = 0) /\
  padded (64 * n + 60) = byte (Z.shiftr (8 * size) (24 + zero)) zero /\
  padded (64 * n + 61) = byte (Z.shiftr (8 * size) (16 + zero)) zero /\
  padded (64 * n + 62) = byte (Z.shiftr (8 * size) (8 + zero)) zero /\ padded (64 * n + 63) = byte (8 * size) zero.
Proof.
  intros -> Hsize Hshort Hlow Hhigh. set (zeros := repeat 0 (Z.to_nat (64 * n + 55 - size) + 4)).
  assert (Hwhole : whole = listed message size ++ [0x80] ++ zeros ++ bytes_of 4 (8 * size)).
  { unfold pad, zeros. rewrite listed_size, repeat_app, <- app_assoc by easy.
    replace ((55 - size) mod 64) with (64 * n + 55 - size) by (Z.div_mod_to_equations; lia).
    cbn [bytes_of]. replace (8 * size / 256 / 256 / 256 / 256) with 0 by (Z.div_mod_to_equations; lia). easy. }
  assert (Hzeros : size_of zeros = 64 * n + 59 - size) by (unfold zeros; rewrite repeat_length; lia).
  assert (Hlater : forall i, size < i ->
            padded i = if i <? 64 * n + 60 then 0 else item (bytes_of 4 (8 * size)) (i - 64 * n - 60)).
  { intros i Hi. unfold padded. rewrite Hwhole, 3 item_app; rewrite ?listed_size, ?Hzeros; cbn [length]; try lia.
    repeat case Z.ltb_spec; intros; try lia; [apply nth_repeat|f_equal; lia]. }
  rewrite bytes_of_word in Hlater. splits.
  1: { unfold padded. now rewrite Hwhole, item_app, listed_size, Z.ltb_irrefl, Z.sub_diag. }
  1: { intros i Hafter Hbefore%Z.ltb_lt. now rewrite Hlater, Hbefore. }
  all: rewrite Hlater, Z.add_simpl_l by lia; now case Z.ltb_spec; [lia|].
Qed.

(** * One block *)

Definition block (n : Z) : list Z := nth (Z.to_nat n) (pieces 64 whole) [].
Definition hash (n : Z) : list Z := fold_left compress (firstn (Z.to_nat n) (pieces 64 whole)) initial_hash.
Definition variables (n t : Z) : list Z :=
  fold_left round (firstn (Z.to_nat t) (combine constants (schedule (block n)))) (hash n).

Definition scheduled n t := item (schedule (block n)) t.
Definition chained n k := item (hash n) k.
Definition variable n k := item (variables n 64) k.
Definition working n t a b c d e f g h : Z :=
  if list_eq_dec Z.eq_dec (variables n t) [a; b; c; d; e; f; g; h] then 1 else 0.

Lemma working_holds n t a b c d e f g h : working n t a b c d e f g h = 1 <-> variables n t = [a; b; c; d; e; f; g; h].
Proof. unfold working. now destruct (list_eq_dec _ _ _). Qed.

Lemma first_hash :
  chained 0 0 = item initial_hash 0 /\ chained 0 1 = item initial_hash 1 /\ chained 0 2 = item initial_hash 2 /\
  chained 0 3 = item initial_hash 3 /\ chained 0 4 = item initial_hash 4 /\ chained 0 5 = item initial_hash 5 /\
  chained 0 6 = item initial_hash 6 /\ chained 0 7 = item initial_hash 7.
Proof. now splits. Qed.

Definition is_block n := 0 <= n /\ 64 * n <= size + 8 /\ 0 <= size.

Lemma block_fits n : is_block n -> (64 * S (Z.to_nat n) <= length whole)%nat.
Proof. intros (Hn & Hfits & Hsize). pose proof (whole_size Hsize). Z.div_mod_to_equations. lia. Qed.

Lemma block_bytes n : is_block n ->
  length (block n) = 64%nat /\ forall i, (i < 64)%nat -> nth i (block n) 0 = nth (64 * Z.to_nat n + i) whole 0.
Proof. intros Hblock. apply pieces_nth; [lia|now apply block_fits]. Qed.

Lemma block_words n : is_block n -> length (map number (pieces 4 (block n))) = 16%nat.
Proof. intros [Hlength _]%block_bytes. now rewrite map_length, pieces_length, Hlength. Qed.

Lemma inputs_length n : is_block n -> length (schedule (block n)) = length constants.
Proof. intros Hblock. unfold schedule. now rewrite extend_length, block_words. Qed.

Lemma parsing n t b0 b1 b2 b3 : 0 <= n -> 64 * n <= size + 8 -> 0 <= size -> 0 <= t -> t < 16 ->
  b0 = padded (64 * n + 4 * t) -> b1 = padded (64 * n + 4 * t + 1) ->
  b2 = padded (64 * n + 4 * t + 2) -> b3 = padded (64 * n + 4 * t + 3) ->
  scheduled n t = 2 ^ 24 * b0 + 2 ^ 16 * b1 + 2 ^ 8 * b2 + b3.
Proof.
  intros Hn Hfits Hsize Hlow Hhigh -> -> -> ->. assert (Hblock : is_block n) by easy.
  destruct (block_bytes n Hblock) as [Hlength Hbytes]. pose proof (block_words n Hblock) as Hwords.
  unfold scheduled, item, schedule. rewrite (extend_keeps _ 0) by lia. rewrite map_length in Hwords.
  change (Nat.iter 0 extend ?words) with words. rewrite (nth_map_within _ _ _ []) by lia.
  destruct (pieces_nth 4 (block n) (Z.to_nat t)) as [Hfour Hpiece]; [lia..|].
  assert (Hpadded : forall i, 0 <= i < 4 ->
            padded (64 * n + 4 * t + i) = item (nth (Z.to_nat t) (pieces 4 (block n)) []) i).
  { intros i Hi. unfold padded, item. rewrite Hpiece, Hbytes by lia. f_equal. lia. }
  rewrite <- (Z.add_0_r (64 * n + 4 * t)) at 1. rewrite !Hpadded by lia. clear - Hfour.
  destruct (nth _ _ _) as [|b0 [|b1 [|b2 [|b3 [|]]]]]; try easy.
  change (256 * (256 * (256 * b0 + b1) + b2) + b3 = 2 ^ 24 * b0 + 2 ^ 16 * b1 + 2 ^ 8 * b2 + b3). lia.
Qed.

Lemma extension n t w2 w7 w15 w16 zero : zero = 0 -> 0 <= n -> 64 * n <= size + 8 -> 0 <= size -> 16 <= t -> t < 64 ->
  0 <= w2 -> w2 <= 0xffffffff -> 0 <= w15 -> w15 <= 0xffffffff ->
  w2 = scheduled n (t - 2) -> w7 = scheduled n (t - 7) -> w15 = scheduled n (t - 15) -> w16 = scheduled n (t - 16) ->
  scheduled n t = low (small w2 17 19 10 zero + w7 + small w15 7 18 3 zero + w16) zero.
Proof.
  intros -> Hn Hfits Hsize Hlow Hhigh Hlow2 Hhigh2 Hlow15 Hhigh15.
  unfold scheduled, item, schedule.
  rewrite (extend_adds _ 48 (Z.to_nat t)), !Z2Nat.inj_sub by (now apply block_words || lia).
  intros Hw2 Hw7 Hw15 Hw16. rewrite low_word.
  transitivity (word (small_sigma1 w2 + w7 + small_sigma0 w15 + w16)); [now rewrite Hw2, Hw7, Hw15, Hw16|].
  apply alike_word. unfold small. now rewrite !turned_alike by (clear - Hlow2 Hhigh2 Hlow15 Hhigh15; lia).
Qed.

(** Else the kernel may try to compute these on unknown words. *)
Local Opaque schedule word rotate Z.lxor Z.shiftr.

Lemma first_round n :
  working n 0 (chained n 0) (chained n 1) (chained n 2) (chained n 3)
    (chained n 4) (chained n 5) (chained n 6) (chained n 7) = 1.
Proof.
  apply working_holds. change (variables n 0) with (hash n). unfold chained.
  assert (Hlength : length (hash n) = 8%nat) by apply hash_length.
  revert Hlength. generalize (hash n). intros words. now do 9 (destruct words as [|? words]; try easy).
Qed.

Definition first_sum e f g rest zero :=
  big e 6 11 25 zero + chosen (extended e zero) (extended f zero) (extended g zero) + rest.
Definition second_sum a b c zero := big a 2 13 22 zero + most (extended a zero) (extended b zero) (extended c zero).

Lemma next_round n t a b c d e f g h k w zero : zero = 0 -> 0 <= n -> 64 * n <= size + 8 -> 0 <= size ->
  0 <= t -> t < 64 -> 0 <= a -> a <= 0xffffffff -> 0 <= e -> e <= 0xffffffff ->
  working n t a b c d e f g h = 1 -> k = constant t -> w = scheduled n t ->
  working n (t + 1) (low (first_sum e f g (h + k + w) zero + second_sum a b c zero) zero) a b c
    (low (d + first_sum e f g (h + k + w) zero) zero) e f g = 1.
Proof.
  intros -> Hn Hfits Hsize Hlow Hhigh Halow Hahigh Helow Hehigh Hbefore%working_holds Hk Hw.
  assert (Hinputs : length (schedule (block n)) = length constants) by now apply inputs_length.
  assert (Hfirst : first_sum e f g (h + k + w) 0 == h + big_sigma1 e + choose e f g + k + w).
  { unfold first_sum, big. rewrite !turned_alike, chosen_alike by lia. split. f_equal. unfold big_sigma1. lia. }
  assert (Hsecond : second_sum a b c 0 == big_sigma0 a + majority a b c).
  { unfold second_sum, big. now rewrite !turned_alike, most_alike by lia. }
  apply working_holds. unfold variables in *. replace (Z.to_nat (t + 1)) with (S (Z.to_nat t)) by lia.
  rewrite (fold_left_step _ (0, 0)), Hbefore, combine_nth, !low_word;
    [|easy|rewrite combine_length, Hinputs; change (length constants) with 64%nat; lia].
  unfold constant, scheduled, item in Hk, Hw. rewrite <- Hk, <- Hw. cbn [round].
  f_equal; [|do 4 f_equal]; apply alike_word; now rewrite Hfirst, ?Hsecond.
Qed.

Lemma last_round n a b c d e f g h : 0 <= n -> 64 * n <= size + 8 -> 0 <= size -> working n 64 a b c d e f g h = 1 ->
  variable n 0 = a /\ variable n 1 = b /\ variable n 2 = c /\ variable n 3 = d /\
  variable n 4 = e /\ variable n 5 = f /\ variable n 6 = g /\ variable n 7 = h.
Proof. intros _ _ _ Hafter%working_holds. unfold variable. rewrite Hafter. now splits. Qed.

Lemma addition n k old x zero : zero = 0 -> 0 <= n -> 64 * n <= size + 8 -> 0 <= size -> 0 <= k -> k < 8 ->
  old = chained n k -> x = variable n k -> chained (n + 1) k = low (old + x) zero.
Proof.
  intros -> Hn Hfits Hsize Hlow Hhigh -> ->. assert (Hblock : is_block n) by easy.
  assert (Hnext : hash (n + 1) = compress (hash n) (block n)).
  { unfold hash. replace (Z.to_nat (n + 1)) with (S (Z.to_nat n)) by lia. apply fold_left_step.
    rewrite pieces_length. apply Nat.div_le_lower_bound; [easy|now apply block_fits]. }
  assert (Hlength : length (hash n) = 8%nat) by apply hash_length.
  unfold chained, variable, variables, item.
  rewrite low_word, Hnext, firstn_all2 by (rewrite combine_length; apply Nat.le_min_l).
  unfold compress. rewrite (nth_map_within _ _ _ (0, 0)), combine_nth; rewrite ?combine_length, ?rounds_length;
    trivial. lia.
Qed.

(** * The digest *)

Definition digested (k : Z) : Z := item (digest (listed message size)) k.

Lemma words_spelled words : length (flat_map (bytes_of 4) words) = (4 * length words)%nat /\
  forall k j, (k < length words)%nat -> (j < 4)%nat ->
    nth (4 * k + j) (flat_map (bytes_of 4) words) 0 = nth j (bytes_of 4 (nth k words 0)) 0.
Proof.
  induction words as [|x words [Hlength IH]]; cbn [flat_map length]; [split; [easy|lia]|]. split.
  - rewrite app_length, bytes_of_length. lia.
  - intros [|k] j Hk Hj; [apply app_nth1; now rewrite bytes_of_length|].
    rewrite app_nth2; rewrite bytes_of_length; [|lia]. change (nth (S k) _ 0) with (nth k words 0).
    rewrite <- IH by lia. f_equal. lia.
Qed.

Lemma digest_word n k x zero : zero = 0 -> 0 <= size -> 64 * n - 72 <= size -> size < 64 * n - 8 -> 0 <= k -> k < 8 ->
  x = chained n k ->
  digested (4 * k) = byte (Z.shiftr x (24 + zero)) zero /\ digested (4 * k + 1) = byte (Z.shiftr x (16 + zero)) zero /\
  digested (4 * k + 2) = byte (Z.shiftr x (8 + zero)) zero /\ digested (4 * k + 3) = byte x zero.
Proof.
  intros -> Hsize Hlow Hhigh Hfirst Hlast Hx.
  assert (Hall : (length (pieces 64 whole) <= Z.to_nat n)%nat).
  { rewrite pieces_length. apply Nat.div_le_upper_bound; [easy|]. pose proof (whole_size Hsize).
    Z.div_mod_to_equations. lia. }
  assert (Hbytes : forall j, 0 <= j < 4 -> digested (4 * k + j) = item (bytes_of 4 x) j).
  { intros j Hj. rewrite Hx. unfold digested, digest, chained, hash, item. rewrite (firstn_all2 _ Hall).
    rewrite <- (proj2 (words_spelled _)) by (rewrite ?hash_length; lia). f_equal. lia. }
  rewrite <- (Z.add_0_r (4 * k)) at 1. rewrite !Hbytes, bytes_of_word by lia. now splits.
Qed.

Lemma acceptance bytes : (forall k, 0 <= k -> k < 32 -> bytes k = digested k) ->
  accepts specification message size bytes 32 = 1.
Proof.
  intros Hbytes. apply accepts_expected; [easy|]. cbn [expected specification]. f_equal. symmetry. apply listed_is.
  - unfold digest. now rewrite (proj1 (words_spelled _)), hash_length.
  - intros k [Hlow Hhigh]. now apply Hbytes.
Qed.

End Message.
