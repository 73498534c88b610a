//! The value of an expression as a term, right modulo 2^64. Mirrors `Expression.v`.

use std::slice;
use std::sync::Arc;

use crashproof_binary::{Architecture, Expr, MODULUS, Micro, Operator, Register, View};

use crate::{Fact, Int, Term, between, le, operates, require};

/// The terms in registers. One that is absent holds an unknown value. Clones are cheap.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Registers {
    /// In increasing order.
    known: Arc<Vec<(Register, Term)>>,
    architecture: Architecture,
}

impl Registers {
    /// Of which nothing is known.
    pub(crate) fn of(architecture: Architecture) -> Registers {
        let known = Arc::default();
        Registers {
            known,
            architecture,
        }
    }

    pub(crate) fn architecture(&self) -> Architecture {
        self.architecture
    }

    fn place(&self, register: Register) -> Result<usize, usize> {
        self.known.binary_search_by_key(&register, |it| it.0)
    }

    pub fn get(&self, register: Register) -> Option<&Term> {
        Some(&self.known[self.place(register).ok()?].1)
    }

    pub fn set(&mut self, register: Register, value: Option<Term>) {
        match (self.place(register), value) {
            (Ok(place), Some(value)) => Arc::make_mut(&mut self.known)[place].1 = value,
            (Ok(place), None) => _ = Arc::make_mut(&mut self.known).remove(place),
            (Err(place), Some(value)) => {
                Arc::make_mut(&mut self.known).insert(place, (register, value))
            }
            (Err(_), None) => {}
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (Register, &Term)> {
        self.known.iter().map(|(register, term)| (*register, term))
    }

    /// Forgets what a call to the core may change.
    pub fn keep_only_saved(&mut self) {
        let kept = self.architecture.abi().kept;
        Arc::make_mut(&mut self.known).retain(|(register, _)| kept.contains(*register));
    }
}

pub fn in_view(view: View, term: &Term) -> Vec<Fact> {
    between(view.lowest(), term, view.lowest() + view.span() - 1)
}

pub fn wrap_constant(view: View, value: &Int) -> Int {
    view.wrap(value.low_u64().into()).into()
}

/// `None` for a shift by 2^16 or more, which no instruction asks for.
pub fn operate(op: Operator, x: &Int, y: &Int) -> Option<Int> {
    Some(match op {
        Operator::Mul => x * y,
        Operator::And => x & y,
        Operator::Or => x | y,
        Operator::Xor => x ^ y,
        Operator::MulHigh => (x * y) >> 64,
        Operator::Quot if y.is_zero() => Int::MINUS_ONE,
        Operator::Quot => x / y,
        Operator::Rem if y.is_zero() => x.clone(),
        Operator::Rem => x % y,
        Operator::ShiftLeft | Operator::ShiftRight => {
            let count = y.abs().to_u32().filter(|count| *count < 1 << 16)?;
            if (op == Operator::ShiftLeft) != y.is_negative() {
                x << count
            } else {
                x >> count
            }
        }
        Operator::Less => (x < y).into(),
    })
}

/// The hints that remain, and what must be proved of those used so far.
pub(crate) struct Evaluation<'a> {
    hints: slice::Iter<'a, Term>,
    pub(crate) goals: Vec<Fact>,
}

impl<'a> Evaluation<'a> {
    pub(crate) fn new(hints: &'a [Term]) -> Evaluation<'a> {
        Evaluation {
            hints: hints.iter(),
            goals: Vec::new(),
        }
    }

    pub(crate) fn wrap_term(&mut self, view: View, term: &Term) -> Option<Term> {
        require((1..=64).contains(&view.bits))?;
        if let Some(value) = term.as_constant() {
            return Some(wrap_constant(view, value).into());
        }
        let wrapped = term - self.hints.next()? * view.span();
        self.goals.extend(in_view(view, &wrapped));
        Some(wrapped)
    }

    fn operate_terms(&mut self, op: Operator, x: &Term, y: &Term) -> Option<Term> {
        match (op, x.as_constant(), y.as_constant()) {
            (_, Some(a), Some(b)) => operate(op, a, b).map(Term::from),
            (Operator::Mul, Some(a), None) => Some(y * a),
            (Operator::Mul, None, Some(b)) => Some(x * b),
            _ => {
                let z = self.hints.next()?;
                self.goals.push(operates(op, x, y, z));
                Some(z.clone())
            }
        }
    }

    fn read(&mut self, regs: &Registers, view: View, expr: &Expr) -> Option<Term> {
        let value = self.value(regs, expr)?;
        self.wrap_term(view, &value)
    }

    fn value(&mut self, regs: &Registers, expr: &Expr) -> Option<Term> {
        match expr {
            Expr::Const(value) => Some(Term::constant(*value)),
            Expr::Reg(register) => regs.get(*register).cloned(),
            Expr::Add(a, b) => Some(self.value(regs, a)? + self.value(regs, b)?),
            Expr::Scale(factor, a) => Some(self.value(regs, a)? * *factor),
            Expr::Wrap(view, a) => self.read(regs, *view, a),
            Expr::Modular(op, a, b) => {
                require(op.modular())?;
                let (x, y) = (self.value(regs, a)?, self.value(regs, b)?);
                self.operate_terms(*op, &x, &y)
            }
            Expr::Exact(op, view_a, a, view_b, b) => {
                let (x, y) = (self.read(regs, *view_a, a)?, self.read(regs, *view_b, b)?);
                self.operate_terms(*op, &x, &y)
            }
        }
    }
}

/// The value, and what must be proved of it. Hints are used from left to right, inner before outer.
pub fn evaluate(regs: &Registers, expr: &Expr, hints: &[Term]) -> Option<(Term, Vec<Fact>)> {
    let mut evaluation = Evaluation::new(hints);
    Some((evaluation.value(regs, expr)?, evaluation.goals))
}

/// A branch goes to `if_true` exactly when `test` holds, provided that `premises` do.
#[derive(Clone, Debug)]
pub struct Condition {
    pub premises: Vec<Fact>,
    pub test: Fact,
    pub if_true: u64,
    pub if_false: u64,
}

impl Condition {
    /// The fact that holds on one side, and that side's address.
    pub fn side(&self, taken: bool) -> (Fact, u64) {
        if taken {
            (self.test.clone(), self.if_true)
        } else {
            (
                self.test.opposite().expect("a test is arithmetic"),
                self.if_false,
            )
        }
    }
}

pub fn branch_condition(regs: &Registers, micro: &Micro, hints: &[Term]) -> Option<Condition> {
    let mut evaluation = Evaluation::new(hints);
    let (test, yes, no) = match micro {
        Micro::IfEqual { a, b, yes, no } => {
            let difference = evaluation.value(regs, a)? - evaluation.value(regs, b)?;
            let near = match difference.as_constant() {
                Some(value) => wrap_constant(View::signed(64), value).into(),
                None => {
                    let near = difference - evaluation.hints.next()? * MODULUS;
                    evaluation
                        .goals
                        .extend(between(1 - MODULUS, &near, MODULUS - 1));
                    near
                }
            };
            (Fact::Eq(near), yes, no)
        }
        Micro::IfLess {
            signed,
            a,
            b,
            yes,
            no,
        } => {
            let view = View {
                signed: *signed,
                bits: 64,
            };
            let (x, y) = (
                evaluation.read(regs, view, a)?,
                evaluation.read(regs, view, b)?,
            );
            (le(&(x + 1), &y), yes, no)
        }
        _ => return None,
    };
    Some(Condition {
        premises: evaluation.goals,
        test,
        if_true: *yes,
        if_false: *no,
    })
}
