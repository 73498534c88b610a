(** When what a path has gives what a label, contract or lemma wants.

    Shapes must match. Terms that differ become equalities for the certificate to prove. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource.
Import ListNotations.
Local Open Scope Z_scope.

Definition same (a b : term) : list fact := if term_eqb a b then [] else [equal a b].

Definition note_entails (have want : note) : option (list fact) :=
  require at_most (from have) (from want) in
  require at_most (until want) (until have) in
  match says have, says want with
  | Addressable, Addressable | Nonzero, Nonzero => Some []
  | Image a, Image b => require term_eqb a b in Some []
  | Filled a, Filled b => Some (same a b)
  | Contents a origin, Contents b other =>
      (* The exact range tells a value from the contents of the buffer that it begins. *)
      require term_eqb origin other && term_eqb (from have) (from want)
              && term_eqb (until have) (until want) in
      Some (same a b)
  | _, _ => None
  end.

(** The first note that gives [want], and the notes behind it. *)
Fixpoint find_note (have : list note) (want : note) : option (list fact * list note) :=
  match have with
  | [] => None
  | n :: later =>
      match note_entails n want with
      | Some goals => Some (goals, later)
      | None => find_note later want
      end
  end.

(** Each search goes on where the last one ended, since both lists are in much the same order. *)
Fixpoint notes_entail (all later wanted : list note) : option (list fact) :=
  match wanted with
  | [] => Some []
  | want :: wanted =>
      if at_most (until want) (from want) then notes_entail all later wanted else
      let? (goals, later) := match find_note later want with
                             | Some found => Some found
                             | None => find_note all want
                             end in
      let? rest := notes_entail all later wanted in
      Some (goals ++ rest)
  end.

Definition resource_entails (have want : resource) : option (list fact) :=
  match have, want with
  | Bytes a, Bytes b =>
      require implb (mutable b) (mutable a) in
      let? goals := notes_entail (notes a) (notes a) (notes b) in
      Some (same (start a) (start b) ++ same (stop a) (stop b) ++ goals)
  | Block a n, Block b m => Some (same a b ++ same n m)
  | Predicate p xs, Predicate q ys => require Pos.eqb p q in all_equal xs ys
  | _, _ => None
  end.

Fixpoint resources_entail (have want : list resource) : option (list fact) :=
  match have, want with
  | [], [] => Some []
  | a :: have, b :: want =>
      let? goals := resource_entails a b in
      let? rest := resources_entail have want in
      Some (goals ++ rest)
  | _, _ => None
  end.
