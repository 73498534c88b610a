(** What the logic proves of a program holds of the file on the machine.

    The loader puts the segments in memory, the core's set-up turns them and a fresh stack into the
    logic's initial heap, and from there [safe] obeys the rules. A process that survives every
    number of steps cannot crash. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Memory Spec.State Spec.Elf Spec.Statement Logic.Rules
  Runtime.SetupProof Machine.Survives Machine.SurvivesProof Machine.Prepare Machine.Safe
  Machine.PrepareProof Machine.RulesProof Runtime.Layout.

Lemma start_survives {lay : layout} e registers other input n :
  well_loaded e -> has_runtime e = true -> provably_safe (program_of e) ->
  @survives unwatched n (start_state e registers other input).
Proof.
  intros Hloaded Hruntime Hprovable. pose proof (map_segments_intact e other Hloaded) as Hintact.
  apply setup_survives with (base := executable_entry e) (p := program_of e).
  - now apply has_runtime_loaded.
  - reflexivity.
  - intros r a. now apply regions_loaded.
  - intros later top h Hpc Hkept Hrep Hinitial.
    apply (Hprovable _ (@safe_rules _ unwatched e _ _ _ None Hruntime ltac:(discriminate))
             n top (registers_of later) h (Hinitial _ eq_refl)
             _ _ Hpc (registers_of_mirrors later)); [|exact Hrep].
    apply (code_intact_later _ _ _ Hintact). intros a Hcode. apply Hkept.
    cbn [start_state state_memory]. now rewrite Hcode.
Qed.

Theorem adequacy : forall elf p, prepare elf = Some p -> provably_safe p -> no_crash elf.
Proof.
  unfold prepare, no_crash. intros elf p Hprepare Hprovable.
  destruct (load_elf elf) as [e|] eqn:Hload; [|discriminate].
  destruct (orb _ _) eqn:Hruntime; [|discriminate]. injection Hprepare as <-.
  exists e. split; [reflexivity|]. intros registers other input _.
  apply (@survives_no_crash unwatched); [easy|]. intros n. apply load_elf_well_loaded in Hload.
  now destruct (Bool.orb_prop _ _ Hruntime) as [Hcore|Hcore]; apply (start_survives _ _ _ _ _ Hload Hcore).
Qed.
