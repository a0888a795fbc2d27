//! Reads a script: its exports, its `info`, and how long its matches are.

use std::sync::atomic::AtomicBool;

use sha2::{Digest, Sha256};

use super::calls::{Calls, Export, as_json};
use super::description::{Description, Measured};
use super::error::{Result, ScriptError};
use super::program::Program;
use super::{limits, playout};
use crate::game::Options;

/// This many random matches are measured, or fewer if they pass the limit on steps.
const MEASURED_MATCHES: u64 = 24;
const MEASURED_STEPS: u64 = 5_000_000;

pub struct Script {
    pub description: Description,
    pub sha256: String,
    pub(super) program: Program,
}

impl Script {
    /// The text that is hashed and stored, which is the same whatever system the file was saved on.
    pub fn normalise(source: &str) -> Result<String> {
        if source.len() > limits::SCRIPT_BYTES {
            let most = limits::SCRIPT_BYTES >> 10;
            return Err(ScriptError::of_script(format!(
                "the script has {} bytes, and the limit is {most} KiB",
                source.len()
            )));
        }
        if source.contains('\0') {
            return Err(ScriptError::of_script("the script has a zero byte: it must be a text file"));
        }
        Ok(source.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
    }

    /// Runs the script, to describe it.
    pub fn read(source: &str) -> Result<Self> {
        let program = Program::new(Self::normalise(source)?, false);
        let mut description = program.run_long(|calls| describe(calls, &program.source))?;
        description.measured = measure(&program, &description);
        Ok(Self::of_program(program, description))
    }

    /// For a script that was described before. It runs nothing.
    pub fn described(source: String, description: Description) -> Self {
        Self::of_program(Program::new(source, false), description)
    }

    pub(super) fn of_program(program: Program, description: Description) -> Self {
        Self { description, sha256: hex::encode(Sha256::digest(&program.source)), program }
    }

    pub fn source(&self) -> &str {
        &self.program.source
    }

    pub(super) fn start(&self, options: &Options) -> Result<String> {
        self.program.run(|calls| start(calls, &self.description, options))
    }

    /// For 1 to `plies` plies, the number of sequences of exactly that length. A chance outcome is a ply.
    pub fn perft(&self, options: &Options, plies: usize) -> Result<Vec<u64>> {
        let first = self.start(options)?;
        self.program.run_long(|calls| {
            let mut counts = vec![0; plies];
            playout::perft(calls, &calls.parse(&first)?, self.description.max_turns, &mut counts).map(|()| counts)
        })
    }
}

fn start(calls: &Calls, description: &Description, options: &Options) -> Result<String> {
    let options = calls.parse(&description.all_options(options).to_string())?;
    calls.ask(Export::Start, &[&options], |state| Ok(state.text))
}

fn describe(calls: &Calls, source: &str) -> Result<Description> {
    let error = |name: &str, message: String| {
        let declares =
            |line: &str| line.split(|letter: char| !letter.is_alphanumeric()).take(3).any(|word| word == name);
        let line = source.lines().position(|line| line.starts_with("export") && declares(line));
        let (function, line) = (Some(name.to_owned()), line.map(|index| index as u32 + 1));
        Box::new(ScriptError { function, line, message, ..ScriptError::default() })
    };
    let missing = |name: &str, example: String| error(name, format!("it is not exported; write {example}"));
    let info = calls.exported("info");
    let info = info.ok_or_else(|| missing("info", "export const info = { name, title, rules };".to_owned()))?;
    let info = as_json(calls.stringify(&info)?, limits::STATE_BYTES).and_then(|info| Description::of_info(&info.value));
    let description = info.map_err(|message| error("info", message))?;
    for export in Export::ALL.into_iter().filter(|&export| !calls.has(export)) {
        let (name, parameters) = (export.name(), export.parameters().join(", "));
        let example = format!("export function {name}({parameters}) {{ … }}");
        match export {
            _ if calls.exported(name).is_some() => return Err(error(name, "it must be a function".to_owned())),
            Export::View if description.hidden => {
                return Err(missing(name, format!("{example}, since the game is hidden")));
            }
            Export::View | Export::Heuristic | Export::Draw => {}
            _ => return Err(missing(name, example)),
        }
    }
    Ok(description)
}

/// Matches in which the script fails are left out. Finding those is the check's job.
fn measure(program: &Program, description: &Description) -> Measured {
    let (mut total, mut matches, steps_before) = (Measured::default(), 0, program.steps());
    for seed in 0..MEASURED_MATCHES {
        let play = |calls: &Calls| {
            let first = start(calls, description, &Options::new())?;
            playout::play_out(calls, &first, description.max_turns, seed, &AtomicBool::new(false))
        };
        if let Ok(played) = program.run_long(play) {
            total.has_chance |= played.chance_events > 0;
            total.decisions += played.decisions;
            matches += 1;
        }
        total.steps = program.steps() - steps_before;
        if total.steps > MEASURED_STEPS {
            break;
        }
    }
    let matches = matches.max(1);
    Measured {
        decisions: total.decisions.div_ceil(2 * matches).max(1),
        steps: total.steps / u64::from(matches),
        ..total
    }
}
