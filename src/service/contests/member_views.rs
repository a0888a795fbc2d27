//! Members and their entries, as they are shown to the organiser and to each member.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::leaderboard::PracticeStanding;
use crate::protocol::Timestamp;
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::links::roster_link_url;
use crate::service::lookup::{find_contest, find_member, find_own_contest, organises_contest};
use crate::service::{App, Page, Paging, Result, now};
use crate::store::{
    CallBudget, Conn, Contest, ContestEntry, ContestStatus, FinalResult, LastFault, Member, MemberChoice, Timing, User,
};

#[derive(Serialize, Deserialize, ToSchema)]
pub struct MemberView {
    pub user: String,
    pub display_name: Option<String>,
    /// From the roster, as are `student_id` and `email`.
    pub full_name: Option<String>,
    pub student_id: Option<String>,
    pub email: Option<String>,
    pub joined_at: Timestamp,
    /// Whether the account has been claimed. One that a roster made has not, until its link is used.
    pub claimed: bool,
    /// For the organiser, until it has been used or has expired.
    pub link: Option<String>,
    pub entry: Option<EntryView>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct EntryView {
    pub bot: String,
    /// Present if the bot has been removed: the name under which it can still be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placeholder: Option<String>,
    pub version: u32,
    /// Set if its version is a copy of an earlier one, made because the game got this new version.
    pub game_version: Option<u32>,
    /// Of an uploaded version's code.
    pub sha256: Option<String>,
    /// Whether each new version of the bot still takes its place.
    pub follows: bool,
    pub timing: Timing,
    pub entered_at: Timestamp,
    /// This version's matches in the contest, how many of them it had a fault in, and how many it forfeited.
    pub played: u32,
    pub faulted: u32,
    pub forfeits: u32,
    /// The first fault of its latest match with one.
    pub last_fault: Option<LastFault>,
    /// Why it starts no matches now.
    pub not_playing_reason: Option<String>,
    /// `null` until it has a practice match.
    pub practice: Option<PracticeStanding>,
    /// `null` until the contest has finished.
    pub result: Option<FinalResult>,
    /// For the organiser: how many other entries have the same code.
    pub identical: Option<u32>,
}

impl EntryView {
    /// For a member who has not added a version since the game's rules changed.
    pub fn change_of_rules(&self) -> Option<String> {
        let number = self.game_version?;
        Some(format!(
            "The game's rules have changed to version {number} since this bot was written, so it is rated afresh. If it \
             carries a copy of the old rules, upload it again with the new ones."
        ))
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
#[schema(as = MembersShown)]
pub enum Show {
    #[default]
    All,
    /// Those without an entry.
    NotEntered,
    /// Those whose entry has had a fault.
    Failing,
    /// Those who have offered a late entry.
    Late,
    /// Those whose code is the same as another's.
    Identical,
}
crate::protocol::display_as_serialized!(Show);

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MemberFilter {
    pub show: Option<Show>,
    /// Only those whose code has this hash.
    pub sha256: Option<String>,
}

/// Why each of these entries is not playing, for those that are held back and have matches still to play.
async fn obstacles(db: &mut Conn, contest: &Contest, entries: &[ContestEntry]) -> Result<Vec<Option<String>>> {
    if contest.ended_at.is_some() || entries.is_empty() {
        return Ok(vec![None; entries.len()]);
    }
    let bots = db.bots_with_ids(entries.iter().map(|entry| entry.bot_id).collect()).await?;
    let capacity = Capacity::of(db, bots, now()).await?;
    let budget = if contest.takes_entries(now()) { CallBudget::Practice } else { CallBudget::Final };
    let cause = |entry: &ContestEntry| match capacity.obstacle(entry.bot_id, budget)? {
        Obstacle::Busy => None,
        Obstacle::CpuShare | Obstacle::Share => {
            Some(format!("{} has had its practice for today, until 00:00 UTC", entry.bot))
        }
        obstacle => Some(format!("{} {obstacle}", entry.bot)),
    };
    Ok(entries.iter().map(cause).collect())
}

/// `origin` is the site's address, and is given only for the organiser.
pub(super) async fn member_views(
    db: &mut Conn,
    contest: &Contest,
    members: Vec<Member>,
    origin: Option<&str>,
) -> Result<Vec<MemberView>> {
    let entries = db.entries_of_members(contest.id, members.iter().map(|member| member.user_id).collect()).await?;
    let rows = db.practice_rows_of(contest.id, entries.iter().map(|entry| entry.version_id).collect()).await?;
    let mut practice: HashMap<_, _> =
        rows.into_iter().map(|row| (row.rating.version_id, PracticeStanding::from(row))).collect();
    let hashes = entries.iter().filter_map(|entry| entry.sha256.as_deref()).filter(|_| origin.is_some()).collect();
    let copies: HashMap<_, _> = db.count_by_code(contest.id, hashes).await?.into_iter().collect();
    let obstacles = obstacles(db, contest, &entries).await?;
    let view = |(entry, not_playing_reason): (ContestEntry, _)| {
        let view = EntryView {
            identical: entry.sha256.as_ref().and_then(|hash| copies.get(hash)).map(|count| *count as u32 - 1),
            bot: entry.bot,
            placeholder: entry.is_removed.then(|| entry.bot_id.placeholder()),
            version: entry.version,
            game_version: entry.game_version.map(|number| number as u32),
            sha256: entry.sha256,
            follows: entry.follows && contest.takes_entries(now()),
            timing: entry.timing,
            entered_at: entry.entered_at,
            played: entry.played,
            faulted: entry.faulted,
            forfeits: entry.forfeits,
            last_fault: entry.last_fault.map(|fault| fault.0),
            not_playing_reason,
            practice: practice.remove(&entry.version_id),
            result: entry.result.map(|result| result.0).filter(|_| contest.status == ContestStatus::Finished),
        };
        (entry.user_id, view)
    };
    let mut entries: HashMap<_, _> = entries.into_iter().zip(obstacles).map(view).collect();
    let view = |member: Member| MemberView {
        link: origin.and_then(|origin| roster_link_url(origin, contest, &member)),
        entry: entries.remove(&member.user_id),
        claimed: member.link_expires_at.is_none(),
        user: member.user,
        display_name: member.display_name,
        full_name: member.full_name,
        student_id: member.student_id,
        email: member.email,
        joined_at: member.joined_at,
    };
    Ok(members.into_iter().map(view).collect())
}

impl App {
    /// For the organiser, in the order in which they joined. `origin` is the site's address.
    pub async fn members(
        &self,
        user: &User,
        id: &str,
        filter: &MemberFilter,
        paging: &Paging,
        origin: &str,
    ) -> Result<Page<MemberView>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let contest = find_own_contest(&mut db, user, id).await?;
        let choice = match (filter.sha256.as_deref(), filter.show.unwrap_or_default()) {
            (Some(sha256), _) => MemberChoice::WithCode(sha256),
            (None, Show::All) => MemberChoice::All,
            (None, Show::NotEntered) => MemberChoice::WithoutEntry,
            (None, Show::Failing) => MemberChoice::Failing,
            (None, Show::Late) => MemberChoice::Offering,
            (None, Show::Identical) => MemberChoice::Identical,
        };
        let Page { items, next } =
            Page::of(db.members(contest.id, choice, window).await?, window, |member| member.id.0);
        Ok(Page { items: member_views(&mut db, &contest, items, Some(origin)).await?, next })
    }

    /// For the organiser or that member. `name` may be `me`.
    pub async fn member(&self, user: &User, id: &str, name: &str, origin: &str) -> Result<MemberView> {
        let mut db = self.store.snapshot().await?;
        let contest = find_contest(&mut db, Some(user), id).await?;
        let member = find_member(&mut db, user, &contest, name).await?;
        Ok(member_views(&mut db, &contest, vec![member], organises_contest(user, &contest).then_some(origin))
            .await?
            .remove(0))
    }
}
