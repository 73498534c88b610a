//! Reads a run that has died on this machine's processor.
//!
//! The process tells where it died, and what it held. The story of its heap takes further runs, with
//! breakpoints in the core. Linux maps the stack and the heap elsewhere each time, so runs are
//! compared by their offsets from the stack.

use std::ops::Range;
use std::time::Duration;

use crashproof_binary::{PAGE_SIZE, Service};
use crashproof_emulator::{Access, Block, Cause, Fault, Heap, STACK};
use crashproof_tracer::{Register, first_unaddressable};

use super::wreck::{Death, History, MOST_CALLS, Wreck};
use crate::traced::{Halt, Traced};
use crate::trial::Trial;

/// Each breakpoint costs microseconds, so a run of millions of allocations is not followed again.
const LONGEST_RERUN: Duration = Duration::from_secs(10);
/// How the names of the stubs end that take a range to write, with a byte or with a range to read.
const FILLS: [&str; 2] = ["memset", "_fill"];
const COPIES: [&str; 4] = ["memcpy", "memmove", "_copy", "_move"];

pub struct Native<'a> {
    traced: &'a Traced<'a>,
    trial: Trial<'a>,
    halt: Halt<'a>,
    /// Whether a further run has taken too long, so that something is not known.
    pub has_given_up: bool,
}

impl<'a> Native<'a> {
    pub fn new(traced: &'a Traced<'a>, trial: Trial<'a>, halt: Halt<'a>) -> Self {
        Self {
            traced,
            trial,
            halt,
            has_given_up: false,
        }
    }

    /// Those of the service that has failed.
    fn arguments(&self) -> [u64; 3] {
        Register::SERVICE_ARGUMENTS.map(|it| self.halt.tracee.register(it))
    }

    /// The access that a service has refused, which was called through the stub at `callee`.
    fn refused_access(&self, callee: Option<u64>) -> Option<Access> {
        let [first, second, size] = self.arguments();
        let (read, written) = ((second, size, Some(false)), (first, size, Some(true)));
        let stub = callee.and_then(|pc| self.traced.debug.function_at(pc));
        let ranges = match stub.map(|it| &it.name) {
            Some(name) if FILLS.iter().any(|it| name.ends_with(it)) => vec![written],
            Some(name) if COPIES.iter().any(|it| name.ends_with(it)) => vec![read, written],
            Some(_) => vec![(first, second, None)],
            // Nothing calls a check through a pointer, and the byte of a fill is no address.
            None if second <= u8::MAX.into() => vec![written, read],
            None => vec![read, written],
        };
        ranges.into_iter().find_map(|(start, size, writes)| {
            Some(Access {
                address: self.first_unaddressable(start, size)?,
                size,
                writes,
            })
        })
    }

    /// The access that the processor has refused. Its size is zero if that is not known.
    fn faulted_access(&self, pc: u64) -> Access {
        let (image, address) = (self.traced.image, self.halt.tracee.refused_address());
        let access = match address {
            // The shadow has allowed it, so it is a write to what is read-only.
            Some(_) if image.is_in_core(pc) => Some((self.arguments()[2], true)),
            Some(address) if address != pc => image.access(pc).map(|it| (it.size, it.writes)),
            _ => None,
        };
        Access {
            address: address.unwrap_or(0),
            size: access.map_or(0, |it| it.0),
            writes: access.map(|it| it.1),
        }
    }

    fn cause(&self, signal: &str, pc: u64, callee: Option<u64>) -> Cause {
        let debug = self.traced.debug;
        let is_at = |name| debug.address_of(name) == Some(pc);
        if matches!(signal, "SIGSEGV" | "SIGBUS") {
            Cause::Unmapped(self.faulted_access(pc))
        } else if is_at("__crashproof_bad_access") {
            Cause::Unaddressable(self.refused_access(callee).unwrap_or(Access {
                address: 0,
                size: 0,
                writes: None,
            }))
        } else if is_at("__crashproof_bad_block") {
            Cause::BadBlock(self.arguments()[0])
        } else if is_at("__crashproof_bad_request") {
            Cause::BadRequest(self.arguments()[0])
        } else if is_at("__crashproof_bad_overlap") {
            Cause::Overlap
        } else {
            Cause::Trap
        }
    }

    pub fn death(&mut self, signal: &str) -> Death {
        let (image, pc, mut sites) = (self.traced.image, self.halt.tracee.pc(), self.halt.sites());
        let unlisted = sites.len().saturating_sub(MOST_CALLS);
        sites.truncate(MOST_CALLS);
        let call = (sites.first()).and_then(|site| image.call_before(site.wrapping_add(1)));
        let callee = call.and_then(|it| it.target);
        let cause = self.cause(signal, pc, callee);
        let site = sites.first().filter(|_| image.is_in_core(pc));
        let input = self.halt.call.as_ref().map_or(0..0, |it| it.0.clone());
        Death {
            fault: Fault {
                pc,
                site: site.copied().unwrap_or(pc),
                cause,
            },
            sites,
            unlisted,
            callee,
            overflows: matches!(cause, Cause::Unmapped(it) | Cause::Unaddressable(it)
                if self.halt.overflows_at(it.address)),
            wrote_input: matches!(cause, Cause::Unmapped(it) if input.contains(&it.address)),
            input: input.start,
            argument: self.halt.tracee.arguments()[0],
            failed: self.trial.failing.zip(self.halt.failed.take()),
        }
    }

    /// The blocks of the run as the emulator would place them, and the history of the one that starts
    /// at `watched` there.
    fn heap(&mut self, watched: Option<u64>) -> Option<(Heap, History)> {
        let (mut heap, mut history) = (Heap::default(), History::default());
        let sites = |halt: &Halt| Vec::from_iter(halt.sites().into_iter().take(MOST_CALLS));
        let entries = [Service::Allocate, Service::Release].map(|it| self.traced.entry_of(it));
        let mut note = |pc, halt: &Halt| {
            let argument = halt.tracee.register(Register::ARGUMENTS[0]);
            if pc == entries[0] {
                if watched == Some(heap.next_start()) {
                    history.allocated = sites(halt);
                }
                heap.add(argument);
            } else if let Some(block) = heap.live_at(as_emulated(halt, argument)) {
                block.is_live = false;
                if watched == Some(block.start) {
                    history.freed = sites(halt);
                }
            }
        };
        let has_ended = (self.traced).visit(self.trial, LONGEST_RERUN, (&entries, &mut note));
        self.has_given_up |= !has_ended;
        has_ended.then_some((heap, history))
    }
}

/// Where an address of the stack or the heap would lie in the emulator.
fn as_emulated(halt: &Halt, address: u64) -> u64 {
    (address.wrapping_sub(halt.stack().start)).wrapping_add(STACK.start)
}

impl Wreck for Native<'_> {
    fn word(&self, address: u64) -> Option<u64> {
        self.halt.tracee.word(address)
    }

    fn first_unaddressable(&self, address: u64, size: u64) -> Option<u64> {
        first_unaddressable(&self.halt.tracee, address, size)
    }

    fn stack(&self) -> Range<u64> {
        self.halt.stack()
    }

    fn block_near(&mut self, address: u64) -> Option<Block> {
        (address >= self.stack().end).then_some(())?;
        // The driver has put the input into a larger block, with a page on either side.
        if let Some((input, _)) = &self.halt.call
            && (input.start - PAGE_SIZE..input.end + PAGE_SIZE).contains(&address)
        {
            return Some(Block {
                start: input.start,
                size: input.end - input.start,
                is_live: true,
            });
        }
        let (heap, _) = self.heap(None)?;
        let emulated = as_emulated(&self.halt, address);
        let block =
            (heap.nearest(emulated)).filter(|_| emulated < heap.next_start() + PAGE_SIZE)?;
        Some(Block {
            start: block.start - STACK.start + self.stack().start,
            ..block
        })
    }

    fn history(&mut self, start: u64) -> History {
        if (self.halt.call.as_ref()).is_some_and(|(input, _)| input.start == start) {
            return History::default();
        }
        let found = self.heap(Some(as_emulated(&self.halt, start)));
        found.map_or_else(History::default, |(_, history)| history)
    }
}
