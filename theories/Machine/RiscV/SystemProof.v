(** The rule for a system call of RISC-V. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.Elf Spec.Processor
  Spec.RiscV.System Model.MemoryProof Model.OutputProof Logic.Micro Logic.Heap Logic.Services
  Logic.Rules Logic.Abi Runtime.Represents Machine.Survives Machine.RiscV.Prepare Machine.RiscV.Safe
  Machine.RiscV.LowerProof Machine.RiscV.InstructionProof Machine.SystemProof Runtime.Layout.
Local Open Scope Z_scope.

Lemma numbered_provides number service :
  numbered_service number = Some service -> provides (numbered number) service.
Proof.
  unfold numbered_service.
  repeat match goal with
         | |- match ?x with _ => _ end = Some _ -> _ => destruct x; try discriminate
         end; now intros [= <-].
Qed.

Lemma give_arrives gp regs s result : mirrors gp regs s ->
  arrives gp (give s result) (unsigned 64 (state_pc s + 4))
    (assign regs (result_register riscv_abi) result) (state_memory s).
Proof.
  intros Hmirrors. apply arrives_running; [|reflexivity..].
  apply (mirrors_same _ _ (set_register s 10 result)); [reflexivity|].
  now apply mirrors_assign.
Qed.

Theorem system_safe {lay : layout} {reg : regime} e n pc regs h next service :
  fetch (program_of e) pc = Some (System next) ->
  numbered_service (regs number_register) = Some service ->
  (watched = true -> speaks (numbered (regs number_register)) (regs first_argument) = false) ->
  called service regs h ->
  (forall later after,
     (forall r, system_keeps riscv_abi r -> later r = regs r) ->
     returned service regs h (later (result_register riscv_abi)) after -> safe e n next later after) ->
  safe e (S n) pc regs h.
Proof.
  unfold called, returned. intros Hfetch Hnumber%numbered_provides Hquiet Hcalled Hresumes.
  apply (safe_step _ _ _ _ _ _ Hfetch Hquiet). intros gp a s o Hmirrors Hintact Hrep [-> ->].
  pose proof (mirrors_ordinary _ _ _ Hmirrors) as Hregs. rewrite Hregs in Hnumber by easy.
  rewrite (Hregs first_argument), (Hregs second_argument), (Hregs third_argument)
    in Hcalled, Hresumes by easy.
  apply (serve_goes_well _ _ e gp h s Hintact Hrep a _ (argument s) service Hnumber);
    [apply get_register_range|exact Hcalled|].
  intros m input result after Hstill Hafter Hensures.
  assert (Hlater : mirrors gp regs (set_input (set_memory s m) input)) by now apply (mirrors_same _ _ s).
  apply (safe_arrives e n _ _ _ _ _ after (give_arrives _ _ _ _ Hlater) Hstill Hafter), Hresumes;
    [|exact Hensures].
  intros r [Hother%Pos.eqb_neq _]. unfold assign. now rewrite Hother.
Qed.
