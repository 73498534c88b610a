//! Random walks that cut, copy and join notes, which has too many corners to list by hand.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::support::*;

/// Multiples of 8 in `8*p..8*p + 64`, some of which only the facts can order.
fn point() -> impl Strategy<Value = Term> {
    prop_oneof![
        3 => (0i128..=8).prop_map(|k| term("8*p") + 8 * k),
        1 => (0i128..=2).prop_map(|k| term("8*p + 8*n") + 8 * k),
    ]
}

/// A change to the object; `Some` service is called on these arguments.
fn change() -> impl Strategy<Value = (Option<Service>, [Term; 3], Vec<Step>)> {
    let reshape =
        |rule, takes: &[Slot], puts: &[Slot]| Step::UseReshape(rule, takes.into(), puts.into());
    (0..7, point(), point(), point(), 0usize..6, 0usize..6).prop_map(
        move |(kind, a, b, c, i, j)| {
            let serve = |marks: &[usize]| {
                let written = (j == 0).then(|| (a.clone(), term("8*p + 64"))).into();
                vec![Step::Serve(
                    vec![FIRST],
                    vec![FIRST],
                    Usage {
                        marks: marks.into(),
                        written,
                        ..Usage::default()
                    },
                )]
            };
            let (size, none) = (&b - &a, Default::default());
            match kind {
                0 => (Some(Service::Mark), [a.clone(), size, &c - &a], serve(&[])),
                1 => (
                    Some(Service::Fill),
                    [a.clone(), Term::constant(i), size],
                    serve(&[i]),
                ),
                2 | 3 => (Some(Service::Move), [a.clone(), c, size], serve(&[i, i])),
                4 => (
                    None,
                    none,
                    vec![reshape(Reshape::NameBytes(a, b), &[FIRST], &[FIRST])],
                ),
                5 => (
                    None,
                    none,
                    vec![reshape(Reshape::Narrow(i, a, b), &[FIRST], &[FIRST])],
                ),
                _ => {
                    let split = reshape(Reshape::SplitAt(a), &[FIRST], &[FIRST, SECOND]);
                    (
                        None,
                        none,
                        vec![split, reshape(Reshape::Merge, &[FIRST, SECOND], &[FIRST])],
                    )
                }
            }
        },
    )
}

#[test]
fn random_changes() {
    let mut runner = TestRunner::deterministic();
    let place = "8*p..8*p + 64";
    let first = object(
        place,
        &format!("{place}: open, {place}: image 8*p, 8*p + 8..8*p + 16: holds x"),
    );
    suite(|suite| {
        for _ in 0..12 {
            let (mut current, mut changes) = (first.clone(), 0);
            while changes < 8 {
                let (service, args, walk) = change().new_tree(&mut runner).unwrap().current();
                let mut case = given("2 <= n, n <= 3").owning(current.clone());
                if let Some(service) = service {
                    case = core_call(case, service);
                    for (register, arg) in [A0, A1, A2].into_iter().zip(args) {
                        case = case.holding(register, &arg.to_string());
                    }
                }
                if walk
                    .iter()
                    .try_fold(case.state(), |state, step| case.after(&state, step))
                    .is_some()
                {
                    let after = suite.accepts(&case, steps(walk));
                    current = after
                        .resource(FIRST)
                        .unwrap()
                        .substitute(Var(8), &terms("y"));
                    changes += 1;
                }
            }
        }
    });
}
