//! The lemmas that a certificate may use, and what each says. Mirrors `theories/Library/Claims.v`.

use std::collections::BTreeMap;

use crashproof_binary::View;
use crashproof_logic::{
    DefinitionId, Fact, Int, Lemma, Resource, Term, Var, between, equal, operates, reads,
};

use crate::array::{ITEM, array, yields};
use crate::clause::Numbering;
use crate::formula::Value;
use crate::operator::operator_of;
use crate::predicate::{Definition, without};
use crate::stated::{Condition, Stated};

const GHOST_LENGTH: i128 = 1 << 48;

/// A predicate and its count of parameters.
type Shape = (DefinitionId, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    /// Gives a function its result. That of an operator is the one that the checker's laws give.
    Total(DefinitionId, u32),
    Functional(DefinitionId, u32),
    Select(View),
    Encode(View),
    Decode(View),
    Update,
    Fold(DefinitionId, bool),
    Unfold(DefinitionId, bool),
    FoldAround(DefinitionId, bool, usize),
    AllHole(Shape),
    /// The whole, and the part.
    Fill(Shape, Shape),
    Nest(Shape, Shape, Shape),
    /// A lemma with its digest, and for an automatic one, which of its clauses.
    Stated(u64, Option<usize>),
}

fn variables(first: u32, count: u32) -> Vec<Term> {
    Var(first + 1).fresh_terms(count)
}

fn pure(arity: u32, hypotheses: Vec<Fact>, witnesses: u32, conclusions: Vec<Fact>) -> Lemma {
    Lemma {
        arity,
        hypotheses,
        witnesses,
        conclusions,
        ..Lemma::default()
    }
}

fn spatial(arity: u32, hypotheses: Vec<Fact>, consumes: Vec<Resource>, left: Resource) -> Lemma {
    Lemma {
        arity,
        hypotheses,
        consumes,
        produces: vec![left],
        ..Lemma::default()
    }
}

fn stated_lemma(stated: &Stated) -> Lemma {
    let symbols = stated.symbols();
    let arity = symbols.len() as u32;
    let facts = |condition: &Condition| {
        let clauses = condition.clauses.iter();
        clauses
            .map(|clause| clause.fact(&symbols, variables(0, arity)))
            .collect()
    };
    let resource = |(id, operands): &(DefinitionId, Vec<Value>)| {
        let terms = operands
            .iter()
            .map(|value| Numbering::new(&symbols).term(value));
        Resource::Predicate(*id, terms.map(|term| term.expect("it is a sum")).collect())
    };
    Lemma {
        consumes: stated.needed.holding.iter().map(resource).collect(),
        produces: stated.given.holding.iter().map(resource).collect(),
        ..pure(arity, facts(&stated.needed), 0, facts(&stated.given))
    }
}

/// What a claim says, given the predicates and the stated lemmas.
pub fn statement(
    claim: Claim,
    predicates: &BTreeMap<DefinitionId, Definition>,
    stated: &BTreeMap<u64, Stated>,
) -> Lemma {
    let v = |position: u32| Term::var(Var(position + 1));
    let placed = |first, (id, count): Shape| (id, variables(first, count));
    let hole = |a: &(_, Vec<Term>), b: &(_, Vec<Term>)| without((a.0, &a.1), (b.0, &b.1));
    match claim {
        Claim::Total(id, n) => {
            let result = vec![yields(id, &variables(0, n), &v(n))];
            match operator_of(id) {
                Some(op) => pure(3, vec![operates(op, &v(0), &v(1), &v(2))], 0, result),
                None => pure(n, vec![], 1, result),
            }
        }
        Claim::Functional(id, n) => {
            let both = [0, 1].map(|result| yields(id, &variables(2, n), &v(result)));
            pure(2 + n, both.into(), 0, vec![equal(&v(0), &v(1))])
        }
        Claim::Select(view) | Claim::Encode(view) | Claim::Decode(view) => {
            let item = vec![yields(ITEM, &[array(&v(0), view), v(1)], &v(2))];
            let fits = between(view.lowest(), &v(2), view.lowest() + view.span() - 1);
            let (number, size) = (v(2) + v(3) * view.span(), view.bits / 8);
            let read = vec![reads(size, &v(0), &(v(1) * &Int::from(size)), &number)];
            match claim {
                Claim::Select(_) => pure(2, vec![], 1, [item, fits].concat()),
                Claim::Decode(_) => pure(4, [read, fits].concat(), 0, item),
                _ => pure(
                    3,
                    item,
                    1,
                    [read, between(0, &number, view.span() - 1)].concat(),
                ),
            }
        }
        Claim::Update => {
            let item = |c, k, x| yields(ITEM, &[array(&v(c), View::signed(64)), v(k)], &v(x));
            let inside = |k| between(0, &v(k), GHOST_LENGTH - 1);
            let differ = [(3, 2), (4, 5)].map(|(a, b)| Fact::Ne(v(a) - v(b)));
            let body = [vec![item(0, 3, 4), item(1, 3, 5)], differ.into(), inside(3)].concat();
            let others = Fact::Never(vec![v(0), v(3), v(1)], 3, body);
            let needs = [inside(1), between(i64::MIN, &v(2), i64::MAX)].concat();
            pure(3, needs, 1, vec![item(3, 1, 2), others])
        }
        Claim::Fold(id, so) | Claim::Unfold(id, so) | Claim::FoldAround(id, so, _) => {
            let definition = &predicates[&id];
            let (case, count) = (definition.side(so), definition.parameters);
            let guard = vec![definition.side_guard(so)];
            let facts = Vec::from_iter(case.facts.iter().map(|f| f.0.clone()));
            let mut resources = Vec::from_iter(case.resources.iter().map(|r| r.0.clone()));
            let mut whole = Resource::Predicate(id, variables(0, count));
            if let Claim::Unfold(..) = claim {
                return Lemma {
                    consumes: vec![whole],
                    produces: resources,
                    ..pure(count, guard, case.locals, facts)
                };
            }
            if let Claim::FoldAround(.., position) = claim
                && let Resource::Predicate(part, arguments) = resources.remove(position)
            {
                whole = without((id, &variables(0, count)), (part, &arguments));
            }
            spatial(
                count + case.locals,
                [guard, facts].concat(),
                resources,
                whole,
            )
        }
        Claim::AllHole(p) => spatial(p.1, vec![], vec![], hole(&placed(0, p), &placed(0, p))),
        Claim::Fill(p, q) => {
            let (whole, part) = (placed(0, p), placed(p.1, q));
            let both = vec![hole(&whole, &part), Resource::Predicate(part.0, part.1)];
            spatial(
                p.1 + q.1,
                vec![],
                both,
                Resource::Predicate(whole.0, whole.1),
            )
        }
        Claim::Nest(p, q, r) => {
            let (whole, middle, part) = (placed(0, p), placed(p.1, q), placed(p.1 + q.1, r));
            let both = vec![hole(&whole, &middle), hole(&middle, &part)];
            spatial(p.1 + q.1 + r.1, vec![], both, hole(&whole, &part))
        }
        Claim::Stated(key, None) => stated_lemma(&stated[&key]),
        Claim::Stated(key, Some(index)) => {
            let fact = stated[&key].closed(index).fact(&[], Vec::new());
            pure(0, vec![], 0, vec![fact])
        }
    }
}
