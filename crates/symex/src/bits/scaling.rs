//! Inequalities between products that share a factor. Each is a linear fact about the other
//! factors, multiplied by the shared one.

use crashproof_logic::{Fact, Int, Law, Term, Var, equal};

use super::products::{self, RECENT};
use super::quotients;
use crate::state::Path;

const MOST_PRODUCTS: usize = 16;
/// An address and a size together have at most so many products.
const MOST_ROWS: usize = 4;
/// So many of a cursor's bounds are tried in its place.
const MOST_LIMITS: usize = 3;
/// Only so many of the latest equations are used to spell a goal.
const MOST_EQUATIONS: usize = 24;
/// A bound is raised by so much at most, where the integers allow that.
const MOST_ROUNDING: i128 = 2;

/// Another factor, and its product with the shared one.
type Scaled = (Term, Term);

/// States what follows for the products, towards a contradiction of `term >= 0`.
pub fn compare_products(path: &mut Path, term: &Term) {
    products::enclose_again(path);
    let mut all: Vec<(Term, Term, Term)> = Vec::new();
    for product in products::products(path) {
        if all.len() < 2 * MOST_PRODUCTS && !all.contains(&product) {
            all.push(product);
        }
    }
    for (index, (x, ..)) in all.iter().enumerate().take(2 * RECENT) {
        // A label may have given a factor another variable.
        let is_same = |other: &&(Term, Term, Term)| path.holds(&equal(&other.0, x));
        if all[..index].iter().any(|earlier| is_same(&earlier)) {
            continue;
        }
        let alike = all.iter().filter(is_same);
        let alike = Vec::from_iter(alike.map(|(_, y, z)| (y.clone(), z.clone())));
        for (position, (y, z)) in alike.iter().enumerate() {
            for (other, known) in &alike[..position] {
                products::relate(path, x, (y, z), (other, known));
            }
        }
        let weights = weights(path, &-term, x, &alike);
        tracing::trace!(%x, ?alike, ?weights, "products");
        if let Some(weights) = weights {
            scale(path, x, &alike, &weights);
        }
    }
}

/// Proves `goal >= 0`, where the goal is some rows of one stride, and a part of another. Changes
/// nothing if it cannot.
pub fn prove_by_rows(path: &mut Path, goal: &Term) -> bool {
    let goal = quotients::without_fixed(path, goal);
    let Some((cursor, factor)) = goal
        .coefficients()
        .first()
        .filter(|_| !path.bits.products.is_empty())
    else {
        return false;
    };
    // The cursor of an inner loop is no product, but its row bounds it.
    let at_limit = |(_, fact): (_, &Fact)| match fact {
        Fact::Ge(limit)
            if limit.coefficient(*cursor).signum() == factor.signum()
                && has_product(path, limit) =>
        {
            Some(
                goal.scale(&limit.coefficient(*cursor).abs())
                    .add_scaled(&-factor.abs(), limit),
            )
        }
        _ => None,
    };
    let stronger = Vec::from_iter(
        path.state
            .known
            .iter()
            .rev()
            .filter_map(at_limit)
            .take(MOST_LIMITS),
    );
    [&goal]
        .into_iter()
        .chain(&stronger)
        .any(|goal| scale_rows(path, goal))
}

fn scale_rows(path: &mut Path, goal: &Term) -> bool {
    let (mut used, mut reach) = (Vec::new(), goal.clone());
    for (x, y, z) in products::products(path) {
        let result = own_variable(&z, [&x, &y]).map(Term::var);
        if result.is_some_and(|it| products::share_a_variable(&it, &reach))
            && used.len() < 2 * MOST_ROWS
            && !used.contains(&(x.clone(), y.clone(), z.clone()))
        {
            // The first row may itself be given by an earlier product.
            reach = Term::new(
                Int::ZERO,
                reach.vars().chain(z.vars()).map(|it| (it, Int::ONE)),
            );
            used.push((x, y, z));
        }
    }
    let strides = used.iter().map(|(x, ..)| x).enumerate();
    let mut strides = strides.filter(|(index, x)| used[..*index].iter().all(|it| it.0 != **x));
    strides.any(|(_, x)| {
        let mut trial = path.clone();
        let mut alike: Vec<Scaled> = Vec::new();
        for (factor, y, z) in &used {
            let product = match factor {
                _ if factor == x => z.clone(),
                _ if products::is_like(x, factor) => products::times(&mut trial, x, y),
                _ if trial.holds(&equal(x, factor)) => z.clone(),
                _ => continue,
            };
            alike.push((y.clone(), product));
        }
        let weights = rows_in(goal, x, &alike);
        tracing::trace!(%goal, %x, ?alike, ?weights, "rows");
        let is_proved = weights
            .and_then(|it| scale(&mut trial, x, &alike, &it))
            .is_some()
            && trial.holds(&Fact::Ge(goal.clone()));
        if is_proved {
            *path = trial;
        }
        is_proved
    })
}

/// Whether a term has the variable of some product.
pub fn has_product(path: &Path, term: &Term) -> bool {
    let mut own = (path.bits.products.iter()).filter_map(|it| own_variable(&it.z, [&it.x, &it.y]));
    own.any(|var| !term.coefficient(var).is_zero())
}

/// The newest variable of a product that is in none of these factors.
fn own_variable<'t>(z: &Term, factors: impl IntoIterator<Item = &'t Term> + Clone) -> Option<Var> {
    let is_own = |var: &Var| (factors.clone().into_iter()).all(|it| it.coefficient(*var).is_zero());
    z.vars().filter(is_own).max()
}

/// How often each product stands in a goal, up to a positive factor.
fn rows_in(goal: &Term, x: &Term, alike: &[Scaled]) -> Option<Vec<Int>> {
    let factors = alike.iter().map(|(y, _)| y).chain([x]);
    let (mut rest, mut weights) = (goal.clone(), Vec::<Int>::new());
    for (_, z) in alike {
        let Some(var) = own_variable(z, factors.clone()) else {
            weights.push(Int::ZERO);
            continue;
        };
        let unit = z.coefficient(var);
        let times = rest.coefficient(var) * unit.signum();
        rest = rest.scale(&unit.abs()).add_scaled(&-&times, z);
        weights.iter_mut().for_each(|it| *it = &*it * unit.abs());
        weights.push(times);
    }
    let common = weights.iter().fold(Int::ZERO, |common, it| common.gcd(it));
    (!common.is_zero()).then(|| weights.iter().map(|it| it / &common).collect())
}

/// How often each product stands in a goal that the equations spell by the products and `x` alone.
fn weights(path: &Path, goal: &Term, x: &Term, alike: &[Scaled]) -> Option<Vec<Int>> {
    let first = path.state.next_var;
    let name = |index: usize| first.advance(index as u32);
    let named = alike.iter().map(|(_, z)| z).chain([x]).enumerate();
    let known = (path.state.known.iter().rev()).filter_map(|(_, fact)| match fact {
        Fact::Eq(term) => Some(term.clone()),
        _ => None,
    });
    let mut equations = Vec::from_iter(known.take(MOST_EQUATIONS));
    equations.extend(named.map(|(index, term)| term - Term::var(name(index))));
    let mut goal = goal.clone();
    while let Some(equation) = equations.pop() {
        let is_own = |(var, _): &&(Var, Int)| *var < first;
        let Some((var, factor)) = equation.coefficients().iter().find(is_own) else {
            continue;
        };
        for other in equations.iter_mut().chain([&mut goal]) {
            let times = other.coefficient(*var) * factor.signum();
            if !times.is_zero() {
                *other = other.scale(&factor.abs()).add_scaled(&-times, &equation);
            }
        }
    }
    let weights = Vec::from_iter((0..alike.len()).map(|index| goal.coefficient(name(index))));
    let common = weights.iter().fold(Int::ZERO, |common, it| common.gcd(it));
    (!common.is_zero()).then(|| weights.iter().map(|it| it / &common).collect())
}

/// Bounds a weighted sum of the products from below, by the least sum of their other factors.
fn scale(path: &mut Path, x: &Term, alike: &[Scaled], weights: &[Int]) -> Option<()> {
    let (mut sum, mut times) = (alike[0].clone(), weights[0].clone());
    let zero = Int::ZERO;
    let nothing = (alike.len() == 1 && !times.is_one()).then_some((&alike[0], &zero));
    for ((y, z), weight) in alike.iter().zip(weights).skip(1).chain(nothing) {
        let next = (&sum.0 * &times + y * weight, &sum.1 * &times + z * weight);
        let (y, z, weight) = (y.clone(), z.clone(), weight.clone());
        let law = Law::Distribute(x.clone(), sum.0, sum.1, y, z, times, weight, Int::ZERO);
        path.law(law).then_some(())?;
        (sum, times) = (next, Int::ONE);
    }
    let (low, least) = (
        path.range(&sum.0).low?,
        products::factor_range(path, x).low?,
    );
    let mut raised = (1..=MOST_ROUNDING).rev().map(|more| &low + more);
    let low = (raised.find(|it| path.law(Law::Have(Fact::Ge(&sum.0 - it))))).unwrap_or(low);
    products::plane(path, x, &sum.0, &sum.1, (&least, true), (&low, true));
    Some(())
}
