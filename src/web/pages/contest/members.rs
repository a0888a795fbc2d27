//! `/contests/{id}/members`: the roster, each member's entry, and the grades.

use maud::{Markup, Render, html};

use super::frame::{self, api};
use super::organiser::{faults, person};
use super::tables::benchmark_score;
use crate::api::PREFIX;
use crate::api::extract::Path;
use crate::service::contests::{ContestSummary, ContestView, EntryView, MemberFilter, MemberView, Outcome, Show};
use crate::store::{ContestStatus, FinalResult, Timing};
use crate::web::Visit;
use crate::web::layout::PageResult;
use crate::web::parts::form::field;
use crate::web::parts::{Table, empty, link, pager, status, text};

const TABS: [(Show, &str); 5] = [
    (Show::All, "All"),
    (Show::NotEntered, "Not entered"),
    (Show::Failing, "Failing"),
    (Show::Late, "Late"),
    (Show::Identical, "Identical code"),
];

pub async fn page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let (user, filter) = (visit.user()?, visit.query::<MemberFilter>()?);
    let members = visit.app.members(user, &id, &filter, &visit.paging()?, &visit.origin).await?;
    let contest = visit.app.contest(Some(user), &id, None).await?;
    let (summary, shown) = (&contest.summary, filter.sha256.is_none().then(|| filter.show.unwrap_or_default()));
    let route = format!("{PREFIX}/contests/{}", summary.id);
    Ok(visit.page(&format!("Members of {}", summary.name), html! {
        (frame::heading(&visit, &contest))
        @if summary.status != ContestStatus::Cancelled { (import(summary)) }
        div.heading {
            h2 { @if filter.sha256.is_some() { "Members with the same code" } @else { "Members" } }
            div.buttons {
                a href={ (route) "/roster" } { "Links (CSV)" } a href={ (route) "/grades" } { "Grade sheet (CSV)" } a href={ (route) "/code" } { "All the code (zip)" }
            }
        }
        nav.tabs aria-label="Members" {
            @for (show, label) in TABS { a href={ "?show=" (show) } aria-current=[(shown == Some(show)).then_some("page")] { (label) } }
        }
        div id="members" data-live {
            @if members.items.is_empty() { (empty("Nobody.")) } @else { (member_table(&contest, &members.items)) }
            (pager(&visit, members.next.as_deref()))
        }
    }))
}

fn import(contest: &ContestSummary) -> Markup {
    html! {
        details.card open[contest.members == 0] {
            summary { "Import a roster" }
            (api("POST", contest, "/roster").render_with("imported").form(html! {
                p.muted {
                    "A row for each person, with headings for a name, and for an email address or a student id. "
                    "Each person gets an account and a link, which you send them. Importing again adds the new people and keeps the links."
                }
                (field("Roster", "CSV or xlsx, up to 2 MiB.", html! { input type="file" data-is-body required accept=".csv,.tsv,.txt,.xlsx"; }))
                button.primary { "Import" }
            }))
        }
    }
}

fn member_table(contest: &ContestView, members: &[MemberView]) -> Markup {
    let (summary, has_results) = (&contest.summary, contest.summary.status == ContestStatus::Finished);
    fn result(member: &MemberView) -> Option<&FinalResult> {
        member.entry.as_ref()?.result.as_ref()
    }
    let practice = |member: &MemberView| {
        let row = member.entry.as_ref().and_then(|entry| entry.practice.as_ref());
        html! { @if let Some(row) = row { (text::rounded(Some(row.rating))) " " small { (text::pluralised(row.matches, "match", "matches")) } } }
    };
    let table = Table::of(members)
        .column("Member", "", |member| html! { span title=[&member.email] { (person(member)) } })
        .figure("Student id", "student-id", |member| member.student_id.as_deref().unwrap_or_default())
        .column("Entry", "", |member| html! { @match &member.entry { Some(entry) => (entry_cell(summary, entry)), None => span.muted { "none" } } })
        .column("Rank", "right", |member| html! { @if let Some(rank) = result(member).and_then(|result| result.rank) { (rank) } })
        .only_if(has_results)
        .figure("Points", "right", |member| html! { @if let Some(points) = result(member).and_then(|result| result.points) { strong { (text::points(points)) } } })
        .only_if(has_results);
    let with_benchmarks = contest.benchmarks.iter().filter(|_| has_results).fold(table, |table, name| {
        table.figure(name, "right", move |member| {
            let found = result(member).and_then(|result| result.benchmarks.iter().find(|each| each.player == *name));
            found.map(benchmark_score).unwrap_or_default()
        })
    });
    with_benchmarks
        .figure("Practice", "right", practice)
        .detail("Notes", "", |member| html! { div.buttons { (notes(summary, member)) (controls(summary, member)) } })
        .render()
}

fn entry_cell(contest: &ContestSummary, entry: &EntryView) -> Markup {
    html! {
        span.name { (entry.bot) } " v" (entry.version)
        small {
            a href=(link::entry_calls(contest.id, &entry.bot)) { "calls" }
            @if entry.sha256.is_some() { " · " a href={ (PREFIX) "/bots/" (entry.bot) "/code?format=zip&contest=" (contest.id) } { "code" } }
        }
    }
}

fn notes(contest: &ContestSummary, member: &MemberView) -> Markup {
    html! {
        @if !member.claimed { (status(if member.link.is_some() { "link_unused" } else { "link_expired" })) }
        @if let Some(entry) = &member.entry {
            @match Outcome::of(entry.timing, entry.result.as_ref(), contest.status == ContestStatus::Finished) {
                Outcome::NoEntry | Outcome::Entered | Outcome::Played => {},
                other => (status(other)),
            }
            (faults(contest, member))
            @if let (Some(others @ 1..), Some(sha256)) = (entry.identical, &entry.sha256) {
                a.tag.paused href={ "?sha256=" (sha256) } { "same code as " (text::pluralised(others.into(), "other", "others")) }
            }
            @if entry.game_version.is_some() { small.reason { "Written for earlier rules" } }
            @if let Some(cause) = &entry.not_playing_reason { small.reason { (text::note(cause)) } }
        }
    }
}

fn controls(contest: &ContestSummary, member: &MemberView) -> Markup {
    let (path, name) = (format!("/members/{}", member.user), member.full_name.as_ref().unwrap_or(&member.user));
    let is_pinned =
        !contest.takes_entries() && member.entry.as_ref().is_some_and(|entry| entry.timing != Timing::Offered);
    html! {
        @if let Some(link) = &member.link { button.small type="button" data-copy=(link) { "Copy link" } }
        @if !member.claimed {
            (api("POST", contest, &format!("{path}/link")).confirm(format!("Make a new link for {name}? The old one stops working.")).say("The link is replaced.").button("New link", "small"))
        }
        @if !is_pinned { (api("DELETE", contest, &path).confirm(format!("Remove {name}, and any entry of theirs, from the contest?")).button("Remove", "danger small")) }
    }
}
