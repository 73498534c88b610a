(** Every rule that describes the same memory in another way is true. Each has a lemma here.

    Most rules add one note to one object, and come down to showing that note. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Micro Logic.MicroProof Logic.BitsProof Logic.Heap Logic.HeapProof.
From Crashproof Require Import Logic.Separation Logic.SeparationProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Notes Checker.Extension.
From Crashproof Require Import Checker.Expression Checker.Access Checker.Laws Checker.Reshape.
From Crashproof Require Import Checker.Meaning Checker.TermProof Checker.FactProof Checker.ResourceProof.
From Crashproof Require Import Checker.NotesProof Checker.ExpressionProof Checker.AccessProof.
From Crashproof Require Import Checker.LawsProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma saying_eqb_eq a b : saying_eqb a b = true -> a = b.
Proof.
  destruct a, b; try discriminate; cbn [saying_eqb].
  - reflexivity.
  - now intros ->%term_eqb_eq.
  - now intros ->%term_eqb_eq.
  - now intros [->%term_eqb_eq ->%term_eqb_eq]%andb_prop.
  - reflexivity.
Qed.

Lemma extremes_sound entry stride count : forall a row, 0 <= row <= Z.of_nat count ->
  fst (extremes entry a stride count) <= entry (stride * row + a) <= snd (extremes entry a stride count).
Proof.
  induction count as [|count IH]; intros a row Hrow; cbn [extremes].
  - replace row with 0 by lia. rewrite Z.mul_0_r, Z.add_0_l. cbn [fst snd]. lia.
  - specialize (IH (a + stride) (row - 1)).
    replace (stride * (row - 1) + (a + stride)) with (stride * row + a) in IH by ring.
    destruct (extremes entry (a + stride) stride count) as [low high]. cbn [fst snd] in *.
    destruct (Z.eq_dec row 0) as [->|Hlater]; [rewrite Z.mul_0_r, Z.add_0_l|]; lia.
Qed.

Lemma merge_notes_sound image env low high h lower upper :
  Forall (note_holds image env low high h) lower -> Forall (note_holds image env low high h) upper ->
  Forall (note_holds image env low high h) (merge_notes lower upper).
Proof.
  intros Hlower Hupper. induction Hlower as [|n lower Hn _ IH]; [assumption|].
  cbn [merge_notes fold_right]. destruct (is_addressable n) eqn:Hkind; [|now constructor].
  apply add_addressable_sound; [|assumption]. now rewrite <- (is_addressable_says _ Hkind).
Qed.

(** * Ranges that hold the digits of a number *)

(** The meaning of a [Contents] note in the object [o]. *)
Definition spells (env : valuation) (o : object) (h : heap) (first last number origin : Z) : Prop :=
  owns h first last
    (fun a c => eval env (start o) <= a < eval env (stop o) /\ value c = byte_of number (a - origin)).

Lemma spells_part env o h first last number origin first' last' number' origin' :
  spells env o h first last number origin -> first <= first' -> last' <= last ->
  (forall a, first' <= a < last' -> byte_of number (a - origin) = byte_of number' (a - origin')) ->
  spells env o h first' last' number' origin'.
Proof.
  intros Hspells Hfirst Hlast Hdigits. apply (owns_weaken _ _ _ _ _ _ _ Hspells); [lia|].
  intros a c Ha _ [Hinside ->]. auto.
Qed.

Lemma spells_loaded env o h first size number (P : Z -> cell -> Prop) :
  bytes_only h -> owns h first (first + size) P ->
  (forall a c, first <= a < first + size -> P a c -> eval env (start o) <= a < eval env (stop o)) ->
  little_endian (byte_at h) first (Z.to_nat size) mod 256 ^ size = number mod 256 ^ size ->
  spells env o h first (first + size) number first.
Proof.
  intros Hbytes Howns Hinside Hnumber. apply (owns_weaken _ _ _ _ _ _ _ Howns); [trivial|].
  intros a c Ha Hc HP. split; [eauto|].
  rewrite <- (byte_of_congruent _ _ _ _ Hnumber), byte_of_little_endian, Zplus_minus; try lia.
  - symmetry. now apply byte_at_cell.
  - intros b Hb. destruct (Howns b) as (d & Hd & _); [lia|].
    rewrite (byte_at_cell _ _ _ Hd). now apply Hbytes in Hd.
Qed.

Lemma spells_number env o h first size number :
  spells env o h first (first + size) number first -> 0 <= size ->
  little_endian (byte_at h) first (Z.to_nat size) = number mod 256 ^ size.
Proof.
  intros Hspells Hsize. rewrite (little_endian_digits _ _ _ number), Z2Nat.id; trivial.
  intros i Hi. destruct (Hspells (first + i)) as (c & ->%byte_at_cell & _ & ->); [|f_equal]; lia.
Qed.

Section Rules.
  Context (x : extension) (image : Z -> Z) (next : var).

  Local Notation holds_in env o h := (note_holds image env (eval env (start o)) (eval env (stop o)) h).

  Lemma note_between env o h index n first last :
    object_holds image env o h -> nth_error (notes o) index = Some n ->
    eval env (from n) <= first -> last <= eval env (until n) ->
    owns h first last
      (fun a c => eval env (start o) <= a < eval env (stop o) /\ saying_holds image env (says n) a c).
  Proof.
    intros Hobject Hn Hfirst Hlast.
    apply (owns_weaken _ _ _ _ _ _ _ (object_note _ _ _ _ _ _ Hobject Hn)); [lia | trivial].
  Qed.

  Lemma contents_spells env o h index n number origin :
    object_holds image env o h -> nth_error (notes o) index = Some n -> says n = Contents number origin ->
    spells env o h (eval env (from n)) (eval env (until n)) (eval env number) (eval env origin).
  Proof.
    intros Hobject Hn Hsays. generalize (object_note _ _ _ _ _ _ Hobject Hn).
    unfold note_holds. now rewrite Hsays.
  Qed.

  Lemma value_at_spells env o h index n number size :
    object_holds image env o h -> value_at o index = Some (n, number, size) ->
    1 <= size /\ eval env (until n) = eval env (from n) + size
    /\ spells env o h (eval env (from n)) (eval env (until n)) (eval env number) (eval env (from n)).
  Proof.
    intros Hobject. unfold value_at. destruct (nth_error _ _) as [found|] eqn:Hn; [|discriminate].
    destruct (says found) as [| | |contents origin|] eqn:Hsays; try discriminate.
    destruct (gap _ _) as [width|] eqn:Hgap; [|discriminate].
    destruct (_ && _) eqn:Hshape; [|discriminate]. intros [= -> -> ->].
    apply andb_prop in Hshape as [[->%term_eqb_eq Hsize%Z.leb_le]%andb_prop _].
    eauto using gap_sound, contents_spells.
  Qed.

  Lemma noted_byte_cell env o h index address number :
    object_holds image env o h -> noted_byte o index = Some (address, number) ->
    exists c, cells h (eval env address) = Some c
      /\ eval env (start o) <= eval env address < eval env (stop o) /\ value c = eval env number mod 256.
  Proof.
    intros Hobject. unfold noted_byte. destruct (value_at o index) as [[[n byte] size]|] eqn:Hn; [|discriminate].
    destruct (size =? 1); [intros [= <- <-]|discriminate].
    destruct (value_at_spells _ _ _ _ _ _ _ Hobject Hn) as (Hsize & Hend & Hspells).
    rewrite <- byte_of_0, <- (Z.sub_diag (eval env (from n))). apply Hspells. lia.
  Qed.

  Lemma nonzero_excludes env o h index n place address number :
    object_holds image env o h -> nonzero_at o index = Some n -> noted_byte o place = Some (address, number) ->
    eval env (from n) <= eval env address < eval env (until n) -> eval env number <> 0.
  Proof.
    unfold nonzero_at. intros Hobject Hfound Hbyte Hinside Hzero.
    destruct (nth_error _ _) as [found|] eqn:Hn; [|discriminate].
    destruct (says found) eqn:Hsays; try discriminate. injection Hfound as ->.
    destruct (noted_byte_cell _ _ _ _ _ _ Hobject Hbyte) as (c & Hc & _ & Hvalue).
    destruct (object_note _ _ _ _ _ _ Hobject Hn _ Hinside) as (d & Hd & _ & Hnonzero).
    rewrite Hsays in Hnonzero. rewrite Hzero, Zmod_0_l in Hvalue. apply Hnonzero. congruence.
  Qed.

  Lemma value_note_holds env o h address size number :
    spells env o h (eval env address) (eval env address + size) (eval env number) (eval env address) ->
    holds_in env o h (value_note address size number).
  Proof. now rewrite <- eval_plus. Qed.

  (** * The shapes of rules *)

  Definition faithful (taken : list resource) (found : option effect) : Prop :=
    forall e, found = Some e -> view_holds x image next taken e.

  Lemma one_object env o h : resources_hold x image env [Bytes o] h <-> object_holds image env o h.
  Proof.
    split; [|apply (star_true_right (object_holds image env o))].
    intros (part & Hpart & Hobject)%star_left. now apply (object_holds_included _ _ _ part).
  Qed.

  Lemma two_objects env a b h :
    resources_hold x image env [Bytes a; Bytes b] h
    <-> star (object_holds image env a) (object_holds image env b) h.
  Proof. split; apply star_mono_right; intros part _; apply one_object. Qed.

  Lemma object_noting env o h n :
    object_holds image env o h -> holds_in env o h n -> object_holds image env (noting o n) h.
  Proof. intros [Howns Hnotes] Hn. split; [|constructor]; assumption. Qed.

  Lemma becomes_faithful taken goals after :
    (forall env h, bytes_only h -> all_hold x env goals -> resources_hold x image env taken h ->
       resources_hold x image env (map Bytes after) h) ->
    faithful taken (becomes goals after).
  Proof.
    intros Hbecomes e [= <-] env h _ Hbytes _ Hgoals Htaken.
    exists env. split; [apply agree_refl|]. split; [constructor | now apply Hbecomes].
  Qed.

  Lemma implies_faithful taken needed given :
    (forall env h, all_hold x env needed -> resources_hold x image env taken h -> all_hold x env given) ->
    faithful taken (implies needed given).
  Proof. intros Himplies e [= <-] env h _ _ _ Hneeded Htaken. eauto using agree_refl. Qed.

  Lemma noting_faithful o goals n :
    (forall env h, bytes_only h -> object_holds image env o h -> all_hold x env goals -> holds_in env o h n) ->
    faithful [Bytes o] (becomes goals [noting o n]).
  Proof.
    intros Hnote. apply becomes_faithful. intros env h Hbytes Hgoals Hobject%one_object.
    apply one_object, object_noting; auto.
  Qed.

  (** A rule that names the number in the range from [first] to [last]. *)
  Lemma naming_faithful o goals given first last :
    (resource_scoped next (Bytes o) = true -> scoped next first = true /\ scoped next last = true) ->
    (forall env h, bytes_only h -> object_holds image env o h -> all_hold x env goals ->
       exists number, all_hold x (bind next [number] env) given
                      /\ spells env o h (eval env first) (eval env last) number (eval env first)) ->
    faithful [Bytes o] (Some (Effect goals 1 given
      (Some [Bytes (noting o (Note first last (Contents (variable next) first)))]))).
  Proof.
    intros Hrange Hnumber e [= <-] env h Hscoped Hbytes _ Hgoals Htaken.
    destruct (Hnumber env h Hbytes (proj1 (one_object _ _ _) Htaken) Hgoals) as (number & Hgiven & Hspells).
    exists (bind next [number] env). split; [apply bind_agree|]. split; [assumption|].
    apply one_object, object_noting.
    - apply one_object. eapply resources_hold_agree; eauto using bind_agree.
    - apply andb_prop in Hscoped as [Hscoped _]. destruct (Hrange Hscoped) as [Hfirst Hlast].
      apply andb_prop in Hscoped as [[Hstart Hstop]%andb_prop _].
      unfold note_holds. cbn [from until says saying_holds].
      now rewrite eval_variable, bind_first, !eval_bind.
  Qed.

  (** * Rules about one object *)

  Local Notation valid r o := (faithful [Bytes o] (reshape_object image next r o)).

  Lemma split_at_faithful point o : valid (SplitAt point) o.
  Proof.
    apply becomes_faithful. intros env h _ Hpoint%all_hold_in_object [Howns Hnotes]%one_object.
    assert (Hpiece : forall low high,
      eval env (start o) <= eval env low /\ eval env low <= eval env high <= eval env (stop o) ->
      object_holds image env (Object low high (mutable o) (flat_map (within o low high) (notes o)))
        (restrict h (eval env low) (eval env high))).
    { intros low high Hwindow. split; cbn [start stop mutable notes].
      - apply owns_restrict; [trivial|]. intros a Ha. apply Howns. lia.
      - eapply Forall_impl; [apply note_holds_restrict|].
        revert Hnotes. now apply Forall_flat_map_impl, within_sound. }
    apply two_objects. eapply star_restrict; [|apply Hpiece..]; lia.
  Qed.

  Lemma drop_notes_faithful positions o : valid (DropNotes positions) o.
  Proof.
    apply becomes_faithful. intros env h _ _ [Howns Hnotes]%one_object.
    apply one_object. split; [assumption | now apply drop_notes_sound].
  Qed.

  Lemma narrow_faithful index first last o : valid (Narrow index first last) o.
  Proof.
    cbn [reshape_object]. destruct (nth_error _ _) as [n|] eqn:Hn; [|discriminate].
    apply noting_faithful. intros env h _ Hobject [Hfirst Hlast]%all_hold_in_note.
    exact (note_between _ _ _ _ _ _ _ Hobject Hn Hfirst Hlast).
  Qed.

  Lemma join_notes_faithful lower upper o : valid (JoinNotes lower upper) o.
  Proof.
    cbn [reshape_object]. destruct (nth_error _ lower) as [m|] eqn:Hm; [|discriminate].
    destruct (nth_error _ upper) as [n|] eqn:Hn; [|discriminate].
    destruct (saying_eqb _ _) eqn:Hsame; [|discriminate].
    apply noting_faithful. intros env h _ Hobject [Htouch%holds_le _]%all_hold_cons a.
    cbn [from until says]. intros Ha. destruct (Z.lt_ge_cases a (eval env (until m))) as [Hlow|Hhigh].
    - apply (object_note _ _ _ _ _ _ Hobject Hm). lia.
    - rewrite (saying_eqb_eq _ _ Hsame). apply (object_note _ _ _ _ _ _ Hobject Hn). lia.
  Qed.

  Lemma name_bytes_faithful first last o : valid (NameBytes first last) o.
  Proof.
    cbn [reshape_object]. destruct (_ && _) eqn:Hscoped; [|discriminate].
    apply naming_faithful; [intros _; now apply andb_prop|].
    intros env h Hbytes [Howns _] Hinside%all_hold_in_object. eexists. split; [constructor|].
    rewrite <- (Zplus_minus (eval env first) (eval env last)).
    eapply spells_loaded; [assumption | intros a Ha; apply Howns; lia | lia | reflexivity].
  Qed.

  Lemma recall_faithful index address size o : valid (Recall index address size) o.
  Proof.
    cbn [reshape_object]. destruct (nth_error _ _) as [n|] eqn:Hn; [|discriminate].
    destruct (access_size size) eqn:Hsize; [apply access_size_range in Hsize|discriminate].
    destruct (noted_value _ _ _ _) as [number|] eqn:Hnoted; [|discriminate].
    apply noting_faithful. intros env h Hbytes Hobject [Hfirst Hlast]%all_hold_in_note.
    rewrite eval_plus in Hlast. pose proof (note_between _ _ _ _ _ _ _ Hobject Hn Hfirst Hlast) as Howns.
    apply value_note_holds, (spells_loaded _ _ _ _ _ _ _ Hbytes Howns); [tauto|].
    apply (noted_value_sound _ _ _ _ _ _ _ Hnoted); [lia|].
    apply (owns_weaken _ _ _ _ _ _ _ Howns); tauto.
  Qed.

  Lemma rewrap_faithful index number multiple o : valid (Rewrap index number multiple) o.
  Proof.
    cbn [reshape_object]. destruct (value_at o index) as [[[n old] size]|] eqn:Hvalue; [|discriminate].
    apply becomes_faithful. intros env h _ [Hold%holds_equal _]%all_hold_cons Hobject%one_object.
    destruct (value_at_spells _ _ _ _ _ _ _ Hobject Hvalue) as (_ & Huntil & Hspells).
    apply one_object. split; [apply Hobject|]. constructor; [|apply drop_notes_sound, Hobject].
    apply (value_note_holds env o), (spells_part _ _ _ _ _ _ _ _ _ _ _ Hspells); [lia..|]. intros a Ha.
    rewrite Hold, eval_add, eval_scale. apply byte_of_add_multiple. lia.
  Qed.

  Lemma high_part_faithful index skipped q o : valid (HighPart index skipped q) o.
  Proof.
    cbn [reshape_object]. destruct (nth_error _ _) as [n|] eqn:Hn; [|discriminate].
    destruct (says n) as [| | |number origin|] eqn:Hsays; try discriminate.
    destruct (_ && _) eqn:Hskipped; [|discriminate]. apply noting_faithful.
    intros env h _ Hobject [Hfirst%holds_le Hq%is_quotient_holds%quotient_unique]%all_hold_cons.
    apply (spells_part _ _ _ _ _ _ _ _ _ _ _ (contents_spells _ _ _ _ _ _ _ Hobject Hn Hsays)); [easy..|].
    cbn [from until]. rewrite eval_plus, <- Hq. intros a Ha. rewrite byte_of_div by lia. f_equal. lia.
  Qed.

  Lemma concatenate_faithful lower upper o : valid (Concatenate lower upper) o.
  Proof.
    cbn [reshape_object]. destruct (value_at o lower) as [[[m low] size]|] eqn:Hm; [|discriminate].
    destruct (value_at o upper) as [[[n high] more]|] eqn:Hn; [|discriminate]. apply noting_faithful.
    intros env h _ Hobject [Htouch%holds_equal Hrange%all_hold_between]%all_hold_cons.
    destruct (value_at_spells _ _ _ _ _ _ _ Hobject Hm) as (Hsize & Hmiddle & Hlow).
    destruct (value_at_spells _ _ _ _ _ _ _ Hobject Hn) as (_ & Hend & Hhigh).
    apply value_note_holds. rewrite eval_add, eval_scale. intros a Ha.
    destruct (Z.lt_ge_cases a (eval env (until m))) as [Hbefore|Hafter].
    - rewrite byte_of_add_multiple by lia. apply Hlow. lia.
    - rewrite byte_of_high, <- Z.sub_add_distr, <- Hmiddle, Htouch by lia. apply Hhigh. lia.
  Qed.

  Lemma observe_faithful index address size number o : valid (Observe index address size number) o.
  Proof.
    cbn [reshape_object]. destruct (nth_error _ _) as [n|] eqn:Hn; [|discriminate].
    destruct (says n) as [| | |contents origin|] eqn:Hsays; try discriminate. apply noting_faithful.
    intros env h _ Hobject [Hread Hinside%all_hold_in_note]%all_hold_cons.
    cbn [holds relation_holds map] in Hread. rewrite eval_sub in Hread. rewrite eval_plus in Hinside.
    apply value_note_holds.
    apply (spells_part _ _ _ _ _ _ _ _ _ _ _ (contents_spells _ _ _ _ _ _ _ Hobject Hn Hsays)); [easy..|].
    intros a Ha. rewrite Hread, byte_of_little_endian by (auto using byte_of_range; lia). f_equal. lia.
  Qed.

  Lemma witness_faithful index place o : valid (Witness index place) o.
  Proof.
    cbn [reshape_object]. destruct (nth_error _ _) as [n|] eqn:Hn; [|discriminate].
    destruct (value_at o place) as [[[v number] size]|] eqn:Hv; [|discriminate].
    destruct (says n) as [| | |contents origin|] eqn:Hsays; try discriminate. apply implies_faithful.
    intros env h [Hinside%all_hold_in_note Hrange%all_hold_between]%all_hold_app Hobject%one_object.
    destruct (value_at_spells _ _ _ _ _ _ _ Hobject Hv) as (Hsize & Hend & Hvalue).
    constructor; [|constructor]. cbn [holds relation_holds map].
    rewrite eval_sub, (little_endian_digits _ _ _ (eval env number)), Z2Nat.id, Z.mod_small; try lia.
    intros i Hi. destruct (Hvalue (eval env (from v) + i)) as (c & Hc & _ & Hdigit); [lia|].
    destruct (contents_spells _ _ _ _ _ _ _ Hobject Hn Hsays (eval env (from v) + i))
      as (d & Hd & _ & Hbyte); [lia|].
    rewrite Z.add_simpl_l in Hdigit. rewrite Z.add_sub_swap in Hbyte. congruence.
  Qed.

  Lemma unlike_faithful one other o : valid (Unlike one other) o.
  Proof.
    cbn [reshape_object]. destruct (value_at o one) as [[[m this] size]|] eqn:Hm; [|discriminate].
    destruct (value_at o other) as [[[n that] width]|] eqn:Hn; [|discriminate].
    destruct (Z.eqb_spec size width) as [<-|_]; [|discriminate]. apply implies_faithful.
    intros env h [Hunlike Hnear%all_hold_between]%all_hold_cons Hobject%one_object.
    destruct (value_at_spells _ _ _ _ _ _ _ Hobject Hm) as (Hsize & Hm_end & Hthis).
    destruct (value_at_spells _ _ _ _ _ _ _ Hobject Hn) as (_ & Hn_end & Hthat).
    constructor; [|constructor]. cbn [holds] in *. rewrite eval_sub in *. intros Hsame.
    rewrite Hm_end in Hthis. rewrite Hn_end in Hthat.
    apply spells_number in Hthis, Hthat; [|lia..].
    replace (eval env (from m)) with (eval env (from n)) in Hthis by lia.
    assert (Hmultiple : (eval env this - eval env that) mod 256 ^ size = 0).
    { now rewrite Zminus_mod, <- Hthis, <- Hthat, Z.sub_diag, Zmod_0_l. }
    apply Z.mod_divide in Hmultiple; [|lia].
    apply Z.divide_abs_r, Z.divide_pos_le in Hmultiple; lia.
  Qed.

  Lemma relocate_faithful index address o : valid (Relocate index address) o.
  Proof.
    cbn [reshape_object]. destruct (value_at o index) as [[[n number] size]|] eqn:Hn; [|discriminate].
    apply noting_faithful. intros env h _ Hobject [Hsame%holds_equal _]%all_hold_cons.
    destruct (value_at_spells _ _ _ _ _ _ _ Hobject Hn) as (_ & Hend & Hspells).
    apply value_note_holds. now rewrite <- Hsame, <- Hend.
  Qed.

  Lemma note_nonzero_faithful place o : valid (NoteNonzero place) o.
  Proof.
    cbn [reshape_object]. destruct (noted_byte o place) as [[address number]|] eqn:Hbyte; [|discriminate].
    apply noting_faithful. intros env h _ Hobject [Hnonzero Hnear%all_hold_between]%all_hold_cons a.
    cbn [from until says saying_holds holds] in *. rewrite eval_plus. intros Ha.
    replace a with (eval env address) by lia.
    destruct (noted_byte_cell _ _ _ _ _ _ Hobject Hbyte) as (c & Hc & Hinside & Hvalue).
    exists c. do 2 (split; [assumption|]). rewrite Hvalue, Z.mod_divide by lia. intros [k Hk]. lia.
  Qed.

  Lemma in_nonzero_faithful index place o : valid (InNonzero index place) o.
  Proof.
    cbn [reshape_object]. destruct (nonzero_at o index) as [n|] eqn:Hn; [|discriminate].
    destruct (noted_byte o place) as [[address number]|] eqn:Hbyte; [|discriminate].
    apply implies_faithful. intros env h Hinside%all_hold_in_note Hobject%one_object.
    rewrite eval_plus in Hinside. constructor; [|constructor].
    apply (nonzero_excludes _ _ _ _ _ _ _ _ Hobject Hn Hbyte). lia.
  Qed.

  Lemma past_nonzero_faithful index place o : valid (PastNonzero index place) o.
  Proof.
    cbn [reshape_object]. destruct (nonzero_at o index) as [n|] eqn:Hn; [|discriminate].
    destruct (noted_byte o place) as [[address number]|] eqn:Hbyte; [|discriminate].
    apply implies_faithful.
    intros env h [Hzero [Hfrom%holds_le _]%all_hold_cons]%all_hold_cons Hobject%one_object.
    constructor; [apply holds_le|constructor]. cbn [holds] in Hzero.
    pose proof (nonzero_excludes _ _ _ _ _ _ _ _ Hobject Hn Hbyte) as Hexcluded. lia.
  Qed.

  Lemma image_origin_scoped o index n origin :
    resource_scoped next (Bytes o) = true -> nth_error (notes o) index = Some n -> says n = Image origin ->
    scoped next origin = true.
  Proof.
    intros [_ Hnotes]%andb_prop Hn%nth_error_In Hsays. rewrite forallb_forall in Hnotes.
    destruct (andb_prop _ _ (Hnotes n Hn)) as [_ Hterms]. rewrite Hsays in Hterms.
    now apply andb_prop in Hterms.
  Qed.

  Lemma table_faithful index sign size first stride count row o :
    valid (Table index sign size first stride count row) o.
  Proof.
    cbn [reshape_object]. destruct count as [|count]; [discriminate|].
    destruct (nth_error _ _) as [n|] eqn:Hn; [|discriminate].
    destruct (says n) as [|origin| | |] eqn:Hsays; try discriminate.
    destruct (_ && _) eqn:Hshape; [|discriminate].
    apply andb_prop in Hshape as [Hsize%access_size_range Hrow].
    set (entry := fun a => wrap_constant _ _). pose proof (extremes_sound entry stride count first) as Hbounds.
    destruct (extremes _ _ _ _) as [low high]. apply naming_faithful.
    - intros Hscoped. enough (Haddress : scoped next (add origin (plus (scale stride row) first)) = true) by now split.
      apply (scoped_add next origin (plus _ _)); [eauto using image_origin_scoped | now apply scoped_scale].
    - intros env h Hbytes Hobject [Hrange%all_hold_between Hinside%all_hold_in_note]%all_hold_app.
      revert Hinside. autorewrite with eval. set (place := stride * eval env row + first).
      intros [Hfirst Hlast]. pose proof (note_between _ _ _ _ _ _ _ Hobject Hn Hfirst Hlast) as Howns.
      rewrite Hsays in Howns. exists (entry place). split.
      + rewrite all_hold_between, eval_variable, bind_first. now apply Hbounds.
      + apply (spells_loaded _ _ _ _ _ _ _ Hbytes Howns); [tauto|]. unfold entry.
        rewrite wrap_constant_wrap, <- (span_bytes sign), wrap_mod_span by lia. f_equal.
        apply little_endian_ext. intros i Hi.
        destruct (Howns (eval env origin + place + i)) as (c & ->%byte_at_cell & _ & ->); [|f_equal]; lia.
  Qed.

  Lemma reshape_object_faithful r o : valid r o.
  Proof.
    destruct r; try discriminate.
    - apply split_at_faithful.
    - apply drop_notes_faithful.
    - apply narrow_faithful.
    - apply join_notes_faithful.
    - apply name_bytes_faithful.
    - apply recall_faithful.
    - apply rewrap_faithful.
    - apply high_part_faithful.
    - apply concatenate_faithful.
    - apply observe_faithful.
    - apply witness_faithful.
    - apply unlike_faithful.
    - apply relocate_faithful.
    - apply note_nonzero_faithful.
    - apply in_nonzero_faithful.
    - apply past_nonzero_faithful.
    - apply table_faithful.
  Qed.

  (** * Rules about several resources *)

  Lemma reslot_faithful taken : faithful taken (reshape_effect image next Reslot taken).
  Proof.
    intros e [= <-] env h _ _ _ _ Htaken. exists env. split; [apply agree_refl|]. now split; [constructor|].
  Qed.

  Lemma merge_faithful a b : faithful [Bytes a; Bytes b] (reshape_effect image next Merge [Bytes a; Bytes b]).
  Proof.
    apply becomes_faithful. intros env h _ Hgoals (left & right & Hleft & Hright & _ & Ha & Hb)%two_objects.
    autorewrite with holds in Hgoals.
    apply (object_holds_included _ _ _ _ _ Hleft) in Ha as [Hlower Hlower_notes].
    apply (object_holds_included _ _ _ _ _ Hright) in Hb as [Hupper Hupper_notes].
    apply one_object. split; cbn [start stop mutable notes].
    - intros place Hplace. setoid_rewrite andb_true_iff.
      destruct (Z.lt_ge_cases place (eval env (stop a))) as [Hbefore|Hafter].
      + destruct (Hlower place) as (c & Hc & Hwritable); [lia | exists c; tauto].
      + destruct (Hupper place) as (c & Hc & Hwritable); [lia | exists c; tauto].
    - apply merge_notes_sound; [revert Hlower_notes | revert Hupper_notes];
        apply Forall_impl; intros n; apply note_holds_widen; lia.
  Qed.

  Lemma disjoint_faithful a b :
    faithful [Bytes a; Bytes b] (reshape_effect image next Disjoint [Bytes a; Bytes b]).
  Proof.
    apply implies_faithful. intros env h _ (left & right & _ & _ & Hapart & [Ha _] & [Hb _])%two_objects.
    constructor; [|constructor]. apply holds_Never. intros ([|place rest] & Hlength & Hshared); [discriminate|].
    unfold shared_address in Hshared. autorewrite with holds eval in Hshared.
    change (eval env (start a) <= place /\ place + 1 <= eval env (stop a)
            /\ eval env (start b) <= place /\ place + 1 <= eval env (stop b) /\ True) in Hshared.
    apply (disjoint_owns _ _ _ _ _ _ _ _ place Hapart Ha Hb); lia.
  Qed.

  Lemma unequal_faithful p q a size b other (taken := [Block a size; Block b other]) :
    faithful taken (reshape_effect image next (Unequal p q) taken).
  Proof.
    intros e [= <-] env h _ _ Hspaced Hgoals Htaken.
    exists env. split; [apply agree_refl|]. split; [|assumption].
    destruct Htaken as (left & right & Hleft & Hright & [_ Hapart] & [_ Ha] & Hrest).
    apply star_left in Hrest as (part & Hpart & _ & Hb). apply Hpart in Hb.
    assert (Hdiffer : eval env a <> eval env b) by (destruct (Hapart (eval env a)); congruence).
    apply Hleft in Ha. apply Hright in Hb.
    pose proof (Hspaced _ _ _ _ Ha Hb) as Hbelow. pose proof (Hspaced _ _ _ _ Hb Ha) as Habove.
    cbn [needs gives] in *. autorewrite with holds eval in Hgoals.
    constructor; [|constructor]. rewrite holds_Ne, eval_sub. lia.
  Qed.
End Rules.

Theorem reshape_effect_sound x image next r taken e :
  reshape_effect image next r taken = Some e -> view_holds x image next taken e.
Proof.
  destruct r; [apply reslot_faithful|..];
    destruct taken as [|[a| |] [|[b| |] [|]]]; try discriminate; try apply reshape_object_faithful.
  - apply merge_faithful.
  - apply disjoint_faithful.
  - apply unequal_faithful.
Qed.
