//! Stands in for a player that cannot be run here, by repeating what it did in a recorded match.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;

use super::{Answer, Player, Question, Reply};
use crate::platform::PlatformError;
use crate::protocol::{BotRequest, Pick, SeatInfo, Turn};

pub struct RecordedPlayer {
    pub seat_info: SeatInfo,
    /// Those of both seats.
    pub turns: Vec<Turn>,
    /// Raised once the match has taken another course. `substitute` plays from then on.
    pub has_diverged: Arc<AtomicBool>,
    pub substitute: Box<dyn Player>,
}

#[async_trait]
impl Player for RecordedPlayer {
    fn seat_info(&self) -> SeatInfo {
        self.seat_info
    }

    async fn ask(&self, question: Question<'_>) -> Result<Reply, PlatformError> {
        let recorded =
            self.turns.get(question.decision.turn as usize).filter(|_| !self.has_diverged.load(Ordering::Relaxed));
        let answer = recorded.and_then(|turn| match turn.fault {
            Some(kind) => Some(Answer::Fault(kind.because("as in the record"))),
            None => {
                let index = question.decision.moves.iter().position(|legal| Some(legal) == turn.chosen.as_ref())?;
                Some(Answer::Pick(Pick { index, note: None }))
            }
        });
        match answer {
            Some(answer) => Ok(Reply::untimed(answer)),
            None => self.substitute.ask(question).await,
        }
    }

    async fn respond(&self, request: &BotRequest, limit: Duration) -> Result<Reply, PlatformError> {
        self.substitute.respond(request, limit).await
    }
}
