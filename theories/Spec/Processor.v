(** The two processors, and which of them runs a file. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.State Spec.Linux Spec.Elf.
From Crashproof Require Spec.RiscV.System Spec.RiscV.Execute Spec.X86.System Spec.X86.Execute.
Local Open Scope Z_scope.

Record processor := Processor {
  step_on : answer -> state -> outcome;
  call_on : state -> option call;    (** the system call that the next step makes *)
  argument_on : state -> Z -> Z;
  answer_on : answer -> answer       (** the part of a step's answer that is Linux's *)
}.

Definition riscv : processor := {|
  step_on := RiscV.Execute.step;
  call_on s := if RiscV.Execute.calls_linux s then RiscV.System.requested s else None;
  argument_on := RiscV.System.argument;
  answer_on a := a
|}.

Definition x86 : processor := {|
  step_on := X86.Execute.step;
  call_on s := if X86.Execute.calls_linux s then X86.System.requested s else None;
  argument_on := X86.System.argument;
  answer_on := X86.System.linux_part
|}.

(** The loader accepts no third machine. *)
Definition processor_of (e : executable) : processor :=
  if machine_of (executable_file e) =? EM_X86_64 then x86 else riscv.
