(** Decoding base 16, as in RFC 4648, section 8. The input is the text, and the data are its bytes. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** The alphabet is 0 to 9, and then A to F. *)
Definition digit (c : Z) : option Z :=
  if (48 <=? c) && (c <=? 57) then Some (c - 48)
  else if (65 <=? c) && (c <=? 70) then Some (c - 55)
  else None.

(** Two digits make a byte, the high one first. Any other text is refused (section 3.3). *)
Fixpoint decode (text : list Z) : reply :=
  match text with
  | [] => Accept []
  | [_] => Refuse
  | first :: second :: rest =>
      match digit first, digit second, decode rest with
      | Some high, Some low, Accept data => Accept (16 * high + low :: data)
      | _, _, _ => Refuse
      end
  end.

Definition specification := {|
  expected := decode;
  tolerances := [];
  examples := [
    ([54; 54; 54; 70], Accept [102; 111]);  (* "666F" is "fo", from section 10 *)
    ([54; 71], Refuse)
  ]
|}.
