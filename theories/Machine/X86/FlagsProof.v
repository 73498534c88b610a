(** The sources of the flags keep their values while they are copied. *)

From Coq Require Import ZArith Bool Lia Morphisms.
From Crashproof Require Import Spec.State Spec.X86.Instruction Logic.Micro Machine.X86.Block Machine.X86.Views
  Machine.X86.Flags Machine.X86.Meaning Machine.X86.Tracks Machine.X86.NumberProof Machine.X86.MeaningProof
  Machine.X86.ViewsProof Machine.X86.ConditionsProof.
Local Open Scope Z_scope.

Lemma sources_saved i saved : let from := sources_of i saved in
  sources_of i true = Sources (copy_of saved_left (left_source from)) (copy_of saved_right (right_source from))
                        (copy_of saved_result (result_source from)).
Proof.
  assert (Htwice : forall q e, copy_of q (copy_of q e) = copy_of q e) by now intros q [].
  unfold sources_of. destruct (inputs i), (compares i), saved; cbn [andb negb left_source right_source result_source];
    now rewrite ?Htwice.
Qed.

Lemma explained_copies i regs later f : copies later = copies regs ->
  explained i (sources_of i true) regs f -> explained i (sources_of i true) later f.
Proof.
  intros [= Hleft Hright Hresult]. rewrite (sources_saved i true). unfold explained.
  cbn [left_source right_source result_source].
  now rewrite (copy_of_same _ _ _ _ Hleft), (copy_of_same _ _ _ _ Hright), (copy_of_same _ _ _ _ Hresult).
Qed.

(** The inputs of [i] were [zx] and [zy] when they were copied. *)
Definition copied (i : instruction) (regs : registers) (zx zy : Z) : Prop :=
  agree 64 (compute regs (copy_of saved_left (fst (inputs i)))) zx
  /\ agree 64 (compute regs (copy_of saved_right (snd (inputs i)))) zy.

Lemma explained_copied i regs later zx zy f : compares i = false -> copies later = copies regs -> copied i regs zx zy ->
  explains i zx zy (compute later (output i)) f -> explained i (sources_of i false) later f.
Proof.
  unfold copied, sources_of. intros -> [= Hleft Hright _]. destruct (inputs i) as [x y]. intros [Hx Hy] Hexplains.
  apply (explains_agree _ _ _ _ _ _ _ _ Hexplains); cbn [andb left_source right_source];
    now rewrite ?(copy_of_same _ _ _ _ Hleft), ?(copy_of_same _ _ _ _ Hright).
Qed.

Section Tracks.
Context {A : aim}.

Lemma tracks_copy regs s q e rest o : is_temporary q = true ->
  (forall later, near regs later -> (forall p, p <> q -> later p = regs p) ->
   agree 64 (compute later (copy_of q e)) (compute regs e) -> tracks later s rest o) ->
  tracks regs s (copy q e rest) o.
Proof.
  intros Hq Hrest.
  assert (Hput : copy_of q e = Reg q -> tracks regs s (Put q e rest) o).
  { intros Hcopy. apply tracks_put; [now apply andb_prop in Hq|].
    apply Hrest; [now apply near_assign|apply assign_other|]. rewrite Hcopy. cbn [compute].
    rewrite assign_same. apply agree_modulus. }
  destruct e as [k|r| | | | |]; try exact (Hput eq_refl); [now apply Hrest|]. cbn [copy].
  destruct (Pos.eqb_spec r q) as [->|]; [now apply Hrest|now apply Hput].
Qed.

Lemma tracks_save regs s i saved f rest o : explained i (sources_of i saved) regs f ->
  (forall later, explained i (sources_of i true) later f -> tracks later s rest o) ->
  tracks regs s (save (sources_of i saved) rest) o.
Proof.
  intros Hexplained Hrest. destruct (sources_kept i saved) as (_ & Hright & Hresult).
  apply tracks_copy; [easy|]. intros first Hnear_first Hfirst Hx.
  apply tracks_copy; [easy|]. intros second Hnear_second Hsecond Hy.
  apply tracks_copy; [easy|]. intros third _ Hthird Hr.
  apply Hrest. rewrite (sources_saved i saved).
  apply (explains_agree _ _ _ _ _ _ _ _ Hexplained); cbn [left_source right_source result_source].
  - now rewrite (copy_of_same _ _ first) by now rewrite Hthird, Hsecond.
  - rewrite (copy_of_same _ _ second) by now apply Hthird. now rewrite Hy, (Hright _ _ Hnear_first) by now apply Hfirst.
  - rewrite Hr, (Hresult regs second); [easy|now apply near_trans with first|now rewrite Hsecond, Hfirst].
Qed.

Lemma tracks_noted regs s (awaited : bool) i rest o : compares i = false ->
  (forall later, near regs later -> later second_spare = regs second_spare ->
   (awaited = true -> copied i later (compute regs (fst (inputs i))) (compute regs (snd (inputs i)))) ->
   tracks later s rest o) ->
  tracks regs s (if awaited then copy_inputs i rest else rest) o.
Proof.
  intros Hcompares Hrest. destruct awaited; [|now apply Hrest]. unfold copy_inputs. rewrite Hcompares.
  apply tracks_copy; [easy|]. intros first Hnear_first Hfirst Hx.
  apply tracks_copy; [easy|]. intros second Hnear_second Hsecond Hy.
  apply Hrest; [now apply near_trans with first|now rewrite Hsecond, Hfirst|]. intros _. split.
  - now rewrite (copy_of_same _ _ first) by now apply Hsecond.
  - now rewrite Hy, (proj2 (inputs_steady i) _ _ Hnear_first).
Qed.
End Tracks.
