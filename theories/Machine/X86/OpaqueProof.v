(** The opaque instructions. Whatever result the machine takes from its answer, the block may pick too. *)

From Coq Require Import ZArith Bool Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.State Spec.X86.Instruction Spec.X86.Registers Spec.X86.Arithmetic
  Spec.X86.Execute Model.WordProof Model.X86.WellFormed Model.X86.StateProof Logic.Micro Logic.MicroProof
  Machine.X86.Block Machine.X86.Views Machine.X86.Flags Machine.X86.Effects Machine.X86.Meaning Machine.X86.Tracks
  Machine.X86.NumberProof Machine.X86.MeaningProof Machine.X86.ViewsProof Machine.X86.MovesProof.
Local Open Scope Z_scope.

(** The number for which [after_ordering] gives these flags. *)
Definition order_of (any : flags) : Z := if parity any then 0 else if zero any then -1 else if carry any then 1 else 2.

Lemma explains_ordering from zx zy zr any : agree 64 zr (order_of any) ->
  explains (OPAQUE_COMPARE from) zx zy zr (ordering any).
Proof.
  intros Horder regs [x y result] p t _ _ Hresult. rewrite Horder in Hresult. cbn [result_source] in Hresult.
  destruct p; try discriminate; intros [= <-]; cbn [passes is_zero];
    first [rewrite (wrap_agree _ _ _ _ Hresult) by easy|rewrite (Hresult : compute regs result mod modulus = _)];
    now destruct any as [[] [] [] ? ?].
Qed.

Section Tracks.
Context {A : aim}.
Variables (next : Z) (s : state) (Hnext : agree 64 next (state_pc s)).

Lemma tracks_pick regs q x rest o : is_spare q = true ->
  tracks (assign regs q (x mod modulus)) s rest o -> tracks regs s (Pick q rest) o.
Proof.
  intros Hq Hrest Hmirrors Hpre. apply Hrest; [now apply mirrors_spare|]. now apply Hpre, Z.mod_pos_bound.
Qed.

Lemma tracks_touch regs from b o : is_source from ->
  (forall later, copies later = copies regs -> tracks later s b o) ->
  tracks regs s (touch next from b) (Execute.touch s from o).
Proof.
  intros Hfrom Hrest. destruct from as [|width a|a]; cbn [touch Execute.touch with_vector read_vector].
  - now apply Hrest.
  - destruct Hfrom as [Hwidth Ha]. apply tracks_fetch; trivial. intros later Hlater x _.
    now apply Hrest, fetched_copies.
  - apply tracks_at_vector; trivial. intros low high place Hlow Hhigh. apply tracks_mirrors. intros Hmirrors.
    apply tracks_get; [easy|now apply Hlow|]. intros Hbelow x. apply tracks_mirrors. intros Hlater.
    apply tracks_get; [easy|now apply Hhigh|]. intros _ y. now apply Hrest.
Qed.

Lemma tracks_pick_vector regs rest v x : is_register v -> moves_on rest s regs ->
  tracks regs s (pick_vector rest v) (Running (Registers.set_vector s v x)).
Proof.
  intros Hv Hrest Hmirrors Hpre.
  apply (tracks_set_vector rest s regs v (Const (fst x mod modulus)) (Const (snd x mod modulus)) x); trivial.
  1, 2: intros; apply agree_modulus.
  apply Hpre; now apply Z.mod_pos_bound.
Qed.

Lemma tracks_pick_number regs rest size to x : 1 <= size <= 64 -> is_operand 64 to -> moves_on rest s regs ->
  tracks regs s (pick_number next rest size to) (write s 64 to (unsigned size x)).
Proof.
  intros Hsize Hto Hrest. apply tracks_pick with x; [easy|]. apply tracks_moved; auto using long_width.
  cbn [compute]. rewrite assign_same, Zmod_mod, (wrap_agree _ _ _ _ (agree_modulus x)), unsigned_wrap by sizes.
  apply carries_inside; [reflexivity|apply wrap_range|..]; sizes.
Qed.
End Tracks.
