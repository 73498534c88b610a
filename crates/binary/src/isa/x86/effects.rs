//! The block of an instruction that goes straight on. Mirrors `Machine/X86/Effects.v`.

use super::arithmetic;
use super::block::{Block, Test, get, pick, put, write};
use super::flags::{Flags, copy_inputs, reads_flags};
use super::instruction::Operand::{self, Direct, Immediate, Indirect};
use super::instruction::{
    Address, Condition, General, Instruction, Predicate, RAX, RDX, RSP, Segment, Source, Vector,
    VectorOperand, Width,
};
use super::views::{
    ANY, FIRST_SPARE, IN_MEMORY, SAVED_RESULT, SECOND_SPARE, THREAD, convert, fetch, fetch_as,
    narrowed, set, usual, value, widened,
};
use crate::micro::Expr::{self, Const, Reg};
use crate::micro::{Operator, Register, View};

/// Every processor takes a segment base below this.
const BASE_LIMIT: i128 = 1 << 47;

fn move_stack(by: i128, rest: Block) -> Block {
    put(Register::STACK, Reg(Register::STACK).plus(Const(by)), rest)
}

pub fn pushed(value: Expr, rest: Block) -> Block {
    move_stack(-8, write(64, Reg(Register::STACK), value, rest))
}

pub fn popped(register: Register, rest: Block) -> Block {
    get(register, ANY, Reg(Register::STACK), move_stack(8, rest))
}

/// A condition that has no test may hold or not.
pub fn when(flags: Option<Flags>, condition: Condition, with: impl FnOnce(Test) -> Block) -> Block {
    match flags.and_then(|flags| flags.test(condition)) {
        Some(test) => with(test),
        None => pick(
            Register::SCRATCH,
            with(!Test::is_zero(Reg(Register::SCRATCH))),
        ),
    }
}

fn moved(width: Width, to: Operand, from: Operand, rest: Block) -> Block {
    match (to, from, value(width, from)) {
        (Direct(r), Direct(q), _) if width >= 32 && r != RSP && q != RSP => {
            let word = |rest| put(r.low_word(), Reg(q.low_word()), rest);
            let byte = put(r.low_byte(), Reg(q.low_byte()), rest);
            match width {
                64 => put(r.whole(), Reg(q.whole()), word(byte)),
                _ => word(widened(r, usual(32), byte)),
            }
        }
        (Indirect(address), Direct(_) | Immediate(_), plain @ (Reg(_) | Const(_))) => {
            address.access(|place| write(width, place, plain, rest))
        }
        (.., new) => fetch(width, from, set(width, to, usual(width), new, rest)),
    }
}

fn extend(view: View, width: Width, r: General, from: Operand, rest: Block) -> Block {
    let new = match from {
        Indirect(_) => Reg(IN_MEMORY),
        _ if view.bits == 8 => value(8, from).wrapped(view),
        _ => convert(usual(view.bits), view, value(view.bits, from)),
    };
    fetch_as(
        IN_MEMORY,
        view,
        from,
        set(width, Direct(r), view, new, rest),
    )
}

fn move_if(test: Test, width: Width, r: General, from: Operand, rest: Block) -> Block {
    let taken = match from {
        Indirect(_) => set(
            width,
            Direct(r),
            usual(width),
            Reg(FIRST_SPARE),
            rest.clone(),
        ),
        _ => moved(width, Direct(r), from, rest.clone()),
    };
    let passed = match (width, r) {
        (32, RSP) => Block::Stop,
        (32, _) => widened(r, usual(32), rest),
        _ => rest,
    };
    fetch_as(FIRST_SPARE, usual(width), from, test.branch(taken, passed))
}

fn at_vector(aligned: bool, address: Address, with: impl FnOnce([Expr; 2]) -> Block) -> Block {
    address.access(|place| {
        let access = with([place.clone(), place.clone().plus(Const(8))]);
        match aligned {
            true => Test::is_zero(place.wrapped(View::unsigned(4))).guard(access),
            false => access,
        }
    })
}

fn set_vector(vector: Vector, [low, high]: [Expr; 2], rest: Block) -> Block {
    let [first, second] = vector.halves();
    put(first, low, put(second, high, rest))
}

fn with_vector(aligned: bool, from: VectorOperand, with: impl FnOnce([Expr; 2]) -> Block) -> Block {
    match from {
        VectorOperand::Direct(vector) => with(vector.halves().map(Reg)),
        VectorOperand::Indirect(address) => at_vector(aligned, address, |[low, high]| {
            let rest = with([FIRST_SPARE, SECOND_SPARE].map(Reg));
            get(FIRST_SPARE, ANY, low, get(SECOND_SPARE, ANY, high, rest))
        }),
    }
}

fn move_vector(aligned: bool, to: VectorOperand, from: VectorOperand, rest: Block) -> Block {
    with_vector(aligned, from, |[low, high]| match to {
        VectorOperand::Direct(vector) => set_vector(vector, [low, high], rest),
        VectorOperand::Indirect(address) => at_vector(aligned, address, |[first, second]| {
            write(64, first, low, write(64, second, high, rest))
        }),
    })
}

fn xor_vector(vector: Vector, from: VectorOperand, rest: Block) -> Block {
    if from == VectorOperand::Direct(vector) {
        return set_vector(vector, [Const(0), Const(0)], rest);
    }
    let [first, second] = vector.halves();
    let toggled = |half, by| Expr::modular(Operator::Xor, Reg(half), by);
    with_vector(true, from, |[low, high]| {
        set_vector(vector, [toggled(first, low), toggled(second, high)], rest)
    })
}

/// The result of an opaque instruction is any value, so its read matters only where it faults.
fn touch(from: Source, rest: Block) -> Block {
    match from {
        Source::InRegister => rest,
        Source::Scalar(width, address) => fetch(width, Indirect(address), rest),
        Source::Packed(address) => with_vector(true, VectorOperand::Indirect(address), |_| rest),
    }
}

/// `awaited` says whether anything reads the flags that it sets.
pub fn effect(instruction: Instruction, flags: Option<Flags>, awaited: bool, rest: Block) -> Block {
    use Instruction as I;
    let noted = |block| match awaited {
        true => copy_inputs(instruction, block),
        false => block,
    };
    match instruction {
        I::Mov(width, to, from) => moved(width, to, from, rest),
        I::Extend(view, width, r, from) => extend(view, width, r, from, rest),
        I::SpreadSign(width) => set(
            width,
            Direct(RDX),
            View::signed(1),
            arithmetic::spread(width),
            rest,
        ),
        I::Lea(width, r, address) => set(width, Direct(r), ANY, address.offset(width), rest),
        I::Xchg(width, r, q) => {
            let [r, q] = [r, q].map(Direct);
            let rest = set(width, q, usual(width), Reg(FIRST_SPARE), rest);
            let rest = set(width, r, usual(width), value(width, q), rest);
            put(FIRST_SPARE, value(width, r), rest)
        }
        I::Bswap(width, r) => arithmetic::swap_bytes(width, r, rest),
        I::Cmov(condition, width, r, from) => {
            when(flags, condition, |test| move_if(test, width, r, from, rest))
        }
        I::Set(condition, to) => when(flags, condition, |test| {
            set(8, to, View::unsigned(1), test.truth(), rest)
        }),
        I::Binary(op, width, to, from) => {
            let main = noted(arithmetic::binary(op, width, [to, from], awaited, rest));
            let main = fetch(width, to, fetch(width, from, main));
            let carry = Condition {
                predicate: Predicate::Below,
                negated: false,
            };
            match reads_flags(instruction) {
                true => when(flags, carry, |test| put(SECOND_SPARE, test.truth(), main)),
                false => main,
            }
        }
        I::Unary(op, width, to) => fetch(width, to, noted(arithmetic::unary(op, width, to, rest))),
        I::Shift(op, width, to, count) => {
            fetch(width, to, arithmetic::shift(op, width, to, count, rest))
        }
        I::Shld(width, to, r, count) | I::Shrd(width, to, r, count) => {
            let leftwards = matches!(instruction, I::Shld(..));
            fetch(
                width,
                to,
                arithmetic::funnel(width, [to, Direct(r), count], leftwards, rest),
            )
        }
        I::Bit(op, width, base, offset) => {
            fetch(width, base, arithmetic::bit(op, width, base, offset, rest))
        }
        I::Scan(how, width, r, from) => {
            fetch(width, from, arithmetic::scan(how, width, r, from, rest))
        }
        I::Imul(width, r, x, y) => {
            let product = Expr::modular(Operator::Mul, value(width, x), value(width, y));
            let main = noted(set(width, Direct(r), ANY, product, rest));
            fetch(width, x, fetch(width, y, main))
        }
        I::Multiply(view, by) => fetch(view.bits, by, noted(arithmetic::multiply(view, by, rest))),
        I::Divide(view, by) => fetch(view.bits, by, arithmetic::divide(view, by, rest)),
        I::Push(Direct(RSP)) | I::Pop(RSP) => Block::Stop,
        I::Push(from) => fetch(64, from, pushed(value(64, from), rest)),
        I::Pop(r) => popped(r.whole(), narrowed(r, ANY, rest)),
        I::Nop => rest,
        I::Syscall => Block::CallLinux(narrowed(RAX, ANY, rest).into()),
        I::ReadBase(Segment::Fs, r) => set(64, Direct(r), ANY, Reg(THREAD), rest),
        I::WriteBase(Segment::Fs, r) => Test::Below(false, Reg(r.whole()), Const(BASE_LIMIT))
            .guard(put(THREAD, Reg(r.whole()), rest)),
        I::MoveVector(aligned, to, from) => move_vector(aligned, to, from, rest),
        I::XorVector(vector, from) => xor_vector(vector, from, rest),
        I::ToVector(width, vector, from) => {
            let low = convert(usual(width), View::unsigned(width), value(width, from));
            fetch(width, from, set_vector(vector, [low, Const(0)], rest))
        }
        I::FromVector(width, to, vector) => set(width, to, ANY, Reg(vector.halves()[0]), rest),
        I::OpaqueVector(vector, from) => {
            let [low, high] = vector.halves();
            touch(from, pick(low, pick(high, rest)))
        }
        I::OpaqueNumber(bits, to, from) => {
            let view = View::unsigned(bits);
            let rest = set(64, to, view, Reg(FIRST_SPARE).wrapped(view), rest);
            touch(from, pick(FIRST_SPARE, rest))
        }
        I::OpaqueCompare(from) => touch(from, pick(SAVED_RESULT, rest)),
        _ => Block::Stop,
    }
}
