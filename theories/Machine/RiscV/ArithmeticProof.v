(** The expressions of [Lower.arithmetic] compute what the model's instructions do. *)

From Coq Require Import ZArith Bool Lia.
From Crashproof Require Import Spec.Word Spec.RiscV.Instruction Spec.RiscV.Arithmetic Model.WordProof
  Logic.Micro Machine.NumberProof Machine.RiscV.Lower.
Local Open Scope Z_scope.

Definition valid_width (width : Z) : Prop := width = 32 \/ width = 64.

Lemma shift_amount_wrap width y :
  valid_width width -> shift_amount width y = wrap (amount_view width) y.
Proof. unfold amount_view. intros [-> | ->]; now rewrite <- unsigned_wrap. Qed.

Lemma wrap_amount_nonneg width y : 0 <= wrap (amount_view width) y.
Proof.
  unfold amount_view. rewrite <- unsigned_wrap by apply Z.log2_nonneg.
  apply unsigned_range, Z.log2_nonneg.
Qed.

Lemma sign_extend_congruent width x y :
  0 <= width -> x mod 2 ^ width = y mod 2 ^ width -> sign_extend width x = sign_extend width y.
Proof.
  intros Hwidth Hsame. rewrite !sign_extend_mod by exact Hwidth.
  now rewrite <- Zplus_mod_idemp_l, Hsame, Zplus_mod_idemp_l.
Qed.

Lemma unwrapped_sound regs width op a b : valid_width width ->
  compute regs (unwrapped width op a b) mod 2 ^ width =
  calculate width op (compute regs a) (compute regs b) mod 2 ^ width.
Proof.
  intros Hvalid. assert (Hwidth : 0 <= width) by (destruct Hvalid; lia).
  destruct op; cbn [unwrapped calculate];
    rewrite ?shift_amount_wrap, ?sign_extend_wrap, ?unsigned_wrap by assumption; try reflexivity.
  - destruct b; try reflexivity. cbn [compute].
    rewrite !Z.shiftl_mul_pow2 by apply wrap_amount_nonneg.
    rewrite <- unsigned_wrap, unsigned_mod, Zmult_mod_idemp_l by exact Hwidth. f_equal. lia.
  - destruct b as [[| |[]]| | | | | |]; try reflexivity. cbn [compute].
    rewrite Z.lxor_m1_r. unfold Z.lnot. f_equal. lia.
Qed.

Lemma shiftr_between x amount low high :
  0 <= amount -> low <= 0 < high -> low <= x < high -> low <= Z.shiftr x amount < high.
Proof.
  intros Hamount Hzero Hx. rewrite Z.shiftr_div_pow2 by exact Hamount.
  assert (Hdivisor : 0 < 2 ^ amount) by now apply Z.pow_pos_nonneg.
  split; [apply Z.div_le_lower_bound|apply Z.div_lt_upper_bound]; nia.
Qed.

Lemma rem_between x y half : - half <= x < half -> - half <= y < half -> y <> 0 ->
  - half <= Z.rem x y < half.
Proof. intros Hx Hy Hnonzero. pose proof (Z.rem_bound_abs x y Hnonzero). lia. Qed.

Lemma fits_word_sound regs op a b : fits_word op b = true ->
  - 2 ^ 31 <= compute regs (unwrapped 32 op a b) < 2 ^ 31.
Proof.
  assert (Hsigned : forall x, - 2 ^ 31 <= wrap (View true 32) x < 2 ^ 31).
  { intros x. rewrite <- sign_extend_wrap, sign_extend_mod by easy.
    pose proof (Z.mod_pos_bound (x + 2 ^ (32 - 1)) (2 ^ 32)). lia. }
  destruct op; try discriminate; cbn [fits_word unwrapped compute operate]; intros Hfits.
  - destruct b as [amount| | | | | |]; try discriminate. apply Z.ltb_lt in Hfits. cbn [compute].
    replace (wrap (amount_view 32) amount) with (1 + (wrap (amount_view 32) amount - 1)) by lia.
    rewrite <- Z.shiftr_shiftr by lia. apply shiftr_between; [lia..|].
    rewrite <- unsigned_wrap, Z.shiftr_div_pow2 by easy.
    pose proof (unsigned_range 32 (compute regs a)). Z.div_mod_to_equations. lia.
  - apply shiftr_between; [apply wrap_amount_nonneg|easy|apply Hsigned].
  - destruct (Z.eqb_spec (wrap (View true 32) (compute regs b)) 0); auto using rem_between.
Qed.

Theorem arithmetic_sound regs width op a b : valid_width width ->
  compute regs (arithmetic width op a b) mod modulus =
  sign_extend width (calculate width op (compute regs a) (compute regs b)) mod modulus.
Proof.
  intros Hvalid. assert (Hwidth : 0 <= width) by (destruct Hvalid; lia).
  rewrite <- (sign_extend_congruent _ _ _ Hwidth (unwrapped_sound regs width op a b Hvalid)).
  unfold arithmetic. destruct Hvalid as [-> | ->]; cbn [Z.eqb Pos.eqb orb].
  - destruct (fits_word op b) eqn:Hfits.
    + pose proof (fits_word_sound regs op a b Hfits) as Hrange. f_equal.
      rewrite sign_extend_mod, Z.mod_small; lia.
    + now rewrite sign_extend_wrap.
  - now rewrite sign_extend_64.
Qed.
