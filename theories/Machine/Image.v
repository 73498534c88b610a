(** What the logic sees of a loaded file, whatever its processor. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Logic.Services Logic.Rules Runtime.Layout.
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

Definition has_shadow (g : segment) : bool :=
  (image_start <=? segment_start g) && (segment_stop g <=? image_end).

Definition region_of (g : segment) : region :=
  Region (segment_start g) (segment_stop g) (can_write (segment_access g)).

(** The service that starts at this offset into a core. *)
Definition service_at (start_of : service -> option Z) (offset : Z) : option service :=
  find (fun s => match start_of s with Some start => start =? offset | None => false end)
    [Check; Mark; Allocate; Release; Measure; Move; Copy; Fill].

Definition covers (g : segment) (a : Z) : Prop := segment_start g <= a < segment_stop g.

(** The file's code is in memory, and executable. *)
Definition code_intact (e : executable) (m : memory) : Prop :=
  forall g a, In g (executable_segments e) -> segment_access g = Some ReadExecute -> covers g a ->
    permission_at m a = Some ReadExecute /\ memory_byte m a = segment_byte (executable_file e) g a.
