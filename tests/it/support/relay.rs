//! Stands between a process and its PostgreSQL server on loopback, as a network does.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

use super::Database;

pub struct Relay {
    /// The same database, reached through the relay.
    pub database: Arc<Database>,
    failovers: watch::Sender<()>,
    connections: Arc<AtomicUsize>,
    accepting: JoinHandle<()>,
}

impl Relay {
    pub async fn to(database: &Database) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut url = url::Url::parse(&database.url).unwrap();
        let port = url.port().unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let (failovers, connections) = (watch::Sender::new(()), Arc::<AtomicUsize>::default());
        let (failed, count) = (failovers.clone(), connections.clone());
        let accepting = tokio::spawn(async move {
            let mut relays = JoinSet::new();
            while let Ok((mut client, _)) = listener.accept().await {
                count.fetch_add(1, SeqCst);
                let mut failover = failed.subscribe();
                relays.spawn(async move {
                    let mut server = TcpStream::connect(("127.0.0.1", port)).await.unwrap();
                    [&client, &server].iter().for_each(|stream| stream.set_nodelay(true).unwrap());
                    tokio::select! {
                        _ = tokio::io::copy_bidirectional(&mut client, &mut server) => return,
                        _ = failover.changed() => drop(server),
                    }
                    std::future::pending().await
                });
            }
        });
        let database = Arc::new(Database { url: url.into(), folder: tempfile::tempdir().unwrap() });
        Self { database, failovers, connections, accepting }
    }

    /// Every open connection stays open and never answers again. New ones work.
    pub fn go_silent(&self) {
        self.failovers.send_replace(());
    }

    pub fn connections(&self) -> usize {
        self.connections.load(SeqCst)
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.accepting.abort();
    }
}
