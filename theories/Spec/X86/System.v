(** How an x86-64 process calls Linux. The number is in rax, and the result goes there. The
    arguments are in rdi, rsi, rdx, r10, r8 and r9. The call destroys rcx and r11. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Word Spec.State Spec.Linux Spec.X86.Instruction Spec.X86.Registers.
Import ListNotations.
Local Open Scope Z_scope.

Definition argument (s : state) (i : Z) : Z :=
  get_general s (nth (Z.to_nat i) [rdi; rsi; rdx; r10; r8] r9).

Definition give (s : state) (result : Z) : outcome := Running (set_general s rax result).

Definition numbered (number : Z) : option call :=
  match number with
  | 0 => Some READ
  | 1 => Some WRITE
  | 9 => Some MMAP
  | 10 => Some MPROTECT
  | 16 => Some IOCTL
  | 20 => Some WRITEV
  | 60 | 231 => Some EXIT    (* exit, exit_group *)
  | 218 => Some SET_TID_ADDRESS
  | _ => None
  end.

Definition requested (s : state) : option call := numbered (get_general s rax).

(** An error, or any 64 bits: a window's size may look like an error. *)
Definition linux_part (a : answer) : answer := sign_extend 65 a.

(** The processor leaves the return address in rcx and RFLAGS in r11. The model does not keep all of
    RFLAGS, so r11 takes any value: the rest of the answer. *)
Definition system_call (a : answer) (s : state) : outcome :=
  let entered := set_general (set_general s rcx (state_pc s)) r11 (Z.shiftr a 65) in
  serve give (linux_part a) entered (requested s) (argument s).
