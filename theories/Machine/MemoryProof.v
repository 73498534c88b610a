(** Registers, numbers in memory and instruction words, on top of [Model/MemoryProof.v]. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.RiscV.Execute
  Model.WordProof Model.MemoryProof Logic.Micro Logic.Heap Machine.NumberProof.
Local Open Scope Z_scope.

(** * Registers *)

Lemma get_set_register_same s r x : r <> 0 -> get_register (set_register s r x) r = x mod modulus.
Proof. intros Hr. apply Z.eqb_neq in Hr. now rewrite get_register_set_register, Hr, Z.eqb_refl. Qed.

Lemma get_set_register_other s r x other :
  other <> r -> get_register (set_register s r x) other = get_register s other.
Proof.
  intros Hother. apply Z.eqb_neq in Hother. rewrite get_register_set_register, Hother.
  now destruct (Z.eqb_spec other 0) as [->|].
Qed.

Lemma state_pc_set_pc s pc : state_pc (set_pc s pc) = pc mod modulus.
Proof. apply unsigned_64. Qed.

(** * Numbers *)

Lemma memory_byte_stored m a size x b : 0 <= size ->
  memory_byte (write_number m a size x) b =
  if within a (a + size) b then byte_of x (b - a) else memory_byte m b.
Proof. apply memory_byte_write_number. Qed.

Lemma read_number_1 m a : read_number m a 1 = memory_byte m a.
Proof. apply Z.add_0_r. Qed.

Lemma read_number_ext m m' a size :
  (forall b, a <= b < a + size -> memory_byte m' b = memory_byte m b) ->
  read_number m' a size = read_number m a size.
Proof. intros Hsame. apply number_at_ext. intros b Hb. apply Hsame. lia. Qed.

Lemma byte_of_read_number m a size i :
  0 <= i < size -> byte_of (read_number m a size) i = memory_byte m (a + i).
Proof. intros Hi. apply byte_of_number_at; [apply memory_byte_range|lia]. Qed.

(** * Permissions *)

Lemma can_write_can_read p : can_write p = true -> can_read p = true.
Proof. now destruct p as [[]|]. Qed.

(** * Fetching *)

Lemma fetch_word_executable m pc :
  pc mod 4 = 0 -> (forall a, pc <= a < pc + 4 -> permission_at m a = Some ReadExecute) ->
  fetch_word m pc = Some (read_number m pc 4).
Proof.
  intros Haligned Hcode. unfold fetch_word. rewrite unsigned_mod by easy.
  change (2 ^ 2) with 4. rewrite Haligned, (proj2 (allows_spec can_execute m pc 4)); [reflexivity|].
  intros a Ha. now rewrite Hcode.
Qed.
