(** From the bytes of an ELF file to the program that the logic sees. The checker runs these
    definitions, and [crates/binary/src/program.rs] mirrors them. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Logic.Micro Logic.Services Logic.Rules
  Runtime.Code Machine.Lower Runtime.Layout.
Import ListNotations.
Local Open Scope Z_scope.

Definition segment_start (g : segment) : Z := area_start (segment_area g).
Definition segment_stop (g : segment) : Z := area_stop (segment_area g).
Definition segment_access (g : segment) : option permission :=
  Some (area_permission (segment_area g)).

Definition segment_at (e : executable) (a : Z) : option segment :=
  find (fun g => within (segment_start g) (segment_stop g) a) (executable_segments e).

Definition loaded_byte (e : executable) (a : Z) : Z :=
  match segment_at e a with Some g => segment_byte (executable_file e) g a | None => 0 end.

Definition code_word (e : executable) (pc : Z) : option Z :=
  match segment_at e pc with
  | Some g =>
      if (unsigned 2 pc =? 0) && can_execute (segment_access g) && (pc + 4 <=? segment_stop g)
      then Some (number_at (segment_byte (executable_file e) g) pc 4)
      else None
  | None => None
  end.

Fixpoint has_code (e : executable) (pc : Z) (words : list Z) : bool :=
  match words, code_word e pc with
  | [], _ => true
  | word :: rest, Some found => (found =? word) && has_code e (pc + 4) rest
  | _, None => false
  end.

Definition has_shadow (g : segment) : bool :=
  (image_start <=? segment_start g) && (segment_stop g <=? image_end).

Definition service_at (offset : Z) : option service :=
  find (fun s => match service_offset s with Some start => start =? offset | None => false end)
    [Check; Mark; Allocate; Release; Measure; Move; Copy; Fill].

Definition region_of (g : segment) : region :=
  Region (segment_start g) (segment_stop g) (can_write (segment_access g)).

Definition program_of (e : executable) : program := {|
  fetch pc := match code_word e pc with Some word => lower pc word | None => None end;
  core_service pc := service_at (pc - executable_entry e);
  image := loaded_byte e;
  regions := map region_of (executable_segments e);
  ordinary_start := executable_entry e + core_size;
  answering := None
|}.

(** The core stands at the entry point, and keeps shadow for every segment. *)
Definition has_runtime {lay : layout} (e : executable) : bool :=
  has_code e (executable_entry e) core_words && forallb has_shadow (executable_segments e).

Definition prepare (elf : list Z) : option program :=
  match load_elf elf with
  | Some e => if @has_runtime Current e || @has_runtime Released e then Some (program_of e) else None
  | None => None
  end.
