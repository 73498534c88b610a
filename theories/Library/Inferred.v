(** The predicates that a certificate defines for itself, as data. Every table is sound, so such a
    proof has no Rocq text. docs/certificate.md describes the bytes.

    They stand beside those of an extension. Their numbers are moved past its own, and their lemmas
    follow its lemmas. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension.
From Crashproof Require Import Checker.Parse Checker.Check.
From Crashproof Require Import Library.Functions Library.Predicates Library.Owners.
Import ListNotations Parser.
Local Open Scope Z_scope.

Inductive use :=
| Fold (id : positive) (so : bool)
| Unfold (id : positive) (so : bool)
| FoldAround (id : positive) (so : bool) (position : nat)
| Fill (whole part : positive * nat)
| Nest (whole middle part : positive * nat)
| Split (id : positive)
| Join (id : positive)
| Transfer (id : positive).

Record inferred := Inferred { arrays : list (positive * array); shapes : table; uses : list use }.

Definition rows (i : inferred) : table := map (fun '(id, a) => (id, owners id a)) (arrays i) ++ shapes i.

Definition statement (i : inferred) (u : use) : lemma :=
  let for_array id make := match lookup id (arrays i) with Some a => make a | None => nothing_follows end in
  match u with
  | Fold id so => fold (rows i) id so
  | Unfold id so => unfold (rows i) id so
  | FoldAround id so position => fold_around (rows i) id so position
  | Fill p q => fill p q
  | Nest p q r => nest p q r
  | Split id => for_array id (fun _ => split id)
  | Join id => for_array id (fun _ => join id)
  | Transfer id => for_array id (transfer id)
  end.

Definition alone (i : inferred) : extension :=
  Extension (graph []) (defined [] (rows i)) (map (statement i) (uses i)).

(** * Two extensions as one *)

Definition renumber_resource (f : positive -> positive) (r : resource) : resource :=
  match r with Predicate id args => Predicate (f id) args | _ => r end.

Definition renumber (f : positive -> positive) (l : lemma) : lemma :=
  Statement (arity l) (hypotheses l) (map (renumber_resource f) (consumes l))
    (witnesses l) (conclusions l) (map (renumber_resource f) (produces l)).

(** It means the same under every extension. *)
Fixpoint is_plain (f : fact) : bool :=
  match f with
  | Rel (Defined _) _ => false
  | Never _ _ body => forallb is_plain body
  | _ => true
  end.

Section Together.
  (** The greatest number that a given predicate may have. *)
  Context (last_given : positive).

  Definition is_given (r : resource) : bool :=
    match r with Predicate id _ => Pos.leb id last_given | _ => true end.

  Definition keep_given (l : lemma) : lemma :=
    if forallb is_given (consumes l ++ produces l) then renumber (fun id => id) l else nothing_follows.

  Definition move_own (l : lemma) : lemma :=
    if forallb is_plain (hypotheses l ++ conclusions l) then renumber (Pos.add last_given) l else nothing_follows.

  Definition together (given own : extension) : extension :=
    Extension (relations given)
      (fun id => if Pos.leb id last_given then predicates given id else predicates own (Pos.sub id last_given))
      (map keep_given (lemmas given) ++ map move_own (lemmas own)).
End Together.

(** * From bytes *)

Local Infix "<$>" := mapped (at level 61, left associativity).
Local Infix "<*>" := applied (at level 61, left associativity).

Definition a_case (fuel : list Z) : parser case := Case <$> small <*> many (a_fact fuel) <*> many a_resource.

Definition a_use : parser use := tagged (fun tag =>
  let counted := pair <$> identifier <*> small in
  match tag with
  | 0 => Fold <$> identifier <*> flag
  | 1 => Unfold <$> identifier <*> flag
  | 2 => FoldAround <$> identifier <*> flag <*> small
  | 3 => Fill <$> counted <*> counted
  | 4 => Nest <$> counted <*> counted <*> counted
  | 5 => Split <$> identifier
  | 6 => Join <$> identifier
  | 7 => Transfer <$> identifier
  | _ => refuse
  end).

Definition a_table (fuel : list Z) : parser inferred :=
  let numbered {A : Type} (p : parser A) := many (pair <$> identifier <*> p) in
  Inferred <$> numbered (Array <$> identifier <*> identifier <*> integer)
           <*> numbered (Cases <$> small <*> a_fact fuel <*> a_case fuel <*> a_case fuel)
           <*> many a_use.

(** An extension, with the predicates of a certificate if that has any that can be read. *)
Definition extended (x : extension) (certificate : list Z) : extension :=
  match sections certificate with
  | Some (bytes, _) =>
      match a_table bytes bytes with
      | Some (i, []) => if lookup 1%positive (rows i) then x else together (2 ^ 29) x (alone i)
      | _ => x
      end
  | None => x
  end.
