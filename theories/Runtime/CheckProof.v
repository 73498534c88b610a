(** The routines that walk shadow memory: check and mark. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Memory Logic.Heap Machine.NumberProof Machine.MemoryProof
  Runtime.Represents Runtime.RepresentsProof Runtime.ShadowProof Runtime.Action Runtime.Host
  Runtime.HostProof Runtime.Runs Runtime.RunsProof Runtime.Layout Runtime.LayoutProof.
Import ListNotations.
Local Open Scope Z_scope.

Section Routines.
Context {lay : layout} {on : host}.
Variables (c : context) (ra gp : Z) (h : heap).
Hypothesis Hrep : represents (origin c) gp h.
Let Hgp : well_placed gp := represents_place _ _ _ Hrep.
Notation regs a0 a1 a2 t0 t1 t2 t3 t4 t5 t6 := (registers_of ra gp a0 a1 a2 t0 t1 t2 t3 t4 t5 t6).

(** The macro [locate], in both of its places. *)
Lemma locate_runs offset next m a0 a1 a2 a t1 t2 t3 t4 t5 t6 :
  (offset, next) = (156, 220) \/ (offset, next) = (268, 332) -> word a ->
  (~ tracked gp a -> may_trap c) ->
  (tracked gp a ->
   arrives c (base c + place next)
     (regs a0 a1 a2 a (shadow_address gp a) (bias gp a) shadow_offset t4 t5 t6) m) ->
  runs c offset (regs a0 a1 a2 a t1 t2 t3 t4 t5 t6) m.
Proof.
  intros Hplace Ha Htrap Hfound. pose proof (proj1 Hgp) as Hbounds.
  unfold tracked, shadow_address, bias in *.
  set (distance := (a - gp) mod 0x10000000000000000).
  assert (Hdistance : gp <= a /\ distance = a - gp \/ a < gp /\ shadow_offset <= distance)
    by (unfold distance; arith).
  destruct Hplace as [[= -> ->]|[= -> ->]].
  1: constant_until 164. 2: constant_until 276.
  all: compute_as distance; [reflexivity|]; clearbody distance.
  all: step; compute_as (if distance <? heap_offset then 1 else 0);
    [now destruct (distance <? heap_offset)|].
  all: step; intros Hwindow.
  (* In the window. *)
  1, 3: destruct (Z.ltb_spec a gp); [lia|]; do 2 step.
  1, 2: compute_as (gp + shadow_offset + (a - gp) / 8); [arith|].
  1, 2: compute_as (if a <? gp + heap_offset then 8 else 0); [|apply Hfound; lia].
  1, 2: destruct (Z.ltb_spec a (gp + heap_offset)), (Z.ltb_spec distance heap_offset);
    reflexivity || lia.
  (* In the image, or nowhere. *)
  all: do 2 step; intros Hhigh; [step; apply Htrap; arith|].
  all: do 2 step; intros Hlow; [step; apply Htrap; arith|].
  all: assert (Himage : 0x10000 <= a < 0x40000000) by arith; clear Hhigh Hlow Hdistance Hwindow.
  all: destruct (Z.ltb_spec a gp), (Z.ltb_spec a (gp + heap_offset)); try lia; do 4 step.
  all: compute_as (gp + shadow_offset + (a + shadow_offset) / 8); [arith|].
  all: compute_as 8; [reflexivity|]; apply Hfound; now left.
Qed.

Definition all_allowed (from until : Z) : Prop :=
  forall a, from <= a < until -> shadow_allows (origin c) gp a.

Section Verify.
Variables a0 a1 a2 t5 back from until : Z.
Hypothesis Hback : returnable back.
Hypothesis Htrap : ~ all_allowed from until -> may_trap c.
Hypothesis Hpassed : all_allowed from until ->
  forall t0 t1 t2 t3 t4, arrives c back (regs a0 a1 a2 t0 t1 t2 t3 t4 t5 back) (origin c).

Lemma verify_loop (fuel : nat) : forall g t1 t2 t3,
  until - g <= Z.of_nat fuel -> word g -> g mod 8 = 0 -> g < until -> from < g + 8 ->
  from < until -> all_allowed from g ->
  runs c 156 (regs a0 a1 a2 g t1 t2 t3 until t5 back) (origin c).
Proof.
  pose proof (proj1 Hgp) as Hbounds.
  induction fuel as [|fuel IH]; intros g t1 t2 t3 Hfuel Hg Haligned Hmore Hfrom Hsome Hdone; [lia|].
  apply (locate_runs _ 220); [now left|exact Hg| |].
  { intros Huntracked. apply Htrap. intros Hall.
    destruct (Hall (Z.max from g)) as [Htracked _]; [lia|].
    apply Huntracked, (same_granule (origin c) gp (Z.max from g) g Hgp); [arith|assumption]. }
  intros Htracked. pose proof (shadow_address_range gp g Hgp Htracked) as Hshadow.
  pose proof (tracked_below gp g Hgp Htracked) as Hbelow.
  pose proof (proj1 (represents_shadow _ _ _ Hrep g Htracked)) as Hcount.
  assert (Hgranule : forall a, g <= a < g + 8 ->
            shadow_allows (origin c) gp a <-> a < g + granule_count (origin c) gp g).
  { intros a Ha. unfold shadow_allows.
    destruct (same_granule (origin c) gp g a Hgp) as [Hnear ->]; [arith|assumption|].
    replace (a mod 8) with (a - g) by (clear - Ha Haligned; arith).
    split; [intros [_ Hless]|split; [assumption|]]; lia. }
  assert (Hmore_done : forall stop, stop <= g + granule_count (origin c) gp g ->
            all_allowed from stop).
  { intros stop Hstop a Ha. destruct (Z.lt_ge_cases a g); [apply Hdone|apply Hgranule]; lia. }
  load_at (shadow_address gp g).
  { apply changeable_readable, (region_changeable _ _ _ _ _ Hrep). lia. }
  compute_as (granule_count (origin c) gp g).
  { rewrite read_number_1. apply Z.mod_small. fold (granule_count (origin c) gp g). lia. }
  do 2 step; intros Hend.
  - step. apply Hpassed, Hmore_done. lia.
  - do 2 step; intros Hfull.
    + enter. apply IH; [lia|lia|arith|lia|lia|lia|apply Hmore_done; lia].
    + do 2 step. apply Htrap. intros Hall.
      set (refused := Z.max from (g + granule_count (origin c) gp g)).
      specialize (Hall refused ltac:(lia)). apply Hgranule in Hall; lia.
Qed.

(** The inner routine [.Lverify]. *)
Lemma verify_runs size t1 t2 t3 : word from -> word size -> until = from + size ->
  runs c 140 (regs a0 a1 a2 from t1 t2 t3 size t5 back) (origin c).
Proof.
  intros Hfrom Hsize Huntil. pose proof (proj1 Hgp) as Hbounds. step; intros Hempty.
  - step. apply Hpassed. intros a Ha. lia.
  - destruct (Z.lt_ge_cases until 0x10000000000000000) as [Hfits|Hwraps].
    + compute_as until; [arith|]. step; intros Hwrapped; [lia|]. step. enter.
      apply (verify_loop (Z.to_nat until)); try arith. intros a Ha. arith.
    + compute_as (until - 0x10000000000000000); [arith|]. step; intros Hwrapped; [|lia].
      step. apply Htrap. intros Hall. destruct (Hall 0xffffffffffffffff) as [Htracked _]; [lia|].
      apply (tracked_below _ _ Hgp) in Htracked. lia.
Qed.
End Verify.

Hypothesis Hra : word ra.
Hypothesis Hreturnable : returnable ra.

Theorem check_runs x size a2 t0 t1 t2 t3 t4 t5 t6 : word x -> word size ->
  (~ all_allowed x (x + size) -> may_trap c) ->
  returns c ra gp (fun _ m => m = origin c /\ all_allowed x (x + size)) ->
  runs c 128 (regs x size a2 t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hx Hsize Htrap Hreturns. do 3 step. enter.
  apply (verify_runs _ _ _ _ _ _ (x + size)); trivial. intros Hall *. now apply Hreturns.
Qed.

Lemma mark_loop from until open a0 a1 a2 (fuel : nat) :
  (forall a, from <= a < until -> tracked gp a) -> until mod 8 = 0 -> word open ->
  returns c ra gp (fun _ m => recounts (origin c) m gp from until open) ->
  forall g m t1 t2 t3 t6, until - g < Z.of_nat fuel -> from <= g <= until -> g mod 8 = 0 ->
  recounts (origin c) m gp from g open -> runs c 264 (regs a0 a1 a2 g t1 t2 t3 until open t6) m.
Proof.
  intros Hrange Huntil Hopen Hreturns. pose proof (proj1 Hgp) as Hbounds.
  induction fuel as [|fuel IH]; intros g m t1 t2 t3 t6 Hfuel Hg Haligned Hdone; [lia|].
  step; intros Hmore. { step. apply Hreturns. now replace until with g by lia. }
  assert (Htracked : tracked gp g) by (apply Hrange; lia).
  pose proof (shadow_address_range gp g Hgp Htracked) as Hshadow.
  pose proof (tracked_below gp g Hgp Htracked) as Hbelow.
  enter. apply (locate_runs _ 332); [now right|lia|easy|intros _].
  assert (Hstore : forall count t6, count = count_below open g ->
    runs c 356 (regs a0 a1 a2 g (shadow_address gp g) (bias gp g) count until open t6) m).
  { intros count t Hcount.
    assert (Hbyte : 0 <= Z.lxor count (bias gp g) < 256)
      by (apply toggle_range; unfold count_below in Hcount; lia).
    step. store_at (shadow_address gp g).
    { apply (region_changeable _ _ _ _ _ Hrep). lia. }
    intros later Hlater. do 2 step. enter. apply IH; [lia|arith|arith|].
    apply (recounts_append _ m _ _ _ g); [lia|assumption|].
    apply (recounts_rewrites _ _ _ _ 1 _ _ Hgp Haligned Htracked) with (2 := Hlater).
    - clear - Htracked Haligned Hgp. destruct Hgp as [_ Hgp8]. unfold tracked in Htracked. arith.
    - intros a Ha. replace (_ + (a - g) / 8 - _) with 0 by (clear - Ha; arith).
      rewrite byte_of_0, Z.mod_small, Hcount by exact Hbyte.
      unfold count_below, bias. replace (a / 8) with (g / 8) by (clear - Ha Haligned; arith).
      f_equal.
      pose proof (proj2 Hgp).
      destruct (Z.ltb_spec g (gp + heap_offset)), (Z.ltb_spec a (gp + heap_offset)); arith. }
  unfold count_below in Hstore. do 2 step; intros Hclosed; [enter; apply Hstore; arith|].
  do 3 step; intros Hpartial; [|step]; enter; apply Hstore; arith.
Qed.

Theorem mark_runs x size open t0 t1 t2 t3 t4 t5 t6 : word x -> word size -> 0 <= open <= size ->
  x mod 8 = 0 -> size mod 8 = 0 -> owns h x (x + size) any_cell ->
  returns c ra gp (fun _ m => represents m gp (mark h x (x + size) (x + open))) ->
  runs c 252 (regs x size open t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hx Hsize Hopen Haligned Hwhole Howns Hreturns.
  pose proof (proj1 Hgp) as Hbounds. pose proof (owns_below Hrep Howns) as Hbelow.
  do 3 step. enter. apply (mark_loop x _ _ _ _ _ (S (Z.to_nat size))); try arith.
  - exact (owns_tracked Hrep Howns).
  - apply (returns_weaken _ _ _ _ _ Hreturns). intros _ m. now apply represents_mark.
  - apply recounts_nothing.
Qed.
End Routines.
