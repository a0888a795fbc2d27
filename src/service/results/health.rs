//! Pauses bots that keep forfeiting, and clears the record of those that play a match out.

use std::collections::BTreeSet;

use super::finished_match::{FinishedMatch, fair_seats};
use crate::game::Seat;
use crate::protocol::{By, Fallback, FaultKind, Settings};
use crate::service::{Result, webhooks};
use crate::store::{Bot, Match, Transaction};

#[derive(Clone, Copy)]
enum Evidence {
    Works,
    Fails(FaultKind),
}

/// What a match says about the health of the bot in `seat`, if anything.
fn evidence(ended: &FinishedMatch, seat: Seat) -> Option<Evidence> {
    let has_answered = ended.turns_of(seat).any(|turn| turn.by == By::Player && turn.latency_ms.is_some());
    match ended.turns_of(seat).find(|turn| turn.by == By::Forfeit).and_then(|turn| turn.fault) {
        None => has_answered.then_some(Evidence::Works),
        // A working bot can lose such a match to one slip, and anyone may set one up.
        Some(_) if has_answered && forfeits_sooner_than_usual(&ended.stored) => None,
        Some(fault) => Some(Evidence::Fails(fault)),
    }
}

fn forfeits_sooner_than_usual(stored: &Match) -> bool {
    let settings = stored.header.settings;
    settings.fallback == Fallback::Forfeit || settings.max_faults < Settings::usual(stored.game).max_faults
}

pub async fn count(tx: &mut Transaction, ended: &[FinishedMatch]) -> Result<()> {
    let found: Vec<_> = fair_seats(ended)
        .filter_map(|(each, seat)| Some((each.stored.bot(seat)?, each.stored.version(seat)?, evidence(each, seat)?)))
        .collect();
    let ids: BTreeSet<_> = found.iter().map(|(bot_id, ..)| *bot_id).collect();
    let has_failed =
        |bot: &Bot| found.iter().any(|found| matches!(found, (id, _, Evidence::Fails(_)) if *id == bot.id));
    // Most bots work and have been working. Leaving their rows unlocked keeps their owners' requests quick.
    let mut bots = tx.bots_with_ids(ids.into_iter().collect()).await?;
    bots.retain(|bot| bot.owner_id.is_some() && (bot.health.has_been_failing() || has_failed(bot)));
    let bots = tx.lock_bots(bots.iter().map(|bot| bot.id).collect()).await?;
    for mut bot in bots.into_iter().filter(|bot| !bot.deleted) {
        let was_paused = bot.health.pause.is_some();
        // What an older version does says nothing about the current one.
        for &(.., evidence) in found.iter().filter(|(_, version, _)| *version == bot.version.id) {
            match evidence {
                Evidence::Works => bot.health.recover(),
                Evidence::Fails(fault) => bot.health.count_forfeit(fault),
            }
        }
        tx.update_bot(&bot).await?;
        if !was_paused {
            webhooks::bot_paused(tx, &bot).await?;
        }
    }
    Ok(())
}
