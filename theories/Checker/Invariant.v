(** What states, assertions, labels and contracts mean. The checker never runs this file.

    A state describes a machine under a valuation of its variables, beside a [frame]: what the
    callers of the present contract keep for themselves. *)

From Coq Require Import ZArith List FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Separation Logic.Rules.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.Extension Checker.Certificate Checker.State Checker.Script.
From Crashproof Require Import Checker.Meaning.
Import ListNotations.
Local Open Scope Z_scope.

(** Every entry of a map satisfies [P]. *)
Definition entries {A : Type} (P : positive -> A -> Prop) (all : PositiveMap.t A) : Prop :=
  forall key a, PositiveMap.find key all = Some a -> P key a.

Definition all_known (P : fact -> Prop) (k : knowledge) : Prop := entries (fun _ => P) (numbered k).

Record state_scoped (st : state) : Prop := {
  pc_scoped : scoped (next_var st) (pc st) = true;
  regs_scoped : entries (fun _ t => scoped (next_var st) t = true) (regs st);
  memory_scoped : forallb (resource_scoped (next_var st)) (map snd (memory st)) = true;
  known_scoped : all_known (fun f => fact_scoped (next_var st) f = true) (known st)
}.

(** Only a jump reduces its target, and the checker executes only where both readings agree. *)
Definition points (address target : Z) : Prop := address = target \/ address = target mod modulus.

Section Meaning.
  Context (x : extension) (p : program) (safe : nat -> Z -> registers -> heap -> Prop).

  Record state_holds (env : valuation) (frame : heap -> Prop) (st : state)
      (address : Z) (words : registers) (h : heap) : Prop := {
    pc_holds : points address (eval env (pc st));
    regs_hold : entries (fun r t => words r = eval env t mod modulus) (regs st);
    memory_holds : star (resources_hold x (image p) env (map snd (memory st))) frame h;
    known_holds : all_known (holds x env) (known st)
  }.

  Record assertion_holds (env : valuation) (frame : heap -> Prop) (a : assertion)
      (address : Z) (words : registers) (h : heap) : Prop := {
    location_holds : points address (eval env (location a));
    values_hold : Forall (fun '(r, t) => words r = eval env t mod modulus) (values a);
    owned_holds : star (resources_hold x (image p) env (map snd (owned a))) frame h;
    stated_holds : all_hold x env (stated a)
  }.

  Definition state_safe (n : nat) (env : valuation) (frame : heap -> Prop) (st : state) : Prop :=
    forall address words h, state_holds env frame st address words h -> safe n address words h.

  Definition assertion_safe (n : nat) (env : valuation) (frame : heap -> Prop) (a : assertion) : Prop :=
    forall address words h, assertion_holds env frame a address words h -> safe n address words h.

  (** The path goes on from [st] in [after], having executed an instruction or still waiting for
      one. *)
  Record advances (n : nat) (env : valuation) (st : state)
      (m : nat) (later : valuation) (after : state) : Prop := {
    advanced_scoped : state_scoped after;
    advanced_variables : (next_var st <= next_var after)%positive;
    advanced_agree : agree (next_var st) env later;
    advanced_steps : (m < n)%nat \/ m = n /\ waiting after = waiting st
  }.

  Definition continues (n : nat) (env : valuation) (frame : heap -> Prop) (st after : state) : Prop :=
    forall m later, advances n env st m later after -> state_safe m later frame after.

  (** Safe for all values of the parameters. *)
  Definition label_safe (n : nat) (env : valuation) (frame : heap -> Prop) (l : label) : Prop :=
    forall inner, agree (label_base l) env inner -> assertion_safe n inner frame (label_entry l).

  (** The entry is safe for all arguments and beside any frame, if all the exits are. *)
  Definition contract_safe (n : nat) (env : valuation) (c : contract) : Prop :=
    forall outer args frame, agree (contract_base c) env outer -> length args = count (entry c) ->
      (forall a found, In a (exits c) -> length found = count a ->
         assertion_safe n (bind (contract_base c) (args ++ found) outer) frame a) ->
      assertion_safe n (bind (contract_base c) args outer) frame (entry c).

  (** A proof of [n] steps may rely on a name for [m]. While its own body waits for an
      instruction it is good for fewer steps only, which makes recursion an induction. *)
  Definition available (n : nat) (blocked : list name) (id : name) (m : nat) : Prop :=
    (m < n)%nat \/ m = n /\ ~ In id blocked.

  Definition labels_safe (n : nat) (env : valuation) (frame : heap -> Prop) (next : var)
      (blocked : list name) : PositiveMap.t label -> Prop :=
    entries (fun id l => (label_base l <= next)%positive
                         /\ forall m, available n blocked id m -> label_safe m env frame l).

  Definition contracts_safe (n : nat) (env : valuation) (next : var) (blocked : list name)
      : PositiveMap.t contract -> Prop :=
    entries (fun id c => (contract_base c <= next)%positive
                         /\ forall m, available n blocked id m -> contract_safe m env c).

  Definition scope_safe (n : nat) (env : valuation) (frame : heap -> Prop) (st : state) (sc : scope)
      : Prop :=
    labels_safe n env frame (next_var st) (waiting st) (labels sc)
    /\ contracts_safe n env (next_var st) (waiting st) (contracts sc).
End Meaning.
