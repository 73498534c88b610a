(** What the logic sees of a file is what the loader puts in memory, and code stays so. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Model.WordProof Model.MemoryProof
  Logic.Services Logic.Rules Machine.Image Runtime.Layout Runtime.Represents.
Import ListNotations.
Local Open Scope Z_scope.

(** * Segments *)

Definition sound_segment (g : segment) : Prop :=
  segment_start g < segment_stop g /\ can_read (segment_access g) = true.

(** Segments are readable, and none hides another. *)
Definition well_loaded (e : executable) : Prop :=
  forall g a, In g (executable_segments e) -> covers g a ->
    segment_at e a = Some g /\ can_read (segment_access g) = true.

Lemma segment_permission_readable flags p :
  segment_permission flags = Some p -> can_read (Some p) = true.
Proof.
  unfold segment_permission.
  repeat match goal with |- context [match ?x with _ => _ end] => destruct x end; now intros [= <-].
Qed.

Lemma read_segment_sound file entry g : read_segment file entry = Some g -> sound_segment g.
Proof.
  unfold read_segment. generalize (file_number file). intros number.
  destruct (segment_permission _) eqn:Hpermission; [|discriminate].
  destruct (Z.ltb_spec 0 (number (entry + 40) 8%nat)) as [Hsize|]; [|discriminate].
  destruct (_ && _); [|discriminate]. intros [= <-].
  split; [now apply Z.lt_add_pos_r|exact (segment_permission_readable _ _ Hpermission)].
Qed.

Lemma read_segments_sound file count : forall entry segments,
  read_segments file entry count = Some segments -> Forall sound_segment segments.
Proof.
  induction count as [|count IH]; intros entry segments; cbn [read_segments].
  - now intros [= <-].
  - destruct (_ =? 1).
    + destruct (read_segment file entry) as [g|] eqn:Hg; [|discriminate].
      destruct (read_segments file (entry + 56) count) as [others|] eqn:Hothers; [|discriminate].
      intros [= <-]. eauto using read_segment_sound.
    + destruct (is_inert _); [apply IH|discriminate].
Qed.

Lemma ascending_find segments g a : Forall sound_segment segments -> covers g a ->
  forall lowest, ascending lowest segments = true -> In g segments ->
  lowest <= a /\ find (fun g => within (segment_start g) (segment_stop g) a) segments = Some g.
Proof.
  unfold covers, sound_segment. intros Hsound Ha.
  induction Hsound as [|first rest [Hfirst _] _ IH]; intros lowest; [easy|].
  cbn [ascending find]. fold (segment_start first) (segment_stop first).
  rewrite andb_true_iff, Z.leb_le. intros [Hlowest Hrest] [->|Hin].
  - destruct (within_spec (segment_start g) (segment_stop g) a); split; trivial; lia.
  - destruct (IH _ Hrest Hin) as [Habove Hfind].
    assert (Hpast : segment_stop first <= a).
    { revert Habove. unfold round_up_to_page, page_size. Z.div_mod_to_equations. lia. }
    destruct (within_spec (segment_start first) (segment_stop first) a); split; trivial; lia.
Qed.

Lemma load_elf_well_loaded elf e : load_elf elf = Some e -> well_loaded e.
Proof.
  unfold load_elf. destruct (_ && _); [|discriminate].
  destruct (read_segments _ _ _) as [segments|] eqn:Hread; [|discriminate].
  destruct (ascending _ segments) eqn:Hascending; [|discriminate].
  generalize (file_number (table_add_list empty_table 0 elf) 24 8). intros entry [= <-] g a Hin Ha.
  apply read_segments_sound in Hread. split.
  - now apply (ascending_find _ _ _ Hread Ha _ Hascending).
  - now apply (proj1 (Forall_forall _ _) Hread).
Qed.

Lemma segment_byte_range file g a : 0 <= segment_byte file g a < 256.
Proof.
  unfold segment_byte, file_byte. destruct (_ <? _); [|easy].
  destruct (table_find _ _); [now apply (unsigned_range 8)|easy].
Qed.

Lemma map_segments_at e other a g : segment_at e a = Some g ->
  permission_at (map_segments e other) a = segment_access g
  /\ memory_byte (map_segments e other) a = segment_byte (executable_file e) g a.
Proof.
  unfold segment_at, map_segments, segment_start, segment_stop.
  induction (executable_segments e) as [|first rest IH]; [discriminate|]. cbn [find fold_right].
  rewrite permission_at_map_area, memory_byte_map_area. destruct (within _ _ a); [|exact IH].
  intros [= <-]. split; [reflexivity|]. apply Z.mod_small, segment_byte_range.
Qed.

Lemma has_shadow_bounds segments g : forallb has_shadow segments = true -> In g segments ->
  image_start <= segment_start g /\ segment_stop g <= image_end.
Proof.
  rewrite forallb_forall. intros Hall Hshadow%Hall. unfold has_shadow in Hshadow.
  now rewrite andb_true_iff, !Z.leb_le in Hshadow.
Qed.

Theorem regions_loaded e other r a :
  well_loaded e -> forallb has_shadow (executable_segments e) = true ->
  In r (map region_of (executable_segments e)) -> region_start r <= a < region_stop r ->
  let m := map_segments e other in
  image_start <= a < image_end /\ memory_byte m a = loaded_byte e a
  /\ can_read (permission_at m a) = true /\ can_write (permission_at m a) = region_writable r.
Proof.
  intros Hloaded Hshadows Hin Ha. apply in_map_iff in Hin as (g & <- & Hin).
  destruct (Hloaded g a Hin Ha) as [Hg Hreadable]. cbn [region_of region_writable].
  unfold loaded_byte. destruct (map_segments_at e other a g Hg) as [-> ->]. rewrite Hg.
  split; [|easy]. pose proof (has_shadow_bounds _ g Hshadows Hin) as Hshadow.
  cbn [region_of region_start region_stop] in Ha. lia.
Qed.

(** * Code *)

Lemma map_segments_intact e other : well_loaded e -> code_intact e (map_segments e other).
Proof. intros Hloaded g a Hin <- Ha. now apply map_segments_at, Hloaded. Qed.

Lemma code_intact_later e m later : code_intact e m ->
  (forall a, permission_at m a = Some ReadExecute ->
     permission_at later a = permission_at m a /\ memory_byte later a = memory_byte m a) ->
  code_intact e later.
Proof.
  intros Hintact Hkept g a Hin Haccess Ha. destruct (Hintact g a Hin Haccess Ha) as [Hcode <-].
  rewrite <- Hcode. now apply Hkept.
Qed.

Lemma code_intact_evolves e m later : code_intact e m -> evolves m later -> code_intact e later.
Proof.
  intros Hintact [Hpermissions Hbytes]. apply (code_intact_later _ _ _ Hintact). intros a Hcode.
  split; [apply Hpermissions|]. apply Hbytes. now rewrite Hcode.
Qed.

Lemma service_at_offset start_of offset s : service_at start_of offset = Some s -> start_of s = Some offset.
Proof.
  intros Hfound. apply find_some in Hfound as [_ Hstart].
  destruct (start_of s); [|discriminate]. now apply Z.eqb_eq in Hstart as ->.
Qed.
