//! The call log: each decision of a bot, with its request rebuilt from the match.

use std::collections::HashMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::curl::Curl;
use super::sight::Sight;
use crate::game::{Move, Seat};
use crate::player::Answer;
use crate::protocol::{BotRequest, By, Decision, Fault, Timestamp, Turn, tenths_of_ms};
use crate::service::lookup::{find_match, find_own_bot, version_id};
use crate::service::stored_match::turns_of;
use crate::service::{App, Error, Page, Paging, Result, now, replay_of};
use crate::store::{Bot, Conn, Match, MatchFilter, User, Window};

/// A cursor is the match's id times this, plus the turn.
const TURNS_PER_MATCH: i64 = 100_000;
/// A page looks through at most this many matches, so it can be short without being the last.
const MATCHES_PER_PAGE: i64 = 40;
/// However long its match allowed, a request that is sent again is not waited for longer.
const LONGEST_RESEND: Duration = Duration::from_secs(20);

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Call {
    #[serde(rename = "match")]
    #[schema(value_type = String)]
    pub match_id: Uuid,
    pub turn: u32,
    pub version: Option<u32>,
    pub match_created_at: Timestamp,
    /// What the bot chose; `null` after a fault.
    pub index: Option<usize>,
    /// That move as people write it, such as `Nf3` or `0/5 20/off`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<String>,
    pub latency_ms: Option<f64>,
    pub waited_ms: u32,
    pub note: Option<String>,
    /// What an uploaded bot printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    /// Its details expire; its kind does not.
    pub fault: Option<Fault>,
    /// The body exactly as it was sent.
    #[schema(value_type = Object)]
    pub request: Box<RawValue>,
    /// A shell command that sends it again to the URL of `version`, signed for the next few minutes; `null` without a URL.
    pub curl: Option<String>,
    /// In a list of mistakes: how much the choice lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loss: Option<f64>,
    /// In a list of mistakes: the engine's move.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Move, required = false)]
    pub better: Option<Move>,
    /// `better` as people write it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub better_written: Option<String>,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct CallFilter {
    /// Only the calls of this match.
    #[serde(rename = "match")]
    pub match_id: Option<String>,
    /// Only the calls of this contest's matches. Its organiser may read those of any entry.
    pub contest: Option<String>,
    /// Only calls that ended in a fault, as far back as fault details are kept.
    pub faults: Option<bool>,
}

/// What the bot's current version made of a request that was sent again.
#[derive(Serialize, Deserialize, ToSchema)]
pub struct Resent {
    /// The version that it went to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<u32>,
    pub index: Option<usize>,
    /// The move at `index`, as people write it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<String>,
    pub note: Option<String>,
    /// What an uploaded bot printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    pub latency_ms: f64,
    pub fault: Option<Fault>,
}

fn written(decision: &Decision, chosen: &Move) -> String {
    decision.position.write_move(chosen).unwrap_or_else(|| chosen.to_string())
}

/// The bot's decisions in one match that `wanted` picks by number and turn, in order of play. `better` is for a mistake.
async fn calls_in(
    db: &mut Conn,
    bot: &Bot,
    curl: &Curl,
    stored: &Match,
    better: Option<&Move>,
    wanted: impl Fn(u32, &Turn) -> bool,
) -> Result<Vec<Call>> {
    let turns = turns_of(db, stored).await?.unwrap_or_default();
    let mut call_notes: HashMap<_, _> =
        db.call_notes(bot.id, stored.id).await?.into_iter().map(|call_note| (call_note.turn, call_note)).collect();
    let mut calls = Vec::new();
    // A damaged match gives the calls that can still be rebuilt, so that it does not hide the rest of the log.
    let Ok(mut replay) = replay_of(stored, &[]) else { return Ok(calls) };
    for turn in &turns {
        let is_call = |(seat, decision): &(Seat, Decision)| {
            stored.bot(*seat) == Some(bot.id) && turn.by != By::Forced && wanted(decision.turn, turn)
        };
        if let Some((seat, decision)) = replay.decision().filter(is_call) {
            let info = stored.header.seats[seat.index()];
            let request = BotRequest::new(&decision, info.after);
            let (note, log, fault) =
                call_notes.remove(&decision.turn).map_or((None, None, None), |kept| (kept.note, kept.log, kept.fault));
            calls.push(Call {
                match_id: stored.uuid,
                turn: decision.turn,
                version: info.version,
                match_created_at: stored.created_at,
                index: decision
                    .moves
                    .iter()
                    .position(|offered| turn.by == By::Player && Some(offered) == turn.chosen.as_ref()),
                written: turn
                    .chosen
                    .as_ref()
                    .filter(|_| turn.by == By::Player)
                    .map(|chosen| written(&decision, chosen)),
                latency_ms: turn.latency_ms,
                waited_ms: turn.waited_ms,
                note,
                log,
                fault: turn
                    .fault
                    .map(|kind| fault.map_or_else(|| kind.because("the details have expired"), |fault| fault.0)),
                curl: curl.command(stored, seat, &request),
                request: serde_json::from_slice(&request.body).map_err(|error| Error::Internal(error.to_string()))?,
                loss: None,
                better: better.cloned(),
                better_written: better.map(|better| written(&decision, better)),
            });
        }
        if replay.apply(turn).is_err() {
            break;
        }
    }
    Ok(calls)
}

/// A command holds the bot's URL and headers, so only its owner gets one.
async fn curl_for(db: &mut Conn, sight: &Sight) -> Result<Curl> {
    if sight.is_owners() { Curl::new(db, &sight.bot).await } else { Ok(Curl::default()) }
}

async fn match_in_sight(db: &mut Conn, user: &User, sight: &Sight, id: &str) -> Result<Match> {
    let stored = find_match(db, Some(user), id).await?;
    sight.ensure_covers_match(&stored).map(|()| stored)
}

impl App {
    /// Newest first.
    pub async fn calls(&self, user: &User, name: &str, filter: &CallFilter, paging: &Paging) -> Result<Page<Call>> {
        let (window, mut db) = (paging.window()?, self.store.read().await?);
        let sight = Sight::of(&mut db, user, name, filter.contest.as_deref()).await?;
        let (bot, curl, only_faults) = (&sight.bot, curl_for(&mut db, &sight).await?, filter.faults == Some(true));
        let before = window.after.unwrap_or(i64::MAX);
        let below = (before - 1) / TURNS_PER_MATCH + 1;
        let candidates = match &filter.match_id {
            Some(id) => vec![match_in_sight(&mut db, user, &sight, id).await?],
            None if only_faults => {
                let ids = db.matches_with_faults(bot.id, sight.contest_id, below, MATCHES_PER_PAGE).await?;
                db.matches_with_ids(ids).await?.into_iter().rev().collect()
            }
            None => {
                let of_bot =
                    MatchFilter { bots: vec![(bot.id, None)], contest_id: sight.contest_id, ..MatchFilter::default() };
                db.matches(&of_bot, Some(user), Window { after: Some(below), limit: MATCHES_PER_PAGE }).await?
            }
        };
        let mut found = Vec::new();
        for stored in &candidates {
            let key = |turn: u32| stored.id.0 * TURNS_PER_MATCH + i64::from(turn);
            let calls = calls_in(&mut db, bot, &curl, stored, None, |number, turn| {
                key(number) < before && (turn.fault.is_some() || !only_faults)
            })
            .await?;
            found.extend(calls.into_iter().rev().map(|call| (key(call.turn), call)));
            if found.len() as i64 >= window.limit {
                break;
            }
        }
        let mut page = Page::of(found, window, |(key, _)| *key).map(|(_, call)| call);
        if page.next.is_none() && candidates.len() as i64 == MATCHES_PER_PAGE {
            page.next = candidates.last().map(|last| (last.id.0 * TURNS_PER_MATCH).to_string());
        }
        Ok(page)
    }

    pub async fn call(
        &self,
        user: &User,
        name: &str,
        contest: Option<&str>,
        match_id: &str,
        turn: u32,
    ) -> Result<Call> {
        let mut db = self.store.read().await?;
        let sight = Sight::of(&mut db, user, name, contest).await?;
        let (stored, curl) = (match_in_sight(&mut db, user, &sight, match_id).await?, curl_for(&mut db, &sight).await?);
        let call = calls_in(&mut db, &sight.bot, &curl, &stored, None, |number, _| number == turn).await?.pop();
        call.ok_or_else(|| no_call(&sight.bot, turn))
    }

    /// A version's worst decisions, as background analysis found them, worst first.
    pub async fn mistakes(&self, user: &User, name: &str, version: Option<u32>, paging: &Paging) -> Result<Page<Call>> {
        let mut db = self.store.read().await?;
        let bot = find_own_bot(&mut db, user, name).await?;
        let (curl, version_id) = (Curl::new(&mut db, &bot).await?, version_id(&mut db, &bot, version).await?);
        let Page { items: mistakes, next } = Page::slice(db.mistakes(version_id).await?, paging)?;
        let mut items = Vec::new();
        for mistake in mistakes {
            for stored in db.matches_with_ids(vec![mistake.match_id]).await? {
                let calls =
                    calls_in(&mut db, &bot, &curl, &stored, Some(&mistake.better), |number, _| number == mistake.turn)
                        .await?;
                items.extend(calls.into_iter().map(|call| Call { loss: Some(mistake.loss), ..call }));
            }
        }
        Ok(Page { items, next })
    }

    /// Sends a past request to the bot's current version. No match is changed by the answer.
    pub async fn resend(&self, user: &User, name: &str, match_id: &str, turn: u32) -> Result<Resent> {
        let mut db = self.store.read().await?;
        let (bot, stored) =
            (find_own_bot(&mut db, user, name).await?, find_match(&mut db, Some(user), match_id).await?);
        let turns = turns_of(&mut db, &stored).await?.unwrap_or_default();
        drop(db);
        let is_call = turns
            .get(turn as usize)
            .is_some_and(|played| stored.bot(played.seat) == Some(bot.id) && played.by != By::Forced);
        let replay =
            replay_of(&stored, turns.get(..turn as usize).filter(|_| is_call).ok_or_else(|| no_call(&bot, turn))?)?;
        let (seat, decision) = replay.decision().ok_or_else(|| no_call(&bot, turn))?;
        self.request_limits.probe(user)?;
        let _place = self.admit_run_of(user, &bot).await?;
        let mut request = BotRequest::new(&decision, stored.header.seats[seat.index()].after);
        // With the same random numbers, a fault happens again.
        request.seed = stored.seed.draw("choice", turn.into());
        let player = self.player_outside_a_match(&bot, &bot.version.source).await?;
        let reply = player.respond(&request, decision.clock.time.limit().min(LONGEST_RESEND)).await?;
        let mut tx = self.store.autocommit().await?;
        tx.add_own_calls(now().day(), bot.id, reply.calls).await?;
        tx.commit().await?;
        let (pick, fault) = match reply.answer {
            Answer::Pick(pick) => (Some(pick), None),
            Answer::Fault(fault) | Answer::TryLater { fault, .. } => (None, Some(fault)),
            Answer::Pending => (None, None),
        };
        let latency_ms = tenths_of_ms(reply.latency.unwrap_or_default());
        Ok(Resent {
            version: Some(bot.version.number),
            index: pick.as_ref().map(|pick| pick.index),
            written: pick
                .as_ref()
                .and_then(|pick| decision.moves.get(pick.index))
                .map(|chosen| written(&decision, chosen)),
            note: pick.and_then(|pick| pick.note),
            log: reply.log,
            latency_ms,
            fault,
        })
    }
}

fn no_call(bot: &Bot, turn: u32) -> Error {
    Error::NotFound(format!("{} was not asked on turn {turn} of that match", bot.name))
}
