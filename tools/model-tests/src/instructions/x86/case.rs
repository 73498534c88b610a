//! Seeded cases: an instruction, and the registers and memory that it will find.
//!
//! iced-x86 tells what the instruction uses. Those places get edge values, and each address is aimed
//! at the probe's pages or at nothing, never at the probe itself. No case calls Linux.

use std::collections::BTreeMap;

use fastrand::Rng;
use iced_x86::{
    DecoderOptions, Instruction, InstructionInfoFactory, Mnemonic, OpAccess, Register, UsedMemory,
};

use super::encodings::{Bytes, decode};
use crate::instructions::values::{DATA, PAGE, address, operand, pick};

/// One executable page, with nothing after it.
const ARENA: u64 = 0x3000_0000;
const INT3: u8 = 0xcc;
const ATTEMPTS: usize = 100;

pub const BASE_LIMIT: u64 = 1 << 47;
/// The place of RFLAGS, and the bits of it that the model has.
pub const FLAGS: u64 = 17;
pub const KNOWN_FLAGS: u64 = 0x8c5;
/// The first of the places of the vector registers, which have two each.
pub const VECTORS: u64 = 32;
/// Times its place, what a register holds unless a case gives it a value.
const PATTERN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The number of a general register or a segment base in `Spec/X86/Registers.v`.
pub fn place(register: Register) -> Option<u64> {
    match register {
        Register::FS => Some(18),
        Register::GS => Some(19),
        _ => register
            .is_gpr()
            .then(|| 1 + register.full_register().number() as u64),
    }
}

#[derive(Clone, Debug)]
pub struct Case {
    pc: u64,
    code: Bytes,
    /// Registers by their places, and aligned words by their addresses. The rest hold a pattern.
    pub values: BTreeMap<u64, u64>,
}

impl Case {
    /// Gives none for bytes that are no instruction, or a call of Linux.
    pub fn new(code: Bytes, rng: &mut Rng) -> Option<Case> {
        let (instruction, offsets) = decode(&code, 0, DecoderOptions::NONE);
        let refused = [
            Mnemonic::INVALID,
            Mnemonic::Syscall,
            Mnemonic::Sysenter,
            Mnemonic::Int,
        ];
        if refused.contains(&instruction.mnemonic()) {
            return None;
        }
        let length = instruction.len();
        (0..ATTEMPTS).find_map(|_| {
            let mut case = Case::bare(code, rng);
            case.code[length..].fill(INT3);
            if rng.u8(..32) == 0 {
                case.pc = ARENA + PAGE - length as u64 + u64::from(length > 1 && rng.bool());
            }
            let mut last = operand(rng);
            if offsets.has_immediate() && rng.u8(..4) != 0 {
                last = value(last, rng);
                case.patch(offsets.immediate_offset(), offsets.immediate_size(), last);
            }
            case.fill(last, rng).then_some(case)
        })
    }

    /// A case with flags and segment bases, but no operands.
    pub fn bare(code: Bytes, rng: &mut Rng) -> Case {
        let pc = ARENA + rng.u64(..PAGE - 16);
        let mut case = Case {
            pc,
            code,
            values: BTreeMap::from([(FLAGS, rng.u64(..) & KNOWN_FLAGS)]),
        };
        for segment in [Register::FS, Register::GS] {
            let limit = pick(&[1 << 30, BASE_LIMIT], rng);
            case.set(segment, rng.u64(..limit));
        }
        case
    }

    /// Gives whether every address is harmless.
    fn fill(&mut self, mut last: u64, rng: &mut Rng) -> bool {
        let mut factory = InstructionInfoFactory::new();
        let instruction = self.instruction();
        let used = factory.info(&instruction).clone();
        for register in used
            .used_registers()
            .iter()
            .map(|it| it.register())
            .filter(|it| it.is_gpr())
        {
            last = value(last, rng);
            let is_high = (Register::AH..=Register::BH).contains(&register);
            let above = rng.u64(..).unbounded_shl(8 * register.size() as u32);
            let whole = if rng.bool() { last } else { last ^ above };
            self.set(register, if is_high { whole.rotate_left(8) } else { whole });
        }
        // Most quotients of a random dividend would not fit.
        if matches!(instruction.mnemonic(), Mnemonic::Div | Mnemonic::Idiv) && rng.bool() {
            self.set(Register::RDX, pick(&[0, 0, 1, u64::MAX], rng));
        }

        for access in used.used_memory().iter().rev() {
            let inside = DATA + (rng.u64(..PAGE - 16) & pick(&[!0, !7, !15], rng));
            let target = if rng.bool() { inside } else { address(rng) };
            self.aim(access, target);
        }
        factory
            .info(&self.instruction())
            .used_memory()
            .iter()
            .all(|access| {
                let at = self.address(access);
                last = value(last, rng);
                self.put(at, last, rng);
                (DATA - PAGE..DATA + 5 * PAGE).contains(&at) || !(2 * PAGE..1 << 56).contains(&at)
            })
    }

    /// Moves the address to `target`, or as near as its scale and displacement allow.
    fn aim(&mut self, access: &UsedMemory, target: u64) {
        let (base, index) = (access.base(), access.index());
        if base != Register::None && base != index {
            self.set(base, 0);
            self.set(base, target.wrapping_sub(self.address(access)));
        } else if index != Register::None {
            self.set(index, 0);
            let factor = i64::from(access.scale()) + i64::from(base == index);
            let gap = target.wrapping_sub(self.address(access)) as i64;
            self.set(index, (gap / factor) as u64);
        } else {
            let (instruction, offsets) = decode(&self.code, self.pc, DecoderOptions::NONE);
            let start = if instruction.is_ip_rel_memory_operand() {
                instruction.next_ip()
            } else {
                0
            };
            let displacement = target.wrapping_sub(start + self.register(access.segment()));
            self.patch(
                offsets.displacement_offset(),
                offsets.displacement_size(),
                displacement,
            );
        }
    }

    fn address(&self, access: &UsedMemory) -> u64 {
        let address = access.virtual_address(0, |register, _, _| Some(self.register(register)));
        address.expect("every register has a value")
    }

    fn patch(&mut self, offset: usize, size: usize, value: u64) {
        self.code[offset..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    /// Stores those bytes of `value` that fall on the writable page.
    fn put(&mut self, start: u64, value: u64, rng: &mut Rng) {
        for (i, byte) in (0..).zip(value.to_le_bytes()) {
            let at = start.wrapping_add(i);
            if (DATA..DATA + PAGE).contains(&at) {
                let word = self.values.entry(at & !7).or_insert_with(|| rng.u64(..));
                let shift = 8 * (at & 7);
                *word = *word & !(0xff << shift) | u64::from(byte) << shift;
            }
        }
    }

    /// Sets all 64 bits.
    pub fn set(&mut self, register: Register, value: u64) {
        self.values
            .extend(place(register).map(|place| (place, value)));
    }

    /// All 64 bits of a register that the instruction uses, or the base of a segment.
    pub fn register(&self, register: Register) -> u64 {
        place(register).map_or(0, |place| self.values[&place])
    }

    /// The value of a register, or of a word that the instruction uses.
    pub fn before(&self, place: u64) -> u64 {
        (self.values.get(&place).copied()).unwrap_or(place.wrapping_mul(PATTERN))
    }

    /// The address to which the instruction writes without reading it.
    pub fn store(&self) -> Option<u64> {
        let mut factory = InstructionInfoFactory::new();
        let used = factory.info(&self.instruction()).used_memory();
        let written = used.iter().find(|it| it.access() == OpAccess::Write)?;
        Some(self.address(written))
    }

    pub fn instruction(&self) -> Instruction {
        decode(&self.code, self.pc, DecoderOptions::NONE).0
    }

    /// Such as `Add_rm32_imm8`.
    pub fn name(&self) -> String {
        format!("{:?}", self.instruction().code())
    }

    pub fn is_whole(&self) -> bool {
        let instruction = self.instruction();
        !instruction.is_invalid() && instruction.next_ip() <= ARENA + PAGE
    }

    /// What `probe.c` and `Probe.v` read. Only the model needs the answer.
    pub fn bytes(&self, answer: [u64; 3]) -> Vec<u8> {
        let head = [self.values.len() as u64, self.pc]
            .into_iter()
            .chain(answer);
        let values = self
            .values
            .iter()
            .flat_map(|(&place, &value)| [place, value]);
        let words = head.chain(values).flat_map(u64::to_le_bytes);
        self.code.into_iter().chain(words).collect()
    }
}

/// An operand, an amount to shift by, or a neighbour of the value before.
fn value(last: u64, rng: &mut Rng) -> u64 {
    match rng.u8(..8) {
        0 => last.wrapping_add_signed(pick(&[-1, 0, 0, 1], rng)),
        1 | 2 => pick(
            &[0, 1, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65],
            rng,
        ),
        _ => operand(rng),
    }
}
