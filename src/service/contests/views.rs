//! A contest as it is shown.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::entries::takes_late_entries;
use super::member_views::{MemberView, member_views};
use crate::game::{GameId, Options, Perspective, Setup};
use crate::protocol::{Settings, Timestamp};
use crate::service::lookup::{find_contest_with_code, organises_contest};
use crate::service::{App, Error, Page, Paging, Result, Viewer, now};
use crate::store::{Conn, Contest, ContestStatus, EntryCounts, FinalRules, Joining, Submissions};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ContestSummary {
    #[schema(value_type = String)]
    pub id: Uuid,
    pub name: String,
    pub game: GameId,
    pub status: ContestStatus,
    /// What it is waiting for, or why it was cancelled.
    pub note: Option<String>,
    pub organiser: String,
    pub hidden: bool,
    pub joining: Joining,
    pub submissions: Submissions,
    pub created_at: Timestamp,
    pub closes_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// The final's id, once it has started.
    #[schema(value_type = Option<String>)]
    pub tournament: Option<Uuid>,
    pub members: usize,
    /// Late ones that are only offered count too.
    pub entries: usize,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct ContestView {
    #[serde(flatten)]
    pub summary: ContestSummary,
    /// The rules, in Markdown.
    pub description: String,
    #[serde(rename = "final")]
    pub final_rules: FinalRules,
    pub benchmarks: Vec<String>,
    /// The gauntlet of each benchmark, once the final has started.
    #[schema(value_type = Vec<String>)]
    pub benchmark_tournaments: Vec<Uuid>,
    #[schema(value_type = Object)]
    pub options: Options,
    /// The names of secret options that are set, and left out of `options`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden_options: Vec<String>,
    pub settings: Settings,
    /// Whether the deadline has passed, and a late entry could still be admitted.
    pub takes_late_entries: bool,
    /// The caller, if they are a member.
    pub member: Option<MemberView>,
    /// For the organiser alone, as are `failing` and `offered`: what others join with, unless there is only a roster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// How many entries have had a fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failing: Option<usize>,
    /// How many late entries wait to be admitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offered: Option<usize>,
}

impl ContestSummary {
    /// The status can lag a moment behind the clock.
    pub fn takes_entries(&self) -> bool {
        self.status == ContestStatus::Open && now() < self.closes_at
    }
}

impl ContestView {
    pub fn is_organisers(&self) -> bool {
        self.failing.is_some()
    }
}

#[derive(Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ContestFilter {
    pub game: Option<GameId>,
    pub status: Option<ContestStatus>,
    /// Only those that you organise or are a member of.
    pub mine: Option<bool>,
}

async fn summary(db: &mut Conn, contest: &Contest) -> Result<ContestSummary> {
    Ok(ContestSummary {
        id: contest.uuid,
        name: contest.name.clone(),
        game: contest.game,
        status: contest.status,
        note: contest.note.clone(),
        organiser: contest.owner.clone(),
        hidden: contest.hidden,
        joining: contest.rules.joining,
        submissions: contest.rules.submissions,
        created_at: contest.created_at,
        closes_at: contest.closes_at,
        ended_at: contest.ended_at,
        tournament: contest.final_uuid,
        members: db.count_members(contest.id).await?,
        entries: db.count_contest_entries(contest.id).await?,
    })
}

impl App {
    /// Newest first.
    pub async fn contests(
        &self,
        viewer: Viewer<'_>,
        filter: &ContestFilter,
        paging: &Paging,
    ) -> Result<Page<ContestSummary>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let own_id =
            || viewer.map(|viewer| viewer.id).ok_or_else(|| Error::Unauthorized("mine=true needs a token".to_owned()));
        let member_id = (filter.mine == Some(true)).then(own_id).transpose()?;
        let found = Page::of(
            db.visible_contests(filter.game, filter.status, member_id, viewer, window).await?,
            window,
            |contest| contest.id.0,
        );
        let mut items = Vec::new();
        for contest in &found.items {
            items.push(summary(&mut db, contest).await?);
        }
        Ok(Page { items, next: found.next })
    }

    /// With its `code`, a hidden contest can be read before joining.
    pub async fn contest(&self, viewer: Viewer<'_>, id: &str, code: Option<&str>) -> Result<ContestView> {
        let mut db = self.store.snapshot().await?;
        let contest = find_contest_with_code(&mut db, viewer, id, code).await?;
        let is_organiser = viewer.is_some_and(|viewer| organises_contest(viewer, &contest));
        let counts = if is_organiser { Some(db.entry_counts(contest.id).await?) } else { None };
        let own = match viewer {
            Some(viewer) => db.member(contest.id, viewer.id).await?,
            None => None,
        };
        let has_gauntlets = contest.final_id.is_some() && !contest.rules.benchmarks.is_empty();
        let tournaments = if has_gauntlets { db.tournaments_of_contest(contest.id).await? } else { Vec::new() };
        let knows_all = contest.ended_at.is_some() || viewer.is_some_and(|viewer| viewer.id == contest.owner_id);
        let setup = Setup { game: contest.game, options: contest.rules.options.clone(), start: None };
        let perspective = if knows_all { Perspective::All } else { Perspective::Spectator };
        Ok(ContestView {
            summary: summary(&mut db, &contest).await?,
            takes_late_entries: !contest.takes_entries(now()) && takes_late_entries(&mut db, &contest).await?,
            member: member_views(&mut db, &contest, Vec::from_iter(own), None).await?.pop(),
            benchmark_tournaments: tournaments
                .iter()
                .filter(|each| Some(each.id) != contest.final_id)
                .map(|each| each.uuid)
                .collect(),
            options: setup.options_for(perspective),
            hidden_options: setup.options_hidden_from(perspective),
            settings: contest.rules.settings,
            final_rules: contest.rules.final_rules,
            code: (is_organiser && contest.rules.joining != Joining::Roster).then_some(contest.join_code),
            failing: counts.as_ref().map(|counts| counts.failing),
            offered: counts.map(|EntryCounts { offered, .. }| offered),
            benchmarks: contest.rules.0.benchmarks,
            description: contest.description,
        })
    }
}
