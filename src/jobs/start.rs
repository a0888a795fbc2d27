//! Which jobs each kind of process runs.

use std::sync::Arc;

use tokio::task::JoinSet;

use super::{analysis, games, ladder, limits, luck, practice, ratings, retention, schedule, upkeep};
use crate::service::App;

/// What every process that plays or serves does.
pub fn start_common(app: &Arc<App>, tasks: &mut JoinSet<()>, with_analysis: bool) {
    if with_analysis {
        tasks.spawn(luck::judge_ladder_matches(app.clone()));
        tasks.spawn(luck::judge_other_matches(app.clone()));
    }
    tasks.spawn(games::follow(app.clone()));
    tasks.spawn(schedule::run(app.clone()));
    tasks.spawn(upkeep::advance_tournaments_and_contests(app.clone()));
    tasks.spawn(upkeep::remove_dead_workers(app.clone()));
    tasks.spawn(upkeep::maintain_process(app.clone()));
    tasks.spawn(upkeep::maintain_uploads(app.clone()));
    tasks.spawn(limits::follow_settings(app.clone()));
    if app.store.is_shared() {
        tasks.spawn(limits::lease_lanes(app.clone()));
        tasks.spawn(upkeep::tally_results(app.clone()));
    }
}

/// What only a server does.
pub fn start_serving(app: &Arc<App>, tasks: &mut JoinSet<()>, with_ladder: bool, with_analysis: bool) {
    if with_analysis {
        tasks.spawn(analysis::run(app.clone()));
    }
    if with_ladder {
        tasks.spawn(games::calibrate(app.clone()));
    }
    tasks.spawn(games::carry_over_bots(app.clone()));
    tasks.spawn(ratings::run(app.clone()));
    tasks.spawn(ladder::run(app.clone(), with_ladder));
    tasks.spawn(practice::run(app.clone()));
    tasks.spawn(upkeep::beat(app.clone()));
    tasks.spawn(upkeep::keep_waiting_clocks(app.clone()));
    tasks.spawn(upkeep::probe_failing_bots(app.clone()));
    tasks.spawn(upkeep::send_deliveries(app.clone()));
    tasks.spawn(upkeep::finish_deletions(app.clone()));
    tasks.spawn(upkeep::follow_announcement(app.clone()));
    tasks.spawn(retention::run(app.clone(), with_analysis));
}
