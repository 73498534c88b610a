//! The processes below a process.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

/// Its children, their children, and so on.
pub fn descendants(pid: Pid) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{pid}/task"));
    let children: String = (threads.into_iter().flatten().flatten())
        .filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    let children = children.split_whitespace();
    let children = children.filter_map(|child| Pid::from_raw(child.parse().ok()?));
    children
        .flat_map(|child| [vec![child], descendants(child)].concat())
        .collect()
}

pub fn kill_own_descendants() {
    kill_descendants(rustix::process::getpid());
}

/// Asks them to end, so that each can clear up.
pub fn interrupt_own_descendants() {
    for process in descendants(rustix::process::getpid()) {
        kill_process(process, Signal::TERM).ok();
    }
}

/// Stops them all first, so that none starts another meanwhile or is left an orphan.
pub fn kill_descendants(pid: Pid) {
    let mut stopped = Vec::new();
    while let Some(next) = descendants(pid).into_iter().find(|p| !stopped.contains(p)) {
        // A process may have ended since it was listed.
        kill_process(next, Signal::STOP).ok();
        stopped.push(next);
    }
    for process in stopped {
        kill_process(process, Signal::KILL).ok();
    }
}
