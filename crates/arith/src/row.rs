//! One row of the simplex tableau: a sparse sum of forms over a common denominator.

use std::rc::Rc;

use crashproof_logic::Int;

use crate::bounds::FormId;

/// The quantity `sum(entries) / denominator`, which is now `value / denominator`.
#[derive(Clone)]
pub(crate) struct Row {
    /// Sorted, without zeros.
    pub(crate) entries: Rc<[(FormId, Int)]>,
    /// Positive.
    pub(crate) denominator: Int,
    pub(crate) value: Int,
    /// One bit for each entry, modulo 128. It rules out most rows without a search.
    signature: u128,
}

fn bit(id: FormId) -> u128 {
    1 << (id.0 % 128)
}

impl Row {
    fn new(mut entries: Vec<(FormId, Int)>, mut denominator: Int, mut value: Int) -> Row {
        let mut gcd = denominator.clone();
        for (_, factor) in &entries {
            if gcd.is_one() {
                break;
            }
            gcd = gcd.gcd(factor);
        }
        if !gcd.is_one() {
            entries.iter_mut().for_each(|(_, factor)| *factor /= &gcd);
            denominator /= &gcd;
            value /= &gcd;
        }
        let signature = entries.iter().fold(0, |bits, (id, _)| bits | bit(*id));
        Row {
            entries: entries.into(),
            denominator,
            value,
            signature,
        }
    }

    /// A sum of forms with the given present value.
    pub(crate) fn sum(mut entries: Vec<(FormId, Int)>, value: Int) -> Row {
        entries.sort_by_key(|(id, _)| *id);
        Row::new(entries, Int::ONE, value)
    }

    #[inline]
    pub(crate) fn factor(&self, id: FormId) -> Option<&Int> {
        if self.signature & bit(id) == 0 {
            return None;
        }
        let index = self.entries.binary_search_by_key(&id, |(id, _)| *id).ok()?;
        Some(&self.entries[index].1)
    }

    /// Takes note that the form `id` has grown by `step`.
    #[inline]
    pub(crate) fn shift(&mut self, id: FormId, step: &Int) {
        if let Some(factor) = self.factor(id) {
            self.value = &self.value + factor * step;
        }
    }

    /// Turns the row of `leaving` into that of `entering`, whose value is `now`, and moves
    /// `leaving` to `target`. Also gives the change of `entering`, over the new denominator.
    pub(crate) fn solve(
        &self,
        leaving: FormId,
        target: &Int,
        entering: FormId,
        now: &Int,
    ) -> (Row, Int) {
        let pivot = self.factor(entering).expect("the pivot is in its row");
        let sign = pivot.signum();
        let others = self.entries.iter().filter(|(id, _)| *id != entering);
        let mut entries: Vec<_> = others
            .map(|(id, factor)| (*id, -(factor * &sign)))
            .collect();
        let index = entries.partition_point(|(id, _)| *id < leaving);
        entries.insert(index, (leaving, &self.denominator * &sign));
        let change = (target * &self.denominator - &self.value) * sign;
        // The numbers are those of a row in lowest terms, so the denominator stays as it is.
        let value = now * pivot.abs() + &change;
        (Row::new(entries, pivot.abs(), value), change)
    }

    /// Replaces the form `id` by its row, while it grows by `change` over that row's denominator.
    #[inline]
    pub(crate) fn substitute(&mut self, id: FormId, row: &Row, change: &Int) {
        if let Some(factor) = self.factor(id) {
            *self = self.substituted(id, factor, row, change);
        }
    }

    fn substituted(&self, id: FormId, factor: &Int, row: &Row, change: &Int) -> Row {
        let gcd = factor.gcd(&row.denominator);
        let (own, added) = (&row.denominator / &gcd, factor / &gcd);
        let mut entries = Vec::with_capacity(self.entries.len() + row.entries.len());
        let mut right = row.entries.iter().peekable();
        for (x, a) in self.entries.iter().filter(|(x, _)| *x != id) {
            while let Some((y, b)) = right.next_if(|(y, _)| y < x) {
                entries.push((*y, b * &added));
            }
            let total = match right.next_if(|(y, _)| y == x) {
                Some((_, b)) => a * &own + b * &added,
                None => a * &own,
            };
            if !total.is_zero() {
                entries.push((*x, total));
            }
        }
        entries.extend(right.map(|(y, b)| (*y, b * &added)));
        Row::new(
            entries,
            &self.denominator * &own,
            &self.value * &own + change * &added,
        )
    }
}
