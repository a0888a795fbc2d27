//! What can stand between botyard and PostgreSQL: a network that goes silent, a standby, TLS and a pooler.

use std::sync::Arc;

use serde_json::{Value, json};
use sqlx::{Connection, PgConnection};
use tokio::process::Command;

use crate::durability::{after_more_calls, assert_adds_up, assert_no_faults, fickle_bot};
use crate::operating::{metric, until_health_is};
use crate::support::{Background, Cluster, Database, QUIET, Relay, TestServer, botyard, eventually};

const LISTENERS: &str = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
                         AND (query LIKE 'LISTEN%' OR query = 'SELECT 1')";

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn play_and_listening_resume_after_every_connection_has_gone_silent() {
    let (cluster, bot) = (Cluster::start(), fickle_bot());
    let database = cluster.database().await;
    let relay = Relay::to(&database).await;
    let server = TestServer::on(relay.database.clone(), &format!("{QUIET} --concurrency 4")).await;
    let admin = server.admin();
    admin.add_bot("ada", &bot.url).await;
    let path = admin.round_robin(&["ada", "random"], 16).await;
    after_more_calls(&bot, 60).await;
    let connections = relay.connections();
    relay.go_silent();
    until_health_is(&admin, 503).await;
    eventually("it answers again", async || (admin.send("GET", &path, Value::Null).await.status == 200).then_some(()))
        .await;
    until_health_is(&admin, 200).await;
    assert_no_faults(&assert_adds_up(&admin, &path, 16).await);
    assert!(relay.connections() > connections);
    eventually("it listens again", async || (database.number(LISTENERS).await == Some(1.0)).then_some(())).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_database_that_only_reads_is_not_healthy() {
    let cluster = Cluster::start();
    let server = TestServer::on(cluster.database().await, QUIET).await;
    let (admin, mut operator) = (server.admin(), PgConnection::connect(&server.database.url).await.unwrap());
    let mut set_read_only = async |setting: &'static str| {
        for statement in [setting, "SELECT pg_reload_conf()"] {
            sqlx::raw_sql(statement).execute(&mut operator).await.unwrap();
        }
    };
    set_read_only("ALTER SYSTEM SET default_transaction_read_only = on").await;
    until_health_is(&admin, 503).await;
    assert_eq!(metric(&admin, "botyard_database_up").await, 0.0);
    assert_eq!(admin.get("/games/nardy").await["name"], "nardy");
    set_read_only("ALTER SYSTEM RESET default_transaction_read_only").await;
    until_health_is(&admin, 200).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn sslmode_require_checks_the_server_against_a_root_certificate_as_libpq_does() {
    let (cluster, folder) = (Cluster::start(), tempfile::tempdir().unwrap());
    let [own, other] = ["right", "wrong"].map(|name| {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        std::fs::write(folder.path().join(name), made.cert.pem()).unwrap();
        made
    });
    assert_ne!(own.cert.pem(), other.cert.pem());
    let database = cluster.database().await;
    // The server writes the files itself, so that they have the owner and mode that it insists on.
    for (file, pem) in [("server.crt", own.cert.pem()), ("server.key", own.signing_key.serialize_pem())] {
        let lines = format!("SELECT unnest(string_to_array('{}', E'\\n'))", pem.trim());
        database.execute(&format!("COPY ({lines}) TO PROGRAM 'umask 077; cat > {file}'")).await;
    }
    database.execute("ALTER SYSTEM SET ssl = on").await;
    database.execute("SELECT pg_reload_conf()").await;
    let is_encrypted = "SELECT count(*) FROM pg_stat_ssl WHERE pid = pg_backend_pid() AND ssl";
    eventually("TLS is on", async || (database.number(is_encrypted).await == Some(1.0)).then_some(())).await;

    let connect = |query: &str| {
        botyard(&format!("database promote nobody --database {}?sslmode=require{query}", database.url))
            .in_folder(&folder)
    };
    connect("").env("HOME", folder.path()).fails(1, "there is no user").await;
    connect("&sslrootcert=right").fails(1, "there is no user").await;
    connect("&sslrootcert=wrong").fails(1, "invalid peer certificate").await;
    connect("").env("PGSSLROOTCERT", "wrong").fails(1, "invalid peer certificate").await;
    connect("&sslrootcert=system").fails(1, "invalid peer certificate").await;
    std::fs::write(folder.path().join("junk"), "not a certificate").unwrap();
    connect("&sslrootcert=junk").fails(1, "sslrootcert junk holds no certificate").await;
    connect("&sslmode=requir").fails(1, "give disable, allow, prefer").await;
    connect("&sslrootcert=missing").fails(1, "cannot read sslrootcert missing").await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL and PgBouncer"]
async fn pgbouncer_works_in_session_mode_with_its_default_settings() {
    let (cluster, bot, folder) = (Cluster::start(), fickle_bot(), tempfile::tempdir().unwrap());
    let mut url = url::Url::parse(&cluster.database().await.url).unwrap();
    let port = Cluster::free_port();
    let settings = format!(
        "[databases]\n* = host=127.0.0.1 port={} user=botyard\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
         unix_socket_dir =\nauth_type = any\n{}",
        url.port().unwrap(),
        if rustix::process::getuid().is_root() { "user = postgres\n" } else { "" }
    );
    std::fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
    let mut command = Command::new("pgbouncer");
    command
        .arg(folder.path().join("pgbouncer.ini"))
        .env("PATH", format!("{}:/usr/sbin", std::env::var("PATH").unwrap()));
    let mut pooler = Background::start(command);
    pooler.word_after("process up").await;
    url.set_port(Some(port)).unwrap();
    url.set_query(Some("channel_binding=require"));

    // Its default pool has 20 connections for each user and database.
    let server =
        TestServer::on(Arc::new(Database { url: url.into(), folder }), &format!("{QUIET} --database-connections 20"))
            .await;
    let admin = server.admin();
    admin.post("/bots", json!({"name": "ada", "game": "nardy", "url": bot.url, "limits": {"rate": 500}})).await;
    assert_no_faults(&assert_adds_up(&admin, &admin.round_robin(&["ada", "random"], 4).await, 4).await);
    assert!(server.process.printed().contains("channel_binding is not supported"));
}
