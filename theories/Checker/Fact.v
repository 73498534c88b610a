(** Facts about terms.

    [Never] is the only connective, and gives all of first-order logic. Its body is closed:
    variables 1, 2, ... are its arguments and then its [count] bound variables. So substitution
    never enters a body, and nothing is captured. "For all i in a range, P i" is: never
    an i in the range with the opposite of P. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Logic.Micro Checker.Term.
Import ListNotations.
Local Open Scope Z_scope.

Inductive relation :=
| Operates (op : operator)  (** x, y, z: [z = operate op x y] *)
| Reads (size : nat)        (** contents, index, x: x is the [size] bytes from that index on *)
| Defined (id : positive).  (** defined in Rocq, by an extension *)

Inductive fact :=
| Ge (t : term)  (** [t >= 0] *)
| Eq (t : term)
| Ne (t : term)
| Rel (r : relation) (args : list term)
| Never (args : list term) (count : nat) (body : list fact).

Definition le (a b : term) : fact := Ge (sub b a).
Definition equal (a b : term) : fact := Eq (sub a b).
Definition between (low : Z) (t : term) (high : Z) : list fact :=
  [Ge (plus t (- low)); Ge (plus (scale (-1) t) high)].
Definition operates (op : operator) (x y z : term) : fact := Rel (Operates op) [x; y; z].

Definition opposite (f : fact) : option fact :=
  match f with
  | Ge t => Some (Ge (plus (scale (-1) t) (-1)))
  | Eq t => Some (Ne t)
  | Ne t => Some (Eq t)
  | _ => None
  end.

(** True by its spelling. A certificate holds no proof of such a fact. *)
Definition evident (f : fact) : bool :=
  match f with
  | Ge (Term c []) => 0 <=? c
  | Eq (Term c []) => c =? 0
  | Ne (Term c []) => negb (c =? 0)
  | _ => false
  end.

Definition fact_scoped (next : var) (f : fact) : bool :=
  match f with
  | Ge t | Eq t | Ne t => scoped next t
  | Rel _ args | Never args _ _ => forallb (scoped next) args
  end.

Definition substitute_fact (base : var) (args : list term) (f : fact) : fact :=
  let go := substitute base args in
  match f with
  | Ge t => Ge (go t)
  | Eq t => Eq (go t)
  | Ne t => Ne (go t)
  | Rel r terms => Rel r (map go terms)
  | Never terms count body => Never (map go terms) count body
  end.

Definition operator_eqb (a b : operator) : bool :=
  match a, b with
  | Mul, Mul | And, And | Or, Or | Xor, Xor | MulHigh, MulHigh | Quot, Quot | Rem, Rem
  | ShiftLeft, ShiftLeft | ShiftRight, ShiftRight | Less, Less => true
  | _, _ => false
  end.

Definition relation_eqb (a b : relation) : bool :=
  match a, b with
  | Operates x, Operates y => operator_eqb x y
  | Reads x, Reads y => Nat.eqb x y
  | Defined x, Defined y => Pos.eqb x y
  | _, _ => false
  end.

Section ListEquality.
  Context {A : Type} (eqb : A -> A -> bool).
  Fixpoint list_eqb (a b : list A) : bool :=
    match a, b with
    | [], [] => true
    | x :: a', y :: b' => eqb x y && list_eqb a' b'
    | _, _ => false
    end.
End ListEquality.

Fixpoint fact_eqb (a b : fact) : bool :=
  match a, b with
  | Ge s, Ge t | Eq s, Eq t | Ne s, Ne t => term_eqb s t
  | Rel r xs, Rel s ys => relation_eqb r s && list_eqb term_eqb xs ys
  | Never xs n f, Never ys m g => list_eqb term_eqb xs ys && Nat.eqb n m && list_eqb fact_eqb f g
  | _, _ => false
  end.

Fixpoint all_equal (xs ys : list term) : option (list fact) :=
  match xs, ys with
  | [], [] => Some []
  | x :: xs, y :: ys => let? rest := all_equal xs ys in Some (equal x y :: rest)
  | _, _ => None
  end.

(** The equalities under which [known] gives [goal]. *)
Definition congruent (known goal : fact) : option (list fact) :=
  match known, goal with
  | Rel r xs, Rel s ys => require relation_eqb r s in all_equal xs ys
  | Never xs n f, Never ys m g => require Nat.eqb n m && list_eqb fact_eqb f g in all_equal xs ys
  | _, _ => require fact_eqb known goal in Some []
  end.
