//! The endings of a script.

use crate::support::*;

const OWN: Name = Name(1);
const OTHER: Name = Name(2);

fn goto(name: Name, args: &str) -> Ending {
    Ending::Goto(name, terms(args), vec![])
}

fn at(pc: &str) -> Sketch {
    Sketch {
        pc: term(pc),
        ..Sketch::default()
    }
}

#[test]
fn forks() {
    suite(|s| {
        let case = given("0 <= x, x <= 9, y == 5").running(if_less(false));
        let branch =
            |hints, yes, no| Ending::Branch(terms(hints), vec![], showing(yes), showing(no));
        s.accepts(&case, branch("0, 0", "x <= 4", "5 <= x"));
        assert_eq!(
            s.rejects(&case, branch("0, 0", "x <= 3", "1 <= 0"), "Unproved 0")
                .at,
            Some(TARGET.into())
        );
        assert_eq!(
            s.rejects(&case, branch("0, 0", "", "6 <= x"), "Unproved 0")
                .at,
            Some(NEXT.into())
        );
        s.rejects(&case, branch("0, 1", "", ""), "Unproved 2");
        s.rejects(&case, branch("0", "", ""), "Misapplied");
        s.rejects(&given(""), branch("", "", ""), "NoInstruction");
        s.rejects(
            &given("1 <= 0").running(if_equal()),
            branch("a", "", ""),
            "OutOfScope",
        );

        let cases = |test, yes, no| Ending::Cases(fact(test), showing(yes), showing(no));
        s.accepts(&case, cases("x == 0", "x <= 0", "1 <= x"));
        s.rejects(&case, cases("x == 0", "", "2 <= x"), "Unproved 0");
        s.rejects(&case, cases("a == 0", "", ""), "OutOfScope");
        s.rejects(&case, cases("x And y is z", "", ""), "Misapplied");
    });
}

#[test]
fn quantifiers() {
    suite(|s| {
        let case = given("x == 2*y");
        let half = |arg, found, none: Ending| {
            Ending::Search(
                terms(arg),
                1,
                facts("v1 == 2*v2"),
                showing(found),
                none.into(),
            )
        };
        let contradict =
            |id, values| Ending::Contradict(FactId(FIRST_FACT + id), terms(values), vec![]);
        s.accepts(&case, half("x", "a == y", contradict(1, "y")));
        s.rejects(&case, half("x", "a == x", contradict(1, "y")), "Unproved 0");
        s.rejects(&case, half("x", "", contradict(1, "y + 1")), "Unproved 0");
        s.rejects(&case, half("x", "", contradict(1, "y, y")), "Misapplied");
        s.rejects(&case, half("x", "", contradict(0, "y")), "Misapplied");
        s.rejects(&case, half("a", "", contradict(1, "y")), "OutOfScope");
    });
}

#[test]
fn exits() {
    suite(|s| {
        let exit = |number, status| system_call(given("x == 0"), number).holding(A0, status);
        for (number, status) in [("93", "0"), ("94", "70"), ("94", "71")] {
            s.accepts(&exit(number, status), Ending::Finish);
        }
        for (number, status) in [("93", "1"), ("93", "x"), ("96", "0")] {
            s.rejects(&exit(number, status), Ending::Finish, "Misapplied");
        }
    });
}

#[test]
fn labels() {
    suite(|s| {
        let value = Expr::Add(reg(A0), Expr::Const(1).into());
        let counting = given("0 <= x").running(Micro::Assign {
            register: A0,
            value,
            next: START,
        });
        let head = |invariant| Sketch {
            parameters: 1,
            changed_registers: vec![(A0, term("a"))],
            facts: facts(invariant),
            ..at("4096")
        };
        let round = |name| then([Step::Execute(vec![])], goto(name, "a + 1"));
        let repeat = |invariant, body| {
            Ending::Labels(vec![(OWN, head(invariant), body)], goto(OWN, "x").into())
        };
        s.accepts(&counting, repeat("x <= a", round(OWN)));
        s.rejects(&counting, repeat("a <= x", round(OWN)), "Unproved 0");
        s.rejects(&counting, repeat("1 <= a", round(OWN)), "Unproved 0");
        s.rejects(&counting, repeat("", round(OTHER)), "UnknownName");
        s.rejects(
            &counting,
            repeat("", then([have("0 <= x")], goto(OWN, "a"))),
            "Unguarded",
        );

        let pair = |second| {
            let group = vec![
                (OWN, head("0 <= a"), round(OTHER)),
                (OTHER, head("1 <= a"), second),
            ];
            Ending::Labels(group, goto(OWN, "x").into())
        };
        s.accepts(&counting, pair(round(OWN)));
        s.rejects(&counting, pair(goto(OWN, "a").into()), "Unguarded");
    });
}

#[test]
fn contracts() {
    suite(|s| {
        // The function returns at once, to the address in `a0`.
        let case = given("")
            .holding(A0, "4100")
            .owning(block("p", "n"))
            .running(jump(*reg(A0)));
        let entry = Sketch {
            parameters: 1,
            changed_registers: vec![(A0, term("a"))],
            ..at("4096")
        };
        let exit = |promise| Sketch {
            parameters: 1,
            facts: facts(promise),
            ..at("a")
        };
        let returning = || then([Step::Execute(vec![])], goto(OTHER, "a + 1"));
        let define = |promise, body: Script, rest: Ending| {
            Ending::Contracts(
                vec![(OWN, entry.clone(), vec![(OTHER, exit(promise))], body)],
                rest.into(),
            )
        };
        let call =
            |name, arg, returns: &[Script]| Ending::Call(name, terms(arg), vec![], returns.into());
        let keep = || Step::UseReshape(Reshape::Reslot, vec![FIRST], vec![FIRST]);
        let back = &[steps([keep(), have("4100 <= a")])][..];
        s.accepts(
            &case,
            define("a <= b", returning(), call(OWN, "4100", back)),
        );
        s.rejects(
            &case,
            define("b <= a", returning(), call(OWN, "4100", back)),
            "Unproved 0",
        );
        s.rejects(
            &case,
            define("", returning(), call(OWN, "4100", back)),
            "Unproved 0",
        );
        s.rejects(
            &case,
            define("a <= b", returning(), call(OWN, "4104", back)),
            "Unproved 0",
        );
        s.rejects(
            &case,
            define("a <= b", returning(), call(OWN, "4100", &[])),
            "Misapplied",
        );
        s.rejects(
            &case,
            define("a <= b", returning(), call(OTHER, "4100", back)),
            "UnknownName",
        );
        s.rejects(
            &case,
            define("a <= c", returning(), call(OWN, "4100", back)),
            "OutOfScope",
        );
        let absurd = case.clone().knowing(fact("1 <= 0"));
        s.rejects(
            &absurd,
            define("", returning(), call(OWN, "a", back)),
            "OutOfScope",
        );

        // A body sees neither the caller's resources nor its labels.
        s.rejects(
            &case,
            define("", steps([keep()]), Ending::Finish),
            "Misapplied",
        );
        s.rejects(&case, define("", steps([]), Ending::Finish), "UnknownName");

        let recursing = given("")
            .holding(A0, "4100")
            .running(jump(Expr::Const(START.into())));
        let again = || call(OWN, "a", &[goto(OTHER, "b").into()]);
        let finish = || call(OWN, "4100", &[showing("4100 <= a")]);
        s.accepts(
            &recursing,
            define("a <= b", then([Step::Execute(vec![])], again()), finish()),
        );
        s.rejects(
            &recursing,
            define("a <= b", again().into(), finish()),
            "Unguarded",
        );
    });
}
