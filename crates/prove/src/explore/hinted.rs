//! Does what hints ask for: at an instruction, at the head of a loop, and around a call in context.
//!
//! An invariant is proved on each path that reaches its loop, and passes the loop's label as one
//! resource. Inference joins that resource's arguments as it does any other values.

use crashproof_binary::Register;
use crashproof_hints::{Action, Assertion, Guidance, Origin, Probe};
use crashproof_logic::{Ending, Term, Var};

use super::{Explorer, Frame, Leaf, Timeout};
use crate::flow::Registers;
use crate::path::{Gap, Path, Split, Unmet};

/// How many cases one hint may make of one path.
const MOST_CASES: usize = 200;

impl<'a> Explorer<'a, '_> {
    /// Tries something on a path, and again in each case that it asks for. Gaps are put at `pc`.
    fn in_each_case<T>(
        &mut self,
        leaf: Leaf<'a>,
        (pc, origin): (Option<u64>, Origin),
        attempt: impl Fn(&mut Path<'a>) -> Result<T, Unmet>,
    ) -> Vec<(Leaf<'a>, T)> {
        let (mut pending, mut done, mut cases) = (vec![leaf], Vec::new(), 0..MOST_CASES);
        while let Some(mut leaf) = pending.pop() {
            let result = attempt(&mut leaf.path);
            if !leaf.path.gaps.is_empty()
                && result.is_err()
                && leaf.path.is_impossible_but_for_gaps()
            {
                self.close_impossible(leaf, pc);
                continue;
            }
            self.report(&mut leaf.path, pc);
            match (result, leaf.path.solver.refute()) {
                (_, Some(refutation)) => self.tree.finish(leaf, Ending::Absurd(refutation)),
                (Ok(value), _) => done.push((leaf, value)),
                (Err(Unmet::Split(Split(fact))), _) if cases.next().is_some() => {
                    pending.extend(self.cases(leaf, fact))
                }
                (Err(Unmet::Stuck), _) if !leaf.path.trace.open.is_empty() => {
                    self.tree.abandon(leaf)
                }
                (Err(_), _) => self.give_up_at(leaf, pc, Gap::unowned(origin)),
            }
        }
        done
    }

    /// Leaves each path with the assertion in its slot, and gives the results of its probe.
    pub(super) fn prove(
        &mut self,
        leaf: Leaf<'a>,
        assertion: &Assertion,
        pc: Option<u64>,
    ) -> Vec<(Leaf<'a>, Vec<Term>)> {
        self.in_each_case(leaf, (pc, assertion.span.into()), |path| {
            path.prove_assertion(assertion)
        })
    }

    /// Assumes the assertion that each path holds. Drops those on which it cannot.
    pub(super) fn assume(&mut self, leaves: Vec<Leaf<'a>>) -> Vec<Leaf<'a>> {
        let mut possible = Vec::new();
        for mut leaf in leaves {
            leaf.path.use_assertion();
            match leaf.path.solver.refute() {
                Some(refutation) => self.tree.finish(leaf, Ending::Absurd(refutation)),
                None => possible.push(leaf),
            }
        }
        possible
    }

    fn act(&mut self, leaf: Leaf<'a>, action: &Action, pc: Option<u64>) -> Vec<Leaf<'a>> {
        let span = action.span();
        let read = |path: &mut Path, probe: &Probe| {
            let observed = path.observe(probe)?;
            match observed.unreadable {
                Some((part, _)) => path.stuck(Gap::unproved(span.into(), Some(part))),
                None => Ok(observed),
            }
        };
        let attempt = |path: &mut Path<'a>| {
            let Action::Assert(assertion) = action else {
                let observed = read(path, action.probe())?;
                let results = observed.results(action.probe());
                let done = match action {
                    Action::Set(ghost, ..) => path.set_ghost(*ghost, results[0].clone()),
                    Action::SetElement(ghost, ..) => {
                        path.set_ghost_element(*ghost, &results[0], &results[1])
                    }
                    Action::Use(position, ..) => return path.use_lemma(*position, results, span),
                    Action::Split(fact, ..) => {
                        let fact = fact.substitute(
                            Var(1),
                            &Vec::from_iter(observed.values.into_iter().flatten()),
                        );
                        let is_decided =
                            path.holds(&fact) || fact.opposite().is_some_and(|f| path.holds(&f));
                        path.pin_variables(&fact);
                        return is_decided.then_some(()).ok_or(Split(fact).into());
                    }
                    Action::Assert(_) => None,
                };
                return done.map_or_else(|| path.stuck(Gap::ghost(span.into())), Ok);
            };
            path.prove_assertion(assertion)
                .map(|_| path.use_assertion())
        };
        let done = self.in_each_case(leaf, (pc, span.into()), attempt);
        done.into_iter().map(|(leaf, ())| leaf).collect()
    }

    pub(super) fn act_all(
        &mut self,
        mut leaves: Vec<Leaf<'a>>,
        actions: &[Action],
        pc: Option<u64>,
    ) -> Vec<Leaf<'a>> {
        for action in actions {
            leaves = leaves
                .into_iter()
                .flat_map(|leaf| self.act(leaf, action, pc))
                .collect();
        }
        leaves
    }

    /// Takes a path that has come to an instruction.
    pub(super) fn arrive(&mut self, leaf: Leaf<'a>, pc: u64) -> Vec<Leaf<'a>> {
        match self
            .flow
            .guidance_at(pc)
            .and_then(|guidance| guidance.actions.get(&pc))
        {
            Some(actions) => self.act_all(vec![leaf], actions, Some(pc)),
            None => vec![leaf],
        }
    }

    pub(super) fn prove_invariant(&mut self, leaves: Vec<Leaf<'a>>, head: u64) -> Vec<Leaf<'a>> {
        let Some(invariant) = self
            .flow
            .guidance_at(head)
            .and_then(|guidance| guidance.invariants.get(&head))
        else {
            return leaves;
        };
        let proved = leaves
            .into_iter()
            .flat_map(|leaf| self.prove(leaf, invariant, Some(head)));
        proved.map(|(leaf, _)| leaf).collect()
    }

    /// Runs a function with hints from its entry, with these first values for its ghosts. The paths
    /// that return hold what it ensures.
    pub(super) fn follow_hinted(
        &mut self,
        (mut leaf, ghosts): (Leaf<'a>, Vec<Term>),
        guidance: &Guidance,
        frame: Frame,
        relevant_after: Registers,
    ) -> Result<[Vec<Leaf<'a>>; 2], Timeout> {
        let (back, registers) = (
            leaf.path.register(Register::LINK).cloned(),
            leaf.path.state.regs.clone(),
        );
        let slot = leaf.path.begin_local_ghosts(ghosts);
        let mut leaving = Vec::new();
        for leaf in self.act_all(vec![leaf], &guidance.on_entry, Some(frame.entry)) {
            leaving.extend(self.follow(leaf, frame, relevant_after)?);
        }
        let (returned, mut unwound): (Vec<_>, Vec<_>) = leaving
            .into_iter()
            .partition(|leaf| Some(&leaf.path.state.pc) == back.as_ref());
        self.frames.push(frame);
        self.callers.push(registers);
        let mut proved = Vec::new();
        for leaf in returned {
            let pc = leaf.path.last_jump;
            for leaf in self.act_all(vec![leaf], &guidance.on_return, Some(pc)) {
                match guidance
                    .contract
                    .as_ref()
                    .and_then(|contract| contract.ensures.as_ref())
                {
                    Some(ensures) => {
                        proved.extend(self.prove(leaf, ensures, Some(pc)).into_iter().map(|p| p.0))
                    }
                    None => proved.push(leaf),
                }
            }
        }
        self.frames.pop();
        self.callers.pop();
        for leaf in proved.iter_mut().chain(&mut unwound) {
            slot.into_iter()
                .for_each(|slot| leaf.path.forget_resource(slot));
        }
        Ok([proved, unwound])
    }

    /// Checks a contract at one call, and follows the call as any other.
    pub(super) fn call_in_context(
        &mut self,
        leaf: Leaf<'a>,
        guidance: &Guidance,
        frame: Frame,
        relevant_after: Registers,
    ) -> Result<Vec<Leaf<'a>>, Timeout> {
        let Some(contract) = guidance.contract.as_ref().filter(|_| !guidance.is_modular) else {
            return self.follow(leaf, frame, relevant_after);
        };
        let (mut returned, mut others) = (Vec::new(), Vec::new());
        for (leaf, ghosts) in self.prove(leaf, &contract.requires, frame.site) {
            for leaf in self.assume(vec![leaf]) {
                let [proved, unwound] =
                    self.follow_hinted((leaf, ghosts.clone()), guidance, frame, relevant_after)?;
                returned.extend(proved);
                others.extend(unwound);
            }
        }
        if contract.ensures.is_some() {
            let joined = self.merge(
                returned,
                relevant_after & (Registers::RESULTS | Registers::saved()),
            );
            returned = self.assume(joined);
        }
        returned.extend(others);
        Ok(returned)
    }
}
