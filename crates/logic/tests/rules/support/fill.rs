//! Fills in the proofs that a case leaves empty. A goal that does not follow gets a wrong proof.

use crashproof_arith::Solver;

use super::*;

fn prove(state: &State, goal: &Fact) -> Option<Proof> {
    let mut solver = Solver::new();
    state
        .known
        .iter()
        .for_each(|(id, fact)| solver.assume(id, fact));
    let by_congruence = |(id, known): (FactId, &Fact)| {
        let equalities = known
            .congruent(goal)?
            .into_iter()
            .filter(|goal| !goal.evident());
        Some(Proof::Known(
            id,
            equalities
                .map(|goal| solver.prove(&goal))
                .collect::<Option<_>>()?,
        ))
    };
    solver
        .prove(goal)
        .map(Proof::Refute)
        .or_else(|| state.known.iter().find_map(by_congruence))
}

fn goals(state: &State, goals: &[Fact], proofs: &mut Vec<Proof>) {
    let wrong = Proof::Refute(Refutation::Farkas(vec![(FactId(1), Int::ONE)]));
    if proofs.is_empty() {
        let open = goals.iter().filter(|goal| !goal.evident());
        proofs.extend(open.map(|goal| prove(state, goal).unwrap_or(wrong.clone())));
    }
}

pub fn step(code: &Toy, state: &mut State, step: &Step, proofs: &mut Vec<Proof>) -> Outcome<()> {
    let plan = plan_step(code, &extension(), state, step)?;
    goals(state, &plan.effect.needs, proofs);
    state.commit(plan, proofs)
}

/// Gives the state after the script's first steps, or before the one that fails.
pub fn script(code: &Toy, scope: &Scope, mut state: State, script: &mut Script) -> State {
    let mut first = script.steps.iter_mut();
    if first.all(|(next, proofs)| step(code, &mut state, next, proofs).is_ok()) {
        ending(code, scope, &state, &mut script.ending);
    }
    state
}

/// Stops where the checker will.
fn ending(code: &Toy, scope: &Scope, state: &State, ending: &mut Ending) -> Option<()> {
    let mut inner = scope.clone();
    let paths: Vec<(State, &mut Script)> = match ending {
        Ending::Absurd(_) | Ending::Finish | Ending::Encoded(_) => return None,
        Ending::Branch(hints, proofs, yes, no) => {
            let condition = branch_condition(&state.regs, &state.instruction(code)?, hints)?;
            goals(state, &condition.premises, proofs);
            let side = |taken| state.branch(&condition, taken).ok();
            vec![(side(true)?, yes), (side(false)?, no)]
        }
        Ending::Cases(fact, yes, no) => {
            let (first, second) = state.cases(fact).ok()?;
            vec![(first, yes), (second, no)]
        }
        Ending::Search(args, count, body, found, none) => {
            let (first, second) = state.search(args, *count, body).ok()?;
            vec![(first, found), (second, none)]
        }
        Ending::Contradict(id, found, proofs) => {
            goals(state, &state.contradict(*id, found).ok()?, proofs);
            return None;
        }
        Ending::Goto(name, args, proofs) => {
            if *name == DONE {
                *args = vec![state.pc.clone()];
            }
            goals(
                state,
                &state.arrive(*name, scope.labels.get(name)?, args).ok()?.0,
                proofs,
            );
            return None;
        }
        Ending::Labels(group, rest) => {
            let mut paths = vec![(state.clone(), rest)];
            for (name, sketch, body) in group {
                let label = state.label(state.next_var, sketch).ok()?;
                paths.push((state.enter(&label.entry, &[], &[]), body));
                inner.labels.insert(*name, Arc::new(label));
            }
            paths
        }
        Ending::Contracts(group, rest) => {
            for (name, head, exits, _) in group.iter() {
                inner
                    .contracts
                    .insert(*name, Arc::new(state.contract(head, exits)));
            }
            for (_, head, exits, body) in group {
                let mut own = inner.clone();
                for (name, exit) in exits {
                    let label = state
                        .label(state.next_var.advance(head.parameters), exit)
                        .ok()?;
                    own.labels.insert(*name, Arc::new(label));
                }
                script(code, &own, state.enter(&state.expand(head), &[], &[]), body);
            }
            vec![(state.clone(), rest)]
        }
        Ending::Call(name, args, proofs, returns) => {
            let contract = scope.contracts.get(name)?;
            let (needed, frame) = state.arrive(*name, &contract.head, args).ok()?;
            goals(state, &needed, proofs);
            state
                .returns(contract, args, &frame)
                .ok()?
                .into_iter()
                .zip(returns)
                .collect()
        }
    };
    for (state, next) in paths {
        script(code, &inner, state, next);
    }
    Some(())
}
