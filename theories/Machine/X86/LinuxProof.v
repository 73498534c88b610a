(** Only the block of SYSCALL calls Linux, and it has one shape. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.X86.Instruction Logic.Micro Machine.X86.Block Machine.X86.Views
  Machine.X86.Flags Machine.X86.Effects Machine.X86.Lower Machine.X86.Follows.
Import ListNotations.
Local Open Scope Z_scope.

Ltac head_of t := lazymatch t with ?f _ => head_of f | _ => t end.

(** Walks down a block. It unfolds each definition for which the context has no lemma. *)
Ltac avoid :=
  repeat (intros; cbv beta zeta;
    lazymatch goal with |- avoids_linux ?b =>
      let head := head_of b in
      lazymatch head with
      | match ?x with _ => _ end => destruct x
      | _ => first [is_constructor head; cbn [avoids_linux]; try split
                   |is_var head; solve [auto]
                   |match goal with Hlemma : context [head] |- _ => simple apply Hlemma end
                   |unfold head]
      end
    end).

Lemma branch_avoids t : forall yes no, avoids_linux yes -> avoids_linux no -> avoids_linux (branch t yes no).
Proof. induction t; cbn [branch avoids_linux]; auto. Qed.

Lemma search_avoids rounds found : avoids_linux found -> avoids_linux (search rounds found).
Proof. now induction rounds. Qed.

Lemma narrowed_avoids r from rest : avoids_linux rest -> avoids_linux (narrowed r from rest).
Proof. avoid. Qed.

Lemma copy_avoids spare e rest : avoids_linux rest -> avoids_linux (copy spare e rest).
Proof. avoid. Qed.

Lemma fetch_as_avoids next r v o rest : avoids_linux rest -> avoids_linux (fetch_as next r v o rest).
Proof. avoid. Qed.

Lemma set_operand_avoids next width to from e rest :
  avoids_linux rest -> avoids_linux (set_operand next width to from e rest).
Proof. avoid. Qed.

Lemma effect_avoids next test_of rest is_awaited i :
  i <> SYSCALL -> avoids_linux rest -> avoids_linux (effect next test_of rest is_awaited i).
Proof.
  pose proof branch_avoids. pose proof search_avoids. pose proof copy_avoids.
  pose proof fetch_as_avoids. pose proof set_operand_avoids. avoid. contradiction.
Qed.

Section Code.
Variables (code : Z -> option Z) (decoded : Z -> option (instruction * Z)).

Lemma called_avoids pc : avoids_linux (called decoded pc).
Proof. avoid. Qed.

Lemma called_padded pc : padded (called decoded pc) = called decoded pc.
Proof. unfold called. destruct (decoded pc) as [[[] next]|]; try reflexivity. now destruct (_ =? rsp). Qed.

Lemma instruction_block_avoids pc f i next :
  i <> SYSCALL -> avoids_linux (instruction_block decoded pc f i next).
Proof.
  pose proof branch_avoids. pose proof copy_avoids. pose proof fetch_as_avoids. pose proof effect_avoids.
  avoid; assumption.
Qed.

Lemma lost_general pc : Forall (fun r => 0 <= r < 16) (lost code pc).
Proof.
  unfold lost. cbv zeta. repeat match goal with |- Forall _ (if ?x then _ else _) => destruct x end;
    now repeat constructor.
Qed.

Definition system_block (pc next : Z) (narrow : list Z) (is_awaited : bool) : block :=
  fold_right (fun r => narrowed r any_view)
    (CallLinux (narrowed rax any_view (towards next (if is_awaited then Flagged pc false else Plain) Goto)))
    narrow.

Theorem block_at_cases pc f :
  avoids_linux (block_at code decoded pc f)
  \/ exists next narrow is_awaited,
       decoded pc = Some (SYSCALL, next) /\ Forall (fun r => 0 <= r < 16) narrow
       /\ block_at code decoded pc f = system_block pc next narrow is_awaited.
Proof.
  unfold block_at. destruct (decoded pc) as [[i next]|].
  2: { left. destruct f; [exact I|apply called_avoids|exact I]. }
  assert (Hcases : i = SYSCALL \/ i <> SYSCALL) by (destruct i; (right; discriminate) || now left).
  destruct Hcases as [->|Hother], f as [| |setter saved]; try (left; apply called_avoids).
  - right. exists next, (lost code pc), (awaited decoded next). auto using lost_general.
  - right. now exists next, [], (awaited decoded next).
  - left. assert (Hblock : avoids_linux
      (fold_right (fun r => narrowed r any_view) (instruction_block decoded pc Plain i next) (lost code pc))).
    { induction (lost code pc); [now apply instruction_block_avoids|now apply narrowed_avoids]. }
    destruct i; exact Hblock || exact I.
  - left. now apply instruction_block_avoids.
Qed.
End Code.
