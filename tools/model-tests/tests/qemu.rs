//! A quick share of the comparison with QEMU.

use crashproof_binary::Architecture;
use crashproof_model_tests::instructions::riscv::{self, Plan, RESERVED};
use crashproof_model_tests::{Ending, runs};

#[test]
fn single_instructions_agree() {
    let comparison = riscv::compare(Plan {
        seed: 0,
        each: 32,
        sweep_stride: 37,
    })
    .unwrap();
    assert!(
        comparison.differences.is_empty(),
        "{}",
        comparison.differences.join("\n")
    );

    // RV64IMA has 87 instructions. `ecall` is left out, and the reserved words count as one.
    assert_eq!(comparison.counts.len(), 87);
    for (name, count) in &comparison.counts {
        assert_eq!(
            count.ran == 0,
            name == "ebreak" || name == RESERVED,
            "{name}: {count:?}"
        );
    }
}

#[test]
fn whole_runs_agree() {
    let mut comparison = runs::Comparison::on(Architecture::RiscV64);
    comparison.add_twin(&runs::twin("long_jump"), 0, 0).unwrap();
    assert!(
        comparison.differences.is_empty(),
        "{}",
        comparison.differences.join("\n")
    );

    let endings: Vec<Ending> = comparison.runs.iter().map(|run| run.ending).collect();
    let returned = Ending::Exited { status: 0 };
    assert_eq!(
        endings,
        [returned, returned, returned, Ending::Killed { signal: 5 }]
    );
}

#[test]
fn output_agrees() {
    let mut comparison = runs::Comparison::on(Architecture::RiscV64);
    comparison.add_system_calls().unwrap();
    assert!(
        comparison.differences.is_empty(),
        "{}",
        comparison.differences.join("\n")
    );
    assert_eq!(comparison.runs[0].output, b"abc3 bytes, -294, 84.0000\n");
}
