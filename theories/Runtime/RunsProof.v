(** One rule for each action, and the tactics that execute the core with them. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Model.WordProof Model.MemoryProof
  Logic.Micro Logic.Heap Machine.NumberProof Machine.MemoryProof Runtime.Represents Runtime.RepresentsProof
  Runtime.Action Runtime.Host Runtime.HostProof Runtime.Runs Runtime.Layout Runtime.LayoutProof.
Local Open Scope Z_scope.

Section Core.
Context {lay : layout} {on : host}.

Lemma runs_arrives c offset r m : runs c offset r m -> arrives c (base c + place offset) r m.
Proof. intros Hruns s Hs. now apply progresses_eventually, Hruns. Qed.

Lemma evolves_refl m : evolves m m.
Proof. now split. Qed.

Lemma returns_weaken c ra gp (P Q : Z -> memory -> Prop) :
  returns c ra gp Q ->
  (forall result m, same_permissions (origin c) m -> P result m -> Q result m) ->
  returns c ra gp P.
Proof.
  intros Hreturns Himplies m a0 a1 a2 t0 t1 t2 t3 t4 t5 t6 HP s Hs.
  exact (Hreturns _ _ _ _ _ _ _ _ _ _ _
           (Himplies _ _ (proj1 (matches_evolves _ _ _ _ _ Hs)) HP) s Hs).
Qed.

Lemma changeable_readable c from until : changeable c from until -> readable c from until.
Proof. intros Hchangeable a Ha. now apply can_write_can_read, Hchangeable. Qed.

Lemma region_changeable c gp h from until : represents (origin c) gp h ->
  gp + shadow_offset <= from /\ until <= gp + end_offset -> changeable c from until.
Proof.
  intros Hrep Hrange a Ha. pose proof (used_bounds _ _ _ (represents_allocated _ _ _ Hrep)).
  now rewrite (represents_region _ _ _ Hrep) by lia.
Qed.

Lemma find_listed_put others r i x j :
  find_listed others (put r i x) j = if j =? i then x else find_listed others r j.
Proof.
  induction r as [|[k y] r IH]; cbn [put find_listed]; [reflexivity|].
  destruct (Z.eqb_spec i k) as [->|Hother]; cbn [find_listed]; [now destruct (j =? k)|].
  rewrite IH. destruct (Z.eqb_spec j k), (Z.eqb_spec j i); congruence.
Qed.

Lemma rewrites_nothing m from byte : rewrites m m from from byte.
Proof. intros a. destruct (inside_spec from from a); [lia|reflexivity]. Qed.

(** Two writes to adjacent ranges, in either order, are one write. *)
Lemma rewrites_join {m middle later from until from' until' start stop byte byte'} :
  rewrites m middle from until byte -> rewrites middle later from' until' byte' ->
  from <= until /\ from' <= until'
  /\ (start = from /\ until = from' /\ stop = until'
      \/ start = from' /\ until' = from /\ stop = until) ->
  (forall a, from' <= a < until' -> byte' a = byte a) -> rewrites m later start stop byte.
Proof.
  intros Hfirst Hsecond Hadjacent Hbyte a. rewrite Hsecond, Hfirst.
  destruct (inside_spec from until a), (inside_spec from' until' a), (inside_spec start stop a);
    auto; lia.
Qed.

(** * The shape of a state *)

Lemma matches_start m b (Hloaded : holds_core m b) x accepted pc r s :
  stands_at home pc x m s -> x 0 = 0 -> Forall (fun entry => x (fst entry) = snd entry) r ->
  matches (Context m b Hloaded x accepted) pc r m s.
Proof.
  intros [Hpc Hregisters Hmemory] Hzero Hlisted. split; [assumption| |assumption|apply evolves_refl].
  intros i. rewrite Hregisters. unfold listed. destruct (Z.eqb_spec i 0) as [->|_]; [assumption|].
  induction Hlisted as [|[j v] r Hj _ IH]; cbn [find_listed]; [reflexivity|].
  now destruct (Z.eqb_spec i j) as [->|].
Qed.

Lemma matches_loaded {c pc r m s} : matches c pc r m s -> holds_core m (base c).
Proof.
  intros [_ _ _ [Hsame Hkept]]. apply (holds_core_kept _ _ _ (loaded c)). intros a Ha.
  split; [apply Hsame|apply Hkept; now rewrite Ha].
Qed.

Lemma listed_put others r rd v i : listed others (put r rd v) i = assigned (listed others r) rd v i.
Proof. unfold assigned, listed. rewrite find_listed_put. now destruct (i =? 0). Qed.

Lemma evolves_store c m a size v : evolves (origin c) m -> 0 < size -> changeable c a (a + size) ->
  evolves (origin c) (write_number m a size v).
Proof.
  intros [Hsame Hkept] Hsize Hchangeable. split; [exact Hsame|]. intros b Hb.
  rewrite memory_byte_stored by lia. destruct (within_spec a (a + size) b) as [Hin|]; [|auto].
  now rewrite Hchangeable in Hb.
Qed.

(** * The rules *)

Section Rules.
Variables (c : context) (offset next : Z) (r : listing) (m : memory).
Let x := listed (unlisted c) r.

Let post (pc : Z) (y : Z -> Z) (changed : memory) : Prop :=
  forall s, stands_at home pc y changed s -> eventually host_processor (goal c) (Running s).

Lemma runs_action act : hosted_action offset = Some (act, next) ->
  (evolves (origin c) m ->
   demands (fun offset => base c + place offset) returnable x m act next post (may_trap c)) ->
  runs c offset r m.
Proof.
  intros Hact Hdemands s Hs. pose proof Hs as [Hpc Hregisters Hmemory Hevolves].
  apply (host_realises _ _ _ _ _ x _ _ (matches_loaded Hs) Hact); [now split|exact (Hdemands Hevolves)].
Qed.

Lemma arrives_kept pc changed : arrives c pc r changed -> evolves (origin c) changed -> post pc x changed.
Proof. intros Harrives Hevolves s [Hpc Hregisters Hmemory]. now apply Harrives. Qed.

Lemma arrives_put pc rd v : arrives c pc (put r rd v) m -> evolves (origin c) m ->
  post pc (assigned x rd v) m.
Proof.
  intros Harrives Hevolves s [Hpc Hregisters Hmemory]. apply Harrives. split; trivial. intros i.
  now rewrite listed_put.
Qed.

Lemma runs_compute rd f v : hosted_action offset = Some (Compute rd f, next) ->
  evaluate x f mod 0x10000000000000000 = v ->
  arrives c (base c + place next) (put r rd v) m -> runs c offset r m.
Proof. intros Hact <- Harrives. apply (runs_action _ Hact). exact (arrives_put _ _ _ Harrives). Qed.

Lemma runs_get size rd p k address : hosted_action offset = Some (Get size rd p k, next) ->
  x p + k = address /\ word address -> readable c address (address + size) ->
  arrives c (base c + place next) (put r rd (read_number m address size)) m -> runs c offset r m.
Proof.
  intros Hact [Haddress Hrange] Hreadable Harrives. apply (runs_action _ Hact). intros Hevolves.
  cbn [demands]. rewrite Haddress, Z.mod_small by exact Hrange. split; [|now apply arrives_put].
  apply allows_spec. intros b Hb. rewrite (proj1 Hevolves). auto.
Qed.

Lemma runs_put size p source k address : hosted_action offset = Some (Put size p source k, next) ->
  x p + k = address /\ word address -> changeable c address (address + size) ->
  (forall later,
     rewrites m later address (address + size) (fun b => byte_of (x source) (b - address)) ->
     arrives c (base c + place next) r later) ->
  runs c offset r m.
Proof.
  intros Hact [Haddress Hrange] Hchangeable Harrives. apply (runs_action _ Hact). intros Hevolves.
  cbn [demands]. rewrite Haddress, Z.mod_small by exact Hrange. split.
  - apply allows_spec. intros b Hb. rewrite (proj1 Hevolves). auto.
  - intros Hsize. apply arrives_kept; [|now apply evolves_store].
    apply Harrives. intros b. apply memory_byte_stored. lia.
Qed.

Lemma runs_branch test p q target : hosted_action offset = Some (Branch test p q target, next) ->
  in_core target ->
  (branch_taken test (x p) (x q) -> arrives c (base c + place target) r m) ->
  (branch_passed test (x p) (x q) -> arrives c (base c + place next) r m) -> runs c offset r m.
Proof.
  intros Hact Htarget Htaken Hpassed. apply (runs_action _ Hact). cbn [demands]. auto 6 using arrives_kept.
Qed.

Lemma runs_goto target : hosted_action offset = Some (Goto target, next) -> in_core target ->
  arrives c (base c + place target) r m -> runs c offset r m.
Proof. intros Hact Htarget Harrives. apply (runs_action _ Hact). cbn [demands]. auto using arrives_kept. Qed.

Lemma runs_call rd target : hosted_action offset = Some (Call rd target, next) -> in_core target ->
  arrives c (base c + place target) (put r rd (base c + place next)) m -> runs c offset r m.
Proof. intros Hact Htarget Harrives. apply (runs_action _ Hact). cbn [demands]. auto using arrives_put. Qed.

Lemma runs_return p : hosted_action offset = Some (Return p, next) -> returnable (x p) ->
  arrives c (x p) r m -> runs c offset r m.
Proof. intros Hact Hback Harrives. apply (runs_action _ Hact). cbn [demands]. auto using arrives_kept. Qed.

Lemma runs_trap : hosted_action offset = Some (Trap, next) -> goal c (Crashed Breakpoint) ->
  runs c offset r m.
Proof. intros Hact Hgoal. now apply (runs_action _ Hact). Qed.
End Rules.

Lemma inner_returnable c offset : offset mod 2 = 0 -> returnable (base c + place offset).
Proof. apply (place_returnable _ _ _ (loaded c)). Qed.
End Core.

(** * Tactics

    They leave a side condition as a goal only where their comment says so. *)

Ltac read_registers :=
  cbv [listed find_listed put evaluate branch_taken branch_passed Z.eqb Pos.eqb].

Ltac enter := try simple apply runs_arrives.

(** Calls [rule] with the action at the current offset, and the proof that it is there. *)
Ltac with_action rule :=
  enter;
  lazymatch goal with |- @runs ?lay ?on _ ?offset _ _ =>
    (* To decode a word that depends on an unknown layout would take for ever. *)
    let found := eval vm_compute in (@action_at Current offset) in
    let released := eval vm_compute in (@action_at Released offset) in
    let found := lazymatch lay with
                 | Current => found
                 | Released => released
                 | _ => lazymatch released with found => found end
                 end in
    lazymatch found with Some (?act, _) =>
      rule act constr:(@eq_refl _ found <: @hosted_action lay on offset = found)
    end
  end.

(** Executes a computation whose result is [v]; the first goal is to show that. *)
Tactic Notation "compute_as" constr(v) :=
  with_action ltac:(fun _ Hact => refine (runs_compute _ _ _ _ _ _ _ v Hact _ _); read_registers).

(** Executes the setting of a constant, where the other registers need not be listed. *)
Tactic Notation "set_constant" constr(k) :=
  with_action ltac:(fun _ Hact => refine (runs_compute _ _ _ _ _ _ _ k Hact eq_refl _)).

(** Executes a load or a store at [address]; the first goal is the permission for it. *)
Tactic Notation "load_at" constr(address) :=
  with_action ltac:(fun _ Hact =>
    refine (runs_get _ _ _ _ _ _ _ _ _ address Hact _ _ _); read_registers; [arith| |]).

Tactic Notation "store_at" constr(address) :=
  with_action ltac:(fun _ Hact =>
    refine (runs_put _ _ _ _ _ _ _ _ _ address Hact _ _ _); read_registers; [arith| |]).

(** Executes a computation that does not wrap, a jump, a branch (two goals: taken, then passed),
    or a trap (one goal: that it is wanted). *)
Ltac step :=
  with_action ltac:(fun act Hact =>
    lazymatch act with
    | Compute _ (Constant ?k) => refine (runs_compute _ _ _ _ _ _ _ k Hact eq_refl _)
    | Compute _ ?f =>
        lazymatch goal with |- runs ?c _ ?r _ =>
          refine (runs_compute _ _ _ _ _ _ _ (evaluate (listed (unlisted c) r) f) Hact _ _)
        end;
        [read_registers; apply Z.mod_small; first [assumption|arith]|]
    | Branch _ _ _ _ => refine (runs_branch _ _ _ _ _ _ _ _ _ Hact eq_refl _ _)
    | Goto _ => refine (runs_goto _ _ _ _ _ _ Hact eq_refl _)
    | Call _ _ => refine (runs_call _ _ _ _ _ _ _ Hact eq_refl _)
    | Return _ => refine (runs_return _ _ _ _ _ _ Hact _ _); [assumption|]
    | Trap => refine (runs_trap _ _ _ _ _ Hact _)
    end; read_registers).

(** * Where the layouts differ *)

Lemma put_put r i x y : put (put r i x) i y = put r i y.
Proof.
  induction r as [|[j z] r IH]; cbn [put]; [now rewrite Z.eqb_refl|].
  destruct (i =? j) eqn:Hsame; cbn [put]; now rewrite Hsame, ?IH.
Qed.

(** Executes two computations that build a constant, for a known layout; [Hnext] says what follows. *)
Ltac build_constant Hnext :=
  with_action ltac:(fun _ Hact => refine (runs_compute _ _ _ _ _ _ _ _ Hact eq_refl _));
  with_action ltac:(fun _ Hact => eapply (runs_compute _ _ _ _ _ _ _ _ Hact));
  [|rewrite put_put; exact Hnext];
  cbn [evaluate]; now rewrite listed_put.

(** The macro [window], outside the allocator. *)
Lemma constant_runs {lay : layout} {on : host} offset next rd c r m :
  In (offset, next, rd) ((156, 164, 28) :: (268, 276, 28) :: (544, 552, 6) :: nil) ->
  arrives c (base c + place next) (put r rd shadow_offset) m -> runs c offset r m.
Proof.
  intros Hplace Hnext. destruct lay; repeat destruct Hplace as [[= <- <- <-]|Hplace]; try easy.
  all: build_constant Hnext.
Qed.

Tactic Notation "constant_until" constr(next) :=
  enter; eapply (constant_runs _ next); [cbn [In]; auto 6|read_registers].
