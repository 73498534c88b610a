(** The model's system calls keep the contracts of [Logic/Services.v], on either processor. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.Linux Spec.Elf Model.WordProof
  Model.MemoryProof Model.OutputProof Logic.Micro Logic.Heap Logic.Services Logic.Rules Machine.Survives
  Machine.NumberProof Machine.Image Machine.ImageProof Machine.OwnedProof Runtime.Layout
  Runtime.Represents Runtime.RepresentsProof.
Local Open Scope Z_scope.

Definition provides (c : option call) (s : service) : Prop :=
  match c, s with
  | Some READ, Read | Some WRITE, Write | Some SET_TID_ADDRESS, SetThread | Some MPROTECT, Protect
  | Some EXIT, Exit => True
  | _, _ => False
  end.

Lemma may_call_quiet p c x service : answering p <> None ->
  provides c service -> may_call p service (Some x) = true -> speaks c x = false.
Proof.
  unfold may_call. destruct (answering p); [intros _|easy].
  destruct c as [[]|], service; try contradiction; intros _; try easy; apply negb_true_iff.
Qed.

Lemma transfer_range a limit : -4095 <= transfer a limit <= Z.max 0 limit.
Proof. unfold transfer, is_error. destruct (within_spec (-4095) 0 a); lia. Qed.

Lemma transfer_transferred a limit size :
  0 <= size -> limit <= size -> transferred size (transfer a limit mod modulus).
Proof.
  intros Hsize Hlimit. exists (transfer a limit). pose proof (transfer_range a limit).
  split; [lia|reflexivity].
Qed.

Lemma write_bytes_rewrites m a bytes size : Z.of_nat (length bytes) <= size ->
  let later := write_bytes m a bytes in rewrites m later a (a + size) (memory_byte later).
Proof.
  intros Hlength later b. change inside with within. destruct (within_spec a (a + size) b); trivial.
  unfold later. rewrite memory_byte_write_bytes.
  destruct (within_spec a (a + Z.of_nat (length bytes)) b); [lia|reflexivity].
Qed.

Section Calls.
Context {lay : layout} (give : state -> Z -> outcome) (good : state -> Prop).
Variables (e : executable) (gp : Z) (h : heap) (s : state).
Hypothesis Hintact : code_intact e (state_memory s).
Hypothesis Hrep : represents (state_memory s) gp h.

(** What follows the call goes well after everything that [post] allows. *)
Definition resumes (post : Z -> heap -> Prop) : Prop :=
  forall m input result after, code_intact e m -> represents m gp after ->
    post (result mod modulus) after -> goes_well good (give (set_input (set_memory s m) input) result).

Lemma give_goes_well (post : Z -> heap -> Prop) result :
  resumes post -> post (result mod modulus) h -> goes_well good (give s result).
Proof.
  intros Hresumes Hpost. specialize (Hresumes _ (state_input s) _ _ Hintact Hrep Hpost). now destruct s.
Qed.

Lemma sys_read_goes_well a x y z : 0 <= z ->
  requires Read x y z h -> resumes (ensures Read x y z h) -> goes_well good (sys_read give a s x y z).
Proof.
  intros Hsize [-> Howns] Hresumes. unfold sys_read.
  rewrite (proj2 (allows_spec _ _ _ _)) by eauto using owns_writable. cbn [Z.eqb negb].
  set (limit := Z.min z _). assert (Hlimit : limit <= z) by apply Z.le_min_l.
  set (later := write_bytes _ _ _).
  assert (Hsame : same_permissions (state_memory s) later) by (intros b; apply permission_at_write_bytes).
  assert (Hfilled : rewrites (state_memory s) later y (y + z) (memory_byte later)).
  { apply write_bytes_rewrites. rewrite firstn_length. pose proof (transfer_range a limit). lia. }
  apply Hresumes with (after := write h y (y + z) (memory_byte later)).
  - exact (owns_keeps_code _ _ _ _ _ _ _ _ Hrep Howns Hsame Hfilled Hintact).
  - now apply (represents_write (state_memory s)).
  - split; eauto using transfer_transferred.
Qed.

Lemma sys_write_goes_well a x y z : 0 <= z ->
  requires Write x y z h -> resumes (ensures Write x y z h) -> goes_well good (sys_write give a s x y z).
Proof.
  intros Hsize [Hdescriptor Howns] Hresumes. unfold sys_write.
  replace (is_output x) with true by now destruct Hdescriptor as [-> | ->].
  rewrite (owns_readable _ _ _ _ _ _ Hrep Howns). apply (give_goes_well _ _ Hresumes).
  split; [now apply transfer_transferred|reflexivity].
Qed.

Lemma sys_mprotect_goes_well a x y z :
  requires Protect x y z h -> resumes (ensures Protect x y z h) ->
  goes_well good (sys_mprotect give a s x y z).
Proof.
  intros (Haligned & -> & Howns) Hresumes. unfold sys_mprotect.
  change page_size with page. rewrite Haligned. cbn [Z.eqb Pos.eqb orb andb negb].
  assert (Hend : x + round_up_to_page y <= x + y + page)
    by (unfold round_up_to_page, page_size, page; arith).
  assert (Hpages : owns h x (x + round_up_to_page y) writable_cell)
    by (intros b Hb; apply Howns; lia).
  rewrite (owns_readable _ _ _ _ _ _ Hrep Hpages). cbn [negb]. set (later := protect_area _ _).
  apply (Hresumes later (state_input s)) with (after := protect h x (x + round_up_to_page y)).
  - apply (code_intact_later _ _ _ Hintact). intros b Hcode. split; [|reflexivity].
    unfold later. rewrite permission_at_protect_area. cbn [area_start area_stop].
    destruct (within_spec x (x + round_up_to_page y) b) as [Hb|]; trivial.
    apply (owns_writable _ _ _ _ _ _ Hrep Hpages) in Hb. now rewrite Hcode in Hb.
  - apply (represents_protect _ _ _ _ _ Hrep). intros b (c & Hc & _)%Hpages. now exists c.
  - now exists (x + round_up_to_page y).
Qed.

Theorem serve_goes_well a c arg service : provides c service -> 0 <= arg 2 ->
  requires service (arg 0) (arg 1) (arg 2) h -> resumes (ensures service (arg 0) (arg 1) (arg 2) h) ->
  goes_well good (serve give a s c arg).
Proof.
  destruct c as [[]|], service; try contradiction; cbn [serve]; intros _ Hsize Hrequires Hresumes.
  - now apply sys_read_goes_well.
  - now apply sys_write_goes_well.
  - now destruct Hrequires as [-> | [-> | ->]].
  - now apply (give_goes_well _ _ Hresumes).
  - now apply sys_mprotect_goes_well.
Qed.
End Calls.
