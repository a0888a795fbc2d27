//! The ladder: keeps playing rated matches for active bots, within the calls that owners give it.

mod pace;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

pub use pace::room_of_landmark;
use pace::{Waits, room_of_bot, wants_a_match};

use super::ticker::Ticker;
use crate::engine::BuiltIn;
use crate::game::{GameId, Setup};
use crate::pairing::ladder::{Candidate, Role, choose};
use crate::protocol::Settings;
use crate::rating::Rating;
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::matches::{Participant, new_match};
use crate::service::{App, Result, now, player_lookup};
use crate::store::{Bot, BotId, CallBudget, Change, Conn, Lock, NewMatch};

/// No more are started while this many matches wait for a worker.
const NEW_MATCHES_AT_ONCE: usize = 32;
const NO_BOTS: &str = "no bot is registered for this game";

pub async fn run(app: Arc<App>, is_on: bool) {
    if !is_on {
        let ticker = Ticker::new(&app, "ladder", Duration::from_secs(3_600)).in_every_process();
        let mut ticker = ticker.woken_by(Change::Games, Duration::ZERO);
        while ticker.next().await {
            let _ = app.follow_games().await;
            for game in GameId::all() {
                let _ = set_note(&app, game, Some("this server runs without a ladder (--no-ladder)")).await;
            }
        }
        return;
    }
    let mut ticker =
        Ticker::new(&app, "ladder", Duration::from_secs(1)).woken_by(Change::Ladder, Duration::from_millis(30));
    let mut waits = Waits::default();
    while ticker.next().await {
        ticker.report(start_matches(&app, &mut waits).await);
    }
}

async fn start_matches(app: &App, waits: &mut Waits) -> Result<()> {
    let mut db = app.store.read().await?;
    let (mut games, with_bots, has_worker) = (db.games().await?, db.games_with_bots().await?, db.has_workers().await?);
    drop(db);
    // The games share the workers' backlog, so none may always go first.
    fastrand::shuffle(&mut games);
    for game in games.into_iter().filter(|game| game.name == game.name.newest_version()) {
        let note = match (has_worker, with_bots.contains(&game.name)) {
            _ if game.name.is_retired() => Some("the game is retired"),
            (false, _) => Some("no worker is running"),
            (true, false) => Some(NO_BOTS),
            (true, true) => start_matches_of(app, game.name, waits).await?,
        };
        if note != game.ladder_note.as_deref() {
            set_note(app, game.name, note).await?;
        }
    }
    Ok(())
}

/// Gives the reason if the game's ladder is idle.
async fn start_matches_of(app: &App, game: GameId, waits: &mut Waits) -> Result<Option<&'static str>> {
    let mut db = app.store.read().await?;
    let mut bots = db.bots_for_ladder(game).await?;
    // Another process may have rated more built-in players than this one knows of.
    if bots.iter().any(|bot| bot.owner_id.is_none() && player_lookup::known_rating(bot).is_none()) {
        app.follow_landmarks(&mut db, game).await?;
    }
    bots.retain(|bot| !bot.is_gone() && (bot.owner_id.is_some() || player_lookup::known_rating(bot).is_some()));
    let capacity = Capacity::of(&mut db, bots.clone(), now()).await?;
    let awaited: HashSet<BotId> = db.awaited_bots().await?.into_iter().collect();
    let (players, candidates): (Vec<&Bot>, Vec<Candidate>) =
        bots.iter().filter_map(|bot| Some((bot, candidate(bot, &capacity, awaited.contains(&bot.id), waits)?))).unzip();
    let pairs = choose_pairs(&mut db, game, &players, &candidates).await?;
    drop(db);
    start(app, game, &pairs).await?;

    // A bot that waits for the right opponent is about to play.
    let is_active = players.iter().any(|bot| bot.owner_id.is_some())
        || bots.iter().any(|bot| capacity.usage(bot.id).ladder_matches > 0);
    Ok((!is_active).then(|| why_idle(&bots, &capacity)))
}

/// `None` for a player that is not worth waiting for, as it will not play soon.
fn candidate(bot: &Bot, capacity: &Capacity, is_awaited: bool, waits: &mut Waits) -> Option<Candidate> {
    let usage = capacity.usage(bot.id);
    let (role, rating, room) = match bot.owner_id {
        None => {
            let is_slow = player_lookup::built_in(bot)?.is_slow();
            (
                Role::Landmark { is_slow },
                Rating::exactly(player_lookup::known_rating(bot)?),
                room_of_landmark(usage, is_slow),
            )
        }
        Some(owner) => {
            let can_play = matches!(capacity.obstacle(bot.id, CallBudget::Ladder), None | Some(Obstacle::Busy));
            let room = room_of_bot(usage, is_awaited);
            let is_busy_elsewhere = room == 0 && usage.ladder_matches == 0;
            if !can_play || is_busy_elsewhere || !wants_a_match(usage, now()) {
                return None;
            }
            // A new version starts its search where the last one stood.
            let rating = bot
                .standing
                .rated()
                .unwrap_or(Rating::unknown(bot.standing.last_rating.unwrap_or(BuiltIn::ANCHOR_RATING)));
            (Role::Bot { owner: owner.0, is_patient: waits.is_patient(usage, now()) }, rating, room)
        }
    };
    Some(Candidate { role, rating, room, playing: usage.ladder_matches })
}

async fn choose_pairs<'a>(
    db: &mut Conn,
    game: GameId,
    players: &[&'a Bot],
    candidates: &[Candidate],
) -> Result<Vec<[&'a Bot; 2]>> {
    let can_choose = |candidate: &Candidate| matches!(candidate.role, Role::Bot { .. }) && candidate.room > 0;
    if !candidates.iter().any(can_choose) || db.backlog(now()).await? >= NEW_MATCHES_AT_ONCE {
        return Ok(Vec::new());
    }
    let index: HashMap<BotId, usize> = players.iter().map(|bot| bot.id).zip(0..).collect();
    let met = db.matches_between_bots(game).await?.into_iter();
    let met: Vec<_> =
        met.filter_map(|met| Some(([*index.get(&met.bot_a)?, *index.get(&met.bot_b)?], met.matches))).collect();
    let pairs = choose(candidates, &met, NEW_MATCHES_AT_ONCE, fastrand::u64(..));
    Ok(pairs.into_iter().map(|pair| pair.map(|index| players[index])).collect())
}

/// The pairs were chosen outside this transaction, so each is checked again.
async fn start(app: &App, game: GameId, pairs: &[[&Bot; 2]]) -> Result<()> {
    if pairs.is_empty() {
        return Ok(());
    }
    let setup = Setup::usual(game);
    let rated = |pair: &[&Bot; 2]| NewMatch {
        rated: true,
        ..new_match(setup.clone(), Settings::usual(game), pair.map(|bot| Participant::bot(bot, CallBudget::Ladder)))
    };
    let mut matches: Vec<_> = pairs.iter().map(rated).collect();
    let mut tx = app.store.write_under(Lock::Starting).await?;
    let current = tx.lock_bots(pairs.iter().flatten().map(|bot| bot.id).collect()).await?;
    let mut capacity = Capacity::of(&mut tx, current, now()).await?;
    matches.retain(|new| {
        capacity.book(&new.bots.iter().flatten().map(|&bot| (bot, CallBudget::Ladder)).collect::<Vec<_>>())
    });
    tx.insert_matches(&matches, now()).await?;
    tx.mark_on_ladder(matches.iter().flat_map(|new| new.bots).flatten().collect(), now()).await?;
    Ok(tx.commit().await?)
}

fn why_idle(bots: &[Bot], capacity: &Capacity) -> &'static str {
    let registered = bots.iter().filter(|bot| bot.owner_id.is_some());
    let states: Vec<_> =
        registered.map(|bot| (bot.standing.settled, capacity.obstacle(bot.id, CallBudget::Ladder))).collect();
    let is_out_of_calls = |obstacle| {
        matches!(
            obstacle,
            Some(
                Obstacle::DailyCalls
                    | Obstacle::OwnerCalls
                    | Obstacle::Share
                    | Obstacle::OverQuota
                    | Obstacle::OwnerCpu
                    | Obstacle::CpuShare
            )
        )
    };
    if states.is_empty() {
        NO_BOTS
    } else if states.iter().any(|state| matches!(state, (false, None | Some(Obstacle::Busy)))) {
        "the active bots are busy with other matches"
    } else if states.iter().any(|&(settled, obstacle)| !settled && is_out_of_calls(obstacle)) {
        "the active bots have used the calls or CPU time that they give the ladder, until 00:00 UTC"
    } else if states
        .iter()
        .any(|state| matches!(state, (true, None | Some(Obstacle::Busy))) || is_out_of_calls(state.1))
    {
        "the ratings of the active bots have settled, so they play only now and then"
    } else {
        "every bot is paused or not connected, or no worker runs its language"
    }
}

async fn set_note(app: &App, game: GameId, note: Option<&str>) -> Result<()> {
    let mut tx = app.store.autocommit().await?;
    tx.set_ladder_note(game, note).await?;
    Ok(tx.commit().await?)
}
