(** [derivable] obeys the rules, so it holds of whatever the logic proves. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Rules Logic.Derivable.

Lemma granted_weaken regs h (P Q : Prop) : granted regs h P -> (P -> Q) -> granted regs h Q.
Proof. unfold granted. tauto. Qed.

Section Program.
Variable p : program.

Lemma uses_weaken s keeps (next weaker : registers -> heap -> Prop) regs h :
  (forall later after, next later after -> weaker later after) ->
  uses p s keeps next regs h -> uses p s keeps weaker regs h.
Proof. intros Hweaker [Hcalled Hnext]. split; auto. Qed.

Lemma uses_linux_weaken (next weaker : registers -> heap -> Prop) regs h :
  (forall later after, next later after -> weaker later after) ->
  uses_linux p next regs h -> uses_linux p weaker regs h.
Proof. intros Hweaker (s & Hservice & Huses). exists s. eauto using uses_weaken. Qed.

Lemma executes_weaken (next weaker : continuation) pc regs h :
  (forall onwards later after, next onwards later after -> weaker onwards later after) ->
  executes p next pc regs h -> executes p weaker pc regs h.
Proof.
  intros Hweaker. unfold executes. destruct (fetch p pc) as [[]|]; cbv zeta; auto.
  - intros [Howns Hnext]. auto.
  - intros [Howns Hnext]. auto.
  - apply uses_linux_weaken, Hweaker.
Qed.

Lemma derivable_sooner n : forall pc regs h, derivable p (S n) pc regs h -> derivable p n pc regs h.
Proof.
  induction n as [|n IH]; intros pc regs h Hlater; [exact I|].
  apply (granted_weaken _ _ _ _ Hlater). intros [Hexecutes|(s & Hservice & Hback & Huses)].
  - left. revert Hexecutes. apply executes_weaken, IH.
  - right. exists s. split; [exact Hservice|]. split; [exact Hback|]. revert Huses. apply uses_weaken, IH.
Qed.

Lemma derivable_le n more pc regs h : (n <= more)%nat -> derivable p more pc regs h -> derivable p n pc regs h.
Proof. induction 1 as [|more _ IH]; [trivial|]. intros Hmore. now apply IH, derivable_sooner. Qed.

Lemma executes_derivable n pc regs h : executes p (derivable p n) pc regs h -> derivable p (S n) pc regs h.
Proof. intros Hexecutes _ Hnot. apply Hnot. now left. Qed.

Theorem derivable_rules : rules p (derivable p).
Proof.
  split.
  5-12: intros * Hfetch; cbv zeta; intros; apply executes_derivable; unfold executes; rewrite Hfetch;
    cbv zeta; auto.
  - easy.
  - exact derivable_sooner.
  - intros [|n] pc regs h; cbn [derivable]; unfold granted; tauto.
  - intros [|n] pc regs h; cbn [derivable]; unfold granted; tauto.
  - now exists s.
  - intros * Hservice back Hback Hcalled Hnext _ Hnot. apply Hnot. right. now exists s.
Qed.
End Program.
