//! `crashproof explain`: the open checks of a bundle, in the terms of the source.

use crashproof_prove::{Explanation as Found, Loss};
use serde::Serialize;

use crate::bundle;
use crate::places::Places;
use crate::render::Texts;
use crate::report::{Explanation, Frame, Lost, OpenCheck, VERSION, Verdict};
use crate::{Error, args, hints};

/// What `explain --json` prints.
#[derive(Serialize)]
pub struct Explained {
    version: u32,
    verdict: &'static str,
    /// The number of the first, from 1.
    pub first: usize,
    pub open: Vec<OpenCheck>,
}

/// Of the innermost frame that is the user's.
pub fn located(found: Found, places: &Places) -> Explanation {
    let own = |address| {
        places
            .stack(&[address])
            .into_iter()
            .next()
            .filter(|frame: &Frame| frame.own)
    };
    let mut frames = found.frames.into_iter();
    let (function, known, needed) = frames
        .find_map(|knowledge| {
            Some((
                own(knowledge.address)?.function,
                knowledge.known,
                knowledge.needed,
            ))
        })
        .unwrap_or_default();
    let lost = found.losses.into_iter().map(|(loss, address)| Lost {
        at: match loss {
            Loss::Loop => "loop",
            Loss::Join => "join",
            Loss::Call => "call",
            Loss::Load => "load",
        }
        .to_owned(),
        stack: places.stack_near(address),
    });
    Explanation {
        function,
        known,
        needed,
        lost: lost
            .filter(|lost| lost.stack.iter().any(|frame| frame.own))
            .collect(),
    }
}

pub fn run(arguments: &args::Explain) -> Result<(Explained, Texts), Error> {
    let folder = &arguments.bundle;
    let report = bundle::report(folder)?;
    let (verdict, mut open) = match report.verdict {
        Verdict::Undecided(undecided) => ("undecided", undecided.open),
        Verdict::Proved(_) => ("proved", Vec::new()),
        Verdict::Crash(_) => ("crash", Vec::new()),
    };
    let first = arguments.number.map_or(1, usize::from);
    if arguments.number.is_some() {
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
        sources: bundle::sources(folder)?,
        hints: bundle::read(folder, hints::IN_BUNDLE)?.unwrap_or_default(),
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
