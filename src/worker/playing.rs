//! One claimed match, from its stored turns until it ends or has to wait.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, LazyLock};

use futures_util::FutureExt;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};

use super::monitor::MatchMonitor;
use super::seated_bots::SeatedBots;
use super::write_buffer::WriteBuffer;
use crate::game::{RulesError, Seat};
use crate::player::Player;
use crate::protocol::Fault;
use crate::protocol::hints::CLOUDFLARE_OVER_QUOTA;
use crate::referee::{Referee, Step};
use crate::service::results::MatchEnd;
use crate::service::{App, Error, Result, now, replay_of, unpack};
use crate::store::{CallNote, Match, MatchId, Progress, QueueRow, Suspension};

/// How long a match is suspended after a failure of the platform.
const PLATFORM_ERROR_PAUSE_MS: i64 = 1_000;
/// Every match meets such a failure again after each pause, which would flood the log.
static PLATFORM_ERROR_WARNINGS: LazyLock<DefaultDirectRateLimiter> =
    LazyLock::new(|| RateLimiter::direct(Quota::per_minute(NonZeroU32::new(10).expect("it is not zero"))));
/// A match that cannot be played, as when its row is damaged, is tried this often with this pause and then cancelled.
const MOST_TRIES: u32 = 3;
const RETRY_PAUSE_MS: i64 = 1_000;

pub struct Claimed {
    stored: Match,
    queued: QueueRow,
    players: Result<[Box<dyn Player>; 2]>,
}

pub async fn prepare(app: &App, claimed: Vec<QueueRow>) -> Result<Vec<Claimed>> {
    let mut db = app.store.read().await?;
    let mut queue_rows: HashMap<_, _> = claimed.into_iter().map(|queued| (queued.match_id, queued)).collect();
    let matches = db.matches_with_ids(queue_rows.keys().copied().collect()).await?;
    let all_bots = SeatedBots::read(&mut db, &matches).await;
    let mut prepared = Vec::new();
    for stored in matches {
        let Some(queued) = queue_rows.remove(&stored.id) else { continue };
        let players = match &all_bots {
            Ok(bots) => bots.players(app, &stored, &queued),
            // One bot's row may be damaged, which must fail only its own matches.
            Err(_) => match SeatedBots::read(&mut db, std::slice::from_ref(&stored)).await {
                Err(error @ Error::Database(_)) => return Err(error),
                bots => bots.and_then(|bots| bots.players(app, &stored, &queued)),
            },
        };
        prepared.push(Claimed { stored, queued, players });
    }
    Ok(prepared)
}

fn says_over_quota(fault: &Fault) -> bool {
    fault.status == Some(429) && fault.cloudflare_error == Some(CLOUDFLARE_OVER_QUOTA)
}

fn cancel_broken(buffer: &WriteBuffer, stored: Match, progress: Option<Progress>, error: RulesError) {
    buffer.add(|batch| {
        batch.progress.remove(&stored.id);
        batch.script_errors.push((stored.clone(), error));
        batch.ends.push(MatchEnd { stored, outcome: None, progress });
    });
}

impl Claimed {
    pub fn id(&self) -> MatchId {
        self.stored.id
    }

    #[tracing::instrument(name = "match", skip_all, fields(id = %self.stored.uuid))]
    pub async fn play(self, app: Arc<App>, buffer: Arc<WriteBuffer>) {
        let (stored, tries) = (self.stored.clone(), self.queued.failures + 1);
        let played = AssertUnwindSafe(self.play_on(&app, &buffer)).catch_unwind().await;
        if let Err(error) = played.unwrap_or_else(|_| Err(Error::Internal("the referee failed".to_owned()))) {
            if tries < MOST_TRIES {
                tracing::warn!(%error, "the match cannot be played, and will be tried again");
                let retry = Suspension::AfterFailure(now().plus_ms(RETRY_PAUSE_MS));
                buffer.add(|batch| batch.suspended.push((stored.id, retry)));
            } else {
                tracing::error!(%error, "the match is cancelled, at no cost to its players; its rows are kept as they are");
                buffer.add(|batch| batch.ends.push(MatchEnd { stored, outcome: None, progress: None }));
            }
        }
    }

    async fn play_on(self, app: &App, buffer: &WriteBuffer) -> Result<()> {
        let Self { stored, queued, players } = self;
        let (id, players) = (stored.id, players?);
        let replay = match replay_of(&stored, &unpack(&stored, &queued.packed)?) {
            Err(error) if stored.game.script().is_some() => {
                cancel_broken(buffer, stored, None, RulesError(error.to_string()));
                return Ok(());
            }
            replay => replay?,
        };
        let mut referee = Referee::new(replay, stored.seed, queued.open_turn.unwrap_or_default().0);
        let mut progress = Progress::from(queued);
        let monitor = MatchMonitor::start(&stored, referee.replay().turns_played());
        let over_quota =
            |seat: Seat, fault: &Fault| stored.bot(seat).zip(stored.version(seat)).filter(|_| says_over_quota(fault));
        let suspension = loop {
            let played = match referee.step(players.each_ref().map(Box::as_ref)).await {
                Ok(Step::Played(played)) => played,
                Ok(Step::Finished(_)) => {
                    return Err(Error::Internal("its stored turns end it, but it has no result".to_owned()));
                }
                Ok(Step::Broken(error)) => {
                    cancel_broken(buffer, stored, Some(progress), error);
                    return Ok(());
                }
                Ok(Step::Resting { seat, pause, cause }) => {
                    buffer.add(|batch| batch.over_quota.extend(over_quota(seat, &cause)));
                    break Suspension::Until(now().plus_ms(pause.as_millis() as i64 + 1), referee.open);
                }
                Ok(Step::Waiting(seat)) => break app.waiting_for(&stored, &referee, seat),
                Err(error) => {
                    if PLATFORM_ERROR_WARNINGS.check().is_ok() {
                        tracing::warn!(%error, "the match is suspended after a failure of the platform");
                    }
                    break Suspension::Until(now().plus_ms(PLATFORM_ERROR_PAUSE_MS), referee.open);
                }
            };
            let seat = played.turn.seat;
            progress.add(&played, &referee);
            monitor.turn(&played);
            let outcome = referee.replay().outcome();
            let is_behind = buffer.add(|batch| {
                batch.call_notes.extend(CallNote::of(&stored, &played));
                batch.over_quota.extend(played.fault.as_ref().and_then(|fault| over_quota(seat, fault)));
                // The last turn is stored with the result or not at all.
                if outcome.is_some() {
                    batch.progress.remove(&id);
                    batch.ends.push(MatchEnd {
                        stored: stored.clone(),
                        outcome: outcome.clone(),
                        progress: Some(progress.clone()),
                    });
                } else {
                    batch.progress.insert(id, progress.clone());
                }
            });
            outcome.iter().for_each(|outcome| monitor.end(outcome));
            if outcome.is_some() || app.stopping.is_cancelled() {
                return Ok(());
            }
            if is_behind {
                buffer.catch_up().await;
            }
        };
        progress.mover = referee.replay().mover();
        buffer.add(|batch| {
            batch.progress.insert(id, progress);
            batch.suspended.push((id, suspension));
        });
        Ok(())
    }
}
