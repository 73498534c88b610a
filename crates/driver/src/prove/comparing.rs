//! The search for a difference: Rocq runs the specification on inputs of the search, a batch at a time.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crashproof_bundle::report::{Difference, Digest, Reply};
use crashproof_check::{self as check, Exchange, Specification};
use crashproof_search::describe;
use crashproof_search::hunt::time_left;
use crashproof_search::replay::Executable;
use crashproof_search::replies::Replies;

use crate::Error;

/// While the prover works, the first batch waits this long, and each later one so many times as
/// long as the last has taken.
const HEAD_START: Duration = Duration::from_secs(10);
const PAUSES: u32 = 8;
const LONGEST_BATCH: Duration = Duration::from_secs(20);
const SHORTENINGS: usize = 8;

pub struct Comparing<'a> {
    specification: &'a Specification,
    program: &'a Executable,
    replies: Replies,
    deadline: Option<Instant>,
    /// When the next batch is due, unless the prover ends sooner.
    next: Instant,
}

/// An input with a reply that is not allowed, and the reply that is expected.
type Wrong = (Exchange, Vec<u8>);

impl<'a> Comparing<'a> {
    /// Gives nothing for a program that the emulator cannot run.
    pub fn new(
        specification: &'a Specification,
        program: &'a Executable,
        deadline: Option<Instant>,
    ) -> Option<Self> {
        Some(Self {
            specification,
            program,
            replies: Replies::new(program.machine()?),
            deadline,
            next: Instant::now() + HEAD_START,
        })
    }

    pub fn is_due(&self) -> bool {
        Instant::now() >= self.next
    }

    /// A batch that is too much for Rocq shows nothing.
    fn first_wrong(&self, mut trials: Vec<Exchange>) -> Result<Option<Wrong>, Error> {
        let end = Instant::now() + time_left(self.deadline, LONGEST_BATCH);
        match self.specification.first_wrong(&trials, end) {
            Ok(found) => {
                Ok(found.map(|(position, expected)| (trials.swap_remove(position), expected)))
            }
            Err(check::Error::TimedOut | check::Error::OutOfMemory | check::Error::Rocq { .. }) => {
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Compares one batch. Gives a short input, if QEMU too gives it a reply that is not allowed.
    pub fn compare(
        &mut self,
        mut corpus: Vec<Arc<[u8]>>,
    ) -> Result<Option<(Vec<u8>, Difference)>, Error> {
        let start = Instant::now();
        let examples = self.specification.examples().iter();
        corpus.extend(examples.map(|(input, _)| Arc::from(&input[..])));
        let batch = self.replies.batch(&corpus);
        let found = self.first_wrong(batch)?;
        self.next = Instant::now() + PAUSES * start.elapsed();
        let Some(mut wrong) = found else {
            return Ok(None);
        };
        for _ in 0..SHORTENINGS {
            let shorter = self.replies.shorter(&wrong.0.0);
            match self.first_wrong(shorter)? {
                Some(better) => wrong = better,
                None => break,
            }
        }
        let ((input, replied), expected) = wrong;
        let confirmed = self.program.qemu()?.output(&input, LONGEST_BATCH)?;
        let difference = difference(&input, &replied, &expected);
        Ok((confirmed == Some(replied)).then_some((input, difference)))
    }
}

fn difference(input: &[u8], replied: &[u8], expected: &[u8]) -> Difference {
    let same = replied.iter().zip(expected).take_while(|(a, b)| a == b);
    Difference {
        input: Digest::of(input),
        description: describe(input),
        replied: Reply::of(replied, describe),
        expected: Reply::of(expected, describe),
        offset: same.count().checked_sub(1),
    }
}
