//! Does what hints ask for: at an instruction, and at the head of a loop.
//!
//! An invariant is proved on each path that reaches its loop, and passes the loop's label as one
//! resource. Inference joins that resource's arguments as it does any other values.

use crashproof_logic::{Ending, Term, Var};
use crashproof_spec::{Action, Assertion, Origin, Probe};
use crashproof_symex::quantifiers::{self, Unmet};
use crashproof_symex::state::{Alarm, Moment, Path, Split};
use crashproof_symex::{bits, theories};

use crate::engine::{Engine, Leaf};

/// How many cases one hint may make of one path.
const MOST_CASES: usize = 200;

/// The address at which a hint's alarms are put, and when it is to hold.
type Point = (Option<u64>, Moment);

/// Tries something on a path, and again in each case that it asks for.
fn in_each_case<'a, T>(
    engine: &mut Engine<'a>,
    leaf: Leaf<'a>,
    ((pc, moment), origin): (Point, Origin),
    attempt: impl Fn(&mut Path<'a>) -> Result<T, Unmet>,
) -> Vec<(Leaf<'a>, T)> {
    let (mut pending, mut done, mut cases) = (vec![leaf], Vec::new(), 0..MOST_CASES);
    while let Some(mut leaf) = pending.pop() {
        let result = attempt(&mut leaf.path);
        if !leaf.path.alarms.is_empty()
            && result.is_err()
            && quantifiers::is_impossible_but_for_alarms(&mut leaf.path)
        {
            engine.close_impossible(leaf, pc);
            continue;
        }
        (leaf.path.unplaced_alarms()).for_each(|alarm| alarm.moment = Some(moment));
        engine.report(&mut leaf.path, pc);
        match (result, leaf.path.solver.refute()) {
            (_, Some(refutation)) => engine.tree.finish(leaf, Ending::Absurd(refutation)),
            (Ok(value), _) => done.push((leaf, value)),
            (Err(Unmet::Split(Split(fact))), _) if cases.next().is_some() => {
                pending.extend(engine.cases(leaf, fact))
            }
            (Err(Unmet::Stuck), _) if !leaf.path.trace.open.is_empty() => engine.tree.abandon(leaf),
            (Err(_), _) => {
                let alarm = Alarm {
                    moment: Some(moment),
                    ..Alarm::unowned(origin)
                };
                engine.give_up_at(leaf, pc, alarm);
            }
        }
    }
    done
}

/// Leaves each path with the assertion in its slot, and gives the results of its probe.
pub fn prove_hint<'a>(
    engine: &mut Engine<'a>,
    leaf: Leaf<'a>,
    assertion: &Assertion,
    point: Point,
) -> Vec<(Leaf<'a>, Vec<Term>)> {
    in_each_case(engine, leaf, (point, assertion.span.into()), |path| {
        theories::prove_assertion(path, assertion)
    })
}

/// Assumes the assertion that each path holds. Drops those on which it cannot.
pub fn assume<'a>(engine: &mut Engine<'a>, leaves: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
    let mut possible = Vec::new();
    for mut leaf in leaves {
        theories::use_assertion(&mut leaf.path);
        match leaf.path.solver.refute() {
            Some(refutation) => engine.tree.finish(leaf, Ending::Absurd(refutation)),
            None => possible.push(leaf),
        }
    }
    possible
}

fn act<'a>(
    engine: &mut Engine<'a>,
    leaf: Leaf<'a>,
    action: &Action,
    point: Point,
) -> Vec<Leaf<'a>> {
    let span = action.span();
    let read = |path: &mut Path, probe: &Probe| {
        let observed = theories::observe(path, probe)?;
        match observed.unreadable {
            Some((part, _)) => quantifiers::stuck(path, Alarm::unproved(span.into(), Some(part))),
            None => Ok(observed),
        }
    };
    let attempt = |path: &mut Path<'a>| {
        let Action::Assert(assertion) = action else {
            let observed = read(path, action.probe())?;
            let results = observed.results(action.probe());
            let done = match action {
                Action::Set(ghost, ..) => theories::set_ghost(path, *ghost, results[0].clone()),
                Action::SetElement(ghost, ..) => {
                    theories::set_ghost_element(path, *ghost, &results[0], &results[1])
                }
                Action::Use(position, ..) => {
                    return theories::use_lemma(path, *position, results, span);
                }
                Action::Split(fact, ..) => {
                    let fact = fact.substitute(
                        Var(1),
                        &Vec::from_iter(observed.values.into_iter().flatten()),
                    );
                    let is_decided =
                        path.holds(&fact) || fact.opposite().is_some_and(|f| path.holds(&f));
                    bits::pin_variables(path, &fact);
                    return if is_decided {
                        Ok(())
                    } else {
                        Err(Split(fact).into())
                    };
                }
                Action::Assert(_) => None,
            };
            return done.map_or_else(|| quantifiers::stuck(path, Alarm::ghost(span.into())), Ok);
        };
        theories::prove_assertion(path, assertion).map(|_| theories::use_assertion(path))
    };
    let done = in_each_case(engine, leaf, (point, span.into()), attempt);
    done.into_iter().map(|(leaf, ())| leaf).collect()
}

pub fn act_all<'a>(
    engine: &mut Engine<'a>,
    mut leaves: Vec<Leaf<'a>>,
    actions: &[Action],
    point: Point,
) -> Vec<Leaf<'a>> {
    for action in actions {
        leaves = leaves
            .into_iter()
            .flat_map(|leaf| act(engine, leaf, action, point))
            .collect();
    }
    leaves
}

/// Takes a path that has come to an instruction.
pub fn arrive<'a>(engine: &mut Engine<'a>, leaf: Leaf<'a>, pc: u64) -> Vec<Leaf<'a>> {
    match engine
        .cfgs
        .guidance_at(pc)
        .and_then(|guidance| guidance.actions.get(&pc))
    {
        Some(actions) => act_all(engine, vec![leaf], actions, (Some(pc), Moment::Statement)),
        None => vec![leaf],
    }
}

pub fn prove_invariant<'a>(
    engine: &mut Engine<'a>,
    leaves: Vec<Leaf<'a>>,
    head: u64,
    moment: Moment,
) -> Vec<Leaf<'a>> {
    let Some(invariant) = engine
        .cfgs
        .guidance_at(head)
        .and_then(|guidance| guidance.invariants.get(&head))
    else {
        return leaves;
    };
    let proved = leaves
        .into_iter()
        .flat_map(|leaf| prove_hint(engine, leaf, invariant, (Some(head), moment)));
    proved.map(|(leaf, _)| leaf).collect()
}
