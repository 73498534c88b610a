//! Other spellings of the values in registers and cells.

use crashproof_binary::{MODULUS, Register, RegisterSet, View};
use crashproof_logic::{Fact, Law, Reshape, Step, Term, Var, value_at, wrap_constant};

use super::quotients;
use crate::state::{Path, anchor};

/// Respells a register as the number that it is in a view of 64 bits.
pub fn restate(path: &mut Path, register: Register, signed: bool) {
    let Some(term) = path.register(register).cloned() else {
        return;
    };
    let multiple = quotients::multiple(path, View { signed, bits: 64 }, &term);
    if !multiple.is_zero() {
        let value = term - &multiple * MODULUS;
        let _ = path.attempt(Step::Restate(register, value, multiple));
    }
}

/// Respells a register as the only value that it can have, if there is just one.
pub fn pin(path: &mut Path, register: Register) {
    let Some(term) = &path.register(register).cloned() else {
        return;
    };
    if term.as_constant().is_none()
        && let Some(value) = path.range(term).single()
    {
        // Joins solve equations, so other holders of the variable stay in step with this one.
        path.law(Law::Have(Fact::Eq(term - value)));
        let _ = path.attempt(Step::Restate(register, Term::constant(value), Term::ZERO));
    }
}

/// Takes each variable of a fact that has just one value out of the registers and the cells.
pub fn pin_variables(path: &mut Path, fact: &Fact) {
    for var in fact.terms().iter().flat_map(Term::vars) {
        let Some(value) = path.range(&var.into()).single().map(Term::constant) else {
            continue;
        };
        replace_variable(path, var, &value);
    }
}

/// Spells a variable as a term that equals it, in the registers and the cells.
pub fn replace_variable(path: &mut Path, var: Var, value: &Term) {
    let without = |term: &Term| {
        let replaced = term.replace(|other| (other == var).then(|| value.clone()));
        Some(replaced).filter(|replaced| replaced != term)
    };
    let regs = path.state.regs.iter();
    for (register, term) in Vec::from_iter(regs.filter_map(|(r, held)| Some((r, without(held)?)))) {
        let _ = path.attempt(Step::Restate(register, term, Term::ZERO));
    }
    respell_cells(path, without);
}

fn respell_cells(path: &mut Path, spelling: impl Fn(&Term) -> Option<Term>) {
    let cell = |path: &Path| {
        path.objects().find_map(|(slot, object)| {
            let own = |index| Some((slot, index, spelling(value_at(object, index)?.1)?));
            (0..object.notes.len()).find_map(own)
        })
    };
    while let Some((slot, index, value)) = cell(path)
        && path.reshape(Reshape::Rewrap(index, value, Term::ZERO), slot)
    {}
}

fn is_wrap(path: &Path, var: Var) -> bool {
    let mut quotients = path.bits.quotients.iter();
    quotients.any(|(_, divisor, quotient)| *quotient == var && *divisor >= 1_i128 << 32)
}

/// Whether two terms that differ by this may be one value, before and after [`settle_wraps`] or
/// [`pin_everywhere`].
pub fn may_be_respelled(path: &Path, difference: &Term) -> bool {
    let is_factor = |var: Var| {
        let mut factors = path.bits.products.iter().flat_map(|it| [&it.x, &it.y]);
        factors.any(|it| !it.coefficient(var).is_zero())
    };
    difference.as_constant().is_none()
        && (difference.vars()).all(|var| is_wrap(path, var) || is_factor(var))
}

/// Spells these registers without the wraps that have come to have one value. A compiler computes
/// the limit of a loop long before the test that keeps it from wrapping.
pub fn settle_wraps(path: &mut Path, registers: RegisterSet) {
    for register in registers.iter() {
        let Some(term) = path.register(register).cloned() else {
            continue;
        };
        let own = Vec::from_iter(term.vars().filter(|var| is_wrap(path, *var)));
        own.iter()
            .for_each(|var| quotients::settle_from(path, *var));
        let plain = quotients::without_fixed(path, &term);
        if !own.is_empty() && plain != term {
            let _ = path.attempt(Step::Restate(register, plain, Term::ZERO));
        }
    }
}

/// If a term has just one value, puts that in every register and cell that holds the term.
pub fn pin_everywhere(path: &mut Path, term: &Term) {
    let range = path.range(term);
    let Some(value) = range.single().map(Term::constant) else {
        return;
    };
    let regs = path.state.regs.iter();
    let holders: Vec<_> = regs
        .filter(|(_, held)| *held == term)
        .map(|r| r.0)
        .collect();
    for register in holders {
        let _ = path.attempt(Step::Restate(register, value.clone(), Term::ZERO));
    }
    respell_cells(path, |held| {
        (held == term && *held != value).then(|| value.clone())
    });
}

/// Spells as signed numbers the whole words in memory that have variables from `first` on. A test
/// for zero or for all ones then gives a fact about the value itself, which a label can keep.
pub fn sign_words(path: &mut Path, first: Var) {
    let mut words = Vec::new();
    for (slot, object) in path.objects() {
        let values = (0..object.notes.len()).filter_map(|index| value_at(object, index));
        let own = values.filter(|(_, value, size)| {
            *size == 8 && !value.scoped(first) && anchor(&path.state.memory, value).is_none()
        });
        words.extend(own.map(|(note, value, _)| (slot, note.clone(), value.clone())));
    }
    for (slot, note, value) in words {
        let multiple = quotients::multiple(path, View::signed(64), &value);
        let index = path.object(slot).notes.iter().position(|it| *it == note);
        if let Some(index) = index.filter(|_| !multiple.is_zero()) {
            let signed = value - &multiple * MODULUS;
            path.reshape(Reshape::Rewrap(index, signed, multiple), slot);
        }
    }
}

/// Constants are signed, so that equal words are equal terms.
pub fn spell_constant(path: &mut Path, register: Register) {
    let constant = path.register(register).and_then(Term::as_constant);
    if constant.is_some_and(|value| wrap_constant(View::signed(64), value) != *value) {
        restate(path, register, true);
    }
}
