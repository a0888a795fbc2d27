//! Rulings on entrants: disqualifying one, and admitting a late one.

use crate::pairing::Format;
use crate::service::contests::finalist;
use crate::service::tournaments::{check_plan, entry, why_too_late_to_join};
use crate::service::{Error, Result, names, player_lookup};
use crate::store::{Bot, BotId, BotKind, Entry, Tournament, Transaction, User};

pub fn named<'a>(entries: &'a [Entry], name: &str) -> Result<&'a Entry> {
    let found = entries.iter().find(|entry| entry.bot.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| Error::invalid("bot", format!("{} is not in this tournament", names::quoted(name))))
}

/// Its results stand, its matches under way are played out, and it loses the rest by walkover.
pub async fn disqualify(tx: &mut Transaction, entry: &Entry) -> Result<BotId> {
    if entry.disqualified {
        return Err(Error::Conflict(format!("bot: {} is already disqualified", entry.bot)));
    }
    tx.save_entries(&[Entry { disqualified: true, ..entry.clone() }]).await?;
    Ok(entry.bot_id)
}

/// Admitting a bot that is disqualified takes that back.
pub async fn reinstate(tx: &mut Transaction, entry: &Entry) -> Result<BotId> {
    if !entry.disqualified {
        return Err(is_already_in(&entry.bot));
    }
    tx.save_entries(&[Entry { disqualified: false, ..entry.clone() }]).await?;
    Ok(entry.bot_id)
}

fn is_already_in(bot: &str) -> Error {
    Error::Conflict(format!("bot: {bot} is already in this tournament"))
}

fn not_offered(name: &str) -> Error {
    Error::invalid(
        "bot",
        format!("{} is not an entry of this contest: its owner must offer it first", names::quoted(name)),
    )
}

/// Finds and locks the bot that is to be admitted. `None` if the tournament has an entrant of that name.
pub async fn lock_newcomer(tx: &mut Transaction, tournament: &Tournament, name: &str) -> Result<Option<Bot>> {
    if named(&tx.entries(tournament.id).await?, name).is_ok() {
        return Ok(None);
    }
    let Some(contest_id) = tournament.contest_id else {
        return player_lookup::lock_named_bot(tx, tournament.game, "bot", name).await.map(Some);
    };
    let offered = tx.entry_named(contest_id, name).await?.ok_or_else(|| not_offered(name))?;
    Ok(Some(tx.lock_bot(offered.bot_id).await?))
}

/// In a contest it has the version that its owner offered. Its place in the seeding is still to be given.
pub async fn late_entry(tx: &mut Transaction, user: &User, tournament: &Tournament, bot: &Bot) -> Result<Entry> {
    let Some(contest_id) = tournament.contest_id else { return entry(user, tournament, bot, 0, "bot") };
    let offered = tx.entry_named(contest_id, &bot.name).await?.filter(|entry| entry.bot_id == bot.id);
    let offered = offered.ok_or_else(|| not_offered(&bot.name))?;
    if bot.owner_banned == Some(true) || (bot.deleted && bot.kind != BotKind::Upload) {
        return Err(Error::Conflict(format!("bot: {} was removed", bot.name)));
    }
    tx.mark_admitted(contest_id, offered.user_id).await?;
    Ok(finalist(bot, &offered))
}

/// Adds the entry at the end of the seeding, with its meetings. The tournament must be locked, and stored afterwards.
pub async fn admit(tx: &mut Transaction, tournament: &mut Tournament, entry: Entry) -> Result<()> {
    let (entries, meetings) = (tx.entries(tournament.id).await?, tx.meetings(tournament.id).await?);
    if entries.iter().any(|other| other.bot_id == entry.bot_id || other.bot == entry.bot) {
        return Err(is_already_in(&entry.bot));
    }
    if let Some(cause) = why_too_late_to_join(tx, tournament).await? {
        return Err(Error::Conflict(cause.to_owned()));
    }
    if tournament.rules.format == Format::Swiss {
        // One more entrant must not add a round.
        tournament.rules.0.rounds = Some(tournament.rules.plan(entries.len()).round_count());
    }
    let plan = tournament.rules.plan(entries.len() + 1);
    check_plan(&plan).map_err(|cause| Error::Conflict(format!("the tournament is full ({cause})")))?;
    tx.save_entries(&[Entry { tournament_id: tournament.id, entrant: entries.len(), late: true, ..entry }]).await?;
    // Before the first pairing there is nothing to add to.
    if !meetings.is_empty() {
        tx.insert_meetings(tournament.id, &plan.meetings_of_last_entrant()).await?;
    }
    Ok(())
}
