//! Watches and limits a child from outside, since nothing that it says of itself can be trusted.

use std::io;
use std::os::fd::OwnedFd;
use std::time::{Duration, Instant};

use rustix::process::{Pid, PidfdFlags, Resource, Rlimit, Signal, pidfd_open, pidfd_send_signal, prlimit};

use super::launcher::Launched;

const MOST_OPEN_FILES: u64 = 64;
const LOOK_EVERY: Duration = Duration::from_millis(100);
const SHORTEST_WAIT: Duration = Duration::from_millis(1);
/// Indexes into `/proc/PID/stat`, counted from the field after the program's name.
const STATE: usize = 0;
const ADDRESS_SPACE: usize = 20;
const EXIT_STATUS: usize = 49;

pub struct Handle {
    pid: Pid,
    /// Signals go through this, so that they can never reach another process.
    pidfd: OwnedFd,
    clock: libc::clockid_t,
    _launched: Launched,
}

pub enum Overrun {
    Cpu,
    Asleep(Duration),
}

impl Handle {
    pub fn new(launched: Launched, pid: Pid) -> io::Result<Self> {
        let mut clock = 0;
        #[allow(unsafe_code, reason = "rustix has no other process's clock")]
        // SAFETY: `clock` outlives the call, which only writes to it.
        let error = unsafe { libc::clock_getcpuclockid(pid.as_raw_pid(), &mut clock) };
        if error != 0 {
            return Err(io::Error::from_raw_os_error(error));
        }
        Ok(Self { pid, pidfd: pidfd_open(pid, PidfdFlags::empty())?, clock, _launched: launched })
    }

    /// Lets the child add this much address space to what its runtime has taken already.
    pub fn set_limits(&self, more_bytes: u64, is_confined: bool) -> io::Result<()> {
        let taken: u64 = self.status(ADDRESS_SPACE).ok_or_else(|| io::Error::other("/proc cannot be read"))?;
        let file_size = is_confined.then_some((Resource::Fsize, 0));
        for (resource, most) in
            [(Resource::As, taken + more_bytes), (Resource::Nofile, MOST_OPEN_FILES)].into_iter().chain(file_size)
        {
            prlimit(Some(self.pid), resource, Rlimit { current: Some(most), maximum: Some(most) })?;
        }
        Ok(())
    }

    /// Since it started. Zero if it has vanished with its launcher.
    pub fn cpu_time(&self) -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        #[allow(unsafe_code, reason = "rustix has no other process's clock")]
        // SAFETY: `time` outlives the call, which only writes to it.
        let _ = unsafe { libc::clock_gettime(self.clock, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    pub fn signal(&self, signal: Signal) {
        let _ = pidfd_send_signal(&self.pidfd, signal);
    }

    /// As `wait` would give it, and 0 while the child runs. `None` if it has vanished with its launcher.
    pub fn exit_status(&self) -> Option<i32> {
        self.status(EXIT_STATUS)
    }

    fn status<T: std::str::FromStr>(&self, field: usize) -> Option<T> {
        let line = std::fs::read_to_string(format!("/proc/{}/stat", self.pid.as_raw_pid())).ok()?;
        line.rsplit_once(')')?.1.split_whitespace().nth(field)?.parse().ok()
    }

    /// Completes when the child's CPU clock passes `cpu_deadline`, or when it is asleep after `patience`. A child that
    /// is only waiting for a core is never given up on.
    pub async fn overrun(&self, cpu_now: Duration, cpu_deadline: Duration, patience: Duration) -> Overrun {
        let (started, mut cpu, mut was_asleep) = (Instant::now(), cpu_now, false);
        while cpu <= cpu_deadline {
            // It has one thread, so its clock runs no faster than ours.
            tokio::time::sleep((cpu_deadline - cpu).clamp(SHORTEST_WAIT, LOOK_EVERY)).await;
            // It must be seen twice. After a stall of our own, it may be asleep only because it has answered.
            let is_asleep = started.elapsed() > patience && self.status(STATE) == Some('S');
            if is_asleep && was_asleep {
                return Overrun::Asleep(patience);
            }
            (cpu, was_asleep) = (self.cpu_time(), is_asleep);
        }
        Overrun::Cpu
    }
}
