(** Using labels and contracts, and bringing them into scope. *)

From Coq Require Import ZArith List Bool Lia FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Separation Logic.SeparationProof Logic.Rules.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension.
From Crashproof Require Import Checker.Certificate Checker.State Checker.Script.
From Crashproof Require Import Checker.Meaning Checker.Invariant Checker.TermProof.
From Crashproof Require Import Checker.ResourceProof Checker.EvidenceProof Checker.StateProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma nth_fresh_terms more : forall next i, (i < more)%nat ->
  nth i (fresh_terms next more) (constant 0) = variable (advance next i).
Proof. induction more as [|more IH]; intros next [|i] Below; cbn; try apply IH; trivial; lia. Qed.

(** Any values of the variables that follow the arguments can be bound with them. *)
Lemma bind_extends base args more outer final :
  agree (advance base (length args)) (bind base args outer) final ->
  exists found, length found = more
    /\ agree (advance (advance base (length args)) more) final (bind base (args ++ found) outer).
Proof.
  set (next := advance base (length args)). intros Agree.
  exists (map (eval final) (fresh_terms next more)). split; [now rewrite map_length, fresh_terms_length|].
  intros v Below. pose proof (advance_eq (length args) base) as Next. fold next in Next.
  pose proof (advance_eq more next) as Last. pose proof (position_eq base v) as Position.
  destruct (Pos.ltb_spec v next) as [Argument|Found].
  - rewrite (Agree v Argument). unfold bind. destruct (Pos.ltb_spec v base); [reflexivity|].
    apply app_nth1. lia.
  - rewrite bind_above, app_nth2 by lia. rewrite <- (eval_constant final 0).
    rewrite map_nth, nth_fresh_terms, eval_variable by lia. f_equal.
    apply Pos2Z.inj. rewrite advance_eq. lia.
Qed.

(** What is available to a body that runs for [m] steps with more names blocked. *)
Lemma available_inner n m more blocked id k :
  (m <= n)%nat -> available m (more ++ blocked) id k -> available n blocked id k.
Proof.
  unfold available. rewrite in_app_iff. intros Le [Fewer|[-> Free]]; [lia|].
  destruct (Nat.eq_dec m n); [tauto|lia].
Qed.

Lemma available_blocked m more blocked id k : In id more -> available m (more ++ blocked) id k -> (k < m)%nat.
Proof. unfold available. rewrite in_app_iff. tauto. Qed.

Lemma available_le n blocked id m : available n blocked id m -> (m <= n)%nat.
Proof. intros [Fewer|[-> _]]; lia. Qed.

Section Scopes.
  Context (x : extension) (p : program) (safe : nat -> Z -> registers -> heap -> Prop).

  Section Later.
    Context (n m : nat) (env later : valuation) (next further : var) (blocked still : list name).
    Hypothesis Le : (next <= further)%positive.
    Hypothesis Agree : agree next env later.
    Hypothesis Available : forall id k, available m still id k -> available n blocked id k.

    Lemma labels_safe_later frame all :
      labels_safe x p safe n env frame next blocked all -> labels_safe x p safe m later frame further still all.
    Proof.
      intros Labels. apply (entries_impl _ _ _ Labels). intros id l [Base Safe]. split; [lia|].
      intros k Good%Available inner Inner. apply (Safe k Good).
      exact (agree_trans _ _ _ _ (agree_le _ _ _ _ Base Agree) Inner).
    Qed.

    Lemma contracts_safe_later all :
      contracts_safe x p safe n env next blocked all -> contracts_safe x p safe m later further still all.
    Proof.
      intros Contracts. apply (entries_impl _ _ _ Contracts). intros id c [Base Safe]. split; [lia|].
      intros k Good%Available outer args frame Outer. apply (Safe k Good).
      exact (agree_trans _ _ _ _ (agree_le _ _ _ _ Base Agree) Outer).
    Qed.
  End Later.

  Lemma scope_safe_advances n env frame st m later after sc :
    advances n env st m later after ->
    scope_safe x p safe n env frame st sc -> scope_safe x p safe m later frame after sc.
  Proof.
    intros [_ Le Agree Steps] [Labels Contracts].
    assert (Available : forall id k, available m (waiting after) id k -> available n (waiting st) id k).
    { destruct Steps as [Fewer|[-> ->]]; [|trivial]. intros id k Good%available_le. left. lia. }
    split; [eapply labels_safe_later|eapply contracts_safe_later]; eassumption.
  Qed.

  Lemma add_labels_safe n env frame next blocked st base group outer :
    (base <= next)%positive -> labels_safe x p safe n env frame next blocked outer ->
    (forall id s m, In (id, s) group -> available n blocked id m ->
       label_safe x p safe m env frame (Label base (expand st s))) ->
    labels_safe x p safe n env frame next blocked (add_labels st base group outer).
  Proof.
    intros Le Outer Group. apply entries_fold; [exact Outer|].
    intros [id s] inner Listed. apply entries_insert. split; eauto.
  Qed.

  Definition contract_of (st : state) (head : sketch) (outs : list (name * sketch)) : contract :=
    Contract (next_var st) (expand st head) (map (fun '(_, e) => expand st e) outs).

  Lemma add_contracts_safe n env next blocked st group outer :
    (next_var st <= next)%positive -> contracts_safe x p safe n env next blocked outer ->
    (forall id head outs m, In (id, head, outs) group -> available n blocked id m ->
       contract_safe x p safe m env (contract_of st head outs)) ->
    contracts_safe x p safe n env next blocked (add_contracts st group outer).
  Proof.
    intros Le Outer Group. apply entries_fold; [exact Outer|].
    intros [[id head] outs] inner Listed. apply entries_insert. split; [exact Le|].
    intros m. apply Group, Listed.
  Qed.

  (** A body that is safe from the state which an assertion describes makes the assertion safe. *)
  Lemma enter_safe n env frame st a blocked :
    all_known (holds x env) (known st) -> state_safe x p safe n env frame (enter st a [] blocked) ->
    assertion_safe x p safe n env frame a.
  Proof.
    intros Knows Safe address words h Holds. apply Safe, enter_holds; [exact Knows|].
    revert Holds. apply assertion_holds_frame. intros part. apply star_true_left.
  Qed.

  Lemma arrive_sound n env frame st id base a args proofs aside address words h :
    arrive st id base a args proofs = Done aside -> state_holds x p env frame st address words h ->
    available n (waiting st) id n /\ length args = count a
    /\ (exists taken, splits (memory st) taken aside)
    /\ assertion_holds x p (bind base (map (eval env) args) env)
         (star (resources_hold x (image p) env (map snd aside)) frame) a address words h.
  Proof.
    unfold arrive. destruct (existsb _ _) eqn:Blocked; [discriminate|].
    destruct (Nat.eqb_spec (length args) (count a)) as [Length|]; [|discriminate].
    destruct (satisfies _ _) as [[goals rest]|] eqn:Satisfies; [|discriminate].
    destruct (discharge _ _ _) eqn:Goals; [|discriminate]. intros [= <-] Holds.
    apply (discharge_sound x env) in Goals; [|apply Holds].
    destruct (satisfies_sound _ _ _ _ _ _ _ _ _ _ _ Satisfies Goals Holds) as [Splits Asserted].
    split; [|split; [exact Length|split; [exact Splits|]]].
    - right. split; [reflexivity|]. intros Listed. apply not_true_iff_false in Blocked.
      apply Blocked, existsb_exists. exists id. auto using Pos.eqb_refl.
    - revert Asserted. apply assertion_holds_substitute_by. apply eval_substitute.
  Qed.

  Lemma goto_sound n env frame sc st id args proofs aside :
    goto sc st id args proofs = Done aside -> scope_safe x p safe n env frame st sc ->
    state_safe x p safe n env frame st.
  Proof.
    unfold goto. destruct (PositiveMap.find _ _) as [l|] eqn:Found; [|discriminate].
    intros Arrives [Labels _] address words h Holds.
    destruct (arrive_sound n _ _ _ _ _ _ _ _ _ _ _ _ Arrives Holds) as (Available & _ & _ & Asserted).
    apply (proj2 (Labels _ _ Found) n Available _ (bind_agree _ (map (eval env) args) _)).
    destruct Asserted as [Pc Regs Memory Facts]. split; trivial.
    apply star_swap, star_right in Memory as (part & Included & Memory).
    exact (star_upward _ _ _ _ Included Memory).
  Qed.

  Lemma call_sound n env frame sc st id args proofs states :
    call sc st id args proofs = Done states -> state_scoped st -> scope_safe x p safe n env frame st sc ->
    (forall after, In after states -> continues x p safe n env frame st after) ->
    state_safe x p safe n env frame st.
  Proof.
    unfold call. destruct (PositiveMap.find _ _) as [c|] eqn:Found; [|discriminate].
    destruct (arrive _ _ _ _ _ _) as [aside|] eqn:Arrives; [|discriminate].
    destruct (_ && _) eqn:Checked; [apply andb_prop in Checked as [Args Exits]|discriminate].
    intros [= <-] Scoped [_ Contracts] Returns address words h Holds.
    destruct (arrive_sound n _ _ _ _ _ _ _ _ _ _ _ _ Arrives Holds)
      as (Available & Length & [taken Splits] & Asserted).
    destruct (splits_scoped _ _ _ _ Splits (memory_scoped _ Scoped)) as [_ Aside].
    destruct (Contracts _ _ Found) as [Base Safe]. revert Asserted.
    apply (Safe n Available); [apply agree_refl|now rewrite map_length|].
    intros a found Listed Count back changed after Exit.
    pose proof (bind_agree (next_var st) found env) as Agree.
    apply (Returns _ (in_map _ _ _ (in_map _ _ _ Listed)) n (bind (next_var st) found env)).
    - split; [|apply advance_le|exact Agree|auto]. apply enter_scoped; trivial.
      exact (proj1 (forallb_forall _ _) Exits _ (in_map _ _ _ Listed)).
    - apply enter_holds; [apply (known_agree _ _ _ _ Scoped Agree), Holds|].
      apply assertion_holds_substitute_by
        with (inner := bind (contract_base c) (map (eval env) args ++ found) env).
      + intros t. rewrite eval_substitute, <- Count, eval_with_fresh by exact Args.
        apply eval_ext, bind_ext, (agree_le _ _ _ _ Base Agree).
      + revert Exit. apply assertion_holds_frame. intros part. apply star_mono_left.
        intros inner _. exact (resources_hold_agree _ _ _ _ _ Agree _ _ Aside).
  Qed.

  (** In the body of a contract, what its caller promises of an exit makes that a label. *)
  Lemma exit_label_safe n base args outer frame a :
    assertion_scoped (advance base (length args)) a = true ->
    (forall found, length found = count a ->
       assertion_safe x p safe n (bind base (args ++ found) outer) frame a) ->
    label_safe x p safe n (bind base args outer) frame (Label (advance base (length args)) a).
  Proof.
    intros Scoped Safe final Agree address words h Holds.
    destruct (bind_extends _ _ (count a) _ _ Agree) as (found & Count & Extends).
    exact (Safe found Count _ _ _ (assertion_holds_agree _ _ _ _ _ _ _ _ _ _ Scoped Extends Holds)).
  Qed.
End Scopes.
