(** How ordinary code calls a service, where the processors differ. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Logic.Services.
Local Open Scope Z_scope.

(** The addresses to which the core can return. RISC-V drops the low bit of a target. On x86-64 the
    logic's addresses from 2^32 on are not the machine's. *)
Inductive returns := ToEven | ToLow.

Record abi := Abi {
  result_register : register;
  core_link : register;                  (** holds the address to which the core returns *)
  callee_saved : list register;
  system_service : Z -> option service;  (** by the number of the system call *)
  system_clobbers : bool;                (** whether a system call keeps only the saved registers *)
  core_returns : returns
}.

Definition may_return (c : abi) (back : Z) : Prop :=
  match core_returns c with ToEven => back mod 2 = 0 | ToLow => back < 2 ^ 32 end.

Definition system_keeps (c : abi) (r : register) : Prop :=
  r <> result_register c /\ (system_clobbers c = true -> In r (callee_saved c)).
