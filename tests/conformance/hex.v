From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Specification Library.Replies.
From Trusted Require Import Specification.
Local Open Scope Z_scope.

Definition value (c : Z) : Z := match digit c with Some v => v | None => -1 end.

Lemma values c : (48 <= c -> c <= 57 -> value c = c - 48) /\ (65 <= c -> c <= 70 -> value c = c - 55)
  /\ (c < 48 -> value c = -1) /\ (57 < c -> c < 65 -> value c = -1) /\ (c > 70 -> value c = -1).
Proof. unfold value, digit. repeat (case Z.leb_spec; cbn [andb]); lia. Qed.

(** The specification, a pair of digits at a time. *)
Lemma decode_pair text i size : i + 1 < size ->
  decode (span text i size) =
  match (0 <=? value (text i)) && (0 <=? value (text (i + 1))), decode (span text (i + 2) size) with
  | true, Accept data => Accept (16 * value (text i) + value (text (i + 1)) :: data)
  | _, _ => Refuse
  end.
Proof.
  intros Hi. rewrite 2 span_cons, <- Z.add_assoc by lia. cbn [decode]. unfold value, digit.
  repeat (case Z.leb_spec; cbn [andb]; intros; try lia); reflexivity.
Qed.

(** If the text is refused from one pair on, then all of it is. *)
Lemma refused_from text size n : 0 <= n -> 2 * n < size ->
  decode (span text (2 * n) size) = Refuse -> refuses specification text size = 1.
Proof.
  intros Hn. pattern n. revert n Hn. apply natlike_ind.
  - intros _ Hall. apply refuses_expected. now rewrite listed_span.
  - intros n Hn IH Hsize Hrest. apply IH; [lia|]. rewrite decode_pair by lia.
    replace (2 * n + 2) with (2 * Z.succ n) by lia. rewrite Hrest. now destruct (_ && _).
Qed.

Lemma odd text size n : n >= 0 -> size = 2 * n + 1 -> refuses specification text size = 1.
Proof. intros Hn Hsize. apply (refused_from _ _ n); [lia..|]. now rewrite span_cons, span_empty by lia. Qed.

Lemma stray text size k : 0 <= k -> k < size -> value (text k) < 0 -> refuses specification text size = 1.
Proof.
  intros Hlow Hhigh Hstray. assert (Hk : k = 2 * (k / 2) \/ k = 2 * (k / 2) + 1) by (Z.div_mod_to_equations; lia).
  destruct (Z.eq_dec size (2 * (k / 2) + 1)); [apply (odd _ _ (k / 2)); lia|].
  apply (refused_from _ _ (k / 2)); [lia..|]. rewrite decode_pair by lia.
  apply Z.leb_gt in Hstray. destruct Hk as [<-|<-]; now rewrite Hstray, ?andb_false_r.
Qed.

Lemma whole text size data n : n >= 0 -> size = 2 * n ->
  (forall k, 0 <= k -> k < n -> value (text (2 * k)) >= 0) ->
  (forall k, 0 <= k -> k < n -> value (text (2 * k + 1)) >= 0) ->
  (forall k, 0 <= k -> k < n -> data k = 16 * value (text (2 * k)) + value (text (2 * k + 1))) ->
  accepts specification text size data n = 1.
Proof.
  intros Hn -> Hhigh Hlow Hdata. apply accepts_expected; [lia|]. rewrite !listed_span. cbn [expected specification].
  enough (Hfrom : forall left, 0 <= left -> left <= n ->
            decode (span text (2 * (n - left)) (2 * n)) = Accept (span data (n - left) n)).
  { specialize (Hfrom n). rewrite Z.sub_diag in Hfrom. apply Hfrom; lia. }
  refine (natlike_ind _ _ _); [intros _; now rewrite !span_empty by lia|]. intros left Hleft IH Hbound.
  set (k := n - Z.succ left). rewrite decode_pair, (span_cons data), Hdata by lia.
  rewrite !(proj2 (Z.leb_le _ _)) by (apply Z.ge_le; apply Hhigh || apply Hlow; lia).
  replace (2 * k + 2) with (2 * (n - left)) by lia. replace (k + 1) with (n - left) by lia. now rewrite IH by lia.
Qed.
