//! Instances of rules. A rule is instantiated where its calls match calls that the path has.

use crashproof_logic::{Ending, Fact, FactId, Script, Term};
use crashproof_spec::{ITEM, array_parts};

use super::lemmas;
use crate::bits;
use crate::state::{Bindings, Call, Path, Rule};

/// Of one rule at one time.
const MOST_MATCHES: usize = 200;

#[derive(Clone)]
enum Closing {
    Arithmetic,
    Contradict(FactId, Vec<Term>),
    /// The two calls have equal operands, and so equal results.
    Congruent(Call, Term),
}

/// Arithmetic facts that never all hold, and why.
#[derive(Clone)]
pub struct Instance {
    pub literals: Vec<Fact>,
    closing: Closing,
}

/// Values for a rule's free variables, and the positions of the calls that suggested them.
pub struct Match {
    pub values: Vec<Term>,
    pub triggers: Vec<usize>,
}

impl Instance {
    pub fn of_disequality(term: &Term) -> Self {
        Self {
            literals: vec![Fact::Eq(term.clone())],
            closing: Closing::Arithmetic,
        }
    }

    pub fn of_congruence(a: &Call, b: &Call) -> Self {
        let equal = a
            .operands
            .iter()
            .zip(&b.operands)
            .map(|(x, y)| Fact::Eq(x - y));
        let all = equal.chain([Fact::Ne(&a.result - &b.result)]);
        Self {
            literals: all.filter(|literal| !literal.evident()).collect(),
            closing: Closing::Congruent(a.clone(), b.result.clone()),
        }
    }

    /// Ends a path on which the literals hold.
    pub fn close(&self, mut path: Path) -> Option<Script> {
        match &self.closing {
            Closing::Arithmetic => {}
            Closing::Contradict(id, values) => {
                let goals = path.state.contradict(*id, values).ok()?;
                let ending = Ending::Contradict(*id, values.clone(), path.prove_all(&goals).ok()?);
                return Some(path.trace.into_script(ending.into()));
            }
            Closing::Congruent(call, other) => lemmas::equate(&mut path, call, other)?,
        }
        lemmas::absurd(path)
    }
}

/// Two spellings of an array are two arrays, whatever a solution says.
pub fn are_comparable(a: &Term, b: &Term) -> bool {
    let is_array =
        |term| array_parts(term).is_some_and(|(contents, _)| contents.as_var().is_some());
    a == b || !is_array(a) && !is_array(b)
}

/// Names the results of its calls. `None` if the instance says nothing.
pub fn instantiate(path: &mut Path, rule: &Rule, free: &[Term]) -> Option<Instance> {
    let mut values = rule.unbound();
    rule.free
        .iter()
        .zip(free)
        .for_each(|(var, value)| values.set(*var, value.clone()));
    let is_refuted = |fact: Fact| fact.opposite().is_none_or(|opposite| opposite.evident());
    if rule
        .literals
        .iter()
        .filter_map(|l| values.fact(l))
        .any(is_refuted)
    {
        return None;
    }
    for (function, operands, result) in &rule.calls {
        let operands: Option<Vec<Term>> = operands.iter().map(|o| values.term(o)).collect();
        values.set(*result, lemmas::call(path, *function, &operands?)?);
    }
    let literals: Option<Vec<Fact>> = rule.literals.iter().map(|l| values.fact(l)).collect();
    let bound = values.0.split_off(rule.fact.terms().len());
    Some(Instance {
        literals: literals?
            .into_iter()
            .filter(|literal| !literal.evident())
            .collect(),
        closing: Closing::Contradict(rule.id, bound.into_iter().collect::<Option<_>>()?),
    })
}

/// The literals of an instance, as far as they need no new call.
pub fn preview(path: &Path, rule: &Rule, free: &[Term]) -> Vec<Fact> {
    let mut values = rule.unbound();
    rule.free
        .iter()
        .zip(free)
        .for_each(|(var, value)| values.set(*var, value.clone()));
    for (function, operands, result) in &rule.calls {
        let operands: Option<Vec<Term>> = operands.iter().map(|o| values.term(o)).collect();
        if let Some(known) =
            operands.and_then(|operands| lemmas::known_call(path, *function, &operands))
        {
            values.set(*result, known);
        }
    }
    rule.literals
        .iter()
        .filter_map(|literal| values.fact(literal))
        .collect()
}

fn unify(
    path: &mut Path,
    rule: &Rule,
    (patterns, actual): (&[Term], &[Term]),
    values: &Bindings,
    are_equal: &dyn Fn(&Term, &Term) -> bool,
) -> Option<Bindings> {
    let mut values = values.clone();
    for (pattern, actual) in patterns.iter().zip(actual) {
        if let Some(known) = values.term(pattern) {
            if !are_comparable(&known, actual) || !are_equal(&known, actual) {
                return None;
            }
            continue;
        }
        let (var, factor, product) = values.isolate(pattern, actual)?;
        let misses = product.with_offset(0).divisible(&factor) && !product.divisible(&factor);
        if !rule.free.contains(&var) || misses {
            return None;
        }
        values.set(var, bits::quotient(path, &product, &factor));
    }
    Some(values)
}

/// The values of a rule with one call, if that matches the call at a position.
pub fn triggered_by(path: &mut Path, rule: &Rule, position: usize) -> Option<Vec<Term>> {
    let (call, (function, patterns, _)) =
        (path.quantified.calls[position].clone(), rule.calls.first()?);
    if call.function != *function {
        return None;
    }
    let values = unify(
        path,
        rule,
        (patterns, &call.operands),
        &rule.unbound(),
        &|a, b| a == b,
    )?;
    rule.free
        .iter()
        .map(|var| values.get(*var).cloned())
        .collect()
}

/// `usable` are the positions of the calls that may trigger it.
pub fn matches(
    path: &mut Path,
    rule: &Rule,
    usable: &[usize],
    are_equal: &dyn Fn(&Term, &Term) -> bool,
) -> Vec<Match> {
    let (mut pending, mut found) = (vec![(rule.unbound(), Vec::new())], Vec::<Match>::new());
    let mut fuel = 16 * MOST_MATCHES;
    while let Some((values, triggers)) = pending
        .pop()
        .filter(|_| found.len() < MOST_MATCHES && fuel > 0)
    {
        fuel -= 1;
        if let Some(values) = rule
            .free
            .iter()
            .map(|var| values.get(*var).cloned())
            .collect()
        {
            found.push(Match { values, triggers });
            continue;
        }
        let mut tried = Vec::new();
        for (function, patterns, _) in &rule.calls {
            let is_open = |var| rule.free.contains(&var) && values.get(var).is_none();
            let array = patterns.first().and_then(|pattern| values.term(pattern));
            let is_wanted = match (*function == ITEM, &rule.newer, &array) {
                // Of a recursive equation, only the first call: the other would unfold it upwards.
                (false, ..) => !tried.contains(function),
                (true, Some(newer), Some(array)) => {
                    array_parts(array).is_some_and(|a| a.0 == *newer)
                }
                (true, _, array) => array.is_some(),
            };
            if !is_wanted || !patterns.iter().flat_map(Term::vars).any(is_open) {
                continue;
            }
            tried.push(*function);
            for &position in usable {
                let call = &path.quantified.calls[position];
                let actual = (call.function == *function).then(|| call.operands.clone());
                let more =
                    actual.and_then(|a| unify(path, rule, (patterns, &a), &values, are_equal));
                pending.extend(more.map(|more| (more, [&triggers[..], &[position]].concat())));
            }
        }
    }
    found
}
