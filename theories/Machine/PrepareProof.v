(** A prepared program has no dialogue. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Elf Logic.Rules Machine.Prepare.

Lemma prepare_plain elf p : prepare elf = Some p -> answering p = None.
Proof.
  unfold prepare, RiscV.Prepare.prepared, X86.Prepare.prepared.
  destruct (load_elf elf) as [e|]; [|discriminate].
  destruct (Z.eqb (machine_of _) _); [destruct (andb _ _)|destruct (orb _ _)]; now intros [= <-].
Qed.
