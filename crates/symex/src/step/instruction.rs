//! Assignments, jumps and branches, and the choice among all kinds of instruction.

use crashproof_binary::{Expr, MODULUS, Micro, Operator, Register, RegisterSet, View};
use crashproof_logic::{Fact, Int, Law, Step, Term, branch_condition};

use super::pointers::{order_objects, tell_objects_apart};
use super::progress::{Progress, Relevant};
use super::{access, masks, services};
use crate::state::{Alarm, Heuristic, Path, Split};
use crate::theories::{Theories, Theory};
use crate::{bits, memory, quantifiers};

/// A sum of more variables is named, or forgotten if it has no useful bounds.
const LONGEST_SUM: usize = 8;
/// A packed word may have a variable for each of its bits.
const LONGEST_PACKED: usize = 32;
/// An indirect jump is followed to at most so many targets.
const MOST_TARGETS: i128 = 256;

/// Whether an expression tells something even of operands about which nothing is known.
fn bounds_its_result(expr: &Expr) -> bool {
    match expr {
        Expr::Const(_) | Expr::Reg(_) => false,
        Expr::Add(a, b) => bounds_its_result(a) || bounds_its_result(b),
        Expr::Wrap(view, _) if !view.signed || view.bits < 32 => true,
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

/// Whether it flips a flag in place, as a compiler counts the two rounds of a loop.
fn toggles(register: Register, expr: &Expr) -> bool {
    matches!(expr, Expr::Modular(Operator::Xor, a, b) if **a == Expr::Reg(register) && **b == Expr::Const(1))
}

pub fn execute(path: &mut Path, micro: Option<&Micro>, relevant: Relevant) -> Progress {
    if let Some(fact) = path.bits.absurd_cases.pop() {
        return Progress::Cases(fact);
    }
    let stack = path.register(Register::STACK).cloned();
    let watched = micro.filter(|_| path.context.precision.machines);
    let source = watched.and_then(|micro| masks::before(path, micro));
    let progress = match micro {
        None | Some(Micro::System { .. }) => services::serve(path),
        Some(Micro::Assign {
            register, value, ..
        }) => assign(
            path,
            *register,
            value,
            relevant.registers.contains(*register),
        ),
        Some(Micro::Load {
            register,
            signed,
            size,
            address,
            ..
        }) => {
            let wanted = relevant.registers.contains(*register).then_some(*register);
            access::load(path, address, *signed, *size, wanted, relevant.reread)
        }
        Some(Micro::Store {
            size,
            address,
            value,
            ..
        }) => access::store(path, (address, value), *size, relevant),
        Some(micro @ Micro::IfEqual { a, b, .. }) => branch(path, micro, a, b, None),
        Some(micro @ Micro::IfLess { signed, a, b, .. }) => {
            branch(path, micro, a, b, Some(*signed))
        }
        Some(Micro::Jump { target, .. }) => jump(path, target),
    };
    if path.register(Register::STACK) != stack.as_ref() {
        let realigned = matches!(
            micro,
            Some(Micro::Assign {
                value: Expr::Modular(..),
                ..
            })
        );
        memory::stack_moved(path, stack.as_ref(), realigned);
    }
    if let (Some(micro), Ok(Progress::Onward)) = (watched, &progress) {
        masks::after(path, micro, source);
    }
    progress.unwrap_or_else(|Split(fact)| Progress::Cases(fact))
}

/// Whether the next instruction has no rule, as the traps of a compiler's checks have none.
pub fn is_at_trap(path: &Path) -> bool {
    let program = path.context.program;
    let has_no_rule = |pc| program.fetch(pc).is_none();
    path.state.address().is_some_and(has_no_rule) && path.state.called_service(program).is_none()
}

fn assign(
    path: &mut Path,
    register: Register,
    expr: &Expr,
    wanted: bool,
) -> Result<Progress, Split> {
    let operands = RegisterSet::read_by(expr);
    let known = operands.iter().all(|r| path.register(r).is_some());
    let (mut step, mut factors) = (Step::Skip, Vec::new());
    if wanted && (known || bounds_its_result(expr)) {
        path.name_registers(operands, false);
        let mut hints = Vec::new();
        let value = bits::evaluate(path, expr, &mut hints)?;
        if !is_long(path, &value) || is_narrow(path, &value) {
            step = Step::Execute(hints);
        }
        if is_product(expr) {
            factors.extend(operands.iter().filter_map(|r| path.register(r).cloned()));
        }
    }
    // Forgetting a value is always possible, where its hints are too hard to prove.
    if path.attempt(step).is_err() {
        let _ = path.attempt(Step::Skip);
    }
    // A factor that has been split into its values may be the stride of a loop.
    for factor in factors.iter().filter(|term| term.as_constant().is_none()) {
        bits::pin_everywhere(path, factor);
    }
    bits::spell_constant(path, register);
    // A mask begins as all ones shifted left, which is minus a power of two.
    if (path.register(register))
        .is_some_and(|it| matches!(it.coefficients(), [(_, factor)] if *factor == MODULUS - 1))
    {
        bits::restate(path, register, true);
    }
    if path.refines(Heuristic::Toggles)
        && toggles(register, expr)
        && path
            .register(register)
            .and_then(Term::as_constant)
            .is_some()
    {
        path.hold(register);
    }
    if path.uses(Heuristic::LongSums) {
        shorten(path, register);
    }
    Ok(Progress::Onward)
}

fn is_long(path: &Path, sum: &Term) -> bool {
    let parts = sum.coefficients();
    let may_be_packed = path.context.precision.machines
        && parts.len() <= LONGEST_PACKED
        && parts.iter().all(|it| it.1.abs().exact_log2().is_some())
        && parts.iter().filter(|it| it.1.is_unit()).count() <= 1;
    parts.len() > LONGEST_SUM && !may_be_packed
}

/// Whether a term's bounds say more than that it is a word.
fn is_narrow(path: &Path, term: &Term) -> bool {
    let range = path.range(term);
    range
        .both()
        .is_some_and(|(low, high)| high - low <= MODULUS / 2)
}

/// Whether a term is a sign-extended 32-bit number that may be far below zero. As an unsigned
/// word it would lose that range at the next join.
fn is_any_int(path: &Path, term: &Term) -> bool {
    let fits = |low: &Int, high: &Int| {
        low.is_negative() && (17..=32).contains(&low.bit_length()) && high.bit_length() <= 32
    };
    let may_be_negative = path.rough_range(term).low.is_none_or(|low| low < 0);
    may_be_negative && (path.range(term).both()).is_some_and(|(low, high)| fits(low, high))
}

/// Gives a long sum a variable of its own.
fn shorten(path: &mut Path, register: Register) {
    let sum = path.register(register).filter(|term| is_long(path, term));
    if let Some(sum) = sum.cloned()
        && let Some(name) = path.name(Law::Define(sum.clone()), &[&sum])
    {
        bits::state_bounds(path, &name);
        let _ = path.attempt(Step::Restate(register, name, Term::ZERO));
    }
}

fn jump(path: &mut Path, target: &Expr) -> Result<Progress, Split> {
    let operands = RegisterSet::read_by(target);
    if !operands.contains(Register::LINK) || path.last_jump == 0 {
        path.last_jump = path.state.address().unwrap_or_default();
    }
    path.name_registers(operands, false);
    for register in operands.iter() {
        bits::pin(path, register);
        let term = path.register(register);
        if let Some(fact) = term.and_then(|term| bits::halve(path, term, MOST_TARGETS)) {
            return Err(Split(fact));
        }
    }
    let mut hints = Vec::new();
    bits::evaluate(path, target, &mut hints)?;
    let goes_on = quantifiers::insist(path, Step::Execute(hints), |_, _| Alarm::unknown_target());
    Ok(Progress::onward_if(goes_on))
}

/// `order` is `None` for a test of equality, and else says whether the comparison is signed.
fn branch(
    path: &mut Path,
    micro: &Micro,
    a: &Expr,
    b: &Expr,
    order: Option<bool>,
) -> Result<Progress, Split> {
    let operands = RegisterSet::read_by(a) | RegisterSet::read_by(b);
    path.name_registers(operands, order.unwrap_or(false));
    // What the branch teaches is about the wrapped values, so the registers must hold those.
    if let Some(signed) = order {
        for register in operands.iter() {
            let is_kept = |t: &Term| {
                t.as_constant().is_some() || path.uses(Heuristic::SignedInts) && is_any_int(path, t)
            };
            if !path.register(register).is_some_and(is_kept) {
                bits::restate(path, register, signed);
            }
        }
    }
    let mut hints = Vec::new();
    let x = bits::evaluate(path, a, &mut hints)?;
    let y = bits::evaluate(path, b, &mut hints)?;
    match order {
        Some(signed) => {
            order_objects(path, &x, &y)?;
            let view = View { signed, bits: 64 };
            let x = bits::wrapped(path, view, &x, &mut hints);
            let y = bits::wrapped(path, view, &y, &mut hints);
            path.note_comparison(&x, &y, true);
        }
        None if x.gap(&y).is_some() => path.note_comparison(&x, &y, false),
        None => {
            let signed = [&x, &y]
                .iter()
                .any(|t| t.as_constant().is_some_and(|c| *c < 0));
            bits::tell_apart(path, &x, &y);
            tell_objects_apart(path, &x, &y);
            let multiple = bits::multiple_of_difference(path, &x, &y, signed);
            path.note_comparison(&(x - &multiple * MODULUS), &y, false);
            hints.push(multiple);
        }
    }
    Ok(decide(path, micro, hints).unwrap_or_else(|| {
        path.alarms.push(Alarm::arithmetic());
        Progress::Stuck
    }))
}

fn decide(path: &mut Path, micro: &Micro, hints: Vec<Term>) -> Option<Progress> {
    let condition = branch_condition(&path.state.regs, micro, &hints)?;
    let mut proofs = path.prove_all(&condition.premises).ok()?;
    for taken in [true, false] {
        if let Ok(side) = path.prove_all(&[condition.side(taken).0]) {
            proofs.extend(side);
            let step = Step::Follow(taken, hints);
            let plan = path.plan(&step)?;
            return path
                .apply(step, plan, proofs)
                .ok()
                .map(|()| Progress::Onward);
        }
    }
    Some(Progress::Branch(hints, proofs, condition))
}

/// Draws what follows from a fact that a branch has just taught.
pub fn learn(path: &mut Path, fact: &Fact) {
    bits::sharpen(path, fact);
    Theories::default().learn(path, fact);
}
