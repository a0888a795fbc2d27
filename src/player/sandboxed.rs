//! Uploaded code, or a path on the command line, as a player. Its clock counts its own CPU time.

use std::time::Duration;

use async_trait::async_trait;
use uuid::Uuid;

use super::{Player, Question, Reply};
use crate::platform::PlatformError;
use crate::protocol::{BotRequest, SeatInfo, SeatKind};
use crate::sandbox::{Decided, SandboxedBot};

pub struct SandboxedPlayer {
    pub bot: SandboxedBot,
    pub after: bool,
}

#[async_trait]
impl Player for SandboxedPlayer {
    fn seat_info(&self) -> SeatInfo {
        SeatInfo { kind: SeatKind::Code, version: None, after: self.after }
    }

    async fn ask(&self, question: Question<'_>) -> Result<Reply, PlatformError> {
        let request = BotRequest { seed: question.entropy, ..BotRequest::new(&question.decision, self.after) };
        self.bot.decide(&request, question.limit, true).await.map(reply)
    }

    async fn respond(&self, request: &BotRequest, limit: Duration) -> Result<Reply, PlatformError> {
        self.bot.decide(request, limit, false).await.map(reply)
    }

    fn loads_off_the_clock(&self) -> bool {
        true
    }

    fn end_match(&self, match_id: Uuid) {
        self.bot.end_match(match_id);
    }

    async fn check_settings(&self) -> Result<(), String> {
        self.bot.prepare().await
    }
}

fn reply(Decided { outcome, cpu, log }: Decided) -> Reply {
    Reply { log, ..Reply::timed(outcome.into(), cpu, 1) }
}
