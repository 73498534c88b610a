(** Cutting and joining notes keeps them true. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Heap Logic.HeapProof Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Notes.
From Crashproof Require Import Checker.Meaning Checker.TermProof Checker.FactProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma all_hold_in_note x env n first last :
  all_hold x env (in_note n first last)
  <-> eval env (from n) <= eval env first /\ eval env last <= eval env (until n).
Proof. unfold in_note. simpl_holds. tauto. Qed.

Lemma all_hold_in_object x env o first last :
  all_hold x env (in_object o first last)
  <-> eval env (start o) <= eval env first /\ eval env last <= eval env (stop o).
Proof. unfold in_object. simpl_holds. tauto. Qed.

#[export] Hint Rewrite all_hold_in_note all_hold_in_object : holds.

Lemma Forall_flat_map_impl {A B} (P : A -> Prop) (Q : B -> Prop) f all :
  (forall a, P a -> Forall Q (f a)) -> Forall P all -> Forall Q (flat_map f all).
Proof. intros Hf Hall. apply Forall_flat_map. revert Hall. now apply Forall_impl. Qed.

Lemma drop_notes_sound (P : note -> Prop) dropped all :
  Forall P all -> Forall P (drop_notes dropped all).
Proof.
  unfold drop_notes. generalize O. intros index Hall. revert index dropped.
  induction Hall as [|n all Hn Hall IH]; intros index [|next later]; cbn [drop_from]; auto.
  destruct (Nat.eqb index next); auto.
Qed.

Lemma part_sound (P : note -> Prop) first last s :
  P (Note first last s) -> Forall P (part first last s).
Proof. unfold part. destruct (at_most last first); auto. Qed.

Lemma is_addressable_says n : is_addressable n = true -> says n = Addressable.
Proof. unfold is_addressable. now destruct (says n). Qed.

Section Notes.
  Context (image : Z -> Z) (env : valuation).
  Notation note_holds := (note_holds image env).

  Lemma object_note o h index n :
    object_holds image env o h -> nth_error (notes o) index = Some n ->
    note_holds (eval env (start o)) (eval env (stop o)) h n.
  Proof. intros [_ Hnotes] Hn%nth_error_In. rewrite Forall_forall in Hnotes. auto. Qed.

  (** A part of a note holds wherever the cells of that part are the same. *)
  Lemma note_holds_part low high h n low' high' h' first last :
    note_holds low high h n ->
    (forall a, eval env first <= a < eval env last -> eval env (from n) <= a < eval env (until n)) ->
    (forall a, eval env first <= a < eval env last -> low <= a < high ->
               low' <= a < high' /\ cells h' a = cells h a) ->
    note_holds low' high' h' (Note first last (says n)).
  Proof.
    intros Hnote Hinside Hsame a Ha. destruct (Hnote a (Hinside a Ha)) as (c & Hc & Hobject & Hsays).
    destruct (Hsame a Ha Hobject) as [Hobject' ->]. eauto.
  Qed.

  Lemma note_holds_widen low high low' high' h n :
    low' <= low -> high <= high' -> note_holds low high h n -> note_holds low' high' h n.
  Proof.
    intros Hlow Hhigh Hnote. apply (note_holds_part _ _ _ _ _ _ _ (from n) (until n) Hnote); trivial.
    intros a _ Ha. split; [lia|trivial].
  Qed.

  Lemma note_holds_restrict low high h n :
    note_holds low high h n -> note_holds low high (restrict h low high) n.
  Proof.
    intros Hnote. apply owns_restrict; trivial. intros a Ha.
    now destruct (Hnote a Ha) as (c & _ & Hin & _).
  Qed.

  Lemma begins_by_sound o n point :
    begins_by o n point = true -> eval env (start o) <= eval env point ->
    eval env (from n) <= eval env point.
  Proof.
    unfold begins_by. destruct (at_most _ _) eqn:Hbefore; [auto using at_most_sound|].
    now intros ->%term_eqb_eq.
  Qed.

  Lemma lasts_to_sound o n point :
    lasts_to o n point = true -> eval env point <= eval env (stop o) ->
    eval env point <= eval env (until n).
  Proof.
    unfold lasts_to. destruct (at_most _ _) eqn:Hafter; [auto using at_most_sound|].
    now intros ->%term_eqb_eq.
  Qed.

  Section Window.
    Context (o : object) (low high : term) (h : heap).
    Hypothesis Hwindow : eval env (start o) <= eval env low /\ eval env low <= eval env high
      /\ eval env high <= eval env (stop o).
    Notation in_whole := (note_holds (eval env (start o)) (eval env (stop o))).

    Lemma outside_sound after n :
      (forall a, ~ eval env low <= a < eval env high -> cells after a = cells h a) ->
      in_whole h n -> Forall (in_whole after) (outside o low high n).
    Proof.
      intros Hsame Hnote.
      assert (Hpart : forall first last,
        eval env (from n) <= eval env first -> eval env last <= eval env (until n) ->
        eval env last <= eval env low \/ eval env high <= eval env first ->
        in_whole after (Note first last (says n))).
      { intros first last Hfirst Hlast Hapart. apply (note_holds_part _ _ _ _ _ _ _ _ _ Hnote); [lia|].
        intros a Ha Hobject. split; [trivial|apply Hsame; lia]. }
      unfold outside. destruct (at_most (until n) low) eqn:Hbelow.
      { apply (at_most_sound env) in Hbelow. repeat constructor.
        apply (Hpart (from n) (until n)); lia. }
      destruct (at_most high (from n)) eqn:Habove.
      { apply (at_most_sound env) in Habove. repeat constructor.
        apply (Hpart (from n) (until n)); lia. }
      apply Forall_app. split.
      - destruct (lasts_to o n low) eqn:Hlasts; [|constructor].
        apply lasts_to_sound in Hlasts; [apply part_sound, Hpart|]; lia.
      - destruct (begins_by o n high) eqn:Hbegins; [|constructor].
        apply begins_by_sound in Hbegins; [apply part_sound, Hpart|]; lia.
    Qed.

    Lemma within_sound n :
      in_whole h n -> Forall (note_holds (eval env low) (eval env high) h) (within o low high n).
    Proof.
      intros Hnote. unfold within.
      destruct (if begins_by o n low then _ else _) as [first|] eqn:Hfirst; [|constructor].
      destruct (if lasts_to o n high then _ else _) as [last|] eqn:Hlast; [|constructor].
      assert (Hfrom : eval env (from n) <= eval env first
        /\ (eval env low <= eval env first \/ eval env low = eval env (start o))).
      { destruct (begins_by o n low) eqn:Hbegins.
        - injection Hfirst as <-. apply begins_by_sound in Hbegins; lia.
        - destruct (at_most low (from n) || _) eqn:Hspelled; [injection Hfirst as <-|discriminate].
          apply orb_prop in Hspelled as [Hle%(at_most_sound env)| ->%term_eqb_eq]; lia. }
      assert (Huntil : eval env last <= eval env (until n)
        /\ (eval env last <= eval env high \/ eval env high = eval env (stop o))).
      { destruct (lasts_to o n high) eqn:Hlasts.
        - injection Hlast as <-. apply lasts_to_sound in Hlasts; lia.
        - destruct (at_most (until n) high || _) eqn:Hspelled; [injection Hlast as <-|discriminate].
          apply orb_prop in Hspelled as [Hle%(at_most_sound env)| ->%term_eqb_eq]; lia. }
      apply part_sound, (note_holds_part _ _ _ _ _ _ _ _ _ Hnote); [lia|].
      intros a Ha Hobject. split; [lia|trivial].
    Qed.

    Section Change.
      Context (first last : Z).
      Hypothesis Hchanged : forall a, first <= a < last -> eval env low <= a < eval env high.

      Lemma replace_outside f a :
        ~ eval env low <= a < eval env high -> cells (replace h first last f) a = cells h a.
      Proof. intros Ha. cbn. destruct (inside_spec first last a); [destruct Ha|]; auto. Qed.

      Lemma erase_values_sound byte :
        Forall (in_whole h) (notes o) ->
        Forall (in_whole (write h first last byte)) (erase_values o low high).
      Proof.
        apply Forall_flat_map_impl. intros n Hnote. destruct (is_addressable n) eqn:Hkind.
        - repeat constructor. intros a Ha. destruct (Hnote a Ha) as (c & Hc & Hsays).
          cbn. rewrite Hc. rewrite (is_addressable_says _ Hkind) in *.
          destruct (inside first last a); cbn; eauto.
        - apply outside_sound; [apply replace_outside|trivial].
      Qed.

      Lemma erase_marks_sound open :
        Forall (in_whole h) (notes o) ->
        Forall (in_whole (mark h first last open)) (erase_marks o low high).
      Proof.
        apply Forall_flat_map_impl. intros n Hnote. destruct (is_addressable n) eqn:Hkind.
        - apply outside_sound; [apply replace_outside|trivial].
        - repeat constructor. intros a Ha. destruct (Hnote a Ha) as (c & Hc & Hsays).
          cbn. rewrite Hc. unfold is_addressable in Hkind.
          destruct (inside first last a), (says n); try discriminate; cbn; eauto.
      Qed.
    End Change.
  End Window.

  Lemma add_addressable_sound low high h others : forall first last,
    note_holds low high h (Note first last Addressable) -> Forall (note_holds low high h) others ->
    Forall (note_holds low high h) (add_addressable first last others).
  Proof.
    assert (Hjoin : forall first middle last,
      note_holds low high h (Note first middle Addressable) ->
      note_holds low high h (Note middle last Addressable) ->
      note_holds low high h (Note first last Addressable)).
    { intros first middle last Hlower Hupper a Ha.
      destruct (Z_lt_le_dec a (eval env middle));
        [apply Hlower|apply Hupper]; cbn [from until] in *; lia. }
    induction others as [|n others IH]; intros first last Hnew Hothers; cbn [add_addressable].
    - now apply part_sound.
    - apply Forall_cons_iff in Hothers as [Hn Hothers].
      destruct (is_addressable n) eqn:Hkind; [|auto].
      destruct n as [begin finish s]. apply is_addressable_says in Hkind. cbn in Hkind |- *. subst s.
      destruct (term_eqb finish first) eqn:Hbelow; [apply term_eqb_eq in Hbelow as ->; eauto|].
      destruct (term_eqb begin last) eqn:Habove; [apply term_eqb_eq in Habove as ->; eauto|auto].
  Qed.

  (** The heap [after] holds, [distance] further on, a copy of the values in [low, high). *)
  Lemma moved_sound low high h low' high' after distance n :
    (forall a c, low <= a < high -> cells h a = Some c ->
       exists copy, cells after (a + eval env distance) = Some copy /\ value copy = value c
                    /\ low' <= a + eval env distance < high') ->
    note_holds low high h n -> Forall (note_holds low' high' after) (moved distance n).
  Proof.
    intros Hcopy Hnote.
    assert (Hmoved : forall s,
      (forall a c copy, value copy = value c -> saying_holds image env (says n) a c ->
                        saying_holds image env s (a + eval env distance) copy) ->
      Forall (note_holds low' high' after) [Note (add (from n) distance) (add (until n) distance) s]).
    { intros s Hsays. repeat constructor. intros b Hb. cbn [from until says] in *. simpl_eval.
      destruct (Hnote (b - eval env distance)) as (c & Hc & Hsource & Hsaid); [lia|].
      destruct (Hcopy _ c Hsource Hc) as (copy & Hcell & Hvalue & Htarget).
      apply (Hsays _ _ _ Hvalue) in Hsaid. rewrite Z.sub_add in *. eauto. }
    unfold moved. destruct (says n); [constructor|..];
      apply Hmoved; cbn [saying_holds]; intros a c copy ->; trivial; intros ->; simpl_eval; f_equal; lia.
  Qed.
End Notes.
