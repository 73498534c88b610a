(** The core is a sanitizer, and not merely safe: bad calls end in a trap, whatever the answers.
    The contracts alone would be met by a core that checked nothing. The theorems hold on every host. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Memory Spec.State Spec.Statement Spec.Processor Model.MemoryProof
  Logic.Heap Logic.Services Runtime.Code Runtime.Represents Runtime.RepresentsProof Runtime.Action
  Runtime.Host Runtime.HostProof Runtime.Runs Runtime.RunsProof Runtime.CheckProof Runtime.AllocatorProof
  Runtime.ServicesProof Runtime.Layout Runtime.LayoutProof.
Import ListNotations.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout} {on : host}.

Definition must_trap (s : state) : Prop := eventually host_processor (eq (Crashed Breakpoint)) (Running s).

Theorem must_trap_can_crash s : must_trap s -> can_crash host_processor s.
Proof.
  intros Htraps.
  change (match Running s with Running s => can_crash host_processor s | Exited _ => False | Crashed _ =>
    True end).
  induction Htraps as [o <-|now _ _ IH]; [exact I|]. specialize (IH 0).
  destruct (step_on host_processor 0 now) eqn:Hstep;
    [eapply (crash_later host_processor)|easy|eapply (crash_now host_processor)]; eassumption.
Qed.

(** [s] is at the first instruction of the service [sv], and holds the heap [h]. *)
Definition calls (s : state) (sv : service) (h : heap) : Prop :=
  exists base entry,
    holds_core (state_memory s) base /\ entry_of sv = Some entry /\ state_pc s = base + entry
    /\ returnable (passed s 1) /\ represents (state_memory s) (passed s 3) h.

Lemma calls_trap s sv h offset : calls s sv h -> service_offset sv = Some offset ->
  (forall c ra t0 t1 t2 t3 t4 t5 t6,
     origin c = state_memory s -> represents (origin c) (passed s 3) h ->
     word ra -> returnable ra -> may_trap c ->
     runs c offset (registers_of ra (passed s 3) (passed s 10) (passed s 11)
                      (passed s 12) t0 t1 t2 t3 t4 t5 t6) (origin c)) ->
  must_trap s.
Proof.
  intros (b & entry & Hloaded & Hentry & Hpc & Hreturnable & Hrep) Hoffset Hruns.
  apply progresses_eventually, (call_progresses s b Hloaded _ sv entry Hentry Hpc).
  rewrite Hoffset. intros found [= <-].
  apply (Hruns (called_from s b Hloaded _)); try easy. apply get_register_range.
Qed.

Lemma calls_represents {s sv h} : calls s sv h -> represents (state_memory s) (passed s 3) h.
Proof. now intros (b & offset & Hcalls). Qed.

Section Traps.
Variables (s : state) (h : heap).
Let gp := passed s 3.
Let x := passed s 10.
Let y := passed s 11.
Let z := passed s 12.
Let Hx : word x := get_register_range s (passed_in 10).
Let Hy : word y := get_register_range s (passed_in 11).
Let Hz : word z := get_register_range s (passed_in 12).

(** * Check *)

(** One byte that shadow memory does not allow is enough. That covers every address outside the
    image, the stack and the heap, and so every range that wraps. *)
Theorem check_traps a :
  calls s Check h -> x <= a < x + y -> ~ shadow_allows (state_memory s) gp a -> must_trap s.
Proof.
  intros Hcalls Ha Hrefused. apply (calls_trap _ _ _ _ Hcalls eq_refl).
  intros * Horigin Hrep Hra Hreturnable Htrap. apply (check_runs _ _ _ h); trivial.
  intros m * [_ Hall]. destruct Hrefused. rewrite <- Horigin. exact (Hall a Ha).
Qed.

(** An owned byte that is raw, such as a redzone of the stack or of a global. *)
Corollary check_raw_traps a cell :
  calls s Check h -> x <= a < x + y -> cells h a = Some cell -> addressable cell = false ->
  must_trap s.
Proof.
  intros Hcalls Ha Hcell Hraw. apply (check_traps a Hcalls Ha). intros [Htracked Hallowed%Z.ltb_lt].
  destruct (represents_shadow _ _ _ (calls_represents Hcalls) a Htracked) as [_ Hexact].
  rewrite Hcell in Hexact. fold gp in Hexact. congruence.
Qed.

(** Any byte above the stack that is in no live block. *)
Corollary check_unowned_traps a :
  calls s Check h -> x <= a < x + y -> gp + heap_offset <= a -> cells h a = None -> must_trap s.
Proof.
  intros Hcalls Ha Hheap Hcell. apply (check_traps a Hcalls Ha). intros [Htracked Hallowed].
  destruct (represents_shadow _ _ _ (calls_represents Hcalls) a Htracked) as [_ Hexact].
  rewrite Hcell in Hexact. exact (Zle_not_lt _ _ (Hexact Hheap) Hallowed).
Qed.

Corollary check_past_block_traps block size :
  calls s Check h -> blocks h block = Some size -> x <= block + size < x + y -> must_trap s.
Proof.
  intros Hcalls Hblock Ha.
  pose proof (represents_allocated _ _ _ (calls_represents Hcalls)) as Hallocated.
  pose proof (blocks_below _ _ _ Hallocated _ _ Hblock) as Hbounds.
  apply (check_unowned_traps _ Hcalls Ha);
    [lia|apply (blocks_apart _ _ _ Hallocated _ _ _ Hblock); lia].
Qed.

Corollary check_released_traps before block size a :
  calls s Check h -> h = release before block size -> gp + heap_offset <= block ->
  block <= a < block + size -> x <= a < x + y -> must_trap s.
Proof.
  intros Hcalls Hreleased Hheap Hin Ha. apply (check_unowned_traps a Hcalls Ha); [lia|].
  rewrite Hreleased. cbn [release set_block replace cells].
  now destruct (inside_spec block (block + size) a).
Qed.

(** * The allocator *)

(** A second release, and a pointer into a block, to the stack or to nowhere. *)
Theorem release_traps : calls s Release h -> blocks h x = None -> must_trap s.
Proof.
  intros Hcalls Hdead. apply (calls_trap _ _ _ _ Hcalls eq_refl). intros * _ Hrep _ Hreturnable Htrap.
  apply (release_runs _ _ _ h); trivial. intros m * (size & Hblock & _). fold x in Hblock.
  congruence.
Qed.

Theorem measure_traps : calls s Measure h -> blocks h x = None -> must_trap s.
Proof.
  intros Hcalls Hdead. apply (calls_trap _ _ _ _ Hcalls eq_refl). intros * _ Hrep _ Hreturnable Htrap.
  apply (measure_runs _ _ _ h); trivial. intros m * [Hblock _]. fold x in Hblock. congruence.
Qed.

Theorem allocate_traps : calls s Allocate h -> largest_request < x -> must_trap s.
Proof.
  intros Hcalls Hlarge. apply (calls_trap _ _ _ _ Hcalls eq_refl). intros * _ Hrep _ Hreturnable Htrap.
  apply (allocate_runs _ _ _ h); trivial; lia.
Qed.

(** * Fill, move and copy *)

Theorem fill_traps a :
  calls s Fill h -> x <= a < x + z -> ~ shadow_allows (state_memory s) gp a -> must_trap s.
Proof.
  intros Hcalls Ha Hrefused. apply (calls_trap _ _ _ _ Hcalls eq_refl).
  intros * Horigin Hrep _ _ Htrap. do 3 step. enter.
  apply (verify_runs _ _ _ h Hrep _ _ _ _ _ _ (x + z)); auto using inner_returnable.
  intros Hall. destruct Hrefused. rewrite <- Horigin. exact (Hall a Ha).
Qed.

Lemma move_refuses c ra t0 t1 t2 t3 t4 t5 t6 a :
  represents (origin c) gp h -> may_trap c ->
  x <= a < x + z \/ y <= a < y + z -> ~ shadow_allows (origin c) gp a ->
  runs c 624 (registers_of ra gp x y z t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hrep Htrap Ha Hrefused. do 3 step. enter.
  apply (verify_runs _ _ _ h Hrep _ _ _ _ _ _ (y + z)); auto using inner_returnable.
  intros Hsource *. do 3 step. enter.
  apply (verify_runs _ _ _ h Hrep _ _ _ _ _ _ (x + z)); auto using inner_returnable.
  intros Htarget. destruct Hrefused, Ha; auto.
Qed.

Theorem move_traps a : calls s Move h ->
  x <= a < x + z \/ y <= a < y + z -> ~ shadow_allows (state_memory s) gp a -> must_trap s.
Proof.
  intros Hcalls Ha Hrefused. apply (calls_trap _ _ _ _ Hcalls eq_refl).
  intros * Horigin Hrep _ _ Htrap. apply (move_refuses _ _ _ _ _ _ _ _ _ a); trivial.
  now rewrite Horigin.
Qed.

(** Copy traps where move does, and also if [a] lies in both of two different ranges. *)
Theorem copy_traps a : calls s Copy h ->
  (x <= a < x + z \/ y <= a < y + z) /\ ~ shadow_allows (state_memory s) gp a
  \/ x <> y /\ x <= a < x + z /\ y <= a < y + z ->
  must_trap s.
Proof.
  intros Hcalls Hbad. apply (calls_trap _ _ _ _ Hcalls eq_refl). intros * Horigin Hrep _ _ Htrap.
  rewrite <- Horigin in Hbad. fold gp x y z.
  assert (Hmove : forall t, x = y \/ x + z <= y \/ y + z <= x ->
            arrives c (base c + place 624) (registers_of ra gp x y z t t1 t2 t3 t4 t5 t6) (origin c)).
  { intros t Hapart. destruct Hbad as [[Ha Hrefused]|Hoverlap]; [|lia].
    enter. now apply (move_refuses _ _ _ _ _ _ _ _ _ a). }
  clear Hbad. step; intros Hequal; [apply Hmove; now left|].
  compute_as ((x - y) mod 0x10000000000000000); [reflexivity|]. step; intros Hahead; [now step|].
  compute_as ((y - x) mod 0x10000000000000000); [reflexivity|]. step; intros Hbehind; [now step|].
  apply Hmove. arith.
Qed.
End Traps.
End Core.
