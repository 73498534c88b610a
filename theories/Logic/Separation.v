(** Separating conjunction. Owning more never makes an assertion false, so resources may be
    forgotten, and leaks go unnoticed. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Heap.

Definition included (small large : heap) : Prop :=
  (forall a c, cells small a = Some c -> cells large a = Some c)
  /\ (forall a size, blocks small a = Some size -> blocks large a = Some size).

Definition disjoint (left right : heap) : Prop :=
  (forall a, cells left a = None \/ cells right a = None)
  /\ (forall a, blocks left a = None \/ blocks right a = None).

Definition star (P Q : heap -> Prop) (h : heap) : Prop :=
  exists left right,
    included left h /\ included right h /\ disjoint left right /\ P left /\ Q right.

Definition star_all (all : list (heap -> Prop)) : heap -> Prop :=
  fold_right star (fun _ => True) all.
