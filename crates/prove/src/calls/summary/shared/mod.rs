//! Summaries that many calls share, so that a costly function is not followed again for each.
//!
//! A function is inlined until its calls with the same constant arguments have cost enough. The next
//! such call is then lent all that it can reach, and that *footprint* becomes the entry of a contract.
//! The body runs once from there, and its exits are the joins of the paths that leave. A later call that
//! the entry does not admit widens it, which makes another summary.
//!
//! A summary that opens a check where inlining did not is thrown away. The contracts are defined at the
//! call of the harness, so they inherit the input and its size.

mod call;
mod sharing;
mod summary;

pub use call::call_plainly;
pub use sharing::{Sharer, Sharing};
