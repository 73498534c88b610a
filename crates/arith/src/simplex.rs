//! An exact simplex over bounded forms, which keeps its solution from one query to the next.
//!
//! As many forms as there are variables rest on integers within their bounds, and fix the solution.
//! Each variable that does not rest has a row that expresses it by those. Facts far outnumber
//! variables, so the other forms have no row: their values and rates follow from their variables'.

use crashproof_logic::Int;
use fixedbitset::FixedBitSet;

use crate::bounds::{Bounds, FormId, Side};
use crate::fraction::Fraction;
use crate::reason::Reason;
use crate::row::Row;

/// After so many pivots, choices follow Bland's rule, which cannot cycle.
const FREE_PIVOTS: u32 = 24;

#[derive(Clone)]
enum Column {
    Resting(Int),
    /// A variable, with the position of its row.
    Solved(usize),
    /// A sum of variables that does not rest.
    Floating,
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
    /// The value of a variable or a resting form, as a numerator and a positive denominator.
    #[inline]
    pub(crate) fn value(&self, id: FormId) -> (&Int, &Int) {
        static ONE: Int = Int::ONE;
        match &self.columns[id.index()] {
            Column::Resting(value) => (value, &ONE),
            Column::Solved(index) => {
                let row = &self.rows[*index].1;
                (&row.value, &row.denominator)
            }
            Column::Floating => unreachable!("a floating form has only the value of its parts"),
        }
    }

    fn evaluate(&self, bounds: &Bounds, id: FormId) -> Fraction {
        if let Column::Floating = self.columns[id.index()] {
            return self.sum(&bounds[id].parts);
        }
        let (numerator, denominator) = self.value(id);
        Fraction {
            numerator: numerator.clone(),
            denominator: denominator.clone(),
        }
    }

    /// The value of a sum of variables.
    pub(crate) fn sum(&self, parts: &[(FormId, Int)]) -> Fraction {
        // Nearly all values are small integers, and this is where the solver spends most of its time.
        let (mut whole, mut rest) = (0i128, parts);
        while let [(part, factor), later @ ..] = rest
            && let (value, denominator) = self.value(*part)
            && denominator.is_one()
            && let Some((factor, value)) = factor.to_i64().zip(value.to_i64())
            && let Some(total) = whole.checked_add(i128::from(factor) * i128::from(value))
        {
            (whole, rest) = (total, later);
        }
        let mut sum = Fraction {
            numerator: Int::new(whole),
            denominator: Int::ONE,
        };
        for (part, factor) in rest {
            sum.add(factor, self.value(*part));
        }
        sum
    }

    /// Takes in new forms and `changed` bounds, and finds a solution or the reason for none.
    pub(crate) fn update(&mut self, bounds: &Bounds, changed: &[FormId]) -> Result<(), Reason> {
        for id in (self.columns.len()..bounds.len()).map(|index| FormId(index as u32)) {
            let is_variable = bounds[id].parts.is_empty();
            self.columns.push(if is_variable {
                Column::Resting(Int::ZERO)
            } else {
                Column::Floating
            });
        }
        let mut suspects = FixedBitSet::with_capacity(self.columns.len());
        for &id in changed {
            suspects.insert(id.index());
            if let Column::Resting(value) = &self.columns[id.index()]
                && let Some((_, bound)) = bounds[id].violation(&self.evaluate(bounds, id))
            {
                self.suspect(bounds, id, &mut suspects);
                self.shift(id, &(bound - value));
            }
        }
        self.repair(bounds, suspects)
    }

    /// Adds the forms that move with a resting one.
    fn suspect(&self, bounds: &Bounds, moving: FormId, suspects: &mut FixedBitSet) {
        let rows = self.rows.iter();
        let solved = rows.filter_map(|(id, row)| row.factor(moving).map(|_| *id));
        for moved in solved.chain([moving]) {
            suspects.extend(bounds[moved].users().chain([moved]).map(FormId::index));
        }
    }

    /// Only the `suspects` may be out of their bounds.
    fn repair(&mut self, bounds: &Bounds, mut suspects: FixedBitSet) -> Result<(), Reason> {
        for pivots in 0.. {
            let newest_first = std::iter::from_fn(|| {
                let index = suspects.maximum()?;
                suspects.remove(index);
                Some(FormId(index as u32))
            });
            let violated = newest_first
                .filter(|id| !matches!(self.columns[id.index()], Column::Resting(_)))
                .find_map(|id| Some((id, bounds[id].violation(&self.evaluate(bounds, id))?)));
            let Some((leaving, (side, bound))) = violated else {
                break;
            };
            let row = self.row(bounds, leaving);
            let Some((entering, _)) = self.entering(bounds, &row, side.opposite(), pivots) else {
                let own = &bounds[leaving].limit(side).expect("it is violated").reason;
                let others = bounds.explain(&row.entries, side.opposite());
                return Err(Reason::sum([(own, row.denominator), (&others, Int::ONE)]));
            };
            self.suspect(bounds, entering, &mut suspects);
            self.pivot(bounds, leaving, &row, bound, entering);
        }
        Ok(())
    }

    /// The row of a sum of variables, if the sum is at its greatest.
    pub(crate) fn summit(&self, bounds: &Bounds, parts: &[(FormId, Int)]) -> Option<Row> {
        let sum = self.express(parts);
        self.entering(bounds, &sum, Side::Upper, FREE_PIVOTS)
            .is_none()
            .then_some(sum)
    }

    /// Raises a sum of variables as far as it goes, or until it reaches `goal`.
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
                Some(Obstacle { form, bound, .. }) if form == entering => {
                    let step = bound - self.value(entering).0;
                    self.shift(entering, &step);
                    sum.shift(entering, &step);
                }
                Some(Obstacle { form, bound, .. }) => {
                    let (row, change) =
                        self.pivot(bounds, form, &self.row(bounds, form), bound, entering);
                    sum.substitute(entering, &row, &change);
                    pivots += 1;
                }
            }
        }
    }

    /// A form that does not rest, in terms of those that do.
    fn row(&self, bounds: &Bounds, id: FormId) -> Row {
        match self.columns[id.index()] {
            Column::Solved(index) => self.rows[index].1.clone(),
            _ => self.express(&bounds[id].parts),
        }
    }

    /// A sum of variables, in terms of the resting forms.
    fn express(&self, parts: &[(FormId, Int)]) -> Row {
        let resting = parts
            .iter()
            .filter_map(|(id, factor)| match &self.columns[id.index()] {
                Column::Resting(value) => Some(factor * value),
                _ => None,
            });
        let mut sum = Row::sum(parts.to_vec(), resting.sum());
        for (id, _) in parts {
            if let Column::Solved(index) = self.columns[id.index()] {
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

    /// How fast each form grows with a resting one, over a common denominator.
    fn rates(&self, bounds: &Bounds, moving: FormId) -> (Vec<(FormId, Int)>, Int) {
        let moved = || {
            self.rows
                .iter()
                .filter_map(|(id, row)| Some((*id, row, row.factor(moving)?)))
        };
        let common = moved().fold(Int::ONE, |common, (_, row, _)| {
            &row.denominator / common.gcd(&row.denominator) * common
        });
        let solved = moved().map(|(id, row, factor)| (id, &common / &row.denominator * factor));
        let mut rates = Vec::with_capacity(64);
        let mut places = vec![u32::MAX; self.columns.len()];
        for (variable, rate) in solved.chain([(moving, common.clone())]) {
            for (user, factor) in &bounds[variable].uses {
                if let Column::Floating = self.columns[user.index()] {
                    match rates.get_mut(places[user.index()] as usize) {
                        Some((_, sum)) => *sum += factor * &rate,
                        None => {
                            places[user.index()] = rates.len() as u32;
                            rates.push((*user, factor * &rate));
                        }
                    }
                }
            }
            rates.push((variable, rate));
        }
        (rates, common)
    }

    fn obstacle<'a>(&self, bounds: &'a Bounds, moving: FormId, side: Side) -> Option<Obstacle<'a>> {
        let (rates, common) = self.rates(bounds, moving);
        let mut nearest: Option<Obstacle> = None;
        for (form, rate) in rates.iter().filter(|(_, rate)| !rate.is_zero()) {
            let Some(limit) = bounds[*form].limit(side.times(rate)) else {
                continue;
            };
            let value = self.evaluate(bounds, *form);
            let distance = value.excess(&limit.value).abs();
            let rate = rate.abs() * value.denominator;
            let nearer = nearest.as_ref().is_none_or(|known| {
                let order = (&distance * &known.rate).cmp(&(&known.distance * &rate));
                // A tie goes to the move that needs no pivot, and otherwise follows Bland's rule.
                let rank = |form| (form == moving, form);
                order.then(rank(known.form).cmp(&rank(*form))).is_lt()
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
        nearest.map(|obstacle| Obstacle {
            distance: obstacle.distance * common,
            ..obstacle
        })
    }

    fn shift(&mut self, id: FormId, step: &Int) {
        self.columns[id.index()] = Column::Resting(self.value(id).0 + step);
        for (_, row) in &mut self.rows {
            row.shift(id, step);
        }
    }

    /// Lets `leaving`, which is `row`, rest at `target` in place of `entering`. Gives the row of
    /// `entering`, and its change.
    fn pivot(
        &mut self,
        bounds: &Bounds,
        leaving: FormId,
        row: &Row,
        target: &Int,
        entering: FormId,
    ) -> (Row, Int) {
        let (solved, change) = row.solve(leaving, target, entering, self.value(entering).0);
        if let Column::Solved(index) = self.columns[leaving.index()] {
            self.rows.swap_remove(index);
            if let Some((moved, _)) = self.rows.get(index) {
                self.columns[moved.index()] = Column::Solved(index);
            }
        }
        for (_, row) in &mut self.rows {
            row.substitute(entering, &solved, &change);
        }
        self.columns[leaving.index()] = Column::Resting(target.clone());
        self.columns[entering.index()] = if bounds[entering].parts.is_empty() {
            self.rows.push((entering, solved.clone()));
            Column::Solved(self.rows.len() - 1)
        } else {
            Column::Floating
        };
        (solved, change)
    }
}
