(** An instruction does to the machine what its micro-operation says. Ownership plays no part yet:
    an access is assumed to have the permission that it needs. *)

From Coq Require Import ZArith Bool Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.RiscV.Instruction Spec.RiscV.Decode
  Spec.RiscV.Arithmetic Spec.State Spec.Linux Spec.RiscV.Execute Spec.RiscV.System Model.WordProof
  Model.MemoryProof Logic.Micro Logic.MicroProof Machine.NumberProof Machine.MemoryProof
  Machine.RiscV.Lower Machine.RiscV.ArithmeticProof Machine.RiscV.Safe.
Local Open Scope Z_scope.

(** * What the decoder gives *)

Definition valid_register (r : Z) : Prop := 0 <= r < 32.

Definition valid_instruction (i : instruction) : Prop :=
  match i with
  | LUI rd _ | AUIPC rd _ | JAL rd _ => valid_register rd
  | JALR r1 r2 _ | BRANCH _ r1 r2 _ => valid_register r1 /\ valid_register r2
  | LOAD _ size r1 r2 _ | STORE size r1 r2 _ => 0 <= size /\ valid_register r1 /\ valid_register r2
  | OP_IMM width _ rd rs1 _ => valid_width width /\ valid_register rd /\ valid_register rs1
  | OP width _ rd rs1 rs2 =>
      valid_width width /\ valid_register rd /\ valid_register rs1 /\ valid_register rs2
  | _ => True
  end.

Lemma decode_valid w : match decode w with Some i => valid_instruction i | None => True end.
Proof.
  assert (Hrd : valid_register (rd_of w)) by now apply (field_range w 11 7).
  assert (Hrs1 : valid_register (rs1_of w)) by now apply (field_range w 19 15).
  assert (Hrs2 : valid_register (rs2_of w)) by now apply (field_range w 24 20).
  set (valid o := match o with Some i => valid_instruction i | None => True end).
  change (valid (decode w)).
  unfold decode, decode_load, decode_store, decode_branch, decode_op_imm, decode_op_imm_32,
    decode_op, decode_op_32, decode_atomic.
  repeat match goal with |- valid (match ?x with _ => _ end) => destruct x end.
  all: cbn [valid valid_instruction]; unfold valid_width; auto with zarith.
Qed.

(** * Registers *)

Lemma mirrors_same gp regs s s' :
  get_register s' = get_register s -> mirrors gp regs s -> mirrors gp regs s'.
Proof. intros Hsame [Hgp Hregs Hrange]. split; now rewrite ?Hsame. Qed.

Lemma mirrors_scratch gp regs s x : mirrors gp regs s -> mirrors gp (assign regs scratch x) s.
Proof.
  intros [Hgp Hregs Hrange]. split; auto using assign_range.
  intros r Hr. unfold assign. destruct (Pos.eqb_spec r scratch) as [->|_]; [now destruct Hr|auto].
Qed.

Lemma mirrors_assign gp regs s r x y :
  mirrors gp regs s -> Z.pos r <> global_pointer -> x mod modulus = y mod modulus ->
  mirrors gp (assign regs r x) (set_register s (Z.pos r) y).
Proof.
  intros [Hgp Hregs Hrange] Hr Hsame. split; auto using assign_range.
  - now rewrite get_set_register_other by auto.
  - intros other Hother. unfold assign. destruct (Pos.eqb_spec other r) as [->|Hdifferent].
    + now rewrite get_set_register_same.
    + rewrite get_set_register_other by congruence. auto.
Qed.

Lemma mirrors_discard gp regs s y : mirrors gp regs s -> mirrors gp regs (set_register s 0 y).
Proof.
  intros [Hgp Hregs Hrange]. split; trivial; intros; rewrite get_set_register_other by easy; auto.
Qed.

Lemma with_source_sound gp regs s rs use m :
  with_source rs use = Some m -> mirrors gp regs s -> valid_register rs ->
  exists e, use e = Some m /\ get_register s rs = compute regs e.
Proof.
  unfold with_source, valid_register. intros Hlower Hmirrors Hvalid.
  destruct (Z.eqb_spec rs global_pointer) as [|Hordinary]; [discriminate|].
  eexists. split; [exact Hlower|]. destruct rs as [|r|r]; [reflexivity| |lia].
  symmetry. apply (mirrors_ordinary _ _ _ Hmirrors). split; tauto.
Qed.

Lemma with_target_sound gp regs s rd use m :
  with_target rd use = Some m -> mirrors gp regs s -> valid_register rd ->
  exists r, m = use r /\ forall x y pc, x mod modulus = y mod modulus ->
    mirrors gp (assign regs r x) (set_pc (set_register s rd y) pc).
Proof.
  unfold with_target, valid_register. intros Hlower Hmirrors Hvalid.
  destruct (Z.eqb_spec rd global_pointer) as [|Hordinary]; [discriminate|]. injection Hlower as <-.
  eexists. split; [reflexivity|]. intros x y pc Hsame.
  apply (mirrors_same _ _ (set_register s rd y)); [reflexivity|]. destruct rd as [|r|r]; [| |lia].
  - now apply mirrors_scratch, mirrors_discard.
  - now apply mirrors_assign.
Qed.

(** * Steps *)

Definition arrives (gp : Z) (o : outcome) (pc : Z) (regs : registers) (m : memory) : Prop :=
  exists s, o = Running s /\ state_pc s = pc /\ state_memory s = m /\ mirrors gp regs s.

(** The outcome [o] is what the micro-operation makes of the state [s]. *)
Definition performs (gp : Z) (regs : registers) (a : answer) (s : state) (op : micro)
    (o : outcome) : Prop :=
  let m := state_memory s in
  match op with
  | Assign r e next => arrives gp o next (assign regs r (compute regs e)) m
  | Choose _ _ => False
  | Load r sign size e next =>
      let address := compute regs e mod modulus in
      allows can_read m address size = true ->
      arrives gp o next (assign regs r (wrap (View sign (8 * size)) (read_number m address size))) m
  | Store size e stored next =>
      let address := compute regs e mod modulus in
      0 <= size /\
      (allows can_write m address size = true ->
       arrives gp o next regs (write_number m address size (compute regs stored)))
  | IfEqual x y yes no =>
      let read e := compute regs e mod modulus in
      arrives gp o (if read x =? read y then yes else no) regs m
  | IfLess sign x y yes no =>
      let read e := wrap (View sign 64) (compute regs e) in
      arrives gp o (if read x <? read y then yes else no) regs m
  | Jump link back target =>
      arrives gp o (compute regs target mod modulus) (assign regs link back) m
  | System next => o = system_call a s /\ next = unsigned 64 (state_pc s + 4)
  end.

Lemma arrives_running gp s pc regs m :
  mirrors gp regs s -> state_pc s = pc -> state_memory s = m -> arrives gp (Running s) pc regs m.
Proof. intros Hmirrors Hpc Hmemory. now exists s. Qed.

Lemma branch_sound gp regs a s c x y target rs1 rs2 :
  mirrors gp regs s -> get_register s rs1 = compute regs x -> get_register s rs2 = compute regs y ->
  performs gp regs a s (branch c x y (unsigned 64 target) (unsigned 64 (state_pc s + 4)))
    (if taken c (get_register s rs1) (get_register s rs2) then Running (set_pc s target)
     else advance s).
Proof.
  intros Hmirrors Hx Hy.
  assert (Hsmall : forall r, get_register s r mod modulus = get_register s r)
    by (intros r; apply Z.mod_small, get_register_range).
  assert (Hgo : forall pc,
    arrives gp (Running (set_pc s pc)) (unsigned 64 pc) regs (state_memory s)).
  { intros pc. apply arrives_running; trivial. now apply (mirrors_same _ _ s). }
  destruct c; cbn [branch performs taken];
    rewrite <- Hx, <- Hy, <- ?sign_extend_wrap, <- ?unsigned_wrap by easy;
    rewrite ?(unsigned_64 (get_register _ _)), ?Hsmall;
    (destruct (_ =? _) || destruct (_ <? _)); apply Hgo.
Qed.

Lemma loaded_sound sign size x : 0 <= size -> 0 <= x < 256 ^ size ->
  wrap (View (sign && negb (size =? 8)) (8 * size)) x mod modulus =
  (if sign then sign_extend (8 * size) x else x) mod modulus.
Proof.
  intros Hsize Hx.
  assert (Hunsigned : wrap (View false (8 * size)) x = x).
  { rewrite <- unsigned_wrap, unsigned_mod, Z.pow_mul_r by lia. now apply Z.mod_small. }
  destruct sign, (Z.eqb_spec size 8) as [->|_]; cbn [andb negb]; rewrite ?Hunsigned; trivial.
  - symmetry. apply sign_extend_64.
  - now rewrite sign_extend_wrap by lia.
Qed.

Lemma lower_instruction_sound gp regs a s i op :
  valid_instruction i -> mirrors gp regs s -> lower_instruction (state_pc s) i = Some op ->
  performs gp regs a s op (execute a s i).
Proof.
  intros Hvalid Hmirrors Hlower.
  destruct i; cbn [lower_instruction valid_instruction execute] in *; try discriminate.
  (* Name the expressions [x] and [y] of the sources, and the target register [r]. *)
  all: try (apply (with_source_sound gp regs s) in Hlower as (x & Hlower & Hx); [|tauto..]).
  all: try (apply (with_source_sound gp regs s) in Hlower as (y & Hlower & Hy); [|tauto..]).
  all: try (apply (with_target_sound gp regs s) in Hlower as (r & -> & Hassign); [|tauto..]).
  - (* LUI *) apply arrives_running; auto.
  - (* AUIPC *) apply arrives_running; auto.
  - (* JAL *)
    apply arrives_running; [apply Hassign| |reflexivity]; cbn [compute];
      now rewrite ?state_pc_set_pc, unsigned_64, Zmod_mod.
  - (* JALR *)
    apply arrives_running; [apply Hassign| |reflexivity].
    + now rewrite unsigned_64, Zmod_mod.
    + now rewrite state_pc_set_pc, Hx.
  - (* BRANCH *) injection Hlower as <-. now apply branch_sound.
  - (* LOAD *)
    unfold execute_load, effective_address. cbn [performs compute].
    rewrite (unsigned_64 (_ + offset)), Hx. intros ->.
    apply arrives_running; [apply Hassign|reflexivity..].
    apply loaded_sound, read_number_range; tauto.
  - (* STORE *)
    injection Hlower as <-. unfold execute_store, effective_address. cbn [performs compute].
    rewrite (unsigned_64 (_ + offset)), Hx, Hy. split; [tauto|]. intros ->.
    apply arrives_running; [now apply (mirrors_same _ _ s)|reflexivity..].
  - (* OP_IMM *)
    apply arrives_running; [apply Hassign|reflexivity..]. rewrite Hx. now apply arithmetic_sound.
  - (* OP *)
    apply arrives_running; [apply Hassign|reflexivity..]. rewrite Hx, Hy.
    now apply arithmetic_sound.
  - (* FENCE *)
    injection Hlower as <-. apply arrives_running; [|reflexivity..].
    now apply mirrors_scratch, (mirrors_same _ _ s).
  - (* ECALL *) injection Hlower as <-. now split.
Qed.

Theorem lower_sound gp regs a s word op :
  fetch_word (state_memory s) (state_pc s) = Some word -> lower (state_pc s) word = Some op ->
  mirrors gp regs s -> performs gp regs a s op (step a s).
Proof.
  unfold step, lower. intros -> Hlower Hmirrors. pose proof (decode_valid word) as Hvalid.
  destruct (decode word) as [i|]; [|discriminate]. now apply lower_instruction_sound.
Qed.
