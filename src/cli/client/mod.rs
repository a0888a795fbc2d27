//! The commands that are clients of a server's API.

pub mod leaderboard;
mod render;
pub mod watch;
