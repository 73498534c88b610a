(** The judgements in which the core is verified. They are total: every run from a state of the
    given shape ends, and in an outcome that the goal accepts. So one proof of a routine shows both
    that it returns when it should and that it traps when it should.

    The proofs name instructions by their offset in bytes from the start of the code for RISC-V,
    and hold on every host. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Memory Spec.State Runtime.Represents Runtime.Layout Runtime.Host.
Import ListNotations.
Local Open Scope Z_scope.

(** The registers of a service. It changes the last ten alone. *)
Notation registers_of ra gp a0 a1 a2 t0 t1 t2 t3 t4 t5 t6 :=
  [(1, ra); (3, gp); (10, a0); (11, a1); (12, a2);
   (5, t0); (6, t1); (7, t2); (28, t3); (29, t4); (30, t5); (31, t6)].

Section Core.
Context {lay : layout} {on : host}.

(** What stays fixed during a run of the core. *)
Record context := Context {
  origin : memory;           (** the memory at its start *)
  base : Z;
  loaded : holds_core origin base;
  unlisted : Z -> Z;         (** the registers that a listing leaves out *)
  goal : outcome -> Prop
}.

Definition listing : Set := list (Z * Z).

Fixpoint find_listed (others : Z -> Z) (r : listing) (i : Z) : Z :=
  match r with
  | [] => others i
  | (j, x) :: r => if i =? j then x else find_listed others r i
  end.

Definition listed (others : Z -> Z) (r : listing) (i : Z) : Z :=
  if i =? 0 then 0 else find_listed others r i.

(** Changing a register in place keeps the shape of a listing, and so that of a loop's invariant. *)
Fixpoint put (r : listing) (i x : Z) : listing :=
  match r with
  | [] => [(i, x)]
  | (j, y) :: r => if i =? j then (j, x) :: r else (j, y) :: put r i x
  end.

Record matches (c : context) (pc : Z) (r : listing) (m : memory) (s : state) : Prop := {
  matches_pc : state_pc s = pc;
  matches_registers : forall i, get_register s (home i) = listed (unlisted c) r i;
  matches_memory : state_memory s = m;
  matches_evolves : evolves (origin c) m
}.

Definition arrives (c : context) (pc : Z) (r : listing) (m : memory) : Prop :=
  forall s, matches c pc r m s -> eventually host_processor (goal c) (Running s).

(** The same from an offset into the core, with at least one step. *)
Definition runs (c : context) (offset : Z) (r : listing) (m : memory) : Prop :=
  forall s, matches c (base c + place offset) r m s -> progresses host_processor (goal c) s.

Definition readable (c : context) (from until : Z) : Prop :=
  forall a, from <= a < until -> can_read (permission_at (origin c) a) = true.

Definition changeable (c : context) (from until : Z) : Prop :=
  forall a, from <= a < until -> can_write (permission_at (origin c) a) = true.

(** The goal is met if a service returns to [ra] with a result and a memory that satisfy [P]. *)
Definition returns (c : context) (ra gp : Z) (P : Z -> memory -> Prop) : Prop :=
  forall m a0 a1 a2 t0 t1 t2 t3 t4 t5 t6,
    P a0 m -> arrives c ra (registers_of ra gp a0 a1 a2 t0 t1 t2 t3 t4 t5 t6) m.

Definition may_trap (c : context) : Prop := goal c (Crashed Breakpoint).

(** The goal is met at the exit for a spent budget. *)
Definition may_stop (c : context) : Prop := forall r m, arrives c (base c + place 100) r m.
End Core.
