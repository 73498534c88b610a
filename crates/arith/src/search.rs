//! Chooses a case split that rules out the rational solution at hand.
//!
//! Most queries fail, and must fail fast. So only the variables near the query count, and a
//! fraction counts only if it cannot be rounded with all facts about it kept true. The quotient in
//! `0 <= t - 2^32 k < 2^32` is nearly always a fraction, and nearly always harmless.

use crashproof_logic::{Int, Term};

use crate::bounds::{Bounds, FormId, Side};
use crate::reason::Fork;
use crate::simplex::Tableau;

/// How many variables count as near the query.
const NEIGHBOURHOOD: usize = 24;

/// A numerator and a positive denominator.
type Fraction = (Int, Int);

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
    let mut forms = near
        .iter()
        .flat_map(|id| bounds[*id].uses.iter().chain([id]));
    forms.find_map(|id| point.hole(*id))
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
        for user in bounds[near[done]].uses.iter().rev() {
            bounds[*user]
                .parts
                .iter()
                .for_each(|(id, _)| visit(&mut near, *id));
        }
        done += 1;
    }
    near
}

impl Point<'_> {
    fn variable(&self, id: FormId) -> Fraction {
        if let Some((_, value)) = self.rounded.iter().find(|(other, _)| *other == id) {
            return (value.clone(), Int::ONE);
        }
        let (value, denominator) = self.tableau.value(id);
        (value.clone(), denominator.clone())
    }

    fn sum(&self, parts: &[(FormId, Int)]) -> Fraction {
        parts
            .iter()
            .fold((Int::ZERO, Int::ONE), |(sum, common), (id, factor)| {
                let (value, denominator) = self.variable(*id);
                let gcd = common.gcd(&denominator);
                let widen = denominator / &gcd;
                (
                    sum * &widen + factor * value * (&common / gcd),
                    common * widen,
                )
            })
    }

    /// Gives a variable an integer value, if all facts about it stay true.
    fn round(&mut self, id: FormId, value: Int) -> bool {
        self.rounded.push((id, value));
        let extra_holds = self.extra.as_ref().is_none_or(|(parts, offset)| {
            let (sum, denominator) = self.sum(parts);
            !(sum + *offset * denominator).is_negative()
        });
        let fits = extra_holds && self.bounds[id].uses.iter().all(|user| self.within(*user));
        if !fits {
            self.rounded.pop();
        }
        fits
    }

    fn within(&self, id: FormId) -> bool {
        let form = &self.bounds[id];
        let (value, denominator) = self.sum(&form.parts);
        Side::BOTH.into_iter().all(|side| {
            form.limit(side)
                .is_none_or(|limit| !side.beyond(&value, &(&limit.value * &denominator)))
        })
    }

    /// The disequality on this form that the point breaks.
    fn hole(&self, id: FormId) -> Option<Fork> {
        let form = &self.bounds[id];
        if form.holes.is_empty() {
            return None;
        }
        let (value, denominator) = if form.parts.is_empty() {
            self.variable(id)
        } else {
            self.sum(&form.parts)
        };
        let hole = form
            .holes
            .iter()
            .find(|hole| &hole.value * &denominator == value)?;
        Some(Fork::Apart(
            hole.fact.clone(),
            (&form.term - &hole.value).scale(&hole.scale),
        ))
    }
}
