//! A child process that runs only in its method's turns.

use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use wait_timeout::ChildExt;

use crate::pool::Pool;
use crate::turns::{SLICE, Turn};

/// It is killed, with all that it has started, when this is dropped.
pub(crate) struct Sliced(Child);

impl Sliced {
    pub fn start(command: &mut Command) -> Option<Self> {
        crashproof_process::start(command).ok().map(Self)
    }

    /// Lets it run for one slice, and then waits for the next turn. Gives its status once it has ended.
    pub fn advance(&mut self, turn: &mut Turn) -> Option<ExitStatus> {
        let status = self.0.wait_timeout(SLICE).ok().flatten();
        if status.is_none() {
            let pid = Pid::from_child(&self.0);
            kill_process(pid, Signal::STOP).ok();
            turn.pass();
            kill_process(pid, Signal::CONT).ok();
        }
        status
    }
}

impl Drop for Sliced {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            crashproof_process::kill_descendants(Pid::from_child(&self.0));
            self.0.kill().and_then(|()| self.0.wait()).ok();
        }
    }
}

/// Gives nothing if it does not start, or has not ended after turns of `limit` in all.
pub(crate) fn finish(
    command: &mut Command,
    limit: Duration,
    pool: &Pool,
    turn: &mut Turn,
) -> Option<ExitStatus> {
    let mut child = Sliced::start(command)?;
    let slices = (0..=limit.as_millis() / SLICE.as_millis()).take_while(|_| !pool.must_stop());
    slices.into_iter().find_map(|_| child.advance(turn))
}
