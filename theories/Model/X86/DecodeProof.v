(** The decoder gives only well-formed instructions, and ignores the bytes after one. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.X86.Instruction Spec.X86.Encoding Spec.X86.Opaque Spec.X86.Decode
  Model.WordProof Model.X86.WellFormed.
Import ListNotations.
Local Open Scope Z_scope.

(** * Parsers *)

Definition gives {A} (P : A -> Prop) (p : parser A) : Prop :=
  forall bytes x rest, p bytes = Some (x, rest) -> P x /\ forall more, p (bytes ++ more) = Some (x, rest ++ more).

Definition anything {A} (_ : A) : Prop := True.

Lemma gives_yield {A} (P : A -> Prop) x : P x -> gives P (yield x).
Proof. now intros Hx bytes y rest [= <- <-]. Qed.

Lemma gives_refuse {A} (P : A -> Prop) : gives P refuse.
Proof. discriminate. Qed.

Lemma gives_bind {A B} (P : A -> Prop) (Q : B -> Prop) first second :
  gives P first -> (forall x, P x -> gives Q (second x)) -> gives Q (bind first second).
Proof.
  intros Hfirst Hsecond bytes y rest. unfold bind. destruct (first bytes) as [[x middle]|] eqn:Hparsed; [|easy].
  destruct (Hfirst _ _ _ Hparsed) as [Hx Hlonger]. intros Hrest.
  destruct (Hsecond x Hx _ _ _ Hrest) as [Hy Hmore]. split; [exact Hy|]. intros more. now rewrite Hlonger.
Qed.

Lemma gives_byte : gives anything byte.
Proof. now intros [|b bytes] x rest [= <- <-]. Qed.

Create HintDb parsers discriminated.
#[local] Hint Constants Opaque : parsers.
#[local] Hint Resolve gives_byte : parsers.

Local Ltac head t := lazymatch t with ?f _ => head f | _ => t end.

(** Follows the text of a parser, and leaves what must hold of the things that it yields. *)
Local Ltac parse :=
  cbv beta iota zeta;
  lazymatch goal with
  | |- gives _ (yield _) => apply gives_yield
  | |- gives _ refuse => apply gives_refuse
  | |- gives _ (bind _ _) => eapply gives_bind; [solve [eauto 1 with parsers nocore]|intros ? ?; parse]
  | |- gives _ (match ?x with _ => _ end) => (tryif is_var x then destruct x else destruct x eqn:?); parse
  | |- gives _ ?p => first [solve [auto 1 with parsers nocore]|let name := head p in unfold name; parse]
  end.

Lemma gives_digits size : gives anything (digits size).
Proof. induction size as [|size IH]; cbn [digits]; now parse. Qed.
#[local] Hint Resolve gives_digits : parsers.

Lemma gives_number width : gives anything (number width).
Proof. now parse. Qed.
#[local] Hint Resolve gives_number : parsers.

Lemma gives_opening : forall short repeated segment, gives anything (opening short repeated segment).
Proof.
  intros short repeated segment bytes x rest Hopened. split; [exact I|]. intros more.
  revert short repeated segment Hopened. induction bytes as [|b bytes IH]; [discriminate|].
  intros short repeated segment. cbn [opening app].
  set (last := if within _ _ b then _ else _).
  assert (Hlast : gives anything last) by (subst last; now parse). clearbody last.
  repeat match goal with |- match ?y with _ => _ end = _ -> _ => destruct y end;
    first [apply IH|intros Hopened; now apply Hlast].
Qed.
#[local] Hint Resolve gives_opening : parsers.

(** * Operands *)

Lemma extended_register p n x high low : high - low = 2 -> is_register (extended p n (field x high low)).
Proof.
  intros Hsize. unfold is_register, extended, field. rewrite Hsize.
  pose proof (unsigned_range (2 + 1) (Z.shiftr x low)). destruct (Z.testbit _ _); lia.
Qed.

Lemma register_operand p width r : is_register r -> is_operand width (register p width r).
Proof.
  unfold register. intros Hr. destruct (Z.eqb_spec width 8), (rex p =? 0), (Z.leb_spec 4 r); try exact Hr.
  cbn. unfold is_register in *. lia.
Qed.

Lemma register_at_hand p width r : at_hand (register p width r).
Proof. unfold register. now destruct (_ && _). Qed.

(** An operand that is the same at every width. *)
Definition is_simple (o : operand) : Prop := at_hand o /\ forall width, is_operand width o.

Lemma gives_immediate width : gives is_simple (immediate width).
Proof. now parse. Qed.

Lemma gives_one : gives is_simple (yield (Immediate 1)).
Proof. now parse. Qed.

Lemma gives_rcx : gives is_simple (yield (Direct rcx)).
Proof. now parse. Qed.

Definition is_modrm (m : modrm) : Prop :=
  is_register (reg m) /\ match rm m with inl r => is_register r | inr a => is_address a end.

Lemma gives_addressed p mode x bare index :
  is_address (Address None bare index 0) -> gives is_address (addressed p mode (field x 2 0) bare index).
Proof.
  intros [Hbare Hindex]. apply (gives_bind anything); [now parse|]. intros k _. apply gives_yield.
  split; [|exact Hindex]. cbn [address_origin]. destruct (_ && _); [exact Hbare|now apply extended_register].
Qed.

Lemma gives_operands p : gives is_modrm (operands p).
Proof.
  apply (gives_bind _ _ _ _ gives_byte). intros b _. cbv zeta.
  assert (Hreg : is_register (extended p 2 (field b 5 3))) by now apply extended_register.
  destruct (_ =? 3); [|destruct (negb _)].
  - apply gives_yield. split; [exact Hreg|now apply extended_register].
  - eapply gives_bind; [now apply gives_addressed|]. intros a Ha. now apply gives_yield.
  - apply (gives_bind _ _ _ _ gives_byte). intros sib _.
    eapply gives_bind; [apply gives_addressed|intros a Ha; now apply gives_yield].
    split; [exact I|]. cbn [address_index]. destruct (_ =? rsp); [exact I|now apply extended_register].
Qed.
#[local] Hint Resolve gives_immediate gives_one gives_rcx gives_operands : parsers.

Lemma general_operand p width m : is_modrm m -> is_operand width (general p width m).
Proof. intros [_ Hrm]. unfold general. destruct (rm m); [now apply register_operand|exact Hrm]. Qed.

(** A target of a jump is decoded at the width of its prefixes, and read at 64 bits. *)
Lemma general_long p m : is_modrm m -> is_operand 64 (general p (operand_width p) m).
Proof. intros [_ Hrm]. unfold general, operand_width. destruct (rm m), (rex_w p), (short p); exact Hrm. Qed.

Lemma vector_formed m : is_modrm m -> is_vector (vector m).
Proof. intros [_ Hrm]. unfold vector. now destruct (rm m). Qed.

Lemma modrm_reg m : is_modrm m -> is_register (reg m).
Proof. now intros []. Qed.

Lemma modrm_register m r : rm m = inl r -> is_modrm m -> is_register r.
Proof. unfold is_modrm. now intros -> []. Qed.

Lemma modrm_address m a : rm m = inr a -> is_modrm m -> is_address a.
Proof. unfold is_modrm. now intros -> []. Qed.

Lemma full_width p : is_width (operand_width p).
Proof. unfold is_width, operand_width. destruct (rex_w p), (short p); auto. Qed.

Lemma half_width p : is_width (operand_width p / 2).
Proof. unfold is_width, operand_width. destruct (rex_w p), (short p); auto. Qed.

Lemma source_formed size m : size = 128 \/ is_width size -> is_modrm m -> is_source (source_of size m).
Proof.
  intros Hsize [_ Hrm]. unfold source_of. destruct (rm m); [exact I|].
  destruct (Z.eqb_spec size 128); cbn [is_source]; tauto.
Qed.

(** * Instructions *)

Local Ltac formed :=
  lazymatch goal with
  | |- _ /\ _ => split; formed
  | |- _ \/ _ => first [left; solve [formed]|right; formed]
  | |- context [if ?b then _ else _] => destruct b eqn:?; try discriminate; formed
  | |- is_instruction _ => cbv beta iota delta [is_instruction are_operands]; formed
  | |- context [integer_width _] => unfold integer_width; formed
  | |- is_source (source_of _ _) => apply source_formed; [unfold is_width; auto|assumption]
  | |- is_operand _ (Indirect ?a) => change (is_address a); formed
  | |- is_width (operand_width _) => apply full_width
  | |- is_width (_ / 2) => apply half_width
  | |- is_width _ => unfold is_width; auto
  | |- is_operand _ (general _ _ _) => first [apply general_operand|apply general_long]; assumption
  | |- is_operand _ (register _ _ _) => apply register_operand; formed
  | |- is_operand _ (Direct ?r) => change (is_register r); formed
  | |- is_vector (Vector ?r) => change (is_register r); formed
  | |- is_vector _ => now apply vector_formed
  | |- at_hand (register _ _ _) => apply register_at_hand
  | |- is_register (reg _) => now apply modrm_reg
  | |- is_register (extended _ _ _) => now apply extended_register
  | Hsimple : is_simple ?o |- _ ?o => apply Hsimple
  | Hrm : rm _ = inl ?r |- is_register ?r => now apply (modrm_register _ _ Hrm)
  | Hrm : rm _ = inr ?a |- is_address ?a => now apply (modrm_address _ _ Hrm)
  | |- _ => easy
  end.

Lemma gives_one_byte p opcode : gives is_instruction (one_byte p opcode).
Proof. parse; formed. Qed.

Lemma gives_integer p opcode : gives is_instruction (integer p opcode).
Proof. parse; formed. Qed.

Lemma gives_on_all p opcode : gives is_instruction (on_all p opcode).
Proof. parse; formed. Qed.

Lemma gives_on_float p opcode : gives is_instruction (on_one p opcode 32).
Proof. parse; formed. Qed.

Lemma gives_on_double p opcode : gives is_instruction (on_one p opcode 64).
Proof. parse; formed. Qed.
#[local] Hint Resolve gives_one_byte gives_integer gives_on_all gives_on_float gives_on_double : parsers.

Lemma gives_two_bytes p opcode : gives is_instruction (two_bytes p opcode).
Proof. unfold two_bytes. generalize (repeat_prefix p), (short p). intros repeated is_short. parse; formed. Qed.
#[local] Hint Resolve gives_two_bytes : parsers.

Lemma gives_an_instruction : gives is_instruction an_instruction.
Proof. parse. Qed.

Theorem decode_formed code pc i next : decode code pc = Some (i, next) -> is_instruction i.
Proof.
  unfold decode. generalize (window code pc 15). intros bytes.
  destruct (an_instruction bytes) as [[found rest]|] eqn:Hparsed; [|discriminate].
  intros [= <- _]. apply (gives_an_instruction _ _ _ Hparsed).
Qed.

Lemma window_more code larger count : (forall a b, code a = Some b -> larger a = Some b) ->
  forall pc, exists more, window larger pc count = window code pc count ++ more.
Proof.
  intros Hlarger. induction count as [|count IH]; intros pc; [now exists []|]. cbn [window].
  destruct (code pc) as [b|] eqn:Hbyte; [|now eexists].
  rewrite (Hlarger _ _ Hbyte). destruct (IH (pc + 1)) as [more ->]. now exists more.
Qed.

Theorem decode_more code larger pc found : (forall a b, code a = Some b -> larger a = Some b) ->
  decode code pc = Some found -> decode larger pc = Some found.
Proof.
  intros Hlarger. unfold decode. destruct (window_more code larger 15 Hlarger pc) as [more ->].
  generalize (window code pc 15). intros bytes.
  destruct (an_instruction bytes) as [[i rest]|] eqn:Hparsed; [|discriminate].
  rewrite (proj2 (gives_an_instruction _ _ _ Hparsed)), !app_length. intros <-. do 4 f_equal. lia.
Qed.
