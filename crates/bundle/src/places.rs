//! From addresses in the program to places in its sources.

use std::collections::BTreeSet;

use crashproof_binary::DebugInfo;

use crate::report::Frame;

/// In a Rust program the second lies in libfuzzer-sys.
const HARNESSES: [&str; 2] = ["rust_fuzzer_test_input", "LLVMFuzzerTestOneInput"];

pub struct Places<'a> {
    pub debug: &'a DebugInfo,
    own_files: BTreeSet<String>,
}

/// A file's name as reports have it.
pub fn plain(file: &str) -> String {
    file.trim_start_matches("./").to_owned()
}

impl<'a> Places<'a> {
    /// `own_files` are the user's, as the compiler named them.
    pub fn new<'f>(debug: &'a DebugInfo, own_files: impl IntoIterator<Item = &'f String>) -> Self {
        let own_files = own_files.into_iter().map(|file| plain(file)).collect();
        Places { debug, own_files }
    }

    /// The file and the line at which the user's harness begins.
    pub fn harness(&self) -> Option<(String, u32)> {
        let address = HARNESSES.iter().find_map(|it| self.debug.address_of(it))?;
        let frame = self.stack_near(address).pop()?;
        frame.file.zip(frame.line)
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

    /// The user's lines at these addresses, each with its file. A line that calls an inlined
    /// function counts as that function's code does.
    pub fn lines(&self, addresses: impl IntoIterator<Item = u64>) -> BTreeSet<(String, u32)> {
        let frames = addresses.into_iter().flat_map(|at| self.stack(&[at]));
        frames
            .filter(|frame| frame.own)
            .filter_map(|frame| frame.file.zip(frame.line))
            .collect()
    }
}
