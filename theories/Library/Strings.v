(** The length of a string, with the lemmas that [library/strings.hints] states. *)

From Coq Require Import ZArith Lia.
Local Open Scope Z_scope.

Fixpoint length_of (s : Z -> Z) (limit : nat) : Z :=
  match limit with
  | O => 0
  | S limit => let n := length_of s limit in if s n =? 0 then n else n + 1
  end.

(** As in C: the position of the first zero, or [limit] if none comes before. *)
Definition strnlen (s : Z -> Z) (limit : Z) : Z := length_of s (Z.to_nat limit).

Lemma length_of_spec s limit (n := length_of s limit) :
  0 <= n <= Z.of_nat limit /\ (n < Z.of_nat limit -> s n = 0) /\ forall k, 0 <= k < n -> s k <> 0.
Proof.
  subst n. induction limit as [|limit (Range & Ends & Before)]; cbn [length_of]; [repeat split; lia|].
  destruct (Z.eqb_spec (s (length_of s limit)) 0) as [Zero|Other]; repeat split; trivial; try lia.
  intros k Below. destruct (Z.eq_dec k (length_of s limit)) as [->|]; [assumption|apply Before; lia].
Qed.

Lemma strnlen_ends s limit :
  0 <= strnlen s limit /\ (limit >= 0 -> strnlen s limit <= limit)
  /\ (strnlen s limit < limit -> s (strnlen s limit) = 0)
  /\ forall k, 0 <= k -> k < strnlen s limit -> s k <> 0.
Proof.
  unfold strnlen. destruct (length_of_spec s (Z.to_nat limit)) as (Range & Ends & Before).
  repeat split; try lia. intros k Low High. now apply Before.
Qed.

Lemma strnlen_same s t limit :
  (forall k, 0 <= k -> k <= strnlen s limit -> k < limit -> s k = t k) -> strnlen s limit = strnlen t limit.
Proof.
  intros Same. destruct (strnlen_ends s limit) as (SLow & SHigh & SEnds & SBefore).
  destruct (strnlen_ends t limit) as (TLow & THigh & TEnds & TBefore).
  destruct (Z.le_gt_cases limit 0) as [Empty|Filled]; [unfold strnlen; now replace (Z.to_nat limit) with O by lia|].
  pose proof (SBefore (strnlen t limit)). pose proof (TBefore (strnlen s limit)).
  pose proof (Same (strnlen s limit)). pose proof (Same (strnlen t limit)). lia.
Qed.
