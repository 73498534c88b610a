//! Seeded cases: a word, and the registers and memory that it will find.
//!
//! Whatever a word turns out to mean, its major opcode tells whether it takes an address, and that
//! is then aimed at the edges of the probe's pages, never at the probe itself.

use fastrand::Rng;

use super::listing::{ECALL, Encoding, encodings, opcode};
use crate::instructions::values::{DATA, PAGE, address, operand, pick, wild};

/// The middle of the arena, from where every jump lands within it.
const CODE: u64 = 0x3020_0000;

/// The addresses of [`Case::data`].
pub const DATA_WORDS: [u64; 4] = [DATA, DATA + 8, DATA + PAGE - 16, DATA + PAGE - 8];

#[derive(Clone, Debug)]
pub struct Case {
    pub word: u32,
    /// The LR that QEMU runs first, so that an SC succeeds; or zero.
    pub before: u32,
    pub pc: u64,
    pub rs1: u64,
    pub rs2: u64,
    pub data: [u64; 4],
}

/// How many cases to make, and from which seed.
#[derive(Clone, Copy)]
pub struct Plan {
    pub seed: u64,
    /// Cases for each instruction. A quarter as many again are near misses, and random words.
    pub each: usize,
    /// Of the 32,768 settings of opcode, funct3 and funct7, one in this many is tried.
    pub sweep_stride: usize,
}

impl Plan {
    pub fn cases(self) -> Vec<Case> {
        let rng = &mut Rng::with_seed(self.seed);
        let mut words = Vec::new();
        for encoding in encodings() {
            words.extend((0..self.each).map(|_| instance(&encoding, rng)));
            for _ in 0..self.each / 8 {
                let fixed: Vec<u32> = (0..32).filter(|i| encoding.mask >> i & 1 == 1).collect();
                words.push(instance(&encoding, rng) ^ 1 << pick(&fixed, rng));
                words.push(rng.u32(..));
            }
        }
        for n in (0..1u32 << 15).step_by(self.sweep_stride) {
            let fixed = 3 | (n & 31) << 2 | (n >> 5 & 7) << 12 | (n >> 8) << 25;
            words.push(fixed | rng.u32(..) & 0x01ff_8f80);
        }
        words
            .into_iter()
            .filter(|&word| word != ECALL)
            .map(|word| Case::new(word, rng))
            .collect()
    }
}

impl Case {
    fn new(word: u32, rng: &mut Rng) -> Case {
        let rs1 = operand(rng);
        let near = |x: u64, rng: &mut Rng| match rng.u8(..8) {
            0 => x.wrapping_add_signed(rng.i64(-1..=1)),
            _ => operand(rng),
        };
        let rs2 = near(rs1, rng);
        let data = [(); 4].map(|()| near(rs2, rng));
        let mut case = Case {
            word,
            before: 0,
            pc: CODE + 4 * rng.u64(..2048),
            rs1,
            rs2,
            data,
        };

        let i_offset = i64::from(word as i32 >> 20);
        let s_offset = i_offset & !31 | i64::from(word >> 7 & 31);
        let base = |target: u64, offset: i64| target.wrapping_sub(offset as u64);
        match word & 0x7f {
            opcode::LOAD => case.rs1 = base(address(rng), i_offset),
            opcode::STORE => case.rs1 = base(address(rng), s_offset),
            opcode::AMO => case.aim_atomic(rng),
            opcode::JALR => case.rs1 = base(jump_target(case.pc, rng), i_offset),
            // A jump by 0 or 2 would run the same word again, so these go 4 further.
            opcode::BRANCH if word & 0xfe00_0e80 == 0 => case.word |= 1 << 9,
            opcode::JAL if word & 0xffdf_f000 == 0 => case.word |= 1 << 22,
            _ => {}
        }
        case
    }

    fn aim_atomic(&mut self, rng: &mut Rng) {
        let funct3 = self.word >> 12 & 7;
        let valid = pick(&DATA_WORDS, rng) + if funct3 == 2 { 4 * rng.u64(..2) } else { 0 };
        self.rs1 = if rng.bool() { valid } else { address(rng) };
        if self.word >> 27 == 3 && matches!(funct3, 2 | 3) {
            // QEMU fails an SC without a reservation before it looks at the address. The model
            // always checks it, so such an SC gets a valid one.
            if self.word >> 15 & 31 != 0 && rng.u8(..3) == 0 {
                self.rs1 = valid;
            } else {
                self.before = 0x1000_0000 | self.word & 0x000f_f07f;
            }
        }
    }

    pub fn may_jump(&self) -> bool {
        matches!(
            self.word & 0x7f,
            opcode::BRANCH | opcode::JAL | opcode::JALR
        )
    }

    /// What register `r` holds at the start, for `r` from 1 to 31.
    pub fn register(&self, r: u32) -> u64 {
        match r {
            _ if r == self.word >> 15 & 31 => self.rs1,
            _ if r == self.word >> 20 & 31 => self.rs2,
            _ => u64::from(r) * 0x0101_0101_0101_0101,
        }
    }

    /// The 64 bytes that `probe.c` and `Probe.v` read.
    pub fn bytes(&self) -> impl Iterator<Item = u8> + use<> {
        let words = u64::from(self.word) | u64::from(self.before) << 32;
        [words, self.pc, self.rs1, self.rs2]
            .into_iter()
            .chain(self.data)
            .flat_map(u64::to_le_bytes)
    }
}

/// A word of this encoding. Immediates are often extreme, and registers often the same.
fn instance(encoding: &Encoding, rng: &mut Rng) -> u32 {
    let random = rng.u32(..);
    let extreme = pick(&[0, 1, 31, 32, 63, 0x7ff, 0x800, 0xfff], rng);
    let free = match rng.u8(..8) {
        0 => random & 0x000f_ffff | extreme << 20,
        1 => random & 0x01ff_f07f | (extreme >> 5) << 25 | (extreme & 31) << 7,
        2 => random & 0xfe10_f0ff,
        _ => random,
    };
    encoding.bits | free & !encoding.mask
}

fn jump_target(pc: u64, rng: &mut Rng) -> u64 {
    match rng.u8(..4) {
        0 => wild(rng),
        1 => pc - rng.u64(2..1 << 20),
        _ => pc + rng.u64(4..1 << 20),
    }
}
