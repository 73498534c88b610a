//! Where and why a run crashed, from the blocks of instructions that it entered.

use crashproof_binary::{DebugInfo, Micro, Program, Register};

const INSTRUCTION_SIZE: usize = 4;

/// The address of the crash, then those of the calls that led to it.
pub fn call_stack(program: &Program, debug: &DebugInfo, blocks: &[u64]) -> Vec<u64> {
    let function = |pc| debug.function_at(pc).map(|symbol| symbol.start);
    let mut calls: Vec<u64> = Vec::new();
    for (&start, &next) in blocks.iter().zip(blocks.iter().skip(1)) {
        let end = block_end(program, start);
        match program.fetch(end) {
            // QEMU may cut a block short.
            _ if start < next && next <= end => {}
            Some(Micro::Jump { link, .. }) if link == Register::LINK => calls.push(end),
            // A jump to just after a call is a return, or a `longjmp` out of several frames.
            Some(Micro::Jump { .. }) if follows_call(program, next) && returns(program, end) => {
                let caller = calls
                    .iter()
                    .rposition(|&call| function(call) == function(next));
                calls.truncate(caller.unwrap_or(calls.len()));
            }
            _ => {}
        }
    }
    calls.extend(blocks.last().map(|&start| {
        // A faulting access is known only by its block.
        let end = block_end(program, start);
        if program.fetch(end).is_none() {
            end
        } else {
            start
        }
    }));
    calls.reverse();
    calls
}

/// The first instruction from `start` that may not go on to the next one.
fn block_end(program: &Program, start: u64) -> u64 {
    let goes_on = |pc| {
        matches!(
            program.fetch(pc),
            Some(Micro::Assign { .. } | Micro::Load { .. } | Micro::Store { .. })
        )
    };
    (start..)
        .step_by(INSTRUCTION_SIZE)
        .find(|&pc| !goes_on(pc))
        .unwrap_or(start)
}

fn follows_call(program: &Program, pc: u64) -> bool {
    let before = program.fetch(pc.wrapping_sub(INSTRUCTION_SIZE as u64));
    matches!(before, Some(Micro::Jump { link, .. }) if link == Register::LINK)
}

/// Is the instruction a `jalr`? The core also returns through other registers than `ra`.
fn returns(program: &Program, pc: u64) -> bool {
    program.word(pc).is_some_and(|word| word & 0x7f == 0x67)
}

/// The runtime's traps, each of which stands for one kind of crash.
const TRAPS: &[(&str, &str)] = &[
    (
        "__crashproof_bad_access",
        "access to memory outside every live object",
    ),
    (
        "__crashproof_bad_block",
        "the pointer is not the start of a live heap block",
    ),
    (
        "__crashproof_bad_request",
        "allocation of an impossible size",
    ),
    (
        "__crashproof_bad_overlap",
        "copy between overlapping ranges",
    ),
    ("__assert_fail", "an assertion fails"),
    ("abort", "the program calls `abort`"),
    ("exit", "the program calls `exit`"),
    ("_exit", "the program calls `_exit`"),
    ("_Exit", "the program calls `_Exit`"),
    ("quick_exit", "the program calls `quick_exit`"),
];

pub fn explain(debug: &DebugInfo, at: Option<u64>, signal: &str) -> &'static str {
    let trap = TRAPS
        .iter()
        .find(|(name, _)| at.is_some() && debug.address_of(name) == at);
    match (trap, signal) {
        (Some((_, what)), _) => what,
        (None, "SIGSEGV" | "SIGBUS") => "stack overflow, or access to unmapped memory",
        (None, _) => {
            "a trap: undefined behaviour, such as a bad index or divisor, or `__builtin_trap`"
        }
    }
}
