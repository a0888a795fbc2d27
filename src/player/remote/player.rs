//! A bot at a URL as a player, with the waits that a match allows it.

use std::time::Duration;

use async_trait::async_trait;

use super::Remote;
use super::availability::Reach;
use super::exchange::Exchange;
use super::wake::{LONGEST_WAKE, OnRefusal};
use crate::game::GameId;
use crate::platform::PlatformError;
use crate::player::{Answer, Player, Question, Reply};
use crate::protocol::{BotRequest, SeatInfo, SeatKind};

#[async_trait]
impl Player for Remote {
    fn seat_info(&self) -> SeatInfo {
        SeatInfo { kind: SeatKind::Url, version: None, after: self.after }
    }

    /// A bot that is asleep or down is waited for, as far as the match allows.
    async fn ask(&self, question: Question<'_>) -> Result<Reply, PlatformError> {
        let waited = self.wait_until_awake(&question).await?;
        let Exchange { mut reply, reach, connecting } =
            self.exchange(&BotRequest::new(&question.decision, self.after), question.limit).await?;
        reply.waited = waited;
        reply.calls += self.availability.take_uncounted_calls();
        if reach == Reach::Answered {
            return Ok(reply);
        }
        let patience = self.availability.patience(question.wait.after(waited));
        reply.answer = match (reach, reply.answer) {
            (Reach::OurNetworkFailed, Answer::Fault(fault)) if !self.availability.is_unproven() => {
                return Err(PlatformError(fault.detail));
            }
            (Reach::NotReached, Answer::Fault(fault)) if patience > connecting => {
                // The bot did not see this call, so its time is a wait, and stays off the clock.
                reply.latency = reply.latency.map(|latency| latency - connecting);
                reply.waited += connecting;
                Answer::TryLater { retry_after: None, fault }
            }
            (Reach::Deferred, Answer::TryLater { fault, .. }) if patience.is_zero() => Answer::Fault(fault),
            (_, answer) => answer,
        };
        Ok(reply)
    }

    async fn respond(&self, request: &BotRequest, limit: Duration) -> Result<Reply, PlatformError> {
        Ok(self.exchange(request, limit).await?.reply)
    }

    /// Sends `request` until the bot answers or refuses the connection. The reply is the last that came.
    async fn wake(&self, request: &BotRequest, longest: Duration) -> Result<Reply, PlatformError> {
        Ok(self.call_until_answered(request, longest, OnRefusal::GiveUp).await?.reply)
    }

    async fn wait_out_outage(&self, game: GameId, longest: Duration) -> bool {
        if self.availability.is_unproven() || !self.availability.is_down() {
            return false;
        }
        let _ = tokio::time::timeout(longest, self.start_waking(game, LONGEST_WAKE).outcome).await;
        !self.availability.is_down()
    }
}
