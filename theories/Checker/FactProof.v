(** What the ways to build and compare facts mean. [simpl_holds] turns facts that are spelled out
    into arithmetic. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Micro Checker.Term Checker.Fact Checker.Extension.
From Crashproof Require Import Checker.Meaning Checker.TermProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma all_hold_nil x env : all_hold x env [] <-> True.
Proof. split; constructor. Qed.

Lemma all_hold_cons x env f fs : all_hold x env (f :: fs) <-> holds x env f /\ all_hold x env fs.
Proof. apply Forall_cons_iff. Qed.

Lemma all_hold_app x env fs gs : all_hold x env (fs ++ gs) <-> all_hold x env fs /\ all_hold x env gs.
Proof. apply Forall_app. Qed.

Lemma holds_Ge x env t : holds x env (Ge t) <-> 0 <= eval env t.
Proof. reflexivity. Qed.

Lemma holds_Eq x env t : holds x env (Eq t) <-> eval env t = 0.
Proof. reflexivity. Qed.

Lemma holds_Ne x env t : holds x env (Ne t) <-> eval env t <> 0.
Proof. reflexivity. Qed.

Lemma holds_le x env a b : holds x env (le a b) <-> eval env a <= eval env b.
Proof. unfold le. rewrite holds_Ge, eval_sub. lia. Qed.

Lemma holds_equal x env a b : holds x env (equal a b) <-> eval env a = eval env b.
Proof. unfold equal. rewrite holds_Eq, eval_sub. lia. Qed.

Lemma holds_operates x env op a b c :
  holds x env (operates op a b c) <-> eval env c = operate op (eval env a) (eval env b).
Proof. reflexivity. Qed.

Lemma all_hold_between x env low t high :
  all_hold x env (between low t high) <-> low <= eval env t <= high.
Proof. unfold between. rewrite !all_hold_cons, all_hold_nil, !holds_Ge. simpl_eval. lia. Qed.

Lemma holds_Never x env args count body :
  holds x env (Never args count body) <->
  ~ exists found, length found = count /\ all_hold x (closed (map (eval env) args ++ found)) body.
Proof. cbn [holds]. unfold all_hold. setoid_rewrite Forall_fold_right. reflexivity. Qed.

#[export] Hint Rewrite all_hold_between all_hold_app all_hold_cons all_hold_nil
  holds_le holds_equal holds_operates holds_Ge holds_Eq holds_Ne : holds.

Ltac simpl_holds := autorewrite with holds in *; simpl_eval.

Lemma opposite_sound x env f g : opposite f = Some g -> (holds x env g <-> ~ holds x env f).
Proof. destruct f; intros [= <-]; cbn [holds]; simpl_eval; lia. Qed.

Lemma opposite_cases x env f g : opposite f = Some g -> holds x env f \/ holds x env g.
Proof. destruct f; intros [= <-]; cbn [holds]; simpl_eval; lia. Qed.

Lemma evident_sound x env f : evident f = true -> holds x env f.
Proof.
  destruct f as [[c [|]]|[c [|]]|[c [|]]| |]; try discriminate; cbn [evident holds];
    rewrite (eval_constant env c : eval env (Term c []) = c).
  - apply Z.leb_le.
  - apply Z.eqb_eq.
  - rewrite negb_true_iff. apply Z.eqb_neq.
Qed.

(** * Scopes and substitution *)

Lemma fact_scoped_le next later f :
  (next <= later)%positive -> fact_scoped next f = true -> fact_scoped later f = true.
Proof.
  intros Le. destruct f; try (apply scoped_le, Le); apply forallb_impl; intros t; apply scoped_le, Le.
Qed.

Lemma holds_agree x next env other f :
  agree next env other -> fact_scoped next f = true -> (holds x other f <-> holds x env f).
Proof.
  intros Agree Scoped. destruct f; cbn [holds];
    rewrite ?(eval_agree _ _ _ _ Agree Scoped), ?(map_eval_agree _ _ _ _ Agree Scoped); reflexivity.
Qed.

Lemma all_hold_agree x next env other fs :
  agree next env other -> forallb (fact_scoped next) fs = true ->
  all_hold x env fs -> all_hold x other fs.
Proof.
  unfold all_hold. rewrite forallb_forall, !Forall_forall. intros Agree Scoped Hold f Listed.
  apply (holds_agree x next env); auto.
Qed.

Section Substitution.
  Context (x : extension) (env inner : valuation) (base : var) (args : list term).
  Hypothesis Evaluates : forall t, eval env (substitute base args t) = eval inner t.

  Lemma holds_substitute_by f : holds x env (substitute_fact base args f) <-> holds x inner f.
  Proof.
    destruct f; cbn [substitute_fact holds];
      rewrite ?Evaluates, ?map_map, ?(map_ext _ _ Evaluates); reflexivity.
  Qed.

  Lemma all_hold_substitute_by fs :
    all_hold x env (map (substitute_fact base args) fs) <-> all_hold x inner fs.
  Proof. unfold all_hold. rewrite Forall_map. split; apply Forall_impl, holds_substitute_by. Qed.
End Substitution.

Lemma all_hold_substitute_closed x env args fs :
  all_hold x env (map (substitute_fact 1%positive args) fs)
  <-> all_hold x (closed (map (eval env) args)) fs.
Proof. apply all_hold_substitute_by, eval_substitute_closed. Qed.

(** * Comparison *)

Lemma operator_eqb_eq a b : operator_eqb a b = true -> a = b.
Proof. destruct a, b; (reflexivity || discriminate). Qed.

Lemma relation_eqb_eq a b : relation_eqb a b = true -> a = b.
Proof.
  destruct a, b; try discriminate; intros Same; f_equal.
  - apply operator_eqb_eq, Same.
  - apply Nat.eqb_eq, Same.
  - apply Pos.eqb_eq, Same.
Qed.

Section ListEquality.
  Context {A : Type} (eqb : A -> A -> bool) (eqb_eq : forall a b, eqb a b = true -> a = b).

  (** Transparent, so that [fact_eqb_eq] may recur through it. *)
  Lemma list_eqb_eq : forall a b, list_eqb eqb a b = true -> a = b.
  Proof.
    induction a as [|first a IH]; intros [|other b] Same; try discriminate; [reflexivity|].
    destruct (andb_prop _ _ Same) as [Heads Tails].
    exact (f_equal2 cons (eqb_eq first other Heads) (IH b Tails)).
  Defined.
End ListEquality.

Lemma fact_eqb_eq : forall a b, fact_eqb a b = true -> a = b.
Proof.
  fix IH 1. intros a b. destruct a as [s|s|s|r xs|xs n f], b; try discriminate;
    cbn [fact_eqb]; intros Same; try (f_equal; apply term_eqb_eq, Same).
  - apply andb_prop in Same as [->%relation_eqb_eq ->%(list_eqb_eq _ term_eqb_eq)]. reflexivity.
  - apply andb_prop in Same as [[->%(list_eqb_eq _ term_eqb_eq) ->%Nat.eqb_eq]%andb_prop Bodies].
    f_equal. exact (list_eqb_eq _ IH f _ Bodies).
Qed.

Lemma all_equal_sound x env xs : forall ys goals,
  all_equal xs ys = Some goals -> all_hold x env goals -> map (eval env) xs = map (eval env) ys.
Proof.
  induction xs as [|a xs IH]; intros [|b ys] goals; try discriminate; [reflexivity|].
  cbn [all_equal map]. destruct (all_equal xs ys) eqn:Rest; [|discriminate].
  intros [= <-] [->%holds_equal Others]%all_hold_cons. f_equal. eauto.
Qed.

Lemma congruent_sound x env known goal goals :
  congruent known goal = Some goals -> all_hold x env goals -> holds x env known -> holds x env goal.
Proof.
  assert (Spelled : (require fact_eqb known goal in Some []) = Some goals ->
                    all_hold x env goals -> holds x env known -> holds x env goal).
  { destruct (fact_eqb known goal) eqn:Same; [|discriminate].
    rewrite (fact_eqb_eq _ _ Same). auto. }
  destruct known as [| | |r xs|xs n f], goal as [| | |s ys|ys m g]; try exact Spelled;
    clear Spelled; cbn [congruent holds].
  - destruct (relation_eqb r s) eqn:Same; [|discriminate]. intros Equal Hold.
    rewrite (relation_eqb_eq _ _ Same), (all_equal_sound _ _ _ _ _ Equal Hold). auto.
  - destruct (_ && _) eqn:Same; [|discriminate]. intros Equal Hold.
    apply andb_prop in Same as [->%Nat.eqb_eq ->%(list_eqb_eq _ fact_eqb_eq)].
    rewrite (all_equal_sound _ _ _ _ _ Equal Hold). auto.
Qed.
