//! Fits a run of local matches to its bots, and tells the user what the run is waiting for.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::Matchup;
use crate::game::GameId;
use crate::player::check::concurrency::{calls_at_once, measure};
use crate::player::remote::{CallLimits, LONGEST_WAKE};
use crate::player::{Answer, Player, Remote};
use crate::protocol::BotRequest;

/// A shorter wait is not worth a message.
const NOTICEABLE: Duration = Duration::from_secs(2);

fn bots(matchup: &Matchup) -> impl Iterator<Item = (&String, &Remote)> {
    matchup.names.iter().zip(&matchup.players).filter_map(|(name, player)| Some((name, player.downcast()?)))
}

/// Holds each bot to as many calls at once as it can take. Calls that wait their turn here are off the clock.
pub async fn fit_concurrency(matchup: &Matchup, game: GameId) -> Result<()> {
    for (name, remote) in bots(matchup) {
        let longest = Duration::from_millis(matchup.settings.wait_ms.into()).clamp(NOTICEABLE, LONGEST_WAKE);
        let request = BotRequest::of_sample(&game.samples()[0], None, remote.after);
        let woken = mention_if_slow(name, remote.wake(&request, longest)).await?;
        remote.availability.add_uncounted_calls(woken.calls);
        // The matches will show what is wrong with a bot that cannot answer.
        if !matches!(woken.answer, Answer::Pick(_)) {
            continue;
        }
        let Some(measured) = measure(remote, game, matchup.settings.move_ms).await? else { continue };
        remote.availability.add_uncounted_calls(measured.trial.calls);
        if measured.at_once < measured.allowed {
            remote.limiter.set_limits(CallLimits { concurrency: Some(measured.at_once), ..remote.limiter.limits() });
            eprintln!(
                "{name} can take {}, so it is given no more. --concurrency overrides that.",
                calls_at_once(measured.at_once)
            );
        }
    }
    Ok(())
}

/// Awaits `work`, and says what for if that takes a while.
async fn mention_if_slow<T>(name: &str, work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    match tokio::time::timeout(NOTICEABLE, &mut work).await {
        Ok(done) => done,
        Err(_) => {
            mention_wait(name);
            work.await
        }
    }
}

fn mention_wait(name: &str) {
    eprintln!("Waiting for {name}, which may be asleep or restarting. --wait-ms sets for how long.");
}

/// Says once for each outage that the matches are waiting. It runs until it is dropped.
pub async fn report_waits(matchup: Arc<Matchup>) {
    let (allowance, mut mentioned) = (Duration::from_millis(matchup.settings.wait_ms.into()), [false; 2]);
    loop {
        tokio::time::sleep(NOTICEABLE / 4).await;
        for ((name, remote), was_awaited) in bots(&matchup).zip(&mut mentioned) {
            let is_awaited = (NOTICEABLE..allowance).contains(&remote.availability.awaited_for());
            if is_awaited && !*was_awaited {
                mention_wait(name);
            }
            *was_awaited = is_awaited;
        }
    }
}
