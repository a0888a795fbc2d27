//! Follows the games that an administrator adds, and measures their built-in players to give each ladder its landmarks.

use std::sync::Arc;
use std::time::Duration;

use super::low_priority::at_low_priority;
use super::ticker::Ticker;
use crate::engine::Calibration;
use crate::engine::calibrate::trials;
use crate::service::{App, Result, now};
use crate::store::{CalibrationRow, Change};

pub async fn follow(app: Arc<App>) {
    let ticker = Ticker::new(&app, "games", Duration::from_secs(2)).in_every_process();
    let mut ticker = ticker.woken_by(Change::Games, Duration::ZERO);
    while ticker.next().await {
        ticker.report(app.follow_games().await);
    }
}

pub async fn carry_over_bots(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "game versions", Duration::from_secs(5));
    while ticker.next().await {
        ticker.report(app.carry_over_stragglers().await);
    }
}

pub async fn calibrate(app: Arc<App>) {
    let mut ticker = Ticker::new(&app, "calibration", Duration::from_secs(5)).woken_by(Change::Games, Duration::ZERO);
    while ticker.next().await {
        let mut measuring = std::pin::pin!(app.stopping.run_until_cancelled(measure_one_pair(&app)));
        // A pair can take a minute, which is far longer than the lease.
        let outcome = loop {
            match tokio::time::timeout(Duration::from_secs(1), &mut measuring).await {
                Ok(outcome) => break outcome,
                Err(_) => _ = ticker.holds_lease().await,
            }
        };
        ticker.report(outcome.unwrap_or(Ok(())));
    }
}

/// The game with the fewest results goes first, so that a new one soon has its lowest landmarks.
async fn measure_one_pair(app: &App) -> Result<()> {
    let mut rows = app.store.read().await?.calibrations(None).await?;
    rows.sort_by_key(|row| row.calibration.len());
    for CalibrationRow { game, calibration, is_calibrated } in rows.into_iter().filter(|row| !row.game.is_retired()) {
        let (mut trials, mut pairs) = (trials(game), calibration.0);
        let stored = pairs.len();
        // This release may play differently from the one that measured them.
        pairs.retain(|pair| trials.iter().any(|trial| trial.gave(pair)));
        trials.retain(|trial| !pairs.iter().any(|pair| trial.gave(pair)));
        if trials.is_empty() || (is_calibrated && pairs.len() == stored) {
            continue;
        }
        let (trial, mut is_whole) = (trials.remove(0), trials.is_empty());
        let measured = at_low_priority(move || trial.run(Calibration::USUAL_SEED, 1, || {})).await?;
        let mut tx = app.store.write().await?;
        match measured.unwrap_or_else(|| Err("the engine failed".to_owned())) {
            Ok(pair) => pairs.push(pair),
            Err(error) => {
                tx.insert_game_error(game, None, &error, now()).await?;
                is_whole = true;
            }
        }
        tx.save_calibration(game, &pairs, is_whole).await?;
        tx.outdate_ratings([game]).await?;
        return Ok(tx.commit().await?);
    }
    Ok(())
}
