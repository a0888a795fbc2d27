//! A request of the bot protocol that is ready to send.

use bytes::Bytes;
use uuid::Uuid;

use super::{Decision, Previous};
use crate::game::Sample;

/// The body, with what it takes to sign it and to read its reply.
#[derive(Clone)]
pub struct BotRequest {
    pub match_id: Uuid,
    pub turn: u32,
    /// How many moves it offers.
    pub moves: usize,
    pub body: Bytes,
    /// For the random numbers of a bot in the sandbox. It is never sent to any other.
    pub seed: u64,
}

impl BotRequest {
    /// `with_after` adds the board after each move.
    pub fn new(decision: &Decision, with_after: bool) -> Self {
        let body = decision.bot_request(with_after).into();
        Self {
            match_id: decision.match_id,
            turn: decision.turn,
            moves: decision.moves.len(),
            body,
            seed: fastrand::u64(..),
        }
    }

    /// The body on one line, after `prefix`. A request that came from a file or another server may be indented.
    pub fn as_line(&self, prefix: &str) -> Vec<u8> {
        let mut line = Vec::with_capacity(prefix.len() + self.body.len() + 1);
        line.extend(prefix.as_bytes());
        line.extend(self.body.iter().map(|&byte| if matches!(byte, b'\r' | b'\n') { b' ' } else { byte }));
        line.push(b'\n');
        line
    }

    /// The request for a sample position, as the first turn of a match that does not exist.
    pub fn of_sample(sample: &Sample, previous: Option<Previous>, with_after: bool) -> Self {
        let moves = sample.position.moves();
        let mut decision = Decision::outside_a_match(&sample.setup, &sample.position, &moves);
        (decision.match_id, decision.clock.previous) = (Uuid::now_v7(), previous);
        Self::new(&decision, with_after)
    }
}
