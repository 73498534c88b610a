(** A language of integer expressions with variables. The input is a program, such as [a=6;b=a*(a+1);b/2],
    and the data are its value as four bytes in two's complement, the high one first.

      program = { letter "=" sum ";" } sum        product = atom { ( "*" | "/" ) atom }
      sum = product { ( "+" | "-" ) product }     atom = digit { digit } | letter | "(" sum ")"

    There are no spaces. Operators group to the left, division rounds towards zero, and a variable is 0 until
    it is set. A program is refused if it is malformed, has parentheses more than 16 deep, divides by zero,
    or has a number or a result that does not fit 32 bits. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

Notation "'let?' x ':=' a 'in' b" := (match a with Some x => b | None => None end)
  (at level 200, x pattern, a at level 200, b at level 200).

(** * Meaning *)

(** Operators and letters are their ASCII codes. *)
Inductive expression := Number (n : Z) | Name (letter : Z) | Binary (operator : Z) (left right : expression).
Inductive program := Result (e : expression) | Assign (letter : Z) (e : expression) (rest : program).

Definition fit (n : Z) : option Z := if (- 2 ^ 31 <=? n) && (n <? 2 ^ 31) then Some n else None.

Definition apply (operator x y : Z) : option Z :=
  if operator =? 43 then fit (x + y)
  else if operator =? 45 then fit (x - y)
  else if operator =? 42 then fit (x * y)
  else if y =? 0 then None else fit (Z.quot x y).

Fixpoint evaluate (variables : Z -> Z) (e : expression) : option Z :=
  match e with
  | Number n => Some n
  | Name letter => Some (variables letter)
  | Binary operator a b => let? x := evaluate variables a in let? y := evaluate variables b in apply operator x y
  end.

Definition set (variables : Z -> Z) (letter value : Z) : Z -> Z :=
  fun other => if other =? letter then value else variables other.

Fixpoint run (variables : Z -> Z) (p : program) : option Z :=
  match p with
  | Result e => evaluate variables e
  | Assign letter e rest => let? value := evaluate variables e in run (set variables letter value) rest
  end.

(** * Syntax *)

(** A parser reads the beginning of a text, and gives the rest back. *)
Definition parser : Type := list Z -> option (expression * list Z).

Definition first (text : list Z) : Z := hd (-1) text.
Definition is_digit (c : Z) : bool := (48 <=? c) && (c <=? 57).
Definition is_letter (c : Z) : bool := (97 <=? c) && (c <=? 122).
Definition is_additive (c : Z) : bool := (c =? 43) || (c =? 45).
Definition is_multiplicative (c : Z) : bool := (c =? 42) || (c =? 47).

Fixpoint number (high : Z) (text : list Z) : Z * list Z :=
  match text with
  | c :: rest => if is_digit c then number (10 * high + c - 48) rest else (high, text)
  | [] => (high, [])
  end.

Definition atom (inner : parser) : parser := fun text =>
  let c := first text in
  if is_digit c then let (n, rest) := number 0 text in let? n := fit n in Some (Number n, rest)
  else if is_letter c then Some (Name c, tl text)
  else if c =? 40 then let? (e, rest) := inner (tl text) in if first rest =? 41 then Some (e, tl rest) else None
  else None.

(** Further operands, each after its operator. [most] only shows Rocq that this ends. *)
Fixpoint further (joins : Z -> bool) (operand : parser) (most : nat) (e : expression) : parser := fun text =>
  match most, joins (first text) with
  | S most, true => let? (next, rest) := operand (tl text) in further joins operand most (Binary (first text) e next) rest
  | _, _ => Some (e, text)
  end.

Definition chain (joins : Z -> bool) (operand : parser) : parser := fun text =>
  let? (e, rest) := operand text in further joins operand (length rest) e rest.

(** A sum that has fewer than [levels] parentheses in each other. *)
Fixpoint sum (levels : nat) : parser :=
  match levels with
  | O => fun _ => None
  | S inner => chain is_additive (chain is_multiplicative (atom (sum inner)))
  end.

Definition deepest : nat := 16.

Fixpoint statements (most : nat) (text : list Z) : option program :=
  match most, is_letter (first text) && (first (tl text) =? 61) with
  | S most, true =>
      let? (e, rest) := sum (S deepest) (tl (tl text)) in
      if first rest =? 59 then option_map (Assign (first text) e) (statements most (tl rest)) else None
  | _, _ => match sum (S deepest) text with Some (e, []) => Some (Result e) | _ => None end
  end.

Definition meaning (variables : Z -> Z) (text : list Z) : option Z :=
  let? p := statements (length text) text in run variables p.

Definition specification := {|
  expected text :=
    match meaning (fun _ => 0) text with
    | Some value => Accept (map (fun unit => (value / unit) mod 256) [2 ^ 24; 2 ^ 16; 2 ^ 8; 1])
    | None => Refuse
    end;
  tolerances := [];
  examples := [
    ([97; 61; 54; 59; 49; 45; 40; 97; 41], Accept [255; 255; 255; 251]);  (* a=6;1-(a), which is -5 *)
    ([49; 47; 98], Refuse)                                                (* 1/b *)
  ]
|}.
