//! The two things that the crate does: it places hints, and it proves.

use crashproof_binary::{DebugInfo, Program, RegisterSet};
use crashproof_hints::{File, Layout, Shape};
use crashproof_spec::Hints;
use crashproof_symex::state::{Context, Precision};

use crate::calls::signatures;
use crate::cfg::Cfgs;
use crate::config::Slicing;
use crate::options::{Options, Tuning};
use crate::outcome::{Analysis, Outcome};
use crate::strategy::{Precedent, STACK_SIZE, prove_all};

struct Source<'a, F> {
    cfgs: Cfgs<'a>,
    line: F,
}

impl<F: Fn(&str, u32) -> Option<String>> Layout for Source<'_, F> {
    fn loops(&mut self, entry: u64) -> Vec<Shape> {
        self.cfgs.function(entry, RegisterSet::NONE).loops()
    }

    fn joins(&mut self, entry: u64) -> Vec<Shape> {
        self.cfgs.function(entry, RegisterSet::NONE).joins()
    }

    fn line(&self, file: &str, number: u32) -> Option<String> {
        (self.line)(file, number)
    }
}

fn context<'a>(program: &'a Program, debug: &'a DebugInfo, hints: &'a Hints) -> Context<'a> {
    Context {
        program,
        debug,
        hints,
        precision: Precision::default(),
    }
}

/// Places hints in a binary. `line` gives a line of a source file by its number.
pub fn place(
    file: &File,
    program: &Program,
    debug: &DebugInfo,
    line: impl Fn(&str, u32) -> Option<String>,
) -> Hints {
    let hints = Hints::default();
    let cfgs = Cfgs::new(context(program, debug, &hints), Slicing::default());
    stacker::grow(STACK_SIZE, || {
        crashproof_hints::place(file, debug, &mut Source { cfgs, line })
    })
}

/// The same program and hints always give the same outcome, unless the deadline passes.
pub fn prove(
    program: &Program,
    debug: &DebugInfo,
    (file, hints): (&File, &Hints),
    options: &Options,
) -> Outcome {
    analyse(program, debug, (file, hints), options, Tuning::default()).outcome
}

pub fn analyse(
    program: &Program,
    debug: &DebugInfo,
    (file, hints): (&File, &Hints),
    options: &Options,
    tuning: Tuning,
) -> Analysis {
    analyse_again(program, debug, (file, hints), options, (tuning, None)).0
}

/// Begins with the precedent of an earlier version of the program, and gives that of this one.
pub fn analyse_again(
    program: &Program,
    debug: &DebugInfo,
    (file, hints): (&File, &Hints),
    options: &Options,
    (tuning, earlier): (Tuning, Option<&Precedent>),
) -> (Analysis, Option<Precedent>) {
    stacker::grow(STACK_SIZE, || {
        let context = context(program, debug, hints);
        let signatures = signatures(context).unwrap_or_default();
        prove_all(context, &signatures, file, options, (tuning, earlier))
    })
}
