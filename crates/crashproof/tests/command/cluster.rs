//! `prove --on slurm`, with scripts in place of Slurm's commands. scripts/test-cluster uses the real ones.

use super::*;

const MANIFEST: &str = "version = 1\n[defaults]\nfiles = [\"it's $HOME.c\"]\n\
    [target.safe]\ntimeout = 100\n[target.buggy]\ndefine = ['BUG']\n[target.other]\ndefine = ['OTHER']\n";
/// Runs the one task of an array at once.
const SBATCH: &str = "echo \"$@\" >>submitted\nfor folder; do :; done\n\
    SLURM_ARRAY_TASK_ID=0 sh \"$folder/array.sh\" \"$folder\" >\"$folder/0.log\" 2>&1 || echo >>failed\n";

fn cluster(sbatch: &str) -> Project {
    let project = Project::new("");
    project.write("it's $HOME.c", twin("records"));
    project.write("crashproof.toml", MANIFEST);
    project.write_script("bin/scontrol", "echo 'MaxArraySize  = 1'");
    project.write_script("bin/squeue", "");
    project.write_script("bin/sbatch", &format!("{sbatch}\necho \"$$;name\""));
    project
}

fn submit(project: &Project, options: &str) -> Answer {
    Answer::of(&mut project.shell(&format!(
        "PATH=$PWD/bin:$PATH exec \"$0\" prove --on slurm {options}"
    )))
}

#[test]
fn each_verdict_is_a_task_that_succeeds() {
    let project = cluster(SBATCH);
    let table = ["buggy   crash", "2 of 3 targets proved"];
    submit(&project, "--slurm-option --partition=long").expect(CRASH, &table);
    let submitted = String::from_utf8(project.read("submitted")).unwrap();
    assert_eq!(
        submitted
            .matches("--requeue --export=ALL --partition=long")
            .count(),
        3
    );
    assert_eq!(submitted.matches("--time=22 ").count(), 1);
    assert!(!project.path("failed").exists() && !project.path("crashproof-out/.tasks").exists());
}

#[test]
fn a_worker_s_word_is_not_a_proof() {
    let project = cluster(&format!("{SBATCH}echo >>crashproof-out/safe/certificate"));
    submit(&project, "--target safe").expect(ERROR, &["its proof fails on this machine"]);
    submit(&project, "--target safe --no-recheck").expect(PROVED, &[]);
}

#[test]
fn a_task_with_no_answer_is_an_error_even_beside_an_old_bundle() {
    let project = cluster("for folder; do :; done; echo 'DUE TO TIME LIMIT' >\"$folder/0.log\"");
    project.run("prove --target safe").expect(PROVED, &[]);
    submit(&project, "--target safe").expect(ERROR, &["left no verdict", "DUE TO TIME LIMIT"]);
    project
        .run("check crashproof-out/safe")
        .expect(ACCEPTED, &[]);
}

#[test]
fn a_missing_slurm_and_a_refused_job_are_named() {
    let project = cluster("echo 'sbatch: error: invalid partition specified: x' >&2; exit 1");
    submit(&project, "").expect(ERROR, &["Slurm refuses the job: invalid partition"]);
    let mut command = project.command("prove --on slurm");
    Answer::of(command.env("PATH", project.path("none"))).expect(ERROR, &["cannot run Slurm's"]);
}

#[test]
fn a_signal_cancels_the_tasks() {
    let project = cluster("");
    project.write_script("bin/squeue", "kill -TERM $PPID; sleep 100");
    project.write_script("bin/scancel", "echo \"$@\" >cancelled");
    assert_eq!(submit(&project, "--target safe").status, None);
    assert!(project.read("cancelled").starts_with(b"--name=crashproof-"));
}
