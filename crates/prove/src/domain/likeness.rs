//! Which paths are alike enough to be joined. The others stay apart, as disjuncts.

use crashproof_binary::Register;
use crashproof_logic::{Int, Slot, image_number};
use crashproof_symex::state::{Heuristic, Location, Path, STACK};
use crashproof_symex::theories::shapes;

use super::store::{Kind, Store, Value};

/// A table of functions has one among its first so many words.
const SEARCHED_WORDS: usize = 8;
/// A format has a conversion among its first so many bytes.
const LONGEST_FORMAT: usize = 256;

impl Store<'_, '_> {
    /// Whether a join would keep every pointer: the same resources, and nothing that points to
    /// an object or an instruction here and elsewhere or nowhere there.
    pub fn is_like(&self, other: &Self) -> bool {
        self.is_like_in(other, |_| true)
    }

    /// The same, whatever else the two know of a format.
    pub fn is_like_in_pointers(&self, other: &Self) -> bool {
        self.has_like_pointers(other, |_| true)
    }

    /// The same for the pointers in registers, and those on the stack that are null on one side.
    /// The program will test such a one, and it may have been spilled.
    pub fn is_like_in_nulls(&self, other: &Self) -> bool {
        let is_null =
            |it: &Self, at: &Location| it.values.get(at).is_some_and(|it| it.term.is_zero());
        self.is_like_in(other, |location| match location {
            Location::Cell(cell)
                if cell.slot == STACK && self.path.uses(Heuristic::SpilledNulls) =>
            {
                is_null(self, location) || is_null(other, location)
            }
            _ => matches!(location, Location::Register(_)),
        })
    }

    /// The same for the pointers that are in use. One in memory may never be read again.
    pub fn is_like_in_registers(&self, other: &Self) -> bool {
        self.is_like_in(other, |location| matches!(location, Location::Register(_)))
    }

    fn is_like_in(&self, other: &Self, counts: impl Fn(&Location) -> bool) -> bool {
        self.distinctions == other.distinctions && self.has_like_pointers(other, counts)
    }

    fn has_like_pointers(&self, other: &Self, counts: impl Fn(&Location) -> bool) -> bool {
        let agrees = |(location, value): (&Location, &Value)| {
            other.values.get(location).is_none_or(|there| {
                there.anchor == value.anchor
                    && !self.in_other_variables(value, other, there)
                    && !self.in_other_structures(value, other, there)
                    && (there.term == value.term
                        || matches!(location, Location::Field(..))
                        || !self.stays_apart(value) && !self.stays_apart(there))
            })
        };
        self.layout == other.layout
            && (!self.path.uses(Heuristic::ShapeDisjuncts)
                || self.values.iter().filter(|it| counts(it.0)).all(agrees)
                    && !self.is_cleared_in(other, &counts)
                    && !other.is_cleared_in(self, &counts))
            && !self.has_other_holders(other)
    }

    /// Whether a pointer to a block is still null in the other store, where only a fill says so.
    fn is_cleared_in(&self, other: &Self, counts: impl Fn(&Location) -> bool) -> bool {
        let is_cleared = |(location, value): (&Location, &Value)| {
            matches!(location, Location::Cell(_))
                && counts(location)
                && value.anchor.is_some_and(|it| it != STACK)
                && !other.values.contains_key(location)
                && other.get(location).is_some_and(|it| it.term.is_zero())
        };
        self.path.context.precision.shapes && self.values.iter().any(is_cleared)
    }

    /// Whether a join would keep no pointer to some block, since that belongs to one variable here
    /// and to another there, as when either of two strings may be the long one.
    fn has_other_holders(&self, other: &Self) -> bool {
        let is_lost = |block: Slot| {
            let object = self.values[&Location::Argument(block, 0)].anchor;
            let holds = |(location, value): &(&Location, &Value)| {
                value.anchor == object
                    && matches!(location, Location::Register(_) | Location::Cell(_))
            };
            let is_shared = |(location, _): (&Location, &Value)| {
                (other.values.get(location)).is_some_and(|there| there.anchor == object)
            };
            object.is_some()
                && !self.values.iter().filter(holds).any(is_shared)
                && [self, other]
                    .iter()
                    .all(|it| it.values.iter().any(|it| holds(&it)))
        };
        let mut blocks = self.layout.iter().filter(|(_, kind)| **kind == Kind::Block);
        self.path.uses(Heuristic::BlockHolders)
            && !self.path.context.precision.shapes
            && blocks.any(|(slot, _)| is_lost(*slot))
    }

    /// The same for folded structures. Any of those may be null.
    fn in_other_structures(&self, here: &Value, other: &Self, there: &Value) -> bool {
        self.path.context.precision.shapes
            && !here.term.is_zero()
            && !there.term.is_zero()
            && shapes::holder_of(self.path, &here.term)
                != shapes::holder_of(other.path, &there.term)
    }

    /// Whether two pointers are to different variables of the stack, as `std::min` may give.
    fn in_other_variables(&self, here: &Value, other: &Self, there: &Value) -> bool {
        here.anchor == Some(STACK)
            && here.term != there.term
            && (self.variable(self.path, here))
                .zip(self.variable(other.path, there))
                .is_some_and(|(a, b)| a != b)
    }

    /// The position of the variable in this stack into which a pointer of some path is.
    fn variable(&self, path: &Path, pointer: &Value) -> Option<usize> {
        let stack = self.path.object(STACK);
        let varies = pointer.offset.as_constant().is_none();
        let lowest = match varies && path.context.precision.formats {
            true => &stack.start + path.range(&pointer.offset).low?,
            false => pointer.term.clone(),
        };
        stack.notes.iter().position(|note| {
            note.is_addressable() && note.from.at_most(&lowest) && lowest.at_most(&note.until)
        })
    }

    /// Whether a register other than the return address holds somewhere to jump to.
    pub fn holds_target(&self) -> bool {
        self.values.iter().any(|(location, value)| {
            matches!(location, Location::Register(r) if *r != Register::LINK) && self.is_code(value)
        })
    }

    /// Whether a value is the address of an instruction, of a table of functions, of a format, of a
    /// copied byte that is awaited, or of any constant where those stay apart.
    fn stays_apart(&self, value: &Value) -> bool {
        let context = self.path.context;
        let has_functions = |address: &Int| {
            let first = address.low_u64();
            let stop = (context.debug.variable_at(first)).map_or(first, |variable| variable.stop);
            let mut places = (first..stop).step_by(8).take(SEARCHED_WORDS);
            places.any(|at| {
                let word = image_number(context.program, &Int::from(at), 8);
                context.program.is_code(word.low_u64())
            })
        };
        // A compiler merges the calls of `printf` that differ only in their formats.
        let is_format = |address: &Int| {
            let bytes = (address.low_u64()..).map(|at| context.program.image(at));
            let mut text = bytes
                .take(LONGEST_FORMAT)
                .take_while(u8::is_ascii)
                .take_while(|it| *it != 0);
            self.path.uses(Heuristic::FormatStrings) && text.any(|byte| byte == b'%')
        };
        let literal = (value.term.as_constant()).filter(|address| self.path.is_literal(address));
        self.is_code(value)
            || (value.anchor).is_some_and(|slot| self.distinctions.has_copy_at(slot, &value.offset))
            || literal.is_some_and(|address| {
                context.precision.literals || is_format(address) || has_functions(address)
            })
    }

    fn is_code(&self, value: &Value) -> bool {
        let address = value.term.as_constant().and_then(Int::to_u64);
        address.is_some_and(|address| self.path.context.program.is_code(address))
    }
}
