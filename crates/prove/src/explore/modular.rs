//! Calls of modular functions, and their bodies.

use crashproof_hints::Guidance;
use crashproof_logic::{Ending, Resource, Term};

use super::recursion::{Linkage, Seam, hand_over, tidy, unbounded, unwinds};
use super::{Explorer, Frame, Leaf, Timeout};
use crate::flow::Registers;
use crate::modular::{Signature, THREAD};
use crate::path::{ASSERTED, Birth, Gap, Path};

/// The arguments of the assertion that a path holds.
fn asserted(path: &Path) -> Option<Vec<Term>> {
    match path.state.resource(ASSERTED)? {
        Resource::Predicate(_, arguments) => Some(arguments.clone()),
        _ => None,
    }
}

impl<'a> Explorer<'a, '_> {
    /// Gives the path back if the contract is only the library's, and this call does not meet it.
    pub(super) fn call_modular(
        &mut self,
        leaf: Leaf<'a>,
        (guidance, signature): (&Guidance, &Signature),
        frame: Frame,
    ) -> Result<Vec<Leaf<'a>>, Box<Leaf<'a>>> {
        let requires = &guidance.contract.as_ref().expect("it is modular").requires;
        if guidance.is_optional {
            let mut trial = leaf.path.continued(leaf.path.state.clone());
            if trial.prove_assertion(requires).is_err()
                || !trial.gaps.is_empty()
                || !trial.trace.pay_debts(self.limits.options)
            {
                tracing::debug!(
                    guidance.name,
                    gap = trial.gaps.first().map(|g| &g.what),
                    "unmet"
                );
                let mut leaf = leaf;
                leaf.path.trace.seeks_terminator |= trial.trace.seeks_terminator;
                return Err(leaf.into());
            }
        }
        let mut returned = Vec::new();
        for (mut leaf, _) in self.prove(leaf, requires, frame.site) {
            leaf.path.trace.calls.push(frame.entry);
            returned.extend(self.invoke_modular(leaf, signature, frame));
        }
        Ok(self.assume(returned))
    }

    fn invoke_modular(
        &mut self,
        mut leaf: Leaf<'a>,
        signature: &Signature,
        frame: Frame,
    ) -> Option<Leaf<'a>> {
        let seam = self.seam.clone().filter(|_| !self.recursion.is_in_body());
        let path = &mut leaf.path;
        let prepared = seam
            .as_ref()
            .map_or(Some(()), |seam| seam.close(path))
            .and_then(|()| {
                path.name_registers(Registers::one(THREAD), false);
                let cut = hand_over(path, Registers::NONE)?;
                let arguments = signature.arguments(
                    asserted(path)?,
                    path.register(THREAD)?,
                    Linkage::arguments(path)?,
                );
                Some((cut, arguments))
            });
        let Some((cut, arguments)) = prepared else {
            self.give_up_at(leaf, frame.site, Gap::no_call());
            return None;
        };
        for demand in &signature.room {
            let demand = demand.substitute(signature.contract.head.base, &arguments);
            let is_possible = leaf.path.demand(&demand, unbounded).is_ok();
            self.report(&mut leaf.path, frame.site);
            if !is_possible {
                self.tree.abandon(leaf);
                return None;
            }
        }
        let (name, contract, state) = (signature.name, &signature.contract, &leaf.path.state);
        let called = state
            .arrive(name, &contract.head, &arguments)
            .ok()
            .and_then(|(goals, aside)| {
                let proofs = leaf
                    .path
                    .prove_all(&goals)
                    .inspect_err(|goal| tracing::debug!(%goal, "call"))
                    .ok()?;
                Some((
                    proofs,
                    state.returns(contract, &arguments, &aside).ok()?.pop()?,
                ))
            });
        let Some((proofs, after)) = called else {
            self.give_up_at(leaf, frame.site, Gap::no_call());
            return None;
        };
        let (first, after) = (state.next_var, leaf.path.continued(after));
        let ending = move |scripts| Ending::Call(name, arguments, proofs, scripts);
        let mut leaf = self.tree.fork(leaf, vec![after], ending).pop()?;
        let path = &mut leaf.path;
        let mended = cut.mend(path).and_then(|()| {
            seam.map_or(Some(()), |seam| seam.open(path))?;
            path.use_assertion();
            path.note_births(first, Birth::Call, frame.site.unwrap_or(frame.entry));
            Some(())
        });
        if mended.is_none() || path.has_loans() {
            self.give_up_at(leaf, frame.site, Gap::not_given_back());
            return None;
        }
        Some(leaf)
    }

    /// Proves a modular function from its contract alone.
    pub(super) fn run_modular(&mut self, root: &Path<'a>, entry: u64) -> Result<(), Timeout> {
        let guidance = &root.subject.hints.functions[&entry];
        let signature = &root.subject.signatures[&entry];
        let mut leaf = self.tree.leaf(None, signature.enter(root));
        let exit = signature.exit_label(root);
        let seam = Seam {
            deep: leaf.path.free_slots(1)[0],
            point: signature.window.clone(),
        };
        let Some(ghosts) = seam
            .open(&mut leaf.path)
            .and(asserted(&leaf.path))
            .map(|a| signature.ghosts(&a))
        else {
            self.give_up(leaf, Gap::no_call());
            return Ok(());
        };
        self.seam = Some(seam.clone());
        let frame = Frame { entry, site: None };
        for leaf in self.assume(vec![leaf]) {
            let [returned, unwound] =
                self.follow_hinted((leaf, ghosts.clone()), guidance, frame, Registers::saved())?;
            unwound
                .into_iter()
                .for_each(|leaf| self.give_up(leaf, unwinds()));
            for mut leaf in returned {
                let path = &mut leaf.path;
                let is_returned = |slot| exit.entry.owned.iter().any(|(own, _)| *own == slot);
                let jump = seam.close(path).and_then(|()| {
                    tidy(path, is_returned)?;
                    let arguments = signature.exit_arguments(&asserted(path)?);
                    let (goals, _) = path
                        .state
                        .arrive(signature.exit.0, &exit, &arguments)
                        .ok()?;
                    Some(Ending::Goto(
                        signature.exit.0,
                        arguments,
                        path.prove_all(&goals).ok()?,
                    ))
                });
                match jump {
                    Some(jump) => self.tree.finish(leaf, jump),
                    None => self.give_up_at(leaf, Some(entry), Gap::not_given_back()),
                }
            }
        }
        Ok(())
    }
}
