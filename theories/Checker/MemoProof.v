(** The table of instructions changes nothing but the time. *)

From Coq Require Import ZArith.
From Crashproof Require Import Logic.Rules Logic.SeparationProof Logic.Dialogue Machine.LazyProof
  Checker.Memo.

Lemma fetch_memoized p a : fetch (memoized p) a = fetch p a.
Proof. destruct a as [|key|key]; [reflexivity|exact (look_up_tabulate key _)|reflexivity]. Qed.

Lemma memoized_sound right p : provably_right right (memoized p) -> provably_right right p.
Proof.
  intros Hright safe contents size Hrules Hreplies n top regs h Hstart.
  assert (Hinitial : forall part, initial p top regs part -> initial (memoized p) top regs part).
  { intros part [Hpointer Hbounds Hstack Hregions]. now split. }
  apply (Hright safe contents size) with (top := top); [|exact Hreplies|].
  - destruct Hrules. split; try assumption; intros *; rewrite fetch_memoized; eauto.
  - revert Hstart. unfold starts. cbn [memoized answering]. destruct (answering p); [|apply Hinitial].
    intros (Hregister & Hsize & Hmemory). eauto using star_mono_right.
Qed.
