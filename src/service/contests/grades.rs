//! The grade sheet: a row for every member.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::service::csv::{BYTE_ORDER_MARK, csv_line};
use crate::service::lookup::find_own_contest;
use crate::service::{App, Result};
use crate::store::{ContestEntry, FinalResult, Member, MemberChoice, Timing, User, Window};

const MOST_COPIES_NAMED: usize = 10;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = GradeStatus)]
pub enum Outcome {
    NoEntry,
    /// The final has not started.
    Entered,
    /// Late, and not admitted.
    Offered,
    NotQualified,
    Played,
    /// Admitted by a ruling.
    PlayedLate,
    Withdrawn,
    Disqualified,
}
crate::protocol::display_as_serialized!(Outcome);

impl Outcome {
    pub fn of(timing: Timing, result: Option<&FinalResult>, final_has_started: bool) -> Self {
        match (timing, result.filter(|result| result.rank.is_some())) {
            (Timing::Offered, _) => Self::Offered,
            (_, None) if final_has_started => Self::NotQualified,
            (_, None) => Self::Entered,
            (_, Some(result)) if result.disqualified => Self::Disqualified,
            (_, Some(result)) if result.withdrawn => Self::Withdrawn,
            (Timing::Admitted, Some(_)) => Self::PlayedLate,
            (Timing::OnTime, Some(_)) => Self::Played,
        }
    }
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Grade {
    pub user: String,
    pub full_name: Option<String>,
    pub student_id: Option<String>,
    pub email: Option<String>,
    pub bot: Option<String>,
    pub version: Option<u32>,
    pub sha256: Option<String>,
    pub status: Outcome,
    #[serde(flatten)]
    pub result: FinalResult,
    pub practice_rating: Option<f64>,
    pub practice_matches: Option<u64>,
    /// Up to ten other members whose entries have the same code.
    pub same_code_as: Vec<String>,
}

pub struct GradeSheet {
    pub benchmarks: Vec<String>,
    pub rows: Vec<Grade>,
}

fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

pub fn grades_csv(GradeSheet { benchmarks, rows }: &GradeSheet) -> String {
    type Column = (&'static str, fn(&Grade) -> String);
    let columns: [Column; 19] = [
        ("user", |row| row.user.clone()),
        ("full_name", |row| cell(row.full_name.as_ref())),
        ("student_id", |row| cell(row.student_id.as_ref())),
        ("email", |row| cell(row.email.as_ref())),
        ("bot", |row| cell(row.bot.as_ref())),
        ("version", |row| cell(row.version)),
        ("sha256", |row| cell(row.sha256.as_ref())),
        ("rank", |row| cell(row.result.rank)),
        ("points", |row| cell(row.result.points.map(|points| (points * 1e6).round() / 1e6 + 0.0))),
        ("status", |row| row.status.to_string()),
        ("wins", |row| cell(row.result.wins)),
        ("draws", |row| cell(row.result.draws)),
        ("losses", |row| cell(row.result.losses)),
        ("byes", |row| cell(row.result.byes)),
        ("faults", |row| cell(row.result.faults)),
        ("forfeits", |row| cell(row.result.forfeits)),
        ("practice_rating", |row| cell(row.practice_rating.map(|rating| rating.round() as i64))),
        ("practice_matches", |row| cell(row.practice_matches)),
        ("same_code_as", |row| row.same_code_as.join(" ")),
    ];
    let of_benchmarks =
        benchmarks.iter().flat_map(|name| ["score", "low", "high", "matches"].map(|figure| format!("{name}_{figure}")));
    let header = csv_line(columns.iter().map(|(name, _)| (*name).to_owned()).chain(of_benchmarks));
    let line = |row: &Grade| {
        let against = |name: &String| {
            let found = row.result.benchmarks.iter().find(|result| result.player == *name);
            let share = |share: Option<f64>| cell(share.map(|share| format!("{share:.4}")));
            found
                .map(|found| [share(found.score), share(found.low), share(found.high), found.matches.to_string()])
                .unwrap_or_default()
        };
        csv_line(columns.iter().map(|(_, cell)| cell(row)).chain(benchmarks.iter().flat_map(against)))
    };
    [BYTE_ORDER_MARK.to_owned(), header].into_iter().chain(rows.iter().map(line)).collect()
}

impl App {
    /// For the organiser, in the roster's order. While the final is being played it shows how things stand.
    pub async fn grades(&self, user: &User, id: &str) -> Result<GradeSheet> {
        let mut db = self.store.snapshot().await?;
        let contest = find_own_contest(&mut db, user, id).await?;
        let members = db.members(contest.id, MemberChoice::All, Window::first(i64::MAX)).await?;
        let (entries, tournaments) =
            (db.contest_entries(contest.id).await?, db.tournaments_of_contest(contest.id).await?);
        let practice = db.practice_leaderboard(contest.id, Window::first(i64::MAX)).await?;
        drop(db);
        let mut results = self.results_of(&contest, &tournaments).await?;
        let practice: HashMap<_, _> = practice.into_iter().map(|row| (row.rating.version_id, row.rating)).collect();
        let by_member: HashMap<_, _> = entries.iter().map(|entry| (entry.user_id, entry)).collect();
        let copies_of = |own: &ContestEntry| {
            let copies = entries
                .iter()
                .filter(|other| own.sha256.is_some() && other.sha256 == own.sha256 && other.user_id != own.user_id);
            copies.take(MOST_COPIES_NAMED).map(|other| other.owner.clone()).collect()
        };
        let row = |Member { user_id, user, full_name, student_id, email, .. }| {
            let entry = by_member.get(&user_id).copied();
            let (result, practice) = (
                entry.and_then(|entry| results.remove(&entry.bot_id)),
                entry.and_then(|entry| practice.get(&entry.version_id)),
            );
            Grade {
                user,
                full_name,
                student_id,
                email,
                bot: entry.map(|entry| entry.bot.clone()),
                version: entry.map(|entry| entry.version),
                sha256: entry.and_then(|entry| entry.sha256.clone()),
                status: entry.map_or(Outcome::NoEntry, |entry| {
                    Outcome::of(entry.timing, result.as_ref(), contest.final_id.is_some())
                }),
                result: result.unwrap_or_default(),
                practice_rating: practice.map(|practice| practice.rating),
                practice_matches: practice.map(|practice| practice.matches()),
                same_code_as: entry.map(copies_of).unwrap_or_default(),
            }
        };
        Ok(GradeSheet { rows: members.into_iter().map(row).collect(), benchmarks: contest.rules.0.benchmarks })
    }
}
