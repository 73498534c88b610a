//! Tells a Rust panic from other traps. Each panic is a trap, so only its frames say which it is.

use crate::report::Frame;

/// The folder of the standard library in the debug information.
const STANDARD: &str = "/rustc/library/";
pub const KIND: &str = "panic";

/// By a part of the name of a function of the standard library. The first that fits counts.
const CAUSES: &[(&str, &str)] = &[
    (
        "precondition_check",
        "an `unsafe` function's precondition is violated",
    ),
    ("panic_misaligned", "a pointer is misaligned"),
    ("panic_null_pointer", "a pointer is null"),
    ("panic_bounds_check", "an index is out of bounds"),
    ("by_zero", "a divisor is zero"),
    ("capacity_overflow", "a capacity is too large"),
    ("_overflow", "arithmetic overflows"),
    (
        "slice_error_fail",
        "a range of a string is out of bounds, or splits a character",
    ),
    ("slice_index_fail", "a range is out of bounds"),
    ("len_mismatch_fail", "two slices differ in length"),
    (
        "unwrap_failed",
        "`unwrap` or `expect` meets an error or `None`",
    ),
    ("expect_failed", "`expect` meets `None`"),
    ("assert_failed", "an assertion fails"),
    ("panic", "the program panics"),
];

/// Why a program panics that has trapped with this stack, if it does.
pub fn cause(stack: &[Frame]) -> Option<&'static str> {
    let is_standard = |frame: &&Frame| {
        frame
            .file
            .as_ref()
            .is_some_and(|it| it.starts_with(STANDARD))
    };
    let names = stack.iter().take_while(is_standard);
    let names = Vec::from_iter(names.filter_map(|frame| frame.function.as_deref()));
    let fits = |(part, _): &&(&str, &str)| names.iter().any(|name| name.contains(part));
    CAUSES.iter().find(fits).map(|(_, words)| *words)
}
