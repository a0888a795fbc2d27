//! The flags of the sandbox for commands that play on this machine.

use std::sync::Arc;

use crate::sandbox::{Sandbox, SandboxConfig};

#[derive(clap::Args)]
pub struct SandboxArgs {
    #[command(flatten)]
    config: SandboxConfig,
    /// Run a bot's code with all your own rights, as on a kernel without Landlock
    #[arg(long, help_heading = "Sandbox")]
    no_sandbox: bool,
}

impl SandboxArgs {
    pub fn sandbox(&self) -> Arc<Sandbox> {
        Sandbox::new(self.config.clone(), Sandbox::usual_slots(), !self.no_sandbox)
    }
}
