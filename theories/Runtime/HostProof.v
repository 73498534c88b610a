(** Facts that each host needs. *)

From Coq Require Import ZArith Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Processor Model.WordProof
  Model.MemoryProof Logic.Micro Machine.NumberProof Machine.MemoryProof Machine.Survives
  Machine.SurvivesProof Runtime.Host.
Local Open Scope Z_scope.

Notation word x := (0 <= x < 0x10000000000000000) (only parsing).

Lemma progresses_eventually p goal s : progresses p goal s -> eventually p goal (Running s).
Proof. intros [Hquiet Hsteps]. now apply eventually_later. Qed.

Lemma eventually_survives {reg : regime} p n o :
  eventually p (goes_well (survives p n)) o -> goes_well (survives p n) o.
Proof. induction 1 as [o Hnow|s Hquiet _ IH]; [assumption|now apply survives_silent_step]. Qed.

Lemma progresses_survives {reg : regime} p n s :
  progresses p (goes_well (survives p n)) s -> survives p (S n) s.
Proof.
  intros [Hquiet Hsteps]. apply survives_step; [easy|]. intros a. apply eventually_survives, Hsteps.
Qed.

Lemma read_number_small m a size : 0 < size <= 8 ->
  read_number m a size mod modulus = read_number m a size.
Proof.
  intros Hsize. apply Z.mod_small. pose proof (read_number_range m a size ltac:(lia)).
  pose proof (Z.pow_le_mono_r 256 size 8 eq_refl (proj2 Hsize)). unfold modulus. lia.
Qed.

Lemma clear_low_bits x n : 0 <= n -> Z.land x (Z.lnot (Z.ones n)) = x / 2 ^ n * 2 ^ n.
Proof. intros Hn. now rewrite <- Z.ldiff_land, Z.ldiff_ones_r, Z.shiftl_mul_pow2, Z.shiftr_div_pow2. Qed.

Lemma set_memory_same s : set_memory s (state_memory s) = s.
Proof. now destruct s. Qed.

(** * The state's own registers *)

Notation stands_plainly := (stands_at (fun i => i)).

Section Changes.
Context {pc : Z} {x : Z -> Z} {m : memory} {s : state}.
Hypothesis Hs : stands_plainly pc x m s.

Lemma stands_at_set_register rd raw v :
  raw mod modulus = v -> stands_plainly pc (assigned x rd v) m (set_register s rd raw).
Proof.
  intros <-. destruct Hs as [Hpc Hregisters Hmemory]. split; try assumption. intros i.
  now rewrite get_register_set_register, Hregisters.
Qed.

Lemma stands_at_discard raw : stands_plainly pc x m (set_register s 0 raw).
Proof.
  destruct Hs as [Hpc Hregisters Hmemory]. split; try assumption. intros i.
  rewrite get_register_set_register, <- Hregisters. now destruct (Z.eqb_spec i 0) as [->|].
Qed.

Lemma stands_at_set_pc target : word target -> stands_plainly target x m (set_pc s target).
Proof.
  intros Htarget. destruct Hs as [_ Hregisters Hmemory]. split; try assumption.
  rewrite state_pc_set_pc. now apply Z.mod_small.
Qed.

Lemma stands_at_set_memory later : stands_plainly pc x later (set_memory s later).
Proof. destruct Hs as [Hpc Hregisters _]. now split. Qed.

Lemma stands_at_word i : word (x i).
Proof. rewrite <- (stands_at_registers _ _ _ _ _ Hs). apply get_register_range. Qed.
End Changes.
