//! Says in a C programmer's words what could not be proved.

use crashproof_binary::{LARGEST_REQUEST, Micro, Register};
use crashproof_hints::{Origin, Span};
use crashproof_logic::{Fact, Int, Slot, Term, in_note, le};

use super::{Path, Range, Scene};

/// The slot of the stack in the checker's initial state.
pub(crate) const STACK: Slot = Slot(1);
/// Bounds with more bits say only that nothing is known.
const TELLING_BITS: u32 = 48;

/// What may go wrong, and the fact that would rule it out.
#[derive(Clone)]
pub(crate) struct Gap {
    pub what: String,
    pub missing: String,
    pub hint: Option<Origin>,
    /// The path before the missing fact was assumed, if it was.
    pub scene: Option<Box<Scene>>,
}

pub(crate) fn gap(what: impl Into<String>, missing: impl Into<String>) -> Gap {
    Gap {
        what: what.into(),
        missing: missing.into(),
        hint: None,
        scene: None,
    }
}

fn at_hint(origin: Origin, what: &str, missing: &str) -> Gap {
    Gap {
        hint: Some(origin),
        ..gap(what, missing)
    }
}

fn describe(range: &Range) -> String {
    let telling = |end: &Option<Int>| end.clone().filter(|n| n.bit_length() <= TELLING_BITS);
    match (telling(&range.low), telling(&range.high)) {
        (Some(low), Some(high)) if low == high => format!("is {low}"),
        (Some(low), Some(high)) => format!("is {low} to {high}"),
        (Some(low), None) => format!("is at least {low}"),
        (None, Some(high)) => format!("is at most {high}"),
        (None, None) => "may be anything".into(),
    }
}

fn bytes(count: &Int) -> String {
    format!("{count} byte{}", if count.is_one() { "" } else { "s" })
}

const UNREACHABLE: &str = "that no input reaches this line";

impl Gap {
    pub fn seen_on(self, path: &Path, goal: Option<&Fact>) -> Self {
        Self {
            scene: Some(path.scene(goal).into()),
            ..self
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
        gap(
            "this call does not fit the contract of a modular function",
            "that it keeps to the calling convention",
        )
    }

    pub fn not_given_back() -> Self {
        gap(
            "a modular function may not give back what it was lent",
            "that it ensures each `\\valid` that it requires, with the same ends",
        )
    }

    pub fn no_object(address: &Range) -> Self {
        if address.high.as_ref().is_some_and(|high| high.abs() < 4096) {
            return gap("this pointer may be null", "that the pointer is not null");
        }
        gap(
            "this access may be to freed or unknown memory",
            "that the pointer points into a live object",
        )
    }

    pub fn not_addressable() -> Self {
        gap(
            "this access may be outside every variable that is in scope",
            "that the pointer points into a live variable",
        )
    }

    pub fn no_block() -> Self {
        gap(
            "this pointer may be freed already, or not come from `malloc`",
            "that it is the start of a live heap block",
        )
    }

    pub fn overlap() -> Self {
        gap(
            "the ranges of this copy may overlap",
            "that one range ends before the other begins",
        )
    }

    pub fn request(size: &Range) -> Self {
        let known = match &size.low {
            Some(low) if low.is_negative() => format!("may have wrapped around from {low}"),
            _ => describe(size),
        };
        gap(
            "this allocation may be impossibly large",
            format!("size <= {LARGEST_REQUEST}, where the size {known}"),
        )
    }

    pub fn exit() -> Self {
        gap("the process may exit here", UNREACHABLE)
    }

    pub fn unknown_target() -> Self {
        gap(
            "this call or jump may go anywhere",
            "which functions the pointer can hold",
        )
    }

    pub fn arithmetic() -> Self {
        gap(
            "the arithmetic of this comparison is not understood",
            "that its operands fit their type",
        )
    }

    pub fn no_invariant() -> Self {
        gap(
            "no invariant was found for this loop",
            "a description of its memory that every round keeps",
        )
    }

    pub fn no_join() -> Self {
        gap(
            "the paths that meet here could not be joined",
            "one description of memory that covers them all",
        )
    }
}

impl Path<'_> {
    /// For an instruction or a system call that has no rule.
    pub(super) fn not_understood(&self) -> Gap {
        let Some(pc) = self.state.address() else {
            return Gap::unknown_target();
        };
        if let Some(Micro::System { .. }) = self.subject.program.fetch(pc) {
            let number = self.register(Register::NUMBER).and_then(Term::as_constant);
            let number = number.map_or("of unknown number".into(), Int::to_string);
            return gap(format!("system call {number} has no contract"), UNREACHABLE);
        }
        match self.subject.debug.function_at(pc) {
            // A function that is nothing but a trap stands for `abort` and its kin.
            Some(symbol) if symbol.start == pc && symbol.stop - pc <= 4 => {
                gap(format!("`{}` may be called", symbol.name), UNREACHABLE)
            }
            _ if self.subject.program.word(pc).is_none() => Gap::unknown_target(),
            _ => gap(
                "a check that the compiler put here may trap, as for a zero divisor or an index \
                 out of bounds",
                "that the checked condition always holds",
            ),
        }
    }

    /// For an access that needs only to own its bytes.
    pub(super) fn outside_object(
        &self,
        slot: Slot,
        first: &Term,
        last: &Term,
        writes: bool,
    ) -> Gap {
        let object = self.object(slot);
        if writes && !object.mutable {
            return gap(
                "this may write to constant memory",
                "that the target is writable",
            );
        }
        if slot == STACK && !self.holds(&le(&object.start, first)) {
            return gap(
                "the stack may overflow here",
                "that this frame fits in the stack",
            );
        }
        self.outside(slot, (&object.start, &object.stop), first, last)
    }

    /// For a checked access, if it is not provably inside its addressable note.
    pub(super) fn outside_note(
        &self,
        slot: Slot,
        mark: usize,
        first: &Term,
        last: &Term,
    ) -> Option<Gap> {
        let note = &self.object(slot).notes[mark];
        let mut needs = in_note(note, first, last);
        needs.push(le(first, last));
        let inside = needs.iter().all(|fact| self.holds(fact));
        (!inside).then(|| self.outside(slot, (&note.from, &note.until), first, last))
    }

    fn outside(&self, slot: Slot, (from, until): (&Term, &Term), first: &Term, last: &Term) -> Gap {
        let (access, length) = match first.gap(last) {
            Some(length) => (
                format!("this access of {}", bytes(&length)),
                length.to_string(),
            ),
            None => ("this access".into(), "length".into()),
        };
        let (place, start) = self.place(slot, from, until);
        if !self.holds(&le(first, last)) {
            let known = describe(&self.range(&(last - first)));
            return gap(
                format!("the length of this access to {place} may be negative"),
                format!("0 <= length, where the length {known}"),
            );
        }
        if !self.holds(&le(from, first)) {
            let known = describe(&self.range(&(first - &start)));
            return gap(
                format!("{access} may begin before {place}"),
                format!("0 <= offset, where the offset {known}"),
            );
        }
        let size = start
            .gap(until)
            .map_or("size".into(), |size| size.to_string());
        let excess = self.greatest(&(last - until));
        let known = match excess.filter(|excess| excess.bit_length() <= TELLING_BITS) {
            Some(excess) => format!("it may be up to {excess} more"),
            None => "no bound on it is known".into(),
        };
        gap(
            format!("{access} may pass the end of {place}"),
            format!("offset + {length} <= {size}, but {known}"),
        )
    }

    /// The object that ends at `until`, and where it starts.
    fn place(&self, slot: Slot, from: &Term, until: &Term) -> (String, Term) {
        let name = match (from.as_constant(), (until.offset() - 1).to_u64()) {
            // A global's redzone follows it, so the range may begin with data that has none.
            (Some(_), last) => match last.and_then(|a| self.subject.debug.variable_at(a)) {
                Some(symbol) => {
                    return (format!("`{}`", symbol.name), Term::constant(symbol.start));
                }
                None => return ("the static data".into(), from.clone()),
            },
            _ if slot == STACK => "a local variable",
            _ => "a heap block",
        };
        let size = from.gap(until).map(|size| format!(" of {}", bytes(&size)));
        (name.to_owned() + &size.unwrap_or_default(), from.clone())
    }
}
