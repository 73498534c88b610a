(** One rule for each action, and the tactics that execute the core with them. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.RiscV.Execute
  Spec.Processor Spec.RiscV.System Model.WordProof Model.MemoryProof Model.OutputProof Logic.Micro
  Logic.Heap Machine.NumberProof Machine.MemoryProof Machine.Survives Machine.SurvivesProof Runtime.Code
  Runtime.Represents Runtime.RepresentsProof Runtime.Action Runtime.ActionProof Runtime.Runs
  Runtime.Layout Runtime.LayoutProof.
Local Open Scope Z_scope.

Notation word x := (0 <= x < 0x10000000000000000) (only parsing).

Lemma eventually_survives {reg : regime} n o :
  eventually (goes_well (survives riscv n)) o -> goes_well (survives riscv n) o.
Proof. induction 1 as [o Hnow|s Hquiet _ IH]; [assumption|now apply survives_silent_step]. Qed.

Lemma memory_calls_quiet number x : number = 222 \/ number = 226 -> speaks (numbered number) x = false.
Proof. now intros [-> | ->]. Qed.

Section Core.
Context {lay : layout}.

Lemma runs_arrives c offset r m : runs c offset r m -> arrives c (base c + offset) r m.
Proof. intros Hruns s Hs. apply eventually_later; now apply Hruns. Qed.

Lemma base_bounds c : base c mod 4 = 0 /\ 0 <= base c < 0x40000000.
Proof.
  destruct (loaded c) as [Haligned Hbounds _ _]. unfold core_size, image_end in Hbounds. lia.
Qed.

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

(** * How a change to the state changes its shape *)

Lemma matches_start s b (Hloaded : core_loaded (state_memory s) b) accepted pc r :
  state_pc s = pc -> Forall (fun entry => get_register s (fst entry) = snd entry) r ->
  matches (Context (state_memory s) b Hloaded (get_register s) accepted) pc r (state_memory s) s.
Proof.
  intros Hpc Hlisted. split; [assumption| |reflexivity|apply evolves_refl]. intros i. unfold listed.
  destruct (Z.eqb_spec i 0) as [->|_]; [reflexivity|].
  induction Hlisted as [|[j x] r Hj _ IH]; cbn [find_listed]; [reflexivity|].
  now destruct (Z.eqb_spec i j) as [->|].
Qed.

Section Matches.
Context {c : context} {pc : Z} {r : listing} {m : memory} {s : state}.
Hypothesis Hs : matches c pc r m s.

Lemma matches_set_register i x : matches c pc (put r i (x mod modulus)) m (set_register s i x).
Proof.
  destruct Hs as [Hpc Hregisters Hmemory Hevolves]. split; try assumption. intros j.
  rewrite get_register_set_register, Hregisters. unfold listed. rewrite find_listed_put.
  now destruct (j =? 0).
Qed.

Lemma matches_discard x : matches c pc r m (set_register s 0 x).
Proof.
  destruct Hs as [Hpc Hregisters Hmemory Hevolves]. split; try assumption. intros j.
  rewrite get_register_set_register, Hregisters. unfold listed. now destruct (j =? 0).
Qed.

Lemma matches_set_pc target : word target -> matches c target r m (set_pc s target).
Proof.
  intros Htarget. destruct Hs as [_ Hregisters Hmemory Hevolves]. split; try assumption.
  rewrite state_pc_set_pc. now apply Z.mod_small.
Qed.

Lemma matches_store a size x : 0 < size -> changeable c a (a + size) ->
  matches c pc r (write_number m a size x) (set_memory s (write_number m a size x)).
Proof.
  intros Hsize Hchangeable. destruct Hs as [Hpc Hregisters _ [Hsame Hkept]].
  split; [assumption|assumption|reflexivity|split; [exact Hsame|]]. intros b Hb.
  rewrite memory_byte_stored by lia. destruct (within_spec a (a + size) b) as [Hin|]; [|auto].
  now rewrite Hchangeable in Hb.
Qed.
End Matches.

(** * The rules *)

Section Rules.
Variables (c : context) (offset next : Z) (r : listing) (m : memory).
Let x := listed (unlisted c) r.

Definition in_core (offset : Z) : Prop := within 0 (core_size + 1) offset = true.

Lemma in_core_word target : in_core target -> word (base c + target).
Proof.
  unfold in_core. pose proof (base_bounds c).
  destruct (within_spec 0 (core_size + 1) target); [unfold core_size in *; lia|discriminate].
Qed.

Lemma runs_action act : action_at offset = Some (act, next) ->
  match act with SystemCall => speaks (numbered (x 17)) (x 10) = false | _ => True end ->
  (forall a s o, matches c (base c + offset) r m s -> performs a s (base c) act o ->
     base c + offset + 4 = base c + next -> word (base c + next) -> eventually (goal c) o) ->
  runs c offset r m.
Proof.
  intros Hact Hquiet Hrule s Hs. pose proof Hs as [Hpc Hregisters Hmemory Hevolves].
  rewrite <- Hmemory in Hevolves.
  destruct (action_at_sound s _ _ _ _ (core_loaded_evolves _ _ _ (loaded c) Hevolves) Hpc Hact)
    as (Hnext & Hoffset & Hcalls & Hperforms). split.
  - rewrite talks_riscv, Hcalls, !Hregisters. now destruct act.
  - intros a. pose proof (base_bounds c). unfold core_size in Hoffset. apply (Hrule a s); trivial; lia.
Qed.

Lemma arrives_advance later changed s :
  matches c (base c + offset) later changed s ->
  base c + offset + 4 = base c + next -> word (base c + next) ->
  arrives c (base c + next) later changed -> eventually (goal c) (advance s).
Proof.
  intros Hs Hnext Hword Harrives. apply Harrives. rewrite (matches_pc _ _ _ _ _ Hs), Hnext.
  now apply (matches_set_pc Hs).
Qed.

Lemma runs_compute rd f v : action_at offset = Some (Compute rd f, next) ->
  evaluate x f mod 0x10000000000000000 = v ->
  arrives c (base c + next) (put r rd v) m -> runs c offset r m.
Proof.
  intros Hact Hv Harrives. apply (runs_action _ Hact I).
  intros a s o Hs (raw & Hraw & ->) Hnext Hword.
  apply (arrives_advance _ _ _ (matches_set_register Hs rd raw) Hnext Hword).
  replace (evaluate (get_register s) f) with (evaluate x f) in Hraw
    by (destruct f; cbn [evaluate]; now rewrite ?(matches_registers _ _ _ _ _ Hs)).
  rewrite Hraw. now rewrite <- Hv in Harrives.
Qed.

Lemma runs_get size rd p k address : action_at offset = Some (Get size rd p k, next) ->
  x p + k = address /\ word address -> readable c address (address + size) ->
  arrives c (base c + next) (put r rd (read_number m address size)) m -> runs c offset r m.
Proof.
  intros Hact [Haddress Hrange] Hreadable Harrives. apply (runs_action _ Hact I).
  intros a s o Hs Hperforms Hnext Hword. pose proof Hs as [_ Hregisters Hmemory [Hsame _]].
  cbn [performs] in Hperforms. rewrite Hregisters, Hmemory in Hperforms. fold x in Hperforms.
  rewrite Haddress, unsigned_64, Z.mod_small in Hperforms by exact Hrange.
  destruct Hperforms as (raw & Hraw & ->).
  - apply allows_spec. intros b Hb. rewrite Hsame. auto.
  - apply (arrives_advance _ _ _ (matches_set_register Hs rd raw) Hnext Hword). now rewrite Hraw.
Qed.

Lemma runs_put size p source k address : action_at offset = Some (Put size p source k, next) ->
  x p + k = address /\ word address -> changeable c address (address + size) ->
  (forall later,
     rewrites m later address (address + size) (fun b => byte_of (x source) (b - address)) ->
     arrives c (base c + next) r later) ->
  runs c offset r m.
Proof.
  intros Hact [Haddress Hrange] Hchangeable Harrives. apply (runs_action _ Hact I).
  intros a s o Hs [Hsize ->] Hnext Hword. pose proof Hs as [_ Hregisters Hmemory [Hsame _]].
  unfold execute_store. rewrite !Hregisters, Hmemory. fold x.
  rewrite Haddress, unsigned_64, Z.mod_small by exact Hrange.
  rewrite (proj2 (allows_spec can_write m address size)) by (intros b Hb; rewrite Hsame; auto).
  apply (arrives_advance _ _ _ (matches_store Hs _ _ _ Hsize Hchangeable) Hnext Hword), Harrives.
  intros b. apply memory_byte_stored. lia.
Qed.

Lemma runs_branch test p q target : action_at offset = Some (Branch test p q target, next) ->
  in_core target ->
  (branch_taken test (x p) (x q) -> arrives c (base c + target) r m) ->
  (branch_passed test (x p) (x q) -> arrives c (base c + next) r m) -> runs c offset r m.
Proof.
  intros Hact Htarget Htaken Hpassed. apply (runs_action _ Hact I).
  intros a s o Hs [[Htest ->]|[Htest ->]] Hnext Hword;
    rewrite !(matches_registers _ _ _ _ _ Hs) in Htest.
  - now apply (Htaken Htest), (matches_set_pc Hs), in_core_word.
  - exact (arrives_advance _ _ _ Hs Hnext Hword (Hpassed Htest)).
Qed.

Lemma runs_goto target : action_at offset = Some (Goto target, next) -> in_core target ->
  arrives c (base c + target) r m -> runs c offset r m.
Proof.
  intros Hact Htarget Harrives. apply (runs_action _ Hact I). intros a s o Hs -> _ _.
  now apply Harrives, (matches_set_pc (matches_discard Hs _)), in_core_word.
Qed.

Lemma runs_call rd target : action_at offset = Some (Call rd target, next) -> in_core target ->
  arrives c (base c + target) (put r rd (base c + next)) m -> runs c offset r m.
Proof.
  intros Hact Htarget Harrives. apply (runs_action _ Hact I). intros a s o Hs -> Hnext Hword.
  apply Harrives. rewrite (matches_pc _ _ _ _ _ Hs), Hnext.
  rewrite <- (Z.mod_small (base c + next) modulus Hword) at 1.
  now apply (matches_set_pc (matches_set_register Hs _ _)), in_core_word.
Qed.

Lemma runs_return p : action_at offset = Some (Return p, next) -> x p mod 2 = 0 ->
  arrives c (x p) r m -> runs c offset r m.
Proof.
  intros Hact Heven Harrives. apply (runs_action _ Hact I). intros a s o Hs Hperforms _ _.
  unfold x in *. rewrite <- (matches_registers _ _ _ _ _ Hs) in Heven, Harrives.
  rewrite (Hperforms Heven).
  apply Harrives, (matches_set_pc (matches_discard Hs _)), get_register_range.
Qed.

Lemma runs_system : action_at offset = Some (SystemCall, next) -> speaks (numbered (x 17)) (x 10) = false ->
  (forall a s, matches c (base c + offset) r m s -> eventually (goal c) (system_call a s)) ->
  runs c offset r m.
Proof. intros Hact Hquiet Hcall. apply (runs_action _ Hact Hquiet). intros a s o Hs -> _ _. auto. Qed.

Lemma runs_trap : action_at offset = Some (Trap, next) ->
  goal c (Crashed Breakpoint) -> runs c offset r m.
Proof. intros Hact Hgoal. apply (runs_action _ Hact I). intros a s o _ -> _ _. now constructor. Qed.
End Rules.

Lemma inner_even c offset : offset mod 2 = 0 -> (base c + offset) mod 2 = 0.
Proof. pose proof (base_bounds c). arith. Qed.
End Core.

(** * Tactics

    They leave a side condition as a goal only where their comment says so. *)

Ltac read_registers :=
  cbv [listed find_listed put evaluate branch_taken branch_passed Z.eqb Pos.eqb].

Ltac enter := try simple apply runs_arrives.

(** Calls [rule] with the action at the current offset, and the proof that it is there. *)
Ltac with_action rule :=
  enter;
  lazymatch goal with |- @runs ?lay _ ?offset _ _ =>
    (* To decode a word that depends on an unknown layout would take for ever. *)
    let found := eval vm_compute in (@action_at Current offset) in
    let released := eval vm_compute in (@action_at Released offset) in
    let found := lazymatch lay with
                 | Current => found
                 | Released => released
                 | _ => lazymatch released with found => found end
                 end in
    lazymatch found with Some (?act, _) =>
      rule act constr:(@eq_refl _ found <: @action_at lay offset = found)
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
    | SystemCall => refine (runs_system _ _ _ _ _ Hact _ _); [apply memory_calls_quiet; read_registers; auto|]
    | Trap => refine (runs_trap _ _ _ _ _ Hact _)
    end; read_registers).

(** * Where the layouts differ *)

Lemma put_put r i x y : put (put r i x) i y = put r i y.
Proof.
  induction r as [|[j z] r IH]; cbn [put]; [now rewrite Z.eqb_refl|].
  destruct (i =? j) eqn:Hsame; cbn [put]; now rewrite Hsame, ?IH.
Qed.

(** The macro [window], outside the allocator, and the size of the region. *)
Lemma constant_runs {lay : layout} offset next rd k c r m :
  In (offset, next, rd, k)
    ((156, 164, 28, shadow_offset) :: (268, 276, 28, shadow_offset) :: (544, 552, 6, shadow_offset)
     :: (4, 12, 11, end_offset + 0x4000000) :: nil) ->
  arrives c (base c + next) (put r rd k) m -> runs c offset r m.
Proof.
  intros Hplace Hnext. destruct lay; repeat destruct Hplace as [[= <- <- <- <-]|Hplace]; try easy.
  all: with_action ltac:(fun _ Hact => refine (runs_compute _ _ _ _ _ _ _ _ Hact eq_refl _)).
  all: with_action ltac:(fun _ Hact => eapply (runs_compute _ _ _ _ _ _ _ _ Hact));
    [|rewrite put_put; exact Hnext].
  all: cbn [evaluate]; unfold listed; now rewrite find_listed_put.
Qed.

Tactic Notation "constant_until" constr(next) :=
  enter; eapply (constant_runs _ next); [cbn [In]; auto 6|read_registers].

(** * Exits *)

Lemma exit_runs {lay : layout} c r m status :
  listed (unlisted c) r 10 = status -> status = 70 \/ status = 71 -> goal c (Exited status) ->
  runs c 104 r m.
Proof.
  intros Hstatus Hknown Hgoal.
  set_constant 94.
  with_action ltac:(fun _ Hact => refine (runs_system _ _ _ _ _ Hact _ _)).
  { unfold listed in *. rewrite !find_listed_put. cbn in Hstatus |- *. rewrite Hstatus.
    now destruct Hknown as [-> | ->]. }
  intros a s [_ Hregisters _ _]. unfold system_call, serve, requested, numbered, argument. rewrite !Hregisters.
  unfold listed in *. rewrite !find_listed_put. cbn in Hstatus |- *. rewrite Hstatus.
  destruct Hknown as [-> | ->]; now constructor.
Qed.
