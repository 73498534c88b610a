(** Laws of arithmetic beyond sums: quotients, bit operations, products and reads.

    Each law needs some facts and gives others. A new law is a new case here and in its proof;
    nothing else in the checker changes. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Logic.Micro Checker.Term Checker.Fact Checker.Resource.
Import ListNotations.
Local Open Scope Z_scope.

Inductive law :=
| Have (f : fact)
| Define (t : term)                               (** names [t] *)
| Quotient (t : term) (d : Z)                     (** names [t / d] *)
| Result (op : operator) (x y : term)             (** names a result *)
| ReadResult (size : nat) (contents index : term) (** names a read *)
| Functional (r : relation) (x y z other : term)  (** equal operands give equal results *)
| Commute (op : operator) (x y z : term)
| ByConstant (op : operator) (x : term) (c : Z) (q : term)
    (** a shift, division or high product by [c], from its quotient [q] *)
| Compare (x y : term) (less : bool)
| CompareBounds (x y z : term)
| Mask (x : term) (c : Z) (quotients : list term)
    (** [x] and [c], from [x / 2^k] at each [k] where the bits of [c] change *)
| FromAnd (x y z : term)                          (** or and exclusive or, from and *)
| AndBelow (x y z : term)
| AndWithin (x y z : term) (sign : bool) (k : Z)  (** bit operations stay within [k] bits *)
| AndDisjoint (q y : term) (k : Z)                (** [2^k * q] shares no bit with a small [y] *)
| XorZero (x y z : term) (zero : bool)
| ProductSign (x y z : term) (a b : Z) (x_above y_above : bool)
    (** the sign of [(x - a) * (y - b)] *)
| Distribute (x y z other product : term) (j k c : Z)  (** [x * (j * y + k * other + c)] *)
| Division (x y q : term)                         (** names [y * q] *)
| ShiftBelow (x y z : term)
| Power (x y z : term) (low high : Z)             (** names [2^y] for a left shift *)
| HighProduct (x y z q : term)                    (** the high word of the product [z] *)
| AndSplit (x y z xh yh zh : term) (k : Z)        (** and, from the low [k] bits and the others *)
| ShiftDivides (x y z p : term)                   (** a right shift divides by the power [p] *)
| Negated (x y q r : term)                        (** division rounds towards zero *)
| PowerSum (a b p q r : term).                    (** [2^a * 2^b = 2^(a + b)] *)

Definition is_quotient (t : term) (d : Z) (q : term) : list fact :=
  between 0 (sub t (scale d q)) (d - 1).

Definition implies (needed given : list fact) : option effect := Some (Effect needed 0 given None).

(** A law that names one value, which is a function of [inputs]. *)
Definition names (next : var) (inputs : list term) (needed given : list fact) : option effect :=
  require forallb (scoped next) inputs in Some (Effect needed 1 given None).

Definition small_exponent (k : Z) : bool := (0 <=? k) && (k <=? 128).

Definition by_constant (op : operator) (x : term) (c : Z) (q : term) : option effect :=
  let result z := [operates op x (constant c) z] in
  match op with
  | ShiftLeft => require small_exponent c in implies [] (result (scale (2 ^ c) x))
  | ShiftRight => require small_exponent c in implies (is_quotient x (2 ^ c) q) (result q)
  | MulHigh => implies (is_quotient (scale c x) modulus q) (result q)
  | Mul => implies [] (result (scale c x))
  | Quot => require 0 <? c in implies (Ge x :: is_quotient x c q) (result q)
  | Rem => require 0 <? c in implies (Ge x :: is_quotient x c q) (result (sub x (scale c q)))
  | _ => None
  end.

(** How many low bits of [c] equal its lowest, plus [count]. *)
Fixpoint run_length (fuel : nat) (c count : Z) : Z :=
  match fuel with
  | O => count + 1
  | S fuel =>
      if Bool.eqb (Z.odd c) (Z.odd (Z.div2 c)) then run_length fuel (Z.div2 c) (count + 1)
      else count + 1
  end.

(** [x] and [c], one run of equal bits of [c] at a time. Each quotient is that of the one before. *)
Fixpoint masked (x : term) (c : Z) (quotients : list term) : option (term * list fact) :=
  match quotients with
  | [] => match c with 0 => Some (constant 0, []) | -1 => Some (x, []) | _ => None end
  | q :: quotients =>
      let k := run_length 128 c 0 in
      let d := Z.shiftl 1 k in
      let? (high, goals) := masked q (Z.shiftr c k) quotients in
      let low := if Z.odd c then sub x (scale d q) else constant 0 in
      Some (add low (scale d high), is_quotient x d q ++ goals)
  end.

Definition or_from (x y z : term) : term := sub (add x y) z.
Definition xor_from (x y z : term) : term := sub (add x y) (scale 2 z).
Definition signed_by (positive : bool) (t : term) : term := if positive then t else scale (-1) t.

Definition law_effect (next : var) (l : law) : option effect :=
  let new := variable next in
  match l with
  | Have f => implies [f] [f]
  | Define t => names next [t] [] [equal new t]
  | Quotient t d => require 0 <? d in names next [t] [] (is_quotient t d new)
  | Result op x y => names next [x; y] [] [operates op x y new]
  | ReadResult size contents index =>
      require Nat.leb size 8 in
      names next [contents; index] []
        (Rel (Reads size) [contents; index; new] :: between 0 new (256 ^ Z.of_nat size - 1))
  | Functional (Defined _) _ _ _ _ => None
  | Functional r x y z other => implies [Rel r [x; y; z]; Rel r [x; y; other]] [equal z other]
  | Commute op x y z =>
      require modular op || operator_eqb op MulHigh in
      implies [operates op x y z] [operates op y x z]
  | ByConstant op x c q => by_constant op x c q
  | Compare x y true => implies [le (plus x 1) y] [operates Less x y (constant 1)]
  | Compare x y false => implies [le y x] [operates Less x y (constant 0)]
  | CompareBounds x y z => implies [operates Less x y z] (between 0 z 1)
  | Mask x c quotients =>
      let? (z, goals) := masked x c quotients in implies goals [operates And x (constant c) z]
  | FromAnd x y z =>
      implies [operates And x y z] [operates Or x y (or_from x y z); operates Xor x y (xor_from x y z)]
  | AndBelow x y z => implies [operates And x y z; Ge x] [Ge z; le z x]
  | AndWithin x y z sign k =>
      require small_exponent k in
      let fits t := between (if sign then - 2 ^ k else 0) t (2 ^ k - 1) in
      implies (operates And x y z :: fits x ++ fits y)
              (fits z ++ fits (or_from x y z) ++ fits (xor_from x y z))
  | AndDisjoint q y k =>
      require small_exponent k in
      implies (between 0 y (2 ^ k - 1)) [operates And (scale (2 ^ k) q) y (constant 0)]
  | XorZero x y z true => implies [operates Xor x y z; Eq z] [equal x y]
  | XorZero x y z false => implies [operates Xor x y z; Ne z] [Ne (sub x y)]
  | ProductSign x y z a b x_above y_above =>
      let product := plus (sub z (add (scale b x) (scale a y))) (a * b) in
      implies [operates Mul x y z; Ge (signed_by x_above (plus x (- a)));
               Ge (signed_by y_above (plus y (- b)))]
              [Ge (signed_by (Bool.eqb x_above y_above) product)]
  | Distribute x y z other product j k c =>
      implies [operates Mul x y z; operates Mul x other product]
              [operates Mul x (plus (add (scale j y) (scale k other)) c)
                        (add (add (scale j z) (scale k product)) (scale c x))]
  | Division x y q =>
      let rest := sub x new in
      names next [x; y; q] [operates Quot x y q; Ge x; Ge (plus y (-1))]
        [operates Mul y q new; operates Rem x y rest; Ge rest; le (plus rest 1) y; Ge q; le q new]
  | ShiftBelow x y z => implies [operates ShiftRight x y z; Ge x; Ge y] [Ge z; le z x]
  | Power x y z low high =>
      require small_exponent low && small_exponent high in
      names next [x; y; z] (operates ShiftLeft x y z :: between low y high)
        (operates ShiftLeft (constant 1) y new :: operates Mul x new z
         :: between (2 ^ low) new (2 ^ high))
  | HighProduct x y z q =>
      implies (operates Mul x y z :: is_quotient z modulus q) [operates MulHigh x y q]
  | AndSplit x y z xh yh zh k =>
      require small_exponent k in
      let whole low high := add low (scale (2 ^ k) high) in
      implies (operates And x y z :: operates And xh yh zh
               :: between 0 x (2 ^ k - 1) ++ between 0 y (2 ^ k - 1))
              [operates And (whole x xh) (whole y yh) (whole z zh)]
  | ShiftDivides x y z p =>
      implies [operates ShiftRight x y z; operates ShiftLeft (constant 1) y p; Ge x; Ge y]
              [operates Quot x p z]
  | Negated x y q r =>
      implies [operates Quot x y q; operates Rem x y r; Ne y]
              [operates Quot (scale (-1) x) y (scale (-1) q);
               operates Rem (scale (-1) x) y (scale (-1) r)]
  | PowerSum a b p q r =>
      let power exponent z := operates ShiftLeft (constant 1) exponent z in
      implies [power a p; power b q; power (add a b) r; Ge a; Ge b] [operates Mul p q r]
  end.
