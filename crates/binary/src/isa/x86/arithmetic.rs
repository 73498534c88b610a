//! The blocks of the computational instructions. Mirrors that part of `Machine/X86/Effects.v`.
//! An operand in memory has been fetched.

use super::block::{Block, Test, minus, put};
use super::flags::{product, same_register};
use super::instruction::Operand::{self, Direct, HighByte};
use super::instruction::{Binary, Bit, General, RAX, RDX, Scan, Shift, Unary, Width};
use super::views::{
    ANY, FIRST_SPARE, IN_MEMORY, SAVED_RESULT, SECOND_SPARE, convert, set, shift_right, usual,
    value,
};
use crate::micro::Expr::{self, Const, Reg};
use crate::micro::Operator::{And, MulHigh, Or, Quot, Rem, ShiftLeft, Xor};
use crate::micro::View;

/// The carry is in the second spare register. `awaited` says whether anything reads the flags.
pub fn binary(
    op: Binary,
    width: Width,
    [to, from]: [Operand; 2],
    awaited: bool,
    rest: Block,
) -> Block {
    let (x, y, carry) = (value(width, to), value(width, from), Reg(SECOND_SPARE));
    let same = same_register(to, from);
    let (view, result) = match op {
        Binary::Add => (ANY, x.plus(y)),
        Binary::Sub => (ANY, minus(x, y)),
        Binary::Adc => (ANY, x.plus(y).plus(carry)),
        Binary::Sbb if same => (View::signed(1), carry.times(-1)),
        Binary::Sbb => (ANY, minus(minus(x, y), carry)),
        Binary::And => (usual(width), Expr::modular(And, x, y)),
        Binary::Or => (usual(width), Expr::modular(Or, x, y)),
        Binary::Xor if same => (View::unsigned(1), Const(0)),
        Binary::Xor => (usual(width), Expr::modular(Xor, x, y)),
        Binary::Test if awaited && !same => {
            return put(SAVED_RESULT, Expr::modular(And, x, y), rest);
        }
        Binary::Cmp | Binary::Test => return rest,
    };
    set(width, to, view, result, rest)
}

pub fn unary(op: Unary, width: Width, to: Operand, rest: Block) -> Block {
    let x = value(width, to);
    let (view, result) = match op {
        Unary::Inc => (ANY, x.plus(Const(1))),
        Unary::Dec => (ANY, x.plus(Const(-1))),
        Unary::Not => (usual(width), minus(Const(usual(width).wrap(-1)), x)),
        Unary::Neg => (ANY, x.times(-1)),
    };
    set(width, to, view, result, rest)
}

/// A count, modulo a width.
fn amount(width: Width, count: Expr) -> Expr {
    let view = View::unsigned(width.ilog2());
    match count {
        Const(count) => Const(view.wrap(count)),
        _ => count.wrapped(view),
    }
}

fn shift_left(width: Width, x: Expr, amount: Expr) -> Expr {
    match amount {
        Const(amount) => x.times(1 << amount),
        _ => Expr::Exact(
            ShiftLeft,
            View::unsigned(width),
            x.into(),
            usual(8),
            amount.into(),
        ),
    }
}

/// Two operands side by side, moved by `count`: the upper if to the left, and else the lower.
pub fn funnel(
    width: Width,
    [to, other, count]: [Operand; 3],
    leftwards: bool,
    rest: Block,
) -> Block {
    let (whole, count) = (Const(width.into()), amount(width, value(8, count)));
    let (high, low, left) = match leftwards {
        true => (to, other, count),
        false => (other, to, minus(whole.clone(), count)),
    };
    let upper = shift_left(width, value(width, high), left.clone());
    let lower = shift_right(View::unsigned(width), value(width, low), minus(whole, left));
    let both = Expr::modular(Or, Reg(FIRST_SPARE), Reg(SECOND_SPARE));
    let rest = put(SECOND_SPARE, lower, set(width, to, ANY, both, rest));
    put(FIRST_SPARE, convert(ANY, usual(width), upper), rest)
}

pub fn shift(op: Shift, width: Width, to: Operand, count: Operand, rest: Block) -> Block {
    let (x, by) = (value(width, to), amount(width.max(32), value(8, count)));
    let left_over = width - u32::from(matches!(by, Const(1..)));
    let (view, result) = match op {
        Shift::Shl => (ANY, shift_left(width, x, by)),
        Shift::Shr => (
            View::unsigned(left_over),
            shift_right(View::unsigned(width), x, by),
        ),
        Shift::Sar => (View::signed(width), shift_right(View::signed(width), x, by)),
        Shift::Rol | Shift::Ror => return funnel(width, [to, to, count], op == Shift::Rol, rest),
    };
    set(width, to, view, result, rest)
}

pub fn bit(op: Bit, width: Width, base: Operand, offset: Operand, rest: Block) -> Block {
    let (x, place) = (value(width, base), amount(width, value(width, offset)));
    let moved = shift_right(View::unsigned(width), x.clone(), place.clone());
    let mask = shift_left(64, Const(1), place);
    let rest = match op {
        Bit::Test => rest,
        Bit::Set => set(width, base, ANY, Expr::modular(Or, x, mask), rest),
        Bit::Reset => set(
            width,
            base,
            ANY,
            Expr::modular(And, x, minus(Const(-1), mask)),
            rest,
        ),
        Bit::Complement => set(width, base, ANY, Expr::modular(Xor, x, mask), rest),
    };
    let lowest = Expr::modular(And, Reg(SAVED_RESULT), Const(1));
    put(SAVED_RESULT, moved, put(SAVED_RESULT, lowest, rest))
}

/// A binary search for the highest one.
pub fn scan(how: Scan, width: Width, to: General, from: Operand, rest: Block) -> Block {
    let found = set(
        width,
        Direct(to),
        View::unsigned(6),
        Reg(SECOND_SPARE),
        rest,
    );
    let search = (0..width.ilog2()).fold(found, |rest, round| {
        let half = 1 << round;
        let is_above = Test::Below(false, Const((1 << half) - 1), Reg(IN_MEMORY));
        let remaining = shift_right(View::unsigned(64), Reg(IN_MEMORY), Reg(FIRST_SPARE));
        let sum = Reg(SECOND_SPARE).plus(Reg(FIRST_SPARE));
        let rest = put(SECOND_SPARE, sum, put(IN_MEMORY, remaining, rest));
        put(FIRST_SPARE, is_above.truth().times(half), rest)
    });
    let x = convert(usual(width), View::unsigned(width), value(width, from));
    let searched = match how {
        Scan::Reverse => x,
        Scan::Forward | Scan::Repeated => Expr::modular(And, x.clone(), x.times(-1)),
    };
    let rest = put(IN_MEMORY, searched, put(SECOND_SPARE, Const(0), search));
    (!Test::is_zero(value(width, from))).guard(rest)
}

pub fn swap_bytes(width: Width, r: General, rest: Block) -> Block {
    let view = View::unsigned(width);
    let swapped = (0..width).step_by(8).fold(Const(0), |sum, low| {
        let byte = shift_right(view, value(width, Direct(r)), Const(low.into()));
        sum.plus(byte.wrapped(usual(8)).times(1 << (width - 8 - low)))
    });
    set(width, Direct(r), view, swapped, rest)
}

/// What stands above the accumulator when its sign is extended.
pub fn spread(width: Width) -> Expr {
    let highest = Const((width - 1).into());
    shift_right(View::signed(width), value(width, Direct(RAX)), highest)
}

fn upper_half(width: Width) -> Operand {
    if width == 8 {
        HighByte(RAX)
    } else {
        Direct(RDX)
    }
}

fn set_halves(width: Width, from: View, high: Expr, low: Expr, rest: Block) -> Block {
    let rest = set(width, upper_half(width), from, Reg(FIRST_SPARE), rest);
    let rest = set(width, Direct(RAX), from, Reg(SECOND_SPARE), rest);
    put(FIRST_SPARE, high, put(SECOND_SPARE, low, rest))
}

pub fn multiply(view: View, by: Operand, rest: Block) -> Block {
    let [x, y] = [Direct(RAX), by].map(|it| value(view.bits, it));
    let low = product(view, &x, &y);
    let high = match view.bits {
        64 => Expr::exact(MulHigh, view, x, y),
        width => shift_right(View { bits: 64, ..view }, low.clone(), Const(width.into())),
    };
    set_halves(view.bits, ANY, high, low, rest)
}

/// There is a rule only for a dividend that fits in its lower half.
pub fn divide(view: View, by: Operand, rest: Block) -> Block {
    let width = view.bits;
    let [x, y, upper] = [Direct(RAX), by, upper_half(width)].map(|it| value(width, it));
    let [high, low] = [Rem, Quot].map(|op| Expr::exact(op, view, x.clone(), y.clone()));
    let divided = set_halves(width, view, high, low, rest);
    let is = |value, constant| Test::Equal(value, Const(usual(width).wrap(constant)));
    let rest = if view.signed {
        let by_minus_one = (!is(x, view.lowest())).guard(divided.clone());
        let fits = Test::Equal(upper, convert(View::signed(1), usual(width), spread(width)));
        fits.guard(is(y.clone(), -1).branch(by_minus_one, divided))
    } else {
        Test::is_zero(upper).guard(divided)
    };
    (!Test::is_zero(y)).guard(rest)
}
