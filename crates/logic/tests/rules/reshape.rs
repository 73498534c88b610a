//! The rules that describe the same memory in another way.

use crate::support::Reshape::*;
use crate::support::*;

fn on_first(rule: Reshape) -> Step {
    Step::UseReshape(rule, vec![FIRST], vec![FIRST])
}

/// A case that owns 64 bytes at `p`.
fn noting(known: &str, noted: &str) -> Case {
    given(known).owning(object("p..p + 64", noted))
}

#[track_caller]
fn adds(suite: &mut Suite, case: &Case, rule: Reshape, note: &str) {
    assert_eq!(
        noted(&suite.accepts(case, on_first(rule)))[..1],
        notes(note)
    );
}

#[test]
fn objects() {
    suite(|s| {
        let whole = noting("0 <= n, n <= 64", "p..p + 64: open");
        let reslot =
            |takes: &[Slot], puts: &[Slot]| Step::UseReshape(Reslot, takes.into(), puts.into());
        let after = s.accepts(&whole, reslot(&[FIRST, CONSTANTS], &[SECOND]));
        assert_eq!(after.resource(SECOND), whole.state().resource(FIRST));
        assert_eq!(
            (after.resource(FIRST), after.resource(CONSTANTS)),
            (None, None)
        );
        s.rejects(
            &whole,
            reslot(&[FIRST, FIRST], &[FIRST, SECOND]),
            "Misapplied",
        );

        let split = |at| Step::UseReshape(SplitAt(term(at)), vec![FIRST], vec![FIRST, SECOND]);
        let merge = |takes: [Slot; 2]| Step::UseReshape(Merge, takes.into(), vec![FIRST]);
        let after = s.accepts(&whole, split("p + n"));
        assert_eq!(
            after.resource(SECOND),
            Some(&object("p + n..p + 64", "p + n..p + 64: open"))
        );
        s.rejects(&whole, split("p + n - 1"), "Unproved 0");
        s.rejects(&whole, split("p + n + 1"), "Unproved 1");
        let after = s.accepts(&whole, steps([split("p + n"), merge([FIRST, SECOND])]));
        assert_eq!(after.resource(FIRST), whole.state().resource(FIRST));
        s.rejects(
            &whole,
            steps([split("p + n"), merge([SECOND, FIRST])]),
            "Unproved 0",
        );
        let next_to = |other| whole.clone().owning(other);
        s.rejects(
            &next_to(object("p + 64..x", "")),
            merge([FIRST, SECOND]),
            "Unproved 2",
        );
        s.rejects(
            &next_to(object("x..p", "")),
            merge([SECOND, FIRST]),
            "Unproved 1",
        );
        let after = s.accepts(
            &next_to(read_only("p + 64..p + 65", "")),
            merge([FIRST, SECOND]),
        );
        assert!(!after.object(FIRST).unwrap().mutable);

        let disjoint = Step::UseReshape(Disjoint, vec![FIRST, SECOND], vec![]);
        let shared = |at| {
            then(
                [disjoint.clone()],
                Ending::Contradict(FactId(5), terms(at), vec![]),
            )
        };
        s.accepts(&next_to(object("p + 63..p + 70", "")), shared("p + 63"));
        s.rejects(
            &next_to(object("p + 64..p + 70", "")),
            shared("p + 64"),
            "Unproved 1",
        );
        s.rejects(&next_to(block("p", "64")), disjoint, "Misapplied");
    });
}

#[test]
fn unequal_pointers() {
    suite(|s| {
        let one = given("0 <= n").owning(block("p", "n"));
        let two = one.clone().owning(block("q", "8"));
        let rule = |x, y, takes: [Slot; 2]| {
            Step::UseReshape(Unequal(term(x), term(y)), takes.into(), vec![])
        };
        let unequal = |x, y| rule(x, y, [FIRST, SECOND]);
        s.accepts(&two, steps([unequal("p + n", "q"), have("p + n != q")]));
        let after = s.accepts(&two, unequal("p", "q + 8"));
        assert_eq!(after.resource(SECOND), Some(&block("q", "8")));
        s.rejects(&two, unequal("p - 1", "q"), "Unproved 0");
        s.rejects(&two, unequal("p + n + 1", "q"), "Unproved 1");
        s.rejects(&two, unequal("p", "q - 1"), "Unproved 2");
        s.rejects(&two, unequal("p", "q + 9"), "Unproved 3");
        s.rejects(&two, rule("p", "p", [FIRST, FIRST]), "Misapplied");
        let bytes = one.owning(object("q..q + 8", ""));
        s.rejects(&bytes, unequal("p", "q"), "Misapplied");
    });
}

#[test]
fn ranges() {
    suite(|s| {
        let case = noting(
            "8 <= n, n <= 16",
            "p..p + 16: filled x, p + n..p + 32: filled x, p..p + 4: open",
        );
        let after = s.accepts(&case, on_first(DropNotes(vec![0, 2, 7])));
        assert_eq!(noted(&after), notes("p + n..p + 32: filled x"));
        s.rejects(
            &case,
            Step::UseReshape(DropNotes(vec![]), vec![], vec![]),
            "Misapplied",
        );

        let narrow = |index, first, last| Narrow(index, term(first), term(last));
        adds(
            s,
            &case,
            narrow(0, "p + 1", "p + n"),
            "p + 1..p + n: filled x",
        );
        s.rejects(&case, on_first(narrow(1, "p + 15", "p + 32")), "Unproved 0");
        s.rejects(&case, on_first(narrow(0, "p", "p + n + 1")), "Unproved 1");
        s.rejects(&case, on_first(narrow(3, "p", "p")), "Misapplied");

        adds(s, &case, JoinNotes(0, 1), "p..p + 32: filled x");
        s.rejects(&case, on_first(JoinNotes(2, 0)), "Misapplied");
        let gap = noting("", "p..p + 4: open, p + 5..p + 8: open");
        s.rejects(&gap, on_first(JoinNotes(0, 1)), "Unproved 0");

        let name = |first, last| NameBytes(term(first), term(last));
        adds(s, &case, name("p + n", "p + 64"), "p + n..p + 64: holds a");
        s.rejects(&case, on_first(name("p", "p + 65")), "Unproved 1");
        s.rejects(&case, on_first(name("p", "a")), "Misapplied");
    });
}

#[test]
fn values() {
    suite(|s| {
        let zeros = noting("", "p..p + 16: filled 0");
        adds(
            s,
            &zeros,
            Recall(0, term("p + 8"), 8),
            "p + 8..p + 16: holds 0",
        );
        s.rejects(&zeros, on_first(Recall(0, term("p + 9"), 8)), "Unproved 1");
        s.rejects(&zeros, on_first(Recall(0, term("p"), 9)), "Misapplied");

        let known = "x == 256*q + z, 0 <= z, z <= 255";
        let case = noting(
            known,
            "p..p + 2: holds x, p + 2..p + 3: holds z, p + 3..p + 4: holds y",
        );
        adds(
            s,
            &case,
            Rewrap(1, term("x"), term("-q")),
            "p + 2..p + 3: holds x",
        );
        s.rejects(
            &case,
            on_first(Rewrap(0, term("z"), term("q"))),
            "Unproved 0",
        );
        s.rejects(
            &zeros,
            on_first(Rewrap(0, term("0"), term("0"))),
            "Misapplied",
        );

        adds(s, &case, HighPart(0, 1, term("q")), "p + 1..p + 2: holds q");
        s.rejects(&case, on_first(HighPart(0, 1, term("q + 1"))), "Unproved 1");
        s.rejects(&case, on_first(HighPart(0, 17, term("q"))), "Misapplied");
        let late = noting(known, "p + 2..p + 4: holds x at p");
        s.rejects(&late, on_first(HighPart(0, 1, term("q"))), "Unproved 0");

        adds(s, &case, Concatenate(1, 2), "p + 2..p + 4: holds z + 256*y");
        s.rejects(&case, on_first(Concatenate(1, 0)), "Unproved 0");
        s.rejects(&case, on_first(Concatenate(0, 1)), "Unproved 1");
        s.rejects(&late, on_first(Concatenate(0, 0)), "Misapplied");

        let read = reads(2, &term("x"), &term("n"), &term("y"));
        let buffer = |known| noting(known, "p..p + 64: holds x, p + n..p + n + 2: holds y");
        let observe = |size| Observe(0, term("p + n"), size, term("y"));
        let inside = buffer("0 <= n, n <= 62").knowing(read.clone());
        adds(s, &inside, observe(2), "p + n..p + n + 2: holds y");
        s.rejects(&inside, on_first(observe(1)), "Unproved 0");
        let beyond = buffer("0 <= n, n <= 63").knowing(read.clone());
        s.rejects(&beyond, on_first(observe(2)), "Unproved 2");

        let witnessed = steps([on_first(Witness(0, 1)), Step::UseLaw(Law::Have(read))]);
        s.accepts(&buffer("0 <= n, n <= 62, 0 <= y, y <= 65535"), witnessed);
        s.rejects(&inside, on_first(Witness(0, 1)), "Unproved 2");
        s.rejects(&beyond, on_first(Witness(0, 1)), "Unproved 1");
        s.rejects(&inside, on_first(Witness(1, 0)), "Misapplied");
    });
}

#[test]
fn tables() {
    suite(|s| {
        let table = |index, signed, count, row| {
            let (first, stride, row) = (8193.into(), 2.into(), term(row));
            let rule = Table {
                index,
                signed,
                size: 1,
                first,
                stride,
                count,
                row,
            };
            Step::UseReshape(rule, vec![CONSTANTS], vec![CONSTANTS])
        };
        // The entries are 37, 111 and 185.
        let case = given("0 <= n, n <= 2");
        s.accepts(
            &case,
            steps([table(0, false, 3, "n"), have("37 <= a"), have("a <= 185")]),
        );
        s.accepts(
            &case,
            steps([table(0, true, 3, "n"), have("-71 <= a"), have("a <= 111")]),
        );
        s.rejects(
            &case,
            steps([table(0, false, 3, "n"), have("a <= 184")]),
            "Unproved 0",
        );
        s.rejects(&case, table(0, false, 2, "n"), "Unproved 1");
        s.rejects(&case, table(0, false, 9, "n + 6"), "Unproved 3");
        s.rejects(&case, table(0, false, 0, "n"), "Misapplied");
        s.rejects(&case, table(0, false, 3, "a"), "Misapplied");
        s.rejects(&case, table(1, false, 3, "n"), "Misapplied");
    });
}

#[test]
fn unlike_values() {
    suite(|s| {
        let held = "x..x + 1: holds y, n..n + 1: holds 0, q..q + 2: holds 0";
        let unlike = |other| steps([on_first(Unlike(0, other)), have("x != n")]);
        s.accepts(&noting("1 <= y, y <= 255", held), unlike(1));
        s.rejects(&noting("0 <= y, y <= 255", held), unlike(1), "Unproved 0");
        s.rejects(&noting("y == -256", held), unlike(1), "Unproved 1");
        s.rejects(&noting("y == 256", held), unlike(1), "Unproved 2");
        s.rejects(&noting("y == 1", held), unlike(2), "Misapplied");
    });
}

#[test]
fn relocated_values() {
    suite(|s| {
        let held = "x..x + 2: holds y, q..q + 2: filled y";
        let relocate = |index| Relocate(index, term("n"));
        adds(s, &noting("x == n", held), relocate(0), "n..n + 2: holds y");
        s.rejects(&noting("x <= n", held), on_first(relocate(0)), "Unproved 0");
        s.rejects(&noting("q == n", held), on_first(relocate(1)), "Misapplied");
    });
}

#[test]
fn nonzero_ranges() {
    suite(|s| {
        let case = |known| noting(known, "x..x + 1: holds y, p..n: nonzero, x..x + 2: holds y");
        let made = "x..x + 1: nonzero";
        adds(s, &case("-255 <= y, y <= -1"), NoteNonzero(0), made);
        let note = |index| on_first(NoteNonzero(index));
        s.rejects(&case("0 <= y, y <= 255"), note(0), "Unproved 0");
        s.rejects(&case("y == -256"), note(0), "Unproved 1");
        s.rejects(&case("y == 256"), note(0), "Unproved 2");
        s.rejects(&case("y == 1"), note(2), "Misapplied");

        let inside = |index| steps([on_first(InNonzero(index, 0)), have("y != 0")]);
        s.accepts(&case("p <= x, x + 1 <= n"), inside(1));
        s.rejects(&case("p <= x + 1, x + 1 <= n"), inside(1), "Unproved 0");
        s.rejects(&case("p <= x, x <= n"), inside(1), "Unproved 1");
        s.rejects(&case("p <= x, x + 1 <= n"), inside(2), "Misapplied");

        let past = |index| steps([on_first(PastNonzero(index, 0)), have("n <= x")]);
        s.accepts(&case("y == 0, p <= x"), past(1));
        s.rejects(&case("0 <= y, p <= x"), past(1), "Unproved 0");
        s.rejects(&case("y == 0, p <= x + 1"), past(1), "Unproved 1");
        s.rejects(&case("y == 0, p <= x"), past(2), "Misapplied");
    });
}
