//! From addresses in the program to places in its sources.

use std::collections::BTreeSet;

use crashproof_binary::DebugInfo;
use crashproof_build::Source;

use crate::report::{Frame, Warning};

pub const OTHER_ARCHITECTURES: &str =
    "the verdict says nothing about code that only other architectures compile";

pub struct Places<'a> {
    pub debug: &'a DebugInfo,
    own_files: BTreeSet<String>,
}

fn plain(file: &str) -> String {
    file.trim_start_matches("./").to_owned()
}

impl<'a> Places<'a> {
    pub fn new(debug: &'a DebugInfo, sources: &[Source]) -> Places<'a> {
        let own_files = sources
            .iter()
            .flat_map(|source| source.parts.keys())
            .map(|f| plain(f))
            .collect();
        Places { debug, own_files }
    }

    /// The frames at an address, or at the next instruction that has a line.
    pub fn stack_near(&self, address: u64) -> Vec<Frame> {
        let mut stacks = (0..16).map(|index| self.stack(&[address + 4 * index]));
        let lined = stacks.find(|stack| stack.first().is_some_and(|frame| frame.line.is_some()));
        lined.unwrap_or_else(|| self.stack(&[address]))
    }

    /// The frames at these addresses, inlined ones included, down to the user's outermost one.
    pub fn stack(&self, addresses: &[u64]) -> Vec<Frame> {
        let mut stack = Vec::new();
        for &address in addresses {
            let mut frames = self.debug.frames(address);
            if frames.is_empty() {
                frames.push(Default::default());
            }
            stack.extend(frames.into_iter().map(|frame| {
                let file = frame.file.as_deref().map(plain);
                Frame {
                    address,
                    function: frame.function,
                    own: file
                        .as_ref()
                        .is_some_and(|file| self.own_files.contains(file)),
                    file,
                    line: frame.line.filter(|&line| line != 0),
                    column: frame.column,
                }
            }));
        }
        if let Some(outermost) = stack.iter().rposition(|frame| frame.own) {
            stack.truncate(outermost + 1);
        }
        stack
    }
}

/// One warning for each line that tests a macro of another architecture.
pub fn architecture_warnings(sources: &[Source]) -> Vec<Warning> {
    let tests: BTreeSet<_> = sources
        .iter()
        .flat_map(Source::architecture_tests)
        .collect();
    let warnings = tests.into_iter().map(|test| Warning {
        message: format!(
            "this tests `{}`, which a RISC-V build does not define",
            test.name
        ),
        file: plain(&test.file),
        line: test.line,
    });
    warnings.collect()
}
