(** One rule for each form of instruction in the core for x86-64. [x] holds all the registers of a
    state, so the general register [r] is [x (1 + r)], and the flags are [x 17]. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.X86.Instruction
  Spec.X86.Registers Spec.X86.Arithmetic Spec.X86.System Spec.X86.Execute Spec.Processor
  Model.WordProof Model.MemoryProof Model.OutputProof Logic.Micro Machine.NumberProof Machine.MemoryProof
  Runtime.Layout Runtime.Host Runtime.HostProof Runtime.X86.Code Runtime.X86.Translate Runtime.X86.CodeProof.
Import ListNotations.
Local Open Scope Z_scope.

Definition is_plain (y : operand) : bool := match y with Direct _ | Immediate _ => true | _ => false end.

Definition operand_value (x : Z -> Z) (y : operand) : Z :=
  match y with Direct r => x (1 + r) | Immediate k => k mod modulus | _ => 0 end.

Lemma flags_stored f : flags_of (rflags f mod modulus) = f.
Proof. now destruct f as [[] [] [] [] []]. Qed.

Lemma compared a b old : word a -> word b ->
  let f := snd (binary CMP 64 a b old) in carry f = (a <? b) /\ zero f = (a =? b).
Proof.
  intros Ha Hb. cbn [binary additive snd describing carry zero]. unfold exceeds, reading.
  rewrite unsigned_64. unfold modulus.
  destruct (Z.ltb_spec a b), (Z.eqb_spec a b); rewrite ?negb_true_iff, ?negb_false_iff, ?Z.eqb_eq, ?Z.eqb_neq;
    Z.div_mod_to_equations; lia.
Qed.

Section Operands.
Context {pc : Z} {x : Z -> Z} {m : memory} {s : state}.
Hypothesis Hs : stands_plainly pc x m s.

Lemma general_value r : get_general s r = x (1 + r).
Proof. apply Hs. Qed.

Lemma read_plain y next : is_plain y = true -> read s 64 y next = next (operand_value x y).
Proof.
  destruct y; try discriminate; intros _; cbn [read operand_value]; rewrite unsigned_64; [|reflexivity].
  now rewrite general_value, Z.mod_small by apply (stands_at_word Hs).
Qed.

Lemma operand_word y : word (operand_value x y).
Proof. destruct y; try easy; [apply (stands_at_word Hs)|apply mod_modulus_range]. Qed.

Lemma stands_at_set_low r raw v :
  raw mod modulus = v -> stands_plainly pc (assigned x (1 + r) v) m (set_low s 64 r raw).
Proof.
  intros <-. apply (stands_at_set_register Hs). change (64 <? 32) with false.
  now rewrite unsigned_64, Z.mod_mod.
Qed.

Lemma beyond_rdi_address k :
  linear_address s (Address None (Based rdi) None k) = (x (1 + rdi) + k) mod modulus.
Proof.
  unfold linear_address, effective_address.
  cbn [address_segment address_origin address_index address_displacement].
  now rewrite unsigned_64, general_value, Z.add_0_l, Z.add_0_r.
Qed.
End Operands.

Section Steps.
Variables (goal : outcome -> Prop) (base : Z).

Definition lands (pc : Z) (x : Z -> Z) (m : memory) : Prop :=
  core_loaded m base -> forall s, stands_plainly pc x m s -> eventually x86 goal (Running s).

(** The goal is reached from wherever the core has this code, and [last] is the offset after it. *)
Definition proceeds (last : Z) (code : list instruction) (x : Z -> Z) (m : memory) : Prop :=
  core_loaded m base -> forall offset s,
  instructions_at offset (length code) = Some (code, last) -> stands_plainly (base + offset) x m s ->
  match code with [] => eventually x86 goal (Running s) | _ => progresses x86 goal s end.

Lemma proceeds_lands offset last code x m :
  instructions_at offset (length code) = Some (code, last) -> proceeds last code x m ->
  lands (base + offset) x m.
Proof.
  intros Hcode Hproceeds Hloaded s Hs. specialize (Hproceeds Hloaded offset s Hcode Hs).
  destruct code; [assumption|now apply progresses_eventually].
Qed.

Lemma proceeds_end last x m : lands (base + last) x m -> proceeds last [] x m.
Proof. intros Hlands Hloaded offset s [= ->]. now apply Hlands. Qed.

Lemma offset_word m offset : core_loaded m base -> 0 <= offset <= core_size -> word (base + offset).
Proof. intros [Hbounds _ _] Hoffset. unfold image_end in Hbounds. lia. Qed.

Section Rules.
Variables (last : Z) (rest : list instruction) (x : Z -> Z) (m : memory).

(** After an instruction that ends at [pc], the rest of the code takes over. *)
Definition falls_through (pc : Z) : Prop := forall y changed later,
  proceeds last rest y changed -> stands_plainly pc y changed later -> core_loaded changed base ->
  eventually x86 goal (Running later).

Lemma proceeds_step i : (i = SYSCALL -> speaks (numbered (x (1 + rax))) (x (1 + rdi)) = false) ->
  (forall a s next, core_loaded m base -> stands_plainly (base + next) x m s -> falls_through (base + next) ->
     eventually x86 goal (execute a s (displaced (- next) i))) ->
  proceeds last (i :: rest) x m.
Proof.
  intros Hquiet Hrule Hloaded offset s Hcode Hs.
  destruct (instructions_at_first _ _ _ _ _ _ Hloaded Hcode) as (next & Hnext & Hrest & Hdecode).
  assert (Hfetched : fetched s = Some (displaced (- next) i, base + next)).
  { unfold fetched. now destruct Hs as [-> _ ->]. }
  split.
  - unfold talks. cbn [x86 call_on argument_on]. unfold calls_linux, requested, argument.
    rewrite Hfetched, !(general_value Hs).
    destruct i; try reflexivity; [now destruct a as [[g|] [|from|] [index|] k]|now apply Hquiet].
  - intros a. cbn [x86 step_on]. unfold step. rewrite Hfetched. apply (Hrule _ _ _ Hloaded).
    + now apply (stands_at_set_pc Hs), (offset_word m).
    + intros y changed later Hproceeds Hlater Hkept. now apply (proceeds_lands _ _ _ _ _ Hrest Hproceeds).
Qed.

Ltac begin :=
  apply proceeds_step; [discriminate|]; intros a s next Hloaded Hs Hfalls; cbn [displaced execute].

Notation setting r v := (proceeds last rest (assigned x (1 + r) v) m).

(** * Moves *)

Lemma proceeds_move r y : is_plain y = true -> setting r (operand_value x y) ->
  proceeds last (MOV 64 (Direct r) y :: rest) x m.
Proof.
  intros Hplain Hnext. begin. rewrite (read_plain Hs) by assumption. apply (Hfalls _ _ _ Hnext); trivial.
  apply (stands_at_set_low Hs), Z.mod_small, (operand_word Hs).
Qed.

Lemma proceeds_from_vector r v : setting r (x (32 + 2 * v)) ->
  proceeds last (FROM_VECTOR 64 (Direct r) v :: rest) x m.
Proof.
  intros Hnext. begin. apply (Hfalls _ _ _ Hnext); trivial. apply (stands_at_set_low Hs).
  cbn [get_vector fst]. rewrite (stands_at_registers _ _ _ _ _ Hs). apply Z.mod_small, (stands_at_word Hs).
Qed.

Lemma proceeds_to_vector v r :
  proceeds last rest (assigned (assigned x (32 + 2 * v) (x (1 + r))) (33 + 2 * v) 0) m ->
  proceeds last (TO_VECTOR 64 v (Direct r) :: rest) x m.
Proof.
  intros Hnext. begin. rewrite (read_plain Hs) by reflexivity. apply (Hfalls _ _ _ Hnext); trivial.
  apply stands_at_set_register; [|reflexivity].
  apply (stands_at_set_register Hs), Z.mod_small, (stands_at_word Hs).
Qed.

Lemma proceeds_read_base g r : setting r (x (base_place g)) -> proceeds last (READ_BASE g r :: rest) x m.
Proof.
  intros Hnext. begin. apply (Hfalls _ _ _ Hnext); trivial. apply (stands_at_set_register Hs).
  unfold get_base. rewrite (stands_at_registers _ _ _ _ _ Hs). apply Z.mod_small, (stands_at_word Hs).
Qed.

Lemma proceeds_write_base g r : x (1 + r) < base_limit ->
  proceeds last rest (assigned x (base_place g) (x (1 + r))) m ->
  proceeds last (WRITE_BASE g r :: rest) x m.
Proof.
  intros Hlimit%Z.ltb_lt Hnext. begin. rewrite (general_value Hs), Hlimit.
  apply (Hfalls _ _ _ Hnext); trivial.
  apply (stands_at_set_register Hs), Z.mod_small, (stands_at_word Hs).
Qed.

Lemma proceeds_address r target : 0 <= target <= core_size -> setting r (base + target) ->
  proceeds last (LEA 64 r (Address None Relative None target) :: rest) x m.
Proof.
  intros Htarget Hnext. begin. apply (Hfalls _ _ _ Hnext); trivial. apply (stands_at_set_low Hs).
  unfold effective_address. cbn [address_origin address_index address_displacement].
  rewrite (stands_at_pc _ _ _ _ _ Hs), <- (Z.mod_small (base + target) modulus) by now apply (offset_word m).
  f_equal. lia.
Qed.

(** * Computations *)

Notation computed r v :=
  (forall f, proceeds last rest (assigned (assigned x 17 f) (1 + r) (v mod modulus)) m).

Lemma proceeds_binary op r y : match op with CMP | TEST => false | _ => is_plain y end = true ->
  computed r (fst (binary op 64 (x (1 + r)) (operand_value x y) (flags_of (x 17)))) ->
  proceeds last (BINARY op 64 (Direct r) y :: rest) x m.
Proof.
  intros Hplain Hnext. begin. rewrite !(read_plain Hs) by (now destruct op).
  unfold get_flags. rewrite (stands_at_registers _ _ _ _ _ Hs). cbn [operand_value].
  destruct (binary op _ _ _ _) as [v f].
  destruct op; try discriminate; apply (Hfalls _ _ _ (Hnext (rflags f mod modulus))); trivial.
  all: now apply (stands_at_set_low (stands_at_set_register Hs _ _ _ eq_refl)).
Qed.

Lemma proceeds_shift (leftwards : bool) r n : 0 <= n < 64 ->
  computed r (if leftwards then x (1 + r) * 2 ^ n else x (1 + r) / 2 ^ n) ->
  proceeds last (SHIFT (if leftwards then SHL else SHR) 64 (Direct r) (Immediate n) :: rest) x m.
Proof.
  intros Hn Hnext. begin. rewrite (read_plain Hs) by reflexivity. cbn [read operand_value].
  assert (Hamount : shift_amount 64 (unsigned 8 n) = n).
  { unfold shift_amount. cbn [Z.eqb Pos.eqb]. rewrite !unsigned_mod, !(Z.mod_small n); lia. }
  destruct (shift _ _ _ _ _ _) as [v f] eqn:Hshift. apply (f_equal fst) in Hshift.
  apply (Hfalls _ _ _ (Hnext (rflags f mod modulus))); trivial.
  apply (stands_at_set_low (stands_at_set_register Hs _ _ _ eq_refl)). f_equal.
  destruct leftwards; cbn [shift shifted fst] in Hshift; rewrite <- Hshift, Hamount.
  - now apply Z.shiftl_mul_pow2.
  - now apply Z.shiftr_div_pow2.
Qed.

Lemma proceeds_compare r y : is_plain y = true ->
  (forall f, carry (flags_of f) = (x (1 + r) <? operand_value x y) ->
     zero (flags_of f) = (x (1 + r) =? operand_value x y) -> proceeds last rest (assigned x 17 f) m) ->
  proceeds last (BINARY CMP 64 (Direct r) y :: rest) x m.
Proof.
  intros Hplain Hnext. begin. rewrite !(read_plain Hs) by trivial.
  destruct (compared _ _ (get_flags s) (operand_word Hs (Direct r)) (operand_word Hs y)) as [Hcarry Hzero].
  set (f := snd _) in *. rewrite <- (flags_stored f) in Hcarry, Hzero.
  apply (Hfalls _ _ _ (Hnext _ Hcarry Hzero)); trivial. now apply (stands_at_set_register Hs).
Qed.

(** * Loads and stores *)

Lemma proceeds_load size r k : let a := (x (1 + rdi) + k) mod modulus in
  size = 8 \/ size = 1 -> allows can_read m a size = true -> setting r (read_number m a size) ->
  proceeds last
    ((if size =? 8 then MOV 64 (Direct r) (beyond_rdi k) else EXTEND false 8 64 r (beyond_rdi k)) :: rest) x m.
Proof.
  intros address Hsize Hallowed Hnext.
  destruct Hsize as [-> | ->]; cbn [Z.eqb Pos.eqb]; begin; cbn [read beyond_rdi]; unfold load.
  all: change (64 / 8) with 8; change (8 / 8) with 1.
  all: rewrite (beyond_rdi_address Hs), (stands_at_memory _ _ _ _ _ Hs); fold address; rewrite Hallowed.
  all: apply (Hfalls _ _ _ Hnext); trivial; apply (stands_at_set_low Hs).
  - now apply read_number_small.
  - unfold reading. rewrite unsigned_mod, (Z.mod_small _ (2 ^ 8)); [now apply read_number_small| |easy].
    now apply (read_number_range m address 1).
Qed.

Lemma proceeds_store size r k : let a := (x (1 + rdi) + k) mod modulus in
  size = 8 \/ size = 1 -> allows can_write m a size = true ->
  proceeds last rest x (write_number m a size (x (1 + r))) ->
  proceeds last (MOV (8 * size) (beyond_rdi k) (Direct r) :: rest) x m.
Proof.
  intros address Hsize Hallowed Hnext. begin. cbn [read write beyond_rdi]. unfold store.
  rewrite (beyond_rdi_address Hs), (stands_at_memory _ _ _ _ _ Hs), (general_value Hs).
  rewrite Z.mul_comm, Z.div_mul by easy. fold address. rewrite Hallowed.
  replace (write_number _ _ _ _) with (write_number m address size (x (1 + r))).
  - apply (Hfalls _ _ _ Hnext (stands_at_set_memory Hs _)), (core_loaded_kept _ _ _ Hloaded).
    intros b Hb. split; [reflexivity|]. rewrite memory_byte_stored by lia.
    destruct (within_spec address (address + size) b) as [Hin|]; [|reflexivity].
    apply (proj1 (allows_spec _ _ _ _) Hallowed) in Hin. now rewrite Hb in Hin.
  - destruct Hsize as [-> | ->].
    + now rewrite (unsigned_64 _ : unsigned (8 * 8) _ = _), Z.mod_small by apply (stands_at_word Hs).
    + unfold write_number. f_equal. change (Z.to_nat 1) with 1%nat. cbn [bytes_of]. unfold unsigned.
      now rewrite <- Z.land_assoc.
Qed.

(** * Jumps *)

Lemma jump_lands s next target : core_loaded m base -> stands_plainly (base + next) x m s ->
  0 <= target <= core_size -> lands (base + target) x m ->
  eventually x86 goal (Running (set_pc s (state_pc s + (target + - next)))).
Proof.
  intros Hloaded Hs Htarget Hlands. rewrite (stands_at_pc _ _ _ _ _ Hs).
  replace (base + next + _) with (base + target) by lia.
  now apply (Hlands Hloaded), (stands_at_set_pc Hs), (offset_word m).
Qed.

Lemma proceeds_jump target : 0 <= target <= core_size -> lands (base + target) x m ->
  proceeds last (JMP target :: rest) x m.
Proof. intros Htarget Hlands. begin. now apply jump_lands. Qed.

Lemma proceeds_branch c target : 0 <= target <= core_size ->
  (if holds c (flags_of (x 17)) then lands (base + target) x m else proceeds last rest x m) ->
  proceeds last (JCC c target :: rest) x m.
Proof.
  intros Htarget Hnext. begin. unfold get_flags. rewrite (stands_at_registers _ _ _ _ _ Hs).
  destruct (holds c _); [now apply jump_lands|now apply (Hfalls _ _ _ Hnext)].
Qed.

Lemma proceeds_return r : lands (x (1 + r)) x m -> proceeds last (JMP_INDIRECT (Direct r) :: rest) x m.
Proof.
  intros Hlands. begin. rewrite (read_plain Hs) by reflexivity.
  apply (Hlands Hloaded), (stands_at_set_pc Hs), (stands_at_word Hs).
Qed.

Lemma proceeds_trap : goal (Crashed Breakpoint) -> proceeds last (TRAP :: rest) x m.
Proof. intros Hgoal. begin. now constructor. Qed.

(** * System calls *)

(** The call may give [result] and leave the memory [changed]. *)
Definition resumes (result : Z) (changed : memory) : Prop :=
  core_loaded changed base /\ forall u v,
  proceeds last rest
    (assigned (assigned (assigned x (1 + rcx) u) (1 + r11) v) (1 + rax) (result mod modulus)) changed.

Lemma proceeds_system c : numbered (x (1 + rax)) = Some c -> speaks (Some c) (x (1 + rdi)) = false ->
  (forall a s arg, core_loaded m base -> state_memory s = m ->
     arg 0 = x (1 + rdi) -> arg 1 = x (1 + rsi) -> arg 2 = x (1 + rdx) -> arg 3 = x (1 + r10) ->
     (forall result changed, resumes result changed ->
     eventually x86 goal (give (set_memory s changed) result)) ->
     eventually x86 goal (serve give a s (Some c) arg)) ->
  proceeds last (SYSCALL :: rest) x m.
Proof.
  intros Hnumber Hquiet Hcall. apply proceeds_step; [now rewrite Hnumber|]. intros a s next Hloaded Hs Hfalls.
  cbn [displaced execute]. unfold system_call, requested. rewrite (general_value Hs), Hnumber.
  apply Hcall; [assumption|apply Hs|apply (general_value Hs)..|]. intros result changed [Hkept Hnext].
  eapply Hfalls; [apply Hnext| |assumption]. apply stands_at_set_register; [|reflexivity].
  eapply stands_at_set_memory, stands_at_set_register; [apply (stands_at_set_register Hs)|]; reflexivity.
Qed.
End Rules.

(** * Exits *)

Lemma exit_lands x m status : x (1 + rdi) = status -> status = 70 \/ status = 71 -> goal (Exited status) ->
  lands (base + exit_label) x m.
Proof.
  intros Hstatus Hknown Hgoal.
  apply (proceeds_lands _ routines_label [MOV 64 (Direct rax) (Immediate 231); SYSCALL]);
    [now vm_compute|].
  apply proceeds_move; [reflexivity|].
  apply (proceeds_system _ _ _ _ EXIT); [reflexivity| |];
    change (assigned x _ _ (1 + rdi)) with (x (1 + rdi)); rewrite Hstatus.
  - now destruct Hknown as [-> | ->].
  - intros a s arg _ _ Hfirst _ _ _ _. cbn [serve]. rewrite Hfirst.
    destruct Hknown as [-> | ->]; now constructor.
Qed.

Lemma spent_lands x m : goal (Exited 70) -> lands (base + place_of 100) x m.
Proof.
  intros Hgoal. apply (proceeds_lands _ exit_label [MOV 64 (Direct rdi) (Immediate 70)]); [now vm_compute|].
  apply proceeds_move; [reflexivity|]. apply proceeds_end, (exit_lands _ _ 70); auto.
Qed.

Lemma refused_lands x m : goal (Exited 71) -> lands (base + refused_label) x m.
Proof.
  intros Hgoal. apply (proceeds_lands _ spent_label [MOV 64 (Direct rdi) (Immediate 71); JMP exit_label]);
    [now vm_compute|].
  apply proceeds_move; [reflexivity|]. apply proceeds_jump; [easy|]. apply (exit_lands _ _ 71); auto.
Qed.
End Steps.
