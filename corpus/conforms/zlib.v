(** Model-written. The proofs behind [zlib.hints].

    The specification is a parser of bits. A stage of the hints says that some part of that parser, started
    at some bit, comes to the same result as the whole does. puff's tables are a parser too, and the
    same as the specification's for their lengths. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Specification Library.Replies.
From Crashproof Require Library.Sums.
From Trusted Require Import Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** * Propositions as numbers

    A function of the hints has a number for its value, so what it says must be decidable. *)

Class Decidable (P : Prop) := decide : {P} + {~ P}.

Definition truth (P : Prop) {decided : Decidable P} : Z := if decided then 1 else 0.

Lemma truth_holds P decided : @truth P decided > 0 <-> P.
Proof. unfold truth. destruct decided; split; intros; easy. Qed.

Lemma truth_fails P decided : @truth P decided <= 0 <-> ~ P.
Proof. unfold truth. destruct decided; intuition lia. Qed.

Definition each (low high : Z) (P : Z -> Prop) : Prop := forall k, low <= k < high -> P k.

Lemma span_induction (P : Z -> Prop) high :
  (forall low, high <= low -> P low) -> (forall low, low < high -> P (low + 1) -> P low) -> forall low, P low.
Proof.
  intros Empty Step low. replace low with (high - (high - low)) by lia. pattern (high - low).
  apply (Sums.range_induction _ 0); intros left Hleft; [apply Empty; lia|].
  intros IH. apply Step; [lia|]. now replace (high - left + 1) with (high - (left - 1)) by lia.
Qed.

Lemma Forall_span (P : Z -> Prop) a low high : Forall P (span a low high) <-> each low high (fun k => P (a k)).
Proof.
  unfold each. pattern low. apply (span_induction _ high); clear low; intros low Hlow.
  - rewrite span_empty by lia. split; [lia|constructor].
  - intros IH. rewrite span_cons, Forall_cons_iff, IH by lia. split.
    + intros [First Rest] k Hk. destruct (Z.eq_dec k low) as [->|]; [easy|apply Rest; lia].
    + intros All. split; intros; apply All; lia.
Qed.

Lemma each_computed (test : Z -> bool) low high :
  forallb test (span (fun k => k) low high) = true -> each low high (fun k => test k = true).
Proof.
  intros All. apply (Forall_span (fun k => test k = true) (fun k => k)), Forall_forall. now apply forallb_forall.
Qed.

#[export] Instance decide_and P Q : Decidable P -> Decidable Q -> Decidable (P /\ Q).
Proof. unfold Decidable. tauto. Qed.
#[export] Instance decide_implies (P Q : Prop) : Decidable P -> Decidable Q -> Decidable (P -> Q).
Proof. unfold Decidable. tauto. Qed.
#[export] Instance decide_eq (a b : Z) : Decidable (a = b) := Z.eq_dec a b.
#[export] Instance decide_le a b : Decidable (a <= b) := Z_le_dec a b.
#[export] Instance decide_lt a b : Decidable (a < b) := Z_lt_dec a b.
#[export] Instance decide_bool (a b : bool) : Decidable (a = b) := bool_dec a b.
#[export] Instance decide_symbol (a b : option (Z * list bool)) : Decidable (a = b).
Proof. unfold Decidable. repeat decide equality. Qed.
#[export] Instance decide_outcome (a b : option (list Z * list bool)) : Decidable (a = b).
Proof. unfold Decidable. repeat decide equality. Qed.
#[export] Instance decide_each low high P : (forall k, Decidable (P k)) -> Decidable (each low high P).
Proof.
  intros One. destruct (Forall_dec P One (span (fun k => k) low high)) as [All|Not]; [left|right].
  - now apply Forall_span in All.
  - now rewrite Forall_span in Not.
Qed.

(** * Lists *)

Lemma size_app {A} (a b : list A) : size_of (a ++ b) = size_of a + size_of b.
Proof. unfold size_of. rewrite app_length. lia. Qed.

Lemma size_listed a n : 0 <= n -> size_of (listed a n) = n.
Proof. unfold size_of. rewrite listed_span, span_length. lia. Qed.

Lemma nth_listed a n k : 0 <= k < n -> nth (Z.to_nat k) (listed a n) 0 = a k.
Proof. intros Hk. now rewrite listed_span, span_nth by lia. Qed.

Lemma cut_span a low middle high : low <= middle <= high ->
  firstn (Z.to_nat (middle - low)) (span a low high) = span a low middle /\
  skipn (Z.to_nat (middle - low)) (span a low high) = span a middle high.
Proof.
  intros Hmiddle. rewrite (span_app a low middle high), <- (span_length a), firstn_app, skipn_app by lia.
  now rewrite Nat.sub_diag, firstn_all, skipn_all, app_nil_r.
Qed.

Lemma firstn_listed a n k : 0 <= k <= n -> firstn (Z.to_nat k) (listed a n) = listed a k.
Proof. intros Hk. rewrite !listed_span. rewrite <- (Z.sub_0_r k) at 1. now apply cut_span. Qed.

Lemma span_listed a b first n : 0 <= n -> each 0 n (fun k => b k = a (first + k)) ->
  span a first (first + n) = listed b n.
Proof.
  intros Hn Same. symmetry. apply listed_is; [rewrite span_length; lia|].
  intros k Hk. rewrite span_nth by lia. now apply Same.
Qed.

(** * Readers

    Loops have fuel. Any fuel will do that is more than the bits, if each round takes a bit. *)

Definition same {A} (a b : reader A) : Prop := forall bits, a bits = b bits.

Definition takes {A} (least : nat) (r : reader A) : Prop :=
  forall bits x rest, r bits = Some (x, rest) -> (least + length rest <= length bits)%nat.

Lemma bind_same {A B} (a b : reader A) (f g : A -> reader B) :
  same a b -> (forall x, same (f x) (g x)) -> same (bind a f) (bind b g).
Proof. intros First Next bits. unfold bind. rewrite First. destruct (b bits) as [[x rest]|]; [apply Next|easy]. Qed.

Lemma takes_bind {A B} least (r : reader A) (next : A -> reader B) :
  takes least r -> (forall x, takes 0 (next x)) -> takes least (bind r next).
Proof.
  intros First Next bits y rest. unfold bind. destruct (r bits) as [[x middle]|] eqn:Read; [|easy].
  intros Later%Next. apply First in Read. lia.
Qed.

Lemma takes_give {A} (x : A) : takes 0 (give x).
Proof. now intros bits y rest [= _ ->]. Qed.

Lemma takes_fail {A} least : takes least (@fail A).
Proof. easy. Qed.

Lemma takes_bit least : (least <= 1)%nat -> takes least bit.
Proof. intros Hleast [|b bits] x rest [= _ ->]. cbn. lia. Qed.

Create HintDb takes.
#[export] Hint Resolve takes_give takes_fail takes_bit : takes.

Ltac by_parts :=
  repeat first [ solve [auto with takes] | apply takes_bind; [|intros ?]
               | match goal with |- takes _ (match ?test with _ => _ end) => destruct test end ].

Lemma takes_number width : takes 0 (number width).
Proof. induction width as [|width IH]; cbn [number]; by_parts. Qed.
#[export] Hint Resolve takes_number : takes.

Lemma takes_several {A} times (one : reader A) : takes 0 one -> takes 0 (several times one).
Proof. intros One. induction times as [|times IH]; cbn [several]; by_parts. Qed.

Lemma takes_word least most words : (least <= 1)%nat ->
  forall width value, takes least (read_word most words width value).
Proof.
  revert least. induction most as [|most IH]; intros least Hleast width value; cbn [read_word]; by_parts.
Qed.

Lemma takes_symbol least lengths : (least <= 1)%nat -> takes least (symbol_of lengths).
Proof. intros Hleast. now apply takes_word. Qed.

Lemma takes_until piece : takes 0 piece -> takes 0 (until_last piece).
Proof.
  intros Piece. assert (All : forall most, takes 0 (pieces most piece)).
  { induction most as [|most IH]; cbn [pieces]; by_parts. }
  intros bits. apply All.
Qed.

Lemma takes_meaning distances s : takes 0 distances -> takes 0 (meaning true distances s).
Proof. intros Distances. unfold meaning, distance_of, by_row. by_parts. Qed.
#[export] Hint Resolve takes_several takes_symbol takes_meaning : takes.

Lemma takes_lengths most symbols total : takes 0 symbols ->
  forall known, takes 0 (read_lengths most symbols total known).
Proof. intros Hsymbols. induction most as [|most IH]; intros known; cbn [read_lengths]; unfold run_of; by_parts. Qed.

Lemma takes_padding : takes 0 to_whole_byte.
Proof. intros bits x rest [= _ <-]. rewrite skipn_length. lia. Qed.

Lemma takes_coded literals distances : takes 0 (coded true (symbol_of literals) (symbol_of distances)).
Proof. apply takes_until. by_parts. Qed.
#[export] Hint Resolve takes_lengths takes_padding takes_coded : takes.

Lemma takes_block type : takes 0 (block_of true type).
Proof.
  unfold block_of, fixed_literals, fixed_distances, stored_block, dynamic_block, with_third_code, with_codes. by_parts.
Qed.

Lemma pieces_same piece other : same piece other -> takes 1 piece -> forall most more bits,
  (length bits < most)%nat -> (length bits < more)%nat -> pieces most piece bits = pieces more other bits.
Proof.
  intros Same Takes. induction most as [|most IH]; intros [|more] bits Hmost Hmore; try lia.
  cbn [pieces]. unfold bind. rewrite <- Same. destruct (piece bits) as [[[tokens [|]] rest]|] eqn:Read; trivial.
  apply Takes in Read. cbn [snd]. now rewrite (IH more) by lia.
Qed.

Definition prefixed (tokens : list token) (r : reader (list token)) : reader (list token) :=
  rest <- r ;; give (tokens ++ rest).

Lemma until_unfold piece : takes 1 piece ->
  same (until_last piece) (one <- piece ;; prefixed (fst one) (if snd one then give [] else until_last piece)).
Proof.
  intros Takes bits. unfold until_last at 1. cbn [pieces]. unfold prefixed, bind.
  destruct (piece bits) as [[[tokens [|]] rest]|] eqn:Read; trivial. apply Takes in Read. cbn [snd].
  now rewrite (pieces_same piece piece (fun _ => eq_refl) Takes _ (S (length rest))) by lia.
Qed.

Lemma coded_same literals distances one other :
  takes 1 one -> takes 0 other -> same one literals -> same (distance_of other) (distance_of distances) ->
  same (coded true one other) (coded true literals distances).
Proof.
  intros One Other Literals Distances bits. apply pieces_same; [|by_parts|lia..].
  apply bind_same; [easy|]. intros s. unfold meaning. destruct (s <? 256), (s =? 256); try easy.
  apply bind_same; [easy|]. intros count. now apply bind_same.
Qed.

(** * The bits of an array *)

Definition is_set (a : Z -> Z) (p : Z) : bool := Z.testbit (a (p / 8)) (p mod 8).
Definition from (a : Z -> Z) (size p : Z) : list bool := map (is_set a) (span (fun k => k) p (8 * size)).

Fixpoint spell (a : Z -> Z) (p : Z) (width : nat) : Z :=
  match width with O => 0 | S width => Z.b2z (is_set a p) + 2 * spell a (p + 1) width end.

Definition field (a : Z -> Z) (p width : Z) : Z := spell a p (Z.to_nat width).

Lemma field_step a p width : 0 <= width -> field a p (width + 1) = Z.b2z (is_set a p) + 2 * field a (p + 1) width.
Proof. intros Hwidth. unfold field. now replace (Z.to_nat (width + 1)) with (S (Z.to_nat width)) by lia. Qed.

Lemma field_range a p width : 0 <= width -> 0 <= field a p width < 2 ^ width.
Proof.
  intros Hwidth. revert p. pattern width. apply natlike_ind; [easy| |easy]. intros less Hless IH p.
  rewrite Z.pow_succ_r, <- Z.add_1_r, field_step by lia. specialize (IH (p + 1)).
  destruct (is_set a p); cbn [Z.b2z]; lia.
Qed.

Lemma field_below a p width most : 0 <= width <= most -> 0 <= field a p width < 2 ^ most.
Proof. intros Hwidth. pose proof (field_range a p width). pose proof (Z.pow_le_mono_r 2 width most). lia. Qed.

Lemma field_split a p low high : 0 <= low -> 0 <= high ->
  field a p (low + high) = field a p low + 2 ^ low * field a (p + low) high.
Proof.
  intros Hlow Hhigh. revert p. pattern low. apply natlike_ind; [| |easy].
  - intros p. change (field a p 0) with 0. rewrite Z.add_0_r, !Z.add_0_l. lia.
  - intros less Hless IH p. replace (Z.succ less + high) with (less + high + 1) by lia.
    rewrite Z.pow_succ_r, <- Z.add_1_r, !field_step, IH by lia. replace (p + 1 + less) with (p + (less + 1)); lia.
Qed.

Lemma is_set_byte a i j : 0 <= j < 8 -> is_set a (8 * i + j) = Z.testbit (a i) j.
Proof. intros Hj. unfold is_set. f_equal; [f_equal|]; Z.div_mod_to_equations; lia. Qed.

Lemma field_byte a i : 0 <= a i <= 255 -> field a (8 * i) 8 = a i.
Proof.
  intros Hbyte. rewrite <- (Z.add_0_r (8 * i)). unfold field. change (Z.to_nat 8) with 8%nat. cbn [spell].
  rewrite <- !(Z.add_assoc (8 * i)), !is_set_byte by lia. apply Z.eqb_eq. assert (Hrange : 0 <= a i < 256) by lia.
  revert Hrange. generalize (a i). refine (each_computed _ 0 256 _). now vm_compute.
Qed.

Lemma bits_listed a size : 0 <= size -> bits_of (listed a size) = from a size 0.
Proof.
  revert size. apply natlike_ind; [easy|]. intros size Hsize IH. unfold bits_of, from in *.
  rewrite <- Z.add_1_r, listed_snoc, flat_map_app, IH, (span_app _ 0 (8 * size) (8 * (size + 1))), map_app by lia.
  f_equal.
  rewrite <- (Z.add_0_r (8 * size)). do 8 rewrite span_cons by lia. rewrite span_empty by lia. cbn [flat_map map app].
  now rewrite <- !(Z.add_assoc (8 * size)), !is_set_byte by lia.
Qed.

Lemma size_from a size p : p <= 8 * size -> size_of (from a size p) = 8 * size - p.
Proof. unfold size_of, from. rewrite map_length, span_length. lia. Qed.

(** The reader gives [x] from the bits between [p] and [q], if the input has them. *)
Definition reads {A} (a : Z -> Z) (size : Z) (r : reader A) (p : Z) (x : A) (q : Z) : Prop :=
  r (from a size p) = if q <=? 8 * size then Some (x, from a size q) else None.

Lemma reads_bit a size p : reads a size bit p (Z.b2z (is_set a p)) (p + 1).
Proof.
  unfold reads, from. case Z.leb_spec; intros Hp; [now rewrite span_cons by lia|now rewrite span_empty by lia].
Qed.

Lemma reads_give {A} a size p (x : A) : p <= 8 * size -> reads a size (give x) p x p.
Proof. unfold reads. now intros ->%Z.leb_le. Qed.

Lemma reads_bind {A B} a size (r : reader A) (next : A -> reader B) p x middle y q :
  reads a size r p x middle -> middle <= q -> (middle <= 8 * size -> reads a size (next x) middle y q) ->
  reads a size (bind r next) p y q.
Proof.
  unfold reads, bind. intros -> Order Next. destruct (Z.leb_spec middle (8 * size)); [auto|].
  case Z.leb_spec; [lia|easy].
Qed.

Lemma reads_number a size width p : 0 <= width -> p <= 8 * size ->
  reads a size (number (Z.to_nat width)) p (field a p width) (p + width).
Proof.
  intros Hwidth. unfold field. rewrite <- (Z2Nat.id width) at 3 by easy. generalize (Z.to_nat width) as count.
  intros count. revert p. induction count as [|count IH]; intros p Hp.
  - rewrite Z.add_0_r. now apply reads_give.
  - replace (p + Z.of_nat (S count)) with (p + 1 + Z.of_nat count) by lia.
    eapply reads_bind; [apply reads_bit|lia|]. intros Hnext. eapply reads_bind; [now apply IH|lia|]. apply reads_give.
Qed.

Lemma reads_several a size width first times : 0 <= width -> 0 <= times -> first <= 8 * size ->
  reads a size (several (Z.to_nat times) (number (Z.to_nat width))) first
    (listed (fun j => field a (first + width * j) width) times) (first + width * times).
Proof.
  intros Hwidth Htimes Hfirst. rewrite listed_span.
  enough (From : forall j, j <= times -> first + width * j <= 8 * size ->
    reads a size (several (Z.to_nat (times - j)) (number (Z.to_nat width))) (first + width * j)
      (span (fun j => field a (first + width * j) width) j times) (first + width * times)).
  { specialize (From 0). rewrite Z.mul_0_r, Z.add_0_r, Z.sub_0_r in From. now apply From. }
  refine (span_induction _ times _ _).
  - intros j Hlow Hhigh. replace j with times by lia. rewrite Z.sub_diag, span_empty by lia. apply reads_give.
  - intros j Hj IH _ Hp. replace (Z.to_nat (times - j)) with (S (Z.to_nat (times - (j + 1)))) by lia.
    rewrite span_cons by lia. eapply reads_bind; [now apply reads_number|nia|].
    replace (first + width * j + width) with (first + width * (j + 1)) by lia. intros Hnext.
    eapply reads_bind; [apply IH; lia|lia|]. apply reads_give.
Qed.

Lemma reads_padding a size p i : p <= 8 * size -> 0 <= 8 * i - p <= 7 -> reads a size to_whole_byte p tt (8 * i).
Proof.
  intros Hp Hi. unfold reads, to_whole_byte. rewrite size_from, (proj2 (Z.leb_le _ _)) by lia.
  replace ((8 * size - p) mod 8) with (8 * i - p) by (Z.div_mod_to_equations; lia).
  unfold from. rewrite skipn_map. do 3 f_equal. apply cut_span. lia.
Qed.

(** ** The buffer of [bits] *)

Lemma whole_byte a i fresh : fresh = a i -> 0 <= fresh -> fresh <= 255 -> fresh = field a (8 * i) 8.
Proof. intros -> Low High. now rewrite field_byte. Qed.

Lemma refill a i have val fresh more : 0 <= have -> have <= 12 -> val = field a (8 * i - have) have ->
  fresh = a i -> 0 <= fresh -> fresh <= 255 -> more = Z.lor val (Z.shiftl fresh have) ->
  more = field a (8 * i - have) (have + 8) /\ 0 <= more /\ more <= 1048575.
Proof.
  intros Hhave Hmost Hval Hfresh Low High ->.
  assert (Apart : Z.land val (Z.shiftl fresh have) = 0).
  { rewrite <- (Z.mod_small val (2 ^ have)) by (subst val; now apply field_range). apply Z.bits_inj'. intros k Hk.
    rewrite Z.land_spec, Z.bits_0. destruct (Z.lt_ge_cases k have).
    - now rewrite Z.shiftl_spec_low, andb_false_r.
    - now rewrite Z.mod_pow2_bits_high. }
  rewrite <- Z.lxor_lor, <- Z.add_nocarry_lxor, Z.shiftl_mul_pow2 by easy.
  pose proof (field_below a (8 * i - have) (have + 8) 20) as Range.
  rewrite field_split, Z.sub_add, field_byte in * by lia. subst. lia.
Qed.

Lemma take a p have need val high low : 0 <= need -> need <= have -> have <= need + 7 -> val = field a p have ->
  high = Z.shiftr val need -> low = Z.land val (Z.shiftl 1 need - 1) ->
  high = field a (p + need) (have - need) /\ 0 <= high /\ high <= 127 /\ low = field a p need.
Proof.
  intros Hneed Hleast Hmost Hval Hhigh Hlow. change (low = Z.land val (Z.ones need)) in Hlow.
  rewrite Z.land_ones in Hlow by easy. rewrite Z.shiftr_div_pow2 in Hhigh by easy.
  rewrite <- (Zplus_minus need have), field_split, Z.add_comm in Hval by lia.
  pose proof (field_range a p need Hneed) as Range.
  rewrite <- (Z.div_unique_pos _ _ _ _ Range Hval) in Hhigh. rewrite <- (Z.mod_unique_pos _ _ _ _ Range Hval) in Hlow.
  pose proof (field_below a (p + need) (have - need) 7). lia.
Qed.

(** * Following the specification

    If the blocks are valid, the bytes so far are the first of the result. If they are not, only the
    number of those bytes matters. So a stage need not mention the array that puff writes to. *)

Definition outcome (parsed : option (list token * list bool)) (past : list Z) : option (list Z * list bool) :=
  match parsed with
  | Some (tokens, rest) => match expand tokens past with Some all => Some (all, rest) | None => None end
  | None => None
  end.

Lemma copy_extends count back : forall past, exists more, copy count back past = more ++ past /\ length more = count.
Proof.
  induction count as [|count IH]; intros past; [now exists []|]. cbn [copy].
  destruct (IH (nth back past 0 :: past)) as (more & -> & <-). exists (more ++ [nth back past 0]).
  now rewrite <- app_assoc, last_length.
Qed.

Lemma expand_extends tokens all : forall past, expand tokens past = Some all -> exists more, all = more ++ past.
Proof.
  induction tokens as [|[b|count distance] tokens IH]; intros past; cbn [expand].
  - intros [= ->]. now exists [].
  - intros [more ->]%IH. exists (more ++ [b]). now rewrite <- app_assoc.
  - destruct (_ <=? _); [|easy]. intros [more ->]%IH. edestruct copy_extends as (copied & -> & _).
    exists (more ++ copied). apply app_assoc.
Qed.

Lemma expand_blind tokens : forall past other,
  length past = length other -> expand tokens past = None -> expand tokens other = None.
Proof.
  induction tokens as [|[b|count distance] tokens IH]; intros past other Hlength; cbn [expand]; [easy| |].
  - apply IH. cbn. lia.
  - unfold size_of. rewrite Hlength. destruct (_ <=? _); [|easy]. apply IH.
    edestruct copy_extends as (one & -> & One). edestruct copy_extends as (two & -> & Two). rewrite !app_length. lia.
Qed.

Section Following.
  Context (a : Z -> Z) (size : Z).

  Definition result : option (list Z * list bool) := outcome (blocks true (from a size 0)) [].
  Definition fails : Z := truth (result = None).
  Definition byte (k : Z) : Z := match result with Some (all, _) => nth (Z.to_nat k) (rev all) 0 | None => 0 end.
  Definition past (n : Z) : list Z := rev (listed byte n).

  Definition follows (r : reader (list token)) (n p : Z) : Prop :=
    each 0 size (fun k => 0 <= a k <= 255) /\ 0 <= n /\ 0 <= p <= 8 * size /\
    result = outcome (r (from a size p)) (past n).

  #[export] Instance decide_follows r n p : Decidable (follows r n p).
  Proof. unfold follows. exact _. Qed.

  Lemma follows_bounds {r n p} : follows r n p -> 0 <= n /\ 0 <= p <= 8 * size.
  Proof. unfold follows. tauto. Qed.

  Lemma follows_same {r n p} other : follows r n p -> r (from a size p) = other (from a size p) -> follows other n p.
  Proof. unfold follows. now intros Follows <-. Qed.

  Lemma follows_fail {r n p} : follows r n p -> r (from a size p) = None -> fails > 0.
  Proof. intros (_ & _ & _ & Result) None. apply truth_holds. now rewrite Result, None. Qed.

  Lemma follows_assoc {A B} {r : reader A} {f : A -> reader B} {g n p} :
    follows (bind (bind r f) g) n p -> follows (x <- r ;; bind (f x) g) n p.
  Proof. intros Follows. apply (follows_same _ Follows). unfold bind. now destruct (r _) as [[x rest]|]. Qed.

  Lemma follows_read {A} {r : reader A} {next n p} x q : follows (bind r next) n p -> reads a size r p x q -> p <= q ->
    (q > 8 * size -> fails > 0) /\ (q <= 8 * size -> follows (next x) n q).
  Proof.
    unfold reads. intros Follows Reads Order. split; intros Hq.
    - apply (follows_fail Follows). unfold bind. rewrite Reads. case Z.leb_spec; [lia|easy].
    - destruct Follows as (Bytes & Hn & Hp & Result). unfold bind in Result.
      rewrite Reads, (proj2 (Z.leb_le _ _) Hq) in Result. unfold follows. intuition lia.
  Qed.

  Lemma follows_number {B} width {f : Z ->
    reader B} {g n p} : follows (bind (bind (number (Z.to_nat width)) f) g) n p -> 0 <= width ->
    (p + width > 8 * size -> fails > 0) /\
    (p + width <= 8 * size -> follows (bind (f (field a p width)) g) n (p + width)).
  Proof.
    intros Follows%follows_assoc Hwidth. pose proof (follows_bounds Follows).
    apply (follows_read _ _ Follows); [apply reads_number|]; lia.
  Qed.

  Lemma follows_test {A} {test : bool} {r : reader A} {g n p} : follows (bind (provided test ;; r) g) n p ->
    (test = false -> fails > 0) /\ (test = true -> follows (bind r g) n p).
  Proof. intros Follows. split; intros ->; [now apply (follows_fail Follows)|easy]. Qed.

  Lemma past_snoc n : 0 <= n -> past (n + 1) = byte n :: past n.
  Proof. intros Hn. unfold past. now rewrite listed_snoc, rev_unit. Qed.

  Lemma size_past n : 0 <= n -> size_of (past n) = n.
  Proof. unfold past, size_of. rewrite rev_length. apply size_listed. Qed.

  Lemma follows_none {r n p} : follows (prefixed [] r) n p -> follows r n p.
  Proof. intros Follows. apply (follows_same _ Follows). unfold prefixed, bind. now destruct (r _) as [[x rest]|]. Qed.

  Lemma follows_literal {b tokens r n p} : follows (prefixed (Literal b :: tokens) r) n p ->
    follows (prefixed tokens r) (n + 1) p /\ (fails <= 0 -> byte n = b).
  Proof.
    intros (Bytes & Hn & Hp & Result).
    enough (result = outcome (prefixed tokens r (from a size p)) (past (n + 1)) /\ (fails <= 0 -> byte n = b))
      by (unfold follows; intuition lia).
    unfold fails. rewrite truth_fails, past_snoc by easy. unfold prefixed, bind in *.
    destruct (r _) as [[later rest]|]; [|easy]. cbn [give outcome app expand] in *.
    destruct (expand _ (b :: _)) as [all|] eqn:Expanded.
    - enough (byte n = b) as -> by now rewrite Expanded.
      unfold byte. rewrite Result. apply expand_extends in Expanded as [more ->]. rewrite rev_app_distr. cbn [rev].
      rewrite <- app_assoc, <- (size_past n Hn) at 1. unfold size_of. rewrite Nat2Z.id, <- rev_length. apply nth_middle.
    - now rewrite (expand_blind _ (b :: past n) (byte n :: past n) eq_refl Expanded).
  Qed.

  Lemma follows_literals {f high r p} : forall low n, follows (prefixed (map Literal (span f low high)) r) n p ->
    low <= high ->
    follows r (n + (high - low)) p /\ (fails <= 0 -> each low high (fun j => byte (n + (j - low)) = f j)).
  Proof.
    refine (span_induction _ high _ _).
    - intros low Hlow n Follows Hhigh. rewrite span_empty in Follows by lia. replace (n + _) with n by lia.
      split; [apply (follows_none Follows)|]. intros _ j Hj. lia.
    - intros low Hlow IH n Follows _. rewrite span_cons in Follows by lia.
      apply follows_literal in Follows as [[Follows Rest]%IH First]; [|lia]. split.
      + now replace (n + (high - low)) with (n + 1 + (high - (low + 1))) by lia.
      + intros Valid j Hj. destruct (Z.eq_dec j low) as [->|]; [rewrite <- First|rewrite <- Rest]; try f_equal; lia.
  Qed.

  Lemma follows_far {count distance r n p} : follows (prefixed [Copy count distance] r) n p -> distance > n ->
    fails > 0.
  Proof.
    intros (_ & Hn & _ & Result) Far. apply truth_holds. rewrite Result. unfold prefixed, bind.
    destruct (r _) as [[later rest]|]; [|easy]. cbn [give outcome app expand]. rewrite size_past by easy.
    case Z.leb_spec; [lia|easy].
  Qed.

  (** A copy is one literal, and then a shorter copy. *)
  Lemma follows_copy {distance r p} count : 0 <= count -> forall n, follows (prefixed [Copy count distance] r) n p ->
    1 <= distance <= n ->
    follows r (n + count) p /\ (fails <= 0 -> each n (n + count) (fun k => byte k = byte (k - distance))).
  Proof.
    revert count. refine (natlike_ind _ _ _).
    - intros n (Bytes & Hn & Hp & Result) Near. rewrite Z.add_0_r. split; [|intros _ k Hk; lia].
      repeat (split; [easy|]). rewrite Result. unfold prefixed, bind. destruct (r _) as [[later rest]|]; [|easy].
      cbn [give outcome app expand]. now rewrite size_past, (proj2 (Z.leb_le _ _)) by lia.
    - intros count Hcount IH n (Bytes & Hn & Hp & Result) Near.
      assert (Follows : follows (prefixed [Literal (byte (n - distance)); Copy count distance] r) n p).
      { repeat (split; [easy|]). rewrite Result. unfold prefixed, bind. destruct (r _) as [[later rest]|]; [|easy].
        cbn [give outcome app expand]. pose proof (size_past n Hn) as Size. unfold size_of in *. cbn [length].
        rewrite !(proj2 (Z.leb_le _ _)), Z2Nat.inj_succ by lia. cbn [copy].
        replace (nth _ (past n) 0) with (byte (n - distance)); [easy|]. unfold past in *. rewrite rev_length in Size.
        rewrite rev_nth, <- (nth_listed byte n) by lia. f_equal. lia. }
      apply follows_literal in Follows as [[Follows Rest]%IH First]; [|lia]. split.
      + now replace (n + Z.succ count) with (n + 1 + count) by lia.
      + intros Valid k Hk. destruct (Z.eq_dec k n) as [->|]; [auto|apply Rest; lia].
  Qed.
End Following.

Arguments follows_bounds {a size r n p}.
Arguments follows_same {a size r n p}.
Arguments follows_fail {a size r n p}.
Arguments follows_read {a size A r next n p}.
Arguments follows_number {a size B} width {f g n p}.
Arguments follows_test {a size A test r g n p}.

(** * Blocks *)

Definition after_block (final : Z) : reader (list token) := if final =? 1 then give [] else blocks true.
Definition onward (final : Z) (tokens : list token) : reader (list token) := prefixed tokens (after_block final).

Definition between a size final n p : Z := truth (follows a size (after_block final) n p).
Definition entering a size final n p type : Z := truth (follows a size (bind (block_of true type) (onward final)) n p).

Definition padding a size : list bool := match result a size with Some (_, rest) => rest | None => [] end.
Definition finished a size n used : Z :=
  truth (0 <= n /\ result a size = Some (past a size n, padding a size) /\ used = size - size_of (padding a size) / 8).

Lemma first_block a size : size >= 0 -> (forall k, 0 <= k -> k < size -> 0 <= a k) ->
  (forall k, 0 <= k -> k < size -> a k <= 255) ->
  between a size 0 0 0 > 0 /\ field a 0 0 = 0.
Proof.
  intros Hsize Low High. split; [|easy]. apply truth_holds. split; [|repeat split; lia].
  intros k [Hlow Hhigh]. auto.
Qed.

Lemma next_block a size n p : between a size 0 n p > 0 ->
  (p + 3 > 8 * size -> fails a size > 0) /\ (field a (p + 1) 2 > 2 -> fails a size > 0) /\
  (p + 3 <= 8 * size -> entering a size (field a p 1) n (p + 3) (field a (p + 1) 2) > 0).
Proof.
  intros Follows%truth_holds. eapply follows_same in Follows; cycle 1.
  { apply until_unfold. pose proof takes_block as Block. apply takes_bind; [cbn [number]|intros final]; by_parts. }
  apply (follows_number 1) in Follows as [Short Follows]; [|easy].
  destruct (Z_le_gt_dec (p + 1) (8 * size)) as [Fits%Follows|]; [clear Follows Short|intuition lia].
  apply (follows_number 2) in Fits as [Short Follows]; [|easy]. replace (p + 1 + 2) with (p + 3) in * by lia.
  destruct (Z_le_gt_dec (p + 3) (8 * size)) as [Fits%Follows%follows_assoc|]; [|intuition lia]. repeat split; [lia| |].
  - intros Reserved. apply (follows_fail Fits). unfold block_of. now rewrite !(proj2 (Z.eqb_neq _ _)) by lia.
  - intros _. apply truth_holds, Fits.
Qed.

Lemma last_block a size final n p used : between a size final n p > 0 -> 0 <= 8 * used - p -> 8 * used - p <= 7 ->
  (final = 1 -> fails a size <= 0) /\ (final = 1 -> finished a size n used > 0).
Proof.
  intros (_ & Hn & Hp & Result)%truth_holds Low High.
  split; intros ->; cbn [after_block Z.eqb Pos.eqb give outcome expand] in Result.
  - apply truth_fails. now rewrite Result.
  - apply truth_holds. unfold padding. rewrite Result, size_from by lia. repeat split; Z.div_mod_to_equations; lia.
Qed.

(** ** Stored blocks *)

Lemma field_pair a i : 0 <= a i <= 255 -> 0 <= a (i + 1) <= 255 -> field a (8 * i) 16 = a i + 256 * a (i + 1).
Proof.
  intros Low High. rewrite (field_split a _ 8 8) by easy. replace (8 * i + 8) with (8 * (i + 1)) by lia.
  now rewrite !field_byte.
Qed.

Lemma stored_cases a size final n p i : entering a size final n p 0 > 0 -> 0 <= 8 * i - p <= 7 ->
  let len := a i + 256 * a (i + 1) in
  let is_whole := i + 4 <= size /\ a i + a (i + 2) = 255 /\ a (i + 1) + a (i + 3) = 255 /\ i + 4 + len <= size in
  (~ is_whole -> fails a size > 0) /\
  (len >= 0 -> is_whole ->
   follows a size (onward final (map Literal (span a (i + 4) (i + 4 + len)))) n (8 * (i + 4 + len))).
Proof.
  intros Follows%truth_holds%follows_assoc Hi len is_whole. subst is_whole.
  pose proof (follows_bounds Follows) as [_ Hp]. pose proof (proj1 Follows) as Bytes.
  apply (follows_read tt (8 * i)) in Follows as [_ Follows]; [|now apply reads_padding|lia].
  specialize (Follows ltac:(lia)). apply (follows_number 16) in Follows as [Short Follows]; [|easy].
  destruct (Z_le_gt_dec (8 * i + 16) (8 * size)) as [Fits%Follows|]; [clear Follows Short|split; intros; [auto|lia]].
  apply (follows_number 16) in Fits as [Short Follows]; [|easy].
  destruct (Z_le_gt_dec (8 * i + 16 + 16) (8 * size)) as [Head|];
    [specialize (Follows Head); clear Short|split; intros; [auto|lia]].
  pose proof (Bytes i ltac:(lia)) as Byte0. pose proof (Bytes (i + 1) ltac:(lia)) as Byte1.
  pose proof (Bytes (i + 2) ltac:(lia)) as Byte2. pose proof (Bytes (i + 3) ltac:(lia)) as Byte3. cbv beta in *.
  replace (8 * i + 16) with (8 * (i + 2)) in Follows by lia.
  rewrite !field_pair in Follows; replace (i + 2 + 1) with (i + 3) in * by lia; [|easy..]. fold len in Follows.
  apply follows_test in Follows as [Wrong Follows]. rewrite Z.eqb_neq in Wrong. rewrite Z.eqb_eq in Follows.
  destruct (Z.eq_dec (len + (a (i + 2) + 256 * a (i + 3))) 65535) as [Flipped|]; [|split; intros; [auto|lia]].
  pose proof (follows_assoc _ _ (Follows Flipped)) as Fits. clear Wrong Follows.
  eapply follows_read in Fits as [Short Follows]; [|apply (reads_several a size 8); lia|lia].
  split; [intros Broken; apply Short; lia|]. intros _ Whole.
  erewrite span_listed; [replace (8 * (i + 4 + len)) with (8 * (i + 2) + 16 + 8 * len) by lia; apply Follows; lia|lia|].
  intros k Hk. cbv beta. rewrite <- (field_byte a (i + 4 + k)) by (apply Bytes; lia). f_equal. lia.
Qed.

Lemma stored_faults a size final n p i : entering a size final n p 0 > 0 -> 0 <= 8 * i - p -> 8 * i - p <= 7 ->
  (i + 4 > size -> fails a size > 0) /\ (a i + a (i + 2) <> 255 -> fails a size > 0) /\
  (a (i + 1) + a (i + 3) <> 255 -> fails a size > 0) /\ (i + 4 + a i + 256 * a (i + 1) > size -> fails a size > 0).
Proof.
  intros Stage Low High. destruct (stored_cases _ _ _ _ _ i Stage (conj Low High)) as [Broken _].
  repeat split; intros Fault; apply Broken; lia.
Qed.

Lemma stored_bytes a size final n p i len : entering a size final n p 0 > 0 -> 0 <= 8 * i - p -> 8 * i - p <= 7 ->
  len >= 0 -> i + 4 + len <= size -> a i + a (i + 2) = 255 -> a (i + 1) + a (i + 3) = 255 ->
  len = a i + 256 * a (i + 1) ->
  between a size final (n + len) (8 * (i + 4 + len)) > 0 /\ field a (8 * (i + 4 + len)) 0 = 0 /\
  (forall k, n <= k -> k < n + len -> fails a size <= 0 -> byte a size k = a (k - n + i + 4)).
Proof.
  intros Stage Low High Hlen Fits First Second Len.
  destruct (stored_cases _ _ _ _ _ i Stage (conj Low High)) as [_ Follows].
  rewrite <- Len in Follows. specialize (Follows Hlen ltac:(lia)).
  apply follows_literals in Follows as [Follows Bytes]; [|lia]. rewrite Z.add_simpl_l in Follows. repeat split.
  - now apply truth_holds.
  - intros k From Until Valid. rewrite <- Bytes by lia. f_equal. lia.
Qed.

(** * Tables

    puff keeps how many words each length has, and the symbols in the order of their words. *)

Lemma tally_listed len n width : 0 <= n -> tally width (listed len n) = Sums.count len n width.
Proof.
  revert n. apply natlike_ind; [easy|]. intros n Hn IH. unfold tally in *.
  rewrite Sums.count_last, <- Z.add_1_r, Z.add_simpl_r, listed_snoc, filter_app, size_app, IH, Z.eqb_sym by lia.
  cbn [filter]. now destruct (width =? len n).
Qed.

Lemma count_range len n width : 0 <= Sums.count len n width.
Proof. apply Sums.count_step. Qed.

Lemma count_earlier len n t : 0 <= t < n -> Sums.count len t (len t) < Sums.count len n (len t).
Proof. intros Ht. now apply Sums.count_grows. Qed.

Lemma count_onto len width j : forall n, 0 <= j < Sums.count len n width ->
  exists t, 0 <= t < n /\ len t = width /\ Sums.count len t width = j.
Proof.
  refine (Sums.range_induction _ 0 _ _); intros n Hn; [rewrite Sums.count_empty; lia|].
  intros IH. rewrite Sums.count_last by easy. intros Hj. destruct (Z_lt_dec j (Sums.count len (n - 1) width)).
  - destruct IH as [t Ht]; [lia|]. exists t. lia.
  - exists (n - 1). destruct (Z.eqb_spec (len (n - 1)) width); cbn [Z.b2z] in Hj; lia.
Qed.

Lemma count_all len n width : Sums.count len n width = n -> each 0 n (fun t => len t = width).
Proof.
  intros All t Ht. pose proof (Sums.count_between len 0 t width) as Before.
  pose proof (Sums.count_between len (t + 1) n width) as After.
  rewrite (Sums.count_empty len 0) in Before by easy.
  rewrite (Sums.count_last len (t + 1)), Z.add_simpl_r in After by lia.
  destruct (Z.eqb_spec (len t) width); cbn [Z.b2z] in After; lia.
Qed.

Definition used len n l : Z := taken (listed len n) (Z.to_nat l).
Definition slack len n l : Z := 2 ^ l - used len n l.
Definition shorter len n l : Z := Sums.sum (Sums.count len n) 1 l.
Definition rank len n t : Z := shorter len n (len t) + Sums.count len t (len t).

Lemma used_step len n l : 0 <= n -> 1 <= l -> used len n l = 2 * used len n (l - 1) + Sums.count len n l.
Proof.
  intros Hn Hl. unfold used. replace (Z.to_nat l) with (S (Z.to_nat (l - 1))) by lia. cbn [taken].
  rewrite tally_listed by easy. do 2 f_equal. lia.
Qed.

Lemma used_range len n l : 0 <= used len n l.
Proof. unfold used. induction (Z.to_nat l) as [|less IH]; cbn [taken]; unfold tally, size_of; lia. Qed.

Lemma no_words len n : slack len n 0 = 1 /\ shorter len n 1 = 0.
Proof. easy. Qed.

Lemma slack_step len n l left words : n >= 0 -> 1 <= l -> l <= 15 -> left = slack len n (l - 1) ->
  words = Sums.count len n l ->
  slack len n l = 2 * left - words /\ 2 * left - words <= 32768 /\ (2 * left < words -> slack len n 15 < 0).
Proof.
  intros Hn Low High -> ->.
  assert (Step : forall l, 1 <= l -> slack len n l = 2 * slack len n (l - 1) - Sums.count len n l).
  { intros k Hk. unfold slack. rewrite (used_step len n k) by lia. replace k with (Z.succ (k - 1)) at 1 by lia.
    rewrite Z.pow_succ_r; lia. }
  assert (Stays : forall k, l <= k -> slack len n l < 0 -> slack len n k < 0).
  { refine (Sums.range_induction _ l _ _); intros k Hk; [intros; now replace k with l by lia|].
    pose proof (Step k). pose proof (count_range len n k). lia. }
  specialize (Step l Low). specialize (Stays 15 High). repeat split; try lia.
  rewrite <- Step. unfold slack. pose proof (used_range len n l). pose proof (Z.pow_le_mono_r 2 l 15). lia.
Qed.

Lemma shorter_next len n l : 1 <= l -> shorter len n (l + 1) = shorter len n l + Sums.count len n l.
Proof. intros Hl. unfold shorter. now rewrite Sums.sum_last, Z.add_simpl_r by lia. Qed.

Lemma shorter_grows len n l m : 1 <= l <= m -> shorter len n l <= shorter len n m.
Proof. intros Order. apply (Sums.sum_monotone _ 1 m); try lia. intros k _ _. apply Z.le_ge, count_range. Qed.

Lemma shorter_range len n l : 0 <= n -> 1 <= l -> 0 <= shorter len n l <= n.
Proof. intros Hn Hl. split; [now apply (shorter_grows len n 1)|apply (Sums.histogram _ len); [lia|easy]]. Qed.

Lemma shorter_step len n l first words : n >= 0 -> l >= 1 -> first = shorter len n l -> words = Sums.count len n l ->
  shorter len n (l + 1) = first + words /\ 0 <= first + words /\ first + words <= n.
Proof. intros Hn Hl -> ->. rewrite <- shorter_next by lia. split; [easy|apply shorter_range; lia]. Qed.

Lemma rank_between len n t : 0 <= t < n -> 1 <= len t ->
  shorter len n (len t) <= rank len n t < shorter len n (len t + 1).
Proof.
  intros Ht Hlen. unfold rank. rewrite shorter_next by easy.
  pose proof (count_range len t (len t)). pose proof (count_earlier len n t). lia.
Qed.

Lemma rank_range len n t : 0 <= t < n -> 1 <= len t -> 0 <= rank len n t < n.
Proof.
  intros Ht Hlen. pose proof (rank_between len n t Ht Hlen) as Between.
  pose proof (shorter_range len n (len t)) as First. pose proof (shorter_range len n (len t + 1)) as Last. lia.
Qed.

Lemma rank_step len n t l slot : 0 <= t -> t < n -> l = len t -> l >= 1 ->
  slot = shorter len n l + Sums.count len t l ->
  rank len n t = slot /\ 0 <= slot /\ slot < n /\ (forall u, 0 <= u -> u < t -> len u > 0 -> 0 <= rank len n u) /\
  (forall u, 0 <= u -> u < t -> len u > 0 -> rank len n u < n) /\
  (forall u, 0 <= u -> u < t -> len u > 0 -> rank len n u <> slot).
Proof.
  intros Low High -> Hl ->. fold (rank len n t). pose proof (rank_between len n t ltac:(lia) ltac:(lia)) as Own.
  split; [easy|]. do 2 (split; [apply rank_range; lia|]). do 2 (split; [intros; apply rank_range; lia|]).
  intros u From Until Hu.
  pose proof (rank_between len n u ltac:(lia) ltac:(lia)) as Other.
  destruct (Z.lt_total (len u) (len t)) as [Less|[Same|More]].
  - pose proof (shorter_grows len n (len u + 1) (len t)). lia.
  - pose proof (count_earlier len t u) as Earlier. unfold rank. rewrite Same in *. lia.
  - pose proof (shorter_grows len n (len t + 1) (len u)). lia.
Qed.

Definition is_built (count symbol len : Z -> Z) (n : Z) : Prop :=
  0 < n /\ each 0 n (fun t => 0 <= len t <= 15) /\ each 0 16 (fun l => count l = Sums.count len n l) /\
  (0 <= slack len n 15 -> each 0 n (fun t => 0 < len t -> symbol (rank len n t) = t)).

#[export] Instance decide_built count symbol len n : Decidable (is_built count symbol len n).
Proof. unfold is_built. exact _. Qed.

Definition built count symbol len n : Z := truth (is_built count symbol len n).

(** [construct] gives 0 for a code that has no word, too. *)
Definition judged len n result : Z :=
  truth ((Sums.count len n 0 = n -> result = 0) /\
         (Sums.count len n 0 < n -> (result < 0 -> slack len n 15 < 0) /\ (0 <= result -> result = slack len n 15))).

Lemma constructed count symbol len n result : n > 0 ->
  (forall k, 0 <= k -> k < n -> 0 <= len k) -> (forall k, 0 <= k -> k < n -> len k <= 15) ->
  (forall l, 0 <= l -> l <= 15 -> count l = Sums.count len n l) ->
  (count 0 = n -> result = 0) -> (count 0 <> n -> result < 0 -> slack len n 15 < 0) ->
  (count 0 <> n -> result >= 0 -> result = slack len n 15) ->
  (forall t, count 0 <> n -> result >= 0 -> 0 <= t -> t < n -> len t > 0 -> symbol (rank len n t) = t) ->
  built count symbol len n > 0 /\ judged len n result > 0.
Proof.
  intros Hn Low High Counts Empty Lacking Left Ranked. rewrite (Counts 0) in * by easy.
  split; apply truth_holds; [|lia]. split; [lia|]. split; [intros k []; auto|].
  split; [intros l Hl; apply Counts; lia|].
  intros Enough t Ht Hlen. destruct (Z.eq_dec (Sums.count len n 0) n) as [All|Some].
  - rewrite (count_all len n 0 All t Ht) in Hlen. lia.
  - apply Ranked; lia.
Qed.

Lemma built_ext count symbol len other n : each 0 n (fun t => len t = other t) ->
  is_built count symbol len n -> is_built count symbol other n.
Proof.
  intros Same (Hn & Range & Counts & Ranked).
  assert (Count : forall t l, t <= n -> Sums.count len t l = Sums.count other t l).
  { intros t l Ht. apply Sums.count_same. intros k Low High. apply Same. lia. }
  split; [easy|]. split; [intros t Ht; rewrite <- Same; auto|]. split; [intros l Hl; rewrite <- Count; auto; lia|].
  unfold slack, used in *. rewrite listed_span, <- (span_ext len other), <- listed_span by easy.
  intros Enough t Ht. unfold rank, shorter in *. rewrite <- Same, <- Count by lia.
  rewrite <- (Sums.sum_same (Sums.count len n)) by (intros; apply Count; lia). now apply Ranked.
Qed.

Lemma used_empty len n : 0 <= n -> Sums.count len n 0 = n -> forall l, 0 <= l -> used len n l = 0.
Proof.
  intros Hn All. apply natlike_ind; [easy|]. intros l Hl IH. rewrite used_step, <- Z.add_1_r, Z.add_simpl_r, IH by lia.
  destruct (Z.eq_dec (Sums.count len n (l + 1)) 0) as [|Some]; [lia|]. pose proof (count_range len n (l + 1)).
  destruct (count_onto len (l + 1) 0 n) as (t & Ht & Len & _); [lia|]. rewrite (count_all len n 0 All t Ht) in Len. lia.
Qed.

(** ** Tables as a reader *)

Fixpoint walk (count symbol : Z -> Z) (most : nat) (len code first index : Z) : reader Z :=
  match most with
  | O => fail
  | S most =>
      b <- bit ;;
      if code + b - count len <? first then give (Z.abs (symbol (index + (code + b) - first)))
      else walk count symbol most (len + 1) (2 * (code + b)) (2 * (first + count len)) (index + count len)
  end.

Definition tables (count symbol : Z -> Z) : reader Z := walk count symbol 15 1 0 0 0.

Lemma takes_tables least count symbol : (least <= 1)%nat -> takes least (tables count symbol).
Proof.
  enough (All : forall most least len code first index, (least <= 1)%nat ->
    takes least (walk count symbol most len code first index))
    by apply All.
  clear least. induction most as [|most IH]; intros least len code first index Hleast; cbn [walk]; by_parts.
Qed.
#[export] Hint Resolve takes_tables : takes.

Definition words_of (lengths : list Z) := map (fun s => (s, word_of lengths s)) (seq 0 (length lengths)).

Lemma find_word len n width value : 0 <= n ->
  let has_it t := len t = width /\ 2 * used len n (width - 1) + Sums.count len t width = value in
  match find (is_word width value) (words_of (listed len n)) with
  | Some (s, _) => 0 <= Z.of_nat s < n /\ has_it (Z.of_nat s)
  | None => each 0 n (fun t => ~ has_it t)
  end.
Proof.
  intros Hn has_it. pose proof (size_listed len n Hn) as Size. unfold size_of in Size.
  assert (Test :
    forall t, 0 <= t < n -> is_word width value (Z.to_nat t, word_of (listed len n) (Z.to_nat t)) = true <-> has_it t).
  { intros t Ht. unfold is_word, word_of, has_it, used. cbn [fst snd].
    rewrite nth_listed, firstn_listed, tally_listed, andb_true_iff, !Z.eqb_eq by lia. split; now intros [<- <-]. }
  destruct (find _ _) as [[s word]|] eqn:Found.
  - apply find_some in Found as [(t & [= -> <-] & Hs%in_seq)%in_map_iff Yes]. split; [lia|].
    apply Test; [lia|]. now rewrite Nat2Z.id.
  - intros t Ht Yes%(Test t Ht). rewrite (find_none _ _ Found) in Yes; [easy|].
    apply (in_map (fun s => (s, word_of _ s))), in_seq. lia.
Qed.

(** The words of one length are consecutive, so a comparison and an index find a word's symbol. *)
Lemma tables_same count symbol len n : is_built count symbol len n -> 0 <= slack len n 15 ->
  same (tables count symbol) (symbol_of (listed len n)).
Proof.
  intros (Hn & _ & Counts & Ranked) Enough. specialize (Ranked Enough).
  enough (All : forall most l value, 0 <= l -> l + Z.of_nat most = 15 -> used len n l <= value ->
    same (walk count symbol most (l + 1) (2 * value) (2 * used len n l) (shorter len n (l + 1)))
         (read_word most (words_of (listed len n)) l value)) by now apply (All 15%nat 0 0).
  induction most as [|most IH]; intros l value Hl Hmost Hvalue bits; [easy|]. cbn [walk read_word]. unfold bind.
  destruct bits as [|b bits]; [easy|]. cbn [bit]. assert (Hb : 0 <= Z.b2z b) by now destruct b.
  pose proof (find_word len n (l + 1) (2 * value + Z.b2z b) ltac:(lia)) as Found. cbv zeta in Found.
  rewrite Z.add_simpl_r in Found. rewrite (Counts (l + 1)) by lia. destruct (find _ _) as [[s word]|].
  - destruct Found as (Hs & Len & Value). pose proof (count_earlier len n _ Hs) as Earlier. rewrite Len in Earlier.
    rewrite (proj2 (Z.ltb_lt _ _)) by lia. replace (_ - 2 * used len n l) with (rank len n (Z.of_nat s)).
    + rewrite Ranked, Z.abs_eq by lia. reflexivity.
    + unfold rank. rewrite Len. lia.
  - case Z.ltb_spec; intros Compared.
    + destruct (count_onto len (l + 1) (2 * value + Z.b2z b - 2 * used len n l) n) as (t & Ht & Has); [lia|].
      destruct (Found t Ht). lia.
    + pose proof (used_step len n (l + 1) ltac:(lia) ltac:(lia)) as Step. rewrite Z.add_simpl_r in Step.
      rewrite <- Step, <- shorter_next by lia. apply IH; lia.
Qed.

Lemma symbol_has_word len n bits s rest : 0 <= n -> symbol_of (listed len n) bits = Some (s, rest) ->
  0 <= s < n /\ 0 < len s.
Proof.
  intros Hn. enough (All : forall most l value bits, 0 <= l ->
    read_word most (words_of (listed len n)) l value bits = Some (s, rest) -> 0 <= s < n /\ 0 < len s) by now apply All.
  clear bits. induction most as [|most IH]; intros l value [|b bits] Hl; try easy. cbn [read_word].
  unfold bind. cbn [bit].
  pose proof (find_word len n (l + 1) (2 * value + Z.b2z b) Hn) as Found. cbv zeta in Found.
  destruct (find _ _) as [[t word]|]; [intros [= <- _]|apply IH]; lia.
Qed.

Definition fits (count symbol : Z -> Z) (n : Z) : Z :=
  truth (each 1 16 (fun l => 0 <= count l /\ Sums.sum count 1 l + count l <= n /\
                             each 0 (count l) (fun j => 0 <= symbol (Sums.sum count 1 l + j) < n))).

Lemma built_fits count symbol len n room : is_built count symbol len n -> 0 <= slack len n 15 -> n <= room ->
  fits count symbol room > 0.
Proof.
  intros (Hn & _ & Counts & Ranked) Enough Room. apply truth_holds. intros l Hl.
  rewrite (Sums.sum_same count (Sums.count len n)), Counts by (intros; try apply Counts; lia). fold (shorter len n l).
  split; [apply count_range|]. split; [rewrite <- shorter_next by lia; pose proof (shorter_range len n (l + 1)); lia|].
  intros j (t & Ht & <- & <-)%count_onto. fold (rank len n t). rewrite Ranked; lia.
Qed.

(** ** The loops of [decode] *)

Definition symbol_at count symbol a size p : Z :=
  match tables count symbol (from a size p) with Some (s, _) => s | None => -10 end.
Definition word_end count symbol a size p : Z :=
  match tables count symbol (from a size p) with Some (_, rest) => 8 * size - size_of rest | None => 0 end.

Definition walking count symbol a size p len code first index : Z :=
  truth (1 <= len /\ first <= code <= 2 ^ len - 2 /\ index = Sums.sum count 1 len /\
         tables count symbol (from a size p) =
         walk count symbol (Z.to_nat (16 - len)) len code first index (from a size (p + len - 1))).

Lemma walk_begins count symbol a size p : walking count symbol a size p 1 0 0 0 > 0.
Proof. apply truth_holds. now rewrite Z.add_simpl_r. Qed.

Lemma walk_step count symbol n a size p len prefix code first index words ahead rest : fits count symbol n > 0 ->
  walking count symbol a size p len prefix first index > 0 -> len <= 15 -> p + len <= 8 * size -> words = count len ->
  ahead >= 0 -> 0 <= code - prefix -> code - prefix <= 1 ->
  2 * rest + code - prefix = field a (p + len - 1) (ahead + 1) ->
  0 <= words /\ index + words <= n /\ code <= 32767 /\ rest = field a (p + len) ahead /\
  (code - words < first -> symbol_at count symbol a size p = symbol (index + code - first)) /\
  (code - words < first -> 0 <= symbol (index + code - first)) /\
  (code - words < first -> symbol (index + code - first) < n) /\
  (code - words < first -> word_end count symbol a size p = p + len) /\
  (code - words >= first ->
   walking count symbol a size p (len + 1) (2 * code) (2 * (first + words)) (index + words) > 0).
Proof.
  intros Fits%truth_holds (Hlen & Hprefix & Hindex & Walk)%truth_holds Hmost Hp -> Hahead Low High Buffer.
  rewrite field_step, Z.sub_add in Buffer by lia. destruct (Fits len ltac:(lia)) as (Hwords & Room & Entries).
  assert (Code : prefix + Z.b2z (is_set a (p + len - 1)) = code) by (destruct (is_set _ _); cbn [Z.b2z] in *; lia).
  replace (Z.to_nat (16 - len)) with (S (Z.to_nat (16 - (len + 1)))) in Walk by lia. cbn [walk] in Walk.
  unfold bind in Walk.
  rewrite reads_bit, Z.sub_add, (proj2 (Z.leb_le _ _) Hp), Code in Walk. pose proof (Z.pow_le_mono_r 2 len 15) as Power.
  do 4 (split; [lia|]). unfold symbol_at, word_end. destruct (Z.ltb_spec (code - count len) first) as [Hit|Miss].
  - specialize (Entries (code - first) ltac:(lia)). cbv beta in Entries. rewrite <- Hindex, Z.add_sub_assoc in Entries.
    rewrite Walk. cbn [give]. rewrite size_from by easy. clear Power Buffer Code Walk. repeat split; lia.
  - do 4 (split; [lia|]). intros _. apply truth_holds.
    rewrite Z.pow_add_r, Sums.sum_last, Z.add_assoc, !Z.add_simpl_r by lia.
    repeat split; (exact Walk || lia).
Qed.

Lemma walk_fails count symbol a size p len code first index : walking count symbol a size p len code first index > 0 ->
  (len > 15 -> symbol_at count symbol a size p = -10) /\ (p + len > 8 * size -> symbol_at count symbol a size p = -10).
Proof.
  intros (_ & _ & _ & Walk)%truth_holds. unfold symbol_at. rewrite Walk. split; intros Over.
  - now replace (Z.to_nat (16 - len)) with O by lia.
  - unfold from. rewrite span_empty by lia. now destruct (Z.to_nat _).
Qed.

Lemma bits_left first have i len rest : rest = have - len - 8 * ((have - len) / 8) ->
  0 <= 8 * (i - first) + have - len -> 8 * (i - first) + have - len <= 7 -> rest = 8 * (i - first) + have - len.
Proof. Z.div_mod_to_equations. lia. Qed.

Lemma follows_symbol {a size count symbol next n p} : follows a size (bind (tables count symbol) next) n p ->
  (symbol_at count symbol a size p < 0 -> fails a size > 0) /\
  (symbol_at count symbol a size p >= 0 ->
   follows a size (next (symbol_at count symbol a size p)) n (word_end count symbol a size p)).
Proof.
  intros Follows.
  assert (Ends : forall s rest most len code first index p,
    walk count symbol most len code first index (from a size p) = Some (s, rest) ->
                 exists q, 0 <= s /\ p <= q <= 8 * size /\ rest = from a size q).
  { intros s rest. induction most as [|most IH]; intros len code first index q; [easy|]. cbn [walk]. unfold bind.
    rewrite reads_bit. case Z.leb_spec; [|easy]. intros Hq. destruct (_ <? _).
    - intros [= <- <-]. exists (q + 1). repeat split; lia.
    - intros (last & Hs & Hlast & ->)%IH. exists last. repeat split; lia. }
  unfold symbol_at, word_end. destruct (tables count symbol (from a size p)) as [[s rest]|] eqn:Read.
  - destruct (Ends _ _ _ _ _ _ _ _ Read) as (q & Hs & Hq & ->). split; [lia|]. intros _.
    rewrite size_from by lia. replace (8 * size - _) with q by lia. apply (follows_read s q Follows); try lia.
    unfold reads. now rewrite (proj2 (Z.leb_le _ _)) by lia.
  - split; [|lia]. intros _. apply (follows_fail Follows). unfold bind. now rewrite Read.
Qed.

(** * Literals and copies *)

Definition has_rows (table : list (nat * Z)) (n : Z) (least extra : Z -> Z) : Prop :=
  each 0 n (fun k => 0 <= extra k /\ match nth_error table (Z.to_nat k) with
                                     | Some row => (Z.of_nat (fst row) =? extra k) && (snd row =? least k)
                                     | None => false
                                     end = true).

Definition standard lens lext dists dext : Z :=
  truth (has_rows length_rows 29 lens lext /\ has_rows distance_rows 30 dists dext).

Ltac by_computation := refine (each_computed _ _ _ _); vm_compute; reflexivity.

Lemma standard_rows lens lext dists dext :
  (forall k, 0 <= k -> k < 8 -> lext k = 0) -> (forall k, 0 <= k -> k < 8 -> lens k = k + 3) ->
  (forall k, 8 <= k -> k < 28 -> lext k = k / 4 - 1) ->
  (forall k, 8 <= k -> k < 28 -> lens k = 3 + Z.shiftl (4 + (k - 4 * (k / 4))) (lext k)) ->
  lext 28 = 0 -> lens 28 = 258 ->
  (forall k, 0 <= k -> k < 4 -> dext k = 0) -> (forall k, 0 <= k -> k < 4 -> dists k = k + 1) ->
  (forall k, 4 <= k -> k < 30 -> dext k = k / 2 - 1) ->
  (forall k, 4 <= k -> k < 30 -> dists k = 1 + Z.shiftl (2 + (k - 2 * (k / 2))) (dext k)) ->
  standard lens lext dists dext > 0.
Proof.
  intros ShortBits Short LongBits Long LastBits Last NearBits Near FarBits Far. apply truth_holds.
  split; intros k Hk; rewrite <- Z.leb_le, <- andb_true_iff.
  - destruct (Z_lt_dec k 8), (Z_lt_dec k 28); [|lia| |].
    + rewrite Short, ShortBits by lia. assert (Row : 0 <= k < 8) by lia. clear - Row. revert k Row. by_computation.
    + rewrite Long, LongBits by lia. assert (Row : 8 <= k < 28) by lia. clear - Row. revert k Row. by_computation.
    + replace k with 28 by lia. now rewrite Last, LastBits.
  - destruct (Z_lt_dec k 4).
    + rewrite Near, NearBits by lia. assert (Row : 0 <= k < 4) by lia. clear - Row. revert k Row. by_computation.
    + rewrite Far, FarBits by lia. assert (Row : 4 <= k < 30) by lia. clear - Row. revert k Row. by_computation.
Qed.

Lemma follows_row {a size table count least extra} row {next n p} :
  follows a size (bind (by_row table row) next) n p -> has_rows table count least extra -> 0 <= row < count ->
  (p + extra row > 8 * size -> fails a size > 0) /\
  (p + extra row <= 8 * size -> follows a size (next (least row + field a p (extra row))) n (p + extra row)) /\
  In (Z.to_nat (extra row), least row) table /\ 0 <= field a p (extra row) < 2 ^ Z.of_nat (Z.to_nat (extra row)).
Proof.
  intros Follows Rows [Hextra Row]%Rows. unfold by_row in Follows.
  destruct (nth_error _ _) as [[bits base]|] eqn:Found; [|easy]. apply nth_error_In in Found.
  apply andb_true_iff in Row as [Bits%Z.eqb_eq Base%Z.eqb_eq]. cbn [fst snd] in *.
  replace bits with (Z.to_nat (extra row)) in * by lia. subst base.
  apply follows_number in Follows as [Short Follows]; [|easy]. rewrite Bits. auto using field_range.
Qed.

Lemma rows_range : Forall (fun row => 0 <= snd row /\ snd row + 2 ^ Z.of_nat (fst row) <= 259) length_rows /\
                   Forall (fun row => 1 <= snd row) distance_rows.
Proof. split; repeat apply Forall_cons; easy. Qed.

Section Codes.
  Context (a : Z -> Z) (size final n p : Z) (lc ls dc ds : Z -> Z).

  Definition in_block : reader (list token) := bind (coded true (tables lc ls) (tables dc ds)) (onward final).
  Definition after_piece (one : list token * bool) :=
    prefixed (fst one) (if snd one then after_block final else in_block).
  Definition after_copy (len dist : Z) := prefixed [Copy len dist] in_block.

  Definition coding : Z := truth (follows a size in_block n p).
  Definition chosen symbol : Z := truth (follows a size (bind (meaning true (tables dc ds) symbol) after_piece) n p).
  Definition measured len : Z :=
    truth (0 <= len <= 258 /\ follows a size (s <- tables dc ds ;; bind (by_row distance_rows s) (after_copy len)) n p).
  Definition reaching len row : Z :=
    truth (0 <= len /\ follows a size (bind (by_row distance_rows row) (after_copy len)) n p).
  Definition copying len dist : Z := truth (0 <= len /\ 1 <= dist /\ follows a size (after_copy len dist) n p).
End Codes.

Lemma first_symbol a size final n p lc ls dc ds : coding a size final n p lc ls dc ds > 0 ->
  (symbol_at lc ls a size p < 0 -> fails a size > 0) /\
  (symbol_at lc ls a size p >= 0 ->
   chosen a size final n (word_end lc ls a size p) lc ls dc ds (symbol_at lc ls a size p) > 0).
Proof.
  intros Follows%truth_holds.
  apply (follows_same (s <- tables lc ls ;; bind (meaning true (tables dc ds) s) (after_piece final lc ls dc ds)))
    in Follows.
  - apply follows_symbol in Follows as [None Some]. split; [easy|]. intros Found. now apply truth_holds, Some.
  - unfold after_piece, in_block, coded. unfold bind at 1. rewrite until_unfold by by_parts.
    set (rest := until_last _). unfold onward, prefixed, bind.
    destruct (tables lc ls _) as [[s bits]|]; [|easy].
    destruct (meaning _ _ _ _) as [[[tokens [|]] later]|]; [| |easy]; cbn [fst snd give].
    + now rewrite app_nil_r.
    + destruct (rest later) as [[more last]|]; [|easy]. cbn [give].
      destruct (after_block _ _) as [[all left]|]; [|easy].
      cbn [give]. now rewrite app_assoc.
Qed.

Lemma no_copy a size final n p lc ls dc ds symbol : chosen a size final n p lc ls dc ds symbol > 0 ->
  (symbol < 256 -> coding a size final (n + 1) p lc ls dc ds > 0) /\
  (symbol < 256 -> fails a size <= 0 -> byte a size n = symbol) /\
  (symbol = 256 -> between a size final n p > 0) /\ (symbol > 285 -> fails a size > 0).
Proof.
  intros Follows%truth_holds. unfold meaning in Follows. destruct (Z.ltb_spec symbol 256) as [Literal|Other].
  - apply (follows_literal a size (tokens := []) (r := in_block final lc ls dc ds))
      in Follows as [Follows%follows_none Byte].
    repeat split; try lia. intros _. now apply truth_holds.
  - do 2 (split; [lia|]). split.
    + intros ->. now apply truth_holds, follows_none.
    + intros Beyond. apply (follows_fail Follows). unfold by_row at 1.
      rewrite (proj2 (Z.eqb_neq symbol 256)), (proj2 (nth_error_None _ _)); [easy| |lia].
      change (length length_rows) with 29%nat. lia.
Qed.

Lemma length_bits a size final n p lc ls dc ds lens lext dists dext row :
  chosen a size final n p lc ls dc ds (row + 257) > 0 -> 0 <= row -> row < 29 -> standard lens lext dists dext > 0 ->
  (p + lext row > 8 * size -> fails a size > 0) /\
  (p + lext row <= 8 * size ->
   measured a size final n (p + lext row) lc ls dc ds (lens row + field a p (lext row)) > 0).
Proof.
  intros Follows%truth_holds Low High [Rows _]%truth_holds. unfold meaning in Follows.
  rewrite (proj2 (Z.ltb_ge (row + 257) 256)), (proj2 (Z.eqb_neq (row + 257) 256)), Z.add_simpl_r in Follows by lia.
  destruct (follows_row row (follows_assoc _ _ Follows) Rows (conj Low High)) as (Short & Long & Row & Extra).
  split; [easy|]. intros Fits%Long. apply (proj1 (Forall_forall _ _) (proj1 rows_range)) in Row. cbn [fst snd] in Row.
  apply truth_holds. split; [lia|]. now do 2 apply follows_assoc in Fits.
Qed.

Lemma second_symbol a size final n p lc ls dc ds len : measured a size final n p lc ls dc ds len > 0 ->
  len <= 258 /\ (symbol_at dc ds a size p < 0 -> fails a size > 0) /\
  (symbol_at dc ds a size p >= 0 ->
   reaching a size final n (word_end dc ds a size p) lc ls dc ds len (symbol_at dc ds a size p) > 0).
Proof.
  intros [Hlen [None Some]%follows_symbol]%truth_holds. repeat split; try easy. intros Found%Some.
  now apply truth_holds.
Qed.

Lemma distance_bits a size final n p lc ls dc ds lens lext dists dext len row :
  reaching a size final n p lc ls dc ds len row > 0 -> 0 <= row -> row < 30 -> standard lens lext dists dext > 0 ->
  (p + dext row > 8 * size -> fails a size > 0) /\
  (p + dext row <= 8 * size ->
   copying a size final n (p + dext row) lc ls dc ds len (dists row + field a p (dext row)) > 0).
Proof.
  intros [Hlen Follows]%truth_holds Low High [_ Rows]%truth_holds.
  destruct (follows_row row Follows Rows (conj Low High)) as (Short & Long & Row & Extra).
  split; [easy|]. intros Fits%Long. apply (proj1 (Forall_forall _ _) (proj2 rows_range)) in Row. cbn [snd] in Row.
  apply truth_holds. now do 2 (split; [lia|]).
Qed.

Lemma copy_bytes a size final n p lc ls dc ds len dist : copying a size final n p lc ls dc ds len dist > 0 ->
  (dist > n -> fails a size > 0) /\ (dist <= n -> coding a size final (n + len) p lc ls dc ds > 0) /\
  (forall k, dist <= n -> n <= k -> k < n + len -> fails a size <= 0 -> byte a size k = byte a size (k - dist)).
Proof.
  intros (Hlen & Hdist & Follows)%truth_holds.
  pose proof (follows_copy a size len Hlen n Follows) as Copied. repeat split.
  - apply (follows_far _ _ Follows).
  - intros Near. now apply truth_holds, Copied.
  - intros k Near From Until Valid. now apply Copied.
Qed.

Lemma coding_begins a size final n p lc ls dc ds literals distances :
  follows a size (bind (coded true literals distances) (onward final)) n p ->
  same (tables lc ls) literals -> same (distance_of (tables dc ds)) (distance_of distances) ->
  coding a size final n p lc ls dc ds > 0.
Proof.
  intros Follows Literals Distances. apply truth_holds, (follows_same _ Follows). symmetry.
  apply bind_same; [|easy]. apply coded_same; auto with takes.
Qed.

(** * Fixed codes

    puff leaves out the two words for distances that must not occur. *)

Definition fixed_length (k : Z) : Z := if k <? 144 then 8 else if k <? 256 then 9 else if k <? 280 then 7 else 8.
Definition literal_tables count symbol : Z := built count symbol fixed_length 288.
Definition distance_tables count symbol : Z := built count symbol (fun _ => 5) 30.

Lemma literals_built count symbol len :
  (forall k, 0 <= k -> k < 144 -> len k = 8) -> (forall k, 144 <= k -> k < 256 -> len k = 9) ->
  (forall k, 256 <= k -> k < 280 -> len k = 7) -> (forall k, 280 <= k -> k < 288 -> len k = 8) ->
  built count symbol len 288 > 0 -> literal_tables count symbol > 0.
Proof.
  intros First Second Third Fourth Built%truth_holds. apply truth_holds. revert Built. apply built_ext.
  intros k [Low High]. unfold fixed_length. repeat case Z.ltb_spec; auto.
Qed.

Lemma distances_built count symbol len : (forall k, 0 <= k -> k < 30 -> len k = 5) ->
  built count symbol len 30 > 0 -> distance_tables count symbol > 0.
Proof. intros Five Built%truth_holds. apply truth_holds. revert Built. apply built_ext. intros k []. auto. Qed.

Lemma fewer_distances : same (distance_of (symbol_of (listed (fun _ => 5) 30))) (distance_of fixed_distances).
Proof.
  assert (Never : forall most width value bits, 5 <= width ->
    read_word most (words_of (listed (fun _ => 5) 30)) width value bits = None).
  { induction most as [|most IH]; intros width value [|b bits] Hwidth; try easy. cbn [read_word].
    unfold bind. cbn [bit].
    pose proof (find_word (fun _ => 5) 30 (width + 1) (2 * value + Z.b2z b) ltac:(easy)) as Found.
    cbv beta zeta in Found.
    destruct (find _ _) as [[s word]|]; [|apply IH]; lia. }
  intros bits. unfold distance_of, fixed_distances, symbol_of, bind.
  fold (words_of (listed (fun _ => 5) 30)) (words_of (repeat 5 32)).
  revert Never. set (few := words_of _). set (all := words_of _). vm_compute in few, all. intros Never.
  do 5 (destruct bits as [|[|] bits]; [reflexivity|..]); try reflexivity.
  - change (read_word 15 few 0 0 _) with (read_word 10 few 5 31 bits). now rewrite Never.
  - change (read_word 15 few 0 0 _) with (read_word 10 few 5 30 bits). now rewrite Never.
Qed.

Lemma fixed_codes a size final n p lc ls dc ds :
  entering a size final n p 1 > 0 -> literal_tables lc ls > 0 -> distance_tables dc ds > 0 ->
  coding a size final n p lc ls dc ds > 0 /\ fits lc ls 288 > 0 /\ fits dc ds 30 > 0.
Proof.
  intros Follows%truth_holds Literals%truth_holds Distances%truth_holds.
  assert (Full : 0 <= slack fixed_length 288 15) by now vm_compute.
  assert (Spare : 0 <= slack (fun _ => 5) 30 15) by now vm_compute.
  split; [|split; [now apply (built_fits _ _ _ _ _ Literals)|now apply (built_fits _ _ _ _ _ Distances)]].
  apply (coding_begins _ _ _ _ _ _ _ _ _ fixed_literals fixed_distances Follows).
  - unfold fixed_literals. replace (repeat 8 144 ++ _) with (listed fixed_length 288) by now vm_compute.
    now apply tables_same.
  - intros bits. rewrite <- fewer_distances. apply bind_same; [now apply tables_same|easy].
Qed.

(** * Dynamic codes *)

(** ** Which lengths make a code *)

(** Unfolded 15 times, this would grow exponentially. *)
Opaque taken.

Definition usable len n : Z := truth (is_code true true (listed len n) = true).

Lemma is_code_slack may_be_tiny len n : is_code true may_be_tiny (listed len n) = true <-> slack len n 15 = 0 \/
  0 < slack len n 15 /\ may_be_tiny = true /\ forallb (fun width => width <=? 1) (listed len n) = true.
Proof.
  unfold is_code, slack, used. change (Z.to_nat 15) with 15%nat. generalize (taken (listed len n) 15).
  intros all. cbn [negb orb].
  rewrite orb_true_iff, !andb_true_iff, Z.eqb_eq, Z.ltb_lt. intuition lia.
Qed.

Lemma is_tiny len n : 0 <= n -> each 0 n (fun t => 0 <= len t <= 15) ->
  Sums.count len n 0 + Sums.count len n 1 <= n /\
  (forallb (fun width => width <=? 1) (listed len n) = true <-> Sums.count len n 0 + Sums.count len n 1 = n).
Proof.
  revert n. refine (natlike_ind _ _ _); [easy|]. intros n Hn IH Range.
  destruct IH as [Most IH]; [intros t Ht; apply Range; lia|]. specialize (Range n ltac:(lia)). cbv beta in Range.
  rewrite <- Z.add_1_r, !(Sums.count_last len (n + 1)), Z.add_simpl_r, listed_snoc, forallb_app by lia. cbn [forallb].
  rewrite andb_true_r, andb_true_iff, IH, Z.leb_le. do 2 case Z.eqb_spec; cbn [Z.b2z]; lia.
Qed.

Lemma judged_cases len n err : 0 <= n -> judged len n err > 0 ->
  Sums.count len n 0 = n /\ err = 0 /\ slack len n 15 = 32768 \/ err < 0 /\ slack len n 15 < 0 \/
  0 <= err /\ err = slack len n 15.
Proof.
  intros Hn Judged%truth_holds. pose proof (Sums.count_step len n 0) as (_ & _ & _ & _ & Most).
  pose proof (fun All => used_empty len n Hn All 15) as Empty. unfold slack in *. lia.
Qed.

Lemma assess count symbol len n err : built count symbol len n > 0 -> judged len n err > 0 ->
  (err < 0 -> usable len n <= 0) /\ (err > 0 -> n <> count 0 + count 1 -> usable len n <= 0) /\
  (err = 0 -> usable len n > 0) /\ (err > 0 -> n = count 0 + count 1 -> usable len n > 0).
Proof.
  intros (Hn & Range & Counts & _)%truth_holds Cases%judged_cases; [|lia]. rewrite (Counts 0), (Counts 1) by easy.
  destruct (is_tiny len n ltac:(lia) Range) as [Most Tiny]. pose proof (count_range len n 1) as Ones.
  assert (Usable : usable len n > 0 <->
    slack len n 15 = 0 \/ 0 < slack len n 15 /\ Sums.count len n 0 + Sums.count len n 1 = n).
  { etransitivity; [apply truth_holds|]. rewrite is_code_slack, Tiny. clear. tauto. }
  clear Tiny. lia.
Qed.

(** ** The third code *)

Definition is_order (order : Z -> Z) : Z := truth (each 0 19 (fun j => order j = nth (Z.to_nat j) sending_order 0)).
Definition sent a start j : Z := if j <? field a (start + 10) 4 + 4 then field a (start + 14 + 3 * j) 3 else 0.

Lemma order_rows a : a 0 = 16 -> a 1 = 17 -> a 2 = 18 -> a 3 = 0 -> a 4 = 8 -> a 5 = 7 -> a 6 = 9 -> a 7 = 6 ->
  a 8 = 10 -> a 9 = 5 -> a 10 = 11 -> a 11 = 4 -> a 12 = 12 -> a 13 = 3 -> a 14 = 13 -> a 15 = 2 -> a 16 = 14 ->
  a 17 = 1 -> a 18 = 15 ->
  is_order a > 0.
Proof.
  intros. apply truth_holds. intros j Hj. rewrite <- (nth_listed a 19) by easy. f_equal. vm_compute.
  repeat (f_equal; [assumption|]). now f_equal.
Qed.

Definition place (s : Z) : Z := Z.of_nat (place_in sending_order s).

Lemma order_place order k : is_order order > 0 -> 0 <= k < 19 ->
  place (order k) = k /\ 0 <= place k < 19 /\ order (place k) = k.
Proof.
  intros Order%truth_holds Hk.
  assert (Table : (place (nth (Z.to_nat k) sending_order 0) =? k) && (place k <? 19) &&
    (nth (Z.to_nat (place k)) sending_order 0 =? k) = true).
  { revert k Hk. refine (each_computed _ 0 19 _). now vm_compute. }
  rewrite !andb_true_iff, !Z.eqb_eq, Z.ltb_lt in Table. assert (0 <= place k) by apply Nat2Z.is_nonneg.
  rewrite !Order; lia.
Qed.

Lemma next_sent a start order ncode index : is_order order > 0 -> ncode = field a (start + 10) 4 + 4 -> 0 <= index ->
  index < 19 ->
  (index < ncode -> sent a start index = field a (start + 14 + 3 * index) 3) /\
  (index >= ncode -> sent a start index = 0) /\ (forall j, 0 <= j -> j < index -> order j <> order index).
Proof.
  intros Order -> Low High. unfold sent. do 2 (split; [case Z.ltb_spec; lia|]). intros j From Until Same.
  destruct (order_place order j Order) as [One _], (order_place order index Order) as [Other _]; try lia.
  rewrite Same in One. lia.
Qed.

Lemma dynamic_cases a size final n start : entering a size final n start 2 > 0 ->
  let ncode := field a (start + 10) 4 + 4 in
  let is_whole := start + 14 + 3 * ncode <= 8 * size /\ field a start 5 <= 29 /\ field a (start + 5) 5 <= 29 in
  (~ is_whole -> fails a size > 0) /\
  (is_whole -> follows a size (bind (with_third_code true (field a start 5 + 257) (field a (start + 5) 5 + 1)
                                       (by_symbol (listed (fun j => field a (start + 14 + 3 * j) 3) ncode)))
                                       (onward final))
                 n (start + 14 + 3 * ncode)).
Proof.
  intros Follows%truth_holds ncode is_whole. subst is_whole.
  assert (Hncode : 4 <= ncode) by (pose proof (field_range a (start + 10) 4); lia).
  apply (follows_number 5) in Follows as [Short Follows]; [|easy].
  destruct (Z_le_gt_dec (start + 5) (8 * size)) as [Fits%Follows|]; [clear Follows Short|split; intros; [auto|lia]].
  apply (follows_number 5) in Fits as [Short Follows]; [|easy]. replace (start + 5 + 5) with (start + 10) in * by lia.
  destruct (Z_le_gt_dec (start + 10) (8 * size)) as [Fits%Follows|]; [clear Follows Short|split; intros; [auto|lia]].
  apply (follows_number 4) in Fits as [Short Follows]; [|easy]. replace (start + 10 + 4) with (start + 14) in * by lia.
  destruct (Z_le_gt_dec (start + 14) (8 * size)) as [Head|];
    [specialize (Follows Head); clear Short|split; intros; [auto|lia]].
  apply follows_test in Follows as [Many Few]. cbn [negb orb] in *. destruct (_ && _) eqn:Test.
  - rewrite andb_true_iff, !Z.leb_le in Test. pose proof (follows_assoc _ _ (Few eq_refl)) as Follows. clear Many Few.
    eapply follows_read in Follows as [Short Follows]; [|apply (reads_several a size 3 _ ncode); lia|lia].
    split; intros Whole; [apply Short|apply Follows]; lia.
  - rewrite andb_false_iff, !Z.leb_gt in Test. split; intros Whole; [auto|lia].
Qed.

Lemma dynamic_faults a size final n start : entering a size final n start 2 > 0 ->
  (start + 14 > 8 * size -> fails a size > 0) /\ (field a start 5 > 29 -> fails a size > 0) /\
  (field a (start + 5) 5 > 29 -> fails a size > 0) /\
  (start + 26 + 3 * field a (start + 10) 4 > 8 * size -> fails a size > 0).
Proof.
  intros [Broken _]%dynamic_cases. pose proof (field_range a (start + 10) 4) as Range.
  repeat split; intros Fault; apply Broken; lia.
Qed.

Definition announced a size final n p nlen ndist len : Z :=
  truth (follows a size (bind (with_third_code true nlen ndist (listed len 19)) (onward final)) n p).

Lemma all_sent a size final n start p nlen ndist len order : entering a size final n start 2 > 0 ->
  p = start + 26 + 3 * field a (start + 10) 4 -> p <= 8 * size ->
  nlen = field a start 5 + 257 -> nlen <= 286 -> ndist = field a (start + 5) 5 + 1 -> ndist <= 30 ->
  is_order order > 0 -> (forall j, 0 <= j -> j < 19 -> len (order j) = sent a start j) ->
  announced a size final n p nlen ndist len > 0 /\
  (forall k, 0 <= k -> k < 19 -> 0 <= len k) /\ (forall k, 0 <= k -> k < 19 -> len k <= 15).
Proof.
  intros [_ Follows]%dynamic_cases Hp Fits -> Hnlen -> Hndist Order Received. specialize (Follows ltac:(lia)).
  assert (Sent : each 0 19 (fun k => len k = sent a start (place k))).
  { intros k Hk. destruct (order_place order k Order Hk) as (_ & Range & Back). now rewrite <- Received, Back. }
  assert (Range : each 0 19 (fun k => 0 <= len k < 2 ^ 3)).
  { intros k Hk. rewrite Sent by easy. unfold sent. destruct (_ <? _); [now apply field_range|easy]. }
  split; [|split; intros k Low High; specialize (Range k); cbv beta in Range; lia].
  apply truth_holds. replace p with (start + 14 + 3 * (field a (start + 10) 4 + 4)) by lia.
  erewrite (listed_is len 19 (by_symbol _)); [exact Follows|easy|]. intros k Hk. unfold by_symbol.
  set (pick := fun s : nat => nth _ _ 0).
  rewrite (nth_indep _ 0 (pick O)), map_nth, seq_nth by (rewrite ?map_length, ?seq_length; lia).
  unfold pick. rewrite Nat.add_0_l, Z2Nat.id, Sent by lia. unfold sent, place. case Z.ltb_spec; intros Place.
  - rewrite <- (Nat2Z.id (place_in _ _)) at 2. now rewrite nth_listed by lia.
  - rewrite nth_overflow; [easy|]. rewrite listed_span, span_length. lia.
Qed.

(** ** Lists of lengths as numbers *)

Definition digit (seen k : Z) : Z := (seen / 16 ^ k) mod 16.
Definition pack (lengths : list Z) : Z := fold_right (fun low high => low + high * 16) 0 lengths.
Definition extended seen index len times : Z := pack (listed (digit seen) index ++ repeat len (Z.to_nat times)).

Lemma digit_range seen k : 0 <= digit seen k <= 15.
Proof. unfold digit. pose proof (Z.mod_pos_bound (seen / 16 ^ k) 16). lia. Qed.

Lemma digit_pack lengths : Forall (fun len => 0 <= len <= 15) lengths ->
  forall k, 0 <= k -> digit (pack lengths) k = nth (Z.to_nat k) lengths 0.
Proof.
  unfold digit. induction 1 as [|low lengths Hlow _ IH]; intros k Hk; [now destruct (Z.to_nat k)|].
  change (pack (low :: lengths)) with (low + pack lengths * 16). destruct (Z.eq_dec k 0) as [->|Later].
  - rewrite Z.div_1_r, Z.mod_add by easy. apply (Z.mod_small low). lia.
  - replace k with (Z.succ (k - 1)) by lia.
    rewrite Z2Nat.inj_succ, Z.pow_succ_r, <- Z.div_div, Z.div_add, (Z.div_small low) by lia. apply IH. lia.
Qed.

(** ** Runs of lengths *)

Lemma run_grows known s bits run rest : run_of known s bits = Some (run, rest) -> 0 < size_of run.
Proof.
  assert (Number : forall width bits x rest, number width bits = Some (x, rest) -> 0 <= x).
  { clear. induction width as [|width IH]; intros bits x rest; cbn [number]; [now intros [= <- _]|].
    unfold bind. destruct bits as [|b bits]; [easy|]. cbn [bit].
    destruct (number width bits) as [[high later]|] eqn:Read; [|easy].
    apply IH in Read. intros Given. replace x with (Z.b2z b + 2 * high) by (unfold give in Given; congruence).
    destruct b; cbn [Z.b2z]; lia. }
  assert (Repeated : forall (width : Z) extra least, 0 < least ->
    (more <- number extra ;; give (repeat width (Z.to_nat (least + more)))) bits = Some (run, rest) -> 0 < size_of run).
  { intros width extra least Hleast. unfold bind. destruct (number extra bits) as [[more later]|] eqn:Read; [|easy].
    apply Number in Read. intros [= <- _]. unfold size_of. rewrite repeat_length. lia. }
  unfold run_of. destruct (s <? 16); [now intros [= <- _]|].
  destruct (s =? 16), (0 <? size_of known), (s =? 17); now try apply Repeated.
Qed.

Lemma lengths_same symbols other total : same symbols other -> forall most more known,
  total - size_of known <= Z.of_nat most -> total - size_of known <= Z.of_nat more ->
  same (read_lengths most symbols total known) (read_lengths more other total known).
Proof.
  intros Same. induction most as [|most IH]; intros [|more] known Hmost Hmore; cbn [read_lengths];
    case Z.leb_spec; intros Missing; try lia; try easy.
  apply bind_same; [easy|]. intros s bits. unfold bind.
  destruct (run_of known s bits) as [[run rest]|] eqn:Read; [|easy].
  apply run_grows in Read. apply IH; rewrite size_app; lia.
Qed.

Section Runs.
  Context (a : Z -> Z) (size final n p nlen ndist : Z) (lc ls : Z -> Z).

  Definition after_lengths (lengths : list Z) : reader (list token) :=
    bind (with_codes true (firstn (Z.to_nat nlen) lengths) (skipn (Z.to_nat nlen) lengths)) (onward final).
  Definition in_lengths (known : list Z) : reader (list token) :=
    bind (read_lengths (Z.to_nat (nlen + ndist)) (tables lc ls) (nlen + ndist) known) after_lengths.

  Context (seen index : Z).
  Let known := listed (digit seen) index.

  Definition listing : Z := truth (follows a size (in_lengths known) n p).
  Definition running symbol : Z := truth (follows a size (run <- run_of known symbol ;; in_lengths (known ++ run)) n p).
  Definition repeating len times : Z :=
    truth (0 <= len <= 15 /\ follows a size (in_lengths (known ++ repeat len (Z.to_nat times))) n p).
End Runs.

Lemma third_code a size final n p nlen ndist lc ls len err : announced a size final n p nlen ndist len > 0 ->
  nlen + ndist > 0 -> built lc ls len 19 > 0 -> judged len 19 err > 0 ->
  (err <> 0 -> fails a size > 0) /\ (err = 0 -> listing a size final n p nlen ndist lc ls 0 0 > 0) /\
  (err = 0 -> fits lc ls 286 > 0).
Proof.
  intros Follows%truth_holds Total Built%truth_holds Cases%judged_cases; [|easy].
  assert (Code : is_code true false (listed len 19) = (slack len 19 15 =? 0)).
  { apply eq_true_iff_eq. rewrite is_code_slack, Z.eqb_eq. clear. intuition easy. }
  unfold with_third_code in Follows. rewrite Code in Follows. clear Code. repeat split; intros Herr.
  - apply (follows_fail Follows). now rewrite (proj2 (Z.eqb_neq _ _)) by lia.
  - pose proof (tables_same _ _ _ _ Built ltac:(lia)) as Same. apply truth_holds, (follows_same _ Follows).
    unfold in_lengths, after_lengths. change (listed (digit 0) 0) with (@nil Z). unfold bind at 3.
    rewrite (lengths_same _ _ _ Same _ (Z.to_nat (nlen + ndist))) by (cbn; lia). case Z.eqb_spec; intros Full.
    + unfold bind. now destruct (read_lengths _ _ _ _ _) as [[lengths rest]|].
    + (* A code without words gives no symbol. *)
      replace (Z.to_nat (nlen + ndist)) with (S (Z.to_nat (nlen + ndist - 1))) by lia. cbn [read_lengths].
      rewrite (proj2 (Z.leb_gt _ _)) by (cbn; lia). unfold bind.
      destruct (symbol_of _ _) as [[s rest]|] eqn:Read; [|easy].
      apply symbol_has_word in Read as [Hs Word]; [|easy]. rewrite (count_all len 19 0) in Word; lia.
  - apply (built_fits _ _ _ _ _ Built); lia.
Qed.

Lemma run_symbol a size final n p nlen ndist lc ls seen index :
  listing a size final n p nlen ndist lc ls seen index > 0 -> 0 <= index -> index < nlen + ndist ->
  (symbol_at lc ls a size p < 0 -> fails a size > 0) /\
  (symbol_at lc ls a size p >= 0 ->
   running a size final n (word_end lc ls a size p) nlen ndist lc ls seen index (symbol_at lc ls a size p) > 0).
Proof.
  intros Follows%truth_holds Low High. set (known := listed (digit seen) index) in *.
  assert (Size : size_of known = index) by now apply size_listed.
  apply (follows_same (s <- tables lc ls ;; run <- run_of known s ;; in_lengths final nlen ndist lc ls (known ++ run)))
    in Follows.
  - apply follows_symbol in Follows as [None Some]. split; [easy|]. intros Found. now apply truth_holds, Some.
  - unfold in_lengths. unfold bind at 1.
    rewrite (lengths_same _ _ _ (fun _ => eq_refl) _ (S (Z.to_nat (nlen + ndist)))) by lia. cbn [read_lengths].
    rewrite (proj2 (Z.leb_gt _ _)) by lia. unfold bind. destruct (tables lc ls _) as [[s rest]|]; [|easy].
    now destruct (run_of _ _ _) as [[run later]|].
Qed.

Lemma no_run a size final n p nlen ndist lc ls seen index symbol :
  running a size final n p nlen ndist lc ls seen index symbol > 0 -> symbol >= 0 ->
  (symbol < 16 -> repeating a size final n p nlen ndist lc ls seen index symbol 1 > 0) /\
  (symbol = 16 -> index = 0 -> fails a size > 0).
Proof.
  intros Follows%truth_holds Hsymbol. split.
  - intros Plain. apply truth_holds. split; [lia|]. unfold run_of in Follows.
    rewrite (proj2 (Z.ltb_lt _ _) Plain) in Follows. exact Follows.
  - intros -> ->. now apply (follows_fail Follows).
Qed.

Lemma run_bits a size final n p nlen ndist lc ls seen index symbol len extra least :
  running a size final n p nlen ndist lc ls seen index symbol > 0 -> symbol >= 16 -> index >= 0 ->
  (symbol = 16 -> index > 0) -> (symbol = 16 -> len = digit seen (index - 1)) -> (symbol = 16 -> extra = 2) ->
  (symbol = 16 -> least = 3) -> (symbol = 17 -> len = 0) -> (symbol = 17 -> extra = 3) -> (symbol = 17 -> least = 3) ->
  (symbol > 17 -> len = 0) -> (symbol > 17 -> extra = 7) -> (symbol > 17 -> least = 11) ->
  (p + extra > 8 * size -> fails a size > 0) /\
  (p + extra <= 8 * size ->
   repeating a size final n (p + extra) nlen ndist lc ls seen index len (least + field a p extra) > 0).
Proof.
  intros Follows%truth_holds Hsymbol Hindex Earlier Len16 Extra16 Least16 Len17 Extra17 Least17 Len18 Extra18 Least18.
  assert (Run : run_of (listed (digit seen) index) symbol = more <- number (Z.to_nat extra) ;;
    give (repeat len (Z.to_nat (least + more)))).
  { unfold run_of. rewrite (proj2 (Z.ltb_ge symbol 16)) by (clear - Hsymbol; lia). case Z.eqb_spec; [|case Z.eqb_spec].
    - intros Is16. rewrite Len16, Extra16, Least16 by easy. specialize (Earlier Is16). clear - Earlier.
      rewrite size_listed, (proj2 (Z.ltb_lt _ _)) by lia.
      replace (listed _ index) with (listed (digit seen) (index - 1 + 1)) by now rewrite Z.sub_add.
      now rewrite listed_snoc, last_last by lia.
    - intros Is17 _. now rewrite Len17, Extra17, Least17.
    - intros Not17 Not16. now rewrite Len18, Extra18, Least18 by (clear - Hsymbol Not16 Not17; lia). }
  pose proof (digit_range seen (index - 1)) as Range. assert (Small : 0 <= len <= 15 /\ 0 <= extra) by lia.
  rewrite Run in Follows. apply follows_number in Follows as [Short Follows]; [|easy].
  split; [easy|]. intros Fits%Follows. now apply truth_holds.
Qed.

Lemma run_ends a size final n p nlen ndist lc ls seen index len times more :
  repeating a size final n p nlen ndist lc ls seen index len times > 0 -> index >= 0 -> times >= 0 ->
  more = extended seen index len times ->
  (index + times > nlen + ndist -> fails a size > 0) /\
  listing a size final n p nlen ndist lc ls more (index + times) > 0 /\
  (forall k, 0 <= k -> k < index -> digit more k = digit seen k) /\
  (forall k, index <= k -> k < index + times -> digit more k = len).
Proof.
  intros [Hlen Follows]%truth_holds Hindex Htimes ->. unfold extended. set (known := _ ++ _) in *.
  pose proof (size_listed (digit seen) index ltac:(lia)) as Before.
  assert (Size : size_of known = index + times)
    by (unfold known; rewrite size_app, Before; unfold size_of; rewrite repeat_length; lia).
  assert (Digits : forall k, 0 <= k -> digit (pack known) k = nth (Z.to_nat k) known 0).
  { apply digit_pack, Forall_app. split; [|now apply Forall_forall; intros x ->%repeat_spec].
    rewrite listed_span. apply Forall_span. intros k _. apply digit_range. }
  repeat split.
  - intros Over. apply (follows_fail Follows). unfold in_lengths.
    destruct (Z.to_nat (nlen + ndist)); cbn [read_lengths]; now rewrite (proj2 (Z.leb_le _ _)), (proj2 (Z.eqb_neq _ _))
      by lia.
  - apply truth_holds. rewrite (listed_is _ _ known); [easy..|]. intros k Hk. now apply Digits.
  - intros k Low High. rewrite Digits by easy. unfold known, size_of in *. now rewrite app_nth1, nth_listed by lia.
  - intros k Low High. rewrite Digits by lia. unfold known, size_of in *. rewrite app_nth2 by lia.
    apply (repeat_spec (Z.to_nat times)), nth_In. rewrite repeat_length. lia.
Qed.

(** ** The two codes *)

Definition described a size final n p nlen ndist literals distances : Z :=
  truth (follows a size (bind (with_codes true (listed literals nlen) (listed distances ndist)) (onward final)) n p).

(** A block cannot end if the symbol 256 has no word. *)
Lemma endless len n distances bits : 0 <= n -> len 256 = 0 ->
  coded true (symbol_of (listed len n)) distances bits = None.
Proof.
  intros Hn NoEnd. unfold coded, until_last. generalize (S (length bits)) as most. intros most. revert bits.
  induction most as [|most IH]; intros bits; [easy|]. cbn [pieces]. set (later := pieces most _) in *. unfold bind.
  destruct (symbol_of _ bits) as [[s rest]|] eqn:Read; [|easy]. apply symbol_has_word in Read as [_ Word]; [|easy].
  unfold meaning. destruct (s <? 256); [cbn [give snd]; now rewrite IH|]. destruct (Z.eqb_spec s 256) as [->|_]; [lia|].
  cbn [orb]. unfold bind. destruct (by_row _ _ _) as [[count middle]|]; [|easy].
  destruct (distance_of _ _) as [[distance last]|]; [|easy]. cbn [give snd]. now rewrite IH.
Qed.

Lemma all_runs a size final n p nlen ndist lc ls seen literals distances :
  listing a size final n p nlen ndist lc ls seen (nlen + ndist) > 0 -> nlen >= 0 -> ndist >= 0 ->
  (forall k, 0 <= k -> k < nlen -> literals k = digit seen (0 + k)) ->
  (forall k, 0 <= k -> k < ndist -> distances k = digit seen (nlen + k)) ->
  described a size final n p nlen ndist literals distances > 0 /\
  (forall k, 0 <= k -> k < nlen -> 0 <= literals k) /\ (forall k, 0 <= k -> k < nlen -> literals k <= 15) /\
  (forall k, 0 <= k -> k < ndist -> 0 <= distances k) /\ (forall k, 0 <= k -> k < ndist -> distances k <= 15) /\
  (literals 256 = 0 -> fails a size > 0) /\ (usable literals nlen <= 0 -> fails a size > 0) /\
  (usable distances ndist <= 0 -> fails a size > 0).
Proof.
  intros Follows%truth_holds Hnlen Hndist Literals Distances.
  apply (follows_same (bind (with_codes true (listed literals nlen) (listed distances ndist)) (onward final)))
    in Follows; cycle 1.
  { rewrite <- (span_listed (digit seen) literals 0), <- (span_listed (digit seen) distances nlen)
      by (try intros k []; auto; lia).
    destruct (cut_span (digit seen) 0 nlen (nlen + ndist)) as [First Second]; [lia|].
    rewrite Z.sub_0_r in First, Second.
    rewrite Z.add_0_l, <- First, <- Second, <- listed_span. unfold in_lengths.
    destruct (Z.to_nat (nlen + ndist)); cbn [read_lengths]; now rewrite size_listed, Z.leb_refl, Z.eqb_refl by lia. }
  split; [now apply truth_holds|]. do 2 (split; [intros k Low High; rewrite Literals by easy; apply digit_range|]).
  do 2 (split; [intros k Low High; rewrite Distances by easy; apply digit_range|]).
  apply follows_test in Follows as [Bad Good].
  repeat split.
  - intros NoEnd. destruct (_ && _); [|auto]. apply (follows_fail (Good eq_refl)). unfold bind at 1.
    now rewrite endless by lia.
  - intros Unusable%truth_fails%not_true_is_false. apply Bad. now rewrite Unusable.
  - intros Unusable%truth_fails%not_true_is_false. apply Bad. now rewrite Unusable, andb_false_r.
Qed.

Lemma dynamic_codes a size final n p nlen ndist literals distances lc ls dc ds :
  described a size final n p nlen ndist literals distances > 0 -> nlen <= 286 -> ndist <= 30 ->
  built lc ls literals nlen > 0 -> usable literals nlen > 0 -> built dc ds distances ndist > 0 ->
  usable distances ndist > 0 ->
  coding a size final n p lc ls dc ds > 0 /\ fits lc ls 286 > 0 /\ fits dc ds 30 > 0.
Proof.
  intros Follows%truth_holds Hnlen Hndist Literals%truth_holds First%truth_holds.
  intros Distances%truth_holds Second%truth_holds.
  unfold with_codes in Follows. rewrite First, Second in Follows. apply is_code_slack in First, Second.
  assert (Enough : 0 <= slack literals nlen 15 /\ 0 <= slack distances ndist 15) by lia.
  split; [|split; [now apply (built_fits _ _ _ _ _ Literals)|now apply (built_fits _ _ _ _ _ Distances)]].
  apply (coding_begins _ _ _ _ _ _ _ _ _ _ _ Follows); [|apply bind_same; [|easy]]; now apply tables_same.
Qed.

(** * The wrapper *)

Definition low_sum data n : Z := fst (fold_left add_byte (listed data n) (1, 0)).
Definition high_sum data n : Z := snd (fold_left add_byte (listed data n) (1, 0)).
Definition headed (input : Z -> Z) : Z := truth (is_header (input 0) (input 1) = true).

Lemma sums_begin data : low_sum data 0 = 1 /\ high_sum data 0 = 0.
Proof. easy. Qed.

Lemma sums_step data n low high fresh : n >= 0 -> low = low_sum data n -> high = high_sum data n -> fresh = data n ->
  0 <= low -> low < 65521 -> 0 <= high -> high < 65521 -> 0 <= fresh -> fresh <= 255 ->
  let next := low_sum data (n + 1) in
  (low + fresh < 65521 -> next = low + fresh) /\ (low + fresh >= 65521 -> next = low + fresh - 65521) /\
  (high + next < 65521 -> high_sum data (n + 1) = high + next) /\
  (high + next >= 65521 -> high_sum data (n + 1) = high + next - 65521).
Proof.
  intros Hn Low High Fresh. cbv zeta. unfold low_sum, high_sum in *. rewrite listed_snoc, fold_left_app by lia.
  cbn [fold_left add_byte fst snd]. rewrite <- Low, <- High, <- Fresh. clear. Z.div_mod_to_equations. lia.
Qed.

Lemma customary_allowed input r : decompress true input = r -> allowed specification input r = true.
Proof.
  intros <-. apply (allowed_tolerated _ _ _ as_is_customary); [now left|]. unfold as_is_customary, same_reply.
  destruct (decompress true input) as [data|]; [|easy]. now destruct (list_eq_dec _ _ _).
Qed.

Lemma too_short input size : size <= 6 -> refuses specification input size = 1.
Proof.
  intros Short. apply refuses_allowed, customary_allowed. pose proof (span_length input 0 size) as Length.
  rewrite listed_span.
  destruct (span input 0 size) as [|cmf [|flg rest]]; [easy..|]. cbn [length] in Length. unfold decompress.
  replace (length rest - 4)%nat with O by lia. now destruct (is_header cmf flg).
Qed.

Lemma decompress_parts input size a : size > 6 -> (forall k, 0 <= k -> k < size - 6 -> a k = input (k + 2)) ->
  decompress true (listed input size) =
  match is_header (input 0) (input 1), result a (size - 6) with
  | true, Some (all, rest) =>
      if (size_of rest <? 8) && (high_first (span input (size - 4) size) =? adler32 (rev all))
        then Accept (rev all) else Refuse
  | _, _ => Refuse
  end.
Proof.
  intros Long Inner. rewrite listed_span, 2 span_cons by lia. change (0 + 1 + 1) with 2. change (0 + 1) with 1.
  unfold decompress.
  rewrite span_length. replace (Z.to_nat (size - 2) - 4)%nat with (Z.to_nat (size - 4 - 2)) by lia.
  destruct (cut_span input 2 (size - 4) size) as [-> ->]; [lia|]. destruct (is_header _ _); [|easy].
  replace (size - 4) with (2 + (size - 6)) at 1 by lia.
  rewrite (span_listed input a), bits_listed by (try (intros k []; rewrite Z.add_comm; auto); lia).
  unfold result, outcome.
  destruct (blocks true _) as [[tokens rest]|]; [|easy]. destruct (expand tokens []) as [all|]; [|easy].
  now rewrite <- rev_alt.
Qed.

Lemma header input size cmf flg method window check dictionary : size > 6 -> cmf = input 0 -> flg = input 1 ->
  method = cmf - 16 * (cmf / 16) -> window = cmf / 16 -> dictionary = flg / 32 - 2 * (flg / 32 / 2) ->
  256 * cmf + flg - check - 31 * ((256 * cmf + flg - check) / 31) = 0 -> 0 <= check -> check < 31 ->
  let refused := refuses specification input size = 1 in
  (method <> 8 -> refused) /\ (window > 7 -> refused) /\ (check <> 0 -> refused) /\ (dictionary <> 0 -> refused) /\
  (method = 8 -> window <= 7 -> check = 0 -> dictionary = 0 -> headed input > 0).
Proof.
  intros Long Hcmf Hflg -> -> -> Multiple Low High refused. rewrite <- !Z.mod_eq by easy.
  replace check with ((256 * cmf + flg) mod 31) by (clear - Multiple Low High; Z.div_mod_to_equations; lia).
  assert (Header : is_header cmf flg = true <->
    cmf mod 16 = 8 /\ cmf / 16 <= 7 /\ (256 * cmf + flg) mod 31 = 0 /\ (flg / 32) mod 2 = 0).
  { unfold is_header. rewrite !andb_true_iff, !Z.eqb_eq, Z.leb_le. tauto. }
  assert (Refused : is_header cmf flg <> true -> refused).
  { intros Bad%not_true_is_false. apply refuses_allowed, customary_allowed.
    now rewrite (decompress_parts _ _ (fun k => input (k + 2))), <- Hcmf, <- Hflg, Bad. }
  do 4 (split; [intros Bad; apply Refused; now intros Good%Header|]). intros. apply truth_holds. subst cmf flg.
  now apply Header.
Qed.

Lemma bad_blocks input size a : size > 6 -> (forall k, 0 <= k -> k < size - 6 -> a k = input (k + 2)) ->
  fails a (size - 6) > 0 -> refuses specification input size = 1.
Proof.
  intros Long Inner Fails%truth_holds. apply refuses_allowed, customary_allowed.
  rewrite (decompress_parts _ _ a), Fails by easy. now destruct (is_header _ _).
Qed.

Lemma trailer input size a data n used stated : size > 6 -> (forall k, 0 <= k -> k < size - 6 -> a k = input (k + 2)) ->
  headed input > 0 -> finished a (size - 6) n used > 0 -> (forall k, 0 <= k -> k < n -> data k = byte a (size - 6) k) ->
  stated = 16777216 * input (size - 4) + 65536 * input (size - 3) + 256 * input (size - 2) + input (size - 1) ->
  (used <> size - 6 -> refuses specification input size = 1) /\
  (stated <> 65536 * high_sum data n + low_sum data n -> refuses specification input size = 1) /\
  (used = size - 6 -> stated = 65536 * high_sum data n + low_sum data n -> accepts specification input size data n = 1).
Proof.
  intros Long Inner Header%truth_holds (Hn & Result & Used)%truth_holds Data Stated.
  pose proof (decompress_parts input size a Long Inner) as Reply. rewrite Header, Result in Reply. unfold past in Reply.
  rewrite rev_involutive, (listed_span (byte _ _)), <- (span_ext data (byte a (size - 6))), <- listed_span in Reply
    by (intros k []; auto).
  replace (high_first _) with stated in Reply; cycle 1.
  { do 4 rewrite span_cons by lia. rewrite span_empty by lia. cbn [high_first fold_left]. rewrite Stated.
    replace (size - 4 + 1) with (size - 3) by lia. replace (size - 3 + 1) with (size - 2) by lia.
    replace (size - 2 + 1) with (size - 1); lia. }
  replace (size_of _ <? 8) with (used =? size - 6) in Reply; cycle 1.
  { apply eq_true_iff_eq. rewrite Z.eqb_eq, Z.ltb_lt, Used. unfold size_of. clear. Z.div_mod_to_equations. lia. }
  change (adler32 (listed data n)) with (65536 * high_sum data n + low_sum data n) in Reply. repeat split.
  - intros Trailing%Z.eqb_neq. apply refuses_allowed, customary_allowed. now rewrite Reply, Trailing.
  - intros Wrong%Z.eqb_neq. apply refuses_allowed, customary_allowed. now rewrite Reply, Wrong, andb_false_r.
  - intros Whole%Z.eqb_eq Right%Z.eqb_eq. apply accepts_allowed, customary_allowed; [easy|].
    now rewrite Reply, Whole, Right.
Qed.
