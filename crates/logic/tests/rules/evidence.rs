//! The forms of proof, written out by hand.

use crate::support::*;

/// Facts are counted from 0 for the first of the case; the goal's opposite follows the last.
fn id(position: u32) -> FactId {
    FactId(FIRST_FACT + position)
}

fn sum(parts: &[(u32, i128)]) -> Vec<(FactId, Int)> {
    parts
        .iter()
        .map(|(position, factor)| (id(*position), Int::new(*factor)))
        .collect()
}

fn farkas(parts: &[(u32, i128)]) -> Box<Refutation> {
    Box::new(Refutation::Farkas(sum(parts)))
}

fn by(goal: &str, proofs: &[Proof]) -> Script {
    let mut script = steps([have(goal)]);
    script.steps[0].1 = proofs.to_vec();
    script
}

#[test]
fn refutations() {
    suite(|suite| {
        let mut judge = |known, good: Refutation, bad: Vec<Refutation>| {
            suite.accepts(&given(known), Ending::Absurd(good));
            for refutation in bad {
                suite.rejects(&given(known), Ending::Absurd(refutation), "Unproved 0");
            }
        };
        let bad = [
            farkas(&[]),
            farkas(&[(0, 1)]),
            farkas(&[(0, 1), (3, -1)]),
            farkas(&[(4, 1), (1, 1)]),
            farkas(&[(0, 1), (1, 1), (2, -1), (5, 0)]),
            farkas(&[(0, 1), (3, 1), (4, 1)]),
        ];
        let known = "1 <= x, y <= 0, x == y, 0 <= x, y != 1";
        judge(
            known,
            *farkas(&[(0, 1), (1, 1), (2, -1)]),
            bad.map(|r| *r).into(),
        );

        let cut = |divisor, rest| Refutation::Cut(sum(&[(0, 1)]), Int::new(divisor), rest);
        let close = || farkas(&[(2, 4), (1, 1)]);
        let bad = vec![
            cut(3, close()),
            cut(0, close()),
            cut(-4, farkas(&[(2, 4), (0, 1)])),
        ];
        judge("1 <= 4*x, 4*x <= 3", cut(4, close()), bad);

        let (above, below) = (|| farkas(&[(2, 4), (1, 1)]), || farkas(&[(2, 4), (0, 1)]));
        let split = |at, above, below| Refutation::Split(term(at), above, below);
        let bad = vec![
            split("x", above(), below()),
            split("x - 2", above(), below()),
        ];
        judge("1 <= 4*x, 4*x <= 3", split("x - 1", above(), below()), bad);

        let (above, below) = (|| farkas(&[(2, 1), (0, -1)]), || farkas(&[(2, 1), (0, 1)]));
        let apart = |fact, above, below| Refutation::Apart(id(fact), above, below);
        let bad = vec![
            apart(0, above(), below()),
            apart(1, above(), above()),
            apart(1, below(), below()),
        ];
        judge("x == y, x != y", apart(1, above(), below()), bad);
    });
}

#[test]
fn proofs() {
    suite(|suite| {
        let case = given("x And y is z, p == z");
        let refute = |factor| Proof::Refute(*farkas(&[(2, 1), (1, factor)]));
        suite.accepts(&case, by("z <= p", &[refute(1)]));
        suite.accepts(
            &case,
            by("p != z + 1", &[Proof::Refute(*farkas(&[(2, 1), (1, -1)]))]),
        );
        suite.rejects(&case, by("z + 1 <= p", &[refute(1)]), "Unproved 0");
        suite.rejects(&case, by("z <= p", &[refute(1), refute(1)]), "Unproved 1");
        suite.rejects(&case, by("0 <= 1", &[refute(1)]), "Unproved 1");
        suite.rejects(&case, by("x And y is z", &[refute(1)]), "Unproved 0");

        let same = Refutation::Apart(id(2), farkas(&[(3, 1), (1, 1)]), farkas(&[(3, 1), (1, -1)]));
        let known = |fact, equalities: &[Refutation]| [Proof::Known(id(fact), equalities.to_vec())];
        let same = &[same][..];
        suite.accepts(&case, by("p == z", &known(1, &[])));
        suite.accepts(&case, by("x And y is p", &known(0, same)));
        suite.rejects(&case, by("x And y is p", &known(0, &[])), "Unproved 0");
        suite.rejects(&case, by("x And y is q", &known(0, same)), "Unproved 0");
        suite.rejects(&case, by("x Or y is z", &known(0, &[])), "Unproved 0");
        suite.rejects(&case, by("p == z", &known(7, &[])), "Unproved 0");

        let never = |arg, count, body| Fact::Never(terms(arg), count, facts(body));
        let case = case.knowing(never("z", 1, "v1 == 2*v2"));
        let have = |goal| Step::UseLaw(Law::Have(goal));
        suite.accepts(&case, have(never("p", 1, "v1 == 2*v2")));
        suite.rejects(&case, have(never("p", 1, "v1 == 3*v2")), "Unproved 0");
        suite.rejects(&case, have(never("p", 2, "v1 == 2*v2")), "Unproved 0");
    });
}
