(** The statement that crashproof proves of a file and a specification. It rests on this folder alone. *)

From Coq Require Import ZArith List.
From Crashproof Require Import Spec.Word Spec.Memory Spec.Elf Spec.Processor Spec.Statement
  Spec.Output Spec.Specification.
Import ListNotations.
Local Open Scope Z_scope.

(** Whenever the process exits with status 0, it has written a reply that is allowed for the bytes
    that it has read. Those need not be all, since Linux may report an end of the input at any time. *)
Definition replies_rightly (spec : specification) (e : executable) : Prop :=
  forall (registers : table) (other : memory) (input output rest : list Z),
    Z.of_nat (length input) < input_limit -> Forall (fun byte => 0 <= byte < 256) input ->
    succeeds (processor_of e) (start_state e registers other input) output rest ->
    exists taken r, input = taken ++ rest /\ output = spelled r /\ allowed spec taken r = true.

(** That alone would hold of a process that never ends. So there are examples, and for each some
    run reads all of its input and writes its reply. *)
Definition gives_examples (spec : specification) (e : executable) : Prop :=
  (exists input data, In (input, Accept data) (examples spec))
  /\ forall input r, In (input, r) (examples spec) ->
       succeeds (processor_of e) (start_state e empty_table empty_memory input) (spelled r) [].

Definition conforms (spec : specification) (elf : list Z) : Prop :=
  no_crash elf /\ exists e, load_elf elf = Some e /\ replies_rightly spec e /\ gives_examples spec e.
