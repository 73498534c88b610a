(** The routines that write ranges: fill, move and copy. Their loops go by words, then by bytes. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Logic.Heap Logic.Services Machine.NumberProof
  Machine.MemoryProof Runtime.Represents Runtime.RepresentsProof Runtime.ShadowProof Runtime.Action
  Runtime.Host Runtime.HostProof Runtime.Runs Runtime.RunsProof Runtime.CheckProof Runtime.Layout
  Runtime.LayoutProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma byte_of_repeated b i : 0 <= b < 256 -> 0 <= i < 8 -> byte_of (b * 0x0101010101010101) i = b.
Proof.
  intros Hb Hi. replace (b * _) with (number_at (fun _ => b) 0 8) by (cbn [number_at]; ring).
  now apply (byte_of_number_at (fun _ => b) 8).
Qed.

Section Routines.
Context {lay : layout} {on : host}.
Variables (c : context) (ra gp : Z).
Hypothesis Hreturnable : returnable ra.
Notation regs a0 a1 a2 t0 t1 t2 t3 t4 t5 t6 := (registers_of ra gp a0 a1 a2 t0 t1 t2 t3 t4 t5 t6).

Lemma spread_loop start from until b a0 a1 a2 t2 t3 t6 (fuel : nat) :
  0 <= from -> until <= from \/ until < 2 ^ 60 -> 0 <= b < 256 -> changeable c from until ->
  returns c ra gp (fun result m => result = a0 /\ rewrites start m from until (fun _ => b)) ->
  forall p m t1, until - p < Z.of_nat fuel -> from <= p <= until ->
  rewrites start m from p (fun _ => b) ->
  runs c 816 (regs a0 a1 a2 p t1 t2 t3 until (b * 0x0101010101010101) t6) m.
Proof.
  intros Hfrom Huntil Hb Hchangeable Hreturns.
  induction fuel as [|fuel IH]; intros p m t1 Hfuel Hp Hdone; [lia|].
  step; intros Hmore. { step. apply Hreturns. now replace until with p by lia. }
  do 2 step; intros Hroom.
  all: store_at p; [intros a Ha; apply Hchangeable; lia|]; intros later Hlater.
  all: do 2 step; enter; apply IH; [lia|lia|].
  all: apply (rewrites_join Hdone Hlater); [lia|]; intros a Ha; apply byte_of_repeated; lia.
Qed.

(** The inner routine [.Lspread]. *)
Lemma spread_runs m from until b a0 a1 a2 t1 t2 t3 t6 :
  0 <= from <= until -> until <= from \/ until < 2 ^ 60 -> 0 <= b < 256 ->
  changeable c from until ->
  returns c ra gp (fun result later => result = a0 /\ rewrites m later from until (fun _ => b)) ->
  runs c 792 (regs a0 a1 a2 from t1 t2 t3 until b t6) m.
Proof.
  intros Hfrom Huntil Hb Hchangeable Hreturns. do 5 step.
  compute_as (b * 0x0101010101010101); [rewrite Z.mod_small; lia|]. enter.
  apply (spread_loop m from _ _ _ _ _ _ _ _ (S (Z.to_nat until))); trivial; try lia.
  apply rewrites_nothing.
Qed.

Section Loops.
Variables to from size : Z.
Let moved (a : Z) : Z := memory_byte (origin c) (a - to + from).
Hypothesis Hto : 0 <= to /\ word (to + size).
Hypothesis Hfrom : 0 <= from /\ word (from + size).
Hypothesis Hreadable : readable c from (from + size).
Hypothesis Hchangeable : changeable c to (to + size).
Hypothesis Hreturns :
  returns c ra gp (fun result m => result = to /\ rewrites (origin c) m to (to + size) moved).

Lemma up_loop t3 t4 t5 t6 (fuel : nat) : to <= from -> forall left p q m t1,
  left < Z.of_nat fuel -> 0 <= left <= size -> p = to + size - left -> q = from + size - left ->
  rewrites (origin c) m to p moved -> runs c 660 (regs to q left p t1 8 t3 t4 t5 t6) m.
Proof.
  intros Hup. induction fuel as [|fuel IH]; intros left p q m t1 Hfuel Hleft Hp Hq Hdone; [lia|].
  step; intros Hroom; [step; intros Hend|].
  { step. apply Hreturns. now replace (to + size) with p by lia. }
  all: load_at q; [intros a Ha; apply Hreadable; lia|].
  all: store_at p; [intros a Ha; apply Hchangeable; lia|]; intros later Hlater.
  all: do 4 step; enter; apply IH; [lia..|].
  all: apply (rewrites_join Hdone Hlater); [lia|]; intros a Ha.
  all: rewrite byte_of_read_number, (rewrites_outside Hdone) by lia; unfold moved; f_equal; lia.
Qed.

Lemma down_loop t4 t5 t6 (fuel : nat) : from < to -> forall left m t0 t1 t3,
  left < Z.of_nat fuel -> 0 <= left <= size ->
  rewrites (origin c) m (to + left) (to + size) moved ->
  runs c 716 (regs to from left t0 t1 8 t3 t4 t5 t6) m.
Proof.
  intros Hdown. induction fuel as [|fuel IH]; intros left m t0 t1 t3 Hfuel Hleft Hdone; [lia|].
  do 3 step; intros Hroom; [step; intros Hend|].
  { step. apply Hreturns. now replace (to + left) with to in Hdone by lia. }
  1: load_at (from + left - 1); [intros a Ha; apply Hreadable; lia|]; store_at (to + left - 1).
  3: load_at (from + left - 8); [intros a Ha; apply Hreadable; lia|]; store_at (to + left - 8).
  1, 3: intros a Ha; apply Hchangeable; lia.
  all: intros later Hlater; do 2 step; enter; apply IH; [lia..|].
  all: apply (rewrites_join Hdone Hlater); [lia|]; intros a Ha.
  all: rewrite byte_of_read_number, (rewrites_outside Hdone) by lia; unfold moved; f_equal; lia.
Qed.

Lemma transfer_runs t0 t1 t2 t3 t4 t5 t6 : 0 <= size ->
  runs c 648 (regs to from size t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hsize. do 3 step; intros Hdirection; enter.
  - apply (down_loop _ _ _ (S (Z.to_nat size))); try lia. apply rewrites_nothing.
  - apply (up_loop _ _ _ _ (S (Z.to_nat size))); try lia. apply rewrites_nothing.
Qed.
End Loops.

Variable h : heap.
Hypothesis Hrep : represents (origin c) gp h.

Lemma owns_readable from until P : owns h from until P -> readable c from until.
Proof.
  intros Howns a Ha. destruct (Howns a Ha) as (cell & Hcell & _).
  now apply (represents_cell _ _ _ _ _ Hrep) in Hcell.
Qed.

Lemma owns_changeable from until : owns h from until writable_cell -> changeable c from until.
Proof.
  intros Howns a Ha. destruct (Howns a Ha) as (cell & Hcell & Hwritable).
  now destruct (represents_cell _ _ _ _ _ Hrep Hcell) as (_ & _ & ->).
Qed.

(** A call of [.Lverify] on an addressable range. *)
Lemma verify_passes back from size a0 a1 a2 t1 t2 t3 t5 :
  back mod 2 = 0 -> word from -> word size -> owns h from (from + size) addressable_cell ->
  (forall t0 t1 t2 t3 t4,
     runs c back (regs a0 a1 a2 t0 t1 t2 t3 t4 t5 (base c + place back)) (origin c)) ->
  arrives c (base c + place 140) (regs a0 a1 a2 from t1 t2 t3 size t5 (base c + place back)) (origin c).
Proof.
  intros Hback Hfrom Hsize Howns Hnext. enter.
  apply (verify_runs _ _ _ _ Hrep _ _ _ _ _ _ (from + size)); auto using inner_returnable, runs_arrives.
  intros []. exact (addressable_allowed Hrep Howns).
Qed.

Theorem fill_runs to b size t0 t1 t2 t3 t4 t5 t6 : word to -> word size -> may_write h to size ->
  returns c ra gp (fun result m =>
    result = to /\ represents m gp (write h to (to + size) (fun _ => b mod 256))) ->
  runs c 768 (regs to b size t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hto Hsize [Hwritable Haddressable] Hreturns.
  pose proof (proj1 (represents_place _ _ _ Hrep)) as Hgp.
  pose proof (owns_below Hrep Hwritable) as Hbelow.
  do 3 step. apply verify_passes; trivial. intros *. do 3 step. enter.
  apply spread_runs; [lia|lia|arith|now apply owns_changeable|].
  apply (returns_weaken _ _ _ _ _ Hreturns). intros result m Hsame [Hresult Hrewrites].
  split; [assumption|now apply (represents_write (origin c))].
Qed.

Section Move.
Variables to from size : Z.
Hypothesis Hto : word to.
Hypothesis Hfrom : word from.
Hypothesis Hsize : word size.
Hypothesis Htarget : may_write h to size.
Hypothesis Hsource : owns h from (from + size) addressable_cell.
Hypothesis Hreturns : returns c ra gp (fun result m =>
  result = to /\ represents m gp (write h to (to + size) (fun a => byte_at h (a - to + from)))).

Theorem move_runs t0 t1 t2 t3 t4 t5 t6 :
  runs c 624 (regs to from size t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  destruct Htarget as [Hwritable Haddressable].
  pose proof (proj1 (represents_place _ _ _ Hrep)) as Hgp.
  pose proof (owns_below Hrep Hwritable) as Hto_end.
  pose proof (owns_below Hrep Hsource) as Hfrom_end.
  do 3 step. apply verify_passes; trivial. intros *.
  do 3 step. apply verify_passes; trivial. intros *.
  apply transfer_runs;
    [lia|lia|exact (owns_readable _ _ _ Hsource)|now apply owns_changeable| |lia].
  apply (returns_weaken _ _ _ _ _ Hreturns). intros result m Hsame [Hresult Hrewrites].
  split; [assumption|]. apply (represents_write (origin c)); trivial.
  intros a. rewrite Hrewrites. destruct (inside_spec to (to + size) a); [|reflexivity].
  destruct (Hsource (a - to + from)) as (cell & Hcell & _); [lia|]. unfold byte_at. rewrite Hcell.
  now apply (represents_cell _ _ _ _ _ Hrep) in Hcell.
Qed.

Theorem copy_runs t0 t1 t2 t3 t4 t5 t6 : to = from \/ to + size <= from \/ from + size <= to ->
  runs c 604 (regs to from size t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hapart. pose proof (proj1 (represents_place _ _ _ Hrep)) as Hgp.
  pose proof (owns_below Hrep (proj1 Htarget)) as Hto_end.
  pose proof (owns_below Hrep Hsource) as Hfrom_end.
  step; intros Hequal; [enter; apply move_runs|].
  compute_as ((to - from) mod 0x10000000000000000); [reflexivity|]. step; intros Hahead; [arith|].
  compute_as ((from - to) mod 0x10000000000000000); [reflexivity|]. step; intros Hbehind; [arith|].
  enter. apply move_runs.
Qed.
End Move.
End Routines.
