//! The path from bytes to the kernel, without the prover.

use crashproof_check::{Claim, Library, Rocq, THEOREMS, Verdict};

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
