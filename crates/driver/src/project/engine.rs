//! What a cluster's scheduler must do for us.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::Error;

/// What each task of an array may take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resources {
    pub time: Option<Duration>,
    pub megabytes: Option<u32>,
}

/// Tasks that are numbered from 0.
pub struct Array<'a> {
    /// Holds the script `N.sh` of each, and gets its `N.log`.
    pub folder: &'a Path,
    pub count: usize,
    pub resources: Resources,
}

#[derive(Clone, PartialEq, Eq)]
pub enum State {
    /// With the reason, if it is one that time alone will not take away.
    Waiting(Option<String>),
    Running {
        node: String,
    },
}

/// The tasks that have not ended, by their job and their number.
pub type Queue = BTreeMap<(String, usize), State>;

pub trait Engine {
    fn largest_array(&self) -> usize;
    /// Gives the name of the job. A task whose node is lost must run again.
    fn submit(&self, array: &Array) -> Result<String, Error>;
    fn poll(&self) -> Result<Queue, Error>;
    /// Ends all that this run has submitted.
    fn cancellation(&self) -> Command;
}
