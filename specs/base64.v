(** Decoding base 64, as in RFC 4648, section 4. The input is the text, and the data are its bytes. Padding is
    required (section 3.2), and nothing is skipped, not even a line break (sections 3.1 and 3.3). *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** The alphabet of table 1, in ASCII. *)
Definition digit (c : Z) : option Z :=
  if (65 <=? c) && (c <=? 90) then Some (c - 65)             (* A to Z *)
  else if (97 <=? c) && (c <=? 122) then Some (26 + (c - 97))  (* a to z *)
  else if (48 <=? c) && (c <=? 57) then Some (52 + (c - 48))   (* 0 to 9 *)
  else if c =? 43 then Some 62                               (* + *)
  else if c =? 47 then Some 63                               (* / *)
  else None.

Definition is_pad (c : Z) : bool := c =? 61.  (* = *)

(** Four digits of six bits are three bytes, with the high bits first in both. *)
Definition regroup (p q r s : Z) : list Z :=
  let n := ((p * 64 + q) * 64 + r) * 64 + s in
  [n / 65536; (n / 256) mod 256; n mod 256].

Definition prepend (bytes : list Z) (rest : reply) : reply :=
  match rest with Accept data => Accept (bytes ++ data) | Refuse => Refuse end.

(** The text is groups of four characters. Only the last may end in one or two pads, and has as many bytes fewer. *)
Fixpoint decode (text : list Z) : reply :=
  match text with
  | [] => Accept []
  | a :: b :: c :: d :: rest =>
      match digit a, digit b, digit c, digit d, rest with
      | Some p, Some q, Some r, Some s, _ => prepend (regroup p q r s) (decode rest)
      | Some p, Some q, Some r, None, [] => if is_pad d then Accept (firstn 2 (regroup p q r 0)) else Refuse
      | Some p, Some q, None, None, [] => if is_pad c && is_pad d then Accept (firstn 1 (regroup p q 0 0)) else Refuse
      | _, _, _, _, _ => Refuse
      end
  | _ => Refuse
  end.

Definition low_bits_set (count c : Z) : bool :=
  match digit c with Some value => negb (value mod 2 ^ count =? 0) | None => false end.

(** The last digit has two bits to spare before one pad, and four before two. An encoder clears them, and a
    decoder is free to refuse a text in which they are set (section 3.5). *)
Definition spare_bits_set (text : list Z) (answer : reply) : bool :=
  match answer, rev' text with
  | Refuse, d :: c :: b :: _ => is_pad d && (if is_pad c then low_bits_set 4 b else low_bits_set 2 c)
  | _, _ => false
  end.

(** The valid texts are from sections 9 and 10. *)
Definition specification := {|
  expected := decode;
  tolerances := [spare_bits_set];
  examples := [
    ([70; 80; 117; 99; 65; 57; 108; 43], Accept [0x14; 0xFB; 0x9C; 0x03; 0xD9; 0x7E]);  (* "FPucA9l+" *)
    ([90; 109; 57; 118; 89; 103; 61; 61], Accept [102; 111; 111; 98]);  (* "Zm9vYg==" is "foob" *)
    ([90; 109; 56; 61], Accept [102; 111]);  (* "Zm8=" is "fo" *)
    ([90; 103; 61; 61; 90; 109; 57; 118], Refuse)  (* "Zg==Zm9v" goes on after its padding *)
  ]
|}.
