(** What [prepare] reads from the file is what the loader puts in memory, and code stays so. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Spec.RiscV.Execute Model.WordProof
  Model.MemoryProof Logic.Services Logic.Rules Runtime.Code Machine.NumberProof Machine.MemoryProof
  Machine.Prepare Machine.Safe Runtime.Layout.
Import ListNotations.
Local Open Scope Z_scope.

(** * Segments *)

Definition covers (g : segment) (a : Z) : Prop := segment_start g <= a < segment_stop g.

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

(** * Code *)

Lemma code_word_covered e pc word : code_word e pc = Some word ->
  exists g, In g (executable_segments e) /\ segment_start g <= pc /\ pc + 4 <= segment_stop g
    /\ pc mod 4 = 0 /\ segment_access g = Some ReadExecute
    /\ word = number_at (segment_byte (executable_file e) g) pc 4.
Proof.
  unfold code_word. destruct (segment_at e pc) as [g|] eqn:Hg; [|discriminate].
  apply find_some in Hg as [Hin Hpc].
  destruct (within_spec (segment_start g) (segment_stop g) pc); [|easy].
  rewrite unsigned_mod by easy. destruct (Z.eqb_spec (pc mod 2 ^ 2) 0); [|discriminate].
  destruct (segment_access g) as [[]|] eqn:Haccess; try discriminate.
  destruct (Z.leb_spec (pc + 4) (segment_stop g)); [|discriminate].
  intros [= <-]. now exists g.
Qed.

Lemma map_segments_intact e other : well_loaded e -> code_intact e (map_segments e other).
Proof.
  intros Hloaded pc word Hword.
  apply code_word_covered in Hword as (g & Hin & Hstart & Hstop & _ & <- & ->).
  assert (Hg : forall a, pc <= a < pc + 4 -> segment_at e a = Some g).
  { intros a Ha. apply (Hloaded g a Hin). unfold covers. lia. }
  split.
  - intros a Ha. now apply map_segments_at, Hg.
  - apply number_at_ext. intros a Ha. now apply map_segments_at, Hg.
Qed.

Lemma code_intact_later e m later : code_intact e m ->
  (forall a, permission_at m a = Some ReadExecute ->
     permission_at later a = permission_at m a /\ memory_byte later a = memory_byte m a) ->
  code_intact e later.
Proof.
  intros Hintact Hkept pc word Hword. destruct (Hintact pc word Hword) as [Hcode <-]. split.
  - intros a Ha. rewrite <- (Hcode a Ha). now apply Hkept, Hcode.
  - apply read_number_ext. intros a Ha. now apply Hkept, Hcode.
Qed.

Lemma code_intact_fetch e m pc word :
  code_intact e m -> code_word e pc = Some word -> fetch_word m pc = Some word.
Proof.
  intros Hintact Hword. destruct (Hintact pc word Hword) as [Hcode <-].
  apply code_word_covered in Hword as (g & _ & _ & _ & Haligned & _).
  now apply fetch_word_executable.
Qed.

(** * The runtime *)

Lemma has_code_nth e words : forall pc i word,
  has_code e pc words = true -> nth_error words i = Some word ->
  code_word e (pc + 4 * Z.of_nat i) = Some word.
Proof.
  induction words as [|first rest IH]; intros pc i word; [now destruct i|]. cbn [has_code].
  destruct (code_word e pc) as [found|] eqn:Hfound; [|discriminate].
  rewrite andb_true_iff, Z.eqb_eq. intros [-> Hrest] Hword. destruct i as [|i].
  - injection Hword as <-. now rewrite Z.add_0_r.
  - rewrite <- (IH _ i word Hrest Hword). f_equal. lia.
Qed.

Section Core.
Context {lay : layout}.

Lemma has_runtime_shadow e g : has_runtime e = true -> In g (executable_segments e) ->
  image_start <= segment_start g /\ segment_stop g <= image_end.
Proof.
  unfold has_runtime. rewrite andb_true_iff, forallb_forall. intros [_ Hall] Hin.
  specialize (Hall g Hin). unfold has_shadow in Hall. now rewrite andb_true_iff, !Z.leb_le in Hall.
Qed.

Lemma has_runtime_word e i word : has_runtime e = true -> nth_error core_words i = Some word ->
  code_word e (executable_entry e + 4 * Z.of_nat i) = Some word.
Proof. intros Hruntime. apply andb_prop in Hruntime as [Hcode _]. now apply has_code_nth. Qed.

Lemma has_runtime_offset e offset : has_runtime e = true -> 0 <= offset < core_size ->
  exists word, code_word e (executable_entry e + 4 * (offset / 4)) = Some word.
Proof.
  intros Hruntime Hoffset. change core_size with (4 * Z.of_nat (length core_words)) in Hoffset.
  assert (Hindex : 0 <= offset / 4 < Z.of_nat (length core_words)) by (Z.div_mod_to_equations; lia).
  eexists. rewrite <- (Z2Nat.id (offset / 4)) by apply Hindex.
  apply (has_runtime_word _ _ _ Hruntime), nth_error_nth' with (d := 0). lia.
Qed.

Theorem has_runtime_loaded e m :
  has_runtime e = true -> code_intact e m -> core_loaded m (executable_entry e).
Proof.
  intros Hruntime Hintact. set (base := executable_entry e).
  assert (Hplace : forall offset, 0 <= offset < core_size ->
    base mod 4 = 0 /\ image_start <= base + offset < image_end
    /\ permission_at m (base + offset) = Some ReadExecute).
  { intros offset Hoffset. destruct (has_runtime_offset e offset Hruntime Hoffset) as [word Hword].
    destruct (code_word_covered _ _ _ Hword) as (g & Hin & Hstart & Hstop & Haligned & _).
    pose proof (has_runtime_shadow e g Hruntime Hin) as Hg. subst base.
    repeat split; [| | |apply (Hintact _ _ Hword)]; clear Hruntime; Z.div_mod_to_equations; lia. }
  split.
  - now apply (Hplace 0).
  - destruct (Hplace 0) as (_ & Hfirst & _), (Hplace (core_size - 1)) as (_ & Hlast & _); try easy.
    unfold image_start in Hfirst. lia.
  - intros a Ha. replace a with (base + (a - base)) by lia. apply Hplace. lia.
  - intros i word Hword. now apply Hintact, has_runtime_word.
Qed.

Lemma service_at_offset offset s : service_at offset = Some s -> service_offset s = Some offset.
Proof.
  intros Hfound. apply find_some in Hfound as [_ Hstart].
  destruct (service_offset s); [|discriminate]. now apply Z.eqb_eq in Hstart as ->.
Qed.

Theorem regions_loaded e other r a :
  well_loaded e -> has_runtime e = true ->
  In r (regions (program_of e)) -> region_start r <= a < region_stop r ->
  let m := map_segments e other in
  image_start <= a < image_end /\ memory_byte m a = image (program_of e) a
  /\ can_read (permission_at m a) = true /\ can_write (permission_at m a) = region_writable r.
Proof.
  intros Hloaded Hruntime Hin Ha. apply in_map_iff in Hin as (g & <- & Hin).
  destruct (Hloaded g a Hin Ha) as [Hg Hreadable]. cbn [program_of image region_of region_writable].
  unfold loaded_byte. destruct (map_segments_at e other a g Hg) as [-> ->]. rewrite Hg.
  split; [|easy]. pose proof (has_runtime_shadow e g Hruntime Hin) as Hshadow.
  cbn [region_of region_start region_stop] in Ha. lia.
Qed.
End Core.
