//! Makes the `App`, and the rows that every installation has.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Mutex as AsyncMutex;
use tokio_util::sync::CancellationToken;

use super::state::{Analyses, CredentialsInUse, Feeds, OpenRequests, RequestLimits, Tables, Uploads};
use super::{App, Policy, Result, accounts, clock, now};
use crate::events::Events;
use crate::game::GameId;
use crate::platform::Pool;
use crate::player::remote::{Availabilities, CallLimiters, Caller};
use crate::store::Store;

impl App {
    pub async fn start(store: Store, caller: Arc<Caller>, uploads: Uploads, policy: Policy) -> Result<Arc<Self>> {
        clock::synchronise(&store).await?;
        let app = Self {
            events: Events::start(&store),
            limiters: if store.is_shared() { CallLimiters::shared() } else { CallLimiters::sole() },
            store,
            open_requests: OpenRequests::new(policy.streams_per_client, policy.streams),
            policy,
            availabilities: Availabilities::default(),
            credentials_in_use: CredentialsInUse::default(),
            uploads,
            started_at: now(),
            stopping: CancellationToken::new(),
            caller,
            searches: Pool::new(Pool::cores() - 1),
            computations: Pool::new(Pool::cores() / 4),
            request_limits: RequestLimits::default(),
            last_heartbeat: Mutex::default(),
            announcement: Mutex::default(),
            following_games: AsyncMutex::default(),
            feeds: Feeds::default(),
            analyses: Analyses::default(),
            tables: Tables::default(),
            last_health: AsyncMutex::default(),
        };
        let mut tx = app.store.write().await?;
        accounts::insert_operator(&mut tx).await?;
        if let Some(limit) = app.policy.daily_cpu {
            tx.set_daily_cpu_limit(limit).await?;
        }
        tx.commit().await?;
        app.follow_announcement().await?;
        app.follow_games().await?;
        for game in GameId::all() {
            app.open_game(game).await?;
        }
        Ok(Arc::new(app))
    }
}
