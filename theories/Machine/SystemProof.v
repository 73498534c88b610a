(** The model's system calls keep the contracts of [Logic/Services.v]. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.Elf
  Model.WordProof Model.MemoryProof Model.OutputProof Logic.Micro Logic.Heap Logic.Services Logic.Rules
  Runtime.Represents Runtime.RepresentsProof
  Machine.PrepareProof Machine.Survives Machine.NumberProof Machine.Prepare Machine.Safe
  Machine.LowerProof Machine.InstructionProof Runtime.Layout.
Local Open Scope Z_scope.

Lemma system_call_service a s service : system_service (get_register s 17) = Some service ->
  let x := get_register s 10 in let y := get_register s 11 in let z := get_register s 12 in
  match service with
  | Read => system_call a s = sys_read a s x y z
  | Write => system_call a s = sys_write a s x y z
  | SetThread => system_call a s = give s a
  | Protect => system_call a s = sys_mprotect a s x y z
  | Exit => system_call a s = sys_exit x
  | _ => False
  end.
Proof.
  unfold system_call, system_service. generalize (get_register s 17). intros number.
  repeat match goal with
         | |- match ?x with _ => _ end = Some _ -> _ => destruct x; try discriminate
         end; now intros [= <-].
Qed.

Lemma may_call_quiet p number x service : answering p <> None ->
  system_service number = Some service -> may_call p service (Some x) = true -> speaks number x = false.
Proof.
  unfold may_call, system_service, speaks. destruct (answering p); [intros _|easy].
  repeat match goal with
         | |- match ?n with _ => _ end = Some _ -> _ => destruct n; try discriminate
         end; intros [= <-]; now destruct (x =? 1), (x =? 0).
Qed.

Lemma transfer_range a limit : -4095 <= transfer a limit <= Z.max 0 limit.
Proof. unfold transfer, is_error. destruct (within_spec (-4095) 0 a); lia. Qed.

Lemma transfer_transferred a limit size :
  0 <= size -> limit <= size -> transferred size (transfer a limit mod modulus).
Proof.
  intros Hsize Hlimit. exists (transfer a limit). pose proof (transfer_range a limit).
  split; [lia|reflexivity].
Qed.

Lemma give_arrives gp regs s result : mirrors gp regs s ->
  arrives gp (give s result) (unsigned 64 (state_pc s + 4))
    (assign regs result_register (result mod modulus)) (state_memory s).
Proof.
  intros Hmirrors. apply arrives_running; [|reflexivity..].
  apply (mirrors_same _ _ (set_register s 10 result)); [reflexivity|].
  now apply mirrors_assign, Zmod_mod.
Qed.

Lemma write_bytes_rewrites m a bytes size : Z.of_nat (length bytes) <= size ->
  let later := write_bytes m a bytes in rewrites m later a (a + size) (memory_byte later).
Proof.
  intros Hlength later b. change inside with within. destruct (within_spec a (a + size) b); trivial.
  unfold later. rewrite memory_byte_write_bytes.
  destruct (within_spec a (a + Z.of_nat (length bytes)) b); [lia|reflexivity].
Qed.

Section Core.
Context {lay : layout} {reg : regime}.

Section Calls.
  Variables (e : executable) (n : nat) (gp : Z) (regs : registers) (h : heap) (s : state).
  Hypothesis Hmirrors : mirrors gp regs s.
  Hypothesis Hintact : code_intact e (state_memory s).
  Hypothesis Hrep : represents (state_memory s) gp h.

  (** What follows the call is safe after everything that [post] allows. *)
  Definition resumes (post : Z -> heap -> Prop) : Prop :=
    forall result after, 0 <= result < modulus -> post result after ->
      safe e n (unsigned 64 (state_pc s + 4)) (assign regs result_register result) after.

  Lemma give_goes_well (post : Z -> heap -> Prop) result :
    resumes post -> post (result mod modulus) h -> goes_well (survives n) (give s result).
  Proof.
    intros Hresumes Hpost. eapply safe_arrives; eauto using give_arrives, mod_modulus_range.
  Qed.

  Lemma sys_read_goes_well a x y z : 0 <= z ->
    requires Read x y z h -> resumes (ensures Read x y z h) ->
    goes_well (survives n) (sys_read a s x y z).
  Proof.
    intros Hsize [-> Howns] Hresumes. unfold sys_read.
    rewrite (proj2 (allows_spec _ _ _ _)) by eauto using owns_writable. cbn [Z.eqb negb].
    set (limit := Z.min z _). assert (Hlimit : limit <= z) by apply Z.le_min_l.
    set (later := write_bytes _ _ _). set (filled := set_input _ _).
    assert (Hfilled : mirrors gp regs filled) by now apply (mirrors_same _ _ s).
    apply (safe_arrives_written e _ _ _ _ _ _ _ _ _ _ (memory_byte later)
             (give_arrives _ _ _ _ Hfilled) Hintact Hrep Howns).
    - intros b. apply permission_at_write_bytes.
    - apply write_bytes_rewrites. rewrite firstn_length. pose proof (transfer_range a limit). lia.
    - apply Hresumes; [apply mod_modulus_range|]. split; eauto using transfer_transferred.
  Qed.

  Lemma sys_write_goes_well a x y z : 0 <= z ->
    requires Write x y z h -> resumes (ensures Write x y z h) ->
    goes_well (survives n) (sys_write a s x y z).
  Proof.
    intros Hsize [Hdescriptor Howns] Hresumes. unfold sys_write.
    replace (is_output x) with true by now destruct Hdescriptor as [-> | ->].
    rewrite (owns_readable _ _ _ _ _ _ Hrep Howns). apply (give_goes_well _ _ Hresumes).
    split; [now apply transfer_transferred|reflexivity].
  Qed.

  Lemma sys_mprotect_goes_well a x y z :
    requires Protect x y z h -> resumes (ensures Protect x y z h) ->
    goes_well (survives n) (sys_mprotect a s x y z).
  Proof.
    intros (Haligned & -> & Howns) Hresumes. unfold sys_mprotect.
    change page_size with page. rewrite Haligned. cbn [Z.eqb Pos.eqb orb andb negb].
    assert (Hend : x + round_up_to_page y <= x + y + page)
      by (unfold round_up_to_page, page_size, page; arith).
    assert (Hpages : owns h x (x + round_up_to_page y) writable_cell)
      by (intros b Hb; apply Howns; lia).
    rewrite (owns_readable _ _ _ _ _ _ Hrep Hpages). cbn [negb]. set (later := set_memory s _).
    assert (Hlater : mirrors gp regs later) by now apply (mirrors_same _ _ s).
    apply (safe_arrives e n _ _ _ _ _ (protect h x (x + round_up_to_page y))
             (give_arrives _ _ _ _ Hlater)).
    - apply (code_intact_later _ _ _ Hintact). intros b Hcode. split; [|reflexivity].
      cbn [later set_memory state_memory]. rewrite permission_at_protect_area.
      cbn [area_start area_stop]. destruct (within_spec x (x + round_up_to_page y) b) as [Hb|]; trivial.
      apply (owns_writable _ _ _ _ _ _ Hrep Hpages) in Hb. now rewrite Hcode in Hb.
    - apply (represents_protect _ _ _ _ _ Hrep). intros b (c & Hc & _)%Hpages. now exists c.
    - apply Hresumes; [apply mod_modulus_range|]. now exists (x + round_up_to_page y).
  Qed.
End Calls.

Theorem system_safe e n pc regs h next service :
  fetch (program_of e) pc = Some (System next) ->
  system_service (regs number_register) = Some service ->
  (watched = true -> speaks (regs number_register) (regs first_argument) = false) ->
  called service regs h ->
  (forall result after, 0 <= result < modulus -> returned service regs h result after ->
     safe e n next (assign regs result_register result) after) ->
  safe e (S n) pc regs h.
Proof.
  unfold called, returned. intros Hfetch Hnumber Hquiet Hcalled Hresumes.
  apply (safe_step _ _ _ _ _ _ Hfetch Hquiet). intros gp a s o Hmirrors Hintact Hrep [-> ->].
  pose proof (mirrors_ordinary _ _ _ Hmirrors) as Hregs. rewrite Hregs in Hnumber by easy.
  rewrite (Hregs first_argument), (Hregs second_argument), (Hregs third_argument)
    in Hcalled, Hresumes by easy.
  apply (system_call_service a) in Hnumber.
  assert (Hsize : 0 <= get_register s 12) by apply get_register_range.
  destruct service; try contradiction; cbv zeta in Hnumber; rewrite Hnumber.
  - now apply (sys_read_goes_well e n gp regs h).
  - now apply (sys_write_goes_well e n gp regs h).
  - now apply (give_goes_well e n gp regs h s Hmirrors Hintact Hrep _ _ Hresumes).
  - now apply (sys_mprotect_goes_well e n gp regs h).
  - change (Z.pos first_argument) with 10 in Hcalled. now destruct Hcalled as [-> | [-> | ->]].
Qed.
End Core.
