//! Follows in the emulator a run that QEMU has seen die.

use std::ops::Range;

use crashproof_binary::Register;
use crashproof_emulator::{Block, Ending, Machine, STACK};

use super::agreement::agrees;
use super::calls::Calls;
use super::wreck::{Death, History, Wreck};

/// QEMU has come to the end of the run, so this only guards against an emulator that has parted from it.
const FUEL: u64 = 1 << 37;

pub struct Emulated<'a> {
    pub machine: &'a mut Machine,
    pub input: &'a [u8],
}

impl Emulated<'_> {
    /// Unless the emulator crashes by this signal and with these registers, gives the calls of its run.
    pub fn death(&mut self, signal: &str, registers: Option<&[u64]>) -> Result<Death, Box<Calls>> {
        let machine = &mut *self.machine;
        let mut calls = Calls::failing(machine.failing());
        let fault = match machine.run(self.input, FUEL, &mut calls).ending {
            Ending::Crashed(fault) if agrees(machine, fault, signal, registers) => fault,
            _ => return Err(calls.into()),
        };
        let state = machine.state();
        Ok(Death {
            fault,
            sites: calls.sites(),
            unlisted: calls.unlisted(),
            callee: calls.open.last().map(|call| call.target),
            // A wild index into a large block can reach the guard too.
            overflows: fault.is_stack_overflow() && state.register(Register::STACK) <= STACK.start,
            wrote_input: machine.wrote_input(&fault),
            input: calls.input,
            argument: state.arguments()[0],
            failed: calls.failed,
        })
    }
}

impl Wreck for Emulated<'_> {
    fn word(&self, address: u64) -> Option<u64> {
        self.machine.state().memory.number::<8>(address)
    }

    fn first_unaddressable(&self, address: u64, size: u64) -> Option<u64> {
        (self.machine.state().memory).first_unaddressable(address, size)
    }

    fn stack(&self) -> Range<u64> {
        STACK
    }

    fn block_near(&mut self, address: u64) -> Option<Block> {
        let state = self.machine.state();
        (state.heap.nearest(address)).filter(|_| state.memory.is_mapped(address))
    }

    fn history(&mut self, start: u64) -> History {
        let mut calls = Calls::watching(start);
        self.machine.run(self.input, FUEL, &mut calls);
        History {
            allocated: calls.allocated,
            freed: calls.freed,
        }
    }
}
