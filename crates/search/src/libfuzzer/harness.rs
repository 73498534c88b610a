//! The native build, and single runs of it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use crashproof_cache::{Scratch, scratch, write};

use crate::child::finish;
use crate::pool::Pool;
use crate::turns::{Turn, locked};

const LONGEST_STEP: Duration = Duration::from_secs(600);
/// The ends of a run that the theorem does not count as crashes.
const LIMITS: [&str; 3] = ["out-of-memory", "timeout", "rss-limit-exceeded"];

/// What a sanitizer or libFuzzer calls the fault that its log shows.
pub fn kind(log: &str) -> Option<String> {
    let summary = log
        .lines()
        .rev()
        .find_map(|line| line.strip_prefix("SUMMARY: "))?;
    let (tool, words) = summary.split_once(": ")?;
    Some(match words.split(' ').next()? {
        _ if words.contains(" leaked in ") => "memory-leak".to_owned(),
        _ if tool == "libFuzzer" => words.replace(' ', "-"),
        first => first.to_owned(),
    })
}

/// A libFuzzer executable that is yet to be built.
pub struct Harness {
    /// Holds the executable, and whatever its build leaves.
    _folder: Scratch,
    path: PathBuf,
    steps: Mutex<Vec<Command>>,
    is_built: OnceLock<bool>,
    malloc_may_fail: bool,
    allows_exit: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    Survives,
    TimedOut,
    /// With the kind of the crash.
    Crashes(String),
}

impl Harness {
    /// The `steps` make the executable at `path`, in `folder`.
    pub fn new(
        (folder, path): (Scratch, PathBuf),
        steps: Vec<Command>,
        malloc_may_fail: bool,
        allows_exit: bool,
    ) -> Self {
        Self {
            _folder: folder,
            path,
            steps: Mutex::new(steps),
            is_built: OnceLock::new(),
            malloc_may_fail,
            allows_exit,
        }
    }

    /// Gives whether there is an executable. The first to ask builds it, and the others wait.
    pub(crate) fn build(&self, pool: &Pool, turn: &mut Turn) -> bool {
        let mut steps = std::mem::take(&mut *locked(&self.steps));
        if steps.is_empty() {
            return *turn.aside(|| self.is_built.wait());
        }
        *self.is_built.get_or_init(|| {
            steps.iter_mut().all(|step| {
                step.stdin(Stdio::null())
                    .stdout(Stdio::null())
                    .stderr(Stdio::null());
                finish(step, LONGEST_STEP, pool, turn).is_some_and(|status| status.success())
            })
        })
    }

    /// Whether its build has been tried, and has failed.
    pub fn has_failed(&self) -> bool {
        self.is_built.get() == Some(&false)
    }

    /// Its files go to `folder`, and its messages to the file `log` there.
    pub(crate) fn command(&self, folder: &Path) -> Option<Command> {
        let may_fail = u8::from(self.malloc_may_fail);
        let options = format!("detect_leaks=0:symbolize=0:allocator_may_return_null={may_fail}");
        let mut command = Command::new(&self.path);
        command
            .current_dir(folder)
            .env("TMPDIR", folder)
            .env("ASAN_OPTIONS", options);
        // What the harness itself prints would fill the disk.
        command
            .arg("-close_fd_mask=3")
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command.stderr(File::create(folder.join("log")).ok()?);
        Some(command)
    }

    /// Gives nothing if there is no executable, or the run has told nothing.
    pub(crate) fn run(
        &self,
        input: &[u8],
        limit: Duration,
        pool: &Pool,
        turn: &mut Turn,
    ) -> Option<Outcome> {
        self.is_built.get().filter(|is_built| **is_built)?;
        let folder = scratch().ok()?;
        write(&folder.path().join("input"), input).ok()?;
        let mut command = self.command(folder.path())?;
        let Some(status) = finish(
            command.args(["-rss_limit_mb=0", "input"]),
            limit,
            pool,
            turn,
        ) else {
            return Some(Outcome::TimedOut);
        };
        if status.success() {
            return Some(Outcome::Survives);
        }
        let log = String::from_utf8_lossy(&fs::read(folder.path().join("log")).ok()?).into_owned();
        let kind = kind(&log)?;
        match kind.as_str() {
            // It has called a function that none of the files defines.
            _ if log.contains("pc points to the zero page") => None,
            it if LIMITS.iter().any(|limit| it.starts_with(limit)) => None,
            it if self.allows_exit && it.ends_with("exited") => Some(Outcome::Survives),
            _ => Some(Outcome::Crashes(kind)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_summary_names_the_kind() {
        let kind = |text| kind(&format!("SUMMARY: a: b\nINFO: c\nSUMMARY: {text}\nMS: 1")).unwrap();
        assert_eq!(
            kind("AddressSanitizer: double-free (h+0x1) in free"),
            "double-free"
        );
        assert_eq!(
            kind("AddressSanitizer: 7 byte(s) leaked in 1 allocation(s)."),
            "memory-leak"
        );
        assert_eq!(kind("libFuzzer: deadly signal"), "deadly-signal");
    }
}
