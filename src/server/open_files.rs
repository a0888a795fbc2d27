//! Shares out the files that the process may have open, so that no load leaves the database without one.

use rustix::process::{Resource, getrlimit};

const MOST_CONNECTIONS: usize = 10_000;
/// For the log, the runtime, name lookups, checks and probes, and connections that are being refused.
const RESERVED: usize = 160;
/// Of those, the connections that are being refused.
pub const REFUSED_AT_ONCE: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OpenFiles {
    /// From clients.
    pub connections: usize,
    /// Each has at most one call in flight.
    pub matches: usize,
    /// To bots, kept alive between calls.
    pub idle_connections: usize,
}

impl OpenFiles {
    /// A worker serves only its metrics, so it needs few connections.
    pub fn wanted(is_server: bool, matches: usize) -> Self {
        Self {
            connections: if is_server { MOST_CONNECTIONS } else { 100 },
            matches,
            idle_connections: matches.max(256) / 2,
        }
    }

    /// `set_aside` is for the database and the sandbox. Warns if the limit allows less than half of what was wanted.
    pub fn fitted_to_this_process(self, set_aside: usize) -> Self {
        let limit = getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize);
        let fitted = self.fitted_to(limit.saturating_sub(RESERVED + set_aside));
        if fitted.total() < self.total() / 2 {
            tracing::warn!(
                "the limit of {limit} open files allows {} matches and {} connections at once; raise it to {} with ulimit -n",
                fitted.matches,
                fitted.connections,
                self.total() + RESERVED + set_aside
            );
        }
        fitted
    }

    fn total(self) -> usize {
        self.connections + self.matches + self.idle_connections
    }

    /// Everything shrinks by the same factor, but not below a few.
    fn fitted_to(self, files: usize) -> Self {
        let share = |wanted: usize| (wanted * files.min(self.total()) / self.total()).max(wanted.min(16));
        Self {
            connections: share(self.connections),
            matches: share(self.matches),
            idle_connections: share(self.idle_connections),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shares_fit_the_limit_and_a_high_limit_changes_nothing() {
        let wanted = OpenFiles::wanted(true, 8_192);
        assert_eq!(wanted.fitted_to(usize::MAX), wanted);
        for files in [200, 838, 4_000] {
            assert!((files - 3..=files).contains(&wanted.fitted_to(files).total()));
        }
        assert_eq!(OpenFiles::wanted(true, 4).fitted_to(838).matches, 4);
    }
}
