(** How x86-64 spells each action of the core, as runtime/x86/translation.inc does. It fetches the
    operands into rdi and rcx, computes in rdi, and puts the result in its register's home.

    Here a jump or a relative address counts from the start of the core. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Spec.RiscV.Instruction.
From Crashproof Require Import Spec.Word Spec.X86.Instruction Spec.X86.Decode Spec.X86.Registers
  Runtime.Layout Runtime.Action Runtime.Host Runtime.X86.Code.
Import ListNotations.
Local Open Scope Z_scope.

(** * The homes of the registers *)

Inductive location := Nowhere | InGeneral (r : Z) | InVector (v : Z) | InBase (g : segment_register).

(** The routines never name those of the last row. They have a home so that the proof keeps them. *)
Definition homes : list (Z * location) := [
  (1, InGeneral r11); (3, InBase GS); (10, InGeneral rax); (11, InGeneral rsi); (12, InGeneral rdx);
  (5, InGeneral r8); (6, InGeneral r9); (7, InGeneral r10);
  (28, InVector 0); (29, InVector 1); (30, InVector 2); (31, InVector 3);
  (2, InGeneral rsp); (4, InBase FS); (8, InGeneral rbp); (9, InGeneral rbx);
  (18, InGeneral 12); (19, InGeneral 13); (20, InGeneral 14); (21, InGeneral 15)
].

Definition location_of (i : Z) : location :=
  match find (fun entry => fst entry =? i) homes with Some (_, l) => l | None => Nowhere end.

(** The number of a location among the registers of a state. *)
Definition slot (l : location) : Z :=
  match l with Nowhere => 0 | InGeneral r => 1 + r | InVector v => 32 + 2 * v | InBase g => base_place g end.

Definition home_slot (i : Z) : Z := slot (location_of i).

(** * The translation *)

Definition fetch_into (r i : Z) : instruction :=
  match location_of i with
  | Nowhere => MOV 64 (Direct r) (Immediate 0)
  | InGeneral from => MOV 64 (Direct r) (Direct from)
  | InVector v => FROM_VECTOR 64 (Direct r) v
  | InBase g => READ_BASE g r
  end.

Definition is_settable (i : Z) : bool :=
  match location_of i with InGeneral _ | InVector _ => true | _ => false end.

Definition keep_in (i : Z) : instruction :=
  match location_of i with
  | InVector v => TO_VECTOR 64 v (Direct rdi)
  | InGeneral r => MOV 64 (Direct r) (Direct rdi)
  | _ => TRAP
  end.

Definition computing (f : formula) (rest : list instruction) : list instruction :=
  let with_constant op a k := fetch_into rdi a :: BINARY op 64 (Direct rdi) (Immediate k) :: rest in
  let shifting op a k := fetch_into rdi a :: SHIFT op 64 (Direct rdi) (Immediate (Z.log2 k)) :: rest in
  let with_register op a b rest :=
    fetch_into rdi a :: fetch_into rcx b :: BINARY op 64 (Direct rdi) (Direct rcx) :: rest in
  match f with
  | Constant k => MOV 64 (Direct rdi) (Immediate k) :: rest
  | Same a => fetch_into rdi a :: rest
  | Plus a k => with_constant ADD a k
  | Times a k => shifting SHL a k
  | Over a k => shifting SHR a k
  | Modulo a k => with_constant AND a (Z.ones (Z.log2 k))
  | RoundDown a k => with_constant AND a (Z.lnot (Z.ones (Z.log2 k)))
  | Sum a b => with_register ADD a b rest
  | Difference a b => with_register SUB a b rest
  | Toggle a b => with_register XOR a b rest
  | Below a b =>
      with_register CMP a b
        (MOV 64 (Direct rdi) (Immediate 0) :: BINARY ADC 64 (Direct rdi) (Immediate 0) :: rest)
  end.

Definition is_computable (f : formula) : bool :=
  match f with
  | Times _ k | Over _ k | Modulo _ k | RoundDown _ k => (k =? 2 ^ Z.log2 k) && (Z.log2 k <? 64)
  | _ => true
  end.

Definition condition_for (test : RiscV.Instruction.condition) : condition :=
  match test with
  | RiscV.Instruction.BEQ => Condition CE false
  | RiscV.Instruction.BNE => Condition CE true
  | RiscV.Instruction.BLTU => Condition CB false
  | _ => Condition CB true
  end.

Definition beyond_rdi (k : Z) : operand := Indirect (Address None (Based rdi) None k).

Definition translation (place : Z -> Z) (act : action) (next : Z) : list instruction :=
  match act with
  | Compute rd f => computing f [keep_in rd]
  | Get size rd p k =>
      [fetch_into rdi p;
       if size =? 8 then MOV 64 (Direct rdi) (beyond_rdi k) else EXTEND false 8 64 rdi (beyond_rdi k);
       keep_in rd]
  | Put size p source k =>
      [fetch_into rdi p; fetch_into rcx source; MOV (8 * size) (beyond_rdi k) (Direct rcx)]
  | Branch test p q target =>
      [fetch_into rdi p; fetch_into rcx q; BINARY CMP 64 (Direct rdi) (Direct rcx);
       JCC (condition_for test) (place target)]
  | Goto target => [JMP (place target)]
  | Call rd target => [LEA 64 rdi (Address None Relative None (place next)); keep_in rd; JMP (place target)]
  | Return p => [fetch_into rdi p; JMP_INDIRECT (Direct rdi)]
  | SystemCall | Trap => [TRAP]
  end.

Definition is_translatable (act : action) : bool :=
  match act with
  | Compute rd f => is_settable rd && is_computable f
  | Get size rd _ _ => is_settable rd && ((size =? 8) || (size =? 1))
  | Put size _ _ _ => (size =? 8) || (size =? 1)
  | Call rd _ => is_settable rd
  | _ => true
  end.

(** * The instructions in the core's bytes *)

(** The instruction, with its relative address moved by [distance]. *)
Definition displaced (distance : Z) (i : instruction) : instruction :=
  match i with
  | JCC c k => JCC c (k + distance)
  | JMP k => JMP (k + distance)
  | LEA width r (Address None Relative None k) => LEA width r (Address None Relative None (k + distance))
  | _ => i
  end.

(** The [count] instructions from an offset, and the offset after them. *)
Fixpoint instructions_at (offset : Z) (count : nat) : option (list instruction * Z) :=
  match count with
  | O => Some ([], offset)
  | S count =>
      let bytes := firstn 15 (skipn (Z.to_nat offset) core_bytes) in
      match an_instruction bytes, (0 <=? offset) && (length bytes =? 15)%nat with
      | Some (i, rest), true =>
          let next := offset + Z.of_nat (15 - length rest) in
          match instructions_at next count with
          | Some (others, last) => Some (displaced next i :: others, last)
          | None => None
          end
      | _, _ => None
      end
  end.

(** * The places of the actions *)

Definition routine_offsets : list Z :=
  map (fun i => first_routine + 4 * Z.of_nat i)
    (seq 0 (Z.to_nat ((Runtime.Code.core_size - first_routine) / 4))).

Fixpoint places_from (start : Z) (offsets : list Z) : list (Z * Z) :=
  match offsets with
  | [] => [(Runtime.Code.core_size, start)]
  | offset :: later =>
      (offset, start) ::
      match @action_at Current offset with
      | Some (act, next) =>
          match instructions_at start (length (translation (fun _ => 0) act next)) with
          | Some (_, stop) => places_from stop later
          | None => []
          end
      | None => []
      end
  end.

(** Labels of runtime/x86/core.S. *)
Notation refused_label := 227 (only parsing).
Notation spent_label := 239 (only parsing).
Notation exit_label := 246 (only parsing).
Notation routines_label := 255 (only parsing).

(** The routines, and the one exit that they jump to. *)
Definition places : list (Z * Z) := Eval vm_compute in
  (100, spent_label) :: places_from routines_label routine_offsets.

Definition place_of (offset : Z) : Z :=
  match find (fun entry => fst entry =? offset) places with Some (_, start) => start | None => 0 end.
