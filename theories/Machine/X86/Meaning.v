(** What a block means, and how a state of the machine stands to an address and registers of the logic. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Decode.
From Crashproof Require Import Spec.X86.Registers Spec.X86.Arithmetic Spec.X86.Execute Logic.Micro.
From Crashproof Require Import Machine.X86.Block Machine.X86.Views Machine.X86.Flags Machine.X86.Lower.
Import ListNotations.
Local Open Scope Z_scope.

(** * Blocks *)

Definition postcondition : Type := Z -> registers -> memory -> Prop.

Definition accessible (test : option permission -> bool) (m : memory) (a size : Z) : Prop :=
  allows test m a size = true /\ a + size < modulus.

(** The block runs to its end without a fault, and leaves in a state that meets [post]. *)
Fixpoint precondition (b : block) (post : postcondition) (regs : registers) (m : memory) : Prop :=
  match b with
  | Put r e rest => precondition rest post (assign regs r (compute regs e)) m
  | Pick r rest => forall x, 0 <= x < modulus -> precondition rest post (assign regs r x) m
  | Get r sign size e rest =>
      let a := compute regs e mod modulus in
      accessible can_read m a size
      /\ precondition rest post (assign regs r (wrap (View sign (8 * size)) (read_number m a size))) m
  | Write size e stored rest =>
      let a := compute regs e mod modulus in
      accessible can_write m a size /\ precondition rest post regs (write_number m a size (compute regs stored))
  | WhenEqual x y yes no =>
      if compute regs x mod modulus =? compute regs y mod modulus
      then precondition yes post regs m else precondition no post regs m
  | WhenLess sign x y yes no =>
      if wrap (View sign 64) (compute regs x) <? wrap (View sign 64) (compute regs y)
      then precondition yes post regs m else precondition no post regs m
  | Transfer link back target => post (compute regs target mod modulus) (assign regs link back) m
  | Goto address => post address regs m
  | CallLinux _ | Stop => False
  end.

Fixpoint passes (regs : registers) (t : test) : bool :=
  match t with
  | Equal x y => compute regs x mod modulus =? compute regs y mod modulus
  | Below sign x y => wrap (View sign 64) (compute regs x) <? wrap (View sign 64) (compute regs y)
  | Not t => negb (passes regs t)
  | Either t u => passes regs t || passes regs u
  | Differ t u => xorb (passes regs t) (passes regs u)
  end.

(** * Registers *)

Record mirrors (gp : Z) (regs : registers) (s : state) : Prop := {
  mirrors_whole : forall r, 0 <= r < 16 -> regs (whole r) = get_general s r;
  mirrors_word : forall r, 0 <= r < 16 -> r <> rsp ->
    regs (low_word r) = wrap (usual 32) (get_general s r) mod modulus;
  mirrors_byte : forall r, 0 <= r < 16 -> r <> rsp ->
    regs (low_byte r) = wrap (usual 8) (get_general s r) mod modulus;
  mirrors_vector : forall v, 0 <= v < 16 ->
    (regs (vector_half v false), regs (vector_half v true)) = get_vector s v;
  mirrors_thread : regs thread_register = get_base s FS;
  mirrors_gp : get_base s GS = gp;
  mirrors_range : forall r, 0 <= regs r < modulus
}.

Definition is_spare (q : register) : bool :=
  existsb (Pos.eqb q)
    [link_register; saved_left; saved_right; saved_result; in_memory; first_spare; second_spare; scratch].

(** Registers that mirror [s], and have the spare ones from [others]. *)
Definition mirror (s : state) (others : registers) : registers := fun q =>
  let among (name : Z -> register) (content : Z -> Z) (otherwise : Z) :=
    match find (fun r => Pos.eqb (name r) q) (map Z.of_nat (seq 0 16)) with
    | Some r => content r
    | None => otherwise
    end in
  among whole (get_general s)
    (among low_word (fun r => wrap (usual 32) (get_general s r) mod modulus)
      (among low_byte (fun r => wrap (usual 8) (get_general s r) mod modulus)
        (among (fun v => vector_half v false) (fun v => fst (get_vector s v))
          (among (fun v => vector_half v true) (fun v => snd (get_vector s v))
            (if Pos.eqb q thread_register then get_base s FS else others q mod modulus))))).

(** * Flags *)

(** Two numbers have the same low bits. *)
Definition agree (width x y : Z) : Prop := x mod 2 ^ width = y mod 2 ^ width.

(** Each test of sources with these values has the truth value of its condition. *)
Definition explains (setter : instruction) (x y result : Z) (f : flags) : Prop :=
  forall regs from p t,
    agree 64 (compute regs (left_source from)) x -> agree 64 (compute regs (right_source from)) y ->
    agree 64 (compute regs (result_source from)) result ->
    tested setter from p = Some t -> passes regs t = holds (Condition p false) f.

Definition explained (setter : instruction) (from : sources) (regs : registers) : flags -> Prop :=
  explains setter (compute regs (left_source from)) (compute regs (right_source from))
    (compute regs (result_source from)).

(** * States *)

Section Code.
Variables (code : Z -> option Z) (decoded : Z -> option (instruction * Z)) (gp : Z).

Definition has_code (m : memory) : Prop := forall a b, code a = Some b -> code_byte m a = Some b.

(** The machine is never in the phase [Called], since it calls and pushes in one step. *)
Definition in_phase (f : phase) (regs : registers) (s : state) : Prop :=
  match f with
  | Plain => True
  | Called => False
  | Flagged setter saved =>
      forall i next, decoded setter = Some (i, next) -> explained i (sources_of i saved) regs (get_flags s)
  end.

Record related (address : Z) (regs : registers) (s : state) : Prop := {
  related_pc : 0 <= state_pc s < stride;
  related_mirrors : mirrors gp regs s;
  related_phase : exists f, address = place (state_pc s) f /\ in_phase f regs s
}.

(** The block whose first node has this address. *)
Definition block_of (address : Z) : block :=
  let pc := unsigned 32 address in block_at code decoded pc (phase_of pc (Z.shiftr address 38)).

(** The block of a call goes on with that of the phase [Called]. *)
Definition past_call (post : postcondition) : postcondition := fun address regs m =>
  post address regs m
  /\ forall pc, 0 <= pc < stride -> address = place pc Called -> precondition (called decoded pc) post regs m.

Definition arrived (post : postcondition) (s : state) : Prop :=
  exists address regs, related address regs s /\ post address regs (state_memory s).

(** The next step is no system call, and leads to a [good] state whatever the answer. *)
Definition steps_to (good : state -> Prop) (s : state) : Prop :=
  calls_linux s = false
  /\ forall a, exists later, step a s = Running later /\ state_input later = state_input s /\ good later.

(** The call of a stub takes a second step, which pops the return address. *)
Definition advances (post : postcondition) : state -> Prop :=
  steps_to (fun later => arrived post later \/ steps_to (arrived post) later).
End Code.
