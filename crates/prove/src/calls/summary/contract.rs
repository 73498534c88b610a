//! An inferred contract.
//!
//! Its entry is an invariant over the arguments and the memory of some calls, with more parameters
//! for what the calling convention passes. The frames of the callers stay aside.

use std::rc::Rc;

use crashproof_logic::{Fact, Int, Name, Term};
use crashproof_symex::state::Path;

use super::linkage::Linkage;
use crate::domain::Invariant;

/// What a contract demands of the free stack.
#[derive(Clone)]
pub struct StackBound {
    pub facts: Vec<Fact>,
    /// The bytes that every level has, by those facts.
    pub least: Int,
}

impl StackBound {
    pub fn of_at_least(size: &Term, least: Int) -> Self {
        Self {
            facts: vec![Fact::Ge(size - &least)],
            least,
        }
    }
}

pub struct Contract {
    pub name: Name,
    pub invariant: Rc<Invariant>,
    pub stack_bound: StackBound,
    /// The contract as the checker sees it.
    pub expanded: crashproof_logic::Contract,
}

impl Contract {
    /// Puts a path whose stack is cut into the entry's shape, and gives its arguments.
    pub fn admit(&self, scope: &Path, path: &mut Path) -> Option<Vec<Term>> {
        let arrival = self.invariant.admit(scope, path)?;
        Some([arrival.arguments, Linkage::arguments(path)?].concat())
    }
}
