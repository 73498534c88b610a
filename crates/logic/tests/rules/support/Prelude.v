(** The Rocq half of the rule tests: the programs and the lemma of program.rs, and a comparison of
    the checker's state with the one that the mirror reached. *)

From Coq Require Import Uint63 List Bool ZArith FMapPositive.
From Crashproof Require Import Spec.Bytes Logic.Micro Logic.Services Logic.Rules.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.Reshape Checker.Extension Checker.Certificate Checker.State.
From Crashproof Require Import Checker.Step Checker.Script Checker.Parse.
From Crashproof Require Machine.RiscV.Prepare Machine.X86.Prepare.
Import ListNotations.
Local Open Scope Z_scope.

Definition riscv64 := RiscV.Prepare.riscv_abi.
Definition x86_64 := X86.Prepare.x86_abi.

Definition toy_with (abi : Abi.abi) (segments : list region) (code : list micro) : program :=
  Program
    (fun a => require (4096 <=? a) && (a mod 4 =? 0) in nth_error code (Z.to_nat ((a - 4096) / 4)))
    (fun a => nth_error [Check; Mark; Allocate; Release; Measure; Move; Copy; Fill] (Z.to_nat a))
    (fun a => (37 * a) mod 256) segments 4096 None abi.
Definition toy (abi : Abi.abi) := toy_with abi [Region 8192 8208 false; Region 8208 8224 true].

Definition toy_extension : extension :=
  let v := variable in
  Extension (fun _ _ => True) (fun _ _ _ => True)
    [Statement 2 [le (constant 1) (v 2)] [Block (v 1) (v 2)] 1
       [Rel (Defined 1) [v 3; v 2]] [Predicate 1 [v 1; v 3]]]%positive.

Definition done : scope :=
  Scope (PositiveMap.add 99%positive (Label 1%positive (Assertion 1 (variable 1%positive) [] [] []))
           (PositiveMap.empty label))
        (PositiveMap.empty contract).

Fixpoint first_steps (p : program) (st : state) (s : script) : state :=
  match s with
  | Then first proofs rest =>
      match run_step toy_extension p st first proofs with
      | Done after => first_steps p after rest
      | Failed _ => st
      end
  | _ => st
  end.

Definition note_eqb (a b : note) : bool :=
  term_eqb (from a) (from b) && term_eqb (until a) (until b) && saying_eqb (says a) (says b).

Definition slot_eqb (a b : slot * resource) : bool :=
  Pos.eqb (fst a) (fst b) &&
  match snd a, snd b with
  | Bytes a, Bytes b =>
      term_eqb (start a) (start b) && term_eqb (stop a) (stop b)
      && Bool.eqb (mutable a) (mutable b) && list_eqb note_eqb (notes a) (notes b)
  | Block a n, Block b m => term_eqb a b && term_eqb n m
  | Predicate p xs, Predicate q ys => Pos.eqb p q && list_eqb term_eqb xs ys
  | _, _ => false
  end.

Definition map_eqb {A : Type} (eqb : A -> A -> bool) (a b : PositiveMap.t A) : bool :=
  list_eqb (fun x y => Pos.eqb (fst x) (fst y) && eqb (snd x) (snd y))
    (PositiveMap.elements a) (PositiveMap.elements b).

(** The sketch spells out a whole state, with the next variable as its count of parameters. *)
Definition is_state (st : state) (whole : sketch) : bool :=
  let other := enter st (expand st whole) [] [] in
  term_eqb (pc st) (pc other) && map_eqb term_eqb (regs st) (regs other)
  && list_eqb slot_eqb (memory st) (memory other)
  && map_eqb fact_eqb (numbered (known st)) (numbered (learn_all no_knowledge (sketch_facts whole)))
  && Pos.eqb (next_var st) (Pos.of_nat (parameters whole)).

(** The verdict on a case, and whether its first steps lead to the mirror's state. *)
Definition judge (abi : Abi.abi) (code : list micro) (parcel : packed) : option (verdict * bool) :=
  match initial_state (toy abi code), parse (unpack parcel) with
  | Some initial, Some (Labels [(_, first, s); (_, reached, _)] _) =>
      let st := enter initial (expand initial first) [] [] in
      Some (run_script toy_extension (toy abi code) done st s,
            is_state (first_steps (toy abi code) st s) reached)
  | _, _ => None
  end.

Tactic Notation "confirm" string(place) :=
  vm_compute; reflexivity || match goal with |- ?claim => fail 1 place claim end.
