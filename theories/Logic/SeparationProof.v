(** The algebra of separating conjunction, and how a change to one part of a heap leaves the
    other part alone. Heaps are functions, so they are compared by inclusion, never by equality. *)

From Coq Require Import ZArith List Lia Permutation.
From Crashproof Require Import Logic.Heap Logic.HeapProof Logic.Separation.
Import ListNotations.
Local Open Scope Z_scope.

(** * Inclusion and disjointness *)

Lemma included_refl h : included h h.
Proof. split; auto. Qed.

Lemma included_trans a b c : included a b -> included b c -> included a c.
Proof. intros [Hcells Hblocks] [Hcells' Hblocks']. split; auto. Qed.

Lemma disjoint_sym a b : disjoint a b -> disjoint b a.
Proof. intros [Hcells Hblocks]. split; intros x; apply or_comm; auto. Qed.

Lemma included_no_cell small large a :
  included small large -> cells large a = None -> cells small a = None.
Proof.
  intros [Hcells _] Hnone. destruct (cells small a) eqn:Hsmall; trivial.
  apply Hcells in Hsmall. congruence.
Qed.

Lemma included_no_block small large a :
  included small large -> blocks large a = None -> blocks small a = None.
Proof.
  intros [_ Hblocks] Hnone. destruct (blocks small a) eqn:Hsmall; trivial.
  apply Hblocks in Hsmall. congruence.
Qed.

Lemma disjoint_included small large other :
  included small large -> disjoint large other -> disjoint small other.
Proof.
  intros Hsmall [Hcells Hblocks]. split; intros a.
  - destruct (Hcells a); eauto using included_no_cell.
  - destruct (Hblocks a); eauto using included_no_block.
Qed.

Lemma owns_included small large from until P :
  included small large -> owns small from until P -> owns large from until P.
Proof. intros [Hcells _] Howns a Ha. destruct (Howns a Ha) as (c & Hc & HP). eauto. Qed.

Lemma disjoint_owns left right a b c d P Q x :
  disjoint left right -> owns left a b P -> owns right c d Q -> a <= x < b -> c <= x < d -> False.
Proof.
  intros [Hcells _] Hleft Hright Hab Hcd.
  destruct (Hleft x Hab) as (l & Hl & _), (Hright x Hcd) as (r & Hr & _), (Hcells x); congruence.
Qed.

Definition nothing : heap := Heap (fun _ => None) (fun _ => None).

Lemma included_nothing h : included nothing h.
Proof. now split. Qed.

Lemma disjoint_nothing h : disjoint h nothing.
Proof. split; now right. Qed.

(** * Union *)

Definition either {A} (left right : option A) : option A := if left then left else right.

Definition union (left right : heap) : heap :=
  Heap (fun a => either (cells left a) (cells right a))
    (fun a => either (blocks left a) (blocks right a)).

Lemma included_union_left left right : included left (union left right).
Proof. split; cbn; now intros a c ->. Qed.

Lemma included_union_right left right : disjoint left right -> included right (union left right).
Proof.
  intros [Hcells Hblocks]. split; cbn; intros a c Hc.
  - destruct (Hcells a) as [->|Hnone]; [trivial|congruence].
  - destruct (Hblocks a) as [->|Hnone]; [trivial|congruence].
Qed.

Lemma union_included left right h :
  included left h -> included right h -> included (union left right) h.
Proof.
  intros [Hcells Hblocks] [Hcells' Hblocks']. split; cbn; intros a c.
  - specialize (Hcells a c). destruct (cells left a); cbn; auto.
  - specialize (Hblocks a c). destruct (blocks left a); cbn; auto.
Qed.

Lemma disjoint_union left right other :
  disjoint left other -> disjoint right other -> disjoint (union left right) other.
Proof.
  intros [Hcells Hblocks] [Hcells' Hblocks']. split; cbn; intros a.
  - destruct (Hcells a) as [->|Hnone]; cbn; auto.
  - destruct (Hblocks a) as [->|Hnone]; cbn; auto.
Qed.

(** * Star *)

Lemma star_upward P Q small large : included small large -> star P Q small -> star P Q large.
Proof.
  intros Hsmall (left & right & Hleft & Hright & Hrest).
  exists left, right. eauto using included_trans.
Qed.

(** The implications need hold only on parts of the heap at hand. *)
Lemma star_mono (P Q P' Q' : heap -> Prop) h :
  (forall part, included part h -> P part -> P' part) ->
  (forall part, included part h -> Q part -> Q' part) ->
  star P Q h -> star P' Q' h.
Proof.
  intros HP HQ (left & right & Hleft & Hright & Hapart & Hp & Hq). exists left, right. auto 6.
Qed.

Lemma star_mono_left (P P' Q : heap -> Prop) h :
  (forall part, included part h -> P part -> P' part) -> star P Q h -> star P' Q h.
Proof. intros HP. now apply star_mono. Qed.

Lemma star_mono_right (P Q Q' : heap -> Prop) h :
  (forall part, included part h -> Q part -> Q' part) -> star P Q h -> star P Q' h.
Proof. now apply star_mono. Qed.

Lemma star_comm P Q h : star P Q h -> star Q P h.
Proof.
  intros (left & right & Hleft & Hright & Hapart & Hp & Hq).
  exists right, left. auto 6 using disjoint_sym.
Qed.

Lemma star_assoc P Q R h : star (star P Q) R h <-> star P (star Q R) h.
Proof.
  assert (Hforward : forall P Q R, star (star P Q) R h -> star P (star Q R) h).
  { clear. intros P Q R (pq & r & Hpq & Hr & Hapart & (p & q & Hp & Hq & Hinner & HP & HQ) & HR).
    assert (Hqr : disjoint q r) by eauto using disjoint_included.
    exists p, (union q r). split; [|split; [|split; [|split]]].
    - eauto using included_trans.
    - eauto using union_included, included_trans.
    - apply disjoint_sym, disjoint_union; apply disjoint_sym; eauto using disjoint_included.
    - exact HP.
    - exists q, r. auto 6 using included_union_left, included_union_right. }
  split; [apply Hforward|]. intros Hstar. now apply star_comm, Hforward, star_comm, Hforward, star_comm.
Qed.

Lemma star_swap P Q R h : star P (star Q R) h -> star Q (star P R) h.
Proof.
  intros Hstar. apply star_assoc. apply star_assoc in Hstar. revert Hstar.
  apply star_mono_left. intros part _. apply star_comm.
Qed.

Lemma star_left P Q h : star P Q h -> exists part, included part h /\ P part.
Proof. intros (left & right & Hleft & _ & _ & HP & _). eauto. Qed.

Lemma star_right P Q h : star P Q h -> exists part, included part h /\ Q part.
Proof. intros Hstar. eapply star_left, star_comm, Hstar. Qed.

Lemma star_true_right (P : heap -> Prop) h : P h -> star P (fun _ => True) h.
Proof.
  intros HP. exists h, nothing. auto 6 using included_refl, included_nothing, disjoint_nothing.
Qed.

Lemma star_true_left (P : heap -> Prop) h : P h -> star (fun _ => True) P h.
Proof. intros HP. now apply star_comm, star_true_right. Qed.

(** Takes a witness, such as a later valuation, out of the left side. *)
Lemma star_exists_left {A} (P Q : heap -> Prop) (pure : A -> Prop) (P' : A -> heap -> Prop) h :
  (forall part, included part h -> P part -> exists a, pure a /\ P' a part) ->
  star P Q h -> exists a, pure a /\ star (P' a) Q h.
Proof.
  intros Hfind (left & right & Hleft & Hright & Hapart & HP & HQ).
  destruct (Hfind left Hleft HP) as (a & Hpure & HP'). exists a. split; trivial.
  exists left, right. auto.
Qed.

(** * Lists of assertions *)

Lemma star_all_upward all small large :
  included small large -> star_all all small -> star_all all large.
Proof. destruct all; [trivial|apply star_upward]. Qed.

Lemma star_all_app first second h :
  star_all (first ++ second) h <-> star (star_all first) (star_all second) h.
Proof.
  revert h. induction first as [|P first IH]; intros h; cbn [app].
  - split; [apply star_true_left|].
    intros (part & Hpart & Hsecond)%star_right. eauto using star_all_upward.
  - change (star P (star_all (first ++ second)) h <-> star (star P (star_all first)) (star_all second) h).
    rewrite star_assoc. split; apply star_mono_right; intros part _; apply IH.
Qed.

Lemma star_all_permutation all other h : Permutation all other -> star_all all h -> star_all other h.
Proof.
  intros Hpermutation. revert h. induction Hpermutation as [|P all other _ IH| |]; intros h; auto.
  - apply star_mono_right. intros part _. apply IH.
  - apply star_swap.
Qed.

Lemma star_all_map_mono {A} (P Q : A -> heap -> Prop) all h :
  (forall a part, In a all -> included part h -> P a part -> Q a part) ->
  star_all (map P all) h -> star_all (map Q all) h.
Proof.
  revert h. induction all as [|a all IH]; intros h Himplies; [trivial|].
  apply star_mono; intros part Hpart.
  - apply Himplies; cbn; auto.
  - apply IH. intros b inner Hb Hinner. apply Himplies; cbn; eauto using included_trans.
Qed.

(** * The cells of a range *)

Definition restrict (h : heap) (from until : Z) : heap :=
  Heap (fun a => if inside from until a then cells h a else None) (fun _ => None).

Lemma included_restrict h from until : included (restrict h from until) h.
Proof. split; cbn; intros a c; [now destruct (inside from until a)|easy]. Qed.

Lemma disjoint_restrict h a b c d :
  b <= c \/ d <= a -> disjoint (restrict h a b) (restrict h c d).
Proof.
  intros Hapart. split; cbn; intros x; [|now left].
  destruct (inside_spec a b x), (inside_spec c d x); auto. lia.
Qed.

Lemma owns_restrict h low high from until P :
  (forall a, from <= a < until -> low <= a < high) ->
  owns h from until P -> owns (restrict h low high) from until P.
Proof.
  intros Hinside Howns a Ha. cbn. destruct (inside_spec low high a) as [_|Houtside]; auto.
  destruct Houtside. auto.
Qed.

Lemma star_restrict (P Q : heap -> Prop) h a b c d :
  b <= c \/ d <= a -> P (restrict h a b) -> Q (restrict h c d) -> star P Q h.
Proof.
  intros Hapart HP HQ. exists (restrict h a b), (restrict h c d).
  auto 6 using included_restrict, disjoint_restrict.
Qed.
