(** From x86-64 code to micro-operations: jumps, calls, and what each address says of the flags. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.X86.Instruction Logic.Micro.
From Crashproof Require Import Machine.X86.Block Machine.X86.Views Machine.X86.Flags Machine.X86.Effects.
Import ListNotations.
Local Open Scope Z_scope.

Section Code.
(** The executable bytes, and the instruction at an address with the address after it. *)
Variables (code : Z -> option Z) (decoded : Z -> option (instruction * Z)).

(** * Jumps *)

Definition towards (pc : Z) (f : phase) (use : Z -> block) : block :=
  if within 0 stride pc then use (place pc f) else Stop.

(** Flags that nothing reads are forgotten, so that paths meet again. *)
Definition onwards (pc : Z) (f : phase) : (Z -> block) -> block :=
  towards pc (match f with Flagged _ _ => if awaited decoded pc then f else Plain | _ => Plain end).

Definition computed (target : expr) : block -> block := guard (Below false target (Const stride)).

(** * Calls *)

(** A stub of the core starts by popping its return address, and then nothing needs to load that. *)
Definition called (pc : Z) : block :=
  match decoded pc with
  | Some (POP r, next) =>
      if r =? rsp then Stop
      else Write 8 (Add stack_pointer (Const (-8))) (Reg link_register)
             (set_register 64 r any_view (Reg link_register) (towards next Plain Goto))
  | _ => pushed (Reg link_register) (towards pc Plain Goto)
  end.

Definition has_bits (pc mask expected : Z) : bool :=
  match code pc with Some b => Z.land b mask =? expected | None => false end.

(** The registers whose narrow parts a proof may have lost, if a call ends at [pc]. A contract keeps
    only the whole of a saved register, and a service gives only the whole of rax. This looks at bytes
    alone, since it is sound to set a narrow part again at any time. *)
Definition lost (pc : Z) : list Z :=
  let saved := [rbx; rbp; 12; 13; 14; 15] in
  if has_bits (pc - 5) 0xff 0xe8 then
    let byte a := match code a with Some b => b | None => 0 end in
    let target := pc + sign_extend 32 (number_at byte (pc - 4) 4) in
    if has_bits target 0xff 0x41 && has_bits (target + 1) 0xff 0x5b then [rax]    (* pop r11 *)
    else if has_bits target 0 0 then saved else []
  else if existsb (fun '(size, mask, modrm) => has_bits (pc - size) 0xff 0xff && has_bits (pc - size + 1) mask modrm)
            [(2, 0xf8, 0xd0); (2, 0xf8, 0x10); (3, 0x38, 0x10); (4, 0xff, 0x54); (6, 0x78, 0x10); (7, 0x7f, 0x14)]
  then saved else [].

(** * Instructions *)

Definition instruction_block (pc : Z) (f : phase) (i : instruction) (next : Z) : block :=
  let known := match f with
               | Flagged setter saved => option_map (fun found => (setter, fst found, saved)) (decoded setter)
               | _ => None
               end in
  let test_of saving c :=
    match known with Some (_, by_, saved) => condition_test by_ (sources_of by_ (saved || saving)) c | None => None end in
  let through target use := fetch_operand next 64 target (computed (value 64 target) (use (value 64 target))) in
  match i with
  | JCC c k => when (test_of false) c (fun t => branch t (onwards (next + k) f Goto) (onwards next f Goto))
  | JMP k => onwards (next + k) f (fun target => Transfer scratch next (Const target))
  | JMP_INDIRECT target => through target (Transfer scratch next)
  | CALL k => towards (next + k) Called (fun target => Transfer link_register next (Const target))
  | CALL_INDIRECT target => through target (fun e => Transfer link_register next (Add e (Const (place 0 Called))))
  | RET => popped link_register (computed (Reg link_register) (Transfer scratch next (Reg link_register)))
  | _ =>
      if keeps_flags i then
        match known with
        | Some (setter, by_, saved) =>
            if awaited decoded next
            then save (sources_of by_ saved)
                   (effect next (test_of true) (towards next (Flagged setter true) Goto) false i)
            else effect next (test_of false) (towards next Plain Goto) false i
        | None => effect next (test_of false) (towards next Plain Goto) false i
        end
      else
        let is_awaited := awaited decoded next in
        effect next (test_of false) (towards next (if is_awaited then Flagged pc false else Plain) Goto) is_awaited i
  end.

Definition block_at (pc : Z) (f : phase) : block :=
  match f, decoded pc with
  | Called, _ => called pc
  | Plain, Some (TRAP, _) | _, None => Stop
  | Plain, Some (i, next) => fold_right (fun r => narrowed r any_view) (instruction_block pc f i next) (lost pc)
  | _, Some (i, next) => instruction_block pc f i next
  end.

(** The nodes of the block whose first has this address. *)
Definition nodes_at (start : Z) : list (option micro) :=
  let pc := unsigned 32 start in nodes start (block_at pc (phase_of pc (Z.shiftr start 38))).
End Code.
