(** Each instruction is fetched and decoded once, however many paths reach it.

    Rocq's VM evaluates a coinductive value when it is first looked at, and keeps the result. So an
    endless tree, with a node for each address, is a table that fills as it is read. *)

From Coq Require Import ZArith.
From Crashproof Require Import Logic.Micro Logic.Rules.
Local Open Scope Z_scope.

Section Tree.
  Context {A : Type}.

  CoInductive delayed := Delayed (value : A).
  CoInductive tree := Node (here : delayed) (even odd : tree).

  Definition delay (f : positive -> A) : delayed := cofix later := Delayed (f xH).

  CoFixpoint tabulate (f : positive -> A) : tree :=
    Node (delay f) (tabulate (fun p => f (xO p))) (tabulate (fun p => f (xI p))).

  Fixpoint look_up (key : positive) (t : tree) : A :=
    let (here, even, odd) := t in
    match key with
    | xH => let (value) := here in value
    | xO key => look_up key even
    | xI key => look_up key odd
    end.
End Tree.

Definition memoized (p : program) : program :=
  let decoded := tabulate (fun a => fetch p (Zpos a)) in
  Program (fun a => match a with Zpos key => look_up key decoded | _ => fetch p a end)
    (core_service p) (image p) (regions p) (ordinary_start p) (answering p) (convention p).
