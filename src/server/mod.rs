//! Assembly: configuration, start-up and shutdown of a server or a worker. Uses everything but `cli`.

mod config;
mod listen;
mod observe;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use axum::Router;
pub use config::{Common, ServeConfig, WorkerConfig};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::player::remote::{AddressGuard, Caller};
use crate::service::{App, Policy};
use crate::store::{Access, Store};
use crate::{api, jobs, web, worker};

/// How long requests and calls in flight get when the process is asked to stop.
const SHUTDOWN: Duration = Duration::from_secs(4);

/// A server or worker that has started.
pub struct Running {
    app: Arc<App>,
    pub address: Option<SocketAddr>,
    /// These are given time to end by themselves.
    draining: JoinSet<()>,
    jobs: JoinSet<()>,
}

async fn bind(address: &str) -> Result<TcpListener> {
    listen::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; choose another address with --listen"))
}

pub async fn serve(config: ServeConfig) -> Result<Running> {
    // Before the database, so that a busy port changes nothing.
    let listener = bind(&config.listen).await?;
    let mut running = Running::start(&config.common, config.policy()?, !config.no_worker).await?;
    running.app.restart_clocks().await?;
    jobs::start_serving(&running.app, &mut running.jobs, !config.no_ladder, !config.no_analysis);
    running.listen(listener, api::routes().merge(web::routes(&running.app)), config.trusted_proxy)?;
    Ok(running)
}

pub async fn work(config: WorkerConfig) -> Result<Running> {
    ensure!(
        Store::is_postgres_url(&config.common.database),
        "a worker needs --database postgres://…; on SQLite, `botyard serve` plays its own matches"
    );
    let listener = match &config.listen {
        Some(address) => Some(bind(address).await?),
        None => None,
    };
    let mut running = Running::start(&config.common, config.common.policy(), true).await?;
    if let Some(listener) = listener {
        running.listen(listener, Router::new(), Vec::new())?;
    }
    Ok(running)
}

impl Running {
    async fn start(common: &Common, policy: Policy, with_worker: bool) -> Result<Self> {
        let read =
            |path: &std::path::PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
        let roots = common.ca_cert.as_ref().map(read).transpose()?;
        let caller = Caller::new(Some(AddressGuard { also_allowed: common.allow_net.clone() }), roots.as_deref())
            .map_err(|cause| anyhow!("--ca-cert: {cause}"))?;
        observe::install(common.log_format, common.log_level);
        let app = App::start(Store::open(&common.database, Access::Serve).await?, caller, policy).await?;
        let mut running = Self { app, address: None, draining: JoinSet::new(), jobs: JoinSet::new() };
        jobs::start_common(&running.app, &mut running.jobs);
        if with_worker {
            let options = worker::Options {
                concurrency: common.concurrency as usize,
                lease: Duration::from_secs(common.lease_seconds.into()),
            };
            running.draining.spawn(worker::run(running.app.clone(), options));
        }
        Ok(running)
    }

    fn listen(
        &mut self,
        listener: TcpListener,
        routes: Router<Arc<App>>,
        trusted_proxies: Vec<ipnet::IpNet>,
    ) -> Result<()> {
        self.address = Some(listener.local_addr()?);
        let routes = observe::around(routes).with_state(self.app.clone());
        self.draining.spawn(listen::run(listener, routes, trusted_proxies, self.app.stopping.clone()));
        Ok(())
    }

    /// Whether nobody can act as an administrator yet.
    pub async fn lacks_admin(&self) -> Result<bool> {
        Ok(self.app.policy.admin_token.is_none() && !self.app.store.read().await?.has_admin_with_password().await?)
    }

    /// Runs until `stop`, then stores what is in hand and gives up its leases.
    pub async fn until(mut self, stop: impl Future<Output = ()>) -> Result<()> {
        // Without one of its tasks the process would look alive and do nothing, so it had better be restarted.
        let failure = async {
            loop {
                let ended = tokio::select! {
                    Some(ended) = self.jobs.join_next() => ended,
                    Some(ended) = self.draining.join_next() => ended,
                };
                if let Err(error) = ended {
                    return error;
                }
            }
        };
        let outcome = tokio::select! {
            () = stop => Ok(()),
            error = failure => Err(anyhow!("a background task failed: {error}")),
        };
        self.app.stopping.cancel();
        let wind_down = async {
            while self.draining.join_next().await.is_some() {}
            self.jobs.shutdown().await;
            let mut tx = self.app.store.write().await?;
            tx.release_leases(self.app.store.process()).await?;
            tx.commit().await?;
            self.app.store.close().await;
            anyhow::Ok(())
        };
        if !matches!(tokio::time::timeout(SHUTDOWN, wind_down).await, Ok(Ok(()))) {
            tracing::warn!("stopped before everything was wound down; matches will resume from their stored turns");
        }
        outcome
    }
}
