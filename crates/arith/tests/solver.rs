//! Holds the solver against brute force, and its proofs against a checker written for this test.

use crashproof_arith::{Bound, Solver};
use crashproof_logic::{Fact, FactId, Int, Refutation, Term, Var};
use proptest::prelude::*;
use proptest::sample::Index;

fn combine(facts: &[Fact], combination: &[(FactId, Int)]) -> Term {
    let multiple = |(id, factor): &(FactId, Int)| match &facts[id.0 as usize - 1] {
        Fact::Eq(term) => term * factor,
        Fact::Ge(term) if !factor.is_negative() => term * factor,
        other => panic!("{factor} times {other:?}"),
    };
    combination.iter().map(multiple).sum()
}

fn check(facts: &[Fact], refutation: &Refutation) {
    let under = |term: Term, rest| check(&[facts, &[Fact::Ge(term)]].concat(), rest);
    match refutation {
        Refutation::Farkas(combination) => {
            let sum = combine(facts, combination);
            assert!(
                sum.as_constant().is_some_and(Int::is_negative),
                "{sum} is not absurd"
            );
        }
        Refutation::Cut(combination, divisor, rest) => {
            assert!(divisor.is_positive());
            under(combine(facts, combination).divide(divisor).unwrap(), rest);
        }
        Refutation::Split(term, above, below) => {
            under(term.clone(), above);
            under(-term - 1, below);
        }
        Refutation::Apart(id, above, below) => {
            let Fact::Ne(term) = &facts[id.0 as usize - 1] else {
                panic!("{id} is no disequality")
            };
            under(term - 1, above);
            under(-term - 1, below);
        }
    }
}

/// A solver whose every proof is checked.
#[derive(Clone, Default)]
struct Path {
    solver: Solver,
    facts: Vec<Fact>,
}

impl Path {
    fn of(facts: impl IntoIterator<Item = Fact>) -> Path {
        let mut path = Path::default();
        facts.into_iter().for_each(|fact| path.assume(fact));
        path
    }

    fn assume(&mut self, fact: Fact) {
        self.solver.assume(self.solver.next_fact(), &fact);
        self.facts.push(fact);
    }

    fn proves(&self, goal: Fact) -> bool {
        let facts = [&self.facts[..], &[goal.opposite().unwrap()]].concat();
        self.solver
            .prove(&goal)
            .inspect(|proof| check(&facts, proof))
            .is_some()
    }

    fn is_refuted(&self) -> bool {
        self.solver
            .refute()
            .inspect(|proof| check(&self.facts, proof))
            .is_some()
    }

    /// Checks that all bounds that the solver reports for a term can be proved.
    fn proves_bounds_of(&self, term: &Term) {
        let (low, high) = self.solver.interval(term);
        assert!(low.is_none_or(|low| self.proves(Fact::Ge(term - low))));
        assert!(high.is_none_or(|high| self.proves(Fact::Ge(-term + high))));
        match self.solver.minimum(term) {
            Bound::Infeasible => assert!(self.is_refuted()),
            Bound::Finite(least) => assert!(self.proves(Fact::Ge(term - least))),
            Bound::Unbounded => assert_eq!(self.solver.interval(term).0, None),
        }
    }
}

fn vars<const N: usize>() -> [Term; N] {
    std::array::from_fn(|index| Term::var(Var(index as u32 + 1)))
}

fn between(low: i128, term: Term, high: i128) -> [Fact; 2] {
    [Fact::Ge(&term - low), Fact::Ge(-term + high)]
}

#[test]
fn strides_round_bounds_in_either_order() {
    let [x, a, b] = vars();
    let facts = [Fact::Eq(&x - &a * 16), Fact::Ge(&b * 16 - &x - 1)];
    for path in [Path::of(facts.clone()), Path::of(facts.into_iter().rev())] {
        assert!(path.proves(Fact::Ge(&b * 16 - &x - 16)));
        assert!(!path.proves(Fact::Ge(&b * 16 - &x - 17)));
        assert!(path.proves(Fact::Ne(&x - 8)));
        assert_eq!(
            path.solver.minimum(&(&b * 16 - &x)),
            Bound::Finite(16.into())
        );
    }
}

#[test]
fn a_small_number_does_not_wrap() {
    let [t, k, n] = vars();
    for bits in [32, 64] {
        let wrapped = &t - &k * (1 << bits);
        let facts = [
            between(0, wrapped.clone(), (1 << bits) - 1),
            between(0, n.clone(), 99),
        ];
        let mut path = Path::of(facts.concat());
        assert!(!path.proves(Fact::Eq(k.clone())));
        path.assume(Fact::Ge(t.clone()));
        path.assume(Fact::Ge(&n - &t));
        assert!(path.proves(Fact::Eq(k.clone())));
        assert!(path.proves(Fact::Ge(&n - &wrapped)));
    }
}

#[test]
fn a_disequality_sharpens_an_implied_bound() {
    let [i, m, n] = vars();
    let facts = [Fact::Ge(&m - &i), Fact::Ge(&n - &m), Fact::Ne(&i - &n)];
    assert_eq!(
        Path::of(facts.clone()).solver.minimum(&(&n - &i)),
        Bound::Finite(Int::ONE)
    );
    assert!(Path::of(facts.into_iter().rev()).proves(Fact::Ge(&n - &i - 1)));
}

#[test]
fn quotients_of_equal_numbers_are_equal() {
    let [x, p, q] = vars();
    let path = Path::of([between(0, &x - &p * 8, 7), between(0, &x - &q * 8, 7)].concat());
    assert!(path.proves(Fact::Eq(p - q)));
}

#[test]
fn other_facts_take_up_a_number() {
    let [x] = vars();
    assert!(Path::of([Fact::Ge(&x - 1), Fact::Never(vec![], 0, vec![])]).proves(Fact::Ge(x)));
}

const BOX: i128 = 3;

fn term(vars: u32, factors: &'static [i128]) -> impl Strategy<Value = Term> + Clone {
    let number = prop::sample::select(factors);
    let part = (1..=vars, number.clone()).prop_map(|(var, k)| (Var(var), Int::from(k)));
    (number, -4i128..9, prop::collection::vec(part, 0..4))
        .prop_map(|(large, small, parts)| Term::new(large + small, parts))
}

fn fact(term: impl Strategy<Value = Term>) -> impl Strategy<Value = Fact> {
    (0..8, term).prop_map(|(kind, term)| match kind {
        0 => Fact::Eq(term),
        1 | 2 => Fact::Ne(term),
        _ => Fact::Ge(term),
    })
}

fn value(term: &Term, point: &[i128; 3]) -> Int {
    term.evaluate(|var| point[var.0 as usize - 1].into())
}

fn holds(fact: &Fact, point: &[i128; 3]) -> bool {
    match fact {
        Fact::Ge(term) => value(term, point) >= 0,
        Fact::Eq(term) => value(term, point) == 0,
        Fact::Ne(term) => value(term, point) != 0,
        _ => unreachable!(),
    }
}

const SMALL: &[i128] = &[-4, -3, -2, -1, -1, 1, 1, 2, 3, 4];
const UNITS: &[i128] = &[-1, 1];
const LARGE: &[i128] = &[
    -(1 << 64),
    -(1 << 32),
    -16,
    -1,
    -1,
    1,
    1,
    3,
    255,
    1 << 32,
    1 << 64,
];

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1500))]

    #[test]
    fn agrees_with_brute_force(
        rounds in prop::collection::vec((fact(term(3, SMALL)), fact(term(3, SMALL))), 1..7),
        objective in term(3, SMALL),
    ) {
        let mut path = Path::of(vars::<3>().into_iter().flat_map(|x| between(-BOX, x, BOX)));
        let range = || -BOX..=BOX;
        let mut points: Vec<_> = range()
            .flat_map(|x| range().flat_map(move |y| range().map(move |z| [x, y, z])))
            .collect();
        for (fact, goal) in rounds {
            points.retain(|point| holds(&fact, point));
            path.assume(fact);
            path.proves_bounds_of(&objective);
            prop_assert!(!path.is_refuted() || points.is_empty());
            prop_assert!(!path.proves(goal.clone()) || points.iter().all(|p| holds(&goal, p)));
            if let Some(least) = points.iter().map(|point| value(&objective, point)).min() {
                let found = path.solver.minimum(&objective);
                prop_assert!(matches!(found, Bound::Finite(bound) if bound <= least));
            }
        }
    }

    #[test]
    fn finds_every_sum_of_facts(
        facts in prop::collection::vec((term(8, LARGE), 0i128..3), 1..14),
    ) {
        let path = Path::of(facts.iter().map(|(term, _)| Fact::Ge(term.clone())));
        let sum: Term = facts.iter().map(|(term, k)| term * *k).sum();
        prop_assert!(path.proves(Fact::Ge(sum)));
    }

    #[test]
    fn forks_keep_their_own_facts(
        rounds in prop::collection::vec(
            (any::<Index>(), fact(term(7, LARGE)), fact(term(7, UNITS)), term(7, LARGE)),
            1..20,
        ),
    ) {
        let mut paths = vec![Path::default()];
        for (parent, large, unit, query) in rounds {
            let mut path = parent.get(&paths).clone();
            path.proves(large.clone());
            path.assume(large);
            path.assume(unit);
            parent.get(&paths).proves_bounds_of(&query);
            path.proves_bounds_of(&query);
            if !path.is_refuted() {
                paths.push(path);
            }
        }
    }
}
