//! Each harness in `tests/hinted` has true hints beside it, which one attempt must turn into a proof.
//! With `-DBUG` it can crash, and no attempt may prove it.

use serde_json::json;

use super::*;

fn is_proved_but_for_its_bug(name: &str) {
    let file = twins_folder().join("../hinted").join(name);
    let read = |extension| fs::read(file.with_extension(extension)).unwrap();
    let project = Project::new(read("c"));
    project.write("h.hints", read("hints"));
    let safe = project.prove("--hints h.hints --quick --json");
    assert_eq!(
        safe.expect(PROVED, &[]).json()["hints"]["problems"],
        json!([])
    );
    let buggy = project.prove("--hints h.hints --no-search --json -DBUG");
    assert_eq!(buggy.expect(UNDECIDED, &[]).json()["cause"], "open_checks");
}

macro_rules! hinted {
    ($($name:ident,)*) => {$(
        #[test]
        fn $name() {
            is_proved_but_for_its_bug(stringify!($name));
        }
    )*};
}

hinted! {
    always,
    measure,
    rows,
    two_levels,
    slice,
    member,
    fields,
    terminator,
    early_store,
    table,
    pointers,
    bits,
    same_bytes,
}
