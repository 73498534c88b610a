//! Finds the hints with which the checker evaluates an expression, and the facts behind them.

use crashproof_binary::{Expr, MODULUS, Operator, View};
use crashproof_logic::{Fact, Int, Law, Term, le, operate, wrap_constant};

use super::{Path, Split};

/// Comparisons that give a number split the path only so often between two labels.
const MOST_SPLITS: u32 = 3;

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
            (Operator::And | Operator::Or | Operator::Xor, ..) => self.bitwise(op, x, y),
            (Operator::Less, ..) => self.less(x, y)?,
            (Operator::MulHigh, Some(a), None) => {
                let z = self.by_constant(op, y, a);
                let z = z.unwrap_or_else(|| self.result(op, y, x));
                self.law(Law::Commute(op, y.clone(), x.clone(), z.clone()));
                z
            }
            (_, _, constant) => (constant.and_then(|c| self.by_constant(op, x, c)))
                .unwrap_or_else(|| self.bounded(op, x, y)),
        };
        hints.push(result.clone());
        Ok(result)
    }

    pub(super) fn result(&mut self, op: Operator, x: &Term, y: &Term) -> Term {
        self.name(Law::Result(op, x.clone(), y.clone()), &[x, y])
            .expect("naming a result needs nothing")
    }

    fn less(&mut self, x: &Term, y: &Term) -> Result<Term, Split> {
        self.note_guard(x, y);
        for less in [true, false] {
            if self.law(Law::Compare(x.clone(), y.clone(), less)) {
                return Ok(Term::constant(i128::from(less)));
            }
        }
        if self.splits < MOST_SPLITS {
            self.splits += 1;
            return Err(Split(le(&(x + 1), y)));
        }
        let z = self.result(Operator::Less, x, y);
        self.law(Law::CompareBounds(x.clone(), y.clone(), z.clone()));
        Ok(z)
    }

    fn by_constant(&mut self, op: Operator, x: &Term, c: &Int) -> Option<Term> {
        let quotient = match op {
            Operator::ShiftLeft => Term::ZERO,
            Operator::ShiftRight => self.quotient(x, &Int::pow2(c.to_u32()?)),
            Operator::MulHigh => self.quotient(&(x * c), &Int::new(MODULUS)),
            _ if c.is_positive() && self.holds(&Fact::Ge(x.clone())) => self.quotient(x, c),
            _ => return None,
        };
        let result = match op {
            Operator::ShiftLeft => x * &Int::pow2(c.to_u32()?),
            Operator::Rem => x - &quotient * c,
            _ => quotient.clone(),
        };
        self.law(Law::ByConstant(op, x.clone(), c.clone(), quotient))
            .then_some(result)
    }

    /// A result that is not linear in its operands, with the bounds that the laws give.
    fn bounded(&mut self, op: Operator, x: &Term, y: &Term) -> Term {
        if let Operator::Quot | Operator::Rem = op {
            let quotient = self.result(Operator::Quot, x, y);
            let law = Law::Division(x.clone(), y.clone(), quotient.clone());
            match (op, self.name(law, &[x, y])) {
                (Operator::Quot, _) => return quotient,
                (_, Some(product)) => return x - product,
                _ => {}
            }
        }
        let z = self.result(op, x, y);
        match op {
            Operator::Mul => self.bound_product(x, y, &z),
            Operator::ShiftRight => _ = self.law(Law::ShiftBelow(x.clone(), y.clone(), z.clone())),
            Operator::ShiftLeft => _ = self.bound_left_shift(x, y, &z),
            _ => {}
        }
        z
    }

    fn bound_left_shift(&mut self, x: &Term, y: &Term, z: &Term) -> Option<()> {
        let range = self.range(y);
        let (low, high) = range.both()?;
        let law = Law::Power(
            x.clone(),
            y.clone(),
            z.clone(),
            low.to_u32()?,
            high.to_u32()?,
        );
        let power = self.name(law, &[y])?;
        self.bound_product(x, &power, z);
        Some(())
    }

    /// The four planes that enclose a product over the box of its factors.
    fn bound_product(&mut self, x: &Term, y: &Term, z: &Term) {
        let corners = |term: &Term| {
            let range = self.range(term);
            let ends = [(range.low, true), (range.high, false)];
            let known = ends
                .into_iter()
                .filter_map(|(end, above)| Some((end?, above)));
            known.collect::<Vec<_>>()
        };
        let (xs, ys) = (corners(x), corners(y));
        for (a, x_above) in &xs {
            for (b, y_above) in &ys {
                let (x, y, z) = (x.clone(), y.clone(), z.clone());
                self.law(Law::ProductSign(
                    x,
                    y,
                    z,
                    a.clone(),
                    b.clone(),
                    *x_above,
                    *y_above,
                ));
            }
        }
    }
}
