//! A person or a polling bot, whose answers arrive later through the API.

use std::time::Duration;

use async_trait::async_trait;

use super::{Answer, Player, Question, Reply};
use crate::platform::PlatformError;
use crate::protocol::{BotRequest, SeatInfo, SeatKind};

pub struct WaitingSeat;

#[async_trait]
impl Player for WaitingSeat {
    fn seat_info(&self) -> SeatInfo {
        SeatInfo { kind: SeatKind::Person, version: None, after: false }
    }

    async fn ask(&self, _question: Question<'_>) -> Result<Reply, PlatformError> {
        Ok(Reply::untimed(Answer::Pending))
    }

    async fn respond(&self, _request: &BotRequest, _limit: Duration) -> Result<Reply, PlatformError> {
        Ok(Reply::untimed(Answer::Pending))
    }
}
