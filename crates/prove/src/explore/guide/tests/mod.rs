//! The hard cases of the certificate format, each through the kernel. Where inference falls short
//! a guide helps, and the same guide must not help the buggy twin.

mod for_all;
mod list;

use std::path::Path;

use crashproof_binary::{DebugInfo, Micro, Program};
use crashproof_build::Request;
use crashproof_check::{Claim, Library, Rocq, THEOREMS, Verdict};
use crashproof_logic::{Extension, Script};

use super::Guide;
use crate::explore::{Explorer, Limits, Settings};
use crate::flow::{Flow, INSTRUCTION_SIZE};
use crate::path::Subject;

struct Case {
    /// From the folder `tests`.
    file: &'static str,
    guide: for<'a> fn(Subject<'a>) -> Option<Box<dyn Guide<'a>>>,
    /// For the mirror, and for Rocq.
    lemmas: Option<(Extension, &'static str)>,
}

impl Case {
    fn unguided(file: &'static str) -> Self {
        Self {
            file,
            guide: |_| None,
            lemmas: None,
        }
    }

    /// The program, and its certificate or what is open.
    fn search(&self, definitions: &[&str]) -> (Vec<u8>, Result<Script, String>) {
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
        let request = Request {
            files: vec![tests.join(self.file)],
            definitions: definitions.iter().map(|d| d.to_string()).collect(),
            ..Request::default()
        };
        let built = crashproof_build::build(&request).unwrap();
        let extension = self.lemmas.as_ref().map(|lemmas| lemmas.0.clone());
        let subject = Subject {
            program: &Program::parse(&built.elf).unwrap(),
            debug: &DebugInfo::parse(&built.debug).unwrap(),
            extension: &extension.unwrap_or_default(),
            strings: false,
            corners: false,
        };
        let mut flow = Flow::new(subject.program, subject.debug);
        let limits = Limits {
            options: &crate::Options::default(),
            budget: &u64::MAX.into(),
        };
        let settings = Settings::default();
        let mut explorer = Explorer::new(&mut flow, &settings, limits);
        explorer.guide = (self.guide)(subject);
        assert!(explorer.explore(subject).is_ok());
        let open = Vec::from_iter(explorer.tree.traces().flat_map(|trace| trace.open.clone()));
        let script = match open.is_empty() {
            true => Ok(explorer.tree.into_script().expect("every path has an end")),
            false => Err(format!("{open:x?}")),
        };
        (built.elf, script)
    }

    /// The kernel accepts the safe twin. The buggy one has an open check that mentions `fault`.
    fn is_proved_but_for(&self, fault: &str) {
        let (elf, script) = self.search(&[]);
        let certificate = crashproof_logic::encode(&script.unwrap());
        let claim = Claim {
            trusted_lemmas: self.lemmas.as_ref().map(|lemmas| lemmas.1),
            ..Claim::new(&elf, &certificate)
        };
        let library =
            Library::prepare(&Rocq::find().unwrap(), &claim.modules(THEOREMS), &|_, _| {});
        let verdict = library.unwrap().check(&claim, None).unwrap();
        assert!(matches!(verdict, Verdict::Accepted { .. }), "{verdict:?}");

        let open = self.search(&["BUG"]).1.expect_err("a bug is certified");
        assert!(open.contains(fault), "{open}");
    }
}

fn instructions(subject: Subject, function: &str) -> Vec<(u64, Micro)> {
    let mut symbols = subject.debug.functions().iter();
    let symbol = symbols.find(|symbol| symbol.name == function).unwrap();
    let addresses = (symbol.start..symbol.stop).step_by(INSTRUCTION_SIZE as usize);
    (addresses.filter_map(|pc| Some((pc, subject.program.fetch(pc)?)))).collect()
}

/// The address of the first instruction of a function that has some shape.
fn place(subject: Subject, function: &str, has_shape: impl Fn(&Micro) -> bool) -> u64 {
    let mut all = instructions(subject, function).into_iter();
    all.find(|(_, micro)| has_shape(micro)).unwrap().0
}

#[test]
fn recursion_needs_no_guide() {
    Case::unguided("twins/nesting.c").is_proved_but_for("may overflow the stack");
}

#[test]
fn a_long_jump_needs_no_guide() {
    Case::unguided("twins/long_jump.c").is_proved_but_for("may pass the end");
}
