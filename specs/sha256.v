(** SHA-256, as in FIPS 180-4. The input is the message, and the data are the 32 bytes of its digest.
    Nothing is refused. The standard's limit of 2^64 bits is far beyond any input. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** * Words (sections 3.1 and 3.2) *)

(** The low 32 bits of a number, which are its remainder by 2^32. *)
Definition word (x : Z) : Z := Z.land x 0xffffffff.
Definition complement (x : Z) : Z := Z.lxor x 0xffffffff.
Definition rotate (n x : Z) : Z := Z.lor (Z.shiftr x n) (word (Z.shiftl x (32 - n))).

(** Numbers are spelled with the most significant byte first. *)
Definition number (bytes : list Z) : Z := fold_left (fun high byte => 256 * high + byte) bytes 0.
Fixpoint bytes_of (count : nat) (x : Z) : list Z :=
  match count with O => [] | S fewer => bytes_of fewer (x / 256) ++ [x mod 256] end.

(** * Functions (section 4.1.2) *)

Local Infix "xor" := Z.lxor (at level 50, left associativity).

Definition choose x y z := Z.land x y xor Z.land (complement x) z.
Definition majority x y z := Z.land x y xor Z.land x z xor Z.land y z.
Definition big_sigma0 x := rotate 2 x xor rotate 13 x xor rotate 22 x.
Definition big_sigma1 x := rotate 6 x xor rotate 11 x xor rotate 25 x.
Definition small_sigma0 x := rotate 7 x xor rotate 18 x xor Z.shiftr x 3.
Definition small_sigma1 x := rotate 17 x xor rotate 19 x xor Z.shiftr x 10.

(** * Constants (sections 4.2.2 and 5.3.3) *)

Definition constants : list Z := [
  0x428a2f98; 0x71374491; 0xb5c0fbcf; 0xe9b5dba5; 0x3956c25b; 0x59f111f1; 0x923f82a4; 0xab1c5ed5;
  0xd807aa98; 0x12835b01; 0x243185be; 0x550c7dc3; 0x72be5d74; 0x80deb1fe; 0x9bdc06a7; 0xc19bf174;
  0xe49b69c1; 0xefbe4786; 0x0fc19dc6; 0x240ca1cc; 0x2de92c6f; 0x4a7484aa; 0x5cb0a9dc; 0x76f988da;
  0x983e5152; 0xa831c66d; 0xb00327c8; 0xbf597fc7; 0xc6e00bf3; 0xd5a79147; 0x06ca6351; 0x14292967;
  0x27b70a85; 0x2e1b2138; 0x4d2c6dfc; 0x53380d13; 0x650a7354; 0x766a0abb; 0x81c2c92e; 0x92722c85;
  0xa2bfe8a1; 0xa81a664b; 0xc24b8b70; 0xc76c51a3; 0xd192e819; 0xd6990624; 0xf40e3585; 0x106aa070;
  0x19a4c116; 0x1e376c08; 0x2748774c; 0x34b0bcb5; 0x391c0cb3; 0x4ed8aa4a; 0x5b9cca4f; 0x682e6ff3;
  0x748f82ee; 0x78a5636f; 0x84c87814; 0x8cc70208; 0x90befffa; 0xa4506ceb; 0xbef9a3f7; 0xc67178f2
].

Definition initial_hash : list Z :=
  [0x6a09e667; 0xbb67ae85; 0x3c6ef372; 0xa54ff53a; 0x510e527f; 0x9b05688c; 0x1f83d9ab; 0x5be0cd19].

(** * Padding and parsing (sections 5.1.1 and 5.2.1) *)

(** A one bit, the fewest zeros that let the whole fill blocks of 64 bytes, and the length in bits. *)
Definition pad (message : list Z) : list Z :=
  let size := Z.of_nat (length message) in
  message ++ [0x80] ++ repeat 0 (Z.to_nat ((55 - size) mod 64)) ++ bytes_of 8 (8 * size).

(** A list, cut into pieces of one size. *)
Definition pieces (size : nat) (all : list Z) : list (list Z) :=
  map (fun i => firstn size (skipn (size * i) all)) (seq 0 (length all / size)).

(** * The computation (section 6.2.2) *)

(** Step 1: the 16 words of a block, and 48 more, each made of earlier ones. *)
Definition extend (words : list Z) : list Z :=
  let back i := nth (length words - i) words 0 in
  words ++ [word (small_sigma1 (back 2%nat) + back 7%nat + small_sigma0 (back 15%nat) + back 16%nat)].

Definition schedule (block : list Z) : list Z := Nat.iter 48 extend (map number (pieces 4 block)).

(** Step 3, for one constant and one word of the schedule. There are always eight variables. *)
Definition round (variables : list Z) (inputs : Z * Z) : list Z :=
  match variables, inputs with
  | [a; b; c; d; e; f; g; h], (k, w) =>
      let t1 := h + big_sigma1 e + choose e f g + k + w in
      let t2 := big_sigma0 a + majority a b c in
      [word (t1 + t2); a; b; c; word (d + t1); e; f; g]
  | _, _ => variables
  end.

(** Steps 2 to 4: the variables begin as the hash value, and are added to it after 64 rounds. *)
Definition compress (hash block : list Z) : list Z :=
  let variables := fold_left round (combine constants (schedule block)) hash in
  map (fun '(x, y) => word (x + y)) (combine hash variables).

Definition digest (message : list Z) : list Z :=
  flat_map (bytes_of 4) (fold_left compress (pieces 64 (pad message)) initial_hash).

(** The examples are NIST's message of one block, and the empty message. *)
Definition specification := {|
  expected := fun message => Accept (digest message);
  tolerances := [];
  examples := [
    ([97; 98; 99],  (* "abc" *)
     Accept (bytes_of 32 0xba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad));
    ([], Accept (bytes_of 32 0xe3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855))
  ]
|}.
