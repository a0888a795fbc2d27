//! Decides whose work gets the next thread, so that users share a pool by the time that they take.
//!
//! This is start-time fair queueing. Each user has a virtual time, which is the thread time that they have used, and
//! the lowest goes next. Work cannot be interrupted, so one spare thread lets short work pass work that takes seconds.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

/// A user who is further ahead of the others than this gets no preference until they have caught up.
const MOST_LEAD: Duration = Duration::from_secs(3);
const LONG_WORK: Duration = Duration::from_millis(250);
/// Work that is running counts as this much, so that threads which come free together go to different users.
const RUNNING_COUNTS_AS: Duration = Duration::from_millis(10);

/// Whose share of a pool pays for some work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Requester {
    /// The ladder, other jobs, and local commands.
    #[default]
    Platform,
    /// Everyone who is not logged in.
    Visitors,
    User(i64),
}

pub struct FairQueue<T> {
    threads: usize,
    running: usize,
    /// The virtual time at which the latest work started. Newcomers begin here, so idling earns no credit.
    clock: Duration,
    accounts: HashMap<Requester, Account<T>>,
}

struct Account<T> {
    used: Duration,
    running: u32,
    last_took: Duration,
    /// Work that a person is waiting for.
    urgent: VecDeque<T>,
    other: VecDeque<T>,
}

impl<T> Account<T> {
    fn is_waiting(&self) -> bool {
        !self.urgent.is_empty() || !self.other.is_empty()
    }
}

impl<T> FairQueue<T> {
    pub fn new(threads: usize) -> Self {
        Self { threads, running: 0, clock: Duration::ZERO, accounts: HashMap::new() }
    }

    pub fn push(&mut self, requester: Requester, is_urgent: bool, work: T) {
        let account = self.accounts.entry(requester).or_insert_with(|| Account {
            used: self.clock,
            running: 0,
            last_took: Duration::ZERO,
            urgent: VecDeque::new(),
            other: VecDeque::new(),
        });
        if is_urgent { &mut account.urgent } else { &mut account.other }.push_back(work);
    }

    pub fn has_waiters(&self) -> bool {
        self.accounts.values().any(Account::is_waiting)
    }

    /// The next work that may start now. Call `finish` when it has ended.
    pub fn start_next(&mut self) -> Option<(Requester, T)> {
        if self.running > self.threads {
            return None;
        }
        let (has_free_thread, clock) = (self.running < self.threads, self.clock);
        let long_work_runs = self.accounts.values().any(|account| account.running > 0 && account.last_took > LONG_WORK);
        let is_modest = |account: &Account<T>| account.used <= clock + MOST_LEAD;
        let goes_first = |account: &Account<T>| !account.urgent.is_empty() && is_modest(account);
        let may_use_spare = |account: &Account<T>| {
            account.running == 0 && (goes_first(account) || long_work_runs && is_modest(account))
        };
        let (&requester, account) = (self.accounts.iter_mut())
            .filter(|(_, account)| account.is_waiting() && (has_free_thread || may_use_spare(account)))
            .min_by_key(|(_, account)| (!goes_first(account), account.used + RUNNING_COUNTS_AS * account.running))?;
        // Work that was let ahead of its turn must not move the clock, or its user's lead would never grow.
        if has_free_thread && !goes_first(account) {
            self.clock = clock.max(account.used);
        }
        account.running += 1;
        self.running += 1;
        account.urgent.pop_front().or_else(|| account.other.pop_front()).map(|work| (requester, work))
    }

    pub fn finish(&mut self, requester: Requester, took: Duration) {
        self.running -= 1;
        if let Some(account) = self.accounts.get_mut(&requester) {
            (account.running, account.used, account.last_took) = (account.running - 1, account.used + took, took);
        }
        let is_active = |account: &Account<T>| account.running > 0 || account.is_waiting();
        // A lead is only over others who wanted the threads meanwhile.
        if !self.accounts.values().any(is_active) {
            self.accounts.clear();
        }
        self.accounts.retain(|_, account| is_active(account) || account.used > self.clock);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GREEDY: Requester = Requester::User(1);
    const OTHER: Requester = Requester::User(2);
    const LONG: Duration = Duration::from_secs(5);
    const SHORT: Duration = Duration::from_millis(100);

    fn next(queue: &mut FairQueue<()>) -> Option<Requester> {
        queue.start_next().map(|(requester, ())| requester)
    }

    fn flooded(is_urgent: bool) -> FairQueue<()> {
        let mut queue = FairQueue::new(1);
        (0..100).for_each(|_| queue.push(GREEDY, is_urgent, ()));
        assert_eq!([next(&mut queue), next(&mut queue)], [Some(GREEDY), None]);
        queue
    }

    #[test]
    fn a_persons_opponent_starts_at_once_whatever_another_user_has_queued() {
        for greedy_plays_in_person in [false, true] {
            let mut queue = flooded(greedy_plays_in_person);
            for _ in 0..20 {
                queue.push(OTHER, true, ());
                assert_eq!([next(&mut queue), next(&mut queue)], [Some(OTHER), None]);
                queue.finish(OTHER, SHORT);
            }
        }
    }

    #[test]
    fn users_get_equal_time_however_long_or_urgent_their_work_is() {
        for is_urgent in [false, true] {
            let (mut queue, mut used) = (FairQueue::new(1), HashMap::<_, Duration>::new());
            (0..1_000).for_each(|_| queue.push(GREEDY, is_urgent, ()));
            (0..1_000).for_each(|_| queue.push(OTHER, false, ()));
            for _ in 0..1_000 {
                let requester = next(&mut queue).unwrap();
                let took = if requester == GREEDY { LONG } else { SHORT };
                *used.entry(requester).or_default() += took;
                queue.finish(requester, took);
            }
            assert!(used[&GREEDY].abs_diff(used[&OTHER]) <= LONG + MOST_LEAD, "{used:?}");
        }
    }

    #[test]
    fn other_work_takes_the_spare_thread_only_beside_long_work() {
        for (took, passes) in [(SHORT, None), (LONG, Some(OTHER))] {
            let mut queue = flooded(false);
            queue.finish(GREEDY, took);
            assert_eq!(next(&mut queue), Some(GREEDY));
            queue.push(OTHER, false, ());
            assert_eq!(next(&mut queue), passes);
        }
    }
}
