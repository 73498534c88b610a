//! The path from bytes to the kernel, without the prover.

use crashproof_check::{Claim, LemmaFile, Lemmas, Library, Rocq, THEOREMS, Verdict};

fn library(claim: &Claim) -> Library {
    Library::prepare(&Rocq::find().unwrap(), &claim.modules(THEOREMS), &|_, _| {}).unwrap()
}

#[test]
fn a_file_that_is_no_program_is_rejected() {
    let claim = Claim::new(b"Qed. Axiom oops : False.", b"");
    let Verdict::Rejected(failure) = library(&claim).check(&claim, None).unwrap() else {
        panic!("not rejected");
    };
    assert_eq!((failure.at, failure.reason.as_str()), (None, "Unloadable"));
}

#[test]
fn the_checker_is_sound_without_any_assumption() {
    let text = "From Crashproof Require Import Theorems. Print Assumptions check_sound.";
    let folder = crashproof_cache::scratch().unwrap();
    let run = library(&Claim::new(b"", b""))
        .run(folder.path(), "Test", text, None)
        .unwrap();
    assert_eq!(run.output.trim(), "Closed under the global context");
}

#[test]
fn a_lemma_file_has_limits_of_time_and_memory() {
    for (tactic, seconds, phrase) in [
        (
            "do 1000000000 (do 1000000000 idtac)",
            2,
            "takes more than 2s",
        ),
        (
            "let x := eval vm_compute in (match tree 40 with Leaf => true | _ => false end) in idtac",
            300,
            "4 GiB",
        ),
    ] {
        let text = format!(
            "Inductive big := Leaf | Node (left right : big) (a b c d e f g h i j k l : nat).
             Fixpoint tree n := match n with O => Leaf | S m => Node (tree m) (tree m) m m m m m m m m m m m m end.
             Goal True. {tactic}. Abort."
        );
        let mut lemmas = Lemmas::new(vec![(LemmaFile::Lemmas, text.into_bytes())]);
        lemmas.time = std::time::Duration::from_secs(seconds);
        let claim = Claim {
            lemmas: Some(&lemmas),
            ..Claim::new(b"", b"")
        };
        let verdict = library(&claim).check(&claim, None).unwrap();
        assert!(
            matches!(&verdict, Verdict::Refused(refusal) if refusal.why.contains(phrase)),
            "{verdict:?}"
        );
    }
}
