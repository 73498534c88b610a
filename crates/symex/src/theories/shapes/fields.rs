//! Which shape a block has, and which fields that shape can speak of.

use std::collections::BTreeMap;
use std::ops::Range;

use crashproof_binary::View;
use crashproof_logic::{Note, Object, Saying, Slot, Term, Var, noted_value, value_at};
use crashproof_spec::shapes::{Field, Holding, Link, Measure, Quantity, Shape, ShapeId, Up};

use super::heap::{Block, Held, held_at, is_null, words};
use crate::state::Path;
use crate::theories::values;

/// A block with more values than this is an array, whose elements are no fields.
const MOST_FIELDS: usize = 48;

fn offset_in(object: &Object, address: &Term) -> Option<u32> {
    object.start.gap(address)?.to_u32()
}

/// The size and the value of each note at a fixed offset. The newest wins.
fn cells(object: &Object) -> BTreeMap<u32, (u8, Term)> {
    let values = (0..object.notes.len())
        .rev()
        .filter_map(|it| value_at(object, it));
    let fitting = values.filter(|(_, _, size)| [1, 2, 4, 8].contains(size));
    let placed = |(note, x, size): (&Note, &Term, u32)| {
        Some((offset_in(object, &note.from)?, (size as u8, x.clone())))
    };
    fitting.filter_map(placed).collect()
}

fn zeros(object: &Object) -> Vec<Range<u32>> {
    let cleared = object
        .notes
        .iter()
        .filter(|it| it.says == Saying::Filled(Term::ZERO));
    let range = |it: &Note| Some(offset_in(object, &it.from)?..offset_in(object, &it.until)?);
    cleared.filter_map(range).collect()
}

fn noted(path: &Path, slot: Slot, first: &Term, size: u8) -> Option<Term> {
    let last = first + i128::from(size);
    let notes = path.object(slot).notes.iter();
    let mut around = notes.filter(|it| it.from.at_most(first) && last.at_most(&it.until));
    around.find_map(|note| noted_value(path.context.program, &note.says, first, size))
}

/// What a note says of a field, with no step taken.
pub fn peek(path: &Path, block: &Block, offset: u32, size: u8) -> Option<Term> {
    noted(
        path,
        block.object,
        &(&block.start + i128::from(offset)),
        size,
    )
}

/// The same for a pointer in any object.
pub fn word_at(path: &Path, slot: Slot, address: &Term) -> Option<Term> {
    noted(path, slot, address, 8)
}

/// Gives a field a note of its own.
pub fn read(path: &mut Path, block: &Block, offset: u32, field: &Field) -> Option<Term> {
    let view = View {
        signed: field.holds == Holding::Number { signed: true },
        bits: 8 * u32::from(field.size),
    };
    values::note_value(
        path,
        block.object,
        &(&block.start + i128::from(offset)),
        view,
    )
}

/// Whether a field is null, or points to the start of something that the path holds.
pub fn is_linked(path: &Path, block: &Block, offset: u32) -> bool {
    peek(path, block, offset, 8)
        .is_some_and(|it| held_at(path, &it).is_some() || is_null(path, &it))
}

/// The recursive shape of which a block is a node.
pub fn node_shape(path: &Path, block: &Block) -> Option<ShapeId> {
    let shapes = path.shapes.borrow();
    let mut all = (0..).map(ShapeId).zip(shapes.shapes());
    let fits = |(id, shape): &(ShapeId, &Shape)| {
        let mut own = shape.links().filter(|it| it.1.shape == *id).peekable();
        shape.lead == block.lead
            && shape.first_end.as_ref() == block.end.as_constant()
            && own.peek().is_some()
            && own.all(|(offset, _)| is_linked(path, block, offset))
    };
    let is_own = !path.borrowed.contains(&block.object);
    all.find(fits).filter(|_| is_own).map(|it| it.0)
}

/// A shape that no block has fitted yet. It has the fields of this one.
fn unused_shape(path: &Path, block: &Block, measure: Measure) -> Shape {
    let object = path.object(block.object);
    let number = |(offset, (size, value)): (u32, (u8, Term))| {
        let signed = path.range(&value).low.is_none_or(|low| low.is_negative());
        let holds = Holding::Number { signed };
        (offset, Field { size, holds })
    };
    let cells = Some(cells(object)).filter(|it| it.len() <= MOST_FIELDS);
    Shape {
        lead: block.lead,
        is_whole: true,
        is_nullable: false,
        is_terminated: true,
        measure,
        fields: cells.into_iter().flatten().map(number).collect(),
        zeros: zeros(object),
        bounds: BTreeMap::new(),
        first_end: block.end.as_constant().cloned(),
    }
}

fn link(shape: ShapeId, is_nullable: bool, up: Up) -> Field {
    let holds = Holding::Link(Link {
        shape,
        is_nullable,
        up,
    });
    Field { size: 8, holds }
}

/// The shape for what a new link points to.
pub fn shape_for(path: &Path, held: &Held) -> ShapeId {
    match held {
        Held::Folded(_, instance) => instance.shape,
        Held::Wand(wand) => wand.whole.shape,
        Held::Block(block) => node_shape(path, block).unwrap_or_else(|| {
            let shape = unused_shape(path, block, Measure::Size);
            let mut shapes = path.shapes.borrow_mut();
            let id = shapes.next_shape();
            shapes.put_shape(id, shape);
            id
        }),
    }
}

/// Begins a recursive shape, if a block points to a like one that was allocated from `since` on.
pub fn begin_shape(
    path: &Path,
    (parent, since): (&Block, Var),
    measure: Measure,
    may_fold: impl Fn(&Block) -> bool,
) -> bool {
    let chain = |(offset, value): (Term, Term)| {
        let (offset, Held::Block(child)) =
            (offset.as_constant()?.to_u32()?, held_at(path, &value)?)
        else {
            return None;
        };
        let is_like =
            (child.lead, child.end.as_constant()) == (parent.lead, parent.end.as_constant());
        let is_new = child.object != parent.object && !child.start.scoped(since);
        (is_like
            && is_new
            && may_fold(&child)
            && is_linked(path, &child, offset)
            && node_shape(path, &child).is_none())
        .then_some((offset, child))
    };
    let Some((offset, child)) = words(path.object(parent.object))
        .into_iter()
        .find_map(chain)
    else {
        return false;
    };
    let back = words(path.object(child.object))
        .into_iter()
        .find_map(|(at, value)| {
            let at = at.as_constant()?.to_u32().filter(|at| *at != offset)?;
            Some((at, parent.pointer().gap(&value)?))
        });
    let (measure, up) = match back.filter(|_| measure == Measure::None) {
        Some((at, shift)) => (Measure::Back(at), Up::At(shift)),
        None => (measure, Up::Unknown),
    };
    recursive_shape(path, &child, measure, (offset, up));
    true
}

fn recursive_shape(
    path: &Path,
    node: &Block,
    measure: Measure,
    (offset, up): (u32, Up),
) -> ShapeId {
    let mut shape = unused_shape(path, node, measure);
    shape.is_nullable = true;
    let mut shapes = path.shapes.borrow_mut();
    let id = shapes.next_shape();
    shape.fields.insert(offset, link(id, true, up));
    tracing::debug!(?id, offset, ?measure, "new shape");
    shapes.put_shape(id, shape);
    id
}

/// The shape for the nodes of the queue at `head`, given its first one and the offset of its link.
pub fn list_shape(path: &Path, first: &Block, link: u32, head: &Term) -> ShapeId {
    node_shape(path, first).unwrap_or_else(|| {
        let mut words = words(path.object(first.object)).into_iter();
        let back = words.find(|it| it.1 == *head);
        let (measure, up) = match back.and_then(|it| it.0.as_constant()?.to_u32()) {
            Some(at) => (Measure::Back(at), Up::At(link.into())),
            None => (Measure::None, Up::Unknown),
        };
        recursive_shape(path, first, measure, (first.lead + link, up))
    })
}

/// A new shape for a block that may be missing.
pub fn buffer_shape(path: &Path, block: &Block) -> ShapeId {
    let shape = Shape {
        is_nullable: true,
        ..unused_shape(path, block, Measure::Size)
    };
    let mut shapes = path.shapes.borrow_mut();
    let id = shapes.next_shape();
    shapes.put_shape(id, shape);
    id
}

/// Keeps of a shape the fields and the zeros that a block has too. `may_own` says whether a field may
/// own something, given whether it has been a link so far.
pub fn fit(path: &Path, block: &Block, id: ShapeId, may_own: impl Fn(&Held, bool) -> bool) {
    let (mut shape, object) = (
        path.shapes.borrow().shape(id).clone(),
        path.object(block.object),
    );
    let is_first = shape.bounds.is_empty();
    let mut were_zero = Vec::new();
    for (offset, (size, value)) in cells(object) {
        let bytes = offset..offset + u32::from(size);
        let covers = |zeros: &Range<u32>| zeros.start <= bytes.start && bytes.end <= zeros.end;
        if shape.zeros.iter().any(covers) && !shape.fields.contains_key(&offset) {
            let signed = path.range(&value).low.is_none_or(|low| low.is_negative());
            let holds = Holding::Number { signed };
            shape.fields.insert(offset, Field { size, holds });
            were_zero.push(offset);
        }
    }
    let own = zeros(object);
    let common = shape.zeros.iter().flat_map(|old| {
        own.iter()
            .map(|new| old.start.max(new.start)..old.end.min(new.end))
    });
    shape.zeros = common.filter(|it| !it.is_empty()).collect();
    shape.is_whole &= &block.start + &block.end == object.stop;

    let mut owned = Vec::new();
    for (offset, field) in std::mem::take(&mut shape.fields) {
        let Some(value) = peek(path, block, offset, field.size) else {
            continue;
        };
        let was_null = were_zero.contains(&offset)
            || shape
                .constant(Quantity::Field(offset))
                .is_some_and(|it| it.is_zero());
        let is_free =
            field.size == 8 && shape.measure != Measure::Back(offset) && !owned.contains(&value);
        let was_link = matches!(field.holds, Holding::Link(_));
        let child = held_at(path, &value).filter(|it| is_free && may_own(it, was_link));
        owned.extend(child.as_ref().map(Held::pointer));
        let field = match (&field.holds, child) {
            (Holding::Link(_), None) if is_null(path, &value) => field,
            (Holding::Link(_), Some(Held::Block(_))) => field,
            (Holding::Link(old), Some(child)) if old.shape == shape_for(path, &child) => field,
            (Holding::Link(_), _) => Field {
                size: 8,
                holds: Holding::Number { signed: false },
            },
            (_, Some(child)) if is_first || was_null => {
                link(shape_for(path, &child), was_null, Up::Unknown)
            }
            _ => field,
        };
        shape.fields.insert(offset, field);
    }
    if matches!(shape.measure, Measure::Back(offset) if !shape.fields.contains_key(&offset)) {
        shape.measure = Measure::None;
    }
    path.shapes.borrow_mut().put_shape(id, shape);
}
