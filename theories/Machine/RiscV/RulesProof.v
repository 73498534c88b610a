(** The machine and the core obey the rules of the logic. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Memory Spec.State Spec.Elf Model.MemoryProof Logic.Micro Logic.Heap
  Logic.Services Logic.Rules Logic.Abi Runtime.Code Runtime.Represents Runtime.RepresentsProof
  Runtime.RiscV.ServicesProof Machine.Survives Machine.SurvivesProof Machine.RiscV.Lower
  Machine.RiscV.Prepare Machine.RiscV.Safe Machine.RiscV.PrepareProof Machine.RiscV.InstructionProof
  Machine.RiscV.SystemProof Machine.Image Machine.ImageProof Machine.OwnedProof Machine.SystemProof
  Runtime.Layout.
Import ListNotations.
Local Open Scope Z_scope.

Definition registers_of (s : state) : registers := fun r => get_register s (Z.pos r).

Lemma registers_of_mirrors s : mirrors (get_register s global_pointer) (registers_of s) s.
Proof. split; trivial. intros r. apply get_register_range. Qed.

Section Core.
Context {lay : layout} {reg : regime}.

Lemma core_safe e n pc regs h service :
  has_runtime e = true ->
  core_service (program_of e) pc = Some service ->
  regs link_register mod 2 = 0 ->
  called service regs h ->
  (forall later after,
     (forall r, In r (callee_saved riscv_abi) -> later r = regs r) ->
     returned service regs h (later (result_register riscv_abi)) after ->
     safe e n (regs link_register) later after) ->
  safe e (S n) pc regs h.
Proof.
  unfold called, returned.
  intros Hruntime Hservice Hlink Hcalled Hresumes gp s Hpc Hmirrors Hintact Hrep.
  destruct Hmirrors as [<- Hregs _].
  rewrite (Hregs link_register) in Hlink, Hresumes by easy.
  rewrite (Hregs first_argument), (Hregs second_argument), (Hregs third_argument)
    in Hcalled, Hresumes by easy.
  apply service_at_offset in Hservice.
  apply (service_survives n s _ _ _ h (has_runtime_loaded _ _ Hruntime Hintact) Hservice); trivial.
  { rewrite Hpc. ring. }
  intros later after Hback Hkept Hevolves Hafter Hensures.
  apply (Hresumes (registers_of later) after) with (gp := get_register later global_pointer);
    eauto using registers_of_mirrors, code_intact_evolves.
  - apply Forall_forall.
    repeat constructor; (rewrite Hregs by easy); apply Hkept; cbn [In]; intuition discriminate.
  - rewrite Hkept; [exact Hafter|]. cbn [In]. intuition discriminate.
Qed.

(** The rules do not speak of the regions or the start. *)
Theorem safe_rules e bytes owned start d : has_runtime e = true -> (watched = true -> d <> None) ->
  rules (Program (fetch (program_of e)) (core_service (program_of e)) bytes owned start d riscv_abi) (safe e).
Proof.
  intros Hruntime Hwatched. split.
  - easy.
  - intros n pc regs h Hsafe gp s Hpc Hmirrors Hintact Hrep. now apply survives_sooner, (Hsafe gp).
  - intros n pc regs h Hnot gp s Hpc Hmirrors Hintact Hrep. apply survives_stable. intros Hcrash.
    apply Hnot. intros Hsafe. now apply Hcrash, (Hsafe gp).
  - intros n pc regs h Hsafe gp s Hpc Hmirrors Hintact Hrep. apply Hsafe with (gp := gp); trivial.
    apply (represents_formed _ _ _ _ Hrep), Hmirrors.
  - intros * Hfetch Hsafe. apply (safe_step _ _ _ _ _ _ Hfetch I).
    eauto using safe_arrives.
  - intros * Hfetch _. apply (safe_step _ _ _ _ _ _ Hfetch I). now intros *.
  - apply load_safe.
  - apply store_safe.
  - intros * Hfetch Hsafe. apply (safe_step _ _ _ _ _ _ Hfetch I).
    eauto using safe_arrives.
  - intros * Hfetch read Hsafe. apply (safe_step _ _ _ _ _ _ Hfetch I).
    eauto using safe_arrives.
  - intros * Hfetch Hsafe. apply (safe_step _ _ _ _ _ _ Hfetch I).
    eauto using safe_arrives.
  - intros * Hfetch Hservice Hallowed. apply (system_safe _ _ _ _ _ _ _ Hfetch Hservice).
    intros Hdialogue%Hwatched.
    refine (may_call_quiet _ _ _ _ _ (numbered_provides _ _ Hservice) Hallowed).
    exact Hdialogue.
  - intros *. now apply core_safe.
Qed.
End Core.
