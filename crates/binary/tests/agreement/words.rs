//! RISC-V's instruction words.

use std::collections::BTreeSet;

use crashproof_binary::lower;

use crate::compare::{case, disagreements, of_micro};

/// The opcodes of RV64IMA.
const OPCODES: [u32; 14] = [
    0x03, 0x0f, 0x13, 0x17, 0x1b, 0x23, 0x2f, 0x33, 0x37, 0x3b, 0x63, 0x67, 0x6f, 0x73,
];

/// Every opcode and function code, with operands that favour the special cases.
fn seeded_words() -> Vec<(u64, u32)> {
    let mut rng = fastrand::Rng::with_seed(0x10_3e12);
    let mut words = vec![0, u32::MAX, 0x73, 0x0010_0073];
    for opcode in OPCODES {
        for funct3 in 0..8 {
            for funct7 in [0, 1, 2, 0x20, 0x21, 0x40, 0x7f] {
                for _ in 0..16 {
                    let [rd, rs1, rs2] = [(); 3].map(|()| {
                        [0, 3, 31, rng.u32(..32), rng.u32(..32), rng.u32(..32)][rng.usize(..6)]
                    });
                    words.push(
                        funct7 << 25 | rs2 << 20 | rs1 << 15 | funct3 << 12 | rd << 7 | opcode,
                    );
                }
            }
        }
        words.extend((0..400).map(|_| rng.u32(..) << 7 | opcode));
    }
    words.extend((0..2000).map(|_| rng.u32(..)));
    let mut pc = || [0, u64::MAX - 3, rng.u64(..1 << 30) & !3, rng.u64(..) & !3][rng.usize(..4)];
    words.into_iter().map(|word| (pc(), word)).collect()
}

#[test]
fn words_are_lowered_alike() {
    let words = seeded_words();
    let lowered = words
        .iter()
        .filter(|&&(pc, word)| lower(pc, word).is_some());
    let opcodes: BTreeSet<u32> = lowered.map(|(_, word)| word & 0x7f).collect();
    assert_eq!(
        opcodes.len(),
        OPCODES.len() - 1,
        "all but the atomics are covered"
    );

    let cases = words
        .iter()
        .map(|&(pc, word)| case(pc, word, &of_micro(lower(pc, word))));
    assert_eq!(disagreements("of_word", cases), "[]");
}

#[test]
fn a_disagreement_is_noticed() {
    let (sub, add) = (0x40b5_0533, 0x00b5_0533);
    let cases = [add, sub].map(|word| case(8, word, &of_micro(lower(8, add))));
    assert_eq!(disagreements("of_word", cases), format!("[(8, {sub})]"));
}
