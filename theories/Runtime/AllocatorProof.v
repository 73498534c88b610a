(** The routines allocate, release and measure. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Memory Spec.State Logic.Heap Logic.Services Machine.NumberProof
  Runtime.Represents Runtime.RepresentsProof Runtime.ShadowProof Runtime.BlocksProof Runtime.Action
  Runtime.Host Runtime.HostProof Runtime.Runs Runtime.RunsProof Runtime.MoveProof Runtime.Layout
  Runtime.LayoutProof.
Import ListNotations.
Local Open Scope Z_scope.

(** * Where the layouts differ *)

Section Differences.
Context {lay : layout} {on : host}.

Lemma skips_redzone : hosted_action 452 = Some (Compute 28 (Plus 28 alignment), 456).
Proof. now destruct lay. Qed.

Lemma sets_entry : hosted_action 468 = Some (Put entry_size 7 29 8, 472).
Proof. now destruct lay. Qed.

Lemma clears_entry : hosted_action 508 = Some (Put entry_size 7 0 8, 512).
Proof. now destruct lay. Qed.

Lemma tests_alignment : hosted_action 560 = Some (Compute 7 (Modulo 5 alignment), 564).
Proof. now destruct lay. Qed.

Lemma finds_table : exists f, hosted_action 580 = Some (Compute 7 f, 584)
  /\ forall x, x 6 = shadow_offset ->
       evaluate x f mod 0x10000000000000000 = counter_offset - shadow_offset.
Proof.
  destruct lay; [exists (Constant 0x48100000)|exists (Over 6 4)]; (split; [reflexivity|]).
  all: intros x Hx; cbn [evaluate]; now rewrite ?Hx.
Qed.

Lemma reads_entry : hosted_action 588 = Some (Get entry_size 29 7 8, 592).
Proof. now destruct lay. Qed.
End Differences.

(** From where the request is known to be lawful, to where it is known to fit the budget. *)
Lemma budget_runs {lay : layout} {on : host} c ra gp h size a1 a2 t1 t2 t3 t4 t5 t6 :
  let used := bytes_used (origin c) gp in
  represents (origin c) gp h -> 0 <= size <= 0x10000000000 -> may_stop c ->
  (forall t0, size <= block_budget -> next_used used size <= total_budget ->
     runs c 440 (registers_of ra gp size a1 a2 t0 (gp + shadow_offset) (gp + counter_offset)
                   used (next_used used size) t5 t6) (origin c)) ->
  runs c 388 (registers_of ra gp size a1 a2 0x10000000000 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros used Hrep Hsize Hspent Hfits. pose proof (proj1 (represents_place _ _ _ Hrep)) as Hbounds.
  pose proof (proj1 (used_bounds _ _ _ (represents_allocated _ _ _ Hrep))) as Hused.
  fold used in Hused.
  assert (Hcounter : readable c (gp + counter_offset) (gp + counter_offset + 8))
    by (apply changeable_readable, (region_changeable _ _ _ _ _ Hrep); lia).
  clear Hrep. destruct lay.
  - compute_as 0x80000000; [reflexivity|]. step; intros Hblock; [apply Hspent|]. do 2 step.
    compute_as (gp + @shadow_offset Released); [rewrite Z.mod_small; lia|]. step.
    compute_as (gp + @counter_offset Released); [rewrite Z.mod_small; lia|].
    load_at (gp + @counter_offset Released); [assumption|]. change (read_number _ _ 8) with used.
    do 2 step. compute_as (@next_used Released used size);
      [unfold next_used; change (@alignment Released) with 32; rewrite Z.mod_small; arith|].
    do 2 step; intros Hbudget; [apply Hspent|]. enter. apply Hfits; lia.
  - step. compute_as (@shadow_offset Current); [reflexivity|].
    compute_as (@block_budget Current); [reflexivity|]. step; intros Hblock; [apply Hspent|]. step.
    compute_as (@total_budget Current); [reflexivity|].
    compute_as (gp + @shadow_offset Current); [rewrite Z.mod_small; lia|].
    compute_as (gp + @counter_offset Current); [rewrite Z.mod_small; lia|].
    load_at (gp + @counter_offset Current); [assumption|]. change (read_number _ _ 8) with used.
    do 2 step. compute_as (@next_used Current used size);
      [unfold next_used; change (@alignment Current) with 64; rewrite Z.mod_small; arith|].
    step; intros Hbudget; [apply Hspent|]. enter. now apply Hfits.
Qed.

(** * The routines *)

Section Routines.
Context {lay : layout} {on : host}.
Variables (c : context) (ra gp : Z) (h : heap).
Hypothesis Hrep : represents (origin c) gp h.
Hypothesis Hreturnable : returnable ra.
Let Hgp : well_placed gp := represents_place _ _ _ Hrep.
Let Hallocated := represents_allocated _ _ _ Hrep.
Notation regs a0 a1 a2 t0 t1 t2 t3 t4 t5 t6 := (registers_of ra gp a0 a1 a2 t0 t1 t2 t3 t4 t5 t6).
Ltac in_region := apply (region_changeable _ _ _ _ _ Hrep); lia.
Ltac store_entry Hact x :=
  enter; refine (runs_put _ _ _ _ _ _ _ _ _ (size_address gp x) Hact _ _ _); read_registers;
  [arith|in_region|].

(** From where the request is known to fit the budget. *)
Lemma place_block size a1 a2 t0 t5 t6 :
  let used := bytes_used (origin c) gp in
  let x := next_block used gp in
  0 <= size <= block_budget -> next_used used size <= total_budget ->
  returns c ra gp (fun result m =>
    result = x /\ represents m gp (allocate h x size (memory_byte m))) ->
  runs c 440
    (regs size a1 a2 t0 (gp + shadow_offset) (gp + counter_offset) used (next_used used size) t5 t6)
    (origin c).
Proof.
  intros used x Hsize Hbudget Hreturns. destruct Hgp as [Hbounds Haligned].
  pose proof (used_bounds _ _ _ Hallocated) as Hused. fold used in Hused.
  assert (Hx : x mod alignment = 0 /\ gp + heap_offset <= x /\ x + size < gp + shadow_offset)
    by (unfold x, next_block, next_used in *; arith).
  assert (Hwhere : x = gp + heap_offset + used + alignment) by reflexivity.
  pose proof (shadow_address_window gp x ltac:(lia)) as Hshadow.
  assert (Hentry : size_address gp x = shadow_address gp x + (counter_offset - shadow_offset) + 8)
    by (unfold size_address; lia).
  assert (Hroom : gp + shadow_offset <= shadow_address gp x /\ 0 <= size / 8
                  /\ shadow_address gp x + size / 8 < gp + counter_offset
                  /\ size_address gp x + entry_size <= gp + end_offset)
    by (destruct Hx as [_ Hx]; clear - Hx Hshadow Hentry Hsize; arith).
  destruct Hx as [Hx32 Hx]. destruct Hused as [Hused _]. clear Haligned.
  store_at (gp + counter_offset); [in_region|]. intros counted Hcounted.
  do 2 step. enter. apply (runs_compute _ _ _ _ _ _ _ (x - gp) skips_redzone); read_registers;
    [rewrite Z.mod_small; lia|].
  do 3 step. store_entry sets_entry x. intros entered Hentered.
  compute_as (shadow_address gp x); [rewrite Z.mod_small; lia|]. step.
  compute_as (shadow_address gp x + size / 8); [rewrite Z.mod_small; lia|]. step.
  store_at (shadow_address gp x + size / 8); [in_region|]. intros closed Hclosed.
  compute_as x; [rewrite Z.mod_small; lia|]. do 2 step. enter.
  apply spread_runs; [assumption|lia|lia|lia|in_region|].
  apply (returns_weaken _ _ _ _ _ Hreturns). intros result later Hsame [Hresult Hopened].
  split; [assumption|]. apply (represents_allocate (origin c) counted entered); trivial.
  apply (recounts_block _ _ _ _ _ _
           (fun p => if p <? shadow_address gp x + size / 8 then 8 else size mod 8));
    fold used; fold x; try easy.
  - intros p. rewrite Hopened, Hclosed. set (start := shadow_address gp x).
    destruct (inside_spec start (start + size / 8) p),
      (inside_spec start (start + (size / 8 + 1)) p),
      (inside_spec (start + size / 8) (start + size / 8 + 1) p), (Z.ltb_spec p (start + size / 8));
      try (reflexivity || lia).
    replace (p - _) with 0 by lia. rewrite byte_of_0. clear. arith.
  - intros i Hi. clear - Hi.
    destruct (Z.ltb_spec (shadow_address gp x + i) (shadow_address gp x + size / 8)); arith.
Qed.

Theorem allocate_runs size a1 a2 t0 t1 t2 t3 t4 t5 t6 : word size ->
  (largest_request < size -> may_trap c) -> (size <= largest_request -> may_stop c) ->
  (size <= largest_request -> returns c ra gp (fun result m =>
     exists after, ensures Allocate size a1 a2 h result after /\ represents m gp after)) ->
  runs c 376 (regs size a1 a2 t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hsize Htrap Hspent Hreturns. pose proof (proj1 Hgp) as Hbounds.
  unfold largest_request in *.
  pose proof (used_bounds _ _ _ Hallocated) as Hused.
  step. compute_as 0x10000000000; [reflexivity|]. step; intros Hrequest; [step; now apply Htrap|].
  enter. apply (budget_runs _ _ _ h); [assumption|lia|now apply Hspent|].
  intros t Hblock Hbudget. apply place_block; [lia|assumption|].
  apply (returns_weaken _ _ _ _ _ (Hreturns Hrequest)). intros result m _ [-> Hafter].
  eexists. split; [|exact Hafter]. pose proof (proj2 Hgp) as Haligned.
  unfold ensures, lowest_address, highest_address, largest_block.
  repeat split; [unfold next_block; arith..| | |now eexists].
  - destruct (blocks h _) as [other|] eqn:Hother; [|reflexivity].
    apply (blocks_below _ _ _ Hallocated) in Hother. unfold next_block in Hother. lia.
  - intros a Ha. apply (cells_below _ _ _ Hallocated). unfold next_block in Ha. lia.
Qed.

Lemma block_bounds x size : blocks h x = Some size ->
  x mod alignment = 0 /\ gp + heap_offset <= x /\ 0 <= size /\ x + size < gp + shadow_offset.
Proof.
  intros Hx%(blocks_below _ _ _ Hallocated). pose proof (used_bounds _ _ _ Hallocated). lia.
Qed.

(** The inner routine [.Lfind]. *)
Lemma find_runs back x a1 a2 t0 t1 t2 t3 t4 t5 : back mod 2 = 0 -> word x ->
  (blocks h x = None -> may_trap c) ->
  (forall size t1, blocks h x = Some size ->
     runs c back
       (regs x a1 a2 (shadow_address gp x) t1 (size_address gp x - 8) t3 size t5 (base c + place back))
       (origin c)) ->
  arrives c (base c + place 544) (regs x a1 a2 t0 t1 t2 t3 t4 t5 (base c + place back)) (origin c).
Proof.
  intros Hback%(inner_returnable c) Hx Htrap Hfound. destruct Hgp as [Hbounds Haligned].
  assert (Hwild : ~ (gp <= x < gp + shadow_offset /\ x mod alignment = 0) -> may_trap c).
  { intros Hnot. apply Htrap. destruct (blocks h x) as [size|] eqn:Hblock; [|reflexivity].
    apply block_bounds in Hblock. lia. }
  constant_until 552. compute_as ((x - gp) mod 0x10000000000000000); [reflexivity|].
  step; intros Hwindow; [step; apply Hwild; arith|].
  assert (Hin : gp <= x < gp + shadow_offset) by arith. clear Hwindow. rewrite Z.mod_small by lia.
  enter. apply (runs_compute _ _ _ _ _ _ _ ((x - gp) mod alignment) tests_alignment); read_registers;
    [apply Z.mod_small; arith|].
  step; intros Hlow; [step; apply Hwild; arith|].
  pose proof (represents_table _ _ _ Hrep x Hin ltac:(arith)) as Hentry. clear Hlow Haligned Hwild.
  do 2 step. compute_as (shadow_address gp x); [rewrite shadow_address_window, Z.mod_small; arith|].
  assert (Htable : size_address gp x = shadow_address gp x + (counter_offset - shadow_offset) + 8
                   /\ gp + shadow_offset <= size_address gp x <= gp + end_offset - entry_size)
    by (unfold size_address; rewrite shadow_address_window; arith).
  destruct finds_table as (f & Hact & Hf). enter.
  eapply (runs_compute _ _ _ _ _ _ _ _ Hact); [now apply Hf|read_registers]. clear f Hact Hf.
  compute_as (size_address gp x - 8); [rewrite Z.mod_small; lia|]. enter.
  refine (runs_get _ _ _ _ _ _ _ _ _ (size_address gp x) reads_entry _ _ _); read_registers;
    [lia|apply changeable_readable; in_region|]. rewrite Hentry.
  destruct (blocks h x) as [size|] eqn:Hblock.
  - pose proof (proj2 (block_bounds x size Hblock)) as Hsize. step; intros Hlive; [lia|].
    compute_as size; [rewrite Z.mod_small; lia|]. step. enter. now apply Hfound.
  - step; intros Hlive; [step; now apply Htrap|easy].
Qed.

Theorem measure_runs x a1 a2 t0 t1 t2 t3 t4 t5 t6 : word x -> (blocks h x = None -> may_trap c) ->
  returns c ra gp (fun result m => blocks h x = Some result /\ m = origin c) ->
  runs c 532 (regs x a1 a2 t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hx Htrap Hreturns. step. apply find_runs; trivial. intros size t Hblock.
  pose proof (block_bounds x size Hblock) as Hsize. pose proof (proj1 Hgp) as Hbounds.
  do 2 step. now apply Hreturns.
Qed.

Theorem release_runs x a1 a2 t0 t1 t2 t3 t4 t5 t6 : word x -> (blocks h x = None -> may_trap c) ->
  returns c ra gp (fun _ m =>
    exists size, blocks h x = Some size /\ represents m gp (release h x size)) ->
  runs c 504 (regs x a1 a2 t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hx Htrap Hreturns. step. apply find_runs; trivial. intros size t Hblock.
  destruct (block_bounds x size Hblock) as [Hx32 Hsize]. pose proof (proj1 Hgp) as Hbounds.
  assert (Hroom : gp + shadow_offset <= shadow_address gp x /\ 0 <= size / 8
                  /\ shadow_address gp x + size / 8 < gp + counter_offset
                  /\ size_address gp x + entry_size <= gp + end_offset
                  /\ size_address gp x = shadow_address gp x + (counter_offset - shadow_offset) + 8)
    by (unfold size_address; rewrite shadow_address_window; arith).
  store_entry clears_entry x. intros entered Hentered. do 2 step.
  compute_as (shadow_address gp x + (size / 8 + 1)); [rewrite Z.mod_small; lia|]. do 2 step. enter.
  apply spread_runs; [assumption|lia|lia|lia|in_region|].
  apply (returns_weaken _ _ _ _ _ Hreturns). intros result later Hsame [_ Hclosed].
  exists size. split; [assumption|]. apply (represents_release (origin c) entered); trivial.
  apply (recounts_block _ _ _ _ _ _ (fun _ => 0)); try easy. intros i Hi. lia.
Qed.
End Routines.
