(** What the logic knows of a program that is proved against a specification. Proved code has read
    its input before ordinary code starts, and writes its reply. So no trace passes through the logic.

    Bytes are the digits of a number: the input is the first [size] of [contents]. *)

From Coq Require Import ZArith.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Separation Logic.Rules.
Local Open Scope Z_scope.

Definition inbox_size : Z := 2 ^ 26.
Definition size_register : register := 9%positive.

Definition spells (h : heap) (start size contents origin : Z) : Prop :=
  owns h start (start + size) (fun a c => value c = byte_of contents (a - origin)).

(** The state in which ordinary code starts. *)
Definition starts (p : program) (contents size top : Z) (regs : registers) (h : heap) : Prop :=
  match answering p with
  | None => initial p top regs h
  | Some d =>
      regs size_register = size /\ 0 <= size <= inbox_size
      /\ star (fun part => spells part (inbox d) size contents (inbox d)
                           /\ owns part (inbox d) (inbox d + size) addressable_cell)
           (initial p top regs) h
  end.

(** Which replies are right for an input. The data are [count] digits of a number from [first] on. *)
Record replies := Replies {
  may_accept : forall contents size data first count : Z, Prop;
  may_refuse : forall contents size : Z, Prop
}.

Record reply_rules (d : dialogue) (right : replies) (contents size : Z)
    (safe : nat -> Z -> registers -> heap -> Prop) : Prop := {
  safe_accept : forall n regs h start count data origin,
    regs first_argument = start mod modulus -> regs second_argument = count mod modulus ->
    spells h start count data origin -> may_accept right contents size data (start - origin) count ->
    safe n (accept_at d) regs h;
  safe_refuse : forall n regs h, may_refuse right contents size -> safe n (refuse_at d) regs h
}.

Definition provably_right (right : replies) (p : program) : Prop :=
  forall safe contents size, rules p safe ->
  (forall d, answering p = Some d -> reply_rules d right contents size safe) ->
  forall n top regs h, starts p contents size top regs h -> safe n (ordinary_start p) regs h.

Lemma provably_right_safe right p : answering p = None -> provably_right right p -> provably_safe p.
Proof.
  intros Hplain Hright safe Hrules n top regs h Hinitial.
  apply (Hright safe 0 0 Hrules) with (top := top); unfold starts; now rewrite Hplain.
Qed.
