//! Folds what a pointer leads to, as far as no other pointer leads there too.

use crashproof_logic::{Fact, Slot, Term, equal, le};
use crashproof_spec::shapes::{Holding, Measure, Quantity, Role, Shape, ShapeId, Up, Use};

use super::bounds::{Example, absorb};
use super::fields;
use super::heap::{Block, Held, Instance, Wand, fold_null, held_at, is_null, make};
use crate::state::{Path, Split};
use crate::theories::strings;

pub enum Closed {
    Whole(Slot, Instance),
    /// It leads to a block that stays as it is.
    Around(Wand),
    /// It is such a block, or a structure that something else points to.
    Open,
}

/// A field that owns something, with that as the predicate takes it.
struct Child {
    offset: u32,
    instance: Instance,
    closed: Closed,
}

pub struct Folder<'p, 'a> {
    pub path: &'p mut Path<'a>,
    /// The pointers to what must not become part of another structure.
    pub pinned: Vec<Term>,
    /// The blocks whose folds are under way.
    above: Vec<Term>,
}

impl<'p, 'a> Folder<'p, 'a> {
    pub fn new(path: &'p mut Path<'a>, pinned: Vec<Term>) -> Self {
        Self {
            path,
            pinned,
            above: Vec::new(),
        }
    }

    fn shape(&self, id: ShapeId) -> Shape {
        self.path.shapes.borrow().shape(id).clone()
    }

    /// `wanted` is the measure to take, where there is a choice.
    pub fn close(
        &mut self,
        pointer: &Term,
        shape: ShapeId,
        wanted: Option<&Term>,
    ) -> Result<Closed, Split> {
        let held = held_at(self.path, pointer);
        let is_pinned = self.pinned.contains(pointer) || self.above.contains(pointer);
        if !matches!(held, Some(Held::Block(_) | Held::Wand(_))) && is_null(self.path, pointer) {
            return Ok(self.close_null(pointer, shape, wanted));
        }
        Ok(
            match held.filter(|it| !is_pinned && !self.is_borrowed(it)) {
                None => Closed::Open,
                Some(Held::Folded(slot, instance)) => Closed::Whole(slot, instance),
                Some(Held::Wand(wand)) => self.close_wand(wand)?,
                Some(Held::Block(block)) => self.fold(&block, shape, wanted)?,
            },
        )
    }

    fn is_borrowed(&self, held: &Held) -> bool {
        matches!(held, Held::Block(block) if self.path.borrowed.contains(&block.object))
    }

    fn close_null(&mut self, root: &Term, shape: ShapeId, wanted: Option<&Term>) -> Closed {
        let is_free = matches!(self.shape(shape).measure, Measure::Back(_) | Measure::Depth);
        let measure = wanted.filter(|_| is_free).cloned().unwrap_or_default();
        if let Some(Held::Folded(slot, old)) = held_at(self.path, root) {
            // What the old one knows of its measure may be what a relation needs.
            if old.shape == shape && !is_free {
                return Closed::Whole(slot, old);
            }
            self.path.forget_resource(slot);
        }
        let instance = Instance {
            shape,
            root: root.clone(),
            measure,
        };
        fold_null(self.path, &instance).map_or(Closed::Open, |slot| Closed::Whole(slot, instance))
    }

    pub fn close_wand(&mut self, wand: Wand) -> Result<Closed, Split> {
        let Wand { slot, whole, hole } = &wand;
        self.above.push(whole.root.clone());
        let inner = self.close(&hole.root, hole.shape, Some(&hole.measure));
        self.above.pop();
        Ok(match inner? {
            Closed::Whole(filling, _) => {
                let arguments = [whole.arguments(), hole.arguments()].concat();
                let fill = Use::Fill([whole.shape, hole.shape]);
                match make(self.path, fill, arguments, &[*slot, filling]) {
                    Some(slot) => Closed::Whole(slot, wand.whole),
                    None => Closed::Around(wand),
                }
            }
            Closed::Around(inner) => Closed::Around(self.nest(wand, inner)),
            Closed::Open => Closed::Around(wand),
        })
    }

    fn nest(&mut self, outer: Wand, inner: Wand) -> Wand {
        let parts = [&outer.whole, &outer.hole, &inner.hole];
        let arguments = parts.map(Instance::arguments).concat();
        let nest = Use::Nest(parts.map(|it| it.shape));
        match make(self.path, nest, arguments, &[outer.slot, inner.slot]) {
            Some(slot) => Wand {
                slot,
                whole: outer.whole,
                hole: inner.hole,
            },
            None => outer,
        }
    }

    fn fold(&mut self, block: &Block, id: ShapeId, wanted: Option<&Term>) -> Result<Closed, Split> {
        if block.lead != self.shape(id).lead {
            return Ok(Closed::Open);
        }
        self.above.push(block.pointer());
        // A pointer to a context is no link, though one to a node that is still in use is.
        let may_own = |held: &Held, was_link: bool| {
            let is_node =
                !matches!(held, Held::Block(it) if fields::node_shape(self.path, it).is_none());
            let pointer = held.pointer();
            !self.above.contains(&pointer)
                && !self.is_borrowed(held)
                && (was_link || is_node || !self.pinned.contains(&pointer))
        };
        fields::fit(self.path, block, id, may_own);
        let children = self.close_children(block, id);
        self.above.pop();
        let Some(children) = children? else {
            return Ok(Closed::Open);
        };
        let depth = self.depth(id, &children, wanted)?;
        Ok(self
            .finish(block, id, children, depth)
            .unwrap_or(Closed::Open))
    }

    /// `None` if they leave more than one hole.
    fn close_children(&mut self, block: &Block, id: ShapeId) -> Result<Option<Vec<Child>>, Split> {
        let mut children = Vec::new();
        for (offset, link) in self.shape(id).links() {
            let Some(root) = fields::peek(self.path, block, offset, 8) else {
                return Ok(None);
            };
            let up = match (self.shape(link.shape).measure, &link.up) {
                (Measure::Back(_), Up::At(shift)) => Some(block.pointer() + shift),
                (Measure::Back(_), Up::Unknown) => Some(block.pointer()),
                _ => None,
            };
            let closed = self.close(&root, link.shape, up.as_ref())?;
            let instance = match &closed {
                Closed::Whole(_, whole) | Closed::Around(Wand { whole, .. }) => Some(whole.clone()),
                Closed::Open => self.as_hole(&root, link.shape),
            };
            let Some(instance) = instance else {
                return Ok(None);
            };
            children.push(Child {
                offset,
                instance,
                closed,
            });
        }
        let holes = children
            .iter()
            .filter(|it| !matches!(it.closed, Closed::Whole(..)));
        Ok((holes.count() <= 1).then_some(children))
    }

    /// What something that stays apart will be, once it is folded.
    fn as_hole(&self, root: &Term, shape: ShapeId) -> Option<Instance> {
        let measure = match (held_at(self.path, root)?, self.shape(shape).measure) {
            (Held::Folded(_, whole) | Held::Wand(Wand { whole, .. }), _) => whole.measure,
            (_, Measure::None) => Term::ZERO,
            (Held::Block(block), Measure::Size) => block.end,
            (Held::Block(block), Measure::Back(at)) => fields::peek(self.path, &block, at, 8)?,
            (_, Measure::Depth) => return None,
        };
        Some(Instance {
            shape,
            root: root.clone(),
            measure,
        })
    }

    /// A number above the depths of the children. Each order of those is a case.
    fn depth(&self, id: ShapeId, children: &[Child], wanted: Option<&Term>) -> Result<Term, Split> {
        if self.shape(id).measure != Measure::Depth {
            return Ok(Term::ZERO);
        }
        let own = children.iter().filter(|it| it.instance.shape == id);
        let mut least = own.map(|it| &it.instance.measure + 1);
        if let Some(wanted) =
            wanted.filter(|it| least.clone().all(|own| self.path.holds(&le(&own, it))))
        {
            return Ok(wanted.clone());
        }
        least.try_fold(Term::constant(1), |a, b| match [le(&a, &b), le(&b, &a)] {
            [below, _] if self.path.holds(&below) => Ok(b),
            [_, above] if self.path.holds(&above) => Ok(a),
            [below, _] => Err(Split(below)),
        })
    }

    /// Weakens the shape until it holds of a block whose children are closed, and gives the block's
    /// quantities.
    fn weaken(&mut self, block: &Block, id: ShapeId, children: &[Child]) -> Option<Example> {
        let (mut shape, object) = (self.shape(id), self.path.object(block.object).clone());
        let mut bounded = Example::from([(Quantity::End, block.end.clone())]);
        bounded.extend((!shape.is_whole).then(|| (Quantity::Size, &object.stop - &object.start)));
        let mut others = Example::new();
        for (offset, field) in &mut shape.fields {
            let value = fields::read(self.path, block, *offset, field)?;
            let Holding::Link(link) = &mut field.holds else {
                let is_back = shape.measure == Measure::Back(*offset);
                (if is_back { &mut others } else { &mut bounded })
                    .insert(Quantity::Field(*offset), value);
                continue;
            };
            let Instance { root, measure, .. } =
                &children.iter().find(|it| it.offset == *offset)?.instance;
            link.is_nullable |= !self.path.holds(&Fact::Ge(root - 1));
            let kind = self.shape(link.shape).measure;
            if matches!(kind, Measure::Back(_)) && !is_null(self.path, root) {
                link.up = match (&link.up, block.pointer().gap(measure)) {
                    (Up::Unknown, Some(shift)) => Up::At(shift),
                    (Up::At(shift), _)
                        if self.path.holds(&equal(&(block.pointer() + shift), measure)) =>
                    {
                        link.up.clone()
                    }
                    _ => Up::Elsewhere,
                };
            }
            let is_bounded = match kind {
                Measure::None => false,
                Measure::Size => true,
                Measure::Depth => link.shape != id,
                Measure::Back(_) => link.up == Up::Elsewhere,
            };
            others.insert(Quantity::Field(*offset), root.clone());
            (if is_bounded {
                &mut bounded
            } else {
                &mut others
            })
            .insert(Quantity::Measure(*offset), measure.clone());
        }
        let zero = shape
            .is_terminated
            .then(|| self.terminator(block))
            .flatten();
        shape.is_terminated = zero.is_some();
        bounded.extend(zero.map(|address| (Quantity::Terminator, address - &block.start)));
        absorb(self.path, &mut shape, &bounded);
        self.path.shapes.borrow_mut().put_shape(id, shape);
        bounded.extend(others);
        Some(bounded)
    }

    fn terminator(&mut self, block: &Block) -> Option<Term> {
        let notes = self.path.object(block.object).notes.iter();
        let mut marks =
            notes.filter(|it| it.is_addressable() && self.path.context.precision.strings);
        let variable = marks.next()?.clone();
        let zeros = strings::terminators_ahead(self.path, block.object, &variable, &variable.from);
        strings::furthest(self.path, zeros.into_iter().map(|zero| zero.address))
    }

    fn finish(
        &mut self,
        block: &Block,
        id: ShapeId,
        children: Vec<Child>,
        depth: Term,
    ) -> Option<Closed> {
        let values = self.weaken(block, id, &children)?;
        let shapes = self.path.shapes.borrow();
        let whole = Instance {
            shape: id,
            root: block.pointer(),
            measure: match shapes.shape(id).measure {
                Measure::None | Measure::Depth => depth,
                Measure::Size => block.end.clone(),
                Measure::Back(offset) => values.get(&Quantity::Field(offset))?.clone(),
            },
        };
        let mut arguments = whole.arguments();
        for (quantity, factor) in shapes.shape(id).locals(shapes.shapes()) {
            arguments.push(values.get(&quantity)?.divide(&factor.into())?);
        }
        drop(shapes);
        let (mut takes, mut hole) = (vec![block.object, block.right], None);
        for (position, child) in children.into_iter().enumerate() {
            match child.closed {
                Closed::Whole(slot, _) => takes.push(slot),
                _ => hole = Some((position, child)),
            }
        }
        let Some((position, child)) = hole else {
            let slot = make(
                self.path,
                Use::Fold(Role::Shape(id), false),
                arguments,
                &takes,
            )?;
            return Some(Closed::Whole(slot, whole));
        };
        let slot = make(self.path, Use::FoldAround(id, position), arguments, &takes)?;
        let wand = Wand {
            slot,
            whole,
            hole: child.instance,
        };
        Some(Closed::Around(match child.closed {
            Closed::Around(inner) => self.nest(wand, inner),
            _ => wand,
        }))
    }
}
