(** Lists of elements, and the steps that neither read, nor write to standard output, nor succeed. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode Spec.State Spec.Linux
  Spec.RiscV.Execute Spec.Output.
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

(** A system call with this number and this first argument. *)
Definition speaks (number x : Z) : bool :=
  (number =? 63) || ((x =? 1) && ((number =? 64) || (number =? 66)))
  || ((x =? 0) && ((number =? 93) || (number =? 94))).

Definition talks (s : state) : bool := calls_linux s && speaks (get_register s 17) (argument s 0).

Definition unheard (s : state) (o : outcome) : Prop :=
  match o with
  | Running next => state_input next = state_input s
  | Exited status => status <> 0
  | Crashed _ => True
  end.

Lemma system_call_unheard a s :
  speaks (get_register s 17) (argument s 0) = false -> unheard s (system_call a s).
Proof.
  intros Hquiet.
  assert (Hexit : get_register s 17 = 93 \/ get_register s 17 = 94 -> unheard s (sys_exit (argument s 0))).
  { intros Hnumber. unfold sys_exit. destruct (_ || _ || _); [|exact I]. intros Hzero.
    rewrite Hzero in Hquiet. now destruct Hnumber as [Hnumber|Hnumber]; rewrite Hnumber in Hquiet. }
  assert (Hread : get_register s 17 <> 63) by (intros Hnumber; now rewrite Hnumber in Hquiet).
  clear Hquiet. unfold system_call. revert Hexit Hread. generalize (get_register s 17). intros number.
  unfold sys_ioctl, sys_write, sys_writev, sys_mmap, sys_mprotect. cbv zeta.
  repeat match goal with |- _ -> _ -> unheard _ (match ?x with _ => _ end) => destruct x end;
    intros Hexit Hread; try reflexivity; try exact I; auto; congruence.
Qed.

Lemma quiet_unheard a s : talks s = false -> unheard s (step a s).
Proof.
  unfold talks, calls_linux, step. destruct fetch_word as [w|]; [|easy].
  destruct (decode w) as [i|]; [|easy].
  destruct i; cbn [andb execute]; try apply system_call_unheard; intros _;
    unfold if_aligned, execute_sc, execute_amo, execute_load, execute_store; cbv zeta;
    repeat match goal with |- unheard _ (if ?x then _ else _) => destruct x end; easy.
Qed.

Lemma emitted_nothing a s : offered s = [] -> emitted a s = [].
Proof. unfold emitted. intros ->. apply firstn_nil. Qed.

Lemma quiet_emitted a s : talks s = false -> emitted a s = [].
Proof.
  intros Hquiet. apply emitted_nothing. revert Hquiet. unfold talks, speaks, offered.
  destruct (calls_linux s), ((argument s 0 =? 1) && _); try reflexivity. now rewrite orb_true_r.
Qed.
