//! The player `engine`: its settings, its levels and its book.

use std::sync::Arc;
use std::time::Duration;

use super::book::{self, Book};
use super::context::{Limits, SearchContext};
use super::handicap::Handicap;
use super::search::best_move;
use super::spare_tables::SpareTables;
use super::tables::SearchTables;
use crate::engine::{Choice, EngineSettings, LoadFile, Strategy};
use crate::game::State;
use crate::game::chess::Chess;

const DEFAULT_LEVEL: usize = 8;
const MAX_DEPTH: i32 = 20;
/// The node limit of a search for which only `depth` was given.
const MAX_NODES: u64 = 20_000_000;
/// Gives a timed search its node limit. No machine is this fast, so the limit is reached only if the stop signal never
/// comes.
const NODES_PER_MS: u64 = 20_000;
/// For this many moves even the top levels add `OPENING_NOISE` centipawns of noise, so that their openings vary without
/// a book.
const NOISY_OPENING_MOVES: u16 = 4;
const OPENING_NOISE: i32 = 12;

#[derive(Clone, Copy)]
struct Level {
    limits: Limits,
    handicap: Handicap,
}

const fn level(depth: i32, nodes: u64, noise: i32, overlook_percent: u64) -> Level {
    Level { limits: Limits { depth, nodes }, handicap: Handicap { noise, overlook_percent, entropy: 0 } }
}

const LEVELS: [Level; 10] = [
    level(1, 200, 220, 18),
    level(2, 400, 150, 11),
    level(3, 700, 100, 6),
    level(4, 1_200, 65, 3),
    level(6, 2_000, 35, 1),
    level(60, 4_000, 15, 0),
    level(60, 10_000, 0, 0),
    level(60, 30_000, 0, 0),
    level(60, 90_000, 0, 0),
    level(60, 270_000, 0, 0),
];

/// Raise it whenever the engine's play changes.
const VERSION: u32 = 1;

pub struct Engine {
    level: Level,
    time: Option<Duration>,
    book: Option<Arc<Book>>,
    /// Tables from earlier searches. Only timed searches reuse them: the others must give the same move for the same
    /// seed, and timed ones cannot anyway.
    spare_tables: SpareTables,
}

impl Engine {
    /// Where several of `level`, `depth` and `time` are given, the first limit that is reached holds.
    pub fn new(settings: &mut EngineSettings, load: LoadFile) -> Result<Self, String> {
        let number = settings.number("level", 1..=LEVELS.len())?;
        let depth = settings.number("depth", 1..=MAX_DEPTH)?;
        let time = settings.number("time", 1..=60_000)?;
        let full_strength = |nodes| Level { limits: Limits::nodes(nodes), handicap: Handicap::NONE };
        let mut level = match (number, time, depth) {
            (Some(number), ..) => LEVELS[number - 1],
            (None, Some(ms), _) => full_strength(ms * NODES_PER_MS),
            (None, None, Some(depth)) => full_strength((400_u64 << (2 * depth)).min(MAX_NODES)),
            (None, None, None) => LEVELS[DEFAULT_LEVEL - 1],
        };
        level.limits.depth = level.limits.depth.min(depth.unwrap_or(i32::MAX));
        let book = match settings.text("book") {
            None => Some(book::DEFAULT.clone()),
            Some(name) if name.eq_ignore_ascii_case("none") => None,
            Some(name) => Some(Arc::new(Book::parse(&load(&name)?).map_err(|cause| format!("{name}: {cause}"))?)),
        };
        Ok(Self { level, time: time.map(Duration::from_millis), book, spare_tables: SpareTables::default() })
    }
}

impl Strategy for Engine {
    fn version(&self) -> u32 {
        VERSION
    }

    fn searches(&self) -> bool {
        true
    }

    fn time(&self) -> Option<Duration> {
        self.time
    }

    fn is_slow(&self) -> bool {
        self.level.limits.nodes >= 30_000
    }

    fn choose(&self, position: &dyn State, choice: &Choice) -> Option<usize> {
        let game = position.downcast::<Chess>()?;
        let (indexes, moves) = super::search::known_moves(game, choice.moves);
        if moves.len() <= 1 {
            return indexes.first().copied();
        }
        if let Some(found) = self.book.as_ref().and_then(|book| book.pick(game.now(), &moves, choice.entropy)) {
            return Some(indexes[found]);
        }
        let Level { limits, handicap } = self.level;
        let opening_noise = if game.now().fullmove_number() <= NOISY_OPENING_MOVES { OPENING_NOISE } else { 0 };
        let handicap = Handicap { noise: handicap.noise.max(opening_noise), entropy: choice.entropy, ..handicap };
        let spare_tables = (self.time.is_some() && handicap.overlook_percent == 0).then_some(&self.spare_tables);
        let expected_nodes = if self.time.is_some() { limits.nodes / 8 } else { limits.nodes };
        let mut tables =
            spare_tables.and_then(SpareTables::take).unwrap_or_else(|| SearchTables::for_nodes(expected_nodes));
        let context = SearchContext { tables: &mut tables, limits, handicap, stop: choice.stop };
        let (found, _) = best_move(context, game, &moves);
        if let Some(spare_tables) = spare_tables {
            spare_tables.keep(tables);
        }
        Some(indexes[found])
    }
}
