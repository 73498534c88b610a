(** How a certificate shows that a fact follows from those already known.

    Known facts are numbered from 1 in the order of their arrival. An arithmetic goal is proved by
    assuming its opposite under the next number, and refuting the lot. *)

From Coq Require Import ZArith List Bool FMapPositive.
From Crashproof Require Import Checker.Term Checker.Fact.
Import ListNotations.
Local Open Scope Z_scope.

Definition fact_id : Set := positive.

Record knowledge := Knowledge { numbered : PositiveMap.t fact; next_fact : fact_id }.

Definition no_knowledge : knowledge := Knowledge (PositiveMap.empty fact) 1%positive.
Definition recall (k : knowledge) (id : fact_id) : option fact := PositiveMap.find id (numbered k).
Definition learn (k : knowledge) (f : fact) : knowledge :=
  Knowledge (PositiveMap.add (next_fact k) f (numbered k)) (Pos.succ (next_fact k)).
Definition learn_all (k : knowledge) (facts : list fact) : knowledge := fold_left learn facts k.

Definition combination : Set := list (fact_id * Z).

Inductive refutation :=
| Farkas (c : combination)                           (** the sum is a negative constant *)
| Cut (c : combination) (d : Z) (rest : refutation)  (** learn the sum over [d], rounded down *)
| Split (t : term) (above below : refutation)        (** [t >= 0], or [t <= -1] *)
| Apart (id : fact_id) (above below : refutation).   (** [t <> 0] is [t >= 1] or [t <= -1] *)

Inductive proof :=
| Refute (r : refutation)
| Known (id : fact_id) (equalities : list refutation).

(** A sum of known facts, which is not negative. *)
Fixpoint combine_facts (k : knowledge) (c : combination) : option term :=
  match c with
  | [] => Some (constant 0)
  | (id, factor) :: c =>
      let? t := match recall k id with
                | Some (Ge t) => require 0 <=? factor in Some t
                | Some (Eq t) => Some t
                | _ => None
                end in
      let? rest := combine_facts k c in
      Some (add (scale factor t) rest)
  end.

Definition divide_down (d : Z) (t : term) : option term :=
  require (0 <? d) && divisible d (Term 0 (coefficients t)) in
  Some (Term (offset t / d) (map (fun '(v, c) => (v, c / d)) (coefficients t))).

Definition negative (t : term) : fact := Ge (plus (scale (-1) t) (-1)).

Fixpoint refutes (k : knowledge) (r : refutation) : bool :=
  match r with
  | Farkas c => match combine_facts k c with Some (Term total []) => total <? 0 | _ => false end
  | Cut c d rest =>
      match (let? t := combine_facts k c in divide_down d t) with
      | Some t => refutes (learn k (Ge t)) rest
      | None => false
      end
  | Split t above below => refutes (learn k (Ge t)) above && refutes (learn k (negative t)) below
  | Apart id above below =>
      match recall k id with
      | Some (Ne t) =>
          refutes (learn k (Ge (plus t (-1)))) above && refutes (learn k (negative t)) below
      | _ => false
      end
  end.

Definition derives (k : knowledge) (goal : fact) (r : refutation) : bool :=
  match opposite goal with Some f => refutes (learn k f) r | None => false end.

(** Pairs each goal that is not evident with the next piece of evidence. Gives the position of
    the first goal that fails, or the number of goals if evidence is left over. *)
Fixpoint first_unproved {E : Type} (shows : fact -> E -> bool) (goals : list fact)
    (evidence : list E) (index : nat) : option nat :=
  match goals with
  | [] => match evidence with [] => None | _ => Some index end
  | goal :: goals =>
      if evident goal then first_unproved shows goals evidence (S index) else
      match evidence with
      | e :: evidence =>
          if shows goal e then first_unproved shows goals evidence (S index) else Some index
      | [] => Some index
      end
  end.

Definition proves (k : knowledge) (goal : fact) (p : proof) : bool :=
  match p with
  | Refute r => derives k goal r
  | Known id equalities =>
      match (let? known := recall k id in congruent known goal) with
      | Some goals =>
          match first_unproved (derives k) goals equalities O with None => true | Some _ => false end
      | None => false
      end
  end.
