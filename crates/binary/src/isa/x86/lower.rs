//! Jumps, calls, and what each address says of the flags. Mirrors `Machine/X86/Lower.v`.

use super::block::{Block, Phase, STRIDE, Test, write};
use super::decode::Decoded;
use super::effects::{effect, popped, pushed, when};
use super::flags::{Flags, keeps_flags, reads_flags};
use super::instruction::{General, Instruction, Operand, RAX, RSP};
use super::views::{ANY, fetch, narrowed, set, value};
use crate::micro::Expr::{self, Const, Reg};
use crate::micro::{Micro, Register};

/// A reader of flags is looked for in so many instructions.
const LOOKAHEAD: usize = 64;
const LONGEST_INSTRUCTION: u64 = 15;

/// rbx, rbp, and r12 to r15.
pub const SAVED: [General; 6] = [
    General(3),
    General(5),
    General(12),
    General(13),
    General(14),
    General(15),
];

/// The lengths of indirect calls, each with a mask and the bits of its byte ModR/M.
const INDIRECT_CALLS: [(u64, u8, u8); 6] = [
    (2, 0xf8, 0xd0),
    (2, 0xf8, 0x10),
    (3, 0x38, 0x10),
    (4, 0xff, 0x54),
    (6, 0x78, 0x10),
    (7, 0x7f, 0x14),
];

/// The byte at each executable address.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a dyn Fn(u64) -> Option<u8>);

fn towards(pc: u64, phase: Phase, with: impl FnOnce(u64) -> Block) -> Block {
    if pc < STRIDE {
        with(phase.place(pc))
    } else {
        Block::Stop
    }
}

fn computed(target: Expr, rest: Block) -> Block {
    Test::Below(false, target, Const(STRIDE.into())).guard(rest)
}

impl Text<'_> {
    pub fn decode(self, pc: u64) -> Option<Decoded> {
        let bytes = (pc..pc.saturating_add(LONGEST_INSTRUCTION)).map_while(self.0);
        Decoded::new(&Vec::from_iter(bytes), pc)
    }

    /// With the address after it.
    fn instruction(self, pc: u64) -> Option<(Instruction, u64)> {
        let decoded = self.decode(pc)?;
        Some((decoded.known()?, decoded.next()))
    }

    /// Whether an instruction reads the flags that hold at `pc`.
    fn is_awaited(self, mut pc: u64) -> bool {
        for _ in 0..LOOKAHEAD {
            pc = match self.instruction(pc) {
                Some((instruction, _)) if reads_flags(instruction) => return true,
                Some((Instruction::Jmp(target), _)) => target,
                Some((instruction, next)) if keeps_flags(instruction) => next,
                _ => break,
            };
        }
        false
    }

    fn onwards(self, pc: u64, phase: Phase, with: impl FnOnce(u64) -> Block) -> Block {
        let is_kept = matches!(phase, Phase::Flagged { .. }) && self.is_awaited(pc);
        towards(pc, if is_kept { phase } else { Phase::Plain }, with)
    }

    fn called(self, pc: u64) -> Block {
        let link = Reg(Register::LINK);
        match self.instruction(pc) {
            Some((Instruction::Pop(RSP), _)) => Block::Stop,
            Some((Instruction::Pop(r), next)) => {
                let rest = towards(next, Phase::Plain, Block::Goto);
                let rest = set(64, Operand::Direct(r), ANY, link.clone(), rest);
                write(64, Reg(Register::STACK).plus(Const(-8)), link, rest)
            }
            _ => pushed(link, towards(pc, Phase::Plain, Block::Goto)),
        }
    }

    /// The registers whose narrow parts a proof may have lost, if a call ends at `pc`.
    fn lost(self, pc: u64) -> &'static [General] {
        let before = |distance| self.0(pc.wrapping_sub(distance));
        if before(5) == Some(0xe8) {
            let offset = i32::from_le_bytes([4, 3, 2, 1].map(|it| before(it).unwrap_or(0)));
            let target = pc.wrapping_add_signed(offset.into());
            return match [target, target.wrapping_add(1)].map(self.0) {
                // pop r11
                [Some(0x41), Some(0x5b)] => &[RAX],
                [Some(_), _] => &SAVED,
                [None, _] => &[],
            };
        }
        let is_call = |&(size, mask, bits): &(u64, u8, u8)| {
            before(size) == Some(0xff) && before(size - 1).is_some_and(|it| it & mask == bits)
        };
        if INDIRECT_CALLS.iter().any(is_call) {
            &SAVED
        } else {
            &[]
        }
    }

    fn instruction_block(
        self,
        pc: u64,
        phase: Phase,
        instruction: Instruction,
        next: u64,
    ) -> Block {
        let known = match phase {
            Phase::Flagged { setter: at, saved } => {
                (self.instruction(at)).map(|(setter, _)| (at, Flags { setter, saved }))
            }
            _ => None,
        };
        let flags = known.map(|(_, flags)| flags);
        let jump = |link, target| Block::Transfer(link, next, target);
        let through = |target, rest| fetch(64, target, computed(value(64, target), rest));
        let then = |phase| towards(next, phase, Block::Goto);
        match instruction {
            Instruction::Jcc(condition, target) => when(flags, condition, |test| {
                let [yes, no] = [target, next].map(|pc| self.onwards(pc, phase, Block::Goto));
                test.branch(yes, no)
            }),
            Instruction::Jmp(target) => self.onwards(target, phase, |it| {
                jump(Register::SCRATCH, Const(it.into()))
            }),
            Instruction::JmpIndirect(target) => {
                through(target, jump(Register::SCRATCH, value(64, target)))
            }
            Instruction::Call(target) => towards(target, Phase::Called, |it| {
                jump(Register::LINK, Const(it.into()))
            }),
            Instruction::CallIndirect(target) => {
                let entry = value(64, target).plus(Const(Phase::Called.place(0).into()));
                through(target, jump(Register::LINK, entry))
            }
            Instruction::Ret => {
                let back = jump(Register::SCRATCH, Reg(Register::LINK));
                popped(Register::LINK, computed(Reg(Register::LINK), back))
            }
            _ if keeps_flags(instruction) => match known.filter(|_| self.is_awaited(next)) {
                Some((setter, flags)) => {
                    let saved = true;
                    let rest = then(Phase::Flagged { setter, saved });
                    flags.save(effect(
                        instruction,
                        Some(Flags { saved, ..flags }),
                        false,
                        rest,
                    ))
                }
                None => effect(instruction, flags, false, then(Phase::Plain)),
            },
            _ if self.is_awaited(next) => {
                let (setter, saved) = (pc, false);
                effect(
                    instruction,
                    flags,
                    true,
                    then(Phase::Flagged { setter, saved }),
                )
            }
            _ => effect(instruction, flags, false, then(Phase::Plain)),
        }
    }

    /// The nodes of the block whose first has this address.
    pub fn nodes(self, start: u64) -> Vec<Option<Micro>> {
        let (pc, phase) = (start % STRIDE, Phase::of(start));
        let block = match (phase, self.instruction(pc)) {
            (Phase::Called, _) => self.called(pc),
            (Phase::Plain, Some((Instruction::Trap, _))) | (_, None) => Block::Stop,
            (_, Some((instruction, next))) => {
                let block = self.instruction_block(pc, phase, instruction, next);
                let lost = self.lost(pc).iter().filter(|_| phase == Phase::Plain);
                lost.rfold(block, |rest, r| narrowed(*r, ANY, rest))
            }
        };
        block.nodes(start)
    }
}
