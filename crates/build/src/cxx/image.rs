//! A linked program, as bytes at addresses and names for them.

use std::collections::BTreeMap;

use crashproof_binary::Architecture;
use gimli::{EndianSlice, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};

pub type Reader<'a> = EndianSlice<'a, LittleEndian>;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Elf(#[from] object::Error),
    #[error(transparent)]
    Dwarf(#[from] gimli::Error),
    #[error("the program has no bytes at {0:#x}")]
    Outside(u64),
    #[error("the table of handlers at {0:#x} has an encoding that clang does not write")]
    Encoding(u64),
}

pub struct Image<'a> {
    file: ElfFile64<'a>,
    pub architecture: Architecture,
    pub symbols: Vec<(&'a str, u64)>,
    segments: BTreeMap<u64, &'a [u8]>,
}

impl<'a> Image<'a> {
    pub fn parse(bytes: &'a [u8], architecture: Architecture) -> Result<Self, Fault> {
        let file = ElfFile64::parse(bytes)?;
        let defined = file.symbols().filter(|symbol| symbol.is_definition());
        let symbols = defined.filter_map(|symbol| Some((symbol.name().ok()?, symbol.address())));
        let segments = (file.segments()).map(|segment| Ok((segment.address(), segment.data()?)));
        Ok(Self {
            architecture,
            symbols: symbols.collect(),
            segments: segments.collect::<Result<_, Fault>>()?,
            file,
        })
    }

    pub fn entry(&self) -> u64 {
        self.file.entry()
    }

    pub fn address_of(&self, name: &str) -> Option<u64> {
        let found = self.symbols.iter().find(|symbol| symbol.0 == name);
        found.map(|symbol| symbol.1)
    }

    /// Its address and its bytes.
    pub fn section(&self, name: &str) -> Result<(u64, &'a [u8]), Fault> {
        match self.file.section_by_name(name) {
            Some(section) => Ok((section.address(), section.data()?)),
            None => Ok((0, &[])),
        }
    }

    /// Reads on from an address.
    pub fn at(&self, address: u64) -> Result<Reader<'a>, Fault> {
        let segment = self.segments.range(..=address).next_back();
        let rest = segment.and_then(|(start, bytes)| bytes.get((address - start) as usize..));
        Ok(Reader::new(
            rest.ok_or(Fault::Outside(address))?,
            LittleEndian,
        ))
    }
}
