//! Shares the cores among the methods of a search.
//!
//! Each method has a thread, but only as many run as there are cores. The one that has had the least
//! time goes next, and time counts for less with a method that has lately found new edges.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// A method keeps its core for at least this long.
pub(crate) const SLICE: Duration = Duration::from_millis(30);
/// What a find adds to the weight of its method, and how long that lasts, in seconds of that method's time.
const REWARD: f64 = 0.25;
const MEMORY: f64 = 2.0;
const GREATEST_BONUS: f64 = 4.0;

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct Account {
    /// In seconds, divided by the weight.
    spent: f64,
    weight: f64,
    /// For its latest finds.
    bonus: f64,
    is_waiting: bool,
}

struct Ledger {
    free: usize,
    accounts: Vec<Account>,
    /// What the last method had spent when it got its turn. One that has slept saves up no time.
    now: f64,
}

pub(crate) struct Turns {
    ledger: Mutex<Ledger>,
    changed: Condvar,
}

/// One method's right to a core, which it gives up when this is dropped.
pub(crate) struct Turn<'t> {
    turns: &'t Turns,
    account: usize,
    since: Instant,
}

impl Turns {
    pub fn new(cores: usize) -> Self {
        let ledger = Ledger {
            free: cores,
            accounts: Vec::new(),
            now: 0.0,
        };
        Self {
            ledger: Mutex::new(ledger),
            changed: Condvar::new(),
        }
    }

    /// Waits for the first turn of a new method.
    pub fn join(&self, weight: f64) -> Turn<'_> {
        let mut ledger = locked(&self.ledger);
        let account = ledger.accounts.len();
        ledger.accounts.push(Account {
            weight,
            ..Account::default()
        });
        drop(ledger);
        let mut turn = Turn {
            turns: self,
            account,
            since: Instant::now(),
        };
        turn.take(0);
        turn
    }
}

impl Turn<'_> {
    pub fn is_over(&self) -> bool {
        self.since.elapsed() >= SLICE
    }

    /// Lets another method have the core, if the slice is over and one has a better claim.
    pub fn pass(&mut self) {
        if self.is_over() {
            self.charge();
            self.take(1);
        }
    }

    /// Leaves the core to the others meanwhile.
    pub fn aside<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.leave();
        let result = work();
        self.take(0);
        result
    }

    /// The method has found new edges.
    pub fn reward(&self) {
        let account = &mut locked(&self.turns.ledger).accounts[self.account];
        account.bonus = GREATEST_BONUS.min(account.bonus + REWARD);
    }

    fn charge(&self) {
        let account = &mut locked(&self.turns.ledger).accounts[self.account];
        let seconds = self.since.elapsed().as_secs_f64();
        account.spent += seconds / (account.weight + account.bonus);
        account.bonus *= (-seconds / MEMORY).exp();
    }

    fn leave(&self) {
        self.charge();
        locked(&self.turns.ledger).free += 1;
        self.turns.changed.notify_all();
    }

    /// Gives back so many cores, and waits for one.
    fn take(&mut self, held: usize) {
        let mut ledger = locked(&self.turns.ledger);
        let spent = ledger.accounts[self.account].spent.max(ledger.now);
        let own = &mut ledger.accounts[self.account];
        (own.spent, own.is_waiting) = (spent, true);
        ledger.free += held;
        self.turns.changed.notify_all();
        let must_wait = |ledger: &mut Ledger| {
            let ahead = ledger
                .accounts
                .iter()
                .filter(|it| it.is_waiting && it.spent < spent);
            ahead.count() >= ledger.free
        };
        let waited = self.turns.changed.wait_while(ledger, must_wait);
        let mut ledger = waited.unwrap_or_else(PoisonError::into_inner);
        (ledger.accounts[self.account].is_waiting, ledger.now) =
            (false, ledger.now.max(spent - SLICE.as_secs_f64()));
        ledger.free -= 1;
        self.turns.changed.notify_all();
        self.since = Instant::now();
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.leave();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn no_more_methods_run_than_there_are_cores() {
        let (turns, running, ended) = (Turns::new(2), AtomicUsize::new(0), AtomicUsize::new(0));
        let method = || {
            let mut turn = turns.join(1.0);
            for _ in 0..3 {
                assert!(running.fetch_add(1, Ordering::SeqCst) < 2);
                std::thread::sleep(SLICE);
                running.fetch_sub(1, Ordering::SeqCst);
                turn.pass();
            }
            ended.fetch_add(1, Ordering::SeqCst);
        };
        std::thread::scope(|scope| (0..5).for_each(|_| drop(scope.spawn(method))));
        assert_eq!(ended.into_inner(), 5);
    }
}
