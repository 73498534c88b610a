(** Decompressing a zlib stream: the wrapper of RFC 1950 around the blocks of RFC 1951. The input is
    exactly one stream, and the data are what it stands for. No preset dictionary is known.

    Blocks are first read as tokens, and the tokens then expanded to bytes. Sections with a 3 are those
    of RFC 1951, and sections with a 2 those of RFC 1950. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

Definition size_of {A} (all : list A) : Z := Z.of_nat (length all).

(** * Reading bits (section 3.1.1) *)

(** Each byte gives its lowest bit first. *)
Definition bits_of (bytes : list Z) : list bool :=
  flat_map (fun byte => map (Z.testbit byte) [0; 1; 2; 3; 4; 5; 6; 7]) bytes.

(** A reader takes some bits from the front, and gives a result and the other bits. Or it fails. *)
Definition reader (A : Type) : Type := list bool -> option (A * list bool).

Definition give {A} (result : A) : reader A := fun bits => Some (result, bits).
Definition fail {A} : reader A := fun _ => None.
Definition bind {A B} (first : reader A) (next : A -> reader B) : reader B :=
  fun bits => match first bits with Some (result, rest) => next result rest | None => None end.

Notation "x <- first ;; next" := (bind first (fun x => next))
  (at level 61, first at next level, right associativity).
Notation "'provided' test ;; next" := (if test then next else fail)
  (at level 61, test at next level, right associativity).

Definition bit : reader Z := fun bits => match bits with [] => None | b :: rest => Some (Z.b2z b, rest) end.

(** Whatever is no Huffman code begins with its lowest bit, and so do extra bits. *)
Fixpoint number (width : nat) : reader Z :=
  match width with O => give 0 | S width => low <- bit ;; high <- number width ;; give (low + 2 * high) end.

Fixpoint several {A} (times : nat) (one : reader A) : reader (list A) :=
  match times with O => give [] | S times => first <- one ;; rest <- several times one ;; give (first :: rest) end.

Definition to_whole_byte : reader unit := fun bits => Some (tt, skipn (Z.to_nat (size_of bits mod 8)) bits).

(** * Huffman codes (section 3.2.2)

    A code is given by a list of lengths, one for each symbol from 0 on. A length of 0 means no word. *)

Definition tally (width : Z) (lengths : list Z) : Z := size_of (filter (Z.eqb width) lengths).

(** Of the patterns of so many bits, the lowest are taken: first those that begin with a shorter word, and
    then one by each word of just this length. *)
Fixpoint taken (lengths : list Z) (width : nat) : Z :=
  match width with O => 0 | S less => 2 * taken lengths less + tally (Z.of_nat width) lengths end.

(** A symbol's word, as a length and a value. Words of one length are in the order of their symbols. *)
Definition word_of (lengths : list Z) (s : nat) : Z * Z :=
  let width := nth s lengths 0 in
  (width, 2 * taken lengths (Z.to_nat (width - 1)) + tally width (firstn s lengths)).

Definition is_word (width value : Z) (entry : nat * (Z * Z)) : bool :=
  (fst (snd entry) =? width) && (snd (snd entry) =? value).

(** Adds bits to a value, the highest first, until it is some symbol's word. *)
Fixpoint read_word (most : nat) (words : list (nat * (Z * Z))) (width value : Z) : reader Z :=
  match most with
  | O => fail
  | S most =>
      b <- bit ;;
      match find (is_word (width + 1) (2 * value + b)) words with
      | Some (s, _) => give (Z.of_nat s)
      | None => read_word most words (width + 1) (2 * value + b)
      end
  end.

Definition symbol_of (lengths : list Z) : reader Z :=
  read_word 15 (map (fun s => (s, word_of lengths s)) (seq 0 (length lengths))) 0 0.

(** * Tokens (sections 3.2.3 and 3.2.5) *)

Inductive token := Literal (byte : Z) | Copy (count distance : Z).

(** The bytes so far are kept with the latest first. A copy may run into the bytes that it has made. *)
Fixpoint copy (count back : nat) (past : list Z) : list Z :=
  match count with O => past | S count => copy count back (nth back past 0 :: past) end.

(** No copy may begin before the first byte. *)
Fixpoint expand (tokens : list token) (past : list Z) : option (list Z) :=
  match tokens with
  | [] => Some past
  | Literal byte :: rest => expand rest (byte :: past)
  | Copy count distance :: rest =>
      if distance <=? size_of past then expand rest (copy (Z.to_nat count) (Z.to_nat (distance - 1)) past) else None
  end.

(** The tokens of some pieces, each of which says whether it is the last. A piece takes at least one bit. *)
Fixpoint pieces (most : nat) (piece : reader (list token * bool)) : reader (list token) :=
  match most with
  | O => fail
  | S most => one <- piece ;; rest <- (if snd one then give [] else pieces most piece) ;; give (fst one ++ rest)
  end.

Definition until_last (piece : reader (list token * bool)) : reader (list token) :=
  fun bits => pieces (S (length bits)) piece bits.

(** The two tables of section 3.2.5. A row has a number of extra bits, and the value to which they are added. *)
Definition rows (extra : nat) (least : list Z) : list (nat * Z) := map (pair extra) least.

Definition length_rows : list (nat * Z) :=
  rows 0 [3; 4; 5; 6; 7; 8; 9; 10] ++ rows 1 [11; 13; 15; 17] ++ rows 2 [19; 23; 27; 31] ++
  rows 3 [35; 43; 51; 59] ++ rows 4 [67; 83; 99; 115] ++ rows 5 [131; 163; 195; 227] ++ rows 0 [258].

Definition distance_rows : list (nat * Z) :=
  rows 0 [1; 2; 3; 4] ++ rows 1 [5; 7] ++ rows 2 [9; 13] ++ rows 3 [17; 25] ++ rows 4 [33; 49] ++
  rows 5 [65; 97] ++ rows 6 [129; 193] ++ rows 7 [257; 385] ++ rows 8 [513; 769] ++ rows 9 [1025; 1537] ++
  rows 10 [2049; 3073] ++ rows 11 [4097; 6145] ++ rows 12 [8193; 12289] ++ rows 13 [16385; 24577].

(** A symbol that has no row may have a word, but must not occur (section 3.2.6). *)
Definition by_row (table : list (nat * Z)) (row : Z) : reader Z :=
  match nth_error table (Z.to_nat row) with
  | Some (extra, least) => more <- number extra ;; give (least + more)
  | None => fail
  end.

Definition distance_of (distances : reader Z) : reader Z := s <- distances ;; by_row distance_rows s.

(** * The parts of blocks *)

(** Section 3.2.4. The second number is the first with each bit flipped. *)
Definition stored_block : reader (list token) :=
  _ <- to_whole_byte ;; count <- number 16 ;; flipped <- number 16 ;;
  provided count + flipped =? 65535 ;;
  bytes <- several (Z.to_nat count) (number 8) ;; give (map Literal bytes).

(** Section 3.2.6. *)
Definition fixed_literals : reader Z := symbol_of (repeat 8 144 ++ repeat 9 112 ++ repeat 7 24 ++ repeat 8 8).
Definition fixed_distances : reader Z := symbol_of (repeat 5 32).

(** Section 3.2.7. The lengths of a block's two codes are one sequence, which is written in a third code.
    That one's 19 lengths come first, in this order, and those that are left out are 0. *)
Definition sending_order : list Z := [16; 17; 18; 0; 8; 7; 9; 6; 10; 5; 11; 4; 12; 3; 13; 2; 14; 1; 15].

Fixpoint place_in (all : list Z) (x : Z) : nat :=
  match all with [] => O | first :: rest => if first =? x then O else S (place_in rest x) end.

Definition by_symbol (sent : list Z) : list Z :=
  map (fun s => nth (place_in sending_order (Z.of_nat s)) sent 0) (seq 0 19).

(** The lengths that a symbol of the third code adds to those that are known. *)
Definition run_of (known : list Z) (s : Z) : reader (list Z) :=
  let repeated width extra least := more <- number extra ;; give (repeat width (Z.to_nat (least + more))) in
  if s <? 16 then give [s]
  else if s =? 16 then provided 0 <? size_of known ;; repeated (last known 0) 2%nat 3
  else if s =? 17 then repeated 0 3%nat 3
  else repeated 0 7%nat 11.

(** The last run must end with the sequence. Each run adds a length, so [total] runs are enough. *)
Fixpoint read_lengths (most : nat) (symbols : reader Z) (total : Z) (known : list Z) : reader (list Z) :=
  if total <=? size_of known then provided size_of known =? total ;; give known
  else match most with
       | O => fail
       | S most => s <- symbols ;; run <- run_of known s ;; read_lengths most symbols total (known ++ run)
       end.

(** * The wrapper (section 2.2) *)

(** The method is 8, the window has at most 32 KiB, the check bits fit, and no dictionary is asked for. *)
Definition is_header (cmf flg : Z) : bool :=
  (cmf mod 16 =? 8) && (cmf / 16 <=? 7) && ((256 * cmf + flg) mod 31 =? 0) && ((flg / 32) mod 2 =? 0).

Definition in_window (cmf : Z) (t : token) : bool :=
  match t with Literal _ => true | Copy _ distance => distance <=? 2 ^ (cmf / 16 + 8) end.

Definition add_byte (sums : Z * Z) (byte : Z) : Z * Z :=
  let s1 := (fst sums + byte) mod 65521 in (s1, (snd sums + s1) mod 65521).

Definition adler32 (data : list Z) : Z := let sums := fold_left add_byte data (1, 0) in 65536 * snd sums + fst sums.

Definition high_first (bytes : list Z) : Z := fold_left (fun high byte => 256 * high + byte) bytes 0.

(** * Two readings

    The expected reply goes by the letter of the RFCs. zlib and its kin depart from it in four ways, and
    the one tolerance is to give the reply of that customary reading.

    - _Far distances._ It accepts a distance beyond the window that the header declares.
    - _A second 258._ It accepts the symbol 284 with five ones, though that row ends at 257.
    - _Many distances._ It refuses a block that lists 31 or 32 lengths for distances.
    - _Gaps._ It refuses a code that leaves patterns unused, of which the RFC says nothing. But a block's code
      for literals or distances may still have no word, or just one of one bit, as in section 3.2.7. *)

Section Reading.
  Context (customary : bool).

  (** Section 3.2.5: what a symbol of the first code means, and whether it ends the block. *)
  Definition meaning (distances : reader Z) (s : Z) : reader (list token * bool) :=
    if s <? 256 then give ([Literal s], false)
    else if s =? 256 then give ([], true)
    else count <- by_row length_rows (s - 257) ;;
         provided customary || (count <? 258) || (s =? 285) ;;  (* a second 258 *)
         distance <- distance_of distances ;; give ([Copy count distance], false).

  Definition coded (literals distances : reader Z) : reader (list token) :=
    until_last (s <- literals ;; meaning distances s).

  (** Lengths make a code if there are patterns enough for their words. *)
  Definition is_code (may_be_tiny : bool) (lengths : list Z) : bool :=
    let is_tiny := may_be_tiny && forallb (fun width => width <=? 1) lengths in
    (taken lengths 15 =? 2 ^ 15) || (taken lengths 15 <? 2 ^ 15) && (negb customary || is_tiny).  (* gaps *)

  (** Section 3.2.7, from the end of a block to its beginning. *)
  Definition with_codes (literals distances : list Z) : reader (list token) :=
    provided is_code true literals && is_code true distances ;; coded (symbol_of literals) (symbol_of distances).

  Definition with_third_code (literals distances : Z) (third : list Z) : reader (list token) :=
    provided is_code false third ;;
    lengths <- read_lengths (Z.to_nat (literals + distances)) (symbol_of third) (literals + distances) [] ;;
    with_codes (firstn (Z.to_nat literals) lengths) (skipn (Z.to_nat literals) lengths).

  Definition dynamic_block : reader (list token) :=
    hlit <- number 5 ;; hdist <- number 5 ;; hclen <- number 4 ;;
    provided (hlit + 257 <=? 286) && (negb customary || (hdist + 1 <=? 30)) ;;  (* many distances *)
    sent <- several (Z.to_nat (hclen + 4)) (number 3) ;;
    with_third_code (hlit + 257) (hdist + 1) (by_symbol sent).

  (** Section 3.2.3. *)
  Definition block_of (type : Z) : reader (list token) :=
    if type =? 0 then stored_block
    else if type =? 1 then coded fixed_literals fixed_distances
    else if type =? 2 then dynamic_block
    else fail.

  Definition blocks : reader (list token) :=
    until_last (final <- number 1 ;; type <- number 2 ;; tokens <- block_of type ;; give (tokens, final =? 1)).

  (** Sections 2.2 and 2.3: two bytes of header, blocks that end in their last byte, and four of checksum. *)
  Definition decompress (input : list Z) : reply :=
    match input with
    | cmf :: flg :: rest =>
        let packed := (length rest - 4)%nat in
        match (provided is_header cmf flg ;; blocks) (bits_of (firstn packed rest)) with
        | Some (tokens, padding) =>
            match expand tokens [] with
            | Some past =>
                let data := rev_append past [] in
                if (customary || forallb (in_window cmf) tokens)  (* far distances *)
                   && (size_of padding <? 8) && (high_first (skipn packed rest) =? adler32 data)
                then Accept data else Refuse
            | None => Refuse
            end
        | None => Refuse
        end
    | _ => Refuse
    end.
End Reading.

Definition as_is_customary (input : list Z) (r : reply) : bool := same_reply r (decompress true input).

(** The RFCs have no test vectors. *)
Definition specification := {|
  expected := decompress false;
  tolerances := [as_is_customary];
  examples := [
    (* "hi", in a stored block *)
    ([0x78; 0x01; 0x01; 0x02; 0x00; 0xFD; 0xFF; 0x68; 0x69; 0x01; 0x3B; 0x00; 0xD2], Accept [104; 105]);
    (* the same with a wrong checksum *)
    ([0x78; 0x01; 0x01; 0x02; 0x00; 0xFD; 0xFF; 0x68; 0x69; 0x01; 0x3B; 0x00; 0xD3], Refuse);
    (* "aaaaaaaa" in the fixed codes, with a copy that runs into its own bytes *)
    ([0x78; 0x01; 0x4B; 0x4C; 0x84; 0x00; 0x00; 0x0D; 0xAC; 0x03; 0x09], Accept (repeat 97 8));
    (* "ababa" in codes of its own, with a single word for distances *)
    ([0x78; 0x01; 0x0D; 0xC1; 0x81; 0x0C; 0x00; 0x00; 0x00; 0x80; 0x30; 0xD6;
      0xF2; 0x87; 0xA8; 0x1D; 0x17; 0x05; 0xBA; 0x01; 0xE8], Accept [97; 98; 97; 98; 97])
  ]
|}.
