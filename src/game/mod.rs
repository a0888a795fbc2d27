//! The rules of every game. A game implements `Rules` and `State`. A built-in one has a line in `catalog`, and a
//! scripted one is added to `installed` while the program runs.
//! There are no players, clocks, storage or I/O here.

mod catalog;
pub mod chess;
mod dice;
pub mod encoding;
mod id;
mod info;
mod installed;
mod moves;
pub mod nardy;
mod notation;
mod openings;
mod outcome;
mod rules;
mod samples;
pub mod script;
mod seeded;
mod setup;
mod stages;
mod state;
mod unknown;

#[cfg(test)]
mod conformance;
#[cfg(test)]
pub mod toy;

pub use dice::{Dice, Seed, index_by_weight};
pub use id::GameId;
pub use info::{GameInfo, OptionInfo, Options, ScriptInfo, ScriptVersion};
pub use moves::{Move, Step, Steps, Uci};
pub use notation::{Notation, OpeningEntry, Ply, ScoreSheet};
pub use openings::{MAX_OPENING_REPORTS, OPENING_EXTENSIONS, Openings};
pub use outcome::{Outcome, Reason, Seat, whole_number};
pub use rules::Rules;
pub use samples::Sample;
pub use seeded::{MOST_CHANCE_IN_A_ROW, SeededPosition};
pub use setup::Setup;
pub use stages::{Onward, Stage};
pub use state::{Board, Perspective, Phase, Position, RulesError, State, board_json};
