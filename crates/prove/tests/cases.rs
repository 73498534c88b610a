//! Each file below `tests/cases` is safe, and has a bug when built with `-DBUG`. The first must get
//! a certificate, which the checker's mirror accepts, and the second must leave open a check of the
//! expected kind.

use std::path::Path;

use crashproof_binary::{DebugInfo, Program};
use crashproof_build::Request;
use crashproof_check::{Claim, Library, Rocq, THEOREMS, Verdict};
use crashproof_hints::{File, Hints};
use crashproof_prove::{Options, Outcome, prove};

const OVERFLOW: &str = "may overflow the stack";
const OUTSIDE: &str = "may pass the end";
const TRAP: &str = "may trap";
const ACCESS: &str = "this access";

fn search(case: &str, definitions: &[&str]) -> (Vec<u8>, Outcome) {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/cases");
    let request = Request {
        files: vec![cases.join(case).with_extension("c")],
        definitions: definitions.iter().map(|d| d.to_string()).collect(),
        ..Request::default()
    };
    let built = crashproof_build::build(&request).unwrap();
    let program = Program::parse(&built.elf).unwrap();
    let debug = DebugInfo::parse(&built.debug).unwrap();
    (
        built.elf,
        prove(
            &program,
            &debug,
            (&File::library(), &Hints::default()),
            &Options::default(),
        ),
    )
}

fn is_accepted(case: &str) {
    let (elf, outcome) = search(case, &[]);
    let certificate = outcome.certificate.unwrap();
    let claim = Claim::new(&elf, &certificate);
    let library = Library::prepare(&Rocq::find().unwrap(), &claim.modules(THEOREMS), &|_, _| {});
    let verdict = library.unwrap().check(&claim, None).unwrap();
    assert!(
        matches!(verdict, Verdict::Accepted { .. }),
        "{case}: {verdict:?}"
    );
}

fn is_proved_but_for(case: &str, fault: &str) {
    let outcome = search(case, &[]).1;
    assert!(outcome.certificate.is_some(), "{:x?}", outcome.open);

    let Outcome {
        certificate, open, ..
    } = search(case, &["BUG"]).1;
    assert!(certificate.is_none(), "a bug is certified");
    assert!(
        open.iter().any(|check| check.what.contains(fault)),
        "{open:x?}"
    );
}

macro_rules! cases {
    ($($folder:ident { $($name:ident: $fault:expr,)* })*) => {$(
        mod $folder {
            use super::*;
            $(
                #[test]
                fn $name() {
                    is_proved_but_for(concat!(stringify!($folder), "/", stringify!($name)), $fault);
                }
            )*

            #[test]
            #[ignore = "slow"]
            fn the_kernel_agrees() {
                $(is_accepted(concat!(stringify!($folder), "/", stringify!($name)));)*
            }
        }
    )*};
}

cases! {
    bits {
        first_byte: OUTSIDE,
        leading_zeros: ACCESS,
    }
    heap {
        adjacent_blocks: "",
    }
    loops {
        counted: OUTSIDE,
    }
    recursion {
        count_down: OVERFLOW,
        grammar: OVERFLOW,
        halving: OVERFLOW,
        large_frames: OVERFLOW,
        mutual: OVERFLOW,
        out_parameter: OUTSIDE,
        padded: ACCESS,
        result: OUTSIDE,
        scratch_blocks: "freed",
        short_input: OVERFLOW,
        two_heads: OVERFLOW,
    }
    states {
        error_code: OUTSIDE,
        input_buffer: OUTSIDE,
        quoted_field: ACCESS,
    }
    strings {
        append: ACCESS,
        cleared_block: ACCESS,
        cleared_buffer: ACCESS,
        copy_to_stack: ACCESS,
        fields: ACCESS,
        last_character: ACCESS,
        literal: ACCESS,
        numbers: ACCESS,
        overwritten: ACCESS,
        prefix: ACCESS,
        split_pair: ACCESS,
        static_buffer: ACCESS,
        unescape: ACCESS,
    }
    tables {
        callback: OUTSIDE,
        computed_goto: TRAP,
        two_stages: TRAP,
    }
}
