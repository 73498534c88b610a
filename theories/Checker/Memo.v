(** Each instruction is fetched and decoded once, however many paths reach it. *)

From Coq Require Import ZArith.
From Crashproof Require Import Logic.Micro Logic.Rules Machine.Lazy.
Local Open Scope Z_scope.

Definition memoized (p : program) : program :=
  let decoded := tabulate (fun a => fetch p (Zpos a)) in
  Program (fun a => match a with Zpos key => look_up key decoded | _ => fetch p a end)
    (core_service p) (image p) (regions p) (ordinary_start p) (answering p) (convention p).
