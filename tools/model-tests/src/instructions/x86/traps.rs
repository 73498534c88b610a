//! Cases that are easy to model wrongly, and that chance would seldom make.

use fastrand::Rng;
use iced_x86::Register::{self, RAX, RBX, RCX, RDX, RSP};

use super::case::{BASE_LIMIT, Case};
use super::encodings::padded;
use crate::instructions::values::DATA;

const ONES: u64 = u64::MAX;
const LEAST: u64 = 1 << 63;

/// An instruction, and every general register that it uses. The flags are random.
type Trap = (&'static [u8], &'static [(Register, u64)]);

const TRAPS: &[Trap] = &[
    // Taken or not, a move of 32 bits clears the high half: cmove and cmovne eax, ebx.
    (b"\x0f\x44\xc3", &[(RAX, ONES), (RBX, 1)]),
    (b"\x0f\x45\xc3", &[(RAX, ONES), (RBX, 1)]),
    // Taken or not, it reads: cmove and cmovne eax, [rbx].
    (b"\x0f\x44\x03", &[(RAX, ONES), (RBX, 0)]),
    (b"\x0f\x45\x03", &[(RAX, ONES), (RBX, 0)]),
    // A shift by 0 keeps the flags, but clears the high half: shl eax, cl and shld eax, ebx, cl.
    (b"\xd3\xe0", &[(RAX, ONES), (RCX, 0)]),
    (b"\xd3\xe0", &[(RAX, ONES), (RCX, 32)]),
    (b"\x0f\xa5\xd8", &[(RAX, ONES), (RBX, 1), (RCX, 0)]),
    // A whole turn sets the carry: rol al, 8 and ror al, 8.
    (b"\xc0\xc0\x08", &[(RAX, 1)]),
    (b"\xc0\xc8\x08", &[(RAX, 1)]),
    // Scans of zero: bsf, bsr and rep bsf eax, ebx.
    (b"\x0f\xbc\xc3", &[(RAX, ONES), (RBX, LEAST)]),
    (b"\x0f\xbd\xc3", &[(RAX, ONES), (RBX, 0)]),
    (b"\xf3\x0f\xbc\xc3", &[(RAX, ONES), (RBX, 0)]),
    // The quotients that just fit, and those that just do not: idiv rbx, idiv bl and div bl.
    (b"\x48\xf7\xfb", &[(RDX, ONES), (RAX, LEAST), (RBX, 1)]),
    (b"\x48\xf7\xfb", &[(RDX, ONES), (RAX, LEAST), (RBX, ONES)]),
    (b"\xf6\xfb", &[(RAX, 0x0101), (RBX, 0xfe)]),
    (b"\xf6\xfb", &[(RAX, 0x0100), (RBX, 2)]),
    (b"\xf6\xf3", &[(RAX, 0x01ff), (RBX, 2)]),
    (b"\xf6\xf3", &[(RAX, 0x0200), (RBX, 2)]),
    // 90 is no xchg eax, eax, which clears the high half.
    (b"\x90", &[(RAX, ONES)]),
    (b"\x87\xc0", &[(RAX, ONES)]),
    // The stack pointer as an operand: push rsp, pop rsp, push [rsp] and call rsp.
    (b"\x54", &[(RSP, DATA + 64)]),
    (b"\x5c", &[(RSP, DATA + 64)]),
    (b"\xff\x34\x24", &[(RSP, DATA + 64)]),
    (b"\xff\xd4", &[(RSP, DATA + 64)]),
    // The last base of a segment, and the first that is none: wrgsbase rax.
    (b"\xf3\x48\x0f\xae\xd8", &[(RAX, BASE_LIMIT - 1)]),
    (b"\xf3\x48\x0f\xae\xd8", &[(RAX, BASE_LIMIT)]),
    // An instruction may have 15 bytes, but not 16: nop, after a run of 66.
    (b"ffffffffffffff\x90", &[]),
    (b"fffffffffffffff\x90", &[]),
];

pub fn cases(rng: &mut Rng) -> impl Iterator<Item = Case> {
    TRAPS.iter().map(|&(code, registers)| {
        let mut case = Case::bare(padded(code, || 0xcc), rng);
        for &(register, value) in registers {
            case.set(register, value);
        }
        case
    })
}
