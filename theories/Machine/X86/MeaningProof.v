(** What keeps the registers of the logic a mirror of the machine's, and what an address tells. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Registers
  Model.WordProof Model.MemoryProof Model.X86.WellFormed Model.X86.StateProof Logic.Micro Logic.MicroProof
  Machine.X86.Block Machine.X86.Views Machine.X86.Flags Machine.X86.Lower Machine.X86.Meaning
  Machine.X86.NumberProof.
Import ListNotations.
Local Open Scope Z_scope.

(** * Blocks *)

Lemma precondition_branch post regs m t : forall yes no,
  precondition (branch t yes no) post regs m = precondition (if passes regs t then yes else no) post regs m.
Proof.
  induction t as [a b|sign a b|t IH|t IHt u IHu|t IHt u IHu]; intros yes no; cbn [branch passes precondition].
  - now destruct (_ =? _).
  - now destruct (_ <? _).
  - rewrite IH. now destruct (passes regs t).
  - rewrite IHt. now destruct (passes regs t).
  - rewrite IHt. destruct (passes regs t); rewrite IHu; now destruct (passes regs u).
Qed.

(** * The names of registers *)

Lemma assign_same regs r x : assign regs r x r = x mod modulus.
Proof. unfold assign. now rewrite Pos.eqb_refl. Qed.

Lemma assign_other regs r x q : q <> r -> assign regs r x q = regs q.
Proof. unfold assign. now intros ->%Pos.eqb_neq. Qed.

Definition in_range (regs : registers) : Prop := forall r, 0 <= regs r < modulus.

Lemma each_register (P : Z -> Prop) : Forall P (map Z.of_nat (seq 0 16)) -> forall r, is_register r -> P r.
Proof.
  unfold is_register. rewrite Forall_forall. intros Hall r Hr. apply Hall, in_map_iff. exists (Z.to_nat r).
  rewrite in_seq. lia.
Qed.

Inductive role := Whole | LowWord | LowByte | Half | Thread | Spare.

Definition role_of (q : register) : role :=
  if is_spare q then Spare
  else if (q =? thread_register)%positive then Thread
  else if (q <? 32)%positive then Whole
  else if (q <? 64)%positive then LowWord
  else if (q <? 96)%positive then LowByte else Half.

Lemma general_roles r : role_of (whole r) = Whole /\ role_of (low_word r) = LowWord /\ role_of (low_byte r) = LowByte.
Proof. unfold low_word, low_byte, whole. generalize (Z.to_nat r). do 16 (intros [|n]; [easy|revert n]). easy. Qed.

Lemma whole_role r : role_of (whole r) = Whole.
Proof. apply general_roles. Qed.

Lemma word_role r : role_of (low_word r) = LowWord.
Proof. apply general_roles. Qed.

Lemma byte_role r : role_of (low_byte r) = LowByte.
Proof. apply general_roles. Qed.

Lemma half_role high v : is_register v -> role_of (vector_half v high) = Half.
Proof. revert v. apply each_register. destruct high; repeat constructor. Qed.

Lemma spare_role q : is_spare q = true -> role_of q = Spare.
Proof. unfold role_of. now intros ->. Qed.

Lemma roles_differ p q a b : role_of p = a -> role_of q = b -> a <> b -> p <> q.
Proof. congruence. Qed.

Ltac role :=
  lazymatch goal with
  | |- role_of (whole _) = _ => apply whole_role
  | |- role_of (low_word _) = _ => apply word_role
  | |- role_of (low_byte _) = _ => apply byte_role
  | |- role_of (vector_half _ _) = _ => apply half_role; assumption
  | |- _ => first [apply spare_role; assumption|lazy; reflexivity]
  end.

(** Shows that two registers differ, by their roles or by their numbers. *)
Ltac distinct := first [eapply roles_differ; [role|role|discriminate]|discriminate].

(** Finds what a register holds after some assignments. *)
Ltac assigned := repeat first [rewrite assign_same|rewrite assign_other by distinct].

Lemma whole_injective r q : is_register r -> is_register q -> whole r = whole q -> r = q.
Proof.
  assert (Hfound : forall r, is_register r ->
            find (fun q => Pos.eqb (whole q) (whole r)) (map Z.of_nat (seq 0 16)) = Some r).
  { apply each_register. repeat constructor. }
  intros Hr%Hfound Hq%Hfound Hsame. rewrite Hsame, Hq in Hr. now injection Hr.
Qed.

Lemma half_injective v u high other : is_register v -> is_register u ->
  vector_half v high = vector_half u other -> v = u /\ high = other.
Proof. unfold is_register, vector_half. destruct high, other; cbn [Z.b2z]; lia. Qed.

(** * Mirrors *)

Lemma mirror_mirrors s others : mirrors (get_base s GS) (mirror s others) s.
Proof.
  assert (Hnamed : forall r, is_register r ->
            (mirror s others (whole r), mirror s others (low_word r), mirror s others (low_byte r),
             (mirror s others (vector_half r false), mirror s others (vector_half r true)))
            = (get_general s r, wrap (usual 32) (get_general s r) mod modulus,
               wrap (usual 8) (get_general s r) mod modulus, (fst (get_vector s r), snd (get_vector s r)))).
  { unfold mirror. generalize (get_general s), (get_vector s), (wrap (usual 32)), (wrap (usual 8)), Z.modulo.
    intros general vector word byte remainder. apply each_register. repeat (constructor; [lazy; reflexivity|]).
    constructor. }
  split; [| | | |reflexivity|reflexivity|].
  1-4: intros r [[[Hwhole Hword]%pair_equal_spec Hbyte]%pair_equal_spec Hvector]%Hnamed%pair_equal_spec; intros;
    assumption.
  intros q. unfold mirror. generalize (map Z.of_nat (seq 0 16)). intros all.
  repeat match goal with |- context [match ?found with _ => _ end] => destruct found end;
    lazymatch goal with
    | |- _ <= _ mod _ < _ => exact (Z.mod_pos_bound _ modulus eq_refl)
    | _ => exact (get_register_range s _)
    end.
Qed.

Lemma mirrors_frame gp regs later s : mirrors gp regs s -> in_range later ->
  (forall q, role_of q <> Spare -> later q = regs q) -> mirrors gp later s.
Proof.
  intros [Hwhole Hword Hbyte Hvector Hthread Hgp _] Hrange Hsame. split; trivial.
  - intros r. rewrite Hsame by now rewrite whole_role. apply Hwhole.
  - intros r. rewrite Hsame by now rewrite word_role. apply Hword.
  - intros r. rewrite Hsame by now rewrite byte_role. apply Hbyte.
  - intros v Hv. rewrite !Hsame by now rewrite half_role. now apply Hvector.
  - now rewrite Hsame.
Qed.

Lemma mirrors_ext gp regs later s : (forall q, later q = regs q) -> mirrors gp regs s -> mirrors gp later s.
Proof.
  intros Hsame Hmirrors. apply (mirrors_frame _ _ _ _ Hmirrors); [|auto].
  intros q. rewrite Hsame. apply Hmirrors.
Qed.

Lemma mirrors_spare gp regs s q x : is_spare q = true -> mirrors gp regs s -> mirrors gp (assign regs q x) s.
Proof.
  intros Hq%spare_role Hmirrors. apply (mirrors_frame _ _ _ _ Hmirrors).
  - exact (assign_range _ _ _ (mirrors_range _ _ _ Hmirrors)).
  - intros p Hp. apply assign_other. congruence.
Qed.

(** Registers mirror neither the flags, nor the pc, nor memory. *)
Lemma mirrors_state gp regs s later : mirrors gp regs s ->
  (forall r, r <> 17 -> get_register later r = get_register s r) -> mirrors gp regs later.
Proof.
  intros [Hwhole Hword Hbyte Hvector Hthread Hgp Hrange] Hsame.
  split; trivial; unfold get_general, get_vector, get_base in *; intros; rewrite !Hsame by (easy || lia); auto.
Qed.

Lemma mirrors_flags gp regs s f : mirrors gp regs s -> mirrors gp regs (set_flags s f).
Proof. intros Hmirrors. apply (mirrors_state _ _ _ _ Hmirrors). intros r. apply get_set_other. Qed.

Lemma mirrors_pc gp regs s pc : mirrors gp regs s -> mirrors gp regs (set_pc s pc).
Proof. intros Hmirrors. now apply (mirrors_state _ _ _ _ Hmirrors). Qed.

Lemma mirrors_memory gp regs s m : mirrors gp regs s -> mirrors gp regs (set_memory s m).
Proof. intros Hmirrors. now apply (mirrors_state _ _ _ _ Hmirrors). Qed.

(** [later] differs from [regs] at most in the three registers of [r]. *)
Definition apart (r : Z) (regs later : registers) : Prop :=
  in_range later /\ forall q, q <> whole r -> q <> low_word r -> q <> low_byte r -> later q = regs q.

Lemma apart_refl gp r regs s : mirrors gp regs s -> apart r regs regs.
Proof. intros Hmirrors. split; [exact (mirrors_range _ _ _ Hmirrors)|reflexivity]. Qed.

Lemma apart_assign r regs later q x : q = whole r \/ q = low_word r \/ q = low_byte r ->
  apart r regs later -> apart r regs (assign later q x).
Proof.
  intros Hq [Hrange Hsame]. split; [exact (assign_range _ _ _ Hrange)|]. intros p Hwhole Hword Hbyte.
  rewrite assign_other by intuition congruence. now apply Hsame.
Qed.

Lemma mirrors_general gp regs later s r x : mirrors gp regs s -> is_register r -> apart r regs later ->
  agree 64 (later (whole r)) x ->
  (r <> rsp -> denotes (usual 32) (later (low_word r)) x /\ denotes (usual 8) (later (low_byte r)) x) ->
  mirrors gp later (set_general s r x).
Proof.
  intros [Hwhole Hword Hbyte Hvector Hthread Hgp _] Hr [Hrange Hsame] Hx Hnarrow.
  assert (Hexact : forall q y, agree 64 (later q) y -> later q = y mod modulus).
  { intros q y Hy. symmetry. now apply agree_small. }
  assert (Hother : forall q, is_register q -> q <> r ->
            get_general (set_general s r x) q = get_general s q /\ later (whole q) = regs (whole q)
            /\ later (low_word q) = regs (low_word q) /\ later (low_byte q) = regs (low_byte q)).
  { intros q Hq Hne. assert (Hnames : whole q <> whole r) by auto using whole_injective.
    split; [apply get_set_other; lia|].
    repeat split; apply Hsame; try distinct; trivial; now intros ?%Pos.add_reg_l. }
  split; trivial.
  1-3: intros q Hq; destruct (Z.eq_dec q r) as [->|Hne];
    [rewrite get_set_general by easy|destruct (Hother q Hq Hne) as (-> & Hw & Hl & Hb); rewrite ?Hw, ?Hl, ?Hb; auto].
  - now apply Hexact.
  - intros Hne. apply Hexact. rewrite (wrap_agree _ _ _ _ (agree_modulus x)) by easy. now apply Hnarrow.
  - intros Hne. apply Hexact. rewrite (wrap_agree _ _ _ _ (agree_modulus x)) by easy. now apply Hnarrow.
  - intros v Hv. rewrite !Hsame by distinct. unfold get_vector, set_general, is_register in *.
    rewrite !get_set_other by lia. now apply Hvector.
  - rewrite Hsame, Hthread by distinct. symmetry. apply get_set_other. unfold is_register in Hr. cbn [base_place]. lia.
  - rewrite <- Hgp. apply get_set_other. unfold is_register in Hr. cbn [base_place]. lia.
Qed.

Lemma mirrors_set_vector gp regs s v low high x : mirrors gp regs s -> is_register v ->
  agree 64 low (fst x) -> agree 64 high (snd x) ->
  mirrors gp (assign (assign regs (vector_half v false) low) (vector_half v true) high) (set_vector s v x).
Proof.
  intros [Hwhole Hword Hbyte Hvector Hthread Hgp Hrange] Hv Hlow Hhigh. pose proof (Hv : 0 <= v < 16) as Hbounds.
  split; unfold get_general, get_base, get_vector, set_vector in *; cbn [base_place];
    [| | | | | |exact (assign_range _ _ _ (assign_range _ _ _ Hrange))].
  1-3, 5, 6: intros; assigned; rewrite !get_set_other by lia; auto.
  intros u Hu. destruct (Z.eq_dec u v) as [->|Hne].
  - rewrite assign_other, !assign_same by now intros []%half_injective.
    rewrite get_set_other, !get_set_same by lia. now f_equal.
  - rewrite !assign_other by now intros []%half_injective. rewrite !get_set_other by lia. now apply Hvector.
Qed.

Lemma mirrors_set_thread gp regs s x :
  mirrors gp regs s -> mirrors gp (assign regs thread_register x) (set_base s FS x).
Proof.
  intros [Hwhole Hword Hbyte Hvector Hthread Hgp Hrange].
  split; unfold get_general, get_base, get_vector, set_base in *; cbn [base_place];
    [| | | | | |exact (assign_range _ _ _ Hrange)].
  5: now rewrite get_set_same.
  all: intros; assigned; rewrite !get_set_other by lia; auto.
Qed.

(** * Addresses *)

Lemma tag_range pc f : 0 <= tag_of pc f < 2 ^ 22.
Proof.
  destruct f as [| |setter saved]; try easy. unfold tag_of, distance_bits. destruct (_ =? _); [|easy].
  pose proof (unsigned_range 20 (pc - setter)). destruct saved; cbn [Z.b2z]; lia.
Qed.

Lemma place_parts pc f : 0 <= pc < stride ->
  unsigned 32 (place pc f) = pc /\ field (place pc f) 37 32 = 0 /\ Z.shiftr (place pc f) 38 = tag_of pc f
  /\ 0 <= place pc f < 2 ^ 60.
Proof.
  unfold place, stride, field. intros Hpc. generalize (tag_of pc f), (tag_range pc f). intros tag Htag.
  rewrite !unsigned_mod, !Z.shiftr_div_pow2, Z.shiftl_mul_pow2 by easy. change (37 - 32 + 1) with 6.
  repeat split; Z.div_mod_to_equations; lia.
Qed.

(** A setter that is too far away is forgotten. *)
Lemma phase_of_tag pc f : phase_of pc (tag_of pc f) = f \/ phase_of pc (tag_of pc f) = Plain.
Proof.
  destruct f as [| |setter saved]; auto. unfold tag_of.
  pose proof (unsigned_range distance_bits (pc - setter) ltac:(easy)) as [Hdistance _].
  revert Hdistance. generalize (unsigned distance_bits (pc - setter)). intros distance Hdistance.
  destruct (Z.eqb_spec (sign_extend distance_bits distance) (pc - setter)) as [Hnear|]; [left|now right].
  assert (Hbit : 0 <= Z.b2z saved) by now destruct saved. unfold phase_of.
  rewrite !(proj2 (Z.eqb_neq _ _)) by lia. f_equal.
  - replace (_ - 2) with (Z.b2z saved + 2 * distance) by ring.
    rewrite Z.shiftr_div_pow2, Z.add_b2z_double_div2, Hnear by easy. ring.
  - replace (_ + Z.b2z saved) with (Z.b2z saved + 2 * (1 + distance)) by ring.
    rewrite Z.odd_add_mul_2. now destruct saved.
Qed.

Lemma place_plain pc : place pc Plain = pc.
Proof. apply Z.add_0_r. Qed.

Lemma block_of_place code decoded pc f : 0 <= pc < stride ->
  block_of code decoded (place pc f) = block_at code decoded pc (phase_of pc (tag_of pc f)).
Proof. intros Hpc. unfold block_of. now destruct (place_parts pc f Hpc) as (-> & _ & -> & _). Qed.

Lemma block_of_called code decoded pc : 0 <= pc < stride -> block_of code decoded (place pc Called) = called decoded pc.
Proof. apply block_of_place. Qed.

Lemma related_plain decoded gp regs s : 0 <= state_pc s < stride -> mirrors gp regs s ->
  related decoded gp (state_pc s) regs s.
Proof. intros Hpc Hmirrors. split; trivial. exists Plain. now rewrite place_plain. Qed.

Lemma related_below decoded gp address regs s : related decoded gp address regs s -> address < stride ->
  address = state_pc s.
Proof.
  intros [Hpc _ (f & -> & _)] Hbelow. destruct (place_parts _ f Hpc) as (Hlow & _ & _ & Hrange & _).
  now rewrite unsigned_mod, Z.mod_small in Hlow.
Qed.

Lemma related_after_call decoded gp setter next regs s : decoded setter = Some (SYSCALL, next) ->
  0 <= state_pc s < stride -> mirrors gp regs s ->
  related decoded gp (place (state_pc s) (Flagged setter false)) regs s.
Proof.
  intros Hcall Hpc Hmirrors. split; trivial. eexists. split; [reflexivity|].
  intros i after. rewrite Hcall. now intros [= <- _] later [x y result].
Qed.

(** * What expressions depend on *)

(** [later] gives each operand the value that [regs] does. *)
Definition near (regs later : registers) : Prop :=
  forall q, role_of q <> Spare \/ q = in_memory -> later q = regs q.

Definition steady (e : expr) : Prop := forall regs later, near regs later -> compute later e = compute regs e.

Definition is_temporary (q : register) : bool := is_spare q && negb (Pos.eqb q in_memory).

Lemma near_assign regs q x : is_temporary q = true -> near regs (assign regs q x).
Proof.
  intros [Hspare%spare_role Hq%negb_true_iff%Pos.eqb_neq]%andb_prop p Hp. apply assign_other. intuition congruence.
Qed.

Lemma near_trans first second third : near first second -> near second third -> near first third.
Proof. intros Hfirst Hsecond q Hq. now rewrite Hsecond, Hfirst. Qed.

Lemma value_steady width o : steady (value width o).
Proof.
  intros regs later Hnear.
  assert (Hparts : forall r, later (whole r) = regs (whole r) /\ later (low_word r) = regs (low_word r)
                             /\ later (low_byte r) = regs (low_byte r)).
  { intros r. repeat split; apply Hnear; left; now rewrite ?whole_role, ?word_role, ?byte_role. }
  destruct o as [r|r|a|x]; [| |apply Hnear; now right|reflexivity]; destruct (Hparts r) as (Hwhole & Hword & Hbyte);
    unfold value, convert, byte_of, word_of; repeat destruct (_ =? _); try destruct (includes _ _);
    cbn [compute]; congruence.
Qed.

Lemma value_assign regs q x width o : is_temporary q = true ->
  compute (assign regs q x) (value width o) = compute regs (value width o).
Proof. intros Hq. now apply value_steady, near_assign. Qed.

Lemma const_steady k : steady (Const k).
Proof. easy. Qed.

Lemma inputs_steady i : steady (fst (inputs i)) /\ steady (snd (inputs i)).
Proof. destruct i; try destruct op; split; first [apply const_steady|apply value_steady]. Qed.

Lemma output_steady i : steady (output i) \/ output i = Reg saved_result.
Proof.
  destruct i; try destruct op; cbn [output]; try destruct (same_register _ _); auto using const_steady, value_steady.
Qed.

Lemma copy_of_same spare e regs later : later spare = regs spare ->
  compute later (copy_of spare e) = compute regs (copy_of spare e).
Proof. now destruct e. Qed.

(** A source depends on the operands and on its own spare register. *)
Definition kept_in (spare : register) (e : expr) : Prop :=
  forall regs later, near regs later -> later spare = regs spare -> compute later e = compute regs e.

Lemma sources_kept i saved : let from := sources_of i saved in
  kept_in saved_left (left_source from) /\ kept_in saved_right (right_source from)
  /\ kept_in saved_result (result_source from).
Proof.
  assert (Hcopy : forall spare e, kept_in spare (copy_of spare e)) by (intros spare e regs later _; apply copy_of_same).
  assert (Hsteady : forall spare e, steady e -> kept_in spare e) by (unfold kept_in; auto).
  assert (Houtput : kept_in saved_result (output i)) by (destruct (output_steady i) as [| ->]; [auto|easy]).
  unfold sources_of. destruct (inputs_steady i) as [Hx Hy].
  destruct (inputs i) as [x y], (compares i), saved; cbn; auto.
Qed.

Lemma explained_assign i saved regs q x f : q = scratch \/ q = first_spare ->
  explained i (sources_of i saved) regs f -> explained i (sources_of i saved) (assign regs q x) f.
Proof.
  intros Hq. unfold explained. destruct (sources_kept i saved) as (Hleft & Hright & Hresult).
  assert (Hnear : near regs (assign regs q x)) by (apply near_assign; now destruct Hq as [-> | ->]).
  now rewrite (Hleft _ _ Hnear), (Hright _ _ Hnear), (Hresult _ _ Hnear) by now destruct Hq as [-> | ->].
Qed.

Lemma in_phase_scratch decoded f regs s x : in_phase decoded f regs s -> in_phase decoded f (assign regs scratch x) s.
Proof. destruct f; trivial. intros Hphase i next Hsetter. eauto using explained_assign. Qed.

Lemma related_scratch decoded gp address regs s x :
  related decoded gp address regs s -> related decoded gp address (assign regs scratch x) s.
Proof. intros [Hpc Hmirrors (f & Hplace & Hphase)]. split; eauto using in_phase_scratch. now apply mirrors_spare. Qed.
