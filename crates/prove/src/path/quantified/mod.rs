//! Proofs that need more than arithmetic: from facts about all elements, and about functions.
//!
//! The goal's opposite is assumed on a path aside. A search then takes a solution of the arithmetic
//! facts, finds an instance of a known rule that the solution breaks, and splits cases on it, until
//! no solution is left. What was proved aside becomes a fact of the path itself.

mod instance;
mod rule;
mod search;

use std::rc::Rc;

use crashproof_binary::View;
use crashproof_hints::{Claim, ITEM, array_parts};
use crashproof_logic::{DefinitionId, Ending, Fact, FactId, Law, Relation, Script, Step, Term};

use super::Path;
use rule::Rule;
pub(super) use rule::Values;
pub(super) use search::refute;

/// Of rules in one go: each may settle the premise of another.
const MOST_PROPAGATIONS: usize = 4;

/// A function's result on some operands, as a fact says it.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    function: DefinitionId,
    operands: Vec<Term>,
    result: Term,
}

/// The facts of a path that are not arithmetic.
#[derive(Clone, Default)]
pub(crate) struct Beyond {
    calls: Rc<Vec<Call>>,
    /// Those that bind no variable but the results of their calls, and the others.
    ground: Rc<Vec<Rc<Rule>>>,
    universal: Rc<Vec<Rc<Rule>>>,
    /// The contents that some fact reads, and as what.
    arrays: Rc<Vec<(Term, View)>>,
}

impl Beyond {
    pub fn learn(&mut self, id: FactId, fact: &Fact) {
        match fact {
            Fact::Rel(Relation::Defined(function), terms) => {
                let (function, result, operands) =
                    (*function, terms[0].clone(), terms[1..].to_vec());
                operands.iter().for_each(|operand| self.note_array(operand));
                Rc::make_mut(&mut self.calls).push(Call {
                    function,
                    operands,
                    result,
                });
            }
            Fact::Never(..) if !self.rules().any(|rule| rule.fact == *fact) => {
                let rule = Rule::of(id, fact);
                rule.operands()
                    .for_each(|operand| self.note_array(&operand));
                let all = if rule.free.is_empty() {
                    &mut self.ground
                } else {
                    &mut self.universal
                };
                Rc::make_mut(all).push(Rc::new(rule));
            }
            _ => {}
        }
    }

    fn note_array(&mut self, term: &Term) {
        let array = array_parts(term).filter(|(contents, _)| contents.as_var().is_some());
        if let Some(array) = array.filter(|array| !self.arrays.contains(array)) {
            Rc::make_mut(&mut self.arrays).push(array);
        }
    }

    fn rules(&self) -> impl Iterator<Item = &Rc<Rule>> {
        self.ground.iter().chain(self.universal.iter())
    }

    pub fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.rules().next().is_none()
    }

    pub fn views_of(&self, contents: &Term) -> Vec<View> {
        let own = self.arrays.iter().filter(|array| array.0 == *contents);
        own.map(|array| array.1).collect()
    }

    /// Whether a join of two paths would lose no fact about all elements.
    pub fn is_like(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.universal, &other.universal)
    }

    /// Has the newest rule follow only from reads of its newer array. It says that two agree.
    pub fn mark_frame(&mut self, newer: &Term) {
        if let Some(rule) = Rc::make_mut(&mut self.universal).last_mut() {
            Rc::make_mut(rule).newer = Some(newer.clone());
        }
    }

    /// Whether a fact speaks of the result of a call.
    pub fn is_about_call(&self, fact: &Fact) -> bool {
        let mentions = |call: &Call| call.result.vars().any(|var| mentions(fact, var));
        self.calls.iter().any(mentions)
    }
}

pub(super) fn mentions(fact: &Fact, var: crashproof_logic::Var) -> bool {
    (fact.terms().iter()).any(|term| !term.coefficient(var).is_zero())
}

impl Path<'_> {
    /// Applies a lemma that takes no memory. Gives its first witness.
    pub(super) fn lemma(&mut self, claim: Claim, arguments: Vec<Term>) -> Option<Term> {
        let (position, witness) = (
            self.subject.hints.theory.position(claim)?,
            self.state.next_var,
        );
        let step = Step::UseLemma(position, arguments, Vec::new(), Vec::new());
        self.attempt(step).ok().map(|()| witness.into())
    }

    fn known_call(&self, function: DefinitionId, operands: &[Term]) -> Option<Term> {
        let mut calls = self.beyond.calls.iter();
        let found = calls.find(|call| call.function == function && call.operands == operands);
        found.map(|call| call.result.clone())
    }

    pub(super) fn call(&mut self, function: DefinitionId, operands: &[Term]) -> Option<Term> {
        if let Some(result) = self.known_call(function, operands) {
            return Some(result);
        }
        match array_parts(operands.first().unwrap_or(&Term::ZERO)).filter(|_| function == ITEM) {
            Some((contents, view)) => {
                self.lemma(Claim::Select(view), vec![contents, operands[1].clone()])
            }
            None => self.lemma(
                Claim::Total(function, operands.len() as u32),
                operands.to_vec(),
            ),
        }
    }

    /// A variable about which nothing is known.
    pub(super) fn arbitrary(&mut self) -> Term {
        let unused = vec![Term::ZERO, Term::constant(self.state.next_var.0)];
        (self.lemma(Claim::Total(ITEM, 2), unused)).expect("hints bring the lemmas of arrays")
    }

    /// Learns a fact if `refute` closes the path on which it fails. For a `Never`, the next
    /// variables of that path are the counterexample.
    pub(super) fn aside(
        &mut self,
        fact: &Fact,
        refute: impl FnOnce(Self) -> Option<Script>,
    ) -> bool {
        let sides = match fact {
            Fact::Never(arguments, count, body) => {
                (self.state.search(arguments, *count, body)).map(|(found, none)| (none, found))
            }
            _ => self.state.cases(fact),
        };
        let Ok((holds, fails)) = sides else {
            return false;
        };
        let Some(script) = refute(self.continued(fails)) else {
            return false;
        };
        (self.trace.asides).push((self.trace.steps.len(), fact.clone(), script));
        self.state = holds;
        self.catch_up();
        true
    }

    /// The steps so far, if the facts contradict each other.
    pub(super) fn absurd(self) -> Option<Script> {
        let ending = Ending::Absurd(self.solver.refute()?);
        Some(self.trace.into_script(ending.into()))
    }

    /// The next fact and the next call.
    pub(super) fn goal_start(&self) -> (FactId, usize) {
        (self.state.known.next_fact(), self.beyond.calls.len())
    }

    /// Makes a fact provable, if it follows from all that is known.
    pub fn establish(&mut self, fact: &Fact) -> bool {
        if self.holds(fact) {
            return true;
        }
        let first = self.goal_start();
        let may_follow = !self.beyond.is_empty() || matches!(fact, Fact::Never(..));
        let is_proved = may_follow && self.aside(fact, |path| search::refute(path, first));
        tracing::trace!(%fact, is_proved, "establish");
        is_proved
    }

    fn is_impossible(&mut self, generations: u32) -> bool {
        let newest = FactId(self.state.known.next_fact().0 - 1);
        let first = (newest, self.beyond.calls.len());
        !self.beyond.is_empty()
            && self.aside(&Fact::Ge(Term::constant(-1)), |path| {
                search::refute_within(path, first, generations)
            })
    }

    /// Whether a path that is stuck cannot happen. What a gap has assumed must not count.
    pub fn is_impossible_but_for_gaps(&mut self) -> bool {
        let is_possible = |path: &mut Self| {
            path.solver.refute().is_none() && !path.is_impossible(search::GENERATIONS)
        };
        self.subject.is_hinted
            && self.gaps.iter().all(|gap| gap.scene.is_none())
            && !is_possible(self)
    }

    /// Draws what follows from a fact that a branch has just taught.
    pub fn reconsider(&mut self, fact: &Fact) {
        if !self.subject.is_hinted || self.solver.solution().is_none() {
            return;
        }
        self.unfold_decided_by(fact);
        let touches = |rule: &&Rc<Rule>| {
            fact.terms()
                .iter()
                .flat_map(Term::vars)
                .any(|v| mentions(&rule.fact, v))
        };
        if self.beyond.ground.iter().any(|rule| touches(&rule)) {
            self.propagate();
        }
        if self.beyond.is_about_call(fact) {
            // Most branches are possible, so this must be quick to fail.
            self.is_impossible(1);
        }
    }

    /// Learns the conclusion of each ground rule whose premises hold.
    pub(super) fn propagate(&mut self) {
        for _ in 0..MOST_PROPAGATIONS {
            let before = self.state.known.next_fact();
            for rule in Rc::clone(&self.beyond.ground)
                .iter()
                .filter(|rule| rule.calls.is_empty())
            {
                self.conclude(rule, &[]);
            }
            if self.state.known.next_fact() == before {
                return;
            }
        }
    }

    /// Learns what the rules say outright of an element that has just been read.
    pub(super) fn consult(&mut self, result: &Term) {
        let Some(call) = self
            .beyond
            .calls
            .iter()
            .position(|call| call.result == *result)
        else {
            return;
        };
        for rule in Rc::clone(&self.beyond.universal).iter() {
            if let ([_], Some(values)) = (&rule.calls[..], self.triggered_by(rule, call)) {
                self.conclude(rule, &values);
            }
        }
    }

    fn conclude(&mut self, rule: &Rule, values: &[Term]) {
        let Some(instance) = self.instantiate(rule, values) else {
            return;
        };
        let mut open = instance
            .literals
            .iter()
            .filter(|literal| !self.holds(literal));
        let conclusion = match (open.next(), open.next()) {
            (None, _) => Fact::Ge(Term::constant(-1)),
            (Some(last), None) => last.opposite().expect("a literal is arithmetic"),
            _ => return,
        };
        if !self.holds(&conclusion) && self.aside(&conclusion, |path| instance.close(path)) {
            // Joins solve equations, and bounds come of a disequality beside one.
            self.sharpen_bounds(&conclusion);
        }
    }

    fn sharpen_bounds(&mut self, fact: &Fact) {
        if let Fact::Ne(term) = fact {
            let sides = [term.clone(), -term].map(|side| Fact::Ge(side - 1));
            sides.into_iter().any(|side| self.law(Law::Have(side)));
        }
    }
}
