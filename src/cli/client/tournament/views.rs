//! Tournaments as text.

use std::collections::HashMap;

use serde_json::Value;

use crate::cli::client::render::{facts, figure, interval, list, percent, results, text};
use crate::cli::output;

/// A wider crosstable fits no terminal.
const MOST_CROSSED: usize = 32;

fn progress(tournament: &Value) -> String {
    format!("{} of {}", text(&tournament["matches"]["finished"]), text(&tournament["matches"]["total"]))
}

pub fn table(tournaments: &[Value]) -> String {
    let row = |tournament: &Value| {
        let about =
            ["id", "name", "game", "format", "organiser", "status", "entrants"].map(|key| text(&tournament[key]));
        about.into_iter().chain([progress(tournament)]).collect()
    };
    output::table(
        &["Id", "Name", "Game", "Format", "Organiser", "Status", "Bots", "Matches"],
        tournaments.iter().map(row),
    )
}

pub fn shows_meetings(tournament: &Value) -> bool {
    tournament["format"] == "knockout" || list(&tournament["standings"]).len() <= MOST_CROSSED
}

pub fn describe(tournament: &Value) -> String {
    let (standings, meetings) = (list(&tournament["standings"]), list(&tournament["meetings"]));
    let mut parts = vec![heading(tournament)];
    if !standings.is_empty() {
        parts.push(standings_table(standings));
    }
    if !meetings.is_empty() {
        parts.push(if tournament["format"] == "knockout" {
            bracket(meetings)
        } else {
            crosstable(standings, meetings)
        });
    }
    parts.join("\n\n")
}

fn heading(tournament: &Value) -> String {
    let field = |key: &str| text(&tournament[key]);
    let rated = if tournament["rated"] == true { "rated" } else { "unrated" };
    let mut lines = vec![
        ("Tournament", format!("{} ({})", field("name"), field("id"))),
        ("Organiser", field("organiser")),
        (
            "Rules",
            format!(
                "{} {}, {} a pair, by {}, {rated}",
                field("game"),
                field("format"),
                field("matches_per_pair"),
                field("scoring")
            ),
        ),
        ("Status", format!("{}, {} matches played", field("status"), progress(tournament))),
    ];
    let entry = if tournament["status"] == "open" { "Entry closes" } else { "Entry closed" };
    let optional = [("Note", "note"), (entry, "closes_at"), ("Deadline", "deadline")];
    lines.extend(
        optional.into_iter().filter(|(_, key)| !tournament[*key].is_null()).map(|(label, key)| (label, field(key))),
    );
    if let invited @ [_, ..] = list(&tournament["invited"]) {
        lines.push(("Invited", invited.iter().map(text).collect::<Vec<_>>().join(", ")));
    }
    facts(lines)
}

fn adjusted_score(standing: &Value) -> String {
    let score = &standing["adjusted_score"];
    let Some(mean) = score["mean"].as_f64() else { return "-".to_owned() };
    format!("{} ± {}", percent(&mean.clamp(0.0, 1.0).into()), percent(&score["error"]))
}

fn standings_table(standings: &[Value]) -> String {
    type Cell = fn(&Value) -> String;
    let columns: [(&str, Cell); 15] = [
        ("Rank", |row| text(&row["rank"])),
        ("Bot", |row| text(&row["bot"]) + if row["withdrawn"] == true { " (withdrawn)" } else { "" }),
        ("Version", |row| text(&row["version"])),
        ("Owner", |row| text(&row["owner"])),
        ("Points", |row| text(&row["points"])),
        ("W-D-L", results),
        ("Byes", |row| if row["byes"] == 0 { "-".to_owned() } else { text(&row["byes"]) }),
        ("Buchholz", |row| text(&row["buchholz"])),
        ("S-B", |row| text(&row["sonneborn_berger"])),
        ("Elo", |row| figure(&row["elo"], 0)),
        ("95% interval", interval),
        ("Without luck", adjusted_score),
        ("Faults", |row| text(&row["faults"])),
        ("Forfeits", |row| text(&row["forfeits"])),
        ("Walkovers", |row| if row["walkovers"] == 0 { "-".to_owned() } else { text(&row["walkovers"]) }),
    ];
    let filled: Vec<_> = columns.into_iter().filter(|(_, cell)| standings.iter().any(|row| cell(row) != "-")).collect();
    let header: Vec<_> = filled.iter().map(|(title, _)| *title).collect();
    output::table(&header, standings.iter().map(|row| filled.iter().map(|(_, cell)| cell(row)).collect()))
}

/// Each row holds a bot's points against the others, which the columns give by number.
fn crosstable(standings: &[Value], meetings: &[Value]) -> String {
    let mut points = HashMap::new();
    for meeting in meetings.iter().filter(|meeting| meeting["finished"] != 0) {
        for side in [0, 1] {
            let pair = (text(&meeting["bots"][side]), text(&meeting["bots"][1 - side]));
            *points.entry(pair).or_insert(0.0) += meeting["points"][side].as_f64().unwrap_or_default();
        }
    }
    let names: Vec<_> = standings.iter().map(|standing| text(&standing["bot"])).collect();
    let numbers: Vec<_> = (1..=names.len()).map(|number| number.to_string()).collect();
    let row = |(number, name): (&String, &String)| {
        let cell = |other: &String| points.get(&(name.clone(), other.clone())).map_or("-".to_owned(), f64::to_string);
        [number.clone(), name.clone()].into_iter().chain(names.iter().map(cell)).collect()
    };
    let header: Vec<_> = ["", "Points against"].into_iter().chain(numbers.iter().map(String::as_str)).collect();
    output::table(&header, numbers.iter().zip(&names).map(row))
}

fn bracket(meetings: &[Value]) -> String {
    let row = |meeting: &Value| {
        let (score, second) = match &meeting["bots"][1] {
            Value::Null => ("-".to_owned(), "(bye)".to_owned()),
            second => (format!("{} : {}", text(&meeting["points"][0]), text(&meeting["points"][1])), text(second)),
        };
        vec![text(&meeting["round"]), text(&meeting["bots"][0]), score, second, text(&meeting["winner"])]
    };
    output::table(&["Round", "Bot", "Score", "Against", "Goes on"], meetings.iter().map(row))
}
