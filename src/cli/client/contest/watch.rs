//! `botyard contest watch`

use std::time::Instant;

use super::views;
use crate::cli::Outcome;
use crate::cli::client::render::{one_line, print_notice};
use crate::cli::client::watch::{LONGEST_OUTAGE, poll_interval};
use crate::cli::client::{ServerArgs, tournament, watch};
use crate::client::Error;
use crate::service::contests::ContestView;
use crate::store::ContestStatus;

pub async fn until_ended(server: &ServerArgs, id: &str) -> Outcome {
    let client = server.client()?;
    let fetch = async || client.get(&["contests", id]).send().await;
    let (mut reply, started, mut last_seen) = (fetch().await?, Instant::now(), Instant::now());
    let mut last_said = None;
    let contest = loop {
        let contest: ContestView = reply.read()?;
        if contest.summary.ended_at.is_some() {
            break contest;
        }
        let summary = contest.summary;
        let waiting_for = if summary.takes_entries() {
            Some(format!("entries close at {}", summary.closes_at))
        } else {
            summary.note
        };
        if let Some(text) = waiting_for.as_ref().filter(|_| waiting_for != last_said) {
            print_notice(&format!("Waiting: {}.", one_line(text)));
        }
        last_said = waiting_for;
        for tournament in summary.tournament.iter().chain(&contest.benchmark_tournaments) {
            watch::until_ended(&client, &tournament.to_string()).await?;
        }
        tokio::time::sleep(poll_interval(started)).await;
        match fetch().await {
            Err(Error::Unavailable { .. }) if summary.tournament.is_some() || last_seen.elapsed() < LONGEST_OUTAGE => {}
            fetched => (reply, last_seen) = (fetched?, Instant::now()),
        }
    };
    match contest.summary.tournament {
        Some(id) if !server.json => tournament::show(server, &client, &id.to_string()).await?,
        _ => server.print_message(reply, &views::heading(&contest, client.server()))?,
    }
    Ok(contest.summary.status == ContestStatus::Finished)
}
