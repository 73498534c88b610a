//! One path through the program: the checker's own symbolic state, a solver that knows the same
//! facts, and the steps taken so far.
//!
//! The state changes only by steps that the checker's mirror has planned, with their needs proved
//! on the spot. So what inference believes is what the kernel will believe. A need that cannot be
//! proved raises an [`Alarm`], and is assumed, so that one fault is reported once.

mod alarm;
mod arrays;
mod awaited;
mod bindings;
mod context;
mod heuristic;
mod history;
mod interval;
mod kind;
mod location;
mod packing;
mod path;
mod premises;
mod provenance;
mod quantified;
mod resources;
mod rule;
mod trace;

pub use alarm::{Alarm, AlarmState, Moment, Raised, Route, UNREACHABLE};
pub use arrays::{Array, Field};
pub use awaited::{Awaited, Held, Reread, Stage};
pub use bindings::Bindings;
pub use context::{Context, Precision};
pub use heuristic::{Heuristic, Heuristics};
pub use interval::{Interval, TELLING_BITS, describe};
pub use kind::AlarmKind;
pub use location::{Aspect, Cell, Key, Location, Place, Run, Site};
pub use packing::Packing;
pub use path::{Path, Refusal, Split};
pub use premises::{Premises, Product};
pub use provenance::{Introduction, Provenance};
pub use quantified::{Call, mentions};
pub use resources::{STACK, anchor, is_based_on};
pub use rule::Rule;
pub use trace::{Deferred, Guard, Trace};
