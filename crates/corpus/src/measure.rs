//! The wall time and the peak memory of a command, with all the processes that it starts.

use std::fs::{self, File};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};
use wait_timeout::ChildExt;

pub const SAMPLE_EVERY: Duration = Duration::from_millis(50);

pub struct Measured {
    /// None if the command was stopped at the limit.
    pub status: Option<ExitStatus>,
    pub seconds: f64,
    pub peak_bytes: u64,
    /// Standard output and standard error.
    pub output: String,
}

pub fn measure(command: &mut Command, limit: Duration) -> Result<Measured> {
    let folder = crashproof_cache::scratch()?;
    let path = folder.path().join("output");
    let log = File::create(&path)?;
    command.stdin(Stdio::null());
    command.stdout(log.try_clone()?).stderr(log);

    let start = Instant::now();
    let child = command.spawn();
    let mut child = child.with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let mut peak_bytes = 0;
    let status = loop {
        if let Some(status) = child.wait_timeout(SAMPLE_EVERY)? {
            break Some(status);
        }
        let family = family(Pid::from_child(&child));
        peak_bytes = peak_bytes.max(memory(&family));
        if start.elapsed() > limit {
            for pid in family {
                // It may have ended since it was listed.
                kill_process(pid, Signal::KILL).ok();
            }
            child.wait()?;
            break None;
        }
    };
    Ok(Measured {
        status,
        seconds: start.elapsed().as_secs_f64(),
        peak_bytes,
        output: String::from_utf8_lossy(&fs::read(path)?).into_owned(),
    })
}

/// The process and its descendants.
fn family(pid: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{pid}/task"));
    let children: String = (threads.into_iter().flatten().flatten())
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    let children = children.split_whitespace();
    let children = children.filter_map(|child| Pid::from_raw(child.parse().ok()?));
    std::iter::once(pid)
        .chain(children.flat_map(family))
        .collect()
}

/// What the processes hold together now or, if that is more, what one of them has held.
fn memory(processes: &[Pid]) -> u64 {
    let (mut together, mut alone) = (0, 0);
    for pid in processes {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
        together += bytes_of(&status, "VmRSS");
        alone = alone.max(bytes_of(&status, "VmHWM"));
    }
    together.max(alone)
}

/// The value in a line such as `Name:  value` of a file in `/proc`.
pub fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = pairs.find(|(key, _)| key.trim() == name)?;
    Some(value.trim())
}

pub fn bytes_of(text: &str, name: &str) -> u64 {
    let kibibytes = field(text, name).and_then(|value| value.strip_suffix(" kB")?.parse().ok());
    1024 * kibibytes.unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_summed_over_descendants() {
        let hold = "python3 -c 'import time; x = b\"x\" * 50_000_000; time.sleep(3)'";
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{hold} & {hold}; wait; echo done")]);
        let measured = measure(&mut shell, Duration::MAX).unwrap();
        assert!(measured.peak_bytes > 100_000_000);
        assert_eq!(measured.output, "done\n");
    }

    #[test]
    fn a_command_is_stopped_at_the_limit() {
        let measured = measure(Command::new("sleep").arg("1000"), Duration::ZERO).unwrap();
        assert_eq!(measured.status, None);
    }
}
