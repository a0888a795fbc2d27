//! A tournament as it is shown: its rules, progress and standings.

use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use crate::game::{GameId, Options, Perspective, Setup};
use crate::pairing::{Format, Scoring};
use crate::protocol::{Settings, Timestamp};
use crate::service::lookup::{find_tournament, organises};
use crate::service::standings::{StandingView, Table};
use crate::service::state::CachedTable;
use crate::service::{App, Page, Paging, Result, Viewer};
use crate::store::{Conn, Entry, Limits, Tournament, TournamentCounts, TournamentStatus};

/// The standings of a larger tournament are worked out on the pool, not on the runtime, and are cached.
const MOST_ENTRANTS_INLINE: usize = 64;
/// With more meetings than this, the standings may lag behind the results, by at most `LONGEST_CACHED`.
const MOST_MEETINGS_EXACT: i64 = 2_000;
const LONGEST_CACHED: Duration = Duration::from_secs(10);

#[derive(Serialize, Deserialize, ToSchema)]
pub struct TournamentSummary {
    #[schema(value_type = String)]
    pub id: Uuid,
    pub name: String,
    pub game: GameId,
    pub format: Format,
    pub status: TournamentStatus,
    /// Why it is waiting, or why it ended early.
    pub note: Option<String>,
    pub organiser: String,
    /// The contest whose final it is, or one of whose benchmarks it measures.
    #[serde(default)]
    #[schema(value_type = Option<String>)]
    pub contest: Option<Uuid>,
    /// How many the organiser has made.
    #[serde(default)] // Release 0.1.0 does not send it.
    #[schema(required = true)]
    pub rulings: u32,
    pub rated: bool,
    pub hidden: bool,
    pub invitation_only: bool,
    pub entrants: usize,
    pub entries_per_owner: u32,
    pub matches_per_pair: u32,
    pub rounds: u32,
    pub scoring: Scoring,
    #[schema(value_type = Object)]
    pub options: Options,
    /// The names of secret options that are set, and left out of `options`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden_options: Vec<String>,
    pub settings: Settings,
    /// `null` asks for nothing.
    pub min_limits: Limits,
    /// How many it has of its own.
    pub openings: u32,
    pub created_at: Timestamp,
    pub closes_at: Option<Timestamp>,
    pub deadline: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    pub matches: MatchCounts,
}

#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct MatchCounts {
    /// As planned. In a finished tournament it is the same as `finished`.
    pub total: u64,
    /// Those that have a result.
    pub finished: u64,
    /// Those that will have none: the deadline or a cancellation came first, neither side could play, or a ruling
    /// made them void.
    #[serde(default)] // Release 0.1.0 does not send it.
    #[schema(required = true)]
    pub unplayed: u64,
}

impl MatchCounts {
    /// All that were planned, played or not.
    pub fn planned(&self) -> u64 {
        self.total.max(self.finished + self.unplayed)
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct TournamentView {
    #[serde(flatten)]
    pub summary: TournamentSummary,
    /// Markdown.
    #[serde(default)] // Release 0.1.0 does not send it.
    #[schema(required = true)]
    pub description: String,
    pub standings: Vec<StandingView>,
    /// The bot that has won. `null` until it has finished, if no match was played, if a knockout ended undecided, and
    /// in a gauntlet of more than two.
    #[serde(default)]
    pub champion: Option<String>,
    /// Whether matches still wait for analysis, so that `adjusted_score` can change.
    #[serde(default)]
    #[schema(required = true)]
    pub awaits_analysis: bool,
    /// For the organiser alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub invited: Option<Vec<String>>,
}

impl TournamentView {
    /// Whether it is shown to its organiser, or to an administrator.
    pub fn is_organisers(&self) -> bool {
        self.invited.is_some()
    }
}

#[derive(Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TournamentFilter {
    pub game: Option<GameId>,
    pub status: Option<TournamentStatus>,
}

async fn summary(
    db: &mut Conn,
    viewer: Viewer<'_>,
    tournament: Tournament,
    entrants: usize,
    counts: TournamentCounts,
) -> Result<TournamentSummary> {
    let [paired, finished] = [counts.planned, counts.finished].map(|count| (count - counts.unplayed) as u64);
    let knows_all = tournament.ended_at.is_some() || viewer.is_some_and(|viewer| viewer.id == tournament.owner_id);
    let is_stalled = tournament.status == TournamentStatus::Running && !db.has_workers().await?;
    let (rules, game) = (tournament.rules.0, tournament.game);
    let plan = rules.plan(entrants);
    let expected = plan.total_matches().saturating_sub(if tournament.rulings > 0 { counts.unplayed as u64 } else { 0 });
    let total = if tournament.status == TournamentStatus::Finished { paired } else { paired.max(expected) };
    let is_cut_short = tournament.status == TournamentStatus::Cancelled
        || tournament.deadline.zip(tournament.ended_at).is_some_and(|(deadline, ended)| deadline <= ended);
    let never_paired = if is_cut_short { plan.total_matches().saturating_sub(counts.planned as u64) } else { 0 };
    let setup = Setup { game, options: rules.options, start: None };
    let perspective = if knows_all { Perspective::All } else { Perspective::Spectator };
    Ok(TournamentSummary {
        id: tournament.uuid,
        name: tournament.name,
        game,
        format: rules.format,
        status: tournament.status,
        note: if is_stalled { Some("no worker is running".to_owned()) } else { tournament.note },
        organiser: tournament.owner,
        contest: tournament.contest_uuid,
        rulings: tournament.rulings,
        rated: tournament.rated,
        hidden: tournament.hidden,
        invitation_only: rules.invitation_only,
        entrants,
        entries_per_owner: rules.entries_per_owner,
        matches_per_pair: rules.matches_per_pair,
        rounds: plan.round_count(),
        scoring: rules.scoring,
        options: setup.options_for(perspective),
        hidden_options: setup.options_hidden_from(perspective),
        settings: rules.settings,
        min_limits: rules.min_limits,
        openings: rules.openings,
        created_at: tournament.created_at,
        closes_at: tournament.closes_at,
        deadline: tournament.deadline,
        ended_at: tournament.ended_at,
        matches: MatchCounts { total, finished, unplayed: counts.unplayed as u64 + never_paired },
    })
}

impl App {
    /// Newest first.
    pub async fn tournaments(
        &self,
        viewer: Viewer<'_>,
        filter: &TournamentFilter,
        paging: &Paging,
    ) -> Result<Page<TournamentSummary>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let found =
            Page::of(db.visible_tournaments(filter.game, filter.status, viewer, window).await?, window, |tournament| {
                tournament.id.0
            });
        let mut items = Vec::new();
        for tournament in found.items {
            let (entrants, counts) =
                (db.count_entries(tournament.id).await?, db.tournament_counts(tournament.id).await?);
            items.push(summary(&mut db, viewer, tournament, entrants, counts).await?);
        }
        Ok(Page { items, next: found.next })
    }

    /// Without its standings, so that it is as quick for a large one as for a small one.
    pub async fn tournament_summary(&self, viewer: Viewer<'_>, id: &str) -> Result<TournamentSummary> {
        let mut db = self.store.snapshot().await?;
        let tournament = find_tournament(&mut db, viewer, id).await?;
        let (entrants, counts) = (db.count_entries(tournament.id).await?, db.tournament_counts(tournament.id).await?);
        summary(&mut db, viewer, tournament, entrants, counts).await
    }

    pub async fn tournament(&self, viewer: Viewer<'_>, id: &str) -> Result<TournamentView> {
        let mut db = self.store.snapshot().await?;
        let tournament = find_tournament(&mut db, viewer, id).await?;
        let ((entrants, withdrawn), counts) =
            (db.count_entries_and_withdrawn(tournament.id).await?, db.tournament_counts(tournament.id).await?);
        let invited = match viewer.filter(|viewer| organises(viewer, &tournament)) {
            Some(_) => Some(db.invited(tournament.id).await?.into_iter().map(|(_, name)| name).collect()),
            None => None,
        };
        let mut summary = summary(&mut db, viewer, tournament.clone(), entrants, counts).await?;
        let awaits_analysis = tournament.game.info().dice && db.has_matches_to_analyse(tournament.id).await?;
        let Table { standings, finished, has_champion } = if tournament.status == TournamentStatus::Open
            || (entrants <= MOST_ENTRANTS_INLINE && counts.meetings <= MOST_MEETINGS_EXACT)
        {
            let entries = db.entries(tournament.id).await?;
            self.work_out_table(db, &tournament, entries).await?
        } else {
            drop(db);
            self.cached_table(&tournament, withdrawn, counts).await?
        };
        // From the same rows as the standings, so that the two always agree.
        summary.matches.finished = finished;
        let is_won = has_champion && tournament.status == TournamentStatus::Finished;
        let champion = standings.first().filter(|_| is_won).map(|leader| leader.bot.clone());
        Ok(TournamentView {
            summary,
            description: tournament.description,
            standings,
            champion,
            awaits_analysis,
            invited,
        })
    }

    pub(in crate::service) async fn work_out_table(
        &self,
        mut db: Conn,
        tournament: &Tournament,
        entries: Vec<Entry>,
    ) -> Result<Table> {
        let meetings = match tournament.rules.format {
            // These pair everything at the start, and a meeting without a result adds nothing to their tables.
            Format::RoundRobin | Format::Gauntlet => db.meetings_with_results(tournament.id).await?,
            Format::Swiss | Format::Knockout => db.meetings(tournament.id).await?,
        };
        let stored = if tournament.ended_at.is_some() { db.final_table(tournament.id).await? } else { None };
        drop(db);
        let (rules, is_quick) = (tournament.rules.0.clone(), entries.len() <= MOST_ENTRANTS_INLINE);
        let work = move || Table::of(&rules, &entries, &meetings, stored);
        Ok(if is_quick {
            work()
        } else {
            self.computations.share_of(tournament.owner_id.into()).run(None, |_| work()).await?
        })
    }

    async fn cached_table(&self, tournament: &Tournament, withdrawn: usize, counts: TournamentCounts) -> Result<Table> {
        let state = (tournament.ended_at.is_some(), withdrawn, tournament.rulings);
        let mut slot = self.tables.lock(tournament.id).await;
        let started = Instant::now();
        let is_good = |cached: &&CachedTable| {
            let may_lag = counts.meetings > MOST_MEETINGS_EXACT && cached.good_until > started;
            cached.state == state && (cached.changes >= counts.changes || may_lag)
        };
        if let Some(cached) = slot.as_ref().filter(is_good) {
            return Ok(cached.table.clone());
        }
        let mut db = self.store.snapshot().await?;
        // Read again, so that it agrees with its entries and its stored table even if a ruling has just reopened it.
        let (current, entries) = (db.tournament(tournament.id).await?, db.entries(tournament.id).await?);
        let table = self.work_out_table(db, &current, entries).await?;
        // However many read it, working the table out then takes a twentieth of a core at most.
        let good_until = started + (20 * started.elapsed()).min(LONGEST_CACHED);
        *slot = Some(CachedTable { table: table.clone(), state, changes: counts.changes, good_until });
        Ok(table)
    }
}
