//! Each law gives what it should, and nothing without what it needs.

use crate::support::Operator::*;
use crate::support::*;

/// The law gives `given_facts` from `needed`, and fails without any one of those.
#[track_caller]
fn law(suite: &mut Suite, needed: &str, law: Law, given_facts: &str) {
    let mut script = showing(given_facts);
    script
        .steps
        .insert(0, (Step::UseLaw(law.clone()), Vec::new()));
    suite.accepts(&given(needed), script);
    for (position, missing) in facts(needed).iter().enumerate() {
        let others = facts(needed).into_iter().filter(|other| other != missing);
        let case = others.fold(given(""), Case::knowing);
        suite.rejects(
            &case,
            Step::UseLaw(law.clone()),
            &format!("Unproved {position}"),
        );
    }
}

#[track_caller]
fn misapplied(suite: &mut Suite, law: Law) {
    suite.rejects(&given(""), Step::UseLaw(law), "Misapplied");
}

fn x() -> Term {
    term("x")
}

fn y() -> Term {
    term("y")
}

fn z() -> Term {
    term("z")
}

fn q() -> Term {
    term("q")
}

#[test]
fn names_and_functions() {
    suite(|s| {
        let fresh = || term("a");
        law(s, "x <= y", Law::Have(fact("x <= y + 1")), "x <= y + 1");
        s.rejects(&given("1 <= 0"), have("0 <= a"), "OutOfScope");
        law(s, "", Law::Define(term("x + y")), "a == x + y");
        misapplied(s, Law::Define(term("a + 1")));
        law(
            s,
            "",
            Law::Quotient(x(), 8.into()),
            "8*a <= x, x <= 8*a + 7",
        );
        misapplied(s, Law::Quotient(x(), 0.into()));
        misapplied(s, Law::Quotient(fresh(), 8.into()));
        law(s, "", Law::Result(Rem, x(), y()), "x Rem y is a");
        misapplied(s, Law::Result(Rem, x(), fresh()));
        law(s, "", Law::ReadResult(2, x(), y()), "0 <= a, a <= 65535");
        misapplied(s, Law::ReadResult(9, x(), y()));
        misapplied(s, Law::ReadResult(1, fresh(), y()));

        let functional = |relation| Law::Functional(relation, x(), y(), z(), q());
        law(
            s,
            "x Or y is z, x Or y is q",
            functional(Relation::Operates(Or)),
            "z == q",
        );
        let read = |result| reads(1, &x(), &y(), &result);
        let twice = given("").knowing(read(z())).knowing(read(q()));
        s.accepts(
            &twice,
            steps([Step::UseLaw(functional(Relation::Reads(1))), have("z == q")]),
        );
        s.rejects(
            &twice,
            Step::UseLaw(functional(Relation::Reads(2))),
            "Unproved 0",
        );
        misapplied(s, functional(Relation::Defined(DefinitionId(1))));
        law(
            s,
            "x MulHigh y is z",
            Law::Commute(MulHigh, x(), y(), z()),
            "y MulHigh x is z",
        );
        misapplied(s, Law::Commute(Less, x(), y(), z()));
        law(
            s,
            "x + 1 <= y",
            Law::Compare(x(), y(), true),
            "x Less y is 1",
        );
        law(s, "y <= x", Law::Compare(x(), y(), false), "x Less y is 0");
        law(
            s,
            "x Less y is z",
            Law::CompareBounds(x(), y(), z()),
            "0 <= z, z <= 1",
        );
    });
}

#[test]
fn bits() {
    suite(|s| {
        let mask = |c: i128, quotients| Law::Mask(x(), c.into(), terms(quotients));
        law(s, "", mask(0, ""), "x And 0 is 0");
        law(s, "", mask(-1, ""), "x And -1 is x");
        law(
            s,
            "8*q <= x, x <= 8*q + 7",
            mask(-8, "q"),
            "x And -8 is 8*q",
        );
        let runs = "4*q <= x, x <= 4*q + 3, 8*p <= q, q <= 8*p + 7";
        law(s, runs, mask(28, "q, p"), "x And 28 is 4*q - 32*p");
        law(
            s,
            "2^129*q <= x, x <= 2^129*q + 2^129 - 1",
            mask(-1, "q"),
            "x And -1 is x",
        );
        misapplied(s, mask(28, "q"));

        law(
            s,
            "x And y is z",
            Law::FromAnd(x(), y(), z()),
            "x Or y is x + y - z, x Xor y is x + y - 2*z",
        );
        law(
            s,
            "x And y is z, 0 <= x",
            Law::AndBelow(x(), y(), z()),
            "0 <= z, z <= x",
        );
        let within = |signed, k| Law::AndWithin(x(), y(), z(), signed, k);
        law(
            s,
            "x And y is z, 0 <= x, x <= 7, 0 <= y, y <= 7",
            within(false, 3),
            "0 <= z, x + y - z <= 7",
        );
        law(
            s,
            "x And y is z, -8 <= x, x <= 7, -8 <= y, y <= 7",
            within(true, 3),
            "-8 <= x + y - 2*z",
        );
        misapplied(s, within(true, 129));
        law(
            s,
            "0 <= y, y <= 15",
            Law::AndDisjoint(q(), y(), 4),
            "16*q And y is 0",
        );
        misapplied(s, Law::AndDisjoint(q(), y(), 129));
        let split = |k| Law::AndSplit(x(), y(), z(), term("p"), q(), q(), k);
        law(
            s,
            "x And y is z, p And q is q, 0 <= x, x <= 15, 0 <= y, y <= 15",
            split(4),
            "x + 16*p And y + 16*q is z + 16*q",
        );
        misapplied(s, split(129));
        law(
            s,
            "x Xor y is z, z == 0",
            Law::XorZero(x(), y(), z(), true),
            "x == y",
        );
        law(
            s,
            "x Xor y is z, z != 0",
            Law::XorZero(x(), y(), z(), false),
            "x != y",
        );
        law(
            s,
            "x ShiftRight y is z, 0 <= x, 0 <= y",
            Law::ShiftBelow(x(), y(), z()),
            "0 <= z, z <= x",
        );
        let power = Law::Power(x(), y(), z(), 1, 5);
        law(
            s,
            "x ShiftLeft y is z, 1 <= y, y <= 5",
            power,
            "x Mul a is z, 2 <= a, a <= 32",
        );
        misapplied(s, Law::Power(x(), y(), z(), 1, 129));
        misapplied(s, Law::Power(x(), y(), term("a"), 1, 5));
    });
}

#[test]
fn products() {
    suite(|s| {
        let by = |op, c: i128| Law::ByConstant(op, x(), c.into(), q());
        law(s, "", by(ShiftLeft, 3), "x ShiftLeft 3 is 8*x");
        law(s, "", by(Mul, -3), "x Mul -3 is -3*x");
        law(
            s,
            "8*q <= x, x <= 8*q + 7",
            by(ShiftRight, 3),
            "x ShiftRight 3 is q",
        );
        law(
            s,
            "2^64*q <= 3*x, 3*x <= 2^64*q + 2^64 - 1",
            by(MulHigh, 3),
            "x MulHigh 3 is q",
        );
        law(
            s,
            "0 <= x, 3*q <= x, x <= 3*q + 2",
            by(Quot, 3),
            "x Quot 3 is q",
        );
        law(
            s,
            "0 <= x, 3*q <= x, x <= 3*q + 2",
            by(Rem, 3),
            "x Rem 3 is x - 3*q",
        );
        for (op, c) in [
            (ShiftLeft, -1),
            (ShiftRight, 129),
            (Quot, 0),
            (Rem, -3),
            (And, 1),
        ] {
            misapplied(s, by(op, c));
        }

        let sign = |x_above, y_above| {
            Law::ProductSign(x(), y(), z(), 2.into(), 3.into(), x_above, y_above)
        };
        law(
            s,
            "x Mul y is z, 2 <= x, 3 <= y",
            sign(true, true),
            "6 <= z",
        );
        law(
            s,
            "x Mul y is z, 2 <= x, y <= 3",
            sign(true, false),
            "z <= 3*x + 2*y - 6",
        );
        law(
            s,
            "x Mul y is z, x <= 2, y <= 3",
            sign(false, false),
            "3*x + 2*y - 6 <= z",
        );
        let distribute =
            Law::Distribute(x(), y(), z(), q(), term("p"), 2.into(), 3.into(), 4.into());
        law(
            s,
            "x Mul y is z, x Mul q is p",
            distribute,
            "x Mul 2*y + 3*q + 4 is 2*z + 3*p + 4*x",
        );
        let division = Law::Division(x(), y(), q());
        law(
            s,
            "x Quot y is q, 0 <= x, 1 <= y",
            division,
            "x Rem y is x - a, x - a + 1 <= y, q <= x",
        );
        misapplied(s, Law::Division(x(), y(), term("a")));
        law(
            s,
            "x Quot y is q, x Rem y is z, y != 0",
            Law::Negated(x(), y(), q(), z()),
            "0 - x Quot y is 0 - q, 0 - x Rem y is 0 - z",
        );
        law(
            s,
            "x Mul y is z, 2^64*q <= z, z <= 2^64*q + 2^64 - 1",
            Law::HighProduct(x(), y(), z(), q()),
            "x MulHigh y is q",
        );
        law(
            s,
            "x ShiftRight y is z, 1 ShiftLeft y is q, 0 <= x, 0 <= y",
            Law::ShiftDivides(x(), y(), z(), q()),
            "x Quot q is z",
        );
        law(
            s,
            "1 ShiftLeft x is p, 1 ShiftLeft y is q, 1 ShiftLeft x + y is z, 0 <= x, 0 <= y",
            Law::PowerSum(x(), y(), term("p"), q(), z()),
            "p Mul q is z",
        );
    });
}
