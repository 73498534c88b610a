(** The translation of an action does what the action demands. [v] holds the registers of the core,
    and [x] those of the state. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Spec.X86.Instruction Spec.X86.Registers
  Spec.X86.Arithmetic Model.WordProof Logic.Micro Machine.NumberProof Runtime.Action Runtime.Host
  Runtime.HostProof Runtime.X86.Code Runtime.X86.Translate Runtime.X86.StepsProof.
Import ListNotations.
Local Open Scope Z_scope.

(** * The homes *)

Lemma location_cases i : location_of i = Nowhere \/ In (i, location_of i) homes.
Proof.
  unfold location_of. destruct find as [[j l]|] eqn:Hfind; [right|now left].
  now apply find_some in Hfind as [Hin <-%Z.eqb_eq].
Qed.

Definition is_spare (q : Z) : bool := forallb (fun l => negb (slot l =? q)) (Nowhere :: map snd homes).

Lemma spare_apart q i : is_spare q = true -> home_slot i <> q.
Proof.
  intros Hspare. apply Z.eqb_neq, negb_true_iff, (proj1 (forallb_forall _ _) Hspare (location_of i)).
  destruct (location_cases i) as [->|Hin]; [now left|right; exact (in_map snd _ _ Hin)].
Qed.

Definition tenant (q : Z) : Z :=
  match find (fun entry => slot (snd entry) =? q) homes with Some (i, _) => i | None => 0 end.

Lemma homes_sound i : location_of i <> Nowhere ->
  home_slot i <> 0 /\ tenant (home_slot i) = i
  /\ match location_of i with InVector n => is_spare (33 + 2 * n) = true | _ => True end.
Proof.
  unfold home_slot. destruct (location_cases i) as [Hnowhere|Hin]; [easy|]. intros _.
  repeat destruct Hin as [[= <- <-]|Hin]; easy.
Qed.

Definition agrees (v x : Z -> Z) : Prop := x 0 = 0 /\ forall i, x (home_slot i) = v i.

Lemma agrees_spare v x q w : is_spare q = true -> agrees v x -> agrees v (assigned x q w).
Proof.
  intros Hspare [Hzero Hhomes]. split; [reflexivity|]. intros i. rewrite <- Hhomes. unfold assigned.
  destruct (Z.eqb_spec (home_slot i) 0) as [->|_]; [easy|].
  now rewrite (proj2 (Z.eqb_neq _ _) (spare_apart q i Hspare)).
Qed.

Lemma agrees_home v x rd w : location_of rd <> Nowhere -> agrees v x ->
  agrees (assigned v rd w) (assigned x (home_slot rd) w).
Proof.
  intros (Hslot & Htenant & _)%homes_sound [Hzero Hhomes]. split; [reflexivity|]. intros i. unfold assigned.
  destruct (Z.eqb_spec i 0) as [->|_]; [reflexivity|]. destruct (Z.eqb_spec i rd) as [->|Hother].
  - now rewrite (proj2 (Z.eqb_neq _ _) Hslot), Z.eqb_refl.
  - rewrite <- Hhomes. destruct (Z.eqb_spec (home_slot i) 0) as [->|Hhoused]; [easy|].
    destruct (Z.eqb_spec (home_slot i) (home_slot rd)) as [Hsame|]; [|reflexivity].
    destruct (homes_sound i) as (_ & Hi & _); [|congruence]. intros Hnowhere. unfold home_slot in Hhoused.
    now rewrite Hnowhere in Hhoused.
Qed.

(** * The actions *)

Lemma land_word a k : word a -> Z.land a (k mod modulus) = Z.land a k.
Proof.
  intros Ha. rewrite <- unsigned_64. unfold unsigned. rewrite (Z.land_comm k), Z.land_assoc.
  fold (unsigned 64 a). now rewrite unsigned_64, Z.mod_small.
Qed.

Ltac still_agrees := repeat (apply agrees_spare; [reflexivity|]); assumption.

Ltac operate := apply proceeds_binary; [reflexivity|intro].

(** Leaves the goal that rdi has the value that [Hnext] asks for. *)
Ltac conclude Hnext :=
  apply Hnext; [still_agrees|]; cbn [binary additive logical fst operand_value] in *;
  change (1 + rdi) with 8 in *; change (1 + rcx) with 2 in *; cbn [assigned Z.eqb Pos.eqb] in *.

Section Actions.
Variables (goal : outcome -> Prop) (base : Z) (v : Z -> Z) (m : memory).
Hypothesis Hwords : forall i, word (v i).
Notation proceeds := (proceeds goal base).

Lemma fetch_proceeds last rest r i x : agrees v x -> proceeds last rest (assigned x (1 + r) (v i)) m ->
  proceeds last (fetch_into r i :: rest) x m.
Proof.
  intros [Hzero Hhomes]. rewrite <- Hhomes. unfold fetch_into, home_slot.
  destruct (location_of i); cbn [slot].
  - rewrite Hzero. now apply (proceeds_move _ _ _ _ _ _ _ (Immediate 0)).
  - now apply (proceeds_move _ _ _ _ _ _ _ (Direct _)).
  - apply proceeds_from_vector.
  - apply proceeds_read_base.
Qed.

Lemma keep_proceeds last rest rd x : is_settable rd = true -> agrees v x ->
  (forall y, agrees (assigned v rd (x (1 + rdi))) y -> proceeds last rest y m) ->
  proceeds last (keep_in rd :: rest) x m.
Proof.
  unfold is_settable, keep_in. intros Hsettable Hx Hnext.
  assert (Hhoused : location_of rd <> Nowhere) by now destruct (location_of rd).
  pose proof (agrees_home _ _ _ (x (1 + rdi)) Hhoused Hx) as Hkept.
  destruct (homes_sound rd Hhoused) as (_ & _ & Hhigh). unfold home_slot in Hkept.
  destruct (location_of rd); try discriminate.
  - now apply proceeds_move, Hnext.
  - now apply proceeds_to_vector, Hnext, agrees_spare.
Qed.

Ltac fetch := apply fetch_proceeds; [still_agrees|].

Lemma computing_proceeds last rest f x : is_computable f = true -> agrees v x ->
  (forall y, agrees v y -> y (1 + rdi) = evaluate v f mod modulus -> proceeds last rest y m) ->
  proceeds last (computing f rest) x m.
Proof.
  intros Hcomputable Hx Hnext.
  destruct f as [k|a|a k|a k|a k|a k|a k|a b|a b|a b|a b]; cbn [computing is_computable evaluate] in *;
    repeat fetch.
  4-7: apply andb_prop in Hcomputable as [Hpower%Z.eqb_eq Hsmall%Z.ltb_lt]; pose proof (Z.log2_nonneg k) as Hlog.
  - apply proceeds_move; [reflexivity|]. now conclude Hnext.
  - conclude Hnext. symmetry. apply Z.mod_small, Hwords.
  - operate. conclude Hnext. apply Zplus_mod_idemp_r.
  - apply (proceeds_shift _ _ _ _ _ _ true); [easy|intros f]. conclude Hnext. now rewrite <- Hpower.
  - apply (proceeds_shift _ _ _ _ _ _ false); [easy|intros f]. conclude Hnext. now rewrite <- Hpower.
  - operate. conclude Hnext. now rewrite land_word, Z.land_ones, <- Hpower.
  - operate. conclude Hnext. now rewrite land_word, clear_low_bits, <- Hpower.
  - operate. now conclude Hnext.
  - operate. now conclude Hnext.
  - apply proceeds_compare; [reflexivity|intros flags Hcarry _]. apply proceeds_move; [reflexivity|].
    operate. conclude Hnext. rewrite Hcarry. now destruct (v a <? v b).
  - operate. now conclude Hnext.
Qed.

Lemma condition_for_sound test f a b : carry f = (a <? b) -> zero f = (a =? b) ->
  if holds (condition_for test) f then branch_taken test a b else branch_passed test a b.
Proof.
  unfold holds. intros Hcarry Hzero.
  destruct test; cbn [condition_for condition_negated condition_predicate branch_taken branch_passed];
    rewrite ?Hcarry, ?Hzero.
  1, 2: now destruct (Z.eqb_spec a b).
  all: now destruct (Z.ltb_spec a b).
Qed.

Theorem translation_proceeds place act next x : (forall offset, 0 <= place offset <= core_size) ->
  is_translatable act = true -> agrees v x ->
  demands (fun offset => base + place offset) (fun _ => True) v m act next
    (fun pc w changed => forall y, agrees w y -> lands goal base pc y changed) (goal (Crashed Breakpoint)) ->
  proceeds (place next) (translation place act next) x m.
Proof.
  intros Hplace Htranslatable Hx Hdemands.
  destruct act as [rd f|size rd p k|size p source k|test p q target|target|rd target|p| |];
    cbn [translation is_translatable demands] in *; repeat fetch;
    rewrite ?andb_true_iff, ?orb_true_iff, ?Z.eqb_eq in Htranslatable.
  - apply computing_proceeds; try easy. intros y Hy Hresult. apply keep_proceeds; try easy.
    rewrite Hresult. intros z Hz. now apply proceeds_end, Hdemands.
  - apply proceeds_load; [easy|apply Hdemands|]. apply keep_proceeds; [easy|still_agrees|].
    intros y Hy. apply proceeds_end, Hdemands, Hy.
  - apply proceeds_store; [assumption|apply Hdemands|]. apply proceeds_end, Hdemands; [lia|still_agrees].
  - apply proceeds_compare; [reflexivity|]. intros f Hcarry Hzero. apply proceeds_branch; [apply Hplace|].
    pose proof (condition_for_sound test _ (v p) (v q) Hcarry Hzero) as Htest.
    destruct Hdemands as (_ & Htaken & Hpassed). change (assigned _ 17 f 17) with f. destruct (holds _ _).
    + apply (Htaken Htest). still_agrees.
    + apply proceeds_end, (Hpassed Htest). still_agrees.
  - apply proceeds_jump; [apply Hplace|now apply Hdemands].
  - apply proceeds_address; [apply Hplace|]. apply keep_proceeds; [assumption|still_agrees|].
    intros y Hy. apply proceeds_jump; [apply Hplace|apply Hdemands, Hy].
  - apply proceeds_return, Hdemands. still_agrees.
  - easy.
  - now apply proceeds_trap.
Qed.
End Actions.
