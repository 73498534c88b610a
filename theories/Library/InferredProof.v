(** Whatever table a certificate brings, its lemmas hold, and so do those that were given. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Heap Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Fact Checker.Resource Checker.Extension Checker.Meaning Checker.Parse.
From Crashproof Require Import Library.Functions Library.Predicates Library.PredicatesProof.
From Crashproof Require Import Library.Owners Library.OwnersProof Library.Inferred.
Import ListNotations.

Lemma array_row i id a : lookup id (arrays i) = Some a -> lookup id (rows i) = Some (owners id a).
Proof.
  unfold rows. induction (arrays i) as [|[other b] rest IH]; [discriminate|]. cbn [map app lookup].
  destruct (Pos.eqb_spec id other); [congruence|exact IH].
Qed.

Lemma alone_holds i : lookup 1%positive (rows i) = None -> extension_holds (alone i).
Proof.
  intros Reserved. apply Forall_map, Forall_forall. intros u _. destruct u; cbn [statement].
  6-8: destruct (lookup id (arrays i)) as [a|] eqn:Row; [apply array_row in Row|apply nothing_follows_holds].
  - now apply (fold_holds []).
  - now apply (unfold_holds []).
  - now apply (fold_around_holds []).
  - now apply (fill_holds [] (rows i)).
  - now apply (nest_holds [] (rows i)).
  - now apply (split_holds [] (rows i) id a).
  - now apply (join_holds [] (rows i) id a).
  - now apply (transfer_holds [] (rows i) id a).
Qed.

Lemma plain_holds x y : forall f env, is_plain f = true -> holds x env f <-> holds y env f.
Proof.
  fix IH 1. intros [t|t|t|r args|args count body] env Plain; try reflexivity; cbn [holds].
  - now destruct r.
  - enough (Body : forall inner, fold_right (fun g rest => holds x inner g /\ rest) True body
                                 <-> fold_right (fun g rest => holds y inner g /\ rest) True body)
      by (split; intros Never (found & Count & Found%Body); eauto).
    intros inner. cbn [is_plain] in Plain. induction body as [|g body Rest]; [reflexivity|].
    apply andb_prop in Plain as [First Others]. pose proof (IH g inner First) as Same.
    specialize (Rest Others). cbn [fold_right]. tauto.
Qed.

Lemma renumber_holds x y f l :
  (forall g env, In g (hypotheses l ++ conclusions l) -> holds x env g <-> holds y env g) ->
  (forall id args, In (Predicate id args) (consumes l ++ produces l) -> predicates y (f id) = predicates x id) ->
  lemma_holds x l -> lemma_holds y (renumber f l).
Proof.
  intros Facts Predicates Holds image args h Arity Bytes Needed Taken.
  assert (Resources : forall env all, incl all (consumes l ++ produces l) ->
            resources_hold y image env (map (renumber_resource f) all) h <-> resources_hold x image env all h).
  { intros env all Listed. unfold resources_hold. rewrite map_map.
    split; apply star_all_map_mono; intros [o|first size|id terms] part Here%Listed _; trivial;
      cbn [renumber_resource resource_holds]; now rewrite (Predicates _ _ Here). }
  unfold all_hold in *. rewrite Forall_forall in Needed.
  destruct (Holds image args h Arity Bytes) as (found & Count & Given & Left).
  - apply Forall_forall. intros g Listed. apply Facts; auto using in_or_app.
  - apply Resources; auto using incl_appl, incl_refl.
  - exists found. split; [exact Count|]. split.
    + unfold all_hold in Given. rewrite Forall_forall in *. intros g Listed. apply Facts; auto using in_or_app.
    + apply Resources; auto using incl_appr, incl_refl.
Qed.

Lemma together_holds last given own :
  extension_holds given -> extension_holds own -> extension_holds (together last given own).
Proof.
  intros Given Own. apply Forall_app. split; apply Forall_map.
  - revert Given. apply Forall_impl. intros l Holds. unfold keep_given.
    destruct (forallb _ _) eqn:Kept; [|apply nothing_follows_holds]. rewrite forallb_forall in Kept.
    apply (renumber_holds given); [intros; now apply holds_transfer| |exact Holds].
    intros id args Listed%Kept. cbn [is_given] in Listed. cbn [together predicates]. now rewrite Listed.
  - revert Own. apply Forall_impl. intros l Holds. unfold move_own.
    destruct (forallb _ _) eqn:Plain; [|apply nothing_follows_holds]. rewrite forallb_forall in Plain.
    apply (renumber_holds own); [auto using plain_holds| |exact Holds].
    intros id args _. cbn [together predicates].
    destruct (Pos.leb_spec (last + id) last); [lia|]. f_equal. lia.
Qed.

Theorem extended_holds x certificate : extension_holds x -> extension_holds (extended x certificate).
Proof.
  intros Holds. unfold extended. destruct (sections certificate) as [[bytes script]|]; [|exact Holds].
  destruct (a_table bytes bytes) as [[i [|]]|]; try exact Holds.
  destruct (lookup _ _) eqn:Reserved; auto using together_holds, alone_holds.
Qed.
