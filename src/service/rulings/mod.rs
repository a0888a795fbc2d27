//! An organiser's rulings on a tournament. None changes a match's record or a rating: they change what the table counts.

mod entrants;
mod list;
mod results;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

pub use list::RulingView;

use super::lookup::find_own_tournament;
use super::standings::ranking;
use super::{App, Error, Result, names, now};
use crate::pairing::Standing;
use crate::store::{
    Change, Contest, ContestStatus, NewRuling, PastStanding, RulingAction, Tournament, TournamentStatus, Transaction,
    User,
};

const MOST_RULINGS: u32 = 1_000;
const MOST_REASON_CHARS: usize = 2_000;

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RulingForm {
    pub action: RulingAction,
    /// It is shown to everyone who can see the tournament.
    #[schema(min_length = 1, max_length = 2000)]
    pub reason: String,
    /// For `disqualify` and `admit`, and for a `replay` of all its matches.
    pub bot: Option<String>,
    /// For `void`, and for a `replay` of one match.
    #[serde(rename = "match")]
    pub match_id: Option<String>,
}

/// What a ruling orders.
enum Order<'a> {
    ReplayMatch(Uuid),
    ReplayBot(&'a str),
    Void(Uuid),
    Disqualify(&'a str),
    Admit(&'a str),
}

impl RulingForm {
    fn order(&self) -> Result<Order<'_>> {
        // A match's address does as well as its id.
        let id_in = |text: &str| {
            let id = text.trim().split('?').next().unwrap_or_default().rsplit('/').next().unwrap_or_default();
            id.parse().map_err(|_| Error::invalid("match", format!("{} is not a match's id", names::quoted(text))))
        };
        match (self.action, self.bot.as_deref(), self.match_id.as_deref()) {
            (RulingAction::Replay, None, Some(id)) => id_in(id).map(Order::ReplayMatch),
            (RulingAction::Replay, Some(bot), None) => Ok(Order::ReplayBot(bot)),
            (RulingAction::Void, None, Some(id)) => id_in(id).map(Order::Void),
            (RulingAction::Disqualify, Some(bot), None) => Ok(Order::Disqualify(bot)),
            (RulingAction::Admit, Some(bot), None) => Ok(Order::Admit(bot)),
            (RulingAction::Replay, ..) => Err(Error::invalid("match", "a replay needs either a match or a bot")),
            (RulingAction::Void, ..) => Err(Error::invalid("match", "void needs a match, and no bot")),
            (action, ..) => Err(Error::invalid("bot", format!("{action} needs a bot, and no match"))),
        }
    }
}

fn ensure_can_rule(tournament: &Tournament, action: RulingAction) -> Result<()> {
    let orders_play = matches!(action, RulingAction::Replay | RulingAction::Admit);
    let refusal = match tournament.status {
        TournamentStatus::Open => "the tournament has not started, so there is nothing to rule on".to_owned(),
        TournamentStatus::Cancelled if orders_play => {
            "the tournament is cancelled, so nothing more is played".to_owned()
        }
        _ if tournament.rulings >= MOST_RULINGS => {
            format!("the tournament has {MOST_RULINGS} rulings, the most that it can")
        }
        _ => return Ok(()),
    };
    Err(Error::Conflict(refusal))
}

/// A tournament that has ended runs again until it has played what was ordered, and then stores a new final table.
async fn reopen(tx: &mut Transaction, tournament: Tournament) -> Result<()> {
    let status =
        if tournament.status == TournamentStatus::Finished { TournamentStatus::Running } else { tournament.status };
    tx.announce(Change::Room);
    tx.announce(Change::Bots);
    Ok(tx.update_tournament(&Tournament { status, ended_at: None, ..tournament }).await?)
}

impl App {
    pub async fn rule(&self, user: &User, id: &str, form: RulingForm) -> Result<RulingView> {
        let found = find_own_tournament(&mut self.store.read().await?, user, id).await?;
        let (order, reason) = (form.order()?, names::text("reason", form.reason.trim(), MOST_REASON_CHARS)?);
        if reason.is_empty() {
            return Err(Error::invalid("reason", "say why, for the public record"));
        }
        self.request_limits.create(user)?;
        // A match can be ruled on once its result is in the table.
        self.tally_pending_results().await?;

        let mut tx = self.store.write_for(user.id).await?;
        let newcomer = match order {
            Order::Admit(name) => entrants::lock_newcomer(&mut tx, &found, name).await?,
            _ => None,
        };
        let contest = match found.contest_id {
            Some(id) => Some(tx.lock_contest(id).await?),
            None => None,
        };
        let mut affected = vec![found.id];
        if let (Some(contest), Some(_)) = (&contest, &newcomer) {
            affected = tx.tournaments_of_contest(contest.id).await?.iter().map(|each| each.id).collect();
        }
        let (mut own, benchmarks): (Vec<_>, Vec<_>) =
            tx.lock_tournaments(affected.clone()).await?.into_iter().partition(|each| each.id == found.id);
        let mut tournament = own.remove(0);
        ensure_can_rule(&tournament, form.action)?;
        let is_benchmark = contest.as_ref().is_some_and(|contest| contest.final_id != Some(tournament.id));
        if is_benchmark && matches!(order, Order::Admit(_) | Order::Disqualify(_)) {
            return Err(Error::Conflict(format!(
                "this tournament only measures a benchmark: {} in the contest's final",
                form.action
            )));
        }

        let (entries, meetings) = (tx.entries(tournament.id).await?, tx.meetings(tournament.id).await?);
        let past = |Standing { entrant, points, wins, draws, losses, .. }| PastStanding {
            entrant,
            points,
            wins,
            draws,
            losses,
        };
        let table_before = ranking(&tournament.rules, &entries, &meetings).into_iter().map(past).collect();
        let (bot_id, match_uuid, set_aside) = match order {
            Order::ReplayMatch(uuid) => {
                (None, Some(uuid), results::replay_match(&mut tx, &tournament, &entries, uuid).await?)
            }
            Order::Void(uuid) => (None, Some(uuid), results::void(&mut tx, &tournament, uuid).await?),
            Order::ReplayBot(name) => {
                let entry = entrants::named(&entries, name)?;
                (Some(entry.bot_id), None, results::replay_bot(&mut tx, &tournament, &entries, entry).await?)
            }
            Order::Disqualify(name) => {
                (Some(entrants::disqualify(&mut tx, entrants::named(&entries, name)?).await?), None, Vec::new())
            }
            Order::Admit(name) => {
                let bot_id = match newcomer {
                    None => entrants::reinstate(&mut tx, entrants::named(&entries, name)?).await?,
                    Some(bot) => {
                        let entry = entrants::late_entry(&mut tx, user, &tournament, &bot).await?;
                        entrants::admit(&mut tx, &mut tournament, entry.clone()).await?;
                        for mut benchmark in benchmarks {
                            // An entry that did not qualify has played its benchmarks already.
                            if tx.entries(benchmark.id).await?.iter().all(|entry| entry.bot_id != bot.id) {
                                entrants::admit(&mut tx, &mut benchmark, entry.clone()).await?;
                                reopen(&mut tx, benchmark).await?;
                            }
                        }
                        bot.id
                    }
                };
                (Some(bot_id), None, Vec::new())
            }
        };
        let (tournament_id, user_id, action) = (tournament.id, user.id, form.action);
        let new =
            NewRuling { tournament_id, user_id, action, reason: &reason, bot_id, match_uuid, table_before, set_aside };
        let ruling_id = tx.insert_ruling(new, now()).await?;
        reopen(&mut tx, tournament).await?;
        if let Some(contest) = contest.filter(|contest| contest.status == ContestStatus::Finished) {
            tx.update_contest(&Contest { status: ContestStatus::Final, ended_at: None, ..contest }).await?;
        }
        tx.commit().await?;
        tracing::info!(by = user.name, tournament = %found.uuid, %action, "an organiser made a ruling");

        // If nothing is to be played, the answer then comes after the new table. A job would otherwise do this.
        let _ = self.advance_tournament(tournament_id).await;
        if let Some(contest_id) = found.contest_id {
            let _ = self.advance_contest(contest_id).await;
        }
        self.ruling(tournament_id, ruling_id).await
    }
}
