//! What a path knows, apart from what it has done.

use std::collections::BTreeMap;
use std::rc::Rc;

use crashproof_arith::Solver;
use crashproof_binary::Register;
use crashproof_logic::{Fact, Int, State, Term, Var};

use super::interval::Interval;
use super::location::Cell;
use super::quantified::QuantifiedFacts;

/// `z = x * y`, known in both orders.
#[derive(Clone)]
pub struct Product {
    pub x: Term,
    pub y: Term,
    pub z: Term,
    /// The ranges of the factors when the product was last bounded.
    pub ranges: [Interval; 2],
}

/// The results of machine arithmetic that have a variable, and the cases that it still asks for.
#[derive(Clone, Default)]
pub struct BitState {
    /// Dividend, divisor and variable of each named quotient.
    pub quotients: Rc<Vec<(Term, Int, Var)>>,
    pub products: Rc<Vec<Product>>,
    /// How often instructions have split the path since its last label.
    pub splits: u32,
    /// Cases to split off before the next instruction, because each contradicts what is known.
    pub absurd_cases: Vec<Fact>,
    /// For a register that was last set by a load, the cell and its value.
    pub loaded: Rc<BTreeMap<Register, (Cell, Term)>>,
}

#[derive(Clone)]
pub struct Premises {
    pub state: State,
    pub solver: Solver,
    pub quantified: QuantifiedFacts,
    pub bits: BitState,
}

impl Premises {
    /// The solver and the index are still empty.
    pub fn of(state: State) -> Self {
        Self {
            state,
            solver: Solver::new(),
            quantified: QuantifiedFacts::default(),
            bits: BitState::default(),
        }
    }
}
