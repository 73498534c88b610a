//! Linear integer arithmetic that gives a proof with every answer.
//!
//! The work is done in three layers, cheapest first. `bounds` files each fact as a bound on a
//! linear form, and rounds it as far as the integers allow. `simplex` decides what follows over
//! the rationals. `search` splits cases, a few levels deep, where the rational solution is not an
//! integer one. `reason` records why each bound holds, and writes the refutation.
//!
//! The solver is complete over the rationals only. Its answers depend on nothing but the sequence
//! of calls; where a proof needs a case split, earlier queries can decide whether it is found.

mod bounds;
mod equations;
mod fraction;
mod reason;
mod row;
mod search;
mod simplex;
mod solver;
mod vertices;

pub use solver::{Bound, Solution, Solver};
