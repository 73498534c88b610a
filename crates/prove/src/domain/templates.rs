//! The sums whose upper bounds a join looks for.
//!
//! With x and y for values that vary, and u for a landmark that does not (a size, an end, a limit),
//! they are x, x ± y, x − u and x + y − u, and their negations. To those come the sums that any of
//! the paths has a fact about.

use std::collections::BTreeSet;

use crashproof_logic::{Fact, Int, Resource, Slot, Term, Var};
use crashproof_spec::shapes::Role;
use crashproof_symex::state::{Aspect, Heuristic, Location, Path};

use super::affine::{Affine, Scope, inherited};
use super::store::{Store, find_cell};

/// Templates grow with the square of the values, so only so many take part in relations.
const MOST_RELATED: usize = 12;
const MOST_EXPANDED: usize = 4;
/// An escape such as `\u0000` or `&quot;` has six bytes.
const LARGEST_EXPANSION: i128 = 6;
const MOST_LANDMARKS: usize = 16;
const LONGEST_LEARNT: usize = 4;
/// The same for a sum without factors.
const LONGEST_PLAIN: usize = 7;
const MOST_CONSTANTS: usize = 2;
const LAST_TESTS: usize = 6;
const LARGEST_FACTOR: i128 = 64;
/// A size that a format spells in several bytes is a sum of its first byte and a multiple of this.
const LARGEST_RADIX: i128 = 256;

/// A term without its constant and its common factor: what a bound is about.
pub fn direction(term: &Term) -> Option<Term> {
    if term.as_constant().is_some() {
        return None;
    }
    term.with_offset(0).divide(&term.gcd())
}

/// The bound on a term's direction under which `term <= limit`.
pub fn bound_of_direction(term: &Term, limit: i128) -> Int {
    (Int::new(limit) - term.offset()).div_floor(&term.gcd())
}

/// The terms that are not constant, without their constants, each once and in the given order.
pub fn distinct(terms: impl IntoIterator<Item = Term>) -> Vec<Term> {
    let mut seen = BTreeSet::new();
    let sums = terms.into_iter().map(|term| term.with_offset(0));
    sums.filter(|sum| !sum.is_zero() && seen.insert(sum.clone()))
        .collect()
}

/// Whether a sum may be more than an accident of the ranges of its variables.
fn is_simple(scope: &Scope, term: &Term) -> bool {
    let (longest, largest) = match scope.context.precision.formats {
        true => (LONGEST_LEARNT + 1, LARGEST_RADIX),
        false => (LONGEST_LEARNT, LARGEST_FACTOR),
    };
    let factors = term.coefficients();
    let is_plain = factors.len() <= LONGEST_PLAIN && factors.iter().all(|(_, f)| f.is_unit());
    is_plain || factors.len() <= longest && factors.iter().all(|(_, f)| f.abs() <= largest)
}

fn ordered_pairs(terms: &[Term]) -> impl Iterator<Item = (&Term, &Term)> {
    (terms.iter()).flat_map(move |a| terms.iter().map(move |b| (a, b)))
}

/// The numerator and the denominator of `room / size`, if the room was computed so and both are small.
fn rate(scope: &Scope, room: &Term, size: &Term) -> Option<(Int, Int)> {
    let unit = direction(room)?;
    let mut quotients = scope.bits.quotients.iter();
    let (whole, divisor) = match quotients.find(|it| unit.as_var() == Some(it.2)) {
        Some((dividend, divisor, _)) if direction(size)? != unit => {
            (dividend * &room.gcd(), divisor.clone())
        }
        _ if room.gcd() > size.gcd() => (room.clone(), Int::ONE),
        _ => return None,
    };
    let (above, below) = (whole.gcd(), size.gcd() * divisor);
    let is_small = above <= &below * LARGEST_EXPANSION && below <= &above * LARGEST_EXPANSION;
    (is_small && direction(&whole) == direction(size)).then_some((above, below))
}

#[derive(Default)]
pub struct Templates {
    seen: BTreeSet<Term>,
    pub directions: Vec<Term>,
}

impl Templates {
    fn add(&mut self, term: &Term) {
        if let Some(direction) = direction(term)
            && self.seen.insert(direction.clone())
        {
            self.directions.push(direction);
        }
    }

    pub fn add_both(&mut self, term: &Term) {
        self.add(term);
        self.add(&-term);
    }

    /// The templates not yet taken.
    pub fn take(&mut self) -> Vec<Term> {
        std::mem::take(&mut self.directions)
    }

    /// Inherited values about which every path has learnt something.
    pub fn add_inherited(&mut self, scope: &Scope, stores: &[Store], landmarks: &[Term]) {
        let base = scope.state.next_var;
        let learnt = |store: &Store| {
            let facts = store.path.state.known.since(scope.state.known.next_fact());
            let bounds = facts.filter(|(_, fact)| fact.opposite().is_some());
            let sums = bounds.map(|(_, fact)| inherited(&fact.terms()[0], base));
            distinct(sums.filter(|sum| direction(sum).is_some_and(|d| is_simple(scope, &d))))
        };
        let each: Vec<Vec<Term>> = stores.iter().map(learnt).collect();
        let is_touched = |term: &Term| {
            let shares = |fact: &Term| term.vars().any(|var| !fact.coefficient(var).is_zero());
            each.iter().all(|facts| facts.iter().any(shares))
        };
        for term in landmarks.iter().chain(each.iter().flatten()) {
            if is_touched(term) {
                self.add_both(term);
            }
        }
    }

    /// Where one limit is a multiple or a fraction of another, as the room for an output may be of the
    /// input's size, so may the cursors towards them be.
    pub fn add_expansions(&mut self, scope: &Scope, values: &[Term], limits: &[Term]) {
        let values = &values[..values.len().min(MOST_EXPANDED)];
        for (room, size) in ordered_pairs(limits) {
            if let Some((above, below)) = rate(scope, room, size) {
                for (x, y) in ordered_pairs(values).filter(|(x, y)| x != y) {
                    let excess = x * &below - y * &above;
                    self.add(&excess);
                    // A decoder counts the input that has given no output yet.
                    for pending in values
                        .iter()
                        .filter(|it| above < below && ![x, y].contains(it))
                    {
                        self.add(&(&excess + pending * &above));
                    }
                }
            }
        }
    }

    /// The facts that a path has learnt of the values that it brings, told of the parameters.
    pub fn add_learnt(&mut self, scope: &Scope, path: &Path, arguments: &[Term]) {
        let (base, unused) = (scope.state.next_var, path.state.next_var);
        let learnt = path.state.known.since(scope.state.known.next_fact());
        let mut facts: Vec<Term> = learnt
            .filter_map(|(_, fact)| match fact {
                Fact::Ge(term) if term.coefficients().len() > 1 => Some(term.clone()),
                _ => None,
            })
            .collect();
        let count = u32::try_from(arguments.len()).expect("there are few locations");
        let names = unused.fresh_terms(count);
        let mut equations: Vec<Term> = arguments.iter().zip(&names).map(|(a, n)| a - n).collect();
        while let Some(equation) = equations.pop() {
            let own = equation
                .coefficients()
                .iter()
                .filter(|(var, _)| (base..unused).contains(var));
            let Some((var, factor)) = own.max_by_key(|(var, factor)| (factor.is_unit(), *var))
            else {
                continue;
            };
            for term in facts.iter_mut().chain(&mut equations) {
                let times = term.coefficient(*var) * factor.signum();
                if !times.is_zero() {
                    *term = term.scale(&factor.abs()).add_scaled(&-times, &equation);
                }
            }
        }
        let renamed = |var: Var| Some(Term::var(base.advance(var.0.checked_sub(unused.0)?)));
        let told = facts.iter().rev().filter(|fact| {
            !fact.scoped(unused) && !fact.vars().any(|var| (base..unused).contains(&var))
        });
        let templates = told.filter_map(|fact| direction(&-fact.replace(renamed)));
        // The constant in a path's last test may be a parameter, such as the length of an opcode.
        let parameters = base.fresh_terms(count).into_iter().zip(arguments);
        let constants = parameters.filter(|(_, value)| value.as_constant().is_some());
        let constants = Vec::from_iter(
            constants
                .map(|(parameter, _)| parameter)
                .take(MOST_CONSTANTS),
        );
        for (index, template) in templates.filter(|it| is_simple(scope, it)).enumerate() {
            self.add(&template);
            for parameter in constants.iter().filter(|_| index < LAST_TESTS) {
                self.add(&(&template + parameter));
            }
        }
    }

    /// How far one cell has moved since the scope, against how far another has. A count of blocks
    /// cannot overflow if each has cost some input.
    pub fn add_progress(&mut self, scope: &Scope, affine: &Affine, counts: impl Fn(&Term) -> bool) {
        let moved = |((location, anchor), value): (&(Location, Option<Slot>), Term)| {
            let (Location::Cell(cell), None) = (location, anchor) else {
                return None;
            };
            let is_counter =
                cell.size >= 4 && cell.offset.as_constant().is_some() && counts(&value);
            Some(value - find_cell(scope, cell).filter(|_| is_counter)?.number)
        };
        let mut moves = distinct(
            affine
                .varying
                .iter()
                .zip(affine.offsets())
                .filter_map(moved),
        );
        moves.truncate(MOST_RELATED);
        for (index, one) in moves.iter().enumerate() {
            moves[..index]
                .iter()
                .for_each(|other| self.add_both(&(one - other)));
        }
    }

    /// The end of each run against whatever may count its elements.
    pub fn add_counts(&mut self, affine: &Affine, counts: impl Fn(&Term) -> bool) {
        let values = || affine.varying.iter().zip(affine.offsets());
        for (run, array) in &affine.runs {
            let end = values().find(|it| it.0.0 == Location::Elements(*run, Aspect::End));
            let numbers = values().filter(|((at, anchor), _)| at.is_variable() && anchor.is_none());
            for (_, count) in numbers.filter(|it| counts(&it.1)) {
                end.iter()
                    .for_each(|it| self.add(&(&count * &array.stride() - &it.1)));
            }
        }
    }

    /// Each field of an element and each sum of two, as a start and a length have one, below each limit.
    pub fn add_limits(&mut self, fields: &[Term], limits: &[Term]) {
        let pairs = || ordered_pairs(fields).filter(|(x, y)| x != y);
        pairs().for_each(|(x, y)| self.add(&(x - y)));
        for sum in pairs().map(|(x, y)| x + y).chain(fields.iter().cloned()) {
            self.add(&sum);
            limits.iter().for_each(|limit| self.add(&(&sum - limit)));
        }
    }

    pub fn add_relations(&mut self, values: &[Term], landmarks: &[Term], with_sums: bool) {
        let mut values = distinct(values.iter().cloned());
        values.truncate(MOST_RELATED);
        let landmarks = &landmarks[..landmarks.len().min(MOST_LANDMARKS)];
        let pairs = || (0..values.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        for x in &values {
            landmarks.iter().for_each(|u| self.add_both(&(x - u)));
        }
        for (i, j) in pairs() {
            self.add_both(&(&values[i] - &values[j]));
            self.add_both(&(&values[i] + &values[j]));
        }
        for (i, j) in pairs().filter(|_| with_sums) {
            let sum = &values[i] + &values[j];
            landmarks.iter().for_each(|u| self.add(&(&sum - u)));
        }
    }
}

/// The varying values that may take part in relations. Single bytes are mostly data, so they come last.
pub fn related_values(affine: &Affine) -> Vec<Term> {
    let mut values = Vec::from_iter(affine.varying.iter().zip(affine.offsets()));
    values.retain(|((location, _), _)| !matches!(location, Location::Field(..)));
    values.sort_by_key(|((location, _), _)| matches!(location, Location::Cell(it) if it.size == 1));
    values.into_iter().map(|(_, value)| value).collect()
}

/// The inherited values with which the varying ones may be related, the likeliest first.
pub fn find_landmarks(
    scope: &Scope,
    affine: &Affine,
    stores: &[Store],
    limits: &[Term],
) -> Vec<Term> {
    let base = scope.state.next_var;
    // What no path has learnt anything about is related only through the values that the
    // locations had before.
    let first = scope.state.known.next_fact();
    let learnt = stores.iter().flat_map(|s| s.path.state.known.since(first));
    let touched: BTreeSet<Var> = learnt
        .flat_map(|(_, fact)| fact.terms())
        .flat_map(Term::vars)
        .collect();
    let is_walked = |object: Option<Slot>| {
        object.is_some() && affine.varying.iter().any(|(_, other)| *other == object)
    };
    let held = (affine.fixed.iter())
        .filter(|(location, value)| match location {
            Location::Start(_) => false,
            Location::String(..) => true,
            Location::Stop(slot) if is_walked(Some(*slot)) => true,
            _ if is_walked(value.anchor) => value.offset.vars().any(|v| touched.contains(&v)),
            _ => value.offset.vars().all(|var| touched.contains(&var)),
        })
        .map(|(_, value)| value.offset.clone());
    let points = stores.iter().filter_map(|s| affine.point(scope, s));
    let earlier = distinct(points.flatten().map(|term| inherited(&term, base)));
    // A cursor that lies some distance behind another moves nearer to it as the paths learn of that distance.
    let is_origin = |offset: &Term| {
        earlier.iter().any(|term| {
            let distance = term - offset.with_offset(0);
            distance.coefficients().len() + offset.coefficients().len() == term.coefficients().len()
                && distance.vars().any(|var| touched.contains(&var))
        })
    };
    let origins = (affine.fixed.iter())
        .filter(|(_, value)| is_walked(value.anchor) && is_origin(&value.offset))
        .map(|(_, value)| value.offset.clone());
    // Once a structure is unfolded, no location holds its measure.
    let measures = scope
        .state
        .memory
        .iter()
        .filter_map(|(_, resource)| match resource {
            Resource::Predicate(id, arguments) if Role::of(*id).is_some() => {
                arguments.last().cloned()
            }
            _ => None,
        });
    let measures = measures.filter(|it| it.vars().all(|var| touched.contains(&var)));
    distinct(
        limits
            .iter()
            .cloned()
            .chain(held)
            .chain(earlier.iter().cloned())
            .chain(measures)
            .chain(origins),
    )
}

/// The inherited sums to which every path has given a value, as the cases of a stored table do to
/// its index. The entry may depend on that, though no location holds it any more.
pub fn find_selectors(scope: &Scope, stores: &[Store]) -> Vec<Term> {
    if !scope.refines(Heuristic::StoredTables) {
        return Vec::new();
    }
    let settled = |store: &Store| {
        let learnt = store.path.state.known.since(scope.state.known.next_fact());
        distinct(learnt.filter_map(|(_, fact)| match fact {
            Fact::Eq(term) if term.scoped(scope.state.next_var) => Some(term.clone()),
            _ => None,
        }))
    };
    let common = stores.iter().map(settled).reduce(|mut all, own| {
        all.retain(|sum| own.contains(sum));
        all
    });
    common.unwrap_or_default()
}
