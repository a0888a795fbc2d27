//! What a process keeps in memory between requests. All of it can be lost without harm.

mod analyses;
mod credentials;
mod feeds;
mod open_requests;
mod request_limits;
mod tables;
mod uploads;

pub use analyses::Analyses;
pub use credentials::{CredentialsInUse, credentials, credentials_of, in_grace};
pub use feeds::{Feed, FeedKey, Feeds};
pub use open_requests::{OpenRequests, Place, Quota};
pub use request_limits::RequestLimits;
pub use tables::{CachedTable, Tables};
pub use uploads::{Payer, Uploads};
