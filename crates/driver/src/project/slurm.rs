//! Slurm's job arrays, through its commands.

use std::process::{Command, Stdio};
use std::time::{SystemTime, UNIX_EPOCH};

use crashproof_cache::write;

use super::engine::{Array, Engine, Queue, State};
use crate::Error;

/// Slurm's own default.
const LARGEST_ARRAY: usize = 1001;
/// The reasons for which any task waits its turn.
const ORDINARY_WAITS: [&str; 6] = [
    "None",
    "Priority",
    "Resources",
    "BeginTime",
    "Cleaning",
    "JobArrayTaskLimit",
];
/// Slurm keeps a copy of this script, so it finds the task's own through its argument.
const SCRIPT: &str = "#!/bin/sh\nexec /bin/sh \"$1/$SLURM_ARRAY_TASK_ID.sh\"\n";

pub struct Slurm<'a> {
    /// Of all this run's jobs. `squeue` forgets the number of a job that has ended, and then fails.
    name: String,
    largest_array: usize,
    options: &'a [String],
}

/// What a command prints, or what it complains of.
fn ask(command: &mut Command) -> Result<String, Error> {
    let name = command.get_program().display().to_string();
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let output = crashproof_process::spawn(command).and_then(|child| child.wait_with_output());
    let output = output.map_err(|cause| {
        let help = "run this on a machine that can submit to Slurm, or leave out --on".to_owned();
        Error::new(format!("cannot run Slurm's `{name}`: {cause}"), help)
    })?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let lines = complaint
            .lines()
            .map(|it| it.trim_start_matches(&format!("{name}: error: ")));
        return Err(Error::new(Vec::from_iter(lines).join("; "), None));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn failed(what: &str, help: &str) -> impl FnOnce(Error) -> Error {
    move |error| match error.help {
        Some(_) => error,
        None => Error::new(format!("{what}: {}", error.message), help.to_owned()),
    }
}

impl<'a> Slurm<'a> {
    pub fn find(options: &'a [String]) -> Result<Self, Error> {
        let settings = ask(Command::new("scontrol").args(["show", "config"]));
        let help = "see whether `sinfo` works, or leave out --on";
        let settings = settings.map_err(failed("Slurm does not answer", help))?;
        let mut pairs = settings.lines().filter_map(|line| line.split_once('='));
        let largest = pairs.find(|(key, _)| key.trim() == "MaxArraySize");
        let largest_array = largest.and_then(|(_, size)| size.trim().parse().ok());
        if largest_array == Some(0) {
            let help = "give each of several jobs a --shard".to_owned();
            return Err(Error::new("this cluster allows no job arrays", help));
        }
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap_or_default();
        Ok(Slurm {
            name: format!("crashproof-{:x}-{:x}", now.as_millis(), std::process::id()),
            largest_array: largest_array.unwrap_or(LARGEST_ARRAY),
            options,
        })
    }
}

/// Of a line with the job, the task, its state, its node and its reason.
fn task_in(line: &str) -> Option<((String, usize), State)> {
    let [job, number, state, node, reason] = Vec::from_iter(line.splitn(5, '|'))[..] else {
        return None;
    };
    let state = match state {
        "RUNNING" | "COMPLETING" | "SUSPENDED" | "STOPPED" => State::Running {
            node: node.to_owned(),
        },
        _ => State::Waiting((!ORDINARY_WAITS.contains(&reason)).then(|| reason.to_owned())),
    };
    Some(((job.to_owned(), number.parse().ok()?), state))
}

impl Engine for Slurm<'_> {
    fn largest_array(&self) -> usize {
        self.largest_array
    }

    fn submit(&self, array: &Array) -> Result<String, Error> {
        let script = array.folder.join("array.sh");
        write(&script, SCRIPT)?;
        let (time, megabytes) = (array.resources.time, array.resources.megabytes);
        let mut sbatch = Command::new("sbatch");
        sbatch.args(time.map(|it| format!("--time={}", it.as_secs().div_ceil(60))));
        sbatch.args(megabytes.map(|it| format!("--mem={it}M")));
        // Of two options, the later counts. So the user's may change those above, and not those below.
        sbatch
            .args(["--requeue", "--export=ALL"])
            .args(self.options);
        sbatch.args(["--parsable", "--open-mode=append", "--output=%a.log"]);
        sbatch.arg(format!("--job-name={}", self.name));
        sbatch.arg(format!("--array=0-{}", array.count - 1));
        sbatch
            .arg("--chdir")
            .args([array.folder, &script, array.folder]);
        let help = "give what the cluster asks for with --slurm-option, as in --slurm-option=--partition=NAME";
        let answer = ask(&mut sbatch).map_err(failed("Slurm refuses the job", help))?;
        // The name of a cluster may follow.
        Ok(answer
            .trim()
            .split(';')
            .next()
            .unwrap_or_default()
            .to_owned())
    }

    fn poll(&self) -> Result<Queue, Error> {
        let mut squeue = Command::new("squeue");
        // Without these, the user's own defaults might hide a task.
        for name in [
            "SQUEUE_STATES",
            "SQUEUE_PARTITION",
            "SQUEUE_ACCOUNT",
            "SQUEUE_QOS",
            "SQUEUE_USERS",
            "SQUEUE_FORMAT2",
        ] {
            squeue.env_remove(name);
        }
        squeue.args(["--noheader", "--all", "--array", "--format=%F|%K|%T|%N|%r"]);
        let help = "the tasks go on; run the same command again later, and it keeps what they have finished";
        let answer = ask(squeue.arg(format!("--name={}", self.name)));
        let answer = answer.map_err(failed("Slurm has stopped answering", help))?;
        Ok(answer.lines().filter_map(task_in).collect())
    }

    fn cancellation(&self) -> Command {
        let mut scancel = Command::new("scancel");
        scancel.arg(format!("--name={}", self.name));
        scancel
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wait_that_needs_a_person_has_a_reason() {
        let state = |line| task_in(line).map(|(_, state)| state);
        assert!(state("7|0|PENDING||Priority") == Some(State::Waiting(None)));
        let held = State::Waiting(Some("PartitionTimeLimit".into()));
        assert!(state("7|1|PENDING||PartitionTimeLimit") == Some(held));
        let running = State::Running { node: "n1".into() };
        assert!(task_in("7|2|RUNNING|n1|None") == Some((("7".into(), 2), running)));
    }
}
