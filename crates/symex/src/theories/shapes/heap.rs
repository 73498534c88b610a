//! The blocks and the folded structures of a path, found by the pointers to them.

use crashproof_logic::{Fact, Object, Resource, Slot, Step, Term, value_at};
use crashproof_spec::shapes::{Role, ShapeId, Use};

use crate::quantifiers;
use crate::state::Path;

#[derive(Clone)]
pub struct Block {
    pub object: Slot,
    /// The slot of the right to free it.
    pub right: Slot,
    pub start: Term,
    /// The offsets between which it is addressable.
    pub lead: u32,
    pub end: Term,
}

impl Block {
    /// As the program has it.
    pub fn pointer(&self) -> Term {
        &self.start + i128::from(self.lead)
    }
}

/// A shape with its two arguments.
#[derive(Clone)]
pub struct Instance {
    pub shape: ShapeId,
    pub root: Term,
    pub measure: Term,
}

impl Instance {
    pub fn arguments(&self) -> Vec<Term> {
        vec![self.root.clone(), self.measure.clone()]
    }
}

#[derive(Clone)]
pub struct Wand {
    pub slot: Slot,
    pub whole: Instance,
    pub hole: Instance,
}

#[derive(Clone)]
pub enum Held {
    Block(Block),
    Folded(Slot, Instance),
    Wand(Wand),
}

impl Held {
    pub fn pointer(&self) -> Term {
        match self {
            Self::Block(block) => block.pointer(),
            Self::Folded(_, whole) | Self::Wand(Wand { whole, .. }) => whole.root.clone(),
        }
    }

    pub fn slot(&self) -> Slot {
        match self {
            Self::Block(block) => block.object,
            Self::Folded(slot, _) | Self::Wand(Wand { slot, .. }) => *slot,
        }
    }
}

fn block(path: &Path, right: Slot, start: &Term) -> Option<Block> {
    let (slot, object) = path
        .objects()
        .find(|it| it.1.start == *start && it.1.mutable)?;
    let marks = Vec::from_iter(object.notes.iter().filter(|it| it.is_addressable()));
    let (from, until) = match marks[..] {
        [] => (start, start),
        [only] => (&only.from, &only.until),
        _ => return None,
    };
    Some(Block {
        object: slot,
        right,
        start: start.clone(),
        lead: start.gap(from)?.to_u32()?,
        end: until - start,
    })
}

fn folded(slot: Slot, role: Role, arguments: &[Term]) -> Option<Held> {
    let instance = |role, root: &Term, measure: &Term| match role {
        Role::Shape(shape) => Some(Instance {
            shape,
            root: root.clone(),
            measure: measure.clone(),
        }),
        _ => None,
    };
    let role_in = |row: &Term| Role::of_row(row.as_constant()?.to_u32()?);
    match arguments {
        [root, measure] => Some(Held::Folded(slot, instance(role, root, measure)?)),
        [part, whole, _, hole, its_measure, root, measure] => Some(Held::Wand(Wand {
            slot,
            whole: instance(role_in(whole)?, root, measure)?,
            hole: instance(role_in(part)?, hole, its_measure)?,
        })),
        _ => None,
    }
}

pub fn all_held<'p>(path: &'p Path) -> impl Iterator<Item = Held> + 'p {
    (path.state.memory.iter()).filter_map(|(slot, resource)| match resource {
        Resource::Block(first, _) => block(path, *slot, first).map(Held::Block),
        Resource::Predicate(id, arguments) => folded(*slot, Role::of(*id)?, arguments),
        Resource::Bytes(_) => None,
    })
}

pub fn held_in(path: &Path, slot: Slot) -> Option<Held> {
    all_held(path).find(|it| it.slot() == slot)
}

/// What begins at a pointer, by its spelling.
pub fn held_at(path: &Path, pointer: &Term) -> Option<Held> {
    held_around(path, pointer).filter(|it| it.pointer() == *pointer)
}

/// What an address is some offset from.
pub fn held_around(path: &Path, address: &Term) -> Option<Held> {
    address.vars().next()?;
    all_held(path).find(|held| {
        let pointer = held.pointer();
        let mut parts = pointer.coefficients().iter();
        parts.len() > 0 && parts.all(|(var, factor)| address.coefficient(*var) == *factor)
    })
}

/// The slot of the folded structure that a value points to.
pub fn holder_of(path: &Path, value: &Term) -> Option<Slot> {
    let held = held_around(path, value).filter(|it| !matches!(it, Held::Block(_)));
    held.map(|it| it.slot())
}

/// The pointer to the folded structure in a slot.
pub fn root_in(path: &Path, slot: Slot) -> Option<Term> {
    match held_in(path, slot)? {
        Held::Block(_) => None,
        folded => Some(folded.pointer()),
    }
}

pub fn is_null(path: &Path, pointer: &Term) -> bool {
    path.holds(&Fact::Eq(pointer.clone()))
}

/// The values of a register's size that an object's notes hold, by ascending offsets.
pub fn words(object: &Object) -> Vec<(Term, Term)> {
    let notes = (0..object.notes.len()).filter_map(|index| value_at(object, index));
    let words = notes.filter(|(_, _, size)| *size == 8);
    let mut words =
        Vec::from_iter(words.map(|(note, x, _)| (&note.from - &object.start, x.clone())));
    words.sort_by(|a, b| a.0.cmp(&b.0));
    words.dedup_by(|a, b| a.0 == b.0);
    words
}

/// Uses a lemma of the inferred predicates, and gives the slots of what it leaves.
pub fn apply(
    path: &mut Path,
    lemma: Use,
    arguments: Vec<Term>,
    takes: &[Slot],
) -> Option<Vec<Slot>> {
    let mut shapes = path.shapes.borrow_mut();
    let position = shapes.position(lemma);
    let puts = path.free_slots(shapes.lemmas().nth(position)?.produces.len());
    drop(shapes);
    let given = path.context.hints.theory.extension().lemmas.len();
    let step = Step::UseLemma(given + position, arguments, takes.to_vec(), puts.clone());
    let result = path.attempt(step);
    if let Err(refusal) = &result {
        tracing::trace!(?lemma, ?refusal, "not applied");
    }
    result.ok().map(|()| puts)
}

/// The same for a lemma that leaves one resource.
pub fn make(path: &mut Path, lemma: Use, arguments: Vec<Term>, takes: &[Slot]) -> Option<Slot> {
    apply(path, lemma, arguments, takes)?.pop()
}

/// Makes the structure of a pointer that is provably null.
pub fn fold_null(path: &mut Path, instance: &Instance) -> Option<Slot> {
    let mut shape = path.shapes.borrow().shape(instance.shape).clone();
    shape.is_nullable = true;
    path.shapes.borrow_mut().put_shape(instance.shape, shape);
    make(
        path,
        Use::Fold(Role::Shape(instance.shape), true),
        instance.arguments(),
        &[],
    )
}

/// Learns that the pointer to a structure is not null, if its shape has never been.
pub fn exclude_null(path: &mut Path, slot: Slot) {
    if let Some(Held::Folded(_, instance)) = held_in(path, slot)
        && !path.shapes.borrow().shape(instance.shape).is_nullable
    {
        quantifiers::aside(path, &Fact::Ne(instance.root.clone()), |mut null| {
            let unfold = Use::Unfold(Role::Shape(instance.shape), true);
            apply(&mut null, unfold, instance.arguments(), &[slot])?;
            quantifiers::absurd(null)
        });
    }
}
