//! What a script may use. `docs/games.md` states the same numbers.

pub const SCRIPT_BYTES: usize = 256 << 10;
/// Of a state, a board or a picture, as JSON.
pub const STATE_BYTES: usize = 64 << 10;
/// Of a move or a chance outcome, as JSON.
pub const MOVE_BYTES: usize = 1 << 10;
/// Moves in one list, or outcomes of one chance event.
pub const MOVES: usize = 10_000;
/// Of such a list, as JSON.
pub const LIST_BYTES: usize = 1 << 20;
/// Of a request's `after`, taken as the board's size times the number of moves.
pub const AFTER_BYTES: usize = 16 << 20;
/// Lists and objects inside each other.
pub const NESTING: usize = 32;
/// In one call. A step is a function call or one pass through a loop.
pub const STEPS: u64 = 10_000_000;
pub const MEMORY_BYTES: usize = 64 << 20;
/// Well below the 2 MiB of the smallest thread that runs scripts.
pub const STACK_BYTES: usize = 768 << 10;
