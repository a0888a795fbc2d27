//! Limits on how many lasting things one client may have open at once. They are kept per process.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::request_limits::client;
use crate::service::{Error, Result};
use crate::store::User;

/// Each export holds a few megabytes until its client has read them.
const EXPORTS_PER_CLIENT: usize = 8;
const EXPORTS: usize = 64;
const RUNS_PER_USER: usize = 4;
const RUNS: usize = 256;
/// Such a body can take several times its size in memory while it is read.
const LARGE_BODIES_PER_USER: usize = 2;
const LARGE_BODIES: usize = 8;
/// A flood of refusals gives one line in the log this often.
const LOG_EVERY: Duration = Duration::from_secs(10);

pub struct OpenRequests {
    /// Event streams and long polls.
    pub streams: Quota,
    pub exports: Quota,
    /// Requests that run code outside a match.
    pub runs: Quota,
    pub large_bodies: Quota,
}

impl OpenRequests {
    pub fn new(streams_per_client: usize, streams: usize) -> Self {
        Self {
            streams: Quota::new("event streams and long polls", streams_per_client, streams),
            exports: Quota::new("exports", EXPORTS_PER_CLIENT, EXPORTS),
            runs: Quota::new("checks and trials of code", RUNS_PER_USER, RUNS),
            large_bodies: Quota::new("large uploads", LARGE_BODIES_PER_USER, LARGE_BODIES),
        }
    }
}

pub struct Quota {
    what: &'static str,
    per_client: usize,
    total: usize,
    open: Arc<Mutex<Open>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Holder {
    Address(String),
    User(String),
    Everyone,
}

#[derive(Default)]
struct Open {
    counts: HashMap<Holder, usize>,
    last_logged: Option<Instant>,
}

/// One open thing. Dropping it frees its place.
pub struct Place {
    open: Arc<Mutex<Open>>,
    holders: Vec<Holder>,
}

impl Quota {
    pub fn new(what: &'static str, per_client: usize, total: usize) -> Self {
        Self { what, per_client, total, open: Arc::default() }
    }

    /// Counts against the address and the user, whichever are given. An administrator counts only against the total.
    pub fn take(&self, address: Option<IpAddr>, user: Option<&User>) -> Result<Place> {
        let own = address.map(|address| Holder::Address(client(address)));
        let own = own.into_iter().chain(user.map(|user| Holder::User(user.name.clone())));
        let holders: Vec<_> = own.filter(|_| !user.is_some_and(|user| user.admin)).chain([Holder::Everyone]).collect();
        let mut open = self.open.lock();
        let limit = |holder: &Holder| if *holder == Holder::Everyone { self.total } else { self.per_client };
        if let Some(full) =
            holders.iter().find(|holder| open.counts.get(holder).is_some_and(|&count| count >= limit(holder)))
        {
            let who = match full {
                Holder::Address(address) => format!("the address {address}"),
                Holder::User(name) => format!("the user {name}"),
                Holder::Everyone => "this server".to_owned(),
            };
            let cause = format!("{who} has {} {} open, the most allowed", limit(full), self.what);
            metrics::counter!("botyard_refusals_total", "of" => self.what).increment(1);
            if open.last_logged.is_none_or(|at| at.elapsed() > LOG_EVERY) {
                open.last_logged = Some(Instant::now());
                tracing::warn!("more are refused: {cause}");
            }
            return Err(Error::TooMany {
                cause: format!("{cause}: try again when one has closed"),
                retry_after: Duration::from_secs(5),
            });
        }
        holders.iter().for_each(|holder| *open.counts.entry(holder.clone()).or_default() += 1);
        Ok(Place { open: self.open.clone(), holders })
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let counts = &mut self.open.lock().counts;
        for holder in &self.holders {
            match counts.get_mut(holder) {
                Some(count) if *count > 1 => *count -= 1,
                _ => _ = counts.remove(holder),
            }
        }
    }
}
