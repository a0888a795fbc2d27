//! Each contest's practice ladder. It plays until the deadline, or with `top` until the finalists can be chosen.

mod field;
mod matches;
mod qualifying;
mod ratings;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use field::Field;
use qualifying::Progress;
use ratings::Fit;

use super::ticker::Ticker;
use crate::service::{App, Result, now};
use crate::store::{Change, Contest, ContestId};

pub async fn run(app: Arc<App>) {
    let mut ticker =
        Ticker::new(&app, "practice", Duration::from_secs(2)).woken_by(Change::Practice, Duration::from_millis(30));
    let mut fits = HashMap::new();
    while ticker.next().await {
        ticker.report(tend_all(&app, &mut fits).await);
    }
}

async fn tend_all(app: &App, fits: &mut HashMap<ContestId, Fit>) -> Result<()> {
    let mut contests = app.store.read().await?.contests_in_practice().await?;
    fits.retain(|id, _| contests.iter().any(|contest| contest.id == *id));
    // The contests share the workers' backlog, so none may always go first.
    fastrand::shuffle(&mut contests);
    let mut outcome = Ok(());
    for contest in contests {
        let fit = fits.entry(contest.id).or_default();
        outcome = outcome.and(tend(app, contest, fit).await);
    }
    outcome
}

async fn tend(app: &App, contest: Contest, fit: &mut Fit) -> Result<()> {
    let contest = app.follow_game_version(contest).await?;
    let field = Field::read(app, &contest).await?;
    if contest.is_qualifying() {
        let waiting_for = match qualifying::progress(&contest, &field, app.started_at) {
            Progress::Done => {
                fit.refresh(app, &field).await?;
                return app.end_qualifying(contest.id, None).await;
            }
            Progress::Playing(note) => Some(note),
        };
        if waiting_for != contest.note {
            app.end_qualifying(contest.id, waiting_for).await?;
        }
    }
    if fit.is_due() {
        fit.refresh(app, &field).await?;
    }
    if contest.is_qualifying() || (contest.takes_entries(now()) && !contest.game.is_retired()) {
        matches::start(app, &contest, &field, fit).await?;
    }
    Ok(())
}
