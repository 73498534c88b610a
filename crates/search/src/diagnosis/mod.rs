//! Where and why an input crashes a program. The kinds have the names that AddressSanitizer gives them.

mod agreement;
mod calls;
mod cxx;
mod emulated;
mod native;
mod scene;
mod variables;
mod wreck;

use crashproof_binary::system_call_name;
use crashproof_bundle::Places;
use crashproof_bundle::report::{Crash, Digest, Unsupported};
use crashproof_emulator::Machine;

use crate::describe;
use crate::traced::{Halt, Traced};
use crate::trial::Trial;
use emulated::Emulated;
use native::Native;
use scene::{Scene, TRAP};
use wreck::{Death, Wreck};

pub(crate) const UNKNOWN: &str = "unknown-crash";
const UNMAPPED: &str = "stack overflow, or access to unmapped memory";
const UNSUPPORTED: &str = "__crashproof_unsupported";
/// Why a program has died.
pub enum Diagnosis {
    /// Where QEMU has run it, the emulator crashes too, by the same signal and in the same place.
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

/// All that the signal alone tells.
fn bare(input: &[u8], signal: &str) -> Crash {
    let is_refused_access = matches!(signal, "SIGSEGV" | "SIGBUS");
    Crash {
        input: Digest::of(input),
        signal: signal.to_owned(),
        what: if is_refused_access { UNMAPPED } else { TRAP }.to_owned(),
        kind: UNKNOWN.to_owned(),
        description: describe(input),
        ..Crash::default()
    }
}

fn explain(wreck: &mut dyn Wreck, places: &Places, death: Death, mut crash: Crash) -> Diagnosis {
    if is_unsupported(places, death.fault.pc) {
        // After a jump to the trap, only the call's target names the function.
        let addresses = Vec::from_iter(death.callee.into_iter().chain(death.sites));
        return Diagnosis::Unsupported(unsupported(places, &addresses, None));
    }
    let mut scene = Scene {
        wreck,
        places,
        death,
    };
    scene.tell(&mut crash);
    Diagnosis::Crash(crash)
}

/// For an input with which QEMU has seen the program die by `signal`, with these registers.
pub(crate) fn of_emulated(
    machine: &mut Machine,
    places: &Places,
    input: &[u8],
    (signal, registers): (&str, Option<&[u64]>),
) -> Diagnosis {
    let (mut wreck, crash) = (Emulated { machine, input }, bare(input, signal));
    match wreck.death(signal, registers) {
        Ok(death) => explain(&mut wreck, places, death, crash),
        Err(calls) => match calls.unknown_system_call {
            Some((number, at)) => Diagnosis::Unsupported(unsupported(places, &at, Some(number))),
            None => Diagnosis::Unexplained(crash),
        },
    }
}

/// For a trial that is dying by `signal` on this machine's processor.
pub(crate) fn of_native(
    traced: &Traced,
    places: &Places,
    trial: Trial,
    (signal, halt): (&str, Halt),
) -> Diagnosis {
    let mut wreck = Native::new(traced, trial, halt);
    let death = wreck.death(signal);
    let mut diagnosis = explain(&mut wreck, places, death, bare(trial.input, signal));
    // These two are what is left when no object is found.
    if let Diagnosis::Crash(crash) = &mut diagnosis
        && wreck.has_given_up
        && matches!(crash.kind.as_str(), "SEGV" | "bad-free")
    {
        crash.kind = UNKNOWN.to_owned();
    }
    diagnosis
}

/// Whether this is the trap that stands for all that the runtime lacks.
pub fn is_unsupported(places: &Places, pc: u64) -> bool {
    places.debug.address_of(UNSUPPORTED) == Some(pc)
}
