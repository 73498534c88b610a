//! Chooses which bounds an invariant states.
//!
//! Most templates have some bound, and nearly all of those are accidents. Each stated fact slows
//! every later query and must be proved at every jump, so one is kept only if it cuts off a good
//! part of what the facts before it allow.

use crashproof_arith::{Bound, Solver};
use crashproof_binary::LOWEST_ADDRESS;
use crashproof_logic::{Fact, Int, Term, Var, between};

use super::renaming::Renaming;

/// A bound with more bits says nothing about a word.
const VALUE_BITS: u32 = 64;
/// Values that are related at all differ by less than an object's size or place.
const RELATION_BITS: u32 = 25;
const ROUNDED_BITS: u32 = 48;
const FINENESS: i128 = 1 << 16;
/// More than any size of an input.
const STEEPNESS: i128 = 1 << 27;
/// A value with bounds this far apart is just a word.
const WORD_BITS: u32 = 62;
/// And an aligned one that may be so large is a pointer that may be null.
const POINTER_BITS: u32 = 56;

/// Keeps the highest address of a block from creeping as its size does. A power of two stays, since
/// it may be the magnitude of the least `long`.
pub fn rounded(bound: Int) -> Int {
    match bound.bit_length() {
        bits @ ROUNDED_BITS.. if bound > Int::pow2(bits - 1) => Int::pow2(bits) - 1,
        _ => bound,
    }
}

fn is_difference(term: &Term) -> bool {
    matches!(term.coefficients(), [(_, a), (_, b)] if a.is_negative() != b.is_negative())
}

/// The facts of an invariant for another scope. A bound on one value that only followed from the
/// relations and the old scope would not last, so it is worked out anew.
pub fn carried_over(
    facts: &[Fact],
    (old, new): (&Solver, &Solver),
    renaming: &Renaming,
) -> Vec<Fact> {
    let is_single = |fact: &&Fact| matches!(fact, Fact::Ge(term) if term.coefficients().len() == 1);
    let (singles, relations): (Vec<&Fact>, Vec<&Fact>) = facts.iter().partition(is_single);
    let (mut old, mut new, mut kept) = (old.clone(), new.clone(), Vec::new());
    let mut keep = |fact: &Fact, old: &mut Solver, new: &mut Solver| {
        old.assume(old.next_fact(), fact);
        if let Some(fact) = renaming.fact(fact) {
            new.assume(new.next_fact(), &fact);
            kept.push(fact);
        }
    };
    relations
        .iter()
        .for_each(|fact| keep(fact, &mut old, &mut new));
    let mut implied = Vec::new();
    for fact in singles {
        let term = &fact.terms()[0];
        match old.minimum(term) {
            Bound::Finite(least) if !least.is_negative() => implied.extend(renaming.term(term)),
            _ => keep(fact, &mut old, &mut new),
        }
    }
    let anew = implied
        .into_iter()
        .filter_map(|term| match new.minimum(&term) {
            Bound::Finite(least) => Some(Fact::Ge(term - least)),
            _ => None,
        });
    anew.chain(kept).collect()
}

#[derive(Clone)]
pub struct Bounds {
    solver: Solver,
    pub facts: Vec<Fact>,
    /// Is 0 or 1. Adding it to a term keeps the solver from rounding that term's bound.
    dust: Term,
    /// Whether it is worth stating that an order is strict. The entry of a contract never regains that.
    pub keeps_strict: bool,
}

impl Bounds {
    /// `unused` is a variable that neither the scope nor the invariant has.
    pub fn new(inherited: &Solver, unused: Var) -> Self {
        let mut bounds = Self {
            solver: inherited.clone(),
            facts: Vec::new(),
            dust: Term::var(unused),
            keeps_strict: false,
        };
        between(0, &bounds.dust, 1)
            .into_iter()
            .for_each(|fact| bounds.add(fact));
        bounds.facts.clear();
        bounds
    }

    pub fn add(&mut self, fact: Fact) {
        self.suppose(fact.clone());
        self.facts.push(fact);
    }

    /// Knows a fact, but does not state it.
    pub fn suppose(&mut self, fact: Fact) {
        self.solver.assume(self.solver.next_fact(), &fact);
    }

    pub fn range(&self, term: &Term) -> Option<(i128, i128)> {
        let (low, high) = self.solver.interval(term);
        Some((low?.to_i128()?, high?.to_i128()?))
    }

    pub fn may_be_zero(&self, term: &Term) -> bool {
        self.solver.prove(&Fact::Ne(term.clone())).is_none()
    }

    /// Finds bounds for the inherited variables in these terms that have none of their own.
    pub fn measure(&mut self, terms: &[Term]) {
        for var in terms.iter().flat_map(Term::vars) {
            for direction in [Term::var(var), -Term::var(var)] {
                if self.solver.interval(&direction).1.is_none()
                    && let Bound::Finite(bound) = self.solver.maximum(&direction)
                {
                    let fact = Fact::Ge(-direction + bound);
                    self.solver.assume(self.solver.next_fact(), &fact);
                }
            }
        }
    }

    /// Bounds templates that each stand for one value.
    pub fn add_values(
        &mut self,
        templates: Vec<Term>,
        bound: &mut impl FnMut(&Term, &Int) -> Option<Int>,
    ) {
        for direction in templates {
            let known = self.solver.interval(&direction).1;
            let useful = known.map_or(Int::pow2(VALUE_BITS), |known| known - 1);
            if let Some(bound) = bound(&direction, &useful) {
                self.add_unless_implied(&direction, bound);
            }
        }
    }

    /// Bounds templates that relate values.
    pub fn add_relations(
        &mut self,
        templates: Vec<Term>,
        prunes: bool,
        bound: &mut impl FnMut(&Term, &Int) -> Option<Int>,
    ) {
        let widest = Int::pow2(RELATION_BITS);
        for direction in templates {
            let gain = if prunes {
                self.least_gain(&direction)
            } else {
                Int::ONE
            };
            let known = self.solver.interval(&direction).1;
            let useful = known.map_or(widest.clone(), |known| {
                // That one value is at most another is seldom an accident.
                let is_order = known.is_positive() && is_difference(&direction);
                let least = if is_order {
                    Int::ZERO
                } else if self.keeps_strict && known.is_zero() && is_difference(&direction) {
                    -Int::ONE
                } else {
                    &known - &gain
                };
                (known - &gain).max(least).min(widest.clone())
            });
            if let Some(bound) = bound(&direction, &useful).filter(|bound| *bound <= useful) {
                self.add_unless_implied(&direction, bound);
            }
        }
    }

    /// Finds the stated orders `x <= y` that are strict unless `y` is least, as an index is below a
    /// size unless both are zero. A line that is a little less steep says so of whole numbers.
    pub fn add_strict_orders(&mut self, bound: &mut impl FnMut(&Term, &Int) -> Option<Int>) {
        for fact in self.facts.clone() {
            let Fact::Ge(slack) = fact else { continue };
            let y = match slack.coefficients() {
                [(a, one), (b, other)] if one.is_unit() && (one + other).is_zero() => {
                    Term::var(if one.is_one() { *a } else { *b })
                }
                _ => continue,
            };
            let Some(least) = self.solver.interval(&y).0 else {
                continue;
            };
            let excess = y - least - slack * STEEPNESS;
            let (direction, most) = (excess.with_offset(0), -excess.offset());
            if bound(&direction, &most).is_some_and(|bound| bound <= most) {
                self.add_unless_implied(&direction, most);
            }
        }
    }

    /// A quarter of the room that a template's narrowest variable has.
    fn least_gain(&self, direction: &Term) -> Int {
        let widths = direction.coefficients().iter().filter_map(|(var, factor)| {
            let (low, high) = self.solver.interval(&Term::var(*var));
            Some((high? - low?) * factor.abs())
        });
        widths
            .min()
            .map_or(Int::ONE, |width| (width >> 2).max(Int::ONE))
    }

    /// A bound that follows only by rounding is stated, since later queries would not find it.
    fn add_unless_implied(&mut self, direction: &Term, bound: Int) {
        let excess = (direction - &bound) * FINENESS + &self.dust;
        if !matches!(self.solver.maximum(&excess), Bound::Finite(known) if known <= 1) {
            self.add(Fact::Ge(-direction + bound));
        }
    }

    /// Whether a term is worth relating to others: it has a bound, and is no address.
    pub fn is_quantity(&self, term: &Term) -> bool {
        let is_address = |var| {
            let (low, _) = self.solver.interval(&Term::var(var));
            low.is_some_and(|low| low >= i128::from(LOWEST_ADDRESS / 16))
        };
        let (low, high) = self.solver.interval(term);
        let is_pointer = term.divisible(16)
            && high
                .as_ref()
                .is_some_and(|it| it.bit_length() >= POINTER_BITS);
        (low.is_some() || high.is_some())
            && !self.is_word(term)
            && !is_pointer
            && !term.vars().any(is_address)
    }

    pub fn is_word(&self, term: &Term) -> bool {
        let (low, high) = self.solver.interval(term);
        (low.zip(high)).is_some_and(|(low, high)| (high - low).bit_length() > WORD_BITS)
    }

    /// Whether a value may be any word of 32 or 64 bits, where not being zero is no bound.
    pub fn straddles_zero(&self, term: &Term) -> bool {
        let (low, high) = self.solver.interval(term);
        let is_lowest = |end: &Int| matches!(end.bit_length(), 17..=32 | 62..);
        term.coefficients().len() == 1
            && term.offset().is_zero()
            && low.is_some_and(|low| low < 0 && is_lowest(&low))
            && high.is_some_and(|high| high > 0)
    }
}
