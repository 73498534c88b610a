//! The predicates that inference defines for heap structures. They travel in the certificate, as data.

mod owners;
mod role;
mod shape;
mod table;

pub use owners::{Array, elements_differ};
pub use role::{ArrayId, Role, ShapeId};
pub use shape::{Bound, Field, Holding, Link, Measure, Quantity, Shape, Sum, Up};
pub use table::{Shapes, Use};
