(** The extension of a file of hints holds if its stated lemmas do. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Checker.Extension Checker.Meaning Checker.FactProof.
From Crashproof Require Import Library.Functions Library.Predicates Library.Claims.
From Crashproof Require Import Library.FunctionsProof Library.ClausesProof Library.PredicatesProof.
Import ListNotations.

Lemma operation_holds F x id op :
  relations x = graph F -> (forall a b, result_of F id [a; b] = operate op a b) -> lemma_holds x (operation id op).
Proof.
  intros Graphs Means. apply pure_holds. intros args _ Needed. exists []. split; [reflexivity|].
  rewrite app_nil_r. constructor; [|constructor]. apply (holds_yields F x Graphs). cbn [map].
  rewrite Means. apply (holds_operates x). exact (Forall_inv Needed).
Qed.

Theorem theory_holds F T claims :
  lookup 1%positive T = None -> obligations F T claims -> extension_holds (theory F T claims).
Proof.
  intros Reserved. unfold extension_holds. change (lemmas _) with (map (statement T) claims).
  assert (Graphs : relations (theory F T claims) = graph F) by reflexivity.
  assert (Defines : predicates (theory F T claims) = defined F T) by reflexivity.
  revert Graphs Defines. generalize (theory F T claims) as x. intros x Graphs Defines.
  induction claims as [|c claims IH]; intros Obliged; constructor.
  - destruct c; cbn [statement].
    + now apply (total_holds F).
    + apply (operation_holds F _ _ _ Graphs), Obliged.
    + now apply (functional_holds F).
    + now apply (select_holds F).
    + now apply (encode_holds F).
    + now apply (decode_holds F).
    + now apply (update_holds F).
    + now apply (fold_holds F).
    + now apply (unfold_holds F).
    + now apply (fold_around_holds F).
    + now apply (all_hole_holds F T).
    + now apply (fill_holds F T).
    + now apply (nest_holds F T).
    + apply (stated_holds F _ Graphs). rewrite Defines. apply Obliged.
  - apply IH. destruct c; apply Obliged.
Qed.
