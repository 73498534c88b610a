(** What the registers and the code of an x86-64 process are after each change to its state. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Registers
  Spec.X86.Execute Model.WordProof Model.MemoryProof Model.X86.WellFormed.
Local Open Scope Z_scope.

Lemma get_set_same s r x : r <> 0 -> get_register (set_register s r x) r = x mod 2 ^ 64.
Proof. intros Hr%Z.eqb_neq. now rewrite get_register_set_register, Hr, Z.eqb_refl. Qed.

Lemma get_set_other s r x other : other <> r -> get_register (set_register s r x) other = get_register s other.
Proof.
  intros Hother%Z.eqb_neq. rewrite get_register_set_register, Hother. now destruct (Z.eqb_spec other 0) as [->|].
Qed.

Lemma get_set_general s r x : is_register r -> get_general (set_general s r x) r = x mod 2 ^ 64.
Proof. unfold is_register. intros Hr. apply get_set_same. lia. Qed.

Lemma get_set_flags s f : get_flags (set_flags s f) = f.
Proof. unfold get_flags, set_flags. rewrite get_set_same by easy. now destruct f as [[] [] [] [] []]. Qed.

Lemma flags_set_general s r x : is_register r -> get_flags (set_general s r x) = get_flags s.
Proof. unfold is_register, get_flags, set_general. intros Hr. now rewrite get_set_other by lia. Qed.

Lemma flags_set_vector s v x : is_register v -> get_flags (set_vector s v x) = get_flags s.
Proof. unfold is_register, get_flags, set_vector. intros Hv. now rewrite !get_set_other by lia. Qed.

Lemma flags_set_base s g x : get_flags (set_base s g x) = get_flags s.
Proof. unfold get_flags, set_base. now rewrite get_set_other by now destruct g. Qed.

(** * Memory *)

Lemma code_byte_written m a size x b : 0 <= size -> allows can_write m a size = true ->
  code_byte (write_number m a size x) b = code_byte m b.
Proof.
  intros Hsize Hallowed. unfold code_byte. rewrite permission_at_write_number, memory_byte_write_number by easy.
  destruct (within_spec a (a + size) b) as [Hb|]; [|reflexivity].
  apply allows_spec with (b := b) in Hallowed; [|exact Hb]. now destruct (permission_at m b) as [[]|].
Qed.

Lemma written_readable m a size x : allows can_write m a size = true ->
  allows can_read (write_number m a size x) a size = true.
Proof.
  rewrite !allows_spec. intros Hallowed b Hb%Hallowed. rewrite permission_at_write_number.
  now destruct (permission_at m b) as [[]|].
Qed.
