//! Proves and assumes the assertions of a specification, and applies its lemmas.

use crashproof_logic::{Resource, Step, Term, Var};
use crashproof_spec::{Assertion, Span};

use super::folder::{Folder, Folding};
use super::unfold::{self, ASSERTED};
use super::{loans, observe};
use crate::quantifiers::{self, Unmet};
use crate::state::{Alarm, Path};

/// Leaves the assertion in its slot, and gives the results of its probe.
pub fn prove_assertion(path: &mut Path, assertion: &Assertion) -> Result<Vec<Term>, Unmet> {
    let mut observed = observe::observe(path, &assertion.probe)?;
    let how = Folding {
        origin: assertion.span.into(),
        unreadable: observed.unreadable,
        ..Folding::at(0)
    };
    let folded = Folder::new(path).fold(assertion.predicate, &observed.values, None, how);
    if path.unplaced_alarms().next().is_some() {
        let readings = observed.readings(&assertion.probe);
        (path.unplaced_alarms()).for_each(|alarm| alarm.readings = readings.clone());
    }
    let (_, arguments) = folded?;
    observed.values = arguments.into_iter().map(Some).collect();
    Ok(observed.results(&assertion.probe))
}

/// Assumes the assertion that the path holds.
pub fn use_assertion(path: &mut Path) {
    if unfold::unfold(path, ASSERTED, true).is_some() {
        quantifiers::propagate(path);
        unfold::unfold_decided(path, &[], &|_| true);
        loans::take_back_loans(path);
    }
}

/// Applies a lemma of the hints.
pub fn use_lemma(
    path: &mut Path,
    position: usize,
    arguments: Vec<Term>,
    span: Span,
) -> Result<(), Unmet> {
    let lemma = &path.context.hints.theory.extension().lemmas[position];
    let how = Folding {
        origin: span.into(),
        ..Folding::at(1)
    };
    let mut takes = Vec::new();
    for resource in &lemma.consumes {
        if let Resource::Predicate(id, wanted) = resource.substitute(Var(1), &arguments) {
            takes.push(
                Folder::new(path)
                    .produce(
                        id,
                        &Vec::from_iter(wanted.into_iter().map(Some)),
                        &takes,
                        how,
                    )?
                    .0,
            );
        }
    }
    for hypothesis in &lemma.hypotheses {
        quantifiers::demand(path, &hypothesis.substitute(Var(1), &arguments), || {
            Alarm::inapplicable(how.origin)
        })?;
    }
    let step = Step::UseLemma(
        position,
        arguments,
        takes,
        path.free_slots(lemma.produces.len()),
    );
    quantifiers::insist(path, step, |_, _| Alarm::other_values(how.origin))
        .then(|| quantifiers::propagate(path))
        .ok_or(Unmet::Stuck)
}
