//! The steps that no other module covers, and what all steps share.

use crate::support::*;

#[test]
fn registers_and_jumps() {
    suite(|s| {
        let copy = given("").holding(T0, "q").running(assign(*reg(A0)));
        assert_eq!(s.accepts(&copy, Step::Skip).regs.get(T0), None);
        let choice = given("").running(assign(*reg(Register::ANY)));
        assert_eq!(s.accepts(&choice, Step::Skip).regs.get(T0), None);
        s.rejects(&choice, Step::Execute(vec![]), "Misapplied");
        s.rejects(&given("").running(store(1)), Step::Skip, "Misapplied");
        s.rejects(
            &given("").running(store(1)),
            Step::Execute(vec![]),
            "Misapplied",
        );
        let failure = s.rejects(
            &copy,
            steps([Step::Skip, have("0 <= 0"), Step::Skip]),
            "NoInstruction",
        );
        assert_eq!(
            (failure.at, failure.after),
            (Some(NEXT.into()), FactId(FIRST_FACT + 1))
        );
        for pc in ["x", "2^64 + 4096", "-4"] {
            s.rejects(&copy.clone().at(term(pc)), Step::Skip, "NoInstruction");
        }
        let wrap = given("1 <= 0").running(assign(Expr::Wrap(View::signed(8), reg(A0))));
        s.rejects(&wrap, Step::Execute(terms("a")), "OutOfScope");

        let after = s.accepts(&given("").running(jump(*reg(A0))), Step::Execute(vec![]));
        assert_eq!(
            (&after.pc, after.regs.get(Register::LINK)),
            (&term("x"), Some(&term("4100")))
        );
        s.rejects(
            &given("").running(jump(*reg(T0))),
            Step::Execute(vec![]),
            "Misapplied",
        );

        let name = |signed, goal| steps([Step::NameRegister(T0, signed), have(goal)]);
        assert_eq!(
            s.accepts(&copy, name(true, "a <= 2^63 - 1")).regs.get(T0),
            Some(&term("a"))
        );
        s.accepts(&copy, name(false, "0 <= a"));
        s.rejects(&copy, name(true, "0 <= a"), "Unproved 0");

        let case = given("x == y + 2^64");
        let restate = |register, multiple| Step::Restate(register, term("y"), term(multiple));
        assert_eq!(
            s.accepts(&case, restate(A0, "1")).regs.get(A0),
            Some(&term("y"))
        );
        s.rejects(&case, restate(A0, "0"), "Unproved 0");
        s.rejects(&case, restate(T0, "1"), "Misapplied");
        s.rejects(
            &case,
            Step::Restate(A0, term("x + 2^64*a"), term("-a")),
            "OutOfScope",
        );
    });
}

#[test]
fn lemmas() {
    suite(|s| {
        let case = |known| given(known).owning(block("p", "n"));
        let apply =
            |index, args, slot| Step::UseLemma(index, terms(args), vec![slot], vec![SECOND]);
        let related = Fact::Rel(Relation::Defined(DefinitionId(1)), terms("a, n"));
        let script = steps([apply(0, "x, n", FIRST), Step::UseLaw(Law::Have(related))]);
        let after = s.accepts(&case("x == p, 1 <= n"), script);
        let folded = Resource::Predicate(DefinitionId(1), terms("x, a"));
        assert_eq!(
            (after.resource(FIRST), after.resource(SECOND)),
            (None, Some(&folded))
        );
        s.rejects(&case("1 <= n"), apply(0, "x, n", FIRST), "Unproved 0");
        s.rejects(&case("x == p"), apply(0, "x, n", FIRST), "Unproved 1");
        s.rejects(&case("1 <= n"), apply(1, "p, n", FIRST), "UnknownName");
        for (args, slot) in [
            ("p", FIRST),
            ("a, n", FIRST),
            ("p, n", CONSTANTS),
            ("p, n", THIRD),
        ] {
            s.rejects(&case("1 <= n"), apply(0, args, slot), "Misapplied");
        }
    });
}
