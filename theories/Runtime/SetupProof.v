(** What set-up does on every processor: the memory that its two system calls leave, and the first heap. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Model.WordProof Model.MemoryProof
  Logic.Micro Logic.Heap Logic.Services Logic.Rules Machine.NumberProof Machine.MemoryProof
  Runtime.Represents Runtime.RepresentsProof Runtime.HostProof Runtime.Layout Runtime.LayoutProof.
Import ListNotations.
Local Open Scope Z_scope.

(** * The memory that set-up leaves *)

Notation guard_size := 0x4000000 (only parsing).
Notation region_size := (end_offset + guard_size) (only parsing).

Section Core.
Context {lay : layout}.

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

Lemma keeps_mapped_code m later : keeps_mapped m later ->
  forall a, permission_at m a = Some ReadExecute ->
  permission_at later a = permission_at m a /\ memory_byte later a = memory_byte m a.
Proof. intros Hkeeps a Ha. apply Hkeeps. now rewrite Ha. Qed.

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

(** * The system calls *)

Lemma whole_pages : round_up_to_page region_size = region_size.
Proof. now destruct lay. Qed.

(** What follows from a result of mmap that passes set-up's test. *)
Definition region_placed (before m : memory) (start : Z) : Prop :=
  start mod 4096 = 0 /\ allows is_mapped m start guard_size = true /\ keeps_mapped before (with_guard m start)
  /\ well_placed (start + guard_size) /\ fresh (with_guard m start) (start + guard_size).

Lemma sys_mmap_region give a s : exists result m,
  sys_mmap give a s region_size 3 0x4022 = give (set_memory s m) result /\ keeps_mapped (state_memory s) m
  /\ (0x100000000 <= result mod modulus < 0x80000000000000 ->
      region_placed (state_memory s) m (result mod modulus)).
Proof.
  unfold sys_mmap. change (is_anonymous 0x4022) with true. cbn [protection]. rewrite whole_pages.
  destruct may_place eqn:Hplace.
  - apply may_place_sound in Hplace as (Haligned & Hword & Hkeeps & Hkeeps_guarded).
    exists a, (with_region (state_memory s) a). split; [reflexivity|]. split; [assumption|].
    rewrite Z.mod_small by exact Hword. intros Hrange. split; [assumption|]. split.
    + apply allows_spec. intros b Hb. unfold with_region. rewrite permission_at_map_area.
      cbn [area_start area_stop]. destruct (within_spec a (a + region_size) b); [reflexivity|lia].
    + split; [assumption|]. split; [unfold well_placed; arith|apply region_fresh].
  - eexists _, (state_memory s). rewrite set_memory_same. split; [reflexivity|]. split; [easy|].
    intros Hrange. exfalso. unfold is_error, modulus in Hrange. destruct (within_spec (-4095) 0 a); arith.
Qed.

Lemma sys_mprotect_guard give a s start :
  start mod 4096 = 0 -> allows is_mapped (state_memory s) start guard_size = true ->
  sys_mprotect give a s start guard_size 0
  = give (set_memory s (with_guard (state_memory s) start)) (if is_error a then a else 0).
Proof.
  intros Haligned Hmapped. unfold sys_mprotect, page_size.
  change (round_up_to_page guard_size) with guard_size.
  cbn [Z.eqb orb]. now rewrite Haligned, Hmapped.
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
End Core.
