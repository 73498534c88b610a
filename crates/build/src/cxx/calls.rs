//! Finds the calls out of which an exception can come. Most are the sanitizer's checks, which need
//! no landing, and each landing costs the prover an edge.
//!
//! A call that is missed here has no landing, and so traps if it throws after all.

use std::collections::HashSet;

use crashproof_binary::Architecture;

use super::frames::{Frame, Frames, Function};
use super::handlers::{self, Pad};
use super::image::{Fault, Image};
use super::transfers::{self, Transfer};

/// A call that may throw.
pub struct Site {
    /// Where it would return to.
    pub back: u64,
    pub pad: Option<Pad>,
    /// How to leave its function, if the exception may have to.
    pub frame: Option<Frame>,
}

struct Caller<'f, 'a> {
    function: &'f Function<'a>,
    /// Each with its landing pad. Those that must not throw are left out.
    transfers: Vec<(Transfer, Option<Pad>)>,
}

impl<'f, 'a> Caller<'f, 'a> {
    fn read(image: &Image, function: &'f Function<'a>) -> Result<Self, Fault> {
        let code = function.code();
        let handlers = match function.handlers() {
            Some(table) => handlers::read(image, table, code.start)?,
            None => vec![(code, None)],
        };
        let with_pad = |transfer: Transfer| {
            let range = handlers.iter().find(|it| it.0.contains(&transfer.pc));
            let pad = if transfer.links { &range?.1 } else { &None };
            Some((transfer, pad.clone()))
        };
        let transfers = transfers::within(image, function.code())?
            .into_iter()
            .filter_map(with_pad);
        Ok(Self {
            function,
            transfers: transfers.collect(),
        })
    }

    /// Those that throw, if these functions do. A pad resumes only if something has entered one.
    fn throwing(
        &self,
        throwers: &HashSet<u64>,
        resume: Option<u64>,
    ) -> Vec<&(Transfer, Option<Pad>)> {
        let throws = |transfer: &Transfer| transfer.target.is_none_or(|it| throwers.contains(&it));
        let all = || self.transfers.iter();
        let lands = all().any(|(transfer, pad)| throws(transfer) && pad.is_some());
        let counts = |transfer: &Transfer| throws(transfer) || lands && transfer.target == resume;
        all().filter(|(transfer, _)| counts(transfer)).collect()
    }
}

fn leaves(pad: &Option<Pad>) -> bool {
    !pad.as_ref().is_some_and(Pad::takes_all)
}

/// In the order of their addresses.
pub fn that_may_throw(image: &Image) -> Result<Vec<Site>, Fault> {
    let unwinder = match image.architecture {
        Architecture::RiscV64 => "__crashproof_unwind",
        Architecture::X86_64 => "__crashproof_raise",
    };
    let (Some(unwind), Some(_)) = (
        image.address_of(unwinder),
        image.address_of("__cxa_allocate_exception"),
    ) else {
        return Ok(Vec::new());
    };
    let resume = image.address_of("_Unwind_Resume");
    let frames = Frames::read(image)?;
    let callers = (frames.functions.iter()).map(|function| Caller::read(image, function));
    let callers = callers.collect::<Result<Vec<_>, _>>()?;

    let (mut throwers, mut known) = (HashSet::from([unwind]), 0);
    while std::mem::replace(&mut known, throwers.len()) < known {
        for caller in &callers {
            let start = caller.function.code().start;
            if !throwers.contains(&start)
                && (caller.throwing(&throwers, resume).iter()).any(|(_, pad)| leaves(pad))
            {
                throwers.insert(start);
            }
        }
    }

    let mut sites = Vec::new();
    for caller in &callers {
        let throwing = caller.throwing(&throwers, resume);
        for (call, pad) in throwing.into_iter().filter(|it| it.0.links) {
            sites.push(Site {
                back: call.next,
                pad: pad.clone(),
                frame: (frames.at(caller.function, call.pc)?).filter(|_| leaves(pad)),
            });
        }
    }
    Ok(sites)
}
