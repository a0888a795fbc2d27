//! Use cases and permissions. Routes, pages, jobs and workers all act through `App`.
//!
//! The subjects build on each other in one direction: `rulings` uses `contests`, which uses `bots`, which uses
//! `tournaments`, which uses `matches`, which uses `results`, which uses `webhooks`. All of them use the single files beside this one.

mod account_export;
pub mod accounts;
pub mod admin;
mod app;
pub mod bots;
pub mod capacity;
pub mod clock;
pub mod contests;
mod cpu_budget;
pub mod csv;
pub mod deletion;
mod error;
mod figures;
pub mod games;
mod health;
mod labels;
pub mod leaderboard;
pub mod limits;
pub mod links;
pub mod lobby;
mod lookup;
pub mod matches;
pub mod monitoring;
mod names;
mod page;
mod passwords;
mod patch;
pub mod player_lookup;
pub mod players;
pub mod results;
pub mod rulings;
mod schemas;
pub mod sign_in;
pub mod site;
pub mod standings;
mod startup;
mod state;
mod stored_match;
pub mod tokens;
pub mod tournaments;
mod user_names;
pub mod webhooks;

pub use app::{App, Policy};
pub use clock::now;
pub use error::{Error, Result};
pub use figures::Figures;
pub use lookup::{Viewer, require_admin};
pub use page::{Page, Paging};
pub use passwords::Asker;
pub use state::{Place, Quota, Uploads};
pub use stored_match::{replay_of, unpack};
