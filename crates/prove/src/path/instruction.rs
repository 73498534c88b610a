//! Executes one instruction or service on a path.

use crashproof_binary::{Expr, MODULUS, Micro, Operator, Register, View};
use crashproof_logic::{
    Condition, Fact, Int, Law, Proof, Step, Term, branch_condition, wrap_constant,
};

use super::{Gap, Path, Split};
use crate::flow::Registers;

/// A sum of more variables is named, or forgotten if it has no useful bounds.
const LONGEST_SUM: usize = 8;
/// An indirect jump is followed to at most so many targets.
const MOST_TARGETS: i128 = 256;

pub(crate) enum Progress {
    /// The instruction has run.
    Onward,
    /// It has not: try it again in each case of this fact.
    Cases(Fact),
    /// It is a branch that can go both ways.
    Branch(Vec<Term>, Vec<Proof>, Condition),
    /// The process exits, and that is no crash.
    Finish,
    /// The path cannot go on. A gap says why.
    Stuck,
}

impl Progress {
    pub(super) fn onward_if(goes_on: bool) -> Self {
        if goes_on { Self::Onward } else { Self::Stuck }
    }
}

/// Whether an expression tells something even of operands about which nothing is known.
fn bounds_its_result(expr: &Expr) -> bool {
    match expr {
        Expr::Const(_) | Expr::Reg(_) => false,
        Expr::Add(a, b) => bounds_its_result(a) || bounds_its_result(b),
        Expr::Scale(_, a) | Expr::Wrap(_, a) => bounds_its_result(a),
        Expr::Modular(..) | Expr::Exact(..) => true,
    }
}

fn is_product(expr: &Expr) -> bool {
    match expr {
        Expr::Wrap(_, a) => is_product(a),
        _ => matches!(expr, Expr::Modular(Operator::Mul, ..)),
    }
}

impl Path<'_> {
    /// `relevant` holds the registers that matter afterwards.
    pub fn execute(&mut self, micro: Option<&Micro>, relevant: Registers) -> Progress {
        if let Some(fact) = self.absurd_cases.pop() {
            return Progress::Cases(fact);
        }
        let stack = self.register(Register::STACK).cloned();
        let progress = match micro {
            None | Some(Micro::System { .. }) => self.serve(),
            Some(Micro::Assign {
                register, value, ..
            }) => self.assign(*register, value, relevant.contains(*register)),
            Some(Micro::Load {
                register,
                signed,
                size,
                address,
                ..
            }) => {
                let wanted = relevant.contains(*register).then_some(*register);
                self.load(address, *signed, *size, wanted)
            }
            Some(Micro::Store {
                size,
                address,
                value,
                ..
            }) => Ok(self.store((address, value), *size, relevant.contains_stored())),
            Some(micro @ Micro::IfEqual { a, b, .. }) => self.branch(micro, a, b, None),
            Some(micro @ Micro::IfLess { signed, a, b, .. }) => {
                self.branch(micro, a, b, Some(*signed))
            }
            Some(Micro::Jump { target, .. }) => self.jump(target),
        };
        if self.register(Register::STACK) != stack.as_ref() {
            let realigned = matches!(
                micro,
                Some(Micro::Assign {
                    value: Expr::Modular(..),
                    ..
                })
            );
            self.stack_moved(stack.as_ref(), realigned);
        }
        progress.unwrap_or_else(|Split(fact)| Progress::Cases(fact))
    }

    /// Whether the next instruction has no rule, as the traps of a compiler's checks have none.
    pub fn is_at_trap(&self) -> bool {
        let program = self.subject.program;
        let has_no_rule = |pc| program.fetch(pc).is_none();
        self.state.address().is_some_and(has_no_rule)
            && self.state.called_service(program).is_none()
    }

    /// Gives a variable to each of these registers that has no value.
    pub fn name_registers(&mut self, registers: Registers, signed: bool) {
        for register in registers.iter() {
            if self.register(register).is_none() {
                let _ = self.attempt(Step::NameRegister(register, signed));
            }
        }
    }

    fn assign(&mut self, register: Register, expr: &Expr, wanted: bool) -> Result<Progress, Split> {
        let operands = Registers::read_by(expr);
        let known = operands.iter().all(|r| self.register(r).is_some());
        let (mut step, mut factors) = (Step::Skip, Vec::new());
        if wanted && (known || bounds_its_result(expr)) {
            self.name_registers(operands, false);
            let mut hints = Vec::new();
            let value = self.value(expr, &mut hints)?;
            if value.coefficients().len() <= LONGEST_SUM || self.is_narrow(&value) {
                step = Step::Execute(hints);
            }
            if is_product(expr) {
                factors.extend(operands.iter().filter_map(|r| self.register(r).cloned()));
            }
        }
        // Forgetting a value is always possible, where its hints are too hard to prove.
        if self.attempt(step).is_err() {
            let _ = self.attempt(Step::Skip);
        }
        // A factor that has been split into its values may be the stride of a loop.
        for factor in factors.iter().filter(|term| term.as_constant().is_none()) {
            self.pin_everywhere(factor);
        }
        self.spell_constant(register);
        self.shorten(register);
        Ok(Progress::Onward)
    }

    /// Whether a term's bounds say more than that it is a word.
    fn is_narrow(&self, term: &Term) -> bool {
        let range = self.range(term);
        range
            .both()
            .is_some_and(|(low, high)| high - low < MODULUS / 4)
    }

    /// Whether a term is a sign-extended 32-bit number that may be far below zero. As an unsigned
    /// word it would lose that range at the next join.
    fn is_any_int(&self, term: &Term) -> bool {
        let fits = |low: &Int, high: &Int| {
            low.is_negative() && (17..=32).contains(&low.bit_length()) && high.bit_length() <= 32
        };
        let may_be_negative = self.rough_range(term).low.is_none_or(|low| low < 0);
        may_be_negative && (self.range(term).both()).is_some_and(|(low, high)| fits(low, high))
    }

    /// Gives a long sum a variable of its own.
    fn shorten(&mut self, register: Register) {
        let sum = self
            .register(register)
            .filter(|t| t.coefficients().len() > LONGEST_SUM);
        if let Some(sum) = sum.cloned()
            && let Some(name) = self.name(Law::Define(sum.clone()), &[&sum])
        {
            self.state_bounds(&name);
            let _ = self.attempt(Step::Restate(register, name, Term::ZERO));
        }
    }

    /// Constants are signed, so that equal words are equal terms.
    pub(super) fn spell_constant(&mut self, register: Register) {
        let constant = self.register(register).and_then(Term::as_constant);
        if constant.is_some_and(|value| wrap_constant(View::signed(64), value) != *value) {
            self.restate(register, true);
        }
    }

    fn jump(&mut self, target: &Expr) -> Result<Progress, Split> {
        let operands = Registers::read_by(target);
        if !operands.contains(Register::LINK) || self.last_jump == 0 {
            self.last_jump = self.state.address().unwrap_or_default();
        }
        self.name_registers(operands, false);
        for register in operands.iter() {
            self.pin(register);
            let term = self.register(register);
            if let Some(fact) = term.and_then(|term| self.halve(term, MOST_TARGETS)) {
                return Err(Split(fact));
            }
        }
        let mut hints = Vec::new();
        self.value(target, &mut hints)?;
        let goes_on = self.insist(Step::Execute(hints), |_, _| Gap::unknown_target());
        Ok(Progress::onward_if(goes_on))
    }

    /// `order` is `None` for a test of equality, and else says whether the comparison is signed.
    fn branch(
        &mut self,
        micro: &Micro,
        a: &Expr,
        b: &Expr,
        order: Option<bool>,
    ) -> Result<Progress, Split> {
        let operands = Registers::read_by(a) | Registers::read_by(b);
        self.name_registers(operands, order.unwrap_or(false));
        // What the branch teaches is about the wrapped values, so the registers must hold those.
        if let Some(signed) = order {
            for register in operands.iter() {
                let is_kept = |t: &Term| t.as_constant().is_some() || self.is_any_int(t);
                if !self.register(register).is_some_and(is_kept) {
                    self.restate(register, signed);
                }
            }
        }
        let mut hints = Vec::new();
        let x = self.value(a, &mut hints)?;
        let y = self.value(b, &mut hints)?;
        match order {
            Some(signed) => {
                let view = View { signed, bits: 64 };
                let x = self.wrapped(view, &x, &mut hints);
                let y = self.wrapped(view, &y, &mut hints);
                self.note_comparison(&x, &y, true);
            }
            None if x.gap(&y).is_some() => self.note_comparison(&x, &y, false),
            None => {
                let signed = [&x, &y]
                    .iter()
                    .any(|t| t.as_constant().is_some_and(|c| *c < 0));
                self.tell_apart(&x, &y);
                let multiple = self.multiple_of_difference(&x, &y, signed);
                self.note_comparison(&(x - &multiple * MODULUS), &y, false);
                hints.push(multiple);
            }
        }
        Ok(self.decide(micro, hints).unwrap_or_else(|| {
            self.gaps.push(Gap::arithmetic());
            Progress::Stuck
        }))
    }

    fn decide(&mut self, micro: &Micro, hints: Vec<Term>) -> Option<Progress> {
        let condition = branch_condition(&self.state.regs, micro, &hints)?;
        let mut proofs = self.prove_all(&condition.premises).ok()?;
        for taken in [true, false] {
            if let Ok(side) = self.prove_all(&[condition.side(taken).0]) {
                proofs.extend(side);
                let step = Step::Follow(taken, hints);
                let plan = self.plan(&step)?;
                return self
                    .apply(step, plan, proofs)
                    .ok()
                    .map(|()| Progress::Onward);
            }
        }
        Some(Progress::Branch(hints, proofs, condition))
    }
}
