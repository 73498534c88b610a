//! Each harness in `tests/hinted` has true hints beside it, which one attempt must turn into a proof.
//! With `-DBUG` it can crash, and no attempt may prove it.

use serde_json::json;

use super::*;

fn project(name: &str) -> Project {
    let file = twins_folder().join("../hinted").join(name);
    let read = |extension| fs::read(file.with_extension(extension)).unwrap();
    let project = Project::new(read("c"));
    project.write("h.hints", read("hints"));
    project
}

fn is_proved_but_for_its_bug(name: &str) {
    let safe = project(name).prove("--hints h.hints --quick --json");
    assert_eq!(
        safe.expect(PROVED, &[]).json()["hints"]["problems"],
        json!([])
    );
    is_open_with_its_bug(name, "--quick");
}

fn is_open_with_its_bug(name: &str, effort: &str) {
    let buggy = project(name).prove(&format!("--hints h.hints {effort} --json -DBUG"));
    assert_eq!(buggy.expect(UNDECIDED, &[]).json()["cause"], "open_checks");
}

macro_rules! hinted {
    ($($name:ident,)*) => {
        $(
            #[test]
            fn $name() {
                is_proved_but_for_its_bug(stringify!($name));
            }
        )*

        #[test]
        #[ignore = "slow"]
        fn no_later_attempt_proves_a_bug() {
            $(is_open_with_its_bug(stringify!($name), "--no-search");)*
        }
    };
}

hinted! {
    always,
    measure,
    rows,
    two_levels,
    slice,
    unsigned_size,
    member,
    fields,
    terminator,
    early_store,
    table,
    pointers,
    bits,
    block_size,
    same_bytes,
}

#[test]
fn a_hint_elsewhere_leaves_shapes_and_bounds_on_elements_to_inference() {
    for name in ["shapes/words", "elements/bounds"] {
        let file = twins_folder().join(format!("../cases/{name}.c"));
        let project = Project::new(fs::read(file).unwrap());
        project.write("h.hints", "function LLVMFuzzerTestOneInput { paths 1; }");
        (project.prove("--hints h.hints --no-search")).expect(PROVED, &[]);
    }
}

#[test]
fn a_claim_of_owned_pointers_is_checked() {
    let file = twins_folder().join("../hinted/pointers");
    let read = |extension| fs::read_to_string(file.with_extension(extension)).unwrap();
    let project = Project::new(read("c"));
    for (old, new) in [("k < i ", "k < i + 1 "), ("(v[k])", "(v[k], 2)")] {
        project.write("h.hints", read("hints").replacen(old, new, 1));
        (project.prove("--hints h.hints --quick")).expect(UNDECIDED, &["this hint may not hold"]);
    }
}
