//! Finds the calls and the jumps in a function's machine code.

use std::ops::Range;

use crashproof_binary::Architecture;
use gimli::Reader as _;
use iced_x86::{Decoder, DecoderOptions, FlowControl, Instruction, Mnemonic};

use super::image::{Fault, Image, Reader};

/// A call, or a jump that may leave its function.
pub struct Transfer {
    pub pc: u64,
    pub next: u64,
    /// Unknown if it goes through a pointer.
    pub target: Option<u64>,
    pub links: bool,
}

pub fn within(image: &Image, code: Range<u64>) -> Result<Vec<Transfer>, Fault> {
    let mut reader = image.at(code.start)?;
    reader.truncate((code.end - code.start) as usize)?;
    let mut found = match image.architecture {
        Architecture::RiscV64 => on_risc_v(reader, code.clone())?,
        Architecture::X86_64 => on_x86_64(reader.slice(), code.start),
    };
    found.retain(|it| it.links || it.target.is_none_or(|target| !code.contains(&target)));
    Ok(found)
}

fn on_risc_v(mut reader: Reader, code: Range<u64>) -> Result<Vec<Transfer>, Fault> {
    const INSTRUCTION_SIZE: u64 = 4;
    const AUIPC: u32 = 0x17;
    const JALR: u32 = 0x67;
    const JAL: u32 = 0x6f;
    const RETURN: u32 = 0x8067;
    let (mut found, mut upper) = (Vec::new(), None);
    for pc in code.step_by(INSTRUCTION_SIZE as usize) {
        let word = reader.read_u32()?;
        let (destination, source, signed) = (word >> 7 & 31, word >> 15 & 31, word as i32);
        let plus = |address: u64, offset: i32| address.wrapping_add_signed(offset.into());
        // A far call is an AUIPC and the JALR after it.
        let base = upper.take().filter(|&(register, _)| register == source);
        let target = match word & 0x7f {
            AUIPC => {
                upper = Some((destination, plus(pc, signed & !0xfff)));
                continue;
            }
            JAL => {
                let low = signed & 0xff000 | signed >> 9 & 0x800 | signed >> 20 & 0x7fe;
                Some(plus(pc, signed >> 31 << 20 | low))
            }
            JALR if word != RETURN => base.map(|(_, address)| plus(address, signed >> 20)),
            _ => continue,
        };
        let (next, links) = (pc + INSTRUCTION_SIZE, destination != 0);
        found.push(Transfer {
            pc,
            next,
            target,
            links,
        });
    }
    Ok(found)
}

fn on_x86_64(bytes: &[u8], start: u64) -> Vec<Transfer> {
    let transfer = |instruction: Instruction| {
        let direct = Some(instruction.near_branch_target());
        let (target, links) = match instruction.flow_control() {
            FlowControl::Call if instruction.mnemonic() == Mnemonic::Call => (direct, true),
            FlowControl::IndirectCall => (None, true),
            FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch => (direct, false),
            FlowControl::IndirectBranch => (None, false),
            _ => return None,
        };
        let (pc, next) = (instruction.ip(), instruction.next_ip());
        Some(Transfer {
            pc,
            next,
            target,
            links,
        })
    };
    let decoder = Decoder::with_ip(64, bytes, start, DecoderOptions::NONE);
    decoder.into_iter().filter_map(transfer).collect()
}
