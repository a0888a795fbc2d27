//! A match that is suspended until a person or a polling bot answers.

use std::time::Duration;

use crate::game::Seat;
use crate::player::{Answer, BuiltInPlayer, Player, Question, Reply, WaitAllowance, WaitingSeat};
use crate::protocol::{FaultKind, Timestamp};
use crate::referee::{OpenTurn, Referee, Step};
use crate::service::capacity::CONNECTED_MS;
use crate::service::player_lookup::parse_built_in;
use crate::service::results::{MatchEnd, finish_matches};
use crate::service::{App, Error, Result, now, replay_of, unpack};
use crate::store::{CallNote, Change, Match, MatchId, OpenMatch, Progress, QueueRow, Source, Suspension};

/// A polling bot that leaves a decision unfetched this long is unreachable.
pub const UNFETCHED_MS: i64 = 30_000;
/// A fetch that comes sooner is not recorded as a wait.
const PROMPT_FETCH_MS: i64 = 1_000;
/// The duty bot pauses this long before it moves, as a person would.
const DUTY_PAUSE_MS: std::ops::Range<i64> = 400..1_400;

pub fn referee_of(OpenMatch { stored, queued, .. }: &OpenMatch) -> Result<Referee> {
    Ok(Referee::new(replay_of(stored, &unpack(stored, &queued.packed)?)?, stored.seed, OpenTurn::default()))
}

pub fn question_of(referee: &Referee) -> Result<Question<'_>> {
    referee.question().ok_or_else(|| Error::Damaged("a waiting match is over".to_owned()))
}

/// How long a polling bot has to fetch a decision. Late fetches use up its allowance and so shorten
/// this, but never below the time within which any connected bot polls.
pub fn fetch_window_ms(wait: WaitAllowance) -> i64 {
    (wait.left.as_millis() as i64).clamp(CONNECTED_MS, UNFETCHED_MS)
}

/// How long a polling bot has left this decision unfetched, in milliseconds.
pub fn fetch_delay(queued: &QueueRow, wait: WaitAllowance) -> u32 {
    let offered_at = queued.due_at.map_or_else(now, |due_at| due_at.plus_ms(-fetch_window_ms(wait)));
    let delay_ms = now().0 - offered_at.0;
    queued.fetch_delay_ms.unwrap_or(if delay_ms < PROMPT_FETCH_MS { 0 } else { delay_ms as u32 })
}

impl App {
    /// What a match waits for when the person or polling bot in `seat` is to decide.
    pub fn waiting_for(&self, stored: &Match, referee: &Referee, seat: Seat) -> Suspension {
        if let Some(id) = stored.user(seat) {
            return Suspension::ForUser { id, due_at: now().plus_ms(self.policy.abandon_after.as_millis() as i64) };
        }
        let wait = referee.question().map(|question| question.wait).unwrap_or_default();
        Suspension::ForBot { id: stored.bot(seat).unwrap_or_default(), due_at: now().plus_ms(fetch_window_ms(wait)) }
    }

    /// Plays the mover's reply, and then ends the match or hands it on. Says whether that was stored, which it is not
    /// if the match has changed since it was read.
    pub(super) async fn settle(&self, open: &OpenMatch, mut referee: Referee, reply: Reply) -> Result<bool> {
        let OpenMatch { stored, queued, .. } = open;
        let played = match referee.settle(reply)? {
            Step::Played(played) => played,
            Step::Broken(error) => return self.cancel_broken(open, &error).await,
            _ => return Err(Error::Internal("an answer played no turn".to_owned())),
        };
        let mut progress = Progress::from(queued.clone());
        progress.add(&played, &referee);
        let next = self.hand_on(open, &mut referee, &mut progress, played.turn.seat).await?;

        let mut tx;
        if let Some(outcome) = referee.replay().outcome() {
            tx = self.store.write().await?;
            if !tx.lock_unchanged(queued).await? {
                return Ok(false);
            }
            tx.insert_call_notes(CallNote::of(stored, &played).as_slice(), now()).await?;
            let end = MatchEnd { stored: stored.clone(), outcome: Some(outcome), progress: Some(progress) };
            finish_matches(&mut tx, None, vec![end]).await?;
        } else {
            tx = self.store.autocommit().await?;
            if !tx.play_on(queued, &progress, next).await? {
                return Ok(false);
            }
            tx.insert_call_notes(CallNote::of(stored, &played).as_slice(), now()).await?;
        }
        // The bot may now fetch a decision that its concurrency held back.
        queued.waiting_bot.into_iter().for_each(|id| tx.announce(Change::TurnOfBot(id)));
        tx.commit().await?;
        Ok(true)
    }

    /// The player in `seat`, if asking it takes no time: it answers through the API, or is built in and does not search.
    fn instant_player(&self, open: &OpenMatch, seat: Seat) -> Option<Box<dyn Player>> {
        if open.stored.user(seat).or(open.pollers.of(seat)).is_some() {
            return Some(Box::new(WaitingSeat));
        }
        let Source::BuiltIn(settings) = open.built_in_source(seat)? else { return None };
        let built_in = parse_built_in(open.stored.game, &settings).ok().filter(|built_in| !built_in.searches())?;
        Some(Box::new(BuiltInPlayer { built_in, pool: self.searches.clone(), longest: None }))
    }

    /// What the match waits for after `mover`'s turn. Between instant players the turns up to the next decision are
    /// played here, since handing the match to a worker and back would take far longer than they do.
    async fn hand_on(
        &self,
        open: &OpenMatch,
        referee: &mut Referee,
        progress: &mut Progress,
        mover: Seat,
    ) -> Result<Suspension> {
        let stored = &open.stored;
        if stored.header.duty_level.is_none()
            && let [Some(first), Some(second)] = Seat::BOTH.map(|seat| self.instant_player(open, seat))
        {
            loop {
                match referee.step([&*first, &*second]).await? {
                    Step::Played(played) => progress.add(&played, referee),
                    Step::Waiting(seat) => return Ok(self.waiting_for(stored, referee, seat)),
                    // A worker meets a script's failure again, and cancels the match.
                    Step::Finished(_) | Step::Resting { .. } | Step::Broken(_) => break,
                }
            }
        }
        let is_against_duty_bot = stored.header.duty_level.is_some() && stored.user(mover).is_some();
        let pause = if is_against_duty_bot { fastrand::i64(DUTY_PAUSE_MS) } else { 0 };
        Ok(Suspension::Until(now().plus_ms(pause), OpenTurn::default()))
    }

    /// A waiting match that cannot be read would otherwise wait for ever. The workers cancel it.
    pub(super) async fn hand_over_damaged(&self, ids: Vec<MatchId>) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut tx = self.store.autocommit().await?;
        tx.hand_to_workers(ids).await?;
        Ok(tx.commit().await?)
    }
}

pub fn timed_reply(queued: &QueueRow, until: Timestamp, answer: Answer) -> Reply {
    let latency = Duration::from_millis(queued.fetched_at.map_or(0, |fetched| (until.0 - fetched.0).max(0) as u64));
    let waited = Duration::from_millis(queued.fetch_delay_ms.unwrap_or(0).into());
    Reply { waited, ..Reply::timed(answer, latency, 1) }
}

pub fn timeout_reply(queued: &QueueRow) -> Reply {
    let fault = FaultKind::Timeout
        .because("no answer within the move time plus what was left of the bank, counted from the fetch");
    timed_reply(queued, queued.due_at.unwrap_or_else(now), Answer::Fault(fault))
}
