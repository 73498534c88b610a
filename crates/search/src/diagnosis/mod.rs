//! Where and why an input crashes a program, from runs in the emulator. The kinds have the names
//! that AddressSanitizer gives them.

mod agreement;
mod calls;
mod cxx;
mod variables;

use std::ops::Range;

use crashproof_binary::system_call_name;
use crashproof_bundle::report::{
    Access, Crash, Digest, FailedAllocation, Object, Region, Unsupported,
};
use crashproof_bundle::{Places, panics};
use crashproof_emulator::{self as emulator, Cause, Ending, Fault, Machine, STACK};

use crate::describe;
use agreement::agrees;
use calls::Calls;
use variables::Variable;

/// QEMU has come to the end of the run, so this only guards against an emulator that has parted from it.
const FUEL: u64 = 1 << 37;
const UNSUPPORTED: &str = "__crashproof_unsupported";
const UNADDRESSABLE: &str = "access to memory outside every live object";
const BAD_BLOCK: &str = "the pointer is not the start of a live heap block";
const WRONG_RELEASE: &str =
    "`malloc` needs `free`, `new` needs `delete`, and `new[]` needs `delete[]`";
const UNMAPPED: &str = "stack overflow, or access to unmapped memory";
const TRAP: &str =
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

struct Scene<'a> {
    machine: &'a mut Machine,
    places: &'a Places<'a>,
    input: &'a [u8],
    calls: Calls,
}

/// Why QEMU has seen a program die.
pub enum Diagnosis {
    /// The emulator crashes too, by the same signal and in the same place.
    Crash(Crash),
    /// The program has asked for what the runtime does not have, which says nothing against it.
    Unsupported(Unsupported),
    /// The emulator does otherwise or gives up, so the crash has no kind and no stack.
    Unexplained(Crash),
}

/// What a program has asked for at these addresses, the innermost first.
pub fn unsupported(places: &Places, addresses: &[u64], system_call: Option<u64>) -> Unsupported {
    let stack = places.stack(addresses);
    let ours = stack.iter().take_while(|frame| !frame.own);
    let name = |number| system_call_name(number).map_or(format!("number {number}"), String::from);
    Unsupported {
        function: ours.filter_map(|frame| frame.function.clone()).last(),
        system_call: system_call.map(name),
        stack,
    }
}

/// For an input with which QEMU has seen the program die by `signal`, with these registers.
pub fn diagnose(
    machine: &mut Machine,
    places: &Places,
    input: &[u8],
    (signal, registers): (&str, Option<&[u64]>),
) -> Diagnosis {
    let mut crash = Crash {
        input: Digest::of(input),
        signal: signal.to_owned(),
        what: if matches!(signal, "SIGSEGV" | "SIGBUS") {
            UNMAPPED
        } else {
            TRAP
        }
        .to_owned(),
        kind: "unknown-crash".to_owned(),
        description: describe(input),
        ..Crash::default()
    };
    let mut calls = Calls::failing(machine.failing());
    let fault = match machine.run(input, FUEL, &mut calls).ending {
        Ending::Crashed(fault) if agrees(machine, fault, signal, registers) => fault,
        _ => {
            return match calls.unknown_system_call {
                Some((number, at)) => {
                    Diagnosis::Unsupported(unsupported(places, &at, Some(number)))
                }
                None => Diagnosis::Unexplained(crash),
            };
        }
    };
    if is_unsupported(places, fault.pc) {
        // After a jump to the trap, only the call's target names the function.
        let callee = calls.open.last().map(|call| call.target);
        let addresses = Vec::from_iter(callee.into_iter().chain(calls.sites()));
        return Diagnosis::Unsupported(unsupported(places, &addresses, None));
    }
    crash.failed_allocation = calls.failed.take().map(|(number, sites)| FailedAllocation {
        number,
        stack: places.stack(&sites),
    });
    let mut scene = Scene {
        machine,
        places,
        input,
        calls,
    };
    scene.tell(fault, &mut crash);
    Diagnosis::Crash(crash)
}

/// Whether this is the trap that stands for all that the runtime lacks.
pub fn is_unsupported(places: &Places, pc: u64) -> bool {
    places.debug.address_of(UNSUPPORTED) == Some(pc)
}

impl Scene<'_> {
    fn tell(&mut self, fault: Fault, crash: &mut Crash) {
        let debug = self.places.debug;
        if debug.address_of("__crashproof_uncaught") == Some(fault.pc) {
            return self.tell_uncaught(crash);
        }
        let callee = self.calls.open.last().map(|call| call.target);
        let callee_name = callee
            .and_then(|pc| debug.function_at(pc))
            .map_or("", |f| &f.name);
        // A service is known by the function that was called, unless that is a mere check.
        let innermost = match fault.cause {
            _ if fault.pc == fault.site => Some(fault.pc),
            Cause::Unaddressable(emulator::Access { writes: None, .. }) => None,
            _ => callee,
        };
        let addresses: Vec<u64> = innermost.into_iter().chain(self.calls.sites()).collect();
        crash.stack = self.places.stack(&addresses);
        crash.more_calls = self.calls.unlisted();

        // A wild index into a large block can reach the guard too.
        let pointer = self
            .machine
            .state()
            .register(crashproof_binary::Register::STACK);
        let overflows = fault.is_stack_overflow() && pointer <= STACK.start;
        if let Cause::Unmapped(access) | Cause::Unaddressable(access) = fault.cause
            && !overflows
        {
            crash.access = Some(Access {
                writes: access
                    .writes
                    .unwrap_or(callee_name.starts_with("__asan_store")),
                bytes: access.size,
                address: access.address,
            });
        }
        let wrote_input = self.machine.wrote_input(&fault);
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
            Cause::Unaddressable(access) => (kind_of_access(access.address, object), UNADDRESSABLE),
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
            Cause::Trap if let Some(cause) = panics::cause(&crash.stack) => (panics::KIND, cause),
            Cause::Trap => (TRAPS.iter())
                .find(|(name, ..)| debug.address_of(name) == Some(fault.pc))
                .map_or(("undefined-behavior", TRAP), |(_, kind, what)| (kind, what)),
        };
        (crash.kind, crash.what) = (kind.to_owned(), what.to_owned());
    }

    /// The frames are gone by now. But an exception is allocated where it is thrown.
    fn tell_uncaught(&mut self, crash: &mut Crash) {
        let state = self.machine.state();
        let exception = state.arguments()[0];
        crash.kind = "uncaught-exception".to_owned();
        crash.what = match cxx::thrown_type(self.places.debug, &state.memory, exception) {
            Some(name) => format!(
                "nothing catches this `{name}`, or it leaves a function that must not throw"
            ),
            None => "nothing catches this exception".to_owned(),
        };
        let mut history = Calls::watching(exception);
        self.machine.run(self.input, FUEL, &mut history);
        crash.stack = (self.places).stack(history.allocated.get(1..).unwrap_or_default());
    }

    fn object(&mut self, address: u64) -> Option<Object> {
        let state = self.machine.state();
        state.memory.is_mapped(address).then_some(())?;
        let object = |region, name, bytes: Range<u64>| Object {
            region,
            name,
            bytes: bytes.end - bytes.start,
            offset: address.wrapping_sub(bytes.start) as i64,
            is_freed: false,
            allocated: Vec::new(),
            freed: Vec::new(),
        };
        let Some(block) = state.heap.nearest(address) else {
            let (region, Variable { name, bytes }) = match STACK.contains(&address) {
                true => (Region::Stack, variables::local(&state.memory, address)?),
                false => (
                    Region::Global,
                    variables::global(self.places.debug, &state.memory, address)?,
                ),
            };
            return Some(object(region, Some(name), bytes));
        };
        let region = if block.start == self.calls.input {
            Region::Input
        } else {
            Region::Heap
        };
        let mut history = Calls::watching(block.start);
        self.machine.run(self.input, FUEL, &mut history);
        let memory = &self.machine.state().memory;
        let bytes = cxx::made_by_new(self.places.debug, memory, block, &history.allocated);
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

fn kind_of_access(address: u64, object: Option<&Object>) -> &'static str {
    let Some(object) = object else {
        return if STACK.contains(&address) {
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
