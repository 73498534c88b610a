(** The effect of a service needs at least what its contract requires, and claims no more than
    it ensures. *)

From Coq Require Import ZArith List Bool Lia.
From Crashproof Require Import Logic.Micro Logic.Heap Logic.HeapProof Logic.Services.
From Crashproof Require Import Logic.Separation Logic.SeparationProof Logic.FrameProof.
From Crashproof Require Import Checker.Term Checker.Fact Checker.Resource Checker.Notes.
From Crashproof Require Import Checker.Access Checker.Serve Checker.Extension Checker.Meaning.
From Crashproof Require Import Checker.Effect Checker.TermProof Checker.FactProof.
From Crashproof Require Import Checker.ResourceProof Checker.NotesProof Checker.ObjectProof.
Import ListNotations.
Local Open Scope Z_scope.

Lemma included_empty_write h a byte : included h (write h a (a + 0) byte).
Proof. split; cbn; trivial. intros b c. destruct (inside_spec a (a + 0) b); [lia|trivial]. Qed.

Lemma mod_modulus_divisor d n : (d | modulus) -> 0 < d -> (n mod modulus) mod d = n mod d.
Proof. intros Hdivides Hd. symmetry. now apply Znumtheory.Zmod_div_mod. Qed.

Lemma checked_range_sound x image env o index first size goals h :
  checked_range o index first size = Some goals -> all_hold x env goals -> object_holds image env o h ->
  owns h (eval env first) (eval env first + eval env size) addressable_cell.
Proof.
  unfold checked_range. destruct (nth_error _ _) as [n|] eqn:Hn; [|discriminate].
  destruct (is_addressable n) eqn:Hkind; [|discriminate].
  intros [= <-] [Hfrom Huntil]%all_hold_in_note Hobject. rewrite eval_add in Huntil.
  pose proof (object_says _ _ _ _ _ _ _ _ Hobject Hn Hfrom Huntil) as Hsays.
  now rewrite (is_addressable_says _ Hkind) in Hsays.
Qed.

Lemma count_facts_hold x env next size count :
  env next = count -> -4095 <= count <= eval env size -> all_hold x env (count_facts next size).
Proof. intros Hcount Hrange. unfold count_facts. simpl_holds. lia. Qed.

Section Services.
  Context (x : extension) (image : Z -> Z) (next : var) (env : valuation).
  Context (frame : heap -> Prop) (h : heap).
  Hypothesis Hbytes : bytes_only h.
  Notation word t := (eval env t mod modulus).
  Notation held taken := (star (resources_hold x image env taken)).

  (** What each function of [Serve.v] must meet, for a call with the words [a], [b] and [c]. *)
  Definition meets (s : service) (a b c : Z) (taken : list resource) (answer : served) : Prop :=
    forall e result, answer = Some (e, result) ->
      (forall later, agree next env later -> all_hold x later (needs e)) -> held taken frame h ->
      requires s a b c h
      /\ forall returned after, ensures s a b c h returned after ->
           achieves x image next env taken e frame result (returned mod modulus) after.

  Lemma meets_none s a b c taken : meets s a b c taken None.
  Proof. discriminate. Qed.

  (** For an effect whose needs matter under the present valuation alone. *)
  Lemma meets_some s a b c taken e result :
    (all_hold x env (needs e) -> held taken frame h ->
     requires s a b c h
     /\ forall returned after, ensures s a b c h returned after ->
          achieves x image next env taken e frame result (returned mod modulus) after) ->
    meets s a b c taken (Some (e, result)).
  Proof. intros Hmeets other answer [= <- <-] Hneeds. apply Hmeets, Hneeds, agree_refl. Qed.

  Lemma denotes_word t : denotes env (Some t) (word t mod modulus).
  Proof. apply denotes_some, Zmod_mod. Qed.

  Lemma serve_check_sound first size c taken u :
    meets Check (word first) (word size) c taken (serve_check first size taken u).
  Proof.
    unfold serve_check. destruct taken as [|[o| |] [|]]; try apply meets_none.
    - apply meets_some. cbn [needs requires ensures]. intros Hneeds Hheld. simpl_holds. split.
      + rewrite (proj1 Hneeds), Zmod_0_l. apply owns_empty. lia.
      + intros returned after ->. now apply achieves_now.
    - destruct (marks u) as [|index [|]]; try apply meets_none.
      destruct (checked_range _ _ _ _) as [goals|] eqn:Hchecked; [apply meets_some|apply meets_none].
      intros [Hsize Hgoals]%all_hold_cons Hheld. split.
      + apply owns_words; eauto using checked_range_sound, held_object.
      + intros returned after ->. now apply achieves_now.
  Qed.

  Lemma serve_mark_sound first size open taken :
    meets Mark (word first) (word size) (word open) taken (serve_mark first size open taken).
  Proof.
    unfold serve_mark. destruct (_ && _) eqn:Haligned; [|apply meets_none].
    apply andb_prop in Haligned as [Hfirst%(divisible_sound env) Hsize%(divisible_sound env)].
    destruct taken as [|[o| |] [|]]; try apply meets_none. apply meets_some.
    cbn [needs requires ensures]. intros Hneeds Hheld.
    rewrite !mod_modulus_divisor by (try exists (2 ^ 61); reflexivity).
    apply and_assoc. split; [trivial|]. apply and_assoc. split; [trivial|]. clear Hfirst Hsize.
    simpl_holds.
    assert (Howns : owns h (eval env first) (eval env first + eval env size) any_cell).
    { eapply object_owns; [eapply held_object, Hheld|lia..]. }
    destruct (owned_range_exact _ _ _ _ Hbytes Howns) as [Hsize Hfirst]; [lia|].
    pose proof (Z.mod_pos_bound (eval env size) modulus eq_refl) as Hsmall.
    rewrite (Z.mod_small (eval env open)) by lia. split; [split; [lia|apply owns_words; trivial; lia]|].
    rewrite Hsize. intros returned after ->. apply achieves_now; [apply denotes_none|].
    apply held_change; trivial; [lia|]. intros part [Hcells Hnotes]. apply add_addressable_sound.
    - intros a. cbn [from until says saying_holds]. rewrite eval_add. intros Ha.
      destruct (Hcells a) as (c & Hc & _); [lia|].
      eexists. split; [apply change_inside, Hc; lia|]. cbn [addressable]. lia.
    - apply erase_marks_sound; trivial; rewrite eval_add; lia.
  Qed.

  Lemma serve_allocate_sound size b c taken u : scoped next size = true ->
    meets Allocate (word size) b c taken (serve_allocate next size taken u).
  Proof.
    intros Hscoped. destruct taken; [apply meets_some|apply meets_none].
    intros Hsize%all_hold_between Hheld.
    rewrite Z.mod_small by (unfold largest_request, modulus in *; lia). split; [apply Hsize|].
    intros first after (Hbound & Haligned & Hlow & Hhigh & Hunused & Hfree & byte & ->).
    set (later := bind next [first / 16] env).
    assert (Hfirst : eval later (scale 16 (variable next)) = first).
    { simpl_eval. unfold later. rewrite bind_first. symmetry. now apply Z.div_exact. }
    assert (Hsame : eval later size = eval env size) by now apply eval_bind.
    revert Hfirst. generalize (scale 16 (variable next)). intros address Hfirst.
    exists later. split; [apply bind_agree|]. split; [|split].
    - cbn [gives]. destruct (marks u); simpl_holds; lia.
    - apply denotes_some. now rewrite Hfirst.
    - apply held_cons. eapply star_mono_right; [intros part _; apply held_cons|].
      apply star_allocate; trivial.
      + intros part Howns. repeat constructor; intros a; cbn [start stop from until says saying_holds];
          rewrite eval_add, Hfirst, Hsame; intros Ha; destruct (Howns a Ha)
            as (cell & Hcell & ? & ?); eauto.
      + intros part Hblock. cbn [resource_holds]. rewrite Hfirst, Hsame. split; [|trivial].
        unfold lowest_address, highest_address, modulus in *. lia.
  Qed.

  Lemma block_held first size rest outer part :
    held (Block first size :: rest) outer part ->
    word first = eval env first /\ blocks part (eval env first) = Some (eval env size).
  Proof.
    intros (inner & Hinner & Hrange & Hblock)%held_cons%star_left.
    split; [now apply Z.mod_small|now apply Hinner].
  Qed.

  Lemma serve_release_sound pointer b c taken :
    meets Release (word pointer) b c taken (serve_release pointer taken).
  Proof.
    unfold serve_release. destruct taken as [|[o| |] [|[|first size|] [|]]]; try apply meets_none.
    destruct (mutable o) eqn:Hmutable; [apply meets_some|apply meets_none].
    cbn [needs].
    intros Hneeds (left & right & Hleft & Hright & Hapart & Htaken%star_true_right & Hframe).
    simpl_holds. destruct Hneeds as (-> & Hstart & Hstop).
    destruct (block_held _ _ _ _ _ (held_rest _ _ _ _ _ _ _ Htaken)) as [-> Hblock].
    apply held_object in Htaken. split.
    - exists (eval env size). split; [now apply Hleft|]. eauto using owns_included, object_writable.
    - intros returned after (other & Hother & ->).
      apply Hleft in Hblock as Hsame. rewrite Hother in Hsame. injection Hsame as ->.
      apply achieves_now; [apply denotes_none|]. apply (star_upward _ _ right), star_true_left, Hframe.
      eauto using included_release, object_owns.
  Qed.

  Lemma serve_measure_sound pointer b c taken :
    meets Measure (word pointer) b c taken (serve_measure pointer taken).
  Proof.
    destruct taken as [|[|first size|] [|]]; try apply meets_none. apply meets_some.
    intros [->%holds_equal _]%all_hold_cons Hheld. destruct (block_held _ _ _ _ _ Hheld) as [-> Hblock].
    split; [cbn; eauto|]. intros returned after [Hreturned ->].
    apply achieves_now; [apply denotes_some; congruence|trivial].
  Qed.

  Lemma copied_sound o origin target source size u goals after rest :
    copied o origin target source size u = Some (goals, after) -> all_hold x env goals ->
    held (Bytes o :: rest) frame h -> object_holds image env origin h ->
    requires Move (word target) (word source) (word size) h
    /\ held (Bytes after :: rest) frame
         (write h (word target) (word target + word size)
           (fun a => byte_at h (a - word target + word source)))
    /\ word size = eval env size
    /\ (eval env size = 0 \/ word target = eval env target /\ word source = eval env source)
    /\ (eval env (start o) <= eval env target /\ eval env target + eval env size <= eval env (stop o))
    /\ (eval env (start origin) <= eval env source
      /\ eval env source + eval env size <= eval env (stop origin)).
  Proof.
    unfold copied. destruct (marks u) as [|to_index [|from_index [|]]]; try discriminate.
    destruct (checked_range o _ _ _) as [to_goals|] eqn:Hto; [|discriminate].
    destruct (checked_range origin _ _ _) as [from_goals|] eqn:Hfrom; [|discriminate].
    destruct (overwrite _ _ _ _) as [[write_goals kept]|] eqn:Hoverwrite; [|discriminate].
    intros [= <- <-] Hgoals Hheld Horigin. simpl_holds.
    destruct Hgoals as (Hsize & Hto_goals & Hfrom_goals & Hwrite_goals & Hsource).
    pose proof (held_object _ _ _ _ _ _ _ Hheld) as Hobject.
    apply (checked_range_sound x image env _ _ _ _ _ h) in Hto, Hfrom; trivial.
    pose proof (overwrite_writable _ _ _ _ _ _ _ _ _ _ Hoverwrite Hwrite_goals Hobject) as Hwritable.
    destruct (overwrite_window _ _ _ _ _ _ _ _ Hoverwrite Hwrite_goals)
      as (_ & low & high & _ & Hwindow).
    rewrite eval_add in Hwritable, Hwindow.
    destruct (owned_range_exact _ _ _ _ Hbytes Hto Hsize) as [Hexact Htarget_exact].
    destruct (owned_range_exact _ _ _ _ Hbytes Hfrom Hsize) as [_ Hsource_exact].
    split; [repeat split; now apply owns_words|]. split; [|lia].
    eapply overwrite_sound; try eassumption; rewrite eval_add; [lia..|]. intros after Hafter.
    apply (Forall_flat_map_impl
      (note_holds image env (eval env source) (eval env (add source size)) h)).
    - intros n. apply moved_sound. simpl_eval. intros a c Ha <-%byte_at_cell.
      destruct (Hafter (a + (eval env target - eval env source)))
        as (copy & Hcopy & Hinside & Hvalue); [lia|].
      exists copy. split; [trivial|]. split; [|trivial]. rewrite Hvalue. f_equal. lia.
    - eapply Forall_flat_map_impl; [|apply Horigin]. apply within_sound. rewrite eval_add. lia.
  Qed.

  Lemma objects_apart o origin rest a :
    held (Bytes o :: Bytes origin :: rest) frame h ->
    eval env (start o) <= a < eval env (stop o) ->
    eval env (start origin) <= a < eval env (stop origin) -> False.
  Proof.
    intros (left & right & _ & _ & Hapart & [Hleft _] & [Hright _]%held_object)%held_cons.
    exact (disjoint_owns _ _ _ _ _ _ _ _ _ Hapart Hleft Hright).
  Qed.

  Lemma serve_move_sound (may_overlap : bool) target source size taken u :
    meets (if may_overlap then Move else Copy) (word target) (word source) (word size) taken
      (serve_move may_overlap target source size taken u).
  Proof.
    assert (Hshared : forall goals after,
      (all_hold x env goals -> held taken frame h ->
       requires Move (word target) (word source) (word size) h
       /\ held (remaining (Effect goals 0 [] after) taken) frame
            (write h (word target) (word target + word size)
               (fun a => byte_at h (a - word target + word source)))
       /\ (may_overlap = false -> word target = word source
           \/ word target + word size <= word source \/ word source + word size <= word target)) ->
      meets (if may_overlap then Move else Copy) (word target) (word source) (word size) taken
        (Some (Effect goals 0 [] after, Some target))).
    { intros goals after Hcase. apply meets_some. intros Hgoals Hheld.
      destruct (Hcase Hgoals Hheld) as ([Hto Hfrom] & Hafter & Hapart).
      destruct may_overlap; (split; [cbn [requires]; auto|]); intros returned later [-> ->];
        apply achieves_now; auto using denotes_word. }
    unfold serve_move. destruct taken as [|[o| |] [|[origin| |] [|]]]; try apply meets_none.
    - apply Hshared. intros [Hzero%holds_Eq _]%all_hold_cons Hheld. rewrite Hzero, Zmod_0_l.
      split; [repeat split; apply owns_empty; lia|]. split; [|lia].
      eapply star_upward; [apply included_empty_write|exact Hheld].
    - destruct (copied _ _ _ _ _ _) as [[goals after]|] eqn:Hcopied; [apply Hshared|apply meets_none].
      intros [Hgoals Hapart]%all_hold_app Hheld.
      destruct (copied_sound _ _ _ _ _ _ _ _ _ Hcopied Hgoals Hheld (held_object _ _ _ _ _ _ _ Hheld))
        as (Hrequires & Hafter & Hexact).
      split; [trivial|]. split; [trivial|]. intros ->. clear - Hapart Hexact.
      destruct (ordered u); cbn [no_overlap] in Hapart; simpl_holds; lia.
    - destruct (copied _ _ _ _ _ _) as [[goals after]|] eqn:Hcopied; [apply Hshared|apply meets_none].
      intros Hgoals Hheld.
      pose proof (held_object _ _ _ _ _ _ _ (held_rest _ _ _ _ _ _ _ Hheld)) as Horigin.
      destruct (copied_sound _ _ _ _ _ _ _ _ _ Hcopied Hgoals Hheld Horigin)
        as (Hrequires & Hafter & Hexact).
      split; [trivial|]. split; [trivial|]. intros _.
      pose proof (objects_apart _ _ _ (Z.max (eval env target) (eval env source)) Hheld) as Hapart.
      pose proof (Z.mod_pos_bound (eval env size) modulus eq_refl) as Hsize.
      clear - Hapart Hexact Hsize. lia.
  Qed.

  Lemma serve_fill_sound first byte b size taken u :
    denotes env byte b ->
    meets Fill (word first) b (word size) taken (serve_fill first byte size taken u).
  Proof.
    intros Hbyte. unfold serve_fill. destruct taken as [|[o| |] [|]]; try apply meets_none.
    - apply meets_some. intros [Hzero%holds_Eq _]%all_hold_cons Hheld. rewrite Hzero, Zmod_0_l.
      split; [split; apply owns_empty; lia|]. intros returned after [-> ->].
      apply achieves_now; [apply denotes_word|].
      eapply star_upward; [apply included_empty_write|exact Hheld].
    - destruct (marks u) as [|index [|]]; try apply meets_none.
      destruct (checked_range _ _ _ _) as [checks|] eqn:Hchecked; [|apply meets_none].
      destruct (overwrite _ _ _ _)
        as [[goals kept]|] eqn:Hoverwrite; [apply meets_some|apply meets_none].
      intros [Hsize%holds_Ge [Hchecks Hgoals]%all_hold_app]%all_hold_cons Hheld.
      pose proof (held_object _ _ _ _ _ _ _ Hheld) as Hobject.
      apply (checked_range_sound x image env _ _ _ _ _ h) in Hchecked; trivial.
      pose proof (overwrite_writable _ _ _ _ _ _ _ _ _ _ Hoverwrite Hgoals Hobject) as Hwritable.
      rewrite eval_add in Hwritable. split; [split; now apply owns_words|].
      destruct (owned_range_exact _ _ _ _ Hbytes Hchecked Hsize) as [-> Hexact].
      intros returned after [-> ->]. apply achieves_now; [apply denotes_word|].
      eapply overwrite_sound; try eassumption; [rewrite eval_add; lia..|].
      intros after Hafter. destruct byte as [t|]; [apply part_sound|constructor].
      apply denotes_some in Hbyte as ->.
      now rewrite mod_modulus_divisor in Hafter by (try exists (2 ^ 56); reflexivity).
  Qed.

  Lemma serve_write_sound descriptor first size taken :
    forallb (resource_scoped next) taken = true -> scoped next size = true ->
    meets Write (word descriptor) (word first) (word size) taken
      (serve_write next descriptor first size taken).
  Proof.
    intros Htaken Hscoped. destruct taken as [|[o| |] [|]]; try apply meets_none. apply meets_some.
    cbn [needs]. intros Hneeds Hheld. simpl_holds.
    assert (Howns : owns h (eval env first) (eval env first + eval env size) any_cell).
    { eapply object_owns; [eapply held_object, Hheld|lia..]. }
    split; [split; [rewrite Z.mod_small; unfold modulus; lia|now apply owns_words]|].
    destruct (owned_range_exact _ _ _ _ Hbytes Howns) as [-> _]; [lia|].
    intros returned after [(count & Hcount & ->) ->].
    exists (bind next [count] env). split; [apply bind_agree|]. split; [|split].
    - eapply count_facts_hold; [apply bind_first|now rewrite eval_bind].
    - apply denotes_some. now rewrite eval_variable, bind_first, Zmod_mod.
    - eapply taken_agree; [apply bind_agree|trivial..].
  Qed.

  (** The window may mention the new variable, so the write is followed under the later valuation. *)
  Lemma serve_read_sound descriptor first size taken u :
    forallb (resource_scoped next) taken = true -> scoped next first = true ->
    scoped next size = true ->
    meets Read (word descriptor) (word first) (word size) taken
      (serve_read next descriptor first size taken u).
  Proof.
    intros Htaken Hfirst Hscoped. unfold serve_read.
    destruct taken as [|[o| |] [|]]; try apply meets_none.
    destruct (overwrite _ _ _ _) as [[goals kept]|] eqn:Hoverwrite; [|apply meets_none].
    intros e result [= <- <-] Hneeds Hheld. pose proof (Hneeds env (agree_refl _ _)) as Hnow.
    cbn [needs] in Hnow. simpl_holds. destruct Hnow as (-> & Hsize & Hgoals).
    pose proof (overwrite_writable _ _ _ _ _ _ _ _ _ _ Hoverwrite Hgoals
      (held_object _ _ _ _ _ _ _ Hheld))
      as Howns.
    rewrite eval_add in Howns. split; [split; [reflexivity|now apply owns_words]|].
    destruct (owned_range_exact _ _ _ _ Hbytes Howns Hsize) as [-> Hexact].
    intros returned after [(count & Hcount & ->) (byte & ->)].
    pose proof (bind_agree next [count] env) as Hagree.
    exists (bind next [count] env). split; [trivial|]. split; [|split].
    - eapply count_facts_hold; [apply bind_first|now rewrite eval_bind].
    - apply denotes_some. now rewrite eval_variable, bind_first, Zmod_mod.
    - pose proof (Forall_inv_tail (Forall_inv_tail (Hneeds _ Hagree))) as Hlater.
      apply (overwrite_sound _ _ _ _ _ _ _ _ _ [] _ _ _ _ _ _ Hoverwrite Hlater);
        rewrite ?eval_add, ?(eval_bind _ _ _ first), ?(eval_bind _ _ _ size) by trivial;
        [lia|eauto using taken_agree|lia|constructor].
  Qed.

  Lemma serve_protect_sound first size how taken u :
    meets Protect (word first) (word size) (word how) taken (serve_protect first size how taken u).
  Proof.
    unfold serve_protect. destruct taken as [|[o| |] [|]]; try apply meets_none.
    destruct (marks u) as [|index others]; try apply meets_none.
    destruct (nth_error _ _) as [n|] eqn:Hn; [|apply meets_none].
    destruct (_ && _) eqn:Hfits; [apply meets_some|apply meets_none].
    apply andb_prop in Hfits as [[Haligned%(divisible_sound env) Hmutable]%andb_prop Hkind].
    cbn [needs requires ensures]. intros Hneeds Hheld. simpl_holds. unfold page in *.
    assert (Howns : owns h (eval env first) (eval env first + (eval env size + 4096)) writable_cell).
    { intros a Ha. destruct (proj1 (held_object _ _ _ _ _ _ _ Hheld) a) as (c & Hc & Hwritable); [lia|].
      exists c. split; [assumption|now apply Hwritable]. }
    assert (Hexact : 0 <= eval env first /\ eval env first + eval env size < 2 ^ 56).
    { destruct (Howns (eval env first)) as (c & Hlow%Hbytes & _); [lia|].
      destruct (Howns (eval env first + eval env size)) as (d & Hhigh%Hbytes & _); lia. }
    rewrite !(Z.mod_small _ modulus) by (unfold modulus; lia). split.
    - rewrite <- Z.add_assoc. repeat split; trivial; lia.
    - intros returned after (last & Hlast & ->). apply achieves_now; [apply denotes_none|].
      apply held_cons in Hheld.
      apply held_cons, (star_change _ _ _ _ _ _ (fun _ c => Cell (value c) false (addressable c)) Hheld).
      intros part _ [Hcells Hnotes]. split.
      + intros a Ha. destruct (Hcells a) as (c & Hc & _); [lia|now exists c].
      + rewrite Forall_forall in Hnotes. apply nth_error_In in Hn. split.
        * apply owns_change; [easy|]. intros a Ha. destruct (Hnotes n Hn a Ha) as (c & Hc & _). now exists c.
        * apply Forall_forall. cbn [notes start stop]. intros m Hm.
          assert (Hkept : In m (notes o) /\ from m = from n /\ until m = until n).
          { apply in_app_or in Hm as [Hm|[<-|[]]]; [|easy].
            apply filter_In in Hm as [(other & <- & _)%in_map_iff [Hfrom%term_eqb_eq Huntil%term_eqb_eq]%andb_prop].
            split; [|easy]. now destruct (nth_in_or_default other (notes o) n) as [Hin| ->]. }
          destruct Hkept as (Hnote%Hnotes & <- & <-). apply owns_change; [easy|]. intros a Ha.
          destruct (Hnote a Ha) as (c & Hc & _ & Hsays). now exists c.
  Qed.
End Services.

Theorem service_effect_sound x image next s ta tb tc taken u e result env frame h a b c :
  service_effect next s ta tb tc taken u = Some (e, result) ->
  forallb (resource_scoped next) taken = true ->
  (forall t, In (Some t) [ta; tb; tc] -> scoped next t = true) -> bytes_only h ->
  (forall later, agree next env later -> all_hold x later (needs e)) ->
  star (resources_hold x image env taken) frame h ->
  denotes env ta a -> denotes env tb b -> denotes env tc c ->
  requires s a b c h
  /\ forall word after, ensures s a b c h word after ->
       achieves x image next env taken e frame result (word mod modulus) after.
Proof.
  intros Heffect Htaken Hscoped Hbytes Hneeds Hheld Ha Hb Hc. revert e result Heffect Hneeds Hheld.
  change (meets x image next env frame h s a b c taken (service_effect next s ta tb tc taken u)).
  cbn [In] in Hscoped. destruct s; cbn [service_effect].
  all: repeat match goal with
         | H : denotes _ ?known _ |- meets _ _ _ _ _ _ _ _ _ _ _ (match ?known with _ => _ end) =>
             destruct known; [apply denotes_some in H as ->|apply meets_none]
         end.
  - now apply serve_check_sound.
  - now apply serve_mark_sound.
  - apply serve_allocate_sound; auto.
  - now apply serve_release_sound.
  - now apply serve_measure_sound.
  - now apply (serve_move_sound _ _ _ _ _ _ Hbytes true).
  - now apply (serve_move_sound _ _ _ _ _ _ Hbytes false).
  - now apply serve_fill_sound.
  - apply serve_read_sound; auto.
  - apply serve_write_sound; auto.
  - apply meets_some. intros _ Hheld. split; [exact I|]. intros returned after ->.
    now apply achieves_now.
  - now apply serve_protect_sound.
  - apply meets_none.
Qed.
