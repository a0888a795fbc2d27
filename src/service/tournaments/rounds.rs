//! Moves a tournament on: from entry to its first round, from round to round, and to its final table.

use std::collections::BTreeMap;

use super::draft::check_plan;
use crate::game::Setup;
use crate::pairing::{Format, Next};
use crate::protocol::Settings;
use crate::service::limits::{committed_on_entry, loosest};
use crate::service::player_lookup::{built_in_row, parse_built_in};
use crate::service::standings::{standings, without_names};
use crate::service::{App, Result, now, webhooks};
use crate::store::{
    BotKind, Change, Conn, Entry, Json, MeetingRow, Tournament, TournamentCounts, TournamentId, TournamentStatus,
    Transaction, Window,
};

/// Closes entry: seeds by rating, and pins each bot's version. The inner error says why it cannot start.
/// The tournament must be locked.
pub(super) async fn launch(tx: &mut Transaction, tournament: Tournament) -> Result<std::result::Result<(), String>> {
    let mut entries = tx.entries(tournament.id).await?;
    if let Err(cause) = check_plan(&tournament.rules.plan(entries.len())) {
        return Ok(Err(cause));
    }
    let mut tournament = on_newest_version(tx, tournament, &mut entries).await?;
    let bots = tx.bots_with_ids(entries.iter().map(|entry| entry.bot_id).collect()).await?;
    // A rating belongs to one version of a game.
    tournament.rated &= bots.iter().all(|bot| bot.game == tournament.game);
    let mut seeded: Vec<_> = entries
        .into_iter()
        .filter_map(|entry| Some((bots.iter().find(|bot| bot.id == entry.bot_id)?, entry)))
        .collect();
    // In a gauntlet the first entry is the one that meets all the others.
    let fixed = usize::from(tournament.rules.format == Format::Gauntlet);
    seeded[fixed..].sort_by(|(a, _), (b, _)| {
        b.standing.rating.unwrap_or(f64::MIN).total_cmp(&a.standing.rating.unwrap_or(f64::MIN))
    });
    let pinned: Vec<_> = seeded
        .into_iter()
        .enumerate()
        .map(|(entrant, (bot, entry))| {
            let committed = Json(loosest(committed_on_entry(bot, tournament.rules.min_limits), *entry.committed));
            Entry { entrant, version_id: bot.version.id, committed, ..entry }
        })
        .collect();
    tx.save_entries(&pinned).await?;
    let closes_at = tournament.closes_at.map(|closes| closes.min(now()));
    tx.update_tournament(&Tournament { status: TournamentStatus::Running, closes_at, ..tournament }).await?;
    Ok(Ok(()))
}

/// A scripted game may have changed while entry was open. The tournament follows it, if its options still fit.
async fn on_newest_version(
    tx: &mut Transaction,
    mut tournament: Tournament,
    entries: &mut [Entry],
) -> Result<Tournament> {
    let newest = tournament.game.newest_version();
    let setup = (newest != tournament.game).then(|| Setup::new(newest, &tournament.rules.options, None).ok()).flatten();
    let Some(setup) = setup.filter(|setup| setup.options == tournament.rules.options) else { return Ok(tournament) };
    let old_players = tx.bots_with_ids(entries.iter().map(|entry| entry.bot_id).collect()).await?;
    let built_ins = old_players.iter().filter(|bot| bot.kind == BotKind::BuiltIn);
    let Ok(built_ins) = built_ins
        .map(|bot| Ok((bot.id, parse_built_in(newest, &bot.name)?)))
        .collect::<std::result::Result<Vec<_>, String>>()
    else {
        return Ok(tournament);
    };
    // Each version has built-in players of its own.
    for (old_id, built_in) in built_ins {
        let Some(entry) = entries.iter_mut().find(|entry| entry.bot_id == old_id) else { continue };
        tx.delete_entry(entry).await?;
        entry.bot_id = built_in_row(tx, newest, built_in).await?.id;
    }
    if tournament.rules.settings == Settings::usual(tournament.game) {
        tournament.rules.0.settings = Settings::usual(newest);
    }
    tournament.game = setup.game;
    Ok(tournament)
}

/// `None` if a tournament that has started can still take a late entry.
pub async fn why_too_late_to_join(db: &mut Conn, tournament: &Tournament) -> Result<Option<&'static str>> {
    Ok(match tournament.rules.format {
        Format::RoundRobin | Format::Gauntlet => None,
        Format::Knockout => Some("a knockout's bracket has no place for a late entry"),
        Format::Swiss => {
            let rounds = tournament.rules.plan(db.count_entries(tournament.id).await?).round_count();
            let latest = db.page_of_meetings(tournament.id, Window::first(1), true).await?.pop();
            let is_over = tournament.ended_at.is_some() || latest.is_some_and(|latest| latest.round >= rounds);
            is_over.then_some("the last round has been paired, so a late entry has no round to join")
        }
    })
}

/// A summary of these rows that changes whenever a pairing made from them would be out of date.
fn fingerprint(tournament: &Tournament, entries: &[Entry], counts: TournamentCounts) -> impl PartialEq + use<> {
    let withdrawn = entries.iter().filter(|entry| entry.withdrawn).count();
    (
        tournament.status,
        tournament.ended_at,
        withdrawn,
        tournament.rulings,
        entries.len(),
        counts.meetings,
        counts.planned,
    )
}

impl App {
    /// Takes the tournament's next step, if it has one. Any number of processes may try at once.
    pub async fn advance_tournament(&self, id: TournamentId) -> Result<()> {
        let mut db = self.store.snapshot().await?;
        let tournament = db.tournament(id).await?;
        if tournament.status == TournamentStatus::Open {
            drop(db);
            return if tournament.closes_at.is_some_and(|closes| closes <= now()) {
                self.close_entry(id).await
            } else {
                Ok(())
            };
        }
        let counts = db.tournament_counts(id).await?;
        if tournament.ended_at.is_some() || counts.finished < counts.planned {
            return Ok(());
        }
        let (entries, meetings) = (db.entries(id).await?, db.meetings(id).await?);
        drop(db);

        // Pairing a large Swiss takes a while, so it is done outside the transaction.
        let seen = fingerprint(&tournament, &entries, counts);
        let is_late = tournament.deadline.is_some_and(|deadline| deadline <= now()) && !meetings.is_empty();
        let meeting_ids: Vec<_> = meetings.iter().map(|meeting| meeting.id).collect();
        let (rules, is_cancelled) = (tournament.rules.0.clone(), tournament.status == TournamentStatus::Cancelled);
        let decide = move |_: &_| {
            let out: Vec<_> = entries.iter().map(Entry::is_out).collect();
            let next = if is_cancelled {
                Next::Finished
            } else {
                rules.plan(entries.len()).next(&out, &meetings.iter().map(MeetingRow::meeting).collect::<Vec<_>>())
            };
            let table = (is_late || next == Next::Finished).then(|| standings(&rules, &entries, &meetings));
            (next, table)
        };
        let (next, final_table) = self.computations.share_of(tournament.owner_id.into()).run(None, decide).await?;

        let mut tx = self.store.write_for(tournament.owner_id).await?;
        let (current, entries) = (tx.lock_tournament(id).await?, tx.entries(id).await?);
        if seen != fingerprint(&current, &entries, tx.tournament_counts(id).await?) {
            return Ok(());
        }
        match (next, final_table) {
            (next, Some(table)) => {
                let note = match next {
                    _ if is_cancelled => current.note.clone(),
                    Next::Finished if is_late && counts.unplayed > 0 => {
                        Some("the deadline came before all its matches were played".to_owned())
                    }
                    Next::Finished => None,
                    _ => Some("the deadline came before the last round".to_owned()),
                };
                let status = if is_cancelled { TournamentStatus::Cancelled } else { TournamentStatus::Finished };
                let ended = Tournament { status, ended_at: Some(now()), note, ..current };
                tx.set_final_table(id, &without_names(&table)).await?;
                tx.update_tournament(&ended).await?;
                webhooks::tournament_ended(&mut tx, &ended, &entries, &table).await?;
                // Its entrants' own limits apply again.
                tx.announce(Change::Bots);
            }
            (Next::Pair(paired), _) => tx.insert_meetings(id, &paired).await?,
            (Next::Extend(ties), _) => {
                let more: BTreeMap<_, _> = ties.into_iter().map(|(index, more)| (meeting_ids[index], more)).collect();
                tx.update_meetings(more.keys().copied().collect(), |tie| tie.planned += more[&tie.id]).await?;
                tx.announce(Change::Room);
            }
            (Next::Wait | Next::Finished, _) => {}
        }
        Ok(tx.commit().await?)
    }

    async fn close_entry(&self, id: TournamentId) -> Result<()> {
        let mut tx = self.store.write().await?;
        let tournament = tx.lock_tournament(id).await?;
        // The organiser may have moved the time since it was read.
        if tournament.status == TournamentStatus::Open
            && tournament.closes_at.is_some_and(|closes| closes <= now())
            && let Err(cause) = launch(&mut tx, tournament.clone()).await?
        {
            let note = Some(format!("it could not start when entry closed ({cause})"));
            tx.update_tournament(&Tournament { status: TournamentStatus::Cancelled, note, ..tournament }).await?;
        }
        Ok(tx.commit().await?)
    }
}
