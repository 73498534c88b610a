(** The lemmas of [punycode.hints]. Wherever the encoder stands, the deltas and the text that it has yet
    to produce are suffixes of those of the specification. *)

From Coq Require Import ZArith Bool List Lia ZifyBool.
From Crashproof Require Import Logic.Micro Spec.Specification Library.Replies.
From Trusted Require Import Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** * Propositions as functions of the hints *)

Class Decides (P : Prop) := decides : {P} + {~ P}.
#[local] Instance decides_eq (x y : Z) : Decides (x = y) := Z.eq_dec x y.
#[local] Instance decides_le x y : Decides (x <= y) := Z_le_dec x y.
#[local] Instance decides_bool (x y : bool) : Decides (x = y) := bool_dec x y.
#[local] Instance decides_list (x y : list Z) : Decides (x = y) := list_eq_dec Z.eq_dec x y.
#[local] Instance decides_and P Q (p : Decides P) (q : Decides Q) : Decides (P /\ Q).
Proof. unfold Decides in *. tauto. Qed.
#[local] Instance decides_or P Q (p : Decides P) (q : Decides Q) : Decides (P \/ Q).
Proof. unfold Decides in *. tauto. Qed.

Definition truth (P : Prop) {p : Decides P} : Z := if p then 1 else 0.

Lemma truth_holds P {p : Decides P} : truth P = 1 <-> P.
Proof. unfold truth. now destruct p. Qed.

Ltac splits := repeat match goal with |- _ /\ _ => split end.

(** * Lists *)

Notation size_of all := (Z.of_nat (length all)).

(** [rest] is what [all] has from an index on. *)
Definition Suffix (all : list Z) (index : Z) (rest : list Z) : Prop :=
  0 <= index /\ index + size_of rest = size_of all /\ skipn (Z.to_nat index) all = rest.

Lemma suffix_app front rest : Suffix (front ++ rest) (size_of front) rest.
Proof. unfold Suffix. rewrite Nat2Z.id, app_length, skipn_app, skipn_all, Nat.sub_diag. splits; trivial; lia. Qed.

Lemma suffix_cons all index x rest : Suffix all index (x :: rest) ->
  nth (Z.to_nat index) all 0 = x /\ In x all /\ Suffix all (index + 1) rest.
Proof.
  intros (Hindex & Hsize & Hrest). pose proof (firstn_skipn (Z.to_nat index) all) as Hall. rewrite Hrest in Hall.
  assert (Hfront : index = size_of (firstn (Z.to_nat index) all)) by (rewrite firstn_length; lia).
  revert Hall Hfront. generalize (firstn (Z.to_nat index) all). intros front <- ->. splits.
  - rewrite Nat2Z.id. apply nth_middle.
  - apply in_elt.
  - pose proof (suffix_app (front ++ [x]) rest) as Hlonger.
    now rewrite <- app_assoc, app_length, Nat2Z.inj_add in Hlonger.
Qed.

Lemma listed_size u n : 0 <= n -> size_of (listed u n) = n.
Proof. rewrite listed_span, span_length. lia. Qed.

Lemma listed_at u n j : 0 <= j < n -> listed u n = listed u j ++ u j :: span u (j + 1) n.
Proof. intros Hj. now rewrite !listed_span, (span_app u 0 j n), (span_cons u j) by lia. Qed.

Lemma count_up_to_rest n all : count_up_to (n - 1) all + size_of (filter (fun c => n <=? c) all) = size_of all.
Proof.
  unfold count_up_to. induction all as [|c all IH]; [easy|]. cbn [filter].
  destruct (Z.leb_spec c (n - 1)), (Z.leb_spec n c); cbn [length]; lia.
Qed.

Lemma ascending_in x all : In x (ascending all) -> In x all.
Proof.
  assert (Hinclude : forall c sorted, In x (include c sorted) -> c = x \/ In x sorted).
  { intros c. induction sorted as [|y sorted IH]; cbn; [easy|]. destruct (c <? y), (c =? y); cbn; tauto. }
  induction all as [|c all IH]; cbn; [easy|]. intros [Hhead|Htail]%Hinclude; auto.
Qed.

(** If nothing lies from [n] below [m], then only [m] can come before what is greater. *)
Lemma ascending_least n m all : n <= m -> (forall c, In c all -> n <= c -> m <= c) ->
  ascending (filter (fun c => n <=? c) all) =
  (if existsb (Z.eqb m) all then [m] else []) ++ ascending (filter (fun c => m + 1 <=? c) all).
Proof.
  intros Hm. induction all as [|c all IH]; intros Hgap; [easy|]. cbn [filter existsb].
  specialize (IH (fun x Hx => Hgap x (or_intror Hx))). specialize (Hgap c (or_introl eq_refl)).
  destruct (Z.leb_spec n c), (Z.leb_spec (m + 1) c), (Z.eqb_spec m c); try lia; cbn [orb]; trivial.
  all: change (ascending (c :: ?rest)) with (include c (ascending rest)); rewrite IH.
  - destruct (existsb _ all); cbn [app include]; trivial. now destruct (Z.ltb_spec c m), (Z.eqb_spec c m); try lia.
  - subst c. destruct (existsb _ all); cbn [app include]; [now rewrite Z.ltb_irrefl, Z.eqb_refl|].
    destruct (ascending (filter (fun c => m + 1 <=? c) all)) as [|x sorted] eqn:Hsorted; [easy|].
    assert (Hx : In x (x :: sorted)) by now left. rewrite <- Hsorted in Hx. apply ascending_in, filter_In in Hx.
    cbn [include]. now destruct (Z.ltb_spec m x); [|lia].
Qed.

(** * Fuel does not matter *)

Lemma fuel_for_enough x : 0 <= x -> x < 2 ^ Z.of_nat (fuel_for x).
Proof.
  intros Hx. unfold fuel_for. rewrite Z2Nat.id by apply Z.log2_up_nonneg.
  pose proof (Z.log2_log2_up_spec (x + 1)). lia.
Qed.

Lemma threshold_range bias position : 1 <= threshold bias position <= 26.
Proof. unfold threshold, tmin, tmax. lia. Qed.

Lemma higher_digits x t : 1 <= t <= 26 -> t <= x -> 0 <= 10 * ((x - t) / (base - t)) < x.
Proof. unfold base. intros Ht Hx. Z.div_mod_to_equations. nia. Qed.

Lemma digits_fuel bias fuel : forall other position x, x < 2 ^ Z.of_nat fuel -> x < 2 ^ Z.of_nat other ->
  digits fuel bias position x = digits other bias position x.
Proof.
  induction fuel as [|fuel IH]; intros [|other] position x; rewrite ?Nat2Z.inj_succ, ?Z.pow_succ_r by lia.
  all: intros Hfuel Hother; cbn [digits]; pose proof (threshold_range bias position) as Ht.
  all: destruct (Z.ltb_spec x (threshold bias position)) as [|Hx]; trivial; try lia.
  pose proof (higher_digits x _ Ht Hx). f_equal. apply IH; lia.
Qed.

Definition all_digits bias position x := digits (fuel_for x) bias position x.

Lemma all_digits_step bias position x : 0 <= x ->
  all_digits bias position x =
  let t := threshold bias position in
  if x <? t then [x] else t + (x - t) mod (base - t) :: all_digits bias (position + 1) ((x - t) / (base - t)).
Proof.
  intros Hx. pose proof (fuel_for_enough x Hx) as Hfuel. unfold all_digits.
  rewrite (digits_fuel _ _ (S (fuel_for x))) by (rewrite ?Nat2Z.inj_succ, ?Z.pow_succ_r; lia). cbn [digits].
  destruct (Z.ltb_spec x (threshold bias position)) as [|Hmore]; trivial.
  pose proof (higher_digits x _ (threshold_range _ _) Hmore).
  f_equal. apply digits_fuel; [|apply fuel_for_enough]; lia.
Qed.

Lemma digits_few bias fuel : forall n position x, 0 <= n -> x < 10 ^ n ->
  1 <= size_of (digits fuel bias position x) <= n + 1.
Proof.
  induction fuel as [|fuel IH]; intros n position x Hn Hx; cbn [digits]; [cbn [length]; lia|].
  pose proof (threshold_range bias position) as Ht.
  destruct (Z.ltb_spec x (threshold bias position)) as [|Hmore]; cbn [length]; [lia|].
  pose proof (higher_digits x _ Ht Hmore) as Hless. destruct (Z.eq_dec n 0) as [->|Hsome]; [lia|].
  replace n with (Z.succ (n - 1)) in Hx by lia. rewrite Z.pow_succ_r in Hx by lia.
  set (higher := _ / _) in *. specialize (IH (n - 1) (position + 1) higher). lia.
Qed.

Lemma bias_for_step fuel x :
  bias_for (S fuel) x = if 455 <? x then 36 + bias_for fuel (x / 35) else 36 * x / (x + 38).
Proof. reflexivity. Qed.

Lemma bias_for_fuel fuel : forall other x, x < 2 ^ Z.of_nat fuel -> x < 2 ^ Z.of_nat other ->
  bias_for fuel x = bias_for other x.
Proof.
  induction fuel as [|fuel IH]; intros [|other] x; rewrite ?Nat2Z.inj_succ, ?Z.pow_succ_r, ?bias_for_step by lia.
  all: intros Hfuel Hother; destruct (Z.ltb_spec 455 x); trivial; try lia.
  f_equal. apply IH; Z.div_mod_to_equations; lia.
Qed.

Lemma bias_for_range fuel : forall x, 0 <= x -> 0 <= bias_for fuel x <= 36 * Z.of_nat (S fuel).
Proof.
  assert (Hlast : forall x, 0 <= x -> 0 <= 36 * x / (x + 38) <= 36) by (intros x Hx; Z.div_mod_to_equations; nia).
  induction fuel as [|fuel IH]; intros x Hx; [now apply Hlast|]. rewrite bias_for_step.
  specialize (Hlast x Hx). specialize (IH (x / 35) (Z.div_pos x 35 Hx eq_refl)). destruct (455 <? x); lia.
Qed.

(** * Digits and the bias *)

Lemma quot_div x y : 0 <= x -> 0 < y -> operate Quot x y = x / y.
Proof. intros Hx Hy. cbn. destruct (Z.eqb_spec y 0); [lia|]. now apply Z.quot_div_nonneg. Qed.

Lemma rem_mod x y : 0 <= x -> 0 < y -> operate Rem x y = x mod y.
Proof. intros Hx Hy. cbn. destruct (Z.eqb_spec y 0); [lia|]. now apply Z.rem_mod_nonneg. Qed.

Definition digit_character := character.

Lemma characters d : (d < 26 -> digit_character d = d + 97) /\ (d >= 26 -> digit_character d = d + 22).
Proof. unfold digit_character, character. destruct (Z.ltb_spec d 26); lia. Qed.

Definition adapted (first size delta : Z) : Z := adapt (negb (first =? 0)) size delta.
Definition reduced (x : Z) : Z := bias_for (fuel_for x) x.

Lemma reduced_word x : 0 <= x <= 0xffffffff -> reduced x = bias_for 32 x.
Proof. intros Hx. apply bias_for_fuel; [apply fuel_for_enough|]; lia. Qed.

Lemma scaling first size delta scaled : size > 0 -> 0 <= delta -> delta <= 0xffffffff ->
  (first <> 0 -> scaled = delta / 700) -> (first = 0 -> scaled = delta / 2) ->
  0 <= operate Quot scaled size /\ operate Quot scaled size <= scaled /\
  adapted first size delta = reduced (scaled + operate Quot scaled size) /\ adapted first size delta <= 1188.
Proof.
  intros Hsize Hlow Hhigh Hfirst Hlater.
  assert (Hscaled : 0 <= 2 * scaled <= delta) by (Z.div_mod_to_equations; lia).
  assert (Hshare : 0 <= scaled / size <= scaled) by (clear Hfirst Hlater; Z.div_mod_to_equations; nia).
  assert (Hsame : adapted first size delta = reduced (scaled + scaled / size)).
  { unfold adapted. now destruct (Z.eqb_spec first 0); [rewrite Hlater|rewrite Hfirst]. }
  rewrite quot_div, Hsame, reduced_word by lia. pose proof (bias_for_range 32 (scaled + scaled / size)). lia.
Qed.

Lemma reduced_step x : 0 <= x <= 0xffffffff ->
  reduced x = if 455 <? x then 36 + reduced (x / 35) else 36 * x / (x + 38).
Proof.
  intros Hx. rewrite !reduced_word by (Z.div_mod_to_equations; lia).
  now rewrite (bias_for_fuel 32 33 x), (bias_for_step 32) by lia.
Qed.

Lemma reduction x : 0 <= x -> x <= 0xffffffff -> 0 <= reduced x /\ (x > 455 -> reduced x = 36 + reduced (x / 35)).
Proof.
  intros Hlow Hhigh. split; [now apply bias_for_range|]. rewrite (reduced_step x) by lia.
  destruct (Z.ltb_spec 455 x); lia.
Qed.

Lemma last_reduction x rest quotient :
  0 <= x -> x <= 455 -> rest = reduced x -> quotient = operate Quot (36 * x) (x + 38) ->
  rest = quotient.
Proof. intros Hlow Hhigh -> ->. rewrite quot_div, reduced_step by lia. destruct (Z.ltb_spec 455 x); lia. Qed.

(** * The least code point from [n] on *)

Definition lesser (n m c : Z) : Z := if (n <=? c) && (c <? m) then c else m.
Definition least (u : Z -> Z) (n j : Z) : Z := fold_left (lesser n) (listed u j) 0xffffffff.

Lemma least_of_none u n : least u n 0 = 0xffffffff.
Proof. reflexivity. Qed.

Lemma least_of_more u n j m c : 0 <= j -> m = least u n j -> c = u j ->
  (n <= c -> c < m -> least u n (j + 1) = c) /\ (c < n -> least u n (j + 1) = m) /\ (c >= m -> least u n (j + 1) = m).
Proof.
  intros Hj Hm Hc. replace (least u n (j + 1)) with (lesser n m c).
  - unfold lesser. destruct (Z.leb_spec n c), (Z.ltb_spec c m); cbn [andb]; lia.
  - subst. unfold least. now rewrite listed_snoc, fold_left_app.
Qed.

Lemma lesser_spec n top all (m := fold_left (lesser n) all top) :
  (m = top \/ In m all /\ n <= m) /\ forall c, In c all -> n <= c -> m <= c.
Proof.
  subst m. induction all as [|x all [Hin Hleast]] using rev_ind; [cbn; tauto|].
  rewrite fold_left_app. cbn [fold_left]. set (m := fold_left _ all top) in *. unfold lesser. split.
  - rewrite in_app_iff. destruct (Z.leb_spec n x), (x <? m); cbn; tauto.
  - intros c Hc%in_app_iff. specialize (Hleast c).
    destruct (Z.leb_spec n x), (Z.ltb_spec x m); cbn [andb In] in *; intuition lia.
Qed.

Lemma distances_shift n i n' i' size pending : n * (size + 1) + i = n' * (size + 1) + i' ->
  distances n i size pending = distances n' i' size pending.
Proof. intros Hsame. destruct pending as [|[c index] rest]; cbn [distances]; f_equal. lia. Qed.

(** * The states of the encoder *)

Section Encoder.
Context (u : Z -> Z) (count : Z).
Notation points := (listed u count).

Definition letter (k : Z) : Z := nth (Z.to_nat k) (encode points) 0.
Notation Unwritten := (Suffix (encode points)).
#[local] Instance decides_suffix all index rest : Decides (Suffix all index rest) := decides_and _ _ _ _.

Definition finished out := truth (forallb in_range points = true /\ Unwritten out []).
Definition hopeless :=
  truth (forallb is_unicode points = false \/ existsb (fun delta => 2 ^ 32 <=? delta) (deltas points) = true).

(** How many of the first [j] code points are at most [c]. *)
Definition up_to c j := count_up_to c (listed u j).

Lemma up_to_step c j : 0 <= j -> up_to c (j + 1) = up_to c j + if u j <=? c then 1 else 0.
Proof.
  intros Hj. unfold up_to, count_up_to. rewrite listed_snoc, filter_app, app_length by easy.
  cbn [filter]. destruct (u j <=? c); cbn [length]; lia.
Qed.

Lemma up_to_gain c j k : 0 <= j <= k -> up_to c k - up_to c j <= k - j.
Proof.
  intros [Hj Hk]. revert k Hk. apply Z.le_ind; [now intros ? ? ->|lia|].
  intros k Hk IH. unfold Z.succ. rewrite up_to_step by lia. destruct (u k <=? c); lia.
Qed.

(** The insertions of [c] from the place [j] on, and those of all code points from [n] on. *)
Definition onward c j : list (Z * Z) :=
  map (fun place => (c, count_up_to c (firstn place points)))
    (filter (fun place => nth place points 0 =? c) (seq (Z.to_nat j) (length points - Z.to_nat j))).
Definition later n := flat_map (insertions_of points) (ascending (filter (fun c => n <=? c) points)).

Lemma onward_step c j : 0 <= j < count ->
  onward c j = if u j =? c then (c, up_to c j) :: onward c (j + 1) else onward c (j + 1).
Proof.
  intros Hj. pose proof (listed_size u count) as Hcount. pose proof (listed_size u j) as Hplace. unfold onward.
  replace (length points - Z.to_nat j)%nat with (S (length points - Z.to_nat (j + 1))) by lia.
  cbn [seq filter]. replace (S (Z.to_nat j)) with (Z.to_nat (j + 1)) by lia.
  replace (Z.to_nat j) with (length (listed u j)) by lia.
  rewrite (listed_at u count j Hj) at 1. rewrite nth_middle. destruct (u j =? c); trivial.
  cbn [map]. do 3 f_equal. rewrite (listed_at u count j Hj), firstn_app, Nat.sub_diag, firstn_all.
  cbn [firstn]. now rewrite app_nil_r.
Qed.

Lemma onward_end c : onward c count = [].
Proof. unfold onward. now rewrite listed_span, span_length, Z.sub_0_r, Nat.sub_diag. Qed.

(** [h] code points are done, of which [b] are basic, and these deltas are still owed. *)
Definition Owes b h owed :=
  b = basic_count points /\ forallb in_range points = true /\ Suffix (deltas points) (h - b) owed.

(** Between scans. All code points below [n] are done. *)
Definition waiting b n h delta bias out :=
  let owed := distances n (- delta) h (later n) in
  truth (Owes b h owed /\ h = up_to (n - 1) count /\
         Unwritten out (integers (h =? b) bias h owed) /\ out <= 11 * h + 1).

(** In the scan for [n], at the place [j]. [delta] is large only while an occurrence lies ahead. *)
Definition owed n j h delta := distances n (up_to n j - delta) h (onward n j ++ later (n + 1)).
Definition Scan b n j h delta :=
  Owes b h (owed n j h delta) /\ h = up_to n j + (up_to (n - 1) count - up_to (n - 1) j) /\
  0 <= j <= count /\ (delta <= j \/ 1 <= size_of (onward n j)).
Definition scanning b n j h delta bias out :=
  truth (Scan b n j h delta /\ Unwritten out (integers (h =? b) bias h (owed n j h delta)) /\ out <= 11 * h + 1).

(** At an occurrence, with the digits of [q] to go. *)
Definition writing b n j h delta bias out k q :=
  let rest := all_digits bias (k / 36 - 1) q in
  let after := integers false (adapt (h =? b) (h + 1) delta) (h + 1) (owed n (j + 1) (h + 1) 0) in
  truth (Scan b n (j + 1) (h + 1) 0 /\ Unwritten out (map character rest ++ after) /\
         b <= h /\ k mod 36 = 0 /\ 0 <= q /\ out + size_of rest <= 11 * h + 12 /\ k + 36 * size_of rest <= 432).

(** ** The basic code points *)

Definition copying j out := truth (out = basic_count (listed u j) /\ forallb in_range (listed u j) = true).

Lemma begin_copying : copying 0 0 = 1.
Proof. now apply truth_holds. Qed.

Lemma copy_point j out c : copying j out = 1 -> 0 <= j -> j < count -> c = u j ->
  (c < 128 -> letter out = c) /\ (c < 128 -> copying (j + 1) (out + 1) = 1) /\
  (128 <= c -> c <= 0x10ffff -> copying (j + 1) out = 1) /\
  (c > 0x10ffff -> hopeless = 1) /\ (0xd800 <= c -> c <= 0xdfff -> hopeless = 1).
Proof.
  intros [-> Hrange]%truth_holds Hlow Hhigh ->.
  assert (Hnext : u j <= 0x10ffff -> copying (j + 1) (basic_count (listed u j) + Z.b2z (u j <? 128)) = 1).
  { intros Hc. apply truth_holds. unfold basic_count.
    rewrite listed_snoc, filter_app, app_length, forallb_app, Hrange by easy.
    cbn [filter forallb]. change (is_basic (u j)) with (u j <? 128). unfold in_range.
    destruct (u j <? 128); cbn [length Z.b2z]; lia. }
  assert (Hbad : is_unicode (u j) = false -> hopeless = 1).
  { intros Hc. apply truth_holds. left. rewrite (listed_at u count j), forallb_app by lia.
    cbn [forallb]. rewrite Hc. apply andb_false_r. }
  unfold is_unicode, in_range in Hbad. splits.
  - intros Hbasic%Z.ltb_lt. unfold letter, encode. rewrite (listed_at u count j), filter_app at 1 by lia.
    cbn [filter]. change (is_basic (u j)) with (u j <? 128). rewrite Hbasic, <- app_assoc.
    unfold basic_count at 1. rewrite Nat2Z.id. apply nth_middle.
  - intros Hbasic. destruct (Z.ltb_spec (u j) 128); [apply Hnext|]; lia.
  - intros Hother Hc. destruct (Z.ltb_spec (u j) 128); [lia|]. rewrite Z.add_0_r in Hnext. auto.
  - intros Hc. apply Hbad. lia.
  - intros Hfirst Hlast. apply Hbad. lia.
Qed.

Lemma end_copying b : copying count b = 1 -> 0 <= count ->
  (b > 0 -> letter b = 45) /\ (b > 0 -> waiting b 128 b 0 72 (b + 1) = 1) /\ (b = 0 -> waiting b 128 b 0 72 b = 1).
Proof.
  intros [Hb Hrange]%truth_holds Hcount.
  assert (Htext : Unwritten b ((if 0 <? b then [45] else []) ++ integers true 72 b (deltas points))).
  { rewrite Hb. apply suffix_app. }
  assert (Hwaits : forall out, Unwritten out (integers true 72 b (deltas points)) -> out <= 11 * b + 1 ->
                     waiting b 128 b 0 72 out = 1).
  { intros out Hout Hroom. apply truth_holds. unfold Owes. rewrite Z.eqb_refl, Z.sub_diag. subst b. splits; trivial.
    - apply (suffix_app []).
    - unfold basic_count, up_to, count_up_to. do 2 f_equal. apply filter_ext. unfold is_basic, initial_n. lia. }
  destruct (Z.ltb_spec 0 b).
  - apply suffix_cons in Htext as (Hletter & _ & Hrest). splits; intros Hsign; [easy|apply Hwaits; [easy|]|]; lia.
  - splits; intros Hsign; [| |apply Hwaits; [easy|]]; lia.
Qed.

(** ** A scan *)

Lemma scan_passes b n j h delta (next := if u j <? n then delta + 1 else delta) :
  Scan b n j h delta -> j < count -> u j <> n -> Scan b n (j + 1) h next /\ owed n (j + 1) h next = owed n j h delta.
Proof.
  intros (Howes & Hh & Hj & Hdelta) Hmore Hother.
  assert (Hsame : onward n j = onward n (j + 1)) by (rewrite onward_step by lia; now destruct (Z.eqb_spec (u j) n)).
  assert (Howed : owed n (j + 1) h next = owed n j h delta).
  { unfold owed, next. rewrite Hsame, up_to_step by lia. f_equal.
    destruct (Z.leb_spec (u j) n), (Z.ltb_spec (u j) n); lia. }
  split; trivial. unfold Scan. rewrite Howed, <- Hsame, !up_to_step by lia. split; trivial. unfold next.
  destruct (Z.leb_spec (u j) n), (Z.leb_spec (u j) (n - 1)), (Z.ltb_spec (u j) n); lia.
Qed.

Lemma scan_finds b n j h delta : Scan b n j h delta -> j < count -> u j = n ->
  Scan b n (j + 1) (h + 1) 0 /\ owed n j h delta = delta :: owed n (j + 1) (h + 1) 0 /\ In delta (deltas points).
Proof.
  intros ((Hb & Hrange & Hsuffix) & Hh & Hj & _) Hmore Hfound.
  assert (Howed : owed n j h delta = delta :: owed n (j + 1) (h + 1) 0).
  { unfold owed. rewrite onward_step, up_to_step, Hfound, Z.eqb_refl, Z.leb_refl by lia.
    cbn [app distances]. f_equal; [|f_equal]; lia. }
  rewrite Howed in Hsuffix. apply suffix_cons in Hsuffix as (_ & Hin & Hsuffix).
  unfold Scan, Owes. replace (h + 1 - b) with (h - b + 1) by lia. splits; trivial; try lia.
  rewrite !up_to_step by lia. destruct (Z.leb_spec (u j) n), (Z.leb_spec (u j) (n - 1)); lia.
Qed.

(** [delta] only grows until the next occurrence, so an overflow on the way is one of a true delta. *)
Lemma scan_overflows b n j h delta : Scan b n j h delta -> count <= 0xffffffff < delta -> hopeless = 1.
Proof.
  remember (Z.to_nat (count - j)) as ahead eqn:Hahead. revert j delta Hahead.
  induction ahead as [|ahead IH]; intros j delta Hahead Hscan Hlarge.
  - destruct Hscan as (_ & _ & Hj & Hdelta). replace j with count in Hdelta by lia.
    rewrite onward_end in Hdelta. cbn [length] in Hdelta. lia.
  - destruct (Z.eq_dec (u j) n) as [Hfound|Hother].
    + apply scan_finds in Hscan as (_ & _ & Hin); [|lia..]. apply truth_holds. right.
      apply existsb_exists. exists delta. split; [easy|lia].
    + apply scan_passes in Hscan as [Hscan _]; [|lia..]. apply IH in Hscan; trivial; destruct (u j <? n); lia.
Qed.

Lemma onward_finds c j : 0 <= j -> In c (span u j count) -> 1 <= size_of (onward c j).
Proof.
  remember (Z.to_nat (count - j)) as ahead eqn:Hahead. revert j Hahead.
  induction ahead as [|ahead IH]; intros j Hahead Hj; [now rewrite span_empty by lia|].
  rewrite span_cons, onward_step by lia. destruct (Z.eqb_spec (u j) c); [cbn [length]; lia|].
  intros [Hhere|Hlater]; [easy|]. apply IH; trivial; lia.
Qed.

Lemma least_spec n (m := least u n count) :
  0 <= count -> forallb in_range points = true -> up_to (n - 1) count < count ->
  n <= m <= 0x10ffff /\ In m points /\ forall c, In c points -> n <= c -> m <= c.
Proof.
  intros Hcount Hrange Hmore. pose proof (count_up_to_rest n points) as Hrest. rewrite listed_size in Hrest by easy.
  destruct (filter _ points) as [|c rest] eqn:Hfilter; [unfold up_to in Hmore; cbn [length] in Hrest; lia|].
  assert (Hc : In c (c :: rest)) by now left. rewrite <- Hfilter in Hc. apply filter_In in Hc as [Hc Habove].
  destruct (lesser_spec n 0xffffffff points) as [Hin Hleast]. fold (least u n count) in Hin, Hleast.
  fold m in Hin, Hleast.
  rewrite forallb_forall in Hrange. pose proof (Hrange c Hc) as Hsmall. unfold in_range in Hsmall.
  assert (Hbelow : m <= c) by (apply Hleast; [easy|lia]). destruct Hin as [Htop|[Hin Hm]]; splits; trivial; lia.
Qed.

Lemma begin_scan b n h delta bias out m : waiting b n h delta bias out = 1 -> m = least u n count ->
  0 <= h -> h < count -> count <= 0xffffffff -> 0 <= delta -> delta <= 0xffffffff ->
  n <= m /\ m <= 0x10ffff /\ 0 <= (m - n) * (h + 1) /\ scanning b m 0 h (delta + (m - n) * (h + 1)) bias out = 1 /\
  (m - n > operate Quot (0xffffffff - delta) (h + 1) -> hopeless = 1) /\
  (m - n <= operate Quot (0xffffffff - delta) (h + 1) -> delta + (m - n) * (h + 1) <= 0xffffffff).
Proof.
  intros (Howes & Hh & Htext & Hroom)%truth_holds Hm Hlow Hmore Hcount Hsign Hfits.
  destruct (least_spec n) as (Hrange & Hin & Hleast); [lia|apply Howes|lia|]. rewrite <- Hm in *. clear Hm.
  assert (Howed : owed m 0 h (delta + (m - n) * (h + 1)) = distances n (- delta) h (later n)).
  { unfold owed, later. rewrite (ascending_least n m), (proj2 (existsb_exists _ _))
      by (easy || (exists m; split; [easy|lia])).
    unfold onward. rewrite Nat.sub_0_r. apply distances_shift. change (up_to m 0) with 0. lia. }
  assert (Hscan : Scan b m 0 h (delta + (m - n) * (h + 1))).
  { unfold Scan. rewrite Howed. splits; trivial; try lia.
    - change (up_to ?c 0) with 0. rewrite Hh, Z.sub_0_r. unfold up_to, count_up_to. cbn [Z.add]. do 2 f_equal.
      apply filter_ext_in. intros c Hc. specialize (Hleast c Hc). lia.
    - right. apply onward_finds; [easy|]. now rewrite <- listed_span. }
  rewrite quot_div by lia. splits; try lia.
  - apply Z.mul_nonneg_nonneg; lia.
  - apply truth_holds. now rewrite Howed.
  - intros Hlarge. apply (scan_overflows _ _ _ _ _ Hscan). clear - Hlarge Hlow Hcount. Z.div_mod_to_equations. nia.
  - clear - Hlow. Z.div_mod_to_equations. nia.
Qed.

Lemma scan_point b n j h delta bias out c : scanning b n j h delta bias out = 1 -> c = u j ->
  j < count -> count <= 0xffffffff -> 0 <= delta -> delta <= 0xffffffff ->
  (c < n -> scanning b n (j + 1) h (delta + 1) bias out = 1) /\ (c < n -> delta >= 0xffffffff -> hopeless = 1) /\
  (c > n -> scanning b n (j + 1) h delta bias out = 1) /\ (c = n -> writing b n j h delta bias out 36 delta = 1).
Proof.
  intros (Hscan & Htext & Hroom)%truth_holds -> Hmore Hcount Hsign Hfits.
  pose proof (scan_passes _ _ _ _ _ Hscan Hmore) as Hpass. cbv zeta in Hpass. splits; intros Hc.
  1-3: destruct Hpass as [Hnext Howed]; [lia|]; destruct (Z.ltb_spec (u j) n); try lia.
  - apply truth_holds. now rewrite Howed.
  - intros Hlarge. apply (scan_overflows _ _ _ _ _ Hnext). lia.
  - apply truth_holds. now rewrite Howed.
  - destruct (scan_finds _ _ _ _ _ Hscan Hmore Hc) as (Hnext & Howed & _). rewrite Howed in Htext.
    destruct Hscan as ((_ & _ & Hbasic & _) & _). pose proof (digits_few bias (fuel_for delta) 10 0 delta) as Hfew.
    apply truth_holds. change (36 / 36 - 1) with 0. unfold all_digits. splits; trivial; lia.
Qed.

Lemma end_scan b n h delta bias out : scanning b n count h delta bias out = 1 ->
  delta <= count /\ waiting b (n + 1) h (delta + 1) bias out = 1.
Proof.
  intros ((Howes & Hh & _ & Hdelta) & Htext & Hroom)%truth_holds. unfold owed in *. rewrite onward_end in *.
  cbn [app length] in *. split; [lia|]. apply truth_holds.
  rewrite (distances_shift _ _ n (up_to n count - delta)), Z.add_simpl_r by lia. splits; trivial; lia.
Qed.

Lemma end_text b n h delta bias out : waiting b n h delta bias out = 1 -> 0 <= count -> count <= h -> finished out = 1.
Proof.
  intros ((_ & Hrange & _) & Hh & Htext & _)%truth_holds Hcount Hall. apply truth_holds. split; trivial.
  pose proof (count_up_to_rest n points) as Hrest. rewrite listed_size in Hrest by easy. unfold later, up_to in *.
  destruct (filter _ points); [exact Htext|]. cbn [length] in Hrest. lia.
Qed.

(** ** The digits of one delta *)

Lemma room b n j h delta bias out k q : writing b n j h delta bias out k q = 1 ->
  b <= h /\ h < count /\ out <= 11 * count /\ k <= 396.
Proof.
  intros ((_ & Hh & Hj & _) & _ & Hb & _ & Hq & Hroom & Hk)%truth_holds.
  pose proof (up_to_gain n 0 (j + 1)) as Hbefore. pose proof (up_to_gain (n - 1) (j + 1) count) as Hafter.
  change (up_to n 0) with 0 in Hbefore. rewrite all_digits_step in Hroom, Hk by easy. cbv zeta in Hroom, Hk.
  destruct (q <? _); cbn [length] in Hroom, Hk; lia.
Qed.

Lemma threshold_is t k bias : k mod 36 = 0 ->
  (k <= bias -> t = 1) -> (bias < k -> k < bias + 26 -> t = k - bias) -> (k >= bias + 26 -> t = 26) ->
  threshold bias (k / 36 - 1) = t /\ 1 <= t <= 26.
Proof. unfold threshold, tmin, tmax, base. Z.div_mod_to_equations. lia. Qed.

Lemma inner_digit b n j h delta bias out k q t : writing b n j h delta bias out k q = 1 ->
  (k <= bias -> t = 1) -> (bias < k -> k < bias + 26 -> t = k - bias) -> (k >= bias + 26 -> t = 26) -> q >= t ->
  letter out = digit_character (t + operate Rem (q - t) (36 - t)) /\
  writing b n j h delta bias (out + 1) (k + 36) (operate Quot (q - t) (36 - t)) = 1.
Proof.
  intros (Hscan & Htext & Hb & Hk & Hq & Hroom & Hfew)%truth_holds Hlow Hmiddle Hhigh Hmore.
  destruct (threshold_is t k bias Hk Hlow Hmiddle Hhigh) as [Ht Hrange]. clear Hlow Hmiddle Hhigh.
  rewrite all_digits_step, Ht in Htext, Hroom, Hfew by easy. cbv zeta in *. destruct (Z.ltb_spec q t); [lia|].
  apply suffix_cons in Htext as (Hletter & _ & Htext). rewrite quot_div, rem_mod by lia. split; [exact Hletter|].
  pose proof (higher_digits q t Hrange) as Hhigher. unfold base in *. cbn [length] in Hroom, Hfew. apply truth_holds.
  replace ((k + 36) / 36 - 1) with (k / 36 - 1 + 1) by (clear; Z.div_mod_to_equations; lia).
  splits; trivial; try lia. clear - Hk. Z.div_mod_to_equations. lia.
Qed.

Lemma last_digit b n j h delta bias out k q t : writing b n j h delta bias out k q = 1 ->
  (k <= bias -> t = 1) -> (bias < k -> k < bias + 26 -> t = k - bias) -> (k >= bias + 26 -> t = 26) -> q < t ->
  letter out = digit_character q /\
  (h = b -> scanning b n (j + 1) (h + 1) 0 (adapted 1 (h + 1) delta) (out + 1) = 1) /\
  (h > b -> scanning b n (j + 1) (h + 1) 0 (adapted 0 (h + 1) delta) (out + 1) = 1).
Proof.
  intros (Hscan & Htext & Hb & Hk & Hq & Hroom & _)%truth_holds Hlow Hmiddle Hhigh Hlast.
  destruct (threshold_is t k bias Hk Hlow Hmiddle Hhigh) as [Ht _]. clear Hlow Hmiddle Hhigh.
  rewrite all_digits_step, Ht in Htext, Hroom by easy. cbv zeta in *. destruct (Z.ltb_spec q t); [|lia].
  apply suffix_cons in Htext as (Hletter & _ & Htext). cbn [length] in Hroom. split; [exact Hletter|].
  split; intros Hfirst; apply truth_holds; destruct (Z.eqb_spec h b), (Z.eqb_spec (h + 1) b); splits; trivial; lia.
Qed.

End Encoder.

(** * Replies *)

Lemma code_points_from data u size count : 0 <= count -> 4 * count <= size ->
  (forall k, 0 <= k -> k < count ->
     u k = 0x1000000 * data (4 * k) + 0x10000 * data (4 * k + 1) + 0x100 * data (4 * k + 2) + data (4 * k + 3)) ->
  code_points (listed data size) = option_map (app (listed u count)) (code_points (span data (4 * count) size)).
Proof.
  intros Hcount. pattern count. revert count Hcount. apply natlike_ind.
  - intros _ _. rewrite listed_span. change (4 * 0) with 0. now destruct (code_points _).
  - intros k Hk IH Hsize Hpoints. rewrite IH by (intros; try apply Hpoints; lia). unfold Z.succ.
    rewrite 4 span_cons, listed_snoc, Hpoints by lia. cbn [code_points].
    replace (4 * k + 1 + 1) with (4 * k + 2) by lia. replace (4 * k + 2 + 1) with (4 * k + 3) by lia.
    replace (4 * k + 3 + 1) with (4 * (k + 1)) by lia.
    destruct (code_points (span data (4 * (k + 1)) size)); trivial. cbn [option_map]. now rewrite <- app_assoc.
Qed.

Lemma ragged data size count : 0 <= count -> 4 * count < size -> size < 4 * count + 4 ->
  refuses specification data size = 1.
Proof.
  intros Hcount Hlow Hhigh. apply refuses_expected. cbn [expected specification]. unfold encode_if.
  erewrite (code_points_from data (fun k => _) size count) by (lia || reflexivity).
  pose proof (span_length data (4 * count) size) as Hrest.
  destruct (span data _ size) as [|a [|b [|c [|d rest]]]]; trivial; cbn [length] in Hrest; lia.
Qed.

Section Replies.
Context (data : Z -> Z) (size : Z) (u : Z -> Z) (count : Z).
Notation Parsed := (forall k, 0 <= k -> k < count ->
  u k = 0x1000000 * data (4 * k) + 0x10000 * data (4 * k + 1) + 0x100 * data (4 * k + 2) + data (4 * k + 3)).

Lemma code_points_whole : 0 <= count -> size = 4 * count -> Parsed ->
  code_points (listed data size) = Some (listed u count).
Proof.
  intros Hcount Hsize Hpoints. rewrite (code_points_from data u size count), span_empty by (trivial; lia).
  cbn. now rewrite app_nil_r.
Qed.

Lemma refusal : 0 <= count -> size = 4 * count -> Parsed -> hopeless u count = 1 -> refuses specification data size = 1.
Proof.
  intros Hcount Hsize Hpoints [Hinvalid|Hoverflow]%truth_holds.
  - apply refuses_expected. cbn [expected specification]. unfold encode_if. now rewrite code_points_whole, Hinvalid.
  - apply refuses_allowed, (allowed_tolerated _ _ _ overflow_refused); [right; now left|].
    unfold overflow_refused. now rewrite code_points_whole.
Qed.

Lemma acceptance text n : 0 <= count -> size = 4 * count -> Parsed -> finished u count n = 1 ->
  (forall k, 0 <= k -> k < n -> text k = letter u count k) -> accepts specification data size text n = 1.
Proof.
  intros Hcount Hsize Hpoints (Hrange & Hn & Hlength & _)%truth_holds Htext. cbn [length] in Hlength.
  apply accepts_allowed, (allowed_tolerated _ _ _ surrogates_encoded); [easy|now left|].
  unfold surrogates_encoded, encode_if. rewrite code_points_whole, Hrange by easy.
  rewrite (listed_is text n (encode (listed u count))) by (intros; try apply Htext; lia).
  cbn [same_reply]. now destruct (list_eq_dec _ _ _).
Qed.

End Replies.
