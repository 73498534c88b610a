(** Arrays as numbers: the contents of a range of memory, times 32, plus the type of its elements. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Logic.Heap.
Local Open Scope Z_scope.

Inductive width := W1 | W2 | W4 | W8.

Definition width_bytes (w : width) : nat :=
  match w with W1 => 1 | W2 => 2 | W4 => 4 | W8 => 8 end.

Record element := Element { element_signed : bool; element_width : width }.

Definition element_size (e : element) : Z := Z.of_nat (width_bytes (element_width e)).
Definition element_view (e : element) : view := View (element_signed e) (8 * element_size e).
Definition element_tag (e : element) : Z := element_size e + if element_signed e then 16 else 0.

(** Element [k] of an array. *)
Definition item (array k : Z) : Z :=
  let size := array mod 16 in
  wrap (View (Z.odd (array / 16)) (8 * size))
    (little_endian (byte_of (array / 32)) (size * k) (Z.to_nat size)).

(** What a function or a lemma sees of an array: its elements from [first] on. *)
Definition slice (array first : Z) : Z -> Z := fun k => item array (first + k).

(** A ghost array has so many elements of 64 bits. *)
Definition ghost_length : Z := 2 ^ 48.
Definition ghost_element : element := Element true W8.
