(** Once the equalities that [resources_entail] asks for hold, what a path has gives what is wanted. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Heap Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Entail.
From Crashproof Require Import Checker.Extension Checker.Meaning Checker.TermProof Checker.FactProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma same_sound x env a b : all_hold x env (same a b) -> eval env a = eval env b.
Proof.
  unfold same. destruct (term_eqb a b) eqn:Same.
  - rewrite (term_eqb_eq _ _ Same). reflexivity.
  - rewrite all_hold_cons, holds_equal. tauto.
Qed.

Section Entailment.
  Context (x : extension) (image : Z -> Z) (env : valuation).

  Section Notes.
    Context (low high : Z) (h : heap).
    Notation noted := (note_holds image env low high h).

    Lemma note_entails_sound have want goals :
      note_entails have want = Some goals -> all_hold x env goals -> noted have -> noted want.
    Proof.
      unfold note_entails. intros Entails Goals Have a Inside.
      destruct (at_most (from have) _) eqn:From; [apply (at_most_sound env) in From|discriminate].
      destruct (at_most (until want) _) eqn:Until; [apply (at_most_sound env) in Until|discriminate].
      destruct (Have a) as (c & Cell & Range & Says); [lia|]. exists c. do 2 (split; [assumption|]).
      destruct (says have) as [|origin|byte|number origin|], (says want) as [|other|other|same_number other|];
        try discriminate; cbn [saying_holds] in *.
      - exact Says.
      - destruct (term_eqb origin other) eqn:Same; [|discriminate].
        rewrite <- (term_eqb_eq _ _ Same). exact Says.
      - injection Entails as <-. rewrite <- (same_sound _ _ _ _ Goals). exact Says.
      - destruct (term_eqb origin other) eqn:Same; [|discriminate].
        destruct (_ && _); [injection Entails as <-|discriminate].
        rewrite <- (same_sound _ _ _ _ Goals), <- (term_eqb_eq _ _ Same). exact Says.
      - exact Says.
    Qed.

    Lemma find_note_sound have want goals later :
      Forall noted have -> find_note have want = Some (goals, later) ->
      Forall noted later /\ (all_hold x env goals -> noted want).
    Proof.
      induction 1 as [|n have First Rest IH]; [discriminate|]. cbn [find_note].
      destruct (note_entails n want) eqn:Entails; [|exact IH].
      intros [= <- <-]. eauto using note_entails_sound.
    Qed.

    Lemma notes_entail_sound all wanted : Forall noted all -> forall later goals,
      Forall noted later -> notes_entail all later wanted = Some goals ->
      all_hold x env goals -> Forall noted wanted.
    Proof.
      intros All. induction wanted as [|want wanted IH]; intros later goals Later; [constructor|].
      cbn [notes_entail]. destruct (at_most (until want) (from want)) eqn:Empty.
      - apply (at_most_sound env) in Empty. intros Rest Goals. constructor; [intros a; lia|eauto].
      - destruct (match find_note later want with Some _ => _ | None => _ end)
          as [[first behind]|] eqn:Found; [|discriminate].
        assert (Sound : Forall noted behind /\ (all_hold x env first -> noted want)).
        { destruct (find_note later want) eqn:Near.
          - apply (find_note_sound later); congruence.
          - exact (find_note_sound all _ _ _ All Found). }
        destruct Sound as [Behind Want], (notes_entail all behind wanted) eqn:Rest; [|discriminate].
        intros [= <-] [First Others]%all_hold_app. eauto.
    Qed.
  End Notes.

  Lemma resource_entails_sound have want goals h :
    resource_entails have want = Some goals -> all_hold x env goals ->
    resource_holds x image env have h -> resource_holds x image env want h.
  Proof.
    destruct have as [a|a n|id xs], want as [b|b m|other ys]; try discriminate;
      cbn [resource_entails resource_holds].
    - destruct (implb _ _) eqn:Mutable; [rewrite implb_true_iff in Mutable|discriminate].
      destruct (notes_entail _ _ _) eqn:Entail; [|discriminate].
      intros [= <-] [Start%same_sound [Stop%same_sound Goals]%all_hold_app]%all_hold_app [Owns Notes].
      unfold object_holds. rewrite <- Start, <- Stop. split.
      + intros address Inside. destruct (Owns address Inside) as (c & Cell & Writable). eauto.
      + exact (notes_entail_sound _ _ _ _ _ Notes _ _ Notes Entail Goals).
    - intros [= <-] [->%same_sound ->%same_sound]%all_hold_app. trivial.
    - destruct (Pos.eqb_spec id other) as [->|]; [|discriminate].
      intros Equal Goals. rewrite (all_equal_sound _ _ _ _ _ Equal Goals). trivial.
  Qed.

  Lemma resources_entail_sound have : forall want goals h,
    resources_entail have want = Some goals -> all_hold x env goals ->
    resources_hold x image env have h -> resources_hold x image env want h.
  Proof.
    induction have as [|a have IH]; intros [|b want] goals h; try discriminate; [trivial|].
    cbn [resources_entail]. destruct (resource_entails a b) eqn:First; [|discriminate].
    destruct (resources_entail have want) eqn:Rest; [|discriminate].
    intros [= <-] [Goals Others]%all_hold_app. apply star_mono; intros part _.
    - exact (resource_entails_sound _ _ _ _ First Goals).
    - exact (IH _ _ _ Rest Others).
  Qed.
End Entailment.
