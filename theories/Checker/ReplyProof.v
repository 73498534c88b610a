(** The first state describes the input, and a path that ends at a reply has shown that it is right. *)

From Coq Require Import ZArith List Bool Lia FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Rules Logic.Dialogue.
From Crashproof Require Import Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.Extension Checker.State Checker.Step Checker.Reply.
From Crashproof Require Import Checker.Meaning Checker.Invariant Checker.TermProof Checker.FactProof.
From Crashproof Require Import Checker.EvidenceProof Checker.ResourceProof Checker.ObjectProof.
From Crashproof Require Import Checker.StateProof Checker.InitialProof Checker.StepProof.
Import ListNotations.
Local Open Scope Z_scope.

(** The replies that the functions of an extension call right. *)
Definition approved (x : extension) : replies := {|
  may_accept contents size data first count :=
    relations x accepts_id [1; 32 * contents + 1; 0; size; 32 * data + 1; first; count];
  may_refuse contents size := relations x refuses_id [1; 32 * contents + 1; 0; size]
|}.

Section Input.
  Context (x : extension) (p : program) (contents size : Z).

  (** The input's variables exist, and keep their values. *)
  Definition pinned (next : var) (env : valuation) : Prop :=
    forall d, answering p = Some d ->
      (4 <= next)%positive /\ env 2%positive = contents /\ env 3%positive = size.

  Lemma pinned_later next env after later :
    pinned next env -> (next <= after)%positive -> agree next env later -> pinned after later.
  Proof. intros Pinned Grows Agree d (Next & Contents & Size)%Pinned. rewrite !Agree by lia. lia. Qed.

  Lemma with_input_scoped d st :
    state_scoped st -> next_var st = 2%positive -> state_scoped (with_input p d st).
  Proof.
    intros Scoped Next. assert (Grows : (next_var st <= 4)%positive) by lia. split.
    - exact (scoped_le _ _ _ Grows (pc_scoped _ Scoped)).
    - apply entries_insert; [reflexivity|]. intros r t Found.
      exact (scoped_le _ _ _ Grows (regs_scoped _ Scoped _ _ Found)).
    - exact (resources_scoped_le _ _ _ Grows (memory_scoped _ Scoped)).
    - now apply learn_all_scoped.
  Qed.

  Lemma first_state_sound st top words h :
    first_state p = Some st -> starts p contents size top words h ->
    exists env, state_scoped st /\ pinned (next_var st) env
                /\ state_holds x p env (fun _ => True) st (ordinary_start p) words h.
  Proof.
    unfold first_state, starts, pinned. destruct (answering p) as [d|].
    2: { intros Initial Start. exists (fun _ => top).
         split; [|split; [discriminate|]]; eauto using initial_state_scoped, initial_state_holds. }
    destruct (initial_state p) as [plain|] eqn:Initial; [intros [= <-]|discriminate].
    intros (Register & Bounds & Memory).
    pose proof (initial_state_scoped _ _ Initial) as Scoped.
    assert (Next : next_var plain = 2%positive).
    { revert Initial. unfold initial_state. destruct (ascending _ _); now intros [= <-]. }
    set (env v := match v with 2%positive => contents | 3%positive => size | _ => top end).
    assert (Plain : forall part, initial p top words part ->
                      state_holds x p env (fun _ => True) plain (ordinary_start p) words part).
    { intros part Start. apply (state_holds_agree _ _ _ _ _ _ (fun _ => top)); trivial.
      - rewrite Next. intros [v|v|] Below; reflexivity || lia.
      - now apply initial_state_holds with (1 := Initial). }
    exists env. split; [now apply with_input_scoped|]. split; [now intros ? _|].
    destruct (star_right _ _ _ Memory) as (part & _ & [Pc Regs _ Known]%Plain). split.
    - exact Pc.
    - apply entries_insert; [|exact Regs]. unfold input_size. rewrite eval_variable. cbn [env].
      rewrite Z.mod_small; [exact Register|]. unfold inbox_size, modulus in *. lia.
    - apply held_cons. revert Memory. apply star_mono; [|intros rest _ Start; now apply Plain].
      intros input _ [Spells Open]. unfold input_contents, input_size.
      split; [|repeat constructor]; intros a; cbn [start stop mutable from until says saying_holds];
        simpl_eval; cbn [env]; intros Inside.
      + destruct (Open a Inside) as (c & Cell & _). now exists c.
      + destruct (Spells a Inside) as (c & Cell & Value). now exists c.
      + destruct (Open a Inside) as (c & Cell & Addressable). now exists c.
    - do 2 (apply all_known_learn; [|unfold input_size; simpl_holds; cbn [env]; lia]). exact Known.
  Qed.

  Lemma replies_well_sound safe n env frame st :
    (forall d, answering p = Some d -> reply_rules d (approved x) contents size safe) ->
    pinned (next_var st) env -> replies_well p st = true -> state_safe x p safe n env frame st.
  Proof.
    unfold replies_well, pinned. destruct (answering p) as [d|]; [|discriminate].
    intros Rules Pinned. specialize (Rules d eq_refl). destruct (Pinned d eq_refl) as (_ & Contents & Size).
    destruct (rightness d st) as [wanted|] eqn:Wanted; [|discriminate].
    destruct (recall _ _) as [newest|] eqn:Newest; [|discriminate].
    intros <-%fact_eqb_eq address words h Holds. apply (known_holds _ _ _ _ _ _ _ _ Holds) in Newest.
    assert (Yes : forall id operands, holds x env (says_yes id operands) ->
              relations x id (1 :: 32 * contents + 1 :: 0 :: size :: map (eval env) operands)).
    { intros id operands. unfold says_yes, byte_array, input_contents, input_size. cbn [holds map].
      simpl_eval. now rewrite Contents, Size. }
    revert Wanted. unfold rightness. destruct (address_of st) as [a|] eqn:Address; [|discriminate].
    apply (address_of_sound _ _ _ _ _ _ _ _ Holds) in Address as <-.
    destruct (Z.eqb_spec address (refuse_at d)) as [->|_].
    { intros [= <-]. exact (safe_refuse _ _ _ _ _ Rules _ _ _ (Yes _ _ Newest)). }
    destruct (Z.eqb_spec address (accept_at d)) as [->|_]; [|discriminate].
    destruct Holds as [_ Regs Memory _].
    destruct (PositiveMap.find first_argument _) as [first|] eqn:First; [|discriminate].
    destruct (PositiveMap.find second_argument _) as [count|] eqn:Count; [|discriminate].
    destruct (memory st) as [|[s [[low high writes [|[from until [| | |data origin|]] others]]| |]] rest];
      try discriminate.
    destruct (_ && _) eqn:Ends; [intros [= <-]|discriminate].
    apply andb_prop in Ends as [->%term_eqb_eq ->%term_eqb_eq].
    apply (safe_accept _ _ _ _ _ Rules _ _ _ _ _ (eval env data) (eval env origin) (Regs _ _ First) (Regs _ _ Count)).
    - apply held_object in Memory as [_ Note%Forall_inv]. intros a Inside.
      destruct (Note a) as (c & Cell & _ & Value); [cbn [from until]; now rewrite eval_add|]. now exists c.
    - apply Yes in Newest. revert Newest. unfold byte_array. cbn [map]. now simpl_eval.
  Qed.
End Input.
