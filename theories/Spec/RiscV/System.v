(** How a RISC-V process calls Linux. The number is in a7, the arguments are in a0 to a5, and the
    result goes to a0; no other register changes. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.State Spec.Linux.
Local Open Scope Z_scope.

(** Goes on to the next instruction. *)
Definition advance (s : state) : outcome := Running (set_pc s (state_pc s + 4)).

Definition argument (s : state) (i : Z) : Z := get_register s (10 + i).
Definition give (s : state) (result : Z) : outcome := advance (set_register s 10 result).

Definition numbered (number : Z) : option call :=
  match number with
  | 29 => Some IOCTL
  | 63 => Some READ
  | 64 => Some WRITE
  | 66 => Some WRITEV
  | 93 | 94 => Some EXIT    (* exit, exit_group *)
  | 96 => Some SET_TID_ADDRESS
  | 222 => Some MMAP
  | 226 => Some MPROTECT
  | _ => None
  end.

Definition requested (s : state) : option call := numbered (get_register s 17).

Definition system_call (a : answer) (s : state) : outcome := serve give a s (requested s) (argument s).
