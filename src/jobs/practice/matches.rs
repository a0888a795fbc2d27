//! Chooses and starts practice matches, by the same rules as the ladder's.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::field::Field;
use super::ratings::Fit;
use crate::engine::BuiltIn;
use crate::game::Setup;
use crate::jobs::ladder::room_of_landmark;
use crate::pairing::ladder::{Candidate, Role, choose};
use crate::rating::Rating;
use crate::service::capacity::Capacity;
use crate::service::contests::QUALIFYING_MATCHES;
use crate::service::matches::{Participant, new_match};
use crate::service::{App, Result, now, player_lookup};
use crate::store::{BotId, Contest, ContestEntry, Lock, NewMatch, VersionId};

/// No more are started while this many matches wait for a worker.
const BACKLOG: usize = 128;
/// Drawing a chess opening takes a search, so a pass stops making matches after this long.
const LONGEST_PASS: Duration = Duration::from_millis(100);
const AT_ONCE_PER_ENTRY: u32 = 4;
/// A version asks for matches until half its interval is this narrow, or it has `ENOUGH_MATCHES`.
const ENOUGH_MARGIN: f64 = 25.0;
const ENOUGH_MATCHES: u64 = 1_000;
/// A version that has forfeited this many matches, and most that it played, has shown what is wrong with it.
const ENOUGH_FORFEITS: u32 = 20;

/// One of the players of a match.
#[derive(Clone, Copy)]
struct Side {
    bot_id: BotId,
    version_id: VersionId,
    version: u32,
}

fn entry_candidate(contest: &Contest, field: &Field, fit: &Fit, entry: &ContestEntry) -> Option<Candidate> {
    let rating = fit.rating_of(entry.version_id).unwrap_or(Rating::unknown(BuiltIn::ANCHOR_RATING));
    let is_broken = entry.forfeits >= ENOUGH_FORFEITS && 2 * entry.forfeits > entry.played;
    let lacks = match contest.is_qualifying() {
        true => field.lacks(entry, QUALIFYING_MATCHES),
        false if is_broken => 0,
        false if rating.margin() <= ENOUGH_MARGIN => field.lacks(entry, QUALIFYING_MATCHES),
        false => field.lacks(entry, ENOUGH_MATCHES),
    };
    if field.obstacle(entry).is_some() || (is_broken && lacks == 0) {
        return None;
    }
    let (owner, playing) = (entry.user_id.0, field.under_way_of(entry.bot_id));
    let room = AT_ONCE_PER_ENTRY.saturating_sub(playing).min(field.capacity.usage(entry.bot_id).room());
    let role = if lacks > 0 { Role::Bot { owner, is_patient: false } } else { Role::Resting { owner } };
    Some(Candidate { role, rating, room, playing })
}

fn choose_pairs(contest: &Contest, field: &Field, fit: &Fit, wanted: usize) -> Vec<[Side; 2]> {
    let entries = field.entries.iter().filter_map(|entry| {
        let side = Side { bot_id: entry.bot_id, version_id: entry.version_id, version: entry.version };
        Some((side, entry_candidate(contest, field, fit, entry)?))
    });
    let landmarks = field.landmarks.iter().filter_map(|(bot, rating)| {
        let (is_slow, playing) = (player_lookup::built_in(bot)?.is_slow(), field.under_way_of(bot.id));
        let room = room_of_landmark(field.capacity.usage(bot.id), is_slow).saturating_sub(playing);
        let side = Side { bot_id: bot.id, version_id: bot.version.id, version: bot.version.number };
        Some((side, Candidate { role: Role::Landmark { is_slow }, rating: Rating::exactly(*rating), room, playing }))
    });
    let (sides, candidates): (Vec<Side>, Vec<Candidate>) = entries.chain(landmarks).unzip();
    let by_version: HashMap<_, _> = sides.iter().map(|side| side.version_id).zip(0..).collect();
    let by_bot: HashMap<_, _> = sides.iter().map(|side| side.bot_id).zip(0..).collect();
    let ended = field.results.iter().filter_map(|pair| {
        Some(([*by_version.get(&pair.version_a)?, *by_version.get(&pair.version_b)?], pair.matches()))
    });
    let playing =
        field.under_way.iter().filter_map(|(first, second)| Some(([*by_bot.get(first)?, *by_bot.get(second)?], 1)));
    let pairs = choose(&candidates, &ended.chain(playing).collect::<Vec<_>>(), wanted, fastrand::u64(..));
    pairs.into_iter().map(|pair| pair.map(|index| sides[index])).collect()
}

pub async fn start(app: &App, contest: &Contest, field: &Field, fit: &Fit) -> Result<()> {
    if field.entries.is_empty() {
        return Ok(());
    }
    let wanted = BACKLOG.saturating_sub(app.store.read().await?.backlog(now()).await?);
    let (setup, budget) =
        (Setup { game: contest.game, options: contest.rules.options.clone(), start: None }, field.budget);
    let (mut matches, pairs, until) =
        (Vec::new(), choose_pairs(contest, field, fit, wanted), Instant::now() + LONGEST_PASS);
    for pair in pairs.iter().take_while(|_| Instant::now() < until) {
        let seat = |Side { bot_id, version_id, version }| Participant::Bot {
            bot: &field.capacity.usage(bot_id).bot,
            version_id,
            version,
            budget,
        };
        matches.push(NewMatch {
            contest_id: Some(contest.id),
            ..new_match(setup.clone(), contest.rules.settings, pair.map(seat))
        });
    }
    if matches.is_empty() {
        return Ok(());
    }
    // The pairs were chosen outside this transaction, so each is checked again.
    let mut tx = app.store.write_under(Lock::Starting).await?;
    let bots = tx.lock_bots(matches.iter().flat_map(|new| new.bots).flatten().collect()).await?;
    let current = tx.lock_contest(contest.id).await?;
    if !current.is_qualifying() && !current.takes_entries(now()) {
        return Ok(());
    }
    let mut capacity = Capacity::of(&mut tx, bots, now()).await?;
    matches.retain(|new| capacity.book(&new.bots.iter().flatten().map(|&bot| (bot, budget)).collect::<Vec<_>>()));
    tx.insert_matches(&matches, now()).await?;
    Ok(tx.commit().await?)
}
