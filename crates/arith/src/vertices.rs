//! The last few optima under the same facts, as starting points for the next.
//!
//! A join asks for hundreds of bounds in a row, often in opposite directions. Starting from the
//! best vertex seen so far saves two pivots in three.

use std::mem;
use std::rc::Rc;

use crashproof_logic::Int;

use crate::bounds::{Bounds, FormId};
use crate::row::Row;
use crate::simplex::{Climb, Tableau};

/// Comparing more of them costs as much as it saves.
const KEPT: usize = 5;

/// The least recently used comes first.
#[derive(Clone, Default)]
pub(crate) struct Vertices(Vec<Rc<Tableau>>);

impl Vertices {
    /// Moves `current` to where a sum of variables is greatest, unless that is unbounded.
    pub(crate) fn summit(
        &mut self,
        current: &mut Rc<Tableau>,
        bounds: &Bounds,
        parts: &[(FormId, Int)],
    ) -> Option<Row> {
        let (mut best, mut chosen) = (current.sum(parts), None);
        for (index, vertex) in self.0.iter().enumerate() {
            let value = vertex.sum(parts);
            if &value.numerator * &best.denominator > &best.numerator * &value.denominator {
                (best, chosen) = (value, Some(index));
            }
        }
        if let Some(index) = chosen {
            let vertex = self.0.remove(index);
            self.0.push(mem::replace(current, vertex));
        }
        if let Some(row) = current.summit(bounds, parts) {
            return Some(row);
        }
        if self.0.len() == KEPT {
            self.0.remove(0);
        }
        self.0.push(Rc::clone(current));
        match Rc::make_mut(current).climb(bounds, parts, None) {
            Climb::Summit(row) => Some(row),
            Climb::Escaped => None,
        }
    }
}
