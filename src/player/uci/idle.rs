//! The engine's processes that are not thinking. A match keeps its own, since what an engine has searched before
//! changes the moves that it finds.

use uuid::Uuid;

use super::Process;

/// Past this many, a new match takes the process of another.
const MOST_KEPT: usize = 256;

pub struct Idle {
    pub process: Process,
    /// The match that it last played in. `None` if it has only been loaded.
    pub last_match: Option<Uuid>,
    /// Whether that match is known to go on.
    pub is_reserved: bool,
}

#[derive(Default)]
pub struct IdleProcesses(Vec<Idle>);

impl IdleProcesses {
    pub fn put(&mut self, idle: Idle) {
        self.0.push(idle);
    }

    pub fn take_for(&mut self, match_id: Uuid) -> Option<Idle> {
        let own = self.0.iter().position(|idle| idle.last_match == Some(match_id));
        let free = || self.0.iter().position(|idle| !idle.is_reserved);
        let place = own.or_else(free).or((self.0.len() >= MOST_KEPT).then_some(0))?;
        Some(self.0.remove(place))
    }

    pub fn release(&mut self, match_id: Uuid) {
        self.0.iter_mut().filter(|idle| idle.last_match == Some(match_id)).for_each(|idle| idle.is_reserved = false);
    }
}
