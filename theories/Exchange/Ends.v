(** What is proved of each state of a process that has a specification. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.State Spec.Statement Spec.Output Spec.Specification Spec.Processor
  Logic.Heap Logic.Dialogue.
Import ListNotations.
Local Open Scope Z_scope.

(** Memory keeps the low byte of each number of the input. *)
Definition permits (spec : specification) (input output : list Z) : bool :=
  let input := map (fun b => b mod 256) input in
  match output with
  | 0 :: data => allowed spec input (Accept data)
  | [1] => allowed spec input Refuse
  | _ => false
  end.

(** The process has read [taken] and written [said]. It cannot crash, and it succeeds only with a
    reply that is allowed. Both parts are negations, so their proofs may reason by cases on anything. *)
Definition ends_well (spec : specification) (taken said : list Z) (s : state) : Prop :=
  ~ can_crash riscv s
  /\ forall output rest, succeeds riscv s output rest ->
       ~ ~ exists more, state_input s = more ++ rest /\ permits spec (taken ++ more) (said ++ output) = true.

Definition digits (number first count : Z) : list Z := elements (byte_of number) first (Z.to_nat count).

(** The replies that a specification allows, in the terms of the logic. *)
Definition specified (spec : specification) : replies := {|
  may_accept contents size data first count :=
    0 <= count /\ allowed spec (digits contents 0 size) (Accept (digits data first count)) = true;
  may_refuse contents size := allowed spec (digits contents 0 size) Refuse = true
|}.
