//! The search for a contradiction. It splits cases in solvers of its own, and drops each split
//! that its refutation does not use. Only what is left is then replayed as steps.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use crashproof_arith::{Solution, Solver};
use crashproof_logic::{Ending, Fact, FactId, Law, Refutation, Script, Term};
use crashproof_spec::{ITEM, array_parts};

use super::instance::{self, Instance, are_comparable};
use super::{lemmas, operators, propagate, tables};
use crate::state::{Call, Path, mentions};

const MOST_CASES: u32 = 2500;
const MOST_INSTANCES: usize = 400;
const MOST_EVALUATIONS: usize = 100;
/// An instance brings calls that trigger further instances, so many times over.
pub const GENERATIONS: u32 = 4;
/// On one branch.
const MOST_ROUNDINGS: u32 = 8;

enum Refuted {
    Absurd,
    By(usize),
    /// Where the term is at least 0, and where it is not.
    Split(Term, Box<Refuted>, Box<Refuted>),
}

/// A refutation, and the depths of the cases that it uses.
type Closed = (Refuted, BTreeSet<usize>);

#[derive(Clone)]
pub struct Branch {
    solver: Solver,
    /// The first fact of the path that the solver lacks.
    seen: FactId,
    /// Each term is at least 0, under that number in the solver.
    cases: Vec<(FactId, Term)>,
    roundings: u32,
}

struct Search<'a> {
    path: Path<'a>,
    /// The first fact of the goal.
    goal: FactId,
    instances: Vec<Instance>,
    made: BTreeSet<(FactId, Vec<Term>)>,
    compared: BTreeSet<(usize, usize)>,
    /// Of each call.
    generations: Vec<u32>,
    most_generations: u32,
    fuel: u32,
    /// How many calls have been made for the values of solutions.
    evaluations: usize,
    /// The solution of the latest branch that no instance breaks.
    example: Option<Solution>,
}

/// Why there is no refutation: values that break no rule that was tried, unless the search ran out.
pub type Example = Option<Solution>;

/// `first` gives the first fact and the first call that belong to the goal.
pub fn refute(mut path: Path, first: (FactId, usize)) -> Result<Script, Example> {
    propagate::interpret(&mut path);
    operators::prepare(&mut path, first.0);
    let by_rules = |path| refute_within(path, first, GENERATIONS);
    by_rules(path.clone()).or_else(|example| {
        let row = RefCell::new(None);
        let search = |path| by_rules(path).map_err(|it| row.replace(it)).ok();
        let evaluated = tables::evaluate(&path, first.0, &search);
        evaluated.ok_or_else(|| row.take().or(example))
    })
}

pub fn refute_within(
    path: Path,
    (goal, first_call): (FactId, usize),
    most_generations: u32,
) -> Result<Script, Example> {
    let known = &path.state.known;
    let generation = |(position, call): (usize, &Call)| {
        let is_asked = |var| known.since(goal).any(|(_, fact)| mentions(fact, var));
        // The rows of a table make many cases, and are seldom needed.
        let is_row = call
            .operands
            .iter()
            .skip(1)
            .chain([&call.result])
            .all(|t| t.as_constant().is_some());
        u32::from(position < first_call && !call.result.vars().any(is_asked)) + u32::from(is_row)
    };
    let disequality = |(_, fact): (_, &Fact)| match fact {
        Fact::Ne(term) => Some(Instance::of_disequality(term)),
        _ => None,
    };
    let branch = Branch {
        solver: path.solver.clone(),
        seen: known.next_fact(),
        cases: Vec::new(),
        roundings: 0,
    };
    let mut search = Search {
        goal,
        instances: known.iter().filter_map(disequality).collect(),
        made: BTreeSet::new(),
        compared: BTreeSet::new(),
        generations: path
            .quantified
            .calls
            .iter()
            .enumerate()
            .map(generation)
            .collect(),
        most_generations,
        fuel: MOST_CASES,
        evaluations: 0,
        example: None,
        path,
    };
    let closed = search.close(branch, None);
    if closed.is_none() && most_generations == GENERATIONS {
        tracing::trace!("no refutation of {:#?}", search.path.dump());
    }
    let (cases, instances) = (MOST_CASES - search.fuel, search.instances.len());
    tracing::debug!(cases, instances, is_closed = closed.is_some(), "search");
    let (refuted, _) = closed.ok_or(search.example)?;
    replay(search.path, &refuted, &search.instances).ok_or(None)
}

fn facts_used(refutation: &Refutation, found: &mut BTreeSet<FactId>) {
    match refutation {
        Refutation::Farkas(all) => found.extend(all.iter().map(|(id, _)| *id)),
        Refutation::Cut(all, _, rest) => {
            found.extend(all.iter().map(|(id, _)| *id));
            facts_used(rest, found);
        }
        Refutation::Split(_, a, b) => [a, b].iter().for_each(|side| facts_used(side, found)),
        Refutation::Apart(id, a, b) => {
            found.insert(*id);
            [a, b].iter().for_each(|side| facts_used(side, found));
        }
    }
}

/// Terms that make the literals true if they are at least 0, unless the solution makes one false.
fn broken(literals: &[Fact], solution: &Solution) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    for literal in literals {
        let may_hold = |term: &Term| !solution.ceiling(term).is_negative();
        match literal {
            Fact::Ge(term) => terms.push(Some(term.clone()).filter(may_hold)?),
            Fact::Eq(term) => {
                let both = [term.clone(), -term];
                terms.extend(Some(both).filter(|both| both.iter().all(may_hold))?);
            }
            Fact::Ne(term) => terms.push([term - 1, -term - 1].into_iter().find(may_hold)?),
            Fact::Rel(..) | Fact::Never(..) => return None,
        }
    }
    Some(terms)
}

fn may_be_equal(solution: &Solution, a: &Term, b: &Term) -> bool {
    a == b || broken(&[Fact::Eq(a - b)], solution).is_some()
}

impl Branch {
    fn depth_of(&self, term: &Term) -> Option<usize> {
        self.cases.iter().position(|case| case.1 == *term)
    }

    fn assuming(&self, term: Term) -> Self {
        let (mut branch, id) = (self.clone(), self.solver.next_fact());
        branch.solver.assume(id, &Fact::Ge(term.clone()));
        branch.cases.push((id, term));
        branch
    }
}

impl Search<'_> {
    /// `aim` is an instance whose terms are being assumed one by one.
    fn close(&mut self, mut branch: Branch, mut aim: Option<(usize, Vec<Term>)>) -> Option<Closed> {
        self.fuel = self.fuel.checked_sub(1)?;
        loop {
            for (_, fact) in self.path.state.known.since(branch.seen) {
                branch.solver.assume(branch.solver.next_fact(), fact);
            }
            branch.seen = self.path.state.known.next_fact();
            let Some(solution) = branch.solver.solution() else {
                let mut used = BTreeSet::new();
                facts_used(&branch.solver.refute()?, &mut used);
                let depths =
                    (0..branch.cases.len()).filter(|depth| used.contains(&branch.cases[*depth].0));
                return Some((Refuted::Absurd, depths.collect()));
            };
            if let Some((index, terms)) =
                aim.take().or_else(|| self.most_broken(&branch, &solution))
            {
                let Some(term) = terms.iter().find(|term| branch.depth_of(term).is_none()) else {
                    let depths = terms.iter().filter_map(|term| branch.depth_of(term));
                    return Some((Refuted::By(index), depths.collect()));
                };
                return self.split(&branch, term.clone(), Some((index, terms)));
            }
            let mut generations = 0..self.most_generations;
            if !generations
                .any(|g| self.compare_calls(&solution, g) || self.instantiate(&solution, g))
                && !self.bound_elements(&solution)
                && !self.evaluate(&branch, &solution)
            {
                branch.roundings += 1;
                let term = self
                    .fraction(&branch, &solution)
                    .filter(|_| self.most_generations > 1 && branch.roundings <= MOST_ROUNDINGS);
                let Some(term) = term else {
                    self.example = Some(solution);
                    return None;
                };
                return self.split(&branch, term, None);
            }
        }
    }

    fn split(
        &mut self,
        branch: &Branch,
        term: Term,
        aim: Option<(usize, Vec<Term>)>,
    ) -> Option<Closed> {
        let (mut sides, mut used) = (Vec::new(), BTreeSet::new());
        for (side, aim) in [(term.clone(), aim), (-&term - 1, None)] {
            let (refuted, mut depths) = self.close(branch.assuming(side), aim)?;
            if !depths.remove(&branch.cases.len()) {
                return Some((refuted, depths));
            }
            sides.push(Box::new(refuted));
            used.extend(depths);
        }
        let below = sides.pop()?;
        Some((Refuted::Split(term, sides.pop()?, below), used))
    }

    /// Of the instances that a solution breaks, one that needs the fewest new cases.
    fn most_broken(&self, branch: &Branch, solution: &Solution) -> Option<(usize, Vec<Term>)> {
        let all = self.instances.iter().enumerate();
        let all = all
            .filter_map(|(index, instance)| Some((index, broken(&instance.literals, solution)?)));
        let is_open = |term: &&Term| {
            let least = branch.solver.interval(term).0;
            branch.depth_of(term).is_none() && least.is_none_or(|least| least.is_negative())
        };
        all.min_by_key(|(_, terms)| terms.iter().filter(is_open).count())
    }

    /// Adds that calls with equal operands have equal results, where the solution denies it.
    fn compare_calls(&mut self, solution: &Solution, generation: u32) -> bool {
        let (calls, before) = (Rc::clone(&self.path.quantified.calls), self.instances.len());
        for (i, j) in (0..calls.len()).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let (a, b) = (&calls[i], &calls[j]);
            let operands = || a.operands.iter().zip(&b.operands);
            if a.function == b.function
                && [i, j].iter().all(|call| {
                    self.generations
                        .get(*call)
                        .is_none_or(|g| *g <= generation + 1)
                })
                && [i, j]
                    .iter()
                    .any(|call| self.generations.get(*call).is_none_or(|g| *g <= generation))
                && operands().all(|(x, y)| are_comparable(x, y) && may_be_equal(solution, x, y))
                && broken(&[Fact::Ne(&a.result - &b.result)], solution).is_some()
                && self.compared.insert((i, j))
            {
                self.instances.push(Instance::of_congruence(a, b));
            }
        }
        self.instances.len() > before
    }

    /// Adds the instances that the solution may break, and that calls up to a generation trigger.
    fn instantiate(&mut self, solution: &Solution, generation: u32) -> bool {
        let rules: Vec<_> = self.path.quantified.rules().cloned().collect();
        let before = self.instances.len();
        (self.generations).resize(self.path.quantified.calls.len(), generation);
        let usable =
            (0..self.generations.len()).filter(|call| self.generations[*call] <= generation);
        let usable: Vec<usize> = usable.collect();
        for rule in &rules {
            for found in instance::matches(&mut self.path, rule, &usable, &|a, b| {
                may_be_equal(solution, a, b)
            }) {
                let key = (rule.id, found.values);
                if self.made.len() >= MOST_INSTANCES
                    || self.made.contains(&key)
                    || broken(&instance::preview(&self.path, rule, &key.1), solution).is_none()
                {
                    continue;
                }
                self.instances
                    .extend(instance::instantiate(&mut self.path, rule, &key.1));
                self.made.insert(key);
                // To look back through a store is no step away from the goal.
                let eldest = found
                    .triggers
                    .iter()
                    .map(|call| self.generations[*call])
                    .max();
                let next = eldest.unwrap_or(0) + u32::from(rule.newer.is_none());
                self.generations
                    .resize(self.path.quantified.calls.len(), next);
            }
        }
        self.instances.len() > before
    }

    /// Adds the ranges of the elements to which the solution gives values that their types lack.
    fn bound_elements(&mut self, solution: &Solution) -> bool {
        let before = self.path.state.known.next_fact();
        for call in Rc::clone(&self.path.quantified.calls)
            .iter()
            .filter(|call| call.function == ITEM)
        {
            if let Some((contents, view)) = array_parts(&call.operands[0]) {
                let above = solution.ceiling(&(&call.result - view.lowest()));
                if above.is_negative() || above >= view.span() {
                    lemmas::element(&mut self.path, &contents, view, &call.operands[1]);
                }
            }
        }
        self.path.state.known.next_fact() > before
    }

    /// Adds the true results of the operators to which the solution gives others.
    fn evaluate(&mut self, branch: &Branch, solution: &Solution) -> bool {
        let before = self.path.quantified.calls.len();
        self.generations.resize(before, self.most_generations);
        let has_added = self.most_generations > 1
            && self.evaluations < MOST_EVALUATIONS
            && operators::evaluate(&mut self.path, &branch.solver, solution);
        self.evaluations += self.path.quantified.calls.len() - before;
        self.generations.resize(self.path.quantified.calls.len(), 0);
        has_added
    }

    /// A term that is between -1 and 0 in the solution, and has a bearing on the goal.
    fn fraction(&self, branch: &Branch, solution: &Solution) -> Option<Term> {
        let known = &self.path.state.known;
        let goal = known.since(self.goal).flat_map(|(_, fact)| fact.terms());
        let cases = branch.cases.iter().rev().map(|case| &case.1);
        let near: Vec<_> = cases.chain(goal).flat_map(Term::vars).collect();
        let beside = known
            .iter()
            .rev()
            .filter(|(_, fact)| near.iter().any(|var| mentions(fact, *var)));
        let beside = beside
            .flat_map(|(_, fact)| fact.terms())
            .flat_map(Term::vars);
        let mut all = near.iter().copied().chain(beside).map(Term::var);
        let var = all.find(|var| solution.ceiling(var) != -solution.ceiling(&-var))?;
        Some(&var - solution.ceiling(&var))
    }
}

fn replay(mut path: Path, refuted: &Refuted, instances: &[Instance]) -> Option<Script> {
    let (term, above, below) = match refuted {
        Refuted::Absurd => return lemmas::absurd(path),
        Refuted::By(index) => return instances[*index].close(path),
        Refuted::Split(term, above, below) => (term, above, below),
    };
    let fact = Fact::Ge(term.clone());
    for (other, side, rest) in [
        (below, fact.clone(), above),
        (above, fact.opposite()?, below),
    ] {
        if matches!(**other, Refuted::Absurd) && path.law(Law::Have(side)) {
            return replay(path, rest, instances);
        }
    }
    let (yes, no) = path.state.cases(&fact).ok()?;
    let yes = replay(path.continued(yes), above, instances)?;
    let no = replay(path.continued(no), below, instances)?;
    Some(path.trace.into_script(Ending::Cases(fact, yes, no).into()))
}
