//! What the logic sees of an executable. Mirrors `program` in `Logic/Rules.v`.

use crashproof_binary::{Architecture, Dialogue, Micro, Program, Region, Service};

use crate::Int;

/// A [`Program`], or a few micro-operations that stand in for one.
pub trait Code {
    fn fetch(&self, pc: u64) -> Option<Micro>;
    fn core_service(&self, pc: u64) -> Option<Service>;
    /// The byte that the loader puts at an address.
    fn image(&self, address: u64) -> u8;
    fn regions(&self) -> &[Region];
    fn ordinary_start(&self) -> u64;
    #[doc(hidden)]
    fn dialogue(&self) -> Option<Dialogue> {
        None
    }
    #[doc(hidden)]
    fn architecture(&self) -> Architecture {
        Architecture::default()
    }
}

impl Code for Program {
    fn fetch(&self, pc: u64) -> Option<Micro> {
        Program::fetch(self, pc)
    }

    fn core_service(&self, pc: u64) -> Option<Service> {
        Program::core_service(self, pc)
    }

    fn image(&self, address: u64) -> u8 {
        Program::image(self, address)
    }

    fn regions(&self) -> &[Region] {
        Program::regions(self)
    }

    fn ordinary_start(&self) -> u64 {
        Program::ordinary_start(self)
    }

    fn dialogue(&self) -> Option<Dialogue> {
        Program::dialogue(self)
    }

    fn architecture(&self) -> Architecture {
        Program::architecture(self)
    }
}

/// The little-endian number that the loader puts in `size` bytes from `address`.
pub fn image_number(code: &dyn Code, address: &Int, size: u8) -> Int {
    (0..size).rev().fold(Int::ZERO, |higher, index| {
        let byte = (address + Int::from(index))
            .to_u64()
            .map_or(0, |a| code.image(a));
        (higher << 8) + Int::from(byte)
    })
}
