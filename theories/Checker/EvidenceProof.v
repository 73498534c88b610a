(** What a certificate proves holds under every valuation that satisfies the known facts. *)

From Coq Require Import ZArith List Bool Lia FMapPositive.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Extension.
From Crashproof Require Import Checker.Meaning Checker.Invariant Checker.TermProof Checker.FactProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma entries_empty {A} (P : positive -> A -> Prop) : entries P (PositiveMap.empty A).
Proof. intros key a. rewrite PositiveMap.gempty. discriminate. Qed.

Lemma entries_add {A} (P : positive -> A -> Prop) key a all :
  P key a -> entries (fun other b => other <> key -> P other b) all ->
  entries P (PositiveMap.add key a all).
Proof.
  intros New Old other b. destruct (Pos.eq_dec other key) as [->|Other].
  - rewrite PositiveMap.gss. intros [= <-]. exact New.
  - rewrite PositiveMap.gso by exact Other. intros Found. exact (Old _ _ Found Other).
Qed.

Lemma entries_remove {A} (P : positive -> A -> Prop) key all :
  entries (fun other b => other <> key -> P other b) all -> entries P (PositiveMap.remove key all).
Proof.
  intros Old other b. destruct (Pos.eq_dec other key) as [->|Other].
  - rewrite PositiveMap.grs. discriminate.
  - rewrite PositiveMap.gro by exact Other. intros Found. exact (Old _ _ Found Other).
Qed.

Lemma entries_impl {A} (P Q : positive -> A -> Prop) all :
  entries P all -> (forall key a, P key a -> Q key a) -> entries Q all.
Proof. unfold entries. auto. Qed.

Lemma all_known_learn (P : fact -> Prop) k f : all_known P k -> P f -> all_known P (learn k f).
Proof. intros Old New. apply entries_add; [exact New|]. apply (entries_impl _ _ _ Old). auto. Qed.

Lemma all_known_learn_all (P : fact -> Prop) facts :
  Forall P facts -> forall k, all_known P k -> all_known P (learn_all k facts).
Proof.
  induction 1 as [|f facts New _ IH]; intros k Old; [exact Old|]. apply IH, all_known_learn; assumption.
Qed.

Lemma divide_down_sound env d t rounded :
  divide_down d t = Some rounded -> 0 <= eval env t -> 0 <= eval env rounded.
Proof.
  unfold divide_down. destruct (_ && _) eqn:Divisible; [|discriminate].
  apply andb_prop in Divisible as [Positive%Z.ltb_lt [_ Factors]%andb_prop].
  intros [= <-]. unfold eval. cbn [offset coefficients] in *. set (quotients := map _ _).
  assert (Multiple : eval_sum env (coefficients t) = eval_sum env quotients * d).
  { subst quotients. induction (coefficients t) as [|[v c] s IH]; [reflexivity|].
    apply andb_prop in Factors as [Factor%Z.eqb_eq Rest]. cbn [map].
    rewrite !eval_sum_cons, (IH Rest). rewrite (Z_div_exact_full_2 c d) at 1 by lia. ring. }
  rewrite Multiple, <- Z.div_add by lia. intros Sum. apply Z.div_pos; assumption.
Qed.

Section Proofs.
  Context (x : extension) (env : valuation).
  Notation knows := (all_known (holds x env)).

  Lemma combine_facts_sound k c : knows k -> forall t, combine_facts k c = Some t -> 0 <= eval env t.
  Proof.
    intros Knows. induction c as [|[id factor] c IH]; intros total; cbn [combine_facts].
    - intros [= <-]. reflexivity.
    - destruct (recall k id) as [f|] eqn:Holds; [apply Knows in Holds|discriminate].
      destruct f as [t|t| | |]; try discriminate; cbn [holds] in Holds.
      + destruct (Z.leb_spec 0 factor); [|discriminate].
        destruct (combine_facts k c); intros [= <-]. simpl_eval.
        auto using Z.add_nonneg_nonneg, Z.mul_nonneg_nonneg.
      + destruct (combine_facts k c); intros [= <-]. simpl_eval.
        rewrite Holds, Z.mul_0_r. exact (IH _ eq_refl).
  Qed.

  Lemma refutes_sound r : forall k, refutes k r = true -> ~ knows k.
  Proof.
    induction r as [c|c d rest IH|t above Above below Below|id above Above below Below];
      intros k Refutes Knows; cbn [refutes] in Refutes.
    - destruct (combine_facts k c) as [[total [|]]|] eqn:Sum; try discriminate.
      apply (combine_facts_sound _ _ Knows) in Sum. change (0 <= total + 0) in Sum.
      apply Z.ltb_lt in Refutes. lia.
    - destruct (combine_facts k c) as [t|] eqn:Sum; [|discriminate].
      destruct (divide_down d t) as [rounded|] eqn:Divided; [|discriminate].
      apply (IH _ Refutes), all_known_learn, (divide_down_sound _ _ _ _ Divided); [exact Knows|].
      exact (combine_facts_sound _ _ Knows _ Sum).
    - apply andb_prop in Refutes as [First Second].
      destruct (Z.le_gt_cases 0 (eval env t)); [apply (Above _ First)|apply (Below _ Second)];
        apply all_known_learn; trivial. unfold negative. simpl_holds. lia.
    - destruct (recall k id) as [[| |t| |]|] eqn:Holds; try discriminate. apply Knows in Holds.
      apply andb_prop in Refutes as [First Second].
      destruct (Z.le_gt_cases 0 (eval env t)); [apply (Above _ First)|apply (Below _ Second)];
        apply all_known_learn; trivial; unfold negative; simpl_holds; lia.
  Qed.

  Lemma derives_sound k goal r : knows k -> derives k goal r = true -> holds x env goal.
  Proof.
    unfold derives. intros Knows Refutes. destruct (opposite goal) as [f|] eqn:Opposite; [|discriminate].
    destruct (opposite_cases x env _ _ Opposite) as [Holds|Fails]; [exact Holds|].
    destruct (refutes_sound _ _ Refutes). apply all_known_learn; assumption.
  Qed.

  Lemma first_unproved_sound {E} (shows : fact -> E -> bool) :
    (forall goal e, shows goal e = true -> holds x env goal) ->
    forall goals evidence index, first_unproved shows goals evidence index = None -> all_hold x env goals.
  Proof.
    intros Shows. induction goals as [|goal goals IH]; intros evidence index; [constructor|].
    cbn [first_unproved]. rewrite all_hold_cons. destruct (evident goal) eqn:Evident.
    - eauto using evident_sound.
    - destruct evidence as [|e evidence]; [discriminate|].
      destruct (shows goal e) eqn:Shown; [eauto|discriminate].
  Qed.

  Lemma proves_sound k goal p : knows k -> proves k goal p = true -> holds x env goal.
  Proof.
    intros Knows. destruct p as [r|id equalities]; [apply derives_sound, Knows|]. cbn [proves].
    destruct (recall k id) as [known|] eqn:Holds; [apply Knows in Holds|discriminate].
    destruct (congruent known goal) as [goals|] eqn:Congruent; [|discriminate].
    destruct (first_unproved _ _ _ _) eqn:Proved; [discriminate|]. intros _.
    apply (congruent_sound _ _ _ _ _ Congruent); [|exact Holds].
    revert Proved. apply first_unproved_sound. intros equality r. apply derives_sound, Knows.
  Qed.
End Proofs.
