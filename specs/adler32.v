(** The Adler-32 checksum of RFC 1950, sections 2.2 and 8.2. Every input is valid, and the data are the
    four bytes of its checksum. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** One sum adds up the bytes, and the other the values that the first goes through. Both are kept
    modulo 65521. *)
Definition add_byte (sums : Z * Z) (byte : Z) : Z * Z :=
  let s1 := (fst sums + byte) mod 65521 in
  (s1, (snd sums + s1) mod 65521).

(** They begin at 1 and 0, and the second is the upper half of the checksum. *)
Definition adler32 (input : list Z) : Z :=
  let sums := fold_left add_byte input (1, 0) in
  65536 * snd sums + fst sums.

(** The order of bytes in a zlib stream (section 2.1). *)
Definition high_first (n : Z) : list Z := map (fun place => (n / 256 ^ place) mod 256) [3; 2; 1; 0].

(** The RFC has no test vectors. *)
Definition specification := {|
  expected input := Accept (high_first (adler32 input));
  tolerances := [];
  examples := [
    ([], Accept [0; 0; 0; 1]);
    ([87; 105; 107; 105; 112; 101; 100; 105; 97], Accept [0x11; 0xE6; 0x03; 0x98]);  (* "Wikipedia" *)
    (repeat 255 24, Accept [0x2A; 0xFB; 0x17; 0xE9])  (* the second sum passes the modulus *)
  ]
|}.
