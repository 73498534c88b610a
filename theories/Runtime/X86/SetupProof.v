(** Set-up on x86-64: from the entry point to the state [initial] of the logic, or to exit status 71. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.X86.Instruction
  Spec.X86.Registers Spec.X86.Arithmetic Spec.X86.Execute Spec.Processor Model.WordProof Logic.Micro
  Logic.Heap Logic.Rules Machine.NumberProof Machine.Survives Runtime.Layout Runtime.LayoutProof
  Runtime.Represents Runtime.RepresentsProof Runtime.Host Runtime.HostProof Runtime.SetupProof
  Runtime.X86.Code Runtime.X86.Translate Runtime.X86.CodeProof Runtime.X86.StepsProof.
Import ListNotations.
Local Open Scope Z_scope.
#[local] Existing Instance Current.

(** Goes on with the [count] instructions at the current offset. *)
Ltac decode_next count :=
  lazymatch goal with |- lands _ _ (_ + ?offset) _ _ =>
    lazymatch eval vm_compute in (instructions_at offset count) with Some (?code, ?last) =>
      apply (proceeds_lands _ _ offset last code); [now vm_compute|]
    end
  end.

Ltac moves := repeat (apply proceeds_move; [reflexivity|]).

Section Setup.
Variables (goal : outcome -> Prop) (base : Z).
Hypothesis Hexit : goal (Exited 71).

Definition hands_over (m : memory) (gp : Z) : Prop :=
  forall s, state_pc s = base + core_size -> state_memory s = m ->
    get_general s rsp = gp + heap_offset -> get_base s GS = gp -> goal (Running s).

Lemma refusal_proceeds last rest c x m :
  (holds c (flags_of (x 17)) = false -> proceeds goal base last rest x m) ->
  proceeds goal base last (JCC c refused_label :: rest) x m.
Proof.
  intros Hnext. apply proceeds_branch; [easy|]. destruct (holds c _); [now apply refused_lands|auto].
Qed.

Lemma bound_proceeds last rest negated x m :
  (forall f, (x (1 + rdi) <? x (1 + rcx)) = negated -> proceeds goal base last rest (assigned x 17 f) m) ->
  proceeds goal base last
    (BINARY CMP 64 (Direct rdi) (Direct rcx) :: JCC (Condition CB negated) refused_label :: rest) x m.
Proof.
  intros Hnext. apply proceeds_compare; [reflexivity|intros f Hcarry _]. apply refusal_proceeds.
  intros Hpassed%xorb_eq. apply Hnext. symmetry. exact (eq_trans Hpassed Hcarry).
Qed.

(** From where the guard is in place. *)
Lemma guarded_lands x m start : x 8 = start -> 0 <= start < 2 ^ 47 - region_size ->
  hands_over m (start + guard_size) -> lands goal base (base + 190) x m.
Proof.
  intros Hstart Hrange Hnext. decode_next 7%nat.
  apply proceeds_compare; [reflexivity|intros compared _ _]. apply refusal_proceeds. intros _.
  apply proceeds_binary; [reflexivity|intros f].
  replace (_ mod modulus) with (start + guard_size).
  2: { change (start + guard_size = (x 8 + guard_size) mod modulus).
       rewrite Z.mod_small; unfold modulus; lia. }
  apply proceeds_write_base; [change (start + guard_size < 2 ^ 47); lia|].
  apply proceeds_binary; [reflexivity|intros g]. moves. apply proceeds_jump; [easy|].
  intros _ s [Hpc Hregisters Hmemory]. apply eventually_now, Hnext; trivial; [|apply Hregisters].
  etransitivity; [apply Hregisters|]. apply (Z.mod_small (start + guard_size + heap_offset) modulus).
  unfold modulus. lia.
Qed.

(** From where Linux has answered with [start]. *)
Lemma mapped_lands x m start : x 1 = start ->
  (2 ^ 32 <= start < 2 ^ 47 - region_size ->
     start mod 4096 = 0 /\ core_loaded (with_guard m start) base /\ allows is_mapped m start guard_size = true
     /\ hands_over (with_guard m start) (start + guard_size)) ->
  lands goal base (base + 126) x m.
Proof.
  intros <- Hplaced. decode_next 11%nat.
  moves. apply bound_proceeds. intros f Hlow. change ((x 1 <? 2 ^ 32) = false) in Hlow.
  moves. apply bound_proceeds. intros g Hhigh. change ((x 1 <? 2 ^ 47 - region_size) = true) in Hhigh.
  apply Z.ltb_ge in Hlow. apply Z.ltb_lt in Hhigh.
  destruct Hplaced as (Haligned & Hloaded & Hmapped & Hnext); [easy|].
  moves. apply (proceeds_system _ _ _ _ _ _ MPROTECT); [reflexivity..|].
  intros a s arg _ Hmemory Hstart Hsize Hprotection _ Hresume. cbn [serve].
  rewrite (Hstart : _ = x 1), (Hsize : _ = guard_size), (Hprotection : _ = 0).
  rewrite sys_mprotect_guard; rewrite ?Hmemory; trivial. apply Hresume. split; [assumption|]. intros u v.
  apply proceeds_end, (guarded_lands _ _ (x 1)); [reflexivity|lia|assumption].
Qed.

Lemma setup_lands x m :
  (forall later gp, well_placed gp -> fresh later gp -> keeps_mapped m later -> hands_over later gp) ->
  lands goal base (base + 0) x m.
Proof.
  intros Hnext. decode_next 1%nat. apply proceeds_jump; [easy|]. decode_next 8%nat. moves.
  apply (proceeds_system _ _ _ _ _ _ MMAP); [reflexivity..|].
  intros a s arg Hloaded <- _ Hsize Hprotection Hflags Hresume. cbn [serve].
  change (arg 1 = region_size) in Hsize. change (arg 2 = 3) in Hprotection. change (arg 3 = 0x4022) in Hflags.
  rewrite Hsize, Hprotection, Hflags.
  assert (Hkept : forall later, keeps_mapped (state_memory s) later -> core_loaded later base).
  { intros later Hkeeps. exact (core_loaded_kept _ _ _ Hloaded (keeps_mapped_code _ _ Hkeeps)). }
  destruct (sys_mmap_region X86.System.give a s) as (result & later & -> & Hkeeps & Hplaced).
  apply Hresume. split; [auto|]. intros u v.
  apply proceeds_end, (mapped_lands _ _ (result mod modulus)); [reflexivity|].
  intros Hrange. destruct Hplaced as (Haligned & Hmapped & Hguarded & Hgp & Hfresh); [lia|]. auto 6.
Qed.
End Setup.

Theorem setup_survives {reg : regime} n s base p :
  core_loaded (state_memory s) base -> state_pc s = base -> segments_loaded p (state_memory s) ->
  (forall later top h,
     state_pc later = base + core_size -> keeps_mapped (state_memory s) (state_memory later) ->
     represents (state_memory later) (get_base later GS) h ->
     (forall regs, regs stack_register = get_general later rsp -> initial p top regs h) ->
     survives x86 n later) ->
  survives x86 n s.
Proof.
  intros Hloaded Hpc Hsegments Hlater. apply (eventually_survives x86 n (Running s)).
  apply (setup_lands (goes_well (survives x86 n)) base I (get_register s) (state_memory s));
    [|assumption|split; trivial; lia].
  intros m gp Hgp Hfresh Hkeeps later Hend Hmemory Hsp Hpointer.
  apply (segments_loaded_keeps _ _ m) in Hsegments; [|assumption].
  apply (Hlater later ((gp + heap_offset) / 16) (first_heap p m gp)); rewrite ?Hmemory, ?Hsp, ?Hpointer;
    auto using first_heap_represents, first_heap_initial.
Qed.
