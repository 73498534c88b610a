(** An x86-64 instruction becomes a small tree of micro-operations, a block. Each node needs an
    address, and gets one above 2^32, where no code lies. So a block shows of every computed target
    that it lies below. [crates/binary/src/isa/x86/] builds the same trees, node for node. *)

From Coq Require Import ZArith Bool List.
From Crashproof Require Import Spec.Word Logic.Micro.
Import ListNotations.
Local Open Scope Z_scope.

Inductive block :=
| Put (r : register) (value : expr) (rest : block)
| Pick (r : register) (rest : block)
| Get (r : register) (sign : bool) (size : Z) (address : expr) (rest : block)
| Write (size : Z) (address value : expr) (rest : block)
| WhenEqual (a b : expr) (yes no : block)
| WhenLess (sign : bool) (a b : expr) (yes no : block)
| CallLinux (rest : block)
| Transfer (link : register) (back : Z) (target : expr)
| Goto (address : Z)    (** no micro-operation: the one before names this address as its next *)
| Stop.                 (** an address with no rule, which a proof must not reach *)

(** * Addresses *)

(** Code lies below this, and the nodes of a block lie this far apart. *)
Definition stride : Z := 2 ^ 32.
Definition most_nodes : Z := 64.

(** What else an address tells of the machine, beside the pc. *)
Inductive phase :=
| Plain
(** A call has set the link register, and has yet to push it. So a function starts and ends with the
    same stack pointer, and saves its own return address, as on RISC-V. *)
| Called
(** The flags are those that the instruction at [setter] left. If they are [saved], what they were
    computed from has been copied to spare registers. *)
| Flagged (setter : Z) (saved : bool).

Definition distance_bits : Z := 20.

Definition tag_of (pc : Z) (f : phase) : Z :=
  match f with
  | Plain => 0
  | Called => 1
  | Flagged setter saved =>
      let distance := unsigned distance_bits (pc - setter) in
      if sign_extend distance_bits distance =? pc - setter then 2 + 2 * distance + Z.b2z saved else 0
  end.

Definition phase_of (pc tag : Z) : phase :=
  if tag =? 0 then Plain
  else if tag =? 1 then Called
  else Flagged (pc - sign_extend distance_bits (Z.shiftr (tag - 2) 1)) (Z.odd tag).

(** The address of the first node. In the phase [Plain] it is the pc itself. *)
Definition place (pc : Z) (f : phase) : Z := pc + Z.shiftl (tag_of pc f) 38.

(** * From a block to micro-operations *)

Definition entered (here : Z) (b : block) : Z := match b with Goto address => address | _ => here end.

(** The nodes in preorder, of which the first has the address [here]. *)
Fixpoint laid_out (here : Z) (b : block) : list (option micro) :=
  let first := here + stride in
  let one (make : Z -> micro) rest := Some (make (entered first rest)) :: laid_out first rest in
  let two (make : Z -> Z -> micro) yes no :=
    let taken := laid_out first yes in
    let second := first + Z.shiftl (Z.of_nat (length taken)) 32 in
    Some (make (entered first yes) (entered second no)) :: taken ++ laid_out second no in
  match b with
  | Put r value rest => one (Assign r value) rest
  | Pick r rest => one (Choose r) rest
  | Get r sign size address rest => one (Load r sign size address) rest
  | Write size address value rest => one (Store size address value) rest
  | WhenEqual x y yes no => two (IfEqual x y) yes no
  | WhenLess sign x y yes no => two (IfLess sign x y) yes no
  | CallLinux rest => one System rest
  | Transfer link back target => [Some (Jump link back target)]
  | Goto _ => []
  | Stop => [None]
  end.

(** Every instruction takes a step. A block that is too large has no rule. *)
Definition nodes (here : Z) (b : block) : list (option micro) :=
  let all := laid_out here (match b with Goto _ => Put scratch (Const 0) b | _ => b end) in
  if Z.of_nat (length all) <=? most_nodes then all else [].

(** [nodes_at] gives the nodes that start at an address. *)
Definition node_at (nodes_at : Z -> list (option micro)) (address : Z) : option micro :=
  let index := field address 37 32 in
  nth (Z.to_nat index) (nodes_at (address - Z.shiftl index 32)) None.

(** * Tests *)

Inductive test :=
| Equal (a b : expr)
| Below (sign : bool) (a b : expr)
| Not (t : test)
| Either (t u : test)
| Differ (t u : test).

Fixpoint branch (t : test) (yes no : block) : block :=
  match t with
  | Equal a b => WhenEqual a b yes no
  | Below sign a b => WhenLess sign a b yes no
  | Not t => branch t no yes
  | Either t u => branch t yes (branch u yes no)
  | Differ t u => branch t (branch u no yes) (branch u yes no)
  end.

Definition guard (t : test) (rest : block) : block := branch t rest Stop.

Definition minus (a b : expr) : expr :=
  match a, b with
  | Const x, Const y => Const (x - y)
  | _, Const 0 => a
  | _, Const y => Add a (Const (- y))
  | _, _ => Add a (Scale (-1) b)
  end.

(** 1 or 0. *)
Fixpoint truth (t : test) : expr :=
  let less sign a b := Exact Less (View sign 64) a (View sign 64) b in
  match t with
  | Equal a b => less false (minus a b) (Const 1)
  | Not (Equal a b) => less false (Const 0) (minus a b)
  | Below sign a b => less sign a b
  | Not t => minus (Const 1) (truth t)
  | Either t u => Modular Or (truth t) (truth u)
  | Differ t u => Modular Xor (truth t) (truth u)
  end.
