//! The functions that have call frame information, and how to leave the frame of each. C++ has it
//! in `.eh_frame`, and C, through which a callback may throw, in `.debug_frame`.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, FrameDescriptionEntry, LittleEndian,
    Pointer, RegisterRule, UnwindContext, UnwindSection,
};

use super::image::{Fault, Image, Reader};

/// How to get back the caller's registers, which are given by their numbers.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Frame {
    /// The caller's stack pointer is this register plus `size`.
    pub base: u16,
    pub size: i64,
    /// Each with its offset from the caller's stack pointer.
    pub saved: Vec<(u16, i64)>,
}

pub struct Function<'a> {
    entry: FrameDescriptionEntry<Reader<'a>>,
    is_c: bool,
}

impl Function<'_> {
    pub fn code(&self) -> Range<u64> {
        self.entry.initial_address()..self.entry.end_address()
    }

    /// The address of its table of handlers.
    pub fn handlers(&self) -> Option<u64> {
        self.entry.lsda().map(Pointer::pointer)
    }
}

pub struct Frames<'a> {
    for_cxx: EhFrame<Reader<'a>>,
    for_c: DebugFrame<Reader<'a>>,
    bases: BaseAddresses,
    /// In the order of their addresses.
    pub functions: Vec<Function<'a>>,
}

fn functions_in<'a, Section: UnwindSection<Reader<'a>>>(
    section: &Section,
    bases: &BaseAddresses,
    is_c: bool,
) -> Result<Vec<Function<'a>>, Fault> {
    let (mut entries, mut functions) = (section.entries(bases), Vec::new());
    while let Some(entry) = entries.next()? {
        if let CieOrFde::Fde(partial) = entry {
            let entry = partial.parse(Section::cie_from_offset)?;
            // The linker leaves the entries of dropped functions behind, at address 0.
            functions.extend((entry.initial_address() != 0).then_some(Function { entry, is_c }));
        }
    }
    Ok(functions)
}

impl<'a> Frames<'a> {
    pub fn read(image: &Image<'a>) -> Result<Self, Fault> {
        let (address, bytes) = image.section(".eh_frame")?;
        let for_cxx = EhFrame::new(bytes, LittleEndian);
        let mut for_c = DebugFrame::new(image.section(".debug_frame")?.1, LittleEndian);
        for_c.set_address_size(8);
        let bases = BaseAddresses::default().set_eh_frame(address);
        let mut functions = functions_in(&for_cxx, &bases, false)?;
        functions.extend(functions_in(&for_c, &bases, true)?);
        functions.sort_by_key(|function| function.code().start);
        functions.dedup_by_key(|function| function.code().start);
        Ok(Self {
            for_cxx,
            for_c,
            bases,
            functions,
        })
    }

    /// The frame during the call at `pc`. There is none if it does not simply save its registers,
    /// as compiled code does.
    pub fn at(&self, function: &Function<'a>, pc: u64) -> Result<Option<Frame>, Fault> {
        let (context, entry) = (&mut UnwindContext::new(), &function.entry);
        let row = match function.is_c {
            true => entry.unwind_info_for_address(&self.for_c, &self.bases, context, pc)?,
            false => entry.unwind_info_for_address(&self.for_cxx, &self.bases, context, pc)?,
        };
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else {
            return Ok(None);
        };
        let mut saved = Vec::new();
        for (register, rule) in row.registers() {
            match rule {
                RegisterRule::Offset(offset) => saved.push((register.0, *offset)),
                _ => return Ok(None),
            }
        }
        saved.sort_unstable();
        let link = entry.cie().return_address_register();
        let returns = saved.iter().any(|&(register, _)| register == link.0);
        Ok(returns.then_some(Frame {
            base: register.0,
            size: offset,
            saved,
        }))
    }
}
