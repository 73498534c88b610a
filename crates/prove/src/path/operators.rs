//! Finds the hints with which the checker evaluates an expression, and the facts behind them.

use crashproof_binary::{Expr, MODULUS, Operator, View};
use crashproof_logic::{Fact, Int, Law, Relation, Term, le, operate, wrap_constant};

use super::{Path, Split};

/// Operators split the path only so often between two labels.
const MOST_SPLITS: u32 = 3;
/// A factor with at most so many values gets a case for each, since it may be a stride.
const SMALL_FACTOR: i128 = 4;

impl Path<'_> {
    /// The value of an expression whose registers are all known. Adds its hints in the checker's
    /// order.
    pub(super) fn value(&mut self, expr: &Expr, hints: &mut Vec<Term>) -> Result<Term, Split> {
        Ok(match expr {
            Expr::Const(value) => Term::constant(*value),
            Expr::Reg(register) => (self.register(*register).cloned())
                .expect("operands are named before they are evaluated"),
            Expr::Add(a, b) => self.value(a, hints)? + self.value(b, hints)?,
            Expr::Scale(factor, a) => self.value(a, hints)? * *factor,
            Expr::Wrap(view, a) => self.viewed(*view, a, hints)?,
            Expr::Modular(op, a, b) => {
                let (x, y) = (self.value(a, hints)?, self.value(b, hints)?);
                self.operation(*op, &x, &y, hints)?
            }
            Expr::Exact(op, view_a, a, view_b, b) => {
                let x = self.viewed(*view_a, a, hints)?;
                let y = self.viewed(*view_b, b, hints)?;
                self.operation(*op, &x, &y, hints)?
            }
        })
    }

    fn viewed(&mut self, view: View, expr: &Expr, hints: &mut Vec<Term>) -> Result<Term, Split> {
        let term = self.value(expr, hints)?;
        Ok(self.wrapped(view, &term, hints))
    }

    pub(super) fn wrapped(&mut self, view: View, term: &Term, hints: &mut Vec<Term>) -> Term {
        if let Some(value) = term.as_constant() {
            return wrap_constant(view, value).into();
        }
        let multiple = self.multiple(view, term);
        let wrapped = term - &multiple * view.span();
        hints.push(multiple);
        wrapped
    }

    fn operation(
        &mut self,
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
            (Operator::And | Operator::Or | Operator::Xor, ..) => self.bitwise(op, x, y)?,
            (Operator::Less, ..) => self.less(x, y)?,
            (Operator::MulHigh, Some(a), None) => {
                let z = self.by_constant(op, y, a);
                let z = z.unwrap_or_else(|| self.result(op, y, x));
                self.law(Law::Commute(op, y.clone(), x.clone(), z.clone()));
                z
            }
            (_, _, Some(b)) if !matches!(op, Operator::Quot | Operator::Rem) => {
                (self.by_constant(op, x, b)).unwrap_or_else(|| self.result(op, x, y))
            }
            _ => self.nonlinear(op, x, y)?,
        };
        hints.push(result.clone());
        Ok(result)
    }

    pub(super) fn result(&mut self, op: Operator, x: &Term, y: &Term) -> Term {
        self.name(Law::Result(op, x.clone(), y.clone()), &[x, y])
            .expect("naming a result needs nothing")
    }

    /// The operands and results that are known of an operator, the newest first.
    pub(super) fn results(&self, op: Operator) -> impl Iterator<Item = &[Term; 3]> {
        (self.state.known.iter().rev()).filter_map(move |(_, fact)| match fact {
            Fact::Rel(Relation::Operates(known), terms) if *known == op => {
                terms.as_slice().try_into().ok()
            }
            _ => None,
        })
    }

    pub(super) fn known_result(&self, op: Operator, x: &Term, y: &Term) -> Option<Term> {
        let mut results = self.results(op);
        (results.find(|[a, b, _]| a == x && b == y)).map(|[_, _, z]| z.clone())
    }

    /// Asks for the cases of a fact, unless the path has been split too often.
    pub(super) fn split(&mut self, fact: Fact) -> Result<(), Split> {
        if self.splits < MOST_SPLITS {
            self.splits += 1;
            return Err(Split(fact));
        }
        Ok(())
    }

    fn less(&mut self, x: &Term, y: &Term) -> Result<Term, Split> {
        self.note_comparison(x, y, true);
        for less in [true, false] {
            if self.law(Law::Compare(x.clone(), y.clone(), less)) {
                return Ok(Term::constant(i128::from(less)));
            }
        }
        self.split(le(&(x + 1), y))?;
        let z = self.result(Operator::Less, x, y);
        self.law(Law::CompareBounds(x.clone(), y.clone(), z.clone()));
        Ok(z)
    }

    fn by_constant(&mut self, op: Operator, x: &Term, c: &Int) -> Option<Term> {
        let quotient = match op {
            Operator::ShiftLeft => Term::ZERO,
            Operator::ShiftRight => self.quotient(x, &Int::pow2(c.to_u32()?)),
            _ => self.quotient(&(x * c), &Int::new(MODULUS)),
        };
        let result = match op {
            Operator::ShiftLeft => x * &Int::pow2(c.to_u32()?),
            _ => quotient.clone(),
        };
        self.law(Law::ByConstant(op, x.clone(), c.clone(), quotient))
            .then_some(result)
    }

    /// A result that is not linear in its operands, with the bounds that the laws give.
    fn nonlinear(&mut self, op: Operator, x: &Term, y: &Term) -> Result<Term, Split> {
        if let Operator::ShiftLeft | Operator::ShiftRight = op
            && let Some(z) = self.simple_shift(op, x, y)
        {
            return Ok(z);
        }
        Ok(match op {
            Operator::Mul => {
                // The product is named first, so that it is one term in all the cases.
                let z = self.times(x, y);
                let is_stride = |t: &&Term| self.rough_range(t).low.is_some_and(|low| low > 0);
                let mut strides = [x, y].into_iter().filter(is_stride);
                if let Some(fact) = strides.find_map(|factor| self.halve(factor, SMALL_FACTOR)) {
                    self.split(fact)?;
                }
                z
            }
            Operator::MulHigh => {
                let z = self.times(x, y);
                let high = self.quotient(&z, &Int::new(MODULUS));
                self.law(Law::HighProduct(x.clone(), y.clone(), z, high.clone()));
                high
            }
            Operator::ShiftLeft => self.shifted_left(x, y),
            Operator::ShiftRight => self.shifted_right(x, y),
            _ => (self.divided(op, x, y)?).unwrap_or_else(|| self.result(op, x, y)),
        })
    }

    /// A shift that has been done before, or whose amount has one value.
    fn simple_shift(&mut self, op: Operator, x: &Term, y: &Term) -> Option<Term> {
        let amount = self.range(y).single().cloned();
        let linear = amount.and_then(|amount| self.by_constant(op, x, &amount));
        linear.or_else(|| self.known_result(op, x, y))
    }
}
