(** The lemmas of [base64.hints]. The specification reads groups of four characters, and the program one digit at a
    time. Where the digits stop, all groups before are whole, and only the last is in question. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Specification Library.Replies.
From Trusted Require Import Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** * Digits *)

Definition value (c : Z) : Z := match digit c with Some v => v | None => 255 end.

Lemma digit_range c :
  match digit c with
  | Some v => 65 <= c <= 90 /\ v = c - 65 \/ 97 <= c <= 122 /\ v = c - 71 \/ 48 <= c <= 57 /\ v = c + 4 \/
              c = 43 /\ v = 62 \/ c = 47 /\ v = 63
  | None => c < 43 \/ 43 < c < 47 \/ 57 < c < 65 \/ 90 < c < 97 \/ c > 122
  end.
Proof. unfold digit. repeat (first [case Z.leb_spec | case Z.eqb_spec]; cbn [andb]; intros; try lia). Qed.

Lemma values c :
  (65 <= c -> c <= 90 -> value c = c - 65) /\ (97 <= c -> c <= 122 -> value c = c - 71) /\
  (48 <= c -> c <= 57 -> value c = c + 4) /\ (c = 43 -> value c = 62) /\ (c = 47 -> value c = 63) /\
  (c < 43 -> value c = 255) /\ (43 < c -> c < 47 -> value c = 255) /\ (57 < c -> c < 65 -> value c = 255) /\
  (90 < c -> c < 97 -> value c = 255) /\ (c > 122 -> value c = 255).
Proof. unfold value. pose proof (digit_range c) as Hrange. destruct (digit c); repeat split; lia. Qed.

Lemma digit_some c : value c < 64 -> digit c = Some (value c) /\ 0 <= value c < 64 /\ is_pad c = false.
Proof.
  unfold value, is_pad. rewrite Z.eqb_neq. pose proof (digit_range c) as Hrange.
  destruct (digit c); [repeat split|]; lia.
Qed.

Lemma digit_none c : value c = 255 -> digit c = None.
Proof. unfold value. pose proof (digit_range c) as Hrange. destruct (digit c); [lia|easy]. Qed.

(** * Whole groups *)

Definition byte (text : Z -> Z) (k : Z) : Z :=
  let i := k + k / 3 + 1 in
  let first := value (text (i - 1)) in
  let second := value (text i) in
  match k mod 3 with
  | 0 => 4 * first + second / 16
  | 1 => 16 * (first mod 16) + second / 4
  | _ => 64 * (first mod 4) + second
  end.

Lemma next_byte text i n spare : 6 * i = 8 * n + spare -> 0 <= n -> 0 <= spare -> spare < 8 ->
  let first := value (text (i - 1)) in
  (spare = 6 -> byte text n = 4 * first + value (text i) / 16) /\
  (spare = 4 -> byte text n = 16 * (first - 16 * (first / 16)) + value (text i) / 4) /\
  (spare = 2 -> byte text n = 64 * (first - 4 * (first / 4)) + value (text i)).
Proof.
  intros Hcount Hn Hlow Hhigh first. rewrite <- !Z.mod_eq by easy. unfold byte.
  repeat split; intros Hspare; replace (n + n / 3 + 1) with i by (Z.div_mod_to_equations; lia).
  - now replace (n mod 3) with 0 by (Z.div_mod_to_equations; lia).
  - now replace (n mod 3) with 1 by (Z.div_mod_to_equations; lia).
  - now replace (n mod 3) with 2 by (Z.div_mod_to_equations; lia).
Qed.

Lemma next_digit text i n spare old word bits : 6 * i = 8 * n + spare -> 0 <= n -> 0 <= spare -> spare < 8 ->
  0 <= value (text i) -> value (text i) < 64 -> (i > 0 -> old - 64 * (old / 64) = value (text (i - 1))) ->
  word = 64 * old + value (text i) - 4294967296 * ((64 * old + value (text i)) / 4294967296) -> bits = 8 ->
  word - 64 * (word / 64) = value (text i) /\
  (spare > 0 -> byte text n = Z.shiftr word (spare - 2) - 256 * Z.shiftr (Z.shiftr word (spare - 2)) bits).
Proof.
  intros Hcount Hn Hlow Hhigh Hsign Hdigit Hold Hword ->. split; [clear Hold; Z.div_mod_to_equations; lia|]. intros Hsome.
  destruct (next_byte text i n spare Hcount Hn Hlow Hhigh) as (Hsix & Hfour & Htwo). rewrite <- Hold in Hsix, Hfour, Htwo by lia.
  assert (Hspare : spare = 6 \/ spare = 4 \/ spare = 2) by (clear - Hcount Hsome Hhigh; lia).
  destruct Hspare as [->|[->| ->]]; [rewrite Hsix | rewrite Hfour | rewrite Htwo]; trivial;
    rewrite !Z.shiftr_div_pow2 by easy; simpl Z.pow; clear - Hsign Hdigit Hword; Z.div_mod_to_equations; lia.
Qed.

Lemma regroup_parts p q r s : 0 <= p < 64 -> 0 <= q < 64 -> 0 <= r < 64 -> 0 <= s < 64 ->
  regroup p q r s = [4 * p + q / 16; 16 * (q mod 16) + r / 4; 64 * (r mod 4) + s].
Proof. intros Hp Hq Hr Hs. unfold regroup. repeat (apply (f_equal2 cons); [Z.div_mod_to_equations; lia|]). easy. Qed.

Lemma group_bytes text g : 0 <= g ->
  let v k := value (text k) in
  byte text (3 * g) = 4 * v (4 * g) + v (4 * g + 1) / 16 /\
  byte text (3 * g + 1) = 16 * (v (4 * g + 1) mod 16) + v (4 * g + 1 + 1) / 4 /\
  byte text (3 * g + 1 + 1) = 64 * (v (4 * g + 1 + 1) mod 4) + v (4 * g + 1 + 1 + 1).
Proof.
  intros Hg. cbv beta zeta. rewrite !Z.mod_eq by easy. repeat split.
  - destruct (next_byte text (4 * g + 1) (3 * g) 6) as (-> & _); try lia. now rewrite Z.add_simpl_r.
  - destruct (next_byte text (4 * g + 1 + 1) (3 * g + 1) 4) as (_ & -> & _); try lia. now rewrite Z.add_simpl_r.
  - destruct (next_byte text (4 * g + 1 + 1 + 1) (3 * g + 1 + 1) 2) as (_ & _ & ->); try lia. now rewrite Z.add_simpl_r.
Qed.

Definition digits (text : Z -> Z) (i : Z) : Prop := forall k, 0 <= k -> k < i -> value (text k) < 64.

(** Replaces the digit at [k] by its value. *)
Ltac read_digit Hdigits k :=
  let Hrange := fresh "Hrange" in destruct (digit_some _ (Hdigits k ltac:(lia) ltac:(lia))) as (-> & Hrange & _).

Lemma decode_groups text size i : digits text i -> i <= size -> forall g, 0 <= g -> 4 * g <= i ->
  decode (listed text size) = prepend (span (byte text) 0 (3 * g)) (decode (span text (4 * g) size)).
Proof.
  intros Hdigits Hsize. refine (natlike_ind _ _ _).
  - intros _. rewrite listed_span. change (4 * 0) with 0. now destruct (decode _).
  - intros g Hg IH Hi. rewrite IH, 4 (span_cons text), (span_app _ 0 (3 * g) (3 * Z.succ g)) by lia. cbn [decode].
    read_digit Hdigits (4 * g). read_digit Hdigits (4 * g + 1).
    read_digit Hdigits (4 * g + 1 + 1). read_digit Hdigits (4 * g + 1 + 1 + 1).
    rewrite regroup_parts by easy. destruct (group_bytes text g Hg) as (<- & <- & <-).
    replace (4 * g + 1 + 1 + 1 + 1) with (4 * Z.succ g) by lia. clear IH. destruct (decode _); [|reflexivity].
    cbn [prepend]. rewrite app_assoc. do 3 f_equal. now rewrite 3 span_cons, span_empty by lia.
Qed.

(** * The last group *)

Lemma decode_short text i size : i < size < i + 4 -> decode (span text i size) = Refuse.
Proof.
  intros Hshort. pose proof (span_length text i size) as Hlength.
  destruct (span text i size) as [|a [|b [|c [|d rest]]]]; try reflexivity; cbn [length] in Hlength; lia.
Qed.

Section Stopped.
  Context (text : Z -> Z) (size i n spare : Z).
  Hypotheses (Hcount : 6 * i = 8 * n + spare) (Hn : 0 <= n) (Hlow : 0 <= spare) (Hhigh : spare < 8).
  Hypotheses (Hdigits : digits text i) (Hsize : i <= size) (Hstop : i < size -> value (text i) = 255).

  Definition padded : Prop :=
    spare = 0 /\ size = i \/ spare = 2 /\ size = i + 1 /\ text i = 61 \/
    spare = 4 /\ size = i + 2 /\ text i = 61 /\ text (i + 1) = 61.

  Lemma last_group : exists g, 0 <= g /\
    (spare = 0 /\ i = 4 * g /\ n = 3 * g \/ spare = 6 /\ i = 4 * g + 1 /\ n = 3 * g \/
     spare = 4 /\ i = 4 * g + 1 + 1 /\ n = 3 * g + 1 \/ spare = 2 /\ i = 4 * g + 1 + 1 + 1 /\ n = 3 * g + 1 + 1).
  Proof.
    exists (i / 4). assert (Hrest : i mod 4 = 0 \/ i mod 4 = 1 \/ i mod 4 = 2 \/ i mod 4 = 3) by (Z.div_mod_to_equations; lia).
    pose proof (Z.div_mod i 4) as Hi. split; [lia|].
    destruct Hrest as [Hrest|[Hrest|[Hrest|Hrest]]]; [left | right; left | do 2 right; left | do 3 right]; lia.
  Qed.

  Lemma decode_padded : padded -> decode (listed text size) = Accept (listed (byte text) n).
  Proof.
    intros Hpadded. destruct last_group as (g & Hg & Hgroup).
    rewrite (decode_groups text size i Hdigits Hsize g), listed_span, (span_app _ 0 (3 * g) n) by lia.
    enough (Hlast : decode (span text (4 * g) size) = Accept (span (byte text) (3 * g) n)) by now rewrite Hlast.
    destruct (group_bytes text g Hg) as (Hfirst & Hsecond & _).
    destruct Hpadded as [(Hspare & Hend)|[(Hspare & Hend & Hpad)|(Hspare & Hend & Hpad & Hpad')]].
    - now rewrite !span_empty by lia.
    - rewrite 4 (span_cons text), (span_empty text), 2 span_cons, span_empty by lia. cbn [decode].
      read_digit Hdigits (4 * g). read_digit Hdigits (4 * g + 1). read_digit Hdigits (4 * g + 1 + 1).
      replace (4 * g + 1 + 1 + 1) with i by lia. now rewrite Hpad, regroup_parts, Hfirst, Hsecond.
    - rewrite 4 (span_cons text), (span_empty text), span_cons, span_empty by lia. cbn [decode].
      read_digit Hdigits (4 * g). read_digit Hdigits (4 * g + 1).
      replace (4 * g + 1 + 1) with i by lia. now rewrite Hpad, Hpad', regroup_parts, Hfirst.
  Qed.

  Lemma decode_unpadded : ~ padded -> decode (listed text size) = Refuse.
  Proof.
    unfold padded. intros Hunpadded. destruct last_group as (g & Hg & Hgroup).
    rewrite (decode_groups text size i Hdigits Hsize g) by lia.
    enough (Hlast : decode (span text (4 * g) size) = Refuse) by now rewrite Hlast.
    destruct (Z.lt_ge_cases size (4 * g + 4)) as [Hshort|Hlong]; [apply decode_short; lia|].
    pose proof (digit_none _ (Hstop ltac:(lia))) as Hnone. pose proof (span_length text (4 * g + 1 + 1 + 1 + 1) size) as Hrest.
    rewrite 4 span_cons by lia. cbn [decode]. unfold is_pad.
    destruct Hgroup as [(Hspare & <- & _)|[(Hspare & Hi & _)|[(Hspare & Hi & _)|(Hspare & Hi & _)]]].
    - now rewrite Hnone.
    - rewrite <- Hi, Hnone. now destruct (digit (text (4 * g))).
    - rewrite <- Hi in *. rewrite Hnone. read_digit Hdigits (4 * g). read_digit Hdigits (4 * g + 1).
      destruct (digit (text (i + 1))), (span text _ size); try reflexivity. cbn [length] in Hrest.
      do 2 case Z.eqb_spec; try reflexivity. lia.
    - rewrite <- Hi in *. rewrite Hnone. read_digit Hdigits (4 * g). read_digit Hdigits (4 * g + 1).
      read_digit Hdigits (4 * g + 1 + 1). destruct (span text _ size); [|reflexivity]. cbn [length] in Hrest.
      case Z.eqb_spec; [lia|reflexivity].
  Qed.

  Lemma listed_end : 3 <= size ->
    rev' (listed text size) = text (size - 1) :: text (size - 2) :: text (size - 3) :: rev (span text 0 (size - 3)).
  Proof.
    clear. intros Hsize. unfold rev'. rewrite <- rev_alt, listed_span, (span_app _ 0 (size - 3)), rev_app_distr by lia.
    rewrite (span_cons _ (size - 3)), 2 (span_cons _ (_ + 1)), (span_empty _ (_ + 1)) by lia.
    replace (size - 3 + 1) with (size - 2) by lia. now replace (size - 2 + 1) with (size - 1) by lia.
  Qed.

  Lemma refuses_spare_bits : 0 < spare -> value (text (i - 1)) mod 2 ^ spare <> 0 -> padded ->
    spare_bits_set (listed text size) Refuse = true.
  Proof.
    unfold padded. intros Hsome Hset%Z.eqb_neq Hpadded. unfold spare_bits_set, low_bits_set. rewrite listed_end by lia.
    destruct (digit_some _ (Hdigits (i - 1) ltac:(lia) ltac:(lia))) as (Hdigit & _ & Hnot_pad).
    destruct Hpadded as [(Hspare & Hend)|[(Hspare & Hend & Hpad)|(Hspare & Hend & Hpad & Hpad')]]; rewrite Hspare in Hset.
    - lia.
    - replace (size - 1) with i by lia. replace (size - 2) with (i - 1) by lia. now rewrite Hpad, Hnot_pad, Hdigit, Hset.
    - replace (size - 1) with (i + 1) by lia. replace (size - 2) with i by lia. replace (size - 3) with (i - 1) by lia.
      now rewrite Hpad, Hpad', Hdigit, Hset.
  Qed.

  (** * Replies *)

  Lemma faults :
    let refused := refuses specification text size = 1 in
    let last := value (text (i - 1)) in
    (spare > 4 -> refused) /\ (2 * size <> 2 * i + spare -> refused) /\
    (spare >= 2 -> text i <> 61 -> refused) /\ (spare >= 4 -> text (i + 1) <> 61 -> refused) /\
    (spare = 2 -> last - 4 * (last / 4) <> 0 -> refused) /\ (spare = 4 -> last - 16 * (last / 16) <> 0 -> refused).
  Proof.
    intros refused last. rewrite <- !Z.mod_eq by easy.
    assert (Hcases : padded \/ ~ padded) by (unfold padded; lia). destruct Hcases as [Hpadded|Hunpadded].
    - assert (Htolerated : 0 < spare -> last mod 2 ^ spare <> 0 -> refused).
      { intros Hsome Hset. apply refuses_allowed, (allowed_tolerated _ _ _ spare_bits_set); [now left|].
        now apply refuses_spare_bits. }
      unfold padded in Hpadded. repeat split; try (intros; exfalso; lia); intros Hspare Hset; apply Htolerated; now rewrite Hspare.
    - repeat split; intros; now apply refuses_expected, decode_unpadded.
  Qed.

  Lemma accepts_padded data : (forall k, 0 <= k -> k < n -> data k = byte text k) -> padded ->
    accepts specification text size data n = 1.
  Proof.
    intros Hdata Hpadded. apply accepts_expected; [easy|]. cbn [expected specification].
    rewrite decode_padded, !listed_span by easy. f_equal. apply span_ext. intros k Hk. symmetry. now apply Hdata.
  Qed.
End Stopped.

Lemma whole text size i n spare data : 6 * i = 8 * n + spare -> 0 <= n -> 0 <= spare -> spare < 8 ->
  digits text i -> i <= size -> (i < size -> value (text i) = 255) -> (forall k, 0 <= k -> k < n -> data k = byte text k) ->
  let accepted := accepts specification text size data n = 1 in
  (spare = 0 -> size = i -> accepted) /\ (spare = 2 -> size = i + 1 -> text i = 61 -> accepted) /\
  (spare = 4 -> size = i + 2 -> text i = 61 -> text (i + 1) = 61 -> accepted).
Proof. repeat split; intros; apply (accepts_padded text size i n spare); trivial; unfold padded; lia. Qed.
