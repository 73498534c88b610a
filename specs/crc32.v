(** The CRC-32 of ISO 3309 and ITU-T V.42, which gzip uses (RFC 1952, sections 2.3.1 and 8). Every input is
    valid, and the data are the four bytes of its CRC.

    The bits of the input are the coefficients of a polynomial modulo 2, which is divided by the generator.
    A remainder is a number below 2^32, whose bit [31 - n] is the coefficient of x^n. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** The generator is x^32 plus x to each of these powers. *)
Definition lower_powers : list Z := [26; 23; 22; 16; 12; 11; 10; 8; 7; 5; 4; 2; 1; 0].

(** So this is the remainder of x^32. *)
Definition lower_terms : Z := fold_left (fun terms n => terms + 2 ^ (31 - n)) lower_powers 0.

(** A step of long division: multiply by x, add the next bit at x^32, and reduce if that term is there. *)
Definition divide_bit (remainder : Z) (bit : bool) : Z :=
  Z.lxor (Z.div2 remainder) (if xorb (Z.odd remainder) bit then lower_terms else 0).

(** The lowest bit of a byte comes first. *)
Definition bits (byte : Z) : list bool := map (Z.testbit byte) [0; 1; 2; 3; 4; 5; 6; 7].

(** The remainder begins as all ones, and is inverted at the end. *)
Definition crc32 (input : list Z) : Z :=
  Z.lxor (fold_left divide_bit (flat_map bits input) 0xFFFFFFFF) 0xFFFFFFFF.

(** As the number is written. A gzip file has the same bytes in the opposite order. *)
Definition high_first (n : Z) : list Z := map (fun place => (n / 256 ^ place) mod 256) [3; 2; 1; 0].

(** The RFC has no test vectors. The CRC of "123456789" is the customary check. *)
Definition specification := {|
  expected input := Accept (high_first (crc32 input));
  tolerances := [];
  examples := [
    ([], Accept [0; 0; 0; 0]);
    ([49; 50; 51; 52; 53; 54; 55; 56; 57], Accept [0xCB; 0xF4; 0x39; 0x26])
  ]
|}.
