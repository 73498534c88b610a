(** The certificate: a script that walks every path of the program.

    Each step and each ending that needs facts carries their [proofs], in the order in which it
    needs them and without the evident ones. Variables and facts are numbered along a path. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Checker.Term Checker.Fact Checker.Evidence.
From Crashproof Require Import Checker.Resource Checker.Access Checker.Serve Checker.Laws.
From Crashproof Require Import Checker.Reshape.

Inductive step :=
(** These execute one instruction or service. *)
| Execute (hints : list term)  (** an assignment or a jump *)
| Skip                         (** an assignment whose value does not matter *)
| Follow (taken : bool) (hints : list term)  (** a branch that can go only this way *)
| LoadFrom (s : slot) (how : source) (hints : list term)
| StoreTo (s : slot) (remember : bool) (w : window)
| Serve (takes puts : list slot) (u : usage)
(** These only reason. *)
| NameRegister (r : register) (sign : bool)
| Restate (r : register) (x multiple : term)
| UseLaw (l : law)
| UseReshape (r : reshape) (takes puts : list slot)
| UseLemma (index : nat) (args : list term) (takes puts : list slot).

(** A resource of an assertion, told by how it differs from the one at hand. *)
Inductive edit :=
| Keep (s : slot)
| Edit (s : slot) (dropped : list nat) (added : list note)
| Put (s : slot) (r : resource).

(** An assertion, told by how it differs from the state that defines it. Its parameters are the
    next variables. It inherits all facts, and the registers and resources that it lists. *)
Record sketch := Sketch {
  parameters : nat;
  sketch_pc : term;
  kept_registers : list register;
  changed_registers : list (register * term);
  edits : list edit;
  sketch_facts : list fact
}.

(** Labels and contracts share one space of names. *)
Definition name : Set := positive.

Inductive script :=
| Then (s : step) (proofs : list proof) (rest : script)
| Branch (hints : list term) (proofs : list proof) (yes no : script)
| Cases (f : fact) (yes no : script)
    (** an arithmetic fact, or its opposite *)
| Search (args : list term) (count : nat) (body : list fact) (found none : script)
    (** fresh variables that satisfy the body, or the fact that there never are any *)
| Absurd (r : refutation)
| Contradict (id : fact_id) (witnesses : list term) (proofs : list proof)
    (** values that satisfy the body of a [Never] *)
| Finish
    (** the process exits with a status that is no crash, or gives a reply that is right *)
| Labels (group : list (name * sketch * script)) (rest : script)
| Goto (label : name) (args : list term) (proofs : list proof)
| Contracts (group : list (name * sketch * list (name * sketch) * script)) (rest : script)
    (** each with its entry, its exits and its body, in which the exits are the only labels *)
| Call (contract : name) (args : list term) (proofs : list proof) (returns : list script).
