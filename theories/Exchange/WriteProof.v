(** The exchange writes a reply whole and exits with 0, or else it exits with 71. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.Output Spec.Processor
  Spec.RiscV.System Model.MemoryProof Model.OutputProof Logic.Micro Machine.MemoryProof
  Machine.RiscV.Prepare Machine.RiscV.Safe Machine.RiscV.PrepareProof Machine.Image Machine.SystemProof
  Runtime.Action Runtime.HostProof Runtime.Runs Runtime.RunsProof Exchange.Code Exchange.Ends
  Exchange.EndsProof Exchange.StepsProof.
Import ListNotations.
Local Open Scope Z_scope.

Notation registers a0 a1 a2 a7 t0 t1 := [(10, a0); (11, a1); (12, a2); (17, a7); (5, t0); (6, t1)].

Section Writing.
Context (c : setting) (taken : list Z) (m : memory) (input : list Z).

(** A [write], and the test of its result that follows it. *)
Lemma write_goes offset said start count t0 t1 :
  exchange_action offset = Some SystemCall ->
  exchange_action (offset + 4) = Some (Branch Instruction.BNE 10 12 48) ->
  is_near (offset + 4) -> is_near (offset + 4 + 4) ->
  0 <= count <= 2 ^ 56 -> allows can_read m start count = true ->
  goes c taken (said ++ bytes_at m start count) (offset + 4 + 4) (registers count start count 64 t0 t1) m input ->
  goes c taken said offset (registers 1 start count 64 t0 t1) m input.
Proof.
  intros Hcall Htest Hnear Hnearer Hcount Hreadable Hnext. apply (goes_system _ _ _ _ _ _ _ Hcall).
  intros a s Hs Hcalls. pose proof Hs as [_ Hregisters Hmemory _ _].
  assert (Hoffered : offered riscv s = bytes_at m start count).
  { unfold offered. cbn [riscv call_on argument_on]. unfold requested, argument.
    now rewrite Hcalls, !Hregisters, Hmemory. }
  assert (Hlength : length (bytes_at m start count) = Z.to_nat count) by apply elements_length.
  unfold emitted, system_call, serve, requested, numbered, argument. cbn [riscv answer_on].
  rewrite Hoffered, Hlength, Z2Nat.id, !Hregisters by lia.
  cbn [Z.add Pos.add Pos.succ]. read_registers. unfold sys_write. rewrite Hmemory, Hreadable.
  exists []. split; [reflexivity|]. rewrite app_nil_r. pose proof (transfer_range a count) as Hresult.
  refine (goes_branch _ _ _ _ _ _ _ _ _ _ _ _ Htest eq_refl Hnearer eq_refl _ _ _
            (stands_advance _ _ _ _ _ _ _ (stands_set_register _ _ _ _ _ _ 10 _ Hs) eq_refl Hnear));
    read_registers; [intros _; apply failure_goes|].
  intros Hall. rewrite Hall. replace (transfer a count) with count.
  - now rewrite <- Hlength, firstn_all.
  - unfold modulus in Hall. Z.div_mod_to_equations. lia.
Qed.

(** The word at offset 92 holds the two first bytes of a reply. *)
Lemma status_byte status : code_intact (file c) m -> status = 0 \/ status = 1 ->
  let a := exchange_start (file c) + 92 + status in
  allows can_read m a 1 = true /\ bytes_at m a 1 = [status].
Proof.
  intros Hintact Hstatus a.
  destruct (code_intact_word _ _ _ _ Hintact (has_code_nth _ _ _ 22%nat _ (has_exchange c) eq_refl))
    as [Hcode Hword].
  replace (_ + 4 + _) with (exchange_start (file c) + 92) in Hcode, Hword by lia. split.
  - apply allows_spec. intros b Hb. now rewrite Hcode by lia.
  - change (bytes_at m a 1) with [memory_byte m a]. unfold a.
    rewrite <- (byte_of_read_number m _ 4), Hword by lia. now destruct Hstatus as [-> | ->].
Qed.

Lemma sending_goes status start count a7 t0 t1 :
  code_intact (file c) m -> status = 0 \/ status = 1 -> word start -> 0 <= count <= 2 ^ 56 ->
  allows can_read m start count = true ->
  permits (format c) taken (status :: bytes_at m start count) = true ->
  goes c taken [] 80 (registers start count status a7 t0 t1) m input.
Proof.
  intros Hintact Hstatus Hstart Hcount Hreadable Hpermits. pose proof (start_bounds c) as Hbase.
  destruct (status_byte status Hintact Hstatus) as [Hcode Hbyte].
  do 3 go. replace (_ mod modulus) with (exchange_start (file c) + 92)
    by (rewrite Z.mod_small; unfold modulus; lia).
  do 4 go. apply write_goes; try easy. rewrite Hbyte. cbn [Z.add Pos.add Pos.succ app].
  do 2 go. apply write_goes; try easy. cbn [Z.add Pos.add Pos.succ app].
  do 2 go. apply (leave_goes _ _ _ _ _ _ 0); auto.
Qed.

Theorem accepting_goes start count a2 a7 t0 t1 :
  code_intact (file c) m -> word start -> 0 <= count <= 2 ^ 56 -> allows can_read m start count = true ->
  permits (format c) taken (0 :: bytes_at m start count) = true ->
  goes c taken [] accept_offset (registers start count a2 a7 t0 t1) m input.
Proof. intros Hintact Hstart Hcount Hreadable Hpermits. go. apply sending_goes; auto. Qed.

Theorem refusing_goes a0 a1 a2 a7 t0 t1 :
  code_intact (file c) m -> permits (format c) taken [1] = true ->
  goes c taken [] refuse_offset (registers a0 a1 a2 a7 t0 t1) m input.
Proof.
  intros Hintact Hpermits. do 4 go. apply sending_goes; auto; try lia. apply allows_spec. lia.
Qed.
End Writing.
