//! Keeps this process's call limiters in step with bots' settings, and with the other processes that call them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ticker::Ticker;
use crate::player::remote::LANES;
use crate::service::bots::FOLLOW_SETTINGS_EVERY;
use crate::service::limits::limits_in_force;
use crate::service::players::{bot_of_limiter, call_limits};
use crate::service::{App, Result};
use crate::store::{Change, LaneRow};

const RENEW_EVERY: Duration = Duration::from_millis(250);
const LEASE: Duration = Duration::from_secs(4);
/// A process stops using its lanes this long before others may take them, so that its calls can end.
const MARGIN: Duration = Duration::from_secs(1);
/// With more processes than lanes, each has its turn for this long.
const ROTATE_MS: i64 = 2_000;

/// Brings owners' new limits, secrets and headers to the matches that this process is playing.
pub async fn follow_settings(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "limits", FOLLOW_SETTINGS_EVERY)
        .woken_by(Change::Bots, Duration::from_millis(100))
        .in_every_process();
    while ticker.next().await {
        ticker.report(apply_settings(&app).await);
    }
}

async fn apply_settings(app: &App) -> Result<()> {
    // Listed afresh each time, since holding on to a limiter would make it look in use.
    let limiters =
        || app.limiters.list().into_iter().filter_map(|(key, limiter, _)| Some((bot_of_limiter(&key)?, limiter)));
    let ids: BTreeSet<_> = limiters().map(|(bot_id, _)| bot_id).chain(app.credentials_in_use.bot_ids()).collect();
    if ids.is_empty() {
        return Ok(());
    }
    let mut db = app.store.read().await?;
    let bots = db.bots_with_ids(ids.into_iter().collect()).await?;
    let in_force = limits_in_force(&mut db, &bots).await?;
    bots.iter().for_each(|bot| app.credentials_in_use.refresh(bot));
    for (bot_id, limiter) in limiters() {
        in_force.get(&bot_id).into_iter().for_each(|in_force| limiter.set_limits(call_limits(in_force.limits)));
    }
    Ok(())
}

/// The lanes, one bit each, of the process at `rank` among the `sharing` processes that call a bot.
/// Only the first `lanes` of them allow any calls.
fn fair_share(rank: usize, sharing: usize, lanes: u32, now_ms: i64) -> u32 {
    let rotation = if sharing > lanes as usize { (now_ms / ROTATE_MS) as usize } else { 0 };
    (0..LANES).filter(|&lane| lane as usize % sharing == (rank + rotation) % sharing).map(|lane| 1 << lane).sum()
}

#[derive(Default)]
struct HeldLanes {
    lanes: HashMap<String, u32>,
    until: Option<Instant>,
    /// The limiters that had free lanes in this process's share when it last looked.
    can_gain: HashSet<String>,
}

pub async fn lease_lanes(app: Arc<App>) {
    let (mut held, mut ticker) = (HeldLanes::default(), Ticker::new(&app, "lanes", RENEW_EVERY));
    // Calls go on while the process drains, so this runs until it is dropped.
    loop {
        ticker.report(held.renew(&app).await);
        let _ = tokio::time::timeout(RENEW_EVERY, app.limiters.lanes_wanted.notified()).await;
    }
}

impl HeldLanes {
    /// Takes the lanes of its fair share that are free. It stops using the others at once, but keeps its claim on
    /// them until the calls that it made on them have ended.
    ///
    /// Taking a lane needs its limiter's lock. Keeping one does not, for as long as the claim on it is in force.
    async fn renew(&mut self, app: &App) -> Result<()> {
        let mut limiters = app.limiters.list();
        limiters.retain(|(key, limiter, in_use)| {
            self.lanes.contains_key(key) || (*in_use && !limiter.limits().is_lifted())
        });
        if limiters.is_empty() && self.lanes.is_empty() {
            return Ok(());
        }
        let (me, asked) = (app.store.process(), Instant::now());
        let is_in_force = self.until.is_some_and(|until| until > asked + MARGIN);
        let needs_lock = |key: &String| !is_in_force || !self.lanes.contains_key(key) || self.can_gain.contains(key);
        let mut tx = app.store.write().await?;
        tx.lock_limiters(limiters.iter().filter(|(key, ..)| needs_lock(key)).map(|(key, ..)| key.as_str()).collect())
            .await?;
        let now = tx.database_time().await?;
        let mut others: HashMap<String, Vec<LaneRow>> = HashMap::new();
        for row in tx.lanes_of_others(me, limiters.iter().map(|(key, ..)| key.as_str()).collect(), now).await? {
            others.entry(row.limiter.clone()).or_default().push(row);
        }
        let (mut claims, mut usable, mut can_gain) = (Vec::new(), Vec::new(), HashSet::new());
        for (key, limiter, in_use) in limiters {
            let others = others.remove(&key).unwrap_or_default();
            let free = !others.iter().fold(0, |held, other| held | other.held);
            let (wanted, other_claims) =
                (in_use && !limiter.limits().is_lifted(), || others.iter().filter(|other| other.wanted));
            let share = if wanted {
                fair_share(
                    other_claims().filter(|other| other.holder < me).count(),
                    other_claims().count() + 1,
                    limiter.limits().lanes(),
                    now.0,
                )
            } else {
                0
            };
            let had = self.lanes.get(&key).copied().unwrap_or(0) & free;
            limiter.lease(had & share, self.until.unwrap_or(asked));
            let taken = share & if needs_lock(&key) { free } else { had };
            if taken != share & free {
                can_gain.insert(key.clone());
                app.limiters.lanes_wanted.notify_one();
            }
            let held = taken | if limiter.has_drained() { 0 } else { had };
            if wanted || held != 0 {
                claims.push(LaneRow { limiter: key, holder: me, held, wanted });
            }
            usable.push((limiter, taken));
        }
        tx.set_lanes(me, &claims, now.plus_ms(LEASE.as_millis() as i64)).await?;
        tx.commit().await?;
        let until = asked + LEASE - MARGIN;
        usable.into_iter().for_each(|(limiter, lanes)| limiter.lease(lanes, until));
        let lanes = claims.into_iter().map(|claim| (claim.limiter, claim.held)).collect();
        *self = Self { lanes, until: Some(until), can_gain };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_cover_every_lane_once_and_a_single_lane_goes_round() {
        for sharing in 1..=20 {
            let shares: Vec<_> = (0..sharing).map(|rank| fair_share(rank, sharing, 8, 12_345)).collect();
            assert_eq!((shares.iter().sum::<u32>(), shares.iter().fold(0, |all, share| all | share)), (0xFFFF, 0xFFFF));
        }
        let has_the_lane =
            |rank| (0..3).filter(|rotation| fair_share(rank, 3, 1, rotation * ROTATE_MS) & 1 == 1).count();
        assert_eq!([0, 1, 2].map(has_the_lane), [1, 1, 1]);
    }
}
