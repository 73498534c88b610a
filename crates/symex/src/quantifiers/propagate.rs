//! What the rules say outright, with no case to split.

use std::rc::Rc;

use crashproof_logic::{Fact, Law, Term};
use crashproof_spec::operator::QUOTIENT;

use super::{instance, lemmas, operators};
use crate::bits;
use crate::state::{Path, Rule};

/// Of rules in one go: each may settle the premise of another.
const MOST_PROPAGATIONS: usize = 4;

/// Gives the new calls of operators their meaning.
pub fn interpret(path: &mut Path) {
    let calls = Rc::clone(&path.quantified.calls);
    for call in &calls[path.quantified.interpreted..] {
        match call.function {
            QUOTIENT => {
                consult(path, &call.result);
                bits::state_bounds(path, &call.result);
            }
            _ => _ = operators::interpret(path, call),
        }
    }
    path.quantified.interpreted = path.quantified.calls.len();
}

/// Learns the conclusion of each ground rule whose premises hold.
pub fn propagate(path: &mut Path) {
    interpret(path);
    for _ in 0..MOST_PROPAGATIONS {
        let before = path.state.known.next_fact();
        for rule in Rc::clone(&path.quantified.ground)
            .iter()
            .filter(|rule| rule.calls.is_empty())
        {
            conclude(path, rule, &[]);
        }
        if path.state.known.next_fact() == before {
            return;
        }
    }
}

/// Learns what the rules say outright of an element that has just been read.
pub fn consult(path: &mut Path, result: &Term) {
    let Some(call) = path
        .quantified
        .calls
        .iter()
        .position(|call| call.result == *result)
    else {
        return;
    };
    for rule in Rc::clone(&path.quantified.universal).iter() {
        if let ([_], Some(values)) = (&rule.calls[..], instance::triggered_by(path, rule, call)) {
            conclude(path, rule, &values);
        }
    }
}

fn conclude(path: &mut Path, rule: &Rule, values: &[Term]) {
    let Some(instance) = instance::instantiate(path, rule, values) else {
        return;
    };
    let mut open = instance
        .literals
        .iter()
        .filter(|literal| !path.holds(literal));
    let conclusion = match (open.next(), open.next()) {
        (None, _) => Fact::Ge(Term::constant(-1)),
        (Some(last), None) => last.opposite().expect("a literal is arithmetic"),
        _ => return,
    };
    if !path.holds(&conclusion) && lemmas::aside(path, &conclusion, |path| instance.close(path)) {
        // Joins solve equations, and bounds come of a disequality beside one.
        sharpen_bounds(path, &conclusion);
    }
}

fn sharpen_bounds(path: &mut Path, fact: &Fact) {
    if let Fact::Ne(term) = fact {
        let sides = [term.clone(), -term].map(|side| Fact::Ge(side - 1));
        sides.into_iter().any(|side| path.law(Law::Have(side)));
    }
}
