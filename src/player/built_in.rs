//! Runs a built-in player: on the spot if it is quick, else on the pool.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use async_trait::async_trait;

use super::restore::respond_by_asking;
use super::{Answer, Player, Question, Reply};
use crate::engine::{BuiltIn, Choice};
use crate::platform::{PlatformError, Pool};
use crate::protocol::{BotRequest, Pick, SeatInfo, SeatKind};

pub struct BuiltInPlayer {
    pub built_in: BuiltIn,
    pub pool: Pool,
    /// Stops any search after this long, whatever its settings.
    pub longest: Option<Duration>,
}

#[async_trait]
impl Player for BuiltInPlayer {
    fn seat_info(&self) -> SeatInfo {
        SeatInfo { kind: SeatKind::BuiltIn, version: Some(self.built_in.version()), after: false }
    }

    async fn ask(&self, question: Question<'_>) -> Result<Reply, PlatformError> {
        Ok(Reply::untimed(Answer::Pick(Pick { index: self.choose(question).await?, note: None })))
    }

    async fn respond(&self, request: &BotRequest, limit: Duration) -> Result<Reply, PlatformError> {
        respond_by_asking(self, request, limit).await
    }
}

impl BuiltInPlayer {
    async fn choose(&self, question: Question<'_>) -> Result<usize, PlatformError> {
        let Question { decision, entropy, .. } = question;
        if !self.built_in.searches() {
            // Two quick players would otherwise keep the thread for a whole match.
            if decision.turn % 16 == 15 {
                tokio::task::yield_now().await;
            }
            let choice = Choice { moves: decision.moves, entropy, stop: &AtomicBool::new(false) };
            return Ok(self.built_in.choose(&**decision.position, &choice));
        }
        let (built_in, position, moves) = (self.built_in.clone(), decision.position.clone(), decision.moves.to_vec());
        let time = built_in.time().into_iter().chain(self.longest).min();
        self.pool.run(time, move |stop| built_in.choose(&*position, &Choice { moves: &moves, entropy, stop })).await
    }
}
