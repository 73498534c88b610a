(** The instructions that [instructions_at] finds are those that the processor fetches. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Decode
  Spec.X86.Execute Runtime.Layout Runtime.Represents Runtime.X86.Code Runtime.X86.Translate.
Import ListNotations.
Local Open Scope Z_scope.

Lemma core_bytes_fit : Z.of_nat (length core_bytes) <= core_size.
Proof. apply Z.leb_le. now vm_compute. Qed.

Lemma byte_in_core m base i byte : core_loaded m base -> nth_error core_bytes i = Some byte ->
  permission_at m (base + Z.of_nat i) = Some ReadExecute.
Proof.
  intros Hloaded Hbyte. apply (core_executable _ _ Hloaded). pose proof core_bytes_fit.
  assert (Hi : (i < length core_bytes)%nat) by (apply nth_error_Some; now rewrite Hbyte). lia.
Qed.

Lemma core_loaded_kept m later base : core_loaded m base ->
  (forall a, permission_at m a = Some ReadExecute ->
     permission_at later a = permission_at m a /\ memory_byte later a = memory_byte m a) ->
  core_loaded later base.
Proof.
  intros Hloaded Hkept. pose proof Hloaded as [Hbounds Hexecutable Hcontents]. split; [assumption| |].
  - intros a Ha%Hexecutable. now destruct (Hkept a Ha) as [-> _].
  - intros i byte Hbyte. rewrite <- (Hcontents i byte Hbyte).
    exact (proj2 (Hkept _ (byte_in_core _ _ _ _ Hloaded Hbyte))).
Qed.

Lemma core_loaded_evolves m later base : core_loaded m base -> evolves m later -> core_loaded later base.
Proof.
  intros Hloaded [Hsame Hkept]. apply (core_loaded_kept _ _ _ Hloaded). intros a Ha.
  split; [apply Hsame|apply Hkept; now rewrite Ha].
Qed.

Lemma window_listed code : forall bytes start skipped count,
  (forall i byte, nth_error bytes i = Some byte -> code (start + Z.of_nat i) = Some byte) ->
  (skipped + count <= length bytes)%nat ->
  window code (start + Z.of_nat skipped) count = firstn count (skipn skipped bytes).
Proof.
  induction bytes as [|byte bytes IH]; intros start skipped count Hcode Hroom; cbn [length] in Hroom.
  - now replace count with O by lia.
  - assert (Hrest : forall i b, nth_error bytes i = Some b -> code (start + 1 + Z.of_nat i) = Some b).
    { intros i b Hb. rewrite <- (Hcode (S i) b Hb). f_equal. lia. }
    destruct skipped as [|skipped].
    + destruct count as [|count]; [reflexivity|]. cbn [window skipn firstn].
      rewrite (Hcode O byte eq_refl), <- (IH _ O count Hrest : _ -> _ = firstn count bytes) by lia.
      do 2 f_equal. lia.
    + cbn [skipn]. rewrite <- (IH _ _ _ Hrest) by lia. f_equal. lia.
Qed.

Lemma displaced_back distance i : displaced (- distance) (displaced distance i) = i.
Proof.
  destruct i; try reflexivity; [destruct a as [[g|] [|from|] [index|] k]; try reflexivity|..];
    cbn [displaced]; now rewrite Z.add_opp_r, Z.add_simpl_r.
Qed.

Lemma instructions_at_first m base offset i rest last : core_loaded m base ->
  instructions_at offset (S (length rest)) = Some (i :: rest, last) ->
  exists next, 0 <= next <= core_size /\ instructions_at next (length rest) = Some (rest, last)
    /\ decode (code_byte m) (base + offset) = Some (displaced (- next) i, base + next).
Proof.
  intros Hloaded. cbn [instructions_at]. set (bytes := firstn 15 _).
  destruct (an_instruction bytes) as [[found unread]|] eqn:Hfound; [|discriminate].
  destruct (Z.leb_spec 0 offset) as [Hoffset|], (Nat.eqb_spec (length bytes) 15) as [Hfull|]; try discriminate.
  cbn [andb]. set (next := offset + _).
  destruct (instructions_at next _) as [[others stop]|] eqn:Hothers; [|discriminate].
  intros [= <- -> ->]. exists next. pose proof core_bytes_fit as Hfit.
  assert (Hroom : (Z.to_nat offset + 15 <= length core_bytes)%nat).
  { unfold bytes in Hfull. rewrite firstn_length, skipn_length in Hfull. lia. }
  split; [lia|]. split; [assumption|].
  assert (Hwindow : window (code_byte m) (base + offset) 15 = bytes).
  { rewrite <- (Z2Nat.id offset Hoffset). apply window_listed; [|assumption]. intros n byte Hbyte.
    unfold code_byte.
    now rewrite (byte_in_core _ _ _ _ Hloaded Hbyte), (core_contents _ _ Hloaded _ _ Hbyte). }
  unfold decode. now rewrite Hwindow, Hfound, Hfull, displaced_back, <- Z.add_assoc.
Qed.
