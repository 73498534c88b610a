(** The blocks that calculate write the results that the model's instructions do. *)

From Coq Require Import ZArith Bool List Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.State Spec.X86.Instruction Spec.X86.Registers Spec.X86.Arithmetic
  Spec.X86.Execute Model.WordProof Model.X86.WellFormed Logic.Micro Logic.BitsProof Logic.MicroProof
  Machine.X86.Block Machine.X86.Views Machine.X86.Flags Machine.X86.Effects Machine.X86.Meaning
  Machine.X86.Tracks Machine.X86.NumberProof Machine.X86.MeaningProof Machine.X86.ViewsProof
  Machine.X86.ConditionsProof Machine.X86.ArithmeticProof Machine.X86.MovesProof.
Local Open Scope Z_scope.

Section Calculations.
Context {A : aim}.
Variables (next : Z) (rest : block) (width : Z) (Hwidth : is_width width).

Let Hpositive : 1 <= width.
Proof. now each_width Hwidth. Qed.

Let Hnatural : 0 <= width.
Proof. now each_width Hwidth. Qed.

Let Hshort : width <= 64.
Proof. now each_width Hwidth. Qed.

Notation shows regs o x := (denotes (usual width) (compute regs (value width o)) x).

(** [b] writes [x] to the operand, whatever the flags are. *)
Definition writes (regs : registers) (to : operand) (x : Z) (b : block) : Prop :=
  forall s, agree 64 next (state_pc s) -> goes_on rest (copies regs) (control s) (holds_result width to x) ->
  tracks regs s b (write s width to x).

Lemma writes_put regs q e to x b : q = first_spare \/ q = second_spare \/ q = in_memory ->
  writes (assign regs q (compute regs e)) to x b -> writes regs to x (Put q e b).
Proof. intros [->|[->| ->]] Hwrites s Hnext Hrest; (apply tracks_put; [easy|exact (Hwrites s Hnext Hrest)]). Qed.

Section Destination.
Variables (to : operand) (Hto : is_operand width to).

Lemma writes_set regs from e x :
  carries from width (compute regs e) x -> writes regs to x (set_operand next width to from e rest).
Proof. intros Hx s Hnext. now apply tracks_set. Qed.

Lemma writes_any regs e x :
  agree width (compute regs e) x -> writes regs to x (set_operand next width to any_view e rest).
Proof. intros Hx. now apply writes_set, carries_any. Qed.

Lemma calculate_writes regs awaited op from x y old : shows regs to x -> shows regs from y ->
  (same_register to from = true -> x = y) ->
  match op with
  | CMP | TEST => False
  | ADC | SBB => regs second_spare = Z.b2z (carry old)
  | _ => True
  end ->
  writes regs to (fst (binary op width x y old)) (calculate next rest awaited op width to from).
Proof.
  intros Hx Hy Hsame Hop. pose proof (operand_agrees _ _ _ Hwidth Hx) as Hleft.
  pose proof (operand_agrees _ _ _ Hwidth Hy) as Hright.
  assert (Hbitwise : forall op, op = And \/ op = Or \/ op = Xor -> writes regs to (operate op x y)
            (set_operand next width to (usual width) (Modular op (value width to) (value width from)) rest)).
  { intros f Hf. apply writes_set, operand_carries; [easy|]. apply (denotes_bitwise (operate f)); trivial.
    destruct Hf as [->|[->| ->]]; auto. }
  destruct op; try contradiction; cbn [calculate binary additive logical fst].
  - now apply writes_any, agree_add.
  - apply (Hbitwise Or). auto.
  - apply writes_any. cbn [compute]. now rewrite Hop, Hleft, Hright.
  - destruct (same_register to from).
    + apply writes_set. cbn [compute]. rewrite Hsame, Z.sub_diag, Hop by easy.
      destruct (carry old); now apply (carries_exactly true 1).
    + apply writes_any. rewrite !minus_sound. cbn [compute]. now rewrite Hop, Hleft, Hright.
  - apply (Hbitwise And). auto.
  - apply writes_any. rewrite minus_sound. now apply agree_sub.
  - destruct (same_register to from); [|apply (Hbitwise Xor); auto].
    rewrite Hsame, Z.lxor_nilpotent by easy. now apply writes_set, carries_exactly.
Qed.

Lemma calculate_unary_writes regs op x old : shows regs to x ->
  writes regs to (fst (unary op width x old)) (calculate_unary next rest op width to).
Proof.
  intros Hx. pose proof (operand_agrees _ _ _ Hwidth Hx) as Hlow. destruct op; cbn [calculate_unary unary additive fst].
  - now apply writes_any, agree_add.
  - now apply writes_any, agree_add.
  - apply writes_set, operand_carries; [easy|]. rewrite minus_sound. now apply complement_denotes.
  - apply writes_any. cbn [compute]. rewrite Hlow. apply agree_equal. ring.
Qed.

(** * Shifts *)

Lemma funnel_writes regs high low n x y k : shows regs high x -> shows regs low y -> wrap (View false width) y = y ->
  steady n -> compute regs n = k -> 0 <= k <= width ->
  writes regs to (Arithmetic.funnel width x y k) (funnel next rest width to (value width high) (value width low) n).
Proof.
  intros Hx Hy Hplain Hsteady Hn Hk. apply writes_put; [auto|]. apply writes_put; [auto|]. apply writes_any.
  set (first := assign regs first_spare _). assert (Hnear : near regs first) by now apply near_assign.
  cbn [compute operate]. rewrite assign_same, assign_other by discriminate.
  apply (agree_bitwise Z.lor); [apply lor_bitwise|exact Hnatural|..].
  - apply operand_agrees, denotes_mod; [easy|]. apply convert_sound with width; [|easy..]. rewrite <- Hn.
    apply carries_any, shift_left_sound; [easy|now apply operand_agrees|lia].
  - apply (agree_fewer 64); [|easy].
    rewrite agree_modulus, shift_right_sound; rewrite minus_sound, (Hsteady _ _ Hnear), Hn; cbn [compute]; [|lia].
    now rewrite (value_steady _ _ _ _ Hnear), (operand_view _ _ _ _ Hwidth Hy), Hplain.
Qed.

Lemma amount_steady low_bits size count : steady (amount low_bits (value size count)).
Proof. intros regs later Hnear. now rewrite !amount_sound, (value_steady _ _ _ _ Hnear). Qed.

Lemma remaining_steady n : steady n -> steady (minus (Const width) n).
Proof. intros Hn regs later Hnear. now rewrite !minus_sound, (Hn _ _ Hnear). Qed.

Lemma turn_sound regs count n : denotes (usual 8) (compute regs count) n ->
  compute regs (amount (Z.log2 width) count) = wrap (View false (Z.log2 width)) n.
Proof. intros Hn. rewrite amount_sound. apply (denotes_wrap _ _ _ _ Hn); now each_width Hwidth. Qed.

Lemma shift_writes regs op count x n old any : shows regs to x -> wrap (View false width) x = x ->
  denotes (usual 8) (compute regs (value 8 count)) n ->
  writes regs to (fst (Arithmetic.shift op width x n old any)) (shift next rest op width to count).
Proof.
  intros Hx Hplain Hn. pose proof (shift_amount_range width n) as Hrange. pose proof (turn_range _ n Hwidth) as Hturns.
  assert (Hturn : Z.land (shift_amount width n) (width - 1) = wrap (View false (Z.log2 width)) n).
  { rewrite turn_mask, shift_amount_view by easy. apply wrap_wrap. now each_width Hwidth. }
  unfold shift. cbv zeta. set (e := amount (if width =? 64 then 6 else 5) _).
  assert (He : compute regs e = shift_amount width n).
  { unfold e. rewrite amount_sound, shift_amount_view. apply (denotes_wrap _ _ _ _ Hn); now destruct (width =? 64). }
  clearbody e. destruct op; cbn [Arithmetic.shift shifted fst]; rewrite ?Hturn.
  - apply funnel_writes; auto using amount_steady, turn_sound. lia.
  - apply funnel_writes; auto using amount_steady, remaining_steady; [|lia].
    now rewrite minus_sound, (turn_sound _ _ _ Hn).
  - apply writes_any. rewrite <- He. apply shift_left_sound; [easy|now apply operand_agrees|lia].
  - apply writes_set. rewrite shift_right_sound, (operand_view _ _ _ _ Hwidth Hx), Hplain, He by lia.
    assert (Hinside : in_view (View false width) x) by (rewrite <- Hplain; now apply wrap_range).
    assert (Hgeneral :
      carries (View false width) width (Z.shiftr x (shift_amount width n)) (Z.shiftr x (shift_amount width n)))
      by now apply carries_exactly, shiftr_inside.
    destruct e as [[|k|]| | | | | |]; try exact Hgeneral. cbn [compute] in He. pose proof (width_bounds _ Hwidth).
    apply carries_exactly, shiftr_frees_sign; trivial; lia.
  - apply writes_set. rewrite shift_right_sound, (operand_view _ _ _ _ Hwidth Hx), sign_extend_wrap, He by lia.
    now apply carries_exactly, shiftr_inside, wrap_range.
Qed.

Lemma shift_two_writes regs leftwards r count x y n old any : (32 <=? width) = true ->
  shows regs to x -> shows regs (Direct r) y -> wrap (View false width) x = x -> wrap (View false width) y = y ->
  denotes (usual 8) (compute regs (value 8 count)) n ->
  writes regs to (fst (double_shift leftwards width x y n old any)) (shift_two next rest leftwards width to r count).
Proof.
  intros Hlong Hx Hy Hplain_x Hplain_y Hn. pose proof (turn_range _ n Hwidth) as Hturns. cbn [double_shift shifted fst].
  replace (shift_amount width n) with (wrap (View false (Z.log2 width)) n)
    by (rewrite shift_amount_view; each_width Hwidth; first [discriminate|reflexivity]).
  destruct leftwards; apply funnel_writes; auto using amount_steady, remaining_steady, turn_sound; try lia.
  now rewrite minus_sound, (turn_sound _ _ _ Hn).
Qed.

(** * Scans *)

Lemma search_writes found x rounds : (rounds <= 6)%nat -> forall regs y sum,
  agree 64 (regs in_memory) y -> 0 <= y < 2 ^ 2 ^ Z.of_nat rounds -> agree 64 (regs second_spare) sum ->
  (forall later, agree 64 (later second_spare) (sum + Z.log2 y) -> writes later to x found) ->
  writes regs to x (search rounds found).
Proof.
  clear Hto. induction rounds as [|rounds IH]; intros Hrounds regs y sum Hy Hrange Hsum Hfound.
  { apply Hfound. rewrite (proj2 (Z.log2_null y)), Z.add_0_r by (cbn in Hrange; lia). exact Hsum. }
  cbn [search]. rewrite Z.shiftl_1_l. rewrite Nat2Z.inj_succ, Z.pow_succ_r in Hrange by lia.
  assert (Hhalf : 0 < 2 ^ Z.of_nat rounds <= 2 ^ 5) by (split; [apply power_positive|apply Z.pow_le_mono_r]; lia).
  specialize (IH ltac:(lia)). set (half := 2 ^ Z.of_nat rounds) in *. clearbody half.
  destruct (halved half y) as (Hn & Hless & Hlog); [easy..|]. set (n := half * _) in *.
  assert (Hbelow : 2 ^ (2 * half) <= 2 ^ 64 /\ 0 < 2 ^ half <= 2 ^ 64)
    by (repeat split; first [apply Z.pow_le_mono_r|apply power_positive]; lia).
  apply writes_put; [auto|]. replace (compute regs _) with n.
  2: { cbn [compute]. rewrite truth_sound. cbn [passes compute].
       rewrite (long_value false _ _ Hy), (long_value false _ _ (reflexivity _)); [reflexivity|rewrite Z.ones_equiv|];
         lia. }
  clearbody n. assert (Hsmall : n mod modulus = n) by (apply Z.mod_small; unfold modulus; lia).
  apply writes_put; [auto|]. apply writes_put; [auto|]. apply (IH _ (Z.shiftr y n) (sum + n)); trivial.
  - rewrite assign_same, agree_modulus, shift_right_sound; cbn [compute]; assigned; rewrite Hsmall; [|lia].
    now rewrite (long_value false _ _ Hy) by lia.
  - cbn [compute]. assigned. now rewrite agree_modulus, Hsmall, Hsum.
  - rewrite <- Z.add_assoc, <- Hlog. exact Hfound.
Qed.
End Destination.

Lemma scan_writes regs forward r from x : is_register r -> shows regs from x -> wrap (View false width) x = x ->
  writes regs (Direct r) (Arithmetic.scan forward x) (scan next rest forward width r from).
Proof.
  intros Hr Hx Hplain s Hnext Hrest. apply tracks_guard. intros _. revert s Hnext Hrest.
  assert (Hrange : 0 <= x < 2 ^ width) by (rewrite <- Hplain; now apply (inside_bounds false), wrap_range).
  apply (convert_denoted _ _ (View false width)) in Hx; [|easy..]. unfold denotes in Hx. rewrite Hplain in Hx.
  unfold Arithmetic.scan. set (y := if forward then Z.land x _ else _).
  assert (Hy : 0 <= y < 2 ^ width) by (unfold y; pose proof (land_below x (- x)); destruct forward; lia).
  apply writes_put; [auto|]. apply writes_put; [auto|]. apply (search_writes _ _ _ _) with (y := y) (sum := 0).
  - each_width Hwidth; now apply Nat.leb_le.
  - assigned. rewrite agree_modulus. destruct forward; [|exact Hx].
    apply (agree_bitwise Z.land); [apply land_bitwise|easy..|]. cbn [compute]. rewrite Hx. apply agree_equal. ring.
  - now replace (2 ^ Z.of_nat _) with width by now each_width Hwidth.
  - reflexivity.
  - intros later Hlog. apply writes_set; [exact Hr|]. apply carries_inside; try easy. apply inside_bounds; [easy|].
    split; [apply Z.log2_nonneg|]. destruct (Z.eq_dec y 0) as [->|]; [easy|].
    apply Z.lt_le_trans with width; [apply Z.log2_lt_pow2; lia|exact Hshort].
Qed.

(** * Bits *)

Lemma tracks_test_bit regs s op base offset x n old any : is_operand width base -> agree 64 next (state_pc s) ->
  shows regs base x -> shows regs offset n -> wrap (View false width) x = x ->
  let done := bit op width x n old any in
  (forall later after, agree 64 (later saved_result) (Z.b2z (carry (snd done))) -> control after = control s ->
   tracks later after rest (Running after)) ->
  tracks regs s (test_bit next rest op width base offset)
    match op with BT => Running s | _ => write s width base (fst done) end.
Proof.
  intros Hbase Hnext Hx Hn Hplain. cbn [bit fst snd carry]. rewrite turn_mask by easy.
  pose proof (turn_range _ n Hwidth) as Hrange. set (k := wrap _ n) in *. intros Hrest.
  unfold test_bit. cbv zeta. set (e := amount _ _).
  assert (He : forall later, near regs later -> compute later e = k).
  { intros later Hnear. unfold e. rewrite amount_sound, (value_steady _ _ _ _ Hnear).
    apply (denotes_wrap _ _ _ _ Hn); now each_width Hwidth. }
  clearbody e k. apply tracks_put; [easy|]. apply tracks_put; [easy|]. set (later := assign _ _ _).
  assert (Hnear : near regs later) by (eapply near_trans; now apply near_assign).
  assert (Hbit : agree 64 (later saved_result) (Z.b2z (Z.testbit x k))).
  { unfold later. cbn [compute operate]. rewrite !assign_same, agree_modulus.
    rewrite (agree_bitwise Z.land 64 _ _ 1 1 land_bitwise ltac:(easy) (agree_modulus _) (reflexivity _)).
    rewrite shift_right_sound; rewrite He by easy; [|lia]. rewrite (operand_view _ _ _ _ Hwidth Hx), Hplain.
    now rewrite (Z.land_ones _ 1 ltac:(easy) : Z.land _ 1 = _), Z.testbit_spec', Z.shiftr_div_pow2. }
  clearbody later. rewrite <- (value_steady _ _ _ _ Hnear) in Hx. apply (operand_agrees _ _ _ Hwidth) in Hx.
  assert (Hmask : agree width (compute later (shift_left 64 (Const 1) e)) (Z.shiftl 1 k)).
  { apply (agree_fewer 64); [|easy]. specialize (He _ Hnear). rewrite <- He. apply shift_left_sound; easy || lia. }
  destruct op; [now apply Hrest|..]; (apply writes_any; [exact Hbase| |exact Hnext|];
    [|intros last after [= _ _ Hsame] Hcontrol _; apply Hrest; [now rewrite Hsame|exact Hcontrol]]).
  - now apply (agree_bitwise Z.lor); [apply lor_bitwise|..].
  - apply (agree_bitwise Z.land); [apply land_bitwise|easy..|]. rewrite minus_sound, Hmask. apply agree_equal.
    unfold Z.lnot. cbn [compute]. lia.
  - now apply (agree_bitwise Z.lxor); [apply lxor_bitwise|..].
Qed.

(** * Products and quotients *)

Lemma upper_half_formed : is_operand width (upper_half width) /\ at_hand (upper_half width).
Proof. now each_width Hwidth. Qed.

Lemma tracks_halves regs s from high low x y : agree 64 next (state_pc s) ->
  carries from width (compute regs high) x ->
  (forall later, near regs later -> carries from width (compute later low) y) ->
  moves_on rest s regs -> tracks regs s (set_halves next rest width from high low) (write_halves s width x y).
Proof.
  intros Hnext Hhigh Hlow Hrest. apply tracks_put; [easy|]. apply tracks_put; [easy|].
  apply tracks_set_register with y; try easy; [now apply carries_mod; [apply Hlow, near_assign|]|].
  intros later Hspares. apply tracks_moved; trivial; [apply upper_half_formed|..].
  - cbn [compute]. rewrite Hspares by easy. now apply carries_mod.
  - unfold moves_on, set_low. now rewrite (spares_copies _ _ Hspares), control_general.
Qed.

Lemma tracks_multiply regs s sign by_ x y :
  agree 64 next (state_pc s) -> shows regs (Direct rax) x -> shows regs by_ y ->
  let product := reading sign width x * reading sign width y in moves_on rest s regs ->
  tracks regs s (multiply next rest sign width by_) (write_halves s width (Z.shiftr product width) product).
Proof.
  intros Hnext Hx Hy. rewrite !reading_wrap by easy. intros product. apply tracks_halves; trivial.
  - apply carries_any, agree_equal. destruct (width =? 64) eqn:Hlong.
    + cbn [compute operate]. rewrite (operand_view _ _ _ _ Hwidth Hx), (operand_view _ _ _ _ Hwidth Hy).
      f_equal. symmetry. now apply Z.eqb_eq.
    + rewrite shift_right_sound by (cbn [compute]; lia).
      now rewrite (long_value sign _ _ (product_agrees _ Hwidth _ sign _ _ _ _ Hx Hy)
        (product_fits _ Hwidth _ _ _ Hlong)).
  - intros later Hnear. apply carries_any, (agree_fewer 64); [|easy].
    apply product_agrees; now rewrite ?(value_steady _ _ _ _ Hnear).
Qed.

Lemma tracks_divide regs s f sign by_ x y high : agree 64 next (state_pc s) ->
  shows regs (Direct rax) x -> shows regs by_ y -> shows regs (upper_half width) high ->
  wrap (View false width) high = high ->
  moves_on rest (set_flags s f) regs ->
  tracks regs s (divide next rest sign width by_)
    match Arithmetic.divide sign width (Z.shiftl high width + unsigned width x) y with
    | Some (quotient, remainder) => write_halves (set_flags s f) width remainder quotient
    | None => Crashed BadOperand
    end.
Proof.
  intros Hnext Hx Hy Hhigh Hplain Hrest. unfold divide. cbv zeta. set (v := View sign width).
  assert (Hequal : forall o z k, shows regs o z ->
            wrap v z = k -> passes regs (Equal (value width o) (Const (wrap (usual width) k))) = true).
  { intros o z k Hz <-. rewrite (equal_sound _ Hwidth _ _ (Const (wrap (usual width) (wrap v z))) _
      (wrap v z) Hz eq_refl), wrap_wrap by easy. apply Z.eqb_refl. }
  assert (Hnot : forall t, passes regs (Not t) = true -> passes regs t <> true)
    by (cbn [passes]; now intros t ?%negb_true_iff%not_true_iff_false).
  apply tracks_guard. intros Hnonzero%Hnot.
  assert (Hdivisor : wrap v y <> 0).
  { intros Hzero. apply Hnonzero. rewrite (is_zero_sound _ Hwidth _ _ _ Hy), <- (wrap_wrap _ v), Hzero by easy.
    now rewrite wrap_unsigned, Zmod_0_l. }
  apply tracks_guard. intros Hupper. unfold Arithmetic.divide. rewrite dividend_sound, reading_wrap; trivial.
  2: { rewrite <- Hplain. destruct sign; apply Z.eqb_eq; rewrite <- Hupper; symmetry; [|now apply is_zero_sound].
       apply equal_sound; trivial. apply convert_sound with width; [|easy..]. rewrite (spread_sound _ _ _ _ Hwidth Hx).
       now apply carries_exactly, sign_bit_inside. }
  fold v. set (divided := set_halves _ _ _ _ _ _). match goal with |- tracks _ _ _ ?o => set (outcome := o) end.
  assert (Hdivided : (sign = true -> wrap v y = -1 -> wrap v x <> - 2 ^ (width - 1)) -> tracks regs s divided outcome).
  { intros Hfits. destruct (quotient_inside sign width (wrap v x) (wrap v y)) as [Hquotient Hremainder]; trivial;
      try now apply wrap_range.
    apply Z.eqb_neq in Hdivisor. unfold outcome, exceeds.
    rewrite reading_wrap, (wrap_small _ _ Hquotient), Z.eqb_refl, Hdivisor by easy.
    apply tracks_flags with f, tracks_halves; trivial; [|intros later Hnear]; cbn [compute operate];
      rewrite ?(value_steady _ _ _ _ Hnear), (operand_view _ _ _ _ Hwidth Hx : wrap v _ = _),
        (operand_view _ _ _ _ Hwidth Hy : wrap v _ = _);
      fold v; rewrite Hdivisor; now apply carries_exactly. }
  clearbody divided outcome. destruct sign; [|now apply Hdivided]. apply tracks_branch.
  destruct (passes regs (Equal (value width by_) (Const (wrap _ _)))) eqn:Hminus.
  - apply tracks_guard. intros Hother%Hnot. apply Hdivided. intros _ _ Hlowest. apply Hother, (Hequal _ _ _ Hx).
    rewrite Hlowest. symmetry. now apply view_bounds.
  - apply Hdivided. intros _ Hone. now rewrite (Hequal _ _ _ Hy Hone) in Hminus.
Qed.
End Calculations.
