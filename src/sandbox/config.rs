//! The sandbox's flags, which a server and the local commands share.

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;

use crate::code::CodeLimits;

#[derive(Clone, clap::Args)]
pub struct SandboxConfig {
    /// The Python that runs bots, with the packages that are installed for it
    #[arg(long, help_heading = "Sandbox", env = "BOTYARD_PYTHON", default_value = "python3", value_name = "PATH")]
    pub python: PathBuf,
    /// The memory that a bot may use in each match
    #[arg(long, help_heading = "Sandbox", env = "BOTYARD_MEMORY_MIB", default_value_t = 256, value_name = "N", value_parser = value_parser!(u32).range(8..=65_536))]
    memory_mib: u32,
    /// The CPU time that a bot may take to load, off the clock
    #[arg(long, help_heading = "Sandbox", env = "BOTYARD_LOAD_SECONDS", default_value_t = 10, value_name = "N", value_parser = value_parser!(u32).range(1..=30))]
    load_seconds: u32,
    /// How much of what a bot prints is kept for each decision
    #[arg(long, help_heading = "Sandbox", env = "BOTYARD_LOG_KIB", default_value_t = 4, value_name = "N", value_parser = value_parser!(u32).range(1..=1_024))]
    log_kib: u32,
    /// The size of a bot's code; a zip may hold five times as much, in 50 files for each MiB
    #[arg(long, help_heading = "Sandbox", env = "BOTYARD_UPLOAD_MIB", default_value_t = CodeLimits::USUAL_UPLOAD_MIB, value_name = "N",
        value_parser = value_parser!(u32).range(1..=CodeLimits::LARGEST_UPLOAD_MIB.into()))]
    upload_mib: u32,
}

impl SandboxConfig {
    /// With room for a few interpreters at their limit, and for the states of a long match.
    pub(super) fn for_a_game_check() -> Self {
        Self { python: PathBuf::new(), memory_mib: 1_024, load_seconds: 1, log_kib: 1, upload_mib: 1 }
    }

    pub fn memory_bytes(&self) -> u64 {
        u64::from(self.memory_mib) << 20
    }

    pub fn load_time(&self) -> Duration {
        Duration::from_secs(self.load_seconds.into())
    }

    pub fn log_bytes(&self) -> usize {
        (self.log_kib as usize) << 10
    }

    pub fn code_limits(&self) -> CodeLimits {
        CodeLimits::of_upload(self.upload_mib)
    }
}
