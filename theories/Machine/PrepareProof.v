(** A prepared program has no dialogue. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Elf Logic.Rules Machine.Prepare.

Lemma prepare_plain elf p : prepare elf = Some p -> answering p = None.
Proof.
  unfold prepare, RiscV.Prepare.prepared. destruct (load_elf elf) as [e|]; [|discriminate].
  destruct (Z.eqb _ _); [discriminate|]. destruct (orb _ _); now intros [= <-].
Qed.
