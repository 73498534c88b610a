//! The facts, filed as bounds on linear forms.
//!
//! A form has no constant, coprime coefficients and a positive first one, so all facts about
//! multiples of it meet in one place. Each bound is rounded by the known equations, and pushed past
//! values that a disequality excludes.

use std::ops::Index;
use std::rc::Rc;

use crashproof_logic::{Int, Term, Var};

use crate::equations::{Equation, Equations};
use crate::fraction::Fraction;
use crate::reason::{Derivation, Premise, Reason};

/// How many forms one fact may pass its bound on to. Rounding could go on for ever.
const PROPAGATION_FUEL: u32 = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) struct FormId(pub(crate) u32);

impl FormId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Lower,
    Upper,
}

impl Side {
    pub(crate) const BOTH: [Side; 2] = [Side::Lower, Side::Upper];

    /// The side of `x` that gives this side of `factor * x`.
    pub(crate) fn times(self, factor: &Int) -> Side {
        if factor.is_negative() {
            self.opposite()
        } else {
            self
        }
    }

    pub(crate) fn opposite(self) -> Side {
        match self {
            Side::Lower => Side::Upper,
            Side::Upper => Side::Lower,
        }
    }

    /// Whether `a` lies strictly further to this side than `b`.
    pub(crate) fn beyond(self, a: &Int, b: &Int) -> bool {
        match self {
            Side::Lower => a < b,
            Side::Upper => a > b,
        }
    }

    /// The term that is at least 0 when `bound` bounds `term` on this side.
    pub(crate) fn slack(self, term: &Term, bound: &Int) -> Term {
        match self {
            Side::Lower => term - bound,
            Side::Upper => -term + bound,
        }
    }
}

/// A bound, with the reason for its [`Side::slack`].
#[derive(Clone)]
pub(crate) struct Limit {
    pub(crate) value: Int,
    pub(crate) reason: Reason,
}

/// The fact `scale * (form - value) != 0`.
#[derive(Clone)]
pub(crate) struct Hole {
    pub(crate) value: Int,
    pub(crate) scale: Int,
    pub(crate) fact: Premise,
}

#[derive(Clone)]
pub(crate) struct Form {
    pub(crate) term: Term,
    /// The term over the forms of its variables; empty for a variable itself.
    pub(crate) parts: Rc<[(FormId, Int)]>,
    /// For a variable, the forms that it is part of, and its factor in each.
    pub(crate) uses: Vec<(FormId, Int)>,
    pub(crate) holes: Vec<Hole>,
    limits: [Option<Limit>; 2],
}

impl Form {
    pub(crate) fn limit(&self, side: Side) -> Option<&Limit> {
        self.limits[side as usize].as_ref()
    }

    /// The bound that a value would break.
    pub(crate) fn violation(&self, value: &Fraction) -> Option<(Side, &Int)> {
        Side::BOTH.into_iter().find_map(|side| {
            let bound = &self.limit(side)?.value;
            side.beyond(&value.excess(bound), &Int::ZERO)
                .then_some((side, bound))
        })
    }

    pub(crate) fn users(&self) -> impl DoubleEndedIterator<Item = FormId> {
        self.uses.iter().map(|(user, _)| *user)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Bounds {
    forms: Rc<Vec<Rc<Form>>>,
    /// Sorted.
    variables: Rc<Vec<(Var, FormId)>>,
    pub(crate) equations: Equations,
    /// A reason for a negative constant, once one is known.
    pub(crate) conflict: Option<Reason>,
    /// The forms whose bounds the simplex has not seen yet.
    pub(crate) changed: Vec<FormId>,
    fuel: u32,
}

impl Index<FormId> for Bounds {
    type Output = Form;
    fn index(&self, id: FormId) -> &Form {
        &self.forms[id.index()]
    }
}

/// The `scale` and the form for which `term` is `scale * form` plus a constant.
fn factor(term: &Term) -> Option<(Int, Term)> {
    let scale = term.gcd() * term.coefficients().first()?.1.signum();
    let linear = term.with_offset(0);
    let form = if scale.is_one() {
        linear
    } else {
        linear.divide(&scale)?
    };
    Some((scale, form))
}

impl Bounds {
    pub(crate) fn len(&self) -> usize {
        self.forms.len()
    }

    pub(crate) fn variable(&self, var: Var) -> Option<FormId> {
        let index = self
            .variables
            .binary_search_by_key(&var, |(var, _)| *var)
            .ok()?;
        Some(self.variables[index].1)
    }

    /// The term's multiples of variables, unless no fact mentions one of them.
    pub(crate) fn parts(&self, term: &Term) -> Option<Vec<(FormId, Int)>> {
        let part = |(var, factor): &(Var, Int)| Some((self.variable(*var)?, factor.clone()));
        term.coefficients().iter().map(part).collect()
    }

    /// The bound that the bounds of single variables give a term.
    pub(crate) fn extreme(&self, term: &Term, side: Side) -> Option<Int> {
        term.coefficients()
            .iter()
            .try_fold(term.offset().clone(), |sum, (var, factor)| {
                let limit = self[self.variable(*var)?].limit(side.times(factor))?;
                Some(sum + factor * &limit.value)
            })
    }

    /// Why a sum of forms, each of which has the bound for it, is bounded on this side.
    pub(crate) fn explain(&self, parts: &[(FormId, Int)], side: Side) -> Reason {
        Reason::sum(parts.iter().map(|(id, factor)| {
            let limit = self[*id].limit(side.times(factor));
            (&limit.expect("the form is bounded").reason, factor.abs())
        }))
    }

    /// A reason that adds up with `term` to a negative constant, from the bound on the term's own
    /// form or else from those on its variables.
    pub(crate) fn negative(&self, term: &Term) -> Option<Reason> {
        let (scale, form) = factor(term).unzip();
        if let (Some(scale), Some(id)) = (scale, form.and_then(|form| self.find(&form)))
            && let Some(limit) = self[id].limit(Side::Upper.times(&scale))
            && (&scale * &limit.value + term.offset()).is_negative()
        {
            return Some(limit.reason.times(scale.abs()));
        }
        if !self.extreme(term, Side::Upper)?.is_negative() {
            return None;
        }
        Some(self.explain(&self.parts(term)?, Side::Upper))
    }

    pub(crate) fn assume_at_least_zero(&mut self, term: &Term, reason: Reason) {
        self.fuel = PROPAGATION_FUEL;
        self.at_least_zero(term, reason);
    }

    pub(crate) fn assume_not_zero(&mut self, term: &Term, fact: Premise) {
        self.fuel = PROPAGATION_FUEL;
        let Some((scale, form)) = factor(term) else {
            if term.is_zero() {
                let (negated, weak) = (false, Reason::default());
                self.contradict(Reason::of(Derivation::Strict {
                    unequal: fact,
                    negated,
                    weak,
                }));
            }
            return;
        };
        if term.offset().is_multiple_of(&scale) {
            let id = self.intern(form);
            let value = -term.offset() / &scale;
            self.edit(id).holes.push(Hole { value, scale, fact });
            self.revisit(id);
        }
    }

    pub(crate) fn contradict(&mut self, reason: Reason) {
        self.conflict.get_or_insert(reason);
    }

    fn at_least_zero(&mut self, term: &Term, reason: Reason) {
        let Some((scale, form)) = factor(term) else {
            if term.offset().is_negative() {
                self.contradict(reason);
            }
            return;
        };
        let side = Side::Lower.times(&scale);
        let value = -term.offset().div_floor(&scale.abs()) * scale.signum();
        let id = self.intern(form);
        self.restrict(
            id,
            side,
            Limit {
                value,
                reason: reason.cut(&scale.abs()),
            },
        );
    }

    fn improves(&self, id: FormId, side: Side, value: &Int) -> bool {
        self[id]
            .limit(side)
            .is_none_or(|known| side.beyond(&known.value, value))
    }

    fn restrict(&mut self, id: FormId, side: Side, limit: Limit) {
        if self.conflict.is_some() {
            return;
        }
        let limit = self.sharpen(&self[id], side, limit);
        if !self.improves(id, side, &limit.value) {
            return;
        }
        let mut equation = None;
        if let Some(other) = self[id].limit(side.opposite()) {
            if side.beyond(&other.value, &limit.value) {
                return self.contradict(limit.reason.plus(&other.reason));
            }
            equation = (other.value == limit.value).then(|| Equation {
                term: side.slack(&self[id].term, &limit.value),
                at_least: limit.reason.clone(),
                at_most: other.reason.clone(),
            });
        }
        self.edit(id).limits[side as usize] = Some(limit);
        self.changed.push(id);
        if let Some(equation) = equation {
            self.solve(&equation);
        }
        self.propagate(id, side);
    }

    /// Moves a bound inwards to the first value that strides and holes allow.
    fn sharpen(&self, form: &Form, side: Side, mut limit: Limit) -> Limit {
        let inwards = if side == Side::Lower { 1 } else { -1 };
        loop {
            let slack = side.slack(&form.term, &limit.value);
            let (rounded, reason) = self.equations.round(&slack, limit.reason);
            let value = -rounded.offset() * inwards;
            let Some(hole) = form.holes.iter().find(|hole| hole.value == value) else {
                return Limit { value, reason };
            };
            let strict = Derivation::Strict {
                unequal: hole.fact.clone(),
                negated: side.times(&hole.scale) == Side::Upper,
                weak: reason.times(hole.scale.abs()),
            };
            let reason = Reason::of(strict).cut(&hole.scale.abs());
            limit = Limit {
                value: value + inwards,
                reason,
            };
        }
    }

    fn revisit(&mut self, id: FormId) {
        for side in Side::BOTH {
            if let Some(limit) = self[id].limit(side) {
                self.restrict(id, side, limit.clone());
            }
        }
    }

    fn solve(&mut self, equation: &Equation) {
        for var in self.equations.add(equation) {
            let id = self
                .variable(var)
                .expect("equations are about known variables");
            self.revisit(id);
            for (user, _) in self[id].uses.clone() {
                self.revisit(user);
            }
        }
    }

    /// Derives bounds on single variables from a new bound, where rounding makes them better than
    /// what the simplex would find: `16q <= x` and `x <= 255` give `q <= 15`.
    fn propagate(&mut self, id: FormId, side: Side) {
        self.bound_parts(id, side, None);
        for index in (0..self[id].uses.len()).rev() {
            let (user, factor) = &self[id].uses[index];
            self.bound_parts(*user, side.opposite().times(factor), Some(id));
        }
    }

    fn bound_parts(&mut self, id: FormId, side: Side, except: Option<FormId>) {
        let parts = self[id].parts.clone();
        for (part, factor) in parts.iter() {
            if factor.is_unit() || Some(*part) == except || self.fuel == 0 {
                continue;
            }
            let others = || parts.iter().filter(|(other, _)| other != part);
            let Some(limit) = self[id].limit(side) else {
                return;
            };
            let room = others().try_fold(limit.value.clone(), |room, (other, k)| {
                Some(room - k * &self[*other].limit(side.opposite().times(k))?.value)
            });
            let Some(room) = room.filter(|room| !room.is_multiple_of(factor)) else {
                continue;
            };
            let part_side = side.times(factor);
            let value = match part_side {
                Side::Lower => room.div_ceil(factor),
                Side::Upper => room.div_floor(factor),
            };
            if self.improves(*part, part_side, &value) {
                let others: Vec<_> = others().cloned().collect();
                let reason = self.explain(&others, side.opposite()).plus(&limit.reason);
                self.fuel -= 1;
                self.restrict(
                    *part,
                    part_side,
                    Limit {
                        value,
                        reason: reason.cut(&factor.abs()),
                    },
                );
            }
        }
    }

    fn find(&self, form: &Term) -> Option<FormId> {
        let first = self.variable(form.vars().next()?)?;
        if form.coefficients().len() == 1 {
            return Some(first);
        }
        self[first].users().find(|id| self[*id].term == *form)
    }

    fn intern(&mut self, term: Term) -> FormId {
        if let Some(id) = self.find(&term) {
            return id;
        }
        let mut parts = Vec::new();
        if term.as_var().is_none() {
            for (var, factor) in term.coefficients().iter().rev() {
                let part = self
                    .variable(*var)
                    .unwrap_or_else(|| self.intern(Term::var(*var)));
                parts.push((part, factor.clone()));
            }
        }
        let id = FormId(self.forms.len() as u32);
        for (part, factor) in &parts {
            self.edit(*part).uses.push((id, factor.clone()));
        }
        if let Some(var) = term.as_var() {
            let index = self.variables.partition_point(|(other, _)| *other < var);
            Rc::make_mut(&mut self.variables).insert(index, (var, id));
        }
        let (uses, holes) = (Vec::new(), Vec::new());
        let form = Form {
            term,
            parts: parts.into(),
            uses,
            holes,
            limits: [None, None],
        };
        Rc::make_mut(&mut self.forms).push(Rc::new(form));
        id
    }

    fn edit(&mut self, id: FormId) -> &mut Form {
        Rc::make_mut(&mut Rc::make_mut(&mut self.forms)[id.index()])
    }
}
