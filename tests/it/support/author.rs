//! A user at a terminal, with a config folder of their own.

use tempfile::TempDir;

use super::{Botyard, PASSWORD, TestServer, botyard};

pub struct Author {
    pub folder: TempDir,
}

impl Author {
    pub fn stranger() -> Self {
        Self { folder: tempfile::tempdir().unwrap() }
    }

    pub async fn signed_up(server: &TestServer, name: &str) -> Self {
        let author = Self::stranger();
        author.run(&format!("login {name} --sign-up --server {}", server.url)).input(PASSWORD).succeeds().await;
        author
    }

    pub fn run(&self, words: &str) -> Botyard {
        botyard(words).in_folder(&self.folder).env("BOTYARD_CONFIG_DIR", self.folder.path().join("config"))
    }
}
