(** What a proof may add in Rocq: relations, predicates over memory, and lemmas about them.

    A lemma is data, so that the checker can apply it. Its variables 1, 2, ... are its arguments
    and then its witnesses. [extension_holds] in [Meaning.v] is what its author has to prove. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Logic.Heap Checker.Term Checker.Fact Checker.Resource Checker.Entail.
Import ListNotations.

Record lemma := Statement {
  arity : nat;
  hypotheses : list fact;
  consumes : list resource;
  witnesses : nat;
  conclusions : list fact;
  produces : list resource
}.

Record extension := Extension {
  relations : positive -> list Z -> Prop;
  predicates : positive -> list Z -> heap -> Prop;
  lemmas : list lemma
}.

Definition no_extension : extension := Extension (fun _ _ => False) (fun _ _ _ => False) [].

Definition lemma_effect (next : var) (l : lemma) (args : list term) (taken : list resource)
    : option effect :=
  require Nat.eqb (length args) (arity l) && forallb (scoped next) args in
  let? goals := resources_entail taken (map (substitute_resource 1%positive args) (consumes l)) in
  let all := args ++ fresh_terms next (witnesses l) in
  Some (Effect (goals ++ map (substitute_fact 1%positive args) (hypotheses l)) (witnesses l)
          (map (substitute_fact 1%positive all) (conclusions l))
          (Some (map (substitute_resource 1%positive all) (produces l)))).
