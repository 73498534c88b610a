(** Symbolic memory: a list of separately owned resources.

    An object is a range of addresses with notes, each of which says one thing about every byte of
    a part of that range. A note is only knowledge: it may be dropped or narrowed at any time, and a
    write erases the notes that it might touch. A saved register and the contents of a whole buffer
    are the same kind of note, the digits of a number in base 256. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Checker.Term Checker.Fact.
Import ListNotations.
Local Open Scope Z_scope.

(** What a note says of the byte at address [a]. *)
Inductive saying :=
| Addressable
| Image (origin : term)            (** it is the byte that the loader put at [a - origin] *)
| Filled (byte : term)             (** it is [byte] modulo 256 *)
| Contents (number origin : term)  (** it is byte [a - origin] of [number] *)
| Nonzero.

Record note := Note { from : term; until : term; says : saying }.

Record object := Object { start : term; stop : term; mutable : bool; notes : list note }.

Inductive resource :=
| Bytes (o : object)
| Block (first size : term)  (** the right to free a heap block *)
| Predicate (id : positive) (args : list term).

Definition slot : Set := positive.
Definition slots : Set := list (slot * resource).

(** What a rule, an access or a service does. It may name [fresh] new variables. It replaces the
    resources that it took by [leaves], or with [None] gives them back unchanged. *)
Record effect := Effect {
  needs : list fact;
  fresh : nat;
  gives : list fact;
  leaves : option (list resource)
}.

Definition with_notes (o : object) (kept : list note) : object :=
  Object (start o) (stop o) (mutable o) kept.

Definition value_note (address : term) (size : Z) (x : term) : note :=
  Note address (plus address size) (Contents x address).

Definition is_addressable (n : note) : bool :=
  match says n with Addressable => true | _ => false end.

Definition saying_terms (s : saying) : list term :=
  match s with
  | Addressable | Nonzero => []
  | Image t | Filled t => [t]
  | Contents number origin => [number; origin]
  end.

Definition note_scoped (next : var) (n : note) : bool :=
  scoped next (from n) && scoped next (until n) && forallb (scoped next) (saying_terms (says n)).

Definition resource_scoped (next : var) (r : resource) : bool :=
  match r with
  | Bytes o => scoped next (start o) && scoped next (stop o) && forallb (note_scoped next) (notes o)
  | Block first size => scoped next first && scoped next size
  | Predicate _ args => forallb (scoped next) args
  end.

Definition map_note (f : term -> term) (n : note) : note :=
  Note (f (from n)) (f (until n))
    match says n with
    | Addressable => Addressable
    | Image origin => Image (f origin)
    | Filled byte => Filled (f byte)
    | Contents number origin => Contents (f number) (f origin)
    | Nonzero => Nonzero
    end.

Definition substitute_resource (base : var) (args : list term) (r : resource) : resource :=
  let go := substitute base args in
  match r with
  | Bytes o => Bytes (Object (go (start o)) (go (stop o)) (mutable o) (map (map_note go) (notes o)))
  | Block first size => Block (go first) (go size)
  | Predicate id terms => Predicate id (map go terms)
  end.

(** Removes the first resource in a slot. *)
Fixpoint take (s : slot) (memory : slots) : option (resource * slots) :=
  match memory with
  | [] => None
  | (other, r) :: rest =>
      if Pos.eqb s other then Some (r, rest) else
      let? (found, rest) := take s rest in Some (found, (other, r) :: rest)
  end.

Fixpoint take_all (wanted : list slot) (memory : slots) : option (list resource * slots) :=
  match wanted with
  | [] => Some ([], memory)
  | s :: wanted =>
      let? (r, rest) := take s memory in
      let? (others, rest) := take_all wanted rest in
      Some (r :: others, rest)
  end.
