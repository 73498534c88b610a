//! Proves each target as a task on a cluster, whose nodes share the file system with this machine.
//!
//! A task writes its bundle, and then its answer. This machine alone writes the summary, and it
//! checks each proof again, since a worker's word is not a proof.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crashproof_build::Zig;
use crashproof_bundle::report::{Report, Verdict};
use crashproof_cache::{At, Scratch, write};
use crashproof_check::Rocq;
use rayon::ThreadPool;

use super::engine::{Array, Engine, Resources, State};
use super::ledger::Ledger;
use super::task::Task;
use crate::check::{self, Decision};
use crate::{Error, Events, Notice, compile, kernel};

/// In `--out`. It gets a folder for each array, which stays only if a task has failed.
const TASKS: &str = ".tasks";
/// `--timeout` counts neither the build nor the audit of patches.
const MORE_TIME: Duration = Duration::from_secs(20 * 60);
/// And `--memory-limit` does not count the compiler, in MB.
const MORE_MEMORY: u32 = 1000;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// A scheduler may be silent this long, as while it restarts.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// A shared file system may show a task's answer this long after its end.
const LONGEST_LAG: Duration = Duration::from_secs(5);
const SHOWN_LINES: usize = 10;

/// A task that has been submitted.
struct Pending {
    task: Task,
    folder: PathBuf,
    id: (String, usize),
    state: State,
    /// When it was first seen to have left the queue.
    gone: Option<Instant>,
}

/// Fills the caches, since nodes may have no network.
fn prepare(task: Task, events: Events) -> Result<Task, Error> {
    compile::validate(&task.request)?;
    compile::toolchain(Zig::find()?, &task.request, events)?;
    Ok(task)
}

fn quoted(word: impl AsRef<OsStr>) -> Result<Vec<u8>, Error> {
    let quoted = shlex::bytes::try_quote(word.as_ref().as_bytes());
    Ok(quoted
        .map_err(|cause| Error::new(cause, None))?
        .into_owned())
}

/// It succeeds for every verdict.
fn script(task: &Task, answer: &Path) -> Result<Vec<u8>, Error> {
    let mut words = vec![quoted(std::env::current_exe().at("the executable")?)?];
    for argument in &task.arguments {
        words.push(quoted(argument)?);
    }
    let parts: [&[u8]; 7] = [
        b"answer=",
        &quoted(answer)?,
        b"\ncd ",
        &quoted(std::env::current_dir().at(".")?)?,
        b" || exit\nNO_COLOR=1 ",
        &words.join(&b' '),
        b" >\"$answer.$$\"\nstatus=$?\n[ $status -le 3 ] && mv \"$answer.$$\" \"$answer\" && [ $status != 2 ]\n",
    ];
    Ok(parts.concat())
}

fn submit(
    engine: &dyn Engine,
    tasks: &[Task],
    resources: Resources,
    out: &Path,
) -> Result<(PathBuf, String), Error> {
    let parent = out.join(TASKS);
    fs::create_dir_all(&parent).at(&parent)?;
    let folder = Scratch::with_prefix_in("", &parent).at(&parent)?;
    for (number, task) in tasks.iter().enumerate() {
        let file = folder.path().join(number.to_string());
        write(
            &file.with_extension("sh"),
            script(task, &file.with_extension("json"))?,
        )?;
    }
    let array = Array {
        folder: folder.path(),
        count: tasks.len(),
        resources,
    };
    let job = engine.submit(&array)?;
    Ok((folder.keep(), job))
}

impl Pending {
    fn file(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", self.id.1))
    }

    /// Nothing while the task may yet answer.
    fn result(&mut self, now: Option<&State>, events: Events) -> Option<Result<Report, Error>> {
        if let Ok(answer) = fs::read(self.file("json")) {
            return Some(serde_json::from_slice(&answer).map_err(|_| self.failure(&answer)));
        }
        let Some(now) = now else {
            let is_late = self.gone.get_or_insert_with(Instant::now).elapsed() > LONGEST_LAG;
            return is_late.then(|| Err(self.failure(&[])));
        };
        self.gone = None;
        let news = match (&std::mem::replace(&mut self.state, now.clone()), now) {
            (before, _) if before == now => return None,
            (State::Running { node }, _) => {
                format!("its task on {node} was stopped, and runs again")
            }
            (_, State::Running { node }) => format!("running on {node}"),
            (_, State::Waiting(reason)) => format!("waiting, because of {}", reason.as_ref()?),
        };
        let target = &self.task.name;
        events.notice(Notice::Task {
            target,
            news: &news,
        });
        None
    }

    fn failure(&self, answer: &[u8]) -> Error {
        let answer: serde_json::Value = serde_json::from_slice(answer).unwrap_or_default();
        if let Some(message) = answer["message"].as_str() {
            let help = answer["help"].as_str().map(|it| format!("\nhelp: {it}"));
            return Error::new(message.to_owned() + &help.unwrap_or_default(), None);
        }
        let (job, number) = &self.id;
        let Ok(log) = fs::read(self.file("log")) else {
            let why = "it was cancelled, or its node does not see --out";
            return Error::new(
                format!("task {job}_{number} has ended with no log: {why}"),
                None,
            );
        };
        let log = String::from_utf8_lossy(&log);
        let lines = Vec::from_iter(log.lines());
        let last = lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n");
        let file = self.file("log");
        Error::new(
            format!(
                "task {job}_{number} has left no verdict; see {}\n{last}",
                file.display()
            ),
            None,
        )
    }
}

/// The report in the bundle, which must be what the task has said. `check` holds it to the files.
fn confirmed(task: &Task, said: Report, rechecks: bool) -> Result<Report, Error> {
    let stored = crashproof_bundle::report(&task.bundle)?;
    if stored.program != said.program {
        return Err(Error::new(
            "its bundle is not the one that its task has reported",
            None,
        ));
    }
    if rechecks && matches!(stored.verdict, Verdict::Proved(_)) {
        let options = check::Options {
            bundle: &task.bundle,
            rebuild: false,
            paranoid: false,
            timeout: None,
            memory_limit: None,
        };
        if let Decision::Rejected { reasons } = check::run(&options, Events(&|_| ()))?.decision {
            return Err(Error::new(
                format!("its proof fails on this machine: {}", reasons.join("; ")),
                None,
            ));
        }
    }
    Ok(stored)
}

/// Submits an array for each kind of limits. Fails only if all are refused.
fn submit_all(
    engine: &dyn Engine,
    tasks: Vec<Task>,
    ledger: &Ledger,
    events: Events,
) -> Result<Vec<Pending>, Error> {
    let mut kinds: BTreeMap<Resources, Vec<Task>> = BTreeMap::new();
    for task in tasks {
        let resources = Resources {
            time: task.timeout.map(|it| it + MORE_TIME),
            megabytes: task.memory_limit.map(|it| it.saturating_add(MORE_MEMORY)),
        };
        kinds.entry(resources).or_default().push(task);
    }
    let (mut pending, mut refused) = (Vec::new(), Vec::new());
    for (resources, mut tasks) in kinds {
        while !tasks.is_empty() {
            let own = Vec::from_iter(tasks.drain(..tasks.len().min(engine.largest_array())));
            match submit(engine, &own, resources, ledger.out()) {
                Ok((folder, job)) => {
                    events.notice(Notice::Submitted {
                        job: &job,
                        targets: own.len(),
                    });
                    pending.extend(own.into_iter().enumerate().map(|(number, task)| Pending {
                        task,
                        folder: folder.clone(),
                        id: (job.clone(), number),
                        state: State::Waiting(None),
                        gone: None,
                    }));
                }
                Err(error) => refused.push((own, error)),
            }
        }
    }
    for (tasks, error) in refused {
        if pending.is_empty() {
            return Err(error);
        }
        for task in tasks {
            ledger.enter(
                &task.name,
                Err(Error::new(&error.message, None)),
                Duration::ZERO,
            );
        }
    }
    Ok(pending)
}

/// Gives `finish` each task with its result, as they come.
fn watch(
    engine: &dyn Engine,
    mut pending: Vec<Pending>,
    events: Events,
    mut finish: impl FnMut(Pending, Result<Report, Error>),
) -> Result<(), Error> {
    let (mut pause, mut heard) = (FIRST_PAUSE, Instant::now());
    while !pending.is_empty() {
        std::thread::sleep(pause);
        pause = (pause + pause / 4).min(LONGEST_PAUSE);
        let queue = match engine.poll() {
            Ok(queue) => queue,
            Err(error) if heard.elapsed() > LONGEST_SILENCE => return Err(error),
            Err(_) => continue,
        };
        heard = Instant::now();
        for mut one in std::mem::take(&mut pending) {
            match one.result(queue.get(&one.id), events) {
                None => pending.push(one),
                Some(result) => {
                    pause = FIRST_PAUSE;
                    finish(one, result);
                }
            }
        }
    }
    Ok(())
}

/// The proofs are checked again in `checkers`, if there are any.
pub fn run(
    engine: &dyn Engine,
    tasks: Vec<(&str, Result<Task, Error>)>,
    checkers: Option<&ThreadPool>,
    ledger: &Ledger,
    events: Events,
) -> Result<(), Error> {
    kernel::prepare_all(&Rocq::find()?, events)?;
    let mut ready = Vec::new();
    for (name, task) in tasks {
        match task.and_then(|task| prepare(task, events)) {
            Ok(task) => ready.push(task),
            Err(error) => ledger.enter(name, Err(error), Duration::ZERO),
        }
    }
    crashproof_process::run_on_signal(engine.cancellation());
    let pending = submit_all(engine, ready, ledger, events)?;

    // A folder stays if one of its tasks fails.
    let needless = Mutex::new(BTreeSet::from_iter(
        pending.iter().map(|it| it.folder.clone()),
    ));
    let finish = |one: Pending, result: Result<Report, Error>| {
        let result = result.and_then(|said| confirmed(&one.task, said, checkers.is_some()));
        let seconds = result.as_ref().map_or(0.0, |it| {
            it.seconds.build + it.seconds.prove + it.seconds.kernel
        });
        if result.is_err() {
            needless
                .lock()
                .expect("no holder panics")
                .remove(&one.folder);
        }
        let time = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        ledger.enter(&one.task.name, result, time);
    };
    match checkers {
        Some(pool) => pool.in_place_scope(|scope| {
            watch(engine, pending, events, |one, result| {
                scope.spawn(|_| finish(one, result))
            })
        })?,
        None => watch(engine, pending, events, finish)?,
    }
    for folder in needless.into_inner().expect("no holder panics") {
        fs::remove_dir_all(&folder).ok();
    }
    fs::remove_dir(ledger.out().join(TASKS)).ok();
    Ok(())
}
