//! Conditions, as tests of what the flags were computed from. Mirrors `Machine/X86/Flags.v`.

use super::block::{Block, Test, minus, put};
use super::instruction::{
    Binary, Condition, Instruction, Operand, Predicate, RAX, Scan, Shift, Unary, Width,
};
use super::views::{
    ANY, SAVED_LEFT, SAVED_RESULT, SAVED_RIGHT, convert, shift_right, usual, value,
};
use crate::micro::{Expr, Operator, Register, View};

const ZERO: Expr = Expr::Const(0);
const NEVER: Test = Test::Below(false, ZERO, ZERO);

pub fn reads_flags(instruction: Instruction) -> bool {
    use Instruction::{Cmov, Jcc, Set};
    matches!(
        instruction,
        Cmov(..) | Set(..) | Jcc(..) | Instruction::Binary(Binary::Adc | Binary::Sbb, ..)
    )
}

/// Whether the flags of an earlier instruction are still known after it.
pub fn keeps_flags(instruction: Instruction) -> bool {
    use Instruction as I;
    matches!(
        instruction,
        I::Mov(..)
            | I::Extend(..)
            | I::SpreadSign(_)
            | I::Lea(..)
            | I::Xchg(..)
            | I::Bswap(..)
            | I::Cmov(..)
            | I::Set(..)
            | I::Unary(Unary::Not, ..)
            | I::Push(_)
            | I::Pop(_)
            | I::Jcc(..)
            | I::Jmp(_)
            | I::Nop
            | I::ReadBase(..)
            | I::WriteBase(..)
            | I::MoveVector(..)
            | I::XorVector(..)
            | I::ToVector(..)
            | I::FromVector(..)
            | I::OpaqueVector(..)
            | I::OpaqueNumber(..)
    )
}

pub fn same_register(x: Operand, y: Operand) -> bool {
    x == y && matches!(x, Operand::Direct(_))
}

/// The operands that matter, before a setter writes its result.
fn inputs(setter: Instruction) -> [Expr; 2] {
    match setter {
        Instruction::Binary(Binary::Add | Binary::Sub | Binary::Cmp, width, x, y)
        | Instruction::Imul(width, _, x, y) => [value(width, x), value(width, y)],
        Instruction::Unary(Unary::Inc | Unary::Dec, width, x) => [value(width, x), Expr::Const(1)],
        Instruction::Unary(Unary::Neg, width, x) => [ZERO, value(width, x)],
        Instruction::Multiply(view, y) => [Operand::Direct(RAX), y].map(|it| value(view.bits, it)),
        _ => [ZERO, ZERO],
    }
}

/// Its result, afterwards.
fn output(setter: Instruction) -> Expr {
    match setter {
        Instruction::Binary(Binary::Cmp, ..) => ZERO,
        Instruction::Binary(Binary::Test, _, x, y) if !same_register(x, y) => {
            Expr::Reg(SAVED_RESULT)
        }
        Instruction::Bit(..) | Instruction::OpaqueCompare(_) => Expr::Reg(SAVED_RESULT),
        Instruction::Binary(_, width, x, _)
        | Instruction::Unary(_, width, x)
        | Instruction::Shift(_, width, x, _)
        | Instruction::Shld(width, x, ..)
        | Instruction::Shrd(width, x, ..) => value(width, x),
        _ => ZERO,
    }
}

fn copy_of(spare: Register, source: Expr) -> Expr {
    match source {
        Expr::Const(_) => source,
        _ => Expr::Reg(spare),
    }
}

fn copy(spare: Register, source: Expr, rest: Block) -> Block {
    if copy_of(spare, source.clone()) == source {
        rest
    } else {
        put(spare, source, rest)
    }
}

fn compares(setter: Instruction) -> bool {
    matches!(setter, Instruction::Binary(Binary::Cmp, ..))
}

/// `cmp` changes no operand. Any other setter copies them first.
pub fn copy_inputs(setter: Instruction, rest: Block) -> Block {
    let [x, y] = inputs(setter);
    if compares(setter) {
        rest
    } else {
        copy(SAVED_LEFT, x, copy(SAVED_RIGHT, y, rest))
    }
}

/// The flags that an instruction has left.
#[derive(Clone, Copy)]
pub struct Flags {
    pub setter: Instruction,
    /// Whether what they are computed from has been copied to spare registers.
    pub saved: bool,
}

impl Flags {
    /// The two operands and the result.
    fn sources(self) -> [Expr; 3] {
        let ([x, y], mut result) = (inputs(self.setter), output(self.setter));
        if self.saved {
            result = copy_of(SAVED_RESULT, result);
        }
        if compares(self.setter) && !self.saved {
            [x, y, result]
        } else {
            [copy_of(SAVED_LEFT, x), copy_of(SAVED_RIGHT, y), result]
        }
    }

    pub fn save(self, rest: Block) -> Block {
        let [x, y, result] = self.sources();
        let rest = copy(SAVED_RESULT, result, rest);
        copy(SAVED_LEFT, x, copy(SAVED_RIGHT, y, rest))
    }

    pub fn test(self, Condition { predicate, negated }: Condition) -> Option<Test> {
        let test = self.tested(predicate)?;
        Some(if negated { !test } else { test })
    }

    fn tested(self, predicate: Predicate) -> Option<Test> {
        use Predicate::{Below, BelowOrEqual, Equal, Overflow, Sign};
        let [x, y, result] = self.sources();
        match (self.setter, predicate) {
            (Instruction::Binary(Binary::Cmp, ..), Equal) => Some(Test::Equal(x, y)),
            (Instruction::Binary(Binary::Cmp, width, ..), _) => {
                let difference = match y {
                    Expr::Const(0) => x.clone(),
                    _ => convert(ANY, usual(width), minus(x.clone(), y.clone())),
                };
                after_subtraction(width, [x, y, difference], predicate)
            }
            (Instruction::Unary(Unary::Inc | Unary::Dec, ..), Below | BelowOrEqual) => None,
            (
                Instruction::Binary(Binary::Sub, width, ..)
                | Instruction::Unary(Unary::Dec | Unary::Neg, width, _),
                _,
            ) => after_subtraction(width, [x, y, result], predicate),
            (
                Instruction::Binary(Binary::Add, width, ..)
                | Instruction::Unary(Unary::Inc, width, _),
                _,
            ) => after_addition(width, [x, y, result], predicate),
            (Instruction::Binary(Binary::Adc | Binary::Sbb, ..), _) => None,
            (Instruction::Binary(_, width, ..), _) => after_logic(width, result, predicate),
            (
                Instruction::Shift(
                    Shift::Shl | Shift::Shr | Shift::Sar,
                    width,
                    _,
                    Operand::Immediate(count),
                )
                | Instruction::Shld(width, .., Operand::Immediate(count))
                | Instruction::Shrd(width, .., Operand::Immediate(count)),
                Equal | Sign,
            ) if count & i64::from(width.max(32) - 1) != 0 => after_logic(width, result, predicate),
            (Instruction::Bit(..), Below) => Some(!Test::is_zero(result)),
            (Instruction::Scan(Scan::Forward | Scan::Reverse, ..), Equal) => Some(NEVER),
            (Instruction::Imul(width, ..), Overflow | Below) => {
                Some(product_overflows(View::signed(width), x, y))
            }
            (Instruction::Multiply(view, _), Overflow | Below) => {
                Some(product_overflows(view, x, y))
            }
            (Instruction::OpaqueCompare(_), _) => after_ordering(result, predicate),
            _ => None,
        }
    }
}

fn with_sign(width: Width, value: &Expr) -> Expr {
    convert(usual(width), View::signed(width), value.clone())
}

fn is_negative(width: Width, value: &Expr) -> Test {
    Test::Below(true, with_sign(width, value), ZERO)
}

fn out_of_range(view: View, exact: Expr) -> Test {
    let greatest = Expr::Const(view.lowest() + view.span() - 1);
    let is_above = Test::Below(view.signed, greatest, exact.clone());
    if view.signed {
        Test::Below(true, exact, Expr::Const(view.lowest())).or(is_above)
    } else {
        is_above
    }
}

fn after_subtraction(
    width: Width,
    [x, y, result]: [Expr; 3],
    predicate: Predicate,
) -> Option<Test> {
    let [first, second] = [&x, &y].map(|it| with_sign(width, it));
    Some(match predicate {
        Predicate::Equal => Test::is_zero(result),
        Predicate::Below => Test::Below(false, x, y),
        Predicate::BelowOrEqual => !Test::Below(false, y, x),
        Predicate::Less => Test::Below(true, first, second),
        Predicate::LessOrEqual => !Test::Below(true, second, first),
        Predicate::Sign => is_negative(width, &result),
        Predicate::Overflow if width == 64 => {
            Test::Below(true, first, second).differs_from(is_negative(width, &result))
        }
        Predicate::Overflow => out_of_range(View::signed(width), minus(first, second)),
        Predicate::Parity => return None,
    })
}

fn after_addition(width: Width, [x, y, result]: [Expr; 3], predicate: Predicate) -> Option<Test> {
    let sum = with_sign(width, &x).plus(with_sign(width, &y));
    let overflows = match width {
        64 => is_negative(width, &y).differs_from(Test::Below(true, result.clone(), x.clone())),
        _ => out_of_range(View::signed(width), sum.clone()),
    };
    let (zero, negative) = (Test::is_zero(result.clone()), is_negative(width, &result));
    Some(match (predicate, width) {
        (Predicate::Equal, _) => zero,
        (Predicate::Below, _) => Test::Below(false, result, x),
        (Predicate::BelowOrEqual, _) => zero.or(Test::Below(false, result, x)),
        (Predicate::Less, 64) => negative.differs_from(overflows),
        (Predicate::Less, _) => Test::Below(true, sum, ZERO),
        (Predicate::LessOrEqual, 64) => zero.or(negative.differs_from(overflows)),
        (Predicate::LessOrEqual, _) => !Test::Below(true, ZERO, sum),
        (Predicate::Sign, _) => negative,
        (Predicate::Overflow, _) => overflows,
        (Predicate::Parity, _) => return None,
    })
}

fn after_logic(width: Width, result: Expr, predicate: Predicate) -> Option<Test> {
    Some(match predicate {
        Predicate::Equal | Predicate::BelowOrEqual => Test::is_zero(result),
        Predicate::Sign | Predicate::Less => is_negative(width, &result),
        Predicate::LessOrEqual => !Test::Below(true, ZERO, with_sign(width, &result)),
        Predicate::Below | Predicate::Overflow => NEVER,
        Predicate::Parity => return None,
    })
}

/// Equal is -1, unordered 0, less 1 and greater 2, so that each condition is one comparison.
fn after_ordering(order: Expr, predicate: Predicate) -> Option<Test> {
    Some(match predicate {
        Predicate::Parity => Test::is_zero(order),
        Predicate::Below => Test::Below(false, order, Expr::Const(2)),
        Predicate::Equal => Test::Below(true, order, Expr::Const(1)),
        Predicate::BelowOrEqual => Test::Below(true, order, Expr::Const(2)),
        _ => return None,
    })
}

/// The product of two operands as a view reads them.
pub fn product(view: View, x: &Expr, y: &Expr) -> Expr {
    let [x, y] = [x, y].map(|it| convert(usual(view.bits), view, it.clone()));
    Expr::modular(Operator::Mul, x, y)
}

fn product_overflows(view: View, x: Expr, y: Expr) -> Test {
    let product = product(view, &x, &y);
    if view.bits < 64 {
        return out_of_range(view, product);
    }
    let expected = match view.signed {
        true => shift_right(view, product, Expr::Const(63)),
        false => ZERO,
    };
    !Test::Equal(Expr::exact(Operator::MulHigh, view, x, y), expected)
}
