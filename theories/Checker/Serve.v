(** The contracts of [Logic/Services.v], on symbolic memory.

    Arguments are terms modulo 2^64. No hint reduces them: an address or size that fits in an
    object is already exact. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Logic.Micro Logic.Services.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Notes.
From Crashproof Require Import Checker.Access.
Import ListNotations.
Local Open Scope Z_scope.

(** How the ranges of a [Copy] inside one object lie. *)
Inductive order := Identical | Before | Behind.

(** What the certificate says of a call, beside the resources that it takes. *)
Record usage := Usage {
  marks : list nat;  (** the addressable note of each checked range, the destination first *)
  written : window;
  ordered : order
}.

(** An effect, and the result if it is known. *)
Definition served : Set := option (effect * option term).

Definition checked_range (o : object) (index : nat) (first size : term) : option (list fact) :=
  let? n := nth_error (notes o) index in
  require is_addressable n in
  Some (in_note n first (add first size)).

Definition serve_check (x y : term) (taken : list resource) (u : usage) : served :=
  match taken, marks u with
  | [], _ => Some (Effect [Eq y] 0 [] None, None)
  | [Bytes o], [index] =>
      let? goals := checked_range o index x y in Some (Effect (Ge y :: goals) 0 [] None, None)
  | _, _ => None
  end.

Definition serve_mark (x y z : term) (taken : list resource) : served :=
  require divisible 8 x && divisible 8 y in
  match taken with
  | [Bytes o] =>
      let after := add_addressable x (add x z) (erase_marks o x (add x y)) in
      Some (Effect ([Ge z; le z y] ++ in_object o x (add x y)) 0 []
                   (Some [Bytes (with_notes o after)]), None)
  | _ => None
  end.

(** The bound on the size is told only to a call with a mark, which it uses for nothing else. So the
    facts of a certificate that does not ask keep their numbers. *)
Definition serve_allocate (next : var) (x : term) (taken : list resource) (u : usage) : served :=
  let first := scale 16 (variable next) in
  let last := add first x in
  let bound := match marks u with [] => [] | _ => [le x (constant largest_block)] end in
  match taken with
  | [] =>
      Some (Effect (between 0 x largest_request) 1
              (le (constant lowest_address) first :: le last (constant (highest_address - 1)) :: bound)
              (Some [Bytes (Object first last true [Note first last Addressable]); Block first x]),
            Some first)
  | _ => None
  end.

Definition serve_release (x : term) (taken : list resource) : served :=
  match taken with
  | [Bytes o; Block first size] =>
      require mutable o in
      Some (Effect (equal x first :: in_object o first (add first size)) 0 [] (Some []), None)
  | _ => None
  end.

Definition serve_measure (x : term) (taken : list resource) : served :=
  match taken with
  | [Block first size] => Some (Effect [equal x first] 0 [] None, Some size)
  | _ => None
  end.

(** What a copy of [z] bytes from [y] in [origin] to [x] in [o] needs, and [o] afterwards. *)
Definition copied (o origin : object) (x y z : term) (u : usage) : option (list fact * object) :=
  match marks u with
  | [to_index; from_index] =>
      let? to_goals := checked_range o to_index x z in
      let? from_goals := checked_range origin from_index y z in
      let? (goals, kept) := overwrite o x (add x z) (written u) in
      let copies := flat_map (moved (sub x y)) (flat_map (within origin y (add y z)) (notes origin)) in
      Some (Ge z :: to_goals ++ from_goals ++ goals ++ in_object origin y (add y z),
            with_notes o (copies ++ kept))
  | _ => None
  end.

Definition no_overlap (x y z : term) (how : order) : fact :=
  match how with Identical => equal x y | Before => le (add x z) y | Behind => le (add y z) x end.

Definition serve_move (may_overlap : bool) (x y z : term) (taken : list resource) (u : usage)
    : served :=
  match taken with
  | [] => Some (Effect [Eq z] 0 [] None, Some x)
  | [Bytes o] =>
      let? (goals, after) := copied o o x y z u in
      let apart := if may_overlap then [] else [no_overlap x y z (ordered u)] in
      Some (Effect (goals ++ apart) 0 [] (Some [Bytes after]), Some x)
  | [Bytes o; Bytes origin] =>
      let? (goals, after) := copied o origin x y z u in
      Some (Effect goals 0 [] (Some [Bytes after; Bytes origin]), Some x)
  | _ => None
  end.

Definition serve_fill (x : term) (byte : option term) (z : term) (taken : list resource)
    (u : usage) : served :=
  match taken, marks u with
  | [], _ => Some (Effect [Eq z] 0 [] None, Some x)
  | [Bytes o], [index] =>
      let? checks := checked_range o index x z in
      let? (goals, kept) := overwrite o x (add x z) (written u) in
      let added := match byte with Some b => part x (add x z) (Filled b) | None => [] end in
      Some (Effect (Ge z :: checks ++ goals) 0 [] (Some [Bytes (with_notes o (added ++ kept))]),
            Some x)
  | _, _ => None
  end.

Definition count_facts (next : var) (size : term) : list fact :=
  [Ge (plus (variable next) 4095); le (variable next) size].

Definition serve_read (next : var) (x y z : term) (taken : list resource) (u : usage) : served :=
  match taken with
  | [Bytes o] =>
      let? (goals, kept) := overwrite o y (add y z) (written u) in
      Some (Effect (Eq x :: Ge z :: goals) 1 (count_facts next z) (Some [Bytes (with_notes o kept)]),
            Some (variable next))
  | _ => None
  end.

Definition serve_write (next : var) (x y z : term) (taken : list resource) : served :=
  match taken with
  | [Bytes o] =>
      Some (Effect (between 1 x 2 ++ Ge z :: in_object o y (add y z)) 1 (count_facts next z) None,
            Some (variable next))
  | _ => None
  end.

(** Of the object, only one addressable note is kept, as an object that cannot be written. Further
    marks name other notes to keep, each of the same range. *)
Definition serve_protect (x y z : term) (taken : list resource) (u : usage) : served :=
  match taken, marks u with
  | [Bytes o], index :: others =>
      let? n := nth_error (notes o) index in
      require divisible page x && mutable o && is_addressable n in
      let same_range m := term_eqb (from m) (from n) && term_eqb (until m) (until n) in
      let kept := filter same_range (map (fun other => nth other (notes o) n) others) in
      Some (Effect (equal z (constant 1) :: Ge y :: in_object o x (plus (add x y) page)) 0 []
                   (Some [Bytes (Object (from n) (until n) false (kept ++ [n]))]), None)
  | _, _ => None
  end.

(** [x], [y] and [z] are the arguments, where they are known. *)
Definition service_effect (next : var) (s : service) (x y z : option term)
    (taken : list resource) (u : usage) : served :=
  match s, x, y, z with
  | Check, Some x, Some y, _ => serve_check x y taken u
  | Mark, Some x, Some y, Some z => serve_mark x y z taken
  | Allocate, Some x, _, _ => serve_allocate next x taken u
  | Release, Some x, _, _ => serve_release x taken
  | Measure, Some x, _, _ => serve_measure x taken
  | Move, Some x, Some y, Some z => serve_move true x y z taken u
  | Copy, Some x, Some y, Some z => serve_move false x y z taken u
  | Fill, Some x, _, Some z => serve_fill x y z taken u
  | Read, Some x, Some y, Some z => serve_read next x y z taken u
  | Write, Some x, Some y, Some z => serve_write next x y z taken
  | Protect, Some x, Some y, Some z => serve_protect x y z taken u
  | SetThread, _, _, _ => Some (Effect [] 0 [] None, None)
  | _, _, _, _ => None
  end.
