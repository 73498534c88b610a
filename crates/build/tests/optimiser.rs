//! The optimiser hides no bug, and arithmetic ends as on x86-64.

mod support;

use crashproof_binary::Architecture::{RiscV64, X86_64};
use support::run_cases;

#[test]
fn each_c_case_crashes_exactly_if_its_name_says_so() {
    run_cases(RiscV64, "harness.c", include_str!("optimiser.c"));
}

#[test]
fn each_cxx_case_crashes_exactly_if_its_name_says_so() {
    run_cases(RiscV64, "harness.cc", include_str!("optimiser.cc"));
}

#[test]
#[ignore = "slow"]
fn and_so_they_do_on_x86_64() {
    run_cases(X86_64, "harness.c", include_str!("optimiser.c"));
    run_cases(X86_64, "harness.cc", include_str!("optimiser.cc"));
}
