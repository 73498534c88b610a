//! The predicates that inference defines for heap structures. They travel in the certificate, as data.

mod holder;
mod owners;
mod pool;
mod role;
mod shape;
mod table;

pub use holder::{Member, Queue, measure_at_head};
pub use owners::{Array, elements_differ};
pub use pool::Pool;
pub use role::{ArrayId, QueueId, Role, ShapeId};
pub use shape::{Bound, Field, Holding, Link, Measure, Quantity, Shape, Sum, Up};
pub use table::{Shapes, Use};
