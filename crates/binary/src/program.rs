//! What the logic sees of an ELF file. Mirrors `theories/Machine/Prepare.v`.

use object::LittleEndian;
use object::elf::{ET_EXEC, FileHeader64, PF_W, PF_X, PT_LOAD};
use object::read::elf::{FileHeader, ProgramHeader};

use crate::{Abi, Dialogue, Error, Micro, Service, isa};

/// Where each service of the core starts, counted from the entry point, as in
/// `theories/Runtime/Code.v`.
const CORE_SERVICES: [(u64, Service); 8] = [
    (128, Service::Check),
    (252, Service::Mark),
    (376, Service::Allocate),
    (504, Service::Release),
    (532, Service::Measure),
    (624, Service::Move),
    (604, Service::Copy),
    (768, Service::Fill),
];

/// Ordinary code starts right after the core.
const CORE_SIZE: u64 = 856;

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
        if header.e_machine(endian) != isa::MACHINE || header.e_type(endian) != ET_EXEC {
            return Err(Error::Foreign);
        }
        let entry = header.e_entry(endian);
        let mut program = Self {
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
        program.word(entry).ok_or(Error::Entry(entry))?;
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
        isa::lower(pc, self.word(pc).filter(|_| !is_exchange)?)
    }

    #[doc(hidden)]
    pub fn abi(&self) -> &'static Abi {
        &isa::ABI
    }

    /// The address after the instruction at `pc`.
    #[doc(hidden)]
    pub fn following(&self, pc: u64) -> u64 {
        pc + self.abi().instruction_size
    }

    /// Whether the instruction at `pc` is there to end the program.
    #[doc(hidden)]
    pub fn is_trap(&self, pc: u64) -> bool {
        self.word(pc).is_some_and(isa::is_trap)
    }

    /// The instruction word at `pc`, if that address is aligned and executable.
    pub fn word(&self, pc: u64) -> Option<u32> {
        let (region, contents) = self.segment(pc)?;
        (pc.is_multiple_of(4) && contents.executable && region.stop - pc >= 4)
            .then(|| u32::from_le_bytes([0, 1, 2, 3].map(|i| self.image(pc + i))))
    }

    /// The service of the core that starts at `pc`.
    pub fn core_service(&self, pc: u64) -> Option<Service> {
        let offset = pc.checked_sub(self.entry)?;
        CORE_SERVICES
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
        (self.dialogue).map_or(self.entry.wrapping_add(CORE_SIZE), |it| it.stop())
    }

    fn segment(&self, address: u64) -> Option<(&Region, &Contents)> {
        self.regions
            .iter()
            .zip(&self.contents)
            .find(|(region, _)| region.contains(address))
    }
}
