//! Hints for wrap-arounds, for non-linear results and for branches.

use crate::support::*;

fn execute(hints: &str) -> Step {
    Step::Execute(terms(hints))
}

#[test]
fn values() {
    suite(|suite| {
        let sum = Expr::Add(reg(A0), Expr::Scale(-3, reg(A1)).into());
        let after = suite.accepts(&given("").running(assign(sum)), execute(""));
        assert_eq!(after.regs.get(T0), Some(&term("x - 3*y")));
        suite.rejects(
            &given("").running(assign(*reg(T0))),
            execute(""),
            "Misapplied",
        );

        let wrap = |view| assign(Expr::Wrap(view, reg(A0)));
        let byte = given("384 <= x, x <= 511").running(wrap(View::signed(8)));
        let after = suite.accepts(&byte, execute("2"));
        assert_eq!(after.regs.get(T0), Some(&term("x - 512")));
        suite.rejects(&byte, execute("1"), "Unproved 1");
        suite.rejects(&byte, execute("3"), "Unproved 0");
        suite.rejects(&byte, execute(""), "Misapplied");
        let after = suite.accepts(&byte.holding(A0, "2^130 + 255"), execute(""));
        assert_eq!(after.regs.get(T0), Some(&term("-1")));
        suite.rejects(
            &given("").running(wrap(View::unsigned(65))),
            execute("0"),
            "Misapplied",
        );

        let modular = |op| assign(Expr::Modular(op, reg(A0), reg(A1)));
        let product = given("x Mul y is z").running(modular(Operator::Mul));
        suite.accepts(&product, execute("z"));
        suite.rejects(&product, execute("z + 1"), "Unproved 0");
        suite.rejects(&product, execute(""), "Misapplied");
        for (register, scaled) in [(A0, "5*y"), (A1, "5*x")] {
            let after = suite.accepts(&product.clone().holding(register, "5"), execute(""));
            assert_eq!(after.regs.get(T0), Some(&term(scaled)));
        }
        let quotient = given("x Quot y is z").running(modular(Operator::Quot));
        suite.rejects(&quotient, execute("z"), "Misapplied");

        let exact = |op| {
            assign(Expr::Exact(
                op,
                View::signed(64),
                reg(A0),
                View::unsigned(6),
                reg(A1),
            ))
        };
        let shift = given("0 <= x, x <= 9, y == 65, x ShiftLeft 1 is z");
        let shift = shift.running(exact(Operator::ShiftLeft));
        suite.accepts(&shift, execute("0, 1, z"));
        suite.rejects(&shift, execute("1, 0, z"), "Unproved 0");
        for op in OPERATORS {
            for (x, y) in [("-2^63 + 5", "3"), ("77", "0")] {
                let constants = given("").holding(A0, x).holding(A1, y).running(exact(op));
                suite.accepts(&constants, execute(""));
            }
        }
    });
}

#[test]
fn conditions() {
    suite(|suite| {
        let follow = |taken, hints| Step::Follow(taken, terms(hints));
        let equal = given("x == y + 2^64").running(if_equal());
        assert_eq!(
            suite.accepts(&equal, follow(true, "1")).address(),
            Some(TARGET)
        );
        suite.rejects(&equal, follow(false, "1"), "Unproved 2");
        suite.rejects(&equal, follow(false, "0"), "Unproved 1");
        suite.rejects(&equal, follow(true, ""), "Misapplied");
        suite.accepts(&equal.clone().holding(A1, "x - 2^64"), follow(true, ""));
        let apart = equal.holding(A1, "x + 2^63");
        assert_eq!(
            suite.accepts(&apart, follow(false, "")).address(),
            Some(NEXT)
        );

        let less = |signed| given("x == -1, y == 1").running(if_less(signed));
        suite.accepts(&less(true), follow(true, "0, 0"));
        suite.accepts(&less(false), follow(false, "-1, 0"));
        suite.rejects(&less(false), follow(true, "0, 0"), "Unproved 0");
        suite.rejects(&less(false), follow(true, "-1, 0"), "Unproved 4");
        suite.rejects(&given("").running(store(1)), follow(true, ""), "Misapplied");
    });
}
