//! A PostgreSQL server that one test has to itself.

use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::Database;

pub struct Cluster {
    folder: TempDir,
    port: u16,
    url: String,
}

impl Cluster {
    /// Below the ports that the system hands out, so that nothing takes it during a restart.
    pub fn free_port() -> u16 {
        let is_free = |port: &u16| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok();
        std::iter::repeat_with(|| fastrand::u16(20_000..30_000)).find(is_free).unwrap()
    }

    pub fn start() -> Self {
        let port = Self::free_port();
        let mut cluster = Self { folder: tempfile::tempdir().unwrap(), port, url: String::new() };
        cluster.resume();
        cluster
    }

    pub async fn database(&self) -> Arc<Database> {
        Arc::new(Database::on_postgres(&self.url).await)
    }

    pub fn crash(&self) {
        let _ = self.script("stop").output();
    }

    pub fn resume(&mut self) {
        let started = self.script("start").args([&self.port.to_string(), "fsync=off"]).output().unwrap();
        assert!(started.status.success(), "{}", String::from_utf8_lossy(&started.stderr));
        self.url = String::from_utf8(started.stdout).unwrap().trim().to_owned();
    }

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/postgres"));
        command.arg(action).arg(self.folder.path());
        command
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.crash();
    }
}
