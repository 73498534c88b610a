(** The input and the reply of a program that is proved against a specification.

    Variable 2 is the contents of the input, and variable 3 its size. A path may end at a reply if
    its newest fact says that the reply is right. That fact is a call of one of two functions of the
    extension, with the result first. An array of bytes takes two operands, as in [Library/Arrays.v]. *)

From Coq Require Import ZArith List Bool FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Rules Logic.Dialogue.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.State Checker.Step.
Import ListNotations.
Local Open Scope Z_scope.

Definition accepts_id : positive := 12.
Definition refuses_id : positive := 13.

Definition input_contents : term := variable 2%positive.
Definition input_size : term := variable 3%positive.

(** The input's slot follows those of the segments. *)
Definition with_input (p : program) (d : dialogue) (st : state) : state :=
  let first := constant (inbox d) in
  let last := add first input_size in
  let input := Object first last false
                 [Note first last (Contents input_contents first); Note first last Addressable] in
  State (pc st) (PositiveMap.add size_register input_size (regs st))
    ((advance 2%positive (length (regions p)), Bytes input) :: memory st)
    (learn_all (known st) (between 0 input_size inbox_size)) 4%positive (waiting st).

Definition first_state (p : program) : option state :=
  match answering p with
  | None => initial_state p
  | Some d => option_map (with_input p d) (initial_state p)
  end.

Definition byte_array (contents : term) : term := plus (scale 32 contents) 1.

Definition says_yes (id : positive) (operands : list term) : fact :=
  Rel (Defined id) (constant 1 :: byte_array input_contents :: constant 0 :: input_size :: operands).

(** The data are those of the first note of the first resource. *)
Definition rightness (d : dialogue) (st : state) : option fact :=
  let? a := address_of st in
  if a =? refuse_at d then Some (says_yes refuses_id []) else
  require a =? accept_at d in
  let? start := PositiveMap.find first_argument (regs st) in
  let? count := PositiveMap.find second_argument (regs st) in
  match memory st with
  | (_, Bytes (Object _ _ _ (Note from until (Contents data origin) :: _))) :: _ =>
      require term_eqb from start && term_eqb until (add start count) in
      Some (says_yes accepts_id [byte_array data; sub start origin; count])
  | _ => None
  end.

Definition replies_well (p : program) (st : state) : bool :=
  match (let? d := answering p in rightness d st),
        recall (known st) (Pos.pred (next_fact (known st))) with
  | Some wanted, Some newest => fact_eqb wanted newest
  | _, _ => false
  end.
