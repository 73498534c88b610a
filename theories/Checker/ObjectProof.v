(** What an object among the taken resources says of the whole heap, and how it follows a write. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.HeapProof.
From Crashproof Require Import Logic.Separation Logic.SeparationProof Logic.FrameProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Notes Checker.Access.
From Crashproof Require Import Checker.Extension Checker.Meaning Checker.Effect.
From Crashproof Require Import Checker.TermProof Checker.FactProof Checker.ResourceProof.
From Crashproof Require Import Checker.NotesProof.
Import ListNotations.
Local Open Scope Z_scope.

(** An owned range does not wrap around. An empty one may begin anywhere. *)
Lemma owned_range_exact h first size P :
  bytes_only h -> owns h first (first + size) P -> 0 <= size ->
  size mod modulus = size /\ (size = 0 \/ first mod modulus = first).
Proof.
  intros Hbytes Howns Hsize. destruct (Z.eq_dec size 0) as [->|Hsome]; [auto|].
  destruct (Howns first) as (c & [Hfirst _]%Hbytes & _); [lia|].
  destruct (Howns (first + size - 1)) as (d & [Hlast _]%Hbytes & _); [lia|].
  split; [|right]; apply Z.mod_small; unfold modulus; lia.
Qed.

Lemma owns_words h first size P :
  bytes_only h -> owns h first (first + size) P -> 0 <= size ->
  owns h (first mod modulus) (first mod modulus + size mod modulus) P.
Proof.
  intros Hbytes Howns Hsize. destruct (owned_range_exact _ _ _ _ Hbytes Howns Hsize) as [-> Hexact].
  intros a Ha. apply Howns. lia.
Qed.

Lemma denotes_none env word : denotes env None word.
Proof. discriminate. Qed.

Lemma denotes_some env t word : denotes env (Some t) word <-> word = eval env t mod modulus.
Proof. split; [auto|now intros -> other [= <-]]. Qed.

Lemma achieves_now x image next env taken goals after frame result word h :
  denotes env result word ->
  star (resources_hold x image env (remaining (Effect goals 0 [] after) taken)) frame h ->
  achieves x image next env taken (Effect goals 0 [] after) frame result word h.
Proof. intros Hresult Hstar. exists env. repeat split; trivial. constructor. Qed.

Lemma taken_agree x image next env later taken frame h :
  agree next env later -> forallb (resource_scoped next) taken = true ->
  star (resources_hold x image env taken) frame h -> star (resources_hold x image later taken) frame h.
Proof.
  intros Hagree Hscoped. apply star_mono_left. intros part _. eapply resources_hold_agree; eauto.
Qed.

Section Objects.
  Context (x : extension) (image : Z -> Z) (env : valuation).
  Notation object_holds := (object_holds image env).
  Notation held taken := (star (resources_hold x image env taken)).

  Lemma held_cons r rest frame h :
    held (r :: rest) frame h <-> star (resource_holds x image env r) (held rest frame) h.
  Proof. apply star_assoc. Qed.

  Lemma held_object o rest frame h : held (Bytes o :: rest) frame h -> object_holds o h.
  Proof.
    intros (part & Hpart & Hobject)%held_cons%star_left.
    eapply object_holds_included; eassumption.
  Qed.

  Lemma held_rest r rest frame h : held (r :: rest) frame h -> held rest frame h.
  Proof. intros (part & Hpart & Hrest)%held_cons%star_right. eauto using star_upward. Qed.

  Lemma object_owns o h first last :
    object_holds o h -> eval env (start o) <= first -> last <= eval env (stop o) ->
    owns h first last any_cell.
  Proof. intros [Howns _] Hfirst Hlast. apply (owns_weaken _ _ _ _ _ _ _ Howns); [lia|easy]. Qed.

  Lemma object_writable o h first last :
    object_holds o h -> mutable o = true -> eval env (start o) <= first -> last <= eval env (stop o) ->
    owns h first last writable_cell.
  Proof.
    intros [Howns _] Hmutable Hfirst Hlast. apply (owns_weaken _ _ _ _ _ _ _ Howns); [lia|].
    unfold writable_cell. auto.
  Qed.

  Lemma object_says o h index n first last :
    object_holds o h -> nth_error (notes o) index = Some n ->
    eval env (from n) <= first -> last <= eval env (until n) ->
    owns h first last (saying_holds image env (says n)).
  Proof.
    intros Hobject Hn Hfirst Hlast.
    apply (owns_weaken _ _ _ _ _ _ _ (object_note _ _ _ _ _ _ Hobject Hn)); [lia|tauto].
  Qed.

  Lemma held_change o kept rest frame h first last f :
    held (Bytes o :: rest) frame h ->
    (forall a, first <= a < last -> eval env (start o) <= a < eval env (stop o)) ->
    (forall a c, writable (f a c) = writable c) ->
    (forall part, object_holds o part ->
       Forall (note_holds image env (eval env (start o)) (eval env (stop o))
         (change part first last f)) kept) ->
    held (Bytes (with_notes o kept) :: rest) frame (change h first last f).
  Proof.
    intros Hheld%held_cons Hinside Hwritable Hnotes. apply held_cons, (star_change _ _ _ _ _ _ _ Hheld).
    intros part _ Hobject. split; [|split; [|now apply Hnotes]].
    - now apply (owns_weaken _ _ _ _ _ _ _ (proj1 Hobject)).
    - apply owns_change; [|apply Hobject]. intros a c. now rewrite Hwritable.
  Qed.

  Definition apart_in (o : object) (first last : term) (n : note) : Prop :=
    In n (notes o) /\ (eval env (until n) <= eval env first \/ eval env last <= eval env (from n)).

  Lemma spare_sound o first last wanted : forall goals kept,
    spare o first last wanted = Some (goals, kept) -> all_hold x env goals ->
    Forall (apart_in o first last) kept.
  Proof.
    induction wanted as [|[index below] wanted IH]; cbn [spare]; [now intros goals kept [= _ <-]|].
    destruct (nth_error _ _) as [n|] eqn:Hn; [apply nth_error_In in Hn|discriminate].
    destruct (spare _ _ _ wanted) as [[later others]|]; [|discriminate].
    intros goals kept [= <- <-] [Hapart Hlater]%all_hold_cons. constructor; [|eauto].
    split; [assumption|]. destruct below; apply holds_le in Hapart; auto.
  Qed.

  Lemma overwrite_window o first last w goals kept :
    overwrite o first last w = Some (goals, kept) -> all_hold x env goals ->
    mutable o = true /\ exists low high,
      (exists whole dropped, Forall (apart_in o first last) whole
         /\ kept = whole ++ erase_values (with_notes o (drop_notes dropped (notes o))) low high)
      /\ eval env (start o) <= eval env low <= eval env first
      /\ eval env last <= eval env high <= eval env (stop o).
  Proof.
    unfold overwrite. destruct (mutable o); [|discriminate].
    destruct (spare _ _ _ _) as [[apart whole]|] eqn:Hspare; [|discriminate].
    pose proof (spare_sound _ _ _ _ _ _ Hspare) as Hwhole.
    destruct (bounds w) as [[low high]|]; intros [= <- <-] Hgoals; simpl_holds; (split; [trivial|]).
    - exists low, high. split; [|lia]. exists whole, (map fst (spared w)). tauto.
    - exists first, last. split; [|lia]. exists whole, (map fst (spared w)). tauto.
  Qed.

  Lemma overwrite_writable o first last w goals kept h :
    overwrite o first last w = Some (goals, kept) -> all_hold x env goals -> object_holds o h ->
    owns h (eval env first) (eval env last) writable_cell.
  Proof.
    intros Hoverwrite Hgoals Hobject.
    destruct (overwrite_window _ _ _ _ _ _ Hoverwrite Hgoals) as (Hmutable & low & high & _ & Hwindow).
    apply (object_writable o); trivial; lia.
  Qed.

  (** The new notes may use that the written bytes are in the object, and their values. *)
  Lemma overwrite_sound o first last w goals kept added rest frame h begin finish byte :
    overwrite o first last w = Some (goals, kept) -> all_hold x env goals ->
    eval env first <= eval env last ->
    held (Bytes o :: rest) frame h ->
    (forall a, begin <= a < finish <-> eval env first <= a < eval env last) ->
    (forall after,
       owns after (eval env first) (eval env last)
         (fun a c => eval env (start o) <= a < eval env (stop o) /\ value c = byte a) ->
       Forall (note_holds image env (eval env (start o)) (eval env (stop o)) after) added) ->
    held (Bytes (with_notes o (added ++ kept)) :: rest) frame (write h begin finish byte).
  Proof.
    intros Hoverwrite Hgoals Horder Hheld Hrange Hadded.
    destruct (overwrite_window _ _ _ _ _ _ Hoverwrite Hgoals)
      as (_ & low & high & (whole & dropped & Hwhole & ->) & Hwindow).
    apply (held_change _ _ _ _ _ _ _ (fun a c => Cell (byte a) (writable c) (addressable c)) Hheld);
      [intros a Ha%Hrange; lia|trivial|].
    intros part [Howns Hnotes]. rewrite !Forall_app. repeat split.
    - apply Hadded. intros a Ha. destruct (Howns a) as (c & Hc & _); [lia|].
      eexists. split; [apply change_inside, Hc; now apply Hrange|]. split; [lia|trivial].
    - revert Hwhole. apply Forall_impl. intros n [Hn Hapart]. rewrite Forall_forall in Hnotes.
      apply (note_holds_part _ _ _ _ _ _ _ _ _ (from n) (until n) (Hnotes n Hn)); [trivial|].
      intros a Ha Hinside. split; [trivial|].
      apply (replace_outside env first last); [intros b Hb%Hrange|]; lia.
    - apply (erase_values_sound image env (with_notes o (drop_notes dropped (notes o)))).
      + cbn [with_notes start stop]. lia.
      + intros a Ha%Hrange. lia.
      + now apply drop_notes_sound.
  Qed.
End Objects.
