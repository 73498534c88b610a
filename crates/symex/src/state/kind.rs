//! The kinds of alarm. Their names are those in reports, and never change.

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum AlarmKind {
    OutOfBounds,
    NullPointer,
    /// The pointer is in no object that is known to be live.
    DanglingPointer,

    WriteToConstant,
    InvalidFree,
    Overlap,
    AllocationSize,
    StackOverflow,
    /// A call of `abort`, or of a function like it.
    Abort,
    /// One of the compiler's checks.
    Trap,
    Exit,
    UnknownTarget,
    SystemCall,
    UnknownInstruction,
    Arithmetic,
    Invariant,
    Contract,
    Hint,
    /// One that a specification may not allow, or none at all.
    Reply,
}
