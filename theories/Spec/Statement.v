(** The statement that crashproof proves of a file. It rests on this folder alone. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Elf Spec.Processor.
Local Open Scope Z_scope.

(** Some sequence of answers leads from the state to a crash. *)
Inductive can_crash (p : processor) (s : state) : Prop :=
| crash_now (a : answer) (why : cause) : step_on p a s = Crashed why -> can_crash p s
| crash_later (a : answer) (next : state) :
    step_on p a s = Running next -> can_crash p next -> can_crash p s.

Definition start_state (e : executable) (registers : table) (other : memory) (input : list Z) : state :=
  State (executable_entry e) registers (map_segments e other) input.

Definition input_limit : Z := 2 ^ 26.

(** The file loads, and its process cannot crash: whatever the registers hold at the start,
    whatever is mapped beside the segments, whatever Linux answers, for every input below 64 MiB. *)
Definition no_crash (elf : list Z) : Prop :=
  exists e, load_elf elf = Some e /\
    forall (registers : table) (other : memory) (input : list Z),
      Z.of_nat (length input) < input_limit ->
      ~ can_crash (processor_of e) (start_state e registers other input).
