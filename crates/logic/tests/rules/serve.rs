//! The services, called with `x`, `y` and `z` unless a case says otherwise.

use crate::support::Service::*;
use crate::support::*;

/// Gives the resources back in the slots that they came from.
fn serve(slots: &[Slot], marks: &[usize]) -> Step {
    Step::Serve(
        slots.into(),
        slots.into(),
        Usage {
            marks: marks.into(),
            ..Usage::default()
        },
    )
}

#[test]
fn addressability() {
    suite(|s| {
        let frame = || object("p..p + 64", "p..p + 64: filled 0, p + 8..p + 16: open");
        let check = |known| core_call(given(known).owning(frame()), Check);
        let good = check("p + 8 <= x, x + y <= p + 16, 0 <= y").holding(Register(8), "q");
        let after = s.accepts(&good, serve(&[FIRST], &[1]));
        assert_eq!(
            (after.regs.get(A1), after.regs.get(Register(8))),
            (None, Some(&term("q")))
        );
        assert_eq!(after.address(), Some(NEXT));
        s.rejects(&good, serve(&[FIRST], &[0]), "Misapplied");
        s.rejects(
            &good.holding(Register::LINK, "4101"),
            serve(&[FIRST], &[1]),
            "Misapplied",
        );
        s.rejects(
            &check("x == p + 8, y == -1"),
            serve(&[FIRST], &[1]),
            "Unproved 0",
        );
        s.rejects(
            &check("x == p + 7, y == 1"),
            serve(&[FIRST], &[1]),
            "Unproved 1",
        );
        s.rejects(
            &check("x == p + 9, y == 8"),
            serve(&[FIRST], &[1]),
            "Unproved 2",
        );
        s.accepts(&check("y == 0"), serve(&[], &[]));
        s.rejects(&check("y == 1"), serve(&[], &[]), "Unproved 0");

        let mark = |x, y, z| {
            let case = given("").owning(object("8*p..8*p + 64", "8*p..8*p + 32: open"));
            core_call(case, Mark)
                .holding(A0, x)
                .holding(A1, y)
                .holding(A2, z)
        };
        let after = s.accepts(&mark("8*p + 8", "16", "3"), serve(&[FIRST], &[]));
        assert_eq!(
            noted(&after),
            notes("8*p + 24..8*p + 32: open, 8*p..8*p + 11: open")
        );
        for (x, y, z, reason) in [
            ("8*p + 4", "8", "0", "Misapplied"),
            ("8*p", "4", "0", "Misapplied"),
            ("8*p", "8", "-1", "Unproved 0"),
            ("8*p", "8", "9", "Unproved 1"),
            ("8*p - 8", "8", "0", "Unproved 2"),
            ("8*p + 8", "64", "0", "Unproved 3"),
        ] {
            s.rejects(&mark(x, y, z), serve(&[FIRST], &[]), reason);
        }
    });
}

#[test]
fn blocks() {
    suite(|s| {
        let allocate = |known| core_call(given(known), Allocate);
        let step = || Step::Serve(vec![], vec![FIRST, SECOND], Usage::default());
        let after = s.accepts(&allocate("0 <= x, x <= 2^40"), step());
        assert_eq!(
            after.resource(FIRST),
            Some(&object("16*a..16*a + x", "16*a..16*a + x: open"))
        );
        assert_eq!(after.resource(SECOND), Some(&block("16*a", "x")));
        // Only a call with a mark learns the bound on a granted size, and no lower one.
        let then = |marks: &[usize], fact| {
            let usage = Usage {
                marks: marks.into(),
                ..Usage::default()
            };
            steps([Step::Serve(vec![], vec![FIRST, SECOND], usage), have(fact)])
        };
        let any = allocate("0 <= x, x <= 2^40");
        s.accepts(&any, then(&[0], "x <= 2^36"));
        s.rejects(&any, then(&[0], "x <= 2^36 - 1"), "Unproved 0");
        s.rejects(&any, then(&[], "x <= 2^36"), "Unproved 0");
        s.rejects(&allocate("x == -1"), step(), "Unproved 0");
        s.rejects(&allocate("x == 2^40 + 1"), step(), "Unproved 1");
        s.rejects(&allocate("x == 1"), serve(&[CONSTANTS], &[]), "Misapplied");

        let heap = |service, known, bytes| {
            core_call(given(known).owning(bytes).owning(block("p", "n")), service)
        };
        let (all, both) = (|| object("p..p + n", ""), || serve(&[FIRST, SECOND], &[]));
        let after = s.accepts(&heap(Release, "x == p", all()), both());
        assert_eq!(
            (after.resource(FIRST), after.resource(SECOND)),
            (None, None)
        );
        s.rejects(&heap(Release, "x == p + 1", all()), both(), "Unproved 0");
        s.rejects(
            &heap(Release, "x == p", object("p..p + n - 1", "")),
            both(),
            "Unproved 2",
        );
        s.rejects(
            &heap(Release, "x == p", read_only("p..p + n", "")),
            both(),
            "Misapplied",
        );
        s.rejects(
            &heap(Release, "x == p", all()),
            serve(&[FIRST], &[]),
            "Misapplied",
        );

        let after = s.accepts(&heap(Measure, "x == p", all()), serve(&[SECOND], &[]));
        assert_eq!(after.regs.get(A0), Some(&term("n")));
        s.rejects(
            &heap(Measure, "x == p + 1", all()),
            serve(&[SECOND], &[]),
            "Unproved 0",
        );
        s.rejects(
            &heap(Measure, "x == p", all()),
            serve(&[FIRST], &[]),
            "Misapplied",
        );
    });
}

#[test]
fn copies() {
    suite(|s| {
        let target = || object("x..x + 16", "x..x + 16: open");
        let source = || read_only("y..y + 12", "y..y + 12: open, y + 2..y + 6: holds q");
        let two = |service, z| {
            core_call(given("").owning(target()).owning(source()), service).holding(A2, z)
        };
        let between = || serve(&[FIRST, SECOND], &[0, 0]);
        for service in [Move, Copy] {
            let after = s.accepts(&two(service, "12"), between());
            assert_eq!(
                noted(&after),
                notes("x + 2..x + 6: holds q, x..x + 16: open")
            );
            s.rejects(&two(service, "-1"), between(), "Unproved 0");
            s.rejects(&two(service, "17"), between(), "Unproved 2");
            s.rejects(&two(service, "13"), between(), "Unproved 4");
            s.rejects(
                &two(service, "1"),
                serve(&[FIRST, SECOND], &[0, 1]),
                "Misapplied",
            );
            s.rejects(
                &two(service, "1"),
                serve(&[SECOND, FIRST], &[0, 0]),
                "Misapplied",
            );
        }
        for service in [Move, Copy, Fill] {
            s.accepts(&two(service, "0"), serve(&[], &[]));
            s.rejects(&two(service, "1"), serve(&[], &[]), "Unproved 0");
        }

        let inside = |service, to, from| two(service, "8").holding(A0, to).holding(A1, from);
        let ordered = |ordered| {
            Step::Serve(
                vec![FIRST],
                vec![FIRST],
                Usage {
                    marks: vec![0, 0],
                    written: Window::default(),
                    ordered,
                },
            )
        };
        s.accepts(&inside(Move, "x + 1", "x"), ordered(Order::Identical));
        for (order, to, from, overlapping) in [
            (Order::Identical, "x", "x", "x + 1"),
            (Order::Before, "x", "x + 8", "x + 7"),
            (Order::Behind, "x + 8", "x", "x + 1"),
        ] {
            s.accepts(&inside(Copy, to, from), ordered(order));
            s.rejects(&inside(Copy, to, overlapping), ordered(order), "Unproved 9");
        }

        let after = s.accepts(&two(Fill, "16"), serve(&[FIRST], &[0]));
        assert_eq!(noted(&after), notes("x..x + 16: filled y, x..x + 16: open"));
        s.rejects(&two(Fill, "17"), serve(&[FIRST], &[0]), "Unproved 2");
        s.rejects(
            &two(Fill, "1").holding(A0, "y"),
            serve(&[SECOND], &[0]),
            "Misapplied",
        );
    });
}

#[test]
fn linux() {
    suite(|s| {
        let call = |number, known| {
            system_call(
                given(known).owning(object("y..y + 8", "y..y + 8: filled 0")),
                number,
            )
        };
        let transfer = || steps([serve(&[FIRST], &[]), have("-4095 <= a"), have("a <= 8")]);
        let after = s.accepts(&call("63", "x == 0, z == 8"), transfer());
        assert_eq!(after.regs.get(A1), Some(&term("y")));
        assert!(noted(&after).iter().all(|note| note.from != term("y")));
        s.rejects(&call("63", "x == 1, z == 8"), transfer(), "Unproved 0");
        s.rejects(&call("63", "x == 0, z == 9"), transfer(), "Unproved 3");
        let constants = call("63", "x == 0, y == 8192, z == 1");
        s.rejects(&constants, serve(&[CONSTANTS], &[]), "Misapplied");

        s.accepts(&call("64", "x == 2, z == 8"), transfer());
        s.rejects(&call("64", "x == 3, z == 8"), transfer(), "Unproved 1");
        s.rejects(&call("64", "x == 1, z == 9"), transfer(), "Unproved 4");

        assert_eq!(
            s.accepts(&call("96", ""), serve(&[], &[])).regs.get(A0),
            None
        );
        for number in ["93", "222", "q"] {
            s.rejects(&call(number, ""), serve(&[], &[]), "Misapplied");
        }
    });
}

#[test]
fn protection() {
    suite(|s| {
        let (range, open) = ("4096*p..4096*p + 5000", "4096*p + 8..4096*p + 20: open");
        let call =
            |known, bytes| system_call(given(known).owning(bytes), "226").holding(A0, "4096*p");
        let (protect, owned) = (|| serve(&[FIRST], &[0]), || object(range, open));
        let after = s.accepts(&call("y == 904, z == 1", owned()), protect());
        assert_eq!(
            after.resource(FIRST),
            Some(&read_only("4096*p + 8..4096*p + 20", open))
        );
        s.rejects(&call("y == 904, z == 0", owned()), protect(), "Unproved 0");
        s.rejects(&call("y == -1, z == 1", owned()), protect(), "Unproved 1");
        s.rejects(&call("y == 905, z == 1", owned()), protect(), "Unproved 3");
        let known = "y == 0, z == 1";
        s.rejects(
            &call(known, read_only(range, open)),
            protect(),
            "Misapplied",
        );
        s.rejects(
            &call(known, owned()).holding(A0, "4096*p + 8"),
            protect(),
            "Misapplied",
        );
        let filled = object(range, "4096*p..4096*p + 8: filled 0");
        s.rejects(&call(known, filled), protect(), "Misapplied");
    });
}

#[test]
fn the_second_convention() {
    suite(|s| {
        let abi = Architecture::X86_64.abi();
        let saved = abi.part(Register(9), View::signed(32));
        let given = |known| given(known).on(Architecture::X86_64).holding(saved, "q");
        let fill = |known| {
            given(known)
                .at(core_address(Fill))
                .holding(abi.core_link, "p")
        };
        let after = s.accepts(&fill("z == 0, 0 <= p, p <= 4294967295"), serve(&[], &[]));
        let registers = [abi.result, saved, A0].map(|it| after.regs.get(it).cloned());
        assert_eq!(registers, [Some(term("x")), Some(term("q")), None]);
        assert_eq!(after.pc, term("p"));
        s.rejects(&fill("z == 0, p == -1"), serve(&[], &[]), "Unproved 1");
        s.rejects(
            &fill("z == 0, p == 4294967296"),
            serve(&[], &[]),
            "Unproved 2",
        );
        s.rejects(
            &core_call(given("z == 0"), Fill),
            serve(&[], &[]),
            "Misapplied",
        );

        let after = s.accepts(&system_call(given(""), "218"), serve(&[], &[]));
        assert_eq!(
            (after.regs.get(A1), after.regs.get(saved)),
            (None, Some(&term("q")))
        );
        s.rejects(&system_call(given(""), "96"), serve(&[], &[]), "Misapplied");
    });
}
