(** What a process writes to standard output. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Memory Spec.Instruction Spec.Decode Spec.State Spec.Linux
  Spec.Execute.
Import ListNotations.
Local Open Scope Z_scope.

(** [f first], [f (first + 1)], and so on. *)
Fixpoint elements (f : Z -> Z) (first : Z) (count : nat) : list Z :=
  match count with O => [] | S count => f first :: elements f (first + 1) count end.

Definition bytes_at (m : memory) (start size : Z) : list Z :=
  elements (memory_byte m) start (Z.to_nat size).

Definition calls_linux (s : state) : bool :=
  match fetch_word (state_memory s) (state_pc s) with
  | Some w => match decode w with Some ECALL => true | _ => false end
  | None => false
  end.

(** The bytes that the next step hands to descriptor 1, by [write] or [writev]. *)
Definition offered (s : state) : list Z :=
  let m := state_memory s in
  let number := get_register s 17 in
  if negb ((argument s 0 =? 1) && ((number =? 64) || (number =? 66))) then []
  else if negb (calls_linux s) then []
  else if number =? 64 then bytes_at m (argument s 1) (argument s 2)
  else flat_map (fun part => bytes_at m (fst part) (snd part))
         (buffers m (argument s 1) (Z.to_nat (argument s 2))).

(** Those of them that Linux takes: as many as the call returns, and none after an error. *)
Definition emitted (a : answer) (s : state) : list Z :=
  let all := offered s in firstn (Z.to_nat (transfer a (Z.of_nat (length all)))) all.

(** [succeeds s output rest]: some sequence of answers leads from the state to exit status 0. On
    the way the process writes [output], and it leaves [rest] of its input unread. *)
Inductive succeeds (s : state) : list Z -> list Z -> Prop :=
| succeeds_now (a : answer) : step a s = Exited 0 -> succeeds s [] (state_input s)
| succeeds_later (a : answer) (next : state) (output rest : list Z) :
    step a s = Running next -> succeeds next output rest -> succeeds s (emitted a s ++ output) rest.
