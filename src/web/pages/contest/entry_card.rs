//! How a member's own entry is doing, and why it fails if it does.

use maud::{Markup, html};

use super::tables::benchmark_score;
use crate::service::bots::Call;
use crate::service::contests::{ContestSummary, EntryView};
use crate::store::Timing;
use crate::web::parts::{link, status, text};

pub fn entry_card(contest: &ContestSummary, entry: &EntryView, failing_call: Option<&Call>) -> Markup {
    let calls = link::entry_calls(contest.id, &entry.bot);
    html! {
        section.card {
            div.heading { h2 { "Your entry" } a href=(calls) { "Call log" } }
            dl {
                dt { "Bot" } dd { (link::past_bot(&entry.bot, entry.placeholder.as_deref(), contest.game)) ", version " (entry.version) @if entry.timing != Timing::OnTime { " " (status("late")) } }
                dt { "Practice" } dd {
                    @match &entry.practice {
                        Some(row) => {
                            (text::ordinal(row.place.unwrap_or(row.rank))) " among the entries, rating " strong { (text::rounded(Some(row.rating))) }
                            span.muted { " (" (text::range(Some(row.low), Some(row.high), text::rounded)) ")" }
                            small { (row.wins) " won, " (row.draws) " drawn, " (row.losses) " lost" }
                        },
                        None => span.muted { @if contest.takes_entries() { "Waiting for its first match" } @else { "No matches" } },
                    }
                }
                @for benchmark in entry.result.iter().flat_map(|result| &result.benchmarks) {
                    dt { "Against " (benchmark.player) } dd { (benchmark_score(benchmark)) }
                }
            }
            @if let Some(change) = entry.change_of_rules().filter(|_| contest.takes_entries()) { p.note { (change) } }
            @if let Some(cause) = &entry.not_playing_reason { p.note { (text::note(cause)) "." } }
            @if let Some(last) = entry.last_fault {
                div.error role="status" {
                    "It failed in " (entry.faulted) " of " (text::pluralised(entry.played.into(), "match", "matches"))
                    @if entry.forfeits > 0 { " and forfeited " (entry.forfeits) } ". The latest: " strong { (last.kind) }
                    @if let Some(fault) = failing_call.and_then(|call| call.fault.as_ref()) {
                        ": " (fault.detail) @if let Some(hint) = &fault.hint { ". " (hint) }
                    }
                }
                @if let Some(body) = failing_call.and_then(|call| call.fault.as_ref()?.body.as_ref()) { pre { (body) } }
                div.buttons {
                    a href={ (calls) "?faults=true" } { "The failing calls" }
                    a href={ "/matches/" (last.match_id) "?turn=" (last.turn) } { "See it on the board" }
                }
            }
        }
    }
}
