(** What terms, facts, resources, effects and lemmas mean. The checker never runs this file. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.Separation.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Extension.
Import ListNotations.
Local Open Scope Z_scope.

Definition valuation : Type := var -> Z.

Definition eval_sum (env : valuation) (s : sum) : Z :=
  fold_right (fun '(v, c) rest => c * env v + rest) 0 s.
Definition eval (env : valuation) (t : term) : Z := offset t + eval_sum env (coefficients t).

Definition agree (next : var) (env other : valuation) : Prop :=
  forall v, (v < next)%positive -> other v = env v.

(** Gives the variables from [base] on these values, and then zero. *)
Definition bind (base : var) (numbers : list Z) (env : valuation) : valuation :=
  fun v => if Pos.ltb v base then env v else nth (position base v) numbers 0.

Definition closed (numbers : list Z) : valuation := bind 1%positive numbers (fun _ => 0).

Definition relation_holds (x : extension) (r : relation) (args : list Z) : Prop :=
  match r, args with
  | Operates op, [a; b; c] => c = operate op a b
  | Reads size, [contents; index; c] => c = little_endian (byte_of contents) index size
  | Defined id, _ => relations x id args
  | _, _ => False
  end.

Fixpoint holds (x : extension) (env : valuation) (f : fact) {struct f} : Prop :=
  match f with
  | Ge t => 0 <= eval env t
  | Eq t => eval env t = 0
  | Ne t => eval env t <> 0
  | Rel r args => relation_holds x r (map (eval env) args)
  | Never args count body =>
      ~ exists found, length found = count /\
          fold_right (fun g rest => holds x (closed (map (eval env) args ++ found)) g /\ rest) True body
  end.

Definition all_hold (x : extension) (env : valuation) (facts : list fact) : Prop :=
  Forall (holds x env) facts.

Definition saying_holds (image : Z -> Z) (env : valuation) (s : saying) (a : Z) (c : cell) : Prop :=
  match s with
  | Addressable => addressable c = true
  | Image origin => value c = image (a - eval env origin)
  | Filled byte => value c = eval env byte mod 256
  | Contents number origin => value c = byte_of (eval env number) (a - eval env origin)
  | Nonzero => value c <> 0
  end.

(** A note that is not empty lies inside its object. *)
Definition note_holds (image : Z -> Z) (env : valuation) (low high : Z) (h : heap) (n : note) : Prop :=
  owns h (eval env (from n)) (eval env (until n))
    (fun a c => low <= a < high /\ saying_holds image env (says n) a c).

Definition object_holds (image : Z -> Z) (env : valuation) (o : object) (h : heap) : Prop :=
  let low := eval env (start o) in
  let high := eval env (stop o) in
  owns h low high (fun _ c => mutable o = true -> writable c = true)
  /\ Forall (note_holds image env low high h) (notes o).

Definition resource_holds (x : extension) (image : Z -> Z) (env : valuation) (r : resource)
    (h : heap) : Prop :=
  match r with
  | Bytes o => object_holds image env o h
  | Block first size => 0 <= eval env first < modulus /\ blocks h (eval env first) = Some (eval env size)
  | Predicate id args => predicates x id (map (eval env) args) h
  end.

Definition resources_hold (x : extension) (image : Z -> Z) (env : valuation)
    (all : list resource) : heap -> Prop :=
  star_all (map (resource_holds x image env) all).

(** The resources that stand in place of [taken] after an effect. *)
Definition remaining (e : effect) (taken : list resource) : list resource :=
  match leaves e with Some after => after | None => taken end.

(** The cells hold bytes, at addresses that a process can have. *)
Definition bytes_only (h : heap) : Prop :=
  forall a c, cells h a = Some c -> 0 <= a < 2 ^ 56 /\ 0 <= value c < 256.

(** An effect that changes only how the heap is described. *)
Definition view_holds (x : extension) (image : Z -> Z) (next : var) (taken : list resource)
    (e : effect) : Prop :=
  forall env h,
    forallb (resource_scoped next) taken = true -> bytes_only h -> blocks_spaced h ->
    all_hold x env (needs e) -> resources_hold x image env taken h ->
    exists later, agree next env later /\ all_hold x later (gives e)
                  /\ resources_hold x image later (remaining e taken) h.

Definition lemma_holds (x : extension) (l : lemma) : Prop :=
  forall image args h, length args = arity l -> bytes_only h ->
    all_hold x (closed args) (hypotheses l) ->
    resources_hold x image (closed args) (consumes l) h ->
    exists found, length found = witnesses l
      /\ all_hold x (closed (args ++ found)) (conclusions l)
      /\ resources_hold x image (closed (args ++ found)) (produces l) h.

Definition extension_holds (x : extension) : Prop := Forall (lemma_holds x) (lemmas x).
