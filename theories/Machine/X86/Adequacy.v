(** What the logic proves of an x86-64 program holds of the file on the machine.

    A step of the machine follows at most two blocks, each of at most 64 nodes. So a state survives
    [n] steps if the rules apply 128 times as often. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Elf Spec.Processor Spec.Statement
  Spec.X86.Instruction Spec.X86.Decode Spec.X86.Registers Spec.X86.Execute Model.MemoryProof Logic.Micro
  Logic.Heap Logic.Abi Logic.Rules Logic.Derivable Logic.DerivableProof Machine.Survives
  Machine.SurvivesProof Machine.Image Machine.ImageProof Machine.OwnedProof Machine.Lazy Machine.LazyProof
  Machine.X86.Block Machine.X86.Views Machine.X86.Lower Machine.X86.Meaning Machine.X86.MeaningProof
  Machine.X86.LowerProof Machine.X86.Prepare Machine.X86.PrepareProof Machine.X86.Follows
  Machine.X86.FollowsProof Machine.X86.LinuxProof Machine.X86.SystemProof Runtime.Layout
  Runtime.Represents Runtime.X86.Code Runtime.X86.ServicesProof Runtime.X86.SetupProof.
Import ListNotations.
Local Open Scope Z_scope.

(** Else tactics would try to run these on an unknown file. *)
Local Opaque has_core decode remembered.

Section File.
Local Existing Instance Current.
Local Existing Instance unwatched.
Variable e : executable.
Hypothesis Hcore : forall m, code_intact e m -> core_loaded m (executable_entry e).
Hypothesis Hlow : 0 <= executable_entry e /\ executable_entry e + core_size < stride.

Let p := program_of e.
Let code := remembered (executable_entry e) (executable_byte e).
Let decoded := remembered (executable_entry e) (decode code).

Lemma decoded_same pc : decoded pc = decode code pc.
Proof. apply remembered_same. Qed.

Lemma intact_has_code m : code_intact e m -> has_code code m.
Proof. intros Hintact a byte. unfold code. rewrite remembered_same. now apply executable_byte_sound. Qed.

Lemma core_service_low a s : core_service p a = Some s -> a < stride.
Proof.
  intros Hoffset%service_at_offset. unfold core_size in Hlow.
  destruct s; try discriminate; injection Hoffset as Hoffset; lia.
Qed.

Lemma place_follows n pc f regs h : 0 <= pc < stride ->
  ~ uses_core p (derivable p (63 + n)) (place pc f) regs h -> derivable p (64 + n) (place pc f) regs h ->
  follows p (padded (block_of code decoded (place pc f))) (derivable p n) regs h.
Proof.
  intros Hpc. destruct (place_parts pc f Hpc) as (_ & Hfirst & _ & Hstart & _).
  apply (nodes_follow p core_service_low (remembered (executable_entry e) (nodes_at code decoded))
           (fun _ => eq_refl) _ _ _ _ _ Hstart Hfirst).
  now rewrite remembered_same.
Qed.

(** * One step

    What is derivable [count] times survives [n] steps. Then 128 more make up for one step more. *)

Section Step.
Variables (gp : Z) (n : nat).

Definition derivable_on (count : nat) : postcondition := fun address regs m =>
  exists h, holds_heap e gp m h /\ derivable p count address regs h.

Variable count : nat.
Hypothesis Hlater : forall address regs s,
  related decoded gp address regs s -> derivable_on count address regs (state_memory s) -> survives x86 n s.

Lemma core_survives address regs h s :
  related decoded gp address regs s -> holds_heap e gp (state_memory s) h ->
  uses_core p (derivable p (127 + count)) address regs h -> survives x86 (S n) s.
Proof.
  unfold uses_core, uses, Rules.called, returned.
  intros Hrelated [Hintact Hrep] (service & Hservice & Hback & Hcalled & Hnext).
  pose proof (related_mirrors _ _ _ _ _ Hrelated) as Hmirrors.
  pose proof (related_below _ _ _ _ _ Hrelated (core_service_low _ _ Hservice)) as ->.
  destruct (arguments_mirrored _ _ _ Hmirrors) as (Hx & Hy & Hz). rewrite Hx, Hy, Hz in Hcalled, Hnext.
  change (core_link (convention p)) with (whole r11) in Hback, Hnext.
  rewrite (mirrors_whole _ _ _ Hmirrors) in Hback, Hnext by easy. pose proof (mirrors_gp _ _ _ Hmirrors) as Hgp.
  apply (service_survives n s _ _ _ h (Hcore _ Hintact) (service_at_offset _ _ _ Hservice)); rewrite ?Hgp;
    [ring|exact Hrep|exact Hcalled|].
  intros later after Hpc Hkept Hbases Hevolves Hafter Hensures.
  pose proof (mirror_mirrors later regs) as Hchanged. rewrite Hbases, Hgp in Hchanged.
  apply (Hlater (state_pc later) (mirror later regs)).
  - apply related_plain; [|exact Hchanged]. rewrite Hpc. split; [apply get_register_range|exact Hback].
  - exists after. split; [exact (conj (code_intact_evolves _ _ _ Hintact Hevolves) Hafter)|].
    rewrite Hpc. apply (derivable_le _ _ (127 + count)); [lia|]. apply Hnext.
    + exact (saved_mirrored _ _ _ _ _ Hmirrors Hchanged Hkept (Hbases FS)).
    + change (result_register (convention p)) with (whole rax). now rewrite (mirrors_whole _ _ _ Hchanged).
Qed.

Lemma derivable_past_call address regs h m :
  (forall r, 0 <= regs r < modulus) -> holds_heap e gp m h -> derivable p (64 + count) address regs h ->
  ~ ~ past_call decoded (derivable_on count) address regs m.
Proof.
  intros Hrange Hholds Hderivable Hnot.
  assert (Hhere : derivable_on count address regs m).
  { exists h. split; [exact Hholds|]. revert Hderivable. apply derivable_le. lia. }
  apply Hnot. split; [exact Hhere|]. intros pc Hpc ->. exfalso.
  assert (Hinner : stride <= place pc Called) by (change (stride <= pc + 2 ^ 38); unfold stride; lia).
  apply place_follows in Hderivable; [|exact Hpc|exact (inner_no_core p core_service_low _ _ _ _ Hinner)].
  rewrite block_of_called, called_padded in Hderivable by exact Hpc.
  refine (follows_precondition p e gp _ (derivable_on count) _ _ _ _ _ (called_avoids _ _)
            Hrange Hholds Hderivable _).
  - intros a changed after later _ Hafter Hnext []. now exists after.
  - intros Hcalled. apply Hnot. split; [exact Hhere|]. intros same _ Hsame%Z.add_cancel_r. now rewrite <- Hsame.
Qed.

Lemma advances_survives s : advances decoded gp (derivable_on count) s -> survives x86 (S n) s.
Proof.
  assert (Hsteps : forall (good : state -> Prop) s, (forall later, good later -> survives x86 n later) ->
                     steps_to good s -> survives x86 (S n) s).
  { intros good now Hgood [_ Hstep]. apply survives_step; [discriminate|]. intros a. cbn [x86 step_on].
    destruct (Hstep a) as (later & -> & _ & Hlast). exact (Hgood _ Hlast). }
  assert (Harrived : forall later, arrived decoded gp (derivable_on count) later -> survives x86 n later).
  { intros later (address & regs & Hrelated & Hpost). exact (Hlater _ _ _ Hrelated Hpost). }
  apply Hsteps. intros later [Hnow|Hsoon]; [now apply Harrived|].
  apply survives_sooner. exact (Hsteps _ _ Harrived Hsoon).
Qed.

Lemma block_survives address regs h s :
  related decoded gp address regs s -> holds_heap e gp (state_memory s) h ->
  follows p (block_of code decoded address) (derivable p (64 + count)) regs h -> survives x86 (S n) s.
Proof.
  intros Hrelated Hholds Hfollows. pose proof (intact_has_code _ (proj1 Hholds)) as Hcode.
  pose proof Hrelated as [Hpc Hmirrors (f & Haddress & _)].
  destruct (block_at_cases code decoded (unsigned 32 address)
              (phase_of (unsigned 32 address) (Z.shiftr address 38)))
    as [Hplain|(next & narrow & is_awaited & Hdecoded & Hnarrow & Hblock)].
  - apply survives_stable. intros Hnot.
    apply (follows_precondition p e gp _ _ derivable_past_call _ _ _ _ Hplain
             (mirrors_range _ _ _ Hmirrors) Hholds Hfollows).
    intros Hblock. apply Hnot, advances_survives. eapply block_sound; [exact decoded_same|eassumption..].
  - unfold block_of in Hfollows. rewrite Hblock in Hfollows.
    rewrite Haddress, (proj1 (place_parts _ f Hpc)) in Hdecoded, Hfollows.
    apply survives_step; [discriminate|]. intros a. cbn [x86 step_on]. unfold step.
    rewrite (fetched_sound code s SYSCALL next Hcode) by now rewrite <- decoded_same.
    refine (system_block_goes_well p e gp _ eq_refl (survives_stable n) decoded _ _ _ _ _ _ a
              Hdecoded Hholds _ Hnarrow _ Hmirrors Hfollows).
    intros onwards changed after later Hthere Hafter Hnext. apply (Hlater _ _ _ Hthere). exists after.
    split; [exact Hafter|]. revert Hnext. apply derivable_le. lia.
Qed.

Lemma step_survives address regs s :
  related decoded gp address regs s -> derivable_on (128 + count) address regs (state_memory s) ->
  survives x86 (S n) s.
Proof.
  intros Hrelated (h & Hholds & Hderivable). apply survives_stable. intros Hnot.
  pose proof Hrelated as [Hpc Hmirrors (f & -> & _)].
  apply (place_follows (64 + count)) in Hderivable;
    [|exact Hpc|intros Huses; exact (Hnot (core_survives _ _ _ _ Hrelated Hholds Huses))].
  destruct (padded_cases (block_of code decoded (place (state_pc s) f))) as [Hblock|Hblock];
    rewrite Hblock in Hderivable.
  - exact (Hnot (block_survives _ _ _ _ Hrelated Hholds Hderivable)).
  - apply (Hderivable (represents_formed _ _ _ _ (proj2 Hholds) (mirrors_range _ _ _ Hmirrors))). intros Hrest.
    refine (Hnot (block_survives _ _ _ _ _ Hholds Hrest)). apply related_scratch, Hrelated.
Qed.
End Step.

(** * All steps *)

Theorem derivable_survives gp n : forall address regs s,
  related decoded gp address regs s -> derivable_on gp (n * 128) address regs (state_memory s) ->
  survives x86 n s.
Proof.
  induction n as [|n IH]; [constructor|]. rewrite Nat.mul_succ_l, Nat.add_comm. exact (step_survives gp n _ IH).
Qed.
End File.

Theorem prepared_survives e p registers other input n :
  well_loaded e -> prepared e = Some p -> provably_safe p ->
  @survives unwatched x86 n (start_state e registers other input).
Proof.
  unfold prepared. intros Hloaded. destruct (has_core e) eqn:Hcore; [|discriminate].
  destruct (forallb _ _) eqn:Hshadows; [intros [= <-] Hprovable|discriminate].
  pose proof (fun m => has_core_loaded e m Hcore Hshadows) as Hruntime. clear Hcore.
  pose proof (map_segments_intact e other Hloaded) as Hintact.
  assert (Hlow : 0 <= executable_entry e /\ executable_entry e + core_size < stride).
  { pose proof (core_bounds _ _ (Hruntime _ Hintact)) as Hbounds. unfold image_end, stride in *. lia. }
  apply setup_survives with (base := executable_entry e) (p := program_of e).
  - exact (Hruntime _ Hintact).
  - reflexivity.
  - intros r a. exact (regions_loaded _ _ r a Hloaded Hshadows).
  - intros later top h Hpc Hkept Hrep Hinitial. pose proof (mirror_mirrors later (fun _ => 0)) as Hmirrors.
    apply (derivable_survives e Hruntime Hlow (get_base later GS) n (state_pc later)
             (mirror later (fun _ => 0))).
    + apply related_plain; [|exact Hmirrors]. rewrite Hpc. unfold core_size in *. lia.
    + exists h. split; [split; [|exact Hrep]|].
      * apply (code_intact_later _ _ _ Hintact). intros a Hcode. apply Hkept.
        cbn [start_state state_memory]. now rewrite Hcode.
      * rewrite Hpc. apply (Hprovable _ (derivable_rules _) _ top), Hinitial.
        now apply (mirrors_whole _ _ _ Hmirrors rsp).
Qed.
