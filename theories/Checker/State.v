(** The symbolic state of one path, and assertions about it. *)

From Coq Require Import ZArith List Bool FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Services Logic.Rules.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.Notes Checker.Entail Checker.Expression Checker.Certificate.
Import ListNotations.
Local Open Scope Z_scope.

(** Every term in a state mentions only variables below [next_var]. *)
Record state := State {
  pc : term;
  regs : register_terms;
  memory : slots;
  known : knowledge;
  next_var : var;
  (** The labels and contracts whose own body this is, until it executes an instruction. *)
  waiting : list name
}.

Inductive reason :=
| Unreadable            (** the certificate does not parse *)
| Unloadable            (** the file is not a program with the proved core *)
| NoInstruction         (** the address is not constant, or holds nothing that the logic knows *)
| Misapplied            (** the step does not fit the instruction or the state *)
| Unproved (goal : nat) (** counted from 0, with the evident ones *)
| OutOfScope
| UnknownName
| Unguarded             (** a cycle that executes no instruction *)
| Mismatch.             (** the state does not have the shape of the assertion *)

Inductive outcome (A : Type) := Done (a : A) | Failed (why : reason).
Arguments Done {A} a.
Arguments Failed {A} why.

Notation "'let!' x ':=' a 'else' why 'in' b" := (match a with Some x => b | None => Failed why end)
  (at level 200, x pattern, a at level 200, why at level 200, b at level 200).
Notation "'let*' x ':=' a 'in' b" := (match a with Done x => b | Failed why => Failed why end)
  (at level 200, x pattern, a at level 200, b at level 200).

Definition discharge (st : state) (goals : list fact) (proofs : list proof) : outcome unit :=
  match first_unproved (proves (known st)) goals proofs O with
  | None => Done tt
  | Some goal => Failed (Unproved goal)
  end.

(** Learns facts about [count] new variables. *)
Definition assume (st : state) (count : nat) (facts : list fact) : outcome state :=
  let next := advance (next_var st) count in
  if forallb (fact_scoped next) facts
  then Done (State (pc st) (regs st) (memory st) (learn_all (known st) facts) next (waiting st))
  else Failed OutOfScope.

Record assertion := Assertion {
  count : nat;  (** of parameters *)
  location : term;
  values : list (register * term);
  owned : slots;
  stated : list fact
}.

Definition expand_edit (st : state) (e : edit) : slots :=
  match e with
  | Put s r => [(s, r)]
  | Keep s => match take s (memory st) with Some (r, _) => [(s, r)] | None => [] end
  | Edit s dropped added =>
      match take s (memory st) with
      | Some (Bytes o, _) => [(s, Bytes (with_notes o (added ++ drop_notes dropped (notes o))))]
      | _ => []
      end
  end.

(** Only a way to spell an assertion briefly: any result would be sound. *)
Definition expand (st : state) (s : sketch) : assertion :=
  let kept r := match PositiveMap.find r (regs st) with Some t => [(r, t)] | None => [] end in
  Assertion (parameters s) (sketch_pc s) (flat_map kept (kept_registers s) ++ changed_registers s)
    (flat_map (expand_edit st) (edits s)) (sketch_facts s).

(** For an assertion whose parameters begin at [base]. *)
Definition assertion_scoped (base : var) (a : assertion) : bool :=
  let next := advance base (count a) in
  scoped next (location a) && forallb (fun '(_, t) => scoped next t) (values a)
  && forallb (fun '(_, r) => resource_scoped next r) (owned a)
  && forallb (fact_scoped next) (stated a).

Definition substitute_assertion (base : var) (args : list term) (a : assertion) : assertion :=
  Assertion (count a) (substitute base args (location a))
    (map (fun '(r, t) => (r, substitute base args t)) (values a))
    (map (fun '(s, r) => (s, substitute_resource base args r)) (owned a))
    (map (substitute_fact base args) (stated a)).

(** The state that an assertion describes, with the next variables as its parameters. *)
Definition enter (st : state) (a : assertion) (frame : slots) (blocked : list name) : state :=
  State (location a)
    (fold_right (fun '(r, t) => PositiveMap.add r t) (PositiveMap.empty term) (values a))
    (owned a ++ frame) (learn_all (known st) (stated a)) (advance (next_var st) (count a))
    (blocked ++ waiting st).

Fixpoint registers_entail (have : register_terms) (want : list (register * term))
    : option (list fact) :=
  match want with
  | [] => Some []
  | (r, wanted) :: want =>
      let? t := PositiveMap.find r have in
      let? rest := registers_entail have want in
      Some (same t wanted ++ rest)
  end.

(** What must be proved for the state to satisfy an assertion, and the resources left over. *)
Definition satisfies (st : state) (a : assertion) : option (list fact * slots) :=
  let? register_goals := registers_entail (regs st) (values a) in
  let? (taken, frame) := take_all (map fst (owned a)) (memory st) in
  let? memory_goals := resources_entail taken (map snd (owned a)) in
  Some (same (pc st) (location a) ++ register_goals ++ memory_goals ++ stated a, frame).

(** The segments ascend from [low], and end below the stack. *)
Fixpoint ascending (low : Z) (all : list region) : bool :=
  match all with
  | [] => low <=? lowest_address
  | r :: all =>
      (low <=? region_start r) && (region_start r <=? region_stop r) && ascending (region_stop r) all
  end.

Fixpoint region_slots (s : slot) (all : list region) : slots :=
  match all with
  | [] => []
  | r :: all =>
      let first := constant (region_start r) in
      let last := constant (region_stop r) in
      (s, Bytes (Object first last (region_writable r)
                   [Note first last (Image (constant 0)); Note first last Addressable]))
      :: region_slots (Pos.succ s) all
  end.

(** Variable 1 is a sixteenth of the stack's end. Slot 1 is the stack, and the segments follow. *)
Definition initial_state (p : program) : option state :=
  require ascending 0 (regions p) in
  let top := scale 16 (variable 1%positive) in
  let bottom := plus top (- stack_size) in
  Some (State (constant (ordinary_start p))
          (PositiveMap.add stack_register top (PositiveMap.empty term))
          ((1%positive, Bytes (Object bottom top true [Note bottom top Addressable]))
           :: region_slots 2%positive (regions p))
          (learn_all no_knowledge
             [le (constant lowest_address) bottom; le top (constant (highest_address - 1))])
          2%positive []).
