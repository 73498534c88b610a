//! The functions, predicates and lemmas of a file of hints. Mirrors `theories/Library/`.

use std::collections::{BTreeMap, BTreeSet};

use crashproof_binary::View;
use crashproof_logic::{
    DefinitionId, Extension, Fact, Int, Lemma, Relation, Resource, Term, Var, between, equal, reads,
};

use crate::clause::{Clause, Numbering};
use crate::formula::{Symbol, Value};
use crate::{Origin, Span, digest};

/// The function that gives an element of an array.
pub const ITEM: DefinitionId = DefinitionId(1);
/// The predicate of a structure with a hole.
pub const HOLE: DefinitionId = DefinitionId(1);
const TAGS: i128 = 32;
const GHOST_LENGTH: i128 = 1 << 48;

pub fn element_tag(view: View) -> i128 {
    i128::from(view.bits / 8) + if view.signed { 16 } else { 0 }
}

pub fn array(contents: &Term, view: View) -> Term {
    contents * TAGS + element_tag(view)
}

/// The contents and the type of an array, if its spelling shows them.
pub fn array_parts(array: &Term) -> Option<(Term, View)> {
    let tag = array.offset().mod_floor(&TAGS.into()).to_u32()?;
    let (signed, bits) = (tag >= 16, tag % 16 * 8);
    [8, 16, 32, 64].contains(&bits).then_some(())?;
    Some((array.divide(&TAGS.into())?, View { signed, bits }))
}

pub fn yields(function: DefinitionId, operands: &[Term], result: &Term) -> Fact {
    let all = [std::slice::from_ref(result), operands].concat();
    Fact::Rel(Relation::Defined(function), all)
}

/// Its variables are the predicate's parameters, and then its own locals.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub locals: u32,
    pub facts: Vec<(Fact, Origin)>,
    pub resources: Vec<(Resource, Origin)>,
}

#[derive(Clone, Debug)]
pub struct Definition {
    /// Only a recursive predicate has one. The others are unfolded as soon as their guard is decided.
    pub name: Option<String>,
    pub parameters: u32,
    pub guard: Fact,
    pub if_so: Case,
    pub if_not: Case,
}

/// A predicate and its count of parameters.
type Shape = (DefinitionId, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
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

/// A parameter of a function or a lemma. An array is two numbers.
#[derive(Clone, Debug)]
pub(crate) enum Parameter {
    Number(Symbol),
    Array(Symbol, Symbol),
}

#[derive(Debug)]
pub(crate) struct Function {
    /// As a Rocq term.
    pub rocq: String,
    pub takes_array: Vec<bool>,
    /// Of its declaration, if it is the user's.
    pub span: Option<Span>,
}

#[derive(Debug, Default)]
pub(crate) struct Condition {
    pub clauses: Vec<Clause>,
    pub holding: Vec<(DefinitionId, Vec<Value>)>,
}

#[derive(Debug)]
pub(crate) struct Stated {
    pub name: String,
    /// A Rocq tactic.
    pub proof: String,
    pub span: Option<Span>,
    pub is_automatic: bool,
    pub parameters: Vec<Parameter>,
    pub names: BTreeMap<Symbol, String>,
    pub needed: Condition,
    pub given: Condition,
}

#[derive(Default)]
pub struct Theory {
    pub(crate) functions: BTreeMap<DefinitionId, Function>,
    pub(crate) predicates: BTreeMap<DefinitionId, Definition>,
    pub(crate) stated: BTreeMap<u64, Stated>,
    /// Of the library.
    pub(crate) modules: BTreeSet<&'static str>,
    claims: Vec<Claim>,
    positions: BTreeMap<Claim, usize>,
    extension: Extension,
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

pub(crate) fn without(whole: (DefinitionId, &[Term]), part: (DefinitionId, &[Term])) -> Resource {
    let header = [part.0.0, whole.0.0, part.1.len() as u32].map(Term::constant);
    Resource::Predicate(HOLE, [&header[..], part.1, whole.1].concat())
}

impl Definition {
    pub fn side(&self, so: bool) -> &Case {
        if so { &self.if_so } else { &self.if_not }
    }

    pub fn side_guard(&self, so: bool) -> Fact {
        let opposite = self.guard.opposite().filter(|_| !so);
        opposite.unwrap_or(self.guard.clone())
    }

    fn inner_predicates(&self) -> impl Iterator<Item = (bool, usize, DefinitionId)> {
        [true, false].into_iter().flat_map(|so| {
            let resources = self.side(so).resources.iter().enumerate();
            resources.filter_map(move |(position, (resource, _))| match resource {
                Resource::Predicate(id, _) if *id != HOLE => Some((so, position, *id)),
                _ => None,
            })
        })
    }
}

impl Parameter {
    pub fn symbols(all: &[Self]) -> Vec<Symbol> {
        let each = all.iter().flat_map(|parameter| match *parameter {
            Self::Number(symbol) => vec![symbol],
            Self::Array(array, first) => vec![array, first],
        });
        each.collect()
    }
}

impl Stated {
    pub fn symbols(&self) -> Vec<Symbol> {
        Parameter::symbols(&self.parameters)
    }

    /// One clause of an automatic lemma, which binds the parameters too.
    pub fn closed(&self, index: usize) -> Clause {
        let mut clause = self.given.clauses[index].clone();
        let mentioned = clause.symbols();
        let parameters = self.symbols().into_iter().filter(|s| mentioned.contains(s));
        clause.bound.splice(0..0, parameters);
        clause
    }

    fn lemma(&self) -> Lemma {
        let symbols = self.symbols();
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
            consumes: self.needed.holding.iter().map(resource).collect(),
            produces: self.given.holding.iter().map(resource).collect(),
            ..pure(arity, facts(&self.needed), 0, facts(&self.given))
        }
    }
}

impl Theory {
    pub fn extension(&self) -> &Extension {
        &self.extension
    }

    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    pub fn position(&self, claim: Claim) -> Option<usize> {
        self.positions.get(&claim).copied()
    }

    pub fn predicate(&self, id: DefinitionId) -> Option<&Definition> {
        self.predicates.get(&id)
    }

    /// The positions of the lemmas that hold everywhere.
    pub fn automatic(&self) -> impl Iterator<Item = usize> {
        let claims = self.claims.iter().enumerate();
        claims.filter_map(|(index, claim)| {
            matches!(claim, Claim::Stated(_, Some(_))).then_some(index)
        })
    }

    /// Numbers stay the same when other hints change, so that proofs can be kept.
    pub(crate) fn id(name: &str) -> DefinitionId {
        DefinitionId((digest(name) as u32 >> 4) + 2)
    }

    /// The predicate that holds so many ghosts, and says nothing of them.
    pub fn ghosts(count: usize) -> DefinitionId {
        Self::id(&format!("{count} ghosts"))
    }

    pub(crate) fn claim(&mut self, claim: Claim) -> usize {
        self.position(claim).unwrap_or_else(|| {
            self.extension.lemmas.push(self.lemma(claim));
            self.positions.insert(claim, self.claims.len());
            self.claims.push(claim);
            self.claims.len() - 1
        })
    }

    pub(crate) fn add_arrays(&mut self) {
        for signed in [false, true] {
            for view in [8, 16, 32, 64].map(|bits| View { signed, bits }) {
                for claim in [Claim::Select, Claim::Encode, Claim::Decode] {
                    self.claim(claim(view));
                }
            }
        }
        for claim in [
            Claim::Total(ITEM, 2),
            Claim::Functional(ITEM, 2),
            Claim::Update,
        ] {
            self.claim(claim);
        }
    }

    pub(crate) fn add_function(&mut self, id: DefinitionId, function: Function) {
        let arity = function
            .takes_array
            .iter()
            .map(|is| 1 + u32::from(*is))
            .sum();
        self.functions.insert(id, function);
        self.claim(Claim::Total(id, arity));
        self.claim(Claim::Functional(id, arity));
    }

    pub(crate) fn add_predicate(&mut self, id: DefinitionId, definition: Definition) {
        let is_plain = definition.guard.evident();
        self.predicates.insert(id, definition);
        for so in [true, false].into_iter().filter(|so| *so || !is_plain) {
            self.claim(Claim::Fold(id, so));
            self.claim(Claim::Unfold(id, so));
        }
    }

    /// Choices that say the same are one predicate, so that one need not be decided to give another.
    pub(crate) fn add_shared(&mut self, definition: Definition) -> DefinitionId {
        let sides = [true, false].map(|so| {
            let Case {
                facts, resources, ..
            } = definition.side(so);
            (
                Vec::from_iter(facts.iter().map(|f| &f.0)),
                Vec::from_iter(resources.iter().map(|r| &r.0)),
            )
        });
        let id = Self::id(&format!(
            "{} {} {sides:?}",
            definition.parameters, definition.guard
        ));
        if !self.predicates.contains_key(&id) {
            self.add_predicate(id, definition);
        }
        id
    }

    pub(crate) fn add_ghosts(&mut self, count: usize) {
        let definition = Definition {
            name: None,
            parameters: count as u32,
            guard: Fact::Ge(Term::ZERO),
            if_so: Case::default(),
            if_not: Case::default(),
        };
        self.add_predicate(Self::ghosts(count), definition);
    }

    /// Gives the lemma's position, unless it is automatic.
    pub(crate) fn add_stated(&mut self, stated: Stated) -> Option<usize> {
        let (key, count) = (digest(&stated.name), stated.given.clauses.len());
        let is_automatic = stated.is_automatic;
        self.stated.insert(key, stated);
        if !is_automatic {
            return Some(self.claim(Claim::Stated(key, None)));
        }
        (0..count).for_each(|index| _ = self.claim(Claim::Stated(key, Some(index))));
        None
    }

    /// The predicates that some are defined by, and those themselves.
    fn reachable(&self, roots: impl IntoIterator<Item = DefinitionId>) -> BTreeSet<DefinitionId> {
        let (mut pending, mut found) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(id) = pending.pop() {
            if let Some(definition) = self.predicates.get(&id).filter(|_| found.insert(id)) {
                pending.extend(definition.inner_predicates().map(|inner| inner.2));
            }
        }
        found
    }

    /// Adds the lemmas for a structure with a hole that is of its own kind.
    pub(crate) fn add_holes(&mut self, id: DefinitionId) {
        let shape = |id: DefinitionId| (id, self.predicates[&id].parameters);
        let mut family = self.reachable([id]);
        family.retain(|member| self.reachable([*member]).contains(&id));
        let mut claims = vec![Claim::AllHole(shape(id)), Claim::Fill(shape(id), shape(id))];
        for &member in &family {
            for (so, position, inner) in self.predicates[&member].inner_predicates() {
                if family.contains(&inner) {
                    claims.push(Claim::FoldAround(member, so, position));
                    claims.push(Claim::Nest(shape(member), shape(inner), shape(id)));
                }
            }
        }
        claims.push(Claim::Nest(shape(id), shape(id), shape(id)));
        claims.into_iter().for_each(|claim| _ = self.claim(claim));
    }

    /// Changes if one of these predicates does, in anything but its place in the file.
    pub(crate) fn digest(&self, roots: impl IntoIterator<Item = DefinitionId>) -> u64 {
        let lemma = |claim| {
            self.position(claim)
                .map(|index| &self.extension.lemmas[index])
        };
        let each = self.reachable(roots).into_iter();
        let unfolded = each.map(|id| [true, false].map(|so| lemma(Claim::Unfold(id, so))));
        digest(&format!("{:?}", Vec::from_iter(unfolded)))
    }

    fn lemma(&self, claim: Claim) -> Lemma {
        let v = |position: u32| Term::var(Var(position + 1));
        let placed = |first, (id, count): Shape| (id, variables(first, count));
        let hole = |a: &(_, Vec<Term>), b: &(_, Vec<Term>)| without((a.0, &a.1), (b.0, &b.1));
        match claim {
            Claim::Total(id, n) => pure(n, vec![], 1, vec![yields(id, &variables(0, n), &v(n))]),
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
                let definition = &self.predicates[&id];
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
            Claim::Stated(key, None) => self.stated[&key].lemma(),
            Claim::Stated(key, Some(index)) => {
                let fact = self.stated[&key].closed(index).fact(&[], Vec::new());
                pure(0, vec![], 0, vec![fact])
            }
        }
    }
}
