//! The rows of a run, and the `summary.json` that keeps them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use crashproof_bundle::report::{Report, Seconds};
use crashproof_bundle::summary::{FILE_NAME as SUMMARY, Outcome, Row, Summary, described};
use crashproof_bundle::{VERSION, to_json};
use crashproof_cache::At;
use crashproof_process::uninterrupted;

use crate::{Error, Events, Notice, inputs};

pub struct Ledger<'a> {
    /// Absolute, and as the user has named it.
    out: (PathBuf, String),
    /// Of all the manifest's targets.
    names: Vec<String>,
    baseline: Option<BTreeMap<String, Outcome>>,
    rows: Mutex<BTreeMap<String, Row>>,
    events: Events<'a>,
}

fn read_summary(file: &Path) -> Result<Summary, Error> {
    let text = inputs::read_text(file)?;
    let summary =
        serde_json::from_slice::<Summary>(text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&text));
    let summary = summary.ok().filter(|summary| summary.version == VERSION);
    summary.ok_or_else(|| {
        let help = format!("give the {SUMMARY} that an earlier run has left in its --out");
        Error::new(
            format!("{} is no summary of format {VERSION}", file.display()),
            help,
        )
    })
}

fn baseline(files: &[PathBuf]) -> Result<BTreeMap<String, Outcome>, Error> {
    let mut all = BTreeMap::new();
    for file in files {
        let rows = read_summary(file)?.targets.into_iter();
        all.extend(rows.map(|row| (row.name, row.verdict)));
    }
    Ok(all)
}

impl<'a> Ledger<'a> {
    /// Makes the folder `out`, unless a file there is in the way.
    pub fn open(
        out: &Path,
        names: Vec<String>,
        earlier: &[PathBuf],
        events: Events<'a>,
    ) -> Result<Self, Error> {
        let baseline = (!earlier.is_empty())
            .then(|| baseline(earlier))
            .transpose()?;
        if out.join(SUMMARY).exists() {
            read_summary(&out.join(SUMMARY)).map_err(|error| {
                Error::new(error.message, "give --out another folder".to_owned())
            })?;
        }
        std::fs::create_dir_all(out).at(out)?;
        Ok(Self {
            out: (
                std::path::absolute(out).at(out)?,
                out.to_string_lossy().into_owned(),
            ),
            names,
            baseline,
            rows: Mutex::default(),
            events,
        })
    }

    pub fn out(&self) -> &Path {
        &self.out.0
    }

    pub fn enter(&self, name: &str, result: Result<Report, Error>, time: Duration) {
        let (verdict, detail) = match &result {
            Ok(report) => described(report),
            Err(error) => (Outcome::Error, error.message.clone()),
        };
        let baseline = self.baseline.as_ref().map(|all| all.get(name).copied());
        let row = Row {
            name: name.to_owned(),
            verdict,
            detail,
            seconds: Seconds::of(time),
            unchanged: result.is_ok_and(|report| report.unchanged),
            baseline: baseline.flatten(),
            is_worse: baseline.is_some_and(|before| verdict > before.unwrap_or(Outcome::Undecided)),
        };
        // The failure of a worker that Ctrl-C has just ended is no news.
        uninterrupted(|| self.events.notice(Notice::TargetFinished(&row)));
        let mut rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        rows.insert(row.name.clone(), row);
    }

    /// Gives the summary of this run's targets. Only now is any stored, since that of a part of them
    /// might read "proved".
    pub fn close(self) -> Result<Summary, Error> {
        let rows = self.rows.lock().unwrap_or_else(PoisonError::into_inner);
        let own = self.summary(rows.values().cloned().collect());
        uninterrupted(|| self.store(own.targets.clone()))?;
        Ok(own)
    }

    fn summary(&self, rows: Vec<Row>) -> Summary {
        Summary::of(self.out.1.clone(), self.baseline.is_some(), rows)
    }

    /// The stored summary keeps the rows of the manifest's other targets, which another run may be
    /// storing at the same time.
    fn store(&self, new: Vec<Row>) -> Result<(), Error> {
        let (path, lock) = (
            self.out().join(SUMMARY),
            std::fs::File::open(self.out()).at(self.out())?,
        );
        lock.lock().at(self.out())?;
        let earlier = path.exists().then(|| read_summary(&path)).transpose()?;
        let rows = earlier.into_iter().flat_map(|summary| summary.targets);
        let mut rows = BTreeMap::from_iter(rows.chain(new).map(|row| (row.name.clone(), row)));
        rows.retain(|name, _| self.names.contains(name));
        let text = to_json(&self.summary(rows.into_values().collect())) + "\n";
        Ok(crashproof_cache::replace(&path, text.as_bytes())?)
    }
}
