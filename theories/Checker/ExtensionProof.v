(** Applying a lemma that its author has proved changes only how the heap is described. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Entail.
From Crashproof Require Import Checker.Extension Checker.Meaning Checker.TermProof Checker.FactProof.
From Crashproof Require Import Checker.ResourceProof Checker.EntailProof.
Import ListNotations.

Lemma lemma_effect_sound x image next l args taken e :
  lemma_holds x l -> lemma_effect next l args taken = Some e -> view_holds x image next taken e.
Proof.
  unfold lemma_effect. intros Proved. destruct (_ && _) eqn:Fits; [|discriminate].
  apply andb_prop in Fits as [Arity%Nat.eqb_eq Scoped].
  destruct (resources_entail _ _) as [goals|] eqn:Entail; [|discriminate].
  intros [= <-] env h _ Bytes _ [Goals Hypotheses%all_hold_substitute_closed]%all_hold_app Taken.
  apply (resources_entail_sound _ _ _ _ _ _ _ Entail Goals), resources_hold_substitute_closed in Taken.
  rewrite <- (map_length (eval env)) in Arity.
  destruct (Proved image _ h Arity Bytes Hypotheses Taken) as (found & <- & Conclusions).
  exists (bind next found env). split; [apply bind_agree|]. cbn [gives remaining leaves].
  rewrite all_hold_substitute_closed, resources_hold_substitute_closed, eval_with_fresh; assumption.
Qed.
