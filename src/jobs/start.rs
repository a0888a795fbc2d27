//! Which jobs each kind of process runs. They are boxed, so that the code to spawn them is compiled once.

use std::sync::Arc;

use futures_util::FutureExt;
use tokio::task::JoinSet;

use super::{analysis, games, ladder, limits, luck, practice, ratings, retention, schedule, upkeep};
use crate::service::App;

/// What every process that plays or serves does.
pub fn start_common(app: &Arc<App>, tasks: &mut JoinSet<()>, with_analysis: bool) {
    if with_analysis {
        tasks.spawn(luck::judge_ladder_matches(app.clone()).boxed());
        tasks.spawn(luck::judge_other_matches(app.clone()).boxed());
    }
    tasks.spawn(games::follow(app.clone()).boxed());
    tasks.spawn(schedule::run(app.clone()).boxed());
    tasks.spawn(upkeep::advance_tournaments_and_contests(app.clone()).boxed());
    tasks.spawn(upkeep::remove_dead_workers(app.clone()).boxed());
    tasks.spawn(upkeep::maintain_process(app.clone()).boxed());
    tasks.spawn(upkeep::maintain_uploads(app.clone()).boxed());
    tasks.spawn(limits::follow_settings(app.clone()).boxed());
    if app.store.is_shared() {
        tasks.spawn(limits::lease_lanes(app.clone()).boxed());
        tasks.spawn(upkeep::tally_results(app.clone()).boxed());
    }
}

/// What only a server does.
pub fn start_serving(app: &Arc<App>, tasks: &mut JoinSet<()>, with_ladder: bool, with_analysis: bool) {
    if with_analysis {
        tasks.spawn(analysis::run(app.clone()).boxed());
    }
    if with_ladder {
        tasks.spawn(games::calibrate(app.clone()).boxed());
    }
    tasks.spawn(games::carry_over_bots(app.clone()).boxed());
    tasks.spawn(ratings::run(app.clone()).boxed());
    tasks.spawn(ladder::run(app.clone(), with_ladder).boxed());
    tasks.spawn(practice::run(app.clone()).boxed());
    tasks.spawn(upkeep::beat(app.clone()).boxed());
    tasks.spawn(upkeep::keep_waiting_clocks(app.clone()).boxed());
    tasks.spawn(upkeep::probe_failing_bots(app.clone()).boxed());
    tasks.spawn(upkeep::send_deliveries(app.clone()).boxed());
    tasks.spawn(upkeep::finish_deletions(app.clone()).boxed());
    tasks.spawn(upkeep::follow_announcement(app.clone()).boxed());
    tasks.spawn(retention::run(app.clone(), with_analysis).boxed());
}
