//! What a path knew at an open check, and where it came to know no more of each variable.

use std::rc::Rc;

use crashproof_arith::Solver;
use crashproof_logic::{Fact, Registers, State, Var};

use super::{Path, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Birth {
    Label,
    /// The return of a call by contract.
    Call,
    Load,
}

/// Some variables that began at an address, and those before them.
pub(crate) struct Births {
    pub variables: std::ops::Range<Var>,
    pub how: Birth,
    pub pc: u64,
    pub earlier: Option<Rc<Births>>,
}

/// A long history must not be dropped by recursion.
impl Drop for Births {
    fn drop(&mut self) {
        let mut earlier = self.earlier.take();
        while let Some(mut births) = earlier.and_then(Rc::into_inner) {
            earlier = births.earlier.take();
        }
    }
}

#[derive(Clone)]
pub(crate) struct Scene {
    state: State,
    solver: Solver,
    pub births: Option<Rc<Births>>,
    pub goal: Option<Fact>,
    /// The registers at each call on the stack, innermost first.
    pub callers: Vec<Registers>,
}

impl Scene {
    pub fn path<'a>(&self, subject: Subject<'a>) -> Option<Path<'a>> {
        let mut path = Path::start(subject)?;
        (path.state, path.solver) = (self.state.clone(), self.solver.clone());
        Some(path)
    }
}

impl Path<'_> {
    pub fn scene(&self, goal: Option<&Fact>) -> Scene {
        Scene {
            state: self.state.clone(),
            solver: self.solver.clone(),
            births: self.births.clone(),
            goal: goal.cloned(),
            callers: Vec::new(),
        }
    }

    /// Notes where the variables from `first` on began.
    pub fn note_births(&mut self, first: Var, how: Birth, pc: u64) {
        let (variables, earlier) = (first..self.state.next_var, self.births.take());
        self.births = Some(Rc::new(Births {
            variables,
            how,
            pc,
            earlier,
        }));
    }
}
