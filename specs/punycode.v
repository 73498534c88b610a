(** Encoding Unicode text as Punycode, as in RFC 3492. The input is the code points, each in four bytes
    with the most significant first. The data are the ASCII text, with its digits in lower case and
    without the prefix that IDNA adds. *)

From Coq Require Import ZArith Bool String Ascii List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** * Punycode's values (section 5) *)

Definition base := 36.
Definition tmin := 1.
Definition tmax := 26.
Definition skew := 38.
Definition damp := 700.
Definition initial_bias := 72.
Definition initial_n := 128.
Definition delimiter := 45.

(** The digits are a to z, and then 0 to 9. *)
Definition character (digit : Z) : Z := if digit <? 26 then 97 + digit else 48 + (digit - 26).

Definition is_basic (c : Z) : bool := c <? initial_n.
Definition in_range (c : Z) : bool := c <=? 0x10ffff.
Definition is_unicode (c : Z) : bool := in_range c && negb ((0xd800 <=? c) && (c <=? 0xdfff)).

(** * Insertions and their deltas (section 3.2)

    A decoder begins with the basic code points. It inserts the others from the least to the greatest,
    and equal ones from left to right. *)

(** The distinct members of a list, in ascending order. *)
Fixpoint include (c : Z) (sorted : list Z) : list Z :=
  match sorted with
  | [] => [c]
  | x :: rest => if c <? x then c :: sorted else if c =? x then sorted else x :: include c rest
  end.
Definition ascending (points : list Z) : list Z := fold_right include [] points.

Definition count_up_to (c : Z) (points : list Z) : Z := Z.of_nat (length (filter (fun x => x <=? c) points)).

(** Each occurrence of [c], with the index at which it is inserted. Of the code points to its left, the
    decoder then has those that are no greater. *)
Definition insertions_of (points : list Z) (c : Z) : list (Z * Z) :=
  map (fun place => (c, count_up_to c (firstn place points)))
    (filter (fun place => nth place points 0 =? c) (seq 0 (length points))).

Definition insertions (points : list Z) : list (Z * Z) :=
  flat_map (insertions_of points) (ascending (filter (fun c => initial_n <=? c) points)).

(** A decoder that has [size] code points steps through [size + 1] indices for each value of [n].
    A delta is the number of steps from its state [n], [i] to the next insertion. *)
Fixpoint distances (n i size : Z) (pending : list (Z * Z)) : list Z :=
  match pending with
  | [] => []
  | (c, index) :: rest => (c - n) * (size + 1) + (index - i) :: distances c (index + 1) (size + 1) rest
  end.

Definition basic_count (points : list Z) : Z := Z.of_nat (length (filter is_basic points)).
Definition deltas (points : list Z) : list Z := distances initial_n 0 (basic_count points) (insertions points).

(** * Integers of variable length (section 3.3)

    Here and below, each call at least halves a number, so that fuel for each of its bits is enough. *)

Definition fuel_for (x : Z) : nat := Z.to_nat (Z.log2_up (x + 1)).

Definition threshold (bias position : Z) : Z := Z.max tmin (Z.min tmax (base * (position + 1) - bias)).

(** The least significant digit comes first, and only the last is below its threshold. *)
Fixpoint digits (fuel : nat) (bias position x : Z) : list Z :=
  let t := threshold bias position in
  match fuel, x <? t with
  | S less, false => t + (x - t) mod (base - t) :: digits less bias (position + 1) ((x - t) / (base - t))
  | _, _ => [x]
  end.

Definition integer (bias x : Z) : list Z := map character (digits (fuel_for x) bias 0 x).

(** * The bias (section 3.4) *)

(** Steps 3 and 4. *)
Fixpoint bias_for (fuel : nat) (x : Z) : Z :=
  match fuel, (base - tmin) * tmax / 2 <? x with
  | S less, true => base + bias_for less (x / (base - tmin))
  | _, _ => (base - tmin + 1) * x / (x + skew)
  end.

(** Steps 1 and 2. [size] counts the code points that the decoder has after this delta. *)
Definition adapt (is_first : bool) (size delta : Z) : Z :=
  let scaled := delta / (if is_first then damp else 2) in
  let x := scaled + scaled / size in
  bias_for (fuel_for x) x.

Fixpoint integers (is_first : bool) (bias size : Z) (pending : list Z) : list Z :=
  match pending with
  | [] => []
  | delta :: rest => integer bias delta ++ integers false (adapt is_first (size + 1) delta) (size + 1) rest
  end.

(** * The text (section 3.1) *)

(** The basic code points, a delimiter if there are any, and the deltas. *)
Definition encode (points : list Z) : list Z :=
  filter is_basic points ++ (if 0 <? basic_count points then [delimiter] else [])
  ++ integers true initial_bias (basic_count points) (deltas points).

(** * Replies *)

Fixpoint code_points (input : list Z) : option (list Z) :=
  match input with
  | [] => Some []
  | a :: b :: c :: d :: rest => option_map (cons (2 ^ 24 * a + 2 ^ 16 * b + 2 ^ 8 * c + d)) (code_points rest)
  | _ => None
  end.

(** The encoding of the input, if all its numbers pass a test. *)
Definition encode_if (passes : Z -> bool) (input : list Z) : reply :=
  match code_points input with
  | Some points => if forallb passes points then Accept (encode points) else Refuse
  | None => Refuse
  end.

(** Surrogates are no Unicode text, but Punycode itself can encode them (section 5). *)
Definition surrogates_encoded (input : list Z) (r : reply) : bool := same_reply r (encode_if in_range input).

(** An encoder may fail where its integers overflow (section 6.4). Here they must have 32 bits. *)
Definition overflow_refused (input : list Z) (r : reply) : bool :=
  match code_points input, r with
  | Some points, Refuse => existsb (fun delta => 2 ^ 32 <=? delta) (deltas points)
  | _, _ => false
  end.

Definition spell (points : list Z) : list Z :=
  flat_map (fun c => map (fun n => c / 2 ^ n mod 256) [24; 16; 8; 0]) points.
Definition ascii (text : string) : list Z := map (fun c => Z.of_N (N_of_ascii c)) (list_ascii_of_string text).

(** The first two examples are L and S of section 7.1. *)
Definition specification := {|
  expected := encode_if is_unicode;
  tolerances := [surrogates_encoded; overflow_refused];
  examples := [
    (spell [0x33; 0x5e74; 0x42; 0x7d44; 0x91d1; 0x516b; 0x5148; 0x751f], Accept (ascii "3B-ww4c5e180e575a65lsy2b"));
    (spell (ascii "-> $1.00 <-"), Accept (ascii "-> $1.00 <--"));
    (spell [0x110000], Refuse)
  ]
|}.
