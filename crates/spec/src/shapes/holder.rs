//! Fields that own something or are empty, in an object that is not folded itself.

use crashproof_binary::HIGHEST_ADDRESS;
use crashproof_logic::{Fact, Int, Resource, Term, Var, between, equal};

use super::role::{QueueId, Role, ShapeId};
use super::shape::{Measure, case};
use crate::predicate::{Definition, without};

/// A word in every object of one size.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub size: Int,
    pub offset: Int,
}

/// A list with a second pointer, to its null link, as in `sys/queue.h`. While the list is empty, that
/// link is the first pointer itself, whose address is the queue's *head*.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Queue {
    pub head: Member,
    /// From the head to the second pointer.
    pub distance: Int,
    pub shape: ShapeId,
    /// From the pointer to a node to its link.
    pub link: u32,
}

fn v(number: u32) -> Term {
    Term::var(Var(number))
}

/// The measure of a queue's first node.
pub fn measure_at_head(measure: Measure, head: &Term) -> Term {
    match measure {
        Measure::Back(_) => head.clone(),
        _ => Term::ZERO,
    }
}

impl Queue {
    /// Of the head and the two pointers. The locals are the first node, the last, and whether they differ.
    pub(super) fn definition(&self, id: QueueId) -> Definition {
        let (first, last) = (v(4) * 16, v(5) * 16);
        let ends = vec![
            equal(&v(2), &first),
            equal(&v(3), &(&last + i128::from(self.link))),
        ];
        let [low, high] = [&first, &last].map(|it| between(1, it, HIGHEST_ADDRESS - 1));
        let nodes = Resource::Predicate(Role::Nodes(id).row(), vec![v(1), first, last, v(6)]);
        Definition {
            name: None,
            parameters: 3,
            guard: Fact::Eq(v(2)),
            if_so: case(0, vec![equal(&v(3), &v(1))], Vec::new()),
            if_not: case(3, [ends, low, high].concat(), vec![nodes]),
        }
    }

    /// Of the head and those locals. The last node is apart, since the program appends there.
    pub(super) fn nodes(&self, measure: Measure) -> Definition {
        let row = Role::Shape(self.shape).row();
        let whole = [v(2), measure_at_head(measure, &v(1))];
        let last = [v(3), measure_at_head(measure, &v(5))];
        let only = Resource::Predicate(row, whole.to_vec());
        let several = vec![
            without((row, &whole), (row, &last)),
            Resource::Predicate(row, last.to_vec()),
        ];
        Definition {
            name: None,
            parameters: 4,
            guard: Fact::Eq(v(4)),
            if_so: case(0, vec![equal(&v(2), &v(3))], vec![only]),
            if_not: case(1, between(0, &v(5), 2 * HIGHEST_ADDRESS - 1), several),
        }
    }
}
