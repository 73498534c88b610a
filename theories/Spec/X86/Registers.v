(** Where a state keeps the registers of x86-64. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Word Spec.State Spec.X86.Instruction.
Local Open Scope Z_scope.

(** * General registers *)

Definition get_general (s : state) (r : Z) : Z := get_register s (1 + r).
Definition set_general (s : state) (r x : Z) : state := set_register s (1 + r) x.

(** [old], with its [width] bits from bit [low] on replaced by the low bits of [x]. *)
Definition splice (old low width x : Z) : Z :=
  old + Z.shiftl (unsigned width x - unsigned width (Z.shiftr old low)) low.

(** A write of 32 bits clears the high half. A narrower one keeps the other bits. *)
Definition set_low (s : state) (width r x : Z) : state :=
  set_general s r (if width <? 32 then splice (get_general s r) 0 width x else unsigned width x).

(** * Flags

    No instruction of the model reads the auxiliary carry, or reads or changes a control flag. *)

Record flags := Flags { carry : bool; parity : bool; zero : bool; negative : bool; overflow : bool }.

(** The flags have their places in RFLAGS. *)
Definition flags_of (x : Z) : flags :=
  Flags (Z.testbit x 0) (Z.testbit x 2) (Z.testbit x 6) (Z.testbit x 7) (Z.testbit x 11).

Definition rflags (f : flags) : Z :=
  Z.b2z (carry f) + 0x4 * Z.b2z (parity f) + 0x40 * Z.b2z (zero f) + 0x80 * Z.b2z (negative f)
  + 0x800 * Z.b2z (overflow f).

Definition get_flags (s : state) : flags := flags_of (get_register s 17).
Definition set_flags (s : state) (f : flags) : state := set_register s 17 (rflags f).

(** * The bases of the two segments that have one *)

Definition base_place (g : segment_register) : Z := match g with FS => 18 | GS => 19 end.
Definition get_base (s : state) (g : segment_register) : Z := get_register s (base_place g).
Definition set_base (s : state) (g : segment_register) (x : Z) : state := set_register s (base_place g) x.

(** * Vector registers, as their low and high 64 bits *)

Definition get_vector (s : state) (v : Z) : Z * Z :=
  (get_register s (32 + 2 * v), get_register s (33 + 2 * v)).

Definition set_vector (s : state) (v : Z) (x : Z * Z) : state :=
  set_register (set_register s (32 + 2 * v) (fst x)) (33 + 2 * v) (snd x).
