//! Counts the CPU time that bots use, for their owners' budgets.

use std::time::Duration;

use parking_lot::Mutex;

/// The CPU time, loading included, and the decisions since it was last taken.
#[derive(Default)]
pub struct CpuMeter(Mutex<(Duration, u64)>);

impl CpuMeter {
    pub fn add(&self, cpu: Duration, decisions: u64) {
        let mut counted = self.0.lock();
        *counted = (counted.0 + cpu, counted.1 + decisions);
    }

    pub fn take(&self) -> (Duration, u64) {
        std::mem::take(&mut self.0.lock())
    }
}
