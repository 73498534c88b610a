(** Lists, trees and any other linked data: predicates that are given as a table, and may be
    recursive. Their lemmas are proved once, for every table.

    Predicate 1 is a structure with a hole, such as a list up to some node, or a tree without one
    subtree: memory that gives the whole when the missing part is added. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Logic.Heap Logic.Separation.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension Checker.Meaning.
From Crashproof Require Import Library.Functions.
Import ListNotations.
Local Open Scope Z_scope.

(** Its variables are the predicate's parameters, and then its own [locals]. *)
Record case := Case { locals : nat; claimed : list fact; owning : list resource }.

(** The [guard] is an arithmetic fact about the parameters. *)
Record definition := Cases { parameters : nat; guard : fact; if_so : case; if_not : case }.

Definition table : Type := list (positive * definition).

Definition side (d : definition) (so : bool) : case := if so then if_so d else if_not d.

Definition side_guard (d : definition) (so : bool) : fact :=
  if so then guard d else match opposite (guard d) with Some f => f | None => Ge (constant (-1)) end.

(** * What they mean *)

Definition meaning : Type := positive -> list Z -> heap -> Prop.

Definition implies (P Q : meaning) : Prop := forall id args h, P id args h -> Q id args h.

Section Meaning.
  Context (F : functions) (T : table).

  Definition over (P : meaning) : extension := Extension (graph F) P [].

  Definition case_holds (P : meaning) (c : case) (args : list Z) (h : heap) : Prop :=
    exists found, length found = locals c
      /\ all_hold (over P) (closed (args ++ found)) (claimed c)
      /\ resources_hold (over P) (fun _ => 0) (closed (args ++ found)) (owning c) h.

  (** One level of each definition, with [P] for the predicates in it. *)
  Definition unfolded (P : meaning) : meaning := fun id args h =>
    exists d, lookup id T = Some d
      /\ forall so, holds (over P) (closed args) (side_guard d so) -> case_holds P (side d so) args h.

  Definition somewhere (P : heap -> Prop) (h : heap) : Prop := exists part, included part h /\ P part.

  (** To speak of every [Q] above [P] keeps this monotone, although the part is a premise. *)
  Definition completes (P : meaning) (args : list Z) (h : heap) : Prop :=
    match args with
    | Z.pos part :: Z.pos whole :: count :: rest =>
        forall Q, implies P Q -> implies (unfolded Q) Q -> forall large,
          star (included h) (Q part (firstn (Z.to_nat count) rest)) large ->
          somewhere (Q whole (skipn (Z.to_nat count) rest)) large
    | _ => False
    end.

  Definition derived (P : meaning) : meaning := fun id args h =>
    match id with 1%positive => completes P args h | _ => unfolded P id args h end.

  (** The least fixed point. To prove something of a predicate by induction, give it as [P]. *)
  Definition defined : meaning := fun id args h => forall P, implies (derived P) P -> P id args h.
End Meaning.

(** * Their lemmas *)

Record instance := Instance { predicate : positive; operands : list term }.

Definition whole_of (i : instance) : resource := Predicate (predicate i) (operands i).

Definition without (whole part : instance) : resource :=
  Predicate 1%positive
    (constant (Z.pos (predicate part)) :: constant (Z.pos (predicate whole))
     :: constant (Z.of_nat (length (operands part))) :: operands part ++ operands whole).

Definition spatial (arity : nat) (needed : list fact) (taken : list resource) (left : resource) : lemma :=
  Statement arity needed taken 0 [] [left].

(** What stands in for a lemma that is asked for in error. *)
Definition nothing_follows : lemma := pure 0 [] 0 [].

Definition ignores_image (r : resource) : bool :=
  match r with
  | Bytes o => forallb (fun n => match says n with Image _ => false | _ => true end) (notes o)
  | _ => true
  end.

Section Lemmas.
  Context (T : table) (id : positive) (so : bool).

  Definition for_definition (make : definition -> lemma) : lemma :=
    match id, lookup id T with
    | 1%positive, _ | _, None => nothing_follows
    | _, Some d => if forallb ignores_image (owning (side d so)) then make d else nothing_follows
    end.

  Definition own (d : definition) : instance := Instance id (from_position 0 (parameters d)).
  Definition variables (d : definition) : list term :=
    operands (own d) ++ from_position (parameters d) (locals (side d so)).
  Definition fold_needs (d : definition) : list fact :=
    substitute_fact 1%positive (operands (own d)) (side_guard d so)
    :: map (substitute_fact 1%positive (variables d)) (claimed (side d so)).
  Definition fold_takes (d : definition) : list resource :=
    map (substitute_resource 1%positive (variables d)) (owning (side d so)).

  Definition fold : lemma :=
    for_definition (fun d => spatial (length (variables d)) (fold_needs d) (fold_takes d) (whole_of (own d))).

  Definition unfold : lemma :=
    for_definition (fun d =>
      let c := side d so in
      Statement (parameters d) [side_guard d so] [whole_of (own d)] (locals c) (claimed c) (owning c)).

  (** Folds all but the predicate at a position, which becomes a hole. *)
  Definition fold_around (position : nat) : lemma :=
    for_definition (fun d =>
      match skipn position (fold_takes d) with
      | Predicate part args :: after =>
          spatial (length (variables d)) (fold_needs d) (firstn position (fold_takes d) ++ after)
            (without (own d) (Instance part args))
      | _ => nothing_follows
      end).
End Lemmas.

(** These take a predicate as its number and its count of parameters. *)
Definition placed (first : nat) (p : positive * nat) : instance := Instance (fst p) (from_position first (snd p)).

Definition all_hole (p : positive * nat) : lemma := spatial (snd p) [] [] (without (placed 0 p) (placed 0 p)).

Definition fill (p q : positive * nat) : lemma :=
  let (whole, part) := (placed 0 p, placed (snd p) q) in
  spatial (snd p + snd q) [] [without whole part; whole_of part] (whole_of whole).

Definition nest (p q r : positive * nat) : lemma :=
  let '(whole, middle, part) := (placed 0 p, placed (snd p) q, placed (snd p + snd q) r) in
  spatial (snd p + snd q + snd r) [] [without whole middle; without middle part] (without whole part).
