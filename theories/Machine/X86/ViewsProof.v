(** Operands are read and written in the logic as they are on the machine. *)

From Coq Require Import ZArith Bool List Lia Morphisms.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Registers
  Spec.X86.Execute Model.WordProof Model.MemoryProof Model.X86.WellFormed Model.X86.StateProof Logic.Micro
  Logic.MicroProof Machine.X86.Block Machine.X86.Views Machine.X86.Meaning Machine.X86.Tracks
  Machine.X86.NumberProof Machine.X86.MeaningProof.
Local Open Scope Z_scope.

(** * Values *)

Section Values.
Context {gp : Z} {regs : registers} {s : state} (Hmirrors : mirrors gp regs s).

Lemma whole_sound sign r : is_register r -> denotes (View sign 64) (regs (whole r)) (get_general s r).
Proof. intros Hr. apply denotes_long, agree_equal, (mirrors_whole _ _ _ Hmirrors _ Hr). Qed.

Lemma low_word_sound r : is_register r -> r <> rsp -> denotes (usual 32) (regs (low_word r)) (get_general s r).
Proof. intros Hr Hne. rewrite (mirrors_word _ _ _ Hmirrors _ Hr Hne). apply agree_modulus. Qed.

Lemma low_byte_sound r : is_register r -> r <> rsp -> denotes (usual 8) (regs (low_byte r)) (get_general s r).
Proof. intros Hr Hne. rewrite (mirrors_byte _ _ _ Hmirrors _ Hr Hne). apply agree_modulus. Qed.

Lemma word_of_sound r : is_register r -> denotes (usual 32) (compute regs (word_of r)) (get_general s r).
Proof.
  intros Hr. unfold word_of. destruct (Z.eqb_spec r rsp); [|now apply low_word_sound].
  cbn [compute]. now rewrite (mirrors_whole _ _ _ Hmirrors _ Hr).
Qed.

Lemma register_sound width r : is_width width -> is_register r ->
  denotes (usual width) (compute regs (value width (Direct r))) (get_general s r).
Proof.
  intros Hwidth Hr. each_width Hwidth; cbn [value Z.eqb Pos.eqb].
  - unfold byte_of. destruct (Z.eqb_spec r rsp); [|now apply low_byte_sound].
    cbn [compute]. now rewrite (mirrors_whole _ _ _ Hmirrors _ Hr).
  - apply convert_denoted; [now apply word_of_sound|easy..].
  - now apply word_of_sound.
  - now apply whole_sound.
Qed.

Lemma value_sound width o : is_width width -> is_operand width o -> at_hand o ->
  denotes (usual width) (compute regs (value width o)) (operand_value s width o).
Proof.
  intros Hwidth Ho Hhand. pose proof (width_bounds _ Hwidth) as Hbounds.
  apply denotes_same with (content s width o); [|symmetry; apply agree_unsigned; lia|sizes].
  destruct o as [r|r|a|x]; [now apply register_sound| |easy|apply agree_equal; reflexivity].
  destruct Ho as [Hr ->]. cbn [value compute operate content]. change (wrap (usual 8) 8) with 8.
  rewrite (denotes_wrap _ _ _ _ (word_of_sound r Hr)) by easy. apply agree_equal.
  change (usual 16) with (View false 16). change (usual 8) with (View false 8).
  rewrite !wrap_unsigned, !Z.shiftr_div_pow2 by easy. Z.div_mod_to_equations. lia.
Qed.

Lemma offset_of_sound next width a : is_width width -> is_address a -> agree 64 next (state_pc s) ->
  agree width (compute regs (offset_of next width a)) (effective_address s a).
Proof.
  intros Hwidth [Horigin Hindex] Hnext. pose proof (width_bounds _ Hwidth) as Hbounds.
  apply (agree_fewer _ width) in Hnext; [|lia]. unfold offset_of, effective_address.
  set (part r := if (width =? 64) || (r =? rsp) then Reg (whole r) else Reg (low_word r)).
  assert (Hpart : forall r, is_register r -> agree width (compute regs (part r)) (get_general s r)).
  { intros r Hr. unfold part. destruct (_ || _) eqn:Hlong; [apply agree_equal, (mirrors_whole _ _ _ Hmirrors _ Hr)|].
    apply orb_false_elim in Hlong as [Hshort%Z.eqb_neq Hne%Z.eqb_neq].
    apply (agree_fewer 32); [now apply (denotes_agree (usual 32)); [apply low_word_sound|]|]. unfold is_width in Hwidth.
    lia. }
  assert (Hscaled : forall r k, is_register r ->
            agree width (compute regs (if k =? 1 then part r else Scale k (part r))) (k * get_general s r)).
  { intros r k Hr. destruct (Z.eqb_spec k 1) as [->|]; cbn [compute]; now rewrite Hpart, ?Z.mul_1_l. }
  unfold part in *.
  destruct (address_origin a), (address_index a) as [[index k]|]; cbn [compute];
    rewrite ?Hscaled, ?Hpart, ?Hnext by assumption; apply agree_equal; ring.
Qed.
End Values.

Lemma denotes_unsigned sign width z x : 0 <= width ->
  denotes (View sign width) z x <-> denotes (View sign width) z (unsigned width x).
Proof. intros Hwidth. unfold denotes. now rewrite unsigned_wrap, wrap_wrap by sizes. Qed.

Lemma read_at_hand s width o use :
  is_operand width o -> at_hand o -> read s width o use = use (operand_value s width o).
Proof. destruct o; try easy. now intros [_ ->]. Qed.

Lemma bytes_of_agree size : forall x y, agree (8 * Z.of_nat size) x y -> bytes_of x size = bytes_of y size.
Proof.
  induction size as [|size IH]; intros x y Hsame; [reflexivity|]. cbn [bytes_of]. f_equal.
  - apply unsigned_agree; [apply (agree_fewer _ _ _ _ Hsame)|]; lia.
  - apply IH, (agree_shiftr _ _ _ _ _ Hsame); lia.
Qed.

Lemma write_number_agree m a width x y : is_width width -> agree width x y ->
  write_number m a (width / 8) x = write_number m a (width / 8) y.
Proof. intros Hwidth Hsame. unfold write_number. f_equal. apply bytes_of_agree. each_width Hwidth; exact Hsame. Qed.

Lemma size_of_width width : is_width width -> Z.shiftr width 3 = width / 8 /\ 8 * (width / 8) = width.
Proof. intros Hwidth. now each_width Hwidth. Qed.

(** * The narrow registers *)

Definition narrow (r : Z) (from : view) (regs : registers) : registers :=
  if r =? rsp then regs
  else let half := assign regs (low_word r) (compute regs (convert from (usual 32) (Reg (whole r)))) in
       assign half (low_byte r) (compute half (convert from (usual 8) (Reg (whole r)))).

Lemma precondition_narrowed r from rest post regs m :
  precondition (narrowed r from rest) post regs m = precondition rest post (narrow r from regs) m.
Proof. unfold narrowed, narrow. now destruct (r =? rsp). Qed.

Lemma narrow_apart r from regs later : apart r regs later -> apart r regs (narrow r from later).
Proof. unfold narrow. destruct (r =? rsp); auto 7 using apart_assign. Qed.

(** The whole register alone need be right before. *)
Lemma narrowed_restores gp regs later s r from x : mirrors gp regs s -> is_register r -> apart r regs later ->
  carries from 64 (later (whole r)) x -> mirrors gp (narrow r from later) (set_general s r x).
Proof.
  intros Hmirrors Hr Hapart Hx. apply (mirrors_general _ _ _ _ _ _ Hmirrors Hr (narrow_apart _ _ _ _ Hapart));
    unfold narrow; destruct (Z.eqb_spec r rsp); try easy; assigned; try exact (carries_agree _ _ _ _ Hx).
  intros _. split; apply denotes_mod, convert_sound with 64; try easy. cbn [compute]. now assigned.
Qed.

Lemma narrowed_keeps gp regs s r : is_register r -> mirrors gp regs s -> forall q, narrow r any_view regs q = regs q.
Proof.
  intros Hr Hmirrors q. unfold narrow. destruct (Z.eqb_spec r rsp) as [|Hne]; [reflexivity|].
  change (convert any_view (usual 32) ?e) with (Wrap (usual 32) e).
  change (convert any_view (usual 8) ?e) with (Wrap (usual 8) e). cbn [compute].
  rewrite (assign_other _ _ _ (whole r)), (mirrors_whole _ _ _ Hmirrors _ Hr) by distinct. unfold assign.
  destruct (Pos.eqb_spec q (low_byte r)) as [->|]; [symmetry; now apply (mirrors_byte _ _ _ Hmirrors)|].
  destruct (Pos.eqb_spec q (low_word r)) as [->|]; [symmetry; now apply (mirrors_word _ _ _ Hmirrors)|reflexivity].
Qed.

Lemma apart_spares r regs later : apart r regs later -> same_spares regs later.
Proof. intros [_ Hsame] q Hq. apply Hsame; distinct. Qed.

Lemma spares_copies regs later : same_spares regs later -> copies later = copies regs.
Proof. intros Hsame. unfold copies. now rewrite !Hsame. Qed.

Lemma control_general s r x : is_register r -> control (set_general s r x) = control s.
Proof. intros Hr. unfold control. now rewrite flags_set_general. Qed.

Ltac stays_apart := repeat (apply apart_assign; [auto|]); first [assumption|eapply apart_refl; eassumption].

Section Tracks.
Context {A : aim}.

(** * Single nodes *)

Lemma tracks_mirrors regs s b o : (mirrors aim_gp regs s -> tracks regs s b o) -> tracks regs s b o.
Proof. intros Htracks Hmirrors. now apply Htracks. Qed.

Lemma tracks_stop regs s o : tracks regs s Stop o.
Proof. easy. Qed.

Lemma tracks_put regs s q e rest o : is_spare q = true ->
  tracks (assign regs q (compute regs e)) s rest o -> tracks regs s (Put q e rest) o.
Proof. intros Hq Hrest Hmirrors. now apply Hrest, mirrors_spare. Qed.

Lemma tracks_branch regs s t yes no o :
  tracks regs s (if passes regs t then yes else no) o -> tracks regs s (branch t yes no) o.
Proof. unfold tracks. now rewrite precondition_branch. Qed.

Lemma tracks_guard regs s t rest o : (passes regs t = true -> tracks regs s rest o) -> tracks regs s (guard t rest) o.
Proof. intros Hrest. apply tracks_branch. destruct (passes regs t); [auto|apply tracks_stop]. Qed.

Lemma tracks_flags regs s f b o : tracks regs (set_flags s f) b o -> tracks regs s b o.
Proof. intros Htracks Hmirrors. now apply Htracks, mirrors_flags. Qed.

Lemma tracks_get regs s q sign size e a rest use : is_spare q = true -> compute regs e mod modulus = a ->
  (a + size < modulus -> let x := read_number (state_memory s) a size in
   tracks (assign regs q (wrap (View sign (8 * size)) x)) s rest (use x)) ->
  tracks regs s (Get q sign size e rest) (load s a size use).
Proof.
  intros Hq <- Hrest Hmirrors [[Hallowed Hbelow] Hpre]. unfold load. rewrite Hallowed.
  apply Hrest; trivial. now apply mirrors_spare.
Qed.

Lemma tracks_write regs s width e a stored x rest use : is_width width -> compute regs e mod modulus = a ->
  agree width (compute regs stored) x ->
  (a + width / 8 < modulus -> let after := set_memory s (write_number (state_memory s) a (width / 8) x) in
   tracks regs after rest (use after)) ->
  tracks regs s (Write (Z.shiftr width 3) e stored rest) (store s a (width / 8) x use).
Proof.
  intros Hwidth <- Hx Hrest Hmirrors. rewrite (proj1 (size_of_width _ Hwidth)). intros [[Hallowed Hbelow] Hpre].
  rewrite (write_number_agree _ _ _ _ _ Hwidth Hx) in Hpre. unfold store. rewrite Hallowed.
  apply Hrest; trivial. now apply mirrors_memory.
Qed.

(** * Reads *)

Definition locates (s : state) (e : expr) (a : Z) : Prop :=
  forall regs, mirrors aim_gp regs s -> compute regs e mod modulus = a.

Lemma tracks_at_address next regs s a use o : is_address a -> agree 64 next (state_pc s) ->
  (forall e, locates s e (linear_address s a) -> tracks regs s (use e) o) -> tracks regs s (at_address next a use) o.
Proof.
  intros Ha Hnext Huse. assert (Hlong : is_width 64) by (unfold is_width; auto).
  unfold at_address. unfold linear_address in Huse. rewrite unsigned_mod in Huse by easy.
  destruct (address_segment a) as [[]|]; [|apply tracks_stop|]; apply Huse; intros later Hmirrors.
  - apply (agree_add 64); [apply agree_equal, Hmirrors|now apply (offset_of_sound Hmirrors)].
  - now apply (offset_of_sound Hmirrors next 64).
Qed.

Lemma tracks_fetch_as next regs s q sign width a rest use :
  is_spare q = true -> is_width width -> is_address a -> agree 64 next (state_pc s) ->
  (forall z, let x := operand_value s width (Indirect a) in
   denotes (View sign width) (assign regs q z q) x -> tracks (assign regs q z) s rest (use x)) ->
  tracks regs s (fetch_as next q (View sign width) (Indirect a) rest) (read s width (Indirect a) use).
Proof.
  intros Hq Hwidth Ha Hnext Hrest. apply tracks_at_address; trivial. intros e He. apply tracks_mirrors. intros Hmirrors.
  cbn [bits signed]. destruct (size_of_width _ Hwidth) as [-> Hsize]. pose proof (width_bounds _ Hwidth) as Hbounds.
  apply tracks_get; auto. intros _ x. rewrite Hsize.
  assert (Hx : operand_value s width (Indirect a) = x).
  { unfold operand_value. rewrite unsigned_mod by lia. apply Z.mod_small.
    replace (2 ^ width) with (256 ^ (width / 8)) by now each_width Hwidth. apply read_number_range. lia. }
  rewrite Hx in Hrest. apply Hrest. rewrite assign_same. apply denotes_mod.
  destruct (Z.ltb_spec width 64); [now rewrite andb_true_r|].
  replace width with 64 by lia. now apply denotes_long, agree_wrap.
Qed.

(** [later] is [regs] after a fetch. *)
Definition but_fetched (regs later : registers) : Prop := forall q, q <> in_memory -> later q = regs q.

Lemma fetched_copies regs later : but_fetched regs later -> copies later = copies regs.
Proof. intros Hsame. unfold copies. now rewrite !Hsame. Qed.

Lemma tracks_fetch next regs s width o rest use : is_width width -> is_operand width o -> agree 64 next (state_pc s) ->
  (forall later, but_fetched regs later -> let x := operand_value s width o in
   denotes (usual width) (compute later (value width o)) x -> tracks later s rest (use x)) ->
  tracks regs s (fetch_operand next width o rest) (read s width o use).
Proof.
  intros Hwidth Ho Hnext Hrest. apply tracks_mirrors. intros Hmirrors. destruct o as [r|r|a|x].
  3: { apply tracks_fetch_as; trivial. intros z. refine (Hrest _ _). intros q. apply assign_other. }
  all: rewrite read_at_hand by easy; apply Hrest; [easy|now apply (value_sound Hmirrors)].
Qed.

Lemma tracks_fetch_two next regs s width p q rest use :
  is_width width -> are_operands width p q -> agree 64 next (state_pc s) ->
  (forall later, but_fetched regs later -> let x := operand_value s width p in let y := operand_value s width q in
   denotes (usual width) (compute later (value width p)) x -> denotes (usual width) (compute later (value width q)) y ->
   tracks later s rest (use x y)) ->
  tracks regs s (fetch_operand next width p (fetch_operand next width q rest))
    (read s width p (fun x => read s width q (use x))).
Proof.
  intros Hwidth (Hp & Hq & Hhand) Hnext Hrest.
  assert (Hskip : forall o b, at_hand o -> fetch_operand next width o b = b) by now intros [].
  destruct Hhand as [Hhand|Hhand].
  - rewrite Hskip, read_at_hand by easy. apply tracks_fetch; trivial. intros later Hlater y Hy.
    apply tracks_mirrors. intros Hmirrors. apply Hrest; trivial. now apply (value_sound Hmirrors).
  - apply tracks_fetch; trivial. intros later Hlater x Hx. rewrite Hskip, read_at_hand by easy.
    apply tracks_mirrors. intros Hmirrors. apply Hrest; trivial. now apply (value_sound Hmirrors).
Qed.

(** * Writes to a register *)

Lemma resumed regs later s r x rest o : resumes regs (set_general s r x) rest o ->
  precondition rest aim_post later (state_memory s) -> mirrors aim_gp regs s -> is_register r -> apart r regs later ->
  agree 64 (later (whole r)) x ->
  (r <> rsp -> denotes (usual 32) (later (low_word r)) x /\ denotes (usual 8) (later (low_byte r)) x) -> aim_good o.
Proof.
  intros Hrest Hpre Hmirrors Hr Hapart Hx Hnarrow. apply (Hrest later); eauto using apart_spares, mirrors_general.
Qed.

Lemma resumed_word regs later s r x rest o : resumes regs (set_low s 32 r x) rest o ->
  precondition rest aim_post later (state_memory s) -> mirrors aim_gp regs s -> is_register r -> apart r regs later ->
  denotes (View false 32) (later (whole r)) x ->
  denotes (usual 32) (later (low_word r)) x -> denotes (usual 8) (later (low_byte r)) x -> aim_good o.
Proof.
  intros Hrest Hpre Hmirrors Hr Hapart Hx Hword Hbyte. apply (resumed _ _ _ _ _ _ _ Hrest Hpre); trivial;
    cbn [Z.ltb Z.compare Pos.compare Pos.compare_cont]; rewrite unsigned_wrap by easy; [exact Hx|].
  unfold denotes. now rewrite !wrap_wrap.
Qed.

Lemma tracks_whole regs s r from e x rest o : is_register r -> carries from 64 (compute regs e) x ->
  resumes regs (set_general s r x) rest o -> tracks regs s (Put (whole r) e (narrowed r from rest)) o.
Proof.
  intros Hr Hx Hrest Hmirrors. cbn [precondition]. rewrite precondition_narrowed.
  assert (Hapart : apart r regs (assign regs (whole r) (compute regs e))) by stays_apart.
  apply Hrest; [now apply (apart_spares r), narrow_apart|].
  apply (narrowed_restores _ _ _ _ _ _ _ Hmirrors Hr Hapart). rewrite assign_same. now apply carries_mod.
Qed.

Lemma spliced_sound regs g r low width old new x : regs (whole r) = g -> 0 <= low -> 0 <= width ->
  denotes (View false width) (compute regs old) (Z.shiftr g low) -> denotes (View false width) (compute regs new) x ->
  agree 64 (compute regs (Add (Reg (whole r)) (Scale (2 ^ low) (minus new old)))) (splice g low width x).
Proof.
  unfold denotes. intros Hg Hlow Hwidth Hold Hnew. cbn [compute].
  now rewrite minus_sound, splice_sum, !unsigned_wrap, Hg, Hold, Hnew.
Qed.

Lemma tracks_set_register regs s width r from e x rest o : is_width width -> is_register r ->
  carries from width (compute regs e) x -> resumes regs (set_low s width r x) rest o ->
  tracks regs s (set_register width r from e rest) o.
Proof.
  intros Hwidth Hr Hx Hrest. apply tracks_mirrors. intros Hmirrors. pose proof (width_bounds _ Hwidth) as Hbounds.
  assert (Hcut : denotes (usual width) (compute regs (convert from (usual width) e)) x)
    by (apply (convert_sound _ _ _ _ _ _ Hx); sizes).
  pose proof (mirrors_whole _ _ _ Hmirrors _ Hr) as Hwhole. clear Hbounds.
  unfold set_register. each_width Hwidth; cbn [Z.eqb Pos.eqb]; try (destruct (r =? rsp); [apply tracks_stop|]).
  - intros _. unfold spliced. cbn [precondition]. set (first := assign regs _ _). set (new := Add _ _).
    assert (Hbyte : denotes (usual 8) (first (low_byte r)) x) by (unfold first; assigned; now apply denotes_mod).
    assert (Hfirst : first (whole r) = get_general s r) by (unfold first; now assigned).
    assert (Hnew : agree 64 (compute first new mod modulus) (splice (get_general s r) 0 8 x)).
    { rewrite agree_modulus. apply (spliced_sound _ _ _ 0); try easy. cbn [compute]. now rewrite Hfirst. }
    intros Hpre. apply (resumed _ _ _ _ _ _ _ Hrest Hpre); trivial; [unfold first; stays_apart|now assigned|].
    intros _. cbn [compute]. assigned. split.
    + apply denotes_mod, agree_equal, (wrap_agree _ _ _ _ Hnew). easy.
    + apply (denotes_same _ _ _ _ Hbyte); [symmetry; now apply (splice_low _ 8)|easy].
  - refine (tracks_whole _ _ _ _ _ _ _ _ Hr _ Hrest). apply carries_any, (spliced_sound _ _ _ 0); try easy.
    cbn [compute]. now rewrite Hwhole.
  - set (now := if includes (usual 32) from then from else usual 32).
    assert (Hnow : carries now 32 (compute regs (convert from (usual 32) e) mod modulus) x).
    { apply carries_mod; [|easy]. unfold now, convert in *.
      destruct (includes _ _); [exact Hx|now apply (carries_denoted (usual 32))]. }
    intros _ Hpre. cbn [widened precondition] in Hpre.
    apply (resumed_word _ _ _ _ _ _ _ Hrest Hpre); trivial; [stays_apart|assigned; apply denotes_mod..]; trivial;
      apply convert_sound with 32; try easy; cbn [compute]; now assigned.
  - refine (tracks_whole _ _ _ _ _ _ _ _ Hr _ Hrest). destruct Hx as (Hbits & y & Hy & Hx).
    split; [easy|]. exists y. split; [easy|]. rewrite Hx. symmetry. now apply (agree_unsigned 64).
Qed.

(** * Writes to an operand *)

Definition holds_result (width : Z) (to : operand) (x : Z) (regs : registers) : Prop :=
  denotes (usual width) (compute regs (value width to)) x.

Lemma low_written s width r x : is_width width -> is_register r -> agree width (get_general (set_low s width r x) r) x.
Proof.
  intros Hwidth%width_bounds Hr. unfold set_low. rewrite get_set_general by easy.
  rewrite (agree_fewer _ width _ _ (agree_modulus _)) by lia.
  destruct (width <? 32); [apply splice_low|apply agree_unsigned]; lia.
Qed.

Lemma goes_on_general rest regs s r x known : is_register r -> goes_on rest (copies regs) (control s) known ->
  (forall later, mirrors aim_gp later (set_general s r x) -> known later) ->
  resumes regs (set_general s r x) rest (Running (set_general s r x)).
Proof.
  intros Hr Hrest Hknown later Hspares. apply tracks_mirrors. intros Hmirrors.
  apply Hrest; auto using spares_copies, control_general.
Qed.

Lemma goes_on_low rest regs s width r x : is_width width -> is_register r ->
  goes_on rest (copies regs) (control s) (holds_result width (Direct r) x) ->
  resumes regs (set_low s width r x) rest (Running (set_low s width r x)).
Proof.
  intros Hwidth Hr Hrest. apply (goes_on_general _ _ _ _ _ _ Hr Hrest). intros later Hmirrors.
  apply (denotes_same _ _ _ _ (register_sound Hmirrors _ _ Hwidth Hr)); [now apply low_written|].
  apply width_bounds in Hwidth. sizes.
Qed.

Lemma tracks_set next regs s width to from e x rest : is_width width -> is_operand width to ->
  agree 64 next (state_pc s) -> carries from width (compute regs e) x ->
  goes_on rest (copies regs) (control s) (holds_result width to x) ->
  tracks regs s (set_operand next width to from e rest) (write s width to x).
Proof.
  intros Hwidth Hto Hnext Hx Hrest. pose proof (width_bounds _ Hwidth) as Hbounds.
  assert (Hcut : denotes (usual width) (compute regs (convert from (usual width) e)) x)
    by (apply (convert_sound _ _ _ _ _ _ Hx); sizes).
  destruct to as [r|r|a|k]; cbn [set_operand write]; [| | |apply tracks_stop].
  - now apply (tracks_set_register _ _ _ _ _ _ x), goes_on_low.
  - pose proof Hto as [Hr ->]. apply tracks_mirrors. intros Hmirrors.
    apply tracks_whole with (splice (get_general s r) 8 8 x); trivial.
    + apply carries_any, (spliced_sound _ _ _ 8); try easy; [now apply Hmirrors|].
      apply denotes_unsigned; [easy|]. now apply (value_sound Hmirrors 8 (HighByte r)).
    + apply (goes_on_general _ _ _ _ _ _ Hr Hrest). intros later Hlater.
      apply (denotes_same _ _ _ _ (value_sound Hlater _ _ Hwidth Hto I)); [|easy].
      unfold operand_value. cbn [content bits usual]. rewrite agree_unsigned, get_set_general by easy.
      rewrite (agree_shiftr _ 8 8 _ _ (agree_modulus _)) by easy. apply splice_high.
  - apply tracks_at_address; trivial. intros place Hplace. apply tracks_put; [easy|].
    apply tracks_mirrors. intros Hmirrors. apply denotes_mod in Hcut. apply tracks_write; [easy|now apply Hplace|..].
    + apply (denotes_agree _ _ _ Hcut). sizes.
    + intros _. now apply Hrest.
Qed.

Lemma goes_on_weaken rest old_copies old_control (known less : registers -> Prop) :
  goes_on rest old_copies old_control less -> (forall regs, known regs -> less regs) ->
  goes_on rest old_copies old_control known.
Proof. unfold goes_on. auto. Qed.
End Tracks.
