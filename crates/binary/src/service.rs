//! What ordinary code may call. Mirrors `theories/Logic/Services.v`, which has the contracts.

/// The largest size that `Allocate` may be asked for.
pub const LARGEST_REQUEST: u64 = 1 << 40;
pub const STACK_SIZE: u64 = 1 << 23;
/// The stack and the heap lie between this address and [`HIGHEST_ADDRESS`].
pub const LOWEST_ADDRESS: u64 = 1 << 32;
pub const HIGHEST_ADDRESS: u64 = 1 << 56;

/// No larger request is granted, as far as a proof may know.
#[doc(hidden)]
pub const LARGEST_BLOCK: u64 = 1 << 36;
/// The number of `mprotect`. It is the service `Protect` of the theories.
#[doc(hidden)]
pub const PROTECT: u64 = 226;
#[doc(hidden)]
pub const PAGE_SIZE: u64 = 4096;

/// What a core grants before it ends the run, in bytes. Mirrors `theories/Runtime/Layout.v`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub one_block: u64,
    /// Redzones included.
    pub all_blocks: u64,
    /// A block takes its size, rounded down to a multiple of this, and twice this.
    pub alignment: u64,
}

impl Budget {
    pub const CURRENT: Budget = Budget {
        one_block: (9 << 30) + (2 << 20),
        all_blocks: 36 << 30,
        alignment: 64,
    };
    /// That of the first release.
    pub const RELEASED: Budget = Budget {
        one_block: 2 << 30,
        all_blocks: 8 << 30,
        alignment: 32,
    };
}

/// A function of the runtime's core, or a system call. Each comment lists the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Service {
    /// Address, size.
    Check,
    /// Address, size, how many of these bytes are addressable.
    Mark,
    /// Size.
    Allocate,
    /// Block.
    Release,
    /// Block.
    Measure,
    /// To, from, size.
    Move,
    /// To, from, size; different ranges must not overlap.
    Copy,
    /// To, byte, size.
    Fill,
    /// Descriptor, buffer, size.
    Read,
    /// Descriptor, buffer, size.
    Write,
    /// `set_tid_address`, whose argument does not matter.
    SetThread,
    /// Status.
    Exit,
}
