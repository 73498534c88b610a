//! The loop that runs instructions. Each operation has an arm of its own, since one dispatch for
//! each instruction is most of what there is to save.

use crashproof_binary::{Register, Service};

use crate::services::{Stop, unmapped};
use crate::{Cause, Code, Observer, Op, State};

/// A service takes about as long as an instruction for so many bytes.
const BYTES_PER_INSTRUCTION: u64 = 16;

/// With the service.
const STUB_INSTRUCTIONS: u64 = 3;

/// Runs until `counter` reaches `until`, or a jump reaches `goal`. Leaves `place` at the instruction
/// that is next, or has failed.
pub(crate) fn execute(
    code: &Code,
    state: &mut State,
    (place, goal): (&mut u64, u64),
    (counter, until): (&mut u64, u64),
    observer: &mut impl Observer,
) -> Result<(), Stop> {
    let (mut pc, mut count) = (*place, *counter);
    let result = 'run: loop {
        let Some(block) = code
            .instructions
            .get(code.index(pc)..)
            .filter(|rest| !rest.is_empty())
        else {
            break Err(unmapped(pc, 4, false));
        };
        // Up to the next jump.
        for instruction in block {
            count += 1;
            observer.instruction(pc, instruction, state);
            macro_rules! or_stop {
                ($result:expr) => {
                    match $result {
                        Ok(value) => value,
                        Err(stop) => break 'run Err(stop),
                    }
                };
            }
            macro_rules! load {
                ($kind:ty) => {{
                    const SIZE: usize = size_of::<$kind>();
                    let address = state.address(instruction);
                    let Some(number) = state.memory.number::<SIZE>(address) else {
                        break 'run Err(unmapped(address, SIZE as u64, false));
                    };
                    number as $kind as u64
                }};
            }
            macro_rules! store {
                ($size:literal) => {{
                    let (address, word) = (
                        state.address(instruction),
                        state.register(instruction.second),
                    );
                    let Some(bytes) = state.memory.write(address, $size) else {
                        break 'run Err(state.refusal(address, $size));
                    };
                    bytes.copy_from_slice(&word.to_le_bytes()[..$size]);
                    0
                }};
            }
            macro_rules! branch {
                ($op:expr) => {{
                    let (a, b) = (
                        state.register(instruction.first),
                        state.register(instruction.second),
                    );
                    if $op.decide(a, b) == Some(true) {
                        observer.branch(instruction.edge as usize + 1, a, b);
                        pc = instruction.constant;
                        break;
                    }
                    observer.branch(instruction.edge as usize, a, b);
                    0
                }};
            }
            macro_rules! dispatch {
                ($($computing:ident)*; $($others:tt)*) => {
                    match instruction.op {
                        $(Op::$computing => {
                            let (a, b) = state.operands(instruction);
                            Op::$computing.compute(a, b).unwrap_or(0)
                        })*
                        $($others)*
                    }
                };
            }
            let value = dispatch! {
                Add Sub And Or Xor Sll Srl Sra Slt Sltu Mul Mulh Mulhsu Mulhu Div Divu Rem Remu
                Addw Subw Sllw Srlw Sraw Mulw Divw Divuw Remw Remuw;
                Op::Lb => load!(i8),
                Op::Lh => load!(i16),
                Op::Lw => load!(i32),
                Op::Ld => load!(i64),
                Op::Lbu => load!(u8),
                Op::Lhu => load!(u16),
                Op::Lwu => load!(u32),
                Op::Sb => store!(1),
                Op::Sh => store!(2),
                Op::Sw => store!(4),
                Op::Sd => store!(8),
                Op::Beq => branch!(Op::Beq),
                Op::Bne => branch!(Op::Bne),
                Op::Blt => branch!(Op::Blt),
                Op::Bge => branch!(Op::Bge),
                Op::Bltu => branch!(Op::Bltu),
                Op::Bgeu => branch!(Op::Bgeu),
                Op::Jump if observer.skips_stubs() && instruction.edge != 0
                    && state.memory.is_plainly_addressable(state.register(Register::FIRST_ARGUMENT), instruction.edge.into()) =>
                {
                    state.registers[usize::from(Register::SECOND_ARGUMENT.0)] = instruction.edge.into();
                    state.registers[usize::from(Register::LINK.0)] = pc + 4;
                    observer.service(Service::Check, state);
                    count += STUB_INSTRUCTIONS;
                    pc + 4
                }
                Op::Jump => {
                    let target = state.address(instruction) & !1;
                    state.registers[usize::from(instruction.result.0)] = pc + 4;
                    pc = target;
                    break;
                }
                Op::Service => {
                    let service = code.services[instruction.constant as usize];
                    observer.service(service, state);
                    let [address, size, _] = state.arguments();
                    match service {
                        Service::Check => or_stop!(state.check(address, size, None)),
                        _ => count += or_stop!(state.serve(service)) / BYTES_PER_INSTRUCTION,
                    }
                    pc = state.register(Register::LINK);
                    break;
                }
                Op::System => or_stop!(state.call_system(instruction, observer)),
                Op::Atomic => or_stop!(state.atomically(instruction)),
                Op::Trap => break 'run Err(Stop::Crash(Cause::Trap)),
            };
            state.registers[usize::from(instruction.result.0)] = value;
            pc += 4;
        }
        if pc == goal || count >= until {
            break Ok(());
        }
    };
    (*place, *counter) = (pc, count);
    result
}
