//! What a caller hands over for a call by contract, and how it takes that back.
//!
//! A variable or a block of the caller to which an argument points is *lent*: it goes along as an
//! object of its own, in a slot that does not depend on the caller.

use crashproof_binary::{Register, RegisterSet};
use crashproof_logic::{Note, Reshape, Slot, Term, le};
use crashproof_symex::memory::is_heap_block;
use crashproof_symex::state::{Path, Refusal, STACK, anchor, is_based_on};
use crashproof_symex::theories::shapes::{holder_of, successors, target};

use super::stack::reshape;

/// The slots of loans follow this one, beyond those of any program's heap blocks.
const LOANS: u32 = 1 << 14;
/// A call that can reach more is not worth a summary.
const LARGEST_FOOTPRINT: usize = 64;

pub fn loan_slot(register: Register) -> Slot {
    Slot(LOANS + u32::from(register.0))
}

/// The variable of an object that a pointer is to, by its spelling.
fn variable<'p>(path: &'p Path, slot: Slot, pointer: &Term) -> Option<&'p Note> {
    let mut marks = (path.object(slot).notes.iter()).filter(|note| note.is_addressable());
    marks.find(|n| n.from.at_most(pointer) && (pointer + 1).at_most(&n.until))
}

/// The object outside the stack, or the folded structure, to which a register points.
pub fn block_at(path: &Path, register: Register) -> Option<Slot> {
    let pointer = path.register(register)?;
    let Some((slot, _)) = anchor(&path.state.memory, pointer) else {
        return holder_of(path, pointer);
    };
    (!is_based_on(pointer, path.object(STACK)) || slot.0 >= LOANS).then_some(slot)
}

/// The pieces of a stack, while only its free part is in [`STACK`].
pub struct CallerFrame {
    /// The piece that begins at `sp`.
    frames: Slot,
    /// Each piece from which a variable was cut, with the slots of that and of what lies above it.
    cuts: Vec<[Slot; 3]>,
    /// The slots that resources have left for the call, each with the one that it took.
    moves: Vec<(Slot, Slot)>,
    /// The arguments that point to the caller's variables, lent or not.
    pub local: RegisterSet,
}

impl CallerFrame {
    fn make(path: &mut Path) -> Result<Self, Refusal> {
        path.name_registers(path.abi().preserved(), false);
        let frames = path.free_slots(1)[0];
        let pointer = path.register(Register::STACK).ok_or(Refusal::Misapplied)?;
        reshape(
            path,
            Reshape::SplitAt(pointer.clone()),
            &[STACK],
            &[STACK, frames],
        )?;
        let is_local = |it: &Register| {
            path.register(*it)
                .and_then(|it| variable(path, frames, it))
                .is_some()
        };
        Ok(Self {
            frames,
            cuts: Vec::new(),
            moves: Vec::new(),
            local: path
                .abi()
                .integer_arguments()
                .iter()
                .filter(is_local)
                .collect(),
        })
    }

    /// Gives the slot of the variable.
    fn cut(&mut self, path: &mut Path, piece: Slot, variable: Note) -> Result<Slot, Refusal> {
        let (object, free) = (path.object(piece), path.free_slots(2));
        if (&object.start, &object.stop) == (&variable.from, &variable.until) {
            return Ok(piece);
        }
        reshape(
            path,
            Reshape::SplitAt(variable.until),
            &[piece],
            &[piece, free[1]],
        )?;
        reshape(
            path,
            Reshape::SplitAt(variable.from),
            &[piece],
            &[piece, free[0]],
        )?;
        self.cuts.push([piece, free[0], free[1]]);
        Ok(free[0])
    }

    /// Moves resources into the given slots, and any others out of those.
    fn relocate(&mut self, path: &mut Path, mut moves: Vec<(Slot, Slot)>) -> Result<(), Refusal> {
        let is_in_the_way =
            |to: &Slot| path.state.resource(*to).is_some() && moves.iter().all(|it| it.0 != *to);
        let displaced = Vec::from_iter(moves.iter().map(|it| it.1).filter(is_in_the_way));
        moves.extend(
            displaced
                .iter()
                .copied()
                .zip(path.free_slots(displaced.len())),
        );
        moves.retain(|(from, to)| from != to);
        self.moves = moves;
        reslot(path, self.moves.iter().copied())
    }

    /// The callee may have freed some of what it was lent.
    pub fn mend(&self, path: &mut Path) -> Result<(), Refusal> {
        let left = self
            .moves
            .iter()
            .filter(|it| path.state.resource(it.1).is_some());
        reslot(path, Vec::from_iter(left.map(|(from, to)| (*to, *from))))?;
        for [piece, variable, above] in self.cuts.iter().rev() {
            for part in [variable, above] {
                reshape(path, Reshape::Merge, &[*piece, *part], &[*piece])?;
            }
        }
        reshape(path, Reshape::Merge, &[STACK, self.frames], &[STACK])
    }
}

fn reslot(path: &mut Path, moves: impl IntoIterator<Item = (Slot, Slot)>) -> Result<(), Refusal> {
    let (takes, puts): (Vec<Slot>, Vec<Slot>) = moves.into_iter().unzip();
    match takes.is_empty() {
        true => Ok(()),
        false => reshape(path, Reshape::Reslot, &takes, &puts),
    }
}

/// Prepares a path for a call by contract. What the `lent` arguments point to goes into their slots.
pub fn hand_over(path: &mut Path, lent: RegisterSet) -> Result<CallerFrame, Refusal> {
    let (mut kept, mut moves) = (CallerFrame::make(path)?, Vec::<(Slot, Slot)>::new());
    let mut local = Vec::from_iter((lent & kept.local).iter());
    local.sort_by_key(|it| std::cmp::Reverse(path.register(*it).map(|it| it.offset().clone())));
    for register in local {
        // Of two arguments that point to one variable, the first takes it.
        if let Some(note) = path
            .register(register)
            .and_then(|it| variable(path, kept.frames, it))
        {
            moves.push((
                kept.cut(path, kept.frames, note.clone())?,
                loan_slot(register),
            ));
        }
    }
    for register in (lent - kept.local).iter() {
        let from = block_at(path, register).filter(|slot| moves.iter().all(|it| it.0 != *slot));
        moves.extend(from.map(|from| (from, loan_slot(register))));
    }
    kept.relocate(path, moves)?;
    Ok(kept)
}

/// The piece of the stack and the variable in it that a pointer is into, or just past.
fn variable_around(path: &Path, pointer: &Term) -> Option<(Slot, Note)> {
    let pieces = || {
        path.objects()
            .filter(|it| it.0 != STACK && is_based_on(pointer, it.1))
    };
    let spelled =
        pieces().find_map(|(slot, _)| Some((slot, variable(path, slot, pointer)?.clone())));
    spelled.or_else(|| {
        let marks = pieces().flat_map(|(slot, it)| it.notes.iter().map(move |note| (slot, note)));
        let holds_it =
            |it: &Note| path.holds(&le(&it.from, pointer)) && path.holds(&le(pointer, &it.until));
        let found = marks
            .filter(|it| it.1.is_addressable())
            .find(|it| holds_it(it.1));
        found.map(|(slot, note)| (slot, note.clone()))
    })
}

/// Prepares a path for a call that takes all that it can reach from the `inputs` and from the `lasting`
/// resources, which keep their slots. Gives the slots of that *footprint*.
pub fn hand_over_footprint(
    path: &mut Path,
    inputs: RegisterSet,
    lasting: &[Slot],
) -> Result<(CallerFrame, Vec<Slot>), Refusal> {
    let (mut kept, mut found) = (CallerFrame::make(path)?, lasting.to_vec());
    let mut pointers = Vec::from_iter(inputs.iter().filter_map(|it| path.register(it).cloned()));
    let mut done = 0;
    loop {
        for pointer in std::mem::take(&mut pointers) {
            let is_stack = |slot: &Slot| {
                !lasting.contains(slot)
                    && path.state.object(*slot).is_some()
                    && !is_heap_block(path, *slot)
            };
            let slot = match target(path, &pointer) {
                Some(slot) if is_stack(&slot) => match variable_around(path, &pointer) {
                    Some((piece, _)) if found.contains(&piece) => None,
                    Some((piece, note)) => Some(kept.cut(path, piece, note)?),
                    None => None,
                },
                other => other,
            };
            found.extend(slot.filter(|it| !found.contains(it)));
        }
        let Some(&slot) = found.get(done).filter(|_| done <= LARGEST_FOOTPRINT) else {
            break;
        };
        let (own, values) = successors(path, slot);
        found.extend(Vec::from_iter(
            own.into_iter().filter(|it| !found.contains(it)),
        ));
        (pointers, done) = (values, done + 1);
    }
    if done < found.len() {
        return Err(Refusal::Misapplied);
    }
    let moves = Vec::from_iter(
        found[lasting.len()..]
            .iter()
            .copied()
            .zip((LOANS..).map(Slot)),
    );
    let slots = lasting
        .iter()
        .copied()
        .chain(moves.iter().map(|it| it.1))
        .collect();
    kept.relocate(path, moves)?;
    Ok((kept, slots))
}
