(** What the logic proves of a program holds of the file on the machine: a process that survives
    every number of steps cannot crash. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Elf Spec.Processor Spec.Statement Logic.Rules Machine.Survives
  Machine.SurvivesProof Machine.ImageProof Machine.Prepare.
From Crashproof Require Machine.RiscV.Adequacy Machine.X86.Adequacy.

Theorem adequacy : forall elf p, prepare elf = Some p -> provably_safe p -> no_crash elf.
Proof.
  unfold prepare, no_crash. intros elf p Hprepare Hprovable.
  destruct (load_elf elf) as [e|] eqn:Hload; [apply load_elf_well_loaded in Hload|discriminate].
  exists e. split; [reflexivity|]. intros registers other input _.
  apply (@survives_no_crash unwatched); [easy|]. intros n. unfold processor_of. destruct (Z.eqb _ _).
  - exact (X86.Adequacy.prepared_survives _ _ _ _ _ _ Hload Hprepare Hprovable).
  - exact (RiscV.Adequacy.prepared_survives _ _ _ _ _ _ Hload Hprepare Hprovable).
Qed.
