//! One path through the program: the checker's own symbolic state, a solver that knows the same
//! facts, and the steps taken so far.
//!
//! The state changes only by steps that the checker's mirror has planned, with their needs proved
//! on the spot. So what inference believes is what the kernel will believe. A need that cannot be
//! proved becomes a [`Gap`], and is assumed, so that one fault is reported once.

mod access;
mod arrays;
mod bit_test;
mod bitwise;
mod blocks;
mod debts;
mod division;
mod explain;
mod instruction;
mod integers;
mod leading;
mod locate;
mod observe;
mod operators;
mod predicates;
mod products;
mod quantified;
mod scene;
mod services;
mod stack;
mod strings;
mod trace;
mod wraps;

use std::rc::Rc;

use crashproof_arith::{Bound, Solver};
use crashproof_binary::{DebugInfo, Program, Register};
use crashproof_hints::Hints;
use crashproof_logic::{
    Fact, FactId, Int, Law, Plan, Proof, Reshape, Slot, State, Step, Term, Var, plan_step,
};

use crate::modes::Site;
use crate::modular::Signatures;
pub(crate) use arrays::as_array;
use debts::Debt;
pub(crate) use explain::{Gap, STACK, gap};
pub(crate) use instruction::Progress;
pub(crate) use locate::anchor;
pub(crate) use predicates::{ASSERTED, Unmet};
use quantified::Beyond;
pub(crate) use scene::{Birth, Births, Scene};
pub(crate) use strings::{bytes, runs};
pub(crate) use trace::{Guard, Trace};

/// What all paths share.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub program: &'a Program,
    pub debug: &'a DebugInfo,
    pub hints: &'a Hints,
    pub signatures: &'a Signatures,
    /// Whether to reason about terminators, which costs time.
    pub strings: bool,
    /// Whether joins look for orders that are strict except in one corner.
    pub corners: bool,
    /// Whether to reason as hints need. Those of the library ask for it once a path comes to them.
    pub is_hinted: bool,
    /// Whether loops soon stop looking for further relations, which hints can supply.
    pub is_hasty: bool,
}

impl<'a> Subject<'a> {
    pub fn new(
        program: &'a Program,
        debug: &'a DebugInfo,
        hints: &'a Hints,
        signatures: &'a Signatures,
    ) -> Self {
        Self {
            program,
            debug,
            hints,
            signatures,
            strings: false,
            corners: false,
            is_hinted: hints
                .functions
                .values()
                .any(|guidance| !guidance.is_optional),
            is_hasty: false,
        }
    }
}

/// Provable bounds on a term.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Range {
    pub low: Option<Int>,
    pub high: Option<Int>,
}

impl Range {
    pub fn both(&self) -> Option<(&Int, &Int)> {
        self.low.as_ref().zip(self.high.as_ref())
    }

    pub fn single(&self) -> Option<&Int> {
        self.both().filter(|(low, high)| low >= high).map(|b| b.0)
    }
}

/// Why a step was not taken.
pub(crate) enum Refusal {
    Unproved(Fact),
    Misapplied,
}

/// The instruction can be understood only in each case of this fact.
pub(crate) struct Split(pub Fact);

#[derive(Clone)]
pub(crate) struct Path<'a> {
    pub subject: Subject<'a>,
    pub state: State,
    pub solver: Solver,
    pub trace: Trace<'a>,
    /// The gaps of the current instruction.
    pub gaps: Vec<Gap>,
    /// The last byte whose check was left open.
    stray_byte: Option<Term>,
    /// How often instructions have split the path since its last label.
    splits: u32,
    /// Dividend, divisor and variable of each named quotient.
    quotients: Rc<Vec<(Term, Int, Var)>>,
    products: Rc<Vec<products::Product>>,
    /// Cases to split off before the next instruction, because each contradicts what is known.
    absurd_cases: Vec<Fact>,
    /// For some variables, in ascending order, the parameters from which they derive.
    lineage: Rc<Vec<(Var, Vec<Var>)>>,
    /// The values that varied at the labels on this path.
    pub joined: Rc<Vec<(Term, Site)>>,
    pub beyond: Beyond,
    /// The slots that a fold in progress has gathered.
    spoken_for: Vec<Slot>,
    births: Option<Rc<Births>>,
    /// What the last branch with two possible sides has taught, until the next label.
    pub last_test: Option<Fact>,
    /// The address of the last jump that was no return, until the next label.
    pub last_jump: u64,
}

impl<'a> Path<'a> {
    /// Its first steps make the automatic lemmas known.
    pub fn start(subject: Subject<'a>) -> Option<Self> {
        let mut path = Self {
            subject,
            state: State::initial(subject.program)?,
            solver: Solver::new(),
            trace: Trace::default(),
            gaps: Vec::new(),
            stray_byte: None,
            splits: 0,
            quotients: Rc::default(),
            products: Rc::default(),
            absurd_cases: Vec::new(),
            lineage: Rc::default(),
            joined: Rc::default(),
            beyond: Beyond::default(),
            spoken_for: Vec::new(),
            births: None,
            last_test: None,
            last_jump: 0,
        };
        path.catch_up();
        for position in subject.hints.theory.automatic() {
            path.attempt(Step::UseLemma(position, Vec::new(), Vec::new(), Vec::new()))
                .ok()?;
        }
        Some(path)
    }

    /// The path that goes on in `state`, which knows at least what this one knows.
    pub fn continued(&self, state: State) -> Self {
        let mut path = Self {
            subject: self.subject,
            state,
            solver: self.solver.clone(),
            trace: Trace::default(),
            gaps: Vec::new(),
            stray_byte: self.stray_byte.clone(),
            splits: self.splits,
            quotients: Rc::clone(&self.quotients),
            products: Rc::clone(&self.products),
            absurd_cases: self.absurd_cases.clone(),
            lineage: Rc::clone(&self.lineage),
            joined: Rc::clone(&self.joined),
            beyond: self.beyond.clone(),
            spoken_for: Vec::new(),
            births: self.births.clone(),
            last_test: self.last_test.clone(),
            last_jump: self.last_jump,
        };
        path.catch_up();
        path
    }

    /// The path at the start of a label, whose parameters derive from `sources`.
    pub fn entered(&self, state: State, sources: &[Vec<Var>]) -> Self {
        let mut path = self.continued(state);
        (path.splits, path.last_test, path.last_jump) = (0, None, 0);
        let pc = path.state.address().unwrap_or_default();
        path.note_births(self.state.next_var, Birth::Label, pc);
        for (sources, index) in sources.iter().zip(0..) {
            let parameter = self.state.next_var.advance(index);
            path.derive(parameter, [sources, &[parameter][..]].concat());
        }
        path
    }

    fn catch_up(&mut self) {
        for (id, fact) in self.state.known.since(self.solver.next_fact()) {
            self.solver.assume(id, fact);
            if self.subject.is_hinted {
                self.beyond.learn(id, fact);
            }
        }
    }

    /// For the log.
    fn dump(&self) -> Vec<String> {
        let facts = self.state.known.iter().map(|(_, fact)| fact.to_string());
        let memory = self.state.memory.iter().map(|held| format!("{held:?}"));
        facts.chain(memory).collect()
    }

    pub fn register(&self, register: Register) -> Option<&Term> {
        self.state.regs.get(register)
    }

    pub fn range(&self, term: &Term) -> Range {
        Range {
            low: self.greatest(&-term).map(|bound| -bound),
            high: self.greatest(term),
        }
    }

    pub fn greatest(&self, term: &Term) -> Option<Int> {
        if let Some(value) = term.as_constant() {
            return Some(value.clone());
        }
        match self.solver.maximum(term) {
            Bound::Finite(value) => Some(value),
            Bound::Unbounded => None,
            // Anything is provable here.
            Bound::Infeasible => Some(Int::ZERO),
        }
    }

    /// A wider [`Self::range`], which is much quicker to find.
    fn rough_range(&self, term: &Term) -> Range {
        let (low, high) = self.solver.interval(term);
        Range { low, high }
    }

    pub fn has_one_value(&self, term: &Term) -> bool {
        self.range(term).single().is_some()
    }

    pub fn holds(&self, fact: &Fact) -> bool {
        fact.evident() || self.prove(fact).is_some()
    }

    pub fn prove(&self, goal: &Fact) -> Option<Proof> {
        if goal.opposite().is_some() {
            return self.solver.prove(goal).map(Proof::Refute);
        }
        let follows = |(id, known): (FactId, &Fact)| {
            let equalities = known.congruent(goal)?;
            let open = equalities.iter().filter(|equality| !equality.evident());
            let proofs = open.map(|equality| self.solver.prove(equality));
            Some(Proof::Known(id, proofs.collect::<Option<_>>()?))
        };
        let known = &self.state.known;
        let exact = known.iter().rev().find(|(_, fact)| *fact == goal);
        exact
            .into_iter()
            .chain(known.iter().rev())
            .find_map(follows)
    }

    /// Proofs of the goals that are not evident, or the first goal that has none.
    pub fn prove_all(&self, goals: &[Fact]) -> Result<Vec<Proof>, Fact> {
        let open = goals.iter().filter(|goal| !goal.evident());
        open.map(|goal| self.prove(goal).ok_or_else(|| goal.clone()))
            .collect()
    }

    fn plan(&self, step: &Step) -> Option<Plan> {
        let Subject { program, hints, .. } = self.subject;
        plan_step(program, hints.theory.extension(), &self.state, step).ok()
    }

    /// Proves what a step needs from more than arithmetic, if it can. Gives whether it did.
    fn establish_needs(&mut self, step: &Step) -> bool {
        let plan = self.subject.is_hinted.then(|| self.plan(step)).flatten();
        plan.is_some_and(|plan| plan.effect.needs.iter().all(|need| self.establish(need)))
    }

    /// Takes a step if all that it needs is provable, and changes nothing otherwise.
    pub fn attempt(&mut self, step: Step) -> Result<(), Refusal> {
        let plan = self.plan(&step).ok_or(Refusal::Misapplied)?;
        let proofs = self
            .prove_all(&plan.effect.needs)
            .map_err(Refusal::Unproved)?;
        self.apply(step, plan, proofs)
    }

    fn apply(&mut self, step: Step, plan: Plan, proofs: Vec<Proof>) -> Result<(), Refusal> {
        self.state.apply(plan).map_err(|_| Refusal::Misapplied)?;
        self.catch_up();
        self.trace.steps.push((step, proofs));
        Ok(())
    }

    /// Takes a step that the program forces on us. If a need is not provable, records the gap that
    /// `explain` makes of it and goes on as though it held. Gives whether the path can go on.
    fn insist(&mut self, step: Step, explain: impl Fn(&Self, Option<&Fact>) -> Gap) -> bool {
        let mut result = self.attempt(step.clone());
        while let Err(Refusal::Unproved(goal)) = &result
            && !self.beyond.is_empty()
            && !self.holds(goal)
        {
            self.trace.is_doubtful |= !self.beyond.is_about_call(goal);
            let gap = explain(self, Some(goal));
            if self.demand(goal, || gap).is_err() {
                return false;
            }
            result = self.attempt(step.clone());
        }
        let goal = match result {
            Ok(()) => return true,
            Err(Refusal::Unproved(goal)) => Some(goal),
            Err(Refusal::Misapplied) => None,
        };
        tracing::trace!(?step, goal = ?goal.as_ref().map(Fact::to_string), "refused in {:#?}", self.dump());
        let gap = explain(self, goal.as_ref()).seen_on(self, goal.as_ref());
        self.gaps.push(gap);
        let Some(plan) = self.plan(&step) else {
            return false;
        };
        self.state.known.learn_all(plan.effect.needs.clone());
        self.catch_up();
        self.solver.refute().is_none() && self.apply(step, plan, Vec::new()).is_ok()
    }

    /// Uses a law if it applies.
    pub fn law(&mut self, law: Law) -> bool {
        self.attempt(Step::UseLaw(law)).is_ok()
    }

    /// Uses a law that names a value, which derives from `inputs`.
    fn name(&mut self, law: Law, inputs: &[&Term]) -> Option<Term> {
        let var = self.state.next_var;
        self.law(law).then(|| {
            let sources = inputs.iter().flat_map(|term| self.sources(term)).collect();
            self.derive(var, sources);
            Term::var(var)
        })
    }

    /// Redescribes the object in one slot, if the rule applies.
    pub fn reshape(&mut self, rule: Reshape, slot: Slot) -> bool {
        self.attempt(Step::UseReshape(rule, vec![slot], vec![slot]))
            .is_ok()
    }

    fn derive(&mut self, var: Var, sources: Vec<Var>) {
        if !sources.is_empty() {
            Rc::make_mut(&mut self.lineage).push((var, sources));
        }
    }

    /// The parameters of labels from which a term derives.
    pub fn sources(&self, term: &Term) -> Vec<Var> {
        let entry = |var| self.lineage.binary_search_by_key(&var, |e| e.0).ok();
        let entries = term.vars().filter_map(entry);
        let mut sources: Vec<Var> = entries.flat_map(|i| self.lineage[i].1.clone()).collect();
        sources.sort();
        sources.dedup();
        sources
    }

    /// Where a value was last joined, and what has been added to it since.
    pub fn site_of(&self, value: &Term) -> Option<(&Site, Int)> {
        let shifted = self
            .joined
            .iter()
            .filter_map(|(term, site)| Some((site, term.gap(value)?)));
        shifted.rev().min_by_key(|(_, shift)| !shift.is_zero())
    }

    /// Notes that the program asks whether `a < b`, or else whether they are equal.
    fn note_comparison(&mut self, a: &Term, b: &Term, is_order: bool) {
        if let Some((distance, pc)) = a.gap(b).zip(self.state.address()) {
            return self.trace.distances.push((pc, distance));
        }
        self.note_guard(a, b);
        for (difference, side) in [(a - b, 0), (b - a, 1)] {
            if let Some((site, shift)) = self.site_of(&difference) {
                let sides = [0, 1].into_iter().filter(|s| !is_order || *s == side);
                let cuts: Vec<_> = sides.map(|side| (site.clone(), -&shift + side)).collect();
                self.trace.cuts.extend(cuts);
            }
        }
    }

    fn note_guard(&mut self, a: &Term, b: &Term) {
        if a.gap(b).is_some() {
            return;
        }
        for (value, limit) in [(a, b), (b, a)] {
            if value.as_constant().is_none() || limit.as_constant().is_none() {
                self.trace.guards.push(Guard {
                    value: value.clone(),
                    sources: self.sources(value),
                    limit: limit.clone(),
                });
            }
        }
    }
}
