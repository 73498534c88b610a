(** The block of an instruction that goes straight on does what the model does, and its flags are explained. *)

From Coq Require Import ZArith Bool List Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.State Spec.X86.Instruction Spec.X86.Registers Spec.X86.Arithmetic
  Spec.X86.Execute Model.WordProof Model.MemoryProof Model.X86.WellFormed Model.X86.StateProof Logic.Micro
  Logic.MicroProof Machine.X86.Block Machine.X86.Views Machine.X86.Flags Machine.X86.Effects Machine.X86.Meaning
  Machine.X86.Tracks Machine.X86.NumberProof Machine.X86.MeaningProof Machine.X86.ViewsProof
  Machine.X86.ConditionsProof Machine.X86.FlagsProof Machine.X86.ArithmeticProof Machine.X86.MovesProof
  Machine.X86.CalculationsProof Machine.X86.OpaqueProof.
Local Open Scope Z_scope.

(** A conditional move fetches its operand before it tests. *)
Definition tests_hold (test_of : condition -> option test) (regs : registers) (f : flags) : Prop :=
  forall c t, test_of c = Some t ->
  passes regs t = holds c f /\ forall z, passes (assign regs first_spare z) t = holds c f.

Definition but_scratch (regs later : registers) : Prop := later = regs \/ exists x, later = assign regs scratch x.

Lemma moves_on_scratch {A : aim} rest s regs later :
  but_scratch regs later -> moves_on rest s regs -> moves_on rest s later.
Proof. now intros [->|[x ->]]. Qed.

Lemma operand_plain s width o :
  is_width width -> wrap (View false width) (operand_value s width o) = operand_value s width o.
Proof. intros Hwidth%width_bounds. unfold operand_value. now rewrite unsigned_wrap, wrap_wrap by sizes. Qed.

Lemma same_register_value s width x y : same_register x y = true -> operand_value s width x = operand_value s width y.
Proof. destruct x, y; try discriminate. now intros ->%Z.eqb_eq. Qed.

Lemma control_parts s pc input f :
  control s = (pc, input, f) -> state_pc s = pc /\ state_input s = input /\ get_flags s = f.
Proof. unfold control. rewrite !pair_equal_spec. tauto. Qed.

Section Effects.
Context {A : aim}.
Variables (next : Z) (test_of : condition -> option test) (rest : block).
Variables (a : answer) (s : state) (Hnext : agree 64 next (state_pc s)).

Lemma tracks_when regs c use o : tests_hold test_of regs (get_flags s) ->
  (forall later t, but_scratch regs later -> passes later t = holds c (get_flags s) ->
   (forall z, passes (assign later first_spare z) t = holds c (get_flags s)) ->
   tracks later s (use t) o) ->
  tracks regs s (when test_of c use) o.
Proof.
  intros Htests Huse. unfold when. destruct (test_of c) as [t|] eqn:Htest.
  - apply Huse; [now left|now apply Htests..].
  - apply tracks_pick with (Z.b2z (holds c (get_flags s))); [easy|].
    apply Huse; [right; now eexists|now destruct (holds c _)..].
Qed.

Lemma tracks_result regs width to r b :
  tracks regs (set_flags s (snd r)) b (write (set_flags s (snd r)) width to (fst r)) ->
  tracks regs s b (let '(x, f) := r in write (set_flags s f) width to x).
Proof. destruct r. apply tracks_flags. Qed.

Lemma control_flags f : control (set_flags s f) = (state_pc s, state_input s, f).
Proof. unfold control. now rewrite get_set_flags. Qed.

(** * Instructions that keep the flags *)

Theorem keeping_sound regs i : is_instruction i -> keeps_flags i = true -> tests_hold test_of regs (get_flags s) ->
  moves_on rest s regs -> tracks regs s (effect next test_of rest false i) (execute a s i).
Proof.
  intros Hi Hkeeps Htests Hrest. apply tracks_mirrors. intros Hmirrors.
  destruct i; try discriminate Hkeeps; cbn [effect execute is_instruction] in Hi |- *; try apply tracks_stop.
  - destruct Hi as (Hwidth & Hto & Hfrom & _). now apply tracks_move.
  - now apply tracks_extend.
  - apply (tracks_moved _ _ _ Hnext _ _ (Direct rdx)); try easy.
    rewrite (spread_sound _ _ _ _ Hi (register_sound Hmirrors _ rax Hi ltac:(easy))).
    now apply carries_exactly, sign_bit_inside.
  - apply (tracks_moved _ _ _ Hnext _ _ (Direct r)); try easy. now apply carries_any, (offset_of_sound Hmirrors).
  - now apply tracks_exchange.
  - apply (tracks_moved _ _ _ Hnext _ _ (Direct r)); try easy. now apply swapped_sound, (register_sound Hmirrors).
  - apply tracks_when; trivial. intros later t Hsame Hnow Hlater.
    apply tracks_move_if; try easy. now apply (moves_on_scratch _ _ regs).
  - apply tracks_when; trivial. intros later t Hsame <- _.
    apply tracks_moved; eauto using byte_width, moves_on_scratch. rewrite truth_sound.
    apply carries_exactly; [apply byte_width|easy|now destruct (passes later t)].
  - destruct op; try discriminate Hkeeps. destruct Hi as [Hwidth Hto]. apply tracks_fetch; trivial.
    intros later Hlater x Hx.
    apply (tracks_result _ _ _ (unary NOT width x (get_flags s))), calculate_unary_writes; trivial.
    rewrite control_flags. now apply (goes_on_weaken _ _ _ _ _ (moves_on_fetched _ _ _ _ Hlater Hrest)).
  - destruct (same_register _ _) eqn:Hother; [apply tracks_stop|now apply tracks_push].
  - destruct (Z.eqb_spec r rsp); [apply tracks_stop|now apply tracks_pop].
  - now apply Hrest.
  - destruct g; [|apply tracks_stop].
    apply (tracks_whole _ _ _ _ _ (get_base s FS)); [exact Hi| |now apply moves_on_general].
    apply carries_any, agree_equal, Hmirrors.
  - destruct g; [|apply tracks_stop]. apply tracks_guard. cbn [passes compute].
    rewrite (mirrors_whole _ _ _ Hmirrors _ Hi).
    rewrite (wrap_small (View false 64) (get_general s r)) by apply get_register_range.
    change (wrap _ base_limit) with base_limit. intros -> _. cbn [precondition compute].
    rewrite (mirrors_whole _ _ _ Hmirrors _ Hi).
    refine (Hrest (assign _ _ _) (set_base s FS _) _ _ I (mirrors_set_thread _ _ _ _ Hmirrors)); [reflexivity|].
    unfold control. now rewrite flags_set_base.
  - now apply tracks_move_vector.
  - now apply tracks_xor_vector.
  - destruct Hi as (Hwidth & Hv & Hfrom). apply tracks_fetch; trivial. intros later Hlater x Hx.
    apply tracks_set_vector; eauto using moves_on_fetched; [|reflexivity].
    cbn [fst]. unfold x. rewrite <- operand_plain by easy. apply convert_denoted; [exact Hx|now each_width Hwidth..].
  - destruct Hi as (Hwidth & Hv & Hto). apply tracks_moved; trivial. apply carries_any.
    now rewrite <- (mirrors_vector _ _ _ Hmirrors _ Hv).
  - destruct Hi as [Hv Hfrom]. apply tracks_touch; trivial. intros later Hlater.
    apply tracks_pick_vector; trivial. unfold moves_on. now rewrite Hlater.
  - destruct Hi as (Hbits & Hto & Hfrom). apply tracks_touch; trivial. intros later Hlater.
    apply tracks_pick_number; trivial. unfold moves_on. now rewrite Hlater.
Qed.

(** * Instructions that set them *)

Variable awaited : bool.

Definition settles (i : instruction) : Prop :=
  forall regs after, state_pc after = state_pc s -> state_input after = state_input s ->
  (awaited = true -> explained i (sources_of i false) regs (get_flags after)) -> tracks regs after rest (Running after).

Lemma settled i regs zx zy f (known : registers -> Prop) : settles i -> compares i = false ->
  (awaited = true -> copied i regs zx zy) ->
  (forall later, copies later = copies regs -> known later -> explains i zx zy (compute later (output i)) f) ->
  goes_on rest (copies regs) (control (set_flags s f)) known.
Proof.
  intros Hrest Hcompares Hcopied Hexplains later after Hcopies. rewrite control_flags.
  intros (Hpc & Hinput & Hflags)%control_parts Hknown.
  apply Hrest; trivial. rewrite Hflags. intros Hawaited. eauto using explained_copied.
Qed.

(** For an instruction whose flags come from its result alone. *)
Lemma settled_alone i regs f (known : registers -> Prop) :
  settles i -> compares i = false -> inputs i = (Const 0, Const 0) ->
  (forall later, known later -> explains i 0 0 (compute later (output i)) f) ->
  goes_on rest (copies regs) (control (set_flags s f)) known.
Proof. intros Hrest Hcompares Hinputs Hexplains. apply (settled i _ 0 0); auto. unfold copied. now rewrite Hinputs. Qed.

Lemma settled_flags i regs f : settles i -> (awaited = true -> explained i (sources_of i false) regs f) ->
  tracks regs s rest (Running (set_flags s f)).
Proof. intros Hrest Hexplained. apply tracks_flags with f, Hrest; trivial. now rewrite get_set_flags. Qed.

Notation shows regs width o := (denotes (usual width) (compute regs (value width o)) (operand_value s width o)).

Lemma binary_sound regs op width to from : let i := BINARY op width to from in
  is_width width -> is_operand width to -> settles i -> shows regs width to -> shows regs width from ->
  (reads_flags i = true -> regs second_spare = Z.b2z (carry (get_flags s))) ->
  let b := calculate next rest awaited op width to from in
  tracks regs s (if awaited then copy_inputs i b else b)
    (match op with
     | CMP | TEST => fun r => Running (set_flags s (snd r))
     | _ => fun '(x, f) => write (set_flags s f) width to x
     end (binary op width (operand_value s width to) (operand_value s width from) (get_flags s))).
Proof.
  intros i Hwidth Hto Hrest Hx Hy Hcarry b.
  pose proof (fun zx zy zr => explains_binary _ Hwidth op to from _ _ (get_flags s) zx zy zr
                                (operand_plain s _ to Hwidth) (operand_plain s _ from Hwidth)) as Hexplains.
  pose proof (same_register_value s width to from) as Hsame.
  destruct (compares i) eqn:Hcompares.
  { destruct op; try discriminate Hcompares. replace (if awaited then _ else _) with rest by now destruct awaited.
    apply (settled_flags i); trivial. intros _. now apply Hexplains. }
  apply tracks_noted; trivial. intros later Hnear Hspare Hcopied. rewrite <- Hspare in Hcarry.
  specialize (Hexplains (compute regs (fst (inputs i))) (compute regs (snd (inputs i)))).
  pose proof Hx as Hleft. pose proof Hy as Hright. rewrite <- (value_steady _ _ _ _ Hnear) in Hleft.
  rewrite <- (value_steady _ _ _ _ Hnear) in Hright.
  destruct op; try discriminate Hcompares.
  1-7: apply tracks_result, calculate_writes; auto; apply (settled i _ _ _ _ _ Hrest Hcompares Hcopied);
    intros last _ Hresult; now apply Hexplains.
  unfold b, calculate.
  destruct (same_register to from) eqn:Hregister; [|destruct awaited eqn:Hawaited in |- *]; cbn [orb negb].
  - apply (settled_flags i); trivial. intros Hawaited%Hcopied.
    apply (explained_copied _ later _ _ _ _ Hcompares eq_refl Hawaited).
    apply Hexplains; [exact I|]. cbn [i output binary logical fst]. now rewrite Hregister, <- Hsame, Z.land_diag.
  - apply tracks_put; [easy|]. apply (settled_flags i); trivial. intros _.
    unfold explained. cbn [i sources_of inputs output compares andb result_source]. rewrite Hregister.
    apply Hexplains; [exact I|]. apply denotes_mod, (denotes_bitwise Z.land); auto. now each_width Hwidth.
  - apply (settled_flags i); trivial. congruence.
Qed.

Lemma unary_sound regs op width to : let i := UNARY op width to in
  is_width width -> is_operand width to -> settles i ->
  tracks regs s (effect next test_of rest awaited i) (execute a s i).
Proof.
  intros i Hwidth Hto Hrest. apply tracks_fetch; trivial. intros first _ x Hx.
  apply tracks_noted; trivial. intros later Hnear _ Hcopied.
  apply tracks_result, calculate_unary_writes; trivial; [now rewrite (value_steady _ _ _ _ Hnear)|].
  apply (settled i _ _ _ _ _ Hrest eq_refl Hcopied). intros last _ Hresult.
  apply explains_unary; trivial; [now apply operand_plain|now destruct op].
Qed.

Lemma tracks_at_hand regs width o b use : is_width width -> is_operand width o -> at_hand o ->
  (shows regs width o -> tracks regs s b (use (operand_value s width o))) -> tracks regs s b (read s width o use).
Proof.
  intros Hwidth Ho Hhand Huse. apply tracks_mirrors. intros Hmirrors. rewrite read_at_hand by easy.
  now apply Huse, (value_sound Hmirrors).
Qed.

Theorem setting_sound regs i : is_instruction i -> keeps_flags i = false -> tests_hold test_of regs (get_flags s) ->
  settles i -> tracks regs s (effect next test_of rest awaited i) (execute a s i).
Proof.
  intros Hi Hkeeps Htests Hrest. destruct i; try discriminate Hkeeps; try apply tracks_stop; cbn [is_instruction] in Hi.
  - destruct Hi as [Hwidth Hoperands]. cbn [effect execute]. set (main := fetch_operand _ _ _ _).
    match goal with |- tracks _ _ _ ?o => assert (Hmain : forall first,
      (reads_flags (BINARY op width to from) = true -> first second_spare = Z.b2z (carry (get_flags s))) ->
      tracks first s main o) end.
    { intros first Hcarry. apply tracks_fetch_two; trivial. intros later Hlater x y Hx Hy.
      apply binary_sound; trivial; [apply Hoperands|now rewrite Hlater]. }
    destruct (reads_flags _); [|now apply Hmain]. apply tracks_when; trivial. intros later t _ Ht _.
    apply tracks_put; [easy|]. apply Hmain. intros _. rewrite assign_same, truth_sound, Ht. unfold holds.
    cbn [condition_predicate]. now destruct (carry _).
  - now apply unary_sound.
  - destruct Hi as (Hwidth & Hto & Hcount & Hhand). apply tracks_fetch; trivial. intros later _ x Hx.
    apply tracks_at_hand; auto using byte_width. intros Hn.
    apply tracks_result, shift_writes; trivial; [now apply operand_plain|].
    apply (settled_alone _ _ _ _ Hrest); trivial. intros last. now apply explains_shift.
  - destruct Hi as (Hwidth & Hlong & Hto & Hr & Hcount & Hhand). apply tracks_fetch; trivial. intros later _ x Hx.
    apply tracks_at_hand; try easy. intros Hy. apply tracks_at_hand; auto using byte_width. intros Hn.
    apply tracks_result, shift_two_writes; trivial; [now apply operand_plain..|].
    apply (settled_alone _ _ _ _ Hrest); trivial. intros last. now apply explains_double_shift.
  - destruct Hi as (Hwidth & Hbase & Hoffset & Hhand). apply tracks_fetch; trivial. intros later _ x Hx.
    apply tracks_at_hand; trivial. intros Hn. set (n := operand_value s width offset) in *.
    apply tracks_flags with (snd (bit op width x n (get_flags s) (flags_of a))).
    pose proof (tracks_test_bit next rest _ Hwidth later
      (set_flags s (snd (bit op width x n (get_flags s) (flags_of a))))
                  op base offset x n (get_flags s) (flags_of a) Hbase Hnext Hx Hn
                    (operand_plain _ _ _ Hwidth)) as Htracks.
    cbv zeta in Htracks. lapply Htracks; [now destruct op|]. intros last after Hbit. rewrite control_flags.
    intros (Hpc & Hinput & Hflags)%control_parts. apply Hrest; trivial. intros _. rewrite Hflags.
    now apply explains_bit.
  - destruct Hi as (Hwidth & Hr & Hfrom). apply tracks_fetch; trivial. intros later _ x Hx.
    pose proof (operand_plain s _ from Hwidth : wrap _ x = x) as Hplain. cbv zeta. destruct (x =? 0) eqn:Hzero.
    + apply tracks_guard. change (passes later (Not ?t)) with (negb (passes later t)).
      now rewrite (is_zero_sound _ Hwidth _ _ _ Hx), Hplain, Hzero.
    + eapply tracks_flags, scan_writes; trivial. apply (settled_alone _ _ _ _ Hrest); trivial. intros last _.
      apply explains_scan. now intros ->.
  - destruct Hi as (Hwidth & Hr & Hoperands). apply tracks_fetch_two; trivial. intros first _ u v Hu Hv.
    apply tracks_noted; trivial. intros later Hnear _ Hcopied. apply tracks_result, writes_any; trivial.
    + cbn [Arithmetic.multiply fst compute operate]. pose proof (width_bounds _ Hwidth).
      rewrite !(value_steady _ _ _ _ Hnear), !reading_wrap, !agree_wrap by sizes.
      apply agree_mul; now apply operand_agrees.
    + apply (settled _ _ _ _ _ _ Hrest eq_refl Hcopied). intros last _ _. apply explains_multiply; eauto 6.
  - destruct Hi as [Hwidth Hby]. apply tracks_fetch; trivial. intros first _ y Hy. apply tracks_mirrors.
    intros Hmirrors.
    pose proof (register_sound Hmirrors _ rax Hwidth ltac:(easy)) as Hx.
    apply tracks_noted; trivial. intros later Hnear _ Hcopied.
    apply tracks_flags with (snd (Arithmetic.multiply sign width (get_general s rax) y (flags_of a))).
    apply tracks_multiply; trivial; [now rewrite (value_steady _ _ _ _ Hnear)..|].
    apply (settled _ _ _ _ _ _ Hrest eq_refl Hcopied). intros last _ _.
    apply (explains_multiply _ Hwidth _ sign (get_general s rax) y (flags_of a)); eauto.
  - destruct Hi as [Hwidth Hby]. apply tracks_fetch; trivial. intros later _ y Hy. apply tracks_mirrors.
    intros Hmirrors.
    apply tracks_at_hand; [easy|now apply upper_half_formed..|]. intros Hhigh.
    apply tracks_divide; trivial; [now apply (register_sound Hmirrors)|now apply operand_plain|].
    apply (settled_alone _ _ _ _ Hrest); trivial. now intros last _ any [? ? ?].
  - apply tracks_touch; trivial. intros later _. apply tracks_pick with (order_of (flags_of a)); [easy|].
    apply (settled_flags (OPAQUE_COMPARE from)); trivial. intros _. apply explains_ordering.
    cbn [sources_of inputs output compares andb result_source compute]. now rewrite assign_same, !agree_modulus.
Qed.
End Effects.
