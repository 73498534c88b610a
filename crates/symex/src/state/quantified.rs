//! An index of the facts that are not arithmetic: calls of functions, and rules about all elements.

use std::rc::Rc;

use crashproof_binary::View;
use crashproof_logic::{DefinitionId, Fact, FactId, Relation, Term, Var};
use crashproof_spec::array_parts;

use super::rule::Rule;

/// A function's result on some operands, as a fact says it.
#[derive(Clone, Debug)]
pub struct Call {
    pub function: DefinitionId,
    pub operands: Vec<Term>,
    pub result: Term,
}

/// The facts of a path that are not arithmetic.
#[derive(Clone, Default)]
pub struct QuantifiedFacts {
    pub calls: Rc<Vec<Call>>,
    /// Those that bind no variable but the results of their calls, and the others.
    pub ground: Rc<Vec<Rc<Rule>>>,
    pub universal: Rc<Vec<Rc<Rule>>>,
    /// How many of the calls have been given what the laws of arithmetic say of them.
    pub interpreted: usize,
    /// The ends of the members of a `struct` that hints have read as arrays.
    pub members: Rc<Vec<(Term, Term)>>,
    /// The contents that some fact reads, and as what.
    arrays: Rc<Vec<(Term, View)>>,
}

impl QuantifiedFacts {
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

    pub fn rules(&self) -> impl Iterator<Item = &Rc<Rule>> {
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

pub fn mentions(fact: &Fact, var: Var) -> bool {
    (fact.terms().iter()).any(|term| !term.coefficient(var).is_zero())
}
