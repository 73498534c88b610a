(** How a file reaches Rocq. Rocq reads primitive integers some thirty times faster than other
    literals, so the bytes come seven to an integer, least significant first, and sixteen integers
    to a chunk. Chunks come in a list of lists, since a long list literal overflows the stack. *)

From Coq Require Import ZArith List Uint63.
Import ListNotations.

Inductive chunk := Chunk (w0 w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14 w15 : int).

(** The file is the first [packed_length] bytes; the rest pads the last chunk. *)
Record packed := Packed { packed_length : Z; packed_chunks : list (list chunk) }.

Fixpoint low_bits (count : nat) (w : int) : Z :=
  match count with
  | O => 0%Z
  | S count =>
      let higher := low_bits count (w >> 1)%uint63 in
      if (w land 1 =? 0)%uint63 then Z.double higher else Z.succ_double higher
  end.

(** These two push bytes on a list that is built backwards, so that no recursion is deep. *)
Fixpoint push_bytes (count : nat) (reversed : list Z) (w : int) : list Z :=
  match count with
  | O => reversed
  | S count => push_bytes count (low_bits 8 w :: reversed) (w >> 8)%uint63
  end.

Definition push_chunk (reversed : list Z) (c : chunk) : list Z :=
  let (w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14, w15) := c in
  fold_left (push_bytes 7)
    [w0; w1; w2; w3; w4; w5; w6; w7; w8; w9; w10; w11; w12; w13; w14; w15] reversed.

Definition unpack (p : packed) : list Z :=
  let chunks := concat (packed_chunks p) in
  let padding := (112 * Z.of_nat (length chunks) - packed_length p)%Z in
  rev_append (skipn (Z.to_nat padding) (fold_left push_chunk chunks [])) [].
