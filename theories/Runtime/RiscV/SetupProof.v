(** Set-up on RISC-V: from the entry point to the state [initial] of the logic, or to exit status 71.
    Each system call changes permissions, so the run is proved in three pieces, last first. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Memory Spec.State Spec.Linux Spec.RiscV.System Spec.Processor
  Model.MemoryProof Logic.Micro Logic.Rules Machine.NumberProof Machine.MemoryProof Machine.Survives
  Runtime.Layout Runtime.LayoutProof Runtime.Code Runtime.Represents Runtime.RepresentsProof Runtime.Action
  Runtime.Host Runtime.HostProof Runtime.Runs Runtime.RunsProof Runtime.SetupProof Runtime.RiscV.ActionProof
  Runtime.RiscV.HostProof Runtime.RiscV.SystemProof.
Import ListNotations.
Local Open Scope Z_scope.

Notation setup_registers a0 a1 a2 a3 a4 a5 a7 :=
  [(10, a0); (11, a1); (12, a2); (13, a3); (14, a4); (15, a5); (17, a7)].

Lemma size_runs {lay : layout} c r m : arrives c (base c + place 12) (put r 11 region_size) m -> runs c 4 r m.
Proof. intros Hnext. destruct lay; build_constant Hnext. Qed.

Section Core.
Context {lay : layout} {reg : regime}.

Lemma core_loaded_keeps m later b : core_loaded m b -> keeps_mapped m later -> core_loaded later b.
Proof. intros Hloaded Hkeeps. exact (core_loaded_kept _ _ _ Hloaded (keeps_mapped_code _ _ Hkeeps)). Qed.

(** Goes on after a system call at [offset] that gave [result] and left the memory [m]. *)
Lemma give_eventually c offset next r s m result (Hloaded : holds_core m (base c)) :
  matches c (base c + offset) r (origin c) s -> next = offset + 4 -> in_core next ->
  runs (Context m (base c) Hloaded (unlisted c) (goal c)) next (put r 10 (result mod modulus)) m ->
  eventually riscv (goal c) (give (set_memory s m) result).
Proof.
  intros [Hpc Hregisters _ _] -> Hnext Hruns%runs_arrives. apply Hruns. split.
  - rewrite state_pc_set_pc. cbn [set_register set_memory state_pc]. rewrite Hpc, <- Z.add_assoc.
    now apply Z.mod_small, (in_core_word m).
  - intros i. rewrite listed_put. unfold assigned. cbn [unlisted]. rewrite <- Hregisters.
    apply (get_register_set_register s).
  - reflexivity.
  - apply evolves_refl.
Qed.

Definition hands_over (c : context) (m : memory) (gp : Z) : Prop :=
  forall s, state_pc s = base c + core_size -> state_memory s = m ->
    get_register s 2 = gp + heap_offset -> get_register s 3 = gp -> goal c (Running s).

Lemma guarded_runs c gp a0 a1 a2 a3 a4 a5 a7 t0 :
  well_placed gp -> goal c (Exited 71) -> hands_over c (origin c) gp ->
  runs c 76 (setup_registers a0 a1 a2 a3 a4 a5 a7 ++ [(5, t0); (3, gp)]) (origin c).
Proof.
  intros [Hgp _] Hexit Hnext. cbn [app]. step; intros Hresult; [now apply refuse_runs|]. do 3 step.
  intros s [Hpc Hregisters Hmemory _]. apply eventually_now, Hnext; [assumption|assumption| |].
  - rewrite (Hregisters 2 : get_register s 2 = _). apply Z.add_comm.
  - apply (Hregisters 3).
Qed.

Lemma mapped_runs c start a1 a2 a3 a4 a5 a7 : word start -> goal c (Exited 71) ->
  (0x100000000 <= start < 0x80000000000000 ->
     start mod 4096 = 0 /\ core_loaded (with_guard (origin c) start) (base c)
     /\ allows is_mapped (origin c) start guard_size = true
     /\ well_placed (start + guard_size) /\ hands_over c (with_guard (origin c) start) (start + guard_size)) ->
  runs c 40 (setup_registers start a1 a2 a3 a4 a5 a7) (origin c).
Proof.
  intros Hstart Hexit Hplaced.
  do 2 step; intros Hlow; [now apply refuse_runs|].
  do 2 step; intros Hhigh; [now apply refuse_runs|].
  destruct Hplaced as (Haligned & Hloaded & Hmapped & Hgp & Hnext); [arith|].
  do 4 step. enter. apply (runs_system _ _ 76 _ _ MPROTECT); [now vm_compute|reflexivity..|].
  intros a s Hs. cbn [serve]. rewrite !(matches_argument Hs). cbn [Z.add Pos.add Pos.succ]. read_registers.
  rewrite sys_mprotect_guard; rewrite ?(matches_memory _ _ _ _ _ Hs); trivial.
  apply (give_eventually _ _ 76 _ _ _ _ Hloaded Hs eq_refl eq_refl).
  now apply (guarded_runs (@Context lay on_riscv _ _ Hloaded _ _)).
Qed.

Lemma setup_runs c : goal c (Exited 71) ->
  (forall m gp, well_placed gp -> fresh m gp -> keeps_mapped (origin c) m -> hands_over c m gp) ->
  runs c 0 [] (origin c).
Proof.
  intros Hexit Hnext. step. enter. apply size_runs. read_registers. do 2 step.
  compute_as 0x4022; [reflexivity|]. do 3 step. enter.
  apply (runs_system _ _ 40 _ _ MMAP); [now vm_compute|reflexivity..|].
  intros a s Hs. cbn [serve]. rewrite !(matches_argument Hs). cbn [Z.add Pos.add Pos.succ]. read_registers.
  destruct (sys_mmap_region give a s) as (result & m & -> & Hkeeps & Hplaced).
  rewrite (matches_memory _ _ _ _ _ Hs) in Hkeeps, Hplaced.
  pose proof (core_loaded_keeps _ _ _ (loaded c) Hkeeps) as Hloaded.
  apply (give_eventually _ _ 40 _ _ _ _ Hloaded Hs eq_refl eq_refl).
  apply (mapped_runs (@Context lay on_riscv _ _ Hloaded _ _)); [apply mod_modulus_range|assumption|].
  intros (Haligned & Hmapped & Hguarded & Hgp & Hfresh)%Hplaced.
  exact (conj Haligned (conj (core_loaded_keeps _ _ _ (loaded c) Hguarded)
           (conj Hmapped (conj Hgp (Hnext _ _ Hgp Hfresh Hguarded))))).
Qed.

Theorem setup_survives n s base p :
  core_loaded (state_memory s) base -> state_pc s = base -> segments_loaded p (state_memory s) ->
  (forall later top h,
     state_pc later = base + core_size -> keeps_mapped (state_memory s) (state_memory later) ->
     represents (state_memory later) (get_register later 3) h ->
     (forall regs, regs stack_register = get_register later 2 -> initial p top regs h) ->
     survives riscv n later) ->
  survives riscv n s.
Proof.
  intros Hloaded Hpc Hsegments Hlater. apply (eventually_survives riscv n (Running s)).
  set (c := @Context lay on_riscv _ _ Hloaded (get_register s) (goes_well (survives riscv n))).
  refine (runs_arrives c 0 [] _ (setup_runs c _ _) s _).
  - exact I.
  - intros m gp Hgp Hfresh Hkeeps later Hend Hmemory Hsp Hpointer.
    apply (segments_loaded_keeps _ _ m) in Hsegments; [|assumption].
    apply (Hlater later ((gp + heap_offset) / 16) (first_heap p m gp));
      rewrite ?Hmemory, ?Hsp, ?Hpointer;
      auto using first_heap_represents, first_heap_initial.
  - apply matches_start; [split; trivial; cbn [c Runs.base place on_riscv]; lia|reflexivity|constructor].
Qed.
End Core.
