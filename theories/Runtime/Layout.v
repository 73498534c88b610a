(** The sizes in which the two cores differ. One proof covers both, so a proof about a binary of
    the first release still stands. runtime/core/layout.h draws the layout. *)

From Coq Require Import ZArith.
Local Open Scope Z_scope.

Inductive layout := Released | Current.
(** So that a proof about either need not name it at each step. *)
Existing Class layout.

Section Sizes.
Context {lay : layout}.

Definition pick (released current : Z) : Z :=
  match lay with Released => released | Current => current end.

(** Distances from [gp]. *)
Definition shadow_offset : Z := pick 0x200800000 0x900800000.
Definition counter_offset : Z := pick 0x248900000 0xb40a00000.
Definition end_offset : Z := pick 0x288b00000 0xc60c00000.

(** The memory budget, for one block and for all together. *)
Definition block_budget : Z := pick 0x80000000 0x240200000.
Definition total_budget : Z := pick 0x200000000 0x900000000.

(** Blocks start at multiples of [alignment], and the table has an entry for each multiple. *)
Definition alignment : Z := pick 32 64.
Definition entry_size : Z := pick 4 8.
End Sizes.

(** The sanitizer keeps shadow for segments between these two addresses. *)
Definition image_start : Z := 2 ^ 16.
Definition image_end : Z := 2 ^ 30.

(** A notation, so that [lia] sees the number. *)
Notation heap_offset := 0x800000 (only parsing).
