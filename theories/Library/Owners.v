(** Arrays of owned pointers. [owners c low high m] holds what the elements from [low] below [high] of
    the contents [c] point to, each as some predicate with the second argument [m].

    It owns no byte of the array itself. A note names those, so a copy moves the array as it moves any
    other bytes. The predicate is a row of a table, which folds and unfolds its first element. The
    lemmas here are those that need induction. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension.
From Crashproof Require Import Library.Predicates.
Import ListNotations.
Local Open Scope Z_scope.

(** Element [i] is the eight bytes from [stride * i + field] on. *)
Record array := Array { element : positive; stride : positive; field : Z }.

Definition place (a : array) (index : var) : term := Term (field a) [(index, Z.pos (stride a))].

(** The greater variable comes first. *)
Definition minus (a b : var) : term := Term 0 [(a, 1); (b, -1)].
Definition reversed (a b : var) : term := Term 0 [(a, -1); (b, 1)].

Section Owners.
  Context (id : positive) (a : array).
  Let contents := variable 1%positive.
  Let low := variable 2%positive.
  Let high := variable 3%positive.
  Let measure := variable 4%positive.
  Let other := variable 5%positive.

  (** A block's address is a multiple of 16. *)
  Definition owners : definition :=
    let pointer := Term 0 [(5%positive, 16)] in
    Cases 4 (Ge (reversed 3 2)%positive) (Case 0 [] [])
      (Case 1
         [Rel (Reads 8) [contents; place a 2%positive; pointer];
          Ge other; Ge (Term (2 ^ 60 - 1) [(5%positive, -1)])]
         [Predicate (element a) [pointer; measure];
          Predicate id [contents; plus low 1; high; measure]]).

  Let whole := [Predicate id [contents; low; high; measure]].
  Let parts := [Predicate id [contents; low; other; measure]; Predicate id [contents; other; high; measure]].
  Let inside := [Ge (minus 5 2)%positive; Ge (reversed 5 3)%positive].

  Definition split : lemma := Statement 5 inside whole 0 [] parts.
  Definition join : lemma := Statement 5 inside parts 0 [] whole.

  (** Other contents will do, if they never differ in one of these elements. *)
  Definition transfer : lemma :=
    let (old, new) := (variable 6%positive, variable 7%positive) in
    let differ :=
      [Rel (Reads 8) [variable 1%positive; place a 5%positive; old];
       Rel (Reads 8) [variable 4%positive; place a 5%positive; new];
       Ge (minus 5 2)%positive; Ge (plus (reversed 5 3)%positive (-1)); Ne (minus 7 6)%positive;
       Ge old; Ge (Term (2 ^ 64 - 1) [(6%positive, -1)])] in
    Statement 5 [Never [contents; low; high; other] 3 differ] whole 0 []
      [Predicate id [other; low; high; measure]].
End Owners.
