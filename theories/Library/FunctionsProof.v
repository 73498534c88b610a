(** The lemmas of [Functions.v] hold in every extension whose relations are the functions' graphs. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Logic.Micro Logic.Heap Checker.Term Checker.Fact Checker.Extension.
From Crashproof Require Import Checker.Meaning Checker.TermProof Checker.FactProof.
From Crashproof Require Import Library.Arrays Library.ArraysProof Library.Functions.
Import ListNotations.
Local Open Scope Z_scope.

Lemma eval_at_position numbers n : eval (closed numbers) (at_position n) = nth n numbers 0.
Proof. unfold at_position. rewrite eval_variable. apply bind_advance. Qed.

Lemma eval_from_start numbers more :
  map (eval (closed (numbers ++ more))) (from_position 0 (length numbers)) = numbers.
Proof.
  enough (General : forall before, map (eval (closed (before ++ numbers ++ more)))
                                     (from_position (length before) (length numbers)) = numbers)
    by exact (General []).
  induction numbers as [|a numbers IH]; intros before; [reflexivity|].
  unfold from_position. cbn [length fresh_terms map]. f_equal.
  - etransitivity; [apply (eval_at_position _ (length before))|apply nth_middle].
  - specialize (IH (before ++ [a])). rewrite <- app_assoc in IH. etransitivity; [|exact IH].
    unfold from_position. do 2 f_equal. apply Pos2Z.inj.
    rewrite Pos2Z.inj_succ, !advance_eq, app_length. cbn [length]. lia.
Qed.

Lemma eval_arguments numbers : map (eval (closed numbers)) (from_position 0 (length numbers)) = numbers.
Proof. apply eval_fresh_terms. Qed.

Lemma pure_holds x n needed count given :
  (forall args, length args = n -> all_hold x (closed args) needed ->
     exists found, length found = count /\ all_hold x (closed (args ++ found)) given) ->
  lemma_holds x (pure n needed count given).
Proof.
  intros Follows image args h Arity _ Needed _.
  destruct (Follows args Arity Needed) as (found & Count & Given). now exists found.
Qed.

Section Graphs.
  Context (F : functions) (x : extension).
  Hypothesis Graphs : relations x = graph F.

  Lemma holds_yields env id operands result :
    holds x env (yields id operands result) <-> eval env result = result_of F id (map (eval env) operands).
  Proof. cbn [yields holds relation_holds]. now rewrite Graphs. Qed.

  Lemma holds_is_item env e contents k result :
    holds x env (is_item e contents k result)
    <-> eval env result = item (32 * eval env contents + element_tag e) (eval env k).
  Proof. unfold is_item. rewrite holds_yields. cbn [result_of map nth]. now simpl_eval. Qed.

  Lemma holds_read env e contents k number :
    holds x env (Rel (Reads (width_bytes (element_width e))) [contents; scale (element_size e) k; number])
    <-> eval env number = element_bytes e (eval env contents) (eval env k).
  Proof. cbn [holds relation_holds map]. now simpl_eval. Qed.

  Local Ltac spell_out :=
    autorewrite with holds; rewrite ?holds_is_item, ?holds_read; autorewrite with eval;
    rewrite ?eval_at_position; cbn [nth app].

  Lemma total_holds id n : lemma_holds x (total id n).
  Proof.
    apply pure_holds. intros args <- _. exists [result_of F id args]. split; [reflexivity|].
    constructor; [|constructor]. now rewrite holds_yields, eval_from_start, eval_at_position, nth_middle.
  Qed.

  Lemma functional_holds id n : lemma_holds x (functional id n).
  Proof.
    apply pure_holds. intros args _ Needed. exists []. split; [reflexivity|]. rewrite app_nil_r.
    rewrite !all_hold_cons, !holds_yields in Needed. constructor; [apply holds_equal; lia|constructor].
  Qed.

  Lemma select_holds e : lemma_holds x (select e).
  Proof.
    apply pure_holds. intros [|contents [|k [|]]] Arity _; try discriminate.
    exists [item (32 * contents + element_tag e) k]. split; [reflexivity|]. spell_out.
    pose proof (item_range e contents k) as Range. cbv zeta in Range. lia.
  Qed.

  Lemma encode_holds e : lemma_holds x (encode e).
  Proof.
    apply pure_holds. intros [|contents [|k [|result [|]]]] Arity; try discriminate. spell_out.
    intros [-> _]. destruct (item_bytes e contents k) as [q Bytes]. exists [q]. split; [reflexivity|].
    spell_out. pose proof (element_bytes_range e contents k). lia.
  Qed.

  Lemma decode_holds e : lemma_holds x (decode e).
  Proof.
    apply pure_holds. intros [|contents [|k [|result [|q [|]]]]] Arity; try discriminate. spell_out.
    intros [Bytes Range]. exists []. split; [reflexivity|]. spell_out.
    split; [|exact I]. apply (bytes_item _ _ _ _ _ Bytes). lia.
  Qed.

  Lemma update_holds : lemma_holds x update.
  Proof.
    apply pure_holds. intros [|contents [|k [|result [|]]]] Arity; try discriminate. spell_out.
    intros [Index Range].
    destruct (replaced_element ghost_length contents k result) as (after & Replaced & Others); [lia|].
    exists [after]. split; [reflexivity|]. constructor; [|constructor; [|constructor]].
    - spell_out. apply (bytes_item _ _ _ _ (- (result / modulus))).
      + rewrite Replaced, Z.mod_eq by discriminate. change (span _) with modulus. ring.
      + change (span _) with (2 ^ 64). change (lowest _) with (- 2 ^ 63). lia.
    - apply holds_Never. intros ([|j [|old [|new [|]]]] & Count & Body); try discriminate.
      revert Body. cbn [map]. rewrite !eval_at_position. spell_out. rewrite !item_wraps.
      intros (Old & New & Other & Differ & Inside). rewrite Others in New; lia.
  Qed.
End Graphs.
