(** Lists of elements, and the steps that neither read, nor write to standard output, nor succeed. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode Spec.State
  Spec.Linux Spec.RiscV.Execute Spec.Output Spec.RiscV.System Spec.Processor.
Import ListNotations.
Local Open Scope Z_scope.

(** * Elements *)

Lemma elements_length f count : forall first, length (elements f first count) = count.
Proof. induction count as [|count IH]; intros first; cbn; now rewrite ?IH. Qed.

Lemma elements_ext f g count : forall a b,
  (forall i, 0 <= i < Z.of_nat count -> f (a + i) = g (b + i)) ->
  elements f a count = elements g b count.
Proof.
  induction count as [|count IH]; intros a b Hsame; [reflexivity|]. cbn [elements]. f_equal.
  - rewrite <- (Z.add_0_r a), <- (Z.add_0_r b). apply Hsame. lia.
  - apply IH. intros i Hi. rewrite <- !Z.add_assoc. apply Hsame. lia.
Qed.

Lemma elements_app f count more : forall first,
  elements f first (count + more) = elements f first count ++ elements f (first + Z.of_nat count) more.
Proof.
  induction count as [|count IH]; intros first; [now rewrite Z.add_0_r|].
  cbn [Nat.add elements app]. rewrite IH. do 3 f_equal. lia.
Qed.

Lemma elements_nth f count default : forall first i,
  (i < count)%nat -> nth i (elements f first count) default = f (first + Z.of_nat i).
Proof.
  induction count as [|count IH]; intros first [|i] Hi; try lia; cbn [elements nth].
  - now rewrite Z.add_0_r.
  - rewrite IH by lia. f_equal. lia.
Qed.

(** * Talking *)

(** A system call with the first argument [x]. *)
Definition speaks (c : option call) (x : Z) : bool :=
  match c with
  | Some READ => true
  | Some (WRITE | WRITEV) => x =? 1
  | Some EXIT => x =? 0
  | _ => false
  end.

Definition talks (p : processor) (s : state) : bool := speaks (call_on p s) (argument_on p s 0).

Lemma emitted_nothing p a s : offered p s = [] -> emitted p a s = [].
Proof. unfold emitted. intros ->. apply firstn_nil. Qed.

Lemma quiet_emitted p a s : talks p s = false -> emitted p a s = [].
Proof.
  intros Hquiet. apply emitted_nothing. revert Hquiet. unfold talks, speaks, offered.
  now destruct (call_on p s) as [[]|], (argument_on p s 0 =? 1).
Qed.

(** * Quiet steps of RISC-V *)

Lemma talks_riscv s : talks riscv s = calls_linux s && speaks (numbered (get_register s 17)) (get_register s 10).
Proof. unfold talks. cbn [riscv call_on]. now destruct (calls_linux s). Qed.

Definition unheard (s : state) (o : outcome) : Prop :=
  match o with
  | Running next => state_input next = state_input s
  | Exited status => status <> 0
  | Crashed _ => True
  end.

Lemma system_call_unheard a s : speaks (requested s) (argument s 0) = false -> unheard s (system_call a s).
Proof.
  unfold system_call. destruct (requested s) as [[]|]; try discriminate; cbn [serve speaks]; intros Hquiet;
    unfold sys_ioctl, sys_write, sys_writev, sys_mmap, sys_mprotect, sys_exit; cbv zeta;
    repeat match goal with |- unheard _ (match ?x with _ => _ end) => destruct x end;
    try reflexivity; now apply Z.eqb_neq.
Qed.

Lemma quiet_unheard a s : talks riscv s = false -> unheard s (step_on riscv a s).
Proof.
  rewrite talks_riscv. cbn [riscv step_on]. unfold calls_linux, step.
  destruct fetch_word as [w|]; [|easy].
  destruct (decode w) as [i|]; [|easy].
  destruct i; cbn [andb execute]; try apply system_call_unheard; intros _;
    unfold if_aligned, execute_sc, execute_amo, execute_load, execute_store; cbv zeta;
    repeat match goal with |- unheard _ (if ?x then _ else _) => destruct x end; easy.
Qed.
