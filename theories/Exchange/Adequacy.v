(** What the logic proves of a program in a dialogue holds of the file on the machine.

    The core's set-up is silent. The exchange then reads the input, and ordinary code is silent
    again until it calls the exchange with a reply that the specification allows. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode Spec.State
  Spec.Elf Spec.Statement Spec.Output Spec.Specification Spec.Conformance Spec.Processor Model.WordProof
  Model.MemoryProof Model.OutputProof Logic.Micro Logic.Heap Logic.HeapProof Logic.Separation
  Logic.SeparationProof Logic.Services Logic.Rules Logic.Dialogue Machine.Survives Machine.SurvivesProof
  Machine.RiscV.Prepare Machine.RiscV.Safe Machine.RiscV.PrepareProof Machine.RiscV.RulesProof Machine.Image
  Machine.ImageProof Machine.SystemProof Machine.OwnedProof Runtime.Code Runtime.Layout Runtime.Represents
  Runtime.RepresentsProof Runtime.Action Runtime.RiscV.ActionProof Runtime.Runs Runtime.SetupProof
  Runtime.RiscV.SetupProof Exchange.Code Exchange.Ends Exchange.EndsProof Exchange.StepsProof
  Exchange.ReadProof Exchange.WriteProof.
Import ListNotations.
Local Open Scope Z_scope.

(** Else tactics would try to run these on an unknown file. *)
Local Opaque has_runtime has_code decode.

Section Dialogue.
Context (spec : specification) (e : executable) (inbox : Z).
Local Existing Instance Current.
Hypothesis Hruntime : has_runtime e = true.
Hypothesis Hinbox : inbox_of e = Some inbox.
Let p := answering_program e inbox.

Lemma inbox_found :
  (exists w, code_word e (exchange_start e) = Some w /\ decode w = Some (LUI 8 inbox))
  /\ has_code e (exchange_start e + 4) exchange_words = true
  /\ exists r, In r (regions (program_of e)) /\ region_writable r = true
       /\ 0 <= region_start r <= inbox /\ inbox + 0x4000000 <= region_stop r <= 0x40000000.
Proof.
  revert Hinbox. unfold inbox_of. destruct code_word as [w|]; [|discriminate]. cbn [option_map].
  destruct (decode w) as [[rd found| | | | | | | | | | | | | |]|] eqn:Hdecode; try discriminate.
  destruct (_ && _) eqn:Hall; [intros [= ->]|discriminate].
  apply andb_prop in Hall as [[->%Z.eqb_eq Hcode]%andb_prop (r & Hr & Hholds)%existsb_exists].
  split; [exact (ex_intro _ w (conj eq_refl Hdecode))|]. split; [exact Hcode|]. exists r. split; [exact Hr|].
  apply andb_prop in Hholds as [[Hwritable Hlow%Z.leb_le]%andb_prop Hhigh%Z.leb_le].
  apply in_map_iff in Hr as (g & <- & Hg%(has_runtime_shadow _ _ Hruntime)).
  cbn [region_of region_start region_stop] in *. unfold image_start, image_end, inbox_size in *.
  split; [exact Hwritable|lia].
Qed.

Lemma setting_at s : code_intact e (state_memory s) ->
  exists c, format c = spec /\ file c = e /\ others c = get_register s.
Proof.
  intros [_ Hbounds _ _]%(has_runtime_loaded _ _ Hruntime).
  assert (Hstart : 0 <= exchange_start e <= 0x40000000)
    by (unfold exchange_start, image_end, core_size in *; lia).
  now exists (Setting spec e (get_register s) Hstart (proj1 (proj2 inbox_found))).
Qed.

Lemma stands_at c offset names s :
  others c = get_register s -> code_intact (file c) (state_memory s) ->
  state_pc s = exchange_start (file c) + offset ->
  stands c offset (map (fun i => (i, get_register s i)) names) (state_memory s) (state_input s) s.
Proof.
  intros Hothers Hintact Hpc. split; trivial. intros i. rewrite Hothers. unfold listed.
  destruct (Z.eqb_spec i 0) as [->|_]; [reflexivity|].
  induction names as [|j names IH]; cbn [map find_listed]; [reflexivity|].
  now destruct (Z.eqb_spec i j) as [->|].
Qed.

(** * Replies *)

Lemma spelled_bytes m gp h start count data origin :
  represents m gp h -> spells h start count data origin -> 0 <= count ->
  count <= 2 ^ 56 /\ allows can_read m (start mod modulus) count = true
  /\ bytes_at m (start mod modulus) count = digits data (start - origin) count.
Proof.
  intros Hrep Hspells Hcount. destruct (Z.eq_dec count 0) as [->|Hsome].
  { repeat split; [easy|]. apply allows_spec. lia. }
  destruct (Hspells start) as (first & Hfirst%(represents_well_formed _ _ _ _ _ Hrep) & _); [lia|].
  destruct (Hspells (start + count - 1)) as (last & Hlast%(represents_well_formed _ _ _ _ _ Hrep) & _); [lia|].
  unfold highest_address in *. rewrite Z.mod_small by (unfold modulus; lia).
  split; [lia|]. split; [exact (owns_readable _ _ _ _ _ _ Hrep Hspells)|].
  apply elements_ext. intros i Hi. destruct (Hspells (start + i)) as (c & Hc & Hvalue); [lia|].
  rewrite (proj1 (represents_cell _ _ _ _ _ Hrep Hc)), Hvalue. f_equal. lia.
Qed.

Lemma replies_safe taken contents size d :
  digits contents 0 size = map (fun b => b mod 256) taken -> answering p = Some d ->
  reply_rules d (specified spec) contents size (@safe _ (watching spec taken) e).
Proof.
  intros Htaken [= <-]. split; cbn [accept_at refuse_at may_accept may_refuse specified]; rewrite Htaken.
  - intros n regs h start count data origin Hstart Hsize Hspells [Hcount Hallowed].
    intros gp s Hpc Hmirrors Hintact Hrep. apply survives_settled.
    rewrite (mirrors_ordinary _ _ _ Hmirrors) in Hstart, Hsize by easy.
    destruct (spelled_bytes _ _ _ _ _ _ _ Hrep Hspells Hcount) as (Hsmall & Hreadable & Hbytes).
    rewrite Z.mod_small in Hsize by (unfold modulus; lia). rewrite <- Hbytes, <- Hstart, <- Hsize in *.
    destruct (setting_at s Hintact) as (c & <- & Hfile & Hothers). rewrite <- Hfile in Hintact, Hpc.
    refine (accepting_goes c _ _ _ _ _ _ _ _ _ Hintact _ _ _ _ s
              (stands_at c _ [10; 11; 12; 17; 5; 6] s Hothers Hintact Hpc)); auto. apply get_register_range.
  - intros n regs h Hallowed gp s Hpc _ Hintact _. apply survives_settled.
    destruct (setting_at s Hintact) as (c & <- & Hfile & Hothers). rewrite <- Hfile in Hintact, Hpc.
    exact (refusing_goes c _ _ _ _ _ _ _ _ _ Hintact Hallowed s
             (stands_at c _ [10; 11; 12; 17; 5; 6] s Hothers Hintact Hpc)).
Qed.

(** * The input *)

Lemma inbox_owned top regs h : initial (program_of e) top regs h ->
  owns h inbox (inbox + 0x4000000) (fun _ c => writable c = true /\ addressable c = true).
Proof.
  intros Hinitial a Ha. destruct inbox_found as (_ & _ & r & Hr & Hwritable & Hbounds).
  destruct (initial_regions _ _ _ _ Hinitial r Hr a) as (c & Hc & ->); [lia|]. eauto.
Qed.

Lemma received_starts top regs h size byte :
  initial (program_of e) top regs h -> regs size_register = size -> 0 <= size <= 0x4000000 ->
  (forall a, 0 <= byte a < 256) ->
  starts p (little_endian byte inbox (Z.to_nat size)) size top regs (write h inbox (inbox + size) byte).
Proof.
  intros Hinitial Hregister Hsize Hbyte. split; [exact Hregister|]. split; [exact Hsize|].
  pose proof (inbox_owned _ _ _ Hinitial) as Hroom. destruct Hinitial as [Hpointer Hstack Hopen Hregions].
  destruct inbox_found as (_ & _ & r & _ & _ & Hbounds). cbn [Rules.inbox].
  set (later := write h _ _ _). set (rest := Heap (cells (replace h inbox (inbox + size) (fun _ => None))) (fun _ => None)).
  assert (Hrest : forall from until P, owns h from until P -> until <= inbox \/ inbox + size <= from ->
                    owns rest from until P).
  { intros from until P Howns Hapart a Ha. cbn. destruct (inside_spec inbox (inbox + size) a); [lia|auto]. }
  exists (restrict later inbox (inbox + size)), rest. split; [apply included_restrict|].
  split; [|split; [|split]].
  - split; [|discriminate]. intros a c. cbn. now destruct (inside inbox (inbox + size) a).
  - split; [|now right]. intros a. cbn. destruct (inside inbox (inbox + size) a); auto.
  - split; apply owns_restrict; trivial; intros a Ha; (destruct (Hroom a) as (c & Hc & _ & Haddressable); [lia|]);
      cbn [later write replace cells]; rewrite Hc; (destruct (inside_spec inbox (inbox + size) a); [|lia]);
      (eexists; split; [reflexivity|]); [|exact Haddressable].
    cbn [value]. rewrite byte_of_little_endian by (trivial; lia). f_equal. lia.
  - split; [exact Hpointer|exact Hstack|apply Hrest; [exact Hopen|unfold lowest_address in *; lia]|].
    intros clipped (whole & <- & Hwhole%Hregions)%in_map_iff. apply Hrest; cbn [below region_start region_stop]; [|lia].
    intros a Ha. apply Hwhole. lia.
Qed.

Lemma received_digits m taken : let size := Z.of_nat (length taken) in
  digits (little_endian (memory_byte (write_bytes m inbox taken)) inbox (Z.to_nat size)) 0 size
  = map (fun b => b mod 256) taken.
Proof.
  unfold digits. rewrite Nat2Z.id. apply (nth_ext _ _ 0 (0 mod 256)); rewrite elements_length.
  - now rewrite map_length.
  - intros i Hi. rewrite elements_nth, (map_nth (fun b => b mod 256)) by exact Hi.
    rewrite byte_of_little_endian, memory_byte_write_bytes by (auto using memory_byte_range; lia).
    destruct (within_spec inbox (inbox + Z.of_nat (length taken)) (inbox + (0 + Z.of_nat i))); [|lia].
    do 2 f_equal. lia.
Qed.

Hypothesis Hright : provably_right (specified spec) p.

Lemma exchange_ends_well s top h :
  state_pc s = exchange_start e -> code_intact e (state_memory s) ->
  represents (state_memory s) (get_register s 3) h ->
  (forall regs, regs stack_register = get_register s 2 -> initial (program_of e) top regs h) ->
  ends_well spec [] [] s.
Proof.
  intros Hpc Hintact Hrep Hinitial. rewrite <- (Z.add_0_r (exchange_start e)) in Hpc.
  destruct inbox_found as ((w & Hword & Hdecode) & _ & r & _ & _ & Hbounds).
  assert (Hroom : forall size, size <= 0x4000000 -> owns h inbox (inbox + size) writable_cell).
  { intros size Hsize a Ha. destruct (inbox_owned _ _ _ (Hinitial (RulesProof.registers_of s) eq_refl) a)
      as (cell & Hcell & Hwritable & _); [lia|]. now exists cell. }
  destruct (fetched_acts s _ 0 w _ _ Hpc ltac:(apply (code_intact_fetch e); now rewrite ?Hpc, ?Z.add_0_r)
              Hdecode eq_refl) as [Hcalls Hperforms].
  destruct (setting_at s Hintact) as (c & Hformat & Hfile & Hothers).
  apply ends_well_quiet; [now rewrite talks_riscv, Hcalls|]. intros a. cbn [riscv step_on].
  destruct (Hperforms a) as (v & Hv & ->). cbn [evaluate] in Hv.
  rewrite (Z.mod_small inbox) in Hv by (unfold modulus; lia). rewrite <- Hfile in Hintact, Hpc.
  pose proof (stands_set_register _ _ _ _ _ _ 8 v (stands_at c 0 [8; 9; 10; 11; 12; 17] s Hothers Hintact Hpc)) as Hs.
  rewrite Hv in Hs. rewrite <- Hformat.
  refine (reading_goes c inbox _ _ _ Hintact _ _ _ _ _ _ _ _ (stands_advance _ _ _ _ _ _ 4 Hs eq_refl eq_refl));
    [lia|intros b; apply (owns_writable _ _ _ _ _ _ Hrep (Hroom _ (Z.le_refl _)))|].
  intros taken a0 a1 a2 a7 input Hsize later [Hstart Hregisters Hmemory _ Hstill].
  rewrite Hformat, Hfile, Hothers in *. apply survives_ends_well. intros n.
  refine (Hright _ _ _ (@safe_rules _ (watching spec taken) e _ _ _ _ Hruntime _)
            (fun d => replies_safe taken _ _ d (received_digits (state_memory s) taken))
            n top (RulesProof.registers_of later) _
            (received_starts _ _ _ (Z.of_nat (length taken)) _ (Hinitial _ (Hregisters 2)) (Hregisters 9) _ _)
            _ later Hstart (registers_of_mirrors later) _ _); rewrite ?Hmemory.
  - discriminate.
  - lia.
  - apply memory_byte_range.
  - exact Hstill.
  - rewrite Hregisters. apply (represents_write (state_memory s)); [exact Hrep|now apply Hroom|easy|].
    apply write_bytes_rewrites. lia.
Qed.

Lemma start_ends_well registers other input : well_loaded e ->
  ends_well spec [] [] (start_state e registers other input).
Proof.
  intros Hloaded. pose proof (map_segments_intact e other Hloaded) as Hintact.
  apply survives_ends_well. intros n.
  apply setup_survives with (base := executable_entry e) (p := program_of e).
  - now apply has_runtime_loaded.
  - reflexivity.
  - intros r a. exact (regions_loaded _ _ r a Hloaded (has_runtime_shadows _ Hruntime)).
  - intros later top h Hpc Hkept Hrep Hinitial. apply survives_settled.
    apply (exchange_ends_well _ top h); trivial.
    apply (code_intact_later _ _ _ Hintact). intros a Hcode. apply Hkept.
    cbn [start_state state_memory]. now rewrite Hcode.
Qed.
End Dialogue.

(** A double negation can be dropped here, since [rest] decides what was taken. *)
Lemma permitted_reply spec input output rest : Forall (fun byte => 0 <= byte < 256) input ->
  ~ ~ (exists taken, input = taken ++ rest /\ permits spec taken output = true) ->
  exists taken r, input = taken ++ rest /\ output = spelled r /\ allowed spec taken r = true.
Proof.
  intros Hbytes Hsome. set (taken := firstn (length input - length rest) input).
  assert (Honly : forall other, input = other ++ rest -> other = taken).
  { intros other Hinput. unfold taken.
    now rewrite Hinput, app_length, Nat.add_sub, firstn_app, firstn_all, Nat.sub_diag, app_nil_r. }
  destruct (list_eq_dec Z.eq_dec input (taken ++ rest)) as [Hinput|Hother], (permits spec taken output) eqn:Hpermits.
  2-4: destruct Hsome; intros (other & Hsplit & Hyes); pose proof (Honly _ Hsplit); congruence.
  exists taken. rewrite Hinput in Hbytes. apply Forall_app in Hbytes as [Hbytes _]. unfold permits in Hpermits.
  rewrite (map_ext_Forall _ (fun b => b) (Forall_impl _ (fun b => Z.mod_small b 256) Hbytes)), map_id in Hpermits.
  destruct output as [|[|[| |]|] data]; try discriminate; [now exists (Accept data)|].
  destruct data; [now exists Refuse|discriminate].
Qed.

Theorem dialogue_adequacy spec elf p :
  prepare_answering elf = Some p -> provably_right (specified spec) p ->
  no_crash elf /\ forall e, load_elf elf = Some e -> replies_rightly spec e.
Proof.
  unfold prepare_answering, no_crash. destruct (load_elf elf) as [e|] eqn:Hload; [|discriminate].
  destruct (_ =? EM_X86_64) eqn:Hmachine; [discriminate|].
  assert (Hriscv : processor_of e = riscv) by (unfold processor_of; now rewrite Hmachine).
  destruct (has_runtime e) eqn:Hruntime; [|discriminate].
  destruct (inbox_of e) as [inbox|] eqn:Hinbox; [intros [= <-] Hright|discriminate].
  pose proof (fun registers other input =>
    start_ends_well spec e inbox Hruntime Hinbox Hright registers other input (load_elf_well_loaded _ _ Hload)) as Hends.
  split.
  - exists e. split; [reflexivity|]. intros registers other input _. rewrite Hriscv. apply Hends.
  - intros same [= <-] registers other input output rest _ Hbytes Hsucceeds. rewrite Hriscv in Hsucceeds.
    exact (permitted_reply _ _ _ _ Hbytes (proj2 (Hends registers other input) _ _ Hsucceeds)).
Qed.
