(** The test of a condition has the truth value that the condition has of the model's flags. *)

From Coq Require Import ZArith Bool Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.X86.Instruction Spec.X86.Registers Spec.X86.Arithmetic
  Model.WordProof Model.X86.WellFormed Logic.Micro Logic.MicroProof Machine.X86.Block Machine.X86.Views
  Machine.X86.Flags Machine.X86.Meaning Machine.X86.Tracks Machine.X86.NumberProof.
Local Open Scope Z_scope.

(** Decides each comparison in the goal. *)
Ltac comparisons :=
  repeat match goal with
         | |- context [?x <? ?y] => destruct (Z.ltb_spec x y)
         | |- context [?x <=? ?y] => destruct (Z.leb_spec x y)
         | |- context [?x =? ?y] => destruct (Z.eqb_spec x y)
         end; first [reflexivity|lia].

Lemma wrap_near v x : 1 <= bits v -> lowest v - span v <= x < lowest v + 2 * span v ->
  wrap v x = x \/ wrap v x = x + span v \/ wrap v x = x - span v.
Proof.
  intros Hbits Hx. destruct (Z.lt_ge_cases x (lowest v)); [|destruct (Z.lt_ge_cases x (lowest v + span v))].
  - rewrite (wrap_multiple v x (-1)); lia.
  - rewrite wrap_small; lia.
  - rewrite (wrap_multiple v x 1); lia.
Qed.

Lemma long_value sign z x : agree 64 z x ->
  (if sign : bool then - 2 ^ 63 <= x < 2 ^ 63 else 0 <= x < 2 ^ 64) -> wrap (View sign 64) z = x.
Proof. intros Hz Hx. rewrite (compare_long _ _ _ Hz). now apply wrap_small, inside_bounds. Qed.

Lemma denotes_via v z z' x : agree 64 z z' -> denotes v z' x -> denotes v z x.
Proof. unfold denotes. now intros ->. Qed.

Section Width.
Variables (width : Z) (Hwidth : is_width width).

Let half := 2 ^ (width - 1).
Notation S := (wrap (View true width)).
Notation U := (wrap (View false width)).

Lemma half_bounds : 2 ^ width = 2 * half /\ 128 <= half /\ if width =? 64 then half = 2 ^ 63 else half <= 2 ^ 31.
Proof. unfold half. now each_width Hwidth. Qed.

Lemma half_below : 0 < half <= 2 ^ 63.
Proof. unfold half. now each_width Hwidth. Qed.

Lemma view_bounds : lowest (View true width) = - half /\ forall sign, span (View sign width) = 2 * half.
Proof. unfold half. now each_width Hwidth. Qed.

Let Hpositive : 1 <= width.
Proof. now each_width Hwidth. Qed.

Let Hnatural : 0 <= width.
Proof. now each_width Hwidth. Qed.

Let Hshort : width <= 64.
Proof. now each_width Hwidth. Qed.

Lemma signed_range x : - half <= S x < half.
Proof. apply (inside_bounds true width); [easy|now apply wrap_range]. Qed.

Lemma plain_range x : 0 <= U x < 2 * half.
Proof. rewrite <- (proj1 half_bounds). apply (inside_bounds false width); [easy|now apply wrap_range]. Qed.

Lemma signed_near x : -3 * half <= x < 3 * half ->
  - half <= S x < half /\ (S x = x \/ S x = x + 2 * half \/ S x = x - 2 * half).
Proof.
  intros Hx. split; [apply signed_range|]. destruct view_bounds as [Hlowest Hspan].
  rewrite <- (Hspan true). apply wrap_near; [easy|]. rewrite Hlowest, Hspan. lia.
Qed.

Lemma plain_near x : -2 * half <= x < 4 * half ->
  0 <= U x < 2 * half /\ (U x = x \/ U x = x + 2 * half \/ U x = x - 2 * half).
Proof.
  intros Hx. split; [apply plain_range|]. destruct view_bounds as [_ Hspan].
  rewrite <- (Hspan false). apply wrap_near; [easy|]. rewrite Hspan. cbn [lowest signed]. lia.
Qed.

Lemma signed_plain x : (S x = U x /\ 0 <= U x < half) \/ (S x = U x - 2 * half /\ half <= U x < 2 * half).
Proof.
  rewrite <- (wrap_wrap (View true width) (View false width)) by easy.
  pose proof (plain_range x). pose proof (signed_near (U x)). lia.
Qed.

Lemma exceeds_bounds sign x :
  exceeds sign width x = if sign then (x <? - half) || (half - 1 <? x) else (x <? 0) || (2 * half - 1 <? x).
Proof.
  unfold exceeds. rewrite reading_wrap by easy. destruct view_bounds as [Hlowest Hspan].
  pose proof (wrap_small (View sign width) x) as Hsmall.
  pose proof (wrap_range (View sign width) x Hpositive) as Hrange.
  rewrite Hspan in *. destruct sign; [rewrite Hlowest in *|cbn [lowest signed] in *]; comparisons.
Qed.

(** * Tests of operands *)

Section Tests.
Variable regs : registers.
Notation shows e x := (denotes (usual width) (compute regs e) x).

Lemma with_sign_agrees e x : shows e x -> agree 64 (compute regs (with_sign width e)) (S x).
Proof. intros He. now apply (convert_denoted regs (usual width) (View true width)). Qed.

Lemma with_sign_sound e x : shows e x -> wrap (View true 64) (compute regs (with_sign width e)) = S x.
Proof.
  intros He. apply long_value; [now apply with_sign_agrees|]. pose proof (signed_range x). pose proof half_below. lia.
Qed.

(** To extend the sign keeps the order of numbers without one. *)
Lemma plain_order e e' x y : shows e x -> shows e' y ->
  (wrap (View false 64) (compute regs e) ?= wrap (View false 64) (compute regs e')) = (U x ?= U y).
Proof.
  unfold denotes, usual. intros He He'. pose proof half_below as Hhalf.
  rewrite (compare_long _ _ _ He), (compare_long _ _ _ He'). clear He He'. destruct (32 <=? width).
  - assert (Hlong : forall n, (wrap (View false 64) (S n) = U n /\ U n < half)
                              \/ (wrap (View false 64) (S n) = U n - 2 * half + 2 ^ 64 /\ half <= U n)).
    { intros n. destruct (signed_plain n) as [[-> Hn]|[-> Hn]]; [left|right]; (split; [apply long_value|]); try lia;
        [easy|].
      symmetry. exact (Z_mod_plus_full _ 1 (2 ^ 64)). }
    pose proof (Hlong x) as Hx. pose proof (Hlong y) as Hy. clear Hlong.
    destruct (Z.compare_spec (U x) (U y)); [apply Z.compare_eq_iff|apply Z.compare_lt_iff|apply Z.compare_gt_iff]; lia.
  - pose proof (plain_range x). pose proof (plain_range y). now rewrite !(long_value false _ _ (reflexivity _)) by lia.
Qed.

Lemma below_sound e e' x y : shows e x -> shows e' y -> passes regs (Below false e e') = (U x <? U y).
Proof. intros He He'. unfold passes, Z.ltb. now rewrite (plain_order _ _ _ _ He He'). Qed.

Lemma equal_sound e e' x y : shows e x -> shows e' y -> passes regs (Equal e e') = (U x =? U y).
Proof. intros He He'. cbn [passes]. now rewrite !Z.eqb_compare, <- (plain_order _ _ _ _ He He'), !wrap_unsigned. Qed.

Lemma small_denotes k : k = 0 \/ k = 1 -> denotes (usual width) k k.
Proof. intros [-> | ->]; now each_width Hwidth. Qed.

Lemma is_zero_sound e x : shows e x -> passes regs (is_zero e) = (U x =? 0).
Proof.
  intros He. unfold is_zero. rewrite (equal_sound e (Const 0) x 0 He) by (apply small_denotes; auto).
  now rewrite (wrap_unsigned _ 0), Zmod_0_l.
Qed.

Lemma is_negative_sound e x : shows e x -> passes regs (is_negative width e) = (S x <? 0).
Proof. intros He. cbn [is_negative passes]. now rewrite (with_sign_sound _ _ He). Qed.

Lemma out_of_range_sound sign e x : (width =? 64) = false -> agree 64 (compute regs e) x ->
  (if sign : bool then - 2 ^ 63 <= x < 2 ^ 63 else 0 <= x < 2 ^ 64) ->
  passes regs (out_of_range (View sign width) e) = exceeds sign width x.
Proof.
  intros Hnarrow He Hx. destruct half_bounds as (_ & Hlow & Hhigh). rewrite Hnarrow in Hhigh.
  rewrite exceeds_bounds. unfold out_of_range. destruct view_bounds as [Hlowest ->].
  apply (long_value sign) in He; [|exact Hx].
  destruct sign; cbn [signed passes compute];
    rewrite ?Hlowest, He, !(long_value _ _ _ (reflexivity _)) by lia; clear He; comparisons.
Qed.

(** * Sums and differences

    [exact] is the result when the operands are read with a sign. *)

Lemma signed_flags result exact carries : agree width exact result -> -2 * half <= exact < 2 * half ->
  let f := describing width result carries (exceeds true width exact) in
  zero f = (U result =? 0) /\ negative f = (S result <? 0) /\ xorb (negative f) (overflow f) = (exact <? 0)
  /\ zero f || (exact <? 0) = negb (0 <? exact).
Proof.
  intros Hsame Hexact. cbn [describing zero negative overflow].
  rewrite unsigned_wrap, sign_extend_wrap, exceeds_bounds by easy.
  rewrite <- !(wrap_agree _ _ _ _ Hsame) by easy. clear Hsame. repeat split.
  - pose proof (signed_near exact ltac:(lia)). comparisons.
  - pose proof (plain_near exact ltac:(lia)). comparisons.
Qed.

Lemma after_subtraction_sound x y result equal p t a b : U a = a -> U b = b ->
  shows x a -> shows y b -> shows result (a - b) -> passes regs equal = (U (a - b) =? 0) ->
  after_subtraction width x y result equal p = Some t ->
  passes regs t = holds (Condition p false) (snd (additive width Z.sub a b)).
Proof.
  intros Ha Hb Hx Hy Hresult Hequal Htest. unfold holds, additive. rewrite xorb_false_l, !sign_extend_wrap by easy.
  assert (Hexact : -2 * half <= S a - S b < 2 * half)
    by (pose proof (signed_range a); pose proof (signed_range b); lia).
  destruct (signed_flags (a - b) (S a - S b) (exceeds false width (a - b))) as (Hzero & Hnegative & Hless & Hmost);
    [now rewrite !agree_wrap|exact Hexact|].
  assert (Hsigned : passes regs (Below true (with_sign width x) (with_sign width y)) = (S a - S b <? 0)).
  { cbn [passes]. rewrite (with_sign_sound _ _ Hx), (with_sign_sound _ _ Hy). clear. comparisons. }
  pose proof (plain_range a) as Hrange_a. pose proof (plain_range b) as Hrange_b. rewrite Ha in Hrange_a.
  rewrite Hb in Hrange_b.
  destruct p; try discriminate; injection Htest as <-; cbn [snd condition_predicate];
    rewrite ?Hless, ?Hmost, ?Hzero, ?Hnegative.
  - destruct (width =? 64) eqn:Hlong.
    + change (passes regs (Differ ?t ?u)) with (xorb (passes regs t) (passes regs u)).
      rewrite Hsigned, (is_negative_sound _ _ Hresult), <- Hnegative, <- Hless. now destruct (negative _), (overflow _).
    + apply (out_of_range_sound true);
        [easy|now rewrite minus_sound, (with_sign_agrees _ _ Hx), (with_sign_agrees _ _ Hy)|].
      destruct half_bounds as (_ & _ & Hhigh). rewrite Hlong in Hhigh. clear - Hexact Hhigh. lia.
  - cbn [describing carry]. rewrite (below_sound _ _ _ _ Hx Hy), exceeds_bounds, Ha, Hb. clear - Hrange_a Hrange_b.
    comparisons.
  - exact Hequal.
  - change (passes regs (Not ?t)) with (negb (passes regs t)). cbn [describing carry].
    rewrite (below_sound _ _ _ _ Hy Hx), exceeds_bounds, Ha, Hb. pose proof (plain_near (a - b)) as Hnear.
    clear - Hrange_a Hrange_b Hnear. comparisons.
  - now apply is_negative_sound.
  - exact Hsigned.
  - cbn [passes]. rewrite (with_sign_sound _ _ Hx), (with_sign_sound _ _ Hy). clear. comparisons.
Qed.

Lemma after_addition_sound x y result p t a b : U a = a -> U b = b ->
  shows x a -> shows y b -> shows result (a + b) -> after_addition width x y result p = Some t ->
  passes regs t = holds (Condition p false) (snd (additive width Z.add a b)).
Proof.
  intros Ha Hb Hx Hy Hresult. unfold holds, additive, after_addition. rewrite xorb_false_l, !sign_extend_wrap by easy.
  pose proof (signed_range a) as Hsigned_a. pose proof (signed_range b) as Hsigned_b.
  assert (Hsame : agree width (S a + S b) (a + b)) by now rewrite !agree_wrap.
  destruct (signed_flags _ _ (exceeds false width (a + b)) Hsame) as (Hzero & Hnegative & Hless & Hmost); [lia|].
  rewrite <- (is_zero_sound _ _ Hresult) in Hzero. rewrite <- (is_negative_sound _ _ Hresult) in Hnegative.
  set (sum := Add _ _). set (overflows := if width =? 64 then _ else out_of_range _ _). cbn [snd condition_predicate].
  set (f := describing _ _ _ _) in *.
  assert (Hsum : agree 64 (compute regs sum) (S a + S b)) by (apply agree_add; now apply with_sign_agrees).
  assert (Hfits : (width =? 64) = false -> - 2 ^ 63 <= S a + S b < 2 ^ 63).
  { intros Hlong. destruct half_bounds as (_ & _ & Hhigh). rewrite Hlong in Hhigh. clear - Hsigned_a Hsigned_b Hhigh.
    lia. }
  assert (Hcarry : passes regs (Below false result x) = carry f).
  { cbn [f describing carry]. rewrite (below_sound _ _ _ _ Hresult Hx), exceeds_bounds.
    generalize (plain_range a), (plain_range b), (plain_near (a + b)). rewrite Ha, Hb. clear. intros. comparisons. }
  assert (Hoverflow : passes regs overflows = overflow f).
  { unfold overflows. destruct (width =? 64) eqn:Hlong; [|apply (out_of_range_sound true); auto].
    replace (Below true result x) with (Below true (with_sign width result) (with_sign width x))
      by (unfold with_sign, convert, includes; cbn [bits]; now rewrite Hlong).
    cbn [passes is_negative f describing overflow].
    rewrite (with_sign_sound _ _ Hx), (with_sign_sound _ _ Hy), (with_sign_sound _ _ Hresult), exceeds_bounds.
    rewrite <- (wrap_agree _ _ _ _ Hsame) by easy. change (wrap _ (compute regs (Const 0))) with 0.
    pose proof (signed_near (S a + S b)) as Hnear. clear - Hsigned_a Hsigned_b Hnear. comparisons. }
  clearbody f overflows sum. intros Htest.
  destruct p; try discriminate; injection Htest as <-; try easy.
  - now rewrite Hzero, <- Hcarry, orb_comm.
  - destruct (width =? 64); [now rewrite Hnegative, <- Hoverflow|].
    rewrite Hless. cbn [passes]. now rewrite (long_value true _ _ Hsum) by auto.
  - destruct (width =? 64); [now rewrite Hzero, Hnegative, <- Hoverflow|].
    rewrite Hless, Hmost. cbn [passes]. now rewrite (long_value true _ _ Hsum) by auto.
Qed.

Lemma after_logic_sound result p t r : shows result r -> after_logic width result p = Some t ->
  passes regs t = holds (Condition p false) (describing width r false false).
Proof.
  intros Hresult Htest. unfold holds.
  cbn [condition_negated condition_predicate describing carry zero negative overflow].
  rewrite xorb_false_l, xorb_false_r, unsigned_wrap, sign_extend_wrap by easy.
  destruct p; try discriminate; injection Htest as <-; try reflexivity;
    try first [now apply is_zero_sound|now apply is_negative_sound].
  cbn [passes]. rewrite (with_sign_sound _ _ Hresult). change (wrap _ (compute regs (Const 0))) with 0.
  pose proof (signed_plain r) as Hcases. clear - Hcases. comparisons.
Qed.

(** * Products *)

Lemma product_agrees sign x y a b : shows x a -> shows y b -> let v := View sign width in
  agree 64 (compute regs (Modular Mul (convert (usual width) v x) (convert (usual width) v y))) (wrap v a * wrap v b).
Proof. intros Hx Hy v. apply agree_mul; now apply (convert_denoted regs (usual width) v). Qed.

Lemma product_bounds sign a b : let product := wrap (View sign width) a * wrap (View sign width) b in
  if sign then - (half * half) <= product <= half * half else 0 <= product < 4 * (half * half).
Proof.
  destruct sign; cbv zeta.
  - generalize (signed_range a), (signed_range b). generalize (S a), (S b), half. clear. nia.
  - generalize (plain_range a), (plain_range b). generalize (U a), (U b), half. clear. nia.
Qed.

Lemma product_fits sign a b : (width =? 64) = false -> let product :=
  wrap (View sign width) a * wrap (View sign width) b in
  if sign then - 2 ^ 63 <= product < 2 ^ 63 else 0 <= product < 2 ^ 64.
Proof.
  intros Hnarrow. destruct half_bounds as (_ & Hlow & Hhigh). rewrite Hnarrow in Hhigh.
  assert (Hsquare : half * half <= 2 ^ 31 * 2 ^ 31) by (apply Z.mul_le_mono_nonneg; lia).
  generalize (product_bounds sign a b). cbv zeta. clear - Hsquare. destruct sign; lia.
Qed.

Lemma product_overflows_sound sign x y a b : shows x a -> shows y b ->
  passes regs (product_overflows width sign x y) = exceeds sign width (reading sign width a * reading sign width b).
Proof.
  intros Hx Hy. rewrite !reading_wrap by easy. unfold product_overflows.
  pose proof (product_agrees sign _ _ _ _ Hx Hy) as Hproduct. cbv zeta in Hproduct.
  destruct (width =? 64) eqn:Hlong; [|now apply out_of_range_sound, product_fits].
  destruct half_bounds as (_ & _ & Hhalf). rewrite Hlong in Hhalf. pose proof (product_bounds sign a b) as Hbounds.
  revert Hproduct.
  generalize (Modular Mul (convert (usual width) (View sign width) x) (convert (usual width) (View sign width) y)).
  intros e He. rewrite exceeds_bounds. cbn [passes compute operate].
  rewrite (denotes_wrap _ _ _ _ Hx), (denotes_wrap _ _ _ _ Hy) by easy.
  cbv zeta in Hbounds. rewrite Hhalf in *. revert He Hbounds.
  generalize (wrap (View sign width) a * wrap (View sign width) b).
  apply Z.eqb_eq in Hlong as ->. clear. intros product He Hbounds. apply eq_true_iff_eq.
  rewrite negb_true_iff, Z.eqb_neq.
  destruct sign; cbn [compute operate]; rewrite orb_true_iff, !Z.ltb_lt.
  - rewrite (compare_long _ _ _ He). clear He. change (wrap (usual 8) 63) with 63.
    rewrite <- sign_extend_wrap, sign_extend_mod, !Z.shiftr_div_pow2 by easy. unfold modulus. change (64 - 1) with 63.
    Z.div_mod_to_equations. lia.
  - clear He. rewrite Z.shiftr_div_pow2 by easy. unfold modulus. Z.div_mod_to_equations. lia.
Qed.
End Tests.

(** * The setters

    [zx], [zy] and [zr] are the values of the three sources. *)

Notation is z x := (denotes (usual width) z x).

Local Ltac sources :=
  intros regs [x y result] p t Hleft Hright Hresult;
    cbn [left_source right_source result_source] in Hleft, Hright, Hresult.

Lemma explains_binary op to from a b old zx zy zr : U a = a -> U b = b ->
  match op with ADD | SUB | CMP => is zx a /\ is zy b | _ => True end ->
  match op with CMP => True | _ => is zr (fst (binary op width a b old)) end ->
  explains (BINARY op width to from) zx zy zr (snd (binary op width a b old)).
Proof.
  intros Ha Hb Hinputs Hr. sources. destruct op; cbn [tested binary]; try discriminate.
  2, 3, 5, 7: apply after_logic_sound, (denotes_via _ _ _ _ Hresult Hr).
  all: destruct Hinputs as [Hx%(denotes_via _ _ _ _ Hleft) Hy%(denotes_via _ _ _ _ Hright)].
  - apply (denotes_via _ _ _ _ Hresult) in Hr. now apply after_addition_sound.
  - apply (denotes_via _ _ _ _ Hresult) in Hr. apply after_subtraction_sound; trivial. now apply is_zero_sound.
  - assert (Hsame : agree width (compute regs x - compute regs y) (a - b)).
    { apply agree_sub; now apply (denotes_agree (usual width)). }
    assert (Hcut : is (compute regs (convert any_view (usual width) (minus x y))) (a - b)).
    { apply convert_sound with width; try easy. apply carries_any. now rewrite minus_sound. }
    apply after_subtraction_sound; trivial.
    + destruct y as [[| |]| | | | | |]; try exact Hcut. apply (denotes_same _ _ _ _ Hx); [|easy].
      cbn [bits usual]. rewrite <- Hsame, Z.sub_0_r. symmetry. now apply (denotes_agree (usual width)).
    + rewrite (equal_sound _ _ _ _ _ Hx Hy). generalize (plain_range a), (plain_range b), (plain_near (a - b)).
      rewrite Ha, Hb. clear. intros. comparisons.
Qed.

Lemma explains_unary op to a old zx zy zr : U a = a ->
  match op with INC | DEC => is zx a /\ zy = 1 | NEG => zx = 0 /\ is zy a | NOT => True end ->
  is zr (fst (unary op width a old)) -> explains (UNARY op width to) zx zy zr (snd (unary op width a old)).
Proof.
  intros Ha Hinputs Hr. sources. apply (denotes_via _ _ _ _ Hresult) in Hr.
  assert (Hsmall : U 0 = 0 /\ U 1 = 1) by now each_width Hwidth. destruct Hsmall as [Hzero Hone].
  destruct op; [destruct Hinputs as [Hx%(denotes_via _ _ _ _ Hleft) ->]..|now destruct p|].
  - assert (Hy : is (compute regs y) 1) by (apply (denotes_via _ _ _ _ Hright), small_denotes; auto).
    destruct p; try discriminate; exact (after_addition_sound regs x y result _ t a 1 Ha Hone Hx Hy Hr).
  - assert (Hy : is (compute regs y) 1) by (apply (denotes_via _ _ _ _ Hright), small_denotes; auto).
    pose proof (fun p =>
    after_subtraction_sound regs x y result _ p t a 1 Ha Hone Hx Hy Hr (is_zero_sound _ _ _ Hr)) as Hsound.
    specialize (Hsound p). destruct p; try discriminate; exact Hsound.
  - destruct Hinputs as [-> Hy%(denotes_via _ _ _ _ Hright)].
    apply after_subtraction_sound; trivial; [|now apply is_zero_sound].
    apply (denotes_via _ _ _ _ Hleft), small_denotes. auto.
Qed.

Lemma shift_amount_byte k : shift_amount width (unsigned 8 k) = shift_amount width k.
Proof. apply unsigned_agree; [apply (agree_fewer 8); [now apply agree_unsigned|]|]; now destruct (width =? 64). Qed.

Lemma explains_shift op to count s a old any zx zy zr : let done :=
  shift op width a (operand_value s 8 count) old any in
  is zr (fst done) -> explains (SHIFT op width to count) zx zy zr (snd done).
Proof.
  intros done Hr. sources. apply (denotes_via _ _ _ _ Hresult) in Hr.
  pose proof (after_logic_sound regs result p t _ Hr) as Hsound.
  destruct count as [| | |k]; try (destruct op; discriminate).
  revert Hsound. unfold done, shift, shifted, operand_value. cbn [content]. rewrite shift_amount_byte.
  destruct op; try discriminate; destruct p; try discriminate; cbn [tested fst snd];
    destruct (shift_amount width k =? 0); try discriminate; exact (fun sound => sound).
Qed.

Lemma explains_double_shift leftwards to r count s a b old any zx zy zr : let done :=
  double_shift leftwards width a b (operand_value s 8 count) old any in
  is zr (fst done) -> explains (DOUBLE_SHIFT leftwards width to r count) zx zy zr (snd done).
Proof.
  intros done Hr. sources. apply (denotes_via _ _ _ _ Hresult) in Hr.
  pose proof (after_logic_sound regs result p t _ Hr) as Hsound.
  destruct count as [| | |k]; try discriminate.
  revert Hsound. unfold done, double_shift, shifted, operand_value. cbn [content]. rewrite shift_amount_byte.
  destruct p; try discriminate; cbn [tested fst snd];
    destruct (shift_amount width k =? 0); try discriminate; exact (fun sound => sound).
Qed.

Lemma explains_multiply i sign a b any zx zy zr :
  (exists r x y, i = IMUL width r x y /\ sign = true) \/ (exists y, i = MULTIPLY sign width y) ->
  is zx a -> is zy b -> explains i zx zy zr (snd (multiply sign width a b any)).
Proof.
  intros Hi Hx Hy. sources. apply (denotes_via _ _ _ _ Hleft) in Hx. apply (denotes_via _ _ _ _ Hright) in Hy.
  unfold holds. rewrite xorb_false_l.
  destruct Hi as [(r & o & o' & -> & ->)|[o ->]], p; try discriminate; intros [= <-]; now apply product_overflows_sound.
Qed.
End Width.

Lemma explains_bit op width base offset zx zy zr f : agree 64 zr (Z.b2z (carry f)) ->
  explains (BIT op width base offset) zx zy zr f.
Proof.
  intros Hbit regs [x y result] [] t _ _ Hresult; try discriminate. intros [= <-]. rewrite Hbit in Hresult.
  unfold holds. cbn [passes is_zero condition_predicate]. change modulus with (2 ^ 64).
  rewrite (Hresult : compute regs result mod _ = _).
  now destruct (carry f).
Qed.

Lemma explains_scan forward repeated width r from zx zy zr f : (repeated = false -> zero f = false) ->
  explains (SCAN forward repeated width r from) zx zy zr f.
Proof.
  intros Hzero regs [x y result] p t _ _ _. destruct repeated, p; try discriminate. intros [= <-].
  unfold holds. cbn [condition_predicate]. now rewrite Hzero.
Qed.

Lemma explains_agree i x y result x' y' result' f : explains i x y result f ->
  agree 64 x' x -> agree 64 y' y -> agree 64 result' result -> explains i x' y' result' f.
Proof. intros Hexplains Hx Hy Hresult regs from p t. rewrite Hx, Hy, Hresult. apply Hexplains. Qed.

Theorem condition_test_sound i from regs f c t :
  explained i from regs f -> condition_test i from c = Some t -> passes regs t = holds c f.
Proof.
  intros Hexplained. destruct c as [p negated]. unfold condition_test. cbn [condition_predicate condition_negated].
  destruct (tested i from p) as [u|] eqn:Htested; [|discriminate]. intros [= <-].
  apply (Hexplained regs) in Htested; try reflexivity. unfold holds in *. rewrite xorb_false_l in Htested.
  cbn [condition_predicate condition_negated] in *. rewrite <- Htested.
  destruct negated; cbn [passes]; now destruct (passes regs u).
Qed.
