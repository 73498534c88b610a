(** What [permission_at], [memory_byte] and [get_register] see after each change to a state.
    With these, no other proof needs to know how memory and registers are represented. *)

From Coq Require Import ZArith Bool List Lia.
From Crashproof Require Import Spec.Word Spec.Memory Spec.State Model.WordProof.
Local Open Scope Z_scope.

(** * Permissions *)

Definition edges (m : memory) : list Z := map area_start (areas m) ++ map area_stop (areas m).

Lemma permission_at_inner m a : ~ In (a + 1) (edges m) -> permission_at m (a + 1) = permission_at m a.
Proof.
  unfold edges, permission_at. rewrite in_app_iff. intros Hinner. f_equal.
  induction (areas m) as [|r rest IH]; [reflexivity|]. cbn [find map In] in *.
  rewrite IH by tauto.
  assert (Hedges : area_start r <> a + 1 /\ area_stop r <> a + 1) by tauto. clear IH Hinner.
  destruct (within_spec (area_start r) (area_stop r) (a + 1)),
    (within_spec (area_start r) (area_stop r) a); reflexivity || lia.
Qed.

Theorem allows_spec test m a size :
  allows test m a size = true <-> forall b, a <= b < a + size -> test (permission_at m b) = true.
Proof.
  unfold allows. fold (edges m). rewrite forallb_forall. split.
  - intros Hedges b [Hlow Hhigh].
    assert (Hedge : forall c, In c (a :: edges m) -> a <= c < a + size ->
                      test (permission_at m c) = true).
    { intros c Hin Hc. specialize (Hedges c Hin). now destruct (within_spec a (a + size) c). }
    clear Hedges. revert Hhigh. pattern b. apply Z.le_ind with (n := a); [| | |exact Hlow].
    + now intros x y ->.
    + intros Hhigh. apply Hedge; [now left|lia].
    + unfold Z.succ. intros c Hc IH Hhigh.
      destruct (in_dec Z.eq_dec (c + 1) (edges m)) as [Hin|Hinner].
      * apply Hedge; [now right|lia].
      * rewrite permission_at_inner by assumption. apply IH. lia.
  - intros Hall b _. destruct (within_spec a (a + size) b); auto.
Qed.

Lemma permission_at_write_bytes m a bytes b :
  permission_at (write_bytes m a bytes) b = permission_at m b.
Proof. reflexivity. Qed.

Lemma permission_at_write_number m a size x b :
  permission_at (write_number m a size x) b = permission_at m b.
Proof. reflexivity. Qed.

Lemma permission_at_protect_area m r a :
  permission_at (protect_area m r) a =
  if within (area_start r) (area_stop r) a then Some (area_permission r) else permission_at m a.
Proof. unfold permission_at. cbn [protect_area areas find]. now destruct within. Qed.

Lemma permission_at_map_area m r contents a :
  permission_at (map_area m r contents) a =
  if within (area_start r) (area_stop r) a then Some (area_permission r) else permission_at m a.
Proof. exact (permission_at_protect_area m r a). Qed.

(** * Bytes *)

Lemma memory_byte_range m a : 0 <= memory_byte m a < 256.
Proof. apply (unsigned_range 8). lia. Qed.

Lemma read_number_range m a size : 0 <= size -> 0 <= read_number m a size < 256 ^ size.
Proof.
  intros Hsize. rewrite <- (Z2Nat.id size Hsize) at 3.
  apply number_at_range, memory_byte_range.
Qed.

Lemma memory_byte_write_bytes m a bytes b :
  memory_byte (write_bytes m a bytes) b =
  if within a (a + Z.of_nat (length bytes)) b then nth (Z.to_nat (b - a)) bytes 0 mod 256
  else memory_byte m b.
Proof.
  unfold memory_byte. cbn [write_bytes written unwritten]. rewrite table_find_add_list.
  destruct within; [now apply (unsigned_mod 8)|reflexivity].
Qed.

Lemma memory_byte_write_number m a size x b : 0 <= size ->
  memory_byte (write_number m a size x) b =
  if within a (a + size) b then (x / 256 ^ (b - a)) mod 256 else memory_byte m b.
Proof.
  intros Hsize. unfold write_number.
  rewrite memory_byte_write_bytes, bytes_of_length, Z2Nat.id by assumption.
  destruct (within_spec a (a + size) b); [|reflexivity].
  rewrite bytes_of_nth, Z2Nat.id by lia. now apply Z.mod_mod.
Qed.

Lemma memory_byte_protect_area m r a : memory_byte (protect_area m r) a = memory_byte m a.
Proof. reflexivity. Qed.

Lemma memory_byte_map_area m r contents a :
  memory_byte (map_area m r contents) a =
  if within (area_start r) (area_stop r) a then contents a mod 256 else memory_byte m a.
Proof.
  unfold memory_byte at 1. cbn [map_area written unwritten].
  rewrite table_find_empty, unsigned_mod by lia.
  destruct within; [reflexivity|apply Z.mod_small, memory_byte_range].
Qed.

(** * Registers *)

Lemma get_register_range s r : 0 <= get_register s r < 2 ^ 64.
Proof.
  unfold get_register. destruct (r =? 0); [lia|].
  destruct table_find; [apply unsigned_range|]; lia.
Qed.

Lemma get_register_set_register s r x other :
  get_register (set_register s r x) other =
  if other =? 0 then 0 else if other =? r then x mod 2 ^ 64 else get_register s other.
Proof.
  unfold get_register. cbn [set_register state_registers]. rewrite table_find_add.
  destruct (other =? 0); [reflexivity|].
  destruct (other =? r); [now apply unsigned_mod|reflexivity].
Qed.
