//! The CPU time that uploaded bots have used, and which languages the workers can run.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use sqlx::FromRow;

use super::columns::{Integer, stored_as};
use super::sql::{list, rows, sql, values};
use super::{BotId, CallBudget, Conn, MatchId, Result, Transaction, UserId, VersionId};
use crate::code::Language;

const DAILY_CPU_FLAG: &str = "daily-cpu-seconds";

/// The languages that a process runs, or that a match needs. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Runtimes {
    #[default]
    None,
    BuiltIn,
    WithPython,
}

stored_as!(Runtimes as i64: |runtimes| *runtimes as i64, |number| Ok(match number {
    0 => Runtimes::None,
    1 => Runtimes::BuiltIn,
    _ => Runtimes::WithPython,
}));

impl From<Language> for Runtimes {
    fn from(language: Language) -> Self {
        if language == Language::Python { Self::WithPython } else { Self::BuiltIn }
    }
}

/// What one process has measured since it last stored it.
pub struct CpuSpent {
    pub owner_id: UserId,
    pub budget: CallBudget,
    /// `None` for code that is only being checked or tried.
    pub version_id: Option<VersionId>,
    pub time: Duration,
    pub decisions: u64,
}

/// What it takes to tell whether some owners' uploaded bots may play.
#[derive(Default)]
pub struct CpuUse {
    /// Each owner's.
    pub daily_limit: Duration,
    /// The most that any worker runs.
    pub runtimes: Runtimes,
    pub today: HashMap<(UserId, CallBudget), Duration>,
    /// The mean of each bot's current version, loading included.
    pub per_decision: HashMap<BotId, Duration>,
}

impl CpuUse {
    /// What counts against the owners' daily limit.
    pub fn spent_of_limit(&self) -> Duration {
        self.today.iter().filter(|((_, budget), _)| budget.spends_owners_cpu()).map(|(_, time)| time).sum()
    }
}

#[derive(FromRow)]
struct Setting {
    daily_seconds: Option<String>,
    runtimes: Runtimes,
}

#[derive(FromRow)]
struct Mean {
    bot_id: BotId,
    #[sqlx(try_from = "Integer")]
    microseconds: u64,
}

impl Conn {
    pub async fn cpu_use(&mut self, day: i64, owner_ids: Vec<UserId>) -> Result<CpuUse> {
        let query = "SELECT (SELECT value FROM server_flags WHERE name = ?) AS daily_seconds,
                            (SELECT coalesce(max(runs), 0) FROM workers) AS runtimes";
        let Setting { daily_seconds, runtimes } = self.one(sql!(query, DAILY_CPU_FLAG)).await?;
        let query = "SELECT owner_id, purse, microseconds FROM cpu_usage WHERE day = ? AND owner_id IN ?";
        let today: Vec<(UserId, CallBudget, i64)> = self.all(sql!(query, day, list(&owner_ids))).await?;
        let query = "SELECT b.id AS bot_id, microseconds / decisions AS microseconds
                     FROM bots b JOIN version_cpu c ON c.version_id = b.version_id WHERE b.owner_id IN ? AND decisions > 0";
        let means: Vec<Mean> = self.all(sql!(query, list(&owner_ids))).await?;
        Ok(CpuUse {
            daily_limit: Duration::from_secs(daily_seconds.and_then(|text| text.parse().ok()).unwrap_or(0)),
            runtimes,
            today: today
                .into_iter()
                .map(|(owner, budget, used)| ((owner, budget), Duration::from_micros(used as u64)))
                .collect(),
            per_decision: means
                .into_iter()
                .map(|mean| (mean.bot_id, Duration::from_micros(mean.microseconds)))
                .collect(),
        })
    }
}

impl Transaction {
    /// Workers start matches too, so they read the server's limit from here.
    pub async fn set_daily_cpu_limit(&mut self, limit: Duration) -> Result<()> {
        self.set_server_flag(DAILY_CPU_FLAG, &limit.as_secs().to_string()).await
    }

    pub async fn add_cpu_use(&mut self, day: i64, spent: &[CpuSpent]) -> Result<()> {
        let (mut by_budget, mut by_version) = (BTreeMap::<_, u64>::new(), BTreeMap::<_, (u64, u64)>::new());
        for CpuSpent { owner_id, budget, version_id, time, decisions } in spent {
            *by_budget.entry((owner_id, budget)).or_default() += time.as_micros() as u64;
            if let Some(sums) = version_id.map(|id| by_version.entry(id).or_default()) {
                *sums = (sums.0 + time.as_micros() as u64, sums.1 + decisions);
            }
        }
        let upsert =
            "INSERT INTO cpu_usage (day, owner_id, purse, microseconds) VALUES ? ON CONFLICT (day, owner_id, purse)
                      DO UPDATE SET microseconds = cpu_usage.microseconds + excluded.microseconds";
        self.run(sql!(upsert, rows(by_budget.iter().map(|((owner, budget), time)| values![day, owner, budget, time]))))
            .await?;
        let upsert = "INSERT INTO version_cpu (version_id, microseconds, decisions) VALUES ? ON CONFLICT (version_id)
                      DO UPDATE SET microseconds = version_cpu.microseconds + excluded.microseconds,
                                    decisions = version_cpu.decisions + excluded.decisions";
        self.run(sql!(upsert, rows(by_version.iter().map(|(id, (time, decisions))| values![id, time, decisions]))))
            .await
            .map(drop)
    }

    pub async fn add_first_decision(&mut self, version_id: VersionId, time: Duration) -> Result<()> {
        let insert = "INSERT INTO version_cpu (version_id, microseconds, decisions) VALUES (?, ?, 1)";
        self.run(sql!(insert, version_id, time.as_micros() as u64)).await.map(drop)
    }

    /// Keeps workers that cannot run these new matches' bots from claiming them.
    pub(super) async fn note_needed_runtimes(&mut self, ids: Vec<MatchId>) -> Result<()> {
        let update = "UPDATE queue SET needs = (
                          SELECT max(CASE WHEN v.language IS NULL THEN 0 WHEN v.language = ? THEN ? ELSE ? END)
                          FROM matches m JOIN versions v ON v.id IN (m.version_a, m.version_b) WHERE m.id = queue.match_id)
                      WHERE match_id IN ?";
        self.run(sql!(update, Language::Python, Runtimes::WithPython, Runtimes::BuiltIn, list(ids))).await.map(drop)
    }
}
