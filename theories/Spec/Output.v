(** What a process writes to standard output. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Memory Spec.State Spec.Linux Spec.Processor.
Import ListNotations.
Local Open Scope Z_scope.

(** [f first], [f (first + 1)], and so on. *)
Fixpoint elements (f : Z -> Z) (first : Z) (count : nat) : list Z :=
  match count with O => [] | S count => f first :: elements f (first + 1) count end.

Definition bytes_at (m : memory) (start size : Z) : list Z :=
  elements (memory_byte m) start (Z.to_nat size).

(** The bytes that the next step hands to descriptor 1, by [write] or [writev]. *)
Definition offered (p : processor) (s : state) : list Z :=
  let m := state_memory s in
  let arg := argument_on p s in
  if negb (arg 0 =? 1) then []
  else match call_on p s with
       | Some WRITE => bytes_at m (arg 1) (arg 2)
       | Some WRITEV =>
           flat_map (fun part => bytes_at m (fst part) (snd part)) (buffers m (arg 1) (Z.to_nat (arg 2)))
       | _ => []
       end.

(** Those of them that Linux takes: as many as the call returns, and none after an error. *)
Definition emitted (p : processor) (a : answer) (s : state) : list Z :=
  let all := offered p s in firstn (Z.to_nat (transfer (answer_on p a) (Z.of_nat (length all)))) all.

(** [succeeds p s output rest]: some sequence of answers leads from the state to exit status 0. On
    the way the process writes [output], and it leaves [rest] of its input unread. *)
Inductive succeeds (p : processor) (s : state) : list Z -> list Z -> Prop :=
| succeeds_now (a : answer) : step_on p a s = Exited 0 -> succeeds p s [] (state_input s)
| succeeds_later (a : answer) (next : state) (output rest : list Z) :
    step_on p a s = Running next -> succeeds p next output rest ->
    succeeds p s (emitted p a s ++ output) rest.
