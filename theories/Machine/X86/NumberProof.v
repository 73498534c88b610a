(** Numbers that agree in their low bits, and what views make of them. *)

From Coq Require Import ZArith Bool Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.X86.Registers Spec.X86.Arithmetic Model.WordProof
  Model.X86.WellFormed Logic.Micro Logic.BitsProof Logic.MicroProof Machine.X86.Block Machine.X86.Views
  Machine.X86.Meaning.
From Crashproof Require Export Machine.NumberProof.
Local Open Scope Z_scope.

Lemma width_bounds width : is_width width -> 8 <= width <= 64.
Proof. unfold is_width. lia. Qed.

Ltac each_width Hwidth := destruct Hwidth as [->|[->|[->| ->]]].

(** Settles a claim about the bits of views, or about two numerals. *)
Ltac sizes := cbn [bits usual any_view]; first [assumption|now compute|lia].

(** * Agreement *)

#[export] Instance agree_equivalence width : Equivalence (agree width).
Proof. unfold agree. split; congruence. Qed.

#[export] Instance agree_add width : Proper (agree width ==> agree width ==> agree width) Z.add.
Proof. intros x x' Hx y y' Hy. unfold agree. now rewrite Zplus_mod, Hx, Hy, <- Zplus_mod. Qed.

#[export] Instance agree_sub width : Proper (agree width ==> agree width ==> agree width) Z.sub.
Proof. intros x x' Hx y y' Hy. unfold agree. now rewrite Zminus_mod, Hx, Hy, <- Zminus_mod. Qed.

#[export] Instance agree_mul width : Proper (agree width ==> agree width ==> agree width) Z.mul.
Proof. intros x x' Hx y y' Hy. unfold agree. now rewrite Zmult_mod, Hx, Hy, <- Zmult_mod. Qed.

Lemma agree_bitwise f width x x' y y' : bitwise f -> 0 <= width ->
  agree width x x' -> agree width y y' -> agree width (f x y) (f x' y').
Proof. intros Hf Hwidth Hx Hy. unfold agree. now rewrite !(bitwise_mod f), Hx, Hy. Qed.

Lemma agree_equal width x y : x = y -> agree width x y.
Proof. now intros ->. Qed.

Lemma agree_fewer more width x y : agree more x y -> 0 <= width <= more -> agree width x y.
Proof.
  intros Hsame Hwidth. apply Z.bits_inj'. intros i _. rewrite !Z.testbit_mod_pow2 by lia.
  destruct (Z.ltb_spec i width); [|reflexivity].
  rewrite <- (Z.mod_pow2_bits_low x more), Hsame by lia. apply Z.mod_pow2_bits_low. lia.
Qed.

Lemma agree_modulus x : agree 64 (x mod modulus) x.
Proof. apply Zmod_mod. Qed.

Lemma agree_small x y : agree 64 x y -> 0 <= y < modulus -> x mod modulus = y.
Proof. intros Hsame Hy. now rewrite <- (Z.mod_small y modulus). Qed.

Lemma agree_wrap v width x : 0 <= width <= bits v -> agree width (wrap v x) x.
Proof. apply agree_fewer. unfold agree. rewrite <- span_pow. apply wrap_mod_span. Qed.

Lemma wrap_agree v width x y : agree width x y -> 0 <= bits v <= width -> wrap v x = wrap v y.
Proof. intros Hsame Hbits. apply wrap_congruent. rewrite span_pow. now apply (agree_fewer width). Qed.

Lemma wrap_wrap u v x : 0 <= bits u <= bits v -> wrap u (wrap v x) = wrap u x.
Proof. intros Hbits. apply (wrap_agree u (bits u)); [now apply agree_wrap|lia]. Qed.

Lemma reading_wrap sign width x : 0 <= width -> reading sign width x = wrap (View sign width) x.
Proof. destruct sign; [apply sign_extend_wrap|apply unsigned_wrap]. Qed.

Lemma agree_unsigned width x : 0 <= width -> agree width (unsigned width x) x.
Proof. intros Hwidth. rewrite unsigned_wrap by easy. apply agree_wrap. sizes. Qed.

Lemma unsigned_agree width x y : agree width x y -> 0 <= width -> unsigned width x = unsigned width y.
Proof. intros Hsame Hwidth. now rewrite !unsigned_mod. Qed.

(** * Views *)

Definition in_view (v : view) (x : Z) : Prop := lowest v <= x < lowest v + span v.

Lemma inside_bounds sign width x : 1 <= width ->
  in_view (View sign width) x <-> if sign then - 2 ^ (width - 1) <= x < 2 ^ (width - 1) else 0 <= x < 2 ^ width.
Proof.
  intros Hwidth. unfold in_view, lowest. rewrite span_pow. cbn [signed bits]. destruct sign; [|easy].
  rewrite Z.shiftl_1_l. replace (2 ^ width) with (2 * 2 ^ (width - 1)); [lia|].
  rewrite <- Z.pow_succ_r by lia. f_equal. lia.
Qed.

(** [z] is in the view [v], and denotes [x] there. *)
Definition denotes (v : view) (z x : Z) : Prop := agree 64 z (wrap v x).

Lemma denotes_agree v z x : denotes v z x -> 0 <= bits v <= 64 -> agree (bits v) z x.
Proof. intros Hz Hbits. rewrite (agree_fewer _ _ _ _ Hz Hbits). apply agree_wrap. lia. Qed.

Lemma denotes_wrap u v z x : denotes v z x -> 0 <= bits u <= bits v -> bits v <= 64 -> wrap u z = wrap u x.
Proof. intros Hz Hu Hv. apply (wrap_agree u (bits v)); [apply denotes_agree|]; easy || lia. Qed.

Lemma denotes_same v z x y : denotes v z x -> agree (bits v) x y -> 0 <= bits v -> denotes v z y.
Proof. intros Hz Hsame Hbits. unfold denotes. now rewrite <- (wrap_agree v _ _ _ Hsame) by lia. Qed.

Lemma denotes_mod v z x : denotes v z x -> denotes v (z mod modulus) x.
Proof. unfold denotes. now rewrite agree_modulus. Qed.

Lemma denotes_inside v z x : agree 64 z x -> in_view v x -> denotes v z x.
Proof. intros Hz Hx. unfold denotes. now rewrite wrap_small. Qed.

Lemma denotes_long sign z x : agree 64 z x -> denotes (View sign 64) z x.
Proof. intros Hz. unfold denotes. now rewrite agree_wrap. Qed.

Lemma includes_wrap to from x :
  includes to from = true -> 1 <= bits from -> agree 64 (wrap to (wrap from x)) (wrap from x).
Proof.
  unfold includes. intros Hincludes Hbits. destruct (Z.eqb_spec (bits to) 64) as [Hlong|_]; [apply agree_wrap; lia|].
  apply agree_equal, wrap_small. pose proof (wrap_range from x Hbits : in_view _ _) as Hinside.
  change (in_view to (wrap from x)). revert Hinside. generalize (wrap from x). intros z.
  destruct to as [outer_sign outer], from as [sign inner]. cbn [signed bits orb] in *.
  assert (Hpowers : forall a b, a <= b -> 2 ^ a <= 2 ^ b) by (intros; now apply Z.pow_le_mono_r).
  destruct outer_sign, sign; cbn in Hincludes; try discriminate; rewrite ?Z.leb_le, ?Z.ltb_lt in Hincludes;
    rewrite !inside_bounds by lia.
  - specialize (Hpowers (inner - 1) (outer - 1)). lia.
  - specialize (Hpowers inner (outer - 1)). lia.
  - specialize (Hpowers inner outer). lia.
Qed.

(** [z] is in the view [from], and its low [width] bits are those of [x]. *)
Definition carries (from : view) (width z x : Z) : Prop :=
  1 <= bits from /\ exists y, denotes from z y /\ agree width z x.

Lemma carries_any width z x : agree width z x -> carries any_view width z x.
Proof. intros Hz. split; [easy|]. exists z. split; [now apply denotes_long|exact Hz]. Qed.

Lemma carries_denoted v z x : denotes v z x -> 1 <= bits v <= 64 -> carries v (bits v) z x.
Proof. intros Hz Hbits. split; [easy|]. exists x. split; [exact Hz|]. apply denotes_agree; [exact Hz|lia]. Qed.

Lemma carries_inside from width z x : agree 64 z x -> in_view from x -> 1 <= bits from -> 0 <= width <= 64 ->
  carries from width z x.
Proof.
  intros Hz Hx Hbits Hwidth. split; [easy|]. exists x. split; [now apply denotes_inside|now apply (agree_fewer 64)].
Qed.

Lemma carries_mod from width z x : carries from width z x -> 0 <= width <= 64 -> carries from width (z mod modulus) x.
Proof.
  intros (Hbits & y & Hy & Hz) Hwidth. split; [easy|]. exists y. split; [now apply denotes_mod|].
  now rewrite (agree_fewer _ _ _ _ (agree_modulus z) Hwidth).
Qed.

Lemma carries_agree from width z x : carries from width z x -> agree width z x.
Proof. now intros (_ & y & _ & Hz). Qed.

Lemma convert_sound regs from to width e x : carries from width (compute regs e) x ->
  0 <= bits to <= width -> width <= 64 -> denotes to (compute regs (convert from to e)) x.
Proof.
  intros (Hbits & y & Hy & Hx) Hto Hwidth. unfold denotes, convert. rewrite <- (wrap_agree to _ _ _ Hx Hto).
  destruct (includes to from) eqn:Hincludes; [|reflexivity].
  rewrite (wrap_agree to _ _ _ Hy), includes_wrap by (easy || lia). exact Hy.
Qed.

Lemma convert_denoted regs from to e x : denotes from (compute regs e) x ->
  1 <= bits to <= bits from -> bits from <= 64 -> denotes to (compute regs (convert from to e)) x.
Proof. intros He Hto Hfrom. apply convert_sound with (bits from); [apply carries_denoted|..]; easy || lia. Qed.

Lemma denotes_bitwise f v z z' x x' : f = Z.land \/ f = Z.lor \/ f = Z.lxor -> 1 <= bits v ->
  denotes v z x -> denotes v z' x' -> denotes v (f z z') (f x x').
Proof.
  intros Hf Hbits Hz Hz'.
  assert (Hbitwise : bitwise f) by (destruct Hf as [->|[->| ->]]; auto using land_bitwise, lor_bitwise, lxor_bitwise).
  apply denotes_same with (f (wrap v x) (wrap v x'));
    [|apply agree_bitwise, agree_wrap; try apply agree_wrap; easy || lia|lia].
  apply denotes_inside; [now apply agree_bitwise|].
  generalize (wrap_range v x Hbits : in_view _ _), (wrap_range v x' Hbits : in_view _ _).
  generalize (wrap v x), (wrap v x'). intros y y'. destruct v as [sign width]. cbn [bits] in Hbits.
  assert (Hfits : forall y, in_view (View sign width) y <-> fits_bits sign (if sign then width - 1 else width) y).
  { intros n. rewrite inside_bounds by easy. unfold fits_bits. destruct sign; lia. }
  rewrite !Hfits. intros Hy Hy'. destruct Hf as [->|[->| ->]]; apply operations_fit_bits; trivial; destruct sign; lia.
Qed.

(** * Expressions *)

Lemma minus_sound regs a b : compute regs (minus a b) = compute regs a - compute regs b.
Proof.
  assert (Hplain : compute regs (Add a (Scale (-1) b)) = compute regs a - compute regs b) by (cbn [compute]; ring).
  destruct b as [y| | | | | |]; try (destruct a; exact Hplain).
  destruct a, y; try reflexivity; symmetry; apply Z.sub_0_r.
Qed.

Lemma compare_long sign x y : agree 64 x y -> wrap (View sign 64) x = wrap (View sign 64) y.
Proof. intros Hsame. now apply (wrap_agree _ 64). Qed.

Lemma truth_sound regs t : compute regs (truth t) = Z.b2z (passes regs t).
Proof.
  assert (Hequal : forall x y, (x mod modulus =? y mod modulus) = (wrap (View false 64) (x - y) <? 1)).
  { intros x y. rewrite wrap_unsigned. unfold modulus. change (2 ^ 64) with 18446744073709551616.
    apply eq_true_iff_eq. rewrite Z.eqb_eq, Z.ltb_lt. Z.div_mod_to_equations. lia. }
  induction t as [a b|sign a b|t IH|t IHt u IHu|t IHt u IHu].
  - cbn [truth compute passes operate]. now rewrite minus_sound, Hequal.
  - reflexivity.
  - assert (Hnot : compute regs (minus (Const 1) (truth t)) = Z.b2z (passes regs (Not t))).
    { rewrite minus_sound, IH. cbn [passes]. now destruct (passes regs t). }
    destruct t as [a b| | | |]; try exact Hnot. cbn [truth compute passes operate]. rewrite minus_sound, Hequal.
    rewrite (wrap_unsigned 64 (_ - _)).
    pose proof (Z.mod_pos_bound (compute regs a - compute regs b) (2 ^ 64) eq_refl) as Hrange.
    now destruct (_ mod _) as [|[]|], Hrange.
  - cbn [truth compute passes]. rewrite IHt, IHu. now destruct (passes regs t), (passes regs u).
  - cbn [truth compute passes]. rewrite IHt, IHu. now destruct (passes regs t), (passes regs u).
Qed.

(** * Parts of a register *)

Lemma splice_sum old low width x : 0 <= low ->
  splice old low width x = old + 2 ^ low * (unsigned width x - unsigned width (Z.shiftr old low)).
Proof. intros Hlow. unfold splice. now rewrite Z.shiftl_mul_pow2, Z.mul_comm. Qed.

Lemma splice_low old width x : 0 <= width -> agree width (splice old 0 width x) x.
Proof. intros Hwidth. rewrite splice_sum, Z.shiftr_0_r, !agree_unsigned by easy. apply agree_equal. ring. Qed.

Lemma splice_high old x : agree 8 (Z.shiftr (splice old 8 8 x) 8) x.
Proof.
  rewrite splice_sum, Z.shiftr_div_pow2, Z.mul_comm, Z.div_add, !agree_unsigned, Z.shiftr_div_pow2 by easy.
  apply agree_equal. ring.
Qed.

Lemma agree_shiftr more width n x y : agree more x y -> 0 <= n -> 0 <= width <= more - n ->
  agree width (Z.shiftr x n) (Z.shiftr y n).
Proof.
  intros Hsame Hn Hwidth. apply Z.bits_inj'. intros i Hi. rewrite !Z.testbit_mod_pow2, !Z.shiftr_spec by lia.
  destruct (Z.ltb_spec i width); [|reflexivity].
  rewrite <- (Z.mod_pow2_bits_low x more), Hsame by lia. apply Z.mod_pow2_bits_low. lia.
Qed.
