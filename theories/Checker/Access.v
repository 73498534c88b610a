(** Loads and stores. Both need ownership, whether or not a sanitizer check came first. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Logic.Micro Logic.Heap.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Notes.
From Crashproof Require Import Checker.Expression.
Import ListNotations.
Local Open Scope Z_scope.

(** What the certificate wants to know of a loaded value. *)
Inductive source :=
| Ignored
| Named (remember : bool)  (** a fresh variable, which a new note may remember *)
| Noted (index : nat).     (** what this note says *)

(** A number whose low [size] bytes are those that a note puts at [address]. *)
Definition noted_value (image : Z -> Z) (s : saying) (address : term) (size : Z) : option term :=
  let count := Z.to_nat size in
  match s with
  | Addressable | Nonzero => None
  | Image origin => let? a := gap origin address in Some (constant (little_endian image a count))
  | Filled byte =>
      let? b := as_constant byte in Some (constant (little_endian (fun _ => b mod 256) 0 count))
  | Contents number origin =>
      let? skipped := gap origin address in
      if skipped =? 0 then Some number else
      let? c := as_constant number in
      require (0 <? skipped) && (skipped <=? 16) in
      Some (constant (Z.shiftr c (8 * skipped)))
  end.

Definition access_size (size : Z) : bool := (1 <=? size) && (size <=? 8).

(** The effect of a load, and the loaded value if it is wanted. *)
Definition load_effect (image : Z -> Z) (next : var) (o : object) (sign : bool) (size : Z)
    (address : term) (how : source) (hints : list term) : option (effect * option term) :=
  require access_size size in
  let v := View sign (8 * size) in
  let last := plus address size in
  match how with
  | Ignored => Some (Effect (in_object o address last) 0 [] None, None)
  | Named remember =>
      require scoped next address in
      let x := variable next in
      let after := if remember then Some [Bytes (with_notes o (value_note address size x :: notes o))]
                   else None in
      Some (Effect (in_object o address last) 1 (in_view v x) after, Some x)
  | Noted index =>
      let? n := nth_error (notes o) index in
      let? number := noted_value image (says n) address size in
      (* Registers are known modulo 2^64, so a whole word needs no wrap. *)
      let? (x, goals, _) := if size =? 8 then Some (number, [], hints) else wrap_term v number hints in
      Some (Effect (in_note n address last ++ goals) 0 [] None, Some x)
  end.

(** Which notes survive a write. *)
Record window := Window {
  (** Those outside this range, which holds all the written bytes. [None] stands for just those. *)
  bounds : option (term * term);
  (** And those at these ascending positions, each provably below the write, or else above it. *)
  spared : list (nat * bool)
}.

Fixpoint spare (o : object) (first last : term) (wanted : list (nat * bool))
    : option (list fact * list note) :=
  match wanted with
  | [] => Some ([], [])
  | (index, below) :: wanted =>
      let? n := nth_error (notes o) index in
      let? (goals, kept) := spare o first last wanted in
      Some ((if below then le (until n) first else le last (from n)) :: goals, n :: kept)
  end.

(** What a write of [first, last) needs, given [first <= last], and the notes that survive it. *)
Definition overwrite (o : object) (first last : term) (w : window)
    : option (list fact * list note) :=
  require mutable o in
  let? (apart, whole) := spare o first last (spared w) in
  let others := with_notes o (drop_notes (map fst (spared w)) (notes o)) in
  match bounds w with
  | None => Some (in_object o first last ++ apart, whole ++ erase_values others first last)
  | Some (low, high) =>
      Some ([le low first; le last high] ++ in_object o low high ++ apart,
            whole ++ erase_values others low high)
  end.

Definition store_effect (o : object) (size : Z) (address : term) (stored : option term)
    (w : window) : option effect :=
  require access_size size in
  let? (goals, kept) := overwrite o address (plus address size) w in
  let added := match stored with Some x => [value_note address size x] | None => [] end in
  Some (Effect goals 0 [] (Some [Bytes (with_notes o (added ++ kept))])).
