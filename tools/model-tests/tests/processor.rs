//! A quick share of the comparison with this machine's processor.
#![cfg(target_arch = "x86_64")]

use crashproof_binary::Architecture;
use crashproof_model_tests::instructions::x86::{Model, Plan, Trial};
use crashproof_model_tests::{Ending, SIGILL, SIGSEGV, runs};

fn assert_none(differences: &[String]) {
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn endings(comparison: &runs::Comparison) -> Vec<Ending> {
    assert_none(&comparison.differences);
    comparison.runs.iter().map(|run| run.ending).collect()
}

#[test]
fn instructions_agree() {
    let trial = Trial::new(Plan {
        seed: 0,
        each: 4,
        strings: 2000,
    })
    .unwrap();
    assert_none(&trial.compare_lengths(None).unwrap());
    let comparison = trial.compare(&Model::default(), |_| true).unwrap();
    assert_none(&comparison.differences);

    // The decoder chooses the cases, so one that knew less would agree too. The overlong one counts.
    assert_eq!(comparison.counts.len(), 659);
    let total = comparison.total();
    assert!(
        total.ran > 4 * total.crashed && total.crashed > 100,
        "{total:?}"
    );
}

#[test]
fn system_calls_agree() {
    let mut comparison = runs::Comparison::on(Architecture::X86_64);
    comparison.add_system_calls().unwrap();
    let [exit, quit] = [70, 71].map(|status| Ending::Exited { status });
    let forbidden = Ending::Killed { signal: SIGSEGV };
    assert_eq!(endings(&comparison), [exit, quit, forbidden, forbidden]);
    assert!(comparison.runs[0].output.starts_with(b"itexexit"));
}

#[test]
fn a_run_of_a_twin_agrees() {
    let twin = runs::twin("long_jump");
    let elf = runs::build(Architecture::X86_64, &twin, &["BUG"]).unwrap();
    let mut comparison = runs::Comparison::on(Architecture::X86_64);
    comparison
        .add("long_jump", &elf, &[runs::crashing_input(&twin).unwrap()])
        .unwrap();
    assert_eq!(endings(&comparison), [Ending::Killed { signal: SIGILL }]);
}

#[test]
#[ignore = "compiles the model again for each fault"]
fn planted_faults_are_noticed() {
    let trial = Trial::new(Plan {
        seed: 0,
        each: 32,
        strings: 10_000,
    })
    .unwrap();
    let notices = |model: &Model, witness: &str| {
        let differences = match witness {
            "lengths" => trial.compare_lengths(Some(model)),
            _ => trial
                .compare(model, |name| name.starts_with(witness))
                .map(|it| it.differences),
        };
        !differences.unwrap().is_empty()
    };
    let copy = Model::with_fault("Instruction", "| RET", "| RET").unwrap();
    assert!(
        !notices(&copy, "Sar") && !notices(&copy, "lengths"),
        "a sound copy differs"
    );

    let faults = include_str!("../fixtures/x86/faults.txt").lines();
    let is_missed = |line: &&str| {
        let fields: Vec<&str> = line.split(" ;; ").collect();
        let [file, sound, faulty, witness] = fields.try_into().expect(line);
        !notices(&Model::with_fault(file, sound, faulty).unwrap(), witness)
    };
    let missed: Vec<&str> = faults
        .filter(|line| !line.starts_with('#'))
        .filter(is_missed)
        .collect();
    assert!(missed.is_empty(), "{missed:#?}");
}
