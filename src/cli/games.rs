//! Reads `--game`: a built-in game, a sample or a script's file for local commands, and any name for a server.

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};

use super::input::{self, Document};
use crate::game::GameId;
use crate::game::script::{Script, limits, samples};
use crate::protocol::{FORMAT, Record};

pub fn local_help() -> String {
    let built_in: Vec<_> = GameId::built_in().map(GameId::name).collect();
    format!("{}, a sample ({}), or the file of a game's script", built_in.join(", "), samples::names())
}

/// The games that records or requests may name. Parsing the flag loads them.
#[derive(clap::Args)]
pub struct ScriptFiles {
    /// The file of a scripted game that is not a sample; repeatable
    #[arg(long = "game", value_name = "FILE", value_parser = local)]
    _loaded: Vec<GameId>,
}

/// A file, or else a sample's name.
pub fn source(text: &str) -> Result<String> {
    match samples::named(text) {
        Some(sample) if !Path::new(text).is_file() => Ok(sample.source.to_owned()),
        _ => read_script(Path::new(text)),
    }
}

fn read_script(path: &Path) -> Result<String> {
    let (mut source, most) = (String::new(), limits::SCRIPT_BYTES);
    let read = input::open(path)?.take(4 * most as u64).read_to_string(&mut source);
    read.with_context(|| format!("cannot read {} as a script of at most {} KiB", path.display(), most >> 10))?;
    Ok(source)
}

pub fn local(text: &str) -> Result<GameId, String> {
    let name = text.trim().to_ascii_lowercase();
    if let Some(game) = GameId::with_key(&name).or_else(|| GameId::sample(&name)) {
        return Ok(if game.script().is_some() { game.install() } else { game });
    }
    if !Path::new(text).exists() && !text.contains(['/', '.']) {
        return Err(format!(
            "unknown game {text:?}: choose one of {}. `botyard game get` downloads a server's script",
            local_help()
        ));
    }
    let source = read_script(Path::new(text)).map_err(|error| format!("{error:#}"))?;
    Ok(Script::read(&source).map_err(|error| error.to_string())?.into_game(None).install())
}

/// The server knows whether there is such a game.
pub fn on_server(text: &str) -> Result<GameId, String> {
    GameId::accepting_any_name(|| text.parse()).map_err(|_| {
        format!("unknown game {text:?}: give the name of a game on the server, as `botyard game list` shows them")
    })
}

pub fn read_record(document: &Document) -> Result<Record> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    let line = document.line;
    let record = GameId::accepting_any_name(|| document.parse())
        .and_then(|record| with_its_script(record).with_context(|| format!("line {line}")));
    record.map(Record::with_usual_spelling).map_err(|error| match document.parse::<Versioned>() {
        Ok(Versioned { format }) if format > FORMAT => {
            anyhow!("line {line}: the record has format {format}, from a newer botyard; this one reads up to {FORMAT}")
        }
        _ => error,
    })
}

/// Gives a record of a scripted game the very script that it was played with.
fn with_its_script(mut record: Record) -> Result<Record> {
    let (name, Some(wanted)) = (record.game.name(), &record.script) else {
        record.game = record.game.name().parse().map_err(|cause: String| anyhow!(cause))?;
        return Ok(record);
    };
    let is_it = |game: &GameId| game.script().is_some_and(|script| script.sha256 == wanted.sha256);
    let given = GameId::scripted_versions(name);
    let found = given.iter().copied().find(is_it).or_else(|| GameId::sample(name).filter(is_it));
    let download =
        wanted.version.map(|version| format!("; `botyard game get {name} --version {version}` downloads it"));
    let (hash, download) = (wanted.sha256.get(..12).unwrap_or_default(), download.unwrap_or_default());
    ensure!(
        found.is_some() || given.is_empty(),
        "the match was played with another script of {name}, whose SHA-256 begins {hash}{download}"
    );
    record.game =
        found.with_context(|| format!("{name} is a scripted game: give its file with --game FILE{download}"))?;
    Ok(record)
}
