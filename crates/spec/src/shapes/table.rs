//! The table of inferred predicates, and the lemmas that a proof uses of it. Mirrors
//! `theories/Library/Inferred.v`.
//!
//! A shape is weakened in place when a block does not fit it. That voids the steps which have used
//! it, so an attempt counts only if the table's revision has not changed during it.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_logic::{
    DefinitionId, Fact, Int, Lemma, PredicateTable, Resource, Term, Var, equal,
};

use super::holder::{Member, Queue};
use super::owners::{self, Array};
use super::pool::Pool;
use super::role::{ArrayId, QueueId, Role, ShapeId, in_script};
use super::shape::{Shape, case};
use crate::lemma::{Claim, statement};
use crate::predicate::{Case, Definition};

/// A flag says whether the predicate is empty: a null pointer, or no elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Fold(Role, bool),
    Unfold(Role, bool),
    /// With the position of the child that becomes the hole.
    FoldAround(ShapeId, usize),
    Fill([ShapeId; 2]),
    Nest([ShapeId; 3]),
    Split(ArrayId),
    Join(ArrayId),
    Transfer(Role),
}

/// A shape's children follow its bytes and the right to free them.
const FIRST_CHILD: usize = 2;

#[derive(Clone, Default)]
pub struct Shapes {
    shapes: Vec<Shape>,
    arrays: Vec<Array>,
    buffers: BTreeMap<Member, ShapeId>,
    queues: Vec<Queue>,
    /// For other instructions, the fixed offsets at which they have stored owned pointers.
    offsets: BTreeMap<u64, BTreeSet<Int>>,
    pools: Vec<(ArrayId, Pool)>,
    /// What may be pools, if a recursion returns them.
    proposed: Vec<Pool>,
    uses: Vec<(Use, Lemma)>,
    revision: u32,
    /// Whether a revision has changed more than what blocks may hold, so that the rest of the attempt
    /// would teach nothing.
    is_void: bool,
}

fn counted(shape: ShapeId) -> (DefinitionId, u32) {
    (Role::Shape(shape).row(), 2)
}

impl Shapes {
    pub fn revision(&self) -> u32 {
        self.revision
    }

    pub fn is_void(&self) -> bool {
        self.is_void
    }

    pub fn is_empty(&self) -> bool {
        self.shapes.is_empty() && self.arrays.is_empty()
    }

    pub fn shapes(&self) -> &[Shape] {
        &self.shapes
    }

    pub fn shape(&self, ShapeId(index): ShapeId) -> &Shape {
        &self.shapes[index as usize]
    }

    pub fn next_shape(&self) -> ShapeId {
        ShapeId(self.shapes.len() as u32)
    }

    /// Adds the next shape, or replaces one.
    pub fn put_shape(&mut self, ShapeId(index): ShapeId, shape: Shape) {
        match self.shapes.get_mut(index as usize) {
            None => self.shapes.push(shape),
            Some(old) if *old == shape => {}
            Some(old) => {
                self.is_void |= old.measure != shape.measure;
                *old = shape;
                self.restate();
            }
        }
    }

    pub fn arrays(&self) -> impl Iterator<Item = (ArrayId, &Array)> {
        (0..).map(ArrayId).zip(&self.arrays)
    }

    pub fn array(&self, ArrayId(index): ArrayId) -> &Array {
        &self.arrays[index as usize]
    }

    /// The earlier runs of its store were not known for what they are, so this voids the attempt.
    pub fn add_array(&mut self, array: Array) -> ArrayId {
        self.is_void = true;
        self.arrays.push(array);
        ArrayId(self.arrays.len() as u32 - 1)
    }

    pub fn set_elements(&mut self, ArrayId(index): ArrayId, shape: ShapeId) {
        self.arrays[index as usize].shape = Some(shape);
    }

    pub fn buffers(&self) -> impl Iterator<Item = (&Member, ShapeId)> {
        self.buffers.iter().map(|(member, shape)| (member, *shape))
    }

    pub fn queues(&self) -> impl Iterator<Item = (QueueId, &Queue)> {
        (0..).map(QueueId).zip(&self.queues)
    }

    pub fn queue(&self, QueueId(index): QueueId) -> &Queue {
        &self.queues[index as usize]
    }

    /// How many members are packed.
    pub fn packed(&self) -> usize {
        self.buffers.len() + self.queues.len()
    }

    pub fn packs(&self, member: &Member) -> bool {
        self.buffers.contains_key(member) || self.queues.iter().any(|it| it.head == *member)
    }

    /// The entry of the present loop has not packed it, so this voids the attempt.
    pub fn add_buffer(&mut self, member: Member, shape: ShapeId) {
        self.is_void = true;
        self.buffers.insert(member, shape);
    }

    /// And so does this.
    pub fn add_queue(&mut self, queue: Queue) {
        self.is_void = true;
        self.queues.push(queue);
    }

    /// Notes that an instruction stores an owned pointer at a fixed offset. If that is the third in a
    /// row, gives their distance.
    pub fn note_offset(&mut self, pc: u64, offset: &Int) -> Option<Int> {
        let known = self.offsets.entry(pc).or_default();
        known.insert(offset.clone());
        let is_second = |it: &&Int| *it != offset && known.contains(&(*it * 2 - offset));
        known
            .iter()
            .filter(is_second)
            .map(|it| (it - offset).abs())
            .min()
    }

    pub fn pools(&self) -> &[(ArrayId, Pool)] {
        &self.pools
    }

    pub fn add_pool(&mut self, array: ArrayId, pool: Pool) {
        self.pools.push((array, pool));
    }

    pub fn propose_pool(&mut self, pool: Pool) {
        if !self.proposed.contains(&pool) {
            self.proposed.push(pool);
        }
    }

    pub fn take_proposed_pools(&mut self) -> Vec<Pool> {
        std::mem::take(&mut self.proposed)
    }

    /// Prepares for another attempt.
    pub fn forget_uses(&mut self) {
        self.uses.clear();
        self.is_void = false;
    }

    pub fn position(&mut self, wanted: Use) -> usize {
        let known = self.uses.iter().position(|(it, _)| *it == wanted);
        known.unwrap_or_else(|| {
            self.uses.push((wanted, self.state(wanted, &self.rows())));
            self.uses.len() - 1
        })
    }

    pub fn lemmas(&self) -> impl Iterator<Item = &Lemma> {
        self.uses.iter().map(|(_, lemma)| lemma)
    }

    fn restate(&mut self) {
        let rows = self.rows();
        let anew = Vec::from_iter(
            self.uses
                .iter()
                .map(|(it, _)| (*it, self.state(*it, &rows))),
        );
        self.revision += u32::from(anew != self.uses);
        self.uses = anew;
    }

    /// Each array, as the rows that it makes: with the role of the row, and that of its elements.
    fn array_rows(&self) -> Vec<(Role, Role, &Array)> {
        let both = self.arrays().flat_map(|(id, array)| {
            let owners = array
                .shape
                .map(|it| (Role::Owners(id), Role::Shape(it), array));
            owners
                .into_iter()
                .chain([(Role::Alias(id), Role::Same, array)])
        });
        both.collect()
    }

    fn shape_rows(&self) -> Vec<(DefinitionId, Definition)> {
        let [a, b] = [1, 2].map(|number| Term::var(Var(number)));
        let same = Definition {
            name: None,
            parameters: 2,
            guard: Fact::Ge(Term::ZERO),
            if_so: case(0, vec![equal(&a, &b)], Vec::new()),
            if_not: Case::default(),
        };
        let shapes = (0..).map(ShapeId).zip(&self.shapes);
        let rows = shapes.map(|(id, it)| (Role::Shape(id).row(), it.definition(id, &self.shapes)));
        let rows = rows.chain(self.pools.iter().filter_map(|(array, pool)| {
            let definition = pool.definition(*array, self.array(*array).shape?);
            Some((Role::Pool(*array).row(), definition))
        }));
        let queues = self.queues().flat_map(|(id, it)| {
            let nodes = it.nodes(self.shape(it.shape).measure);
            [
                (Role::Queue(id).row(), it.definition(id)),
                (Role::Nodes(id).row(), nodes),
            ]
        });
        let rows = rows.chain([(Role::Same.row(), same)]);
        rows.chain(queues).collect()
    }

    fn rows(&self) -> BTreeMap<DefinitionId, Definition> {
        let arrays = self
            .array_rows()
            .into_iter()
            .map(|(own, element, array)| (own.row(), array.definition(own.row(), element.row())));
        arrays.chain(self.shape_rows()).collect()
    }

    fn state(&self, wanted: Use, rows: &BTreeMap<DefinitionId, Definition>) -> Lemma {
        let of_table = |claim| statement(claim, rows, &BTreeMap::new());
        let mut lemma = match wanted {
            Use::Fold(role, so) => of_table(Claim::Fold(role.row(), so)),
            Use::Unfold(role, so) => of_table(Claim::Unfold(role.row(), so)),
            Use::FoldAround(shape, child) if child < self.shape(shape).links().count() => {
                let row = Role::Shape(shape).row();
                of_table(Claim::FoldAround(row, false, FIRST_CHILD + child))
            }
            Use::Fill([p, q]) => of_table(Claim::Fill(counted(p), counted(q))),
            Use::Nest([p, q, r]) => of_table(Claim::Nest(counted(p), counted(q), counted(r))),
            Use::Split(array) => owners::split(Role::Owners(array).row()),
            Use::Join(array) => owners::join(Role::Owners(array).row()),
            Use::Transfer(role @ (Role::Owners(array) | Role::Alias(array))) => {
                owners::transfer(role.row(), self.array(array))
            }
            Use::FoldAround(..) | Use::Transfer(_) => Lemma::default(),
        };
        for resource in lemma.consumes.iter_mut().chain(&mut lemma.produces) {
            if let Resource::Predicate(id, _) = resource {
                *id = in_script(*id);
            }
        }
        lemma
    }

    /// The table is empty unless a lemma is used.
    pub fn encode(&self) -> PredicateTable {
        let mut out = PredicateTable::default();
        if self.uses.is_empty() {
            return out;
        }
        out.list(&self.array_rows(), |out, (own, element, array)| {
            for number in [own.row().0, element.row().0, array.stride] {
                out.natural(number);
            }
            out.integer(&array.field.into());
        });
        out.list(&self.shape_rows(), |out, (id, definition)| {
            out.natural(id.0);
            out.natural(definition.parameters);
            out.fact(&definition.guard);
            for side in [&definition.if_so, &definition.if_not] {
                out.natural(side.locals);
                out.list(&side.facts, |out, (fact, _)| out.fact(fact));
                out.list(&side.resources, |out, (it, _)| out.resource(it));
            }
        });
        out.list(&self.uses, |out, (it, _)| {
            numbers(*it).into_iter().for_each(|it| out.natural(it));
        });
        out
    }
}

/// Its tag and its fields.
fn numbers(used: Use) -> Vec<u32> {
    let with_counts = |tag, shapes: &[ShapeId]| {
        let pairs = shapes.iter().flat_map(|it| [counted(*it).0.0, 2]);
        Vec::from_iter([tag].into_iter().chain(pairs))
    };
    match used {
        Use::Fold(role, so) => vec![0, role.row().0, so.into()],
        Use::Unfold(role, so) => vec![1, role.row().0, so.into()],
        Use::FoldAround(shape, child) => {
            vec![2, counted(shape).0.0, 0, (FIRST_CHILD + child) as u32]
        }
        Use::Fill(shapes) => with_counts(3, &shapes),
        Use::Nest(shapes) => with_counts(4, &shapes),
        Use::Split(array) => vec![5, Role::Owners(array).row().0],
        Use::Join(array) => vec![6, Role::Owners(array).row().0],
        Use::Transfer(role) => vec![7, role.row().0],
    }
}
