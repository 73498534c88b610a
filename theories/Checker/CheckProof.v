(** A certificate that the checker accepts proves its program safe by the rules of the logic.
    Nothing is proved of the parser: whatever script it returns has to pass. *)

From Crashproof Require Import Logic.Rules Logic.Dialogue Machine.Prepare Machine.PrepareProof.
From Crashproof Require Import Checker.Parse Checker.Check Checker.Script Checker.Meaning.
From Crashproof Require Import Checker.ReplyProof Checker.ScriptProof Checker.Memo Checker.MemoProof.

Lemma accepts_provably_right x prepared certificate :
  extension_holds x -> accepts x (option_map memoized prepared) certificate = true ->
  exists p, prepared = Some p /\ provably_right (approved x) p.
Proof.
  unfold accepts, judge. intros Extension. destruct prepared as [p|]; [|discriminate]. cbn [option_map].
  destruct (parse certificate) as [s|]; [|discriminate].
  destruct (run_program x (memoized p) s) eqn:Runs; [discriminate|].
  eauto using memoized_sound, run_program_sound.
Qed.

Lemma check_provably_safe x elf certificate :
  extension_holds x -> check x elf certificate = true ->
  exists p, prepare elf = Some p /\ provably_safe p.
Proof.
  intros Extension (p & Prepared & Right)%(accepts_provably_right _ _ _ Extension).
  exists p. split; [exact Prepared|]. revert Right. apply provably_right_safe. revert Prepared.
  apply prepare_plain.
Qed.
