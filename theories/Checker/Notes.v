(** Cutting and joining notes.

    These functions compare addresses by their spelling, and drop a note where that does not settle
    it. A certificate keeps such a note by narrowing it first, with a proof. All of them are used on
    a window with [start o <= low <= high <= stop o]. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource.
Import ListNotations.
Local Open Scope Z_scope.

Definition part (first last : term) (s : saying) : list note :=
  if at_most last first then [] else [Note first last s].

(** The note begins at or before a point of the object; it ends at or after one. *)
Definition begins_by (o : object) (n : note) (point : term) : bool :=
  if at_most (from n) point then true else term_eqb (from n) (start o).
Definition lasts_to (o : object) (n : note) (point : term) : bool :=
  if at_most point (until n) then true else term_eqb (until n) (stop o).

(** What a note says outside the window. *)
Definition outside (o : object) (low high : term) (n : note) : list note :=
  if at_most (until n) low then [n] else
  if at_most high (from n) then [n] else
  (if lasts_to o n low then part (from n) low (says n) else [])
  ++ (if begins_by o n high then part high (until n) (says n) else []).

(** What a note says inside the window. *)
Definition within (o : object) (low high : term) (n : note) : list note :=
  let first := if begins_by o n low then Some low
               else if at_most low (from n) || term_eqb low (start o) then Some (from n) else None in
  let last := if lasts_to o n high then Some high
              else if at_most (until n) high || term_eqb high (stop o) then Some (until n) else None in
  match first, last with Some first, Some last => part first last (says n) | _, _ => [] end.

(** The notes after the window's values change, and after its addressability does. *)
Definition erase_values (o : object) (low high : term) : list note :=
  flat_map (fun n => if is_addressable n then [n] else outside o low high n) (notes o).
Definition erase_marks (o : object) (low high : term) : list note :=
  flat_map (fun n => if is_addressable n then outside o low high n else [n]) (notes o).

(** Adds an addressable range, joined with those that it touches. It goes last, because the
    notes that change most are looked for most. *)
Fixpoint add_addressable (first last : term) (others : list note) : list note :=
  match others with
  | [] => part first last Addressable
  | n :: others =>
      if is_addressable n then
        if term_eqb (until n) first then add_addressable (from n) last others else
        if term_eqb (from n) last then add_addressable first (until n) others else
        n :: add_addressable first last others
      else n :: add_addressable first last others
  end.

(** What a note says of a copy of its bytes, [distance] further on. *)
Definition moved (distance : term) (n : note) : list note :=
  let at_copy s := [Note (add (from n) distance) (add (until n) distance) s] in
  match says n with
  | Addressable => []
  | Image origin => at_copy (Image (add origin distance))
  | Filled byte => at_copy (Filled byte)
  | Contents number origin => at_copy (Contents number (add origin distance))
  | Nonzero => at_copy Nonzero
  end.

(** Drops the notes at the ascending positions [dropped], counting from [index]. *)
Fixpoint drop_from (index : nat) (dropped : list nat) (all : list note) : list note :=
  match all, dropped with
  | n :: rest, next :: later =>
      if Nat.eqb index next then drop_from (S index) later rest
      else n :: drop_from (S index) dropped rest
  | _, _ => all
  end.
Definition drop_notes : list nat -> list note -> list note := drop_from O.

(** [first, last) lies in a note; it lies in an object. *)
Definition in_note (n : note) (first last : term) : list fact :=
  [le (from n) first; le last (until n)].
Definition in_object (o : object) (first last : term) : list fact :=
  [le (start o) first; le last (stop o)].
