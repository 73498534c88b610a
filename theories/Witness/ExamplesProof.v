(** A run that the kernel has computed is one that the statement asks for. *)

From Coq Require Import ZArith Bool List Lia FMapPositive.
From Crashproof Require Import Spec.Word Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode Spec.State
  Spec.RiscV.Execute Spec.Elf Spec.Output Spec.Specification Spec.Conformance Spec.Processor
  Model.WordProof Model.MemoryProof Model.OutputProof Witness.Run Witness.Examples.
Import ListNotations.
Local Open Scope Z_scope.

(** * Only a system call changes what is fetched *)

Definition keeps_code (m later : memory) : Prop :=
  forall pc i, instruction_at m pc = Some i -> instruction_at later pc = Some i.

Lemma store_keeps_code m a size x : allows can_write m a size = true -> keeps_code m (write_number m a size x).
Proof.
  intros Hwritable pc i. unfold instruction_at, fetch_word.
  change (allows can_execute (write_number m a size x)) with (allows can_execute m).
  destruct (_ && _) eqn:Hfetches; [|discriminate]. apply andb_prop in Hfetches as [_ Hcode].
  rewrite allows_spec in Hwritable, Hcode.
  assert (Hsame : forall b, pc <= b < pc + 4 -> memory_byte (write_number m a size x) b = memory_byte m b).
  { intros b Hb%Hcode. unfold write_number. rewrite memory_byte_write_bytes, bytes_of_length.
    destruct (within_spec a (a + Z.of_nat (Z.to_nat size)) b); [|reflexivity].
    specialize (Hwritable b ltac:(lia)). now destruct (permission_at m b) as [[]|]. }
  unfold read_number. change (Z.to_nat 4) with 4%nat. cbn [number_at]. now rewrite !Hsame by lia.
Qed.

Lemma execute_keeps_code a s i next : i <> ECALL -> execute a s i = Running next ->
  keeps_code (state_memory s) (state_memory next).
Proof.
  intros Hplain. destruct i; try congruence; cbn [execute];
    unfold if_aligned, execute_sc, execute_amo, execute_load, execute_store; cbv zeta;
    repeat match goal with |- (if ?x then _ else _) = _ -> _ => destruct x eqn:? end;
    intros [= <-]; first [exact (fun _ _ same => same)|apply store_keeps_code; assumption].
Qed.

(** * Runs *)

Definition is_right (known : decoded) (m : memory) : Prop :=
  forall pc i, PositiveMap.find (table_key pc) known = Some i -> i <> ECALL /\ instruction_at m pc = Some i.

Lemma empty_is_right m : is_right (PositiveMap.empty _) m.
Proof. intros pc i. now rewrite PositiveMap.gempty. Qed.

Definition leads (s : state) (said : list Z) (p : progress) : Prop :=
  match p with
  | Going known later all => is_right known (state_memory later) /\ exists more, all = said ++ more
      /\ forall output rest, succeeds riscv later output rest -> succeeds riscv s (more ++ output) rest
  | Succeeded all rest => exists more, all = said ++ more /\ succeeds riscv s more rest
  | Stopped => True
  end.

Lemma plain_step_leads known s said i : is_right known (state_memory s) ->
  PositiveMap.find (table_key (state_pc s)) known = Some i -> leads s said (plain_step known s said i).
Proof.
  intros Hright [Hplain Hfetched]%Hright. unfold plain_step.
  destruct (execute 0 s i) as [next| |] eqn:Hexecutes; try exact I. split.
  - intros pc other [Hother Hthere]%Hright. split; [exact Hother|].
    exact (execute_keeps_code _ _ _ _ Hplain Hexecutes _ _ Hthere).
  - assert (Hstep : step 0 s = Running next /\ talks riscv s = false).
    { revert Hfetched. rewrite talks_riscv. unfold instruction_at, step, calls_linux.
      destruct fetch_word; [|discriminate].
      intros ->. split; [exact Hexecutes|]. destruct i; reflexivity || congruence. }
    exists []. split; [now rewrite app_nil_r|]. intros output rest.
    rewrite <- (quiet_emitted riscv 0 s (proj2 Hstep)). apply succeeds_later, Hstep.
Qed.

Lemma system_step_leads s said : leads s said (system_step s said).
Proof.
  unfold system_step. destruct (step (obliging riscv s) s) as [next|[| |]|] eqn:Hstep; try exact I.
  - split; [apply empty_is_right|eauto using (succeeds_later riscv)].
  - exists []. rewrite app_nil_r. eauto using (succeeds_now riscv).
Qed.

Lemma one_step_leads known s said : is_right known (state_memory s) -> leads s said (one_step known s said).
Proof.
  intros Hright. unfold one_step. destruct (PositiveMap.find _ known) eqn:Hknown; [now apply plain_step_leads|].
  destruct (instruction_at _ _) as [i|] eqn:Hfetched; [|apply system_step_leads].
  assert (Hadded : i <> ECALL -> leads s said (plain_step (PositiveMap.add (table_key (state_pc s)) i known) s said i)).
  { intros Hplain. apply plain_step_leads; [|apply PositiveMap.gss]. intros pc other.
    destruct (Z.eq_dec pc (state_pc s)) as [->|Hother].
    - rewrite PositiveMap.gss. intros [= <-]. now split.
    - rewrite PositiveMap.gso; [apply Hright|]. destruct pc, (state_pc s); cbn; congruence. }
  destruct i; try apply system_step_leads; apply Hadded; discriminate.
Qed.

Lemma listen_leads depth : forall known s said,
  is_right known (state_memory s) -> leads s said (listen depth known s said).
Proof.
  induction depth as [|depth IH]; intros known s said Hright; cbn [listen]; [now apply one_step_leads|].
  pose proof (IH known s said Hright) as Hfirst.
  destruct (listen depth known s said) as [more middle half| |]; try exact Hfirst.
  destruct Hfirst as (Hstill & first & -> & Hfirst). pose proof (IH more middle (said ++ first) Hstill) as Hsecond.
  destruct (listen depth more middle _); [| |exact I].
  - destruct Hsecond as (Hlast & second & -> & Hsecond). split; [exact Hlast|]. exists (first ++ second).
    split; [now rewrite app_assoc|]. intros output rest Hlater. rewrite <- app_assoc. auto.
  - destruct Hsecond as (second & -> & Hsecond). exists (first ++ second). rewrite app_assoc. auto.
Qed.

Theorem passes_examples_sound spec elf :
  passes_examples spec elf = true -> exists e, load_elf elf = Some e /\ gives_examples spec e.
Proof.
  unfold passes_examples. destruct (load_elf elf) as [e|]; [|discriminate].
  destruct (_ =? EM_X86_64) eqn:Hmachine; [discriminate|].
  intros [([input [data|]] & Hin & Haccepted)%existsb_exists Hall]%andb_prop; [|discriminate].
  exists e. split; [reflexivity|]. split; [now exists input, data|].
  unfold processor_of. rewrite Hmachine.
  intros other r Hgives%(proj1 (forallb_forall _ _) Hall). revert Hgives. unfold gives. cbn [fst snd].
  generalize longest_run. intros depth.
  pose proof (listen_leads depth _ (bare_start e other) [] (empty_is_right _)) as Hrun.
  destruct (listen depth _ _ _) as [|said [|]|]; try discriminate.
  destruct (list_eq_dec _ _ _) as [<-|]; [|discriminate]. now destruct Hrun as (more & -> & Hrun).
Qed.
