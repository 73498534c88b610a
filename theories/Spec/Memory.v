(** The address space of a process. Each address has a byte, and a permission if it is mapped.
    The rest of the model sees memory through [permission_at] and [memory_byte] alone; the
    representation only serves to make mapping gigabytes as cheap as mapping a page. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word.
Import ListNotations.
Local Open Scope Z_scope.

(** No permission allows both writing and executing, so code never changes. *)
Inductive permission := NoAccess | ReadOnly | ReadWrite | ReadExecute.

Definition can_read (p : option permission) : bool :=
  match p with Some (ReadOnly | ReadWrite | ReadExecute) => true | _ => false end.
Definition can_write (p : option permission) : bool :=
  match p with Some ReadWrite => true | _ => false end.
Definition can_execute (p : option permission) : bool :=
  match p with Some ReadExecute => true | _ => false end.
Definition is_mapped (p : option permission) : bool :=
  match p with Some _ => true | None => false end.
Definition is_unmapped (p : option permission) : bool := negb (is_mapped p).

Record area := Area { area_start : Z; area_stop : Z; area_permission : permission }.

Record memory := Memory {
  areas : list area;    (** an area hides those after it *)
  written : table;
  unwritten : Z -> Z    (** the bytes that [written] does not hold *)
}.

Definition empty_memory : memory := Memory [] empty_table (fun _ => 0).

Definition permission_at (m : memory) (a : Z) : option permission :=
  option_map area_permission (find (fun r => within (area_start r) (area_stop r) a) (areas m)).

Definition memory_byte (m : memory) (a : Z) : Z :=
  unsigned 8 (match table_find (written m) a with Some byte => byte | None => unwritten m a end).

(** Does the permission of each of the [size] addresses from [a] on pass [test]?
    Permissions change only at the edges of areas, so it is enough to look there and at [a]. *)
Definition allows (test : option permission -> bool) (m : memory) (a size : Z) : bool :=
  let stop := a + size in
  forallb (fun b => if within a stop b then test (permission_at m b) else true)
    (a :: map area_start (areas m) ++ map area_stop (areas m)).

Definition read_number (m : memory) (a size : Z) : Z :=
  number_at (memory_byte m) a (Z.to_nat size).

Definition write_bytes (m : memory) (a : Z) (bytes : list Z) : memory :=
  Memory (areas m) (table_add_list (written m) a bytes) (unwritten m).

Definition write_number (m : memory) (a size x : Z) : memory :=
  write_bytes m a (bytes_of x (Z.to_nat size)).

(** Maps the area [r], with [contents a] at each of its addresses [a]. *)
Definition map_area (m : memory) (r : area) (contents : Z -> Z) : memory :=
  Memory (r :: areas m) empty_table
    (fun a => if within (area_start r) (area_stop r) a then contents a else memory_byte m a).

Definition protect_area (m : memory) (r : area) : memory :=
  Memory (r :: areas m) (written m) (unwritten m).

Definition page_size : Z := 4096.
Definition round_up_to_page (x : Z) : Z := (x + page_size - 1) / page_size * page_size.
