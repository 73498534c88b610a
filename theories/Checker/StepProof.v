(** Every step makes a right plan. Here the effects meet the rules of [Logic/Rules.v]. *)

From Coq Require Import ZArith List Bool Lia FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Services Logic.Abi Logic.Rules Logic.Separation.
From Crashproof Require Import Logic.MicroProof Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Expression.
From Crashproof Require Import Checker.Access Checker.Serve Checker.Laws Checker.Reshape.
From Crashproof Require Import Checker.Extension Checker.Certificate Checker.State Checker.Step.
From Crashproof Require Import Checker.Meaning Checker.Effect Checker.Invariant.
From Crashproof Require Import Checker.TermProof Checker.FactProof Checker.ResourceProof.
From Crashproof Require Import Checker.ExpressionProof Checker.AccessProof Checker.ServeProof.
From Crashproof Require Import Checker.LawsProof Checker.ReshapeProof Checker.ExtensionProof.
From Crashproof Require Import Checker.CommitProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma points_constant env a : points a (eval env (constant a)).
Proof. left. symmetry. apply eval_constant. Qed.

Lemma return_goals_sound x env c back goals :
  return_goals c back = Some goals -> all_hold x env goals -> may_return c (eval env back mod modulus).
Proof.
  unfold return_goals, may_return, modulus. destruct (core_returns c).
  - destruct (divisible 2 back) eqn:Even; [intros _ _|discriminate].
    apply (divisible_sound env) in Even. Z.div_mod_to_equations. lia.
  - intros [= <-] Low%all_hold_between. rewrite Z.mod_small; lia.
Qed.

Lemma take_object_splits st place o rest :
  take_object st place = Some (o, rest) -> splits (memory st) [Bytes o] rest.
Proof.
  unfold take_object. destruct (take _ _) as [[[found| |] others]|] eqn:Taken; try discriminate.
  intros [= <- <-]. exact (take_splits _ _ _ _ Taken).
Qed.

Section Steps.
  Context (x : extension) (p : program) (safe : nat -> Z -> registers -> heap -> Prop).
  Hypothesis Rules : rules p safe.
  Context (n : nat) (env : valuation) (frame : heap -> Prop) (st : state).
  Context (address : Z) (words : registers) (h : heap).
  Hypothesis Holds : state_holds x p env frame st address words h.

  Let Regs : registers_hold env (regs st) words := regs_hold _ _ _ _ _ _ _ _ Holds.
  Notation right_plan := (plan_holds x p safe n env st address words h).

  Lemma address_of_sound a : address_of st = Some a -> address = a.
  Proof.
    unfold address_of. destruct (as_constant (pc st)) as [c|] eqn:Constant; [|discriminate].
    destruct (_ && _) eqn:Small; [intros [= <-]|discriminate].
    apply andb_prop in Small as [Low%Z.leb_le High%Z.ltb_lt]. apply (as_constant_sound env) in Constant.
    destruct (pc_holds _ _ _ _ _ _ _ _ Holds) as [->| ->]; rewrite Constant, ?Z.mod_small; auto.
  Qed.

  Lemma instruction_sound m : instruction p st = Some m -> fetch p address = Some m.
  Proof.
    unfold instruction. destruct (address_of st) eqn:Address; [|discriminate].
    rewrite (address_of_sound _ Address). trivial.
  Qed.

  Lemma simple_value_sound e : denotes env (simple_value st e) (compute words e mod modulus).
  Proof.
    unfold simple_value. intros t. destruct (evaluate _ _ _) as [[[found [|]] rest]|] eqn:Value;
      intros [= <-]. apply (evaluate_sound x _ _ _ _ _ _ _ _ Regs Value). constructor.
  Qed.

  Lemma branch_safe m hints c :
    fetch p address = Some m -> branch_condition (regs st) m hints = Some c ->
    all_hold x env (premises c) ->
    (holds x env (test c) -> safe n (if_true c) words h) ->
    (~ holds x env (test c) -> safe n (if_false c) words h) -> safe (S n) address words h.
  Proof.
    intros Fetched Condition Premises.
    pose proof (branch_condition_sound _ _ _ _ _ _ _ Regs Condition Premises) as Sound.
    destruct m; try contradiction; destruct Sound as (-> & -> & ->); intros Yes No.
    - apply (safe_if_equal _ _ Rules _ _ _ _ _ _ _ _ Fetched). case Z.eqb_spec; assumption.
    - apply (safe_if_less _ _ Rules _ _ _ _ _ _ _ _ _ Fetched). case Z.ltb_spec0; assumption.
  Qed.

  Lemma may_call_sound s :
    may_call p s (constant_word st first_argument) = true ->
    may_call p s (Some (words first_argument)) = true.
  Proof.
    assert (Unknown : may_call p s None = true -> may_call p s (Some (words first_argument)) = true).
    { unfold may_call. now destruct (answering p), s. }
    unfold constant_word. destruct (PositiveMap.find _ _) as [t|] eqn:Found; [|exact Unknown].
    destruct (as_constant t) eqn:Constant; [|exact Unknown].
    now rewrite (Regs _ _ Found), (as_constant_sound _ _ _ Constant).
  Qed.

  (** The rules for the core and for Linux, in one form. *)
  Lemma called_service_sound s clobbers back goals :
    state_scoped st -> called_service p st = Some (s, clobbers, back, goals) ->
    all_hold x env goals -> called s words h ->
    (forall target changed after,
       (forall later, agree (next_var st) env later -> points target (eval later back)) ->
       (forall r, r <> result_register (convention p) ->
          (clobbers = true -> In r (callee_saved (convention p))) -> changed r = words r) ->
       returned s words h (changed (result_register (convention p))) after ->
       safe n target changed after) ->
    safe (S n) address words h.
  Proof.
    intros Scoped. unfold called_service. destruct (address_of st) as [a|] eqn:Address; [|discriminate].
    apply address_of_sound in Address as <-. destruct (core_service p address) as [found|] eqn:Core.
    - destruct (PositiveMap.find _ _) as [link|] eqn:Link; [|discriminate].
      destruct (return_goals _ link) eqn:Goals; [intros [= <- <- <- <-] Shown Requires Next|discriminate].
      apply (safe_core _ _ Rules _ _ _ _ _ Core); [|exact Requires|].
      + rewrite (Regs _ _ Link). exact (return_goals_sound _ _ _ _ _ Goals Shown).
      + intros changed after Saved. apply Next; [|auto]. intros later Agree. right.
        rewrite (eval_agree _ _ _ _ Agree (regs_scoped _ Scoped _ _ Link)). exact (Regs _ _ Link).
    - destruct (fetch p address) as [[| | | | | | |next]|] eqn:Fetched; try discriminate.
      destruct (PositiveMap.find _ _) as [t|] eqn:Number; [|discriminate].
      destruct (as_constant t) as [number|] eqn:Constant; [|discriminate].
      destruct (system_service _ number) as [found|] eqn:Service; [|discriminate].
      destruct (Z.leb_spec 0 number), (Z.ltb_spec number modulus); try discriminate. cbn [andb].
      destruct (may_call _ _ _) eqn:Allowed; [intros [= <- <- <- <-] _ Requires Next|discriminate].
      apply (safe_system _ _ Rules _ _ _ _ _ found Fetched); auto using may_call_sound.
      + now rewrite (Regs _ _ Number), (as_constant_sound _ _ _ Constant), Z.mod_small.
      + intros changed after Kept. apply Next; [auto using points_constant|].
        intros r Other Saved. now apply Kept.
  Qed.

  (** * Instructions *)

  (** A plan that needs facts, changes registers and moves on. *)
  Lemma moving_holds goals assigned t pl :
    plain st (demands goals) assigned (Some t) = Some pl ->
    (all_hold x env goals ->
     (forall target changed, points target (eval env t) ->
        updates env (Plan (demands goals) (memory st) [] None assigned (Some t)) words changed ->
        safe n target changed h) ->
     safe (S n) address words h) ->
    right_plan pl.
  Proof.
    intros [= <-] Safe. exists []. split; [apply splits_nil|]. intros rest Needs Memory Afterwards.
    apply Safe; [apply Needs, agree_refl|]. intros target changed Points Updates.
    exact (Afterwards env target changed h (agree_refl _ _) (Forall_nil _) Memory Updates Points).
  Qed.

  Lemma execute_holds m hints pl :
    fetch p address = Some m -> plan_instruction p st m (Execute hints) = Some pl -> right_plan pl.
  Proof.
    intros Fetched. destruct m as [r e next| | | | | |link back e|]; try discriminate; cbn [plan_instruction];
      (destruct (evaluate _ _ _) as [[[t goals] rest]|] eqn:Value; [|discriminate]);
      intros Plan; apply (moving_holds _ _ _ _ Plan); intros Goals Next;
      apply (evaluate_sound x _ _ _ _ _ _ _ _ Regs) in Value; trivial.
    - apply (safe_assign _ _ Rules _ _ _ _ _ _ _ Fetched), Next; [apply points_constant|].
      eapply updates_assign; [reflexivity|]. intros same [= <-]. exact Value.
    - apply (safe_jump _ _ Rules _ _ _ _ _ _ _ Fetched), Next; [right; exact Value|].
      eapply updates_assign; [reflexivity|]. intros same [= <-]. rewrite eval_constant. reflexivity.
  Qed.

  Lemma skip_holds m pl :
    fetch p address = Some m -> plan_instruction p st m Skip = Some pl -> right_plan pl.
  Proof.
    intros Fetched. destruct m; try discriminate; intros Plan; apply (moving_holds _ _ _ _ Plan); intros _ Next.
    - apply (safe_assign _ _ Rules _ _ _ _ _ _ _ Fetched), Next; [apply points_constant|].
      eapply updates_assign; [reflexivity|discriminate].
    - apply (safe_choose _ _ Rules _ _ _ _ _ _ Fetched). intros chosen. apply Next; [apply points_constant|].
      eapply updates_assign; [reflexivity|discriminate].
  Qed.

  Lemma follow_holds m taken hints pl :
    fetch p address = Some m -> plan_instruction p st m (Follow taken hints) = Some pl -> right_plan pl.
  Proof.
    intros Fetched. cbn [plan_instruction].
    destruct (branch_condition _ _ _) as [c|] eqn:Condition; [|discriminate].
    destruct (if taken then Some (test c) else _) as [goal|] eqn:Side; [|discriminate].
    intros Plan. apply (moving_holds _ _ _ _ Plan).
    intros [Premises [Goal _]%all_hold_cons]%all_hold_app Next.
    specialize (Next _ words (points_constant _ _) (updates_nothing _ (Step.Plan _ _ _ _ None _) _ eq_refl)).
    apply (branch_safe _ _ _ Fetched Condition Premises); destruct taken; trivial.
    - apply (opposite_sound _ _ _ _ Side) in Goal. contradiction.
    - injection Side as <-. contradiction.
  Qed.

  Hypothesis Scoped : state_scoped st.
  Hypothesis Formed : well_formed words h.

  Let Bytes_only : bytes_only h := proj1 (proj2 Formed).
  Let Spaced : blocks_spaced h := proj2 (proj2 Formed).

  Lemma taken_scoped taken rest :
    splits (memory st) taken rest -> forallb (resource_scoped (next_var st)) taken = true.
  Proof. intros Splits. apply (splits_scoped _ _ _ _ Splits), Scoped. Qed.

  Lemma load_holds m place how hints pl :
    fetch p address = Some m -> plan_instruction p st m (LoadFrom place how hints) = Some pl ->
    right_plan pl.
  Proof.
    intros Fetched. destruct m as [| |r sign size e next| | | | |]; try discriminate. cbn [plan_instruction].
    destruct (simple_value st e) as [a|] eqn:Address; [apply simple_value_sound in Address|discriminate].
    destruct (take_object _ _) as [[o rest]|] eqn:Splits; [apply take_object_splits in Splits|discriminate].
    destruct (load_effect _ _ _ _ _ _ _ _) as [[loading result]|] eqn:Effect; [|discriminate].
    intros [= <-]. exists [Bytes o]. split; [exact Splits|]. intros others Needs Memory Afterwards.
    destruct (andb_prop _ _ (taken_scoped _ _ Splits)) as [Object _].
    edestruct load_effect_sound as (Owns & later & Agree & Gives & Result & After);
      [exact Effect|exact Object|exact Bytes_only|apply Needs, agree_refl|exact Memory|exact Address|].
    apply (safe_load _ _ Rules _ _ _ _ _ _ _ _ _ Fetched Owns), (Afterwards later); trivial.
    - eapply updates_assign; [reflexivity|exact Result].
    - apply points_constant.
  Qed.

  Lemma store_holds m place remember w pl :
    fetch p address = Some m -> plan_instruction p st m (StoreTo place remember w) = Some pl ->
    right_plan pl.
  Proof.
    intros Fetched. destruct m as [| | |size e stored next| | | |]; try discriminate. cbn [plan_instruction].
    destruct (simple_value st e) as [a|] eqn:Address; [apply simple_value_sound in Address|discriminate].
    destruct (take_object _ _) as [[o rest]|] eqn:Splits; [apply take_object_splits in Splits|discriminate].
    destruct (store_effect _ _ _ _ _) as [storing|] eqn:Effect; [|discriminate].
    intros [= <-]. exists [Bytes o]. split; [exact Splits|]. intros others Needs Memory Afterwards.
    edestruct store_effect_sound with (next := next_var st) (number := compute words stored)
      as (Owns & later & Agree & Gives & _ & After);
      [exact Effect|exact Bytes_only|apply Needs, agree_refl|exact Memory|exact Address| |].
    - destruct remember; [apply simple_value_sound|discriminate].
    - apply (safe_store _ _ Rules _ _ _ _ _ _ _ _ Fetched Owns), (Afterwards later); trivial.
      + apply updates_nothing. reflexivity.
      + apply points_constant.
  Qed.

  Lemma plan_instruction_holds m s pl :
    fetch p address = Some m -> plan_instruction p st m s = Some pl -> right_plan pl.
  Proof.
    destruct s; try discriminate;
      [apply execute_holds|apply skip_holds|apply follow_holds|apply load_holds|apply store_holds].
  Qed.

  (** * Services *)

  Lemma plan_service_holds takes puts u pl : plan_service p st takes puts u = Some pl -> right_plan pl.
  Proof.
    unfold plan_service. destruct (called_service p st) as [[[[s clobbers] back] goals]|] eqn:Called;
      [|discriminate].
    destruct (take_all _ _) as [[taken rest]|] eqn:Splits; [apply take_all_splits in Splits|discriminate].
    destruct (service_effect _ _ _ _ _ _ _) as [[e result]|] eqn:Effect; [|discriminate].
    intros [= <-]. exists taken. split; [exact Splits|]. intros others Needs Memory Afterwards.
    pose proof (fun later Agree => proj1 (all_hold_app _ _ _ _) (Needs later Agree)) as Both.
    edestruct service_effect_sound as [Requires Ensures];
      [exact Effect|exact (taken_scoped _ _ Splits)| |exact Bytes_only
      |exact (fun later Agree => proj1 (Both later Agree))|exact Memory
      |exact (Regs _)|exact (Regs _)|exact (Regs _)|].
    { intros t [Found|[Found|[Found|[]]]]; exact (regs_scoped _ Scoped _ _ Found). }
    apply (called_service_sound _ _ _ _ Scoped Called (proj2 (Both env (agree_refl _ _))) Requires).
    intros target changed after Points Kept (later & Agree & Gives & Result & After)%Ensures.
    apply (safe_well_formed _ _ Rules). intros [Small _]. rewrite Z.mod_small in Result by apply Small.
    apply (Afterwards later); auto. split; [|intros r t [= <- <-]; exact Result].
    intros r [Other Saved]. apply Kept; [intros ->; now apply (Other result)|now intros ->].
  Qed.

  (** * Steps that only reason *)

  Lemma view_plan_holds e taken rest puts :
    splits (memory st) taken rest -> view_holds x (image p) (next_var st) taken e ->
    right_plan (Plan e rest puts None None None).
  Proof.
    intros Splits View. exists taken. split; [exact Splits|].
    intros others Needs (part & beside & Included & Beside & Disjoint & Taken & Others) Afterwards.
    destruct (View env part (taken_scoped _ _ Splits)) as (later & Agree & Gives & After); trivial.
    - intros a c Cell. apply Bytes_only, Included, Cell.
    - intros a size b other First%Included Second%Included. exact (Spaced _ _ _ _ First Second).
    - apply Needs, agree_refl.
    - apply (Afterwards later address); trivial; [exists part, beside; auto|].
      apply updates_nothing. reflexivity.
  Qed.

  Lemma plan_view_holds takes puts rule pl :
    (forall taken e, rule taken = Some e -> view_holds x (image p) (next_var st) taken e) ->
    plan_view st takes puts rule = Some pl -> right_plan pl.
  Proof.
    unfold plan_view. intros Sound.
    destruct (take_all _ _) as [[taken rest]|] eqn:Splits; [apply take_all_splits in Splits|discriminate].
    destruct (rule taken) eqn:Effect; intros [= <-]. eauto using view_plan_holds.
  Qed.

  Lemma name_register_holds r sign :
    let named := variable (next_var st) in
    right_plan (Plan (Effect [] 1 (in_view (View sign 64) named) None) (memory st) [] None
                  (Some (r, Some named)) None).
  Proof.
    exists []. split; [apply splits_nil|]. intros others _ Memory Afterwards.
    apply (Afterwards (bind (next_var st) [wrap (View sign 64) (words r)] env) address); trivial.
    - apply bind_agree.
    - apply in_view_holds. rewrite eval_variable, bind_first. apply wrap_range. discriminate.
    - eapply updates_term; [reflexivity|]. intros t [= <-]. rewrite eval_variable, bind_first.
      change modulus with (span (View sign 64)). rewrite wrap_mod_span, Z.mod_small; [reflexivity|apply Formed].
  Qed.

  Lemma restate_holds r old t multiple :
    PositiveMap.find r (regs st) = Some old ->
    right_plan (Plan (demands [equal old (add t (scale modulus multiple))]) (memory st) [] None
                  (Some (r, Some t)) None).
  Proof.
    intros Old. exists []. split; [apply splits_nil|]. intros others Needs Memory Afterwards.
    apply (Afterwards env address words h (agree_refl _ _) (Forall_nil _) Memory).
    eapply updates_term; [reflexivity|]. intros same [= <-].
    pose proof (Forall_inv (Needs env (agree_refl _ _))) as Equal%holds_equal.
    rewrite (Regs _ _ Old), Equal, eval_add, eval_scale, Z.mul_comm. apply Z_mod_plus_full.
  Qed.

  Lemma plan_step_holds s pl : extension_holds x -> plan_step x p st s = Done pl -> right_plan pl.
  Proof.
    intros Extension.
    assert (Fits : forall found, (let! made := found else Misapplied in Done made) = Done pl -> found = Some pl).
    { intros [made|]; congruence. }
    destruct s as [| | | | |takes puts u|r sign|r t multiple|l|r takes puts|index args takes puts];
      cbn beta iota zeta delta [plan_step].
    1-5: destruct (instruction p st) as [m|] eqn:Fetched; [intros Plan%Fits|discriminate];
      exact (plan_instruction_holds _ _ _ (instruction_sound _ Fetched) Plan).
    - intros Plan%Fits. exact (plan_service_holds _ _ _ _ Plan).
    - intros [= <-]. apply name_register_holds.
    - destruct (PositiveMap.find _ _) eqn:Old; intros [= <-]. apply restate_holds, Old.
    - destruct (law_effect _ _) eqn:Effect; intros [= <-].
      exact (view_plan_holds _ _ _ _ (splits_nil _) (law_effect_sound _ _ _ _ _ Effect)).
    - intros Plan%Fits. revert Plan. apply plan_view_holds. intros taken e. apply reshape_effect_sound.
    - destruct (nth_error _ _) as [l|] eqn:Listed; [apply nth_error_In in Listed|discriminate].
      intros Plan%Fits. revert Plan. apply plan_view_holds. intros taken e.
      apply lemma_effect_sound, (proj1 (Forall_forall _ _) Extension), Listed.
  Qed.
End Steps.

Theorem run_step_sound x p safe n env frame st s proofs after :
  extension_holds x -> rules p safe -> run_step x p st s proofs = Done after -> state_scoped st ->
  continues x p safe n env frame st after -> state_safe x p safe n env frame st.
Proof.
  unfold run_step. intros Extension Rules Run Scoped Continues address words h Holds.
  destruct (plan_step x p st s) as [pl|] eqn:Plan; [|discriminate].
  destruct n as [|n]; [apply (safe_now _ _ Rules)|]. apply (safe_well_formed _ _ Rules). intros Formed.
  eapply commit_sound; eauto using plan_step_holds.
Qed.
