(** Loads and stores stay inside what is owned, and their effects describe what they did. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Micro Logic.MicroProof Logic.Heap Logic.HeapProof.
From Crashproof Require Import Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Notes.
From Crashproof Require Import Checker.Expression Checker.Access Checker.Meaning Checker.Effect.
From Crashproof Require Import Checker.TermProof Checker.FactProof Checker.ExpressionProof.
From Crashproof Require Import Checker.NotesProof Checker.ObjectProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma access_size_range size : access_size size = true -> 1 <= size <= 8.
Proof. unfold access_size. lia. Qed.

Lemma access_exact h a size P :
  bytes_only h -> owns h a (a + size) P -> 1 <= size -> a mod modulus = a.
Proof. intros Hbytes Howns Hsize. destruct (owned_range_exact _ _ _ _ Hbytes Howns); lia. Qed.

Lemma noted_value_sound image env s address size number h :
  noted_value image s address size = Some number -> 0 <= size ->
  owns h (eval env address) (eval env address + size) (saying_holds image env s) ->
  little_endian (byte_at h) (eval env address) (Z.to_nat size) mod 256 ^ size
    = eval env number mod 256 ^ size.
Proof.
  intros Hnoted Hsize Howns.
  assert (Hread : forall f b,
    (forall i c, saying_holds image env s (eval env address + i) c -> value c = f (b + i)) ->
    little_endian (byte_at h) (eval env address) (Z.to_nat size) = little_endian f b (Z.to_nat size)).
  { intros f b Hf. apply little_endian_ext. intros i Hi.
    destruct (Howns (eval env address + i)) as (c & ->%byte_at_cell & Hsays); [lia|auto]. }
  destruct s as [|origin|byte|contents origin|]; cbn [noted_value saying_holds] in *; try discriminate.
  - destruct (gap origin address) as [a|] eqn:Hgap; [injection Hnoted as <-|discriminate].
    apply (gap_sound env) in Hgap. rewrite eval_constant, (Hread image a); trivial.
    intros i c ->. f_equal. lia.
  - destruct (as_constant byte) as [b|] eqn:Hbyte; [injection Hnoted as <-|discriminate].
    apply (as_constant_sound env) in Hbyte as <-. rewrite eval_constant. f_equal. now apply Hread.
  - destruct (gap origin address) as [skipped|] eqn:Hgap; [|discriminate].
    apply (gap_sound env) in Hgap.
    assert (Hnumber : 0 <= skipped /\ eval env number = eval env contents / 256 ^ skipped).
    { destruct (Z.eqb_spec skipped 0) as [->|_]; [injection Hnoted as <-; now rewrite Z.div_1_r|].
      destruct (as_constant contents) as [c|] eqn:Hcontents; [|discriminate].
      destruct (_ && _) eqn:Hsmall; [|discriminate].
      replace number with (constant (Z.shiftr c (8 * skipped))) by congruence.
      rewrite (as_constant_sound env _ _ Hcontents), eval_constant, Z.shiftr_div_pow2, Z.pow_mul_r
        by lia.
      split; [lia|trivial]. }
    destruct Hnumber as [Hskipped ->]. rewrite (Hread (byte_of (eval env contents)) skipped).
    + now rewrite little_endian_byte_of, Z2Nat.id, Zmod_mod.
    + intros i c ->. f_equal. lia.
Qed.

(** A loaded value, extended either way, has the loaded bytes as its digits. *)
Lemma loaded_digits h sign a size b c :
  bytes_only h -> owns h a (a + size) any_cell -> a <= b < a + size -> cells h b = Some c ->
  value c = byte_of (wrap (View sign (8 * size)) (little_endian (byte_at h) a (Z.to_nat size))) (b - a).
Proof.
  intros Hbytes Howns Hb Hc.
  rewrite (byte_of_congruent _ (little_endian (byte_at h) a (Z.to_nat size)) size); [| |lia].
  - rewrite byte_of_little_endian, Zplus_minus; [symmetry; now apply byte_at_cell| |lia].
    intros other Hother. destruct (Howns other) as (d & Hd & _); [lia|].
    rewrite (byte_at_cell _ _ _ Hd). now apply Hbytes in Hd.
  - rewrite <- (span_bytes sign) by lia. apply wrap_mod_span.
Qed.

Lemma held_noting x image env o n rest frame h :
  (forall part, included part h -> object_holds image env o part ->
     note_holds image env (eval env (start o)) (eval env (stop o)) part n) ->
  star (resources_hold x image env (Bytes o :: rest)) frame h ->
  star (resources_hold x image env (Bytes (with_notes o (n :: notes o)) :: rest)) frame h.
Proof.
  intros Hnote. rewrite !held_cons. apply star_mono_left. intros part Hpart Hobject.
  split; [|constructor; [now apply Hnote|]]; apply Hobject.
Qed.

Theorem load_effect_sound x image next o sign size address how hints e result env frame h a :
  load_effect image next o sign size address how hints = Some (e, result) ->
  resource_scoped next (Bytes o) = true -> bytes_only h -> all_hold x env (needs e) ->
  star (resources_hold x image env [Bytes o]) frame h -> a = eval env address mod modulus ->
  owns h a (a + size) any_cell
  /\ achieves x image next env [Bytes o] e frame result
       (wrap (View sign (8 * size)) (little_endian (byte_at h) a (Z.to_nat size)) mod modulus) h.
Proof.
  unfold load_effect.
  destruct (access_size size) eqn:Hsize; [apply access_size_range in Hsize|discriminate].
  set (v := View sign (8 * size)). intros Hload Hscoped Hbytes Hneeds Hheld ->.
  pose proof (held_object _ _ _ _ _ _ _ Hheld) as Hobject.
  enough (Hexact : owns h (eval env address) (eval env address + size) any_cell
    /\ achieves x image next env [Bytes o] e frame result
         (wrap v (little_endian (byte_at h) (eval env address) (Z.to_nat size)) mod modulus) h).
  { now rewrite (access_exact _ _ _ _ Hbytes (proj1 Hexact)). }
  destruct how as [|remember|index].
  - injection Hload as <- <-. apply all_hold_in_object in Hneeds. rewrite eval_plus in Hneeds.
    split; [now apply (object_owns image env o)|]. apply achieves_now; [apply denotes_none|trivial].
  - destruct (scoped next address) eqn:Haddress; [injection Hload as <- <-|discriminate].
    apply all_hold_in_object in Hneeds. rewrite eval_plus in Hneeds.
    assert (Howns : owns h (eval env address) (eval env address + size) any_cell)
      by now apply (object_owns image env o).
    split; trivial. set (loaded := wrap v _). set (later := bind next [loaded] env).
    assert (Hagree : agree next env later) by apply bind_agree.
    assert (Hloaded : eval later (variable next) = loaded) by (rewrite eval_variable; apply bind_first).
    exists later. split; [trivial|]. split; [|split].
    + apply in_view_holds. rewrite Hloaded. apply wrap_range. unfold v, bits. lia.
    + apply denotes_some. now rewrite Hloaded.
    + apply (taken_agree _ _ _ _ _ _ _ _ Hagree) in Hheld; [|cbn [forallb]; now rewrite Hscoped].
      destruct remember; [|trivial]. apply held_noting; trivial. intros part Hpart [Hcells _] b.
      apply andb_prop in Hscoped as [[Hstart Hstop]%andb_prop _]. revert Hcells.
      cbn [value_note from until says saying_holds].
      rewrite eval_plus, Hloaded, !(eval_agree next env later) by trivial.
      intros Hcells Hb. destruct (Hcells b) as (c & Hc & _); [lia|].
      exists c. split; [trivial|]. split; [lia|]. apply loaded_digits; trivial. now apply Hpart.
  - destruct (nth_error (notes o) index) as [n|] eqn:Hn; [|discriminate].
    destruct (noted_value _ _ _ _) as [number|] eqn:Hnoted; [|discriminate].
    destruct (if size =? 8 then _ else _) as [[[t goals] unused]|] eqn:Hwrap; [|discriminate].
    injection Hload as <- <-.
    apply (all_hold_app x env (in_note n _ _)) in Hneeds as [[Hfrom Huntil]%all_hold_in_note Hgoals].
    rewrite eval_plus in Huntil.
    pose proof (object_says _ _ _ _ _ _ _ _ Hobject Hn Hfrom Huntil) as Hsays.
    split; [now apply (owns_weaken _ _ _ _ _ _ _ Hsays)|].
    apply achieves_now; [apply denotes_some|trivial].
    apply (noted_value_sound _ env _ _ _ _ h) in Hnoted; [|lia|trivial].
    rewrite <- (span_bytes sign) in Hnoted by lia. fold v in Hnoted.
    rewrite (wrap_congruent _ _ _ Hnoted).
    destruct (Z.eqb_spec size 8) as [->|_].
    + injection Hwrap as <- _ _. exact (wrap_mod_span v _).
    + now rewrite (wrap_term_sound _ _ _ _ _ _ _ _ Hwrap Hgoals).
Qed.

Theorem store_effect_sound x image next o size address stored w e env frame h a number :
  store_effect o size address stored w = Some e -> bytes_only h -> all_hold x env (needs e) ->
  star (resources_hold x image env [Bytes o]) frame h -> a = eval env address mod modulus ->
  denotes env stored (number mod modulus) ->
  owns h a (a + size) writable_cell
  /\ achieves x image next env [Bytes o] e frame None 0
       (write h a (a + size) (fun b => byte_of number (b - a))).
Proof.
  unfold store_effect.
  destruct (access_size size) eqn:Hsize; [apply access_size_range in Hsize|discriminate].
  destruct (overwrite _ _ _ _) as [[goals kept]|] eqn:Hoverwrite; [|discriminate].
  intros [= <-] Hbytes Hneeds Hheld -> Hstored.
  pose proof (overwrite_writable _ _ _ _ _ _ _ _ _ _ Hoverwrite Hneeds
    (held_object _ _ _ _ _ _ _ Hheld)) as Howns.
  rewrite eval_plus in Howns. rewrite (access_exact _ _ _ _ Hbytes Howns) by lia.
  split; trivial. apply achieves_now; [apply denotes_none|].
  eapply overwrite_sound; try eassumption; rewrite eval_plus; [lia|reflexivity|].
  intros after Hafter. destruct stored as [t|]; repeat constructor.
  intros b. cbn [value_note from until says saying_holds]. rewrite eval_plus. intros Hb.
  destruct (Hafter b Hb) as (c & Hc & Hinside & Hvalue). exists c. rewrite Hvalue.
  repeat split; try easy.
  apply (byte_of_congruent _ _ 8); [now apply Hstored|lia].
Qed.
