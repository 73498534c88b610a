(** The expressions for shifts, swaps, scans and quotients compute what the model's instructions do. *)

From Coq Require Import ZArith Bool List Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.X86.Instruction Spec.X86.Arithmetic Model.WordProof
  Model.X86.WellFormed Logic.Micro Logic.BitsProof Logic.MicroProof Machine.X86.Block Machine.X86.Views
  Machine.X86.Effects Machine.X86.Meaning Machine.X86.NumberProof Machine.X86.ConditionsProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma operand_view sign width z x : is_width width -> denotes (usual width) z x ->
  wrap (View sign width) z = wrap (View sign width) x.
Proof. intros Hwidth Hz. apply (denotes_wrap _ _ _ _ Hz); now each_width Hwidth. Qed.

Lemma operand_agrees width z x : is_width width -> denotes (usual width) z x -> agree width z x.
Proof. intros Hwidth Hz. apply (denotes_agree _ _ _ Hz). now each_width Hwidth. Qed.

Lemma operand_carries width z x : is_width width -> denotes (usual width) z x -> carries (usual width) width z x.
Proof. intros Hwidth Hz. apply (carries_denoted _ _ _ Hz). now each_width Hwidth. Qed.

Lemma carries_exactly sign used width x : is_width width -> 1 <= used -> in_view (View sign used) x ->
  carries (View sign used) width x x.
Proof. intros Hwidth Hused Hx. apply carries_inside; try easy. now each_width Hwidth. Qed.

Lemma complement_denotes width z x : is_width width -> denotes (usual width) z x ->
  denotes (usual width) (wrap (usual width) (-1) - z) (Z.lnot x).
Proof.
  intros Hwidth Hz. pose proof (width_bounds _ Hwidth) as Hbounds.
  apply denotes_same with (wrap (usual width) (-1) - wrap (usual width) x); [apply denotes_inside| |sizes].
  - now apply agree_sub.
  - assert (Hones : wrap (usual width) (-1) = 2 * lowest (usual width) + span (usual width) - 1)
      by now each_width Hwidth.
    pose proof (wrap_range (usual width) x ltac:(sizes)). unfold in_view. lia.
  - rewrite !agree_wrap by sizes. apply agree_equal. unfold Z.lnot. lia.
Qed.

(** * Shifts *)

Lemma count_small n : 0 <= n < 256 -> wrap (usual 8) n = n.
Proof. apply (wrap_small (usual 8)). Qed.

Lemma amount_sound regs low_bits count :
  compute regs (amount low_bits count) = wrap (View false low_bits) (compute regs count).
Proof. now destruct count. Qed.

Lemma shift_left_sound regs width e n x : 0 <= width -> agree width (compute regs e) x -> 0 <= compute regs n < 256 ->
  agree width (compute regs (shift_left width e n)) (Z.shiftl x (compute regs n)).
Proof.
  intros Hwidth He Hn. rewrite Z.shiftl_mul_pow2 by easy.
  assert (Hgeneral :
    agree width (compute regs (Exact ShiftLeft (View false width) e (usual 8) n)) (x * 2 ^ compute regs n)).
  { cbn [compute operate]. now rewrite count_small, Z.shiftl_mul_pow2, agree_wrap, He by easy. }
  destruct n; try exact Hgeneral. cbn [shift_left compute]. now rewrite Z.shiftl_1_l, He, Z.mul_comm.
Qed.

Lemma shift_right_sound regs v e n : 0 <= compute regs n < 256 ->
  compute regs (shift_right v e n) = Z.shiftr (wrap v (compute regs e)) (compute regs n).
Proof. intros Hn. cbn [shift_right compute operate]. now rewrite count_small. Qed.

Lemma shiftr_inside sign width x n : 1 <= width -> 0 <= n ->
  in_view (View sign width) x -> in_view (View sign width) (Z.shiftr x n).
Proof.
  intros Hwidth Hn. rewrite !inside_bounds, Z.shiftr_div_pow2 by easy. pose proof (power_positive n Hn) as Hpower.
  pose proof (power_positive (width - 1)) as Hhalf. revert Hpower Hhalf.
  generalize (2 ^ n), (2 ^ (width - 1)), (2 ^ width).
  intros d half full Hd Hhalf.
  destruct sign; intros Hx; (split; [apply Z.div_le_lower_bound|apply Z.div_lt_upper_bound]); nia.
Qed.

Lemma shiftr_frees_sign width x n : 2 <= width -> 1 <= n ->
  in_view (View false width) x -> in_view (View false (width - 1)) (Z.shiftr x n).
Proof.
  intros Hwidth Hn Hx. rewrite <- (Zplus_minus 1 n), <- Z.shiftr_shiftr by lia. apply shiftr_inside; [lia..|].
  rewrite inside_bounds in * by lia. rewrite <- (Z.succ_pred width), Z.pow_succ_r, <- Z.sub_1_r in Hx by lia.
  rewrite Z.shiftr_div_pow2 by easy. change (2 ^ 1) with 2. Z.div_mod_to_equations. lia.
Qed.

Lemma turn_mask width n : is_width width -> Z.land n (width - 1) = wrap (View false (Z.log2 width)) n.
Proof. intros Hwidth. rewrite <- unsigned_wrap by apply Z.log2_nonneg. now each_width Hwidth. Qed.

Lemma turn_range width n : is_width width -> 0 <= wrap (View false (Z.log2 width)) n < width.
Proof. intros Hwidth. rewrite wrap_unsigned. each_width Hwidth; now apply Z.mod_pos_bound. Qed.

Lemma shift_amount_view width n : shift_amount width n = wrap (View false (if width =? 64 then 6 else 5)) n.
Proof. apply unsigned_wrap. now destruct (width =? 64). Qed.

Lemma shift_amount_range width n : 0 <= shift_amount width n < 64.
Proof.
  unfold shift_amount. destruct (width =? 64); [now apply (unsigned_range 6)|pose proof (unsigned_range 5 n); lia].
Qed.

Lemma spread_sound regs width e x : is_width width -> denotes (usual width) (compute regs e) x ->
  compute regs (spread width e) = Z.shiftr (sign_extend width x) (width - 1).
Proof.
  intros Hwidth He. unfold spread. pose proof (width_bounds _ Hwidth).
  rewrite shift_right_sound, sign_extend_wrap, (operand_view _ _ _ _ Hwidth He) by (cbn [compute]; lia). reflexivity.
Qed.

Lemma sign_bit width x : is_width width ->
  Z.shiftr (sign_extend width x) (width - 1) = if wrap (View true width) x <? 0 then -1 else 0.
Proof.
  intros Hwidth. pose proof (width_bounds _ Hwidth). rewrite sign_extend_wrap, Z.shiftr_div_pow2 by lia.
  pose proof (signed_range _ Hwidth x). destruct (Z.ltb_spec (wrap (View true width) x) 0); apply quotient_unique; lia.
Qed.

Lemma sign_bit_inside width x : is_width width -> in_view (View true 1) (Z.shiftr (sign_extend width x) (width - 1)).
Proof. intros Hwidth. rewrite sign_bit by easy. now destruct (_ <? 0). Qed.

(** * Swaps *)

Lemma bytes_of_last count : forall x,
  bytes_of x (S count) = bytes_of x count ++ [unsigned 8 (Z.shiftr x (8 * Z.of_nat count))].
Proof.
  induction count as [|count IH]; intros x; [reflexivity|].
  change (bytes_of x (S (S count))) with (unsigned 8 x :: bytes_of (Z.shiftr x 8) (S count)).
  rewrite IH, Z.shiftr_shiftr by lia. now replace (8 * Z.of_nat (S count)) with (8 + 8 * Z.of_nat count) by lia.
Qed.

Lemma swapped_sound regs width e x : is_width width -> denotes (usual width) (compute regs e) x ->
  carries (View false width) width (compute regs (swapped width e (Z.to_nat (Z.shiftr width 3)))) (swap_bytes width x).
Proof.
  intros Hwidth He. pose proof (width_bounds _ Hwidth) as Hbounds.
  assert (Hsteps : forall count, 8 * Z.of_nat count <= width ->
            let y := fold_left (fun higher byte => 256 * higher + byte) (bytes_of x count) 0 in
            compute regs (swapped width e count) = 2 ^ (width - 8 * Z.of_nat count) * y
              /\ 0 <= y < 2 ^ (8 * Z.of_nat count)).
  { induction count as [|count IH]; intros Hcount; [split; [symmetry; apply Z.mul_0_r|easy]|].
    destruct IH as [Hsum Hrange]; [lia|]. rewrite bytes_of_last, fold_left_app. cbn [swapped fold_left].
    replace (8 * Z.of_nat (S count)) with (8 + 8 * Z.of_nat count) in * by lia.
    assert (Hlow : 0 <= 8 * Z.of_nat count) by lia. set (low := 8 * Z.of_nat count) in *. clearbody low. split.
    - cbn [compute]. rewrite Hsum, shift_right_sound, Z.shiftl_1_l, unsigned_wrap by (cbn [compute]; lia).
      cbn [compute].
      rewrite (wrap_agree (usual 8) 8 _ (Z.shiftr x low)); [|apply (agree_shiftr width); try lia|easy].
      + replace (width - low) with (8 + (width - 8 - low)) by ring. rewrite Z.pow_add_r, Z.sub_add_distr by lia.
        change (usual 8) with (View false 8). change (2 ^ 8) with 256. ring.
      + rewrite agree_wrap by sizes. now apply operand_agrees.
    - rewrite Z.pow_add_r by easy. pose proof (unsigned_range 8 (Z.shiftr x low)) as Hbyte. clear - Hrange Hbyte. lia. }
  assert (Hsize : Z.shiftr width 3 = width / 8 /\ 8 * Z.of_nat (Z.to_nat (width / 8)) = width) by now each_width Hwidth.
  destruct Hsize as [-> Hsize]. destruct (Hsteps (Z.to_nat (width / 8))) as [-> Hrange]; [now rewrite Hsize|].
  rewrite Hsize in *. rewrite Z.sub_diag, Z.mul_1_l. clear Hsteps Hsize.
  apply carries_exactly, inside_bounds; easy || lia.
Qed.

(** * Scans *)

(** One round of the binary search for the highest one. *)
Lemma halved half y : 0 < half -> 0 <= y < 2 ^ (2 * half) ->
  let n := half * Z.b2z (Z.ones half <? y) in
  0 <= n <= half /\ 0 <= Z.shiftr y n < 2 ^ half /\ Z.log2 y = n + Z.log2 (Z.shiftr y n).
Proof.
  intros Hhalf Hy. rewrite Z.ones_equiv. destruct (Z.ltb_spec (Z.pred (2 ^ half)) y) as [Hlarge|Hsmall]; cbn [Z.b2z].
  - rewrite Z.mul_1_r. pose proof (power_positive half) as Hpower.
    assert (Hlog : half <= Z.log2 y) by (apply Z.log2_le_pow2; lia).
    rewrite Z.log2_shiftr, Z.shiftr_div_pow2 by lia. rewrite <- Z.add_diag, Z.pow_add_r in Hy by lia.
    repeat split; try lia; [apply Z.div_pos|apply Z.div_lt_upper_bound]; lia.
  - rewrite Z.mul_0_r, Z.shiftr_0_r. lia.
Qed.

(** * Quotients *)

Lemma dividend_sound sign width x high : is_width width ->
  high = (if sign : bool then wrap (View false width) (Z.shiftr (sign_extend width x) (width - 1)) else 0) ->
  reading sign (2 * width) (Z.shiftl high width + unsigned width x) = wrap (View sign width) x.
Proof.
  intros Hwidth ->. pose proof (width_bounds _ Hwidth) as Hbounds.
  rewrite sign_bit, reading_wrap, unsigned_wrap, Z.shiftl_mul_pow2 by (easy || lia). clear Hbounds.
  pose proof (signed_plain _ Hwidth x) as Hcases. set (half := 2 ^ (width - 1)) in Hcases.
  set (long := View sign (2 * width)).
  assert (Hfacts : wrap (View false width) 0 = 0 /\ wrap (View false width) (-1) * 2 ^ width = span long - 2 * half
                   /\ (sign = true -> lowest long <= - half) /\ lowest long <= 0
                     /\ 2 * half <= lowest long + span long).
  { unfold half, long. now destruct sign; each_width Hwidth. }
  destruct Hfacts as (Hzero & Hones & Hsigned & Hlowest & Hhighest). clearbody long half.
  destruct sign; [destruct (Z.ltb_spec (wrap (View true width) x) 0)|]; rewrite ?Hzero, ?Hones.
  - specialize (Hsigned eq_refl). rewrite (wrap_multiple long _ 1); lia.
  - rewrite (wrap_small long); lia.
  - rewrite (wrap_small long); lia.
Qed.

Lemma quotient_inside sign width x y : 1 <= width -> let v := View sign width in
  in_view v x -> in_view v y -> y <> 0 -> (sign = true -> y = -1 -> x <> - 2 ^ (width - 1)) ->
  in_view v (Z.quot x y) /\ in_view v (Z.rem x y).
Proof.
  intros Hwidth v. unfold v. rewrite !inside_bounds by easy. generalize (2 ^ (width - 1)), (2 ^ width).
  intros half full Hx Hy Hnonzero Hfits. pose proof (Z.rem_bound_abs x y Hnonzero) as Hrem.
  assert (Hquot : x = 0 /\ Z.quot x y = 0 \/ y = 1 /\ Z.quot x y = x \/ y = -1 /\ Z.quot x y = - x
                  \/ Z.abs (Z.quot x y) < Z.abs x).
  { destruct (Z.eq_dec x 0) as [->|]; [auto|right]. destruct (Z.eq_dec y 1) as [->|]; [auto using Z.quot_1_r|right].
    destruct (Z.eq_dec y (-1)) as [->|];
      [left; now rewrite (Z.quot_opp_r x 1 ltac:(easy) : Z.quot x (-1) = _), Z.quot_1_r|right].
    rewrite <- Z.quot_abs by easy. apply Z.quot_lt; lia. }
  destruct sign; [specialize (Hfits eq_refl); lia|].
  pose proof (Z.quot_pos x y). pose proof (Z.rem_nonneg x y). lia.
Qed.
