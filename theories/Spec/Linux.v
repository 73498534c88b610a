(** The system calls. Each processor has its own numbers and registers for them. The model is harsher
    than Linux in two ways: a bad buffer is a crash rather than EFAULT, and so is every call that is
    not listed here. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State.
Import ListNotations.
Local Open Scope Z_scope.

Inductive call := IOCTL | READ | WRITE | WRITEV | EXIT | SET_TID_ADDRESS | MMAP | MPROTECT.

Section Calls.
(** How the process gets a result, and goes on. *)
Variable give : state -> Z -> outcome.

(** Any call that can fail may fail at any time, with any error number. *)
Definition is_error (a : answer) : bool := within (-4095) 0 a.

(** The result of moving at most [limit] bytes: an error, or any count from 0 to [limit]. *)
Definition transfer (a : answer) (limit : Z) : Z :=
  if is_error a then a else Z.max 0 (Z.min a limit).

Definition is_output (descriptor : Z) : bool := (descriptor =? 1) || (descriptor =? 2).

Definition sys_read (a : answer) (s : state) (descriptor buffer size : Z) : outcome :=
  if negb (descriptor =? 0) then Crashed UnknownSystemCall
  else if negb (allows can_write (state_memory s) buffer size) then Crashed BadAccess
  else
    let result := transfer a (Z.min size (Z.of_nat (length (state_input s)))) in
    let count := Z.to_nat result in    (* none after an error *)
    let m := write_bytes (state_memory s) buffer (firstn count (state_input s)) in
    give (set_input (set_memory s m) (skipn count (state_input s))) result.

Definition sys_write (a : answer) (s : state) (descriptor buffer size : Z) : outcome :=
  if negb (is_output descriptor) then Crashed UnknownSystemCall
  else if negb (allows can_read (state_memory s) buffer size) then Crashed BadAccess
  else give s (transfer a size).

(** The addresses and sizes in an array of [struct iovec]. *)
Fixpoint buffers (m : memory) (vector : Z) (count : nat) : list (Z * Z) :=
  match count with
  | O => []
  | S count => (read_number m vector 8, read_number m (vector + 8) 8) :: buffers m (vector + 16) count
  end.

Definition sys_writev (a : answer) (s : state) (descriptor vector count : Z) : outcome :=
  let m := state_memory s in
  if negb (is_output descriptor && (count <=? 1024)) then Crashed UnknownSystemCall
  else if negb (allows can_read m vector (16 * count)) then Crashed BadAccess
  else
    let parts := buffers m vector (Z.to_nat count) in
    if forallb (fun part => allows can_read m (fst part) (snd part)) parts
    then give s (transfer a (fold_right Z.add 0 (map snd parts)))
    else Crashed BadAccess.

(** TIOCGWINSZ alone, by which musl asks whether its output is a terminal. *)
Definition sys_ioctl (a : answer) (s : state) (descriptor request window : Z) : outcome :=
  if negb (is_output descriptor && (request =? 0x5413)) then Crashed UnknownSystemCall
  else if negb (allows can_write (state_memory s) window 8) then Crashed BadAccess
  else if is_error a then give s a
  else give (set_memory s (write_number (state_memory s) window 8 a)) 0.

(** The end of user space with five levels of page tables, the most that either processor has. *)
Definition user_space_end : Z := 2 ^ 56.

Definition protection (prot : Z) : option permission :=
  match prot with 0 => Some NoAccess | 1 => Some ReadOnly | 3 => Some ReadWrite | _ => None end.

(** MAP_PRIVATE | MAP_ANONYMOUS, with or without MAP_NORESERVE. *)
Definition is_anonymous (flags : Z) : bool := (flags =? 0x22) || (flags =? 0x4022).

Definition may_place (m : memory) (start size : Z) : bool :=
  (start mod page_size =? 0) && (0 <? start) && (0 <? size) && (start + size <=? user_space_end)
  && allows is_unmapped m start size.

(** The answer is the address; one that Linux could not have chosen stands for ENOMEM. The hinted
    address binds Linux to nothing, and the file arguments can at most cause an error. *)
Definition sys_mmap (a : answer) (s : state) (size prot flags : Z) : outcome :=
  match protection prot, is_anonymous flags with
  | Some p, true =>
      let size := round_up_to_page size in
      if may_place (state_memory s) a size
      then give (set_memory s (map_area (state_memory s) (Area a (a + size) p) (fun _ => 0))) a
      else give s (if is_error a then a else -12)
  | _, _ => Crashed UnknownSystemCall
  end.

(** PROT_NONE, or PROT_READ on pages that can be read already: access is only ever taken away. A
    call that fails may have done part of its work, so the model takes the access away even then. *)
Definition sys_mprotect (a : answer) (s : state) (start size prot : Z) : outcome :=
  let size := round_up_to_page size in
  let (needed, kept) := if prot =? 0 then (is_mapped, NoAccess) else (can_read, ReadOnly) in
  if negb (((prot =? 0) || (prot =? 1)) && (start mod page_size =? 0)) then Crashed UnknownSystemCall
  else if negb (allows needed (state_memory s) start size) then Crashed BadAccess
  else
    let m := protect_area (state_memory s) (Area start (start + size) kept) in
    give (set_memory s m) (if is_error a then a else 0).

(** 0: the harness returned. 70: the memory budget is spent. 71: Linux refused the set-up. *)
Definition sys_exit (status : Z) : outcome :=
  if (status =? 0) || (status =? 70) || (status =? 71) then Exited status
  else Crashed (BadStatus status).

Definition serve (a : answer) (s : state) (c : option call) (arg : Z -> Z) : outcome :=
  match c with
  | Some IOCTL => sys_ioctl a s (arg 0) (arg 1) (arg 2)
  | Some READ => sys_read a s (arg 0) (arg 1) (arg 2)
  | Some WRITE => sys_write a s (arg 0) (arg 1) (arg 2)
  | Some WRITEV => sys_writev a s (arg 0) (arg 1) (arg 2)
  | Some EXIT => sys_exit (arg 0)
  | Some SET_TID_ADDRESS => give s a    (* its pointer matters only after the exit *)
  | Some MMAP => sys_mmap a s (arg 1) (arg 2) (arg 3)
  | Some MPROTECT => sys_mprotect a s (arg 0) (arg 1) (arg 2)
  | None => Crashed UnknownSystemCall
  end.
End Calls.
