(** What a processor must supply to host the core's routines. The routines are a list of actions,
    named by their offsets in the code for RISC-V. A host says where it keeps each action and each
    register, and shows that its own instructions there do what the action says. *)

From Coq Require Import ZArith Bool.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Processor Model.OutputProof
  Logic.Micro Logic.Services Runtime.Layout Runtime.Code Runtime.Action.
Local Open Scope Z_scope.

(** Whatever the answers, [goal] holds now or after some steps, none of which talks. *)
Inductive eventually (p : processor) (goal : outcome -> Prop) : outcome -> Prop :=
| eventually_now o : goal o -> eventually p goal o
| eventually_later s :
    talks p s = false -> (forall a, eventually p goal (step_on p a s)) -> eventually p goal (Running s).

(** The same, with at least one step. *)
Definition progresses (p : processor) (goal : outcome -> Prop) (s : state) : Prop :=
  talks p s = false /\ forall a, eventually p goal (step_on p a s).

(** The state is at [pc], has the memory [m], and holds each [x i] in its register [home i]. *)
Record stands_at (home : Z -> Z) (pc : Z) (x : Z -> Z) (m : memory) (s : state) : Prop := {
  stands_at_pc : state_pc s = pc;
  stands_at_registers : forall i, get_register s (home i) = x i;
  stands_at_memory : state_memory s = m
}.

Definition assigned (x : Z -> Z) (rd v : Z) : Z -> Z :=
  fun i => if i =? 0 then 0 else if i =? rd then v else x i.

Definition in_core (offset : Z) : Prop := within 0 (core_size + 1) offset = true.

(** The weakest precondition of an action. [post] speaks of the pc, the registers and the memory
    after it, and [address] gives the pc of an offset. *)
Definition demands (address : Z -> Z) (returnable : Z -> Prop) (x : Z -> Z) (m : memory)
    (act : action) (next : Z) (post : Z -> (Z -> Z) -> memory -> Prop) (may_trap : Prop) : Prop :=
  match act with
  | Compute rd f => post (address next) (assigned x rd (evaluate x f mod modulus)) m
  | Get size rd p k =>
      let a := (x p + k) mod modulus in
      allows can_read m a size = true /\ post (address next) (assigned x rd (read_number m a size)) m
  | Put size p source k =>
      let a := (x p + k) mod modulus in
      allows can_write m a size = true /\ (0 < size ->
      post (address next) x (write_number m a size (x source)))
  | Branch test p q target =>
      in_core target /\ (branch_taken test (x p) (x q) -> post (address target) x m)
      /\ (branch_passed test (x p) (x q) -> post (address next) x m)
  | Goto target => in_core target /\ post (address target) x m
  | Call rd target => in_core target /\ post (address target) (assigned x rd (address next)) m
  | Return p => returnable (x p) /\ post (x p) x m
  | SystemCall => False
  | Trap => may_trap
  end.

(** Set-up and the exits lie before this offset. Only RISC-V runs those actions. *)
Definition first_routine : Z := 112.

Definition offered_action {lay : layout} (with_setup : bool) (offset : Z) : option (action * Z) :=
  if (first_routine <=? offset) || with_setup then action_at offset else None.

Class host {lay : layout} := Host {
  host_processor : processor;
  hosts_setup : bool;
  holds_core : memory -> Z -> Prop;       (** its code is in the memory, at this base *)
  place : Z -> Z;                         (** where an action begins in that code *)
  entry_of : service -> option Z;         (** where a service does *)
  home : Z -> Z;                          (** which register of the state holds one of the core's *)
  passed_in : Z -> Z;                     (** which does so at the entry of a service *)
  returnable : Z -> Prop;                 (** the addresses that a return can reach *)

  passed_zero : passed_in 0 = 0;
  holds_core_kept : forall m later base, holds_core m base ->
    (forall a, permission_at m a = Some ReadExecute ->
       permission_at later a = permission_at m a /\ memory_byte later a = memory_byte m a) ->
    holds_core later base;
  place_returnable : forall m base offset,
    holds_core m base -> offset mod 2 = 0 -> returnable (base + place offset);

  host_enters : forall goal base sv entry s,
    holds_core (state_memory s) base -> entry_of sv = Some entry -> state_pc s = base + entry ->
    (forall offset later, service_offset sv = Some offset ->
       stands_at home (base + place offset) (fun i => get_register s (passed_in i)) (state_memory s) later ->
       progresses host_processor goal later) ->
    progresses host_processor goal s;

  host_realises : forall goal base offset act next x m s,
    holds_core m base -> offered_action hosts_setup offset = Some (act, next) ->
    stands_at home (base + place offset) x m s ->
    demands (fun offset => base + place offset) returnable x m act next
      (fun pc y changed => forall later,
         stands_at home pc y changed later -> eventually host_processor goal (Running later))
      (goal (Crashed Breakpoint)) ->
    progresses host_processor goal s
}.

Definition hosted_action {lay : layout} {on : host} : Z -> option (action * Z) := offered_action hosts_setup.
