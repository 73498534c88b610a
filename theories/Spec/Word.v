(** Numbers of a fixed width, as plain integers, and finite tables of them.
    Shifts and masks stand in for division, which is ten times slower to run. *)

From Coq Require Import ZArith FMapPositive.
Local Open Scope Z_scope.

(** The low [width] bits of [x], read without and with a sign. *)
Definition unsigned (width x : Z) : Z := Z.land x (Z.ones width).

Definition sign_extend (width x : Z) : Z :=
  let half := Z.shiftl 1 (width - 1) in unsigned width (x + half) - half.

(** Bits [high] down to [low] of [x]: what the manual writes as x[high:low]. *)
Definition field (x high low : Z) : Z := unsigned (high - low + 1) (Z.shiftr x low).

Definition within (from until x : Z) : bool := (from <=? x) && (x <? until).

(** The little-endian number in the [size] bytes from [byte a] on. *)
Fixpoint number_at (byte : Z -> Z) (a : Z) (size : nat) : Z :=
  match size with
  | O => 0
  | S size => byte a + 256 * number_at byte (a + 1) size
  end.

(** The low [size] bytes of [x], least significant first. *)
Fixpoint bytes_of (x : Z) (size : nat) : list Z :=
  match size with
  | O => nil
  | S size => cons (unsigned 8 x) (bytes_of (Z.shiftr x 8) size)
  end.

(** * Tables from integers to integers *)

Definition table : Type := PositiveMap.t Z.

Definition table_key (i : Z) : positive :=
  match i with Z0 => xH | Zpos p => xO p | Zneg p => xI p end.

Definition empty_table : table := PositiveMap.empty Z.
Definition table_find (t : table) (i : Z) : option Z := PositiveMap.find (table_key i) t.
Definition table_add (t : table) (i x : Z) : table := PositiveMap.add (table_key i) x t.

(** Adds the elements of [xs] at [i], [i + 1], and so on. *)
Fixpoint table_add_list (t : table) (i : Z) (xs : list Z) : table :=
  match xs with
  | nil => t
  | cons x rest => table_add_list (table_add t i x) (i + 1) rest
  end.
