(** What the logic proves of a RISC-V program holds of the file on the machine.

    The loader puts the segments in memory, the core's set-up turns them and a fresh stack into the
    logic's initial heap, and from there [safe] obeys the rules. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Memory Spec.State Spec.Elf Spec.Statement Spec.Processor Logic.Rules
  Runtime.SetupProof Runtime.RiscV.SetupProof Machine.Survives Machine.SurvivesProof Machine.RiscV.Prepare
  Machine.RiscV.Safe Machine.RiscV.PrepareProof Machine.RiscV.RulesProof Machine.ImageProof Runtime.Layout.

Lemma start_survives {lay : layout} e registers other input n :
  well_loaded e -> has_runtime e = true -> provably_safe (program_of e) ->
  @survives unwatched riscv n (start_state e registers other input).
Proof.
  intros Hloaded Hruntime Hprovable. pose proof (map_segments_intact e other Hloaded) as Hintact.
  apply setup_survives with (base := executable_entry e) (p := program_of e).
  - now apply has_runtime_loaded.
  - reflexivity.
  - intros r a. exact (regions_loaded _ _ r a Hloaded (has_runtime_shadows _ Hruntime)).
  - intros later top h Hpc Hkept Hrep Hinitial.
    apply (Hprovable _ (@safe_rules _ unwatched e _ _ _ None Hruntime ltac:(discriminate))
             n top (registers_of later) h (Hinitial _ eq_refl)
             _ _ Hpc (registers_of_mirrors later)); [|exact Hrep].
    apply (code_intact_later _ _ _ Hintact). intros a Hcode. apply Hkept.
    cbn [start_state state_memory]. now rewrite Hcode.
Qed.

Theorem prepared_survives e p registers other input n :
  well_loaded e -> prepared e = Some p -> provably_safe p ->
  @survives unwatched riscv n (start_state e registers other input).
Proof.
  unfold prepared. intros Hloaded. destruct (orb _ _) eqn:Hruntime; [intros [= <-]|discriminate].
  destruct (Bool.orb_prop _ _ Hruntime) as [Hcore|Hcore]; apply (start_survives _ _ _ _ _ Hloaded Hcore).
Qed.
