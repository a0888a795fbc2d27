//! Takes the answers of people and polling bots, and resignations.

use std::time::Duration;

use serde::Serialize;
use utoipa::ToSchema;

use super::waiting::{timed_reply, timeout_reply};
use crate::game::{Move, Reason, Seat};
use crate::player::{Answer, Reply};
use crate::protocol::{By, Fault, FaultKind, Pick, Timestamp, Turn, read_pick};
use crate::referee::{OpenTurn, Referee};
use crate::service::lookup::find_match;
use crate::service::results::{MatchEnd, finish_matches};
use crate::service::stored_match::{conceded, turns_of};
use crate::service::{App, Error, Result, now, replay_of, unpack};
use crate::store::{Match, OpenMatch, Pollers, User};

#[derive(Serialize, ToSchema)]
pub struct Accepted {
    pub turn: u32,
    #[serde(rename = "move")]
    pub chosen: Move,
}

/// An answer as it came in.
struct Submission<'a> {
    user: &'a User,
    turn: u32,
    body: &'a [u8],
    arrived: Timestamp,
}

/// An answer, read against the decision that it is for.
struct Reading {
    referee: Referee,
    is_from_bot: bool,
    pick: std::result::Result<Pick, Fault>,
    chosen: Option<Move>,
}

impl Submission<'_> {
    fn stale(&self, why: &str) -> Error {
        Error::Conflict(format!("turn {} {why}: GET /me/turns gives the decisions that are waiting", self.turn))
    }

    fn owns(&self, stored: &Match, pollers: Pollers, seat: Seat) -> bool {
        stored.user(seat).or(pollers.of(seat)) == Some(self.user.id)
    }

    fn has_a_seat(&self, stored: &Match, pollers: Pollers) -> bool {
        Seat::BOTH.into_iter().any(|seat| self.owns(stored, pollers, seat))
    }

    fn read(&self, stored: &Match, pollers: Pollers, turns: &[Turn]) -> Result<Reading> {
        let replay = replay_of(stored, turns.get(..self.turn as usize).ok_or_else(|| self.stale("has not come yet"))?)?;
        let decision = replay.decision().filter(|(seat, _)| self.owns(stored, pollers, *seat));
        let (seat, decision) = decision.ok_or_else(|| self.stale("is not yours"))?;
        let pick =
            read_pick(self.body, decision.moves.len()).map_err(|fault| Fault::reported_in(self.body).unwrap_or(fault));
        let chosen = pick.as_ref().ok().and_then(|pick| decision.moves.get(pick.index)).cloned();
        let referee = Referee::new(replay, stored.seed, OpenTurn::default());
        Ok(Reading { referee, is_from_bot: stored.user(seat).is_none(), pick, chosen })
    }

    /// The same answer may be sent again, as after a reply that was lost.
    fn repeats(&self, played: &Turn, chosen: Option<Move>) -> Result<Accepted> {
        let repeated = chosen.filter(|chosen| played.chosen.as_ref() == Some(chosen) && played.by == By::Player);
        repeated.map(|chosen| Accepted { turn: self.turn, chosen }).ok_or_else(|| self.stale("was already played"))
    }
}

fn refusal(fault: &Fault) -> Error {
    match fault.kind {
        FaultKind::NotJson => Error::Malformed(fault.detail.clone()),
        _ => Error::Invalid(fault.to_string()),
    }
}

impl App {
    /// Answers a decision with a reply as a bot would give it. The turn is stored before this returns.
    pub async fn answer_turn(&self, user: &User, match_id: &str, turn: u32, body: &[u8]) -> Result<Accepted> {
        let submission = Submission { user, turn, body, arrived: now() };
        // The answer can come a moment before a worker has got to the turn and left it waiting.
        for _ in 0..40 {
            let open = match match_id.trim().parse() {
                Ok(uuid) => self.store.read().await?.open_match(uuid).await?,
                Err(_) => None,
            };
            let Some(open) = open.filter(|open| submission.has_a_seat(&open.stored, open.pollers)) else {
                return self.answer_without_effect(&submission, match_id).await;
            };
            match self.try_answer(&submission, &open).await {
                Ok(Some(accepted)) => return Ok(accepted),
                Ok(None) => tokio::time::sleep(Duration::from_millis(50)).await,
                Err(damage @ Error::Damaged(_)) => {
                    return self.hand_over_damaged(vec![open.stored.id]).await.and(Err(damage));
                }
                Err(error) => return Err(error),
            }
        }
        Err(Error::Conflict(format!("turn {turn} is not waiting for an answer yet: GET /me/turns says when it is")))
    }

    /// For a match that has ended, is not the user's, or does not exist.
    async fn answer_without_effect(&self, submission: &Submission<'_>, match_id: &str) -> Result<Accepted> {
        let mut db = self.store.read().await?;
        let stored = find_match(&mut db, Some(submission.user), match_id).await?;
        let pollers = db.pollers(stored.id).await?;
        if !submission.has_a_seat(&stored, pollers) {
            return Err(Error::Forbidden("neither you nor a polling bot of yours plays in this match".to_owned()));
        }
        let turns = turns_of(&mut db, &stored).await?.unwrap_or_default();
        let Reading { chosen, .. } = submission.read(&stored, pollers, &turns)?;
        let played = turns.get(submission.turn as usize);
        submission
            .repeats(played.ok_or_else(|| submission.stale("will not be played, as the match has ended"))?, chosen)
    }

    /// `None` if the match is not waiting for the answer yet, or has changed since it was read.
    async fn try_answer(&self, submission: &Submission<'_>, open: &OpenMatch) -> Result<Option<Accepted>> {
        let OpenMatch { stored, queued, pollers, oldest_heartbeat, .. } = open;
        let turns = unpack(stored, &queued.packed)?;
        let Reading { referee, is_from_bot, pick, chosen } = submission.read(stored, *pollers, &turns)?;
        if let Some(played) = turns.get(submission.turn as usize) {
            return submission.repeats(played, chosen).map(Some);
        }
        if queued.waiting_user.is_none() && queued.waiting_bot.is_none() {
            return Ok(None);
        }
        // Before anything that depends on the position, which the bot has no right to know yet.
        if queued.waiting_bot.is_some() && queued.fetch_delay_ms.is_none() {
            return Err(submission.stale("has not been fetched, so its clock has not started"));
        }

        let refused = pick.as_ref().err().map(refusal);
        let arrived = self.answered_at(*oldest_heartbeat, submission.arrived);
        let is_late = queued.fetched_at.is_some() && queued.due_at.is_some_and(|due| due < arrived);
        let reply = match pick {
            _ if is_late => timeout_reply(queued),
            pick if is_from_bot => timed_reply(queued, arrived, pick.map_or_else(Answer::Fault, Answer::Pick)),
            Ok(pick) => Reply::untimed(Answer::Pick(Pick { note: None, ..pick })),
            // A person may try again; for a bot a wrong answer is a fault, as it is over HTTP.
            Err(fault) => return Err(refusal(&fault)),
        };
        if !self.settle(open, referee, reply).await? {
            return Ok(None);
        }
        match chosen {
            _ if is_late => Err(submission.stale("timed out")),
            Some(chosen) => Ok(Some(Accepted { turn: submission.turn, chosen })),
            None => Err(refused.unwrap_or_else(|| submission.stale("was refused"))),
        }
    }

    pub async fn resign(&self, user: &User, match_id: &str) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        let stored = find_match(&mut tx, Some(user), match_id).await?;
        let seat = Seat::BOTH.into_iter().find(|&seat| stored.user(seat) == Some(user.id));
        let seat =
            seat.ok_or_else(|| Error::Forbidden("only a person who plays in a match can resign it".to_owned()))?;
        // So that no turn is stored between reading the position and ending the match.
        tx.lock_matches([stored.id]).await?;
        let has_started = tx.queue_rows(vec![stored.id]).await?.iter().any(|queued| queued.admitted);
        let outcome = Some(conceded(&mut tx, &stored, seat, Reason::Resignation).await?).filter(|_| has_started);
        if finish_matches(&mut tx, None, vec![MatchEnd { stored, outcome, progress: None }]).await?.is_empty() {
            return Err(Error::Conflict("the match has already ended".to_owned()));
        }
        Ok(tx.commit().await?)
    }
}
