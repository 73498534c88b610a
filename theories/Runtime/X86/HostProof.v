(** x86-64 hosts the core: the bytes at the place of each action are its translation. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.Processor
  Model.MemoryProof Logic.Services Runtime.Layout Runtime.Action Runtime.Host Runtime.HostProof
  Runtime.X86.Code Runtime.X86.Translate Runtime.X86.CodeProof Runtime.X86.StepsProof
  Runtime.X86.TranslateProof.
Import ListNotations.
Local Open Scope Z_scope.
#[local] Existing Instance Current.

(** * The check of the bytes *)

Definition for_routines {A} (f : Z -> action -> Z -> A) : list (option A) :=
  map (fun offset => option_map (fun '(act, next) => f offset act next) (action_at offset)) routine_offsets.

Lemma routines_translated :
  for_routines (fun offset act next =>
    (is_translatable act, instructions_at (place_of offset) (length (translation place_of act next))))
  = for_routines (fun _ act next => (true, Some (translation place_of act next, place_of next))).
Proof. vm_compute. reflexivity. Qed.

Lemma routine_listed offset found : offered_action false offset = Some found ->
  In offset routine_offsets /\ action_at offset = Some found.
Proof.
  unfold offered_action. destruct (Z.leb_spec first_routine offset) as [Hlow|]; [|discriminate].
  cbn [orb]. intros Hfound. split; [|assumption]. unfold action_at, instruction_at in Hfound.
  destruct (Z.eqb_spec (offset mod 4) 0) as [Haligned|]; [|now rewrite andb_false_r in Hfound].
  assert (Hhigh : (Z.to_nat (offset / 4) < length Runtime.Code.core_words)%nat).
  { apply nth_error_Some. intros Hnone. rewrite Hnone in Hfound. now destruct (_ && _). }
  assert (Hsize : 4 * Z.of_nat (length Runtime.Code.core_words) = Runtime.Code.core_size) by reflexivity.
  apply in_map_iff. exists (Z.to_nat ((offset - first_routine) / 4)). rewrite in_seq. clear Hfound.
  unfold first_routine in *. Z.div_mod_to_equations. lia.
Qed.

Lemma routine_translated offset act next : offered_action false offset = Some (act, next) ->
  let code := translation place_of act next in
  is_translatable act = true /\ instructions_at (place_of offset) (length code) = Some (code, place_of next).
Proof.
  intros [Hlisted Hact]%routine_listed. pose proof (ext_in_map routines_translated offset Hlisted) as Hsame.
  cbv beta in Hsame. rewrite Hact in Hsame. apply pair_equal_spec. cbn [option_map] in Hsame. congruence.
Qed.

Lemma place_in_core offset : 0 <= place_of offset <= core_size.
Proof.
  unfold place_of. destruct find as [[found start]|] eqn:Hfind; [|easy]. apply find_some in Hfind as [Hin _].
  assert (Hall : forallb (fun entry => (0 <=? snd entry) && (snd entry <=? core_size)) places = true)
    by now vm_compute.
  apply (proj1 (forallb_forall _ _) Hall), andb_prop in Hin as [Hlow%Z.leb_le Hhigh%Z.leb_le]. now split.
Qed.

(** * The host *)

Lemma agrees_stands_at pc v x m s : agrees v x -> stands_plainly pc x m s -> stands_at home_slot pc v m s.
Proof. intros [_ Hhomes] [Hpc Hregisters Hmemory]. split; trivial. intros i. now rewrite Hregisters. Qed.

Lemma demands_weaken address returnable x m act next (P Q : Z -> (Z -> Z) -> memory -> Prop) may_trap :
  (forall pc y changed, P pc y changed -> Q pc y changed) ->
  demands address returnable x m act next P may_trap -> demands address returnable x m act next Q may_trap.
Proof. intros Himplies. destruct act; cbn [demands]; intuition auto. Qed.

Lemma action_progresses goal base offset act next v m s :
  core_loaded m base -> offered_action false offset = Some (act, next) ->
  stands_at home_slot (base + place_of offset) v m s ->
  demands (fun offset => base + place_of offset) (fun _ => True) v m act next
    (fun pc w changed => forall later,
       stands_at home_slot pc w changed later -> eventually x86 goal (Running later))
    (goal (Crashed Breakpoint)) ->
  progresses x86 goal s.
Proof.
  intros Hloaded [Htranslatable Hcode]%routine_translated [Hpc Hregisters Hmemory] Hdemands.
  assert (Hproceeds : proceeds goal base (place_of next) (translation place_of act next) (get_register s) m).
  { apply (translation_proceeds _ _ v); [|exact place_in_core|assumption|now split|].
    - intros i. rewrite <- Hregisters. apply get_register_range.
    - revert Hdemands. apply demands_weaken. intros pc w changed Hpost y Hy _ later Hlater.
      exact (Hpost _ (agrees_stands_at _ _ _ _ _ Hy Hlater)). }
  specialize (Hproceeds Hloaded _ s Hcode ltac:(now split)). clear - Hproceeds.
  destruct act as [rd []| | | | | | | |]; exact Hproceeds.
Qed.

(** The table moves the first argument to the home of a0. *)
Definition passed_slot (i : Z) : Z := if i =? 10 then 1 + rdi else home_slot i.

Lemma table_entry sv entry : service_offset sv = Some entry -> exists offset,
  Runtime.Code.service_offset sv = Some offset
  /\ instructions_at entry 2 = Some ([MOV 64 (Direct rax) (Direct rdi); JMP (place_of offset)], entry + 8).
Proof. destruct sv; intros [= <-]; eexists; (split; [reflexivity|now vm_compute]). Qed.

Lemma entry_progresses goal base sv entry s :
  core_loaded (state_memory s) base -> service_offset sv = Some entry -> state_pc s = base + entry ->
  (forall offset later, Runtime.Code.service_offset sv = Some offset ->
     stands_at home_slot (base + place_of offset) (fun i => get_register s (passed_slot i))
       (state_memory s) later ->
     progresses x86 goal later) ->
  progresses x86 goal s.
Proof.
  intros Hloaded (offset & Hoffset & Hcode)%table_entry Hpc Hlater.
  enough (Hproceeds : proceeds goal base (entry + 8)
            [MOV 64 (Direct rax) (Direct rdi); JMP (place_of offset)] (get_register s) (state_memory s))
    by now apply (Hproceeds Hloaded entry s Hcode).
  apply proceeds_move; [reflexivity|]. apply proceeds_jump; [apply place_in_core|].
  intros _ later Hs. apply progresses_eventually, (Hlater _ _ Hoffset). revert Hs. apply agrees_stands_at.
  destruct (agrees_home (fun i => get_register s (home_slot i)) (get_register s) 10 (get_register s (1 + rdi)))
    as [Hzero Hhomes]; [discriminate|now split|].
  split; [reflexivity|]. intros i. etransitivity; [apply Hhomes|]. unfold assigned, passed_slot.
  destruct (Z.eqb_spec i 0) as [->|_]; [reflexivity|]. now destruct (i =? 10).
Qed.

Definition on_x86 : host := {|
  host_processor := x86;
  hosts_setup := false;
  holds_core := core_loaded;
  place := place_of;
  entry_of := service_offset;
  home := home_slot;
  passed_in := passed_slot;
  returnable _ := True;
  passed_zero := eq_refl;
  holds_core_kept := core_loaded_kept;
  place_returnable _ _ _ _ _ := I;
  host_enters := entry_progresses;
  host_realises := action_progresses
|}.
