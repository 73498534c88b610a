(** Rules that describe the same memory in another way.

    A rule that adds a note puts it first, so the positions of the others grow by one. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Logic.Micro Logic.Heap.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Notes.
From Crashproof Require Import Checker.Expression Checker.Access Checker.Laws.
Import ListNotations.
Local Open Scope Z_scope.

Inductive reshape :=
| Reslot                    (** gives back what it takes; what gets no slot is forgotten *)
| SplitAt (point : term)
| Merge
| Disjoint                  (** two objects share no address *)
| Unequal (p q : term)      (** pointers into two blocks, or just past them, differ *)
| DropNotes (positions : list nat)
| Narrow (index : nat) (first last : term)
| JoinNotes (lower upper : nat)
| NameBytes (first last : term)
| Recall (index : nat) (address : term) (size : Z)  (** what a load would see, as a note of its own *)
| Rewrap (index : nat) (x multiple : term)  (** the same value, spelled otherwise *)
| HighPart (index : nat) (skipped : Z) (q : term)
| Concatenate (lower upper : nat)
| Observe (index : nat) (address : term) (size : nat) (x : term)  (** from a read to a note *)
| Witness (index : nat) (value : nat)                             (** from a note to a read *)
| Unlike (one other : nat)                  (** different values have different addresses *)
| Relocate (index : nat) (address : term)   (** the same value, its address spelled otherwise *)
| NoteNonzero (value : nat)
| InNonzero (index value : nat)             (** a byte in a nonzero range is not zero *)
| PastNonzero (index value : nat)           (** a zero that is not before such a range is past it *)
| Table (index : nat) (sign : bool) (size : Z) (first stride : Z) (count : nat) (row : term).
    (** bounds the entry at [first + stride * row] of a constant table *)

(** A note that holds a number from its first byte on, and its size. *)
Definition value_at (o : object) (index : nat) : option (note * term * Z) :=
  let? n := nth_error (notes o) index in
  match says n with
  | Contents x origin =>
      let? size := gap (from n) (until n) in
      require term_eqb origin (from n) && (1 <=? size) && (size <=? 16) in
      Some (n, x, size)
  | _ => None
  end.

(** The address and the value of a note of one byte. *)
Definition noted_byte (o : object) (index : nat) : option (term * term) :=
  let? (n, x, size) := value_at o index in
  require size =? 1 in Some (from n, x).

Definition nonzero_at (o : object) (index : nat) : option note :=
  let? n := nth_error (notes o) index in
  match says n with Nonzero => Some n | _ => None end.

Definition saying_eqb (a b : saying) : bool :=
  match a, b with
  | Addressable, Addressable | Nonzero, Nonzero => true
  | Image s, Image t | Filled s, Filled t => term_eqb s t
  | Contents x s, Contents y t => term_eqb x y && term_eqb s t
  | _, _ => false
  end.

(** The least and greatest of [entry a], for [count + 1] addresses [stride] apart. *)
Fixpoint extremes (entry : Z -> Z) (a stride : Z) (count : nat) : Z * Z :=
  let x := entry a in
  match count with
  | O => (x, x)
  | S count => let (low, high) := extremes entry (a + stride) stride count in (Z.min x low, Z.max x high)
  end.

Definition becomes (goals : list fact) (after : list object) : option effect :=
  Some (Effect goals 0 [] (Some (map Bytes after))).

Definition noting (o : object) (n : note) : object := with_notes o (n :: notes o).

Definition reshape_object (image : Z -> Z) (next : var) (r : reshape) (o : object) : option effect :=
  match r with
  | SplitAt point =>
      let piece low high := Object low high (mutable o) (flat_map (within o low high) (notes o)) in
      becomes (in_object o point point) [piece (start o) point; piece point (stop o)]
  | DropNotes positions => becomes [] [with_notes o (drop_notes positions (notes o))]
  | Narrow index first last =>
      let? n := nth_error (notes o) index in
      becomes (in_note n first last) [noting o (Note first last (says n))]
  | JoinNotes lower upper =>
      let? a := nth_error (notes o) lower in
      let? b := nth_error (notes o) upper in
      require saying_eqb (says a) (says b) in
      becomes [le (from b) (until a)] [noting o (Note (from a) (until b) (says a))]
  | NameBytes first last =>
      require scoped next first && scoped next last in
      Some (Effect (in_object o first last) 1 []
              (Some [Bytes (noting o (Note first last (Contents (variable next) first)))]))
  | Recall index address size =>
      let? n := nth_error (notes o) index in
      require access_size size in
      let? x := noted_value image (says n) address size in
      becomes (in_note n address (plus address size)) [noting o (value_note address size x)]
  | Rewrap index x multiple =>
      let? (n, old, size) := value_at o index in
      becomes [equal old (add x (scale (256 ^ size) multiple))]
        [with_notes o (value_note (from n) size x :: drop_notes [index] (notes o))]
  | HighPart index skipped q =>
      let? n := nth_error (notes o) index in
      match says n with
      | Contents x origin =>
          require (0 <=? skipped) && (skipped <=? 16) in
          let first := plus origin skipped in
          becomes (le (from n) first :: is_quotient x (256 ^ skipped) q)
            [noting o (Note first (until n) (Contents q first))]
      | _ => None
      end
  | Concatenate lower upper =>
      let? (a, x, size) := value_at o lower in
      let? (b, y, more) := value_at o upper in
      becomes (equal (until a) (from b) :: between 0 x (256 ^ size - 1))
        [noting o (value_note (from a) (size + more) (add x (scale (256 ^ size) y)))]
  | Observe index address size x =>
      let? n := nth_error (notes o) index in
      match says n with
      | Contents contents origin =>
          becomes (Rel (Reads size) [contents; sub address origin; x]
                   :: in_note n address (plus address (Z.of_nat size)))
            [noting o (value_note address (Z.of_nat size) x)]
      | _ => None
      end
  | Witness index value =>
      let? n := nth_error (notes o) index in
      let? (v, x, size) := value_at o value in
      match says n with
      | Contents contents origin =>
          implies (in_note n (from v) (until v) ++ between 0 x (256 ^ size - 1))
            [Rel (Reads (Z.to_nat size)) [contents; sub (from v) origin; x]]
      | _ => None
      end
  | Unlike one other =>
      let? (a, x, size) := value_at o one in
      let? (b, y, width) := value_at o other in
      require size =? width in
      implies (Ne (sub x y) :: between (1 - 256 ^ size) (sub x y) (256 ^ size - 1))
        [Ne (sub (from a) (from b))]
  | Relocate index address =>
      let? (n, x, size) := value_at o index in
      becomes [equal (from n) address] [noting o (value_note address size x)]
  | NoteNonzero value =>
      let? (address, x) := noted_byte o value in
      becomes (Ne x :: between (-255) x 255) [noting o (Note address (plus address 1) Nonzero)]
  | InNonzero index value =>
      let? n := nonzero_at o index in
      let? (address, x) := noted_byte o value in
      implies (in_note n address (plus address 1)) [Ne x]
  | PastNonzero index value =>
      let? n := nonzero_at o index in
      let? (address, x) := noted_byte o value in
      implies [Eq x; le (from n) address] [le (until n) address]
  | Table index sign size first stride (S count) row =>
      let? n := nth_error (notes o) index in
      match says n with
      | Image origin =>
          require access_size size && scoped next row in
          let entry a := wrap_constant (View sign (8 * size)) (little_endian image a (Z.to_nat size)) in
          let (low, high) := extremes entry first stride count in
          let address := add origin (plus (scale stride row) first) in
          let x := variable next in
          Some (Effect (between 0 row (Z.of_nat count) ++ in_note n address (plus address size)) 1
                  (between low x high) (Some [Bytes (noting o (value_note address size x))]))
      | _ => None
      end
  | _ => None
  end.

(** The notes of two adjacent objects, with addressable ranges joined across the seam. *)
Definition merge_notes (lower upper : list note) : list note :=
  fold_right (fun n rest => if is_addressable n then add_addressable (from n) (until n) rest else n :: rest)
    upper lower.

(** No address lies in both of the ranges that the four arguments bound. *)
Definition shared_address : list fact :=
  let v n := variable (Pos.of_nat n) in
  [le (v 1) (v 5); le (plus (v 5) 1) (v 2); le (v 3) (v 5); le (plus (v 5) 1) (v 4)]%nat.

Definition reshape_effect (image : Z -> Z) (next : var) (r : reshape) (taken : list resource)
    : option effect :=
  match r, taken with
  | Reslot, _ => Some (Effect [] 0 [] (Some taken))
  | Merge, [Bytes a; Bytes b] =>
      becomes [equal (stop a) (start b); le (start a) (stop a); le (start b) (stop b)]
        [Object (start a) (stop b) (mutable a && mutable b) (merge_notes (notes a) (notes b))]
  | Disjoint, [Bytes a; Bytes b] =>
      implies [] [Never [start a; stop a; start b; stop b] 1 shared_address]
  | Unequal p q, [Block a size; Block b other] =>
      implies [le a p; le p (add a size); le b q; le q (add b other)] [Ne (sub p q)]
  | _, [Bytes o] => reshape_object image next r o
  | _, _ => None
  end.
