//! What the logic sees of an ELF file. Mirrors `theories/Machine/Prepare.v`.

use std::sync::Arc;

use object::LittleEndian;
use object::elf::{ET_EXEC, FileHeader64, PF_W, PF_X, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};

use crate::{Abi, Architecture, Dialogue, Error, Micro, Obstacle, Service, isa};

/// The addresses `start..stop` of a loaded segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    pub start: u64,
    pub stop: u64,
    pub writable: bool,
}

impl Region {
    pub fn contains(&self, address: u64) -> bool {
        (self.start..self.stop).contains(&address)
    }
}

/// What the file holds for one region. The rest of the region is zero.
#[derive(Clone, Debug)]
struct Contents {
    bytes: Vec<u8>,
    executable: bool,
}

#[derive(Clone, Debug)]
pub struct Program {
    architecture: Architecture,
    reader: Arc<isa::Reader>,
    entry: u64,
    regions: Vec<Region>,
    contents: Vec<Contents>,
    dialogue: Option<Dialogue>,
}

impl Program {
    /// Reads an executable. The loader in Rocq is stricter, and has the last word.
    pub fn parse(elf: &[u8]) -> Result<Self, Error> {
        let header = FileHeader64::<LittleEndian>::parse(elf)?;
        let endian = header.endian()?;
        let architecture = Architecture::of(elf)?;
        if header.e_type(endian) != ET_EXEC {
            return Err(Error::Foreign);
        }
        let entry = header.e_entry(endian);
        let mut program = Self {
            architecture,
            reader: isa::Reader::new(architecture).into(),
            entry,
            regions: Vec::new(),
            contents: Vec::new(),
            dialogue: None,
        };
        for segment in header.program_headers(endian, elf)? {
            if segment.p_type(endian) != PT_LOAD {
                continue;
            }
            let start = segment.p_vaddr(endian);
            let invalid = |cause| Error::Segment {
                address: start,
                cause,
            };
            let stop = start
                .checked_add(segment.p_memsz(endian))
                .ok_or_else(|| invalid("runs past the end of the address space"))?;
            let bytes = segment
                .data(endian, elf)
                .map_err(|()| invalid("runs past the end of the file"))?;
            let flags = segment.p_flags(endian);
            program.regions.push(Region {
                start,
                stop,
                writable: flags & PF_W != 0,
            });
            program.contents.push(Contents {
                bytes: bytes.to_vec(),
                executable: flags & PF_X != 0,
            });
        }
        if !program.is_code(entry) {
            return Err(Error::Entry(entry));
        }
        let start = program.ordinary_start();
        if let Some(inbox) = program.word(start).and_then(isa::inbox) {
            program.dialogue = Some(Dialogue { start, inbox });
            for region in &mut program.regions {
                (region.start, region.stop) = (region.start.min(inbox), region.stop.min(inbox));
            }
        }
        Ok(program)
    }

    /// If the program is built for a specification. Its regions then end below the inbox.
    #[doc(hidden)]
    pub fn dialogue(&self) -> Option<Dialogue> {
        self.dialogue
    }

    /// The instruction at `pc`, if there is one that the logic knows.
    pub fn fetch(&self, pc: u64) -> Option<Micro> {
        let is_exchange = (self.dialogue).is_some_and(|it| (it.start..it.stop()).contains(&pc));
        self.reader.fetch(self, pc).filter(|_| !is_exchange)
    }

    #[doc(hidden)]
    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    #[doc(hidden)]
    pub fn abi(&self) -> &'static Abi {
        self.architecture.abi()
    }

    /// The address after the instruction at `pc`.
    #[doc(hidden)]
    pub fn following(&self, pc: u64) -> u64 {
        self.reader.following(self, self.abi().instruction(pc))
    }

    /// For an address that has no micro-operation.
    #[doc(hidden)]
    pub fn obstacle(&self, pc: u64) -> Obstacle {
        self.reader.obstacle(self, pc)
    }

    /// Whether the instruction at `pc` is there to end the program.
    #[doc(hidden)]
    pub fn is_trap(&self, pc: u64) -> bool {
        self.obstacle(pc) == Obstacle::Trap
    }

    /// Whether an instruction could start at an address.
    #[doc(hidden)]
    pub fn is_code(&self, address: u64) -> bool {
        let unit = self.abi().instruction_alignment;
        self.segment(address).is_some_and(|(region, contents)| {
            address.is_multiple_of(unit) && contents.executable && region.stop - address >= unit
        })
    }

    /// The instruction word at `pc`, if instructions are words, and that address is aligned and executable.
    pub fn word(&self, pc: u64) -> Option<u32> {
        (self.abi().instruction_alignment == 4 && self.is_code(pc))
            .then(|| u32::from_le_bytes([0, 1, 2, 3].map(|i| self.image(pc + i))))
    }

    /// The service of the core that starts at `pc`.
    pub fn core_service(&self, pc: u64) -> Option<Service> {
        let offset = pc.checked_sub(self.entry)?;
        (self.architecture.core().services)
            .iter()
            .find(|(start, _)| *start == offset)
            .map(|&(_, service)| service)
    }

    /// The byte that the loader puts at `address`, or zero outside the regions.
    pub fn image(&self, address: u64) -> u8 {
        let byte = self.segment(address).and_then(|(region, contents)| {
            contents
                .bytes
                .get(usize::try_from(address - region.start).ok()?)
        });
        byte.copied().unwrap_or(0)
    }

    /// The loaded segments, in the order of the file.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The start of each segment, and what the file holds for it.
    pub fn contents(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let segments = self.regions.iter().zip(&self.contents);
        segments.map(|(region, contents)| {
            let size = usize::try_from(region.stop - region.start).unwrap_or(usize::MAX);
            (
                region.start,
                &contents.bytes[..contents.bytes.len().min(size)],
            )
        })
    }

    pub fn entry(&self) -> u64 {
        self.entry
    }

    /// What its core grants.
    #[doc(hidden)]
    pub fn budget(&self) -> crate::Budget {
        let (offset, word) = crate::isa::RELEASED_CORE;
        match self.word(self.entry.wrapping_add(offset)) {
            Some(found) if found == word => crate::Budget::RELEASED,
            _ => crate::Budget::CURRENT,
        }
    }

    /// Where the core's set-up hands over.
    pub fn ordinary_start(&self) -> u64 {
        let size = self.architecture.core().size;
        (self.dialogue).map_or(self.entry.wrapping_add(size), |it| it.stop())
    }

    fn segment(&self, address: u64) -> Option<(&Region, &Contents)> {
        self.regions
            .iter()
            .zip(&self.contents)
            .find(|(region, _)| region.contains(address))
    }
}

impl isa::Executable for Program {
    fn code_byte(&self, address: u64) -> Option<u8> {
        let (_, contents) = self.segment(address)?;
        contents.executable.then(|| self.image(address))
    }

    fn word(&self, pc: u64) -> Option<u32> {
        Program::word(self, pc)
    }
}
