(** The statement of a lemma, in a form that has two readings: as facts for the checker, and as the
    proposition that a person would write. [reading] computes to the latter, so its author proves a
    lemma about integers and functions, and never sees a term. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Heap Logic.Separation.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension Library.Functions.
Import ListNotations.
Local Open Scope Z_scope.

Inductive linear :=
| Name (position : nat)
| Number (z : Z)
| Plus (a b : linear)
| Minus (a b : linear)
| Times (k : Z) (a : linear).

Inductive order := Below | AtMost | Above | AtLeast | Same | Different.
Record comparison := Comparison { relating : order; one_side : linear; other_side : linear }.

(** Names are the lemma's arguments, then the [bound] ones, then the result of each call. *)
Record clause := Clause {
  bound : nat;
  calls : list (positive * list linear);
  premises : list comparison;
  conclusion : comparison
}.

(** What a lemma needs or gives: clauses, and predicates over memory. *)
Record condition := Condition { clauses : list clause; holding : list (positive * list linear) }.

(** * As propositions *)

Fixpoint number_of (names : list Z) (e : linear) : Z :=
  match e with
  | Name n => nth n names 0
  | Number z => z
  | Plus a b => number_of names a + number_of names b
  | Minus a b => number_of names a - number_of names b
  | Times k a => k * number_of names a
  end.

Definition compares (names : list Z) (c : comparison) : Prop :=
  let a := number_of names (one_side c) in
  let b := number_of names (other_side c) in
  match relating c with
  | Below => a < b | AtMost => a <= b | Above => a > b | AtLeast => a >= b
  | Same => a = b | Different => a <> b
  end.

Fixpoint for_all (count : nat) (P : list Z -> Prop) : Prop :=
  match count with O => P [] | S count => forall z, for_all count (fun rest => P (z :: rest)) end.

Definition implying (needed : list Prop) (given : Prop) : Prop := fold_right (fun P Q : Prop => P -> Q) given needed.

Fixpoint conjunction (all : list Prop) : Prop :=
  match all with [] => True | [P] => P | P :: rest => P /\ conjunction rest end.

Fixpoint with_results (F : functions) (names : list Z) (all : list (positive * list linear)) : list Z :=
  match all with
  | [] => names
  | (id, operands) :: rest => with_results F (names ++ [result_of F id (map (number_of names) operands)]) rest
  end.

Definition clause_reading (F : functions) (args : list Z) (c : clause) : Prop :=
  for_all (bound c) (fun values =>
    let names := with_results F (args ++ values) (calls c) in
    implying (map (compares names) (premises c)) (compares names (conclusion c))).

Section Reading.
  Context (F : functions) (P : positive -> list Z -> heap -> Prop).

  Definition held (args : list Z) (c : condition) : heap -> Prop :=
    star_all (map (fun '(id, operands) => P id (map (number_of args) operands)) (holding c)).

  Definition reading (arity : nat) (needed given : condition) : Prop :=
    for_all arity (fun args =>
      let results := conjunction (map (clause_reading F args) (clauses given)) in
      implying (map (clause_reading F args) (clauses needed))
        match holding needed, holding given with
        | [], [] => results
        | _, _ => forall h, held args needed h -> results /\ held args given h
        end).
End Reading.

(** * As facts *)

(** Of the first [count] variables. *)
Fixpoint term_of (count : nat) (e : linear) : term :=
  match e with
  | Name n => if Nat.ltb n count then at_position n else constant 0
  | Number z => constant z
  | Plus a b => add (term_of count a) (term_of count b)
  | Minus a b => sub (term_of count a) (term_of count b)
  | Times k a => scale k (term_of count a)
  end.

Definition negated (c : comparison) : comparison :=
  Comparison
    match relating c with
    | Below => AtLeast | AtMost => Above | Above => AtMost | AtLeast => Below
    | Same => Different | Different => Same
    end (one_side c) (other_side c).

Definition fact_of (count : nat) (c : comparison) : fact :=
  let a := term_of count (one_side c) in
  let b := term_of count (other_side c) in
  match relating c with
  | Below => le (plus a 1) b | AtMost => le a b | Above => le (plus b 1) a | AtLeast => le b a
  | Same => equal a b | Different => Ne (sub a b)
  end.

Fixpoint call_facts (count : nat) (all : list (positive * list linear)) : list fact :=
  match all with
  | [] => []
  | (id, operands) :: rest => yields id (map (term_of count) operands) (at_position count) :: call_facts (S count) rest
  end.

Definition clause_fact (arity : nat) (c : clause) : fact :=
  let count := (arity + bound c + length (calls c))%nat in
  Never (from_position 0 arity) (bound c + length (calls c))
    (call_facts (arity + bound c) (calls c) ++ map (fact_of count) (premises c ++ [negated (conclusion c)])).

Definition stated (arity : nat) (needed given : condition) : lemma :=
  let facts c := map (clause_fact arity) (clauses c) in
  let resources c := map (fun '(id, operands) => Predicate id (map (term_of arity) operands)) (holding c) in
  Statement arity (facts needed) (resources needed) 0 (facts given) (resources given).
