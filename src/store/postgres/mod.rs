//! Connections to PostgreSQL: its URL, deadlines for every statement, and news of other processes' changes.

mod notifications;
mod pools;
mod session;
mod url;

pub use notifications::relay_changes;
pub use pools::{Pools, USUAL_CONNECTIONS};
pub use session::Session;
