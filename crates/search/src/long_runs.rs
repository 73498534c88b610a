//! Finishes the runs on which a method's emulator has given up, for their time or their memory.
//!
//! The native build is by far the quickest, so it goes first if there is one. QEMU has no limit of
//! memory but the program's own. Only an input that crashes there is followed in the emulator again.
//!
//! Where the emulator has only a twin, the program itself runs them. It also runs each input that the
//! methods keep, since it may crash where the twin does not.

use std::sync::atomic::Ordering;
use std::time::Duration;

use crashproof_process::crash_signal;

use crate::libfuzzer::{Harness, Outcome};
use crate::pool::Pool;
use crate::replay::{LONGEST_RUN, Launcher};
use crate::runner::wait;
use crate::{Find, Method};

/// For an input that is no seed. It doubles with each run that passes it.
const FIRST_LIMIT: Duration = Duration::from_secs(2);
const WEIGHT: f64 = 0.5;
const LOOK_EVERY: Duration = Duration::from_millis(50);

pub(crate) fn run(pool: &Pool, launch: &Launcher, native: Option<&Harness>) {
    let (mut turn, mut usual_limit) = (pool.turns.join(WEIGHT), FIRST_LIMIT);
    let mut tried = 0;
    let mut next_kept = || {
        let is_due = pool.is_native && !pool.is_resting();
        let input = pool.corpus().get(tried).filter(|_| is_due)?.to_vec();
        tried += 1;
        Some((input, Method::Fuzzing))
    };
    while !pool.must_stop() {
        let Some((input, method)) = pool.next_long_run().or_else(&mut next_kept) else {
            turn.aside(|| wait(pool, LOOK_EVERY));
            continue;
        };
        let is_seed = method == Method::Seed;
        let limit = if is_seed { LONGEST_RUN } else { usual_limit };
        let natively = native
            .filter(|_| !is_seed && !pool.is_native)
            .and_then(|it| it.run(&input, limit, pool, &mut turn));
        let has_ended = match natively {
            Some(Outcome::Survives) => true,
            Some(Outcome::TimedOut) => false,
            _ => {
                let limit = if natively.is_some() {
                    LONGEST_RUN
                } else {
                    limit
                };
                let command = launch(&input).ok();
                let status = command
                    .and_then(|mut it| crate::child::finish(&mut it, limit, pool, &mut turn));
                if status.and_then(crash_signal).is_some() {
                    pool.report(Find::Run(input, method));
                }
                status.is_some()
            }
        };
        turn.pass();
        tracing::debug!(has_ended, ?method, "long run");
        if !has_ended && !pool.must_stop() {
            pool.given_up.fetch_add(1, Ordering::Relaxed);
            usual_limit = LONGEST_RUN.min(2 * usual_limit);
        }
    }
}
