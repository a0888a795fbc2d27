//! Background work: starting matches, next rounds, the ladders, rating fits, luck, analysis and upkeep.
//!
//! A lease only keeps processes from doing the same job twice. No job's correctness rests on it.

mod analysis;
mod games;
mod keyed_tasks;
mod ladder;
mod limits;
mod low_priority;
mod luck;
mod practice;
mod ratings;
mod retention;
mod runtime_load;
mod schedule;
mod start;
mod ticker;
mod upkeep;

pub use ratings::refit_outdated;
pub use runtime_load::RuntimeLoad;
pub use start::{start_common, start_serving};
