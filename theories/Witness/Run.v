(** Running a file in the model, with the answers of a Linux that refuses nothing.
    A run that ends in a crash is a witness against [no_crash]; see [RunProof.v]. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.Elf Spec.Statement
  Spec.Processor.
Local Open Scope Z_scope.

(** A free address: above every area, and clear of the segments. *)
Definition free_address (m : memory) : Z :=
  round_up_to_page (fold_right Z.max (2 ^ 38) (map area_stop (areas m))).

Definition obliging (p : processor) (s : state) : answer :=
  match call_on p s with
  | None => 0                    (* SC succeeds, and what is undefined is 0 *)
  | Some IOCTL => -25            (* ENOTTY: the output is no terminal *)
  | Some MMAP => free_address (state_memory s)
  | Some _ => input_limit        (* as many bytes as asked for; it serves as a thread id too *)
  end.

(** At most 2^[depth] steps. *)
Fixpoint run (p : processor) (choose : state -> answer) (depth : nat) (s : state) : outcome :=
  match depth with
  | O => step_on p (choose s) s
  | S depth =>
      match run p choose depth s with
      | Running later => run p choose depth later
      | ended => ended
      end
  end.

(** The process with nothing but its segments, and zero in every register. *)
Definition bare_start (e : executable) (input : list Z) : state :=
  start_state e empty_table empty_memory input.

(** Why the file crashes on this input, if it loads and does so within 2^24 steps. *)
Definition crash_on (elf input : list Z) : option cause :=
  match load_elf elf, Z.of_nat (length input) <? input_limit with
  | Some e, true =>
      let p := processor_of e in
      match run p (obliging p) 24 (bare_start e input) with Crashed why => Some why | _ => None end
  | _, _ => None
  end.
