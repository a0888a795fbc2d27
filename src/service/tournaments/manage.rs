//! Creating, entering, leaving, starting and cancelling tournaments.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::draft::{check_plan, draft, entry};
use super::{TournamentForm, TournamentView, rounds};
use crate::service::lookup::{find_own_bot, find_own_tournament, find_tournament, organises, write_as};
use crate::service::results::forfeit;
use crate::service::{App, Error, Result, names, now, player_lookup};
use crate::store::{Entry, Tournament, TournamentStatus, Transaction, User};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct CreatedTournament {
    #[serde(flatten)]
    pub tournament: TournamentView,
    /// Why its matches move no rating; `null` if they do.
    pub unrated_reason: Option<String>,
    /// Games in `openings` that could not be read.
    pub skipped_openings: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewEntry {
    pub bot: String,
}

pub(super) fn require_open(tournament: &Tournament) -> Result<()> {
    if tournament.status == TournamentStatus::Open && tournament.closes_at.is_none_or(|closes| closes > now()) {
        return Ok(());
    }
    Err(Error::Conflict("entry to this tournament has closed".to_owned()))
}

fn has_ended() -> Error {
    Error::Conflict("the tournament has ended, and its table never changes without a ruling".to_owned())
}

/// Before the start the entry is gone. After it the bot loses by walkover whatever has not started. The tournament must
/// be locked.
pub async fn withdraw_entry(tx: &mut Transaction, tournament: &Tournament, entry: Entry) -> Result<()> {
    if tournament.status == TournamentStatus::Open {
        tx.delete_entry(&entry).await?;
    } else if tournament.ended_at.is_none() {
        tx.save_entries(&[Entry { withdrawn: true, ..entry }]).await?;
    }
    Ok(())
}

/// No more of its matches start. The tournament must be locked.
pub async fn cancel(tx: &mut Transaction, tournament: Tournament, why: String) -> Result<()> {
    if matches!(tournament.status, TournamentStatus::Open | TournamentStatus::Running) {
        tx.cut_meetings_short(tournament.id).await?;
        tx.update_tournament(&Tournament { status: TournamentStatus::Cancelled, note: Some(why), ..tournament })
            .await?;
    }
    Ok(())
}

impl App {
    pub async fn create_tournament(&self, user: &User, form: TournamentForm) -> Result<CreatedTournament> {
        let openings = self.read_openings(user, &form).await?;
        let mut tx = write_as(&self.store, user).await?;
        let mut draft = draft(&mut tx, user, form, openings.starts.len()).await?;
        let most = self.policy.tournaments_per_user;
        if !user.admin && tx.active_tournaments_of(user.id).await?.len() >= most {
            return Err(Error::Conflict(format!(
                "you have {most} tournaments open or running, the most that this server allows: wait for one or cancel it"
            )));
        }
        self.request_limits.create(user)?;
        let id = tx.insert_tournament(&draft.tournament, &openings.starts).await?;
        draft.entries.iter_mut().for_each(|entry| entry.tournament_id = id);
        tx.save_entries(&draft.entries).await?;
        tx.invite(id, &draft.invited).await?;
        tx.commit().await?;
        // Pairing now lets the answer show the first round; a job would otherwise do it.
        let _ = self.advance_tournament(id).await;
        let tournament = self.tournament(Some(user), &draft.tournament.uuid.to_string()).await?;
        Ok(CreatedTournament { tournament, unrated_reason: draft.unrated_reason, skipped_openings: openings.skipped })
    }

    /// An owner enters their own bot; the organiser may enter any that takes guests.
    pub async fn enter_tournament(&self, user: &User, id: &str, form: NewEntry) -> Result<TournamentView> {
        let mut tx = self.store.write_for(user.id).await?;
        let tournament = find_tournament(&mut tx, Some(user), id).await?;
        require_open(&tournament)?;
        let bot = player_lookup::lock_named_bot(&mut tx, tournament.game, "bot", &form.bot).await?;
        let tournament = tx.lock_tournament(tournament.id).await?;
        require_open(&tournament)?;
        let entries = tx.entries(tournament.id).await?;
        if entries.iter().any(|entry| entry.bot_id == bot.id) {
            return Err(Error::Conflict(format!("bot: {} is already entered", bot.name)));
        }
        if !organises(user, &tournament) {
            find_own_bot(&mut tx, user, &bot.name).await?;
            if tournament.rules.invitation_only
                && !tx.invited(tournament.id).await?.iter().any(|(id, _)| *id == user.id)
            {
                return Err(Error::Forbidden(format!(
                    "this tournament is by invitation: ask {} for one",
                    tournament.owner
                )));
            }
            let most = tournament.rules.entries_per_owner;
            if entries.iter().filter(|entry| entry.owner_id == Some(user.id)).count() >= most as usize {
                return Err(Error::Conflict(format!(
                    "bot: this tournament takes {most} per owner: withdraw one of yours first"
                )));
            }
        }
        check_plan(&tournament.rules.plan((entries.len() + 1).max(2)))
            .map_err(|cause| Error::Conflict(format!("the tournament is full ({cause})")))?;
        let entrant = entries.last().map_or(0, |last| last.entrant + 1);
        tx.save_entries(&[entry(user, &tournament, &bot, entrant, "bot")?]).await?;
        tx.commit().await?;
        self.tournament(Some(user), id).await
    }

    /// By the bot's owner or the organiser.
    pub async fn withdraw(&self, user: &User, id: &str, bot: &str) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        let row = find_tournament(&mut tx, Some(user), id).await?.id;
        let tournament = tx.lock_tournament(row).await?;
        let entry =
            tx.entries(tournament.id).await?.into_iter().find(|entry| entry.bot.eq_ignore_ascii_case(bot.trim()));
        let entry =
            entry.ok_or_else(|| Error::NotFound(format!("{} is not in this tournament", names::quoted(bot))))?;
        if entry.owner_id != Some(user.id) && !organises(user, &tournament) {
            return Err(Error::Forbidden(format!("only the owner of {} or the organiser may withdraw it", entry.bot)));
        }
        if tournament.contest_id.is_some() {
            return Err(Error::Conflict("a contest's entries are pinned: only a ruling takes one out".to_owned()));
        }
        if tournament.ended_at.is_some() {
            return Err(has_ended());
        }
        let (bot_id, unended) = (entry.bot_id, tx.unended_of_tournament(row).await?);
        withdraw_entry(&mut tx, &tournament, entry).await?;
        forfeit(&mut tx, unended, &[bot_id]).await?;
        Ok(tx.commit().await?)
    }

    /// Closes entry now.
    pub async fn start_tournament(&self, user: &User, id: &str) -> Result<TournamentView> {
        let mut tx = self.store.write_for(user.id).await?;
        let row = find_own_tournament(&mut tx, user, id).await?.id;
        let tournament = tx.lock_tournament(row).await?;
        if tournament.status != TournamentStatus::Open {
            return Err(Error::Conflict(format!("the tournament is {}, not open", tournament.status)));
        }
        rounds::launch(&mut tx, tournament).await?.map_err(Error::Conflict)?;
        tx.commit().await?;
        let _ = self.advance_tournament(row).await;
        self.tournament(Some(user), id).await
    }

    /// Started matches are played to their end; no others start.
    pub async fn cancel_tournament(&self, user: &User, id: &str) -> Result<TournamentView> {
        let mut tx = self.store.write_for(user.id).await?;
        let row = find_own_tournament(&mut tx, user, id).await?.id;
        let tournament = tx.lock_tournament(row).await?;
        if tournament.status == TournamentStatus::Finished {
            return Err(has_ended());
        }
        if tournament.contest_id.is_some() {
            return Err(Error::Conflict("it is part of a contest: cancel the contest".to_owned()));
        }
        cancel(&mut tx, tournament, names::cancelled_by(&user.name)).await?;
        tx.commit().await?;
        self.tournament(Some(user), id).await
    }
}
