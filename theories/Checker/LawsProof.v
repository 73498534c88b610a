(** Every law of arithmetic is true. Each has a lemma here, in the order of [law_effect]. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.BitsProof Logic.MicroProof Logic.HeapProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension Checker.Laws.
From Crashproof Require Import Checker.Meaning Checker.TermProof Checker.FactProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma is_quotient_holds x env t d q :
  all_hold x env (is_quotient t d q) <-> 0 <= eval env t - d * eval env q <= d - 1.
Proof. unfold is_quotient. now rewrite all_hold_between, eval_sub, eval_scale. Qed.

Lemma eval_signed_by env sign t : eval env (signed_by sign t) = if sign then eval env t else - eval env t.
Proof. destruct sign; [reflexivity | apply eval_scale]. Qed.

Lemma land_split k a b c d : 0 <= k -> 0 <= a < 2 ^ k -> 0 <= b < 2 ^ k ->
  Z.land (a + 2 ^ k * c) (b + 2 ^ k * d) = Z.land a b + 2 ^ k * Z.land c d.
Proof.
  intros Hk Ha Hb.
  assert (Hhigh : forall n m, 0 <= n < 2 ^ k -> Z.shiftr (n + 2 ^ k * m) k = m).
  { intros n m Hn. rewrite Z.shiftr_div_pow2 by assumption. symmetry. apply (Z.div_unique _ _ _ n); lia. }
  assert (Hlow : forall n m, 0 <= n < 2 ^ k -> Z.land (n + 2 ^ k * m) (Z.ones k) = n).
  { intros n m Hn. rewrite Z.land_ones by assumption. symmetry. apply (Z.mod_unique _ _ m); lia. }
  rewrite (Z.div_mod (Z.land (a + _) _) (2 ^ k)), Z.add_comm by lia. f_equal.
  - rewrite <- Z.land_ones, <- (Z.land_diag (Z.ones k)) by assumption.
    rewrite <- Z.land_assoc, (Z.land_assoc (b + _)), Hlow, (Z.land_comm b), Z.land_assoc by assumption.
    now rewrite Hlow.
  - now rewrite <- Z.shiftr_div_pow2, Z.shiftr_land, !Hhigh.
Qed.

Lemma eval_or_from env a b z : eval env z = Z.land (eval env a) (eval env b) ->
  eval env (or_from a b z) = Z.lor (eval env a) (eval env b).
Proof. intros Hz. unfold or_from. now rewrite eval_sub, eval_add, Hz, lor_from_land. Qed.

Lemma eval_xor_from env a b z : eval env z = Z.land (eval env a) (eval env b) ->
  eval env (xor_from a b z) = Z.lxor (eval env a) (eval env b).
Proof. intros Hz. unfold xor_from. now rewrite eval_sub, eval_add, eval_scale, Hz, lxor_from_land. Qed.

(** Turns the facts in the goal into arithmetic. *)
Ltac to_arithmetic :=
  repeat first [ rewrite is_quotient_holds | progress autorewrite with holds ];
  autorewrite with eval; cbn [operate].

Lemma small_exponent_sound k : small_exponent k = true -> 0 <= k.
Proof. unfold small_exponent. lia. Qed.

Lemma run_length_sound fuel : forall c count,
  exists k, run_length fuel c count = count + k /\ 0 <= k /\ low_run k c.
Proof.
  assert (Hone : forall c count, exists k, count + 1 = count + k /\ 0 <= k /\ low_run k c).
  { intros c count. exists 1. auto using low_run_1 with zarith. }
  induction fuel as [|fuel IH]; intros c count; cbn [run_length]; [apply Hone|].
  destruct (Bool.eqb_spec (Z.odd c) (Z.odd (Z.div2 c))) as [Hsame|_]; [|apply Hone].
  destruct (IH (Z.div2 c) (count + 1)) as (k & -> & Hk & Hrun).
  exists (k + 1). split; [|split]; [lia | lia | now apply low_run_succ].
Qed.

Lemma masked_sound x env quotients : forall t c result goals,
  masked t c quotients = Some (result, goals) -> all_hold x env goals ->
  eval env result = Z.land (eval env t) c.
Proof.
  induction quotients as [|q quotients IH]; intros t c result goals; cbn [masked].
  - destruct c as [| |[| |]]; intros [= <- _] _; symmetry; [apply Z.land_0_r | apply Z.land_m1_r].
  - destruct (run_length_sound 128 c 0) as (k & -> & Hk & Hrun).
    rewrite Z.add_0_l, Z.shiftl_1_l, Z.shiftr_div_pow2 by assumption.
    destruct (masked q _ _) as [[high later]|] eqn:Hhigh; [|discriminate].
    intros [= <- <-] [Hquotient%is_quotient_holds Hlater]%(all_hold_app _ _ (is_quotient _ _ _)).
    rewrite (land_low_run k _ c Hk Hrun), (quotient_unique _ _ _ Hquotient), (remainder_unique _ _ _ Hquotient).
    rewrite eval_add, eval_scale, (IH _ _ _ _ Hhigh Hlater).
    destruct (Z.odd c); now autorewrite with eval.
Qed.

Lemma divide_by_positive a d : 0 <= a -> 0 < d ->
  operate Quot a d = a / d /\ operate Rem a d = a - d * (a / d).
Proof.
  intros Ha Hd. cbn [operate]. destruct (Z.eqb_spec d 0) as [Hzero|Hnonzero]; [lia|].
  now rewrite Z.quot_div_nonneg, Z.rem_mod_nonneg, Z.mod_eq.
Qed.

Section Laws.
  Context (x : extension) (next : var).

  (** If the law applies, it leaves memory alone, and what it gives follows from what it needs. *)
  Definition lawful (found : option effect) : Prop :=
    forall e, found = Some e ->
      leaves e = None
      /\ forall env, all_hold x env (needs e) ->
           exists later, agree next env later /\ all_hold x later (gives e).

  Lemma require_lawful (test : bool) found : (test = true -> lawful found) -> lawful (require test in found).
  Proof. destruct test; [auto | discriminate]. Qed.

  Lemma implies_lawful needed given :
    (forall env, all_hold x env needed -> all_hold x env given) -> lawful (implies needed given).
  Proof. intros Himplies e [= <-]. split; [reflexivity|]. eauto using agree_refl. Qed.

  Lemma names_lawful (named : valuation -> Z) inputs needed given :
    (forall env later, later next = named env -> map (eval later) inputs = map (eval env) inputs ->
       all_hold x env needed -> all_hold x later given) ->
    lawful (names next inputs needed given).
  Proof.
    intros Himplies. apply require_lawful. intros Hscoped e [= <-]. split; [reflexivity|].
    intros env Hneeded. exists (bind next [named env] env). split; [apply bind_agree|].
    apply (Himplies env); [apply bind_first | | assumption].
    apply (map_eval_agree next); [apply bind_agree | assumption].
  Qed.

  Local Notation valid l := (lawful (law_effect next l)).
  Local Ltac implication env := apply implies_lawful; intros env; to_arithmetic.

  Lemma have_lawful f : valid (Have f).
  Proof. now apply implies_lawful. Qed.

  Lemma define_lawful t : valid (Define t).
  Proof.
    apply (names_lawful (fun env => eval env t)). intros env later Hnew [= Ht] _.
    to_arithmetic. lia.
  Qed.

  Lemma quotient_lawful t d : valid (Quotient t d).
  Proof.
    apply require_lawful. intros Hd%Z.ltb_lt.
    apply (names_lawful (fun env => eval env t / d)). intros env later Hnew [= Ht] _.
    to_arithmetic. rewrite Hnew, Ht. now apply quotient_bounds.
  Qed.

  Lemma result_lawful op a b : valid (Result op a b).
  Proof.
    apply (names_lawful (fun env => operate op (eval env a) (eval env b))).
    intros env later Hnew [= Ha Hb] _. to_arithmetic. now rewrite Ha, Hb.
  Qed.

  Lemma read_result_lawful size contents index : valid (ReadResult size contents index).
  Proof.
    apply require_lawful. intros _.
    apply (names_lawful (fun env => little_endian (byte_of (eval env contents)) (eval env index) size)).
    intros env later Hnew [= Hcontents Hindex] _. rewrite all_hold_cons, all_hold_between.
    cbn [holds relation_holds map]. rewrite eval_variable, Hnew, Hcontents, Hindex.
    split; [reflexivity|]. rewrite Z.sub_1_r, <- Z.lt_le_pred.
    apply little_endian_range. intros i _. apply byte_of_range.
  Qed.

  Lemma functional_lawful r a b z other : valid (Functional r a b z other).
  Proof. destruct r; [| |discriminate]; implication env; cbn [holds relation_holds map]; lia. Qed.

  Lemma commute_lawful op a b z : valid (Commute op a b z).
  Proof.
    apply require_lawful. intros Hop. implication env. intros [-> _]. split; [|trivial].
    destruct op; try discriminate; cbn [operate].
    - apply Z.mul_comm.
    - apply Z.land_comm.
    - apply Z.lor_comm.
    - apply Z.lxor_comm.
    - now rewrite Z.mul_comm.
  Qed.

  Lemma by_constant_lawful op a c q : valid (ByConstant op a c q).
  Proof.
    destruct op; try discriminate; cbn [law_effect by_constant].
    - implication env. lia.
    - implication env. intros <-%quotient_unique. now rewrite Z.shiftr_div_pow2, Z.mul_comm.
    - apply require_lawful. intros Hc%Z.ltb_lt. implication env. intros [Ha <-%quotient_unique].
      split; [symmetry; now apply divide_by_positive | trivial].
    - apply require_lawful. intros Hc%Z.ltb_lt. implication env. intros [Ha <-%quotient_unique].
      split; [symmetry; now apply divide_by_positive | trivial].
    - apply require_lawful. intros Hc%small_exponent_sound. implication env.
      now rewrite Z.shiftl_mul_pow2, Z.mul_comm.
    - apply require_lawful. intros Hc%small_exponent_sound. implication env.
      intros <-%quotient_unique. now rewrite Z.shiftr_div_pow2.
  Qed.

  Lemma compare_lawful a b less : valid (Compare a b less).
  Proof. destruct less; implication env; destruct (Z.ltb_spec (eval env a) (eval env b)); lia. Qed.

  Lemma compare_bounds_lawful a b z : valid (CompareBounds a b z).
  Proof. implication env. destruct (_ <? _); lia. Qed.

  Lemma mask_lawful a c quotients : valid (Mask a c quotients).
  Proof.
    cbn [law_effect]. destruct (masked a c quotients) as [[z goals]|] eqn:Hmasked; [|discriminate].
    implication env. eauto using masked_sound.
  Qed.

  Lemma from_and_lawful a b z : valid (FromAnd a b z).
  Proof. implication env. intros [Hz _]. auto using eval_or_from, eval_xor_from. Qed.

  Lemma and_below_lawful a b z : valid (AndBelow a b z).
  Proof. implication env. pose proof (land_below (eval env a) (eval env b)). lia. Qed.

  Lemma and_within_lawful a b z sign k : valid (AndWithin a b z sign k).
  Proof.
    apply require_lawful. intros Hk%small_exponent_sound. implication env. intros (Hz & Ha & Hb).
    rewrite eval_or_from, eval_xor_from, Hz by assumption. now apply operations_fit_bits.
  Qed.

  Lemma and_disjoint_lawful q b k : valid (AndDisjoint q b k).
  Proof.
    apply require_lawful. intros Hk%small_exponent_sound. implication env. intros Hb.
    rewrite land_disjoint; lia.
  Qed.

  Lemma xor_zero_lawful a b z zero : valid (XorZero a b z zero).
  Proof. destruct zero; implication env; pose proof (Z.lxor_eq_0_iff (eval env a) (eval env b)); lia. Qed.

  Lemma product_sign_lawful a b z j k a_above b_above : valid (ProductSign a b z j k a_above b_above).
  Proof.
    implication env. rewrite !eval_signed_by. autorewrite with eval. intros (-> & Ha & Hb & _).
    pose proof (Z.mul_nonneg_nonneg _ _ Ha Hb) as Hproduct.
    destruct a_above, b_above; cbn [Bool.eqb]; lia.
  Qed.

  Lemma distribute_lawful a b z other product j k c : valid (Distribute a b z other product j k c).
  Proof. implication env. intros (-> & -> & _). split; [ring | trivial]. Qed.

  Lemma division_lawful a b q : valid (Division a b q).
  Proof.
    apply (names_lawful (fun env => eval env b * eval env q)). intros env later Hnew [= Ha Hb Hq].
    autorewrite with holds eval. rewrite Hnew, Ha, Hb, Hq. intros (-> & Hdividend & Hdivisor & _).
    assert (Hpositive : 0 < eval env b) by lia.
    destruct (divide_by_positive _ _ Hdividend Hpositive) as [-> ->].
    pose proof (quotient_bounds (eval env a) _ Hpositive) as Hrest.
    pose proof (Z.div_pos _ _ Hdividend Hpositive) as Hquotient.
    repeat split; nia.
  Qed.

  Lemma shift_below_lawful a b z : valid (ShiftBelow a b z).
  Proof. implication env. pose proof (shiftr_below (eval env a) (eval env b)). lia. Qed.

  Lemma power_lawful a b z low high : valid (Power a b z low high).
  Proof.
    apply require_lawful. intros [Hlow%small_exponent_sound _]%andb_prop.
    apply (names_lawful (fun env => 2 ^ eval env b)). intros env later Hnew [= Ha Hb Hz].
    to_arithmetic. rewrite Hnew, Ha, Hb, Hz. intros [-> Hrange].
    rewrite Z.shiftl_1_l, Z.shiftl_mul_pow2 by lia. repeat split; apply Z.pow_le_mono_r; lia.
  Qed.

  Lemma high_product_lawful a b z q : valid (HighProduct a b z q).
  Proof. implication env. intros [-> <-%quotient_unique]. now rewrite Z.shiftr_div_pow2. Qed.

  Lemma and_split_lawful a b z ah bh zh k : valid (AndSplit a b z ah bh zh k).
  Proof.
    apply require_lawful. intros Hk%small_exponent_sound. implication env. intros (-> & -> & Ha & Hb).
    rewrite land_split; lia.
  Qed.

  Lemma shift_divides_lawful a b z p : valid (ShiftDivides a b z p).
  Proof.
    implication env. rewrite Z.shiftl_1_l. intros (-> & -> & Ha & Hb & _).
    rewrite Z.shiftr_div_pow2 by assumption.
    split; [symmetry; apply divide_by_positive; lia | trivial].
  Qed.

  Lemma negated_lawful a b q r : valid (Negated a b q r).
  Proof.
    implication env. intros (-> & -> & Hb & _).
    replace (-1 * eval env a) with (- eval env a) by ring.
    rewrite (proj2 (Z.eqb_neq _ _) Hb), Z.quot_opp_l, Z.rem_opp_l by assumption. lia.
  Qed.

  Lemma power_sum_lawful a b p q r : valid (PowerSum a b p q r).
  Proof.
    implication env. rewrite !Z.shiftl_1_l. intros (-> & -> & -> & Ha & Hb & _).
    now rewrite Z.pow_add_r.
  Qed.

  Lemma law_effect_lawful l : valid l.
  Proof.
    destruct l.
    - apply have_lawful.
    - apply define_lawful.
    - apply quotient_lawful.
    - apply result_lawful.
    - apply read_result_lawful.
    - apply functional_lawful.
    - apply commute_lawful.
    - apply by_constant_lawful.
    - apply compare_lawful.
    - apply compare_bounds_lawful.
    - apply mask_lawful.
    - apply from_and_lawful.
    - apply and_below_lawful.
    - apply and_within_lawful.
    - apply and_disjoint_lawful.
    - apply xor_zero_lawful.
    - apply product_sign_lawful.
    - apply distribute_lawful.
    - apply division_lawful.
    - apply shift_below_lawful.
    - apply power_lawful.
    - apply high_product_lawful.
    - apply and_split_lawful.
    - apply shift_divides_lawful.
    - apply negated_lawful.
    - apply power_sum_lawful.
  Qed.
End Laws.

Theorem law_effect_leaves next l e : law_effect next l = Some e -> leaves e = None.
Proof. apply (law_effect_lawful no_extension). Qed.

Theorem law_effect_sound x image next l e : law_effect next l = Some e -> view_holds x image next [] e.
Proof.
  intros [Hleaves Hgives]%(law_effect_lawful x) env h _ _ _ Hneeds _.
  destruct (Hgives env Hneeds) as (later & Hagree & Hgiven).
  exists later. unfold remaining. now rewrite Hleaves.
Qed.
