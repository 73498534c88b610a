//! Finds the hints with which the checker evaluates an expression, and the facts behind them.

use crashproof_binary::{Expr, MODULUS, Operator, View};
use crashproof_logic::{Int, Law, Term, le, operate, operates};

use super::{bitwise, division, products, quotients, results};
use crate::state::{Heuristic, Path, Split};

/// A factor with at most so many values gets a case for each, since it may be a stride.
const SMALL_FACTOR: i128 = 4;
/// The checker's laws know no greater power of two.
const LONGEST_SHIFT: i128 = 128;

/// The value of an expression whose registers are all known. Adds its hints in the checker's
/// order.
pub fn evaluate(path: &mut Path, expr: &Expr, hints: &mut Vec<Term>) -> Result<Term, Split> {
    Ok(match expr {
        Expr::Const(value) => Term::constant(*value),
        Expr::Reg(register) => (path.register(*register).cloned())
            .expect("operands are named before they are evaluated"),
        Expr::Add(a, b) => evaluate(path, a, hints)? + evaluate(path, b, hints)?,
        Expr::Scale(factor, a) => evaluate(path, a, hints)? * *factor,
        Expr::Wrap(view, a) => viewed(path, *view, a, hints)?,
        Expr::Modular(op, a, b) => {
            let (x, y) = (evaluate(path, a, hints)?, evaluate(path, b, hints)?);
            operation(path, *op, &x, &y, hints)?
        }
        Expr::Exact(op, view_a, a, view_b, b) => {
            let x = viewed(path, *view_a, a, hints)?;
            let y = viewed(path, *view_b, b, hints)?;
            operation(path, *op, &x, &y, hints)?
        }
    })
}

fn viewed(path: &mut Path, view: View, expr: &Expr, hints: &mut Vec<Term>) -> Result<Term, Split> {
    let term = evaluate(path, expr, hints)?;
    Ok(quotients::wrapped(path, view, &term, hints))
}

fn operation(
    path: &mut Path,
    op: Operator,
    x: &Term,
    y: &Term,
    hints: &mut Vec<Term>,
) -> Result<Term, Split> {
    let result = match (op, x.as_constant(), y.as_constant()) {
        (_, Some(a), Some(b)) => {
            return Ok(operate(op, a, b).expect("shift counts are small").into());
        }
        (Operator::Mul, Some(a), None) => return Ok(y * a),
        (Operator::Mul, None, Some(b)) => return Ok(x * b),
        (Operator::And | Operator::Or | Operator::Xor, ..) => bitwise::bitwise(path, op, x, y)?,
        (Operator::Less, ..) => less(path, x, y)?,
        (Operator::MulHigh, Some(a), None) => {
            let z = by_constant(path, op, y, a);
            let z = z.unwrap_or_else(|| results::result(path, op, y, x));
            path.law(Law::Commute(op, y.clone(), x.clone(), z.clone()));
            z
        }
        (_, _, Some(b)) if !matches!(op, Operator::Quot | Operator::Rem) => {
            (by_constant(path, op, x, b)).unwrap_or_else(|| results::result(path, op, x, y))
        }
        _ => nonlinear(path, op, x, y)?,
    };
    hints.push(result.clone());
    Ok(result)
}

/// A term that provably is an operator's result on any two numbers. It asks for no cases.
pub fn operated(path: &mut Path, op: Operator, x: &Term, y: &Term) -> Term {
    let (a, b) = (quotients::settled(path, x), quotients::settled(path, y));
    let is_far = (b.as_constant()).is_some_and(|count| *count > LONGEST_SHIFT);
    let splits = path.bits.splits;
    let told = match op {
        Operator::Mul => Some(products::times(path, &a, &b)),
        Operator::And | Operator::Or | Operator::Xor => Some(bitwise::plainly(path, op, &a, &b)),
        Operator::ShiftLeft | Operator::ShiftRight if is_far => None,
        _ => nonlinear(path, op, &a, &b).ok(),
    };
    path.bits.splits = splits;
    let told = told.filter(|z| path.holds(&operates(op, x, y, z)));
    told.unwrap_or_else(|| results::result(path, op, x, y))
}

fn less(path: &mut Path, x: &Term, y: &Term) -> Result<Term, Split> {
    path.note_comparison(x, y, true);
    for less in [true, false] {
        if path.law(Law::Compare(x.clone(), y.clone(), less)) {
            return Ok(Term::constant(i128::from(less)));
        }
    }
    if path.uses(Heuristic::ComparisonCases) {
        results::split(path, le(&(x + 1), y))?;
    }
    let z = results::result(path, Operator::Less, x, y);
    path.law(Law::CompareBounds(x.clone(), y.clone(), z.clone()));
    Ok(z)
}

fn by_constant(path: &mut Path, op: Operator, x: &Term, c: &Int) -> Option<Term> {
    let quotient = match op {
        Operator::ShiftLeft => Term::ZERO,
        Operator::ShiftRight => quotients::quotient(path, x, &Int::pow2(c.to_u32()?)),
        _ => quotients::quotient(path, &(x * c), &Int::new(MODULUS)),
    };
    let result = match op {
        Operator::ShiftLeft => x * &Int::pow2(c.to_u32()?),
        _ => quotient.clone(),
    };
    path.law(Law::ByConstant(op, x.clone(), c.clone(), quotient))
        .then_some(result)
}

/// A result that is not linear in its operands, with the bounds that the laws give.
fn nonlinear(path: &mut Path, op: Operator, x: &Term, y: &Term) -> Result<Term, Split> {
    if let Operator::ShiftLeft | Operator::ShiftRight = op
        && let Some(z) = simple_shift(path, op, x, y)
    {
        return Ok(z);
    }
    // A constant that is shifted by a few amounts is a table.
    if let (Operator::ShiftLeft | Operator::ShiftRight, Some(_)) = (op, x.as_constant())
        && path.refines(Heuristic::TablePieces)
        && let Some(fact) = quotients::halve(path, y, SMALL_FACTOR)
    {
        return Err(Split(fact));
    }
    Ok(match op {
        Operator::Mul => {
            // The product is named first, so that it is one term in all the cases.
            let z = products::times(path, x, y);
            let mut strides = [x, y].into_iter().filter(|it| is_positive(path, it));
            if path.uses(Heuristic::StrideCases)
                && let Some(fact) =
                    strides.find_map(|factor| quotients::halve(path, factor, SMALL_FACTOR))
            {
                results::split(path, fact)?;
            }
            z
        }
        Operator::MulHigh => {
            let z = products::times(path, x, y);
            let high = quotients::quotient(path, &z, &Int::new(MODULUS));
            path.law(Law::HighProduct(x.clone(), y.clone(), z, high.clone()));
            high
        }
        Operator::ShiftLeft => division::shifted_left(path, x, y),
        Operator::ShiftRight => division::shifted_right(path, x, y),
        _ => {
            (division::divided(path, op, x, y)?).unwrap_or_else(|| results::result(path, op, x, y))
        }
    })
}

/// A byte may have been tested modulo 256, and then only linear programming knows its range.
fn is_positive(path: &Path, term: &Term) -> bool {
    let rough = path.rough_range(term);
    let is_byte = (rough.both()).is_some_and(|(low, high)| low.is_zero() && *high < 256);
    rough.low.is_some_and(|low| low > 0) || is_byte && path.holds(&le(&Term::constant(1), term))
}

/// A shift that has been done before, or whose amount has one value.
fn simple_shift(path: &mut Path, op: Operator, x: &Term, y: &Term) -> Option<Term> {
    let amount = path.range(y).single().cloned();
    let linear = amount.and_then(|amount| by_constant(path, op, x, &amount));
    linear.or_else(|| results::known_result(path, op, x, y))
}
