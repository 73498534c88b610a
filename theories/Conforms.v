(** The theorem behind [crashproof prove --spec]. Read [Theorems.v] first.

    To believe a result, read [conforms] in [Spec/Conformance.v], and the specification. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Output Spec.Specification Spec.Conformance Model.OutputProof.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.HeapProof Logic.Rules Logic.Dialogue.
From Crashproof Require Import Checker.Extension Checker.Meaning Checker.Memo Checker.Check Checker.CheckProof.
From Crashproof Require Import Checker.Reply Checker.ReplyProof.
From Crashproof Require Import Exchange.Code Exchange.Ends Exchange.Adequacy.
From Crashproof Require Import Witness.Examples Witness.ExamplesProof.
From Crashproof Require Import Library.Arrays Library.Inferred Library.InferredProof.
From Crashproof Require Library.Replies.
Import ListNotations.
Local Open Scope Z_scope.

Definition load_answering (elf : list Z) : option program := option_map memoized (prepare_answering elf).

(** The two functions by which an extension calls a reply right are the specification's. *)
Definition faithful (spec : specification) (x : extension) : Prop :=
  (forall input size data first count, relations x accepts_id [1; input; 0; size; data; first; count] ->
     1 = Replies.accepts spec (slice input 0) size (slice data first) count)
  /\ (forall input size, relations x refuses_id [1; input; 0; size] ->
        1 = Replies.refuses spec (slice input 0) size).

Lemma listed_digits number first count :
  Replies.listed (slice (32 * number + 1) first) count = digits number first count.
Proof.
  apply elements_ext. intros i _. unfold slice, item.
  replace ((32 * number + 1) mod 16) with 1 by (Z.div_mod_to_equations; lia).
  replace ((32 * number + 1) / 16) with (2 * number) by (Z.div_mod_to_equations; lia).
  replace ((32 * number + 1) / 32) with number by (Z.div_mod_to_equations; lia).
  rewrite Z.odd_mul, Z.mul_1_l. change (Z.to_nat 1) with 1%nat. cbn [Z.odd andb little_endian].
  unfold wrap. change (lowest _) with 0. change (span _) with 256.
  rewrite Z.add_0_l, Z.mul_0_r, Z.sub_0_r, !Z.add_0_r. apply Z.mod_small, byte_of_range.
Qed.

Lemma faithful_right spec x p :
  faithful spec x -> provably_right (approved x) p -> provably_right (specified spec) p.
Proof.
  intros [Accepts Refuses] Right safe contents size Rules Replies. apply (Right _ _ _ Rules).
  intros d [Accepting Refusing]%Replies. split.
  - intros n regs h start count data origin First Second Spells Yes%Accepts.
    apply (Accepting _ _ _ _ _ _ _ First Second Spells). unfold Replies.accepts in Yes.
    rewrite !listed_digits in Yes. cbn [may_accept specified].
    now destruct (Z.leb_spec 0 count), (allowed _ _ _).
  - intros n regs h Yes%Refuses. apply Refusing. unfold Replies.refuses in Yes.
    rewrite listed_digits in Yes. cbn [may_refuse specified]. now destruct (allowed _ _ _).
Qed.

(** If the checker accepts a certificate for a file, and the model gives the replies of the
    specification's examples, then the file conforms to the specification. Neither the certificate
    nor the extension occurs in the conclusion. *)
Theorem conformance_sound : forall (spec : specification) (x : extension) (elf certificate : list Z),
  extension_holds x -> faithful spec x -> accepts x (load_answering elf) certificate = true ->
  passes_examples spec elf = true -> conforms spec elf.
Proof.
  intros spec x elf certificate Extension Faithful Accepted (e & Loads & Examples)%passes_examples_sound.
  destruct (accepts_provably_right _ _ _ Extension Accepted) as (p & Prepared & Right).
  destruct (dialogue_adequacy spec elf p Prepared (faithful_right _ _ _ Faithful Right)) as [Safe Replies].
  split; [exact Safe|]. exists e. auto.
Qed.

(** A claim uses the theorem in this shape, as it does [Theorems.evidence]. *)
Inductive evidence (spec : specification) (elf certificate : list Z) : Prop :=
| Evidence (x : extension) :
    extension_holds x -> faithful spec x ->
    accepts (extended x certificate) (load_answering elf) certificate = true ->
    passes_examples spec elf = true -> evidence spec elf certificate.

Theorem evidence_sound : forall spec elf certificate, evidence spec elf certificate -> conforms spec elf.
Proof.
  intros spec elf certificate [x Extension Faithful Accepted Examples].
  refine (conformance_sound _ _ _ _ (extended_holds x certificate Extension) _ Accepted Examples).
  unfold extended. destruct (Parse.sections certificate) as [[bytes script]|]; [|exact Faithful].
  destruct (a_table bytes bytes) as [[i [|]]|]; try exact Faithful. now destruct (Functions.lookup _ _).
Qed.
