//! From bodies over symbols to definitions over numbered variables.

use std::collections::BTreeSet;

use crashproof_binary::{HIGHEST_ADDRESS, LOWEST_ADDRESS};
use crashproof_logic::{Fact, Note, Object, Resource, Saying, Term, between, le, value_note};
use crashproof_spec::clause::{Clause, MOST_CLAUSES, Numbering, clauses};
use crashproof_spec::formula::{Formula, Symbol, Value};
use crashproof_spec::{
    Assertion, Case, Definition, Ghost, Observation, Origin, Probe, Problem, Span, without,
};

use super::scope::Scope;
use super::values::{Body, Compiled, Instance, Part, Region};

/// No program has data lower.
const FIRST_PAGE: u64 = 4096;

fn no_choice<T>(lowered: Option<T>, origin: Origin) -> Compiled<T> {
    let help = "put the `?:` around the whole part";
    lowered.ok_or(Problem::new(origin.part, "an argument may not hold a choice").help(help))
}

impl Region {
    fn symbols(&self, found: &mut BTreeSet<Symbol>) {
        let fields = self.fields.iter().map(|field| &field.2);
        let values = fields
            .chain(&self.contents)
            .chain([&self.start, &self.size]);
        values.for_each(|value| value.symbols(found));
    }

    /// Its resources, and the ranges of its addresses and fields.
    fn lower(&self, numbering: &mut Numbering) -> Option<(Vec<Resource>, Vec<Fact>)> {
        let (start, size) = (numbering.term(&self.start)?, numbering.term(&self.size)?);
        let stop = &start + &size;
        let least = le(&Term::constant(u8::from(self.is_string)), &size);
        // The loose end survives the rounding of bounds at joins.
        let most = Term::constant(2 * HIGHEST_ADDRESS - 1);
        let mut facts = if self.is_block {
            let lowest = le(&Term::constant(LOWEST_ADDRESS), &start);
            vec![lowest, le(&start, &most), least, le(&size, &most)]
        } else {
            // A bound on the end holds of each slice too, as one on the start would not.
            let lowest = le(&Term::constant(FIRST_PAGE), &start);
            vec![lowest, least, le(&stop, &(most * 2))]
        };
        let mut notes = Vec::new();
        for (offset, view, value) in &self.fields {
            let value = numbering.term(value)?;
            facts.extend(between(
                view.lowest(),
                &value,
                view.lowest() + view.span() - 1,
            ));
            notes.push(value_note(&(&start + offset), view.bits / 8, &value));
        }
        if let Some(contents) = &self.contents {
            let says = Saying::Contents(numbering.term(contents)?, start.clone());
            notes.push(Note::new(&start, &stop, says));
        }
        notes.extend((self.is_string).then(|| value_note(&(&stop - 1), 1, &Term::ZERO)));
        notes.push(Note::new(&start, &stop, Saying::Addressable));
        let mut resources = vec![Resource::Bytes(Object::new(
            &start,
            &stop,
            self.is_writable,
            notes,
        ))];
        resources.extend(self.is_block.then_some(Resource::Block(start, size)));
        Some((resources, facts))
    }
}

pub fn clauses_of(formula: &Formula, span: Span) -> Compiled<Vec<Clause>> {
    let message = format!("this has more than {MOST_CLAUSES} cases");
    clauses(formula).ok_or(Problem::new(span, message).help("write it as several implications"))
}

fn locals(scope: &Scope, body: &Body) -> Vec<Symbol> {
    let owned = body.parts.iter().flat_map(|(part, _)| match part {
        Part::Owns(region) => &scope.regions[*region].locals[..],
        _ => &[],
    });
    body.locals.iter().chain(owned).copied().collect()
}

fn symbols_of_part(scope: &Scope, part: &Part, found: &mut BTreeSet<Symbol>) {
    let mut add = |instance: &Instance| instance.1.iter().for_each(|value| value.symbols(found));
    match part {
        Part::Pure(formula) => formula.symbols(found),
        Part::Owns(region) => scope.regions[*region].symbols(found),
        Part::Instance(instance) => add(instance),
        Part::Without(whole, part) => [whole, part].into_iter().for_each(add),
        Part::Choice(guard, yes, no) => {
            Formula::Compare(guard.clone()).symbols(found);
            found.extend(
                [yes, no]
                    .into_iter()
                    .flat_map(|body| free_symbols(scope, body)),
            );
        }
    }
}

fn free_symbols(scope: &Scope, body: &Body) -> BTreeSet<Symbol> {
    let mut found = BTreeSet::new();
    (body.parts.iter()).for_each(|(part, _)| symbols_of_part(scope, part, &mut found));
    &found - &locals(scope, body).into_iter().collect()
}

pub fn definition(
    scope: &mut Scope,
    name: Option<String>,
    parameters: &[Symbol],
    body: &Body,
) -> Compiled<Definition> {
    let nothing = Body::default();
    let (guard, yes, no) = match (&body.parts[..], &body.locals[..]) {
        ([(Part::Choice(guard, yes, no), origin)], []) => (
            no_choice(Numbering::new(parameters).fact(guard), *origin)?,
            yes,
            no,
        ),
        _ => (Fact::Ge(Term::ZERO), body, &nothing),
    };
    Ok(Definition {
        name,
        parameters: parameters.len() as u32,
        guard,
        if_so: case(scope, parameters, yes)?,
        if_not: case(scope, parameters, no)?,
    })
}

fn case(scope: &mut Scope, parameters: &[Symbol], body: &Body) -> Compiled<Case> {
    let mut numbering = Numbering::new(parameters.iter().chain(&locals(scope, body)));
    let mut case = Case::default();
    for (part, origin) in &body.parts {
        scope.limit_work(origin.part)?;
        let named = numbering.calls.len();
        let (resources, facts) = lower_part(scope, part, *origin, &mut numbering)?;
        let facts = numbering.call_facts().into_iter().skip(named).chain(facts);
        (case.facts).extend(
            facts
                .filter(|fact| !fact.evident())
                .map(|fact| (fact, *origin)),
        );
        (case.resources).extend(resources.into_iter().map(|resource| (resource, *origin)));
    }
    case.locals = (numbering.names.len() - parameters.len()) as u32;
    Ok(case)
}

fn lower_part(
    scope: &mut Scope,
    part: &Part,
    origin: Origin,
    numbering: &mut Numbering,
) -> Compiled<(Vec<Resource>, Vec<Fact>)> {
    let mut terms = |values: &[Value]| -> Compiled<Vec<Term>> {
        no_choice(
            values.iter().map(|value| numbering.term(value)).collect(),
            origin,
        )
    };
    let as_values = |symbols: &[Symbol]| Vec::from_iter(symbols.iter().copied().map(Value::Symbol));
    let resource = match part {
        Part::Owns(region) => return no_choice(scope.regions[*region].lower(numbering), origin),
        Part::Instance((id, arguments)) => Resource::Predicate(*id, terms(arguments)?),
        Part::Without(whole, part) => {
            without((whole.0, &terms(&whole.1)?), (part.0, &terms(&part.1)?))
        }
        Part::Choice(..) => {
            let body = Body {
                locals: Vec::new(),
                parts: vec![(part.clone(), origin)],
            };
            let free = Vec::from_iter(free_symbols(scope, &body));
            let definition = definition(scope, None, &free, &body)?;
            let id = scope.theory.add_shared(definition);
            Resource::Predicate(id, terms(&as_values(&free))?)
        }
        Part::Pure(formula) => {
            let mut facts = Vec::new();
            for clause in clauses_of(formula, origin.part)? {
                let free = Vec::from_iter(clause.symbols());
                let fact = match clause.bound.is_empty() && clause.premises.is_empty() {
                    true => numbering.fact(&clause.conclusion),
                    false => (as_values(&free).iter().map(|v| numbering.term(v)))
                        .collect::<Option<_>>()
                        .map(|arguments| clause.fact(&free, arguments)),
                };
                facts.push(no_choice(fact, origin)?);
            }
            return Ok((Vec::new(), facts));
        }
    };
    Ok((vec![resource], Vec::new()))
}

/// Where a number of the function's entry is kept for later.
pub fn keep(scope: &mut Scope, value: Value) -> usize {
    let kept = &mut scope.activation.kept;
    let known = kept
        .iter()
        .position(|(other, is_fixed)| *is_fixed && *other == value);
    known.unwrap_or_else(|| {
        kept.push((value, true));
        kept.len() - 1
    })
}

/// Observes some symbols, those of the results, and all that they depend on.
pub fn probe(
    scope: &mut Scope,
    mut wanted: BTreeSet<Symbol>,
    results: &[Term],
) -> (Vec<Symbol>, Probe) {
    wanted.extend(results.iter().flat_map(Term::vars));
    let mut observations = Vec::new();
    while let Some(symbol) = wanted.pop_last() {
        let observed = scope.observed(symbol).expect("a free symbol is observed");
        let (span, mut observation) = (observed.span, observed.observation.clone());
        if observed.moment != scope.moment.number {
            observation = Observation::Ghost(Ghost::Local(keep(scope, Value::Symbol(symbol))));
        }
        wanted.extend(terms_of(&mut observation).iter().flat_map(Term::vars));
        observations.insert(0, (symbol, (observation, span)));
    }
    let (symbols, mut observations): (Vec<_>, Vec<_>) = observations.into_iter().unzip();
    let mut numbering = Numbering::new(&symbols);
    let mut renumber = |term: &Term| numbering.term(&Value::of_sum(term)).expect("it is a sum");
    for (observation, _) in &mut observations {
        (terms_of(observation).iter_mut()).for_each(|term| *term = renumber(term));
    }
    let results = results.iter().map(renumber).collect();
    (
        symbols,
        Probe {
            observations,
            results,
        },
    )
}

pub fn close(scope: &mut Scope, body: &Body, results: &[Term], span: Span) -> Compiled<Assertion> {
    let (symbols, probe) = probe(scope, free_symbols(scope, body), results);
    let predicate = scope.fresh_id();
    // An empty part keeps a lone choice from becoming the guard, so that unfolding never splits.
    let mut body = body.clone();
    if let [(Part::Choice(..), origin)] = body.parts[..] {
        body.parts
            .push((Part::Pure(Formula::All(Vec::new())), origin));
    }
    let definition = definition(scope, None, &symbols, &body)?;
    scope.theory.add_predicate(predicate, definition);
    Ok(Assertion {
        predicate,
        probe,
        span,
    })
}

fn terms_of(observation: &mut Observation) -> &mut [Term] {
    match observation {
        Observation::Load(term, _)
        | Observation::Contents(term, _)
        | Observation::Size(term)
        | Observation::Offset(term)
        | Observation::Position(term, _) => std::slice::from_mut(term),
        Observation::Call(_, operands) => operands,
        _ => &mut [],
    }
}
