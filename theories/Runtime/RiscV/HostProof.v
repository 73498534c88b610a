(** RISC-V hosts the core as it stands: each action is one instruction, and each register is its own home. *)

From Coq Require Import ZArith Bool Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.RiscV.Execute Spec.Processor
  Model.WordProof Model.MemoryProof Model.OutputProof Logic.Micro Machine.NumberProof
  Runtime.Layout Runtime.Code Runtime.RepresentsProof Runtime.Action Runtime.Host Runtime.HostProof
  Runtime.RiscV.ActionProof.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout}.

Lemma in_core_word m base target : core_loaded m base -> in_core target -> word (base + target).
Proof.
  unfold in_core. intros [_ Hbounds _ _]. unfold image_end in Hbounds.
  destruct (within_spec 0 (core_size + 1) target); [lia|discriminate].
Qed.

Lemma action_progresses goal base offset act next x m s :
  core_loaded m base -> offered_action true offset = Some (act, next) ->
  stands_plainly (base + offset) x m s ->
  demands (fun offset => base + offset) (fun a => a mod 2 = 0) x m act next
    (fun pc y changed => forall later,
       stands_plainly pc y changed later -> eventually riscv goal (Running later))
    (goal (Crashed Breakpoint)) ->
  progresses riscv goal s.
Proof.
  unfold offered_action. rewrite orb_true_r. intros Hloaded Hact Hs Hdemands.
  pose proof Hs as [Hpc Hregisters <-].
  destruct (action_at_sound s _ _ _ _ Hloaded Hpc Hact) as (Hnext & Hoffset & Hcalls & Hperforms).
  split; [rewrite talks_riscv, Hcalls; now destruct act|]. intros a. specialize (Hperforms a).
  cbn [riscv step_on]. revert Hperforms. generalize (step a s). intros o.
  assert (Hfollowing : state_pc s + 4 = base + next) by lia.
  assert (Hword : word (base + next)).
  { destruct Hloaded as [_ Hbounds _ _]. unfold image_end in Hbounds. lia. }
  pose proof (fun target => in_core_word _ _ target Hloaded) as Htargets.
  assert (Hadvance : forall y changed later, stands_plainly (base + offset) y changed later ->
            stands_plainly (base + next) y changed (set_pc later (state_pc later + 4))).
  { intros y changed later Hlater. rewrite (stands_at_pc _ _ _ _ _ Hlater), <- Hpc, Hfollowing.
    now apply (stands_at_set_pc Hlater). }
  destruct act as [rd f|size rd p k|size p source k|test p q target|target|rd target|p| |];
    cbn [performs demands] in *; rewrite ?unsigned_64, ?Hregisters.
  - intros (raw & Hraw & ->). apply Hdemands, Hadvance, (stands_at_set_register Hs). rewrite Hraw.
    destruct f; cbn [evaluate]; now rewrite ?Hregisters.
  - destruct Hdemands as [Hallowed Hpost]. intros Hperforms.
    destruct (Hperforms Hallowed) as (raw & Hraw & ->).
    now apply Hpost, Hadvance, (stands_at_set_register Hs).
  - destruct Hdemands as [Hallowed Hpost]. intros [Hsize ->]. unfold execute_store. rewrite Hallowed.
    apply (Hpost Hsize), Hadvance, (stands_at_set_memory Hs).
  - destruct Hdemands as (Htarget & Htaken & Hpassed). intros [[Htest ->]|[Htest ->]].
    + now apply (Htaken Htest), (stands_at_set_pc Hs), Htargets.
    + now apply (Hpassed Htest), Hadvance.
  - intros ->. now apply Hdemands, (stands_at_set_pc (stands_at_discard Hs _)), Htargets.
  - intros ->. apply Hdemands. eapply stands_at_set_pc; [|now apply Htargets].
    apply (stands_at_set_register Hs). rewrite Hfollowing. now apply Z.mod_small.
  - intros Hperforms. rewrite Hperforms by apply Hdemands.
    apply Hdemands, (stands_at_set_pc (stands_at_discard Hs _)), (stands_at_word Hs).
  - easy.
  - intros ->. now constructor.
Qed.

Lemma inner_even m base offset : core_loaded m base -> offset mod 2 = 0 -> (base + offset) mod 2 = 0.
Proof. intros [Haligned _ _ _]. arith. Qed.

Lemma entry_progresses goal base sv entry s :
  core_loaded (state_memory s) base -> service_offset sv = Some entry -> state_pc s = base + entry ->
  (forall offset later, service_offset sv = Some offset ->
     stands_plainly (base + offset) (fun i => get_register s i) (state_memory s) later ->
     progresses riscv goal later) ->
  progresses riscv goal s.
Proof. intros _ Hentry Hpc Hlater. now apply (Hlater entry s Hentry). Qed.

#[global] Instance on_riscv : host := {|
  host_processor := riscv;
  hosts_setup := true;
  holds_core := core_loaded;
  place offset := offset;
  entry_of := service_offset;
  home i := i;
  passed_in i := i;
  returnable a := a mod 2 = 0;
  passed_zero := eq_refl;
  holds_core_kept := core_loaded_kept;
  place_returnable := inner_even;
  host_enters := entry_progresses;
  host_realises := action_progresses
|}.
End Core.
