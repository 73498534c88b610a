//! Loads from `a0` into `t0`, and stores of `a1` at `a0`.

use crate::support::*;

#[test]
fn loads() {
    suite(|suite| {
        let from = |how, hints| Step::LoadFrom(FIRST, how, terms(hints));
        let buffer = |known, size| {
            given(known)
                .owning(object("p..p + n", ""))
                .running(load(true, size))
        };
        let inside = buffer("p <= x, x + 2 <= p + n", 2);
        assert_eq!(
            suite
                .accepts(&inside, from(Source::Ignored, ""))
                .regs
                .get(T0),
            None
        );
        let named = steps([from(Source::Named(false), ""), have("-32768 <= a")]);
        assert_eq!(noted(&suite.accepts(&inside, named)), []);
        let after = suite.accepts(&inside, from(Source::Named(true), ""));
        assert_eq!(noted(&after), notes("x..x + 2: holds a"));
        for how in [Source::Ignored, Source::Named(true)] {
            suite.rejects(
                &buffer("p <= x, x + 2 <= p + n", 4),
                from(how, ""),
                "Unproved 1",
            );
            suite.rejects(
                &buffer("p <= x + 1, x + 2 <= p + n", 2),
                from(how, ""),
                "Unproved 0",
            );
            suite.rejects(&buffer("x == p, n == 99", 9), from(how, ""), "Misapplied");
        }
        suite.rejects(
            &inside,
            Step::LoadFrom(SECOND, Source::Ignored, vec![]),
            "Misapplied",
        );
        suite.rejects(&inside, from(Source::Noted(0), ""), "Misapplied");

        let noting = |note, size| {
            given("0 <= y, y <= 9")
                .owning(object("x - 32..x + 32", note))
                .running(load(true, size))
        };
        for (note, size, hints, value) in [
            ("x..x + 8: holds z", 8, "", "z"),
            ("x..x + 4: holds y + 256", 1, "1", "y"),
            ("x - 1..x + 3: holds 98304", 1, "", "-128"),
            ("x..x + 8: filled 257", 2, "", "257"),
            ("x..x + 8: image x - 8193", 2, "", "18981"),
        ] {
            let after = suite.accepts(&noting(note, size), from(Source::Noted(0), hints));
            assert_eq!(after.regs.get(T0), Some(&term(value)));
        }
        for (note, reason) in [
            ("x..x + 1: holds y", "Unproved 1"),
            ("x + 1..x + 8: filled 0", "Unproved 0"),
            ("x..x + 2: holds z", "Unproved 2"),
            ("x - 1..x + 3: holds y", "Misapplied"),
            ("x - 17..x + 3: holds 5", "Misapplied"),
            ("x..x + 8: holds 5 at x + 1", "Misapplied"),
            ("x..x + 8: filled y", "Misapplied"),
            ("x..x + 8: image 0", "Misapplied"),
            ("x..x + 8: open", "Misapplied"),
        ] {
            suite.rejects(&noting(note, 2), from(Source::Noted(0), "0"), reason);
        }
    });
}

#[test]
fn stores() {
    suite(|suite| {
        let to = |remember, window: Option<&str>| {
            Step::StoreTo(FIRST, remember, window.map(range).into())
        };
        let frame = object(
            "p..p + 32",
            "p..p + 8: holds z, p + 24..p + 32: holds q, p..p + 32: open",
        );
        let case = given("p + 8 <= x, x <= p + 20")
            .owning(frame)
            .running(store(4));
        let after = suite.accepts(&case, to(false, None));
        assert!(!noted(&after).contains(&notes("p + 24..p + 32: holds q")[0]));
        let after = suite.accepts(&case, to(true, Some("p + 8..p + 24")));
        assert_eq!(
            noted(&after),
            [notes("x..x + 4: holds y"), noted(&case.state())].concat()
        );
        suite.rejects(&case, to(true, Some("p + 9..p + 24")), "Unproved 0");
        suite.rejects(&case, to(true, Some("p + 8..p + 23")), "Unproved 1");
        suite.rejects(&case, to(true, Some("p - 1..p + 24")), "Unproved 2");
        suite.rejects(&case, to(true, Some("p + 8..p + 33")), "Unproved 3");
        suite.rejects(
            &case.clone().holding(A0, "p + 29"),
            to(true, None),
            "Unproved 1",
        );
        suite.rejects(
            &case.clone().holding(A0, "p - 1"),
            to(true, None),
            "Unproved 0",
        );
        suite.rejects(
            &case.holding(A0, "8192"),
            Step::StoreTo(CONSTANTS, true, Window::default()),
            "Misapplied",
        );
    });
}

#[test]
fn spared_notes() {
    suite(|suite| {
        let held = "p..p + 32: filled 0, n..n + 1: holds 0, q..q + 1: holds z";
        let case = given("p <= x, x + 1 <= n, n <= p + 31, q + 1 <= x");
        let case = case.owning(object("p..p + 32", held)).running(store(1));
        let sparing = |bounds: Option<&str>, spared: &[(usize, bool)]| {
            let window = Window {
                bounds: bounds.map(range),
                spared: spared.into(),
            };
            Step::StoreTo(FIRST, false, window)
        };
        let after = suite.accepts(&case, sparing(None, &[(1, false), (2, true)]));
        let trimmed = notes("p..x: filled 0, x + 1..p + 32: filled 0");
        assert_eq!(noted(&after), [&notes(held)[1..], &trimmed].concat());
        let after = suite.accepts(&case, sparing(Some("p..p + 32"), &[(1, false)]));
        assert_eq!(noted(&after), notes("n..n + 1: holds 0"));
        suite.rejects(&case, sparing(None, &[(1, true)]), "Unproved 2");
        suite.rejects(
            &case,
            sparing(None, &[(1, false), (2, false)]),
            "Unproved 3",
        );
        suite.rejects(
            &case,
            sparing(Some("p..p + 32"), &[(0, true)]),
            "Unproved 4",
        );
        suite.rejects(&case, sparing(None, &[(3, true)]), "Misapplied");
    });
}
