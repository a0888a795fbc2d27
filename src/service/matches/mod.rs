//! Creating matches, answering their turns, and everything that is shown of them.

mod analysis;
mod choices;
mod create;
mod export;
mod featured;
mod feed;
mod holdups;
mod list;
mod luck;
mod new_match;
mod turns;
mod view;
mod withholding;

pub use create::{Challenge, CreatedMatch};
pub use export::ExportFormat;
pub use feed::FeedItem;
pub use holdups::{Holdup, LONGEST_WAIT_TO_START_MS};
pub use list::MatchQuery;
pub use new_match::{Participant, budget_for, new_match};
pub use turns::{Accepted, HEARTBEAT_EVERY, TurnsQuery};
pub use view::{Choices, Frame, View};
