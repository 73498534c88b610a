(** Each action of the core is what the model of RISC-V does at that offset. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode
  Spec.RiscV.Arithmetic Spec.State Spec.Linux Spec.RiscV.Execute Spec.Output Spec.RiscV.System
  Model.WordProof Model.MemoryProof Logic.Micro Machine.NumberProof Machine.MemoryProof Runtime.Code
  Runtime.Represents Runtime.RepresentsProof Runtime.Action Runtime.Layout Runtime.LayoutProof
  Runtime.HostProof.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout}.

Lemma core_loaded_kept m later base : core_loaded m base ->
  (forall a, permission_at m a = Some ReadExecute ->
     permission_at later a = permission_at m a /\ memory_byte later a = memory_byte m a) ->
  core_loaded later base.
Proof.
  intros [Haligned Hbounds Hexecutable Hcontents] Hkept. split; try assumption.
  - intros a Ha%Hexecutable. now destruct (Hkept a Ha) as [-> _].
  - intros i word Hword. rewrite <- (Hcontents i word Hword). apply read_number_ext. intros a Ha.
    assert (Hi : (i < length core_words)%nat) by (apply nth_error_Some; congruence).
    assert (Hsize : 4 * Z.of_nat (length core_words) = core_size) by reflexivity.
    apply Hkept, Hexecutable. lia.
Qed.

Lemma core_loaded_evolves m later base :
  core_loaded m base -> evolves m later -> core_loaded later base.
Proof.
  intros Hloaded [Hsame Hkept]. apply (core_loaded_kept _ _ _ Hloaded). intros a Ha.
  split; [apply Hsame|apply Hkept; now rewrite Ha].
Qed.

Lemma instruction_at_sound s base offset i :
  core_loaded (state_memory s) base -> state_pc s = base + offset ->
  instruction_at offset = Some i ->
  0 <= offset < core_size /\ exists w, fetch_word (state_memory s) (state_pc s) = Some w /\ decode w = Some i.
Proof.
  intros [Haligned _ Hexecutable Hcontents] Hpc. unfold instruction_at.
  destruct (Z.leb_spec 0 offset) as [Hlow|], (Z.eqb_spec (offset mod 4) 0) as [Hfour|];
    try discriminate.
  cbn [andb]. destruct nth_error as [word|] eqn:Hword; [|discriminate]. intros Hdecode.
  assert (Hend : offset + 4 <= core_size).
  { assert (Hi : (Z.to_nat (offset / 4) < length core_words)%nat)
      by (apply nth_error_Some; congruence).
    assert (Hsize : 4 * Z.of_nat (length core_words) = core_size) by reflexivity. arith. }
  apply Hcontents in Hword.
  replace (4 * Z.of_nat (Z.to_nat (offset / 4))) with offset in Hword by arith.
  split; [lia|]. exists word. rewrite Hpc, fetch_word_executable, Hword; [easy|arith|].
  intros b Hb. apply Hexecutable. lia.
Qed.

Lemma unsigned_register s r : unsigned 64 (get_register s r) = get_register s r.
Proof. rewrite unsigned_64. apply Z.mod_small, get_register_range. Qed.

Lemma formula_of_mask_sound x a mask f :
  formula_of_mask a mask = Some f -> Z.land (x a) mask = evaluate x f.
Proof.
  unfold formula_of_mask.
  generalize (Z.log2_nonneg (mask + 1)), (Z.log2_nonneg (- mask)).
  generalize (Z.log2 (mask + 1)), (Z.log2 (- mask)). intros low high Hlow Hhigh.
  destruct (Z.eqb_spec mask (Z.ones low)) as [->|_].
  - intros [= <-]. now apply Z.land_ones.
  - destruct (Z.eqb_spec mask (Z.lnot (Z.ones high))) as [->|_]; [|discriminate]. intros [= <-].
    now apply clear_low_bits.
Qed.

Lemma formula_of_immediate_sound s op a k f : formula_of_immediate op a k = Some f ->
  calculate 64 op (get_register s a) k mod modulus = evaluate (get_register s) f mod modulus.
Proof.
  assert (Hamount : 0 <= Z.land k 63) by (apply Z.land_nonneg; now right).
  destruct op; try discriminate; cbn [formula_of_immediate calculate].
  - intros [= <-]. destruct (Z.eqb_spec a 0) as [->|_]; [symmetry; now apply Z.mod_mod|].
    destruct (Z.eqb_spec k 0) as [->|_]; [now rewrite Z.add_0_r|reflexivity].
  - intros [= <-]. now rewrite unsigned_register, Z.shiftl_mul_pow2.
  - intros [= <-]. now rewrite unsigned_register, Z.shiftr_div_pow2.
  - intros Hmask. now rewrite (formula_of_mask_sound _ _ _ _ Hmask).
Qed.

Lemma formula_of_registers_sound s op a b f : formula_of_registers op a b = Some f ->
  calculate 64 op (get_register s a) (get_register s b) = evaluate (get_register s) f.
Proof.
  destruct op; try discriminate; intros [= <-]; cbn [calculate evaluate];
    now rewrite ?unsigned_register.
Qed.

(** What a step from [s] gives, when the action there is [act]. *)
Definition performs (a : answer) (s : state) (base : Z) (act : action) (o : outcome) : Prop :=
  let x := get_register s in
  let m := state_memory s in
  match act with
  | Compute rd f =>
      exists v, v mod modulus = evaluate x f mod modulus /\ o = advance (set_register s rd v)
  | Get size rd p k =>
      let address := unsigned 64 (x p + k) in
      allows can_read m address size = true ->
      exists v, v mod modulus = read_number m address size /\ o = advance (set_register s rd v)
  | Put size p source k => 0 < size /\ o = execute_store s size (unsigned 64 (x p + k)) (x source)
  | Branch c p q target =>
      branch_taken c (x p) (x q) /\ o = Running (set_pc s (base + target))
      \/ branch_passed c (x p) (x q) /\ o = advance s
  | Goto target => o = jump_and_link s 0 (base + target)
  | Call rd target => o = jump_and_link s rd (base + target)
  | Return p => x p mod 2 = 0 -> o = jump_and_link s 0 (x p)
  | SystemCall => o = system_call a s
  | Trap => o = Crashed Breakpoint
  end.

Lemma taken_sound c x y : if taken c x y then branch_taken c x y else branch_passed c x y.
Proof.
  destruct c; cbn [taken branch_taken branch_passed].
  - now destruct (Z.eqb_spec x y).
  - now destruct (Z.eqb_spec x y).
  - now destruct Z.ltb.
  - now destruct Z.ltb.
  - now destruct (Z.ltb_spec x y).
  - now destruct (Z.ltb_spec x y).
Qed.

Lemma clear_low_bit x : x mod 2 = 0 -> Z.land (x + 0) (-2) = x.
Proof.
  intros Heven. rewrite Z.add_0_r,
    (formula_of_mask_sound (fun _ => x) 0 (-2) (RoundDown 0 2) eq_refl).
  cbn [evaluate]. arith.
Qed.

Lemma action_of_sound a s base offset i act : state_pc s = base + offset ->
  action_of offset i = Some act -> performs a s base act (execute a s i).
Proof.
  intros Hpc.
  destruct i as [rd k| |rd k|rd p k|c p q k|sign size rd p k|size p source k|width op rd p k
                |width op rd p q| | | | | |]; try discriminate; cbn [action_of execute];
    rewrite ?Hpc, <- ?Z.add_assoc.
  - intros [= <-]. now exists k.
  - intros [= <-]. now destruct (Z.eqb_spec rd 0) as [->|].
  - destruct (Z.eqb_spec rd 0) as [->|], (Z.eqb_spec k 0) as [->|]; try discriminate.
    intros [= <-] Heven. now rewrite clear_low_bit.
  - intros [= <-]. pose proof (taken_sound c (get_register s p) (get_register s q)).
    destruct taken; [now left|now right].
  - destruct andb eqn:Hsize; [|discriminate]. intros [= <-] Hallows.
    unfold execute_load, effective_address. rewrite Hallows. eexists. split; [|reflexivity].
    apply andb_prop in Hsize as [Hlow%Z.ltb_lt Hhigh]. destruct sign.
    + apply Z.eqb_eq in Hhigh as ->. now rewrite sign_extend_64, read_number_small.
    + apply Z.leb_le in Hhigh. now apply read_number_small.
  - destruct (Z.ltb_spec 0 size); [|discriminate]. now intros [= <-].
  - destruct (Z.eqb_spec width 64) as [->|]; [|discriminate].
    destruct formula_of_immediate as [f|] eqn:Hf; [|discriminate]. intros [= <-].
    eexists. split; [|reflexivity]. rewrite sign_extend_64. now apply formula_of_immediate_sound.
  - destruct (Z.eqb_spec width 64) as [->|]; [|discriminate].
    destruct formula_of_registers as [f|] eqn:Hf; [|discriminate]. intros [= <-].
    eexists. split; [|reflexivity].
    now rewrite sign_extend_64, (formula_of_registers_sound _ _ _ _ _ Hf).
  - now intros [= <-].
  - now intros [= <-].
Qed.

(** The next step is the action [act]. *)
Definition acts (s : state) (base : Z) (act : action) : Prop :=
  calls_linux s = match act with SystemCall => true | _ => false end
  /\ forall a, performs a s base act (step a s).

Lemma fetched_acts s base offset w i act : state_pc s = base + offset ->
  fetch_word (state_memory s) (state_pc s) = Some w -> decode w = Some i ->
  action_of offset i = Some act -> acts s base act.
Proof.
  unfold acts, calls_linux, step. intros Hpc -> -> Hact. split; [|eauto using action_of_sound].
  revert Hact. destruct i; cbn [action_of]; unfold option_map;
    repeat match goal with
           | |- context [if ?x then _ else _] => destruct x
           | |- match ?x with _ => _ end = _ -> _ => destruct x
           end; now intros [= <-].
Qed.

Theorem action_at_sound s base offset act next :
  core_loaded (state_memory s) base -> state_pc s = base + offset ->
  action_at offset = Some (act, next) ->
  next = offset + 4 /\ 0 <= offset < core_size /\ acts s base act.
Proof.
  intros Hloaded Hpc. unfold action_at. destruct instruction_at as [i|] eqn:Hi; [|discriminate].
  destruct action_of as [found|] eqn:Hact; [|discriminate]. intros [= -> <-].
  destruct (instruction_at_sound s base offset i Hloaded Hpc Hi) as (Hoffset & w & Hfetch & Hdecode).
  eauto using fetched_acts.
Qed.
End Core.
