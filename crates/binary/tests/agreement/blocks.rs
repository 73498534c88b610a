//! The blocks of x86-64, on seeded bytes.

use std::collections::BTreeSet;
use std::ops::Range;

use crashproof_binary::{Expr, Micro, Program};
use crashproof_check::packed;
use fastrand::Rng;

use crate::compare::{case, disagreements, of_micro};

const START: u64 = 0x10_0000;
const HEADERS: usize = 120;
/// Each random instruction has so many bytes to itself, with its neighbours.
const SLOT: usize = 32;
const SLOTS: usize = 400;

/// `cmp`, `test`, `sub`, `add`, `imul` and `ucomiss`, of two bytes or three.
const SETTERS: [&[u8]; 7] = [
    &[0x39, 0xf7],
    &[0x80, 0x3f, 0x09],
    &[0x85, 0xc8],
    &[0x48, 0x29, 0xd0],
    &[0x66, 0x01, 0xd8],
    &[0x0f, 0xaf, 0xc1],
    &[0x0f, 0x2e, 0xc1],
];

/// The micro-operations that follow the one at `start`, as far as their instructions lie `within`.
pub fn reachable(program: &Program, start: u64, within: Range<u64>) -> BTreeSet<u64> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(at) = pending.pop() {
        if !within.contains(&program.abi().instruction(at)) || !found.insert(at) {
            continue;
        }
        match program
            .fetch(at)
            .filter(|_| program.core_service(at).is_none())
        {
            None => {}
            Some(Micro::IfEqual { yes, no, .. } | Micro::IfLess { yes, no, .. }) => {
                pending.extend([yes, no])
            }
            Some(Micro::Jump { back, target, .. }) => {
                pending.push(back);
                if let Expr::Const(target) = target {
                    pending.push(target as u64);
                }
            }
            Some(
                Micro::Assign { next, .. }
                | Micro::Load { next, .. }
                | Micro::Store { next, .. }
                | Micro::System { next },
            ) => pending.push(next),
        }
    }
    found
}

fn executable(code: &[u8]) -> Vec<u8> {
    let (size, entry) = ((HEADERS + code.len()) as u64, START + HEADERS as u64);
    let identity = [0x0001_0102_464c_457f, 0, 0x1_003e_0002];
    let header = [entry, 64, 0, 0x0038_0040_0000_0000, 1];
    let segment = [0x5_0000_0001, 0, START, START, size, size, 4096];
    let words = identity.into_iter().chain(header).chain(segment);
    words
        .flat_map(u64::to_le_bytes)
        .chain(code.iter().copied())
        .collect()
}

fn random_instruction(rng: &mut Rng) -> Vec<u8> {
    let prefix = [0x66, 0x66, 0x66, 0xf3, 0xf2, 0x64, 0x65].get(rng.usize(..16));
    let rex = [rng.u8(0x40..0x50)].into_iter().filter(|_| rng.bool());
    let mut bytes = Vec::from_iter(prefix.copied().into_iter().chain(rex));
    // The groups hold many instructions each.
    let group = [0x80, 0x83, 0xc0, 0xc1, 0xd3, 0xf6, 0xf7, 0xff][rng.usize(..8)];
    match rng.u8(..4) {
        0 => bytes.push(group),
        1 => bytes.push(rng.u8(..)),
        _ => bytes.extend([0x0f, rng.u8(..)]),
    }
    bytes.push(rng.u8(..) | if rng.bool() { 0xc0 } else { 0 });
    bytes.extend((0..11).map(|_| [0, 1, 0xff, rng.u8(..)][rng.usize(..4)]));
    bytes
}

/// An instruction that the mirror knows, between a setter and a reader of flags, and its offset.
fn slot(instruction: &[u8], rng: &mut Rng) -> Option<(Vec<u8>, usize)> {
    let setter = SETTERS[rng.usize(..SETTERS.len())];
    let mut bytes = [setter, instruction].concat();
    let program = Program::parse(&executable(&bytes)).unwrap();
    let pc = program.entry() + setter.len() as u64;
    let own = reachable(&program, program.entry(), 0..pc + 1);
    own.iter()
        .find(|at| program.abi().instruction(**at) == pc && program.fetch(**at).is_some())?;
    // A jump into other random bytes might come to an encoding that only the mirror takes.
    let starts = [program.entry(), pc, program.following(pc)];
    let lone = executable(&bytes[..(starts[2] - starts[0]) as usize]);
    let near = reachable(&Program::parse(&lone).unwrap(), starts[0], 0..2 * START);
    (near
        .iter()
        .all(|at| starts.contains(&program.abi().instruction(*at))))
    .then_some(())?;
    bytes.truncate((program.following(pc) - program.entry()) as usize);
    let condition = rng.u8(..16);
    match rng.u8(..4) {
        0 => bytes.extend([0x70 + condition, 1]),
        1 => bytes.extend([0x0f, 0x90 + condition, 0xc1]),
        2 => bytes.extend([0x0f, 0x40 + condition, 0xc2]),
        _ => {}
    }
    bytes.resize(SLOT, 0xc3);
    Some((bytes, setter.len()))
}

fn assert_alike(slots: &[(Vec<u8>, usize)]) {
    let elf = executable(&Vec::from_iter(slots.iter().flat_map(|it| it.0.clone())));
    let program = Program::parse(&elf).unwrap();
    let starts = (program.entry()..).step_by(SLOT);
    let mut cases = Vec::new();
    for (start, (_, offset)) in starts.zip(slots) {
        let nodes = reachable(&program, start, start..start + SLOT as u64).into_iter();
        let pc = start as u32 + *offset as u32;
        cases.extend(nodes.map(|at| case(at, pc, &of_micro(program.fetch(at)))));
    }
    assert!(cases.len() > 5 * slots.len());
    let function = format!("(of_node (Elf.load_elf (unpack {})))", packed(&elf));
    let found = disagreements(&function, cases);
    let pcs = found
        .split([',', ')'])
        .filter_map(|it| it.trim().parse::<u64>().ok());
    let wrong = pcs.map(|pc| &slots[(pc - program.entry()) as usize / SLOT].0);
    assert_eq!(found, "[]", "{:02x?}", Vec::from_iter(wrong));
}

#[test]
fn seeded_instructions_are_lowered_alike() {
    let rng = &mut Rng::with_seed(0x8664);
    let slots = std::iter::repeat_with(|| slot(&random_instruction(rng), rng));
    assert_alike(&Vec::from_iter(slots.flatten().take(SLOTS)));
}

/// The model tells these by their opcodes, and the mirror by their names.
#[test]
#[ignore = "slow"]
fn every_instruction_of_sse_is_lowered_alike() {
    let rng = &mut Rng::with_seed(0);
    let mut slots = Vec::new();
    for prefix in [&[][..], &[0x66], &[0xf2], &[0xf3]] {
        for opcode in (0x10..0x30)
            .chain(0x50..0x80)
            .chain(0xc2..0xc7)
            .chain(0xd0..=0xff)
        {
            // A register and memory. The middle field is one that every shift has.
            for modrm in [0xd1, 0x11] {
                slots.extend(slot(&[prefix, &[0x0f, opcode, modrm, 1]].concat(), rng));
            }
        }
    }
    assert!(slots.len() > 300, "{}", slots.len());
    assert_alike(&slots);
}
