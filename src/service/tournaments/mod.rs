//! Tournaments, from the organiser's form to the final table.

mod bracket;
mod demand;
mod draft;
mod edit;
mod forecast;
mod manage;
mod meeting_match;
mod meetings;
mod rounds;
mod table;
mod walkovers;

pub use bracket::{Contender, Tie, bracket};
pub use draft::TournamentForm;
pub(super) use draft::{as_invalid, check_plan, ensure_calls_for_a_match, entry, entry_of, usual_scoring};
pub use edit::{Invitation, TournamentPatch};
pub use forecast::Forecast;
pub use manage::{CreatedTournament, NewEntry};
pub(super) use manage::{cancel, withdraw_entry};
pub use meeting_match::next_match_of;
pub use meetings::MeetingView;
pub(super) use rounds::why_too_late_to_join;
pub use table::{MatchCounts, TournamentFilter, TournamentSummary, TournamentView};
pub use walkovers::{Absence, has_stayed_away};
