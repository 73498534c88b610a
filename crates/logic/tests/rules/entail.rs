//! When a state satisfies a label.

use crate::support::*;

/// Defines a label here, and goes to it.
fn arriving(sketch: Sketch, args: &str) -> Ending {
    let goto = Ending::Goto(Name(1), terms(args), vec![]);
    Ending::Labels(vec![(Name(1), sketch, steps([]))], goto.into())
}

fn here() -> Sketch {
    Sketch {
        pc: Term::constant(START),
        ..Sketch::default()
    }
}

fn wanting(edits: &[Edit]) -> Ending {
    arriving(
        Sketch {
            edits: edits.into(),
            ..here()
        },
        "",
    )
}

#[test]
fn resources() {
    suite(|s| {
        let put = |resource| wanting(&[Edit::Put(FIRST, resource)]);
        let held = "p..p + 8: holds x, p + 8..p + 16: filled x, p + 16..p + 24: image q, \
             p + 24..p + 30: nonzero, p..p + 32: open";
        let case = given("x == y, n == 32").owning(object("p..p + 32", held));
        for wanted in [
            "p + 1..p + 31: open, p + 17..p + 20: image q",
            "p + 9..p + 16: filled y, p..p + 8: holds y",
            "p + 99..p + 99: holds z",
            "p + 25..p + 30: nonzero",
        ] {
            s.accepts(&case, put(read_only("p..p + n", wanted)));
        }
        for (wanted, reason) in [
            ("p..p + 8: holds z", "Unproved 0"),
            ("p + 8..p + 16: filled z", "Unproved 0"),
            ("p..p + 4: holds x", "Mismatch"),
            ("p + 24..p + 31: nonzero", "Mismatch"),
            ("p..p + 8: holds x at p + 1", "Mismatch"),
            ("p + 16..p + 24: image p", "Mismatch"),
            ("p..p + 33: open", "Mismatch"),
            ("p - 1..p + 32: open", "Mismatch"),
        ] {
            s.rejects(&case, put(object("p..p + 32", wanted)), reason);
        }
        s.rejects(&case, put(object("p..p + 33", "")), "Unproved 0");
        s.rejects(&case, put(block("p", "32")), "Mismatch");
        s.rejects(
            &case,
            wanting(&[Edit::Put(CONSTANTS, object("8192..8208", ""))]),
            "Mismatch",
        );

        s.accepts(&case, wanting(&[Edit::Keep(FIRST), Edit::Keep(THIRD)]));
        s.rejects(
            &case,
            wanting(&[Edit::Keep(FIRST), Edit::Keep(FIRST)]),
            "Mismatch",
        );
        let edit = |added| wanting(&[Edit::Edit(FIRST, vec![0, 2], notes(added))]);
        s.accepts(&case, edit("p..p + 8: holds y"));
        s.rejects(&case, edit("p..p + 8: holds z"), "Unproved 0");

        let heap = given("x == p").owning(block("p", "n"));
        s.accepts(&heap, put(block("x", "n")));
        s.rejects(&heap, put(block("x", "n + 1")), "Unproved 1");

        let predicate = |id, args| Resource::Predicate(DefinitionId(id), terms(args));
        let list = given("x == p").owning(predicate(1, "n, p"));
        s.accepts(&list, put(predicate(1, "n, x")));
        s.rejects(&list, put(predicate(1, "n, y")), "Unproved 1");
        s.rejects(&list, put(predicate(1, "n")), "Mismatch");
        s.rejects(&list, put(predicate(2, "n, p")), "Mismatch");
    });
}

#[test]
fn assertions() {
    suite(|s| {
        let case = given("0 <= x");
        let sketch = |register, known| Sketch {
            parameters: 1,
            kept_registers: vec![A1, T0],
            changed_registers: vec![(register, term("a + 1"))],
            facts: facts(known),
            ..here()
        };
        s.accepts(&case, arriving(sketch(A0, "-1 <= a"), "x - 1"));
        s.rejects(&case, arriving(sketch(A0, "-1 <= a"), "x"), "Unproved 0");
        s.rejects(&case, arriving(sketch(A0, "0 <= a"), "x - 1"), "Unproved 0");
        s.rejects(&case, arriving(sketch(T0, ""), "x"), "Mismatch");
        s.rejects(&case, arriving(sketch(A0, ""), ""), "Misapplied");
        s.rejects(&case, arriving(sketch(A0, "0 <= b"), "x - 1"), "OutOfScope");
        s.rejects(
            &case.at(Term::constant(NEXT)),
            arriving(here(), ""),
            "Unproved 0",
        );
    });
}
