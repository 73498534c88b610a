//! What the prover sees of an executable: its instructions as micro-operations, its loaded
//! bytes, and the source places that they came from.
//!
//! Nothing here is trusted. The kernel's checker reads the same file by itself, and a
//! disagreement can only fail a proof.

mod abi;
mod debug_info;
mod declarations;
mod dialogue;
mod error;
mod isa;
mod micro;
mod program;
mod register_set;
mod service;
mod symbol;

pub use debug_info::{DebugInfo, Frame};
pub use declarations::{Declarations, Home, Reading, Routine, Type, Variable};
pub use error::Error;
#[doc(hidden)]
pub use isa::{Architecture, Obstacle, system_call_name};
pub use isa::{lower, system_service};
pub use micro::{Expr, MODULUS, Micro, Operator, Register, View};
pub use program::{Program, Region};
pub use service::{
    Budget, HIGHEST_ADDRESS, LARGEST_BLOCK, LARGEST_REQUEST, LOWEST_ADDRESS, PAGE_SIZE, PROTECT,
    STACK_SIZE, Service,
};
pub use symbol::Symbol;
#[doc(hidden)]
pub use {
    abi::{Abi, Returns},
    dialogue::Dialogue,
    register_set::RegisterSet,
};
