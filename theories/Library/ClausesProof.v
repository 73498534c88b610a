(** The two readings of a clause agree, so a lemma that holds as a person reads it holds for the checker. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Logic.Heap Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension Checker.Meaning.
From Crashproof Require Import Checker.TermProof Checker.FactProof.
From Crashproof Require Import Library.Functions Library.FunctionsProof Library.Clauses.
Import ListNotations.
Local Open Scope Z_scope.

Lemma for_all_spec count : forall P, for_all count P <-> forall values, length values = count -> P values.
Proof.
  induction count as [|count IH]; intros P; cbn [for_all].
  - split; [now intros Holds [|]|auto].
  - setoid_rewrite IH. split; [intros Holds [|z rest] [=]; auto|]. intros Holds z rest <-. now apply Holds.
Qed.

Lemma implying_spec {A} (P : A -> Prop) needed given : implying (map P needed) given <-> (Forall P needed -> given).
Proof.
  induction needed as [|a needed IH]; cbn [map implying fold_right]; [intuition auto|].
  rewrite Forall_cons_iff. unfold implying in IH. tauto.
Qed.

Lemma conjunction_all {A} (P : A -> Prop) all : conjunction (map P all) -> Forall P all.
Proof. induction all as [|a [|b all] IH]; [constructor|repeat constructor; assumption|]. intros [First Rest]. auto. Qed.

Lemma eval_term_of names more e : eval (closed (names ++ more)) (term_of (length names) e) = number_of names e.
Proof.
  induction e as [n|z|a IHa b IHb|a IHa b IHb|k a IHa]; cbn [term_of number_of]; simpl_eval; try congruence.
  destruct (Nat.ltb_spec n (length names)) as [Inside|Beyond].
  - now rewrite eval_at_position, app_nth1.
  - now rewrite eval_constant, nth_overflow.
Qed.

Lemma eval_terms_of names more all :
  map (eval (closed (names ++ more))) (map (term_of (length names)) all) = map (number_of names) all.
Proof. rewrite map_map. apply map_ext, eval_term_of. Qed.

Lemma compares_negated names c : compares names (negated c) <-> ~ compares names c.
Proof. destruct c as [[] a b]; unfold compares; cbn; lia. Qed.

Lemma compares_decided names c : compares names c \/ ~ compares names c.
Proof. destruct c as [[] a b]; unfold compares; cbn; lia. Qed.

Section Graphs.
  Context (F : functions) (x : extension).
  Hypothesis Graphs : relations x = graph F.

  Lemma holds_fact_of names c : holds x (closed names) (fact_of (length names) c) <-> compares names c.
  Proof.
    rewrite <- (app_nil_r names) at 1.
    destruct c as [[] a b]; unfold fact_of, compares; cbn [relating one_side other_side];
      simpl_holds; rewrite !eval_term_of; lia.
  Qed.

  Lemma results_exist all : forall names,
    exists results, length results = length all /\ with_results F names all = names ++ results
      /\ all_hold x (closed (names ++ results)) (call_facts (length names) all).
  Proof.
    induction all as [|[id operands] all IH]; intros names; cbn [with_results call_facts].
    - exists []. rewrite app_nil_r. repeat constructor.
    - set (result := result_of _ _ _). destruct (IH (names ++ [result])) as (results & Count & -> & Hold).
      rewrite <- app_assoc in *. rewrite app_length, Nat.add_1_r in Hold.
      exists (result :: results). split; [cbn; lia|]. split; [reflexivity|]. constructor; [|exact Hold].
      now rewrite (holds_yields F), eval_terms_of, eval_at_position, nth_middle.
  Qed.

  Lemma results_unique all : forall names results, length results = length all ->
    all_hold x (closed (names ++ results)) (call_facts (length names) all) ->
    with_results F names all = names ++ results.
  Proof.
    induction all as [|[id operands] all IH]; intros names [|result results] Count Hold; try discriminate.
    - symmetry. apply app_nil_r.
    - injection Count as Count. cbn [with_results call_facts] in *. apply all_hold_cons in Hold as [First Rest].
      rewrite (holds_yields F), eval_terms_of, eval_at_position, nth_middle in First by assumption.
      rewrite <- First, (IH _ results Count), <- app_assoc; [reflexivity|].
      now rewrite <- app_assoc, app_length, Nat.add_1_r.
  Qed.

  Lemma refuted_by names c :
    all_hold x (closed names) (map (fact_of (length names)) (premises c ++ [negated (conclusion c)]))
    <-> Forall (compares names) (premises c) /\ ~ compares names (conclusion c).
  Proof.
    rewrite map_app, all_hold_app. cbn [map]. rewrite all_hold_cons, all_hold_nil, holds_fact_of, compares_negated.
    unfold all_hold. rewrite Forall_map, !Forall_forall. setoid_rewrite holds_fact_of. tauto.
  Qed.

  Lemma holds_clause_fact args c : holds x (closed args) (clause_fact (length args) c) <-> clause_reading F args c.
  Proof.
    unfold clause_fact, clause_reading. rewrite holds_Never, for_all_spec.
    rewrite eval_arguments. split.
    - intros Never values Bound. apply implying_spec. intros Premises.
      destruct (compares_decided (with_results F (args ++ values) (calls c)) (conclusion c)) as [|Fails]; [assumption|].
      destruct (results_exist (calls c) (args ++ values)) as (results & Count & Names & Calls).
      rewrite Names in *. destruct Never. exists (values ++ results).
      rewrite <- Bound, <- Count, app_assoc, <- !app_length, all_hold_app, refuted_by. auto.
    - intros Reading (found & Count & Body).
      assert (Parts : exists values results, found = values ++ results /\ length values = bound c).
      { exists (firstn (bound c) found), (skipn (bound c) found). rewrite firstn_skipn, firstn_length. split; [trivial|lia]. }
      destruct Parts as (values & results & -> & Bound). rewrite app_length in Count.
      assert (Results : length results = length (calls c)) by lia.
      rewrite <- Bound, <- Results, app_assoc, <- !app_length, all_hold_app, refuted_by in Body.
      destruct Body as (Calls & Premises & Fails). specialize (Reading values Bound). cbv zeta in Reading.
      rewrite (results_unique _ _ _ Results Calls), implying_spec in Reading. auto.
  Qed.

  Lemma holds_clause_facts args all :
    all_hold x (closed args) (map (clause_fact (length args)) all) <-> Forall (clause_reading F args) all.
  Proof. unfold all_hold. rewrite Forall_map. split; apply Forall_impl, holds_clause_fact. Qed.

  Lemma resources_held image args c h :
    resources_hold x image (closed args)
      (map (fun '(id, operands) => Predicate id (map (term_of (length args)) operands)) (holding c)) h
    <-> held (predicates x) args c h.
  Proof.
    unfold resources_hold, held. rewrite map_map.
    pose proof (eval_terms_of args []) as Operands. rewrite app_nil_r in Operands.
    split; apply star_all_map_mono; intros [id operands] part _ _; cbn [resource_holds]; now rewrite Operands.
  Qed.

  Lemma stated_holds n needed given : reading F (predicates x) n needed given -> lemma_holds x (stated n needed given).
  Proof.
    intros Reading image args h. cbn [stated arity hypotheses consumes witnesses conclusions produces].
    intros <- _ Needed%holds_clause_facts Taken%resources_held.
    apply (proj1 (for_all_spec _ _)) with (values := args) in Reading; [|reflexivity].
    cbv zeta in Reading. rewrite implying_spec in Reading. specialize (Reading Needed).
    exists []. rewrite app_nil_r, holds_clause_facts, resources_held. split; [reflexivity|].
    enough (Given : conjunction (map (clause_reading F args) (clauses given)) /\ held (predicates x) args given h)
      by (split; [apply conjunction_all|]; apply Given).
    unfold held in *. destruct (holding needed), (holding given); auto.
  Qed.
End Graphs.
