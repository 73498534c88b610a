//! Ctrl-C and its kin leave no process and no temporary folder behind.

use std::io;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError, RwLock};

use rustix::process::getpid;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::{field, kill_descendants};

/// Held for writing from a signal until the process has ended.
static ENDING: RwLock<()> = RwLock::new(());

static LAST: Mutex<Vec<Command>> = Mutex::new(Vec::new());

/// For work that is no child of this process: a signal that ends it then runs this command too.
pub fn run_on_signal(command: Command) {
    LAST.lock()
        .unwrap_or_else(PoisonError::into_inner)
        .push(command);
}

/// From now on, a signal that ends this process ends all that it has started.
pub fn end_cleanly_on_signals() -> io::Result<()> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = field(&status, "SigIgn").and_then(|mask| u64::from_str_radix(mask, 16).ok());
    // `nohup` asks a command to outlive its terminal.
    let hangup = (ignored.unwrap_or(0) >> (SIGHUP - 1) & 1 == 0).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup))?;
    let wait = move || {
        if let Some(signal) = signals.forever().next() {
            let _ending = ENDING.write();
            kill_descendants(getpid());
            for command in LAST
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .iter_mut()
            {
                command.stdin(Stdio::null()).status().ok();
            }
            crashproof_cache::remove_own_scratch();
            signal_hook::low_level::emulate_default_handler(signal).ok();
        }
    };
    std::thread::Builder::new().spawn(wait).map(drop)
}

/// Does something short as a whole or, after a signal, not at all.
pub fn uninterrupted<T>(action: impl FnOnce() -> T) -> T {
    let _running = ENDING.read().unwrap_or_else(PoisonError::into_inner);
    action()
}
