//! Keeps libFuzzer running, trades inputs with it, and follows up what it finds.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use crashproof_cache::{FileError, Scratch, scratch, write};
use crashproof_emulator::Ending;

use super::harness::{Harness, Outcome};
use crate::child::Sliced;
use crate::dictionary::spelled;
use crate::pool::{LONGEST_FUZZED, Pool};
use crate::runner::{Runner, wait};
use crate::turns::{Turn, locked};
use crate::{Find, Method};

/// A shallow bug is found before the native build would be ready.
const HEAD_START: Duration = Duration::from_secs(1);
const TRADE_EVERY: Duration = Duration::from_secs(1);
/// libFuzzer ends at its first crash, hang or large allocation. The pause before it starts again doubles.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_REPLAY: Duration = Duration::from_secs(10);
const WEIGHT: f64 = 1.0;
/// Beside a twin, no other method sees the code that only the program has.
const WEIGHT_BESIDE_TWIN: f64 = 3.0;
const FUEL: u64 = 1 << 30;
const OPTIONS: [&str; 3] = ["-timeout=20", "-rss_limit_mb=1024", "-verbosity=0"];

/// What all libFuzzers of a search share.
pub(crate) struct Campaign {
    folder: Scratch,
    /// How many inputs of the pool's corpus are in the folder, and the names of the files that are known.
    traded: Mutex<(usize, HashSet<OsString>)>,
}

impl Campaign {
    pub fn new(words: &[Vec<u8>]) -> Result<Self, FileError> {
        let campaign = Self {
            folder: scratch()?,
            traded: Mutex::default(),
        };
        write(&campaign.dictionary(), spelled(words))?;
        write(&campaign.corpus().join("empty"), [])?;
        Ok(campaign)
    }

    fn dictionary(&self) -> PathBuf {
        self.folder.path().join("dictionary")
    }

    fn corpus(&self) -> PathBuf {
        self.folder.path().join("corpus")
    }

    /// Writes the pool's new inputs, and gives libFuzzer's.
    fn trade(&self, pool: &Pool) -> Vec<Vec<u8>> {
        let (written, known) = &mut *locked(&self.traded);
        let ours = pool.corpus()[*written..].to_vec();
        for input in ours {
            // libFuzzer names a file by another hash, so it may come to hold an input twice.
            let name = crashproof_cache::sha256(&input);
            write(&self.corpus().join(&name), input).ok();
            known.insert(name.into());
            *written += 1;
        }
        let files = fs::read_dir(self.corpus()).into_iter().flatten().flatten();
        let new = files.filter(|file| known.insert(file.file_name()));
        new.filter_map(|file| fs::read(file.path()).ok()).collect()
    }
}

/// The method's turns, with an emulator if that has anything to run.
enum Seat<'p> {
    Emulating(Box<Runner<'p>>),
    Alone(&'p Pool, Turn<'p>),
}

impl<'p> Seat<'p> {
    fn take(pool: &'p Pool) -> Self {
        let weight = if pool.is_native {
            WEIGHT_BESIDE_TWIN
        } else {
            WEIGHT
        };
        match pool.has_code() {
            true => Self::Emulating(Runner::new(pool, weight).into()),
            false => Self::Alone(pool, pool.turns.join(weight)),
        }
    }

    fn turn(&mut self) -> &mut Turn<'p> {
        match self {
            Self::Emulating(runner) => &mut runner.turn,
            Self::Alone(_, turn) => turn,
        }
    }

    /// Hands on an input that libFuzzer has kept.
    fn offer(&mut self, input: Vec<u8>) {
        match self {
            Self::Emulating(runner) => runner.offer(input),
            Self::Alone(pool, _) => pool.corpus().push(input.into()),
        }
    }
}

pub(crate) fn fuzz(pool: &Pool, harness: &Harness, campaign: &Campaign) {
    if !wait(pool, HEAD_START) {
        return;
    }
    let (mut seat, mut pause) = (Seat::take(pool), FIRST_PAUSE);
    if !harness.build(pool, seat.turn()) {
        return;
    }
    while let Ok(folder) = scratch()
        && run_to_end((pool, &mut seat), harness, campaign, folder.path()).is_some()
    {
        let files = fs::read_dir(folder.path()).into_iter().flatten().flatten();
        let saved = files.filter(|file| file.file_name().to_string_lossy().starts_with("saved-"));
        for input in saved.filter_map(|file| fs::read(file.path()).ok()) {
            follow_up((pool, &mut seat), harness, input);
        }
        seat.turn().aside(|| wait(pool, pause));
        pause *= 2;
    }
}

/// Gives nothing if libFuzzer does not start, or the search is over.
fn run_to_end(
    (pool, seat): (&Pool, &mut Seat),
    harness: &Harness,
    campaign: &Campaign,
    folder: &Path,
) -> Option<()> {
    let mut command = harness.command(folder)?;
    let mut dictionary = OsString::from("-dict=");
    dictionary.push(campaign.dictionary());
    command
        .args(OPTIONS)
        .arg("-artifact_prefix=saved-")
        .arg(dictionary)
        .arg(campaign.corpus());
    let theirs = campaign.trade(pool);
    pool.suggestions().extend(theirs);
    let (mut child, mut traded) = (Sliced::start(&mut command)?, Instant::now());
    while child.advance(seat.turn()).is_none() {
        (!pool.must_stop()).then_some(())?;
        if traded.elapsed() >= TRADE_EVERY {
            for input in campaign
                .trade(pool)
                .into_iter()
                .filter(|it| it.len() <= LONGEST_FUZZED)
            {
                seat.offer(input);
            }
            traded = Instant::now();
        }
    }
    Some(())
}

/// An input that has crashed libFuzzer, or has been too much for it.
fn follow_up((pool, seat): (&Pool, &mut Seat), harness: &Harness, input: Vec<u8>) {
    let ending = match seat {
        Seat::Emulating(runner) if !pool.is_native => {
            Some(runner.run(&input, FUEL, Method::Fuzzing, &mut ()).ending)
        }
        _ => None,
    };
    tracing::info!(size = input.len(), ?ending, "libFuzzer has saved an input");
    match ending {
        Some(Ending::Crashed(_)) => {}
        Some(Ending::CutShort) => pool.postpone(&input, Method::Fuzzing),
        // The theorem is about one call, so a crash that needs the earlier ones does not count.
        _ => match harness.run(&input, LONGEST_REPLAY, pool, seat.turn()) {
            Some(Outcome::Crashes(kind)) => pool.report(Find::Native(input, kind)),
            _ if pool.is_native => pool.postpone(&input, Method::Fuzzing),
            _ => {}
        },
    }
}
