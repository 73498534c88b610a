//! The logic that certificates speak, and a mirror of the checker in `theories/Checker/`, module
//! for module and under the same names.
//!
//! Nothing here is trusted. The prover walks a program with the mirror's [`State`]: it asks
//! [`plan_step`] what a step needs, proves that, and calls [`State::apply`]. [`check`] follows a
//! whole [`Script`] as the kernel will, and [`encode`] writes it as a certificate.

mod access;
mod certificate;
mod code;
mod encode;
mod entail;
mod evidence;
mod expression;
mod extension;
mod fact;
mod failure;
mod int;
mod laws;
mod notes;
#[doc(hidden)]
pub mod reply;
mod reshape;
mod resource;
mod script;
mod serve;
mod state;
mod step;
mod term;

pub use access::*;
pub use certificate::*;
pub use code::*;
pub use encode::*;
pub use entail::*;
pub use evidence::*;
pub use expression::*;
pub use extension::*;
pub use fact::*;
pub use failure::*;
pub use int::*;
pub use laws::*;
pub use notes::*;
pub use reshape::*;
pub use resource::*;
pub use script::*;
pub use serve::*;
pub use state::*;
pub use step::*;
pub use term::*;

/// The checker's `require`, for use with `?`.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
