(** On every host, each service of the core meets its contract in [Logic/Services.v]. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Memory Spec.State Model.MemoryProof Logic.Heap Logic.Services
  Machine.Survives Runtime.Code Runtime.Represents Runtime.ShadowProof Runtime.Host Runtime.HostProof
  Runtime.Runs Runtime.RunsProof Runtime.CheckProof Runtime.MoveProof Runtime.AllocatorProof Runtime.Layout
  Runtime.LayoutProof.
Import ListNotations.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout} {on : host} {reg : regime}.

Lemma service_runs c ra gp h sv offset x y z t0 t1 t2 t3 t4 t5 t6 :
  represents (origin c) gp h -> word ra -> returnable ra -> word x -> word y -> word z ->
  service_offset sv = Some offset -> requires sv x y z h -> may_stop c ->
  returns c ra gp (fun result m =>
    exists after, ensures sv x y z h result after /\ represents m gp after) ->
  runs c offset (registers_of ra gp x y z t0 t1 t2 t3 t4 t5 t6) (origin c).
Proof.
  intros Hrep Hra Hreturnable Hx Hy Hz Hoffset Hrequires Hspent Hreturns.
  pose proof (fun P => returns_weaken c ra gp P _ Hreturns) as Hweaken.
  destruct sv; try discriminate; injection Hoffset as <-; cbn [requires] in Hrequires.
  - apply (check_runs _ _ _ h); trivial.
    + intros []. exact (addressable_allowed Hrep Hrequires).
    + apply Hweaken. intros result m _ [-> _]. now exists h.
  - apply (mark_runs _ _ _ h); try easy. apply Hweaken. intros result m _ Hafter. now eexists.
  - apply (allocate_runs _ _ _ h); trivial. lia.
  - apply (release_runs _ _ _ h); trivial.
    + destruct Hrequires as (size & -> & _). discriminate.
    + apply Hweaken. intros result m _ (size & Hblock & Hafter). cbn [ensures]. eauto.
  - apply (measure_runs _ _ _ h); trivial.
    + destruct Hrequires as (size & ->). discriminate.
    + apply Hweaken. intros result m _ [Hblock ->]. now exists h.
  - apply (move_runs _ _ _ Hreturnable h); try easy.
    apply Hweaken. intros result m _ [Hresult Hafter]. cbn [ensures]. eauto.
  - apply (copy_runs _ _ _ Hreturnable h); try easy.
    apply Hweaken. intros result m _ [Hresult Hafter]. cbn [ensures]. eauto.
  - apply (fill_runs _ _ _ Hreturnable h); try easy.
    apply Hweaken. intros result m _ [Hresult Hafter]. cbn [ensures]. eauto.
Qed.

(** A register of the core, at the entry of a service. *)
Definition passed (s : state) (i : Z) : Z := get_register s (passed_in i).

(** A run of a service from the state [s], towards the outcomes that are [accepted]. *)
Definition called_from s b (Hloaded : holds_core (state_memory s) b) accepted : context :=
  Context (state_memory s) b Hloaded (passed s) accepted.

Lemma call_progresses s b Hloaded accepted sv entry :
  let x := passed s in
  entry_of sv = Some entry -> state_pc s = b + entry ->
  (forall offset, service_offset sv = Some offset ->
     runs (called_from s b Hloaded accepted) offset
       (registers_of (x 1) (x 3) (x 10) (x 11) (x 12) (x 5) (x 6) (x 7) (x 28) (x 29) (x 30) (x 31))
       (state_memory s)) ->
  progresses host_processor accepted s.
Proof.
  intros x Hentry Hpc Hruns. apply (host_enters _ _ _ _ _ Hloaded Hentry Hpc).
  intros offset later Hoffset Hlater.
  apply (Hruns _ Hoffset), matches_start; [exact Hlater| |repeat constructor].
  unfold passed. now rewrite passed_zero.
Qed.

Hypothesis Hspent : forall c, goal c (Exited 70) -> may_stop c.

Theorem call_survives n s base sv entry h :
  holds_core (state_memory s) base -> entry_of sv = Some entry -> state_pc s = base + entry ->
  returnable (passed s 1) -> represents (state_memory s) (passed s 3) h ->
  requires sv (passed s 10) (passed s 11) (passed s 12) h ->
  (forall later after,
     state_pc later = passed s 1 ->
     (forall r, ~ In r [5; 6; 7; 10; 11; 12; 28; 29; 30; 31] -> get_register later (home r) = passed s r) ->
     evolves (state_memory s) (state_memory later) ->
     represents (state_memory later) (passed s 3) after ->
     ensures sv (passed s 10) (passed s 11) (passed s 12) h (get_register later (home 10)) after ->
     survives host_processor n later) ->
  survives host_processor (S n) s.
Proof.
  intros Hloaded Hentry Hpc Hreturnable Hrep Hrequires Hlater.
  apply progresses_survives, (call_progresses s base Hloaded _ sv entry Hentry Hpc). intros offset Hoffset.
  apply (service_runs (called_from s base Hloaded _) _ _ h sv); try apply get_register_range; trivial.
  { now apply Hspent. }
  intros m a0 a1 a2 t0 t1 t2 t3 t4 t5 t6 (after & Hensures & Hafter)
    later [Hback Hregisters <- Hevolves].
  apply eventually_now, (Hlater later after); trivial.
  - intros r Hkept. rewrite Hregisters. unfold listed.
    destruct (Z.eqb_spec r 0) as [->|_]; [unfold passed; now rewrite passed_zero|].
    cbn [find_listed In] in *.
    repeat match goal with |- context [r =? ?i] =>
      destruct (Z.eqb_spec r i) as [->|_]; [reflexivity || tauto|]
    end.
    reflexivity.
  - now rewrite Hregisters.
Qed.
End Core.
