(** The bytes that [prepared] reads from an x86-64 file are those in the machine's memory. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Spec.X86.Execute Model.WordProof
  Logic.Rules Machine.Image Machine.ImageProof Machine.X86.Prepare Runtime.Layout Runtime.X86.Code.
Local Open Scope Z_scope.

Lemma segment_at_covers e a g : segment_at e a = Some g -> In g (executable_segments e) /\ covers g a.
Proof.
  intros [Hin Ha]%find_some. now destruct (within_spec (segment_start g) (segment_stop g) a).
Qed.

Lemma can_execute_permission p : can_execute p = true -> p = Some ReadExecute.
Proof. now destruct p as [[]|]. Qed.

Lemma executable_byte_sound e m a byte :
  code_intact e m -> executable_byte e a = Some byte -> code_byte m a = Some byte.
Proof.
  unfold executable_byte, code_byte. intros Hintact.
  destruct (segment_at e a) as [g|] eqn:Hg; [apply segment_at_covers in Hg as [Hin Ha]|discriminate].
  destruct (can_execute (segment_access g)) eqn:Haccess; [intros <-|discriminate].
  now destruct (Hintact g a Hin (can_execute_permission _ Haccess) Ha) as [-> ->].
Qed.

Lemma has_bytes_nth byte bytes : forall a i found,
  has_bytes byte a bytes = true -> nth_error bytes i = Some found -> byte (a + Z.of_nat i) = found.
Proof.
  induction bytes as [|first rest IH]; intros a i found; [now destruct i|]. cbn [has_bytes].
  intros [Hfirst%Z.eqb_eq Hrest]%andb_prop Hfound. destruct i as [|i].
  - injection Hfound as <-. now rewrite Z.add_0_r.
  - rewrite <- (IH _ i found Hrest Hfound). f_equal. lia.
Qed.

Lemma core_bytes_fit : Z.of_nat (length core_bytes) <= core_size.
Proof. now vm_compute. Qed.

Theorem has_core_loaded e m :
  has_core e = true -> forallb has_shadow (executable_segments e) = true -> code_intact e m ->
  core_loaded m (executable_entry e).
Proof.
  unfold has_core. intros Hcore Hshadows Hintact. revert Hcore.
  destruct (segment_at e _) as [g|] eqn:Hg; [apply segment_at_covers in Hg as [Hin Hbase]|discriminate].
  rewrite !andb_true_iff, Z.leb_le. intros [[Haccess%can_execute_permission Hend] Hbytes].
  pose proof (has_shadow_bounds _ _ Hshadows Hin) as Hbounds.
  specialize (fun a => Hintact g a Hin Haccess) as Hcode. unfold covers, image_start in *. split.
  - clear Hbytes. lia.
  - intros a Ha. apply Hcode. clear Hbytes. lia.
  - intros i byte Hbyte. rewrite <- (has_bytes_nth _ _ _ _ _ Hbytes Hbyte). apply Hcode.
    assert (Hi : (i < length core_bytes)%nat) by (apply nth_error_Some; rewrite Hbyte; discriminate).
    pose proof core_bytes_fit as Hfit. clear Hbytes. lia.
Qed.
