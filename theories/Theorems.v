(** What crashproof proves, once and for all. Start here.

    To believe a result, read [no_crash] in [Spec/Statement.v] and the models of RISC-V, x86-64 and
    Linux in that folder. Everything else stands between that statement and the theorem below, and Rocq
    has checked it. The prover that writes certificates is not trusted at all. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Statement Machine.Adequacy.
From Crashproof Require Import Checker.Extension Checker.Meaning Checker.Check Checker.CheckProof.
From Crashproof Require Import Library.Inferred Library.InferredProof.

(** If the checker accepts a certificate for a file, then the file cannot crash.

    [elf] and [certificate] are the bytes of the two files. [check] is an ordinary function, so the
    theorem about one program is this one, applied to an evaluation that gives [true]. The
    certificate does not occur in the conclusion: a wrong one can only be rejected.

    [x] holds the relations, predicates and lemmas that a proof adds in Rocq. Its author proves the
    lemmas, as [extension_holds x]. They do not occur in the conclusion either.

    The proof has two halves, which meet at the rules of [Logic/Rules.v]. [Checker/] shows that an
    accepted certificate derives safety from those rules. [Machine/] and [Runtime/] show that the
    model, running the sanitizer's core, obeys them. *)
Theorem check_sound : forall (x : extension) (elf certificate : list Z),
  extension_holds x -> check x elf certificate = true -> no_crash elf.
Proof.
  intros x elf certificate Extension Accepted.
  destruct (check_provably_safe x elf certificate Extension Accepted) as (p & Prepared & Safe).
  exact (adequacy elf p Prepared Safe).
Qed.

(** An automatic proof adds nothing, so it owes nothing. *)
Theorem no_extension_holds : extension_holds no_extension.
Proof. constructor. Qed.

(** A claim uses the theorem in this shape, so that Rocq can load the file before the certificate
    exists. [evidence] holds all that is particular to one proof. The predicates that the certificate
    defines for itself join the extension, and nobody owes a proof for them. *)
Inductive evidence (loaded : option Rules.program) (certificate : list Z) : Prop :=
| Evidence (x : extension) :
    extension_holds x -> accepts (extended x certificate) loaded certificate = true ->
    evidence loaded certificate.

Theorem evidence_sound : forall elf loaded certificate,
  loaded = load elf -> evidence loaded certificate -> no_crash elf.
Proof.
  intros elf loaded certificate -> [x Extension Accepted].
  exact (check_sound _ elf certificate (extended_holds x certificate Extension) Accepted).
Qed.
