//! The hint compiler alone: the predicate that a hint becomes, and the problem that a faulty one gets.
//! In a predicate, `v1`, `v2` and so on are the observations, and then its own unknowns.

use std::fmt::Write;
use std::path::Path;
use std::sync::LazyLock;

use crashproof_binary::DebugInfo;
use crashproof_build::{Level, Request};
use crashproof_hints::{
    Assertion, Case, Claim, File, Guidance, Hints, Layout, Observation, Shape, place,
};
use crashproof_logic::Resource;
use expect_test::{Expect, expect};

const SOURCE: &str = include_str!("program.c");
const LIST: &str = "predicate list(struct node *p) = p == NULL || (\\block(p) && list(p->next));";

static DEBUG: LazyLock<DebugInfo> = LazyLock::new(|| {
    let request = Request {
        files: vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/program.c")],
        level: Level::O0,
        ..Request::default()
    };
    DebugInfo::parse(&crashproof_build::build(&request).unwrap().debug).unwrap()
});

/// The program has no loop.
struct Straight;

impl Layout for Straight {
    fn loops(&mut self, _: u64) -> Vec<Shape> {
        Vec::new()
    }

    fn joins(&mut self, _: u64) -> Vec<Shape> {
        Vec::new()
    }

    fn line(&self, _: &str, number: u32) -> Option<String> {
        SOURCE.lines().nth(number as usize - 1).map(String::from)
    }
}

fn compile(declarations: &str, clauses: &str) -> (File, Hints) {
    let text = format!("{declarations}\nfunction work {{ {clauses} }}");
    let file = File::parse(text.as_bytes()).unwrap();
    let hints = place(&file, &DEBUG, &mut Straight);
    (file, hints)
}

fn of_work(hints: &Hints) -> &Guidance {
    assert_eq!(hints.problems, []);
    &hints.functions[&DEBUG.address_of("work").unwrap()]
}

fn told_case(case: &Case) -> String {
    let facts = case.facts.iter().map(|(fact, _)| format!("{fact}\n"));
    let resources = case.resources.iter().map(|(resource, _)| match resource {
        Resource::Bytes(object) => format!("bytes from {} to {}\n", object.start, object.stop),
        Resource::Block(first, size) => format!("block at {first} of {size}\n"),
        Resource::Predicate(_, all) => format!(
            "predicate of {}\n",
            Vec::from_iter(all.iter().map(ToString::to_string)).join(", ")
        ),
    });
    facts.chain(resources).collect()
}

fn told(hints: &Hints, assertion: &Assertion) -> String {
    let mut text = String::new();
    for ((observation, _), number) in assertion.probe.observations.iter().zip(1..) {
        let seen = match observation {
            Observation::Register(register, _) => register.to_string(),
            Observation::Load(address, view) => format!("{view} at {address}"),
            Observation::Contents(pointer, view) => format!("the {view} array at {pointer}"),
            Observation::Position(pointer, _) => format!("the position of {pointer}"),
            other => format!("{other:?}"),
        };
        writeln!(text, "v{number} is {seen}").unwrap();
    }
    text + &told_case(&hints.theory.predicate(assertion.predicate).unwrap().if_so)
}

fn requires(declarations: &str, assertion: &str, expected: Expect) {
    let (_, hints) = compile(declarations, &format!("requires {assertion};"));
    let contract = of_work(&hints).contract.as_ref().unwrap();
    expected.assert_eq(&told(&hints, &contract.requires));
}

#[test]
fn a_chain_is_two_facts_about_an_argument_and_an_enumerator() {
    requires(
        "",
        "0 <= n < LIMIT",
        expect![[r#"
        v1 is a1
        v1 >= 0
        -v1 + 39 >= 0
    "#]],
    );
}

#[test]
fn a_definition_is_expanded_where_it_is_used() {
    requires(
        "logic integer twice(integer x) = 2 * x;",
        "twice(n + 1) == 6",
        expect![[r#"
        v1 is a1
        2*v1 - 4 == 0
    "#]],
    );
}

#[test]
fn a_macro_expands_unless_it_is_unclear_or_endless() {
    let macros = "#define MOST (LIMIT + (size_t)2)\n#define TWICE(x) x * 2\n#define n n\n\
                  #define TWO 1\n#define TWO 2\n#define LOOP LOOP + 1\n#define k 7";
    let placed = |assertion: &str| {
        let text = format!("function work {{ requires {assertion}; }}");
        let file = File::parse(text.as_bytes()).unwrap().with_macros(macros);
        place(&file.unwrap(), &DEBUG, &mut Straight)
    };
    let hints = placed("TWICE(TWICE(n + 1)) <= MOST");
    let contract = of_work(&hints).contract.as_ref().unwrap();
    assert_eq!(
        told(&hints, &contract.requires),
        "v1 is a1\n-4*v1 + 38 >= 0\n"
    );
    assert_eq!(placed("\\forall integer k; k > n ==> k > 0").problems, []);
    for name in ["TWO", "LOOP"] {
        let problems = placed(&format!("n < {name}")).problems;
        assert_eq!(
            problems[0].message,
            format!("nothing is called `{name}` here")
        );
    }
}

#[test]
fn a_field_that_is_not_owned_is_loaded() {
    requires(
        "",
        "p->next != NULL",
        expect![[r#"
        v1 is a0
        v2 is u64 at v1 + 8
        v2 != 0
    "#]],
    );
}

#[test]
fn a_field_of_an_owned_block_is_an_unknown_of_its_type() {
    requires(
        "",
        "\\block(p) && p->value > 7",
        expect![[r#"
        v1 is a0
        v2 is Found
        v1 - 4294967296 >= 0
        -v1 + 144115188075855871 >= 0
        v2 + 2147483648 >= 0
        -v2 + 2147483647 >= 0
        v2 - 8 >= 0
        bytes from v1 to v1 + 16
        block at v1 of 16
    "#]],
    );
}

#[test]
fn for_all_denies_a_counterexample() {
    requires(
        "",
        "\\forall integer k; 0 <= k < n ==> bytes[k] < 16",
        expect![[r#"
        v1 is a1
        v2 is a2
        v3 is the u8 array at v2
        v4 is the position of v2
        Never[v1, v3, v4] with 2 more (Defined1[v5, 32*v2 + 1, v4 + v3] and v4 >= 0 and -v4 + v1 - 1 >= 0 and v5 - 16 >= 0)
    "#]],
    );
}

#[test]
fn what_is_ensured_reads_parameters_from_ghosts() {
    let (_, hints) = compile("", "ensures \\result == n + LIMIT;");
    let contract = of_work(&hints).contract.as_ref().unwrap();
    expect![[r#"
        v1 is a0
        v2 is Ghost(Local(0))
        -v2 + v1 - 40 == 0
    "#]]
    .assert_eq(&told(&hints, contract.ensures.as_ref().unwrap()));
    assert_eq!(contract.requires.probe.results.len(), 1);
}

#[test]
fn a_recursive_predicate_has_a_guard_two_cases_and_their_lemmas() {
    let (_, hints) = compile(LIST, "requires list(p);");
    let requires = &of_work(&hints).contract.as_ref().unwrap().requires;
    let outer = hints.theory.predicate(requires.predicate).unwrap();
    let [(Resource::Predicate(id, _), _)] = outer.if_so.resources[..] else {
        panic!("{outer:?}")
    };
    let list = hints.theory.predicate(id).unwrap();
    assert_eq!(list.name.as_deref(), Some("list"));
    assert!(list.if_so.resources.is_empty());
    expect![[r#"
        unless v1 == 0
        v1 - 4294967296 >= 0
        -v1 + 144115188075855871 >= 0
        v2 >= 0
        -v2 + 18446744073709551615 >= 0
        bytes from v1 to v1 + 16
        block at v1 of 16
        predicate of v2
    "#]]
    .assert_eq(&format!(
        "unless {}\n{}",
        list.guard,
        told_case(&list.if_not)
    ));
    for so in [true, false] {
        assert!(hints.theory.position(Claim::Fold(id, so)).is_some());
        assert!(hints.theory.position(Claim::Unfold(id, so)).is_some());
    }
}

#[test]
fn a_statement_is_placed_at_the_line_of_its_text() {
    let (_, hints) = compile("", "before \"sink = p\" assert total > n;");
    let places = Vec::from_iter(of_work(&hints).actions.keys());
    let lines = Vec::from_iter(places.iter().map(|pc| DEBUG.frames(**pc)[0].line));
    assert_eq!(lines, [Some(12)]);
}

#[test]
fn the_digest_follows_the_meaning_of_a_contract() {
    let digest = |declarations, clauses| {
        of_work(&compile(declarations, clauses).1)
            .contract
            .as_ref()
            .unwrap()
            .digest
    };
    assert_eq!(
        digest("", "requires n > 0;"),
        digest("// moved\n", "requires n >= 1;")
    );
    assert_ne!(digest("", "requires n > 0;"), digest("", "requires n > 1;"));
}

#[test]
fn each_fault_is_named_at_its_part() {
    for (declarations, clauses, part, message) in [
        ("", "requires m > 0;", "m", "nothing is called `m`"),
        (
            "",
            "requires p->left == NULL;",
            "p->left",
            "no member `left`",
        ),
        ("", "decreases n ? 1 : 2;", "n ? 1 : 2", "a choice"),
        ("", "always n > 0;", "n > 0", "has no loop"),
        (
            "",
            "requires \\forall integer k; k > 0 ==> \\block(p + k);",
            "\\forall",
            "can own only",
        ),
        (
            "",
            "on entry use \\same(n, bytes);",
            "\\same",
            "takes a call",
        ),
        (
            "logic integer f(integer s[], integer n) = n <= 0 ? 0 : f(s, n - 1) + s[n];",
            "on entry use \\same(f(bytes, n), bytes);",
            "\\same",
            "reads more",
        ),
        ("", "requires n / 0 > 0;", "n / 0", "out of range"),
        ("", "requires *n > 0;", "n", "no pointer"),
        ("", "requires f(n);", "f", "declare no `f`"),
        ("", "requires !\\block(p);", "\\block(p)", "owns memory"),
        (
            "",
            "requires (\\forall integer k; k > n) ==> n > 0;",
            "\\forall integer k; k > n",
            "is a condition",
        ),
        (
            "",
            "before \"absent\" assert n > 0;",
            "\"absent\"",
            "no line of `work`",
        ),
        ("", "before \"total\" assert n > 0;", "\"total\"", "2 times"),
        ("", "loop 1 invariant n > 0;", "1", "none of the loops"),
        ("", "on entry ghost n = 1;", "n", "only a ghost"),
        (LIST, "requires list(p, n);", "list", "takes 1, not 2"),
        (LIST, "requires n > 0;", "list", "no hint uses `list`"),
        (
            "logic integer f(integer x) = f(x);",
            "requires f(n) > 0;",
            "f(x)",
            "recursive",
        ),
        (
            "predicate set(struct node *q) = q == NULL || set(q->next);",
            "requires set(p);",
            "q->next",
            "not owned",
        ),
    ] {
        let (file, hints) = compile(declarations, clauses);
        let [problem] = &hints.problems[..] else {
            panic!("{clauses}: {:?}", hints.problems)
        };
        assert!(problem.message.contains(message), "{clauses}: {problem:?}");
        assert!(
            file.quote(problem.span).contains(part),
            "{clauses}: {}",
            file.quote(problem.span)
        );
    }
}
