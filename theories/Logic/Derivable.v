(** The [safe] that says no more than the rules do: for so many steps, one of them applies.

    It needs no machine, so it has a meaning between the micro-operations of one instruction. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Services Logic.Abi Logic.Rules.
Local Open Scope Z_scope.

Definition continuation : Type := Z -> registers -> heap -> Prop.

(** A rule may assume that the state is well formed, and reason by cases. *)
Definition granted (regs : registers) (h : heap) (P : Prop) : Prop := well_formed regs h -> ~ ~ P.

Section Program.
Variable p : program.

(** The service may be called, and whatever it returns meets [next]. *)
Definition uses (s : service) (keeps : register -> Prop) (next : registers -> heap -> Prop)
    (regs : registers) (h : heap) : Prop :=
  called s regs h
  /\ forall later after, (forall r, keeps r -> later r = regs r) ->
       returned s regs h (later (result_register (convention p))) after -> next later after.

Definition uses_linux (next : registers -> heap -> Prop) (regs : registers) (h : heap) : Prop :=
  exists s, system_service (convention p) (regs number_register) = Some s
    /\ uses s (system_keeps (convention p)) next regs h.

Definition uses_core (next : continuation) : continuation := fun pc regs h =>
  let back := regs (core_link (convention p)) in
  exists s, core_service p pc = Some s /\ may_return (convention p) back
    /\ uses s (fun r => In r (callee_saved (convention p))) (next back) regs h.

Definition executes (next : continuation) : continuation := fun pc regs h =>
  match fetch p pc with
  | Some (Assign r e onwards) => next onwards (assign regs r (compute regs e)) h
  | Some (Choose r onwards) => forall x, next onwards (assign regs r x) h
  | Some (Load r sign size e onwards) =>
      let a := compute regs e mod modulus in
      let loaded := wrap (View sign (8 * size)) (little_endian (byte_at h) a (Z.to_nat size)) in
      owns h a (a + size) any_cell /\ next onwards (assign regs r loaded) h
  | Some (Store size e stored onwards) =>
      let a := compute regs e mod modulus in
      owns h a (a + size) writable_cell
      /\ next onwards regs (write h a (a + size) (fun b => byte_of (compute regs stored) (b - a)))
  | Some (IfEqual a b yes no) =>
      next (if compute regs a mod modulus =? compute regs b mod modulus then yes else no) regs h
  | Some (IfLess sign a b yes no) =>
      let read e := wrap (View sign 64) (compute regs e) in
      next (if read a <? read b then yes else no) regs h
  | Some (Jump link back target) => next (compute regs target mod modulus) (assign regs link back) h
  | Some (System onwards) => uses_linux (next onwards) regs h
  | None => False
  end.

Fixpoint derivable (n : nat) : continuation := fun pc regs h =>
  match n with
  | O => True
  | S n => granted regs h (executes (derivable n) pc regs h \/ uses_core (derivable n) pc regs h)
  end.
End Program.
