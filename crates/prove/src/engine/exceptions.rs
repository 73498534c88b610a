//! C++ exceptions. To the prover a throw is a return to the call's landing, by way of the unwinder,
//! which looks that up by the return address. This module has the two things that are special.
//!
//! A contract does not know its return address, so a throw leaves it at the unwinder's entry. And
//! the trap of an uncaught exception comes after its frames are gone, so it is reported at a throw.

use crashproof_binary::{DebugInfo, Register};
use crashproof_logic::{Int, Saying, Term};
use crashproof_symex::state::{Alarm, AlarmKind, Path, Raised, anchor};

pub struct Exceptions {
    throw: Option<u64>,
    unwinder: Option<u64>,
    uncaught: Option<u64>,
    /// The latest throw of each type, with the check that it would open. The latest of all is last.
    throws: Vec<(Option<Term>, Raised)>,
}

impl Exceptions {
    pub fn new(debug: &DebugInfo) -> Self {
        Self {
            throw: debug.entry_of("__cxa_throw"),
            unwinder: debug.address_of("__crashproof_unwind"),
            uncaught: debug.address_of("__crashproof_uncaught"),
            throws: Vec::new(),
        }
    }

    /// Whether a path is about to look for the landing of the call that returns to its link.
    pub fn is_unwinding(&self, path: &Path) -> bool {
        self.unwinder.is_some() && path.state.address() == self.unwinder
    }

    /// The same, but only the caller of a contract can find it.
    pub fn leaves_contract(&self, path: &Path) -> bool {
        let link = || {
            path.register(path.abi().core_link)
                .and_then(Term::as_constant)
        };
        self.is_unwinding(path) && link().is_none()
    }

    /// For a path that begins to throw, the alarm to raise if nothing catches the exception.
    pub fn if_uncaught(&self, path: &Path) -> Option<Alarm> {
        (self.throw?.eq(&path.state.address()?)).then(|| {
            let address = path.register(Register::SECOND_ARGUMENT);
            let address = address.and_then(Term::as_constant).and_then(Int::to_u64);
            let name = address.and_then(|address| path.context.debug.type_described_at(address));
            let name = name.map_or("exception".to_owned(), |name| format!("`{name}`"));
            Alarm::new(
                AlarmKind::Abort,
                format!("this {name} may not be caught"),
                "a handler for it, or that no input reaches this line",
            )
        })
    }

    pub fn note_throw(&mut self, path: &Path, raised: Raised) {
        let thrown = path.register(Register::SECOND_ARGUMENT).cloned();
        self.throws.retain(|(other, _)| *other != thrown);
        self.throws.push((thrown, raised));
    }

    /// For a path at the trap of an uncaught exception, the check at the likeliest throw.
    pub fn blame(&self, path: &Path) -> Option<Raised> {
        if self.uncaught? != path.state.address()? {
            return None;
        }
        let thrown = type_in_flight(path);
        let same = self.throws.iter().find(|it| it.0.as_ref() == thrown);
        Some(same.or(self.throws.last())?.1.clone())
    }
}

/// An exception's first word is its type.
fn type_in_flight<'p>(path: &'p Path) -> Option<&'p Term> {
    let exception = path.register(Register::FIRST_ARGUMENT)?;
    let (slot, _) = anchor(&path.state.memory, exception)?;
    path.object(slot)
        .notes
        .iter()
        .find_map(|note| match &note.says {
            Saying::Contents(word, origin) if origin == exception => Some(word),
            _ => None,
        })
}
