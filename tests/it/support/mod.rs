//! What tests are written with: the real binary, and scripted bots on real sockets.

mod author;
mod cluster;
pub mod code;
mod command;
pub mod contests;
mod faulty_machine;
pub mod games;
mod mock_bot;
pub mod modules;
pub mod provider;
mod relay;
mod server;
pub mod uci_script;
mod visitor;
mod workerd;

use std::time::{Duration, Instant};

pub use author::Author;
pub use cluster::Cluster;
pub use command::{Background, Botyard, botyard};
pub use faulty_machine::FaultyMachine;
pub use mock_bot::{Act, Call, MockBot};
pub use relay::Relay;
pub use server::{ADMIN_TOKEN, Api, Database, PASSWORD, QUIET, Reply, TestServer, WITH_UPLOADS};
pub use visitor::Visitor;
pub use workerd::Workerd;

/// Generous, because it is reached only when a test fails.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// Polls until `check` gives a value.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = check().await {
            return value;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        tokio::time::sleep(Duration::from_millis(20) + started.elapsed() / 20).await;
    }
}

/// The last part of a path such as `/matches/ID`.
pub fn id_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap()
}

/// `base` with the keys of `changes` added or replaced.
pub fn with(mut base: serde_json::Value, changes: serde_json::Value) -> serde_json::Value {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    base
}

/// One field of each item of a JSON list.
pub fn column(items: &serde_json::Value, field: &str) -> serde_json::Value {
    items.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}
