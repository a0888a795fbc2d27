//! What every kind of player can do.

use std::any::Any;
use std::time::Duration;

use async_trait::async_trait;
use uuid::Uuid;

use super::{Question, Reply};
use crate::game::GameId;
use crate::platform::PlatformError;
use crate::protocol::{BotRequest, SeatInfo};

#[async_trait]
pub trait Player: Any + Send + Sync {
    /// How the record of a local match describes this player.
    fn seat_info(&self) -> SeatInfo;

    /// Asks for a decision in a match.
    async fn ask(&self, question: Question<'_>) -> Result<Reply, PlatformError>;

    /// Shows the player a turn of its own that has only one move, which is then played for it.
    async fn see_forced_move(&self, _question: Question<'_>) {}

    /// Answers a request outside any match, as checks, probes, "send again", `host` and `connect` need.
    async fn respond(&self, request: &BotRequest, limit: Duration) -> Result<Reply, PlatformError>;

    /// As `respond`, for a first request, which may have to start the player.
    async fn wake(&self, request: &BotRequest, longest: Duration) -> Result<Reply, PlatformError> {
        self.respond(request, longest).await
    }

    /// Whether the player starts off the clock anyway, so that a first request needs no more time than another.
    fn loads_off_the_clock(&self) -> bool {
        false
    }

    /// Frees what the player holds for a match that is over, or that will be waiting for a while.
    fn end_match(&self, _match_id: Uuid) {}

    /// If the player has answered before and is down now, waits up to `longest` for it. Says whether it came back.
    async fn wait_out_outage(&self, _game: GameId, _longest: Duration) -> bool {
        false
    }

    /// Finds the mistakes in a player's settings that its text alone does not show.
    async fn check_settings(&self) -> Result<(), String> {
        Ok(())
    }
}

impl dyn Player {
    /// The player's own type, for what only one kind of player has.
    pub fn downcast<T: Player>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }
}
