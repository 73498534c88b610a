(** What a specification of a format is. A file of [specs/] defines one, and needs no other module. *)

From Coq Require Import ZArith Bool List.
Import ListNotations.
Local Open Scope Z_scope.

(** What a program makes of an input. Inputs and data are lists of bytes. *)
Inductive reply := Accept (data : list Z) | Refuse.

Record specification := Specification {
  (** The reply that the standard demands. *)
  expected : list Z -> reply;
  (** Each is a reason to allow some other replies too. *)
  tolerances : list (list Z -> reply -> bool);
  (** Inputs on which the program must really give these replies. *)
  examples : list (list Z * reply)
}.

Definition same_reply (a b : reply) : bool :=
  match a, b with
  | Accept x, Accept y => if list_eq_dec Z.eq_dec x y then true else false
  | Refuse, Refuse => true
  | _, _ => false
  end.

Definition allowed (spec : specification) (input : list Z) (r : reply) : bool :=
  same_reply r (expected spec input) || existsb (fun tolerates => tolerates input r) (tolerances spec).

(** A reply on standard output: the byte 0 and then the data, or the byte 1 alone. *)
Definition spelled (r : reply) : list Z :=
  match r with Accept data => 0 :: data | Refuse => [1] end.
