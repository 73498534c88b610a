(** What is derivable at the first node of a block follows through all of it. And where memory
    represents the heap, the block then runs on that memory without a fault. *)

From Coq Require Import ZArith List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Model.WordProof Model.MemoryProof
  Logic.Micro Logic.Heap Logic.Services Logic.Rules Logic.Derivable Logic.DerivableProof
  Logic.MicroProof Machine.NumberProof Machine.MemoryProof Machine.Image Machine.OwnedProof
  Machine.X86.Block Machine.X86.Meaning Machine.X86.Follows Runtime.Layout Runtime.Represents
  Runtime.RepresentsProof.
Import ListNotations.
Local Open Scope Z_scope.

(** * From nodes to blocks *)

Lemma padded_cases b : padded b = b \/ padded b = Put scratch (Const 0) b.
Proof. destruct b; auto. Qed.

Section Nodes.
Variable p : program.
Hypothesis Hcore : forall a s, core_service p a = Some s -> a < stride.

Lemma placed_app first second : forall here, placed p here (first ++ second) ->
  placed p here first /\ placed p (here + Z.shiftl (Z.of_nat (length first)) 32) second.
Proof.
  induction first as [|node first IH]; intros here; cbn [app placed length].
  - now rewrite Z.add_0_r.
  - intros [Hnode [Hfirst Hsecond]%IH]. repeat split; trivial.
    rewrite Z.shiftl_mul_pow2 in * by easy. rewrite <- Z.add_assoc in Hsecond.
    now rewrite Nat2Z.inj_succ, Z.mul_succ_l, (Z.add_comm _ (2 ^ 32)).
Qed.

Lemma placed_nth all : forall here,
  (forall i, (i < length all)%nat -> fetch p (here + Z.of_nat i * stride) = nth i all None) ->
  placed p here all.
Proof.
  induction all as [|first rest IH]; intros here Hall; [exact I|]. cbn [length] in Hall. split.
  - rewrite <- (Z.add_0_r here). apply (Hall O). lia.
  - apply IH. intros i Hi. refine (eq_trans _ (Hall (S i) _)); [f_equal|]; lia.
Qed.

Lemma inner_no_core next a regs h : stride <= a -> ~ uses_core p next a regs h.
Proof. intros Hinner (s & Hservice%Hcore & _). lia. Qed.

Lemma first_executes k a regs h (P : Prop) :
  derivable p (S k) a regs h -> ~ uses_core p (derivable p k) a regs h ->
  (executes p (derivable p k) a regs h -> P) -> granted regs h P.
Proof. intros Hderivable Hno Hthen. apply (granted_weaken _ _ _ _ Hderivable). tauto. Qed.

Lemma laid_out_follows n b : forall here k regs h,
  0 <= here -> placed p here (laid_out here b) -> (length (laid_out here b) + n <= k)%nat ->
  ~ uses_core p (derivable p (pred k)) here regs h ->
  derivable p k (entered here b) regs h -> follows p b (derivable p n) regs h.
Proof.
  assert (Hstride : 0 < stride) by easy.
  assert (Hcount : forall count, 0 <= Z.shiftl (Z.of_nat count) 32)
    by (intros count; apply Z.shiftl_nonneg; lia).
  induction b as [r e rest IH|r rest IH|r sign size e rest IH|size e stored rest IH|x y yes IHyes no IHno
                 |sign x y yes IHyes no IHno|rest IH|link back target|address|];
    intros here k regs h Hhere; cbn [laid_out placed length entered follows].
  9: { intros _ Hk _ Hderivable _ Hnot. exact (Hnot (derivable_le _ _ _ _ _ _ Hk Hderivable)). }
  all: intros [Hfetch Hplaced] Hk Hno Hderivable; (destruct k as [|k]; [lia|]).
  all: apply (first_executes _ _ _ _ _ Hderivable Hno); unfold executes; rewrite Hfetch; cbv zeta.
  5, 6: apply placed_app in Hplaced as [Hyes Hother]; rewrite app_length in Hk;
    specialize (Hcount (length (laid_out (here + stride) yes))).
  - apply IH; trivial; try apply inner_no_core; lia.
  - intros Hrest chosen. generalize (Hrest chosen). apply IH; trivial; try apply inner_no_core; lia.
  - intros [Howns Hrest]. split; [exact Howns|]. revert Hrest. apply IH; trivial; try apply inner_no_core; lia.
  - intros [Howns Hrest]. split; [exact Howns|]. revert Hrest. apply IH; trivial; try apply inner_no_core; lia.
  - destruct (_ =? _); [apply IHyes|apply IHno]; trivial; try apply inner_no_core; lia.
  - destruct (_ <? _); [apply IHyes|apply IHno]; trivial; try apply inner_no_core; lia.
  - apply uses_linux_weaken. intros later after. apply IH; trivial; try apply inner_no_core; lia.
  - apply derivable_le. lia.
  - trivial.
Qed.

Variable nodes_at : Z -> list (option micro).
Hypothesis Hfetch : forall a, fetch p a = node_at nodes_at a.

Lemma fetch_node start i : field start 37 32 = 0 -> Z.of_nat i < most_nodes ->
  fetch p (start + Z.of_nat i * stride) = nth i (nodes_at start) None.
Proof.
  intros Hstart Hi. rewrite Hfetch. unfold node_at.
  replace (field _ 37 32) with (Z.of_nat i).
  - now rewrite Nat2Z.id, Z.shiftl_mul_pow2, Z.add_simpl_r.
  - revert Hstart Hi. unfold field, stride, most_nodes. rewrite !unsigned_mod, !Z.shiftr_div_pow2 by easy.
    change (2 ^ (37 - 32 + 1)) with 64. Z.div_mod_to_equations. lia.
Qed.

Theorem nodes_follow n start b regs h :
  0 <= start -> field start 37 32 = 0 -> nodes_at start = nodes start b ->
  ~ uses_core p (derivable p (63 + n)) start regs h ->
  derivable p (64 + n) start regs h -> follows p (padded b) (derivable p n) regs h.
Proof.
  unfold nodes. fold (padded b). intros Hstart Hfirst Hnodes Hno Hderivable.
  destruct (Z.leb_spec (Z.of_nat (length (laid_out start (padded b)))) most_nodes) as [Hsmall|_].
  - apply (laid_out_follows n _ start (64 + n)); [exact Hstart| |unfold most_nodes in Hsmall; lia|exact Hno|].
    + apply placed_nth. intros i Hi. rewrite fetch_node, Hnodes; trivial. lia.
    + destruct b; exact Hderivable.
  - pose proof (fetch_node start 0 Hfirst eq_refl) as Hnone. rewrite Hnodes, Z.add_0_r in Hnone.
    destruct (padded b); apply (first_executes _ _ _ _ _ Hderivable Hno); unfold executes; now rewrite Hnone.
Qed.
End Nodes.

(** * From the heap to memory *)

(** This needs no axiom because the numbers are finitely many. *)
Lemma each_not_refuted (P : Z -> Prop) count : 0 <= count ->
  (forall x, 0 <= x < count -> ~ ~ P x) -> ~ ~ forall x, 0 <= x < count -> P x.
Proof.
  intros Hcount. pattern count. apply natlike_ind; [| |exact Hcount]; clear count Hcount.
  - intros _ []. lia.
  - intros count Hcount IH Heach Hnot. apply IH; [intros x Hx; apply Heach; lia|]. intros Hbelow.
    apply (Heach count); [lia|]. intros Hlast. apply Hnot. intros x Hx.
    destruct (Z.eq_dec x count) as [->|]; [exact Hlast|apply Hbelow; lia].
Qed.

Section Memory.
Context {lay : layout} (p : program) (e : executable) (gp : Z).

Definition holds_heap (m : memory) (h : heap) : Prop := code_intact e m /\ represents m gp h.

Lemma owns_fits m h a size P : represents m gp h -> owns h (a mod modulus) (a mod modulus + size) P ->
  a mod modulus + size < modulus.
Proof.
  intros Hrep Howns. pose proof (mod_modulus_range a) as Ha. destruct (Z_le_gt_dec size 0); [lia|].
  destruct (Howns (a mod modulus + size - 1)) as (c & Hc%(represents_well_formed _ _ _ _ _ Hrep) & _); [lia|].
  unfold highest_address, modulus in *. lia.
Qed.

Lemma holds_heap_stored m h a size x : holds_heap m h -> owns h a (a + size) writable_cell ->
  holds_heap (write_number m a size x) (write h a (a + size) (fun b => byte_of x (b - a))).
Proof.
  intros [Hintact Hrep] Howns.
  assert (Hsame : same_permissions m (write_number m a size x)) by (intros b; apply permission_at_write_number).
  assert (Hstored : rewrites m (write_number m a size x) a (a + size) (fun b => byte_of x (b - a))).
  { intros b. destruct (Z_le_gt_dec 0 size); [now apply memory_byte_stored|].
    destruct (inside_spec a (a + size) b); [lia|]. unfold write_number.
    now replace (Z.to_nat size) with O by lia. }
  split; [exact (owns_keeps_code _ _ _ _ _ _ _ _ Hrep Howns Hsame Hstored Hintact)|].
  now apply (represents_write m).
Qed.

Theorem follows_precondition (post : continuation) (wanted : postcondition) :
  (forall a regs h m, (forall r, 0 <= regs r < modulus) -> holds_heap m h -> post a regs h ->
     ~ ~ wanted a regs m) ->
  forall b regs h m, avoids_linux b -> (forall r, 0 <= regs r < modulus) -> holds_heap m h ->
  follows p b post regs h -> ~ ~ precondition b wanted regs m.
Proof.
  intros Hpost.
  induction b as [r x rest IH|r rest IH|r sign size x rest IH|size x stored rest IH|x y yes IHyes no IHno
                 |sign x y yes IHyes no IHno|rest IH|link back target|address|];
    intros regs h m Hplain Hrange Hholds Hfollows Hnot; pose proof (proj2 Hholds) as Hrep;
    apply (Hfollows (represents_formed _ _ _ _ Hrep Hrange)); cbn [precondition avoids_linux] in Hnot, Hplain;
    cbv zeta.
  - intros Hrest. exact (IH _ _ _ Hplain (assign_range _ _ _ Hrange) Hholds Hrest Hnot).
  - intros Hrest. revert Hnot. apply each_not_refuted; [easy|]. intros chosen _.
    exact (IH _ _ _ Hplain (assign_range _ _ _ Hrange) Hholds (Hrest chosen)).
  - intros [Howns Hrest]. apply (IH _ _ _ Hplain (assign_range _ _ _ Hrange) Hholds Hrest). intros Hnext.
    apply Hnot. rewrite (owns_number _ _ _ _ _ _ Hrep Howns). split; [|exact Hnext].
    exact (conj (owns_readable _ _ _ _ _ _ Hrep Howns) (owns_fits _ _ _ _ _ Hrep Howns)).
  - intros [Howns Hrest]. apply (IH _ _ _ Hplain Hrange (holds_heap_stored _ _ _ _ _ Hholds Howns) Hrest).
    intros Hnext. apply Hnot. split; [|exact Hnext]. split; [|exact (owns_fits _ _ _ _ _ Hrep Howns)].
    apply allows_spec. intros b. exact (owns_writable _ _ _ _ _ _ Hrep Howns).
  - destruct Hplain as [Hyes Hno], (_ =? _); intros Hrest; [eapply IHyes|eapply IHno]; eassumption.
  - destruct Hplain as [Hyes Hno], (_ <? _); intros Hrest; [eapply IHyes|eapply IHno]; eassumption.
  - contradiction.
  - intros Hleaves. exact (Hpost _ _ _ _ (assign_range _ _ _ Hrange) Hholds Hleaves Hnot).
  - intros Hleaves. exact (Hpost _ _ _ _ Hrange Hholds Hleaves Hnot).
  - intros [].
Qed.
End Memory.
