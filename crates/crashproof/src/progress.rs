//! Says what the command is doing: a spinner on a terminal, and one line for each step elsewhere.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::time::Duration;

use crashproof_check::{Claim, Library, Rocq, THEOREMS};
use indicatif::{ProgressBar, ProgressStyle};

use crate::Error;

/// A step lasts until it is dropped.
pub struct Step(ProgressBar);

impl Step {
    pub fn start(what: &'static str) -> Step {
        if !io::stderr().is_terminal() {
            eprintln!("{what}");
        }
        let style = ProgressStyle::with_template("{spinner} {prefix}{msg} [{elapsed}]");
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        bar.set_prefix(what);
        bar.enable_steady_tick(Duration::from_millis(100));
        Step(bar)
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// The compiled theories, with a step if they must be compiled first.
pub fn theories(rocq: &Rocq, claim: &Claim) -> Result<Library, Error> {
    let step = OnceLock::new();
    let progress = |done, total| {
        let Step(bar) = step.get_or_init(|| Step::start("Compiling the Rocq theories, once"));
        bar.set_message(format!(": {done} of {total} files"));
    };
    Ok(Library::prepare(rocq, &claim.modules(THEOREMS), &progress)?)
}
