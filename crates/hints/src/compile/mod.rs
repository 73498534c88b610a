//! From the tree of a hint to predicates and observations.
//!
//! Each number that a hint reads from the program becomes a symbol. A *moment* is a point of a run at which
//! symbols are observed. Those of a function's entry are kept as ghosts for its later moments.

mod arithmetic;
mod assertion;
mod declaration;
mod function;
mod lower;
mod memory;
mod operand;
mod owners;
mod recursion;
mod scope;
mod values;
mod variable;

pub use declaration::Compiler;
pub use function::{
    applicable, begin_function, begin_inlined, finish_function, invariant, statement,
};
pub use scope::Site;
