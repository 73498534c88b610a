//! Seeded bytes of instructions. The model is asked which forms it decodes, so that none is left out.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use fastrand::Rng;
use iced_x86::{Code, ConstantOffsets, Decoder, DecoderOptions, Instruction};

use crate::instructions::values::pick;

/// An instruction, and whatever follows it.
pub type Bytes = [u8; 16];

const SHORT: u8 = 0x66;
const REX: u8 = 0x40;
const REX_W: u8 = 0x48;
const ESCAPE: u8 = 0x0f;
const CS: u8 = 0x2e;
const FS: u8 = 0x64;
const GS: u8 = 0x65;
const PREFIXES: [u8; 11] = [SHORT, 0xf2, 0xf3, CS, FS, GS, 0x26, 0x36, 0x3e, 0x67, 0xf0];

pub fn decode(bytes: &Bytes, pc: u64, options: u32) -> (Instruction, ConstantOffsets) {
    let mut decoder = Decoder::with_ip(64, bytes, pc, options);
    let instruction = decoder.decode();
    (instruction, decoder.get_constant_offsets(&instruction))
}

/// What stands before an opcode, and may change its meaning.
#[derive(Clone, Copy, Debug)]
pub struct Head {
    prefixes: &'static [u8],
    wide: bool,
    escaped: bool,
}

impl Head {
    pub fn all() -> Vec<Head> {
        let prefixes: [&[u8]; 6] = [
            &[],
            &[SHORT],
            &[0xf2],
            &[0xf3],
            &[SHORT, 0xf2],
            &[SHORT, 0xf3],
        ];
        let heads = |prefixes| {
            (0..4).map(move |n| Head {
                prefixes,
                wide: n & 1 != 0,
                escaped: n & 2 != 0,
            })
        };
        prefixes.into_iter().flat_map(heads).collect()
    }

    pub fn bytes(self) -> Vec<u8> {
        let rest = [self.wide.then_some(REX_W), self.escaped.then_some(ESCAPE)];
        self.prefixes
            .iter()
            .copied()
            .chain(rest.into_iter().flatten())
            .collect()
    }

    /// The bytes that would not go on with the head.
    pub fn opcodes(self) -> impl Iterator<Item = u8> {
        let goes_on = |byte: u8| PREFIXES.contains(&byte) || byte & 0xf0 == REX || byte == ESCAPE;
        (0..=u8::MAX).filter(move |&byte| self.escaped || !goes_on(byte))
    }
}

/// A head and an opcode, with the parts of the next byte that may belong to the opcode.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub head: Head,
    pub opcode: u8,
    /// The middle field of ModR/M.
    pub extension: u8,
    pub in_memory: bool,
}

impl Form {
    fn plain(self) -> Bytes {
        let modrm = if self.in_memory { 0 } else { 0xc0 } | self.extension << 3;
        padded(
            &[self.head.bytes(), vec![self.opcode, modrm]].concat(),
            || 0,
        )
    }
}

pub fn padded(start: &[u8], mut filler: impl FnMut() -> u8) -> Bytes {
    std::array::from_fn(|i| start.get(i).copied().unwrap_or_else(&mut filler))
}

pub fn by_instruction(forms: Vec<Form>) -> Result<BTreeMap<Code, Vec<Form>>> {
    let mut groups: BTreeMap<Code, Vec<Form>> = BTreeMap::new();
    for form in forms {
        let (instruction, _) = decode(&form.plain(), 0, DecoderOptions::NONE);
        ensure!(
            !instruction.is_invalid(),
            "the model decodes {form:x?}, and iced-x86 does not"
        );
        groups.entry(instruction.code()).or_default().push(form);
    }
    Ok(groups)
}

/// One of the forms, with any registers and address, and often with prefixes that it does not need.
pub fn instance(forms: &[Form], rng: &mut Rng) -> Bytes {
    let form = pick(forms, rng);
    let mut bytes = form.head.prefixes.to_vec();
    if bytes.contains(&SHORT) && rng.u8(..8) == 0 {
        bytes.push(SHORT);
    }
    if rng.u8(..4) == 0 {
        bytes.push(pick(&[FS, GS], rng));
    }
    rng.shuffle(&mut bytes);
    if rng.u8(..16) == 0 {
        bytes.insert(0, CS);
    }
    if form.head.wide || rng.bool() {
        bytes.push(if form.head.wide { REX_W } else { REX } | rng.u8(..8));
    }
    bytes.extend(form.head.escaped.then_some(ESCAPE));

    // In ModR/M and SIB, the numbers 4 and 5 have meanings of their own.
    let register = |rng: &mut Rng| pick(&[0, 1, 2, 3, 4, 4, 4, 5, 5, 6, 7], rng);
    let mode = if form.in_memory { rng.u8(..3) } else { 3 };
    let modrm = mode << 6 | form.extension << 3 | register(rng);
    let sib = rng.u8(..4) << 6 | register(rng) << 3 | register(rng);
    bytes.extend([form.opcode, modrm, sib]);
    padded(&bytes, || rng.u8(..))
}

/// Any bytes, though often with prefixes in any order, and with an opcode of two bytes.
pub fn random(rng: &mut Rng) -> Bytes {
    let mut bytes = Vec::new();
    for _ in 0..pick(&[0, 0, 1, 1, 1, 2, 2, 3, 11], rng) {
        bytes.push(match rng.u8(..4) {
            0 => REX | rng.u8(..16),
            1 => SHORT,
            _ => pick(&PREFIXES, rng),
        });
    }
    bytes.extend(rng.bool().then_some(ESCAPE));
    padded(&bytes, || rng.u8(..))
}
