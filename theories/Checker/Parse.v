(** Reads a script from the bytes of a certificate; docs/certificate.md describes the format.

    Nothing here needs a proof, since the checker is sound for every script. Each level of nesting
    takes at least one byte, so the bytes themselves serve as fuel. *)

From Coq Require Import ZArith List Bool.
From Crashproof Require Import Logic.Micro Checker.Term Checker.Fact Checker.Evidence.
From Crashproof Require Import Checker.Resource Checker.Access Checker.Serve Checker.Laws.
From Crashproof Require Import Checker.Reshape Checker.Certificate.
Import ListNotations.
Local Open Scope Z_scope.

Module Parser.

Definition parser (A : Type) : Type := list Z -> option (A * list Z).

Definition just {A : Type} (a : A) : parser A := fun input => Some (a, input).
Definition refuse {A : Type} : parser A := fun _ => None.

Definition bind {A B : Type} (p : parser A) (next : A -> parser B) : parser B := fun input =>
  let? (a, input) := p input in next a input.
Definition mapped {A B : Type} (f : A -> B) (p : parser A) : parser B := fun input =>
  let? (a, input) := p input in Some (f a, input).
Definition applied {A B : Type} (p : parser (A -> B)) (q : parser A) : parser B := fun input =>
  let? (f, input) := p input in let? (a, input) := q input in Some (f a, input).

Local Infix "<$>" := mapped (at level 61, left associativity).
Local Infix "<*>" := applied (at level 61, left associativity).

Definition a_byte : parser Z := fun input =>
  match input with [] => None | byte :: input => Some (byte, input) end.

(** Seven bits to a byte, lowest first; the top bit says that more follow. *)
Fixpoint natural (input : list Z) : option (Z * list Z) :=
  match input with
  | [] => None
  | byte :: input =>
      if byte <? 128 then Some (byte, input) else
      let? (higher, input) := natural input in Some (128 * higher + (byte - 128), input)
  end.

Definition tagged {A : Type} : (Z -> parser A) -> parser A := bind natural.

(** The sign is in the lowest bit. *)
Definition integer : parser Z :=
  (fun n => if Z.odd n then -1 - Z.div2 n else Z.div2 n) <$> natural.

Definition identifier : parser positive :=
  tagged (fun n => match n with Zpos p => just p | _ => refuse end).

(** A [nat] takes as much memory as it says, so a damaged byte must not make a large one. *)
Definition as_count {A : Type} (n : Z) (next : nat -> parser A) : parser A :=
  if n <=? 65536 then next (Z.to_nat n) else refuse.
Definition small : parser nat := tagged (fun n => as_count n just).

Definition one_of {A : Type} (choices : list A) : parser A :=
  bind small (fun n => match nth_error choices n with Some a => just a | None => refuse end).
Definition flag : parser bool := one_of [false; true].

Fixpoint repeated {A : Type} (p : parser A) (count : nat) (input : list Z)
    : option (list A * list Z) :=
  match count with
  | O => Some ([], input)
  | S count =>
      let? (a, input) := p input in
      let? (others, input) := repeated p count input in
      Some (a :: others, input)
  end.
Definition many {A : Type} (p : parser A) : parser (list A) := bind small (repeated p).

(** A numbered variable or fact. The lowest bit says that a factor other than 1 follows. *)
Definition a_multiple : parser (positive * Z) := tagged (fun n =>
  match n with
  | Zpos (xO number) => just (number, 1)
  | Zpos (xI number) => pair number <$> integer
  | _ => refuse
  end).

(** Variables ascend in the file, each told by its distance from the one before. *)
Definition descending (steps : list (positive * Z)) : sum :=
  fold_left (fun lower '(distance, factor) =>
      (match lower with [] => distance | (v, _) :: _ => Pos.add v distance end, factor) :: lower)
    steps [].

Definition a_term : parser term := tagged (fun n => as_count (Z.div2 n) (fun count =>
  Term <$> (if Z.odd n then integer else just 0) <*> (descending <$> repeated a_multiple count))).
Definition terms : parser (list term) := many a_term.

Definition an_operator : parser operator :=
  one_of [Mul; And; Or; Xor; MulHigh; Quot; Rem; ShiftLeft; ShiftRight; Less].

Definition a_relation : parser relation := tagged (fun tag =>
  match tag with
  | 0 => Operates <$> an_operator
  | 1 => Reads <$> small
  | 2 => Defined <$> identifier
  | _ => refuse
  end).

Fixpoint a_fact (fuel : list Z) : parser fact :=
  match fuel with
  | [] => refuse
  | _ :: fuel => tagged (fun tag =>
      match tag with
      | 0 => Ge <$> a_term
      | 1 => Eq <$> a_term
      | 2 => Ne <$> a_term
      | 3 => Rel <$> a_relation <*> terms
      | 4 => Never <$> terms <*> small <*> many (a_fact fuel)
      | _ => refuse
      end)
  end.

(** Tag 0 is left to [Known]. From 4 on, the tag counts the facts of a [Farkas]. *)
Fixpoint refutation_with (fuel : list Z) (tag : Z) : parser refutation :=
  match fuel with
  | [] => refuse
  | _ :: fuel =>
      let inner := tagged (refutation_with fuel) in
      if 4 <=? tag then Farkas <$> as_count (tag - 4) (repeated a_multiple) else
      match tag with
      | 1 => Cut <$> many a_multiple <*> integer <*> inner
      | 2 => Split <$> a_term <*> inner <*> inner
      | 3 => Apart <$> identifier <*> inner <*> inner
      | _ => refuse
      end
  end.
Definition a_refutation (fuel : list Z) : parser refutation := tagged (refutation_with fuel).

Definition some_proofs (fuel : list Z) : parser (list proof) := many (tagged (fun tag =>
  if tag =? 0 then Known <$> identifier <*> many (a_refutation fuel)
  else Refute <$> refutation_with fuel tag)).

(** The end of a note, and the origin of its contents, are counted from its first address. *)
Definition a_note : parser note := bind a_term (fun first =>
  let further := add first <$> a_term in
  Note first <$> further <*> tagged (fun tag =>
    match tag with
    | 0 => just Addressable
    | 1 => Image <$> a_term
    | 2 => Filled <$> a_term
    | 3 => Contents <$> a_term <*> further
    | 4 => just Nonzero
    | _ => refuse
    end)).

Definition a_resource : parser resource := tagged (fun tag =>
  match tag with
  | 0 => Bytes <$> (Object <$> a_term <*> a_term <*> flag <*> many a_note)
  | 1 => Block <$> a_term <*> a_term
  | 2 => Predicate <$> identifier <*> terms
  | _ => refuse
  end).

Definition three_terms {A : Type} (p : parser (term -> term -> term -> A)) : parser A :=
  p <*> a_term <*> a_term <*> a_term.

Definition a_law (fuel : list Z) : parser law := tagged (fun tag =>
  match tag with
  | 0 => Have <$> a_fact fuel
  | 1 => Define <$> a_term
  | 2 => Quotient <$> a_term <*> integer
  | 3 => Result <$> an_operator <*> a_term <*> a_term
  | 4 => ReadResult <$> small <*> a_term <*> a_term
  | 5 => three_terms (Functional <$> a_relation) <*> a_term
  | 6 => three_terms (Commute <$> an_operator)
  | 7 => ByConstant <$> an_operator <*> a_term <*> integer <*> a_term
  | 8 => Compare <$> a_term <*> a_term <*> flag
  | 9 => three_terms (just CompareBounds)
  | 10 => Mask <$> a_term <*> integer <*> terms
  | 11 => three_terms (just FromAnd)
  | 12 => three_terms (just AndBelow)
  | 13 => three_terms (just AndWithin) <*> flag <*> natural
  | 14 => AndDisjoint <$> a_term <*> a_term <*> natural
  | 15 => three_terms (just XorZero) <*> flag
  | 16 => three_terms (just ProductSign) <*> integer <*> integer <*> flag <*> flag
  | 17 => three_terms (just Distribute) <*> a_term <*> a_term <*> integer <*> integer <*> integer
  | 18 => three_terms (just Division)
  | 19 => three_terms (just ShiftBelow)
  | 20 => three_terms (just Power) <*> natural <*> natural
  | 21 => three_terms (just HighProduct) <*> a_term
  | 22 => three_terms (three_terms (just AndSplit)) <*> natural
  | 23 => three_terms (just ShiftDivides) <*> a_term
  | 24 => three_terms (just Negated) <*> a_term
  | 25 => three_terms (just PowerSum) <*> a_term <*> a_term
  | _ => refuse
  end).

Definition a_reshape : parser reshape := tagged (fun tag =>
  match tag with
  | 0 => just Reslot
  | 1 => SplitAt <$> a_term
  | 2 => just Merge
  | 3 => just Disjoint
  | 4 => DropNotes <$> many small
  | 5 => Narrow <$> small <*> a_term <*> a_term
  | 6 => JoinNotes <$> small <*> small
  | 7 => NameBytes <$> a_term <*> a_term
  | 8 => Rewrap <$> small <*> a_term <*> a_term
  | 9 => HighPart <$> small <*> natural <*> a_term
  | 10 => Concatenate <$> small <*> small
  | 11 => Observe <$> small <*> a_term <*> small <*> a_term
  | 12 => Witness <$> small <*> small
  | 13 => Table <$> small <*> flag <*> natural <*> integer <*> integer <*> small <*> a_term
  | 14 => Recall <$> small <*> a_term <*> natural
  | 15 => Unlike <$> small <*> small
  | 16 => Relocate <$> small <*> a_term
  | 17 => NoteNonzero <$> small
  | 18 => InNonzero <$> small <*> small
  | 19 => PastNonzero <$> small <*> small
  | 20 => Unequal <$> a_term <*> a_term
  | _ => refuse
  end).

Definition a_source : parser source :=
  (fun n => match n with
            | 0 => Ignored
            | 1 => Named false
            | 2 => Named true
            | S (S (S index)) => Noted index
            end%nat) <$> small.

Definition a_window : parser window := tagged (fun n => as_count (Z.div2 n) (fun count =>
  Window <$> (if Z.odd n then Some <$> (pair <$> a_term <*> a_term) else just None)
         <*> repeated (pair <$> small <*> flag) count)).

Definition a_usage : parser usage :=
  Usage <$> many small <*> a_window <*> one_of [Identical; Before; Behind].

Definition identifiers : parser (list positive) := many identifier.

Definition step_with (fuel : list Z) (tag : Z) : parser step :=
  match tag with
  | 12 => Execute <$> terms
  | 13 => just Skip
  | 14 => Follow <$> flag <*> terms
  | 15 => LoadFrom <$> identifier <*> a_source <*> terms
  | 16 => StoreTo <$> identifier <*> flag <*> a_window
  | 17 => Serve <$> identifiers <*> identifiers <*> a_usage
  | 18 => NameRegister <$> identifier <*> flag
  | 19 => Restate <$> identifier <*> a_term <*> a_term
  | 20 => UseLaw <$> a_law fuel
  | 21 => UseReshape <$> a_reshape <*> identifiers <*> identifiers
  | 22 => UseLemma <$> small <*> terms <*> identifiers <*> identifiers
  | _ => refuse
  end.

Definition an_edit : parser edit := tagged (fun tag =>
  match tag with
  | 0 => Keep <$> identifier
  | 1 => Edit <$> identifier <*> many small <*> many a_note
  | 2 => Put <$> identifier <*> a_resource
  | _ => refuse
  end).

Definition a_head (fuel : list Z) : parser (name * sketch) :=
  pair <$> identifier <*> (Sketch <$> small <*> a_term <*> identifiers
    <*> many (pair <$> identifier <*> a_term) <*> many an_edit <*> many (a_fact fuel)).

Fixpoint a_script (fuel : list Z) : parser script :=
  match fuel with
  | [] => refuse
  | _ :: fuel => tagged (fun tag =>
      let inner := a_script fuel in
      if 12 <=? tag then Then <$> step_with fuel tag <*> some_proofs fuel <*> inner else
      match tag with
      | 0 => Branch <$> terms <*> some_proofs fuel <*> inner <*> inner
      | 1 => Cases <$> a_fact fuel <*> inner <*> inner
      | 2 => Search <$> terms <*> small <*> many (a_fact fuel) <*> inner <*> inner
      | 3 => Absurd <$> a_refutation fuel
      | 4 => Contradict <$> identifier <*> terms <*> some_proofs fuel
      | 5 => just Finish
      | 6 => Labels <$> many (pair <$> a_head fuel <*> inner) <*> inner
      | 7 => Goto <$> identifier <*> terms <*> some_proofs fuel
      | 8 => Contracts <$> many (pair <$> (pair <$> a_head fuel <*> many (a_head fuel)) <*> inner)
                       <*> inner
      | 9 => Call <$> identifier <*> terms <*> some_proofs fuel <*> many inner
      | 10 => Then (Execute []) [] <$> inner
      | 11 => Then Skip [] <$> inner
      | _ => refuse
      end)
  end.

End Parser.

(** The bytes of a certificate's own predicates, and those of its script. They follow "CRPF" and the
    version of the format. Version 1 has no predicates. *)
Definition sections (bytes : list Z) : option (list Z * list Z) :=
  match bytes with
  | 67 :: 82 :: 80 :: 70 :: 1 :: rest => Some ([], rest)
  | 67 :: 82 :: 80 :: 70 :: 2 :: rest => Parser.many Parser.a_byte rest
  | _ => None
  end.

Definition parse (bytes : list Z) : option script :=
  let? (_, script) := sections bytes in
  match Parser.a_script bytes script with
  | Some (s, []) => Some s
  | _ => None
  end.
