//! Finds the object, the addressable range and the window in which an access lies.

use crashproof_binary::{Expr, Register};
use crashproof_logic::{Int, Note, Object, Saying, Slot, Slots, Term, Window, in_note, in_object};

use super::{Path, Range};
use crate::flow::Registers;

/// No address, size or factor in one needs more bits, unless it has wrapped around.
const ADDRESS_BITS: u32 = 62;

fn is_based_on(term: &Term, object: &Object) -> bool {
    let base = object.start.coefficients();
    !base.is_empty()
        && base
            .iter()
            .all(|(var, factor)| term.coefficient(*var) == *factor)
}

/// The object of the stack or the heap whose address is part of a term, and the offset in it.
pub(crate) fn anchor(memory: &Slots, term: &Term) -> Option<(Slot, Term)> {
    if term.as_constant().is_some() {
        return None;
    }
    let objects = (memory.iter()).filter_map(|(slot, r)| Some((*slot, r.as_object()?)));
    // Of the pieces of one object, the one with the longest base and then the nearest start.
    objects
        .filter(|(_, object)| is_based_on(term, object))
        .map(|(slot, object)| (slot, term - &object.start))
        .min_by_key(|(slot, offset)| {
            let distance = offset.offset();
            (
                offset.coefficients().len(),
                distance.is_negative(),
                distance.abs(),
                *slot,
            )
        })
}

/// The offsets in an object that an access may touch.
pub(super) struct Extent<'a> {
    object: &'a Object,
    pub offsets: Range,
}

impl Extent<'_> {
    fn offset(&self, point: &Term) -> Option<Int> {
        self.object.start.gap(point)
    }

    fn begins_from(&self, point: &Term) -> bool {
        let both = self.offset(point).zip(self.offsets.low.as_ref());
        both.is_some_and(|(point, low)| point <= *low)
    }

    fn ends_by(&self, point: &Term) -> bool {
        let both = self.offset(point).zip(self.offsets.high.as_ref());
        both.is_some_and(|(point, high)| *high <= point)
    }

    pub fn lies_in(&self, note: &Note) -> bool {
        self.begins_from(&note.from)
            && (note.until == self.object.stop || self.ends_by(&note.until))
    }

    fn begins_in(&self, note: &Note) -> bool {
        self.begins_from(&note.from) && !self.begins_from(&note.until)
    }

    fn ends_in(&self, note: &Note) -> bool {
        self.ends_by(&note.until) && !self.ends_by(&note.from)
    }
}

impl Path<'_> {
    pub fn object(&self, slot: Slot) -> &Object {
        self.state.object(slot).expect("the slot holds an object")
    }

    pub fn objects(&self) -> impl Iterator<Item = (Slot, &Object)> {
        let memory = self.state.memory.iter();
        memory.filter_map(|(slot, resource)| Some((*slot, resource.as_object()?)))
    }

    /// A register's value as an address or a size.
    pub(super) fn unsigned(&mut self, register: Register) -> Term {
        let term = self.register(register).expect("operands are named first");
        let factors = term.coefficients().iter().map(|(_, factor)| factor);
        let is_huge = |n: &Int| n.bit_length() > ADDRESS_BITS;
        if factors.chain([term.offset()]).any(is_huge) {
            self.restate(register, false);
        }
        self.register(register)
            .expect("it was only respelled")
            .clone()
    }

    pub(super) fn address(&mut self, expr: &Expr) -> Term {
        let operands = Registers::read_by(expr);
        self.name_registers(operands, false);
        operands
            .iter()
            .for_each(|register| _ = self.unsigned(register));
        (self.state.simple_value(expr)).expect("an address is a sum of known registers")
    }

    /// The object that an access most likely means. It need not lie inside.
    pub(super) fn locate(&self, first: &Term, last: &Term) -> Option<Slot> {
        let objects = || self.objects();
        let holds_it = |(_, object): &(Slot, &Object)| {
            let bounds = in_object(object, first, last);
            bounds.iter().all(|fact| self.holds(fact))
        };
        if let Some((slot, _)) = anchor(&self.state.memory, first) {
            let pieces = || objects().filter(|(_, object)| is_based_on(first, object));
            let piece = pieces().nth(1).and_then(|_| pieces().find(holds_it));
            return Some(piece.map_or(slot, |(slot, _)| slot));
        }
        let segment_at = |address: &Int| {
            let point = Term::constant(address);
            objects().find(|(_, o)| o.start.at_most(&point) && (&point + 1).at_most(&o.stop))
        };
        let range = self.range(first);
        (range.low.as_ref().and_then(segment_at))
            .or_else(|| objects().find(holds_it))
            .or_else(|| segment_at(first.offset()))
            .map(|(slot, _)| slot)
    }

    pub(super) fn extent<'o>(&self, object: &'o Object, first: &Term, last: &Term) -> Extent<'o> {
        let offsets = Range {
            low: self.greatest(&(&object.start - first)).map(|bound| -bound),
            high: self.greatest(&(last - &object.start)),
        };
        Extent { object, offsets }
    }

    /// The position of the addressable note that an access most likely means.
    pub(super) fn addressable(&self, object: &Object, first: &Term, last: &Term) -> Option<usize> {
        let marks = || (object.notes.iter().enumerate()).filter(|(_, n)| n.is_addressable());
        let find = |test: &dyn Fn(&Note) -> bool| marks().find(|(_, n)| test(n)).map(|m| m.0);
        if marks().nth(1).is_none() {
            return find(&|_| true);
        }
        let extent = self.extent(object, first, last);
        let has_fixed_place = |n: &Note| extent.offset(&n.from).and(extent.offset(&n.until));
        let provably_in = |n: &Note| in_note(n, first, last).iter().all(|fact| self.holds(fact));
        // Where only a hint bounds an index, its range tells nothing yet.
        let at_index_zero = object.start.with_offset(first.offset());
        let begins_at_index_zero =
            |n: &Note| n.from.at_most(&at_index_zero) && (&at_index_zero + 1).at_most(&n.until);
        find(&|n| has_fixed_place(n).is_some() && extent.lies_in(n))
            .or_else(|| find(&|n| has_fixed_place(n).is_none() && provably_in(n)))
            .or_else(|| find(&|n| self.subject.is_hinted && begins_at_index_zero(n)))
            .or_else(|| find(&|n| extent.begins_in(n) && extent.ends_in(n)))
            .or_else(|| find(&|n| extent.begins_in(n)))
            .or_else(|| find(&|n| extent.ends_in(n)))
    }

    /// Which notes survive a write.
    pub(super) fn window(&self, object: &Object, first: &Term, last: &Term) -> Window {
        let mut window = Window::from(self.reach(object, first, last));
        if self.subject.strings {
            window.spared = self.spared(object, (first, last), &window);
        }
        window
    }

    /// What a write at a varying place may touch: its whole variable, short of the values that
    /// it cannot reach. A tighter window would grow with each round of a loop.
    fn reach(&self, object: &Object, first: &Term, last: &Term) -> Option<(Term, Term)> {
        if first.gap(last).is_some() && self.is_comparable(object, first) {
            return None;
        }
        let extent = self.extent(object, first, last);
        let variable = (self
            .addressable(object, first, last)
            .map(|i| &object.notes[i]))
        .filter(|note| {
            in_note(note, first, last)
                .iter()
                .all(|fact| self.holds(fact))
        });
        let (mut low, mut high) = match variable {
            Some(note) => (&note.from, &note.until),
            None => (&object.start, &object.stop),
        };
        for note in object.notes.iter() {
            if !matches!(note.says, Saying::Contents(..)) {
                continue;
            }
            if extent.begins_from(&note.until) && low.at_most(&note.until) {
                low = &note.until;
            }
            if extent.ends_by(&note.from) && (note.from.at_most(high) || *high == object.stop) {
                high = &note.from;
            }
        }
        // The fields of a cleared or static struct have no notes of their own.
        let within_uniform = |offset: &Option<Int>, side: i128| {
            let point = &object.start + offset.as_ref()?;
            let byte = &point + side;
            let covers = |note: &&Note| {
                matches!(note.says, Saying::Filled(_) | Saying::Image(_))
                    && note.from.at_most(&byte)
                    && (&byte + 1).at_most(&note.until)
            };
            object.notes.iter().find(covers).map(|_| point)
        };
        let from = within_uniform(&extent.offsets.low, -1).filter(|point| low.at_most(point));
        let until = within_uniform(&extent.offsets.high, 0).filter(|point| point.at_most(high));
        Some((from.unwrap_or(low.clone()), until.unwrap_or(high.clone())))
    }

    /// Whether an address is a fixed distance from an end of its object, as its notes are.
    fn is_comparable(&self, object: &Object, address: &Term) -> bool {
        let at_start = |note: &Note| object.start.gap(&note.from).is_some();
        let is_in_frame = |pointer: &Term| pointer.gap(address).is_some();
        object.start.gap(address).is_some()
            || self.register(Register::STACK).is_some_and(is_in_frame)
            || object.stop.gap(address).is_some()
                && !object
                    .notes
                    .iter()
                    .any(|n| !n.is_addressable() && at_start(n))
    }
}
