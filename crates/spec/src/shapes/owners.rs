//! Arrays of owned pointers. Mirrors `theories/Library/Owners.v`.

use crashproof_logic::{DefinitionId, Fact, Int, Lemma, Resource, Term, Var, between, le, reads};

use super::role::ShapeId;
use super::shape::case;
use crate::predicate::{Case, Definition};

/// Element `i` is the eight bytes from `stride * i + field` on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub stride: u32,
    pub field: u32,
    /// Of the blocks, once one has been folded.
    pub shape: Option<ShapeId>,
    /// The instruction that begins it.
    pub store: u64,
}

fn v(number: u32) -> Term {
    Term::var(Var(number))
}

impl Array {
    pub fn place(&self, index: &Term) -> Term {
        index * i128::from(self.stride) + i128::from(self.field)
    }

    pub(super) fn definition(&self, id: DefinitionId, element: DefinitionId) -> Definition {
        let pointer = v(5) * 16;
        let read = reads(8, &v(1), &self.place(&v(2)), &pointer);
        let facts = [vec![read], between(0, &v(5), Int::pow2(60) - 1)].concat();
        let resources = vec![
            Resource::Predicate(element, vec![pointer, v(4)]),
            Resource::Predicate(id, vec![v(1), v(2) + 1, v(3), v(4)]),
        ];
        Definition {
            name: None,
            parameters: 4,
            guard: le(&v(3), &v(2)),
            if_so: Case::default(),
            if_not: case(1, facts, resources),
        }
    }
}

/// That two contents never differ in these elements. A counterexample is an index and the two values.
pub fn elements_differ(array: &Array, [old, low, high, new]: [Term; 4]) -> Fact {
    let place = array.place(&v(5));
    let mut body = vec![
        reads(8, &v(1), &place, &v(6)),
        reads(8, &v(4), &place, &v(7)),
        le(&v(2), &v(5)),
        le(&(v(5) + 1), &v(3)),
        Fact::Ne(v(7) - v(6)),
    ];
    body.extend(between(0, &v(6), Int::pow2(64) - 1));
    Fact::Never(vec![old, low, high, new], 3, body)
}

fn run(id: DefinitionId, [contents, low, high]: [u32; 3]) -> Resource {
    Resource::Predicate(id, vec![v(contents), v(low), v(high), v(4)])
}

pub(super) fn split(id: DefinitionId) -> Lemma {
    Lemma {
        arity: 5,
        hypotheses: vec![le(&v(2), &v(5)), le(&v(5), &v(3))],
        consumes: vec![run(id, [1, 2, 3])],
        produces: vec![run(id, [1, 2, 5]), run(id, [1, 5, 3])],
        ..Lemma::default()
    }
}

pub(super) fn join(id: DefinitionId) -> Lemma {
    let mut lemma = split(id);
    std::mem::swap(&mut lemma.consumes, &mut lemma.produces);
    lemma
}

pub(super) fn transfer(id: DefinitionId, array: &Array) -> Lemma {
    Lemma {
        hypotheses: vec![elements_differ(array, [1, 2, 3, 5].map(v))],
        produces: vec![run(id, [5, 2, 3])],
        ..split(id)
    }
}
