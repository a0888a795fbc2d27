//! `botyard contest watch`

use std::time::Instant;

use super::views;
use crate::cli::Outcome;
use crate::cli::client::render::one_line;
use crate::cli::client::watch::{LONGEST_OUTAGE, poll_interval};
use crate::cli::client::{ServerArgs, tournament, watch};
use crate::client::Error;
use crate::service::contests::ContestView;
use crate::store::ContestStatus;

pub async fn until_ended(server: &ServerArgs, id: &str) -> Outcome {
    let client = server.client()?;
    let fetch = async || client.get(&["contests", id]).send().await;
    let (mut reply, started, mut last_seen) = (fetch().await?, Instant::now(), Instant::now());
    let waiting = indicatif::ProgressBar::new_spinner().with_finish(indicatif::ProgressFinish::AndClear);
    let contest = loop {
        let contest: ContestView = reply.read()?;
        if contest.summary.ended_at.is_some() {
            break contest;
        }
        let summary = contest.summary;
        waiting.set_message(
            summary.note.map_or(format!("{}, with the deadline at {}", summary.status, summary.closes_at), one_line),
        );
        if summary.tournament.is_some() {
            waiting.finish_and_clear();
        }
        for tournament in summary.tournament.iter().chain(&contest.benchmark_tournaments) {
            watch::until_ended(&client, &tournament.to_string()).await?;
        }
        tokio::time::sleep(poll_interval(started)).await;
        match fetch().await {
            Err(Error::Unavailable { .. }) if summary.tournament.is_some() || last_seen.elapsed() < LONGEST_OUTAGE => {}
            fetched => (reply, last_seen) = (fetched?, Instant::now()),
        }
    };
    drop(waiting);
    match contest.summary.tournament {
        Some(id) if !server.json => tournament::show(server, &client, &id.to_string()).await?,
        _ => server.print_message(reply, &views::heading(&contest, client.server()))?,
    }
    Ok(contest.summary.status == ContestStatus::Finished)
}
