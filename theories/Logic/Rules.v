(** The rules of the program logic. [safe n pc regs h] means: from any machine state at [pc] with
    these registers that holds the heap [h], no crash happens within [n] steps.

    The checker is proved against these rules alone. [Machine/] and [Runtime/] prove that the model
    and the core obey them. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Services Logic.Abi.
Local Open Scope Z_scope.

Record region := Region { region_start : Z; region_stop : Z; region_writable : bool }.

(** Where a program that is proved against a specification finds its input, and the two addresses
    at which it gives its reply. See [Dialogue.v]. *)
Record dialogue := Dialogue { inbox : Z; accept_at : Z; refuse_at : Z }.

(** What the logic sees of an ELF file. *)
Record program := Program {
  fetch : Z -> option micro;
  core_service : Z -> option service;
  image : Z -> Z;          (** the byte that the loader puts at an address *)
  regions : list region;   (** the loaded segments *)
  ordinary_start : Z;      (** where the core's set-up hands over *)
  answering : option dialogue;
  convention : abi
}.

(** In a dialogue, ordinary code neither reads, nor writes to standard output, nor exits with 0. *)
Definition may_call (p : program) (s : service) (x : option Z) : bool :=
  match answering p, s, x with
  | Some _, Read, _ | Some _, (Write | Exit), None => false
  | Some _, Write, Some descriptor => negb (descriptor =? 1)
  | Some _, Exit, Some status => negb (status =? 0)
  | _, _, _ => true
  end.

Definition well_formed (regs : registers) (h : heap) : Prop :=
  (forall r, 0 <= regs r < modulus)
  /\ (forall a c, cells h a = Some c -> 0 <= a < highest_address /\ 0 <= value c < 256)
  /\ blocks_spaced h.

Definition called (s : service) (regs : registers) : heap -> Prop :=
  requires s (regs first_argument) (regs second_argument) (regs third_argument).

Definition returned (s : service) (regs : registers) : heap -> Z -> heap -> Prop :=
  ensures s (regs first_argument) (regs second_argument) (regs third_argument).

Record rules (p : program) (safe : nat -> Z -> registers -> heap -> Prop) : Prop := {
  safe_now : forall pc regs h, safe O pc regs h;
  safe_sooner : forall n pc regs h, safe (S n) pc regs h -> safe n pc regs h;
  (** Safety is the absence of a crash, so its proofs may reason by cases on anything. *)
  safe_stable : forall n pc regs h, ~ ~ safe n pc regs h -> safe n pc regs h;
  safe_well_formed : forall n pc regs h,
    (well_formed regs h -> safe n pc regs h) -> safe n pc regs h;

  safe_assign : forall n pc regs h r e next,
    fetch p pc = Some (Assign r e next) ->
    safe n next (assign regs r (compute regs e)) h ->
    safe (S n) pc regs h;
  safe_choose : forall n pc regs h r next,
    fetch p pc = Some (Choose r next) ->
    (forall x, safe n next (assign regs r x) h) ->
    safe (S n) pc regs h;
  safe_load : forall n pc regs h r sign size e next,
    fetch p pc = Some (Load r sign size e next) ->
    let a := compute regs e mod modulus in
    owns h a (a + size) any_cell ->
    let loaded := wrap (View sign (8 * size)) (little_endian (byte_at h) a (Z.to_nat size)) in
    safe n next (assign regs r loaded) h ->
    safe (S n) pc regs h;
  safe_store : forall n pc regs h size e stored next,
    fetch p pc = Some (Store size e stored next) ->
    let a := compute regs e mod modulus in
    owns h a (a + size) writable_cell ->
    safe n next regs (write h a (a + size) (fun b => byte_of (compute regs stored) (b - a))) ->
    safe (S n) pc regs h;
  safe_if_equal : forall n pc regs h a b yes no,
    fetch p pc = Some (IfEqual a b yes no) ->
    safe n (if compute regs a mod modulus =? compute regs b mod modulus then yes else no) regs h ->
    safe (S n) pc regs h;
  safe_if_less : forall n pc regs h sign a b yes no,
    fetch p pc = Some (IfLess sign a b yes no) ->
    let read e := wrap (View sign 64) (compute regs e) in
    safe n (if read a <? read b then yes else no) regs h ->
    safe (S n) pc regs h;
  safe_jump : forall n pc regs h link back target,
    fetch p pc = Some (Jump link back target) ->
    safe n (compute regs target mod modulus) (assign regs link back) h ->
    safe (S n) pc regs h;

  safe_system : forall n pc regs h next s,
    fetch p pc = Some (System next) ->
    system_service (convention p) (regs number_register) = Some s ->
    may_call p s (Some (regs first_argument)) = true ->
    called s regs h ->
    (forall later after,
       (forall r, system_keeps (convention p) r -> later r = regs r) ->
       returned s regs h (later (result_register (convention p))) after ->
       safe n next later after) ->
    safe (S n) pc regs h;
  safe_core : forall n pc regs h s,
    core_service p pc = Some s ->
    let back := regs (core_link (convention p)) in
    may_return (convention p) back ->
    called s regs h ->
    (forall later after,
       (forall r, In r (callee_saved (convention p)) -> later r = regs r) ->
       returned s regs h (later (result_register (convention p))) after ->
       safe n back later after) ->
    safe (S n) pc regs h
}.

(** The state in which set-up hands over: the segments and the stack, which ends at [16 * top]. *)
Record initial (p : program) (top : Z) (regs : registers) (h : heap) : Prop := {
  initial_pointer : regs stack_register = 16 * top;
  initial_bounds : lowest_address <= 16 * top - stack_size /\ 16 * top < highest_address;
  initial_stack : owns h (16 * top - stack_size) (16 * top)
    (fun _ c => writable c = true /\ addressable c = true);
  initial_regions : forall r, In r (regions p) ->
    owns h (region_start r) (region_stop r)
      (fun a c => c = Cell (image p a) (region_writable r) true)
}.

Definition provably_safe (p : program) : Prop :=
  forall safe, rules p safe ->
  forall n top regs h, initial p top regs h -> safe n (ordinary_start p) regs h.
