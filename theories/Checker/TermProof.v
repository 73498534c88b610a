(** Evaluation commutes with every operation on terms. The database [eval] holds these equations,
    and [simpl_eval] rewrites with them everywhere. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Checker.Term Checker.Meaning.
Import ListNotations.
Local Open Scope Z_scope.

Ltac split_andb :=
  repeat match goal with H : _ && _ = true |- _ => apply andb_prop in H; destruct H end.

Lemma eval_sum_cons env v c s : eval_sum env ((v, c) :: s) = c * env v + eval_sum env s.
Proof. reflexivity. Qed.

Lemma eval_constant env c : eval env (constant c) = c.
Proof. apply Z.add_0_r. Qed.

Lemma eval_variable env v : eval env (variable v) = env v.
Proof. change (0 + (1 * env v + 0) = env v). ring. Qed.

Lemma eval_add_sums env a : forall b, eval_sum env (add_sums a b) = eval_sum env a + eval_sum env b.
Proof.
  induction a as [|[v c] a IHa]; [reflexivity|].
  induction b as [|[w d] b IHb]; [symmetry; apply Z.add_0_r|].
  cbn [add_sums] in *. destruct (Pos.compare_spec v w) as [<-|_|_].
  - transitivity ((c + d) * env v + eval_sum env (add_sums a b)).
    + destruct (c + d); reflexivity.
    + rewrite IHa, !eval_sum_cons. ring.
  - rewrite eval_sum_cons, IHb, !eval_sum_cons. ring.
  - rewrite eval_sum_cons, IHa, !eval_sum_cons. ring.
Qed.

Lemma eval_add env a b : eval env (add a b) = eval env a + eval env b.
Proof. unfold eval, add. cbn [offset coefficients]. rewrite eval_add_sums. ring. Qed.

Lemma eval_scale env k t : eval env (scale k t) = k * eval env t.
Proof.
  assert (General : eval env (Term (k * offset t) (map (fun '(v, c) => (v, k * c)) (coefficients t)))
                    = k * eval env t).
  { unfold eval. cbn [offset coefficients]. rewrite Z.mul_add_distr_l. f_equal.
    induction (coefficients t) as [|[v c] s IH]; cbn [map]; [symmetry; apply Z.mul_0_r|].
    rewrite !eval_sum_cons, IH. ring. }
  destruct k as [|[| |]|]; try exact General; [reflexivity|symmetry; apply Z.mul_1_l].
Qed.

Lemma eval_sub env a b : eval env (sub a b) = eval env a - eval env b.
Proof. unfold sub. rewrite eval_add, eval_scale. ring. Qed.

Lemma eval_plus env t c : eval env (plus t c) = eval env t + c.
Proof. unfold eval, plus. cbn [offset coefficients]. ring. Qed.

#[export] Hint Rewrite eval_constant eval_variable eval_add eval_scale eval_sub eval_plus : eval.

Ltac simpl_eval := autorewrite with eval in *.

(** * Tests on spelling *)

Lemma as_constant_eq t c : as_constant t = Some c -> t = constant c.
Proof. destruct t as [o [|]]; [intros [= ->]; reflexivity|discriminate]. Qed.

Lemma as_constant_sound env t c : as_constant t = Some c -> eval env t = c.
Proof. intros ->%as_constant_eq. apply eval_constant. Qed.

Lemma sum_eqb_eq a : forall b, sum_eqb a b = true -> a = b.
Proof.
  induction a as [|[v c] a IH]; intros [|[w d] b]; cbn; try discriminate; [reflexivity|].
  destruct (Pos.eqb_spec v w) as [->|]; [|discriminate].
  destruct (Z.eqb_spec c d) as [->|]; [|discriminate].
  intros ->%IH. reflexivity.
Qed.

Lemma term_eqb_eq a b : term_eqb a b = true -> a = b.
Proof.
  destruct a as [c s], b as [d t]. unfold term_eqb. cbn.
  destruct (Z.eqb_spec c d) as [->|]; [|discriminate]. intros ->%sum_eqb_eq. reflexivity.
Qed.

Lemma gap_sound env a b d : gap a b = Some d -> eval env b = eval env a + d.
Proof.
  unfold gap, eval. destruct (sum_eqb _ _) eqn:Same; [|discriminate].
  intros [= <-]. rewrite (sum_eqb_eq _ _ Same). ring.
Qed.

Lemma at_most_sound env a b : at_most a b = true -> eval env a <= eval env b.
Proof.
  unfold at_most, eval. destruct (Z.leb_spec (offset a) (offset b)); [|discriminate].
  intros ->%sum_eqb_eq. lia.
Qed.

Lemma divisible_divide env d t : divisible d t = true -> (d | eval env t).
Proof.
  assert (Divides : forall c, c mod d =? 0 = true -> (d | c)).
  { intros c Zero%Z.eqb_eq. exists (c / d). pose proof (Z_div_mod_eq_full c d). lia. }
  intros [Offset Factors]%andb_prop. apply Z.divide_add_r; [auto|].
  induction (coefficients t) as [|[v c] s IH]; [apply Z.divide_0_r|].
  apply andb_prop in Factors as [Factor Rest].
  apply Z.divide_add_r; [apply Z.divide_mul_l|]; auto.
Qed.

Lemma divisible_sound env d t : divisible d t = true -> eval env t mod d = 0.
Proof. intros [q ->]%(divisible_divide env). apply Z_mod_mult. Qed.

(** * Scopes *)

Lemma agree_refl next env : agree next env env.
Proof. intros v _. reflexivity. Qed.

Lemma agree_trans next a b c : agree next a b -> agree next b c -> agree next a c.
Proof. intros First Second v Below. rewrite Second, First; auto. Qed.

Lemma agree_le next later a b : (next <= later)%positive -> agree later a b -> agree next a b.
Proof. intros Le Agree v Below. apply Agree. lia. Qed.

Lemma forallb_impl {A} (f g : A -> bool) l :
  (forall a, f a = true -> g a = true) -> forallb f l = true -> forallb g l = true.
Proof. rewrite !forallb_forall. auto. Qed.

Lemma scoped_le next later t : (next <= later)%positive -> scoped next t = true -> scoped later t = true.
Proof. intros Le. apply forallb_impl. intros [v c]. rewrite !Pos.ltb_lt. lia. Qed.

Lemma scoped_add next a b : scoped next a = true -> scoped next b = true -> scoped next (add a b) = true.
Proof.
  unfold scoped, add. cbn [coefficients]. generalize (coefficients a) (coefficients b). clear a b.
  intros a. induction a as [|[v c] a IHa]; [auto|].
  intros b. induction b as [|[w d] b IHb]; [auto|]. intros Left Right.
  destruct (andb_prop _ _ Left) as [V A], (andb_prop _ _ Right) as [W B].
  cbn [add_sums] in *. destruct (Pos.compare v w); [destruct (c + d)| |];
    try apply andb_true_intro; auto.
Qed.

Lemma scoped_scale next k t : scoped next t = true -> scoped next (scale k t) = true.
Proof.
  intros Scoped.
  assert (General : scoped next (Term 0 (map (fun '(v, c) => (v, k * c)) (coefficients t))) = true).
  { apply forallb_forall. intros pair [[v c] [<- Listed]]%in_map_iff.
    exact (proj1 (forallb_forall _ _) Scoped _ Listed). }
  destruct k as [|[| |]|]; auto.
Qed.

Lemma eval_agree next env other t :
  agree next env other -> scoped next t = true -> eval other t = eval env t.
Proof.
  unfold scoped, eval. intros Agree Scoped. f_equal.
  induction (coefficients t) as [|[v c] s IH]; [reflexivity|].
  apply andb_prop in Scoped as [Below%Pos.ltb_lt Rest].
  rewrite !eval_sum_cons, IH, Agree; auto.
Qed.

Lemma map_eval_agree next env other ts :
  agree next env other -> forallb (scoped next) ts = true -> map (eval other) ts = map (eval env) ts.
Proof.
  rewrite forallb_forall. intros Agree Scoped. apply map_ext_in. eauto using eval_agree.
Qed.

Lemma eval_ext env other t : (forall v, other v = env v) -> eval other t = eval env t.
Proof.
  intros Same. unfold eval. f_equal. induction (coefficients t) as [|[v c] s IH]; [reflexivity|].
  rewrite !eval_sum_cons, IH, Same. reflexivity.
Qed.

(** * Fresh variables *)

Lemma advance_eq count : forall next, Z.pos (advance next count) = Z.pos next + Z.of_nat count.
Proof. induction count as [|count IH]; intros next; cbn [advance]; [|rewrite IH]; lia. Qed.

Lemma advance_le next count : (next <= advance next count)%positive.
Proof. pose proof (advance_eq count next). lia. Qed.

Lemma position_eq base v : position base v = Z.to_nat (Z.pos v - Z.pos base).
Proof. reflexivity. Qed.

Lemma bind_agree base numbers env : agree base env (bind base numbers env).
Proof. intros v Below%Pos.ltb_lt. unfold bind. rewrite Below. reflexivity. Qed.

Lemma bind_above base numbers env v :
  (base <= v)%positive -> bind base numbers env v = nth (position base v) numbers 0.
Proof. intros Above%Pos.ltb_ge. unfold bind. rewrite Above. reflexivity. Qed.

Lemma bind_advance base numbers env i : bind base numbers env (advance base i) = nth i numbers 0.
Proof. rewrite bind_above, position_eq, advance_eq by apply advance_le. f_equal. lia. Qed.

Lemma bind_first base a numbers env : bind base (a :: numbers) env base = a.
Proof. exact (bind_advance base (a :: numbers) env 0). Qed.

Lemma bind_ext base numbers env other :
  agree base env other -> forall v, bind base numbers other v = bind base numbers env v.
Proof. intros Agree v. unfold bind. destruct (Pos.ltb_spec v base); auto. Qed.

Lemma bind_closed numbers env v : bind 1%positive numbers env v = closed numbers v.
Proof. apply bind_ext. intros w Below. lia. Qed.

Lemma eval_bind base numbers env t : scoped base t = true -> eval (bind base numbers env) t = eval env t.
Proof. apply eval_agree, bind_agree. Qed.

Lemma fresh_terms_length count : forall next, length (fresh_terms next count) = count.
Proof. induction count; cbn; auto. Qed.

Lemma eval_fresh_terms next numbers env :
  map (eval (bind next numbers env)) (fresh_terms next (length numbers)) = numbers.
Proof.
  generalize (bind_advance next numbers env). generalize (bind next numbers env) as later.
  intros later. revert next. induction numbers as [|a numbers IH]; intros next Values; [reflexivity|].
  cbn [length fresh_terms map]. rewrite eval_variable. f_equal.
  - exact (Values O).
  - apply IH. intros i. exact (Values (S i)).
Qed.

(** How a rule passes its arguments, and then the fresh variables for what it found. *)
Lemma eval_with_fresh next args found env :
  forallb (scoped next) args = true ->
  map (eval (bind next found env)) (args ++ fresh_terms next (length found))
  = map (eval env) args ++ found.
Proof.
  intros Scoped. rewrite map_app, eval_fresh_terms. f_equal.
  eapply map_eval_agree; [apply bind_agree|exact Scoped].
Qed.

(** * Substitution *)

Lemma eval_substitute env base args t :
  eval env (substitute base args t) = eval (bind base (map (eval env) args) env) t.
Proof.
  unfold substitute. destruct (scoped base t) eqn:Scoped; [symmetry; apply eval_bind, Scoped|].
  clear Scoped. unfold eval at 2.
  induction (coefficients t) as [|[v c] s IH]; [reflexivity|].
  cbn [fold_right]. rewrite eval_add, eval_scale, IH, eval_sum_cons.
  set (rest := eval_sum _ s). unfold bind. destruct (Pos.ltb v base).
  - rewrite eval_variable. ring.
  - rewrite <- (map_nth (eval env)), eval_constant. ring.
Qed.

Lemma eval_substitute_closed env args t :
  eval env (substitute 1%positive args t) = eval (closed (map (eval env) args)) t.
Proof. rewrite eval_substitute. apply eval_ext, bind_closed. Qed.

(** From here on, proofs know terms by the equations above alone. *)
Arguments eval : simpl never.
Arguments add : simpl never.
Arguments scale : simpl never.
Arguments sub : simpl never.
Arguments plus : simpl never.
Arguments substitute : simpl never.
