//! The options that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use crashproof_build::Request;
use crashproof_prove::Heuristics;

/// How long the search for a crash goes on, where no option says.
const SEARCH_TIME: Duration = Duration::from_secs(60);

/// A harness with its library, and what is known of its inputs.
pub struct Target {
    /// Without the patches.
    pub request: Request,
    pub patches: Vec<PathBuf>,
    pub seeds: Seeds,
}

pub struct Seeds {
    pub folders: Vec<PathBuf>,
    pub dictionaries: Vec<PathBuf>,
}

/// How patches are judged.
pub struct Auditing {
    /// The inputs that they mend. Without any, one is searched for.
    pub crashes: Vec<PathBuf>,
    pub time: Duration,
}

/// How hard to try.
pub struct Effort {
    pub timeout: Option<Duration>,
    pub search_time: Option<Duration>,
    /// In megabytes.
    pub memory_limit: Option<u32>,
    pub quick: bool,
    /// The only function that matters.
    pub function: Option<String>,
    pub no_search: bool,
    /// Whether the search goes on after a crash.
    pub keep_going: bool,
    pub no_native: bool,
    pub statistics: bool,
    /// The heuristics that are turned off.
    pub without: Heuristics,
}

impl Effort {
    /// Gives nothing if there is to be no search.
    pub(crate) fn search_time(&self) -> Option<Duration> {
        let time = (self.search_time.or(self.timeout)).unwrap_or(SEARCH_TIME);
        (!self.no_search && !self.quick && !time.is_zero()).then_some(time)
    }

    /// As the command takes it. Reports hold a hash of these words.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let limits = [
            self.timeout
                .map(|time| format!("--timeout={}", time.as_secs_f64())),
            self.search_time
                .map(|time| format!("--search-time={}", time.as_secs_f64())),
            self.memory_limit
                .map(|size| format!("--memory-limit={size}")),
            self.quick.then(|| "--quick".into()),
            self.function
                .as_ref()
                .map(|name| format!("--function={name}")),
            self.no_search.then(|| "--no-search".into()),
            self.keep_going.then(|| "--keep-going".into()),
            self.no_native.then(|| "--no-native".into()),
            self.statistics.then(|| "--statistics".into()),
        ];
        let without = self.without.iter().map(|name| format!("--without={name}"));
        limits.into_iter().flatten().chain(without).collect()
    }
}
