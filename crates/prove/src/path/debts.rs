//! A fact that a hint asks for is assumed at once, and proved only if its path is still part of the
//! proof in the end. The search is costly, and most paths belong to rounds of loops that are undone.

use std::rc::Rc;

use crashproof_logic::{Ending, Fact, FactId};

use super::{Gap, Path, Scene, Trace, Unmet, quantified};
use crate::{OpenCheck, Options};

#[derive(Clone)]
pub(crate) struct Debt<'a> {
    /// Its position among the asides.
    aside: usize,
    /// The path on which the fact fails, with the first fact and the first call that say so.
    failing: Rc<Path<'a>>,
    first: (FactId, usize),
    /// Until the explorer has made an open check of it.
    pub gap: Option<Gap>,
    pub check: Option<(OpenCheck, Rc<Scene>)>,
}

impl Path<'_> {
    /// Assumes a fact. If it cannot be proved, `gap` is reported.
    pub fn demand(&mut self, fact: &Fact, gap: impl FnOnce() -> Gap) -> Result<(), Unmet> {
        if self.holds(fact) {
            return Ok(());
        }
        let (gap, first) = (gap().seen_on(self, Some(fact)), self.goal_start());
        let (aside, mut failing) = (self.trace.asides.len(), None);
        let put_off = |path| {
            failing = Some(Rc::new(path));
            Some(Ending::Finish.into())
        };
        self.aside(fact, put_off);
        let Some(failing) = failing else {
            return self.stuck(gap);
        };
        self.trace.debts.push(Debt {
            aside,
            failing,
            first,
            gap: Some(gap),
            check: None,
        });
        self.solver.refute().map_or(Ok(()), |_| Err(Unmet::Stuck))
    }
}

impl Trace<'_> {
    /// Gives whether all are proved. The others become open checks.
    pub fn pay_debts(&mut self, options: &Options) -> bool {
        let mut is_paid = true;
        for debt in std::mem::take(&mut self.debts) {
            let failing = Some(Rc::unwrap_or_clone(debt.failing)).filter(|_| !options.must_stop());
            let (_, fact, script) = &mut self.asides[debt.aside];
            let place = debt.check.as_ref().map(|check| check.0.stack.first());
            tracing::debug!(%fact, "debt at {place:x?}");
            match failing.and_then(|path| quantified::refute(path, debt.first)) {
                Some(refutation) => *script = refutation,
                None => {
                    tracing::trace!(%fact, "unproved");
                    is_paid = false;
                    self.open
                        .extend(debt.check.filter(|_| !options.must_stop()));
                }
            }
        }
        is_paid
    }
}
