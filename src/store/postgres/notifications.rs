//! Carries changes between the processes that share a database, with LISTEN and NOTIFY.

use std::sync::Arc;
use std::time::Duration;

use sqlx::postgres::{PgListener, PgPoolOptions};
use sqlx::{Executor, QueryBuilder};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

use super::{Pools, Session};
use crate::store::arguments::Argument;
use crate::store::changes::{Announcer, Change};
use crate::store::{Json, ProcessId, Result};

const CHANNEL: &str = "botyard";
/// A notification holds at most 8,000 bytes.
const CHANGES_PER_NOTIFICATION: usize = 200;
/// Lets the changes of a busy process gather, so that others are not woken for each.
const LEAST_GAP: Duration = Duration::from_millis(5);
/// After this much silence the listener pings the database, and it waits as long for the answer.
const PING_AFTER: Duration = Duration::from_secs(5);

/// Sends the changes from `committed` to the other processes, and gives theirs to `announcer`.
pub fn relay_changes(pools: &Arc<Pools>, announcer: &Announcer, committed: mpsc::Receiver<Vec<Change>>) {
    tokio::spawn(notify(pools.clone(), announcer.process, committed));
    let (pools, announcer) = (pools.clone(), announcer.clone());
    tokio::spawn(async move {
        loop {
            listen(&pools, &announcer).await;
            sleep(Duration::from_millis(500)).await;
        }
    });
}

/// NOTIFY is kept out of the transactions that make the changes, because PostgreSQL commits those that notify one at a
/// time.
async fn notify(pools: Arc<Pools>, process: ProcessId, mut committed: mpsc::Receiver<Vec<Change>>) {
    let mut gathered = Vec::new();
    while committed.recv_many(&mut gathered, usize::MAX).await > 0 {
        let mut changes = std::mem::take(&mut gathered).concat();
        changes.sort_unstable();
        changes.dedup();
        let payloads = changes.chunks(CHANGES_PER_NOTIFICATION).map(|part| Json((process, part)).stored());
        // A change is only a hint, so one that cannot be sent is dropped.
        let _ = send(&pools, payloads.collect()).await;
        sleep(LEAST_GAP).await;
    }
}

async fn send(pools: &Arc<Pools>, payloads: Vec<String>) -> Result<u64> {
    let mut query = QueryBuilder::new(format!("SELECT pg_notify('{CHANNEL}', payload) FROM unnest("));
    query.push_bind(payloads).push(") AS payload");
    Session::from_pool(pools, &pools.notifier).await?.execute(query).await
}

/// Returns when the connection has failed or gone silent.
async fn listen(pools: &Pools, announcer: &Announcer) -> Option<()> {
    // The listener wants a pool. A new one each time cannot be blocked by a connection that has gone silent.
    let pool = PgPoolOptions::new().max_connections(1).connect_lazy_with(pools.options.clone());
    let mut listener = timeout(PING_AFTER, PgListener::connect_with(&pool)).await.ok()?.ok()?;
    listener.eager_reconnect(false);
    timeout(PING_AFTER, listener.listen(CHANNEL)).await.ok()?.ok()?;
    loop {
        let Ok(received) = timeout(PING_AFTER, listener.try_recv()).await else {
            timeout(PING_AFTER, listener.execute("SELECT 1")).await.ok()?.ok()?;
            continue;
        };
        match serde_json::from_str::<(ProcessId, Vec<Change>)>(received.ok()??.payload()) {
            Ok((process, changes)) if process != announcer.process => announcer.wake_watchers(&changes),
            _ => {}
        }
    }
}
