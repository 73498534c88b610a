//! Weakens the bounds of a shape until they hold of one more block.

use std::collections::BTreeMap;

use crashproof_logic::{Int, Term};
use crashproof_spec::shapes::{Bound, Quantity, Shape, Sum};

use crate::state::Path;

/// A bound on one quantity then goes to the end of its type, and a relation is given up.
const MOST_GROWTHS: u32 = 8;
/// A relation that needs a greater constant is an accident.
const GREATEST_SLACK: i128 = 64;
/// Only so many fields are related to sizes.
const MOST_RELATED: usize = 8;
const ELEMENT_SIZES: [i128; 4] = [1, 2, 4, 8];
/// From so many bits on, a bound is rounded, since it may be that of an address.
const ROUNDED_BITS: u32 = 37;

/// The quantities of one block that may be bounded.
pub type Example = BTreeMap<Quantity, Term>;

fn is_size(quantity: Quantity) -> bool {
    matches!(
        quantity,
        Quantity::End | Quantity::Size | Quantity::Measure(_)
    )
}

/// Each quantity, and each size against the multiples of the others.
fn templates(example: &Example) -> Vec<Sum> {
    let mut sums = Vec::from_iter(example.keys().map(|it| vec![(*it, 1)]));
    let related = Vec::from_iter(example.iter().take(MOST_RELATED));
    for (size, bytes) in example.iter().filter(|it| is_size(*it.0)) {
        for (count, term) in related.iter().filter(|it| it.0 != size) {
            let spelled = term.coefficients().first();
            let spelled =
                spelled.and_then(|(var, k)| bytes.coefficient(*var).div_floor(k).to_i128());
            let factors = ELEMENT_SIZES
                .into_iter()
                .chain(spelled.filter(|it| *it > 0));
            sums.extend(factors.map(|factor| vec![(*size, -1), (**count, factor)]));
        }
    }
    for (index, (a, _)) in related.iter().enumerate() {
        sums.extend(
            related[..index]
                .iter()
                .map(|(b, _)| vec![(**b, -1), (**a, 1)]),
        );
    }
    let negated = |sum: &Sum| Vec::from_iter(sum.iter().map(|(it, factor)| (*it, -factor)));
    sums.iter()
        .flat_map(|sum| [sum.clone(), negated(sum)])
        .collect()
}

/// The least of the types' limits that is no less.
fn limit_above(most: &Int) -> Option<Int> {
    let limits = [0, 7, 8, 15, 16, 31, 32, 56, 64].into_iter();
    (limits.map(|bits| Int::pow2(bits) - 1)).find(|limit| limit >= most)
}

fn weakened(sum: &Sum, old: &Bound, most: Int) -> Option<Bound> {
    if most <= old.most {
        return Some(old.clone());
    }
    let growths = old.growths + 1;
    let most = match sum.len() {
        1 if growths > MOST_GROWTHS || most.bit_length() >= ROUNDED_BITS => limit_above(&most)?,
        1 => most,
        _ => Some(most).filter(|most| growths <= MOST_GROWTHS && *most <= GREATEST_SLACK)?,
    };
    Some(Bound { most, growths })
}

pub fn absorb(path: &Path, shape: &mut Shape, example: &Example) {
    let is_known = |quantity| shape.bounds.keys().any(|sum| sum[0].0 == quantity);
    let mut bounds = shape.bounds.clone();
    for sum in templates(example) {
        let known = Vec::from_iter(sum.iter().copied().filter(|it| is_known(it.0)));
        if known.len() < sum.len() {
            // A field that is new was zero in all earlier blocks.
            let earlier = match shape.bounds.is_empty() {
                true => Some(-Int::pow2(128)),
                false => shape.implied(&known),
            };
            bounds.extend(earlier.map(|most| (sum, Bound { most, growths: 0 })));
        }
    }
    let kept = bounds.into_iter().filter_map(|(sum, old)| {
        let parts = sum
            .iter()
            .map(|(it, factor)| Some(example.get(it)? * *factor));
        let bound = weakened(&sum, &old, path.greatest(&parts.sum::<Option<Term>>()?)?)?;
        Some((sum, bound))
    });
    shape.bounds = kept.collect();
}
