//! Which processor a program is for.

use std::fmt;

use object::LittleEndian;
use object::elf::{EM_RISCV, EM_X86_64, FileHeader64};
use object::read::elf::FileHeader;

use super::{Core, riscv, x86};
use crate::{Abi, Error};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Architecture {
    #[default]
    RiscV64,
    X86_64,
}

impl Architecture {
    pub const ALL: [Self; 2] = [Self::RiscV64, Self::X86_64];

    /// That which an ELF file's header names.
    pub fn of(elf: &[u8]) -> Result<Self, Error> {
        let header = FileHeader64::<LittleEndian>::parse(elf)?;
        match header.e_machine(header.endian()?) {
            EM_RISCV => Ok(Self::RiscV64),
            EM_X86_64 => Ok(Self::X86_64),
            _ => Err(Error::Foreign),
        }
    }

    /// As `--arch`, the manifest and `uname -m` spell it.
    pub const fn name(self) -> &'static str {
        match self {
            Self::RiscV64 => "riscv64",
            Self::X86_64 => "x86_64",
        }
    }

    pub const fn abi(self) -> &'static Abi {
        match self {
            Self::RiscV64 => &riscv::ABI,
            Self::X86_64 => &x86::ABI,
        }
    }

    pub(crate) const fn core(self) -> &'static Core {
        match self {
            Self::RiscV64 => &riscv::CORE,
            Self::X86_64 => &x86::CORE,
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.name() == name)
    }
}

/// Its name in a sentence.
impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RiscV64 => "RISC-V",
            Self::X86_64 => "x86-64",
        })
    }
}
