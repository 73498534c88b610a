//! How much memory processes hold, and a watch that ends the work before the system does.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rustix::process::{Pid, Resource, getpid, getrlimit};

use crate::{descendants, kill_descendants};

const WATCH_EVERY: Duration = Duration::from_millis(50);

/// The value in a line such as `Name:  value` of a file in `/proc`.
pub fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(':'));
    let (_, value) = pairs.find(|(key, _)| key.trim() == name)?;
    Some(value.trim())
}

/// The same for a size, in bytes.
pub fn bytes_of(text: &str, name: &str) -> Option<u64> {
    let kibibytes: u64 = field(text, name)?.strip_suffix(" kB")?.parse().ok()?;
    Some(1024 * kibibytes)
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

/// What a process and its descendants hold together now or, if that is more, what one of them has
/// held.
pub fn resident(pid: Pid) -> u64 {
    let (mut together, mut alone) = (0, 0);
    for process in descendants(pid).into_iter().chain([pid]) {
        let status = read(format!("/proc/{process}/status"));
        together += bytes_of(&status, "VmRSS").unwrap_or(0);
        alone = alone.max(bytes_of(&status, "VmHWM").unwrap_or(0));
    }
    together.max(alone)
}

/// What the machine has free, or what a control group allows if that is less.
fn available() -> Option<u64> {
    let groups = read("/proc/self/cgroup");
    let own = groups.lines().find_map(|line| line.strip_prefix("0::/"));
    let root = Path::new("/sys/fs/cgroup");
    let files = (Path::new(own.unwrap_or_default()).ancestors())
        .map(|group| root.join(group).join("memory.max"))
        .chain([root.join("memory/memory.limit_in_bytes")]);
    let limits = files.filter_map(|file| read(file).trim().parse().ok());
    let free = bytes_of(&read("/proc/meminfo"), "MemAvailable");
    limits.chain(free).min()
}

/// Memory grows between two looks, and the answer needs some too.
fn is_near(used: u64, limit: Option<u64>) -> bool {
    limit.is_some_and(|limit| used > limit / 10 * 9)
}

/// Until it is dropped, raises a flag and kills every child once memory runs short.
pub struct MemoryWatch {
    short: Arc<AtomicBool>,
    _alive: Arc<()>,
}

impl MemoryWatch {
    /// Besides `limit`, in bytes, it heeds the machine's memory, the control group and `ulimit -v`.
    pub fn start(limit: Option<u64>) -> io::Result<Self> {
        let limit = limit.into_iter().chain(available()).min();
        let address_space = getrlimit(Resource::As).current;
        let (short, alive) = (Arc::new(AtomicBool::new(false)), Arc::new(()));
        let (flag, owner) = (Arc::clone(&short), Arc::downgrade(&alive));
        let look = move || {
            let mapped = bytes_of(&read("/proc/self/status"), "VmSize").unwrap_or(0);
            if is_near(resident(getpid()), limit) || is_near(mapped, address_space) {
                flag.store(true, Ordering::SeqCst);
                kill_descendants(getpid());
            }
        };
        look();
        std::thread::Builder::new().spawn(move || {
            while owner.strong_count() > 0 {
                look();
                std::thread::sleep(WATCH_EVERY);
            }
        })?;
        Ok(Self {
            short,
            _alive: alive,
        })
    }

    /// The flag, for work in this process to look at.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.short)
    }

    pub fn ran_short(&self) -> bool {
        self.short.load(Ordering::SeqCst)
    }
}
