//! Tournaments, from the organiser's form to the final table.

mod draft;
mod forecast;
mod manage;
mod meeting_match;
mod meetings;
mod rounds;
mod table;
mod walkovers;

pub use draft::TournamentForm;
pub use forecast::Forecast;
pub use manage::{CreatedTournament, Invitation, NewEntry};
pub(super) use manage::{cancel, withdraw_entry};
pub use meeting_match::next_match_of;
pub use meetings::MeetingView;
pub use table::{TournamentFilter, TournamentSummary, TournamentView};
pub use walkovers::Absence;
