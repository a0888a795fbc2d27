//! A bounded pool for work that would hold up other players' clocks if it ran on the runtime.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::fair_queue::FairQueue;
use super::{PlatformError, Requester};

type Waiting = Arc<Mutex<FairQueue<oneshot::Sender<Permit>>>>;

/// A handle on the threads, through which one requester is served.
#[derive(Clone)]
pub struct Pool {
    waiting: Waiting,
    threads: usize,
    requester: Requester,
    is_urgent: bool,
}

/// The right to use a thread. The time until it is dropped is charged to its requester.
pub struct Permit {
    /// `None` in one that was never handed over.
    waiting: Option<Waiting>,
    requester: Requester,
    since: Instant,
}

impl Drop for Permit {
    fn drop(&mut self) {
        if let Some(waiting) = self.waiting.take() {
            waiting.lock().finish(self.requester, self.since.elapsed());
            hand_out_permits(&waiting);
        }
    }
}

fn hand_out_permits(waiting: &Waiting) {
    loop {
        let Some((requester, waiter)) = waiting.lock().start_next() else { return };
        if let Err(mut unwanted) =
            waiter.send(Permit { waiting: Some(waiting.clone()), requester, since: Instant::now() })
        {
            unwanted.waiting = None;
            waiting.lock().finish(requester, Duration::ZERO);
        }
    }
}

/// Stops the work when nobody waits for it any more.
struct StopOnDrop(Arc<AtomicBool>);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Pool {
    pub fn new(threads: usize) -> Self {
        let threads = threads.max(1);
        let waiting = Arc::new(Mutex::new(FairQueue::new(threads)));
        Self { waiting, threads, requester: Requester::default(), is_urgent: false }
    }

    /// The same threads, with the work charged to `requester`.
    pub fn share_of(&self, requester: Requester) -> Self {
        Self { requester, ..self.clone() }
    }

    /// Urgent work is what a person is waiting for, and goes first.
    pub fn urgent(self, is_urgent: bool) -> Self {
        Self { is_urgent, ..self }
    }

    pub fn is_urgent(&self) -> bool {
        self.is_urgent
    }

    pub fn threads(&self) -> usize {
        self.threads
    }

    pub fn cores() -> usize {
        std::thread::available_parallelism().map_or(1, usize::from)
    }

    /// Waits for this requester's turn.
    pub async fn acquire(&self) -> Permit {
        let (waiter, permit) = oneshot::channel();
        self.waiting.lock().push(self.requester, self.is_urgent, waiter);
        hand_out_permits(&self.waiting);
        permit.await.expect("the queue keeps a waiter until it has been sent a permit")
    }

    pub fn has_waiters(&self) -> bool {
        self.waiting.lock().has_waiters()
    }

    /// Runs `work` once a thread is free, and raises its stop signal `time` after that.
    pub async fn run<T: Send + 'static>(
        &self,
        time: Option<Duration>,
        work: impl FnOnce(&AtomicBool) -> T + Send + 'static,
    ) -> Result<T, PlatformError> {
        let permit = self.acquire().await;
        let signal = StopOnDrop(Arc::default());
        let stop = signal.0.clone();
        let mut task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work(&stop)
        });
        let done = match tokio::time::timeout(time.unwrap_or(Duration::MAX), &mut task).await {
            Ok(done) => done,
            Err(_) => {
                drop(signal);
                task.await
            }
        };
        done.map_err(|error| PlatformError(format!("a computation failed: {error}")))
    }
}
