//! Accepted and rejected uses of every rule of the checker, in one module for each of its files.
//!
//! Each case runs in the mirror and, as an encoded certificate, in Rocq. The two must agree on the
//! verdict, on the place of a failure, and on the whole state after the script's first steps.

mod support;

mod access;
mod entail;
mod evidence;
mod expression;
mod laws;
mod notes;
mod parse;
mod reshape;
mod script;
mod serve;
mod step;
