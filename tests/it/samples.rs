//! `init`, and the sample bots inside the runtimes that they are written for.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use axum::extract::State;
use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use http::request::Parts;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::Command;

use crate::support::{Api, Author, Background, MockBot, Reply, TestServer, Workerd, botyard, eventually};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const KEY: [u8; 32] = [0xfb; 32];
const OTHER_KEY: [u8; 32] = [2; 32];
/// Slow enough for a cold start on a busy machine.
const UNHURRIED: &str = "--move-ms 30000";

fn secret(key: [u8; 32]) -> String {
    format!("whsec_{}", BASE64_STANDARD.encode(key))
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_file() {
            files.insert(name.into(), std::fs::read(entry.path()).unwrap());
        } else if name != "__pycache__" && !name.starts_with('.') {
            files.extend(files_in(&entry.path()).into_iter().map(|(path, bytes)| (Path::new(&name).join(path), bytes)));
        }
    }
    files
}

#[tokio::test]
async fn init_writes_each_sample_whole() {
    let samples = Path::new(ROOT).join("sample-bots").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let samples: Vec<_> = samples.filter(|sample| sample.is_dir()).collect();
    assert_eq!(samples.len(), 10);
    for sample in samples {
        let folder = tempfile::tempdir().unwrap();
        botyard("init").arg(sample.file_name().unwrap()).arg("my bots/first").in_folder(&folder).succeeds().await;
        assert_eq!(files_in(&folder.path().join("my bots/first")), files_in(&sample));
    }
}

#[tokio::test]
async fn init_overwrites_nothing() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("README.md"), "mine").unwrap();
    botyard("init node .").in_folder(&folder).fails(1, "README.md already exists").await;
    botyard("init node README.md").in_folder(&folder).fails(1, "cannot write README.md").await;
    botyard("init cobol new").in_folder(&folder).fails(2, "cloudflare-worker").await;
    assert_eq!(files_in(folder.path()), [("README.md".into(), b"mine".to_vec())].into());
}

/// Starts a program in the repository's root, with the secret if `signed`.
fn start(words: &str, signed: bool, variables: &[(&str, &str)]) -> Background {
    let mut words = words.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(ROOT).envs([("HOST", "127.0.0.1"), ("PORT", "0")]).envs(variables.iter().copied());
    command.env("BOTYARD_SECRET", if signed { secret(KEY) } else { String::new() });
    Background::start(command)
}

/// The bot's line of the summary.
async fn play(url: &str, flags: &str) -> Value {
    botyard(&format!("play {url} random --seed 1 {UNHURRIED} {flags}")).json().await["players"][0].take()
}

async fn play_without_a_fault(url: &str, flags: &str) -> u64 {
    let bot = play(url, flags).await;
    assert!(bot["faults"] == json!({}) && bot["calls"] != 0, "{flags}: {bot}");
    bot["wins"].as_u64().unwrap()
}

/// Whether the bot answers a request that was signed `age` seconds ago with each of `keys`.
async fn accepts(url: &str, keys: &[[u8; 32]], age: i64) -> bool {
    let (body, timestamp) =
        (r#"{"game": "chess", "steps": ["e2e4"], "board": {"fen": "ü"}}"#, chrono::Utc::now().timestamp() - age);
    let sign = |key: &[u8; 32]| {
        let mac = Hmac::<sha2::Sha256>::new_from_slice(key).unwrap().chain_update(format!("id.{timestamp}.{body}"));
        format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
    };
    let (address, signatures) =
        (url.trim_start_matches("http://").trim_end_matches('/'), keys.iter().map(sign).collect::<Vec<_>>().join(" "));
    let request = format!(
        "POST / HTTP/1.1\r\nhost: {address}\r\ncontent-length: {}\r\nwebhook-id: id\r\n\
         webhook-timestamp: {timestamp}\r\nwebhook-signature: {signatures}\r\n\r\n{body}",
        body.len()
    );
    let mut stream = tokio::net::TcpStream::connect(address).await.unwrap();
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut status = *b"HTTP/1.1 000";
    stream.read_exact(&mut status).await.unwrap();
    assert!(status.ends_with(b"200") || status.ends_with(b"401"), "{}", status.escape_ascii());
    status.ends_with(b"200")
}

/// A request without a board makes the strategy throw, and the reply must say where.
async fn check_traceback(url: &str, place: &str) {
    let request = Api::at(url).client.post(url).body(r#"{"game": "nardy", "steps": [[], []]}"#);
    let reply = Reply::to(request).await;
    assert!(reply.status == 500 && reply.text.contains(place) && reply.text.lines().count() > 2, "{}", reply.text);
}

/// What every sample promises once it has a secret.
async fn check_signed_sample(url: &str) {
    let signed = format!("--secret {}", secret(KEY));
    let wins = play_without_a_fault(url, &format!("-n 20 {signed}")).await;
    assert!(wins >= 17, "{wins} wins in 20");
    play_without_a_fault(url, &format!("--game chess {signed}")).await;
    assert_eq!(play(url, "").await["faults"], json!({"http_status": 5}));
    assert!(accepts(url, &[OTHER_KEY, KEY], 0).await, "both signatures are sent during a rotation");
    assert!(!accepts(url, &[OTHER_KEY], 0).await && !accepts(url, &[], 0).await && !accepts(url, &[KEY], 3600).await);
}

#[tokio::test]
#[ignore = "needs workerd"]
async fn the_worker_plays_every_game_inside_workerd() {
    let source = include_str!("../../sample-bots/cloudflare-worker/worker.js");
    let open = Workerd::start(source, None).await;
    for game in ["nardy", "chess", "chess960", "budyonny", "dark", "mines"] {
        play_without_a_fault(&open.url, &format!("--game {game}")).await;
    }
    check_traceback(&open.url, "worker.js:").await;
    let signed = Workerd::start(source, Some(&secret(KEY))).await;
    check_signed_sample(&signed.url).await;
    botyard(&format!("check {} --secret {}", signed.url, secret(KEY))).succeeds().await;
}

#[tokio::test]
#[ignore = "needs Python and awslambdaric"]
async fn the_lambda_plays_under_the_aws_runtime_client() {
    for signed in [false, true] {
        let mut gateway = start("python3 tests/hosts/function_url.py", false, &[]);
        let url = gateway.url().await;
        let api = url.trim_start_matches("http://").trim_end_matches('/');
        let variables = [("AWS_LAMBDA_RUNTIME_API", api), ("PYTHONPATH", "sample-bots/aws-lambda")];
        let _runtime = start("python3 -B -m awslambdaric lambda_function.lambda_handler", signed, &variables);
        if signed {
            check_signed_sample(&url).await;
            let server = TestServer::start().await;
            let add = format!("bot add strict --url {url} --secret {}", secret(KEY));
            Author::signed_up(&server, "ada").await.run(&add).succeeds().await;
        } else {
            play_without_a_fault(&url, "").await;
            check_traceback(&url, "lambda_function.py\", line ").await;
        }
    }
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_lambda_template_takes_the_secret_that_its_readme_makes_and_no_placeholder() {
    let template = include_str!("../../sample-bots/aws-lambda/template.yaml");
    assert!(!template.contains("Default:"), "a guided deploy refuses an empty default for a hidden value");
    let pattern = template.split("AllowedPattern: ").nth(1).unwrap().split('"').nth(1).unwrap();
    let allows = async |value: &str| {
        let script = "import re, sys; sys.exit(not re.fullmatch(*sys.argv[1:]))";
        Command::new("python3").args(["-c", script, pattern, value]).status().await.unwrap().success()
    };
    let readme = include_str!("../../sample-bots/aws-lambda/README.md");
    let command = readme.split("secret=$(botyard ").nth(1).unwrap().split(')').next().unwrap();
    assert!(allows(botyard(command).succeeds().await.trim()).await && allows(&secret(KEY)).await);
    assert!(!allows("none").await && !allows("").await);
}

#[test]
fn the_digitalocean_readme_prepares_doctl_before_it_deploys() {
    let readme = include_str!("../../sample-bots/digitalocean/README.md");
    let steps = ["install", "namespaces create", "deploy"].map(|step| readme.find(&format!("doctl serverless {step}")));
    assert!(steps[0].is_some() && steps.is_sorted(), "{steps:?}");
}

#[tokio::test]
async fn the_headers_in_the_table_of_hosts_can_be_given_as_written() {
    let examples = include_str!("../../sample-bots/README.md").split("--header '").skip(1);
    let (bot, headers) = (MockBot::steady(), Vec::from_iter(examples.filter_map(|rest| rest.split('\'').next())));
    assert_eq!(headers.len(), 2);
    for header in headers {
        botyard(&format!("check {} --header", bot.url)).arg(header).succeeds().await;
        let (name, value) = header.split_once(": ").unwrap();
        assert_eq!(bot.calls().pop().unwrap().headers[&name.to_lowercase()], value);
    }
}

async fn check_server(unsigned_command: &str, signed_command: &str, place: &str) {
    let (mut open, mut signed) = (start(unsigned_command, false, &[]), start(signed_command, true, &[]));
    play_without_a_fault(&open.url().await, "").await;
    check_traceback(&open.url().await, place).await;
    eventually("the traceback is printed", async || open.printed().contains(place).then_some(())).await;
    check_signed_sample(&signed.url().await).await;
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn the_digitalocean_function_plays_with_parsed_and_raw_bodies() {
    let adapter = "node tests/hosts/digitalocean.mjs sample-bots/digitalocean/packages/botyard/bot.js";
    check_server(&format!("{adapter} true"), &format!("{adapter} raw"), "bot.js:").await;
}

#[tokio::test]
#[ignore = "needs Node.js"]
async fn the_node_server_plays() {
    let command = "node sample-bots/node/bot.mjs";
    check_server(command, command, "bot.mjs:").await;
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_python_server_plays() {
    let command = "python3 sample-bots/python/bot.py";
    check_server(command, command, "bot.py\", line ").await;
}

#[tokio::test]
#[ignore = "needs Node.js and standardwebhooks"]
async fn the_standard_webhooks_library_verifies_signatures() {
    let mut bot = start("node tests/hosts/standard_webhooks.mjs", true, &[]);
    let url = bot.url().await;
    play_without_a_fault(&url, &format!("--secret {}", secret(KEY))).await;
    assert_eq!(play(&url, &format!("--secret {}", secret(OTHER_KEY))).await["faults"], json!({"http_status": 5}));
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_polling_bot_outlasts_an_outage_a_stale_turn_and_its_own_exception_but_not_a_refusal() {
    /// The start of each request that is expected, with the status and body to answer.
    type Script = Arc<Mutex<VecDeque<(&'static str, u16, Value)>>>;
    let turn = |number: u32| json!({"items": [{"game": "chess", "steps": ["e2e4"], "match": "m", "turn": number}], "next": null});
    let poll = "GET /api/v1/me/turns?bot=ada&wait=20 ";
    let script = [
        (poll, 503, json!({})),
        (poll, 200, turn(4)),
        (r#"POST /api/v1/matches/m/turns/4 {"index": 0}"#, 409, json!({})),
        (poll, 200, turn(6)),
        (r#"POST /api/v1/matches/m/turns/6 {"index": 0}"#, 200, json!({})),
        (poll, 200, json!({"items": [{"game": "chess", "steps": [], "match": "m", "turn": 8}]})),
        (
            r#"POST /api/v1/matches/m/turns/8 {"fault": {"kind": "no_index", "detail": "choose_move failed", "body": "Traceback"#,
            422,
            json!({}),
        ),
        (poll, 401, json!({"detail": "the token was revoked"})),
    ];
    let left = Arc::new(Mutex::new(VecDeque::from(script)));
    let answer = |State(left): State<Script>, parts: Parts, body: String| async move {
        let (expected, status, reply) = left.lock().unwrap().pop_front().unwrap();
        let as_expected = format!("{} {} {body}", parts.method, parts.uri).starts_with(expected)
            && parts.headers["authorization"] == "Bearer t0ken";
        (http::StatusCode::from_u16(if as_expected { status } else { 400 }).unwrap(), reply.to_string())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let command =
        format!("python3 sample-bots/python-polling/polling_bot.py http://{}/ ada", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer).with_state(left.clone())).into_future());

    let mut bot = start(&command, false, &[("BOTYARD_TOKEN", "t0ken")]);
    eventually("the bot gives up", async || bot.printed().contains("refused").then_some(())).await;
    assert!(bot.printed().contains(r#"401: {"detail":"the token was revoked"}"#));
    assert!(bot.printed().contains("polling_bot.py\", line "));
    assert_eq!((bot.exit_code().await, left.lock().unwrap().len()), (Some(1), 0));
}
