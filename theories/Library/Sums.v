(** Sums and counts over arrays, with the lemmas that [library/sums.hints] states. *)

From Coq Require Import ZArith Lia.
Local Open Scope Z_scope.

Fixpoint sum_of (a : Z -> Z) (low : Z) (length : nat) : Z :=
  match length with O => 0 | S length => sum_of a low length + a (low + Z.of_nat length) end.

(** Of the elements from [low] up to, but not including, [high]. *)
Definition sum (a : Z -> Z) (low high : Z) : Z := sum_of a low (Z.to_nat (high - low)).

(** How many of the first [n] elements equal [v]. *)
Definition count (a : Z -> Z) (n v : Z) : Z := sum (fun k => Z.b2z (a k =? v)) 0 n.

Lemma sum_empty a low high : high <= low -> sum a low high = 0.
Proof. intros Empty. unfold sum. now replace (Z.to_nat _) with O by lia. Qed.

Lemma sum_last a low high : low < high -> sum a low high = sum a low (high - 1) + a (high - 1).
Proof.
  intros Filled. unfold sum. replace (Z.to_nat (high - low)) with (S (Z.to_nat (high - 1 - low))) by lia.
  cbn [sum_of]. do 2 f_equal. lia.
Qed.

Lemma range_induction (P : Z -> Prop) low :
  (forall high, high <= low -> P high) -> (forall high, low < high -> P (high - 1) -> P high) -> forall high, P high.
Proof.
  intros Empty Step high. destruct (Z.le_gt_cases high low) as [|Filled]; [auto|].
  apply Z.lt_le_incl in Filled. revert high Filled. apply Zlt_lower_bound_ind. intros high Smaller Filled.
  destruct (Z.le_gt_cases high low); [auto|]. apply Step, Smaller; lia.
Qed.

Lemma sum_compare a b low high : (forall k, low <= k -> k < high -> a k <= b k) -> sum a low high <= sum b low high.
Proof.
  pattern high. apply (range_induction _ low); clear high.
  - intros high Empty _. now rewrite !sum_empty.
  - intros high Filled IH Below. rewrite !(sum_last _ _ _ Filled).
    apply Z.add_le_mono; [apply IH; intros|]; apply Below; lia.
Qed.

Lemma sum_same a b low high : (forall k, low <= k -> k < high -> a k = b k) -> sum a low high = sum b low high.
Proof. intros Same. apply Z.le_antisymm; apply sum_compare; intros k Low High; now rewrite Same. Qed.

Lemma sum_split a low middle high : low <= middle <= high -> sum a low high = sum a low middle + sum a middle high.
Proof.
  pattern high. apply (range_induction _ middle); clear high.
  - intros high Empty Order. rewrite (sum_empty a middle), Z.add_0_r by lia. f_equal. lia.
  - intros high Filled IH Order. rewrite (sum_last a low high), (sum_last a middle high), IH; lia.
Qed.

Lemma sum_first a low high : low < high -> sum a low high = a low + sum a (low + 1) high.
Proof.
  intros Filled. rewrite (sum_split a low (low + 1)), (sum_last a low (low + 1)), Z.add_simpl_r, (sum_empty a low low); lia.
Qed.

Lemma sum_constant c low high : low <= high -> sum (fun _ => c) low high = c * (high - low).
Proof.
  pattern high. apply (range_induction _ low); clear high.
  - intros high Empty Order. replace high with low by lia. rewrite sum_empty; lia.
  - intros high Filled IH _. rewrite sum_last, IH by lia. ring.
Qed.

Lemma sum_add a b low high : sum (fun k => a k + b k) low high = sum a low high + sum b low high.
Proof. unfold sum. induction (Z.to_nat _) as [|length IH]; cbn [sum_of]; lia. Qed.

Lemma sum_monotone a low high : (forall k, low <= k -> k < high -> a k >= 0) ->
  forall i j, low <= i -> i <= j -> j <= high -> sum a low i <= sum a low j.
Proof.
  intros Positive i j Low Order High. rewrite (sum_split a low i j) by lia.
  enough (Rest : sum (fun _ => 0) i j <= sum a i j) by (rewrite sum_constant in Rest; lia).
  apply sum_compare. intros k From Until. apply Z.ge_le, Positive; lia.
Qed.

Lemma sum_grows a low high : (forall k, low <= k -> k < high -> a k >= 0) ->
  (forall i j, low <= i -> i <= j -> j <= high -> sum a low i <= sum a low j)
  /\ (forall i, low <= i -> i < high -> 0 <= sum a low i)
  /\ (forall i, low <= i -> i < high -> sum a low i + a i <= sum a low high).
Proof.
  intros Positive. pose proof (sum_monotone a low high Positive) as Grows. repeat split; [exact Grows| |]; intros i Low High.
  - rewrite <- (sum_empty a low low) by lia. apply Grows; lia.
  - specialize (Grows (i + 1) high). rewrite (sum_last a low (i + 1)), Z.add_simpl_r in Grows; lia.
Qed.

Lemma count_empty a n v : n <= 0 -> count a n v = 0.
Proof. apply sum_empty. Qed.

Lemma count_last a n v : 0 < n -> count a n v = count a (n - 1) v + Z.b2z (a (n - 1) =? v).
Proof. apply sum_last. Qed.

Lemma count_between a i j v : 0 <= i <= j -> 0 <= count a j v - count a i v <= j - i.
Proof.
  intros Order. unfold count. rewrite (sum_split _ 0 i j Order), Z.add_simpl_l.
  rewrite <- (Z.mul_0_l (j - i)), <- (Z.mul_1_l (j - i)) at 1. rewrite <- (Z.mul_1_l (j - i)) at 2.
  rewrite Z.mul_assoc, <- !sum_constant by lia. split; apply sum_compare; intros k _ _; now destruct (a k =? v).
Qed.

Lemma count_step a n v :
  (n <= 0 -> count a n v = 0)
  /\ (n > 0 -> a (n - 1) = v -> count a n v = count a (n - 1) v + 1)
  /\ (n > 0 -> a (n - 1) <> v -> count a n v = count a (n - 1) v)
  /\ 0 <= count a n v /\ (n >= 0 -> count a n v <= n).
Proof.
  pose proof (count_empty a n v). pose proof (count_last a n v). pose proof (count_between a 0 n v).
  pose proof (count_empty a 0 v). destruct (Z.eqb_spec (a (n - 1)) v); cbn [Z.b2z] in *; lia.
Qed.

Lemma sum_step a low high :
  (high <= low -> sum a low high = 0) /\ (high > low -> sum a low high = sum a low (high - 1) + a (high - 1)).
Proof. split; [apply sum_empty|intros Filled; apply sum_last; lia]. Qed.

Lemma count_grows a n :
  (forall i v, 0 <= i -> i <= n -> count a i v <= count a n v)
  /\ (forall i v, 0 <= i -> i < n -> a i = v -> count a i v < count a n v).
Proof.
  split; intros i v Low High; [pose proof (count_between a i n v); lia|intros <-].
  pose proof (count_between a (i + 1) n (a i)) as Rest.
  rewrite (count_last a (i + 1)), Z.add_simpl_r, Z.eqb_refl in Rest by lia. cbn [Z.b2z] in Rest. lia.
Qed.

Lemma count_same a b n : (forall k, 0 <= k -> k < n -> a k = b k) -> forall v, count a n v = count b n v.
Proof. intros Same v. apply sum_same. intros k Low High. now rewrite Same. Qed.

Lemma one_match x low high : sum (fun v => Z.b2z (x =? v)) low high = Z.b2z ((low <=? x) && (x <? high)).
Proof.
  pattern high. apply (range_induction _ low); clear high.
  - intros high Empty. rewrite sum_empty by assumption. now destruct (Z.leb_spec low x), (Z.ltb_spec x high); try lia.
  - intros high Filled IH. rewrite sum_last, IH by assumption.
    destruct (Z.leb_spec low x), (Z.ltb_spec x high), (Z.ltb_spec x (high - 1)), (Z.eqb_spec x (high - 1)); cbn; lia.
Qed.

(** A histogram of [n] elements holds at most [n] in all. *)
Lemma histogram counts a n low high : n >= 0 ->
  (forall v, low <= v -> v < high -> counts v = count a n v) -> sum counts low high <= n.
Proof.
  intros Length Counts. rewrite (sum_same _ _ _ _ Counts). clear Counts. revert Length.
  pattern n. apply (range_induction _ 0); clear n.
  - intros n Empty Length. rewrite (sum_same _ (fun _ => 0)) by (intros; now apply count_empty).
    destruct (Z.le_gt_cases low high); [rewrite sum_constant|rewrite sum_empty]; lia.
  - intros n Filled IH _. rewrite (sum_same _ _ _ _ (fun v _ _ => count_last a n v Filled)), sum_add, one_match.
    destruct (_ && _)%bool; cbn [Z.b2z]; change (fun v => count a (n - 1) v) with (count a (n - 1)); lia.
Qed.
