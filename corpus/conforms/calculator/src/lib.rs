//! Evaluates programs such as `a=6;b=a*(a+1);b/2` in one pass, with no allocation and no recursion.
//! `specs/calculator.v` says what they mean.

#![no_std]

/// Of parentheses in each other.
const DEEPEST: usize = 16;

/// What comes next.
enum Mode {
    Statement,
    Operand,
    Digits,
    /// What follows a factor, a term, or a whole sum.
    Factor,
    Term,
    End,
}

/// A character, or -1 past the end.
fn peek(text: &[u8], at: usize) -> i32 {
    if at < text.len() { text[at] as i32 } else { -1 }
}

fn is_digit(c: i32) -> bool {
    matches!(c, 0x30..=0x39)
}

fn is_letter(c: i32) -> bool {
    matches!(c, 0x61..=0x7a)
}

fn fits(n: i64) -> bool {
    matches!(n, -0x8000_0000..=0x7fff_ffff)
}

/// With no operator, it is `right`. A division by zero gives a number that is too large.
fn exact(operator: i32, left: i64, right: i64) -> i64 {
    match operator {
        0x2b => left + right,
        0x2d if cfg!(feature = "fault") => right - left,
        0x2d => left - right,
        0x2a => left.wrapping_mul(right),
        0x2f if right == 0 => 1 << 40,
        0x2f if right < 0 => -left / -right,
        0x2f => left / right,
        _ => right,
    }
}

/// The value of a program, unless it is malformed, divides by zero, or has a value beyond 32 bits.
pub fn evaluate(text: &[u8]) -> Option<i32> {
    let mut variables = [0; 26];
    // The sum and the product so far, each with the operator that follows it, or 0 if there is none.
    let (mut sum, mut sign, mut product, mut operator) = (0, 0, 0, 0);
    // The same four of each open parenthesis.
    let (mut stack, mut depth) = ([0; 4 * DEEPEST], 0);
    // The letter that the statement sets, or 0.
    let mut target = 0;
    let (mut at, mut mode, mut value) = (0, Mode::Statement, 0);
    loop {
        let c = peek(text, at);
        match mode {
            Mode::Statement => {
                (target, sign, operator, mode) = (0, 0, 0, Mode::Operand);
                if is_letter(c) && peek(text, at + 1) == '=' as i32 {
                    (target, at) = (c, at + 2);
                }
            }
            Mode::Operand if is_digit(c) => (value, mode) = (0, Mode::Digits),
            Mode::Operand if is_letter(c) => {
                (value, at, mode) = (variables[c as usize - 0x61], at + 1, Mode::Factor);
            }
            Mode::Operand if c == '(' as i32 && depth < DEEPEST => {
                stack[4 * depth] = sum;
                stack[4 * depth + 1] = sign;
                stack[4 * depth + 2] = product;
                stack[4 * depth + 3] = operator;
                (depth, sign, operator, at) = (depth + 1, 0, 0, at + 1);
            }
            Mode::Digits if is_digit(c) => {
                let longer = 10 * value as i64 + c as i64 - 0x30;
                if !fits(longer) {
                    return None;
                }
                (value, at) = (longer as i32, at + 1);
            }
            Mode::Digits => mode = Mode::Factor,
            Mode::Factor => {
                let next = exact(operator, product as i64, value as i64);
                if !fits(next) {
                    return None;
                }
                (product, mode) = (next as i32, Mode::Term);
                if c == '*' as i32 || c == '/' as i32 {
                    (operator, at, mode) = (c, at + 1, Mode::Operand);
                }
            }
            Mode::Term => {
                let next = exact(sign, sum as i64, product as i64);
                if !fits(next) {
                    return None;
                }
                (sum, mode) = (next as i32, Mode::End);
                if c == '+' as i32 || c == '-' as i32 {
                    (sign, operator, at, mode) = (c, 0, at + 1, Mode::Operand);
                }
            }
            Mode::End if c == ')' as i32 && depth > 0 => {
                (value, depth, at, mode) = (sum, depth - 1, at + 1, Mode::Factor);
                (sum, sign) = (stack[4 * depth], stack[4 * depth + 1]);
                (product, operator) = (stack[4 * depth + 2], stack[4 * depth + 3]);
            }
            Mode::End if c == ';' as i32 && depth == 0 && target > 0 => {
                variables[target as usize - 0x61] = sum;
                (at, mode) = (at + 1, Mode::Statement);
            }
            Mode::End if at >= text.len() && depth == 0 && target == 0 => return Some(sum),
            Mode::Operand | Mode::End => return None,
        }
    }
}
