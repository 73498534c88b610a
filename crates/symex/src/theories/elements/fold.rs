//! Makes one run of several parts, and proves its clauses from theirs.

use crashproof_logic::{
    Ending, Fact, Int, Law, Note, Relation, Reshape, Saying, Script, Term, Var, equal, le,
};

use super::clause::{Claim, Clause, clauses_of};
use super::parts::{Kind, Part};
use super::read::Element;
use super::samples::{Sample, samples};
use crate::quantifiers;
use crate::state::{Array, Path, anchor};

/// An element of a new run that breaks a clause.
struct Counterexample<'c> {
    array: &'c Array,
    run: &'c Note,
    clause: &'c Clause,
    at: Term,
    /// For each field of the clause, its value and the spans below its bytes.
    found: Vec<Term>,
}

impl Counterexample<'_> {
    /// It lies in an older run, whose clauses rule it out.
    fn refute_by_clauses(&self, mut path: Path, element: Element) -> Option<Script> {
        let slot = self.array.slot();
        for (field, found) in self.clause.fields.iter().zip(self.found.chunks(2)) {
            let spans = &found[1] * i128::from(field.signed);
            let bytes = &found[0] + &spans * field.view().span();
            let run = element.position(&path, self.run)?;
            let observe = Reshape::Observe(run, field.address(&self.at), field.size.into(), bytes);
            path.reshape(observe, slot).then_some(())?;
            if field.signed {
                path.reshape(Reshape::Rewrap(0, found[0].clone(), spans), slot);
            }
        }
        for (id, like) in element.clauses(&path) {
            if like.body == self.clause.body
                && let Some(rest) =
                    element.contradict(path.continued(path.state.clone()), id, &like)
            {
                return Some(path.trace.into_script(rest));
            }
        }
        element.apply_all(&mut path);
        quantifiers::absurd(path)
    }

    /// Its fields are those of a known element, which the clause allows.
    fn refute_by_values(&self, mut path: Path, element: Element) -> Option<Script> {
        let Saying::Contents(contents, origin) = &self.run.says else {
            return None;
        };
        for (field, found) in self.clause.fields.iter().zip(self.found.chunks(2)) {
            let bytes =
                |it: &[Term]| &it[0] + &it[1] * (field.view().span() * i128::from(field.signed));
            let known = element.witness(&mut path, field, self.run)?;
            let place = field.address(&self.at) - origin;
            let reads = Relation::Reads(field.size.into());
            let same = Law::Functional(reads, contents.clone(), place, bytes(found), bytes(&known));
            path.law(same).then_some(())?;
            if field.signed {
                path.law(Law::Have(equal(&found[1], &known[1])));
            }
        }
        quantifiers::absurd(path)
    }

    fn refute_in(&self, path: Path, Part { from, kind, .. }: &Part) -> Option<Script> {
        let (array, at) = (self.array, &self.at);
        match kind {
            _ if path.solver.refute().is_some() => quantifiers::absurd(path),
            Kind::Run(_) => self.refute_by_clauses(path, Element { array, kind, at }),
            Kind::Zeros(_) => self.refute_by_values(path, Element { array, kind, at }),
            Kind::Element(_) => self.refute_by_values(
                path,
                Element {
                    array,
                    kind,
                    at: from,
                },
            ),
        }
    }

    fn refute_in_any(&self, path: Path, parts: &[Part]) -> Option<Script> {
        let (part, later) = match parts {
            [] => return quantifiers::absurd(path),
            [only] => return self.refute_in(path, only),
            [part, later @ ..] => (part, later),
        };
        let room = (&part.until - &self.at).divide(&self.array.stride())?;
        let is_inside = Fact::Ge(room - 1);
        let (inside, above) = path.state.cases(&is_inside).ok()?;
        let inside = self.refute_in(path.continued(inside), part)?;
        let above = self.refute_in_any(path.continued(above), later)?;
        Some((path.trace).into_script(Ending::Cases(is_inside, inside, above).into()))
    }
}

/// Learns a clause about a run that these parts make up.
fn establish(path: &mut Path, (array, run): (&Array, &Note), parts: &[Part], fact: &Fact) -> bool {
    let Some(clause) = &Clause::of(fact) else {
        return false;
    };
    let index = path.state.next_var;
    let counterexample = Counterexample {
        array,
        run,
        clause,
        at: &run.from + Term::var(index) * &array.stride(),
        found: index.advance(1).fresh_terms(2 * clause.fields.len() as u32),
    };
    quantifiers::aside(path, fact, |path| counterexample.refute_in_any(path, parts))
}

/// Gives the contents and the note of the elements up to an address.
fn name(path: &mut Path, array: &Array, until: &Term) -> Option<(Term, Note)> {
    let (slot, contents) = (array.slot(), Term::var(path.state.next_var));
    let naming = Reshape::NameBytes(array.start(path.object(slot)), until.clone());
    (path.reshape(naming, slot)).then(|| (contents, path.object(slot).notes[0].clone()))
}

/// Names the elements up to an address. Of these facts, proves the clauses in which `unnamed` stands for
/// that name. Gives the name.
pub fn fold(
    path: &mut Path,
    (array, parts): (&Array, &[Part]),
    (unnamed, until): (&Term, &Term),
    facts: &[Fact],
) -> Option<Term> {
    let (contents, run) = name(path, array, until)?;
    for clause in facts.iter().filter_map(Clause::of) {
        if clause.arguments[0] == *unnamed {
            let fact =
                clause.with([std::slice::from_ref(&contents), &clause.arguments[1..]].concat());
            if !establish(path, (array, &run), parts, &fact) {
                tracing::trace!(%fact, "not admitted");
                return None;
            }
        }
    }
    // The checker would take the first note of this range for the label's.
    let is_namesake = |it: &Note| (&it.from, &it.until) == (&run.from, &run.until) && *it != run;
    path.forget_values(array.slot(), is_namesake);
    Some(contents)
}

/// The constant bounds of each field, or of its offset in the object into which it points.
fn bounds(array: &Array, samples: &[Sample], index: Var) -> Vec<Claim> {
    let Some(Sample { path, values, .. }) = samples.first() else {
        return Vec::new();
    };
    let mut claims = Vec::new();
    for (number, field) in array.fields.iter().enumerate() {
        let object = anchor(&path.state.memory, &values[number]);
        let start = object.map_or(Term::ZERO, |(slot, _)| path.object(slot).start.clone());
        let view = field.view();
        for (sign, limit) in [(1, view.lowest() + view.span() - 1), (-1, -view.lowest())] {
            let each = |it: &Sample| it.path.greatest(&((&it.values[number] - &start) * sign));
            let all: Option<Vec<Int>> = samples.iter().map(each).collect();
            let most = all.and_then(|it| it.into_iter().max());
            let value = Term::var(index.advance(1 + number as u32)) - &start;
            claims.extend(most.filter(|it| *it < limit).map(|most| Claim {
                index,
                case: None,
                fact: le(&(value * sign), &most.into()),
            }));
        }
    }
    claims
}

/// The sums that may take the place of a clause's own: that, and those which each single element just meets.
fn rests(array: &Array, clause: &Clause, samples: &[Sample], unknown: Var) -> Vec<Term> {
    let met = |sample: &Sample| {
        let value =
            |field| Some(sample.values[array.fields.iter().position(|it| it == field)?].clone());
        let values: Vec<Term> = clause.fields.iter().map(value).collect::<Option<_>>()?;
        let [_, Fact::Ge(slack)] = clause.instance(&sample.index, &values) else {
            return None;
        };
        Some(clause.rest() - slack).filter(|it| it.scoped(unknown))
    };
    let singles = samples.iter().filter(|it| it.is_single());
    let own = [clause.rest().clone()];
    own.into_iter()
        .chain(singles.rev().filter_map(met))
        .collect()
}

/// Makes one run of the first parts, where no label says what should hold of it.
pub fn settle(path: &mut Path, array: &Array, parts: &[Part]) -> Option<()> {
    let (slot, unknown) = (array.slot(), path.state.next_var);
    let samples = samples(path, array, parts);
    let (contents, run) = name(path, array, &parts.last()?.until)?;
    for claim in bounds(array, &samples, path.state.next_var) {
        establish(path, (array, &run), parts, &claim.about(array, &run)?);
    }
    let older = Vec::from_iter(parts.iter().filter_map(|part| match &part.kind {
        Kind::Run(note) => Some(note),
        _ => None,
    }));
    let known = older.first().map(|it| Vec::from_iter(clauses_of(path, it)));
    for (_, clause) in known.unwrap_or_default() {
        let is_bound =
            |(_, it): (_, Clause)| it.body == clause.body && it.rest().as_constant().is_some();
        if clause.rest().as_constant().is_none() || !clauses_of(path, &run).any(is_bound) {
            rests(array, &clause, &samples, unknown)
                .into_iter()
                .any(|rest| {
                    let fact = clause.with(vec![contents.clone(), &run.until - &run.from, rest]);
                    establish(path, (array, &run), parts, &fact)
                });
        }
    }
    path.forget_values(slot, |note| older.contains(&note));
    Some(())
}
