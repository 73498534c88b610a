(** Moves, the stack and vectors. *)

From Coq Require Import ZArith Bool List Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Registers
  Spec.X86.Arithmetic Spec.X86.Execute Model.WordProof Model.MemoryProof Model.X86.WellFormed
  Model.X86.StateProof Logic.Micro Logic.MicroProof Machine.X86.Block Machine.X86.Views Machine.X86.Flags
  Machine.X86.Effects Machine.X86.Meaning Machine.X86.Tracks Machine.X86.NumberProof Machine.X86.MeaningProof
  Machine.X86.ViewsProof Machine.X86.ArithmeticProof.
Local Open Scope Z_scope.

Lemma long_width : is_width 64.
Proof. unfold is_width. auto. Qed.

Lemma byte_width : is_width 8.
Proof. now left. Qed.

Lemma mirrors_stack gp regs s z x : mirrors gp regs s -> agree 64 z x ->
  mirrors gp (assign regs stack_register z) (set_general s rsp x).
Proof.
  intros Hmirrors Hz. apply (mirrors_general _ _ _ _ _ _ Hmirrors); [easy|stays_apart| |easy].
  change (whole rsp) with stack_register. now rewrite assign_same, agree_modulus.
Qed.

Lemma stack_mirrored gp regs s : mirrors gp regs s -> regs stack_register = get_general s rsp.
Proof. intros Hmirrors. now apply (mirrors_whole _ _ _ Hmirrors rsp). Qed.

Lemma general_small s r : get_general s r mod modulus = get_general s r.
Proof. apply Z.mod_small, get_register_range. Qed.

Lemma loaded_long m a : wrap (View false (8 * 8)) (read_number m a 8) = read_number m a 8.
Proof. apply wrap_small. now apply (read_number_range m a 8). Qed.

Section Tracks.
Context {A : aim}.

(** * The stack *)

Lemma tracks_pushed regs s e x rest use : (forall z, agree 64 (compute (assign regs stack_register z) e) x) ->
  (forall later after, copies later = copies regs -> control after = control s ->
  tracks later after rest (use after)) ->
  tracks regs s (pushed e rest) (push s x use).
Proof.
  intros He Hrest Hmirrors. unfold push. set (top := unsigned 64 _).
  assert (Htop : compute regs (Add stack_pointer (Const (-8))) mod modulus = top).
  { cbn [compute stack_pointer]. rewrite (stack_mirrored _ _ _ Hmirrors). symmetry. now apply unsigned_mod. }
  refine (tracks_write (assign regs stack_register _)
    (set_general s rsp top) 64 stack_pointer top e x rest use long_width _ (He _) _ _).
  - rewrite <- Htop. apply Zmod_mod.
  - intros _. apply Hrest; [reflexivity|]. now apply (control_general s rsp top).
  - apply (mirrors_stack _ _ _ _ _ Hmirrors). rewrite <- Htop. symmetry. apply agree_modulus.
Qed.

(** The register [q] is loaded before the stack pointer moves, and so before the machine writes it. *)
Lemma popped_sound regs s q rest use : mirrors aim_gp regs s -> q <> stack_register ->
  precondition (popped q rest) aim_post regs (state_memory s) ->
  (forall x z, 0 <= x < modulus -> agree 64 z (get_general s rsp + 8) ->
   precondition rest aim_post (assign (assign regs q x) stack_register z) (state_memory s) ->
   aim_good (use (set_general s rsp (get_general s rsp + 8)) x)) ->
  aim_good (pop s use).
Proof.
  intros Hmirrors Hq Hpre Hrest. cbn [popped move_stack stack_pointer precondition compute] in Hpre.
  rewrite (assign_other _ q), (stack_mirrored _ _ _ Hmirrors), general_small, loaded_long in Hpre by congruence.
  destruct Hpre as [[Hallowed _] Hpre]. unfold pop, load. rewrite Hallowed.
  refine (Hrest _ _ _ (reflexivity _) Hpre). now apply (read_number_range _ _ 8).
Qed.

Variables (next : Z) (rest : block) (s : state) (Hnext : agree 64 next (state_pc s)).

Definition moves_on (regs : registers) : Prop := goes_on rest (copies regs) (control s) (fun _ => True).

Lemma moves_on_general regs r x : is_register r -> moves_on regs ->
  resumes regs (set_general s r x) rest (Running (set_general s r x)).
Proof. intros Hr Hrest. now apply (goes_on_general _ _ _ _ _ _ Hr Hrest). Qed.

Lemma moves_on_fetched regs later : but_fetched regs later -> moves_on regs -> moves_on later.
Proof. unfold moves_on. now intros ->%fetched_copies. Qed.

Lemma tracks_moved regs width to from e x : is_width width -> is_operand width to ->
  carries from width (compute regs e) x -> moves_on regs ->
  tracks regs s (set_operand next width to from e rest) (write s width to x).
Proof. intros Hwidth Hto Hx Hrest. apply tracks_set; trivial. now apply (goes_on_weaken _ _ _ _ _ Hrest). Qed.

Lemma tracks_push regs from : is_operand 64 from -> same_register from (Direct rsp) = false -> moves_on regs ->
  tracks regs s (fetch_operand next 64 from (pushed (value 64 from) rest)) (read s 64 from (fun x => push s x Running)).
Proof.
  intros Hfrom Hother Hrest. apply tracks_fetch; auto using long_width.
  intros later Hlater x Hx%(operand_agrees _ _ _ long_width).
  apply tracks_pushed.
  - intros z. rewrite <- Hx. apply agree_equal. destruct from as [r|r| |]; [|now destruct Hfrom|reflexivity..].
    apply assign_other. intros ->%(whole_injective r rsp); easy.
  - intros last after Hcopies Hcontrol. now apply (moves_on_fetched _ _ Hlater Hrest).
Qed.

Lemma tracks_pop regs r : is_register r -> r <> rsp -> moves_on regs ->
  tracks regs s (popped (whole r) (narrowed r any_view rest)) (pop s (fun s x => Running (set_general s r x))).
Proof.
  intros Hr Hother Hrest Hmirrors Hpre.
  assert (Hnames : whole r <> stack_register) by now intros ->%(whole_injective r rsp).
  apply (popped_sound _ _ _ _ _ Hmirrors Hnames Hpre). intros x z _ Hz. rewrite precondition_narrowed.
  apply (mirrors_stack _ _ _ _ _ Hmirrors) in Hz. set (later := assign _ stack_register z).
  assert (Hapart : apart r (assign regs stack_register z) later).
  { split; [exact (assign_range _ _ _ (assign_range _ _ _ (mirrors_range _ _ _ Hmirrors)))|].
    intros q Hq%Pos.eqb_neq _ _. unfold later, assign. now rewrite Hq. }
  refine (Hrest _ (set_general (set_general s rsp _) r x) _ _ I _).
  - exact (spares_copies _ _ (apart_spares _ _ _ (narrow_apart _ _ _ _ Hapart))).
  - now rewrite !control_general.
  - apply (narrowed_restores _ _ _ _ _ _ _ Hz Hr Hapart), carries_any. unfold later.
    rewrite assign_other, assign_same by easy. apply agree_modulus.
Qed.

(** * Moves *)

Lemma word_moved regs later q r : mirrors aim_gp regs s -> is_register q -> q <> rsp ->
  later (low_word r) mod modulus = regs (low_word q) mod modulus ->
  denotes (View false 32) (compute later (convert (usual 32) (View false 32) (Reg (low_word r))) mod modulus)
    (get_general s q).
Proof.
  intros Hmirrors Hq Hother Hsame. apply denotes_mod, convert_denoted; try easy.
  exact (eq_trans Hsame (low_word_sound Hmirrors q Hq Hother)).
Qed.

Lemma tracks_move regs width to from :
  is_width width -> is_operand width to -> is_operand width from -> moves_on regs ->
  tracks regs s (move next rest width to from) (read s width from (write s width to)).
Proof.
  intros Hwidth Hto Hfrom Hrest. unfold move. cbv zeta. set (plain := fetch_operand _ _ _ _).
  assert (Hplain : tracks regs s plain (read s width from (write s width to))).
  { apply tracks_fetch; trivial. intros later Hlater x Hx.
    apply tracks_moved; eauto using operand_carries, moves_on_fetched. }
  clearbody plain. apply tracks_mirrors. intros Hmirrors. destruct to as [r| |a|]; try exact Hplain.
  - destruct from as [q| | |]; try exact Hplain. destruct (_ || _) eqn:Hcase; [exact Hplain|].
    apply orb_false_elim in Hcase as [[Hlong _]%orb_false_elim Hq%Z.eqb_neq].
    pose proof (low_word_sound Hmirrors q Hfrom Hq) as Hword. pose proof (low_byte_sound Hmirrors q Hfrom Hq) as Hbyte.
    clear Hplain. each_width Hwidth; try discriminate; intros _ Hpre; cbn [Z.eqb Pos.eqb widened precondition] in Hpre.
    + assert (Hsame :
        forall v z, denotes v z (get_general s q) -> 0 <= bits v <= 32 -> denotes v z (unsigned 32 (get_general s q))).
      { intros v z Hz Hbits. apply (denotes_same _ _ _ _ Hz); [|easy]. symmetry.
        now apply (agree_fewer 32); [apply agree_unsigned|]. }
      apply (resumed_word _ _ _ _ _ _ _ (moves_on_general _ _ _ Hto Hrest) Hpre); trivial;
        [stays_apart|apply Hsame; [assigned|easy]..].
      * apply (word_moved _ _ _ _ Hmirrors Hfrom Hq). assigned. apply Zmod_mod.
      * now apply denotes_mod.
      * cbn [compute]. assigned. now apply denotes_mod.
    + cbn [read write]. unfold set_low. cbn [Z.ltb Z.compare Pos.compare Pos.compare_cont].
      rewrite !unsigned_mod, !general_small by easy.
      apply (resumed _ _ _ _ _ _ _ (moves_on_general _ _ _ Hto Hrest) Hpre); trivial;
        [stays_apart|cbn [compute]; assigned..].
      * now rewrite agree_modulus, (mirrors_whole _ _ _ Hmirrors).
      * split; now apply denotes_mod.
  - assert (Hdirect : at_hand from -> tracks regs s
              (at_address next a (fun place => Write (Z.shiftr width 3) place (value width from) rest))
              (read s width from (write s width (Indirect a)))).
    { intros Hhand. rewrite read_at_hand by easy. apply tracks_at_address; trivial. intros e He.
      apply tracks_write; [easy|now apply He|now apply operand_agrees, (value_sound Hmirrors)|]. intros _.
      now apply Hrest. }
    destruct from as [q| | |k]; try exact Hplain; [|exact (Hdirect I)].
    destruct (value width (Direct q)); first [exact Hplain|exact (Hdirect I)].
Qed.

Lemma tracks_extend regs sign narrow width r from : is_width narrow -> is_width width -> is_register r ->
  is_operand narrow from -> moves_on regs ->
  tracks regs s (extend next rest (View sign narrow) width r from)
    (read s narrow from (fun x => Running (set_low s width r (reading sign narrow x)))).
Proof.
  intros Hnarrow Hwidth Hr Hfrom Hrest. pose proof (width_bounds _ Hnarrow) as Hbounds.
  assert (Hset : forall later e x, moves_on later -> denotes (View sign narrow) (compute later e) x ->
            tracks later s (set_operand next width (Direct r) (View sign narrow) e rest)
              (Running (set_low s width r (reading sign narrow x)))).
  { intros later e x Hlater He. apply (tracks_moved _ _ (Direct r)); trivial. rewrite reading_wrap by lia.
    apply carries_inside; [exact He|apply wrap_range; sizes|sizes|now each_width Hwidth]. }
  assert (Hknown : forall e x, denotes (usual narrow) (compute regs e) x -> denotes (View sign narrow)
            (compute regs (convert (if narrow =? 8 then any_view else usual narrow) (View sign narrow) e)) x).
  { intros e x He. destruct (Z.eqb_spec narrow 8) as [->|_]; [|apply convert_denoted; [easy|cbn [bits usual]; lia..]].
    replace (convert _ _ e) with (Wrap (View sign 8) e) by now destruct sign.
    unfold denotes. cbn [compute]. now rewrite (wrap_agree (View sign 8) _ _ _ (denotes_agree _ _ _ He ltac:(easy))). }
  apply tracks_mirrors. intros Hmirrors. destruct from as [q|q|a|k].
  3: { apply tracks_fetch_as; trivial. intros z x Hx. now apply Hset. }
  all: rewrite read_at_hand by easy; apply Hset, Hknown; [easy|now apply (value_sound Hmirrors)].
Qed.

Lemma tracks_exchange regs width r q : is_width width -> is_register r -> is_register q -> moves_on regs ->
  tracks regs s
    (Put first_spare (value width (Direct r))
      (set_register width r (usual width) (value width (Direct q))
        (set_operand next width (Direct q) (usual width) (Reg first_spare) rest)))
    (Running (set_low (set_low s width r (get_general s q)) width q (get_general s r))).
Proof.
  intros Hwidth Hr Hq Hrest. apply tracks_mirrors. intros Hmirrors. apply tracks_put; [easy|].
  apply tracks_set_register with (get_general s q); trivial.
  { rewrite value_assign by easy. now apply operand_carries, (register_sound Hmirrors). }
  intros later Hspares. apply (tracks_set next _ _ _ (Direct q)); trivial.
  - cbn [compute]. rewrite Hspares by easy. now apply operand_carries, denotes_mod, (register_sound Hmirrors).
  - unfold set_low. rewrite (spares_copies _ _ Hspares), control_general by easy.
    now apply (goes_on_weaken _ _ _ _ _ Hrest).
Qed.

Lemma tracks_not_moved regs width r : is_width width -> is_register r -> moves_on regs ->
  tracks regs s (if width =? 32 then if r =? rsp then Stop else widened r (usual 32) rest else rest)
    (Running (set_low s width r (get_general s r))).
Proof.
  intros Hwidth Hr Hrest Hmirrors. pose proof (low_word_sound Hmirrors r Hr) as Hword.
  pose proof (low_byte_sound Hmirrors r Hr) as Hbyte. destruct (Z.eqb_spec width 32) as [->|Hother].
  - destruct (Z.eqb_spec r rsp) as [|Hne]; [easy|]. intros Hpre. cbn [widened precondition] in Hpre.
    apply (resumed_word _ _ _ _ _ _ _ (moves_on_general _ _ _ Hr Hrest) Hpre); trivial; [stays_apart|assigned; auto..].
    now apply (word_moved _ _ _ _ Hmirrors Hr Hne).
  - replace (set_low s width r (get_general s r)) with (set_general s r (get_general s r)).
    + intros Hpre. apply (resumed _ _ _ _ _ _ _ (moves_on_general _ _ _ Hr Hrest) Hpre); auto; [stays_apart|].
      now rewrite (mirrors_whole _ _ _ Hmirrors).
    + unfold set_low. f_equal. rewrite splice_sum, Z.shiftr_0_r, Z.sub_diag, Z.add_0_r by easy.
      each_width Hwidth; try reflexivity; [easy|]. now rewrite unsigned_mod, general_small.
Qed.

Lemma tracks_move_if regs t (taken : bool) width r from : is_width width -> is_register r -> is_operand width from ->
  passes regs t = taken -> (forall z, passes (assign regs first_spare z) t = taken) -> moves_on regs ->
  tracks regs s (move_if next rest t width r from)
    (read s width from (fun x => Running (set_low s width r (if taken then x else get_general s r)))).
Proof.
  intros Hwidth Hr Hfrom Hnow Hlater Hrest. unfold move_if. destruct from as [q|q|a|k].
  3: { apply tracks_fetch_as; trivial. intros z x Hx. apply tracks_branch. rewrite Hlater.
       destruct taken; [|now apply tracks_not_moved]. apply (tracks_moved _ _ (Direct r)); trivial.
       now apply operand_carries. }
  all: apply tracks_branch; rewrite Hnow; destruct taken;
    [now apply (tracks_move _ _ (Direct r))|now apply tracks_not_moved].
Qed.

(** * Vectors *)

Lemma tracks_at_vector regs aligned a use continue : is_address a ->
  (forall low high place, locates s low place -> (place + 8 < modulus -> locates s high (place + 8)) ->
   tracks regs s (use low high) (continue place)) ->
  tracks regs s (at_vector next aligned a use) (Execute.at_vector s aligned a continue).
Proof.
  intros Ha Huse. apply tracks_at_address; trivial. intros e He. unfold Execute.at_vector.
  assert (Haccess : tracks regs s (use e (Add e (Const 8))) (continue (linear_address s a))).
  { apply Huse; [exact He|]. intros Hbelow later Hlater%He. cbn [compute]. rewrite <- Zplus_mod_idemp_l, Hlater.
    apply Z.mod_small. pose proof (Z.mod_pos_bound (compute later e) modulus eq_refl). lia. }
  destruct aligned; [|exact Haccess]. apply tracks_mirrors. intros Hmirrors%He. apply tracks_guard.
  cbn [is_zero passes compute].
  rewrite <- (wrap_agree _ _ _ _ (agree_modulus (compute regs e))), Hmirrors, <- unsigned_wrap by easy.
  pose proof (unsigned_range 4 (linear_address s a)). rewrite Z.mod_small by (unfold modulus; lia).
  change (0 mod modulus) with 0. now intros ->.
Qed.

Lemma tracks_set_vector regs v low high x : is_register v -> agree 64 (compute regs low) (fst x) ->
  (forall z, agree 64 (compute (assign regs (vector_half v false) z) high) (snd x)) -> moves_on regs ->
  tracks regs s (set_vector rest v low high) (Running (Registers.set_vector s v x)).
Proof.
  intros Hv Hlow Hhigh Hrest Hmirrors. cbn [set_vector precondition].
  refine (Hrest _ (Registers.set_vector s v x) _ _ I _).
  - unfold copies. now assigned.
  - unfold control. now rewrite flags_set_vector.
  - now apply mirrors_set_vector.
Qed.

Lemma high_half_kept regs u v z : is_register u -> is_register v ->
  assign regs (vector_half v false) z (vector_half u true) = regs (vector_half u true).
Proof. intros Hu Hv. apply assign_other. now intros []%half_injective. Qed.

Lemma tracks_with_vector regs aligned from use continue : is_vector from -> moves_on regs ->
  (forall later low high, moves_on later ->
  (forall v z, is_register v -> assign later (vector_half v false) z high = later high) ->
   forall x, agree 64 (later low) (fst x) -> agree 64 (later high) (snd x) ->
   tracks later s (use (Reg low) (Reg high)) (continue x)) ->
  tracks regs s (with_vector next aligned from use) (read_vector s aligned from continue).
Proof.
  intros Hfrom Hrest Huse. apply tracks_mirrors. intros Hmirrors. destruct from as [u|a]; cbn [with_vector read_vector].
  - rewrite <- (mirrors_vector _ _ _ Hmirrors u Hfrom). apply Huse; try easy. auto using high_half_kept.
  - apply tracks_at_vector; trivial. intros low high place Hlow Hhigh.
    apply tracks_get; [easy|now apply Hlow|]. intros Hbelow x. apply tracks_mirrors. intros Hlater.
    apply tracks_get; [easy|now apply Hhigh|]. intros _ y. clearbody x y.
    apply Huse; [exact Hrest|intros; apply assign_other; distinct|..];
      cbn [fst snd]; assigned; rewrite agree_modulus; now apply agree_wrap.
Qed.

Lemma tracks_move_vector regs aligned to from : is_vector to -> is_vector from -> moves_on regs ->
  tracks regs s (move_vector next rest aligned to from) (read_vector s aligned from (write_vector s aligned to)).
Proof.
  intros Hto Hfrom Hrest. apply tracks_with_vector; trivial. intros later low high Hlater Hkept x Hlow Hhigh.
  destruct to as [v|a].
  - apply tracks_set_vector; trivial. intros z. cbn [compute]. now rewrite Hkept.
  - apply tracks_at_vector; trivial. intros first second place Hfirst Hsecond. apply tracks_mirrors. intros Hmirrors.
    refine (tracks_write _ _ 64 _ _ (Reg low) _ _ _ long_width (Hfirst _ Hmirrors) Hlow _). intros Hbelow after.
    refine (tracks_write _ _ 64 _ _ (Reg high) _ _ _ long_width (Hsecond Hbelow _ Hmirrors) Hhigh _). intros _.
    now apply Hlater.
Qed.

Lemma tracks_xor_vector regs v from : is_register v -> is_vector from -> moves_on regs ->
  tracks regs s (xor_vector next rest v from)
    (read_vector s true from (fun y =>
     Running (Registers.set_vector s v (Z.lxor (fst (get_vector s v)) (fst y),
       Z.lxor (snd (get_vector s v)) (snd y))))).
Proof.
  intros Hv Hfrom Hrest. unfold xor_vector. destruct (match from with Vector _ => _ | _ => _ end) eqn:Hsame.
  - destruct from as [u|]; [apply Z.eqb_eq in Hsame as ->|discriminate]. cbn [read_vector]. rewrite !Z.lxor_nilpotent.
    now apply tracks_set_vector.
  - apply tracks_with_vector; trivial. intros later low high Hlater Hkept x Hlow Hhigh. apply tracks_mirrors.
    intros Hmirrors.
    rewrite <- (mirrors_vector _ _ _ Hmirrors v Hv).
    apply tracks_set_vector; trivial; intros; cbn [compute operate fst snd]; rewrite ?Hkept by easy;
      rewrite ?high_half_kept by easy;
      now apply agree_bitwise; [apply BitsProof.lxor_bitwise|..].
Qed.
End Tracks.
