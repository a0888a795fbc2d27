//! Contests: members, entries and a practice ladder until a deadline, then a final and a grade sheet.

mod archive;
mod closing;
mod entries;
mod form;
mod grades;
mod leaderboard;
mod manage;
mod member_views;
mod members;
mod results;
mod roster;
mod views;

pub(super) use closing::finalist;
pub use closing::{CloseForm, QUALIFYING_MATCHES};
pub use entries::EntryForm;
pub use form::{ContestForm, ContestPatch};
pub use grades::{Grade, Outcome, grades_csv};
pub use leaderboard::{Placed, PracticeStanding};
pub(super) use manage::cancel;
pub use manage::require_organiser;
pub use member_views::{EntryView, MemberFilter, MemberView, Show};
pub use members::JoinForm;
pub use roster::ImportedRoster;
pub use views::{ContestFilter, ContestSummary, ContestView};
