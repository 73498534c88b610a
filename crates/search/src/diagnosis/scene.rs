//! From a run's death and what is left of it to the words of a report.

use std::ops::Range;

use crashproof_bundle::report::{Access, Crash, FailedAllocation, Object, Region};
use crashproof_bundle::{Places, panics};
use crashproof_emulator::{self as emulator, Cause};

use super::cxx;
use super::variables::{self, Variable};
use super::wreck::{Death, Wreck};

const UNADDRESSABLE: &str = "access to memory outside every live object";
const BAD_BLOCK: &str = "the pointer is not the start of a live heap block";
const WRONG_RELEASE: &str =
    "`malloc` needs `free`, `new` needs `delete`, and `new[]` needs `delete[]`";
pub const TRAP: &str =
    "a trap: undefined behaviour, such as a bad index or divisor, or `__builtin_trap`";
/// The runtime's functions that are nothing but a trap.
const TRAPS: &[(&str, &str, &str)] = &[
    ("__assert_fail", "assertion-failure", "an assertion fails"),
    ("abort", "abort", "the program calls `abort`"),
    ("exit", "exit", "the program calls `exit`"),
    ("_exit", "exit", "the program calls `_exit`"),
    ("_Exit", "exit", "the program calls `_Exit`"),
    ("quick_exit", "exit", "the program calls `quick_exit`"),
    (
        "__crashproof_terminate",
        "terminate",
        "the program calls `std::terminate`",
    ),
    (
        "__cxa_pure_virtual",
        "terminate",
        "a call of a pure virtual function",
    ),
    (
        "__cxa_deleted_virtual",
        "terminate",
        "a call of a deleted virtual function",
    ),
    (
        "__crashproof_wrong_delete",
        "new-delete-type-mismatch",
        "`delete` is given another size or alignment than `new` was",
    ),
];

pub struct Scene<'a> {
    pub wreck: &'a mut dyn Wreck,
    pub places: &'a Places<'a>,
    pub death: Death,
}

impl Scene<'_> {
    pub fn tell(&mut self, crash: &mut Crash) {
        let Death {
            fault,
            callee,
            overflows,
            wrote_input,
            ..
        } = self.death;
        crash.failed_allocation =
            self.death
                .failed
                .take()
                .map(|(number, sites)| FailedAllocation {
                    number,
                    stack: self.places.stack(&sites),
                });
        let debug = self.places.debug;
        if debug.address_of("__crashproof_uncaught") == Some(fault.pc) {
            return self.tell_uncaught(crash);
        }
        let callee_name = callee
            .and_then(|pc| debug.function_at(pc))
            .map_or("", |f| &f.name);
        // A service is known by the function that was called, unless that is a mere check.
        let innermost = match fault.cause {
            _ if fault.pc == fault.site => Some(fault.pc),
            Cause::Unaddressable(emulator::Access { writes: None, .. }) => None,
            _ => callee,
        };
        let addresses: Vec<u64> = innermost
            .into_iter()
            .chain(self.death.sites.iter().copied())
            .collect();
        crash.stack = self.places.stack(&addresses);
        crash.more_calls = self.death.unlisted;

        if let Cause::Unmapped(access) | Cause::Unaddressable(access) = fault.cause
            && !overflows
            && access.size > 0
        {
            crash.access = Some(Access {
                writes: access
                    .writes
                    .unwrap_or(callee_name.starts_with("__asan_store")),
                bytes: access.size,
                address: access.address,
            });
        }
        let releasers = callee.into_iter().chain([fault.site]);
        let header = releasers.map(|pc| cxx::header_for(debug, pc)).max();
        crash.object = match fault.cause {
            Cause::Unaddressable(access) => self.object(access.address),
            Cause::BadBlock(address) => self.object(address.wrapping_add(header.unwrap_or(0))),
            Cause::Unmapped(access) if wrote_input => self.object(access.address),
            _ => None,
        };
        let object = crash.object.as_ref();
        let (kind, what) = match fault.cause {
            _ if overflows => ("stack-overflow", "the stack overflows"),
            _ if wrote_input => (
                "overwrites-const-input",
                "a write to the input, which is read-only",
            ),
            Cause::Unmapped(_) => ("SEGV", "access to unmapped or read-only memory"),
            Cause::Unaddressable(access) => {
                let is_on_stack = self.wreck.stack().contains(&access.address);
                (kind_of_access(is_on_stack, object), UNADDRESSABLE)
            }
            Cause::BadBlock(_) if object.is_some_and(|o| o.is_freed && o.offset == 0) => {
                ("double-free", BAD_BLOCK)
            }
            Cause::BadBlock(_) if object.is_some_and(|o| is_whole_block(o, header)) => {
                ("alloc-dealloc-mismatch", WRONG_RELEASE)
            }
            Cause::BadBlock(_) => ("bad-free", BAD_BLOCK),
            Cause::BadRequest(_) => (
                "allocation-size-too-big",
                "allocation of an impossible size",
            ),
            Cause::Overlap => ("memcpy-param-overlap", "copy between overlapping ranges"),
            Cause::Trap if crash.signal == "SIGFPE" => (
                "FPE",
                "a division by zero, or one whose quotient is too large",
            ),
            Cause::Trap if let Some(cause) = panics::cause(&crash.stack) => (panics::KIND, cause),
            Cause::Trap => (TRAPS.iter())
                .find(|(name, ..)| debug.address_of(name) == Some(fault.pc))
                .map_or(("undefined-behavior", TRAP), |(_, kind, what)| (kind, what)),
        };
        (crash.kind, crash.what) = (kind.to_owned(), what.to_owned());
    }

    /// The frames are gone by now. But an exception is allocated where it is thrown.
    fn tell_uncaught(&mut self, crash: &mut Crash) {
        let exception = self.death.argument;
        crash.kind = "uncaught-exception".to_owned();
        crash.what = match cxx::thrown_type(self.places.debug, self.wreck, exception) {
            Some(name) => format!(
                "nothing catches this `{name}`, or it leaves a function that must not throw"
            ),
            None => "nothing catches this exception".to_owned(),
        };
        let history = self.wreck.history(exception);
        crash.stack = (self.places).stack(history.allocated.get(1..).unwrap_or_default());
    }

    fn object(&mut self, address: u64) -> Option<Object> {
        let object = |region, name, bytes: Range<u64>| Object {
            region,
            name,
            bytes: bytes.end - bytes.start,
            offset: address.wrapping_sub(bytes.start) as i64,
            is_freed: false,
            allocated: Vec::new(),
            freed: Vec::new(),
        };
        let Some(block) = self.wreck.block_near(address) else {
            let (region, Variable { name, bytes }) = match self.wreck.stack().contains(&address) {
                true => (Region::Stack, variables::local(self.wreck, address)?),
                false => (
                    Region::Global,
                    variables::global(self.places.debug, self.wreck, address)?,
                ),
            };
            return Some(object(region, Some(name), bytes));
        };
        let region = if block.start == self.death.input {
            Region::Input
        } else {
            Region::Heap
        };
        let history = self.wreck.history(block.start);
        let bytes = cxx::made_by_new(self.places.debug, self.wreck, block, &history.allocated);
        Some(Object {
            is_freed: !block.is_live,
            allocated: self.places.stack(&history.allocated),
            freed: if block.is_live {
                Vec::new()
            } else {
                self.places.stack(&history.freed)
            },
            ..object(region, None, bytes.unwrap_or(block.range()))
        })
    }
}

/// An array from `new[]` may begin with its count, which only `delete[]` steps back over.
fn is_whole_block(object: &Object, header: Option<u64>) -> bool {
    let is_deleted = header.is_some_and(|header| header > 0);
    matches!(object.region, Region::Heap)
        && (object.offset == 0 || is_deleted && object.offset.abs() == 8)
}

fn kind_of_access(is_on_stack: bool, object: Option<&Object>) -> &'static str {
    let Some(object) = object else {
        return if is_on_stack {
            "dynamic-stack-buffer-overflow"
        } else {
            "SEGV"
        };
    };
    let is_inside = u64::try_from(object.offset).is_ok_and(|offset| offset < object.bytes);
    match (object.region, is_inside) {
        (Region::Heap, true) if !object.is_freed => "container-overflow",
        (Region::Heap | Region::Input, true) => "heap-use-after-free",
        (Region::Heap | Region::Input, false) => "heap-buffer-overflow",
        (Region::Stack, true) => "stack-use-after-scope",
        (Region::Stack, false) => "stack-buffer-overflow",
        (Region::Global, _) => "global-buffer-overflow",
    }
}
