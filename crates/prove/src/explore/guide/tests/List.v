(** Lists of heap blocks of 16 bytes, each of which begins with the address of the next.
    [list.rs] states the same three lemmas for the mirror. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource.
From Crashproof Require Import Checker.Extension Checker.Meaning.
Import ListNotations.
Local Open Scope Z_scope.

Definition head : term := variable 1%positive.
Definition next : term := variable 2%positive.

Definition node : object :=
  Object head (plus head 16) true [value_note head 8 next; Note head (plus head 16) Addressable].

(** No note of a node speaks of the program's image. *)
Lemma node_image image other env h : object_holds image env node h -> object_holds other env node h.
Proof.
  intros [Howns Hnotes]. split; [exact Howns|].
  inversion_clear Hnotes as [|? ? Hlink Hrest]. inversion_clear Hrest as [|? ? Hmark _].
  repeat constructor; assumption.
Qed.

Fixpoint chain (length : nat) (first : Z) (h : heap) : Prop :=
  match length with
  | O => first = 0
  | S length =>
      exists link,
        star_all [object_holds (fun _ => 0) (closed [first; link]) node;
                  resource_holds no_extension (fun _ => 0) (closed [first; link])
                    (Block head (constant 16));
                  chain length link] h
  end.

Definition is_list (first : term) : resource := Predicate 1%positive [first].
Definition unfolded : list resource := [Bytes node; Block head (constant 16); is_list next].

Definition empty : lemma := Statement 0 [] [] 0 [] [is_list (constant 0)].
Definition fold : lemma := Statement 2 [] unfolded 0 [] [is_list head].
Definition unfold : lemma :=
  Statement 1 [Ne head] [is_list head] 1 (between 0 next (modulus - 1)) unfolded.

Definition lemmas : extension :=
  Extension (fun _ _ => False)
    (fun _ args h => exists length, chain length (hd 0 args) h)
    [empty; fold; unfold].

Lemma eval_variable env v : eval env (variable v) = env v.
Proof. unfold eval. cbn [variable offset coefficients eval_sum fold_right]. lia. Qed.

Lemma is_list_holds image env v h :
  resource_holds lemmas image env (is_list (variable v)) h <-> exists length, chain length (env v) h.
Proof. rewrite <- (eval_variable env v). reflexivity. Qed.

Lemma chain_range length first h : chain length first h -> 0 <= first < modulus.
Proof.
  destruct length as [|length].
  - intros ->. now split.
  - intros [link (? & ? & _ & _ & _ & _ & ? & ? & _ & _ & _ & [Hrange _] & _)].
    unfold head in Hrange. now rewrite eval_variable in Hrange.
Qed.

Lemma empty_holds : lemma_holds lemmas empty.
Proof.
  intros image args h _ _ _ _. exists []. repeat split; [constructor|].
  apply star_true_right. now exists O.
Qed.

Lemma fold_holds : lemma_holds lemmas fold.
Proof.
  intros image [|first [|link [|]]] h Harity _ _ Hparts; try discriminate.
  exists []. repeat split; [constructor|]. apply star_true_right, is_list_holds.
  destruct Hparts as (a & b & Ha & Hb & Hab & Hnode & c & d & Hc & Hd & Hcd & Hblock & Htail).
  destruct Htail as (e & f & He & Hf & Hef & [length Hchain]%is_list_holds & _).
  exists (S length), link, a, b. do 3 (split; [assumption|]). split; [exact (node_image _ _ _ _ Hnode)|].
  exists c, d. do 4 (split; [assumption|]). now exists e, f.
Qed.

Lemma unfold_holds : lemma_holds lemmas unfold.
Proof.
  intros image [|first [|]] h Harity _ Hfacts Hlist; try discriminate.
  apply Forall_inv in Hfacts. cbn [holds] in Hfacts. unfold head in Hfacts.
  rewrite eval_variable in Hfacts.
  apply star_left in Hlist as (part & Hpart & [[|length] Hchain]%is_list_holds); [contradiction|].
  destruct Hchain as [link Hparts]. apply (star_all_upward _ _ _ Hpart) in Hparts.
  destruct Hparts as (a & b & Ha & Hb & Hab & Hnode & c & d & Hc & Hd & Hcd & Hblock & Htail).
  destruct Htail as (e & f & He & Hf & Hef & Hchain & _).
  exists [link]. split; [reflexivity|]. split.
  - apply chain_range in Hchain. repeat constructor.
    + change (0 <= 0 + (1 * link + 0)). lia.
    + change (0 <= modulus - 1 + (-1 * link + 0)). lia.
  - exists a, b. do 3 (split; [assumption|]). split; [exact (node_image _ _ _ _ Hnode)|].
    exists c, d. do 4 (split; [assumption|]).
    exists e, f. do 3 (split; [assumption|]). split; [|exact I].
    apply is_list_holds. now exists length.
Qed.

Theorem lemmas_hold : extension_holds lemmas.
Proof. repeat apply Forall_cons; auto using empty_holds, fold_holds, unfold_holds. Qed.
