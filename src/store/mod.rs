//! All SQL, written once for SQLite and PostgreSQL.
//!
//! A query that only reads is a method of `Conn`, and one that writes is a method of `Transaction`.
//! On PostgreSQL transactions run side by side; `locks.rs` says what each must lock, and in which order.

mod analysis;
mod arguments;
mod bots;
mod call_notes;
mod changes;
mod clocks;
mod code;
mod columns;
mod conn;
mod contest_entries;
mod contests;
mod copy;
mod counts;
mod cpu;
mod error;
mod games;
mod health;
mod ids;
mod ladder;
mod leases;
mod links;
mod lobby;
mod locks;
mod luck;
mod matches;
mod meetings;
mod members;
mod migrations;
mod open;
mod packing;
mod pending;
mod postgres;
mod practice;
mod probe;
mod queue;
mod ratings;
mod retention;
mod rulings;
mod script_loading;
mod sql;
mod sqlite;
mod tournaments;
mod usage;
mod users;
mod versions;
mod waiting;
mod window;

pub use analysis::Mistake;
pub use bots::{Bot, BotSettings, Limits, NewBot, Secrets};
pub use call_notes::CallNote;
pub use changes::Change;
pub use columns::Json;
pub use conn::{Conn, Transaction};
pub use contest_entries::{BenchmarkResult, ContestEntry, EntryCounts, FinalResult, NewContestEntry, Timing};
pub use contests::{Contest, ContestRules, ContestStatus, FinalRules, Joining, Submissions};
pub use counts::{TournamentCounts, TournamentLoad};
pub use cpu::{CpuSpent, CpuUse, Runtimes};
pub use error::{Error, Result, is_unreadable_row};
pub use games::{CalibrationRow, GameError};
pub use health::{BotHealth, Pause, PausedBy};
pub use ids::{
    BotId, ContestId, MatchId, MeetingId, MemberId, OfferId, ProcessId, RulingId, TokenId, TournamentId, UserId,
    VersionId, WorkerId,
};
pub use leases::{LaneRow, WorkerRow};
pub use links::Link;
pub use lobby::Offer;
pub use locks::Lock;
pub use luck::Urgency;
pub use matches::{Match, MatchFilter, MatchHeader, NewMatch};
pub use meetings::{MeetingRow, OrderedReplay, Score};
pub use members::{Member, MemberChoice};
pub use open::Store;
pub use packing::PackedTurns;
pub use pending::PendingResult;
pub use postgres::USUAL_CONNECTIONS;
pub use practice::{EntryFaults, LastFault, PracticeRating, PracticeRow};
pub use queue::{Progress, QueueRow, Suspension, WorkOnOffer};
pub use ratings::{Fitted, LadderStanding, PairRow, PairTotal, RankedBot, RatingPoint};
pub use rulings::{NewRuling, PastStanding, Ruling, RulingAction};
pub use sqlite::Access;
pub use tournaments::{CommittedLimits, Entry, Tournament, TournamentRules, TournamentStatus};
pub use usage::CallBudget;
pub use users::{Token, User};
pub use versions::{BotKind, Source, Version};
pub use waiting::{FetchedDecision, OpenMatch, Pollers};
pub use window::Window;
