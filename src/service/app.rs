//! What all use cases share. Each of them is a method of `App`, in the file for its subject.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Mutex as AsyncMutex;
use tokio_util::sync::CancellationToken;

use super::state::{Analyses, CredentialsInUse, Feeds, OpenRequests, RequestLimits, Tables, Uploads};
use crate::events::Events;
use crate::oidc::Provider;
use crate::platform::Pool;
use crate::player::remote::{Availabilities, CallLimiters, Caller};
use crate::protocol::Timestamp;
use crate::store::Store;

/// What the operator chose.
#[derive(Clone)]
pub struct Policy {
    pub admin_token: Option<String>,
    pub open_signup: bool,
    /// Whether people may log in with a password.
    pub passwords: bool,
    pub provider: Option<Arc<Provider>>,
    /// Whether reading needs a login too.
    pub private: bool,
    /// Such as `https://bots.example.org`.
    pub public_url: Option<String>,
    pub site_name: Option<String>,
    pub contact: Option<String>,
    /// Shown unless an administrator has set another.
    pub announcement: Option<String>,
    pub bots_per_user: usize,
    pub tournaments_per_user: usize,
    /// Calls per second by host name; `*` stands for every other host.
    pub host_rates: HashMap<String, f64>,
    pub abandon_after: Duration,
    /// Event streams and long polls that may be open at once, for one address or user and in all.
    pub streams_per_client: usize,
    pub streams: usize,
    /// `None` keeps them for ever.
    pub keep_ladder_turns: Option<Duration>,
    /// What each user's uploaded bots may use in a day. `None` in a worker, which follows the server.
    pub daily_cpu: Option<Duration>,
    pub code_bytes_per_user: u64,
}

pub struct App {
    pub store: Store,
    pub events: Arc<Events>,
    pub policy: Policy,
    pub limiters: CallLimiters,
    pub availabilities: Availabilities,
    pub credentials_in_use: CredentialsInUse,
    pub uploads: Uploads,
    pub started_at: Timestamp,
    /// Cancelled when the process should wind down.
    pub stopping: CancellationToken,
    pub(super) caller: Arc<Caller>,
    /// For searches. It leaves a core free for other bots' clocks.
    pub searches: Pool,
    /// For password hashing, fits and pairing, so that they do not queue behind searches.
    pub computations: Pool,
    pub(super) request_limits: RequestLimits,
    /// When this server last showed that it was running. See `matches::turns::clocks`.
    pub(super) last_heartbeat: Mutex<Option<Timestamp>>,
    /// The one that an administrator has set, as it was last read.
    pub(super) announcement: Mutex<Option<String>>,
    pub(super) following_games: AsyncMutex<()>,
    pub(super) feeds: Feeds,
    pub(super) analyses: Analyses,
    pub(super) tables: Tables,
    pub open_requests: OpenRequests,
    /// When the database was last tested, and what was wrong with it.
    pub(super) last_health: AsyncMutex<Option<(Instant, Option<&'static str>)>>,
}
