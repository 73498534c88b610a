(** The checker, from the bytes of a program and of its certificate. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Machine.Prepare.
From Crashproof Require Import Checker.Extension Checker.State Checker.Script Checker.Parse.

(** Where and why the certificate fails, or [None]. *)
Definition diagnose (x : extension) (elf certificate : list Z) : verdict :=
  match prepare elf, parse certificate with
  | Some p, Some s => run_program x p s
  | None, _ => Some (Failure None 1%positive Unloadable)
  | _, None => Some (Failure None 1%positive Unreadable)
  end.

Definition check (x : extension) (elf certificate : list Z) : bool :=
  match diagnose x elf certificate with None => true | Some _ => false end.
