//! The docs, held against the product.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};
use tokio::process::Command;

use crate::support::{Act, Background, MockBot, PASSWORD, TestServer, Workerd, botyard, eventually};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn page(name: &str) -> String {
    std::fs::read_to_string(Path::new(ROOT).join("docs").join(name)).unwrap()
}

/// The text of each block that is fenced as `language`.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_tutorials_commands_do_what_it_says() {
    assert_eq!(follow("tutorial.md").await, 2, "the server and a bot");
}

#[tokio::test]
async fn the_guide_to_writing_a_game_does_what_it_says() {
    assert_eq!(follow("writing-a-game.md").await, 1, "the server");
}

#[tokio::test]
#[ignore = "needs Python"]
async fn the_guide_to_running_a_contest_does_what_it_says() {
    assert_eq!(follow("running-a-contest.md").await, 1, "the server");
}

/// Runs a guide's commands, and gives the number of those that went on running. A command's comment is its check: it may
/// give the `text` that it comes to print, and "exits with 1". A block of code that begins "// FILE" is written to that
/// file, and one that begins "// Add to FILE" is added to it. A fence may also name the file, after its language.
/// A command such as `ID=$(…)` sets a variable for those after it.
async fn follow(guide: &str) -> usize {
    // The guide's ports, on an address of this test's own.
    let host = format!("127.2.{}.{}", fastrand::u8(..), fastrand::u8(1..255));
    let (tutorial, folder) = (page(guide).replace("127.0.0.1", &host), tempfile::tempdir().unwrap());
    let binaries = Path::new(env!("CARGO_BIN_EXE_botyard")).parent().unwrap();
    let shell = |line: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", line]).current_dir(&folder).kill_on_drop(true).env_clear();
        shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()));
        shell.env("HOST", &host).env("BOTYARD_LISTEN", format!("{host}:8080")).env("BOTYARD_PASSWORD", PASSWORD);
        shell.env("BOTYARD_CONFIG_DIR", folder.path().join("config"));
        shell
    };
    let (mut running, mut variables) = (Vec::new(), Vec::<(String, String)>::new());
    let commands_of = |block: &'_ str| {
        if let Some((heading, _)) = block.strip_prefix("js\n// ").and_then(|code| code.split_once('\n')) {
            let (file, is_added) = heading.strip_prefix("Add to ").map_or((heading, false), |file| (file, true));
            let path = folder.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            let before = if is_added { std::fs::read_to_string(&path).unwrap() } else { String::new() };
            std::fs::write(path, before + &block["js\n".len()..]).unwrap();
        }
        if let Some((fence, text)) = block.split_once('\n')
            && let Some((_, file)) = fence.split_once(' ')
        {
            std::fs::write(folder.path().join(file), text).unwrap();
        }
        block.strip_prefix("sh\n").unwrap_or_default().lines().map(str::to_owned).collect::<Vec<_>>()
    };
    for line in tutorial.split("```").skip(1).step_by(2).flat_map(commands_of) {
        let line = line.as_str();
        let (command, comment) = line.split_once("  # ").unwrap_or((line, ""));
        if let Some(lasting) = command.trim().strip_suffix('&') {
            let mut started = Background::start(shell(&format!("exec env {lasting}")));
            started.url().await;
            running.push(started);
            continue;
        }
        if let Some((name, _)) = command.split_once("=$(") {
            let output =
                shell(&format!("{command} && printf %s \"${name}\"")).envs(variables.clone()).output().await.unwrap();
            assert!(output.status.success(), "{line}\n{}", String::from_utf8_lossy(&output.stderr));
            variables.push((name.to_owned(), String::from_utf8(output.stdout).unwrap()));
            continue;
        }
        let (code, text) = (i32::from(comment.contains("exits with 1")), comment.split('`').nth(1).unwrap_or(""));
        eventually(line, async || {
            let output = shell(command).envs(variables.clone()).output().await.unwrap();
            let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(output.status.code(), Some(code), "{line}\n{printed}");
            assert!(printed.contains(text) || comment.contains("soon"), "{line}\n{printed}");
            printed.contains(text).then(|| println!("$ {command}\n{printed}"))
        })
        .await;
    }
    running.len()
}

#[tokio::test]
#[ignore = "needs workerd"]
async fn the_readmes_bot_plays_and_its_commands_succeed() {
    let (readme, folder) = (page("../README.md"), tempfile::tempdir().unwrap());
    let worker = Workerd::start(blocks(&readme, "js").next().unwrap(), None).await;
    for game in ["nardy", "chess"] {
        botyard(&format!("check {} --game {game}", worker.url)).succeeds().await;
    }
    let mut others = Vec::new();
    for line in blocks(&readme, "sh").flat_map(str::lines) {
        let command = line.split('#').next().unwrap().trim();
        let command = command.replace("cargo run --release -- demo", "botyard demo --exit --matches-per-pair 2");
        match command.strip_prefix("botyard ") {
            Some(words) => _ = botyard(words).in_folder(&folder).succeeds().await,
            None => others.push(command),
        }
    }
    assert_eq!(others, ["cargo test", "cargo install --locked --path ."], "commands that this test does not run");
}

#[tokio::test]
async fn the_reference_names_every_command() {
    let reference = page("commands.md");
    for group in ["", "bot ", "tournament ", "game ", "contest ", "user ", "webhook "] {
        let help = botyard(&format!("{group}--help")).succeeds().await;
        let listed = help.split("Commands:\n").skip(1).flat_map(|list| list.split("\n\n").next().unwrap().lines());
        let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        for name in names.filter(|name| !["", "help"].contains(name)) {
            assert!(reference.contains(&format!("`{group}{name}")), "docs/commands.md lacks {group}{name}");
        }
    }
}

const VALIDATE: &str = "
import json, sys, jsonschema
schema = json.load(open(sys.argv[1]))
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema)
print(json.dumps([getattr(next(validator.iter_errors(each), None), 'message', None) for each in json.load(open(sys.argv[2]))]))
";

/// Why each request breaks the schema; `None` where it does not.
async fn objections(requests: &[Value]) -> Vec<Option<String>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!(requests).to_string()).unwrap();
    let mut python = Command::new("python3");
    python.args(["-c", VALIDATE, &format!("{ROOT}/docs/request.schema.json")]).arg(file.path());
    let output = python.output().await.unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

#[tokio::test]
#[ignore = "needs Python with jsonschema"]
async fn real_requests_of_every_game_fit_the_schema() {
    let schema: Value = serde_json::from_str(&page("request.schema.json")).unwrap();
    let help = botyard("play a b --game none").run().await.stderr;
    let games = help.split("one of ").nth(1).unwrap().split(", a sample").next().unwrap().split(", ").chain(["pig"]);
    let mut requests = Vec::new();
    for game in games {
        let bot = MockBot::new(|call| Act::index(if call.number == 2 { 9_999 } else { 0 }));
        botyard(&format!("play {} random --game {game} --seed 1", bot.url)).succeeds().await;
        requests.extend(bot.calls().iter().take(50).map(|call| call.json()));
        let extreme = MockBot::steady();
        botyard(&format!("check {} --game {game} --after", extreme.url)).succeeds().await;
        requests.extend(extreme.calls().iter().take(4).map(|call| call.json()));
    }
    let reference = page("protocol.md");
    let examples = blocks(&reference, "json").map(|block| serde_json::from_str::<Value>(block).unwrap());
    requests.extend(examples.filter(|example| example["steps"].is_array()));
    for (request, objection) in requests.iter().zip(objections(&requests).await) {
        assert_eq!(objection, None, "{request}");
    }
    let sent: BTreeSet<_> = requests.iter().flat_map(|request| request.as_object().unwrap().keys()).collect();
    assert_eq!(sent, schema["properties"].as_object().unwrap().keys().collect());

    let spoil = |(key, wrong): (&str, Value)| {
        let mut request = requests[0].clone();
        request[key] = wrong;
        request
    };
    let spoilt = [("steps", json!(["e2e4", "d2d4"])), ("dice", json!([0, 7])), ("game", json!("dark"))].map(spoil);
    assert!(objections(&spoilt).await.iter().all(Option::is_some));
}

#[tokio::test]
#[ignore = "needs Python with openapi-spec-validator"]
async fn the_openapi_document_is_valid() {
    let (server, file) = (TestServer::start().await, tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, server.stranger().page("/openapi.json").await.text).unwrap();
    let output =
        Command::new("python3").args(["-m", "openapi_spec_validator"]).arg(file.path()).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}
