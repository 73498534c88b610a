//! Packs a queue into one predicate, whatever its length, and unpacks it when its head is accessed.

use crashproof_binary::View;
use crashproof_logic::{Fact, Reshape, Resource, Slot, Term, value_at};
use crashproof_spec::shapes::{Queue, QueueId, Role, Use, measure_at_head};

use super::fields::word_at;
use super::fold::{Closed, Folder};
use super::heap::{apply, is_null, make};
use crate::state::{Cell, Location, Path, Split, anchor};
use crate::theories::theory::Write;
use crate::theories::values;

/// A queue in an object of a path.
pub struct Head {
    pub id: QueueId,
    pub queue: Queue,
    pub object: Slot,
    pub address: Term,
}

impl Head {
    /// The addresses of its two pointers.
    pub fn cells(&self) -> [Term; 2] {
        [self.address.clone(), &self.address + &self.queue.distance]
    }

    /// The slot and the arguments of its predicate of that role.
    fn held(&self, path: &Path, role: Role) -> Option<(Slot, Vec<Term>)> {
        (path.state.memory.iter()).find_map(|(slot, resource)| match resource {
            Resource::Predicate(id, arguments)
                if Role::of(*id) == Some(role) && arguments[0] == self.address =>
            {
                Some((*slot, arguments.clone()))
            }
            _ => None,
        })
    }

    pub fn packed(&self, path: &Path) -> Option<Slot> {
        Some(self.held(path, Role::Queue(self.id))?.0)
    }

    /// Spells its two pointers as the structure that is unpacked has them.
    fn respell(&self, path: &mut Path, pointers: [Term; 2]) -> Option<()> {
        for (address, pointer) in self.cells().into_iter().zip(pointers) {
            values::note_value(path, self.object, &address, View::unsigned(64))?;
            let object = path.object(self.object);
            let is_it = |index: &usize| {
                value_at(object, *index).is_some_and(|it| it.0.from == address && it.2 == 8)
            };
            let index = (0..object.notes.len()).find(is_it)?;
            path.reshape(Reshape::Rewrap(index, pointer, Term::ZERO), self.object);
        }
        Some(())
    }
}

pub fn heads_in(path: &Path, slot: Slot) -> Vec<Head> {
    let (shapes, object) = (path.shapes.borrow(), path.object(slot));
    let is_in = |(_, it): &(QueueId, &Queue)| {
        object.start.gap(&object.stop).as_ref() == Some(&it.head.size)
    };
    let head = |(id, queue): (QueueId, &Queue)| Head {
        id,
        queue: queue.clone(),
        object: slot,
        address: &object.start + &queue.head.offset,
    };
    shapes.queues().filter(is_in).map(head).collect()
}

/// The places that hold the second pointer of a packed queue. It may be into any node or to the head,
/// so a join must take it for a number.
pub fn ends_of_queues(path: &Path) -> Vec<Location> {
    let mut ends = Vec::new();
    for (slot, resource) in &path.state.memory {
        if let Resource::Predicate(id, arguments) = resource
            && let Some(Role::Queue(id)) = Role::of(*id)
            && let Some((object, offset)) = anchor(&path.state.memory, &arguments[0])
        {
            let cell = Cell {
                slot: object,
                offset: offset + &path.shapes.borrow().queue(id).distance,
                size: 8,
            };
            ends.extend([Location::Cell(cell), Location::Argument(*slot, 2)]);
        }
    }
    ends
}

/// Changes nothing unless the whole queue is packed. `pinned` is what the program reaches otherwise.
pub fn pack(path: &mut Path, head: &Head, pinned: &[Term]) -> Option<()> {
    let [first, end] = head.cells().map(|it| word_at(path, head.object, &it));
    let own = vec![head.address.clone(), first?, end?];
    match head.held(path, Role::Queue(head.id)) {
        Some((_, arguments)) if arguments == own => return Some(()),
        Some((stale, _)) => path.forget_resource(stale),
        None => {}
    }
    if is_null(path, &own[1]) {
        return make(path, Use::Fold(Role::Queue(head.id), true), own, &[]).map(drop);
    }
    let (first, last) = (own[1].clone(), &own[2] - i128::from(head.queue.link));
    let mut trial = path.clone();
    let (nodes, differ) = pack_nodes(&mut trial, head, [&first, &last], pinned)?;
    let locals = [first.divide(&16.into())?, last.divide(&16.into())?, differ];
    let fold = Use::Fold(Role::Queue(head.id), false);
    make(&mut trial, fold, [own, locals.into()].concat(), &[nodes])?;
    *path = trial;
    Some(())
}

fn pack_nodes(
    path: &mut Path,
    head: &Head,
    [first, last]: [&Term; 2],
    pinned: &[Term],
) -> Option<(Slot, Term)> {
    let (shape, is_single) = (head.queue.shape, first == last);
    let mut measure = measure_at_head(path.shapes.borrow().shape(shape).measure, &head.address);
    let differ = Term::constant(u8::from(!is_single));
    let mut arguments = [&head.address, first, last, &differ]
        .map(Term::clone)
        .to_vec();
    let mut takes = Vec::new();
    if !is_single {
        let mut folder = Folder::new(path, [pinned, std::slice::from_ref(last)].concat());
        let Closed::Around(wand) = folder.close(first, shape, Some(&measure)).ok()? else {
            return None;
        };
        measure = wand.hole.measure;
        arguments.push(measure.clone());
        takes.push(wand.slot);
    }
    let mut folder = Folder::new(path, pinned.to_vec());
    let Closed::Whole(slot, _) = folder.close(last, shape, Some(&measure)).ok()? else {
        return None;
    };
    takes.push(slot);
    let fold = Use::Fold(Role::Nodes(head.id), is_single);
    Some((make(path, fold, arguments, &takes)?, differ))
}

/// Whether a number is zero. If that is open, each answer is a case.
fn is_zero(path: &Path, number: &Term) -> Result<bool, Split> {
    match is_null(path, number) {
        false if !path.holds(&Fact::Ne(number.clone())) => Err(Split(Fact::Eq(number.clone()))),
        answer => Ok(answer),
    }
}

/// Unpacks the queue to which these bytes belong.
pub fn unpack(path: &mut Path, bytes: &Write) -> Result<(), Split> {
    let mut heads = heads_in(path, bytes.slot).into_iter();
    let Some(head) = heads.find(|it| it.cells().contains(&bytes.first)) else {
        return Ok(());
    };
    if let Some((slot, arguments)) = head.held(path, Role::Queue(head.id)) {
        let is_empty = is_zero(path, &arguments[1])?;
        let unfold = Use::Unfold(Role::Queue(head.id), is_empty);
        if apply(path, unfold, arguments, &[slot]).is_some() && is_empty {
            head.respell(path, [Term::ZERO, head.address.clone()]);
        }
    }
    if let Some((slot, arguments)) = head.held(path, Role::Nodes(head.id)) {
        let is_single = is_zero(path, &arguments[3])?;
        let last = &arguments[if is_single { 1 } else { 2 }];
        let pointers = [arguments[1].clone(), last + i128::from(head.queue.link)];
        let unfold = Use::Unfold(Role::Nodes(head.id), is_single);
        if apply(path, unfold, arguments, &[slot]).is_some() {
            head.respell(path, pointers);
        }
    }
    Ok(())
}
