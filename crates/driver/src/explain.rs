//! `crashproof explain`: the open checks of a bundle, in the terms of the source.

use std::num::NonZeroUsize;
use std::path::Path;

use crashproof_bundle::names::HINTS;
use crashproof_bundle::report::{OpenCheck, Verdict};
use crashproof_bundle::{self as bundle, VERSION};
use serde::Serialize;

use crate::{Error, Texts, stored_sources};

/// What `explain --json` prints.
#[derive(Serialize)]
pub struct Explained {
    version: u32,
    verdict: &'static str,
    /// The number of the first, from 1.
    pub first: usize,
    pub open: Vec<OpenCheck>,
}

/// With a number, only that open check.
pub fn run(folder: &Path, number: Option<NonZeroUsize>) -> Result<(Explained, Texts), Error> {
    let report = bundle::report(folder)?;
    let (verdict, mut open) = match report.verdict {
        Verdict::Undecided(undecided) => ("undecided", undecided.open),
        Verdict::Proved(_) => ("proved", Vec::new()),
        Verdict::Differs(_) => ("differs", Vec::new()),
        Verdict::Crash(_) => ("crash", Vec::new()),
    };
    let first = number.map_or(1, usize::from);
    if number.is_some() {
        if first > open.len() {
            let message = format!(
                "there is no open check {first}: the bundle has {}",
                open.len()
            );
            return Err(Error::new(message, None));
        }
        open = vec![open.swap_remove(first - 1)];
    }
    let texts = Texts {
        sources: stored_sources(folder)?,
        hints: bundle::read(folder, HINTS)?.unwrap_or_default(),
    };
    Ok((
        Explained {
            version: VERSION,
            verdict,
            first,
            open,
        },
        texts,
    ))
}
