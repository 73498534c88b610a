//! Proof obligations that have failed, in a C programmer's words.

use std::rc::Rc;

use crashproof_arith::Solution;
use crashproof_binary::LARGEST_REQUEST;
use crashproof_logic::{Fact, Registers, Term};
use crashproof_spec::{Origin, Span};

use super::interval::{Interval, describe};
use super::kind::AlarmKind;
use super::premises::Premises;
use super::provenance::Provenance;

pub const UNREACHABLE: &str = "that no input reaches this line";

#[derive(Clone)]
pub struct AlarmState {
    pub premises: Premises,
    pub provenance: Option<Rc<Provenance>>,
    pub goal: Option<Fact>,
    /// The registers at each call on the stack, innermost first.
    pub callers: Vec<Registers>,
    /// The entry of the innermost call, and the registers there.
    pub entry: Option<(u64, Registers)>,
    pub route: Route,
    /// Values under which the search for a proof of the goal ended.
    pub example: Option<Rc<Solution>>,
}

/// The latest blocks of functions with hints that a path has run, each by its first and last address.
pub type Route = Rc<Vec<(u64, u64)>>;

/// When a hint is to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moment {
    Call,
    Entry,
    Statement,
    Join,
    LoopEntry,
    Round,
    Return,
}

/// An alarm that has been given its place.
#[derive(Clone)]
pub struct Raised {
    /// The instruction, and then the calls that lead to it.
    pub stack: Vec<u64>,
    pub alarm: Alarm,
    pub state: Rc<AlarmState>,
}

impl Raised {
    /// The check, and the call of it.
    pub fn place(&self) -> &[u64] {
        &self.stack[..self.stack.len().min(2)]
    }
}

fn at_hint(origin: Origin, what: &str, missing: &str) -> Alarm {
    Alarm {
        hint: Some(origin),
        ..Alarm::new(AlarmKind::Hint, what, missing)
    }
}

/// What may go wrong, and the fact that would rule it out.
#[derive(Clone)]
pub struct Alarm {
    pub kind: AlarmKind,
    pub what: String,
    pub missing: String,
    pub hint: Option<Origin>,
    pub moment: Option<Moment>,
    /// What its hint has read, each by where that is written.
    pub readings: Rc<[(Span, Term)]>,
    /// The path before the missing fact was assumed, if it was.
    pub alarm_state: Option<Box<AlarmState>>,
}

impl Alarm {
    pub fn new(kind: AlarmKind, what: impl Into<String>, missing: impl Into<String>) -> Self {
        Self {
            kind,
            what: what.into(),
            missing: missing.into(),
            hint: None,
            moment: None,
            readings: Rc::default(),
            alarm_state: None,
        }
    }

    pub fn unproved(origin: Origin, unreadable: Option<Span>) -> Self {
        match unreadable {
            None => at_hint(
                origin,
                "this hint may not hold",
                "a reason why it holds on every path to here",
            ),
            Some(part) => at_hint(
                Origin { part, ..origin },
                "this hint reads memory that is not known to be there",
                "that it lies in a live object; an array must be aligned, and longer than 16 bytes",
            ),
        }
    }

    pub fn unowned(origin: Origin) -> Self {
        at_hint(
            origin,
            "this hint claims memory that may not be owned",
            "that it is live, has this size, and is claimed by no other part of the hint",
        )
    }

    /// The only alarm of its kind that has a hint. The hints can be compiled anew to avoid it.
    pub fn claims_input(origin: Origin) -> Self {
        let what = "this hint claims the input as writable memory";
        Self {
            kind: AlarmKind::WriteToConstant,
            ..at_hint(origin, what, "that the range is writable")
        }
    }

    pub fn other_values(origin: Origin) -> Self {
        at_hint(
            origin,
            "the memory of this hint may hold other values than it says",
            "that its sizes, its fields and the arguments of its predicates are those that are known",
        )
    }

    pub fn inapplicable(origin: Origin) -> Self {
        at_hint(
            origin,
            "this lemma may not apply",
            "what the lemma requires",
        )
    }

    pub fn ghost(origin: Origin) -> Self {
        at_hint(
            origin,
            "this ghost element may be out of range",
            "an index from 0 below 2^48, and a value that fits a `long`",
        )
    }

    pub fn no_call() -> Self {
        Alarm::new(
            AlarmKind::Contract,
            "this call does not fit the contract of a modular function",
            "that it keeps to the calling convention",
        )
    }

    pub fn not_given_back() -> Self {
        Alarm::new(
            AlarmKind::Contract,
            "a modular function may not give back what it was lent",
            "that it ensures each `\\valid` that it requires, with the same ends",
        )
    }

    pub fn no_object(address: &Interval) -> Self {
        if address.high.as_ref().is_some_and(|high| high.abs() < 4096) {
            return Alarm::new(
                AlarmKind::NullPointer,
                "this pointer may be null",
                "that the pointer is not null",
            );
        }
        Alarm::new(
            AlarmKind::DanglingPointer,
            "this access may be to freed or unknown memory",
            "that the pointer points into a live object",
        )
    }

    pub fn not_addressable() -> Self {
        Alarm::new(
            AlarmKind::OutOfBounds,
            "this access may be outside every variable that is in scope",
            "that the pointer points into a live variable",
        )
    }

    pub fn no_block() -> Self {
        Alarm::new(
            AlarmKind::InvalidFree,
            "this pointer may be freed already, or not come from `malloc`",
            "that it is the start of a live heap block",
        )
    }

    pub fn overlap() -> Self {
        Alarm::new(
            AlarmKind::Overlap,
            "the ranges of this copy may overlap",
            "that one range ends before the other begins",
        )
    }

    pub fn request(size: &Interval) -> Self {
        let known = match &size.low {
            Some(low) if low.is_negative() => format!("may have wrapped around from {low}"),
            _ => describe(size),
        };
        Alarm::new(
            AlarmKind::AllocationSize,
            "this allocation may be impossibly large",
            format!("size <= {LARGEST_REQUEST}, where the size {known}"),
        )
    }

    pub fn exit() -> Self {
        Alarm::new(AlarmKind::Exit, "the process may exit here", UNREACHABLE)
    }

    pub fn unknown_target() -> Self {
        Alarm::new(
            AlarmKind::UnknownTarget,
            "this call or jump may go anywhere",
            "which functions the pointer can hold",
        )
    }

    pub fn arithmetic() -> Self {
        Alarm::new(
            AlarmKind::Arithmetic,
            "the arithmetic of this comparison is not understood",
            "that its operands fit their type",
        )
    }

    pub fn no_invariant() -> Self {
        Alarm::new(
            AlarmKind::Invariant,
            "no invariant was found for this loop",
            "a description of its memory that every round keeps",
        )
    }

    pub fn no_join() -> Self {
        Alarm::new(
            AlarmKind::Invariant,
            "the paths that meet here could not be joined",
            "one description of memory that covers them all",
        )
    }
}
