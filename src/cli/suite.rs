//! A suite: a file of requests, one a line, each of which may have the `values` of its moves.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::input::Documents;
use super::output;

const MAX_POSITIONS: usize = 100_000;
/// Keys that `positions` adds to a request, which would give the answer away.
const ADDED_KEYS: [&str; 3] = ["player", "index", "result"];

pub struct Case {
    /// The line of the file on which it starts.
    pub line: usize,
    pub request: Map<String, Value>,
    pub values: Option<Value>,
}

pub fn write<'a>(path: &Path, cases: impl Iterator<Item = (&'a RawValue, Option<&'a [f64]>)>) -> Result<()> {
    let mut lines = Vec::new();
    for (request, values) in cases {
        let mut case: Value = serde_json::from_str(request.get())?;
        if let Some(values) = values {
            case["values"] = values.iter().map(|value| (value * 1e4).round() / 1e4).collect();
        }
        lines.push(format!("{case}\n"));
    }
    ensure!(!lines.is_empty(), "there are no such positions, so {} was not written", path.display());
    std::fs::write(path, lines.concat()).with_context(|| format!("cannot write {}", path.display()))?;
    eprintln!("Wrote {} to {}.", output::count(lines.len() as u64, "position", "positions"), path.display());
    Ok(())
}

/// It also reads the `--json` of `analyze` and of `bot calls`.
pub fn read(path: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for document in Documents::open(path)? {
        let document = document?;
        for request in requests_in(&document.parse()?) {
            let mut request = request.as_object().cloned().unwrap_or_default();
            ensure!(
                request.contains_key("board") && request.contains_key("steps"),
                "line {}: this is not a request, which has board and steps. `botyard analyze --suite` makes a suite of \
                 match records",
                document.line
            );
            request.retain(|key, _| !ADDED_KEYS.contains(&key.as_str()));
            cases.push(Case { line: document.line, values: request.remove("values"), request });
        }
        ensure!(cases.len() <= MAX_POSITIONS, "{} has more than {MAX_POSITIONS} positions", path.display());
    }
    ensure!(!cases.is_empty(), "{} holds no positions", path.display());
    Ok(cases)
}

fn requests_in(value: &Value) -> Vec<&Value> {
    let list = value.get("items").or(value.get("worst")).or(value.get("analyses").and(value.get("players")));
    match list.and_then(Value::as_array) {
        Some(list) => list.iter().flat_map(requests_in).collect(),
        None => vec![value.get("request").unwrap_or(value)],
    }
}
