(** The loader, for static, little-endian ELF64 executables for RISC-V or x86-64, at a fixed address.
    It refuses every file of which Linux might make something other than what it says here. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.Memory.
Import ListNotations.
Local Open Scope Z_scope.

(** * The file *)

Definition file_byte (file : table) (offset : Z) : Z :=
  match table_find file offset with Some byte => unsigned 8 byte | None => 0 end.

Definition file_number (file : table) (offset : Z) (size : nat) : Z :=
  number_at (file_byte file) offset size.

(** Is the file at least [size] bytes long? *)
Definition file_reaches (file : table) (size : Z) : bool :=
  match table_find file (size - 1) with Some _ => true | None => size =? 0 end.

(** * Segments *)

Record segment := Segment {
  segment_area : area;
  segment_offset : Z;
  segment_file_size : Z    (** zeros follow, to the end of the area *)
}.

Definition segment_byte (file : table) (g : segment) (a : Z) : Z :=
  let i := a - area_start (segment_area g) in
  if i <? segment_file_size g then file_byte file (segment_offset g + i) else 0.

(** From p_flags. Writable code has no permission. *)
Definition segment_permission (flags : Z) : option permission :=
  match flags with 4 => Some ReadOnly | 5 => Some ReadExecute | 6 => Some ReadWrite | _ => None end.

(** Reads the PT_LOAD entry at offset [entry]. Linux maps the file by pages, and can be relied on
    to clear the tail of a segment only if that is writable. *)
Definition read_segment (file : table) (entry : Z) : option segment :=
  let offset := file_number file (entry + 8) 8 in
  let start := file_number file (entry + 16) 8 in
  let file_size := file_number file (entry + 32) 8 in
  let size := file_number file (entry + 40) 8 in
  match segment_permission (file_number file (entry + 4) 4) with
  | None => None
  | Some p =>
      if (0 <? size) && (file_size <=? size) && ((file_size =? size) || can_write (Some p))
         && file_reaches file (offset + file_size) && ((start - offset) mod page_size =? 0)
      then Some (Segment (Area start (start + size) p) offset file_size)
      else None
  end.

(** The entries that leave a static process as it is: PT_NULL, PT_NOTE, PT_PHDR, PT_TLS,
    PT_GNU_EH_FRAME, PT_GNU_STACK, PT_GNU_RELRO and PT_RISCV_ATTRIBUTES. PT_INTERP is not one. *)
Definition is_inert (type : Z) : bool :=
  existsb (Z.eqb type) [0; 4; 6; 7; 0x6474e550; 0x6474e551; 0x6474e552; 0x70000003].

Fixpoint read_segments (file : table) (entry : Z) (count : nat) : option (list segment) :=
  match count with
  | O => Some []
  | S count =>
      let type := file_number file entry 4 in
      let rest := read_segments file (entry + 56) count in
      if type =? 1 then
        match read_segment file entry, rest with
        | Some g, Some others => Some (g :: others)
        | _, _ => None
        end
      else if is_inert type then rest else None
  end.

(** Segments lie above the pages that Linux keeps unmapped, and far below its stack. *)
Definition segments_start : Z := 2 ^ 16.
Definition segments_end : Z := 2 ^ 32.

(** Segments ascend from [lowest], and no two share a page: the later would replace all of it. *)
Fixpoint ascending (lowest : Z) (segments : list segment) : bool :=
  match segments with
  | [] => lowest <=? segments_end
  | g :: rest =>
      (lowest <=? area_start (segment_area g))
      && ascending (round_up_to_page (area_stop (segment_area g))) rest
  end.

(** * The executable *)

Record executable := Executable {
  executable_file : table;
  executable_entry : Z;
  executable_segments : list segment
}.

Definition EM_RISCV : Z := 243.
Definition EM_X86_64 : Z := 62.
Definition machine_of (file : table) : Z := file_number file 18 2.

Definition valid_header (file : table) : bool :=
  file_reaches file 64
  && (file_number file 0 4 =? 0x464c457f)    (* "\x7fELF" *)
  && (file_number file 4 3 =? 0x010102)      (* 64 bits, little-endian, version 1 *)
  && (file_number file 16 2 =? 2)            (* ET_EXEC *)
  && ((machine_of file =? EM_RISCV) || (machine_of file =? EM_X86_64))
  && (file_number file 52 2 =? 64)           (* e_ehsize *)
  && (file_number file 54 2 =? 56).          (* e_phentsize *)

Definition load_elf (elf : list Z) : option executable :=
  let file := table_add_list empty_table 0 elf in
  let entries := file_number file 32 8 in    (* e_phoff *)
  let count := file_number file 56 2 in      (* e_phnum; Linux reads at most a page of entries *)
  if valid_header file && (56 * count <=? page_size) && file_reaches file (entries + 56 * count) then
    match read_segments file entries (Z.to_nat count) with
    | Some segments =>
        if ascending segments_start segments
        then Some (Executable file (file_number file 24 8) segments)
        else None
    | None => None
    end
  else None.

(** The segments, mapped to the byte over the memory [other]. Whatever else Linux maps belongs to
    [other]: its stack, the vDSO, and the rest of each segment's first and last page. *)
Definition map_segments (e : executable) (other : memory) : memory :=
  fold_right (fun g m => map_area m (segment_area g) (segment_byte (executable_file e) g))
    other (executable_segments e).
