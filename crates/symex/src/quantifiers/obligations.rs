//! What a step needs: proved now, deferred, or else an alarm.
//!
//! A fact that takes more than arithmetic is assumed at once, and proved only if its path is still
//! part of the proof in the end. That search is costly, and most paths belong to rounds of loops
//! that are undone.

use std::rc::Rc;

use crashproof_logic::{Ending, Fact, FactId, Step, Term};

use super::lemmas;
use super::propagate::propagate;
use super::refute::{GENERATIONS, refute, refute_within};
use crate::state::{Alarm, Context, Deferred, Path, Refusal, Rule, Split, Trace, mentions};

/// Why a predicate was not folded.
pub enum Unmet {
    Split(Split),
    /// Nothing says yet what one of its arguments is.
    Undetermined,
    /// Alarms say why.
    Stuck,
}

impl From<Split> for Unmet {
    fn from(split: Split) -> Self {
        Self::Split(split)
    }
}

pub fn stuck<T>(path: &mut Path, alarm: Alarm) -> Result<T, Unmet> {
    path.alarms.push(alarm);
    Err(Unmet::Stuck)
}

/// Makes a fact provable, if it follows from all that is known.
pub fn establish(path: &mut Path, fact: &Fact) -> bool {
    if path.holds(fact) {
        return true;
    }
    let first = lemmas::goal_start(path);
    let may_follow = !path.quantified.is_empty() || matches!(fact, Fact::Never(..));
    let is_proved = may_follow && lemmas::aside(path, fact, |path| refute(path, first).ok());
    tracing::trace!(%fact, is_proved, "establish");
    is_proved
}

pub fn is_impossible(path: &mut Path, generations: u32) -> bool {
    let newest = FactId(path.state.known.next_fact().0 - 1);
    let first = (newest, path.quantified.calls.len());
    !path.quantified.is_empty()
        && lemmas::aside(path, &Fact::Ge(Term::constant(-1)), |path| {
            refute_within(path, first, generations).ok()
        })
}

/// Whether a path that is stuck cannot happen. What a alarm has assumed must not count.
pub fn is_impossible_but_for_alarms(path: &mut Path) -> bool {
    let is_possible =
        |path: &mut Path| path.solver.refute().is_none() && !is_impossible(path, GENERATIONS);
    path.context.precision.quantifiers
        && path.alarms.iter().all(|alarm| alarm.alarm_state.is_none())
        && !is_possible(path)
}

/// Proves what a step needs from more than arithmetic, if it can. Gives whether it did.
pub fn establish_needs(path: &mut Path, step: &Step) -> bool {
    let plan = path
        .context
        .precision
        .quantifiers
        .then(|| path.plan(step))
        .flatten();
    plan.is_some_and(|plan| plan.effect.needs.iter().all(|need| establish(path, need)))
}

/// Takes a step that the program forces on us. If a need is not provable, records the alarm that
/// `explain` makes of it and goes on as though it held. Gives whether the path can go on.
pub fn insist(
    path: &mut Path,
    step: Step,
    explain: impl Fn(&Path, Option<&Fact>) -> Alarm,
) -> bool {
    let mut result = path.attempt(step.clone());
    while let Err(Refusal::Unproved(goal)) = &result
        && !path.quantified.is_empty()
        && !path.holds(goal)
    {
        path.trace.is_doubtful |= !path.quantified.is_about_call(goal);
        path.note_need(goal);
        let alarm = explain(path, Some(goal));
        if demand(path, goal, || alarm).is_err() {
            return false;
        }
        result = path.attempt(step.clone());
    }
    let goal = match result {
        Ok(()) => return true,
        Err(Refusal::Unproved(goal)) => Some(goal),
        Err(Refusal::Misapplied) => None,
    };
    tracing::trace!(?step, goal = ?goal.as_ref().map(Fact::to_string), "refused in {:#?}", path.dump());
    goal.iter().for_each(|goal| path.note_need(goal));
    let alarm = path.with_state(explain(path, goal.as_ref()), goal.as_ref());
    path.alarms.push(alarm);
    let Some(plan) = path.plan(&step) else {
        return false;
    };
    path.state.known.learn_all(plan.effect.needs.clone());
    path.catch_up();
    path.solver.refute().is_none() && path.apply(step, plan, Vec::new()).is_ok()
}

/// Assumes a fact. If it cannot be proved, `alarm` is reported.
pub fn demand(path: &mut Path, fact: &Fact, alarm: impl FnOnce() -> Alarm) -> Result<(), Unmet> {
    if path.holds(fact) {
        return Ok(());
    }
    let (alarm, first) = (
        path.with_state(alarm(), Some(fact)),
        lemmas::goal_start(path),
    );
    let (aside, mut failing) = (path.trace.asides.len(), None);
    let put_off = |path: Path| {
        failing = Some(Rc::new(path.premises()));
        Some(Ending::Finish.into())
    };
    lemmas::aside(path, fact, put_off);
    let Some(failing) = failing else {
        return stuck(path, alarm);
    };
    path.trace.deferred.push(Deferred {
        aside,
        failing,
        first,
        alarm: Some(alarm),
        raised: None,
    });
    path.solver.refute().map_or(Ok(()), |_| Err(Unmet::Stuck))
}

/// Proves the deferred obligations of a trace, and gives whether all hold. The others become open checks.
pub fn discharge(trace: &mut Trace, context: Context, must_stop: &dyn Fn() -> bool) -> bool {
    let mut all_hold = true;
    for obligation in std::mem::take(&mut trace.deferred) {
        if must_stop() {
            return false;
        }
        let failing = Path::restored(context, Rc::unwrap_or_clone(obligation.failing));
        let (_, fact, script) = &mut trace.asides[obligation.aside];
        let place = obligation
            .raised
            .as_ref()
            .map(|raised| raised.stack.first());
        tracing::debug!(%fact, "obligation at {place:x?}");
        match refute(failing, obligation.first) {
            Ok(refutation) => *script = refutation,
            Err(example) => {
                tracing::trace!(%fact, "unproved");
                all_hold = false;
                if let Some(mut raised) = obligation.raised.filter(|_| !must_stop()) {
                    Rc::make_mut(&mut raised.state).example = example.map(Rc::new);
                    trace.open.push(raised);
                }
            }
        }
    }
    all_hold
}

/// Draws what follows from a fact that a branch has just taught.
pub fn reconsider(path: &mut Path, fact: &Fact) {
    let touches = |rule: &&Rc<Rule>| {
        fact.terms()
            .iter()
            .flat_map(Term::vars)
            .any(|v| mentions(&rule.fact, v))
    };
    if path.quantified.ground.iter().any(|rule| touches(&rule)) {
        propagate(path);
    }
    if path.quantified.is_about_call(fact) {
        // Most branches are possible, so this must be quick to fail.
        is_impossible(path, 1);
    }
}
