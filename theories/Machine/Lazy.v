(** Functions that are computed once for each argument.

    Rocq's VM evaluates a coinductive value when it is first looked at, and keeps the result. So an
    endless tree, with a node for each argument, is a table that fills as it is read. *)

From Coq Require Import ZArith.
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

(** The same function. It keeps its values above [base], and a key is short if it lies near. *)
Definition remembered {A : Type} (base : Z) (f : Z -> A) : Z -> A :=
  let table := tabulate (fun key => f (base + Zpos key)) in
  fun a => match a - base with Zpos key => look_up key table | _ => f a end.
