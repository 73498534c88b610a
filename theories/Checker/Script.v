(** Following a script down every path.

    Labels are lexically scoped and may be mutually recursive. Several may stand at one address,
    which gives disjunction. A call needs no contract: it is a jump with a known return address.
    Contracts are for recursion and sharing, and keep the caller's other resources aside. *)

From Coq Require Import ZArith List Bool FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Services Logic.Rules.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.Expression Checker.Extension Checker.Certificate.
From Crashproof Require Import Checker.State Checker.Step Checker.Reply.
Import ListNotations.
Local Open Scope Z_scope.

(** The parameters of an entry begin at [base]; those of each exit follow them. *)
Record label := Label { label_base : var; label_entry : assertion }.
Record contract := Contract { contract_base : var; entry : assertion; exits : list assertion }.

Record scope := Scope { labels : PositiveMap.t label; contracts : PositiveMap.t contract }.

Definition empty_scope : scope := Scope (PositiveMap.empty label) (PositiveMap.empty contract).

(** The address at which the checker stopped, if constant, and how many facts it knew. *)
Record failure := Failure { failed_at : option Z; failed_after : fact_id; failed_because : reason }.

(** [None] is success. *)
Definition verdict : Set := option failure.

Definition fail (st : state) (why : reason) : verdict :=
  Some (Failure (as_constant (pc st)) (next_fact (known st)) why).

Definition finish {A : Type} (st : state) (result : outcome A) : verdict :=
  match result with Done _ => None | Failed why => fail st why end.

Notation "a 'and_also' b" := (match a with None => b | Some stopped => Some stopped end)
  (at level 90, right associativity).

Definition branch (p : program) (st : state) (hints : list term) (proofs : list proof)
    : outcome (state * state) :=
  let! m := instruction p st else NoInstruction in
  let! c := branch_condition (regs st) m hints else Misapplied in
  let! other := opposite (test c) else Misapplied in
  let* _ := discharge st (premises c) proofs in
  let side f a := assume (State (constant a) (regs st) (memory st) (known st) (next_var st) []) 0 [f] in
  let* yes := side (test c) (if_true c) in
  let* no := side other (if_false c) in
  Done (yes, no).

Definition cases (st : state) (f : fact) : outcome (state * state) :=
  let! other := opposite f else Misapplied in
  let* yes := assume st 0 [f] in
  let* no := assume st 0 [other] in
  Done (yes, no).

Definition search (st : state) (args : list term) (bound : nat) (body : list fact)
    : outcome (state * state) :=
  let* none := assume st 0 [Never args bound body] in
  let all := args ++ fresh_terms (next_var st) bound in
  let* found := assume st bound (map (substitute_fact 1%positive all) body) in
  Done (found, none).

Definition contradict (st : state) (id : fact_id) (found : list term) (proofs : list proof)
    : outcome unit :=
  match recall (known st) id with
  | Some (Never args bound body) =>
      if Nat.eqb (length found) bound
      then discharge st (map (substitute_fact 1%positive (args ++ found)) body) proofs
      else Failed Misapplied
  | _ => Failed Misapplied
  end.

Definition exits_cleanly (p : program) (st : state) : bool :=
  match called_service p st, PositiveMap.find first_argument (regs st) with
  | Some (Exit, _, _, []), Some (Term status []) => (status =? 0) || (status =? 70) || (status =? 71)
  | _, _ => false
  end.

(** Shows that the state satisfies an entry, and gives the resources that it leaves aside. *)
Definition arrive (st : state) (id : name) (base : var) (a : assertion) (args : list term)
    (proofs : list proof) : outcome slots :=
  if existsb (Pos.eqb id) (waiting st) then Failed Unguarded else
  if Nat.eqb (length args) (count a) then
    let! (goals, frame) := satisfies st (substitute_assertion base args a) else Mismatch in
    let* _ := discharge st goals proofs in
    Done frame
  else Failed Misapplied.

Definition goto (sc : scope) (st : state) (id : name) (args : list term) (proofs : list proof)
    : outcome slots :=
  let! l := PositiveMap.find id (labels sc) else UnknownName in
  arrive st id (label_base l) (label_entry l) args proofs.

(** The state after each exit of a contract. *)
Definition call (sc : scope) (st : state) (id : name) (args : list term) (proofs : list proof)
    : outcome (list state) :=
  let! c := PositiveMap.find id (contracts sc) else UnknownName in
  let* frame := arrive st id (contract_base c) (entry c) args proofs in
  let next := next_var st in
  let returned a := substitute_assertion (contract_base c) (args ++ fresh_terms next (count a)) a in
  let after := map returned (exits c) in
  if forallb (scoped next) args && forallb (assertion_scoped next) after
  then Done (map (fun a => enter st a frame []) after)
  else Failed OutOfScope.

Definition add_labels (st : state) (base : var) (group : list (name * sketch))
    (outer : PositiveMap.t label) : PositiveMap.t label :=
  fold_right (fun '(id, s) => PositiveMap.add id (Label base (expand st s))) outer group.

Definition sketches_scoped (st : state) (base : var) (group : list (name * sketch)) : bool :=
  forallb (fun '(_, s) => assertion_scoped base (expand st s)) group.

Definition add_contracts (st : state) (group : list (name * sketch * list (name * sketch)))
    (outer : PositiveMap.t contract) : PositiveMap.t contract :=
  fold_right (fun '(id, s, outs) =>
      PositiveMap.add id (Contract (next_var st) (expand st s) (map (fun '(_, e) => expand st e) outs)))
    outer group.

Section Each.
  Context {A : Type} (run : A -> verdict).
  Fixpoint each (all : list A) : verdict :=
    match all with [] => None | a :: rest => run a and_also each rest end.
End Each.

Section Returns.
  Context (run : state -> script -> verdict) (caller : state).
  Fixpoint each_return (scripts : list script) (states : list state) : verdict :=
    match scripts, states with
    | [], [] => None
    | s :: scripts, st :: states => run st s and_also each_return scripts states
    | _, _ => fail caller Misapplied
    end.
End Returns.

Fixpoint run_script (x : extension) (p : program) (sc : scope) (st : state) (s : script)
    {struct s} : verdict :=
  match s with
  | Then first proofs rest =>
      match run_step x p st first proofs with
      | Done after => run_script x p sc after rest
      | Failed why => fail st why
      end
  | Branch hints proofs yes no =>
      match branch p st hints proofs with
      | Done (a, b) => run_script x p sc a yes and_also run_script x p sc b no
      | Failed why => fail st why
      end
  | Cases f yes no =>
      match cases st f with
      | Done (a, b) => run_script x p sc a yes and_also run_script x p sc b no
      | Failed why => fail st why
      end
  | Search args bound body found none =>
      match search st args bound body with
      | Done (a, b) => run_script x p sc a found and_also run_script x p sc b none
      | Failed why => fail st why
      end
  | Absurd r => if refutes (known st) r then None else fail st (Unproved 0)
  | Contradict id found proofs => finish st (contradict st id found proofs)
  | Finish => if exits_cleanly p st || replies_well p st then None else fail st Misapplied
  | Labels group rest =>
      let heads := map fst group in
      if sketches_scoped st (next_var st) heads then
        let inner := Scope (add_labels st (next_var st) heads (labels sc)) (contracts sc) in
        run_script x p inner st rest and_also
        each (fun '(_, head, body) =>
                run_script x p inner (enter st (expand st head) [] (map fst heads)) body) group
      else fail st OutOfScope
  | Goto id args proofs => finish st (goto sc st id args proofs)
  | Contracts group rest =>
      let heads := map fst group in
      let all := add_contracts st heads (contracts sc) in
      let names := map (fun '(id, _, _) => id) heads in
      each (fun '(_, head, outs, body) =>
              let a := expand st head in
              let base := advance (next_var st) (count a) in
              if assertion_scoped (next_var st) a && sketches_scoped st base outs
              then run_script x p (Scope (add_labels st base outs (PositiveMap.empty label)) all)
                     (enter st a [] names) body
              else fail st OutOfScope) group
      and_also run_script x p (Scope (labels sc) all) st rest
  | Call id args proofs returns =>
      match call sc st id args proofs with
      | Done states => each_return (fun after next => run_script x p sc after next) st returns states
      | Failed why => fail st why
      end
  end.

Definition run_program (x : extension) (p : program) (s : script) : verdict :=
  match first_state p with
  | Some st => run_script x p empty_scope st s
  | None => Some (Failure None 1%positive Unloadable)
  end.
