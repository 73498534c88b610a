(** The exchange reads the input into the inbox, and hands over to ordinary code. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.Output Spec.RiscV.System
  Spec.Processor Model.WordProof Model.MemoryProof Model.OutputProof Logic.Micro Machine.RiscV.Safe
  Machine.RiscV.PrepareProof Machine.Image Machine.ImageProof Machine.SystemProof Runtime.Action
  Runtime.Runs Runtime.RunsProof Exchange.Code Exchange.Ends Exchange.EndsProof Exchange.StepsProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma write_bytes_app m a first second :
  write_bytes (write_bytes m a first) (a + Z.of_nat (length first)) second = write_bytes m a (first ++ second).
Proof.
  unfold write_bytes. cbn [areas written unwritten]. f_equal. generalize (written m). revert a.
  induction first as [|byte first IH]; intros a t; [now rewrite Z.add_0_r|].
  cbn [app table_add_list length]. rewrite <- IH. f_equal. lia.
Qed.

Section Reading.
Context (c : setting) (inbox : Z) (m : memory).
Hypothesis Hinbox : 0 <= inbox <= 0x40000000.
Hypothesis Hwritable : forall a, inbox <= a < inbox + 0x4000000 -> can_write (permission_at m a) = true.
Hypothesis Hintact : code_intact (file c) m.

Notation size taken := (Z.of_nat (length taken)).
Notation registers taken a0 a1 a2 a7 := [(8, inbox); (9, size taken); (10, a0); (11, a1); (12, a2); (17, a7)].

Lemma inbox_intact taken : size taken <= 0x4000000 -> code_intact (file c) (write_bytes m inbox taken).
Proof.
  intros Hsize. apply (code_intact_later _ _ _ Hintact). intros a Hcode. split; [reflexivity|].
  rewrite memory_byte_write_bytes. destruct (within_spec inbox (inbox + size taken) a); [|reflexivity].
  specialize (Hwritable a ltac:(lia)). now rewrite Hcode in Hwritable.
Qed.

Lemma read_goes taken input : size taken <= 0x4000000 ->
  let a1 := inbox + size taken in let a2 := 0x4000000 - size taken in
  (forall result got rest, input = got ++ rest -> -4095 <= result <= a2 -> size got = Z.max 0 result ->
     goes c (taken ++ got) [] 32 (registers taken (result mod modulus) a1 a2 63)
       (write_bytes m inbox (taken ++ got)) rest) ->
  goes c taken [] 28 (registers taken 0 a1 a2 63) (write_bytes m inbox taken) input.
Proof.
  intros Hsize a1 a2 Hnext. apply goes_system; [reflexivity|]. intros a s Hs _.
  pose proof Hs as [Hpc Hregisters Hmemory Hinput _].
  rewrite emitted_nothing
    by (unfold offered; cbn [riscv call_on argument_on]; unfold argument; now rewrite !Hregisters).
  unfold system_call, serve, requested, numbered, argument. rewrite !Hregisters.
  cbn [Z.add Pos.add Pos.succ]. read_registers.
  unfold sys_read. rewrite Hmemory, Hinput, (proj2 (allows_spec _ _ _ _)).
  2: { intros b Hb. apply Hwritable. lia. }
  cbn [Z.eqb negb]. pose proof (transfer_range a (Z.min a2 (size input))) as Hresult.
  set (result := transfer _ _) in *. set (got := firstn _ _). set (rest := skipn _ _).
  assert (Hgot : size got = Z.max 0 result) by (unfold got; rewrite firstn_length; lia).
  assert (Hsplit : input = got ++ rest) by (symmetry; apply firstn_skipn).
  exists got. split; [now rewrite Hinput|]. apply (Hnext result got rest Hsplit ltac:(lia) Hgot).
  apply (stands_advance _ 28); [|reflexivity..].
  apply (stands_set_register c 28 (registers taken 0 a1 a2 63) _ _ _ 10).
  split; [exact Hpc|exact Hregisters|apply write_bytes_app|reflexivity|].
  apply inbox_intact. rewrite app_length. lia.
Qed.

Hypothesis Hends : forall taken a0 a1 a2 a7 input, size taken <= 0x4000000 ->
  goes c taken [] exchange_size (registers taken a0 a1 a2 a7) (write_bytes m inbox taken) input.

Lemma loop_goes fuel : forall taken input a0 a1 a2 a7, (length input < fuel)%nat -> size taken <= 0x4000000 ->
  goes c taken [] 8 (registers taken a0 a1 a2 a7) (write_bytes m inbox taken) input.
Proof.
  induction fuel as [|fuel IH]; intros taken input a0 a1 a2 a7 Hfuel Hsize; [lia|].
  do 5 go. apply read_goes; trivial. intros result got rest -> Hresult Hgot.
  assert (Hword : result mod modulus = if result <? 0 then result + modulus else result).
  { unfold modulus. destruct (Z.ltb_spec result 0); Z.div_mod_to_equations; lia. }
  rewrite Hword. unfold modulus. go; intros Hend.
  - destruct got; [|destruct (Z.ltb_spec result 0); cbn [length] in Hgot; lia].
    rewrite app_nil_r. now apply Hends.
  - go; intros Hcount; [apply failure_goes|]. destruct (Z.ltb_spec result 0); [lia|]. do 2 go.
    replace (size taken + result) with (size (taken ++ got)) by (rewrite app_length; lia).
    apply IH; rewrite ?app_length in *; lia.
Qed.

Theorem reading_goes input s1 a0 a1 a2 a7 :
  goes c [] [] 4 [(8, inbox); (9, s1); (10, a0); (11, a1); (12, a2); (17, a7)] m input.
Proof.
  go. replace m with (write_bytes m inbox []) by now destruct m.
  apply (loop_goes (S (length input)) []); cbn [length]; lia.
Qed.
End Reading.
