(** How a machine's memory holds an abstract heap, given the core's register [gp].
    runtime/core/layout.h draws the layout. *)

From Coq Require Import ZArith.
From Crashproof Require Import Spec.Memory Logic.Heap Runtime.Layout.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout}.

(** * The layout *)

(** The addresses that have shadow: the image, and the window of stack and heap. *)
Definition tracked (gp a : Z) : Prop := 0x10000 <= a < 0x40000000 \/ gp <= a < gp + shadow_offset.

Definition shadow_address (gp a : Z) : Z :=
  gp + shadow_offset + (if a <? gp then a + shadow_offset else a - gp) / 8.

Definition bias (gp a : Z) : Z := if a <? gp + heap_offset then 8 else 0.

(** How many leading bytes of the granule around [a] are addressable. *)
Definition granule_count (m : memory) (gp a : Z) : Z :=
  Z.lxor (memory_byte m (shadow_address gp a)) (bias gp a).

Definition shadow_allows (m : memory) (gp a : Z) : Prop :=
  tracked gp a /\ a mod 8 < granule_count m gp a.

Definition bytes_used (m : memory) (gp : Z) : Z := read_number m (gp + counter_offset) 8.

(** Where the table describes the block that may start at [x]. *)
Definition size_address (gp x : Z) : Z := gp + counter_offset + 8 + (x - gp) / 8.

(** * The relation *)

Definition well_placed (gp : Z) : Prop := 0x100000000 <= gp <= 0x90000000000000 /\ gp mod 64 = 0.

(** What has been handed out may have been made read-only since. *)
Definition region_mapped (m : memory) (gp : Z) : Prop :=
  forall a, gp + heap_offset + bytes_used m gp <= a < gp + end_offset ->
    permission_at m a = Some ReadWrite.

Definition holds_cells (m : memory) (gp : Z) (h : heap) : Prop :=
  forall a c, cells h a = Some c ->
    tracked gp a /\ memory_byte m a = value c
    /\ can_read (permission_at m a) = true /\ can_write (permission_at m a) = writable c.

(** Shadow is exact for owned bytes, and refuses every byte of the heap that nobody owns. *)
Definition holds_shadow (m : memory) (gp : Z) (h : heap) : Prop :=
  forall a, tracked gp a ->
    0 <= granule_count m gp a <= 8
    /\ match cells h a with
       | Some c => addressable c = (a mod 8 <? granule_count m gp a)
       | None => gp + heap_offset <= a -> granule_count m gp a <= a mod 8
       end.

Definition holds_table (m : memory) (gp : Z) (h : heap) : Prop :=
  forall x, gp <= x < gp + shadow_offset -> x mod alignment = 0 ->
    read_number m (size_address gp x) entry_size =
    match blocks h x with Some size => size + 1 | None => 0 end.

(** All that is owned lies below [gp + heap_offset + used]. Nobody owns the bytes just past a
    block, so releasing it may close its last granule. *)
Record allocated (used gp : Z) (h : heap) : Prop := {
  used_bounds : 0 <= used <= total_budget /\ used mod alignment = 0;
  cells_below : forall a, gp + heap_offset + used <= a -> cells h a = None;
  blocks_below : forall x size, blocks h x = Some size ->
    x mod alignment = 0 /\ gp + heap_offset <= x /\ 0 <= size /\ x + size < gp + heap_offset + used;
  blocks_apart : forall x size a,
    blocks h x = Some size -> x + size <= a < x + size + 8 -> cells h a = None;
  blocks_ordered : blocks_spaced h
}.

Record represents (m : memory) (gp : Z) (h : heap) : Prop := {
  represents_place : well_placed gp;
  represents_region : region_mapped m gp;
  represents_cells : holds_cells m gp h;
  represents_shadow : holds_shadow m gp h;
  represents_table : holds_table m gp h;
  represents_allocated : allocated (bytes_used m gp) gp h
}.
End Core.

(** * Changes to memory *)

Definition same_permissions (m later : memory) : Prop :=
  forall a, permission_at later a = permission_at m a.

(** Only writable bytes have changed. *)
Definition evolves (m later : memory) : Prop :=
  same_permissions m later
  /\ forall a, can_write (permission_at m a) = false -> memory_byte later a = memory_byte m a.

(** The bytes of [from, until) have become [byte a], and the others are as they were. *)
Definition rewrites (m later : memory) (from until : Z) (byte : Z -> Z) : Prop :=
  forall a, memory_byte later a = if inside from until a then byte a else memory_byte m a.
