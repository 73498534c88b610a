//! Pointers are told apart if they lie in different heap blocks, and only then.

use std::path::Path;

use crashproof_binary::{DebugInfo, Program};
use crashproof_build::Request;
use crashproof_check::{Claim, Library, Rocq, THEOREMS, Verdict};
use crashproof_prove::{Options, Outcome, prove};

fn search(definitions: &[&str]) -> (Vec<u8>, Outcome) {
    let case = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases/adjacent_blocks.c");
    let request = Request {
        files: vec![case],
        definitions: definitions.iter().map(|d| d.to_string()).collect(),
        ..Request::default()
    };
    let built = crashproof_build::build(&request).unwrap();
    let program = Program::parse(&built.elf).unwrap();
    let debug = DebugInfo::parse(&built.debug).unwrap();
    (built.elf, prove(&program, &debug, &Options::default()))
}

#[test]
fn two_blocks_never_touch() {
    let (elf, outcome) = search(&[]);
    let Outcome::Certified { certificate, .. } = outcome else {
        panic!("{outcome:x?}");
    };
    let claim = Claim::new(&elf, &certificate);
    let library = Library::prepare(&Rocq::find().unwrap(), &claim.modules(THEOREMS), &|_, _| {});
    let verdict = library.unwrap().check(&claim, None).unwrap();
    assert!(matches!(verdict, Verdict::Accepted { .. }), "{verdict:?}");
}

#[test]
fn two_parts_of_a_block_may() {
    assert!(matches!(search(&["BUG"]).1, Outcome::Undecided { .. }));
}
