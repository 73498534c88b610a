(** The rules for ordinary instructions. *)

From Coq Require Import ZArith Bool Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Elf Spec.RiscV.Execute
  Spec.RiscV.Decode Spec.Processor Spec.RiscV.System Model.WordProof Model.MemoryProof Model.OutputProof
  Logic.Micro Logic.Heap Logic.Rules Runtime.Represents Runtime.RepresentsProof Machine.Survives
  Machine.MemoryProof Machine.RiscV.Prepare Machine.RiscV.Safe Machine.RiscV.LowerProof
  Machine.RiscV.PrepareProof Machine.Image Machine.OwnedProof Runtime.Layout.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout} {reg : regime}.

Section Steps.
  Variable e : executable.

  (** The frame of every rule: whatever [op] may lead to must go well. *)
  Lemma safe_step n pc regs h op :
    fetch (program_of e) pc = Some op ->
    match op with
    | System _ => watched = true -> speaks (numbered (regs number_register)) (regs first_argument) = false
    | _ => True
    end ->
    (forall gp a s o,
       mirrors gp regs s -> code_intact e (state_memory s) -> represents (state_memory s) gp h ->
       performs gp regs a s op o -> goes_well (survives riscv n) o) ->
    safe e (S n) pc regs h.
  Proof.
    cbn [program_of fetch]. intros Hfetch Hquiet Hstep gp s <- Hmirrors Hintact Hrep _.
    destruct (code_word e (state_pc s)) as [word|] eqn:Hword; [|discriminate].
    apply (code_intact_fetch _ _ _ _ Hintact) in Hword. split.
    - unfold admissible. rewrite talks_riscv. unfold calls_linux. rewrite Hword.
      unfold Lower.lower in Hfetch.
      destruct (decode word) as [[]|]; try reflexivity. injection Hfetch as <-.
      now rewrite !(mirrors_ordinary _ _ _ Hmirrors) in Hquiet.
    - intros a. apply (Hstep gp a s); trivial. eapply lower_sound; eassumption.
  Qed.

  Lemma safe_arrives n gp o pc regs m h :
    arrives gp o pc regs m -> code_intact e m -> represents m gp h -> safe e n pc regs h ->
    goes_well (survives riscv n) o.
  Proof. intros (s & -> & Hpc & <- & Hmirrors) Hintact Hrep Hsafe. now apply (Hsafe gp). Qed.

  (** The same, after a write to owned bytes. *)
  Lemma safe_arrives_written n gp o pc regs m later h from until byte :
    arrives gp o pc regs later -> code_intact e m -> represents m gp h ->
    owns h from until writable_cell -> same_permissions m later ->
    rewrites m later from until byte -> safe e n pc regs (write h from until byte) -> goes_well (survives riscv n) o.
  Proof.
    intros Harrives Hintact Hrep Howns Hpermissions Hrewrites.
    apply (safe_arrives _ _ _ _ _ _ _ Harrives); [|now apply (represents_write m)].
    exact (owns_keeps_code _ _ _ _ _ _ _ _ Hrep Howns Hpermissions Hrewrites Hintact).
  Qed.

  Lemma load_safe n pc regs h r sign size address next :
    fetch (program_of e) pc = Some (Load r sign size address next) ->
    let a := compute regs address mod modulus in
    owns h a (a + size) any_cell ->
    let loaded := wrap (View sign (8 * size)) (little_endian (byte_at h) a (Z.to_nat size)) in
    safe e n next (assign regs r loaded) h ->
    safe e (S n) pc regs h.
  Proof.
    intros Hfetch a Howns loaded Hsafe. apply (safe_step _ _ _ _ _ Hfetch I).
    intros gp answer s o _ Hintact Hrep Hload.
    specialize (Hload (owns_readable _ _ _ _ _ _ Hrep Howns)). fold a in Hload.
    rewrite (owns_number _ _ _ _ _ _ Hrep Howns) in Hload. eauto using safe_arrives.
  Qed.

  Lemma store_safe n pc regs h size address stored next :
    fetch (program_of e) pc = Some (Store size address stored next) ->
    let a := compute regs address mod modulus in
    owns h a (a + size) writable_cell ->
    safe e n next regs (write h a (a + size) (fun b => byte_of (compute regs stored) (b - a))) ->
    safe e (S n) pc regs h.
  Proof.
    intros Hfetch a Howns Hsafe. apply (safe_step _ _ _ _ _ Hfetch I).
    intros gp answer s o _ Hintact Hrep [Hsize Hstore]. fold a in Hstore.
    refine (safe_arrives_written _ _ _ _ _ _ _ _ _ _ _ (Hstore _) Hintact Hrep Howns _ _ Hsafe).
    - apply allows_spec. eauto using owns_writable.
    - intros b. apply permission_at_write_number.
    - intros b. now apply memory_byte_stored.
  Qed.
End Steps.
End Core.
