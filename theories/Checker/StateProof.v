(** Learning facts, and passing from a state to an assertion and back. *)

From Coq Require Import ZArith List Bool Lia FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Separation Logic.SeparationProof Logic.Rules.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource Checker.Entail.
From Crashproof Require Import Checker.Extension Checker.State Checker.Meaning Checker.Invariant.
From Crashproof Require Import Checker.TermProof Checker.FactProof Checker.ResourceProof.
From Crashproof Require Import Checker.EvidenceProof Checker.EntailProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma learn_all_scoped st next facts :
  state_scoped st -> (next_var st <= next)%positive -> forallb (fact_scoped next) facts = true ->
  all_known (fun f => fact_scoped next f = true) (learn_all (known st) facts).
Proof.
  intros Scoped Le Facts. apply all_known_learn_all; [apply Forall_forall, forallb_forall, Facts|].
  apply (entries_impl _ _ _ (known_scoped _ Scoped)). eauto using fact_scoped_le.
Qed.

Lemma known_agree x st env later :
  state_scoped st -> agree (next_var st) env later ->
  all_known (holds x env) (known st) -> all_known (holds x later) (known st).
Proof.
  intros Scoped Agree Knows id f Found.
  exact (proj2 (holds_agree _ _ _ _ _ Agree (known_scoped _ Scoped _ _ Found)) (Knows _ _ Found)).
Qed.

Lemma discharge_sound x env st goals proofs done :
  discharge st goals proofs = Done done -> all_known (holds x env) (known st) -> all_hold x env goals.
Proof.
  unfold discharge. destruct (first_unproved _ _ _ _) eqn:Proved; [discriminate|]. intros _ Knows.
  revert Proved. apply first_unproved_sound. intros goal proof. apply proves_sound, Knows.
Qed.

Lemma assume_done st more facts after :
  assume st more facts = Done after ->
  let next := advance (next_var st) more in
  forallb (fact_scoped next) facts = true
  /\ after = State (pc st) (regs st) (memory st) (learn_all (known st) facts) next (waiting st).
Proof. unfold assume. destruct (forallb _ _); [intros [= <-]; auto|discriminate]. Qed.

Lemma assume_scoped st more facts after :
  assume st more facts = Done after -> state_scoped st -> state_scoped after.
Proof.
  intros [Facts ->]%assume_done Scoped. pose proof (advance_le (next_var st) more) as Le.
  split; cbn [pc regs memory known next_var].
  - exact (scoped_le _ _ _ Le (pc_scoped _ Scoped)).
  - apply (entries_impl _ _ _ (regs_scoped _ Scoped)). eauto using scoped_le.
  - exact (resources_scoped_le _ _ _ Le (memory_scoped _ Scoped)).
  - apply learn_all_scoped; assumption.
Qed.

Lemma assertion_scoped_parts base a :
  assertion_scoped base a = true ->
  let next := advance base (count a) in
  scoped next (location a) = true /\ Forall (fun '(_, t) => scoped next t = true) (values a)
  /\ forallb (resource_scoped next) (map snd (owned a)) = true
  /\ forallb (fact_scoped next) (stated a) = true.
Proof.
  intros [[[Location Values]%andb_prop Owned]%andb_prop Stated]%andb_prop.
  rewrite forallb_forall in Values, Owned. repeat split; trivial.
  - apply Forall_forall. intros [r t]. apply Values.
  - apply forallb_forall. intros r [[s other] [<- Listed]]%in_map_iff. exact (Owned _ Listed).
Qed.

Lemma entries_fold {A B} (P : positive -> A -> Prop) (insert : B -> PositiveMap.t A -> PositiveMap.t A)
    outer all :
  entries P outer -> (forall b inner, In b all -> entries P inner -> entries P (insert b inner)) ->
  entries P (fold_right insert outer all).
Proof. intros Outer. induction all; cbn; auto 6. Qed.

Lemma entries_insert {A} (P : positive -> A -> Prop) key a all :
  P key a -> entries P all -> entries P (PositiveMap.add key a all).
Proof. intros New Old. apply entries_add; [exact New|]. apply (entries_impl _ _ _ Old). auto. Qed.

Lemma enter_regs (P : register -> term -> Prop) st a aside blocked :
  Forall (fun '(r, t) => P r t) (values a) -> entries P (regs (enter st a aside blocked)).
Proof.
  rewrite Forall_forall. intros Values. apply entries_fold; [apply entries_empty|].
  intros [r t] inner Listed. apply entries_insert, (Values _ Listed).
Qed.

Lemma enter_scoped st a aside blocked :
  state_scoped st -> assertion_scoped (next_var st) a = true ->
  forallb (resource_scoped (next_var st)) (map snd aside) = true ->
  state_scoped (enter st a aside blocked).
Proof.
  intros Scoped (Location & Values & Owned & Stated)%assertion_scoped_parts Aside.
  pose proof (advance_le (next_var st) (count a)) as Le. split.
  - exact Location.
  - apply enter_regs, Values.
  - cbn [enter memory next_var]. rewrite map_app, forallb_app, Owned.
    exact (resources_scoped_le _ _ _ Le Aside).
  - apply learn_all_scoped; assumption.
Qed.

Section Holding.
  Context (x : extension) (p : program) (address : Z) (words : registers) (h : heap).

  Lemma state_holds_agree st env later frame :
    state_scoped st -> agree (next_var st) env later ->
    state_holds x p env frame st address words h -> state_holds x p later frame st address words h.
  Proof.
    intros Scoped Agree [Pc Regs Memory Knows]. split.
    - rewrite (eval_agree _ _ _ _ Agree (pc_scoped _ Scoped)). exact Pc.
    - intros r t Found. rewrite (eval_agree _ _ _ _ Agree (regs_scoped _ Scoped _ _ Found)).
      exact (Regs _ _ Found).
    - revert Memory. apply star_mono_left. intros part _.
      apply (resources_hold_agree _ _ _ _ _ Agree), Scoped.
    - exact (known_agree _ _ _ _ Scoped Agree Knows).
  Qed.

  Lemma assume_holds st more facts after env frame :
    assume st more facts = Done after -> all_hold x env facts ->
    state_holds x p env frame st address words h -> state_holds x p env frame after address words h.
  Proof.
    intros [_ ->]%assume_done Facts [Pc Regs Memory Knows]. split; trivial.
    apply all_known_learn_all; assumption.
  Qed.

  Lemma assertion_holds_agree base a env other frame :
    assertion_scoped base a = true -> agree (advance base (count a)) env other ->
    assertion_holds x p env frame a address words h -> assertion_holds x p other frame a address words h.
  Proof.
    intros (Location & Values & Owned & Stated)%assertion_scoped_parts Agree [Pc Regs Memory Facts]. split.
    - rewrite (eval_agree _ _ _ _ Agree Location). exact Pc.
    - apply (Forall_impl _ (P := fun pair => _ /\ _)) with (2 := Forall_and Values Regs).
      intros [r t] [Scoped ->]. rewrite (eval_agree _ _ _ _ Agree Scoped). reflexivity.
    - revert Memory. apply star_mono_left. intros part _.
      apply (resources_hold_agree _ _ _ _ _ Agree), Owned.
    - exact (all_hold_agree _ _ _ _ _ Agree Stated Facts).
  Qed.

  Lemma assertion_holds_substitute_by env inner base args frame a :
    (forall t, eval env (substitute base args t) = eval inner t) ->
    assertion_holds x p env frame (substitute_assertion base args a) address words h
    <-> assertion_holds x p inner frame a address words h.
  Proof.
    intros Evaluates.
    assert (Owned : map snd (owned (substitute_assertion base args a))
                    = map (substitute_resource base args) (map snd (owned a))).
    { cbn. rewrite !map_map. apply map_ext. intros [s r]. reflexivity. }
    split; intros [Pc Regs Memory Facts]; split; rewrite ?Owned in *;
      cbn [substitute_assertion location values stated] in *; rewrite ?Evaluates, ?Forall_map in *.
    1, 5: exact Pc.
    1, 4: revert Regs; apply Forall_impl; intros [r t]; rewrite Evaluates; trivial.
    1, 3: revert Memory; apply star_mono_left; intros part _;
      apply (resources_hold_substitute_by _ _ _ _ _ _ Evaluates).
    all: apply (all_hold_substitute_by _ _ _ _ _ Evaluates), Facts.
  Qed.

  Lemma enter_holds st a aside blocked env frame :
    all_known (holds x env) (known st) ->
    assertion_holds x p env (star (resources_hold x (image p) env (map snd aside)) frame) a
      address words h ->
    state_holds x p env frame (enter st a aside blocked) address words h.
  Proof.
    intros Knows [Pc Regs Memory Facts]. split.
    - exact Pc.
    - apply enter_regs, Regs.
    - cbn [enter memory]. rewrite map_app. apply resources_hold_aside, Memory.
    - apply all_known_learn_all; assumption.
  Qed.

  Lemma assertion_holds_frame env (frame other : heap -> Prop) a :
    (forall part, frame part -> other part) ->
    assertion_holds x p env frame a address words h -> assertion_holds x p env other a address words h.
  Proof.
    intros Implies [Pc Regs Memory Facts]. split; trivial. revert Memory. apply star_mono_right. auto.
  Qed.

  Lemma registers_entail_sound env have want :
    entries (fun r t => words r = eval env t mod modulus) have ->
    forall goals, registers_entail have want = Some goals -> all_hold x env goals ->
    Forall (fun '(r, t) => words r = eval env t mod modulus) want.
  Proof.
    intros Have. induction want as [|[r wanted] want IH]; intros goals; [constructor|].
    cbn [registers_entail]. destruct (PositiveMap.find r have) as [t|] eqn:Found; [|discriminate].
    destruct (registers_entail have want); [|discriminate].
    intros [= <-] [Same%same_sound Rest]%all_hold_app.
    constructor; [rewrite <- Same; exact (Have _ _ Found)|eauto].
  Qed.

  Lemma satisfies_sound st a goals aside env frame :
    satisfies st a = Some (goals, aside) -> all_hold x env goals ->
    state_holds x p env frame st address words h ->
    (exists taken, splits (memory st) taken aside)
    /\ assertion_holds x p env (star (resources_hold x (image p) env (map snd aside)) frame) a
         address words h.
  Proof.
    unfold satisfies. destruct (registers_entail _ _) eqn:Registers; [|discriminate].
    destruct (take_all _ _) as [[taken rest]|] eqn:Splits; [apply take_all_splits in Splits|discriminate].
    destruct (resources_entail _ _) eqn:Resources; [|discriminate].
    intros [= <- <-]. rewrite !all_hold_app.
    intros (Same%same_sound & RegisterGoals & MemoryGoals & Facts) [Pc Regs Memory _].
    split; [eauto|]. split.
    - rewrite <- Same. exact Pc.
    - exact (registers_entail_sound _ _ _ Regs _ Registers RegisterGoals).
    - apply (splits_hold _ _ _ _ _ _ _ _ Splits) in Memory. revert Memory. apply star_mono_left.
      intros part _. exact (resources_entail_sound _ _ _ _ _ _ _ Resources MemoryGoals).
    - exact Facts.
  Qed.
End Holding.
