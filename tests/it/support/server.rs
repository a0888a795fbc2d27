//! A real server on a database of its own: SQLite, or PostgreSQL when `TEST_POSTGRES_URL` names a server.

use std::ffi::OsString;
use std::sync::Arc;

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Connection, PgConnection, SqliteConnection};
use tempfile::TempDir;

use super::{Background, Botyard, FaultyMachine, botyard, eventually};

pub const ADMIN_TOKEN: &str = "the-administrators-token";
pub const PASSWORD: &str = "correct horse battery";
/// What most tests want: bots on loopback, and no matches but their own.
pub const QUIET: &str = "--allow-net 127.0.0.0/8 --no-ladder --no-analysis";
pub const WITH_UPLOADS: &str = "--allow-net 127.0.0.0/8 --no-ladder --no-analysis --allow-uploads";

pub struct Database {
    pub url: String,
    pub folder: TempDir,
}

impl Database {
    pub async fn new() -> Self {
        match std::env::var("TEST_POSTGRES_URL") {
            Ok(server) => Self::on_postgres(&server).await,
            Err(_) => Self::sqlite(),
        }
    }

    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { url: format!("sqlite://{}", folder.path().join("botyard.db").display()), folder }
    }

    /// `server` ends in the name of a database that exists.
    pub async fn on_postgres(server: &str) -> Self {
        let name = format!("botyard_test_{:x}", fastrand::u64(..));
        execute(server, &format!("CREATE DATABASE {name}")).await;
        Self { url: format!("{}/{name}", server.rsplit_once('/').unwrap().0), folder: tempfile::tempdir().unwrap() }
    }

    /// For what no route can do, such as letting time pass.
    pub async fn execute(&self, sql: &str) {
        execute(&self.url, sql).await;
    }

    /// Everything in it, as text, from the backup that an operator would make.
    pub async fn dump(&self) -> String {
        if !self.url.starts_with("sqlite") {
            let output = std::process::Command::new("pg_dump").args(["--data-only", &self.url]).output().unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            // pg_dump writes files and other binary columns in hexadecimal.
            let text = String::from_utf8(output.stdout).unwrap();
            let binary =
                text.split("\\x").flat_map(|rest| hex::decode(rest.split(['\t', '\n']).next().unwrap())).flatten();
            return format!("{text}{}", String::from_utf8_lossy(&binary.collect::<Vec<_>>()));
        }
        let copy = Self::sqlite();
        let backup = botyard(&format!("database backup --database {}", self.url));
        backup.arg(copy.folder.path().join("botyard.db")).succeeds().await;
        copy.bytes_on_disk()
    }

    /// A SQLite file as text, with its free pages and its write-ahead log.
    pub fn bytes_on_disk(&self) -> String {
        let file = self.url.strip_prefix("sqlite://").unwrap();
        let files = [file.to_owned(), format!("{file}-wal")].map(|file| std::fs::read(file).unwrap_or_default());
        String::from_utf8_lossy(&files.concat()).into_owned()
    }

    /// For what no route shows. The query gives one value, which is read as a number.
    pub async fn number(&self, sql: &str) -> Option<f64> {
        let query = AssertSqlSafe(format!("SELECT CAST(({sql}) AS DOUBLE PRECISION)"));
        if self.url.starts_with("sqlite") {
            let mut connection = SqliteConnection::connect(&self.url).await.unwrap();
            sqlx::query_scalar(query).fetch_one(&mut connection).await.unwrap()
        } else {
            sqlx::query_scalar(query).fetch_one(&mut PgConnection::connect(&self.url).await.unwrap()).await.unwrap()
        }
    }
}

async fn execute(url: &str, sql: &str) {
    let query = AssertSqlSafe(sql.to_owned());
    if url.starts_with("sqlite") {
        let mut connection = SqliteConnection::connect(url).await.unwrap();
        sqlx::raw_sql(query).execute(&mut connection).await.unwrap();
        connection.close().await.unwrap();
    } else {
        sqlx::raw_sql(query).execute(&mut PgConnection::connect(url).await.unwrap()).await.unwrap();
    }
}

pub struct TestServer {
    pub process: Background,
    pub url: String,
    pub database: Arc<Database>,
    flags: String,
    variables: Vec<(&'static str, OsString)>,
}

impl TestServer {
    pub async fn start() -> Self {
        Self::with(QUIET).await
    }

    /// With these flags instead of `QUIET`.
    pub async fn with(flags: &str) -> Self {
        Self::on(Arc::new(Database::new().await), flags).await
    }

    pub async fn on(database: Arc<Database>, flags: &str) -> Self {
        Self::launch(database, flags, Vec::new()).await
    }

    pub async fn on_machine(database: Arc<Database>, flags: &str, machine: &FaultyMachine) -> Self {
        Self::launch(database, flags, machine.variables()).await
    }

    /// A quiet server that a shell starts once it has run `setup`.
    pub async fn after_shell(database: Database, setup: &str) -> Self {
        let mut process = serve(&database, QUIET, "127.0.0.1:0").after_shell(setup).spawn();
        let (url, database) = (process.url().await, Arc::new(database));
        Self { url, process, database, flags: QUIET.to_owned(), variables: Vec::new() }
    }

    /// With these environment variables.
    pub async fn launch(database: Arc<Database>, flags: &str, variables: Vec<(&'static str, OsString)>) -> Self {
        // An address of its own, so that no other test can take its port during a restart.
        let address = format!("127.1.{}.{}:0", fastrand::u8(..), fastrand::u8(1..255));
        let mut process = serve(&database, flags, &address).envs(variables.clone()).spawn();
        Self { url: process.url().await, process, database, flags: flags.to_owned(), variables }
    }

    /// Ends it with `signal`, and gives its exit status.
    pub async fn stop(&mut self, signal: Signal) -> Option<i32> {
        self.process.signal(signal);
        self.process.exit_code().await
    }

    /// Starts a stopped server again, at the same address.
    pub async fn resume(&mut self) {
        self.process = serve(&self.database, &self.flags, self.url.trim_start_matches("http://"))
            .envs(self.variables.clone())
            .spawn();
        self.process.url().await;
    }

    pub async fn restart(&mut self, signal: Signal) {
        self.stop(signal).await;
        self.resume().await;
    }

    /// Starts it again with these flags too, for those that need its address.
    pub async fn add_flags(&mut self, flags: &str) {
        self.flags = format!("{} {flags}", self.flags);
        self.restart(Signal::TERM).await;
    }

    pub fn stranger(&self) -> Api {
        Api::at(&self.url)
    }

    pub fn with_token(&self, token: &str) -> Api {
        Api { token: Some(token.to_owned()), ..self.stranger() }
    }

    pub fn admin(&self) -> Api {
        self.with_token(ADMIN_TOKEN)
    }

    /// Signs up a user with `PASSWORD`.
    pub async fn user(&self, name: &str) -> Api {
        let signed_up = self.admin().post("/users", json!({"name": name, "password": PASSWORD})).await;
        self.with_token(signed_up["token"].as_str().unwrap())
    }
}

fn serve(database: &Database, flags: &str, address: &str) -> Botyard {
    botyard(&format!("serve {flags} --listen {address} --database"))
        .arg(&database.url)
        .env("BOTYARD_ADMIN_TOKEN", ADMIN_TOKEN)
}

/// One caller of the API. Paths are under `/api/v1`.
#[derive(Clone)]
pub struct Api {
    pub client: reqwest::Client,
    pub server: String,
    pub token: Option<String>,
}

pub struct Reply {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub text: String,
}

impl Reply {
    pub async fn to(request: reqwest::RequestBuilder) -> Self {
        let response = request.timeout(super::PATIENCE).send().await.unwrap();
        Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    }

    /// The JSON of a reply that must have succeeded.
    #[track_caller]
    pub fn json(self) -> Value {
        assert!((200..300).contains(&self.status), "{} {}", self.status, self.text);
        serde_json::from_str(&self.text).unwrap_or(Value::Null)
    }

    /// Asserts a problem document with this status whose detail holds `cause`.
    #[track_caller]
    pub fn refused(&self, status: u16, cause: &str) {
        let problem: Value = serde_json::from_str(&self.text).unwrap_or_default();
        assert!(
            self.status == status && problem["detail"].as_str().is_some_and(|detail| detail.contains(cause)),
            "wanted {status} {cause:?}: {} {}",
            self.status,
            self.text
        );
        assert_eq!(self.headers["content-type"], "application/problem+json");
    }
}

impl Api {
    /// A stranger at any server.
    pub fn at(server: &str) -> Self {
        #[allow(deprecated, reason = "ring is the provider that botyard is built with")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).pool_max_idle_per_host(0).build().unwrap();
        Self { client, server: server.to_owned(), token: None }
    }

    pub fn request(&self, method: &str, path: &str) -> reqwest::RequestBuilder {
        let request = self
            .client
            .request(Method::from_bytes(method.as_bytes()).unwrap(), format!("{}/api/v1{path}", self.server));
        self.token.iter().fold(request, |request, token| request.bearer_auth(token))
    }

    /// `null` sends no body.
    pub async fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        let request = self.request(method, path);
        Reply::to(if body.is_null() { request } else { request.json(&body) }).await
    }

    /// A path outside the prefix.
    pub async fn page(&self, path: &str) -> Reply {
        Reply::to(self.client.get(format!("{}{path}", self.server))).await
    }

    pub async fn get(&self, path: &str) -> Value {
        self.send("GET", path, Value::Null).await.json()
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        self.send("POST", path, body).await.json()
    }

    pub async fn patch(&self, path: &str, body: Value) -> Value {
        self.send("PATCH", path, body).await.json()
    }

    pub async fn delete(&self, path: &str) {
        self.send("DELETE", path, Value::Null).await.json();
    }

    /// Every item of a list, over all its pages.
    pub async fn all(&self, path: &str) -> Vec<Value> {
        let (mut items, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.get(&format!("{path}{}cursor={cursor}", if path.contains('?') { '&' } else { '?' })).await;
            items.extend(page["items"].as_array().unwrap().iter().cloned());
            let Some(next) = page["next"].as_str() else { return items };
            cursor = next.to_owned();
        }
    }

    /// Those of the OpenAPI document, such as `get /api/v1/bots`.
    pub async fn operations(&self) -> Vec<String> {
        let document = self.page("/openapi.json").await.json();
        let paths = document["paths"].as_object().unwrap().iter();
        paths
            .flat_map(|(path, item)| item.as_object().unwrap().keys().map(move |method| format!("{method} {path}")))
            .collect()
    }

    /// Polls `path` until `holds`.
    pub async fn until(&self, path: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(&format!("{path} is as wanted"), async || Some(self.get(path).await).filter(&holds)).await
    }

    /// The match or tournament at `path`, once it has finished.
    pub async fn finished(&self, path: &str) -> Value {
        self.until(path, |found| found["status"] == "finished").await
    }

    /// Registers a nardy bot with no limit on its rate, and gives its secret. That takes two calls.
    pub async fn add_bot(&self, name: &str, url: &str) -> String {
        let limits = json!({"rate": null, "concurrency": 8});
        let bot = self.post("/bots", json!({"name": name, "game": "nardy", "url": url, "limits": limits})).await;
        bot["secret"].as_str().unwrap().to_owned()
    }

    /// Creates something, and gives its path.
    pub async fn create(&self, list: &str, body: Value) -> String {
        let reply = self.send("POST", list, body).await;
        assert_eq!(reply.status, 201, "{}", reply.text);
        format!("{list}/{}", reply.json()["id"].as_str().unwrap())
    }

    /// Starts a nardy round robin, and gives its path.
    pub async fn round_robin(&self, bots: &[&str], matches_per_pair: u32) -> String {
        self.create(
            "/tournaments",
            json!({"game": "nardy", "format": "round_robin", "bots": bots, "matches_per_pair": matches_per_pair}),
        )
        .await
    }

    /// The full records of the tournament at `path`, which `botyard verify` has accepted.
    pub async fn records_of(&self, path: &str) -> Vec<Value> {
        let export = self.send("GET", &format!("/export?tournament={}", super::id_of(path)), Value::Null).await.text;
        super::games::verify(&export).await;
        export.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
