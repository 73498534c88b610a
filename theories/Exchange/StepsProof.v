(** One rule for each action of the exchange, and the tactic that executes it with them. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode Spec.State
  Spec.Linux Spec.RiscV.Execute Spec.Elf Spec.Output Spec.Specification Spec.Processor Spec.RiscV.System
  Model.WordProof Model.MemoryProof Model.OutputProof Logic.Micro Machine.NumberProof Machine.MemoryProof
  Machine.Survives Machine.RiscV.Prepare Machine.RiscV.Safe Machine.RiscV.PrepareProof Machine.Image
  Runtime.RepresentsProof Runtime.Action Runtime.RiscV.ActionProof Runtime.Runs Runtime.RunsProof
  Exchange.Code Exchange.Ends Exchange.EndsProof.
Import ListNotations.
Local Open Scope Z_scope.

Definition exchange_action (offset : Z) : option action :=
  if (4 <=? offset) && (offset mod 4 =? 0) then
    match option_map decode (nth_error exchange_words (Z.to_nat (offset / 4 - 1))) with
    | Some (Some i) => action_of offset i
    | _ => None
    end
  else None.

(** What stays fixed while the exchange runs. *)
Record setting := Setting {
  format : specification;
  file : executable;
  others : Z -> Z;  (** the registers that a listing leaves out *)
  start_bounds : 0 <= exchange_start file <= 0x40000000;
  has_exchange : has_code file (exchange_start file + 4) exchange_words = true
}.

Record stands (c : setting) (offset : Z) (r : listing) (m : memory) (input : list Z) (s : state) : Prop := {
  stands_pc : state_pc s = exchange_start (file c) + offset;
  stands_registers : forall i, get_register s i = listed (others c) r i;
  stands_memory : state_memory s = m;
  stands_input : state_input s = input;
  stands_intact : code_intact (file c) m
}.

Definition goes (c : setting) (taken said : list Z) (offset : Z) (r : listing) (m : memory)
    (input : list Z) : Prop :=
  forall s, stands c offset r m input s -> ends_well (format c) taken said s.

Definition is_near (offset : Z) : Prop := within 0 256 offset = true.

Section Rules.
Context (c : setting) (taken said : list Z) (offset : Z) (r : listing) (m : memory) (input : list Z).
Let x := listed (others c) r.

Lemma stands_set_register s i v : stands c offset r m input s ->
  stands c offset (put r i (v mod modulus)) m input (set_register s i v).
Proof.
  intros [Hpc Hregisters Hmemory Hinput Hintact]. split; try assumption. intros j.
  rewrite get_register_set_register, Hregisters. unfold listed. rewrite find_listed_put.
  now destruct (j =? 0).
Qed.

Lemma stands_jump later changed rest s pc target : stands c offset later changed rest s ->
  pc = exchange_start (file c) + target -> is_near target -> stands c target later changed rest (set_pc s pc).
Proof.
  intros [_ Hregisters Hmemory Hinput Hintact] -> Hnear. split; try assumption.
  rewrite state_pc_set_pc. apply Z.mod_small. pose proof (start_bounds c). unfold is_near in Hnear.
  destruct (within_spec 0 256 target); [unfold modulus; lia|discriminate].
Qed.

Lemma stands_advance later changed rest s next : stands c offset later changed rest s ->
  next = offset + 4 -> is_near next -> stands c next later changed rest (set_pc s (state_pc s + 4)).
Proof. intros Hs ->. apply (stands_jump _ _ _ _ _ _ Hs). rewrite (stands_pc _ _ _ _ _ _ Hs). lia. Qed.

Lemma stands_acts s act : stands c offset r m input s -> exchange_action offset = Some act ->
  acts s (exchange_start (file c)) act.
Proof.
  intros [Hpc _ <- _ Hintact]. unfold exchange_action.
  destruct (Z.leb_spec 4 offset), (Z.eqb_spec (offset mod 4) 0); try discriminate.
  destruct nth_error as [w|] eqn:Hword; [|discriminate]. cbn [andb option_map].
  destruct (decode w) as [i|] eqn:Hdecode; [|discriminate]. apply (fetched_acts _ _ _ w _ _ Hpc); trivial.
  apply (code_intact_fetch _ _ _ _ Hintact).
  rewrite <- (has_code_nth _ _ _ _ _ (has_exchange c) Hword). f_equal. arith.
Qed.

Lemma goes_plainly act : exchange_action offset = Some act -> act <> SystemCall ->
  (forall a s o, stands c offset r m input s -> performs a s (exchange_start (file c)) act o ->
     goes_well (ends_well (format c) taken said) o) ->
  goes c taken said offset r m input.
Proof.
  intros Hact Hplain Hrule s Hs. destruct (stands_acts _ _ Hs Hact) as [Hcalls Hperforms].
  apply ends_well_quiet; [rewrite talks_riscv, Hcalls; now destruct act|cbn [riscv step_on]; eauto].
Qed.

Lemma goes_compute rd f v next : exchange_action offset = Some (Compute rd f) ->
  next = offset + 4 -> is_near next -> evaluate x f mod 0x10000000000000000 = v ->
  goes c taken said next (put r rd v) m input -> goes c taken said offset r m input.
Proof.
  intros Hact Hnext Hnear <- Hgoes. apply (goes_plainly _ Hact); [easy|]. intros a s o Hs (raw & Hraw & ->).
  replace (evaluate (get_register s) f) with (evaluate x f) in Hraw
    by (destruct f; cbn [evaluate]; now rewrite ?(stands_registers _ _ _ _ _ _ Hs)).
  apply Hgoes, stands_advance; trivial. fold modulus. rewrite <- Hraw. now apply stands_set_register.
Qed.

Lemma goes_branch test p q target next : exchange_action offset = Some (Branch test p q target) ->
  next = offset + 4 -> is_near next -> is_near target ->
  (branch_taken test (x p) (x q) -> goes c taken said target r m input) ->
  (branch_passed test (x p) (x q) -> goes c taken said next r m input) ->
  goes c taken said offset r m input.
Proof.
  intros Hact Hnext Hnear Htarget Htaken Hpassed. apply (goes_plainly _ Hact); [easy|].
  intros a s o Hs [[Htest ->]|[Htest ->]]; rewrite !(stands_registers _ _ _ _ _ _ Hs) in Htest.
  - now apply (Htaken Htest), (stands_jump _ _ _ _ _ _ Hs).
  - now apply (Hpassed Htest), stands_advance.
Qed.

Lemma goes_goto target : exchange_action offset = Some (Goto target) -> is_near target ->
  goes c taken said target r m input -> goes c taken said offset r m input.
Proof.
  intros Hact Htarget Hgoes. apply (goes_plainly _ Hact); [easy|]. intros a s o Hs ->.
  apply Hgoes, stands_jump; trivial. destruct Hs as [Hpc Hregisters Hmemory Hinput Hintact].
  split; try assumption. intros j. rewrite get_register_set_register, Hregisters. unfold listed.
  now destruct (j =? 0).
Qed.

Lemma goes_call rd target : exchange_action offset = Some (Call rd target) -> is_near target ->
  goes c taken said target (put r rd ((exchange_start (file c) + offset + 4) mod modulus)) m input ->
  goes c taken said offset r m input.
Proof.
  intros Hact Htarget Hgoes. apply (goes_plainly _ Hact); [easy|]. intros a s o Hs ->.
  apply Hgoes, stands_jump; trivial. rewrite (stands_pc _ _ _ _ _ _ Hs). now apply stands_set_register.
Qed.

Lemma goes_system : exchange_action offset = Some SystemCall ->
  (forall a s, stands c offset r m input s -> calls_linux s = true ->
     step_ends_well (format c) taken said s (emitted riscv a s) (system_call a s)) ->
  goes c taken said offset r m input.
Proof.
  intros Hact Hcall s Hs. destruct (stands_acts _ _ Hs Hact) as [Hcalls Hperforms].
  apply ends_well_step. intros a. cbn [riscv step_on]. rewrite (Hperforms a). auto.
Qed.
End Rules.

(** Executes a computation that does not wrap, a jump, or a branch (two goals: taken, then passed). *)
Ltac go :=
  lazymatch goal with |- goes ?c _ _ ?offset ?r _ _ =>
    let found := eval vm_compute in (exchange_action offset) in
    let next := eval vm_compute in (offset + 4) in
    let Hact := constr:(@eq_refl _ found <: exchange_action offset = found) in
    lazymatch found with
    | Some (Compute _ (Constant ?k)) =>
        refine (goes_compute _ _ _ _ _ _ _ _ _ k next Hact eq_refl eq_refl eq_refl _)
    | Some (Compute _ ?f) =>
        refine (goes_compute _ _ _ _ _ _ _ _ _ (evaluate (listed (others c) r) f) next Hact eq_refl eq_refl _ _);
        [read_registers; apply Z.mod_small; lia|]
    | Some (Branch _ _ _ _) => refine (goes_branch _ _ _ _ _ _ _ _ _ _ _ next Hact eq_refl eq_refl eq_refl _ _)
    | Some (Goto _) => refine (goes_goto _ _ _ _ _ _ _ _ Hact eq_refl _)
    | Some (Call _ _) => refine (goes_call _ _ _ _ _ _ _ _ _ Hact eq_refl _)
    end; read_registers
  end.

(** The exit, with the status in a0. *)
Lemma leave_goes c taken said r m input status : listed (others c) r 10 = status ->
  status = 71 \/ status = 0 /\ permits (format c) taken said = true -> goes c taken said 52 r m input.
Proof.
  intros Hstatus Hallowed.
  apply (goes_compute _ _ _ _ _ _ _ 17 (Constant 94) 94 56); try reflexivity.
  apply goes_system; [reflexivity|]. intros a s [_ Hregisters _ _ _] _.
  unfold system_call, serve, requested, numbered, argument. rewrite !Hregisters.
  unfold listed in *. rewrite !find_listed_put.
  cbn in Hstatus |- *. rewrite Hstatus. now destruct Hallowed as [->|[-> Hpermits]].
Qed.

Lemma failure_goes c taken said r m input : goes c taken said 48 r m input.
Proof.
  apply (goes_compute _ _ _ _ _ _ _ 10 (Constant 71) 71 52); try reflexivity.
  apply (leave_goes _ _ _ _ _ _ 71); [apply find_listed_put|now left].
Qed.
