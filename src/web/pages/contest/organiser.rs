//! What the organiser sees first: who has not entered, whose entry fails, and who waits to be admitted.

use maud::{Markup, html};
use serde_json::json;

use super::frame::api;
use crate::api::PREFIX;
use crate::service::contests::{ContestSummary, ContestView, MemberFilter, MemberView, Show};
use crate::service::{Page, Paging, Result};
use crate::store::ContestStatus;
use crate::web::Visit;
use crate::web::parts::form::{Action, field};
use crate::web::parts::{link, stat, status, text};

const MOST_LISTED: i64 = 40;

pub async fn section(visit: &Visit, contest: &ContestView) -> Result<Markup> {
    let (user, summary, id) = (visit.user()?, &contest.summary, contest.summary.id.to_string());
    let list = async |show, count: usize| match count {
        0 => Ok(Page::whole(Vec::new())),
        _ => {
            visit
                .app
                .members(
                    user,
                    &id,
                    &MemberFilter { show: Some(show), sha256: None },
                    &Paging::first(MOST_LISTED),
                    &visit.origin,
                )
                .await
        }
    };
    let (missing, failing, offered) =
        (summary.members - summary.entries, contest.failing.unwrap_or(0), contest.offered.unwrap_or(0));
    let (missing_list, failing_list) = (list(Show::NotEntered, missing).await?, list(Show::Failing, failing).await?);
    let offers = list(Show::Late, offered).await?;
    let more = |page: &Page<MemberView>, show: Show| {
        html! {
            @if page.next.is_some() { a href={ "/contests/" (id) "/members?show=" (show) } { "All of them" } }
        }
    };
    Ok(html! {
        div id="controls" data-live { (controls(visit, contest)) }
        div id="offers" data-live { @if !offers.items.is_empty() { (late_entries(summary, &offers.items)) } }
        div id="attention" data-live {
            div.figures {
                (stat("Members", summary.members, ""))
                (stat("Entered", summary.entries - offered, ""))
                (stat("Not entered", missing, ""))
                (stat("Failing", failing, ""))
            }
            div.columns.top-aligned {
                section.card id="not-entered" {
                    h2 { "Not entered" }
                    @if missing == 0 { p.muted { @if summary.members == 0 { "There are no members yet." } @else { "Everyone has an entry." } } }
                    ul.people {
                        @for member in &missing_list.items { li { (person(member)) @if !member.claimed { (status("link_unused")) } } }
                    }
                    (more(&missing_list, Show::NotEntered))
                }
                section.card id="failing" {
                    h2 { "Failing" }
                    @if failing == 0 { p.muted { "No entry has had a fault." } }
                    ul.people { @for member in &failing_list.items { li { (person(member)) (faults(summary, member)) } } }
                    (more(&failing_list, Show::Failing))
                }
            }
        }
    })
}

/// A member's real name, if the roster has it, above their user name.
pub fn person(member: &MemberView) -> Markup {
    html! {
        span.person {
            @match member.full_name.as_ref().or(member.display_name.as_ref()) {
                Some(name) => { bdi.name { (name) } small { (member.user) } },
                None => span.name { (member.user) },
            }
        }
    }
}

pub fn faults(contest: &ContestSummary, member: &MemberView) -> Markup {
    html! {
        @if let Some((entry, last)) = member.entry.as_ref().and_then(|entry| Some((entry, entry.last_fault?))) {
            a href={ (link::entry_calls(contest.id, &entry.bot)) "?faults=true" } {
                span.tag.fault { (last.kind) } " " (entry.faulted) " of " (text::pluralised(entry.played.into(), "match", "matches"))
            }
        }
    }
}

fn controls(visit: &Visit, contest: &ContestView) -> Markup {
    let (summary, route) = (&contest.summary, format!("{PREFIX}/contests/{}", contest.summary.id));
    let is_open = summary.status == ContestStatus::Open;
    html! {
        div.buttons {
            @if is_open { a.button.primary[summary.members == 0] href={ "/contests/" (summary.id) "/members" } { "Import a roster" } }
            @if let Some(code) = contest.code.as_ref().filter(|_| is_open) {
                button type="button" data-copy={ (visit.origin) "/contests/" (summary.id) "?code=" (code) } { "Copy the link to join" }
            }
            a.button.primary[summary.status == ContestStatus::Finished] href={ (route) "/grades" } { "Grade sheet" }
            @if summary.entries > 0 { a.button href={ (route) "/code" } { "All the code" } }
            @if is_open { (api("POST", summary, "/close").confirm("End submission now, and start the final? This cannot be undone.").button("Close now", "")) }
            @if summary.status == ContestStatus::Final && summary.tournament.is_none() {
                (api("POST", summary, "/close").body(json!({"end_qualifying": true})).confirm("Choose the finalists by the ratings as they stand?").button("End the qualifying", ""))
            }
            @if summary.ended_at.is_none() { (api("POST", summary, "/cancel").confirm("Cancel this contest?").button("Cancel", "danger")) }
        }
    }
}

fn late_entries(contest: &ContestSummary, members: &[MemberView]) -> Markup {
    html! {
        section.card.offers {
            h2 { "Late entries" }
            @for (member, entry) in members.iter().filter_map(|member| Some((member, member.entry.as_ref()?))) {
                p { strong { (member.full_name.as_ref().unwrap_or(&member.user)) } " offered " (entry.bot) ", version " (entry.version) ", " (text::local_time(entry.entered_at)) "." }
                @match contest.tournament {
                    Some(id) => (Action::new("POST", format!("/tournaments/{id}/rulings")).body(json!({"action": "admit", "bot": entry.bot})).form(html! {
                        (field("Reason", "Everyone who can see the final reads it.", html! { input name="reason" required maxlength="2000"; }))
                        button.primary { "Admit " (entry.bot) }
                    })),
                    None => p.muted { "It can be admitted once the final has started." },
                }
            }
        }
    }
}
