(** What the logic's rules say of a whole block. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Rules Logic.Derivable Machine.X86.Block.
Import ListNotations.
Local Open Scope Z_scope.

(** The block that [nodes] lays out. *)
Definition padded (b : block) : block := match b with Goto _ => Put scratch (Const 0) b | _ => b end.

Fixpoint avoids_linux (b : block) : Prop :=
  match b with
  | Put _ _ rest | Pick _ rest | Get _ _ _ _ rest | Write _ _ _ rest => avoids_linux rest
  | WhenEqual _ _ yes no | WhenLess _ _ _ yes no => avoids_linux yes /\ avoids_linux no
  | CallLinux _ => False
  | Transfer _ _ _ | Goto _ | Stop => True
  end.

Section Program.
Variable p : program.

(** The program has these nodes, from the address [here] on. *)
Fixpoint placed (here : Z) (all : list (option micro)) : Prop :=
  match all with
  | [] => True
  | first :: rest => fetch p here = first /\ placed (here + stride) rest
  end.

(** A rule applies to each node on the way through the block, which leaves in a state that meets [post]. *)
Fixpoint follows (b : block) (post : continuation) (regs : registers) (h : heap) : Prop :=
  granted regs h
    match b with
    | Put r e rest => follows rest post (assign regs r (compute regs e)) h
    | Pick r rest => forall x, follows rest post (assign regs r x) h
    | Get r sign size e rest =>
        let a := compute regs e mod modulus in
        let loaded := wrap (View sign (8 * size)) (little_endian (byte_at h) a (Z.to_nat size)) in
        owns h a (a + size) any_cell /\ follows rest post (assign regs r loaded) h
    | Write size e stored rest =>
        let a := compute regs e mod modulus in
        owns h a (a + size) writable_cell
        /\ follows rest post regs (write h a (a + size) (fun b => byte_of (compute regs stored) (b - a)))
    | WhenEqual x y yes no =>
        if compute regs x mod modulus =? compute regs y mod modulus
        then follows yes post regs h else follows no post regs h
    | WhenLess sign x y yes no =>
        if wrap (View sign 64) (compute regs x) <? wrap (View sign 64) (compute regs y)
        then follows yes post regs h else follows no post regs h
    | CallLinux rest => uses_linux p (follows rest post) regs h
    | Transfer link back target => post (compute regs target mod modulus) (assign regs link back) h
    | Goto address => post address regs h
    | Stop => False
    end.
End Program.
