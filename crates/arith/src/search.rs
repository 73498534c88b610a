//! Chooses a case split that rules out the rational solution at hand.
//!
//! Most queries fail, and must fail fast. So only the variables near the query count, and a
//! fraction counts only if it cannot be rounded with all facts about it kept true. The quotient in
//! `0 <= t - 2^32 k < 2^32` is nearly always a fraction, and nearly always harmless.

use crashproof_logic::{Int, Term};

use crate::bounds::{Bounds, Form, FormId};
use crate::fraction::Fraction;
use crate::reason::Fork;
use crate::simplex::Tableau;

/// How many variables count as near the query.
const NEIGHBOURHOOD: usize = 24;

struct Point<'a> {
    bounds: &'a Bounds,
    tableau: &'a Tableau,
    /// One more term that must be at least 0: its parts and its constant.
    extra: Option<(Vec<(FormId, Int)>, &'a Int)>,
    rounded: Vec<(FormId, Int)>,
}

/// A split near the variables of `focus`, or `None` if an integer solution is likely.
pub(crate) fn fork(
    bounds: &Bounds,
    tableau: &Tableau,
    focus: &[Term],
    extra: Option<&Term>,
) -> Option<Fork> {
    let extra = extra.and_then(|term| Some((bounds.parts(term)?, term.offset())));
    let mut point = Point {
        bounds,
        tableau,
        extra,
        rounded: Vec::new(),
    };
    let near = neighbourhood(bounds, focus);
    for &id in &near {
        let (value, denominator) = tableau.value(id);
        if !denominator.is_one() && !value.is_multiple_of(denominator) {
            let floor = value.div_floor(denominator);
            if !point.round(id, floor.clone()) && !point.round(id, &floor + 1) {
                return Some(Fork::Split(&bounds[id].term - floor - 1));
            }
        }
    }
    let mut forms = near.iter().flat_map(|id| bounds[*id].users().chain([*id]));
    forms.find_map(|id| point.hole(id))
}

/// The variables that facts connect to those of `focus`, nearest first.
fn neighbourhood(bounds: &Bounds, focus: &[Term]) -> Vec<FormId> {
    let mut near = Vec::with_capacity(NEIGHBOURHOOD);
    let visit = |near: &mut Vec<FormId>, id| {
        if near.len() < NEIGHBOURHOOD && !near.contains(&id) {
            near.push(id);
        }
    };
    for id in focus
        .iter()
        .flat_map(Term::vars)
        .filter_map(|var| bounds.variable(var))
    {
        visit(&mut near, id);
    }
    let mut done = 0;
    while done < near.len() && near.len() < NEIGHBOURHOOD {
        for user in bounds[near[done]].users().rev() {
            bounds[user]
                .parts
                .iter()
                .for_each(|(id, _)| visit(&mut near, *id));
        }
        done += 1;
    }
    near
}

impl Point<'_> {
    fn sum(&self, parts: &[(FormId, Int)]) -> Fraction {
        let mut sum = Fraction::ZERO;
        for (id, factor) in parts {
            match self.rounded.iter().find(|(other, _)| other == id) {
                Some((_, value)) => sum.add(factor, (value, &Int::ONE)),
                None => sum.add(factor, self.tableau.value(*id)),
            }
        }
        sum
    }

    /// Gives a variable an integer value, if all facts about it stay true.
    fn round(&mut self, id: FormId, value: Int) -> bool {
        self.rounded.push((id, value));
        let extra_holds = self
            .extra
            .as_ref()
            .is_none_or(|(parts, offset)| !self.sum(parts).excess(&-*offset).is_negative());
        let holds = |form: &Form| form.violation(&self.sum(&form.parts)).is_none();
        let fits = extra_holds
            && self.bounds[id]
                .users()
                .all(|user| holds(&self.bounds[user]));
        if !fits {
            self.rounded.pop();
        }
        fits
    }

    /// The disequality on this form that the point breaks.
    fn hole(&self, id: FormId) -> Option<Fork> {
        let form = &self.bounds[id];
        if form.holes.is_empty() {
            return None;
        }
        let itself = [(id, Int::ONE)];
        let value = self.sum(if form.parts.is_empty() {
            &itself
        } else {
            &form.parts
        });
        let hole = form
            .holes
            .iter()
            .find(|hole| value.excess(&hole.value).is_zero())?;
        Some(Fork::Apart(
            hole.fact.clone(),
            (&form.term - &hole.value).scale(&hole.scale),
        ))
    }
}
