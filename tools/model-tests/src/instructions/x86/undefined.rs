//! What the manuals or the model leave undefined, and the answer from which the model is to take it.

use fastrand::Rng;
use iced_x86::{Instruction, Mnemonic, OpKind, Register, RflagsBits};

use super::case::{Case, FLAGS, VECTORS, place};
use crate::Ending;
use crate::instructions::effect::Effect;

/// iced-x86's names for the flags, and their bits in RFLAGS.
const BITS: [(u32, u64); 5] = [
    (RflagsBits::CF, 0x1),
    (RflagsBits::PF, 0x4),
    (RflagsBits::ZF, 0x40),
    (RflagsBits::SF, 0x80),
    (RflagsBits::OF, 0x800),
];

#[derive(Clone, Copy, Default)]
pub struct Answer {
    flags: u64,
    /// What a scan of zero or an opaque instruction leaves in its destination, in two halves.
    result: [u64; 2],
}

impl From<Answer> for [u64; 3] {
    fn from(Answer { flags, result }: Answer) -> Self {
        [flags, result[0], result[1]]
    }
}

/// Changes the undefined parts of `real` at random, and gives the answer that explains the outcome.
pub fn scramble(case: &Case, real: &mut Effect, rng: &mut Rng) -> Answer {
    if !matches!(real.ending, Ending::Running { .. }) {
        return Answer::default();
    }
    let mut flip = |place: u64, bits: u64| {
        let before = case.values[&place];
        let after = real.changes.remove(&place).unwrap_or(before) ^ bits;
        real.changes
            .extend((after != before).then_some((place, after)));
        after
    };
    let instruction = case.instruction();
    let flags = flip(FLAGS, rng.u64(..) & undefined_flags(case, &instruction));
    let result = match (instruction.mnemonic(), place(instruction.op0_register())) {
        (Mnemonic::Bsf | Mnemonic::Bsr, Some(to)) if flags & 0x40 != 0 => {
            [flip(to, rng.u64(..)), 0]
        }
        _ => destination(case, real),
    };
    Answer { flags, result }
}

/// What the first operand holds afterwards. Only an instruction with no exact result takes it.
fn destination(case: &Case, real: &Effect) -> [u64; 2] {
    let after =
        |place: u64| (real.changes.get(&place).copied()).unwrap_or_else(|| case.before(place));
    let instruction = case.instruction();
    let register = instruction.op0_register();
    if register.is_xmm() {
        [0, 1].map(|half| after(VECTORS + 2 * register.number() as u64 + half))
    } else if let Some(at) = case.store() {
        let words = u128::from(after((at + 7) & !7)) << 64 | u128::from(after(at & !7));
        [(words >> (8 * (at & 7))) as u64, 0]
    } else {
        [place(register).map_or(0, after), 0]
    }
}

fn undefined_flags(case: &Case, instruction: &Instruction) -> u64 {
    use Mnemonic::{Bt, Btc, Btr, Bts, Rol, Ror, Sar, Shl, Shld, Shr, Shrd, Tzcnt};
    let undefined = match instruction.mnemonic() {
        mnemonic @ (Rol | Ror | Sar | Shl | Shld | Shr | Shrd) => {
            let width = 8 * match instruction.op0_kind() {
                OpKind::Register => instruction.op0_register().size(),
                _ => instruction.memory_size().size(),
            } as u64;
            let count = instruction.try_immediate(instruction.op_count() - 1);
            let count = count.unwrap_or_else(|_| case.register(Register::CL));
            match count & if width == 64 { 63 } else { 31 } {
                0 | 1 => RflagsBits::NONE,
                amount if amount >= width && matches!(mnemonic, Shl | Shr) => {
                    RflagsBits::OF | RflagsBits::CF
                }
                _ => RflagsBits::OF,
            }
        }
        // Only Intel promises to keep this flag.
        Bt | Btc | Btr | Bts => instruction.rflags_undefined() | RflagsBits::ZF,
        // An older processor runs it as BSF.
        Tzcnt => instruction.rflags_modified(),
        _ => instruction.rflags_undefined(),
    };
    BITS.iter()
        .filter(|(flag, _)| undefined & flag != 0)
        .map(|(_, bit)| bit)
        .sum()
}
