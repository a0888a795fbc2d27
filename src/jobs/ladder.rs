//! The ladder: keeps playing rated matches between active bots, within the calls that owners give it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ratings::indexed;
use super::ticker::Ticker;
use crate::engine::BuiltIn;
use crate::game::{GameId, Options, Setup};
use crate::pairing::ladder::{Candidate, choose};
use crate::protocol::Settings;
use crate::rating::Rating;
use crate::service::capacity::{Capacity, Day, Obstacle};
use crate::service::matches::{Side, draft};
use crate::service::{App, Result, now, roster};
use crate::store::{Bot, BotKind, Change, NewMatch, Purse};

/// Few at once, so that each result can guide the choice of the next.
const MATCHES_PER_BOT: u32 = 2;
const MATCHES_PER_BUILT_IN: u32 = 64;
const NEW_MATCHES_AT_ONCE: usize = 32;
const DAY_MS: i64 = 86_400_000;
/// The least pause between the matches of a bot whose rating is no longer provisional.
const SETTLED_PAUSE_MS: i64 = 60_000;
/// An interval narrower than this has little left to learn, so the pauses grow fourfold.
const NARROW_ELO: f64 = 30.0;
/// The server pays for both sides when built-in players meet, so they do one match at a time, at
/// most this often, and the games take turns.
const BUILT_IN_PAUSE: Duration = Duration::from_secs(2);
/// A guess for a bot without a rating, wide enough to put it first in line.
const UNKNOWN: Rating = Rating { rating: 1_000.0, low: 0.0, high: 2_000.0 };

pub async fn run(app: Arc<App>, is_on: bool) {
    if !is_on {
        for game in GameId::ALL {
            let _ = set_note(&app, game, Some("this server runs without a ladder (--no-ladder)".to_owned())).await;
        }
        return;
    }
    let mut ticker =
        Ticker::new(&app, "ladder", Duration::from_secs(1)).woken_by(Change::Bots, Duration::from_millis(200));
    let (mut turns, mut next_turn) = (GameId::ALL.into_iter().cycle(), Instant::now());
    while ticker.next().await {
        let are_playing = async { app.store.read().await?.has_ladder_match_of_built_ins().await };
        let built_ins_game = (next_turn <= Instant::now() && matches!(are_playing.await, Ok(false))).then(|| {
            next_turn = Instant::now() + BUILT_IN_PAUSE;
            turns.next()
        });
        let mut outcome = Ok(());
        for game in GameId::ALL {
            outcome = outcome.and(climb(&app, game, built_ins_game.flatten() == Some(game)).await);
        }
        ticker.report(outcome);
    }
}

fn is_on_ladder(bot: &Bot) -> bool {
    let is_standing = [BuiltIn::ANCHOR, "random"].iter().chain(&BuiltIn::LANDMARKS).any(|name| *name == bot.name);
    !bot.is_gone() && (bot.kind != BotKind::BuiltIn || is_standing && !roster::peeks(bot))
}

/// A provisional bot always wants a match. A settled one spreads its share of calls over the day.
fn is_due(day: &Day) -> bool {
    let Some(rating) = day.bot.rated().filter(|rating| !rating.is_provisional()) else { return true };
    let matches_a_day =
        day.allowance(Purse::Ladder).map(|calls| (calls / u64::from(day.bot.game.info().expected_calls)).max(1));
    let pause = matches_a_day.map_or(0, |matches| DAY_MS / matches as i64).max(SETTLED_PAUSE_MS)
        * if rating.high - rating.low < NARROW_ELO { 4 } else { 1 };
    day.bot.ladder_at.is_none_or(|last| last.plus_ms(pause) <= now())
}

async fn climb(app: &App, game: GameId, built_ins_may_meet: bool) -> Result<()> {
    let mut db = app.store.read().await?;
    let bots: Vec<_> = db.bots_of_game(game).await?.into_iter().filter(is_on_ladder).collect();
    let capacity = Capacity::of(&mut db, bots.clone(), now()).await?;
    let has_worker = db.has_workers().await?;
    let candidate = |bot: &Bot| {
        let (day, is_built_in) = (capacity.day(bot.id), bot.kind == BotKind::BuiltIn);
        let most = if is_built_in { MATCHES_PER_BUILT_IN } else { MATCHES_PER_BOT };
        let room = if capacity.obstacle(bot.id, Purse::Ladder).is_none() {
            most.saturating_sub(day.ladder_matches)
        } else {
            0
        };
        let due = is_due(day) && (!is_built_in || built_ins_may_meet);
        Candidate {
            rating: bot.rated().unwrap_or(UNKNOWN),
            owner: bot.owner_id,
            room,
            playing: day.ladder_matches,
            due,
        }
    };
    let candidates: Vec<_> = bots.iter().map(candidate).collect();
    let mut pairs = Vec::new();
    if has_worker
        && candidates.iter().any(|candidate| candidate.due && candidate.room > 0)
        && db.backlog(now()).await? < NEW_MATCHES_AT_ONCE
    {
        let results = indexed(&db.pair_results(game).await?, &bots.iter().map(|bot| bot.version_id).zip(0..).collect());
        pairs = choose(&candidates, &results, NEW_MATCHES_AT_ONCE, fastrand::u64(..));
    }
    let old_note = db.game(game).await?.ladder_note;
    drop(db);

    let mut pairs: Vec<_> = pairs.into_iter().map(|pair| pair.map(|index| &bots[index])).collect();
    let mut may_meet = built_ins_may_meet;
    pairs.retain(|pair| pair.iter().any(|bot| bot.owner_id.is_some()) || std::mem::take(&mut may_meet));
    start(app, game, &pairs).await?;
    let playing = bots.iter().filter(|bot| capacity.day(bot.id).ladder_matches > 0);
    let is_playing = playing.chain(pairs.into_iter().flatten()).any(|bot| bot.owner_id.is_some());
    let note = if !has_worker {
        Some("no worker is running".to_owned())
    } else {
        (!is_playing).then(|| why_idle(&bots, &capacity))
    };
    if note == old_note { Ok(()) } else { set_note(app, game, note).await }
}

/// The pairs were chosen outside this transaction, so each is checked again.
async fn start(app: &App, game: GameId, pairs: &[[&Bot; 2]]) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    let setup = Setup { game, options: Options::new(), start: None };
    let rated = |pair: &[&Bot; 2]| NewMatch {
        rated: true,
        ..draft(setup.clone(), Settings::usual(game), pair.map(|bot| Side::bot(bot, Purse::Ladder)))
    };
    let mut matches: Vec<_> = pairs.iter().map(rated).collect();
    let mut tx = app.store.write().await?;
    let current = tx.bots_with_ids(pairs.iter().flatten().map(|bot| bot.id).collect()).await?;
    let mut capacity = Capacity::of(&mut tx, current, now()).await?;
    matches
        .retain(|new| capacity.book(&new.bots.iter().flatten().map(|&bot| (bot, Purse::Ladder)).collect::<Vec<_>>()));
    tx.insert_matches(&matches, now()).await?;
    tx.mark_on_ladder(matches.iter().flat_map(|new| new.bots).flatten().collect(), now()).await?;
    Ok(tx.commit().await?)
}

fn why_idle(bots: &[Bot], capacity: &Capacity) -> String {
    let obstacles: Vec<_> =
        bots.iter().filter(|bot| bot.owner_id.is_some()).map(|bot| capacity.obstacle(bot.id, Purse::Ladder)).collect();
    let reason = if obstacles.is_empty() {
        "no bot is registered for this game, so only built-in players meet now and then"
    } else if obstacles.contains(&None) {
        "the ratings of the active bots have settled, so they play only now and then"
    } else if obstacles.contains(&Some(Obstacle::Busy)) {
        "the active bots are busy with other matches"
    } else if obstacles.iter().all(|obstacle| matches!(obstacle, Some(Obstacle::Paused | Obstacle::Offline))) {
        "every bot is paused or not connected"
    } else {
        "the active bots have used the calls that they give the ladder, until 00:00 UTC"
    };
    reason.to_owned()
}

async fn set_note(app: &App, game: GameId, note: Option<String>) -> Result<()> {
    let mut tx = app.store.write().await?;
    tx.set_ladder_note(game, note.as_deref()).await?;
    Ok(tx.commit().await?)
}
