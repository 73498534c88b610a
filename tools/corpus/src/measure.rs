//! The wall time and the peak memory of a command, with all the processes that it starts.

use std::fs::{self, File};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crashproof_process::{kill_descendants, resident};
use rustix::process::Pid;
use serde::{Deserialize, Serialize};
use wait_timeout::ChildExt;

/// The unit of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;
pub const SAMPLE_EVERY: Duration = Duration::from_millis(50);

#[derive(Serialize, Deserialize)]
pub struct Measured {
    /// None if the command was stopped at the limit.
    #[serde(skip)]
    pub status: Option<ExitStatus>,
    pub seconds: f64,
    /// It has that of any other child that has ended meanwhile.
    pub cpu_seconds: f64,
    pub peak_bytes: u64,
    /// Standard output and standard error.
    pub output: String,
}

/// Of all the children that this process has waited for.
fn cpu_seconds() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/stat")?;
    // They are the fields 16 and 17, and the name in field 2 may hold spaces.
    let fields = status
        .rsplit(')')
        .next()
        .unwrap_or_default()
        .split_whitespace();
    let ticks: f64 = fields
        .skip(13)
        .take(2)
        .map(str::parse::<f64>)
        .sum::<Result<_, _>>()?;
    Ok(ticks / TICKS_PER_SECOND)
}

pub fn measure(command: &mut Command, limit: Duration) -> Result<Measured> {
    let folder = crashproof_cache::scratch()?;
    let path = folder.path().join("output");
    let log = File::create(&path)?;
    command.stdin(Stdio::null());
    command.stdout(log.try_clone()?).stderr(log);

    let (start, before) = (Instant::now(), cpu_seconds()?);
    let child = command.spawn();
    let mut child = child.with_context(|| format!("cannot run {:?}", command.get_program()))?;
    let mut peak_bytes = 0;
    let status = loop {
        if let Some(status) = child.wait_timeout(SAMPLE_EVERY)? {
            break Some(status);
        }
        let pid = Pid::from_child(&child);
        peak_bytes = peak_bytes.max(resident(pid));
        if start.elapsed() > limit {
            kill_descendants(pid);
            child.kill()?;
            child.wait()?;
            break None;
        }
    };
    Ok(Measured {
        status,
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: cpu_seconds()? - before,
        peak_bytes,
        output: String::from_utf8_lossy(&fs::read(path)?).into_owned(),
    })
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
        assert!(measured.cpu_seconds > 0.0);
        assert_eq!(measured.output, "done\n");
    }

    #[test]
    fn a_command_is_stopped_at_the_limit() {
        let measured = measure(Command::new("sleep").arg("1000"), Duration::ZERO).unwrap();
        assert_eq!(measured.status, None);
    }
}
