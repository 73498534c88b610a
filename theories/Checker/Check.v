(** The checker, from the bytes of a program and of its certificate. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Word Logic.Micro Logic.Rules Machine.Prepare.
From Crashproof Require Import Checker.Extension Checker.State Checker.Script Checker.Parse.
From Crashproof Require Import Checker.Memo.

(** The part of the work that needs no certificate. *)
Definition load (elf : list Z) : option program := option_map memoized (prepare elf).

Definition judge (x : extension) (loaded : option program) (certificate : list Z) : verdict :=
  match loaded, parse certificate with
  | Some p, Some s => run_program x p s
  | None, _ => Some (Failure None 1%positive Unloadable)
  | _, None => Some (Failure None 1%positive Unreadable)
  end.

Definition accepts (x : extension) (loaded : option program) (certificate : list Z) : bool :=
  match judge x loaded certificate with None => true | Some _ => false end.

(** Where and why the certificate fails, or [None]. *)
Definition diagnose (x : extension) (elf certificate : list Z) : verdict :=
  judge x (load elf) certificate.

Definition check (x : extension) (elf certificate : list Z) : bool :=
  accepts x (load elf) certificate.

(** * Decoding ahead

    This only saves time later, so nothing rests on where the sweep goes. An address holds the pc in
    its low 32 bits. *)

Definition falls_to (p : program) (a : Z) : Z :=
  match fetch p a with
  | Some (Assign _ _ next | Choose _ next | Load _ _ _ _ next | Store _ _ _ next | Jump _ next _ | System next) => next
  | Some (IfEqual _ _ yes no | IfLess _ _ _ yes no) =>
      if unsigned 32 (yes - a) <=? unsigned 32 (no - a) then yes else no
  | None => unsigned 32 a + 1
  end%Z.

(** The next instruction that has a rule, if it lies within so many steps. *)
Fixpoint following (p : program) (steps : nat) (a : Z) : option Z :=
  match steps with
  | O => None
  | S steps =>
      let next := falls_to p a in
      match fetch p next, unsigned 32 (next - a) with
      | None, _ | _, Z0 => following p steps next
      | _, _ => Some next
      end
  end.

(** Decodes the first [count] instructions of ordinary code. It gives the address after them. *)
Definition read_ahead (loaded : option program) (count : positive) : option Z :=
  match loaded with
  | Some p =>
      let next a := match a with Some a => following p 256 a | None => None end in
      Pos.iter next (Some (ordinary_start p)) count
  | None => None
  end.
