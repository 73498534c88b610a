(** A change to the part of a heap that one assertion owns leaves any other assertion true. *)

From Coq Require Import ZArith Lia.
From Crashproof Require Import Logic.Heap Logic.HeapProof Logic.Separation Logic.SeparationProof.
Local Open Scope Z_scope.

(** The common form of [write] and [mark]. *)
Definition change (h : heap) (from until : Z) (f : Z -> cell -> cell) : heap :=
  replace h from until (fun a => option_map (f a) (cells h a)).

Lemma star_change (P Q frame : heap -> Prop) h from until f :
  star P frame h ->
  (forall part, included part h -> P part ->
     owns part from until any_cell /\ Q (change part from until f)) ->
  star Q frame (change h from until f).
Proof.
  intros (left & right & Hleft & Hright & [Hcells Hblocks] & HP & Hframe) Hchange.
  destruct (Hchange left Hleft HP) as [Howns HQ]. exists (change left from until f), right.
  repeat split; trivial; cbn; try apply Hleft; try apply Hright.
  - intros a c. destruct (inside from until a); [|apply Hleft].
    destruct (cells left a) eqn:Hold; [|discriminate]. apply Hleft in Hold. now rewrite Hold.
  - intros a c Hc. destruct (inside_spec from until a) as [Ha|_]; [|now apply Hright].
    destruct (Howns a Ha) as (own & Hown & _), (Hcells a); congruence.
  - intros a. destruct (Hcells a) as [->|Hnone]; [left|now right]. now destruct (inside from until a).
Qed.

Lemma owns_change h from until f first last (P : Z -> cell -> Prop) :
  (forall a c, P a c -> P a (f a c)) -> owns h first last P -> owns (change h from until f) first last P.
Proof.
  intros Hkept Howns a Ha. destruct (Howns a Ha) as (c & Hc & HP).
  cbn. rewrite Hc. destruct (inside from until a); cbn; eauto.
Qed.

Lemma change_inside h from until f a c :
  from <= a < until -> cells h a = Some c -> cells (change h from until f) a = Some (f a c).
Proof. intros Ha Hc. cbn. rewrite Hc. now destruct (inside_spec from until a). Qed.

(** The two parts of a new block: its bytes, and the right to free it. *)
Lemma star_allocate (P Q frame : heap -> Prop) h start size byte :
  (forall a, start <= a < start + size -> cells h a = None) -> blocks h start = None ->
  (forall part, owns part start (start + size) (fun _ c => writable c = true /\ addressable c = true) ->
                P part) ->
  (forall part, blocks part start = Some size -> Q part) ->
  frame h -> star P (star Q frame) (allocate h start size byte).
Proof.
  intros Hfree Hunused HP HQ Hframe.
  set (after := allocate h start size byte). set (right := set_block h start (Some size)).
  exists (restrict after start (start + size)), right.
  split; [apply included_restrict|]. split; [|split; [|split]].
  - split; cbn; trivial. intros a c Hc.
    destruct (inside_spec start (start + size) a) as [Ha%Hfree|_]; congruence.
  - split; cbn; [|now left]. intros a. destruct (inside_spec start (start + size) a); auto.
  - apply HP, owns_restrict; trivial. intros a Ha. cbn.
    destruct (inside_spec start (start + size) a); [eauto|contradiction].
  - exists (set_block nothing start (Some size)), h. repeat split; cbn; auto; try easy.
    + intros a other. now destruct (a =? start).
    + intros a other Hblock. destruct (Z.eqb_spec a start); congruence.
    + intros a. destruct (Z.eqb_spec a start) as [->|_]; auto.
    + apply HQ. cbn. now rewrite Z.eqb_refl.
Qed.

Lemma included_release left right h start size :
  included right h -> disjoint left right ->
  owns left start (start + size) any_cell -> blocks left start = Some size ->
  included right (release h start size).
Proof.
  intros Hright [Hcells Hblocks] Howns Hblock. split; cbn.
  - intros a c Hc. destruct (inside_spec start (start + size) a) as [Ha|_]; [|now apply Hright].
    destruct (Howns a Ha) as (own & Hown & _), (Hcells a); congruence.
  - intros a other Hother. destruct (Z.eqb_spec a start) as [->|_]; [|now apply Hright].
    destruct (Hblocks start); congruence.
Qed.
