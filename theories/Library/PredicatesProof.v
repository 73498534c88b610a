(** The lemmas of [Predicates.v] hold for every table. *)

From Coq Require Import ZArith List Bool Lia Permutation.
From Crashproof Require Import Logic.Heap Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension Checker.Meaning.
From Crashproof Require Import Checker.TermProof Checker.FactProof Checker.ResourceProof.
From Crashproof Require Import Library.Functions Library.FunctionsProof Library.Predicates.
Import ListNotations.
Local Open Scope Z_scope.

(** * From one extension to another *)

Lemma holds_transfer x y : relations x = relations y -> forall f env, holds x env f <-> holds y env f.
Proof.
  intros Same. fix IH 1. intros [t|t|t|r args|args count body] env; try reflexivity; cbn [holds].
  - unfold relation_holds. now rewrite Same.
  - enough (Body : forall inner, fold_right (fun g rest => holds x inner g /\ rest) True body
                                 <-> fold_right (fun g rest => holds y inner g /\ rest) True body)
      by (split; intros Never (found & Count & Found%Body); eauto).
    intros inner. induction body as [|g body Rest]; [reflexivity|].
    cbn [fold_right]. pose proof (IH g inner) as First. tauto.
Qed.

Lemma all_hold_transfer x y env all : relations x = relations y -> all_hold x env all -> all_hold y env all.
Proof. intros Same. apply Forall_impl. intros f. now apply holds_transfer. Qed.

Lemma resources_transfer x y image other env all h :
  implies (predicates x) (predicates y) -> image = other \/ forallb ignores_image all = true ->
  resources_hold x image env all h -> resources_hold y other env all h.
Proof.
  intros Implies Images. apply star_all_map_mono. intros [o|first size|id args] part Listed _; [|trivial|apply Implies].
  destruct Images as [<-|Ignore]; [trivial|]. intros [Owns Notes]. split; [exact Owns|].
  apply (proj1 (forallb_forall _ _) Ignore) in Listed. cbn [ignores_image] in Listed.
  rewrite forallb_forall in Listed. rewrite Forall_forall in *. intros n Noted.
  specialize (Listed n Noted). specialize (Notes n Noted). unfold note_holds in *. now destruct (says n).
Qed.

Lemma one_resource x image env r h :
  resources_hold x image env [r] h <-> somewhere (resource_holds x image env r) h.
Proof.
  split; [apply star_left|]. intros (part & Part & Holds).
  apply (star_upward _ _ _ _ Part), star_true_right, Holds.
Qed.

Lemma nothing_follows_holds x : lemma_holds x nothing_follows.
Proof. apply pure_holds. intros args _ _. exists []. repeat constructor. Qed.

Lemma spatial_holds x n needed taken left :
  (forall image env h, all_hold x env needed -> resources_hold x image env taken h ->
     somewhere (resource_holds x image env left) h) ->
  lemma_holds x (spatial n needed taken left).
Proof.
  intros Follows image args h _ _ Needed Taken. exists []. rewrite app_nil_r.
  split; [reflexivity|]. split; [constructor|]. now apply one_resource, Follows.
Qed.

Lemma here (P : heap -> Prop) h : P h -> somewhere P h.
Proof. intros Holds. exists h. auto using included_refl. Qed.

Lemma beside (P : heap -> Prop) left right part h :
  included left h -> included right h -> disjoint left right -> included part right -> P part ->
  star (included left) P h.
Proof.
  intros Left Right Apart%disjoint_sym Part Holds. exists left, part.
  pose proof (disjoint_sym _ _ (disjoint_included _ _ _ Part Apart)) as Disjoint.
  pose proof (included_trans _ _ _ Part Right) as Inside. auto 6 using included_refl.
Qed.

Section Table.
  Context (F : functions) (T : table).
  Hypothesis Reserved : lookup 1%positive T = None.

  (** * The fixed point *)

  Lemma derived_monotone P Q : implies P Q -> implies (derived F T P) (derived F T Q).
  Proof.
    intros Implies.
    assert (Unfolded : implies (unfolded F T P) (unfolded F T Q)).
    { intros id args h (d & Found & Sides). exists d. split; [exact Found|]. intros so Guard.
      destruct (Sides so) as (found & Count & Facts & Resources); [revert Guard; now apply holds_transfer|].
      exists found. split; [exact Count|]. split; [revert Facts; now apply all_hold_transfer|].
      revert Resources. apply resources_transfer; auto. }
    intros [id|id|] args h; [apply Unfolded..|]. cbn [derived]. unfold completes.
    destruct args as [|[|part|] [|[|whole|] [|count rest]]]; trivial.
    intros Completes R Above. apply Completes. intros id args inner Holds. now apply Above, Implies.
  Qed.

  Lemma derived_defined : implies (derived F T (defined F T)) (defined F T).
  Proof.
    intros id args h Derived P Closed. apply Closed. revert Derived. apply derived_monotone.
    intros other operands part Defined. exact (Defined P Closed).
  Qed.

  Lemma defined_derived : implies (defined F T) (derived F T (defined F T)).
  Proof. intros id args h Defined. apply Defined, derived_monotone, derived_defined. Qed.

  Lemma unfolded_defined : implies (unfolded F T (defined F T)) (defined F T).
  Proof.
    intros id args h Unfolded. apply derived_defined. destruct id; [assumption..|].
    destruct Unfolded as (d & Found & _). congruence.
  Qed.

  Context (x : extension).
  Hypothesis Graphs : relations x = graph F.
  Hypothesis Defines : predicates x = defined F T.

  (** * Folding and unfolding *)

  Lemma for_definition_holds id so make :
    (forall d, id <> 1%positive -> lookup id T = Some d -> forallb ignores_image (owning (side d so)) = true ->
       lemma_holds x (make d)) ->
    lemma_holds x (for_definition T id so make).
  Proof.
    intros Holds. unfold for_definition.
    destruct (lookup id T) as [d|]; [destruct (forallb _ _) eqn:Ignores|]; destruct id;
      auto using nothing_follows_holds; now apply Holds.
  Qed.

  Lemma sides_differ y env d so other :
    holds y env (side_guard d so) -> holds y env (side_guard d other) -> other = so.
  Proof.
    assert (Exclusive : holds y env (side_guard d true) -> ~ holds y env (side_guard d false)).
    { unfold side_guard. destruct (opposite (guard d)) as [f|] eqn:Opposite.
      - rewrite (opposite_sound y env _ _ Opposite). auto.
      - rewrite holds_Ge, eval_constant. lia. }
    destruct so, other; tauto.
  Qed.

  Lemma fold_once Q id so d image env h :
    lookup id T = Some d -> forallb ignores_image (owning (side d so)) = true ->
    all_hold x env (fold_needs id so d) -> resources_hold (over F Q) image env (fold_takes id so d) h ->
    unfolded F T Q id (map (eval env) (operands (own id d))) h.
  Proof.
    intros Found Ignores [Guard Facts]%all_hold_cons Resources. exists d. split; [exact Found|].
    apply (holds_substitute_by x env _ _ _ (eval_substitute_closed env _)) in Guard.
    apply (holds_transfer x (over F Q) Graphs) in Guard. intros other Other.
    rewrite (sides_differ _ _ _ _ _ Guard Other).
    apply all_hold_substitute_closed in Facts. apply resources_hold_substitute_closed in Resources.
    unfold variables in *. rewrite map_app in *. exists (map (eval env) (from_position (parameters d) (locals (side d so)))).
    split; [|split].
    - rewrite map_length. apply fresh_terms_length.
    - revert Facts. now apply all_hold_transfer.
    - revert Resources. apply resources_transfer; [now intros ? ? ?|auto].
  Qed.

  Lemma resources_over Q image env all h :
    implies (defined F T) Q -> resources_hold x image env all h -> resources_hold (over F Q) image env all h.
  Proof. intros Above. apply resources_transfer; [now rewrite Defines|auto]. Qed.

  Lemma fold_holds id so : lemma_holds x (fold T id so).
  Proof.
    apply for_definition_holds. intros d _ Found Ignores. apply spatial_holds. intros image env h Needs Takes.
    apply here. cbn [whole_of resource_holds]. rewrite Defines. apply unfolded_defined.
    apply (fold_once _ _ so _ image); trivial. revert Takes. apply resources_over. now intros ? ? ?.
  Qed.

  Lemma unfold_holds id so : lemma_holds x (unfold T id so).
  Proof.
    apply for_definition_holds. intros d Ordinary Found Ignores image args h.
    cbn [arity hypotheses consumes witnesses conclusions produces].
    intros Arity _ [Guard _]%all_hold_cons (part & Part & Defined)%one_resource.
    cbn [whole_of own resource_holds predicate operands] in Defined.
    rewrite Defines, <- Arity, eval_arguments in Defined. apply defined_derived in Defined.
    assert (Unfolded : unfolded F T (defined F T) id args part) by now destruct id.
    destruct Unfolded as (same & Same & Sides). replace same with d in * by congruence.
    destruct (Sides so) as (found & Count & Facts & Resources); [revert Guard; now apply holds_transfer|].
    exists found. split; [exact Count|]. split; [revert Facts; now apply all_hold_transfer|].
    apply (resources_hold_included _ _ _ _ _ _ Part). revert Resources.
    apply resources_transfer; [rewrite Defines; now intros ? ? ?|auto].
  Qed.

  (** * Holes *)

  Definition met (Q : meaning) (env : valuation) (i : instance) : heap -> Prop :=
    Q (predicate i) (map (eval env) (operands i)).

  Lemma without_holds image env whole part h :
    resource_holds x image env (without whole part) h
    <-> forall Q, implies (defined F T) Q -> implies (unfolded F T Q) Q -> forall large,
          star (included h) (met Q env part) large -> somewhere (met Q env whole) large.
  Proof.
    cbn [without resource_holds map]. rewrite Defines, !eval_constant, map_app.
    etransitivity; [split; [apply defined_derived|apply derived_defined]|]. cbn [derived completes].
    rewrite Nat2Z.id, <- (map_length (eval env)), firstn_app, skipn_app, Nat.sub_diag, firstn_all, skipn_all.
    now rewrite firstn_O, app_nil_r.
  Qed.

  Lemma all_hole_holds p : lemma_holds x (all_hole p).
  Proof. apply spatial_holds. intros image env h _ _. apply here, without_holds. intros Q _ _ large. apply star_right. Qed.

  Lemma fill_holds p q : lemma_holds x (fill p q).
  Proof.
    apply spatial_holds. intros image env h _ (left & right & Left & Right & Apart & Hole & Rest).
    apply one_resource in Rest as (part & Part & Holds). change (met (predicates x) env (placed (snd p) q) part) in Holds.
    change (somewhere (met (predicates x) env (placed 0 p)) h). rewrite Defines in Holds |- *.
    apply (proj1 (without_holds _ _ _ _ _) Hole (defined F T)); [now intros ? ? ?|apply unfolded_defined|].
    exact (beside _ _ _ _ _ Left Right Apart Part Holds).
  Qed.

  Lemma nest_holds p q r : lemma_holds x (nest p q r).
  Proof.
    apply spatial_holds. intros image env h _ Holes. apply here, without_holds. intros Q Above Closed large Both.
    apply (star_mono_left _ (resources_hold x image env
             [without (placed 0 p) (placed (snd p) q); without (placed (snd p) q) (placed (snd p + snd q) r)])) in Both;
      [|intros part _ Part; exact (resources_hold_included _ _ _ _ _ _ Part Holes)].
    apply star_assoc in Both as (outer & rest & Outer & Rest & Apart & Hole & Inner).
    apply (proj1 (without_holds _ _ _ _ _) Hole Q Above Closed).
    destruct Inner as (around & part & Around & Part & Inner & (small & Small & Nested)%star_left & Holds).
    destruct (proj1 (without_holds _ _ _ _ _) Nested Q Above Closed rest) as (middle & Middle & Met);
      [exists around, part; auto|].
    exact (beside _ _ _ _ _ Outer Rest Apart Middle Met).
  Qed.

  Lemma fold_around_holds id so position : lemma_holds x (fold_around T id so position).
  Proof.
    apply for_definition_holds. intros d _ Found Ignores.
    pose proof (firstn_skipn position (fold_takes id so d)) as Parts.
    destruct (skipn _ _) as [|[| |part args] after]; try apply nothing_follows_holds.
    apply spatial_holds. intros image env h Needs Takes. apply here, without_holds.
    intros Q Above Closed large Both. apply here, Closed, (fold_once _ _ so d image _ _ Found Ignores Needs).
    rewrite <- Parts. eapply resources_hold_permutation; [apply Permutation_middle|].
    apply star_comm. revert Both. apply star_mono_left. intros larger _ Larger.
    apply (resources_hold_included _ _ _ _ _ _ Larger). now apply resources_over.
  Qed.
End Table.
