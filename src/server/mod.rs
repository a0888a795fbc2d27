//! Configures, starts and stops a server or a worker. Uses every module except `cli`.

mod config;
mod listen;
mod middleware;
mod monitoring;
mod open_files;
mod site_config;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use axum::Router;
pub use config::{CommonConfig, ServeConfig, WorkerConfig};
use futures_util::FutureExt;
use ipnet::IpNet;
pub use monitoring::log_as_text;
use open_files::OpenFiles;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::player::remote::{AddressGuard, Caller};
use crate::sandbox::Sandbox;
use crate::service::{App, Policy, Quota, Uploads};
use crate::store::{Access, Store};
use crate::{api, jobs, web, worker};

/// How long requests and calls in flight may take to finish once the process is asked to stop.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(4);

const LEAST_CONNECTIONS_PER_ADDRESS: usize = 64;
/// Three pipes and a handle for each of two processes, and what one of them needs while it starts.
const FILES_PER_SANDBOX: usize = 12;

/// A server or worker that has started.
pub struct Running {
    app: Arc<App>,
    pub address: Option<SocketAddr>,
    most_connections: usize,
    /// Tasks that get time to finish at shutdown.
    draining: JoinSet<()>,
    /// Tasks that are aborted at shutdown.
    jobs: JoinSet<()>,
}

async fn bind(address: &str) -> Result<TcpListener> {
    listen::bind(address)
        .await
        .with_context(|| format!("cannot listen on {address}; choose another address with --listen"))
}

pub async fn serve(config: ServeConfig) -> Result<Running> {
    // Bind before opening the database, so that nothing is changed if the port is in use.
    let listener = bind(&config.listen).await?;
    let mut running =
        Running::start(&config.common, config.policy()?, Role::Server { has_worker: !config.no_worker }).await?;
    let policy = &running.app.policy;
    if policy.private && policy.open_signup && policy.passwords {
        tracing::warn!("the site is --private, but anyone can sign up and then read it: --no-sign-up closes that");
    }
    running.app.restart_clocks().await?;
    jobs::refit_outdated(&running.app).await?;
    jobs::start_serving(&running.app, &mut running.jobs, !config.no_ladder, !config.common.no_analysis);
    running.listen(listener, api::routes(&running.app).merge(web::routes(&running.app)), config.trusted_proxy)?;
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
    let mut running = Running::start(&config.common, config.common.policy(), Role::Worker).await?;
    if let Some(listener) = listener {
        running.listen(listener, Router::new(), Vec::new())?;
    }
    Ok(running)
}

#[derive(Clone, Copy)]
enum Role {
    Server { has_worker: bool },
    Worker,
}

/// A server stores its `--allow-net` networks, so that a worker can warn about any that it was not given.
async fn address_guard(store: &Store, allowed: &[IpNet], role: Role) -> Result<AddressGuard> {
    const FLAG: &str = "allow-net";
    let mut guard = AddressGuard { also_allowed: allowed.to_vec(), allowed_only_on_server: Vec::new() };
    let mut tx = store.write().await?;
    match role {
        Role::Server { .. } => {
            tx.set_server_flag(FLAG, &allowed.iter().map(IpNet::to_string).collect::<Vec<_>>().join(" ")).await?;
        }
        Role::Worker => {
            let servers = tx.server_flag(FLAG).await?.unwrap_or_default();
            let servers = servers.split(' ').filter_map(|net| net.parse::<IpNet>().ok());
            guard.allowed_only_on_server.extend(servers.filter(|net| !allowed.iter().any(|own| own.contains(net))));
        }
    }
    tx.commit().await?;
    for net in &guard.allowed_only_on_server {
        tracing::warn!("the server has --allow-net {net} and this worker does not: matches of bots there will wait");
    }
    Ok(guard)
}

/// A worker that lacks the server's `--allow-uploads` may be meant to, but more likely it was forgotten.
async fn compare_uploads(store: &Store, is_allowed: bool, role: Role) -> Result<()> {
    const FLAG: &str = "allow-uploads";
    let mut tx = store.write().await?;
    match role {
        Role::Server { .. } => tx.set_server_flag(FLAG, &is_allowed.to_string()).await?,
        Role::Worker if !is_allowed && tx.server_flag(FLAG).await?.is_some_and(|value| value == "true") => {
            tracing::warn!(
                "the server has --allow-uploads and this worker does not: it leaves uploaded bots to others"
            );
        }
        Role::Worker => {}
    }
    Ok(tx.commit().await?)
}

impl Running {
    async fn start(common: &CommonConfig, policy: Policy, role: Role) -> Result<Self> {
        let roots = common.extra_roots()?;
        monitoring::install(common.log_format, common.log_level);
        let plays = !matches!(role, Role::Server { has_worker: false });
        let sandbox_files = if common.allow_uploads { common.sandboxes() * FILES_PER_SANDBOX } else { 0 };
        let files =
            OpenFiles::wanted(matches!(role, Role::Server { .. }), if plays { common.concurrency as usize } else { 0 })
                .fitted_to_this_process(common.database_connections as usize + sandbox_files);
        // Streams leave some connections for other requests, and no client's streams take more than a quarter.
        let policy = Policy {
            streams: files.connections * 9 / 10,
            streams_per_client: policy.streams_per_client.min(files.connections / 4),
            ..policy
        };
        let store = Store::open_with(&common.database, Access::Serve, common.database_connections).await?;
        let guard = address_guard(&store, &common.allow_net, role).await?;
        compare_uploads(&store, common.allow_uploads, role).await?;
        let caller = Caller::new(Some(guard), roots.as_deref()).map_err(|cause| anyhow!("--ca-cert: {cause}"))?;
        caller.limit_idle_connections(files.idle_connections);
        let uploads =
            Uploads::start(Sandbox::new(common.sandbox.clone(), common.sandboxes(), true), common.allow_uploads).await;
        let app = App::start(store, caller, uploads, policy).await?;
        let mut running = Self {
            app,
            address: None,
            most_connections: files.connections,
            draining: JoinSet::new(),
            jobs: JoinSet::new(),
        };
        if let Some(provider) = running.app.policy.provider.clone() {
            tokio::spawn(async move { provider.check().await });
        }
        jobs::start_common(&running.app, &mut running.jobs, !common.no_analysis);
        if !plays {
            if !running.app.store.is_shared() {
                tracing::warn!("no match will be played: --no-worker is given, and workers need PostgreSQL");
            }
        } else {
            let options =
                worker::Options { concurrency: files.matches, lease: Duration::from_secs(common.lease_seconds.into()) };
            running.draining.spawn(worker::run(running.app.clone(), options).boxed());
        }
        Ok(running)
    }

    fn listen(&mut self, listener: TcpListener, routes: Router<Arc<App>>, trusted_proxies: Vec<IpNet>) -> Result<()> {
        self.address = Some(listener.local_addr()?);
        let routes = middleware::apply(routes.merge(monitoring::routes(&self.app))).with_state(self.app.clone());
        // A client whose streams are at their limit can still make other requests.
        let per_address = (2 * self.app.policy.streams_per_client).max(LEAST_CONNECTIONS_PER_ADDRESS);
        let connections = Quota::new("connections", per_address, self.most_connections);
        self.draining.spawn(listen::run(
            listener,
            routes,
            listen::Admission { connections, trusted_proxies },
            self.app.stopping.clone(),
        ));
        Ok(())
    }

    /// Whether there is neither an administrator's token nor an administrator who can log in.
    pub async fn lacks_admin(&self) -> Result<bool> {
        Ok(self.app.policy.admin_token.is_none() && !self.app.store.read().await?.has_admin_who_can_log_in().await?)
    }

    /// Runs until `stop` completes, then stores pending work and releases its leases.
    pub async fn until(mut self, stop: impl Future<Output = ()>) -> Result<()> {
        // If a task panics, the process exits so that it is restarted. Otherwise it would look healthy but do no work.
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
        let shut_down = async {
            while self.draining.join_next().await.is_some() {}
            self.jobs.shutdown().await;
            self.app.uploads.store_cpu_time(&self.app.store).await?;
            let mut tx = self.app.store.write().await?;
            tx.release_leases(self.app.store.process()).await?;
            tx.commit().await?;
            self.app.store.close().await;
            anyhow::Ok(())
        };
        if !matches!(tokio::time::timeout(SHUTDOWN_TIMEOUT, shut_down).await, Ok(Ok(()))) {
            tracing::warn!("stopped before everything was wound down; matches will resume from their stored turns");
        }
        outcome
    }
}

#[cfg(test)]
mod tests;
