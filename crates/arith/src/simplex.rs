//! An exact simplex over bounded forms, which keeps its solution from one query to the next.
//!
//! Each basic form has a row that expresses it by the others. Those others rest on integers within
//! their bounds, so a row's denominator is the only one needed. A pivot touches just the rows
//! that mention its column, so unrelated facts cost next to nothing.

use crashproof_logic::Int;

use crate::bounds::{Bounds, FormId, Side};
use crate::reason::Reason;
use crate::row::Row;

/// After so many pivots, choices follow Bland's rule, which cannot cycle.
const FREE_PIVOTS: u32 = 24;

#[derive(Clone)]
enum Column {
    Resting(Int),
    /// The position of its row.
    Basic(usize),
}

#[derive(Clone, Default)]
pub(crate) struct Tableau {
    columns: Vec<Column>,
    rows: Vec<(FormId, Row)>,
}

pub(crate) enum Climb {
    /// The greatest value. Every entry of the row is at the bound that stops it.
    Summit(Row),
    /// The sum reached the goal, or has no bound if there was no goal.
    Escaped,
}

/// The first bound that a moving form runs into, after `distance / rate`.
struct Obstacle<'a> {
    form: FormId,
    bound: &'a Int,
    distance: Int,
    rate: Int,
}

impl Tableau {
    /// The present value of a form, as a numerator and a positive denominator.
    pub(crate) fn value(&self, id: FormId) -> (&Int, &Int) {
        static ONE: Int = Int::ONE;
        match &self.columns[id.index()] {
            Column::Resting(value) => (value, &ONE),
            Column::Basic(index) => {
                let row = &self.rows[*index].1;
                (&row.value, &row.denominator)
            }
        }
    }

    /// Takes in new forms and `changed` bounds, and finds a solution or the reason for none.
    pub(crate) fn update(&mut self, bounds: &Bounds, changed: &[FormId]) -> Result<(), Reason> {
        for id in (self.columns.len()..bounds.len()).map(|index| FormId(index as u32)) {
            let parts = &bounds[id].parts;
            if parts.is_empty() {
                let start = violation(bounds, id, &Int::ZERO, &Int::ONE);
                self.columns
                    .push(Column::Resting(start.map_or(Int::ZERO, |(_, b)| b.clone())));
            } else {
                self.rows.push((id, self.express(parts)));
                self.columns.push(Column::Basic(self.rows.len() - 1));
            }
        }
        for &id in changed {
            if let Column::Resting(value) = &self.columns[id.index()]
                && let Some((_, bound)) = violation(bounds, id, value, &Int::ONE)
            {
                self.shift(id, &(bound - value));
            }
        }
        self.repair(bounds)
    }

    fn repair(&mut self, bounds: &Bounds) -> Result<(), Reason> {
        for pivots in 0.. {
            let violated = self.rows.iter().filter_map(|(id, row)| {
                Some((
                    *id,
                    row,
                    violation(bounds, *id, &row.value, &row.denominator)?,
                ))
            });
            let Some((basic, row, (side, bound))) = violated.max_by_key(|(id, ..)| *id) else {
                break;
            };
            let Some((entering, _)) = self.entering(bounds, row, side.opposite(), pivots) else {
                let own = &bounds[basic].limit(side).expect("it is violated").reason;
                let others = bounds.explain(&row.entries, side.opposite());
                return Err(Reason::sum([
                    (own, row.denominator.clone()),
                    (&others, Int::ONE),
                ]));
            };
            self.pivot(basic, bound, entering);
        }
        Ok(())
    }

    /// Raises a sum of forms as far as it goes, or until it reaches `goal`.
    pub(crate) fn climb(
        &mut self,
        bounds: &Bounds,
        parts: &[(FormId, Int)],
        goal: Option<&Int>,
    ) -> Climb {
        let mut sum = self.express(parts);
        let mut pivots = 0;
        loop {
            let missing = goal.map(|goal| goal * &sum.denominator - &sum.value);
            if missing
                .as_ref()
                .is_some_and(|missing| !missing.is_positive())
            {
                return Climb::Escaped;
            }
            let Some((entering, factor)) = self.entering(bounds, &sum, Side::Upper, pivots) else {
                return Climb::Summit(sum);
            };
            let obstacle = self.obstacle(bounds, entering, Side::Upper.times(factor));
            if let Some(enough) = missing.map(|missing| missing.div_ceil(&factor.abs()))
                && obstacle
                    .as_ref()
                    .is_none_or(|o| &enough * &o.rate <= o.distance)
            {
                self.shift(entering, &(enough * factor.signum()));
                return Climb::Escaped;
            }
            match obstacle {
                None => return Climb::Escaped,
                Some(Obstacle { form, distance, .. }) if form == entering => {
                    let step = distance * factor.signum();
                    self.shift(entering, &step);
                    sum.shift(entering, &step);
                }
                Some(Obstacle { form, bound, .. }) => {
                    let (row, change) = self.pivot(form, bound, entering);
                    sum.substitute(entering, &row, &change);
                    pivots += 1;
                }
            }
        }
    }

    /// A sum of forms, in terms of the resting ones.
    fn express(&self, parts: &[(FormId, Int)]) -> Row {
        let resting = parts
            .iter()
            .filter_map(|(id, factor)| match &self.columns[id.index()] {
                Column::Resting(value) => Some(factor * value),
                Column::Basic(_) => None,
            });
        let mut sum = Row::sum(parts.to_vec(), resting.sum());
        for (id, _) in parts {
            if let Column::Basic(index) = self.columns[id.index()] {
                let row = &self.rows[index].1;
                sum.substitute(*id, row, &row.value);
            }
        }
        sum
    }

    /// An entry with room to move the row towards `side`.
    fn entering<'a>(
        &self,
        bounds: &Bounds,
        row: &'a Row,
        side: Side,
        pivots: u32,
    ) -> Option<(FormId, &'a Int)> {
        let mut movable = row.entries.iter().rev().filter(|(id, factor)| {
            let limit = bounds[*id].limit(side.times(factor));
            limit.is_none_or(|limit| limit.value != *self.value(*id).0)
        });
        let chosen = if pivots < FREE_PIVOTS {
            // A column that few rows mention is cheap to pivot on, and disturbs little.
            movable.min_by_key(|(id, _)| bounds[*id].uses.len())
        } else {
            movable.next()
        };
        chosen.map(|(id, factor)| (*id, factor))
    }

    fn obstacle<'a>(&self, bounds: &'a Bounds, moving: FormId, side: Side) -> Option<Obstacle<'a>> {
        let mut nearest = bounds[moving].limit(side).map(|limit| Obstacle {
            form: moving,
            bound: &limit.value,
            distance: (&limit.value - self.value(moving).0).abs(),
            rate: Int::ONE,
        });
        for (form, row) in &self.rows {
            let Some(factor) = row.factor(moving) else {
                continue;
            };
            let Some(limit) = bounds[*form].limit(side.times(factor)) else {
                continue;
            };
            let distance = (&limit.value * &row.denominator - &row.value).abs();
            let rate = factor.abs();
            let nearer = nearest.as_ref().is_none_or(|known| {
                let order = (&distance * &known.rate).cmp(&(&known.distance * &rate));
                order.is_lt() || (order.is_eq() && known.form != moving && *form > known.form)
            });
            if nearer {
                nearest = Some(Obstacle {
                    form: *form,
                    bound: &limit.value,
                    distance,
                    rate,
                });
            }
        }
        nearest
    }

    fn shift(&mut self, id: FormId, step: &Int) {
        self.columns[id.index()] = Column::Resting(self.value(id).0 + step);
        for (_, row) in &mut self.rows {
            row.shift(id, step);
        }
    }

    /// Lets `basic` rest at `target`. Gives the new row of `entering`, and its change.
    fn pivot(&mut self, basic: FormId, target: &Int, entering: FormId) -> (Row, Int) {
        let Column::Basic(index) = self.columns[basic.index()] else {
            unreachable!("only a basic form leaves the basis");
        };
        let (solved, change) =
            self.rows[index]
                .1
                .solve(basic, target, entering, self.value(entering).0);
        self.rows[index] = (entering, solved.clone());
        for (_, row) in &mut self.rows {
            row.substitute(entering, &solved, &change);
        }
        self.columns[basic.index()] = Column::Resting(target.clone());
        self.columns[entering.index()] = Column::Basic(index);
        (solved, change)
    }
}

/// The bound of a form that `value / denominator` would break.
fn violation<'a>(
    bounds: &'a Bounds,
    id: FormId,
    value: &Int,
    denominator: &Int,
) -> Option<(Side, &'a Int)> {
    Side::BOTH.into_iter().find_map(|side| {
        let bound = &bounds[id].limit(side)?.value;
        side.beyond(value, &(bound * denominator))
            .then_some((side, bound))
    })
}
