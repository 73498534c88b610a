(** Owning a byte gives the permission to access it, and tells what the machine's memory holds there. *)

From Coq Require Import ZArith Bool Lia.
From Crashproof Require Import Spec.Word Spec.Memory Model.WordProof Model.MemoryProof Logic.Micro
  Logic.Heap Logic.Rules Machine.Image Machine.ImageProof Runtime.Layout Runtime.Represents
  Runtime.RepresentsProof.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout}.

Lemma owns_readable m gp h a size P :
  represents m gp h -> owns h a (a + size) P -> allows can_read m a size = true.
Proof.
  intros Hrep Howns. apply allows_spec. intros b Hb. destruct (Howns b Hb) as (c & Hc & _).
  now apply (represents_cell _ _ _ _ _ Hrep Hc).
Qed.

Lemma owns_writable m gp h from until a :
  represents m gp h -> owns h from until writable_cell -> from <= a < until ->
  can_write (permission_at m a) = true.
Proof.
  intros Hrep Howns Ha. destruct (Howns a Ha) as (c & Hc & <-).
  now apply (represents_cell _ _ _ _ _ Hrep Hc).
Qed.

Lemma owns_number m gp h a size P :
  represents m gp h -> owns h a (a + size) P ->
  read_number m a size = little_endian (byte_at h) a (Z.to_nat size).
Proof.
  intros Hrep Howns. apply number_at_ext. intros b Hb. destruct (Howns b) as (c & Hc & _); [lia|].
  unfold byte_at. rewrite Hc. now apply (represents_cell _ _ _ _ _ Hrep Hc).
Qed.

Lemma owns_keeps_code e m later gp h from until byte :
  represents m gp h -> owns h from until writable_cell -> same_permissions m later ->
  rewrites m later from until byte -> code_intact e m -> code_intact e later.
Proof.
  intros Hrep Howns Hpermissions Hrewrites Hintact.
  apply (code_intact_evolves _ _ _ Hintact). split; [exact Hpermissions|]. intros a Hfixed.
  rewrite Hrewrites. change inside with within.
  destruct (within_spec from until a) as [Ha|]; trivial.
  now rewrite (owns_writable _ _ _ _ _ _ Hrep Howns Ha) in Hfixed.
Qed.

Lemma represents_formed m gp h regs :
  represents m gp h -> (forall r, 0 <= regs r < modulus) -> well_formed regs h.
Proof.
  intros Hrep Hrange. split; [exact Hrange|split].
  - intros a c. apply (represents_well_formed _ _ _ _ _ Hrep).
  - apply (blocks_ordered _ _ _ (represents_allocated _ _ _ Hrep)).
Qed.
End Core.
