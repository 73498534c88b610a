//! A path, its facts, and the steps by which it changes.

use std::cell::RefCell;
use std::rc::Rc;

use crashproof_arith::{Bound, Solver};
use crashproof_binary::{Abi, Register, RegisterSet};
use crashproof_logic::{
    Fact, FactId, Int, Law, Object, Plan, Proof, Relation, Reshape, Slot, State, Step, Term, Var,
    lemma_effect, plan_step, take_all,
};
use crashproof_spec::shapes::Shapes;

use super::alarm::{Alarm, Route};
use super::arrays::Array;
use super::awaited::{Awaited, Held};
use super::context::Context;
use super::heuristic::Heuristic;
use super::interval::Interval;
use super::location::Site;
use super::packing::Packing;
use super::premises::{BitState, Premises};
use super::provenance::{Introduction, Provenance};
use super::quantified::QuantifiedFacts;
use super::trace::Trace;

/// Why a step was not taken.
#[derive(Debug)]
pub enum Refusal {
    Unproved(Fact),
    Misapplied,
}

/// The instruction can be understood only in each case of this fact.
pub struct Split(pub Fact);

#[derive(Clone)]
pub struct Path<'a> {
    pub context: Context<'a>,
    pub state: State,
    pub solver: Solver,
    pub quantified: QuantifiedFacts,
    pub bits: BitState,
    /// The arrays that the attempt follows, and the facts about all elements of some.
    pub arrays: Rc<[Array]>,
    pub clauses: Rc<Vec<FactId>>,
    /// The inferred predicates, which all paths of an attempt share.
    pub shapes: Rc<RefCell<Shapes>>,
    /// The words with bit fields, which they share too.
    pub packing: Rc<RefCell<Packing>>,
    /// In the body of a summary, the slots of what its callers have lent. They may still point to it.
    pub borrowed: Rc<Vec<Slot>>,
    /// The bytes that it will read again.
    pub awaited: Vec<Awaited>,
    /// The values that keep it apart from other paths.
    pub held: Vec<Held>,
    /// The last byte that it has read again after a join, and the load that did.
    pub last_reread: Option<(Term, u64)>,
    pub trace: Trace,
    /// The alarms of the current instruction.
    pub alarms: Vec<Alarm>,
    /// The last byte whose check was left open.
    pub stray_byte: Option<Term>,
    /// For some variables, in ascending order, the parameters from which they derive.
    pub lineage: Rc<Vec<(Var, Vec<Var>)>>,
    /// The values that varied at the labels on this path.
    pub joined: Rc<Vec<(Term, Site)>>,
    pub provenance: Option<Rc<Provenance>>,
    /// What the last branch with two possible sides has taught, until the next label.
    pub last_test: Option<Fact>,
    /// The address of the last jump that was no return, until the next label.
    pub last_jump: u64,
    pub route: Route,
}

impl<'a> Path<'a> {
    /// Its first steps make the automatic lemmas known.
    pub fn start(context: Context<'a>) -> Option<Self> {
        let mut path = Self::restored(context, Premises::of(State::initial(context.program)?));
        path.catch_up();
        for position in context.hints.theory.automatic() {
            path.attempt(Step::UseLemma(position, Vec::new(), Vec::new(), Vec::new()))
                .ok()?;
        }
        Some(path)
    }

    /// A path that knows this much, and has no history.
    pub fn restored(context: Context<'a>, premises: Premises) -> Self {
        let Premises {
            state,
            solver,
            quantified,
            bits,
        } = premises;
        Self {
            context,
            state,
            solver,
            quantified,
            bits,
            trace: Trace::default(),
            alarms: Vec::new(),
            stray_byte: None,
            arrays: Rc::default(),
            clauses: Rc::default(),
            shapes: Rc::default(),
            packing: Rc::default(),
            borrowed: Rc::default(),
            awaited: Vec::new(),
            held: Vec::new(),
            last_reread: None,
            lineage: Rc::default(),
            joined: Rc::default(),
            provenance: None,
            last_test: None,
            last_jump: 0,
            route: Route::default(),
        }
    }

    pub fn premises(&self) -> Premises {
        Premises {
            state: self.state.clone(),
            solver: self.solver.clone(),
            quantified: self.quantified.clone(),
            bits: self.bits.clone(),
        }
    }

    /// The path that goes on in `state`, which knows at least what this one knows.
    pub fn continued(&self, state: State) -> Self {
        let mut path = Self {
            context: self.context,
            state,
            solver: self.solver.clone(),
            trace: Trace::default(),
            alarms: Vec::new(),
            stray_byte: self.stray_byte.clone(),
            bits: self.bits.clone(),
            arrays: Rc::clone(&self.arrays),
            clauses: Rc::clone(&self.clauses),
            shapes: Rc::clone(&self.shapes),
            packing: Rc::clone(&self.packing),
            borrowed: Rc::clone(&self.borrowed),
            awaited: self.awaited.clone(),
            held: self.held.clone(),
            last_reread: self.last_reread.clone(),
            lineage: Rc::clone(&self.lineage),
            joined: Rc::clone(&self.joined),
            quantified: self.quantified.clone(),
            provenance: self.provenance.clone(),
            last_test: self.last_test.clone(),
            last_jump: self.last_jump,
            route: Rc::clone(&self.route),
        };
        path.catch_up();
        path
    }

    /// The path at the start of a label, whose parameters derive from `sources`.
    pub fn entered(&self, state: State, sources: &[Vec<Var>]) -> Self {
        let mut path = self.continued(state);
        (path.bits.splits, path.last_test, path.last_jump) = (0, None, 0);
        let pc = path.state.address().unwrap_or_default();
        path.note_provenance(self.state.next_var, Introduction::Label, pc);
        for (sources, index) in sources.iter().zip(0..) {
            let parameter = self.state.next_var.advance(index);
            path.derive(parameter, [sources, &[parameter][..]].concat());
        }
        path
    }

    pub fn catch_up(&mut self) {
        for (id, fact) in self.state.known.since(self.solver.next_fact()) {
            self.solver.assume(id, fact);
            if let Fact::Never(_, _, body) = fact
                && let Some(Fact::Rel(Relation::Reads(_), _)) = body.first()
            {
                Rc::make_mut(&mut self.clauses).push(id);
            } else if self.context.precision.quantifiers {
                self.quantified.learn(id, fact);
            }
        }
    }

    /// For the log.
    pub fn dump(&self) -> Vec<String> {
        let facts = self.state.known.iter().map(|(_, fact)| fact.to_string());
        let memory = self.state.memory.iter().map(|held| format!("{held:?}"));
        facts.chain(memory).collect()
    }

    pub fn uses(&self, heuristic: Heuristic) -> bool {
        self.context.precision.uses(heuristic)
    }

    /// Whether it uses one of the heuristics for formats.
    pub fn refines(&self, heuristic: Heuristic) -> bool {
        self.context.precision.formats && self.uses(heuristic)
    }

    pub fn abi(&self) -> &'static Abi {
        self.context.program.abi()
    }

    pub fn register(&self, register: Register) -> Option<&Term> {
        self.state.regs.get(register)
    }

    pub fn range(&self, term: &Term) -> Interval {
        Interval {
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
    pub fn rough_range(&self, term: &Term) -> Interval {
        let (low, high) = self.solver.interval(term);
        Interval { low, high }
    }

    pub fn has_one_value(&self, term: &Term) -> bool {
        self.range(term).single().is_some()
    }

    /// Whether a number is the address of constant data of the program.
    pub fn is_literal(&self, address: &Int) -> bool {
        let point = Term::constant(address);
        let holds_it = |o: &Object| o.start.at_most(&point) && (&point + 1).at_most(&o.stop);
        self.objects().any(|(_, o)| o.is_constant() && holds_it(o))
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

    pub fn plan(&self, step: &Step) -> Option<Plan> {
        let Context { program, hints, .. } = self.context;
        let given = hints.theory.extension();
        // The lemmas of the inferred predicates follow those of the hints.
        if let Step::UseLemma(index, arguments, takes, puts) = step
            && let Some(index) = index.checked_sub(given.lemmas.len())
        {
            let (shapes, next) = (self.shapes.borrow(), self.state.next_var);
            let (taken, _) = take_all(takes, &self.state.memory)?;
            return Some(Plan {
                effect: lemma_effect(next, shapes.lemmas().nth(index)?, arguments, &taken)?,
                takes: takes.clone(),
                targets: puts.clone(),
                ..Plan::default()
            });
        }
        plan_step(program, given, &self.state, step).ok()
    }

    /// Takes a step if all that it needs is provable, and changes nothing otherwise.
    pub fn attempt(&mut self, step: Step) -> Result<(), Refusal> {
        let plan = self.plan(&step).ok_or(Refusal::Misapplied)?;
        let proofs = self
            .prove_all(&plan.effect.needs)
            .map_err(Refusal::Unproved)?;
        self.apply(step, plan, proofs)
    }

    pub fn apply(&mut self, step: Step, plan: Plan, proofs: Vec<Proof>) -> Result<(), Refusal> {
        self.state.apply(plan).map_err(|_| Refusal::Misapplied)?;
        self.catch_up();
        self.trace.steps.push((step, proofs));
        Ok(())
    }

    /// Uses a law if it applies.
    pub fn law(&mut self, law: Law) -> bool {
        self.attempt(Step::UseLaw(law)).is_ok()
    }

    /// Uses a law that names a value, which derives from `inputs`.
    pub fn name(&mut self, law: Law, inputs: &[&Term]) -> Option<Term> {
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

    /// Gives a variable to each of these registers that has no value.
    pub fn name_registers(&mut self, registers: RegisterSet, signed: bool) {
        for register in registers.iter() {
            if self.register(register).is_none() {
                let _ = self.attempt(Step::NameRegister(register, signed));
            }
        }
    }
}
