//! The exchange of a program that is proved against a specification. Mirrors
//! `theories/Exchange/Code.v`.

use crate::Register;

const REFUSE_OFFSET: u64 = 60;
const ACCEPT_OFFSET: u64 = 76;
const EXCHANGE_SIZE: u64 = 144;

/// Where the exchange lies, and where it puts the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialogue {
    pub(crate) start: u64,
    pub inbox: u64,
}

impl Dialogue {
    pub const INBOX_SIZE: u64 = 1 << 26;
    /// It holds the size of the input when ordinary code starts.
    pub const SIZE_REGISTER: Register = Register(9);

    pub fn accept_at(&self) -> u64 {
        self.start + ACCEPT_OFFSET
    }

    pub fn refuse_at(&self) -> u64 {
        self.start + REFUSE_OFFSET
    }

    pub(crate) fn stop(&self) -> u64 {
        self.start + EXCHANGE_SIZE
    }
}
