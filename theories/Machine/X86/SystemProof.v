(** SYSCALL does on the machine what its block says in the logic. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.Elf Spec.X86.Instruction
  Spec.X86.Registers Spec.X86.System Spec.X86.Execute Model.WordProof Model.MemoryProof Logic.Micro
  Logic.Heap Logic.Abi Logic.Rules Logic.Derivable Machine.NumberProof Machine.MemoryProof
  Machine.Survives Machine.OwnedProof Machine.SystemProof Machine.X86.Block Machine.X86.Views
  Machine.X86.Lower Machine.X86.Meaning Machine.X86.MeaningProof Machine.X86.Prepare Machine.X86.Follows
  Machine.X86.FollowsProof Machine.X86.LinuxProof Runtime.Layout Runtime.Represents.
Import ListNotations.
Local Open Scope Z_scope.

(** * Saved registers *)

Lemma saved_mirrored gp regs changed s later : mirrors gp regs s -> mirrors gp changed later ->
  (forall r, In r [rbx; rsp; rbp; 12; 13; 14; 15] -> get_general later r = get_general s r) ->
  get_base later FS = get_base s FS -> forall q, In q (callee_saved x86_abi) -> changed q = regs q.
Proof.
  intros Hold Hnew Hkept Hthread q [<-|[<-|(r & Hr & Hq)%in_flat_map]].
  - change stack_register with (whole rsp).
    rewrite (mirrors_whole _ _ _ Hold), (mirrors_whole _ _ _ Hnew) by easy. apply Hkept. cbn [In]. auto.
  - now rewrite (mirrors_thread _ _ _ Hold), (mirrors_thread _ _ _ Hnew).
  - assert (Hgeneral : 0 <= r < 16 /\ r <> rsp) by (cbn [In] in Hr; unfold rbx, rbp, rsp in *; lia).
    assert (Hsame : get_general later r = get_general s r) by (apply Hkept; cbn [In] in *; tauto).
    destruct Hq as [<-|[<-|[<-|[]]]].
    + now rewrite (mirrors_whole _ _ _ Hold), (mirrors_whole _ _ _ Hnew).
    + now rewrite (mirrors_word _ _ _ Hold), (mirrors_word _ _ _ Hnew), Hsame.
    + now rewrite (mirrors_byte _ _ _ Hold), (mirrors_byte _ _ _ Hnew), Hsame.
Qed.

Lemma arguments_mirrored gp regs s : mirrors gp regs s ->
  regs first_argument = get_general s rdi /\ regs second_argument = get_general s rsi
  /\ regs third_argument = get_general s rdx.
Proof. intros Hmirrors. now rewrite <- !(mirrors_whole _ _ _ Hmirrors). Qed.

Lemma mirrors_again gp regs s q x :
  mirrors gp regs s -> x mod modulus = regs q -> mirrors gp (assign regs q x) s.
Proof.
  intros Hmirrors Hsame. apply mirrors_ext with (regs := regs); trivial.
  intros r. unfold assign. now destruct (Pos.eqb_spec r q) as [->|].
Qed.

(** * The call *)

Lemma numbered_provides number service :
  numbered_service number = Some service -> provides (numbered number) service.
Proof.
  unfold numbered_service.
  repeat match goal with
         | |- match ?x with _ => _ end = Some _ -> _ => destruct x; try discriminate
         end; now intros [= <-].
Qed.

Section Call.
Context {lay : layout} (p : program) (e : executable) (gp : Z) (good : state -> Prop).
Hypothesis Habi : convention p = x86_abi.
Hypothesis Hstable : forall s, ~ ~ good s -> good s.

Lemma goes_well_stable o : ~ ~ goes_well good o -> goes_well good o.
Proof. destruct o; cbn; auto. Qed.

Lemma follows_narrowed post r rest regs h s m :
  0 <= r < 16 -> mirrors gp regs s -> represents m gp h -> follows p (narrowed r any_view rest) post regs h ->
  ~ ~ exists later, mirrors gp later s /\ follows p rest post later h.
Proof.
  intros Hr Hmirrors Hrep. unfold narrowed. destruct (Z.eqb_spec r rsp) as [_|Hother]; [intros ? []; eauto|].
  pose proof (fun regs Hmirrors => represents_formed _ _ _ regs Hrep (mirrors_range gp regs s Hmirrors))
    as Hformed.
  intros Hword Hnot. apply (Hword (Hformed _ Hmirrors)). set (middle := assign regs _ _).
  assert (Hmiddle : mirrors gp middle s).
  { apply (mirrors_again _ _ _ _ _ Hmirrors).
    now rewrite (mirrors_word _ _ _ Hmirrors), <- (mirrors_whole _ _ _ Hmirrors). }
  clearbody middle. intros Hbyte. apply (Hbyte (Hformed _ Hmiddle)). intros Hrest. apply Hnot.
  refine (ex_intro _ _ (conj (mirrors_again _ _ _ _ _ Hmiddle _) Hrest)).
  now rewrite (mirrors_byte _ _ _ Hmiddle), <- (mirrors_whole _ _ _ Hmiddle).
Qed.

Lemma system_call_goes_well next regs h s a :
  mirrors gp regs s -> holds_heap e gp (state_memory s) h -> uses_linux p next regs h ->
  (forall changed after later, state_pc later = state_pc s -> mirrors gp changed later ->
     holds_heap e gp (state_memory later) after -> next changed after -> good later) ->
  goes_well good (system_call a s).
Proof.
  unfold uses_linux, uses, Rules.called, returned. rewrite Habi.
  intros Hmirrors [Hintact Hrep] (service & Hnumber%numbered_provides & Hcalled & Hnext) Hgood.
  change number_register with (whole rax) in Hnumber. rewrite (mirrors_whole _ _ _ Hmirrors) in Hnumber by easy.
  destruct (arguments_mirrored _ _ _ Hmirrors) as (Hx & Hy & Hz). rewrite Hx, Hy, Hz in Hcalled, Hnext.
  unfold system_call. set (entered := set_general _ r11 _).
  apply (serve_goes_well _ _ e gp h entered Hintact Hrep _ _ (argument s) service Hnumber);
    [apply get_register_range|exact Hcalled|].
  intros m input result after Hstill Hafter Hensures. unfold give. set (later := set_general _ rax result).
  assert (Hkept : forall q, q <> 1 + rax -> q <> 1 + r11 -> q <> 1 + rcx ->
                    get_register later q = get_register s q).
  { intros q Hrax Hr11 Hrcx. unfold later, set_general. rewrite get_set_register_other by exact Hrax.
    change (get_register entered q = get_register s q). unfold entered, set_general.
    now rewrite !get_set_register_other. }
  assert (Hlater : mirrors gp (mirror later regs) later).
  { replace gp with (get_base later GS); [apply mirror_mirrors|].
    rewrite <- (mirrors_gp _ _ _ Hmirrors). now apply Hkept. }
  apply (Hgood _ after later eq_refl Hlater (conj Hstill Hafter)), Hnext.
  - intros q [_ Hsaved]. apply (saved_mirrored _ _ _ _ _ Hmirrors Hlater); [|now apply Hkept|now apply Hsaved].
    apply Forall_forall. repeat constructor; now apply Hkept.
  - cbn [result_register x86_abi]. rewrite (mirrors_whole _ _ _ Hlater) by easy.
    unfold later, get_general, set_general. now rewrite get_set_register_same.
Qed.

Theorem system_block_goes_well decoded (post : continuation) next narrow is_awaited h s a :
  decoded (state_pc s) = Some (SYSCALL, next) -> holds_heap e gp (state_memory s) h ->
  (forall address regs after later, related decoded gp address regs later ->
     holds_heap e gp (state_memory later) after -> post address regs after -> good later) ->
  Forall (fun r => 0 <= r < 16) narrow ->
  forall regs, mirrors gp regs s -> follows p (system_block (state_pc s) next narrow is_awaited) post regs h ->
  goes_well good (system_call a (set_pc s next)).
Proof.
  intros Hdecoded Hholds Hgood. induction 1 as [|r narrow Hr _ IH]; intros regs Hmirrors Hfollows.
  2: { apply goes_well_stable. intros Hnot.
       apply (follows_narrowed _ _ _ _ _ _ _ Hr Hmirrors (proj2 Hholds) Hfollows).
       intros (later & Hlater & Hrest). exact (Hnot (IH _ Hlater Hrest)). }
  apply goes_well_stable. intros Hnot.
  apply (Hfollows (represents_formed _ _ _ _ (proj2 Hholds) (mirrors_range _ _ _ Hmirrors))). intros Huses.
  apply Hnot. refine (system_call_goes_well _ regs h (set_pc s next) a _ Hholds Huses _).
  { destruct Hmirrors. now split. }
  intros changed after later Hpc Hchanged Hafter Hrest. apply Hstable. intros Hbad.
  apply (follows_narrowed _ rax _ _ _ _ _ ltac:(easy) Hchanged (proj2 Hafter) Hrest).
  intros (last & Hlast & Hgoto).
  pose proof (represents_formed _ _ _ _ (proj2 Hafter) (mirrors_range _ _ _ Hlast)) as Hformed.
  unfold towards in Hgoto. destruct (within_spec 0 stride next) as [Hlow|_]; apply (Hgoto Hformed); [|easy].
  intros Hpost. apply Hbad. refine (Hgood _ _ _ _ _ Hafter Hpost).
  rewrite state_pc_set_pc, Z.mod_small in Hpc by (unfold stride, modulus in *; lia). subst next.
  destruct is_awaited; [now eapply related_after_call; [exact Hdecoded|..]|].
  split; [exact Hlow|exact Hlast|now exists Plain].
Qed.
End Call.
