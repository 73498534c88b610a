(** Resources survive a larger heap, a valuation that agrees on their variables, and any order. *)

From Coq Require Import ZArith List Bool Lia Permutation.
From Crashproof Require Import Logic.Heap Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension.
From Crashproof Require Import Checker.Meaning Checker.TermProof.
Import ListNotations.
Local Open Scope Z_scope.

(** * Larger heaps *)

Lemma object_holds_included image env o small large :
  included small large -> object_holds image env o small -> object_holds image env o large.
Proof.
  intros Included [Owns Notes]. split; [exact (owns_included _ _ _ _ _ Included Owns)|].
  revert Notes. apply Forall_impl. intros n. apply owns_included, Included.
Qed.

Lemma resources_hold_included x image env all small large :
  included small large -> resources_hold x image env all small -> resources_hold x image env all large.
Proof. apply star_all_upward. Qed.

(** * Lists *)

Lemma resources_hold_app x image env first second h :
  resources_hold x image env (first ++ second) h
  <-> star (resources_hold x image env first) (resources_hold x image env second) h.
Proof. unfold resources_hold. rewrite map_app. apply star_all_app. Qed.

Lemma resources_hold_permutation x image env all other h :
  Permutation all other -> resources_hold x image env all h -> resources_hold x image env other h.
Proof. intros Same. apply star_all_permutation, Permutation_map, Same. Qed.

(** Sets the second part of a list aside, with the frame. *)
Lemma resources_hold_aside x image env first second frame h :
  star (resources_hold x image env (first ++ second)) frame h
  <-> star (resources_hold x image env first) (star (resources_hold x image env second) frame) h.
Proof. rewrite <- star_assoc. split; apply star_mono_left; intros part _; apply resources_hold_app. Qed.

(** * Scopes *)

Lemma note_scoped_le next later n :
  (next <= later)%positive -> note_scoped next n = true -> note_scoped later n = true.
Proof.
  intros Le. pose proof (fun t => scoped_le next later t Le) as Grows.
  unfold note_scoped. rewrite !andb_true_iff. intros [[From Until] Says].
  pose proof (forallb_impl _ _ _ Grows Says). auto.
Qed.

Lemma resource_scoped_le next later r :
  (next <= later)%positive -> resource_scoped next r = true -> resource_scoped later r = true.
Proof.
  intros Le. pose proof (fun t => scoped_le next later t Le) as Grows.
  destruct r as [o|first size|id args]; cbn [resource_scoped]; rewrite ?andb_true_iff.
  - intros [[Start Stop] Notes]. split; [auto|].
    revert Notes. apply forallb_impl. intros n. apply note_scoped_le, Le.
  - intros [First Size]. auto.
  - apply forallb_impl, Grows.
Qed.

Lemma resources_scoped_le next later all :
  (next <= later)%positive ->
  forallb (resource_scoped next) all = true -> forallb (resource_scoped later) all = true.
Proof. intros Le. apply forallb_impl. intros r. apply resource_scoped_le, Le. Qed.

Section Agreement.
  Context (x : extension) (image : Z -> Z) (next : var) (env other : valuation).
  Hypothesis Agree : agree next env other.

  Lemma note_holds_agree low high h n :
    note_scoped next n = true -> note_holds image env low high h n -> note_holds image other low high h n.
  Proof.
    unfold note_scoped, note_holds, saying_holds. intros Scoped.
    destruct (says n); cbn [saying_terms forallb] in Scoped; split_andb;
      rewrite !(eval_agree _ _ _ _ Agree) by assumption; trivial.
  Qed.

  Lemma object_holds_agree o h :
    resource_scoped next (Bytes o) = true -> object_holds image env o h -> object_holds image other o h.
  Proof.
    intros [[Start Stop]%andb_prop Scoped]%andb_prop [Owns Notes]. unfold object_holds.
    rewrite !(eval_agree _ _ _ _ Agree) by assumption. split; [exact Owns|].
    rewrite forallb_forall in Scoped. rewrite Forall_forall in *. auto using note_holds_agree.
  Qed.

  Lemma resource_holds_agree r h :
    resource_scoped next r = true -> resource_holds x image env r h -> resource_holds x image other r h.
  Proof.
    destruct r as [o|first size|id args]; cbn [resource_holds].
    - apply object_holds_agree.
    - intros [First Size]%andb_prop. rewrite !(eval_agree _ _ _ _ Agree) by assumption. trivial.
    - intros Scoped. rewrite (map_eval_agree _ _ _ _ Agree Scoped). trivial.
  Qed.

  Lemma resources_hold_agree all h :
    forallb (resource_scoped next) all = true ->
    resources_hold x image env all h -> resources_hold x image other all h.
  Proof.
    rewrite forallb_forall. intros Scoped. apply star_all_map_mono. auto using resource_holds_agree.
  Qed.
End Agreement.

(** * Substitution *)

Section Substitution.
  Context (x : extension) (image : Z -> Z) (env inner : valuation) (base : var) (args : list term).
  Hypothesis Evaluates : forall t, eval env (substitute base args t) = eval inner t.

  Lemma note_holds_substitute_by low high h n :
    note_holds image env low high h (map_note (substitute base args) n)
    <-> note_holds image inner low high h n.
  Proof.
    unfold note_holds, saying_holds, map_note. cbn [from until says].
    destruct (says n); rewrite !Evaluates; reflexivity.
  Qed.

  Lemma resource_holds_substitute_by r h :
    resource_holds x image env (substitute_resource base args r) h <-> resource_holds x image inner r h.
  Proof.
    destruct r as [o|first size|id terms]; cbn [substitute_resource resource_holds].
    - unfold object_holds. cbn [start stop mutable notes]. rewrite !Evaluates, Forall_map.
      apply and_iff_compat_l. split; apply Forall_impl, note_holds_substitute_by.
    - rewrite !Evaluates. reflexivity.
    - rewrite map_map, (map_ext _ _ Evaluates). reflexivity.
  Qed.

  Lemma resources_hold_substitute_by all h :
    resources_hold x image env (map (substitute_resource base args) all) h
    <-> resources_hold x image inner all h.
  Proof.
    unfold resources_hold. rewrite map_map.
    split; apply star_all_map_mono; intros r part _ _; apply resource_holds_substitute_by.
  Qed.
End Substitution.

Lemma resources_hold_substitute_closed x image env args all h :
  resources_hold x image env (map (substitute_resource 1%positive args) all) h
  <-> resources_hold x image (closed (map (eval env) args)) all h.
Proof. apply resources_hold_substitute_by, eval_substitute_closed. Qed.

(** * Taking resources out of their slots *)

Definition splits (memory : slots) (taken : list resource) (rest : slots) : Prop :=
  Permutation (map snd memory) (taken ++ map snd rest).

Lemma splits_nil memory : splits memory [] memory.
Proof. apply Permutation_refl. Qed.

Lemma take_splits s memory : forall r rest, take s memory = Some (r, rest) -> splits memory [r] rest.
Proof.
  unfold splits. induction memory as [|[other first] memory IH]; intros r rest; [discriminate|].
  cbn [take]. destruct (Pos.eqb s other); [intros [= <- <-]; reflexivity|].
  destruct (take s memory) as [[found others]|]; [|discriminate].
  intros [= <- <-]. cbn. rewrite (IH _ _ eq_refl). apply perm_swap.
Qed.

Lemma take_all_splits wanted : forall memory taken rest,
  take_all wanted memory = Some (taken, rest) -> splits memory taken rest.
Proof.
  induction wanted as [|s wanted IH]; intros memory taken rest; cbn [take_all].
  - intros [= <- <-]. apply splits_nil.
  - destruct (take s memory) as [[r others]|] eqn:First; [|discriminate].
    destruct (take_all wanted others) as [[more left]|] eqn:Rest; [|discriminate].
    intros [= <- <-]. apply (perm_trans (take_splits _ _ _ _ First)), perm_skip, IH, Rest.
Qed.

Lemma splits_scoped next memory taken rest :
  splits memory taken rest -> forallb (resource_scoped next) (map snd memory) = true ->
  forallb (resource_scoped next) taken = true /\ forallb (resource_scoped next) (map snd rest) = true.
Proof.
  intros Splits. rewrite <- andb_true_iff, <- forallb_app, !forallb_forall.
  intros Scoped r Listed. apply Scoped, (Permutation_in _ (Permutation_sym Splits)), Listed.
Qed.

Lemma splits_hold x image env memory taken rest frame h :
  splits memory taken rest ->
  star (resources_hold x image env (map snd memory)) frame h
  <-> star (resources_hold x image env taken) (star (resources_hold x image env (map snd rest)) frame) h.
Proof.
  intros Splits. rewrite <- resources_hold_aside.
  split; apply star_mono_left; intros part _; apply resources_hold_permutation; [|symmetry]; exact Splits.
Qed.
