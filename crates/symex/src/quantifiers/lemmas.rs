//! Calls of functions, by the lemmas that name their results, and proofs on a path aside.

use crashproof_binary::View;
use crashproof_logic::{DefinitionId, Ending, Fact, FactId, Script, Step, Term, le};
use crashproof_spec::operator::{is_arithmetic, operator_of};
use crashproof_spec::{Claim, ITEM, array, array_parts};

use crate::bits;
use crate::state::{Call, Path};

/// Applies a lemma that takes no memory. Gives its first witness.
pub fn lemma(path: &mut Path, claim: Claim, arguments: Vec<Term>) -> Option<Term> {
    let (position, witness) = (
        path.context.hints.theory.position(claim)?,
        path.state.next_var,
    );
    let step = Step::UseLemma(position, arguments, Vec::new(), Vec::new());
    path.attempt(step).ok().map(|()| witness.into())
}

pub fn known_call(path: &Path, function: DefinitionId, operands: &[Term]) -> Option<Term> {
    let calls = path.quantified.calls.iter();
    let mut same = calls.filter(|call| call.function == function && call.operands == operands);
    // A product is recognized by the spelling of its factors, and an invariant has the latest.
    let found = match is_arithmetic(function) {
        true => same.next_back(),
        false => same.next(),
    };
    found.map(|call| call.result.clone())
}

pub fn call(path: &mut Path, function: DefinitionId, operands: &[Term]) -> Option<Term> {
    if let Some(result) = known_call(path, function, operands) {
        return Some(result);
    }
    if let Some(operator) = operator_of(function) {
        let result = bits::operated(path, operator, &operands[0], &operands[1]);
        return adopt(path, function, operands, &result).map(|()| result);
    }
    match array_parts(operands.first().unwrap_or(&Term::ZERO)).filter(|_| function == ITEM) {
        Some((contents, view)) => lemma(
            path,
            Claim::Select(view),
            vec![contents, operands[1].clone()],
        ),
        None => lemma(
            path,
            Claim::Total(function, operands.len() as u32),
            operands.to_vec(),
        ),
    }
}

/// Makes a call of what the checker's laws give as the result of an operator.
pub fn adopt(
    path: &mut Path,
    function: DefinitionId,
    operands: &[Term],
    result: &Term,
) -> Option<()> {
    let arguments = [operands, std::slice::from_ref(result)].concat();
    lemma(path, Claim::Total(function, 2), arguments).map(drop)
}

/// Learns that a call's result is also `other`, which a second call has.
pub fn equate(path: &mut Path, call: &Call, other: &Term) -> Option<()> {
    if call.result == *other {
        return Some(());
    }
    let claim = Claim::Functional(call.function, call.operands.len() as u32);
    let arguments = [&[call.result.clone(), other.clone()], &call.operands[..]].concat();
    lemma(path, claim, arguments).map(drop)
}

/// A variable about which nothing is known.
pub fn arbitrary(path: &mut Path) -> Term {
    let unused = vec![Term::ZERO, Term::constant(path.state.next_var.0)];
    (lemma(path, Claim::Total(ITEM, 2), unused)).expect("hints bring the lemmas of arrays")
}

/// With the range of its type, which a call that a hint has named may lack.
pub fn element(path: &mut Path, contents: &Term, view: View, position: &Term) -> Option<Term> {
    let operands = [array(contents, view), position.clone()];
    let value = call(path, ITEM, &operands)?;
    let ends = [view.lowest(), view.lowest() + view.span() - 1].map(Term::constant);
    if !path.holds(&le(&ends[0], &value)) || !path.holds(&le(&value, &ends[1])) {
        let same = lemma(
            path,
            Claim::Select(view),
            vec![contents.clone(), position.clone()],
        )?;
        let both = [[value.clone(), same], operands].concat();
        lemma(path, Claim::Functional(ITEM, 2), both)?;
    }
    Some(value)
}

/// Learns a fact if `refute` closes the path on which it fails. For a `Never`, the next
/// variables of that path are the counterexample.
pub fn aside(path: &mut Path, fact: &Fact, refute: impl FnOnce(Path) -> Option<Script>) -> bool {
    let sides = match fact {
        Fact::Never(arguments, count, body) => {
            (path.state.search(arguments, *count, body)).map(|(found, none)| (none, found))
        }
        _ => path.state.cases(fact),
    };
    let Ok((holds, fails)) = sides else {
        return false;
    };
    let Some(script) = refute(path.continued(fails)) else {
        return false;
    };
    (path.trace.asides).push((path.trace.steps.len(), fact.clone(), script));
    path.state = holds;
    path.catch_up();
    true
}

/// The steps so far, if the facts contradict each other.
pub fn absurd(path: Path) -> Option<Script> {
    let ending = Ending::Absurd(path.solver.refute()?);
    Some(path.trace.into_script(ending.into()))
}

/// The next fact and the next call.
pub fn goal_start(path: &Path) -> (FactId, usize) {
    (path.state.known.next_fact(), path.quantified.calls.len())
}
