(** Set-up: from the entry point to the state [initial] of the logic, or to exit status 71.
    Each system call changes permissions, so the run is proved in three pieces, last first. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.RiscV.Execute
  Spec.Processor Spec.RiscV.System Model.WordProof Model.MemoryProof Logic.Micro Logic.Heap
  Logic.Services Logic.Rules Machine.NumberProof Machine.MemoryProof Machine.Survives Runtime.Code
  Runtime.Represents Runtime.RepresentsProof Runtime.Action Runtime.ActionProof Runtime.Runs
  Runtime.RunsProof Runtime.Layout Runtime.LayoutProof.
Import ListNotations.
Local Open Scope Z_scope.

(** * The memory that set-up leaves *)

Notation guard_size := 0x4000000 (only parsing).
Notation region_size := (end_offset + guard_size) (only parsing).

Notation setup_registers a0 a1 a2 a3 a4 a5 a7 :=
  [(10, a0); (11, a1); (12, a2); (13, a3); (14, a4); (15, a5); (17, a7)].

Section Core.
Context {lay : layout} {reg : regime}.

Definition with_region (m : memory) (start : Z) : memory :=
  map_area m (Area start (start + region_size) ReadWrite) (fun _ => 0).

Definition with_guard (m : memory) (start : Z) : memory :=
  protect_area m (Area start (start + guard_size) NoAccess).

Definition keeps_mapped (m later : memory) : Prop :=
  forall a, is_mapped (permission_at m a) = true ->
    permission_at later a = permission_at m a /\ memory_byte later a = memory_byte m a.

Lemma may_place_sound m start : may_place m start region_size = true ->
  start mod 4096 = 0 /\ word start /\ keeps_mapped m (with_region m start)
  /\ keeps_mapped m (with_guard (with_region m start) start).
Proof.
  unfold may_place, user_space_end.
  rewrite !andb_true_iff, allows_spec, Z.eqb_eq, Z.ltb_lt, Z.leb_le.
  intros [[[[Haligned Hlow] _] Hhigh] Hfree]. split; [assumption|]. split; [lia|].
  assert (Houtside : forall a, is_mapped (permission_at m a) = true ->
            ~ start <= a < start + region_size).
  { intros a Hmapped Ha%Hfree. unfold is_unmapped in Ha. now rewrite Hmapped in Ha. }
  split; intros a Ha%Houtside; unfold with_guard, with_region;
    rewrite ?permission_at_protect_area, ?memory_byte_protect_area, permission_at_map_area,
      memory_byte_map_area; cbn [area_start area_stop];
    destruct (within_spec start (start + region_size) a),
      (within_spec start (start + guard_size) a);
    lia || now split.
Qed.

Lemma core_loaded_keeps m later b : core_loaded m b -> keeps_mapped m later -> core_loaded later b.
Proof.
  intros Hloaded Hkeeps. apply (core_loaded_kept _ _ _ Hloaded). intros a Ha. apply Hkeeps.
  now rewrite Ha.
Qed.

Definition fresh (m : memory) (gp : Z) : Prop :=
  forall a, gp <= a < gp + end_offset -> permission_at m a = Some ReadWrite /\ memory_byte m a = 0.

Lemma region_fresh m start : fresh (with_guard (with_region m start) start) (start + guard_size).
Proof.
  intros a Ha. unfold with_guard, with_region.
  rewrite permission_at_protect_area, memory_byte_protect_area, permission_at_map_area,
    memory_byte_map_area. cbn [area_start area_stop].
  destruct (within_spec start (start + region_size) a), (within_spec start (start + guard_size) a);
    lia || now split.
Qed.

(** * The first heap *)

Definition in_segments (p : program) (a : Z) : bool :=
  existsb (fun r => inside (region_start r) (region_stop r) a) (regions p).

Definition first_heap (p : program) (m : memory) (gp : Z) : heap :=
  Heap (fun a => if inside gp (gp + heap_offset) a || in_segments p a
                 then Some (Cell (memory_byte m a) (can_write (permission_at m a)) true) else None)
       (fun _ => None).

Definition segments_loaded (p : program) (m : memory) : Prop :=
  forall r a, In r (regions p) -> region_start r <= a < region_stop r ->
    image_start <= a < image_end /\ memory_byte m a = image p a
    /\ can_read (permission_at m a) = true /\ can_write (permission_at m a) = region_writable r.

Lemma segments_loaded_keeps p m later :
  segments_loaded p m -> keeps_mapped m later -> segments_loaded p later.
Proof.
  intros Hsegments Hkeeps r a Hr Ha. specialize (Hsegments r a Hr Ha).
  destruct (Hkeeps a) as [-> ->]; [|assumption]. now destruct (permission_at m a).
Qed.

Section FirstHeap.
Variables (p : program) (m : memory) (gp : Z).
Hypothesis Hgp : well_placed gp.
Hypothesis Hfresh : fresh m gp.
Hypothesis Hsegments : segments_loaded p m.

Lemma first_heap_cell a c : cells (first_heap p m gp) a = Some c ->
  c = Cell (memory_byte m a) (can_write (permission_at m a)) true
  /\ tracked gp a /\ a < gp + heap_offset /\ can_read (permission_at m a) = true.
Proof.
  cbn [first_heap cells]. pose proof (proj1 Hgp) as Hbounds. unfold tracked.
  destruct (inside_spec gp (gp + heap_offset) a) as [Hstack|_]; cbn [orb].
  - intros [= <-]. destruct (Hfresh a) as [-> _]; repeat split; lia.
  - destruct (in_segments p a) eqn:Hin; [|discriminate]. intros [= <-].
    apply existsb_exists in Hin as (r & Hr & Hin).
    destruct (inside_spec (region_start r) (region_stop r) a) as [Ha|]; [|discriminate].
    destruct (Hsegments r a Hr Ha) as (Himage & _ & Hreadable & _).
    unfold image_start, image_end in Himage. repeat split; assumption || lia.
Qed.

Lemma fresh_number a size : 0 <= size -> gp <= a -> a + size <= gp + end_offset ->
  read_number m a size = 0.
Proof.
  intros Hsize Hlow Hhigh. unfold read_number. rewrite (number_at_byte_of _ _ _ 0); [reflexivity|].
  intros i Hi. apply Hfresh. lia.
Qed.

Lemma first_heap_represents : represents m gp (first_heap p m gp).
Proof.
  split.
  - assumption.
  - intros a Ha. unfold bytes_used in Ha. rewrite fresh_number in Ha by lia. apply Hfresh. lia.
  - now intros a c (-> & Htracked & _ & Hreadable)%first_heap_cell.
  - intros a Ha. pose proof (shadow_address_range gp a Hgp Ha) as Hshadow.
    unfold granule_count, bias.
    rewrite (proj2 (Hfresh (shadow_address gp a) ltac:(lia))), Z.lxor_0_l.
    pose proof (Z.mod_pos_bound a 8 eq_refl) as Hlow.
    split; [destruct Z.ltb; lia|]. destruct (cells _ a) as [c|] eqn:Hc.
    + apply first_heap_cell in Hc as (-> & _ & ->%Z.ltb_lt & _). symmetry. now apply Z.ltb_lt.
    + now intros ->%Z.ltb_ge.
  - intros x Hx _. apply fresh_number; unfold size_address; arith.
  - unfold bytes_used. rewrite fresh_number by lia. split; try easy.
    { rewrite Zmod_0_l. lia. }
    intros a Ha. destruct (cells _ a) as [c|] eqn:Hc; [|reflexivity]. apply first_heap_cell in Hc.
    lia.
Qed.

Lemma first_heap_initial regs : regs stack_register = gp + heap_offset ->
  initial p ((gp + heap_offset) / 16) regs (first_heap p m gp).
Proof.
  intros Hpointer. destruct Hgp as [Hbounds Haligned].
  assert (Htop : 16 * ((gp + heap_offset) / 16) = gp + heap_offset) by arith.
  split; rewrite ?Htop; unfold lowest_address, highest_address, stack_size.
  - assumption.
  - lia.
  - intros a Ha. cbn [first_heap cells]. destruct (inside_spec gp (gp + heap_offset) a); [|lia].
    eexists. split; [reflexivity|]. now destruct (Hfresh a) as [-> _]; [lia|].
  - intros r Hr a Ha. cbn [first_heap cells]. replace (in_segments p a) with true.
    + rewrite orb_true_r. destruct (Hsegments r a Hr Ha) as (_ & -> & _ & ->). now eexists.
    + symmetry. apply existsb_exists. exists r.
      now destruct (inside_spec (region_start r) (region_stop r) a).
Qed.
End FirstHeap.

(** * The run *)

(** Goes on after a system call at [offset] that gave [result] and left the memory [m]. *)
Lemma give_eventually c offset next r s m result (Hloaded : core_loaded m (base c)) :
  matches c (base c + offset) r (origin c) s -> next = offset + 4 -> in_core next ->
  runs (Context m (base c) Hloaded (unlisted c) (goal c)) next (put r 10 (result mod modulus)) m ->
  eventually (goal c) (give (set_memory s m) result).
Proof.
  intros [Hpc Hregisters _ _] -> Hnext Hruns%runs_arrives. apply Hruns. cbn [base].
  cbn [set_register set_memory state_pc]. rewrite Hpc, <- Z.add_assoc.
  eapply matches_set_pc; [apply matches_set_register|now apply in_core_word].
  split; [reflexivity|exact Hregisters|reflexivity|apply evolves_refl].
Qed.

Definition hands_over (c : context) (m : memory) (gp : Z) : Prop :=
  forall s, state_pc s = base c + core_size -> state_memory s = m ->
    get_register s 2 = gp + heap_offset -> get_register s 3 = gp -> goal c (Running s).

Lemma refuse_runs c r m : goal c (Exited 71) -> arrives c (base c + 92) r m.
Proof.
  intros Hexit. set_constant 71.
  with_action ltac:(fun _ Hact => refine (runs_goto _ _ _ _ _ _ Hact eq_refl _)).
  enter. apply (exit_runs _ _ _ 71); [apply find_listed_put|now right|assumption].
Qed.

Lemma guarded_runs c gp a0 a1 a2 a3 a4 a5 a7 t0 :
  well_placed gp -> goal c (Exited 71) -> hands_over c (origin c) gp ->
  runs c 76 (setup_registers a0 a1 a2 a3 a4 a5 a7 ++ [(5, t0); (3, gp)]) (origin c).
Proof.
  intros [Hgp _] Hexit Hnext. cbn [app]. step; intros Hresult; [now apply refuse_runs|]. do 3 step.
  intros s [Hpc Hregisters Hmemory _]. apply eventually_now, Hnext; [assumption|assumption| |].
  - rewrite Hregisters. apply Z.add_comm.
  - now rewrite Hregisters.
Qed.

Lemma mapped_runs c start a1 a2 a3 a4 a5 a7 : word start -> goal c (Exited 71) ->
  (0x100000000 <= start < 0x80000000000000 ->
     start mod 4096 = 0 /\ core_loaded (with_guard (origin c) start) (base c)
     /\ allows is_mapped (origin c) start guard_size = true
     /\ (well_placed (start + guard_size) ->
         hands_over c (with_guard (origin c) start) (start + guard_size))) ->
  runs c 40 (setup_registers start a1 a2 a3 a4 a5 a7) (origin c).
Proof.
  intros Hstart Hexit Hplaced.
  do 2 step; intros Hlow; [now apply refuse_runs|].
  do 2 step; intros Hhigh; [now apply refuse_runs|].
  destruct Hplaced as (Haligned & Hloaded & Hmapped & Hnext); [arith|].
  assert (Hgp : well_placed (start + guard_size)) by (unfold well_placed; arith).
  do 5 step. intros a s Hs. unfold system_call, serve, requested, numbered, argument.
  rewrite !(matches_registers _ _ _ _ _ Hs). cbn [Z.add Pos.add Pos.succ]. read_registers.
  unfold sys_mprotect, page_size. change (round_up_to_page guard_size) with guard_size.
  cbn [Z.eqb orb]. rewrite (matches_memory _ _ _ _ _ Hs), Haligned, Hmapped. cbn [Z.eqb andb negb].
  apply (give_eventually _ _ 76 _ _ _ _ Hloaded Hs eq_refl eq_refl).
  apply (guarded_runs (Context _ _ Hloaded _ _)); [assumption|assumption|exact (Hnext Hgp)].
Qed.

Lemma set_memory_same s : set_memory s (state_memory s) = s.
Proof. now destruct s. Qed.

Lemma whole_pages : round_up_to_page region_size = region_size.
Proof. now destruct lay. Qed.

Lemma setup_runs c : goal c (Exited 71) ->
  (forall m gp, well_placed gp -> fresh m gp -> keeps_mapped (origin c) m -> hands_over c m gp) ->
  runs c 0 [] (origin c).
Proof.
  intros Hexit Hnext. step. constant_until 12. do 2 step.
  compute_as 0x4022; [reflexivity|]. do 4 step. intros a s Hs. unfold system_call, serve, requested, numbered, argument.
  rewrite !(matches_registers _ _ _ _ _ Hs). cbn [Z.add Pos.add Pos.succ]. read_registers.
  unfold sys_mmap. change (is_anonymous 0x4022) with true. cbn [protection].
  rewrite whole_pages, (matches_memory _ _ _ _ _ Hs).
  destruct may_place eqn:Hplace.
  - apply may_place_sound in Hplace as (Haligned & Hword & Hkeeps & Hkeeps_guarded).
    pose proof (core_loaded_keeps _ _ _ (loaded c) Hkeeps) as Hloaded.
    apply (give_eventually _ _ 40 _ _ _ _ Hloaded Hs eq_refl eq_refl).
    rewrite Z.mod_small by exact Hword.
    apply (mapped_runs (Context _ _ Hloaded _ _)); trivial. intros Hrange. cbn [origin base].
    split; [assumption|]. split; [exact (core_loaded_keeps _ _ _ (loaded c) Hkeeps_guarded)|].
    split.
    + apply allows_spec. intros b Hb. unfold with_region. rewrite permission_at_map_area.
      cbn [area_start area_stop]. destruct (within_spec a (a + region_size) b); [reflexivity|lia].
    + intros Hgp. exact (Hnext _ _ Hgp (region_fresh _ _) Hkeeps_guarded).
  - rewrite <- (set_memory_same s), (matches_memory _ _ _ _ _ Hs).
    apply (give_eventually _ _ 40 _ _ _ _ (loaded c) Hs eq_refl eq_refl).
    apply (mapped_runs (Context _ _ (loaded c) _ _)); [apply mod_modulus_range|assumption|].
    intros Hrange. exfalso. unfold is_error, modulus in Hrange.
    destruct (within_spec (-4095) 0 a); arith.
Qed.

Theorem setup_survives n s base p :
  core_loaded (state_memory s) base -> state_pc s = base -> segments_loaded p (state_memory s) ->
  (forall later top h,
     state_pc later = base + core_size -> keeps_mapped (state_memory s) (state_memory later) ->
     represents (state_memory later) (get_register later 3) h ->
     (forall regs, regs stack_register = get_register later 2 -> initial p top regs h) ->
     survives riscv n later) ->
  survives riscv n s.
Proof.
  intros Hloaded Hpc Hsegments Hlater. apply (eventually_survives n (Running s)).
  set (c := Context _ _ Hloaded (get_register s) (goes_well (survives riscv n))).
  refine (runs_arrives c 0 [] _ (setup_runs c _ _) s _).
  - exact I.
  - intros m gp Hgp Hfresh Hkeeps later Hend Hmemory Hsp Hpointer.
    apply (segments_loaded_keeps _ _ m) in Hsegments; [|assumption].
    apply (Hlater later ((gp + heap_offset) / 16) (first_heap p m gp));
      rewrite ?Hmemory, ?Hsp, ?Hpointer;
      auto using first_heap_represents, first_heap_initial.
  - apply matches_start; [cbn [c Runs.base]; lia|constructor].
Qed.
End Core.
