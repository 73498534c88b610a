//! Integer lattices in Hermite normal form.
//!
//! The values that change at a join differ from one another by a vector of such a lattice. One
//! parameter for each basis vector then gives their equalities and their strides at once.

use crashproof_logic::{Int, Term};

const LARGEST_STRIDE_BITS: u32 = 29;
/// A value with a larger factor keeps at most this stride.
const KEPT_STRIDE: i128 = 2;

/// A basis whose vectors begin at increasing rows, each with a positive entry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lattice {
    basis: Vec<Vec<Int>>,
}

fn unit(length: usize, row: usize) -> Vec<Int> {
    (0..length).map(|i| Int::from(u8::from(i == row))).collect()
}

fn pivot(vector: &[Int]) -> Option<usize> {
    vector.iter().position(|entry| !entry.is_zero())
}

/// Takes from `vector` the multiple of `by` that leaves the least entry in the first row of `by`.
fn reduce(vector: &mut [Int], by: &[Int]) {
    let Some(row) = pivot(by) else { return };
    let times = vector[row].div_floor(&by[row]);
    if !times.is_zero() {
        for (entry, step) in vector.iter_mut().zip(by) {
            *entry = &*entry - &times * step;
        }
    }
}

impl Lattice {
    /// The least lattice that holds every value of the given vectors of terms. The rows that are
    /// `congruent` keep a stride of any size.
    pub fn spanning(vectors: &[Vec<Term>], is_congruent: impl Fn(usize) -> bool) -> Self {
        let mut lattice = Self::default();
        for (_, column) in vectors.iter().flat_map(|vector| columns(vector)) {
            // A value that has wrapped around keeps only congruences, which are not worth their
            // huge factors. Its copies stay equal to it, and a flag in its lowest bit stays.
            let is_huge = |row: &usize| column[*row].bit_length() > LARGEST_STRIDE_BITS;
            for row in (0..column.len()).filter(|row| is_huge(row) && !is_congruent(*row)) {
                let is_copy = |other| vectors.iter().all(|vector| vector[other] == vector[row]);
                let terms = vectors.iter().map(|vector| &vector[row]);
                let stride = terms.fold(Int::new(KEPT_STRIDE), |common, term| {
                    common.gcd(&term.gcd()).gcd(term.offset())
                });
                let step = |other| &stride * i128::from(is_copy(other));
                lattice.insert((0..column.len()).map(step).collect());
            }
            lattice.insert(column);
        }
        lattice.normalise();
        lattice
    }

    /// Gives up the strides that have shrunk since `previous`, a lattice of the same rows, and
    /// says whether there were any.
    pub fn loosen(&mut self, previous: &Self) -> bool {
        let stride = |vector: &Vec<Int>| pivot(vector).map(|row| (row, vector[row].clone()));
        let before: Vec<_> = previous.basis.iter().filter_map(stride).collect();
        let has_shrunk =
            |(row, now): &(usize, Int)| before.iter().any(|(r, old)| r == row && old != now);
        let shrunk: Vec<_> = self
            .basis
            .iter()
            .filter_map(stride)
            .filter(has_shrunk)
            .collect();
        for (row, stride) in &shrunk {
            // The values that were tied to this one stay so, if their factors allow it.
            let index = self.basis.iter().position(|v| pivot(v) == Some(*row));
            let mut vector = self.basis[index.expect("pivots stay")].clone();
            if vector.iter().all(|entry| entry.is_multiple_of(stride)) {
                vector
                    .iter_mut()
                    .for_each(|entry| *entry = &*entry / stride);
            } else {
                vector = unit(vector.len(), *row);
            }
            self.insert(vector);
        }
        self.normalise();
        !shrunk.is_empty()
    }

    /// Lets one of so many rows move by itself, in steps of `stride`.
    pub fn untie(&mut self, row: usize, rows: usize, stride: &Int) {
        self.insert(unit(rows, row).iter().map(|it| it * stride).collect());
        self.normalise();
    }

    fn normalise(&mut self) {
        for index in 0..self.basis.len() {
            let (earlier, later) = self.basis.split_at_mut(index);
            for vector in earlier {
                reduce(vector, &later[0]);
            }
        }
    }

    pub fn rank(&self) -> usize {
        self.basis.len()
    }

    fn insert(&mut self, mut vector: Vec<Int>) {
        while let Some(row) = pivot(&vector) {
            if vector[row].is_negative() {
                vector = vector.iter().map(|entry| -entry).collect();
            }
            match self.basis.binary_search_by_key(&Some(row), |b| pivot(b)) {
                // One step of Euclid's algorithm on the two leading entries.
                Ok(index) => {
                    reduce(&mut vector, &self.basis[index]);
                    if !vector[row].is_zero() {
                        std::mem::swap(&mut vector, &mut self.basis[index]);
                    }
                }
                Err(index) => return self.basis.insert(index, vector),
            }
        }
    }

    /// The simplest vector that differs from this one by lattice vectors. A value that is free to
    /// change is then a parameter by itself, whose bounds need no linear programming.
    pub fn simplest(&self, vector: &[Term]) -> Vec<Term> {
        let mut result = vec![Term::ZERO; vector.len()];
        for (unit, mut column) in columns(vector) {
            self.basis.iter().for_each(|by| reduce(&mut column, by));
            for (term, entry) in result.iter_mut().zip(&column) {
                *term = term.add_scaled(entry, &unit);
            }
        }
        result
    }

    /// `origin`, moved along each basis vector by its coordinate.
    pub fn point(&self, origin: &[Term], coordinates: &[Term]) -> Vec<Term> {
        let mut result = origin.to_vec();
        for (vector, coordinate) in self.basis.iter().zip(coordinates) {
            for (term, entry) in result.iter_mut().zip(vector) {
                *term = term.add_scaled(entry, coordinate);
            }
        }
        result
    }

    /// The coordinates that lead from `origin` to `point` in the first row of each basis vector.
    /// They are right in the other rows only if the point lies in the lattice.
    pub fn coordinates(&self, origin: &[Term], point: &[Term]) -> Option<Vec<Term>> {
        let mut rest: Vec<Term> = point.iter().zip(origin).map(|(p, o)| p - o).collect();
        let mut coordinates = Vec::new();
        for vector in &self.basis {
            let row = pivot(vector)?;
            let coordinate = rest[row].divide(&vector[row])?;
            for (term, entry) in rest.iter_mut().zip(vector) {
                *term = term.add_scaled(&-entry, &coordinate);
            }
            coordinates.push(coordinate);
        }
        Some(coordinates)
    }
}

/// A vector of terms as a sum of vectors of numbers, each times 1 or a variable.
fn columns(vector: &[Term]) -> Vec<(Term, Vec<Int>)> {
    let mut vars: Vec<_> = vector.iter().flat_map(Term::vars).collect();
    vars.sort();
    vars.dedup();
    let constants = vector.iter().map(|term| term.offset().clone()).collect();
    let factors = vars.into_iter().map(|var| {
        let column = vector.iter().map(|term| term.coefficient(var)).collect();
        (Term::var(var), column)
    });
    factors.chain([(Term::constant(1), constants)]).collect()
}

#[cfg(test)]
mod tests {
    use crashproof_logic::Var;

    use super::*;

    fn constants(values: [i128; 2]) -> Vec<Term> {
        values.map(Term::constant).to_vec()
    }

    #[test]
    fn a_cursor_and_a_count_share_one_parameter() {
        let lattice = Lattice::spanning(&[constants([48, -3]), constants([-32, 2])], |_| false);
        let k = Term::var(Var(1));
        let point = lattice.point(&constants([0, 100]), std::slice::from_ref(&k));
        assert_eq!(point, [&k * 16, -&k + 100]);
        let origin = constants([0, 100]);
        assert_eq!(lattice.coordinates(&origin, &[&k * 8, Term::ZERO]), None);
        assert_eq!(lattice.coordinates(&origin, &point), Some(vec![k]));
    }

    #[test]
    fn a_value_with_a_huge_factor_stays_even() {
        let (low, high) = (Term::var(Var(1)), Term::var(Var(2)));
        let lattice = Lattice::spanning(&[vec![&low * 2 + &high * (1 << 32)]], |_| false);
        let point = lattice.point(&[Term::ZERO], std::slice::from_ref(&low));
        assert_eq!(point, [&low * 2]);
    }

    #[test]
    fn a_free_value_absorbs_its_origin() {
        let size = Term::var(Var(1));
        let lattice = Lattice::spanning(&[constants([-1, 1])], |_| false);
        let origin = lattice.simplest(&[size.clone(), Term::ZERO]);
        assert_eq!(origin, [Term::ZERO, size]);
    }
}
