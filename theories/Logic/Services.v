(** The contracts of what ordinary code may call: the runtime's core, and Linux.
    A service takes three arguments [x], [y] and [z], each below 2^64, and gives one result. *)

From Coq Require Import ZArith.
From Crashproof Require Import Logic.Micro Logic.Heap.
Local Open Scope Z_scope.

Inductive service :=
(** The core. *)
| Check     (** address, size *)
| Mark      (** address, size, how many of these bytes are addressable *)
| Allocate  (** size *)
| Release   (** block *)
| Measure   (** block *)
| Move      (** to, from, size *)
| Copy      (** the same, but different ranges must not overlap *)
| Fill      (** to, byte, size *)
(** Linux. *)
| Read      (** descriptor, buffer, size *)
| Write     (** descriptor, buffer, size *)
| SetThread (** set_tid_address *)
| Protect   (** mprotect: address, size, PROT_READ *)
| Exit.     (** status *)

Definition largest_request : Z := 2 ^ 40.
(** No larger request is granted. The true limit is lower, but a proof that knew it could miss an
    overflow of 32 bits that a larger machine would show. *)
Definition largest_block : Z := 2 ^ 36.
Definition page : Z := 4096.
Definition stack_size : Z := 2 ^ 23.

(** The stack and the heap lie between these two addresses. *)
Definition lowest_address : Z := 2 ^ 32.
Definition highest_address : Z := 2 ^ 56.

Definition may_write (h : heap) (start size : Z) : Prop :=
  owns h start (start + size) writable_cell /\ owns h start (start + size) addressable_cell.

Definition requires (s : service) (x y z : Z) (h : heap) : Prop :=
  match s with
  | Check => owns h x (x + y) addressable_cell
  | Mark => x mod 8 = 0 /\ y mod 8 = 0 /\ z <= y /\ owns h x (x + y) any_cell
  | Allocate => x <= largest_request
  | Release => exists size, blocks h x = Some size /\ owns h x (x + size) writable_cell
  | Measure => exists size, blocks h x = Some size
  | Move => may_write h x z /\ owns h y (y + z) addressable_cell
  | Copy => may_write h x z /\ owns h y (y + z) addressable_cell
            /\ (x = y \/ x + z <= y \/ y + z <= x)
  | Fill => may_write h x z
  | Read => x = 0 /\ owns h y (y + z) writable_cell
  | Write => (x = 1 \/ x = 2) /\ owns h y (y + z) any_cell
  | SetThread => True
  | Protect => x mod page = 0 /\ z = 1 /\ owns h x (x + y + page) writable_cell
  | Exit => x = 0 \/ x = 70 \/ x = 71
  end.

(** A count of at most [size] bytes, or an error number. *)
Definition transferred (size result : Z) : Prop :=
  exists count, -4095 <= count <= size /\ result = count mod modulus.

(** What holds if the service returns. [Allocate] ends the process instead when the memory
    budget is spent, and says nothing about what remains of it. *)
Definition ensures (s : service) (x y z : Z) (h : heap) (result : Z) (after : heap) : Prop :=
  match s with
  | Check | SetThread => after = h
  | Mark => after = mark h x (x + y) (x + z)
  | Allocate =>
      x <= largest_block /\ result mod 16 = 0
      /\ lowest_address <= result /\ result + x < highest_address
      /\ blocks h result = None /\ (forall a, result <= a < result + x -> cells h a = None)
      /\ exists byte, after = allocate h result x byte
  | Release => exists size, blocks h x = Some size /\ after = release h x size
  | Measure => blocks h x = Some result /\ after = h
  | Move | Copy => result = x /\ after = write h x (x + z) (fun a => byte_at h (a - x + y))
  | Fill => result = x /\ after = write h x (x + z) (fun _ => y mod 256)
  | Read => transferred z result /\ exists byte, after = write h y (y + z) byte
  | Write => transferred z result /\ after = h
  | Protect => exists until, until <= x + y + page /\ after = protect h x until
  | Exit => False
  end.
