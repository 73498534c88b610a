(** One step of a script. Each kind of step only plans a change; [commit] checks the proofs and
    the scopes of all of them in the same way. *)

From Coq Require Import ZArith List Bool FMapPositive.
From Crashproof Require Import Logic.Micro Logic.Services Logic.Abi Logic.Rules.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Evidence Checker.Resource.
From Crashproof Require Import Checker.Expression Checker.Access Checker.Serve Checker.Laws.
From Crashproof Require Import Checker.Reshape Checker.Extension Checker.Certificate Checker.State.
Import ListNotations.
Local Open Scope Z_scope.

Record plan := Plan {
  planned : effect;
  untouched : slots;    (** the resources that the effect does not take *)
  targets : list slot;  (** for those that it leaves *)
  survivors : option (list register);  (** the registers that are kept, unless all are *)
  assigns : option (register * option term);
  goes_to : option term (** [None] when no instruction is executed *)
}.

Definition only_saved (saved : list register) (all : register_terms) : register_terms :=
  fold_right (fun r kept =>
      match PositiveMap.find r all with Some t => PositiveMap.add r t kept | None => kept end)
    (PositiveMap.empty term) saved.

Definition optional_scoped (next : var) (t : option term) : bool :=
  match t with Some t => scoped next t | None => true end.

Definition plan_scoped (next : var) (pl : plan) : bool :=
  optional_scoped next (goes_to pl)
  && match assigns pl with Some (_, t) => optional_scoped next t | None => true end
  && match leaves (planned pl) with Some rs => forallb (resource_scoped next) rs | None => true end.

Definition commit (st : state) (pl : plan) (proofs : list proof) : outcome state :=
  let e := planned pl in
  let* _ := discharge st (needs e) proofs in
  let* after := assume st (fresh e) (gives e) in
  if plan_scoped (next_var after) pl then
    let kept := match survivors pl with Some saved => only_saved saved (regs st) | None => regs st end in
    Done (State
      match goes_to pl with Some t => t | None => pc st end
      match assigns pl with
      | Some (r, Some t) => PositiveMap.add r t kept
      | Some (r, None) => PositiveMap.remove r kept
      | None => kept
      end
      match leaves e with Some rs => combine (targets pl) rs ++ untouched pl | None => memory st end
      (known after) (next_var after)
      match goes_to pl with Some _ => [] | None => waiting st end)
  else Failed OutOfScope.

Definition demands (goals : list fact) : effect := Effect goals 0 [] None.

(** A plan that takes no resource. *)
Definition plain (st : state) (e : effect) (assigned : option (register * option term))
    (next : option term) : option plan :=
  Some (Plan e (memory st) [] None assigned next).

Definition address_of (st : state) : option Z :=
  let? a := as_constant (pc st) in require (0 <=? a) && (a <? modulus) in Some a.

Definition instruction (p : program) (st : state) : option micro :=
  let? a := address_of st in fetch p a.

(** The value of an address or of a stored operand, which takes no hints. *)
Definition simple_value (st : state) (e : expr) : option term :=
  match evaluate (regs st) e [] with Some (t, [], _) => Some t | _ => None end.

Definition take_object (st : state) (s : slot) : option (object * slots) :=
  match take s (memory st) with Some (Bytes o, rest) => Some (o, rest) | _ => None end.

Definition plan_instruction (p : program) (st : state) (m : micro) (s : step) : option plan :=
  match s, m with
  | Execute hints, Assign r e next =>
      let? (t, goals, _) := evaluate (regs st) e hints in
      plain st (demands goals) (Some (r, Some t)) (Some (constant next))
  | Execute hints, Jump link back target =>
      let? (t, goals, _) := evaluate (regs st) target hints in
      plain st (demands goals) (Some (link, Some (constant back))) (Some t)
  | Skip, (Assign r _ next | Choose r next) => plain st (demands []) (Some (r, None)) (Some (constant next))
  | Follow taken hints, _ =>
      let? c := branch_condition (regs st) m hints in
      let? goal := if taken then Some (test c) else opposite (test c) in
      plain st (demands (premises c ++ [goal])) None
        (Some (constant (if taken then if_true c else if_false c)))
  | LoadFrom place how hints, Load r sign size e next =>
      let? address := simple_value st e in
      let? (o, rest) := take_object st place in
      let? (loading, x) := load_effect (image p) (next_var st) o sign size address how hints in
      Some (Plan loading rest [place] None (Some (r, x)) (Some (constant next)))
  | StoreTo place remember w, Store size e stored next =>
      let? address := simple_value st e in
      let? (o, rest) := take_object st place in
      let? storing := store_effect o size address (if remember then simple_value st stored else None) w in
      Some (Plan storing rest [place] None None (Some (constant next)))
  | _, _ => None
  end.

Definition constant_word (st : state) (r : register) : option Z :=
  let? t := PositiveMap.find r (regs st) in let? c := as_constant t in Some (c mod modulus).

(** What shows that the core can return to [back]. *)
Definition return_goals (c : abi) (back : term) : option (list fact) :=
  match core_returns c with
  | ToEven => require divisible 2 back in Some []
  | ToLow => Some (between 0 back 0xffffffff)
  end.

(** The service that the state is about to call, whether it keeps only the saved registers, where it
    returns, and what must be shown of that address. *)
Definition called_service (p : program) (st : state) : option (service * bool * term * list fact) :=
  let? a := address_of st in
  let c := convention p in
  match core_service p a with
  | Some s =>
      let? back := PositiveMap.find (core_link c) (regs st) in
      let? goals := return_goals c back in
      Some (s, true, back, goals)
  | None =>
      match fetch p a with
      | Some (System next) =>
          let? number := PositiveMap.find number_register (regs st) in
          let? number := as_constant number in
          let? s := system_service c number in
          require (0 <=? number) && (number <? modulus) in
          require may_call p s (constant_word st first_argument) in
          Some (s, system_clobbers c, constant next, [])
      | _ => None
      end
  end.

Definition plan_service (p : program) (st : state) (takes puts : list slot) (u : usage)
    : option plan :=
  let? (s, clobbers, back, goals) := called_service p st in
  let? (taken, rest) := take_all takes (memory st) in
  let argument r := PositiveMap.find r (regs st) in
  let? (e, result) := service_effect (next_var st) s (argument first_argument)
                        (argument second_argument) (argument third_argument) taken u in
  Some (Plan (Effect (needs e ++ goals) (fresh e) (gives e) (leaves e)) rest puts
          (if clobbers then Some (callee_saved (convention p)) else None)
          (Some (result_register (convention p), result)) (Some back)).

Definition plan_view (st : state) (takes puts : list slot)
    (rule : list resource -> option effect) : option plan :=
  let? (taken, rest) := take_all takes (memory st) in
  let? e := rule taken in
  Some (Plan e rest puts None None None).

Definition plan_step (x : extension) (p : program) (st : state) (s : step) : outcome plan :=
  let next := next_var st in
  let fits (pl : option plan) := let! pl := pl else Misapplied in Done pl in
  match s with
  | Serve takes puts u => fits (plan_service p st takes puts u)
  | NameRegister r sign =>
      fits (plain st (Effect [] 1 (in_view (View sign 64) (variable next)) None)
              (Some (r, Some (variable next))) None)
  | Restate r t multiple =>
      fits (let? old := PositiveMap.find r (regs st) in
            plain st (demands [equal old (add t (scale modulus multiple))]) (Some (r, Some t)) None)
  | UseLaw l => fits (let? e := law_effect next l in plain st e None None)
  | UseReshape r takes puts => fits (plan_view st takes puts (reshape_effect (image p) next r))
  | UseLemma index args takes puts =>
      let! l := nth_error (lemmas x) index else UnknownName in
      fits (plan_view st takes puts (lemma_effect next l args))
  | _ => let! m := instruction p st else NoInstruction in fits (plan_instruction p st m s)
  end.

Definition run_step (x : extension) (p : program) (st : state) (s : step) (proofs : list proof)
    : outcome state :=
  let* pl := plan_step x p st s in commit st pl proofs.
