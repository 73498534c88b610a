(** The words that [prepared] reads from the file are those in the machine's memory. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Spec.RiscV.Execute Model.WordProof
  Model.MemoryProof Runtime.Code Machine.NumberProof Machine.MemoryProof Machine.RiscV.Prepare
  Machine.Image Machine.ImageProof Runtime.Layout.
Import ListNotations.
Local Open Scope Z_scope.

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

Lemma code_intact_word e m pc word : code_intact e m -> code_word e pc = Some word ->
  (forall a, pc <= a < pc + 4 -> permission_at m a = Some ReadExecute) /\ read_number m pc 4 = word.
Proof.
  intros Hintact (g & Hin & Hstart & Hstop & _ & Haccess & ->)%code_word_covered.
  split; [|apply number_at_ext]; intros a Ha; apply (Hintact g a Hin Haccess); unfold covers; lia.
Qed.

Lemma code_intact_fetch e m pc word :
  code_intact e m -> code_word e pc = Some word -> fetch_word m pc = Some word.
Proof.
  intros Hintact Hword. destruct (code_intact_word _ _ _ _ Hintact Hword) as [Hcode <-].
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

Lemma has_runtime_shadows e : has_runtime e = true -> forallb has_shadow (executable_segments e) = true.
Proof. unfold has_runtime. rewrite andb_true_iff. now intros [_ Hshadows]. Qed.

Lemma has_runtime_shadow e g : has_runtime e = true -> In g (executable_segments e) ->
  image_start <= segment_start g /\ segment_stop g <= image_end.
Proof. intros Hshadows%has_runtime_shadows. now apply has_shadow_bounds. Qed.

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
    repeat split; [| | |apply (code_intact_word _ _ _ _ Hintact Hword)]; clear Hruntime Hintact;
      Z.div_mod_to_equations; lia. }
  split.
  - now apply (Hplace 0).
  - destruct (Hplace 0) as (_ & Hfirst & _), (Hplace (core_size - 1)) as (_ & Hlast & _); try easy.
    unfold image_start in Hfirst. lia.
  - intros a Ha. replace a with (base + (a - base)) by lia. apply Hplace. lia.
  - intros i word Hword. now apply (code_intact_word _ _ _ _ Hintact), has_runtime_word.
Qed.
End Core.
