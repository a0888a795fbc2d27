//! Plays seeded random matches of a script, testing every call against the contract.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::calls::Export;
use super::description::Description;
use super::error::{Result, ScriptError};
use super::load::Script;
use super::playout::endless_chance;
use super::program::Program;
use super::shapes::{Status, TURN_LIMIT};
use super::state::ScriptState;
use crate::game::{MOST_CHANCE_IN_A_ROW, Options, Outcome, Perspective, Seat, State, index_by_weight};

/// Unless the caller gives a number, matches are played until they have taken about as long as this many steps.
const USUAL_WORK: u64 = 25_000_000;
/// What a ply costs beside the script's own steps, and beside one step for each byte of its state.
const WORK_PER_PLY: u64 = 600;
const USUAL_MATCHES: std::ops::RangeInclusive<u32> = 4..=1_000;
/// `draw` is tested in one of this many matches.
const DRAW_EVERY: u32 = 4;
/// The findings must fit in one reply from the sandbox.
const MOST_PICTURE_BYTES: usize = 48 << 10;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Plan {
    pub matches: Option<u32>,
    pub seed: u64,
}

/// What random play is like, at the default options.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Findings {
    pub name: String,
    pub matches: u32,
    /// Turns in a match.
    pub length: Spread,
    /// Legal moves on a turn.
    pub branching: Spread,
    /// By seat.
    pub wins: [u32; 2],
    pub draws: u32,
    /// Seat 0's share of the wins, a draw counting half.
    pub first_seat_score: f64,
    /// Those of `view`, `heuristic` and `draw` that it has.
    pub exports: Vec<String>,
    /// A position from the middle of a match, as the site would draw it; `null` if that is very large.
    pub picture: Value,
    /// What is allowed, but probably not meant.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Spread {
    pub min: u32,
    pub mean: f64,
    pub max: u32,
    #[serde(skip)]
    count: u64,
}

impl Spread {
    fn add(&mut self, value: u32) {
        self.min = if self.count == 0 { value } else { self.min.min(value) };
        self.max = self.max.max(value);
        self.count += 1;
        self.mean += (f64::from(value) - self.mean) / self.count as f64;
    }
}

pub fn check(source: &str, plan: Plan) -> Result<Findings> {
    let read = Script::read(source)?;
    let careful =
        || Arc::new(Script::of_program(Program::new(read.source().to_owned(), true), read.description.clone()));
    let mut checker = Checker { script: careful(), random: Rng::with_seed(plan.seed), work: 0 };
    let (mut findings, mut endings, mut last_match) =
        (Findings { name: read.description.name.clone(), ..Findings::default() }, Vec::new(), Vec::new());
    while !checker.has_played_enough(findings.matches, plan) {
        let (states, outcome) = checker.play(&Options::new(), findings.matches % DRAW_EVERY == 0)?;
        findings.add(&states, &outcome);
        endings.push(outcome);
        last_match = states;
    }
    for option in &read.description.options {
        for value in &option.values[1..] {
            checker.play(&Options::from([(option.name.clone(), value.clone())]), true)?;
        }
    }
    repeat_in(&careful(), &last_match)?;
    if findings.branching.max < 2 {
        return Err(ScriptError::of_script("no seat ever has a choice between two moves"));
    }
    findings.warnings = warnings(&read.description, &endings);
    if !read.description.hidden && last_match.iter().any(|(state, _)| seems_to_hide(state)) {
        let warning =
            "view shows each seat something else, but without `hidden: true` everyone sees all moves and chance";
        findings.warnings.push(warning.to_owned());
    }
    let optional = [Export::View, Export::Heuristic, Export::Draw].into_iter();
    findings.exports = read.program.run(|calls| {
        Ok(optional.clone().filter(|&export| calls.has(export)).map(|export| export.name().to_owned()).collect())
    })?;
    let middle =
        last_match.iter().skip(last_match.len() / 2).map(|(state, _)| state).find(|state| mover(state).is_some());
    let picture = middle.map(|state| state.picture(Perspective::Person(Seat::FIRST)));
    findings.picture = picture.filter(|picture| picture.to_string().len() <= MOST_PICTURE_BYTES).unwrap_or_default();
    Ok(findings)
}

/// A state, and the index of the move or chance outcome that followed it.
type Ply = (ScriptState, usize);

struct Checker {
    script: Arc<Script>,
    random: Rng,
    work: u64,
}

impl Checker {
    fn has_played_enough(&self, matches: u32, plan: Plan) -> bool {
        let has_worked_enough =
            matches >= *USUAL_MATCHES.start() && self.work + self.script.program.steps() > USUAL_WORK;
        plan.matches.map_or(has_worked_enough || matches >= *USUAL_MATCHES.end(), |wanted| matches >= wanted)
    }

    fn play(&mut self, options: &Options, with_pictures: bool) -> Result<(Vec<Ply>, Outcome)> {
        let (mut state, mut plies, mut chance_in_a_row) = (ScriptState::start(&self.script, options)?, Vec::new(), 0);
        loop {
            self.work += WORK_PER_PLY + state.state()?.len() as u64;
            let index = match &state.now().status {
                Status::Over(outcome) => return look_at(&state, with_pictures).map(|()| (plies, outcome.clone())),
                Status::Chance(_) if chance_in_a_row == MOST_CHANCE_IN_A_ROW => {
                    return self.script.program.run(|calls| Err(endless_chance(calls, &calls.parse(state.state()?)?)));
                }
                Status::Chance(outcomes) => {
                    chance_in_a_row += 1;
                    // `after` shows the mover this state.
                    if let Some((before, _)) = plies.last().filter(|_| !self.script.description.hidden) {
                        state.view(mover(before))?;
                    }
                    index_by_weight(self.random.f64(), outcomes.iter().map(|(_, weight)| *weight))
                }
                Status::Mover(seat) => {
                    chance_in_a_row = 0;
                    look_at(&state, with_pictures)?;
                    if with_pictures {
                        state.draw(Some(*seat), true)?;
                    }
                    let count = state.now().moves.len();
                    if count > 1 {
                        state.heuristic()?;
                    }
                    self.random.u32(..count as u32) as usize
                }
            };
            let next = state.after_index(index)?;
            plies.push((std::mem::replace(&mut state, next), index));
        }
    }
}

fn mover(state: &ScriptState) -> Option<Seat> {
    if let Status::Mover(seat) = state.now().status { Some(seat) } else { None }
}

/// A view that only turns the board round still has all the same numbers and words in it, apart from the seat.
fn seems_to_hide(state: &ScriptState) -> bool {
    let words = |seat| {
        let view = state.view(Some(seat)).unwrap_or_default();
        let words = view.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !["", "0", "1"].contains(word));
        words.map(str::to_owned).collect::<BTreeSet<_>>()
    };
    words(Seat::FIRST) != words(Seat::SECOND)
}

fn look_at(state: &ScriptState, with_pictures: bool) -> Result<()> {
    [None, Some(Seat::FIRST), Some(Seat::SECOND)]
        .into_iter()
        .try_for_each(|seat| if with_pictures { state.draw(seat, false).map(drop) } else { state.view(seat).map(drop) })
}

/// Plays a match again backwards in a new interpreter, which shows up what a script remembers outside its state.
fn repeat_in(script: &Arc<Script>, plies: &[Ply]) -> Result<()> {
    let differs = |export: Export, state: &ScriptState| -> Result<()> {
        let message = "it is not repeatable: its result depends on earlier calls; keep everything in the state";
        script.program.run(|calls| Err(calls.wrong(export, &[&calls.parse(state.state()?)?], message.to_owned())))
    };
    for (state, _) in plies.iter().rev() {
        let again = ScriptState::at(script, state.state()?)?;
        if again.now().status != state.now().status {
            return differs(Export::Status, state);
        }
        if again.now().moves != state.now().moves {
            return differs(Export::Moves, state);
        }
        if again.now() != state.now() {
            return differs(Export::View, state);
        }
    }
    for pair in plies.windows(2).rev() {
        let [(state, index), (next, _)] = pair else { continue };
        if ScriptState::at(script, state.state()?)?.after_index(*index)?.state()? != next.state()? {
            return differs(Export::Play, state);
        }
    }
    match plies.first() {
        Some((first, _)) if script.start(&Options::new())? != first.state()? => differs(Export::Start, first),
        _ => Ok(()),
    }
}

impl Findings {
    fn add(&mut self, plies: &[Ply], outcome: &Outcome) {
        let turns: Vec<_> = plies.iter().map(|(state, _)| state.now().moves.len()).filter(|&moves| moves > 0).collect();
        turns.iter().for_each(|&moves| self.branching.add(moves as u32));
        self.length.add(turns.len() as u32);
        self.matches += 1;
        *outcome.winner.map_or(&mut self.draws, |winner| &mut self.wins[winner.index()]) += 1;
        self.first_seat_score = (f64::from(self.wins[0]) + f64::from(self.draws) / 2.0) / f64::from(self.matches);
    }
}

fn warnings(description: &Description, endings: &[Outcome]) -> Vec<String> {
    let Description { max_turns, top_points, .. } = *description;
    let count = |is_one: &dyn Fn(&Outcome) -> bool| endings.iter().filter(|outcome| is_one(outcome)).count();
    let (cut_short, all) = (count(&|outcome| outcome.reason == TURN_LIMIT), endings.len());
    let most_points = endings.iter().flat_map(|outcome| outcome.points).fold(0.0, f64::max);
    let never_wins =
        Seat::BOTH.into_iter().find(|&seat| all >= 50 && count(&|outcome| outcome.winner == Some(seat)) == 0);
    [
        (cut_short > 0).then(|| format!("{cut_short} of {all} matches were drawn at max_turns, {max_turns}")),
        (most_points > top_points.into())
            .then(|| format!("a match gave {most_points} points, but a forfeit costs only top_points, {top_points}")),
        never_wins.map(|seat| format!("seat {} never won", seat.index())),
    ]
    .into_iter()
    .flatten()
    .collect()
}
