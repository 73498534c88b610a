(** A table changes nothing but the time. *)

From Coq Require Import ZArith Lia.
From Crashproof Require Import Machine.Lazy.

Lemma look_up_tabulate {A : Type} key : forall f : positive -> A, look_up key (tabulate f) = f key.
Proof. induction key as [key IH|key IH|]; intros f; cbn; now rewrite ?IH. Qed.

Lemma remembered_same {A : Type} base (f : Z -> A) a : remembered base f a = f a.
Proof.
  unfold remembered. destruct (a - base)%Z as [|key|key] eqn:Hkey; trivial.
  rewrite look_up_tabulate. f_equal. lia.
Qed.
