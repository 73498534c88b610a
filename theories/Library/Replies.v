(** The functions [\accepts] and [\refuses] of hints, and the lemmas by which an author proves them. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Output Spec.Specification Model.OutputProof.
Import ListNotations.
Local Open Scope Z_scope.

(** The first [n] elements of an array. *)
Definition listed (a : Z -> Z) (n : Z) : list Z := elements a 0 (Z.to_nat n).

Definition accepts (spec : specification) (input : Z -> Z) (size : Z) (data : Z -> Z) (count : Z) : Z :=
  Z.b2z ((0 <=? count) && allowed spec (listed input size) (Accept (listed data count))).

Definition refuses (spec : specification) (input : Z -> Z) (size : Z) : Z :=
  Z.b2z (allowed spec (listed input size) Refuse).

(** * Replies *)

Lemma allowed_expected spec input : allowed spec input (expected spec input) = true.
Proof.
  unfold allowed, same_reply. destruct (expected spec input) as [data|]; [|reflexivity].
  now destruct (list_eq_dec Z.eq_dec data data).
Qed.

Lemma allowed_tolerated spec input r tolerates :
  In tolerates (tolerances spec) -> tolerates input r = true -> allowed spec input r = true.
Proof. intros Hin Hyes. apply orb_true_iff. right. apply existsb_exists. eauto. Qed.

Lemma accepts_allowed spec input size data count : 0 <= count ->
  allowed spec (listed input size) (Accept (listed data count)) = true ->
  accepts spec input size data count = 1.
Proof. unfold accepts. now intros ->%Z.leb_le ->. Qed.

Lemma refuses_allowed spec input size :
  allowed spec (listed input size) Refuse = true -> refuses spec input size = 1.
Proof. unfold refuses. now intros ->. Qed.

Lemma accepts_expected spec input size data count : 0 <= count ->
  expected spec (listed input size) = Accept (listed data count) -> accepts spec input size data count = 1.
Proof. intros Hcount Hexpected. apply accepts_allowed; [easy|]. rewrite <- Hexpected. apply allowed_expected. Qed.

Lemma refuses_expected spec input size :
  expected spec (listed input size) = Refuse -> refuses spec input size = 1.
Proof. intros Hexpected. apply refuses_allowed. rewrite <- Hexpected. apply allowed_expected. Qed.

(** * Arrays as lists *)

(** The elements from [low] below [high]. *)
Definition span (a : Z -> Z) (low high : Z) : list Z := elements a low (Z.to_nat (high - low)).

Lemma listed_span a n : listed a n = span a 0 n.
Proof. unfold span. now rewrite Z.sub_0_r. Qed.

Lemma span_empty a low high : high <= low -> span a low high = [].
Proof. intros Hempty. unfold span. now replace (Z.to_nat (high - low)) with O by lia. Qed.

Lemma span_cons a low high : low < high -> span a low high = a low :: span a (low + 1) high.
Proof.
  intros Hsome. unfold span. now replace (Z.to_nat (high - low)) with (S (Z.to_nat (high - (low + 1)))) by lia.
Qed.

Lemma span_app a low middle high : low <= middle <= high ->
  span a low high = span a low middle ++ span a middle high.
Proof.
  intros Hmiddle. unfold span.
  replace (Z.to_nat (high - low)) with (Z.to_nat (middle - low) + Z.to_nat (high - middle))%nat by lia.
  rewrite elements_app. do 2 f_equal. lia.
Qed.

Lemma span_snoc a low high : low <= high -> span a low (high + 1) = span a low high ++ [a high].
Proof.
  intros Hhigh. now rewrite (span_app a low high), (span_cons a high), (span_empty a (high + 1)) by lia.
Qed.

Lemma span_length a low high : length (span a low high) = Z.to_nat (high - low).
Proof. apply elements_length. Qed.

Lemma span_nth a low high i default : 0 <= i < high - low ->
  nth (Z.to_nat i) (span a low high) default = a (low + i).
Proof. intros Hi. unfold span. rewrite elements_nth by lia. f_equal. lia. Qed.

Lemma span_ext a b low high : (forall k, low <= k < high -> a k = b k) -> span a low high = span b low high.
Proof. intros Hsame. apply elements_ext. intros i Hi. apply Hsame. lia. Qed.

Lemma listed_snoc a n : 0 <= n -> listed a (n + 1) = listed a n ++ [a n].
Proof. rewrite !listed_span. apply span_snoc. Qed.

(** An array holds a list if it agrees with it element by element. *)
Lemma listed_is a n all : n = Z.of_nat (length all) ->
  (forall k, 0 <= k < n -> a k = nth (Z.to_nat k) all 0) -> listed a n = all.
Proof.
  intros -> Hsame. unfold listed. rewrite Nat2Z.id. apply (nth_ext _ _ 0 0); rewrite elements_length; trivial.
  intros i Hi. rewrite elements_nth, Hsame by lia. f_equal. lia.
Qed.
