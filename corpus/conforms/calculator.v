(** The evaluator's state stands for a continuation of the specification's parser. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Specification Library.Replies.
From Crashproof Require Logic.Micro.
From Trusted Require Import Specification.
Import ListNotations.
Local Open Scope Z_scope.

Notation fits n := (-2147483648 <= n < 2147483648).
Ltac compare := repeat (case Z.eqb_spec || case Z.leb_spec || case Z.ltb_spec; cbn [andb orb]; intros; try lia).

(** * A stack of words in one number *)

Definition push (g x : Z) : Z := g * 4294967296 + x.
Definition below (g : Z) : Z := (g + 2147483648) / 4294967296.
Definition top (g : Z) : Z := g - 4294967296 * below g.

Lemma below_push g x : fits x -> below (push g x) = g.
Proof. unfold below, push. Z.div_mod_to_equations. lia. Qed.

Lemma top_push g x : fits x -> top (push g x) = x.
Proof. intros Hx. unfold top. rewrite below_push by exact Hx. unfold push. lia. Qed.

Lemma top_fits g : fits (top g).
Proof. unfold top, below. Z.div_mod_to_equations. lia. Qed.

Fixpoint word (g : Z) (k : nat) : Z := match k with O => top g | S k => word (below g) k end.
Fixpoint with_word (g : Z) (k : nat) (x : Z) : Z :=
  match k with O => push (below g) x | S k => push (with_word (below g) k x) (top g) end.

Definition entry (g k : Z) : Z := word g (Z.to_nat k).
Definition updated (g k x : Z) : Z := with_word g (Z.to_nat k) x.
Definition slot (g depth k : Z) : Z := entry g (4 * depth - 1 - k).
Definition pushed (g a b c d : Z) : Z := push (push (push (push g a) b) c) d.
Definition popped (g : Z) : Z := below (below (below (below g))).

Lemma word_with x k : fits x -> forall g j, word (with_word g k x) j = if Nat.eqb j k then x else word g j.
Proof.
  intros Hx. induction k as [|k IH]; intros g [|j]; cbn [word with_word Nat.eqb];
    now rewrite ?top_push, ?below_push, ?IH by auto using top_fits.
Qed.

Lemma entry_updated g k x j : 0 <= k -> 0 <= j -> fits x ->
  entry (updated g k x) j = if j =? k then x else entry g j.
Proof. intros Hk Hj Hx. unfold entry, updated. rewrite word_with by exact Hx. case Nat.eqb_spec; compare; lia. Qed.

Lemma updates known place value next : place >= 0 -> fits value -> next = updated known place value ->
  entry next place = value /\ forall k, 0 <= k -> k <> place -> entry next k = entry known k.
Proof. intros Hplace Hvalue ->. split; intros; rewrite entry_updated by lia; compare; reflexivity. Qed.

Lemma pops saved depth next : next = popped saved ->
  forall k, k < 4 * depth - 4 -> slot next (depth - 1) k = slot saved depth k.
Proof.
  intros -> k Hk. unfold slot, entry.
  now replace (Z.to_nat (4 * depth - 1 - k)) with (4 + Z.to_nat (4 * (depth - 1) - 1 - k))%nat by lia.
Qed.

Lemma pushed_words g a b c d : fits a -> fits b -> fits c -> fits d -> let next := pushed g a b c d in
  popped next = g /\ word next 3 = a /\ word next 2 = b /\ word next 1 = c /\ word next 0 = d.
Proof. intros Ha Hb Hc Hd. unfold popped, pushed. cbn [word]. now rewrite !below_push, !top_push. Qed.

Lemma slot_word g depth k n : 4 * depth - 1 - k = Z.of_nat n -> slot g depth k = word g n.
Proof. unfold slot, entry. intros ->. now rewrite Nat2Z.id. Qed.

Lemma pushes saved depth a b c d next : fits a -> fits b -> fits c -> fits d -> next = pushed saved a b c d ->
  slot next (depth + 1) (4 * depth) = a /\ slot next (depth + 1) (4 * depth + 1) = b
  /\ slot next (depth + 1) (4 * depth + 2) = c /\ slot next (depth + 1) (4 * depth + 3) = d
  /\ forall k, k < 4 * depth -> slot next (depth + 1) k = slot saved depth k.
Proof.
  intros Ha Hb Hc Hd ->. destruct (pushed_words saved a b c d Ha Hb Hc Hd) as (Hpopped & Hwords).
  rewrite (slot_word _ _ _ 3), (slot_word _ _ _ 2), (slot_word _ _ _ 1), (slot_word _ _ _ 0) by lia.
  repeat split; try apply Hwords. intros k Hk. rewrite <- (pops _ _ _ (eq_sym Hpopped)) by lia. f_equal. lia.
Qed.

(** * Parsers never lengthen a text, so their bounds do not matter *)

Definition shrinks (p : parser) : Prop := forall text e rest, p text = Some (e, rest) -> (length rest <= length text)%nat.

Lemma tl_length (text : list Z) : length (tl text) = pred (length text).
Proof. now destruct text. Qed.

Lemma further_shrinks joins p most : shrinks p -> forall e, shrinks (further joins p most e).
Proof.
  intros Hp. induction most as [|most IH]; intros e text whole rest; cbn [further]; [now intros [= _ <-]|].
  destruct (joins _); [|now intros [= _ <-]]. destruct (p (tl text)) as [[next more]|] eqn:Hnext; [|easy].
  intros Hrest%IH. apply Hp in Hnext. rewrite tl_length in Hnext. lia.
Qed.

Lemma chain_shrinks joins p : shrinks p -> shrinks (chain joins p).
Proof.
  intros Hp text e rest. unfold chain. destruct (p text) as [[one more]|] eqn:Hone; [|easy].
  intros Hrest%(further_shrinks _ _ _ Hp). apply Hp in Hone. lia.
Qed.

Lemma number_shrinks text : forall high, (length (snd (number high text)) <= length text)%nat.
Proof. induction text as [|c text IH]; intros high; cbn; [easy|]. destruct (is_digit c); auto. Qed.

Lemma atom_shrinks p : shrinks p -> shrinks (atom p).
Proof.
  intros Hp text e rest. unfold atom. pose proof (number_shrinks text 0) as Hnumber. destruct (is_digit _).
  - destruct (number 0 text) as [n more], (fit n); now intros [= _ <-].
  - destruct (is_letter _); [intros [= _ <-]; rewrite tl_length; lia|]. destruct (_ =? 40); [|easy].
    destruct (p _) as [[inner more]|] eqn:Hinner; [apply Hp in Hinner|easy].
    destruct (_ =? 41); intros [= _ <-]. rewrite tl_length in *. lia.
Qed.

Lemma sum_shrinks levels : shrinks (sum levels).
Proof. induction levels; [easy|]. now apply chain_shrinks, chain_shrinks, atom_shrinks. Qed.

Lemma further_enough joins p : shrinks p -> joins (-1) = false -> forall most other e text,
  (length text <= most)%nat -> (length text <= other)%nat -> further joins p most e text = further joins p other e text.
Proof.
  intros Hp Hend. induction most as [|most IH]; intros [|other] e [|c text] Hmost Hother;
    cbn [further first hd tl length] in *; rewrite ?Hend; try easy; try lia.
  destruct (joins c), (p text) as [[next rest]|] eqn:Hnext; trivial. apply Hp in Hnext. apply IH; lia.
Qed.

Lemma statements_enough most : forall other text,
  (length text <= most)%nat -> (length text <= other)%nat -> statements most text = statements other text.
Proof.
  induction most as [|most IH]; intros [|other] [|c text] Hmost Hother; cbn [length] in *; try lia; try reflexivity.
  cbn [statements]. destruct (_ && _); trivial. cbn [tl].
  destruct (sum _ (tl text)) as [[e rest]|] eqn:Hsum; trivial. apply sum_shrinks in Hsum.
  rewrite (IH other); rewrite ?tl_length in *; trivial; lia.
Qed.

(** * Continuations *)

Definition continuation : Type := Z -> list Z -> option Z.

(** An operator that is none of the four leaves its right operand as it is. *)
Definition combine (operator x y : Z) : option Z :=
  if is_additive operator || is_multiplicative operator then apply operator x y else Some y.

Section Continuations.
Variable variables : Z -> Z.

Definition after (parsed : option (expression * list Z)) (k : continuation) : option Z :=
  let? (e, rest) := parsed in let? v := evaluate variables e in k v rest.

Definition going joins p (k : continuation) : continuation :=
  fun v text => after (further joins p (length text) (Number v) text) k.

Lemma after_further joins p most k : forall e text,
  after (further joins p most e text) k
  = let? v := evaluate variables e in after (further joins p most (Number v) text) k.
Proof.
  induction most as [|most IH]; intros e text; cbn [further]; [reflexivity|]. destruct (joins _); [|reflexivity].
  destruct (p _) as [[next rest]|]; [|now destruct (evaluate variables e)].
  rewrite IH. cbn [evaluate]. destruct (evaluate variables e); [|reflexivity]. now rewrite (IH (Binary _ _ _)).
Qed.

Lemma after_chain joins p k text : after (chain joins p text) k = after (p text) (going joins p k).
Proof. unfold chain. destruct (p text) as [[e rest]|]; [apply after_further|reflexivity]. Qed.

Lemma going_step joins p k v text : shrinks p -> joins (-1) = false ->
  going joins p k v text =
  if joins (first text)
  then after (p (tl text)) (fun w rest => let? u := apply (first text) v w in going joins p k u rest)
  else k v text.
Proof.
  intros Hp Hend. destruct text as [|c text]; cbn [first hd]; [now rewrite Hend|].
  unfold going at 1. cbn [length further first hd tl]. destruct (joins c); [|reflexivity].
  destruct (p text) as [[next rest]|] eqn:Hnext; [apply Hp in Hnext|reflexivity].
  rewrite (further_enough _ _ Hp Hend _ (length rest)), after_further by lia.
  cbn [after evaluate]. now destruct (evaluate variables next).
Qed.

Definition atoms (depth : nat) : parser := atom (sum (deepest - depth)).
Definition products (depth : nat) : parser := chain is_multiplicative (atoms depth).

Definition after_term depth k total sign : continuation :=
  fun v text => let? u := combine sign total v in going is_additive (products depth) k u text.

Definition after_factor depth k total sign product operator : continuation :=
  fun v text => let? u := combine operator product v in
    going is_multiplicative (atoms depth) (after_term depth k total sign) u text.

Lemma after_products depth k total sign product text :
  after (products depth text) (after_term depth k total sign)
  = after (atoms depth text) (after_factor depth k total sign product 0).
Proof. apply after_chain. Qed.

Lemma after_sum depth k total product text :
  after (sum (S (deepest - depth)) text) k = after (atoms depth text) (after_factor depth k total 0 product 0).
Proof. rewrite <- after_products. apply after_chain. Qed.

Fixpoint closing (k : continuation) (depth : nat) (saved : Z) : continuation :=
  match depth with
  | O => k
  | S outer => fun v text =>
      if first text =? 41 then
        after_factor outer (closing k outer (popped saved)) (word saved 3) (word saved 2) (word saved 1) (word saved 0)
          v (tl text)
      else None
  end.

Definition finishing (target : Z) : continuation := fun v text =>
  if target =? 0 then match text with [] => Some v | _ => None end
  else if first text =? 59 then meaning (set variables target v) (tl text) else None.

Lemma meaning_step text : meaning variables text =
  if is_letter (first text) && (first (tl text) =? 61)
  then after (sum (S deepest) (tl (tl text))) (finishing (first text))
  else after (sum (S deepest) text) (finishing 0).
Proof.
  unfold meaning at 1. rewrite (statements_enough _ (S (length text))) by lia. cbn [statements].
  destruct (_ && _) eqn:Hassigns.
  - assert (Hletter : (first text =? 0) = false) by (revert Hassigns; unfold is_letter; compare; easy).
    destruct (sum _ _) as [[e rest]|] eqn:Hsum; [apply sum_shrinks in Hsum|reflexivity].
    unfold after, finishing, meaning. rewrite Hletter. destruct (_ =? 59); [|now destruct (evaluate variables e)].
    rewrite (statements_enough _ (length (tl rest))) by (rewrite ?tl_length in *; lia).
    destruct (statements _ _); cbn [option_map run]; now destruct (evaluate variables e).
  - destruct (sum _ _) as [[e [|c rest]]|]; cbn [run after]; trivial; now destruct (evaluate variables e).
Qed.
End Continuations.

(** A letter's code is at least 97, but nothing here knows that of a parsed name. *)
Definition table (known : Z) : Z -> Z := fun letter => if letter <? 97 then 0 else entry known (letter - 97).

Lemma meaning_ext a b text : (forall x, a x = b x) -> meaning a text = meaning b text.
Proof.
  unfold meaning. destruct (statements _ _) as [p|]; [|easy]. revert a b.
  assert (Hsame : forall a b e, (forall x, a x = b x) -> evaluate a e = evaluate b e).
  { intros a b e Hab. induction e as [|x|operator l IHl r IHr]; cbn [evaluate]; now rewrite ?Hab, ?IHl, ?IHr. }
  induction p as [e|letter e p IH]; intros a b Hab; cbn [run]; rewrite (Hsame a b) by exact Hab; trivial.
  destruct (evaluate b e); trivial. apply IH. intros x. unfold set. now rewrite Hab.
Qed.

(** * The evaluator's state *)

Definition coded (result : option Z) : Z := match result with Some v => 2 * v | None => 1 end.
Definition answer (text : Z -> Z) (size : Z) : Z := coded (meaning (fun _ => 0) (listed text size)).
Definition peek (text : Z -> Z) (size place : Z) : Z := first (span text place size).

Definition resume text size mode place value total sign product operator target depth saved known : Z :=
  let variables := table known in
  let rest := span text place size in
  let depth := Z.to_nat depth in
  let k := closing variables (finishing variables target) depth saved in
  let factor := after_factor variables depth k total sign product operator in
  coded match mode with
        | 0 => meaning variables rest
        | 1 => after variables (atoms depth rest) factor
        | 2 => let (n, rest) := number value rest in let? n := fit n in factor n rest
        | 3 => factor value rest
        | 4 => after_term variables depth k total sign product rest
        | _ => k total rest
        end.

Definition exact (operator x y : Z) : Z :=
  if operator =? 43 then x + y else if operator =? 45 then x - y else if operator =? 42 then x * y
  else if operator =? 47 then (if y =? 0 then 1099511627776 else Z.quot x y) else y.

Lemma computes operator x y :
  (operator = 43 -> exact operator x y = x + y) /\ (operator = 45 -> exact operator x y = x - y)
  /\ (operator = 42 -> exact operator x y = x * y) /\ (operator = 47 -> y = 0 -> exact operator x y = 1099511627776)
  /\ (operator = 47 -> y > 0 -> exact operator x y = Micro.operate Micro.Quot x y)
  /\ (operator = 47 -> y < 0 -> exact operator x y = Micro.operate Micro.Quot (-1 * x) (-1 * y))
  /\ (operator <> 43 -> operator <> 45 -> operator <> 42 -> operator <> 47 -> exact operator x y = y).
Proof.
  assert (Hsigns : y <> 0 -> Z.quot (-1 * x) (-1 * y) = Z.quot x y) by (intros Hy; now apply Z.quot_mul_cancel_l).
  unfold exact. cbn [Micro.operate]. compare.
Qed.

Lemma fit_some n : fits n -> fit n = Some n.
Proof. unfold fit. compare; reflexivity. Qed.

Lemma fit_none n : ~ fits n -> fit n = None.
Proof. unfold fit. compare; reflexivity. Qed.

Lemma combine_exact operator x y : fits y -> combine operator x y = fit (exact operator x y).
Proof. intros Hy. unfold combine, is_additive, is_multiplicative, apply, exact. compare; trivial; now rewrite fit_some. Qed.

Lemma tl_span text place size : tl (span text place size) = span text (place + 1) size.
Proof. destruct (Z_lt_dec place size); [now rewrite span_cons|now rewrite !span_empty by lia]. Qed.

Lemma peeks text size place : (place < size -> peek text size place = text place) /\ (place >= size -> peek text size place = -1).
Proof. unfold peek. split; intros Hplace; [now rewrite span_cons|now rewrite span_empty by lia]. Qed.

Lemma begins text size : answer text size = resume text size 0 0 0 0 0 0 0 0 0 0 0 /\ forall k, entry 0 k = 0.
Proof.
  assert (Hzero : forall k, entry 0 k = 0) by (intros k; unfold entry; now induction (Z.to_nat k)).
  split; [|exact Hzero]. unfold answer, resume. rewrite listed_span. f_equal. apply meaning_ext.
  intros x. unfold table. rewrite Hzero. now destruct (x <? 97).
Qed.

Section Modes.
Variables (text : Z -> Z) (size place value total sign product operator target depth saved known c now : Z).
Hypothesis Hc : c = peek text size place.
Notation state := (resume text size).
Notation is_in mode := (now = state mode place value total sign product operator target depth saved known).

Ltac open := intros ->; unfold resume; cbv zeta iota beta.

Lemma statement : is_in 0 -> depth = 0 ->
  (97 <= c <= 122 /\ peek text size (place + 1) = 61 -> now = state 1 (place + 2) value total 0 product 0 c depth saved known)
  /\ (~ (97 <= c <= 122 /\ peek text size (place + 1) = 61) -> now = state 1 place value total 0 product 0 0 depth saved known).
Proof using Hc.
  open. intros ->. rewrite <- !after_sum, meaning_step, !tl_span, <- Z.add_assoc.
  fold (peek text size place) (peek text size (place + 1)). rewrite <- Hc. unfold is_letter.
  compare; split; intros Hcase; lia || reflexivity.
Qed.

Lemma operand : is_in 1 -> 0 <= depth <= 16 -> fits total -> fits sign -> fits product -> fits operator ->
  (48 <= c <= 57 -> now = state 2 place 0 total sign product operator target depth saved known)
  /\ (97 <= c <= 122 -> now = state 3 (place + 1) (entry known (c - 97)) total sign product operator target depth saved known)
  /\ (c = 40 /\ depth < 16 ->
      now = state 1 (place + 1) value total 0 product 0 target (depth + 1) (pushed saved total sign product operator) known)
  /\ (~ (48 <= c <= 57 \/ 97 <= c <= 122 \/ c = 40 /\ depth < 16) -> now = 1).
Proof using Hc.
  open. intros Hdepth Htotal Hsign Hproduct Hoperator. rewrite <- (after_sum _ (Z.to_nat (depth + 1))).
  unfold atoms, atom. fold (peek text size place). rewrite <- Hc, tl_span. unfold is_digit, is_letter.
  repeat split; intros Hcase.
  - compare; destruct (number 0 _) as [whole rest]; now destruct (fit whole).
  - replace (entry known (c - 97)) with (table known c) by (unfold table; compare). compare; reflexivity.
  - destruct Hcase as [-> Hroom]. cbn [Z.leb Z.compare Pos.compare Pos.compare_cont Z.eqb Pos.eqb andb].
    replace (Z.to_nat (depth + 1)) with (S (Z.to_nat depth)) by lia.
    replace (deepest - Z.to_nat depth)%nat with (S (deepest - S (Z.to_nat depth))) by (unfold deepest; lia).
    cbn [closing]. destruct (pushed_words saved _ _ _ _ Htotal Hsign Hproduct Hoperator) as (-> & -> & -> & -> & ->).
    destruct (sum _ _) as [[e rest]|]; trivial. cbn [after]. destruct (_ =? 41); trivial. now destruct (evaluate _ e).
  - compare; trivial; replace depth with 16 by lia; reflexivity.
Qed.

Lemma number_grows rest : forall high, 0 <= high -> high <= fst (number high rest).
Proof.
  induction rest as [|d rest IH]; intros high Hhigh; cbn [number]; [easy|].
  specialize (IH (10 * high + d - 48)). unfold is_digit. compare; cbn [fst]; lia.
Qed.

Lemma digits : is_in 2 -> 0 <= value < 2147483648 ->
  (48 <= c <= 57 -> now = state 2 (place + 1) (10 * value + c - 48) total sign product operator target depth saved known)
  /\ (48 <= c <= 57 /\ 10 * value + c - 48 >= 2147483648 -> now = 1)
  /\ (~ 48 <= c <= 57 -> now = state 3 place value total sign product operator target depth saved known).
Proof using Hc.
  open. intros Hvalue. rewrite <- tl_span. unfold peek in Hc. set (rest := span text place size) in *.
  replace (number value rest) with (if is_digit c then number (10 * value + c - 48) (tl rest) else (value, rest))
    by (rewrite Hc; now destruct rest).
  unfold is_digit. repeat split; intros Hcase; compare; rewrite ?fit_some by lia; trivial.
  pose proof (number_grows (tl rest) (10 * value + c - 48)) as Hgrows.
  destruct (number _ _) as [whole more]. cbn [fst] in Hgrows. now rewrite fit_none by lia.
Qed.

Lemma factor : is_in 3 -> fits value -> let next := exact operator product value in
  (~ fits next -> now = 1)
  /\ (fits next /\ (c = 42 \/ c = 47) -> now = state 1 (place + 1) value total sign next c target depth saved known)
  /\ (fits next /\ c <> 42 /\ c <> 47 -> now = state 4 place value total sign next operator target depth saved known).
Proof using Hc.
  open. intros Hvalue. repeat split; intros Hcase; unfold after_factor at 1; rewrite combine_exact by exact Hvalue.
  1: now rewrite fit_none.
  all: rewrite fit_some, going_step, tl_span by (easy || apply atom_shrinks, sum_shrinks).
  all: fold (peek text size place); rewrite <- Hc.
  - now destruct Hcase as [_ [-> | ->]].
  - unfold is_multiplicative at 1. compare; reflexivity.
Qed.

Lemma term : is_in 4 -> fits product -> let next := exact sign total product in
  (~ fits next -> now = 1)
  /\ (fits next /\ (c = 43 \/ c = 45) -> now = state 1 (place + 1) value next c product 0 target depth saved known)
  /\ (fits next /\ c <> 43 /\ c <> 45 -> now = state 5 place value next sign product operator target depth saved known).
Proof using Hc.
  open. intros Hproduct. rewrite <- after_products.
  repeat split; intros Hcase; unfold after_term at 1; rewrite combine_exact by exact Hproduct.
  1: now rewrite fit_none.
  all: rewrite fit_some, going_step, tl_span by (easy || apply chain_shrinks, atom_shrinks, sum_shrinks).
  all: fold (peek text size place); rewrite <- Hc.
  - now destruct Hcase as [_ [-> | ->]].
  - unfold is_additive at 1. compare; reflexivity.
Qed.

Lemma ending : is_in 5 -> 0 <= depth <= 16 -> fits total -> 0 <= target ->
  (c = 41 /\ depth > 0 ->
   now = state 3 (place + 1) total (slot saved depth (4 * depth - 4)) (slot saved depth (4 * depth - 3))
           (slot saved depth (4 * depth - 2)) (slot saved depth (4 * depth - 1)) target (depth - 1) (popped saved) known)
  /\ (c = 59 /\ depth = 0 /\ target >= 97 ->
      now = state 0 (place + 1) value total sign product operator target depth saved (updated known (target - 97) total))
  /\ (place >= size /\ depth = 0 /\ target = 0 -> now = 2 * total)
  /\ (c <> 41 /\ depth > 0 \/ c <> 59 /\ depth = 0 /\ target > 0 \/ place < size /\ depth = 0 /\ target = 0 -> now = 1).
Proof using Hc.
  open. intros Hdepth Htotal Htarget. unfold peek in Hc.
  rewrite (slot_word _ _ _ 3), (slot_word _ _ _ 2), (slot_word _ _ _ 1), (slot_word _ _ _ 0) by lia.
  destruct (Z.eq_dec depth 0) as [->|Hinside].
  - cbn [Z.to_nat closing]. unfold finishing. rewrite <- Hc, tl_span. repeat split; intros Hcase; compare; trivial.
    + f_equal. apply meaning_ext. intros x. unfold set, table. compare; trivial; rewrite entry_updated by lia; now compare.
    + now rewrite span_empty by lia.
    + now rewrite span_cons by lia.
  - replace (Z.to_nat depth) with (S (Z.to_nat (depth - 1))) by lia. cbn [closing]. rewrite <- Hc, tl_span.
    repeat split; intros Hcase; compare; reflexivity.
Qed.
End Modes.

Lemma refusal text size : answer text size = 1 -> refuses specification text size = 1.
Proof.
  unfold answer. intros Hnone. apply refuses_expected. cbn [expected specification].
  destruct (meaning _ _); [cbn [coded] in Hnone; lia|reflexivity].
Qed.

Lemma success text size data value high : answer text size = 2 * value ->
  value = 16777216 * high + 65536 * data 1 + 256 * data 2 + data 3 -> data 0 = high - 256 * (high / 256) ->
  0 <= data 1 < 256 -> 0 <= data 2 < 256 -> 0 <= data 3 < 256 -> accepts specification text size data 4 = 1.
Proof.
  unfold answer. intros Hsome Hvalue H0 H1 H2 H3. apply accepts_expected; [easy|]. cbn [expected specification].
  destruct (meaning _ _) as [v|]; cbn [coded] in Hsome; [replace v with value by lia|lia].
  change (listed data 4) with [data 0; data 1; data 2; data 3]. cbn [map]. clear Hsome.
  f_equal. repeat (apply f_equal2; [Z.div_mod_to_equations; lia|]). reflexivity.
Qed.
