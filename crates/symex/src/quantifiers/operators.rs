//! Calls of operators. Each gets the result that the program would, with all that the checker's laws
//! say of that.

use std::rc::Rc;

use crashproof_arith::{Bound, Solution, Solver};
use crashproof_binary::Operator;
use crashproof_logic::{Fact, FactId, Term, operate};
use crashproof_spec::operator::{operator_of, operators};
use crashproof_spec::{ITEM, array_parts};

use super::lemmas;
use crate::bits;
use crate::state::{Call, Path};

/// So many of the program's latest results of each operator are compared with those of hints.
const RECENT_RESULTS: usize = 12;
/// An operand with at most so many values may get a case for each.
const FEW_VALUES: i128 = 65;

/// Gives a call what follows from its operands as they are known now, if it is an operator's.
pub fn interpret(path: &mut Path, call: &Call) -> Option<()> {
    let (x, y) = (call.operands.first()?, call.operands.get(1)?);
    let operator = operator_of(call.function)?;
    // The laws ask for the ranges of the operands, and an element that a hint has named has none yet.
    let is_operand = |var| [x, y].iter().any(|it| !it.coefficient(var).is_zero());
    for item in Rc::clone(&path.quantified.calls).iter() {
        if item.function == ITEM
            && item.result.vars().any(is_operand)
            && let Some((contents, view)) = array_parts(&item.operands[0])
        {
            lemmas::element(path, &contents, view, &item.operands[1]);
        }
    }
    let result = bits::operated(path, operator, x, y);
    if result != call.result {
        lemmas::adopt(path, call.function, &call.operands, &result)?;
    }
    lemmas::equate(path, call, &result)
}

/// Prepares a search for a contradiction of the facts from `goal` on.
pub fn prepare(path: &mut Path, goal: FactId) {
    let functions = &path.context.hints.theory.functions;
    for (operator, function) in operators().filter(|it| functions.contains_key(&it.1)) {
        let known = bits::results(path, operator).take(RECENT_RESULTS).cloned();
        for [x, y, result] in Vec::from_iter(known) {
            if lemmas::known_call(path, function, &[x.clone(), y.clone()]).is_none() {
                lemmas::adopt(path, function, &[x, y], &result);
            }
        }
    }
    path.quantified.interpreted = path.quantified.calls.len();
    let mut calls = path.quantified.calls.iter();
    if !calls.any(|call| operator_of(call.function) == Some(Operator::Mul)) {
        return;
    }
    let denied = path.state.known.since(goal).next().map(|it| it.1.clone());
    if let Some(Fact::Ge(term)) = denied {
        bits::compare_products(path, &term);
    }
}

/// Where a solution gives an operator a wrong result, makes the call with that solution's value for
/// an operand that has few in this case. Gives whether it made any.
pub fn evaluate(path: &mut Path, case: &Solver, solution: &Solution) -> bool {
    let before = path.quantified.calls.len();
    for call in Rc::clone(&path.quantified.calls).iter() {
        let (Some(operator), [x, y]) = (operator_of(call.function), &call.operands[..]) else {
            continue;
        };
        let (a, b) = (solution.ceiling(x), solution.ceiling(y));
        let is_shift = matches!(operator, Operator::ShiftLeft | Operator::ShiftRight);
        let has_few = |term: &Term| match (case.maximum(term), case.maximum(&-term)) {
            (Bound::Finite(high), Bound::Finite(negated_low)) => high + negated_low < FEW_VALUES,
            _ => false,
        };
        // A quantified fact may be what bounds a count.
        let is_small = is_shift && !b.is_negative() && b < FEW_VALUES;
        if is_shift && !is_small
            || operate(operator, &a, &b) == Some(solution.ceiling(&call.result))
        {
            continue;
        }
        let operands = match (has_few(x), is_small || has_few(y)) {
            (true, true) if !is_shift && operator != Operator::Mul => [a.into(), b.into()],
            (_, true) if y.as_constant().is_none() => [x.clone(), Term::constant(b)],
            (true, _) => [Term::constant(a), y.clone()],
            _ => continue,
        };
        lemmas::call(path, call.function, &operands);
    }
    path.quantified.calls.len() > before
}
