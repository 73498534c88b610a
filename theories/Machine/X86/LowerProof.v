(** If the block at an address runs to its end, so does the machine's next step, and the two arrive
    at the same place. *)

From Coq Require Import ZArith Bool List Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Decode
  Spec.X86.Registers Spec.X86.Arithmetic Spec.X86.Execute Model.WordProof Model.MemoryProof Model.X86.WellFormed
  Model.X86.DecodeProof Model.X86.StateProof Logic.Micro Logic.MicroProof Machine.X86.Block Machine.X86.Views
  Machine.X86.Flags Machine.X86.Effects Machine.X86.Lower Machine.X86.Meaning Machine.X86.Tracks
  Machine.X86.NumberProof Machine.X86.MeaningProof Machine.X86.ViewsProof Machine.X86.ConditionsProof
  Machine.X86.FlagsProof Machine.X86.MovesProof Machine.X86.EffectsProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma fetched_sound code s i next : has_code code (state_memory s) ->
  decode code (state_pc s) = Some (i, next) -> fetched s = Some (i, next).
Proof. apply decode_more. Qed.

Lemma read_written m a x : read_number (write_number m a 8 x) a 8 = x mod modulus.
Proof.
  apply (number_at_byte_of _ 8). intros i Hi. rewrite memory_byte_write_number by easy.
  destruct (within_spec a (a + 8) (a + i)); [now rewrite Z.add_simpl_l|lia].
Qed.

Lemma lost_registers code pc : Forall is_register (lost code pc).
Proof.
  unfold lost. cbv zeta.
  repeat match goal with |- context [if ?b then _ else _] => destruct b end; now repeat constructor.
Qed.

Lemma restored gp s b post m registers : Forall is_register registers -> forall regs, mirrors gp regs s ->
  precondition (fold_right (fun r => narrowed r any_view) b registers) post regs m ->
  exists later, mirrors gp later s /\ precondition b post later m.
Proof.
  induction 1 as [|r others Hr _ IH]; intros regs Hmirrors; [eauto|]. cbn [fold_right]. rewrite precondition_narrowed.
  exact (IH _ (mirrors_ext _ _ _ _ (narrowed_keeps _ _ _ _ Hr Hmirrors) Hmirrors)).
Qed.

Lemma pc_set s target pc : agree 64 target pc -> 0 <= pc < stride -> state_pc (set_pc s target) = pc.
Proof.
  unfold stride. intros Hsame Hpc. cbn [set_pc state_pc]. rewrite unsigned_mod by easy.
  apply agree_small; [exact Hsame|unfold modulus; lia].
Qed.

Lemma place_small pc f : 0 <= pc < stride -> place pc f mod modulus = place pc f.
Proof. intros Hpc. destruct (place_parts pc f Hpc) as (_ & _ & _ & Hrange). apply Z.mod_small. unfold modulus. lia. Qed.

Section Code.
Variables (code : Z -> option Z) (decoded : Z -> option (instruction * Z)) (gp : Z) (post : postcondition).
Hypothesis Hdecoded : forall pc, decoded pc = decode code pc.

Lemma steps_by good s i next :
  has_code code (state_memory s) -> decoded (state_pc s) = Some (i, next) -> i <> SYSCALL ->
  (is_instruction i -> forall a, exists later,
     execute a (set_pc s next) i = Running later /\ state_input later = state_input s /\ good later) ->
  steps_to good s.
Proof.
  rewrite Hdecoded. intros Hcode Hfound Hquiet Hexecutes. unfold steps_to, calls_linux, step.
  rewrite (fetched_sound _ _ _ _ Hcode Hfound). split; [now destruct i|].
  exact (Hexecutes (decode_formed _ _ _ _ Hfound)).
Qed.

Lemma arrived_at regs s f : 0 <= state_pc s < stride -> mirrors gp regs s -> in_phase decoded f regs s ->
  post (place (state_pc s) f) regs (state_memory s) -> arrived decoded gp post s.
Proof. intros Hpc Hmirrors Hphase Hpost. exists (place (state_pc s) f), regs. split; [split|]; eauto. Qed.

Lemma towards_sound pc f use (any : postcondition) regs m : precondition (towards pc f use) any regs m ->
  0 <= pc < stride /\ precondition (use (place pc f)) any regs m.
Proof. unfold towards. now destruct (within_spec 0 stride pc). Qed.

Section Step.
Variable input : list Z.

Definition ends_well (o : outcome) : Prop :=
  exists later, o = Running later /\ state_input later = input
    /\ (arrived decoded gp post later \/ steps_to (arrived decoded gp post) later).

(** * Calls *)

Lemma stub_sound regs s r pc next target :
  mirrors gp regs s -> has_code code (state_memory s) -> state_input s = input ->
  0 <= pc < stride -> agree 64 target pc -> regs link_register = state_pc s -> decoded pc = Some (POP r, next) ->
  precondition (Write 8 (Add stack_pointer (Const (-8))) (Reg link_register)
                  (set_register 64 r any_view (Reg link_register) (towards next Plain Goto))) post regs
                    (state_memory s) ->
  ends_well (push s (state_pc s) (fun s => Running (set_pc s target))).
Proof.
  intros Hmirrors Hcode Hinput Hpc Htarget Hlink Hpop [[Hallowed _] Hpre].
  cbn [compute stack_pointer] in Hallowed, Hpre.
  rewrite (stack_mirrored _ _ _ Hmirrors) in Hallowed, Hpre. rewrite <- Hlink. unfold push, store.
  rewrite unsigned_mod by easy.
  change ((get_general s rsp - 8) mod 2 ^ 64) with ((get_general s rsp + -8) mod modulus).
  set (top := _ mod modulus) in *. change (state_memory (set_general s rsp top)) with (state_memory s).
  rewrite Hallowed.
  eexists. split; [reflexivity|]. split; [exact Hinput|right]. apply steps_by with (POP r) next; [| |discriminate|].
  { intros a b Hb%Hcode. cbn [state_memory set_pc set_memory]. now rewrite code_byte_written. }
  { now rewrite (pc_set _ _ _ Htarget Hpc). }
  intros Hr a. cbn [execute]. unfold pop, load. set (entered := set_pc _ next).
  replace (get_general entered rsp) with top
    by (symmetry; etransitivity; [now apply (get_set_general s rsp top)|apply Zmod_mod]).
  change (state_memory entered) with (write_number (state_memory s) top 8 (regs link_register)).
  rewrite written_readable, read_written by exact Hallowed. eexists. split; [reflexivity|]. split; [reflexivity|].
  set (back := set_general entered rsp _). set (x := _ mod modulus).
  assert (Hback : mirrors gp regs back).
  { apply (mirrors_state _ _ _ _ Hmirrors). intros q _. destruct (Z.eq_dec q (1 + rsp)) as [->|Hother].
    - etransitivity; [now apply (get_set_general entered rsp)|]. unfold top. change (2 ^ 64) with modulus.
      now rewrite Zplus_mod_idemp_l, <- Z.add_assoc, Z.add_0_r, general_small.
    - etransitivity; [now apply (get_set_other entered)|now apply (get_set_other s (1 + rsp) top)]. }
  refine (@tracks_whole (Aim gp post (fun _ => arrived decoded gp post (set_general back r x))) regs back r any_view
            (Reg link_register) x _ (Running back) Hr _ _ Hback Hpre).
  - apply carries_any. symmetry. apply agree_modulus.
  - intros later _ Hlater [Hnext Hpost]%towards_sound.
    assert (Hat : state_pc (set_general back r x) = next) by exact (pc_set s next next (reflexivity _) Hnext).
    apply (arrived_at later _ Plain); rewrite ?Hat; easy.
Qed.

Lemma called_sound regs s pc target : mirrors gp regs s -> has_code code (state_memory s) -> state_input s = input ->
  0 <= pc < stride -> agree 64 target pc -> regs link_register = state_pc s ->
  precondition (called decoded pc) post regs (state_memory s) ->
  ends_well (push s (state_pc s) (fun s => Running (set_pc s target))).
Proof.
  intros Hmirrors Hcode Hinput Hpc Htarget Hlink. unfold called. set (plain := pushed _ _).
  assert (Hplain : precondition plain post regs (state_memory s) ->
            ends_well (push s (state_pc s) (fun s => Running (set_pc s target)))).
  { revert Hmirrors. apply (@tracks_pushed (Aim gp post ends_well)); [intros z; apply agree_equal, Hlink|].
    intros later after _ (_ & Hsame & _)%control_parts Hlater [_ Hpost]%towards_sound. eexists. split; [reflexivity|].
    split; [now rewrite <- Hinput|left].
    apply (arrived_at later _ Plain); rewrite ?(pc_set _ _ _ Htarget Hpc); try easy.
    now apply mirrors_pc. }
  clearbody plain. destruct (decoded pc) as [[[] next]|] eqn:Hfound; try exact Hplain.
  destruct (r =? rsp); [easy|]. now apply stub_sound with pc.
Qed.

(** * Jumps *)

Local Instance stepping : aim := Aim gp (past_call decoded post) ends_well.

Lemma landed regs s f pc : state_input s = input -> state_pc s = pc -> 0 <= pc < stride -> mirrors gp regs s ->
  in_phase decoded f regs s -> past_call decoded post (place pc f) regs (state_memory s) -> ends_well (Running s).
Proof. intros Hinput <- Hpc Hmirrors Hphase [Hpost _]. exists s. eauto using arrived_at. Qed.

Lemma tracks_towards regs s pc f : state_input s = input -> state_pc s = unsigned 64 pc -> in_phase decoded f regs s ->
  tracks regs s (towards pc f Goto) (Running s).
Proof.
  intros Hinput Hat Hphase Hmirrors [Hpc Hpost]%towards_sound. apply (landed regs s f pc); trivial.
  rewrite Hat. exact (pc_set s pc pc (reflexivity _) Hpc).
Qed.

Lemma tracks_jump regs s e back target pc f : state_input s = input -> 0 <= pc < stride -> agree 64 target pc ->
  compute regs e mod modulus = place pc f -> in_phase decoded f regs s ->
  tracks regs s (Transfer scratch back e) (Running (set_pc s target)).
Proof.
  intros Hinput Hpc Htarget He Hphase Hmirrors. cbn [precondition]. rewrite He.
  apply (landed _ (set_pc s target) f pc); auto using pc_set; [now apply mirrors_pc, mirrors_spare|].
  now apply (in_phase_scratch _ _ _ s).
Qed.

Lemma tracks_call regs s e next target pc : has_code code (state_memory s) -> state_input s = input ->
  state_pc s = unsigned 64 next -> 0 <= pc < stride -> agree 64 target pc ->
  compute regs e mod modulus = place pc Called ->
  tracks regs s (Transfer link_register next e) (push s (state_pc s) (fun s => Running (set_pc s target))).
Proof.
  intros Hcode Hinput Hnext Hpc Htarget He Hmirrors [_ Hcalled].
  apply (called_sound (assign regs link_register next) s pc); auto.
  - now apply mirrors_spare.
  - now rewrite Hnext, unsigned_mod.
Qed.

Lemma tracks_computed regs s e rest o : (0 <= compute regs e mod modulus < stride -> tracks regs s rest o) ->
  tracks regs s (computed e rest) o.
Proof.
  intros Hrest. apply tracks_guard. cbn [passes]. change (wrap _ (compute regs (Const stride))) with stride.
  rewrite wrap_unsigned. intros Hbelow%Z.ltb_lt. apply Hrest. split; [now apply Z.mod_pos_bound|exact Hbelow].
Qed.

Lemma tracks_onwards regs s pc f use o : in_phase decoded f regs s ->
  (forall kept, in_phase decoded kept regs s -> tracks regs s (towards pc kept use) o) ->
  tracks regs s (onwards decoded pc f use) o.
Proof. intros Hphase Huse. apply Huse. destruct f; try exact I. now destruct (awaited _ _). Qed.

Lemma tracks_within regs s pc f use o :
  (0 <= pc < stride -> tracks regs s (use (place pc f)) o) -> tracks regs s (towards pc f use) o.
Proof. intros Huse Hmirrors [Hpc Hpre]%towards_sound. now apply Huse. Qed.

(** * Instructions *)

Lemma sources_hold i saved regs f : explained i (sources_of i saved) regs f ->
  tests_hold (condition_test i (sources_of i saved)) regs f.
Proof. intros Hexplained c t Htest. split; intros; eapply condition_test_sound; eauto using explained_assign. Qed.

Lemma instruction_sound a regs s pc f i next : decoded pc = Some (i, next) -> is_instruction i ->
  has_code code (state_memory s) -> state_input s = input -> state_pc s = unsigned 64 next ->
  in_phase decoded f regs s ->
  tracks regs s (instruction_block decoded pc f i next) (execute a s i).
Proof.
  intros Hfound Hi Hcode Hinput Hat Hphase.
  assert (Hnext : agree 64 next (state_pc s)) by (rewrite Hat; symmetry; now apply agree_unsigned).
  unfold instruction_block. cbv zeta. set (known := match f with Flagged _ _ => option_map _ _ | _ => _ end).
  assert (Hknown : forall setter by_ saved, known = Some (setter, by_, saved) ->
            (exists after, decoded setter = Some (by_, after))
              /\ explained by_ (sources_of by_ saved) regs (get_flags s)).
  { destruct f as [| |at_ copied]; try discriminate. unfold known.
    destruct (decoded at_) as [[found after]|] eqn:Hsetter; [|discriminate].
    intros setter by_ saved [= <- <- <-]. split; [eauto|exact (Hphase _ _ Hsetter)]. }
  clearbody known. set (test_of := fun c =>
    match known with Some (_, by_, saved) => condition_test by_ (sources_of by_ (saved || false)) c | None => None end).
  assert (Htests : tests_hold test_of regs (get_flags s)).
  { destruct known as [[[setter by_] saved]|]; [|discriminate]. unfold test_of. rewrite orb_false_r.
    now apply sources_hold, (Hknown setter). }
  clearbody test_of. set (straight := if keeps_flags i then _ else _).
  assert (Hstraight : tracks regs s straight (execute a s i)).
  { unfold straight. destruct (keeps_flags i) eqn:Hkeeps.
    - assert (Hforgotten : tracks regs s (effect next test_of (towards next Plain Goto) false i) (execute a s i)).
      { apply keeping_sound; trivial. intros later after _ (Hpc & Hsame & _)%control_parts _.
        apply tracks_towards; [congruence..|exact I]. }
      destruct known as [[[setter by_] saved]|]; [|exact Hforgotten].
      destruct (awaited decoded next); [|exact Hforgotten].
      destruct (Hknown _ _ _ eq_refl) as [[beyond Hsetter] Hexplained]. apply (tracks_save _ _ _ _ _ _ _ Hexplained).
      intros first Hfirst. rewrite orb_true_r. apply keeping_sound; trivial; [now apply sources_hold|].
      intros later after Hcopies (Hpc & Hsame & Hflags)%control_parts _. apply tracks_towards; [congruence..|].
      intros j next'. rewrite Hsetter, Hflags. intros [= <- _]. now apply explained_copies with first.
    - apply setting_sound; trivial. intros later after Hpc Hsame Hexplained. apply tracks_towards; [congruence..|].
      destruct (awaited decoded next); [|exact I]. intros j next'. rewrite Hfound. intros [= <- _]. auto. }
  clearbody straight. destruct i; try exact Hstraight; clear Hstraight Hknown; cbn [execute].
  - apply tracks_when; trivial. intros later t Hsame <- _. apply tracks_branch.
    assert (Hlater : in_phase decoded f later s) by (destruct Hsame as [->|[x ->]]; auto using in_phase_scratch).
    destruct (passes later t); apply tracks_onwards; trivial; intros kept Hkept; [|now apply tracks_towards].
    intros Hmirrors%(mirrors_pc _ _ _ (state_pc s + offset)). revert Hmirrors.
    apply (tracks_towards later (set_pc s _)); trivial.
    apply unsigned_agree; [now rewrite Hnext|easy].
  - apply tracks_onwards; trivial. intros kept Hkept. apply tracks_within. intros Hpc.
    apply (tracks_jump _ _ _ _ _ (next + offset) kept); trivial; [now rewrite Hnext|now apply place_small].
  - apply tracks_fetch; auto using long_width. intros later _ x Hx. apply tracks_computed. intros Hpc.
    apply (tracks_jump _ _ _ _ _ _ Plain Hinput Hpc); [|now rewrite place_plain|exact I].
    rewrite agree_modulus. symmetry. now apply (denotes_agree _ _ _ Hx).
  - apply tracks_within. intros Hpc.
    apply tracks_call with (next + offset); trivial; [now rewrite Hnext|now apply place_small].
  - apply tracks_fetch; auto using long_width. intros later _ x Hx. apply tracks_computed. intros Hpc.
    apply (tracks_call _ _ _ _ _ _ Hcode Hinput Hat Hpc);
      [rewrite agree_modulus; symmetry; now apply (denotes_agree _ _ _ Hx)|].
    rewrite <- (place_small _ _ Hpc). symmetry. apply Zplus_mod_idemp_l.
  - intros Hmirrors Hpre. apply (popped_sound _ _ link_register _ _ Hmirrors ltac:(easy) Hpre). intros x z Hx Hz.
    refine (tracks_computed _ (set_general s rsp _) (Reg link_register) _ _ _
      (mirrors_stack _ _ _ _ _ (mirrors_spare _ _ _ link_register x eq_refl Hmirrors) Hz)).
    intros Hpc. apply (tracks_jump _ (set_general s rsp _) _ _ _ _ Plain Hinput Hpc);
      [|now rewrite place_plain|exact I].
    cbn [compute]. rewrite assign_other, assign_same by discriminate. now rewrite !agree_modulus.
Qed.
End Step.
End Code.

Theorem block_sound code decoded gp post address regs s : (forall pc, decoded pc = decode code pc) ->
  has_code code (state_memory s) -> related decoded gp address regs s ->
  precondition (block_of code decoded address) (past_call decoded post) regs (state_memory s) ->
  advances decoded gp post s.
Proof.
  intros Hdecoded Hcode [Hpc Hmirrors (named & -> & Hnamed)]. rewrite block_of_place by exact Hpc.
  assert (Hphase : in_phase decoded (phase_of (state_pc s) (tag_of (state_pc s) named)) regs s)
    by now destruct (phase_of_tag (state_pc s) named) as [-> | ->].
  revert Hphase. generalize (phase_of (state_pc s) (tag_of (state_pc s) named)). clear named Hnamed. intros f Hphase.
  unfold block_at. destruct (decoded (state_pc s)) as [[i next]|] eqn:Hfound; [|now destruct f].
  assert (Hstep : forall later, mirrors gp later s -> in_phase decoded f later s ->
            precondition (instruction_block decoded (state_pc s) f i next) (past_call decoded post) later
              (state_memory s) ->
            advances decoded gp post s).
  { intros later Hlater Hknown Hpre. apply (steps_by _ _ Hdecoded) with i next; trivial; [now intros ->|]. intros Hi a.
    exact (instruction_sound _ _ gp post Hdecoded (state_input s) a later
      (set_pc s next) _ f _ _ Hfound Hi Hcode eq_refl eq_refl Hknown
             (mirrors_pc _ _ _ _ Hlater) Hpre). }
  destruct f; [|easy|now apply Hstep]. set (b := fold_right _ _ _).
  assert (Hrestored : precondition b (past_call decoded post) regs (state_memory s) -> advances decoded gp post s).
  { intros (later & Hlater & Hpre)%(restored _ _ _ _ _ _ (lost_registers _ _) _ Hmirrors). now apply (Hstep later). }
  clearbody b. now destruct i.
Qed.
