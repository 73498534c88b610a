(** Decoding UTF-8, as in RFC 3629, section 3. The input is the text, and the data are its code points, each
    as four bytes, the high one first. A byte order mark is a character like any other (section 6). *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** The leading bits of a byte give its part in a sequence. *)
Inductive role := Alone | Continuation | FirstOfTwo | FirstOfThree | FirstOfFour | Unused.

Definition role_of (byte : Z) : role :=
  if byte <? 0x80 then Alone              (* 0 and seven bits *)
  else if byte <? 0xC0 then Continuation  (* 10 and six *)
  else if byte <? 0xE0 then FirstOfTwo    (* 110 and five *)
  else if byte <? 0xF0 then FirstOfThree  (* 1110 and four *)
  else if byte <? 0xF8 then FirstOfFour   (* 11110 and three *)
  else Unused.

Definition continues (byte : Z) : bool := match role_of byte with Continuation => true | _ => false end.

(** Code points end at U+10FFFF, and the surrogates of UTF-16 have no encoding. *)
Definition encodable (point : Z) : bool := (point <? 0xD800) || (0xDFFF <? point) && (point <=? 0x10FFFF).

Definition high_first (n : Z) : list Z := map (fun place => (n / 256 ^ place) mod 256) [3; 2; 1; 0].

Definition prepend (bytes : list Z) (rest : reply) : reply :=
  match rest with Accept data => Accept (bytes ++ data) | Refuse => Refuse end.

(** A character has the bits [high] from its first byte, and six more from each byte of [tail]. Below [least] it
    has a shorter sequence, which is the only valid one. *)
Definition character (least high : Z) (tail : list Z) (rest : reply) : reply :=
  let point := fold_left (fun bits byte => 64 * bits + (byte - 0x80)) tail high in
  if forallb continues tail && (least <=? point) && encodable point
  then prepend (high_first point) rest
  else Refuse.

Fixpoint decode (text : list Z) : reply :=
  match text with
  | [] => Accept []
  | a :: after =>
      match role_of a, after with
      | Alone, rest => character 0 a [] (decode rest)
      | FirstOfTwo, b :: rest => character 0x80 (a - 0xC0) [b] (decode rest)
      | FirstOfThree, b :: c :: rest => character 0x800 (a - 0xE0) [b; c] (decode rest)
      | FirstOfFour, b :: c :: d :: rest => character 0x10000 (a - 0xF0) [b; c; d] (decode rest)
      | _, _ => Refuse
      end
  end.

(** The valid texts are from section 7, and the invalid ones from section 3. *)
Definition specification := {|
  expected := decode;
  tolerances := [];
  examples := [
    ([0x41; 0xE2; 0x89; 0xA2; 0xCE; 0x91; 0x2E],
     Accept [0; 0; 0; 0x41;  0; 0; 0x22; 0x62;  0; 0; 0x03; 0x91;  0; 0; 0; 0x2E]);
    ([0xEF; 0xBB; 0xBF; 0xF0; 0xA3; 0x8E; 0xB4], Accept [0; 0; 0xFE; 0xFF;  0; 0x02; 0x33; 0xB4]);
    ([0xC0; 0x80], Refuse);  (* U+0000 in two bytes *)
    ([0xED; 0xA1; 0x8C; 0xED; 0xBE; 0xB4], Refuse)  (* a pair of surrogates *)
  ]
|}.
