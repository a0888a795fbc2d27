//! What a member sees first: the one thing to do next, and how their entry is doing.

use maud::{Markup, html};
use serde_json::json;

use super::entry_card::entry_card;
use super::frame::api;
use crate::service::bots::{BotFilter, BotView};
use crate::service::contests::{ContestSummary, ContestView, EntryView};
use crate::service::{Paging, Result};
use crate::store::{BotKind, ContestStatus, Joining, Submissions, Timing};
use crate::web::Visit;
use crate::web::parts::form::field;
use crate::web::parts::text;

pub async fn section(visit: &Visit, contest: &ContestView, code: Option<&str>) -> Result<Markup> {
    let (app, summary) = (&visit.app, &contest.summary);
    let entry = contest.member.as_ref().and_then(|member| member.entry.as_ref());
    let (mut bots, mut failing_call) = (Vec::new(), None);
    if let Some(user) = visit.viewer() {
        let filter = BotFilter { game: Some(summary.game.newest_version()), owner: Some("me".to_owned()) };
        bots = app.bots(Some(user), &filter, &Paging::first(100)).await?.items;
        bots.retain(|bot| summary.submissions == Submissions::Any || bot.kind == BotKind::Upload);
        if let Some((entry, fault)) = entry.and_then(|entry| Some((entry, entry.last_fault?))) {
            // Its turns may no longer be kept, and then only the fault's kind is known.
            let (contest_id, match_id) = (summary.id.to_string(), fault.match_id.to_string());
            failing_call = app.call(user, &entry.bot, Some(&contest_id), &match_id, fault.turn).await.ok();
        }
    }
    let step = match (summary.status, &contest.member, entry) {
        (ContestStatus::Cancelled, ..) => return Ok(html! { div id="next" data-live {} }),
        (_, None, _) if summary.takes_entries() => join(visit, summary, code),
        (_, _, None) if summary.takes_entries() => first_entry(visit, summary, &bots),
        (_, _, Some(entry)) if summary.takes_entries() => improve(visit, summary, entry, &bots),
        (_, _, Some(entry)) => after_deadline(summary, entry),
        (_, member, None) => {
            let may_offer = visit.viewer().is_some() && (member.is_some() || summary.joining == Joining::Open);
            missed_deadline(visit, summary, &bots, may_offer && contest.takes_late_entries)
        }
    };
    // Two live parts, so that the entry's figures can change while something is being chosen in the first.
    Ok(html! {
        div.columns.top-aligned.own {
            section.card.next id="next" data-live { (step) }
            div id="entry" data-live { @if let Some(entry) = entry { (entry_card(summary, entry, failing_call.as_ref())) } }
        }
    })
}

fn join(visit: &Visit, contest: &ContestSummary, code: Option<&str>) -> Markup {
    let may_join = contest.joining == Joining::Open || (contest.joining == Joining::Link && code.is_some());
    html! {
        @if may_join && visit.viewer().is_some() {
            h2 { "Join the contest" }
            (api("POST", contest, "/members").body(json!({"code": code})).redirect_to(format!("/contests/{}", contest.id)).button("Join", "primary"))
        } @else if may_join {
            h2 { "Log in to join" }
            div.buttons {
                a.button.primary href=(visit.link_and_return("/login")) { "Log in" }
                @if visit.offers_sign_up() { a.button href=(visit.link_and_return("/signup")) { "Sign up" } }
            }
        } @else {
            h2 { "Open your link" }
            p { "This contest is joined by a link from its organiser, " (contest.organiser) "." }
            @if visit.viewer().is_none() { p.muted { "A member already? " a href=(visit.link_and_return("/login")) { "Log in" } "." } }
        }
    }
}

/// Members are told this wherever they can enter a bot.
pub fn who_reads_the_code(contest: &ContestSummary) -> Markup {
    html! {
        small {
            "The organiser, " (contest.organiser) ", and this server's administrators can read the versions that you enter and "
            "their calls in the contest, and see if two entries are identical. Other members cannot."
        }
    }
}

fn entry_form(contest: &ContestSummary, bots: &[BotView], label: &str) -> Markup {
    api("POST", contest, "/entries").body(json!({"late": !contest.takes_entries()})).form(html! {
        div.row {
            (field("Bot", "", html! { select name="bot" { @for bot in bots { option { (bot.name) } } } }))
            (field("Version", "", html! { input type="number" name="version" min="1" placeholder="the newest"; }))
        }
        (who_reads_the_code(contest))
        button.primary { (label) }
    })
}

fn new_bot_links(visit: &Visit, contest: &ContestSummary, class: &str) -> Markup {
    html! {
        div.buttons {
            @if visit.takes_uploads() { a class={ "button " (class) } href={ "/new/code?contest=" (contest.id) } { "Write or upload a bot" } }
            @if contest.submissions == Submissions::Any { a href={ "/new/bot?game=" (contest.game) } { "Register a bot at a URL" } }
        }
    }
}

fn first_entry(visit: &Visit, contest: &ContestSummary, bots: &[BotView]) -> Markup {
    html! {
        @if bots.is_empty() {
            h2 { "Write your bot" }
            p { "Start from a bot that already works, and improve it as often as you like until the deadline." }
            (new_bot_links(visit, contest, "primary"))
        } @else {
            h2 { "Enter your bot" }
            (entry_form(contest, bots, "Enter"))
            (new_bot_links(visit, contest, "small"))
        }
    }
}

fn improve(visit: &Visit, contest: &ContestSummary, entry: &EntryView, bots: &[BotView]) -> Markup {
    let own = bots.iter().find(|bot| bot.name == entry.bot);
    let (page, is_paused) =
        (format!("/bots/{}", entry.bot), own.is_some_and(|bot| bot.paused) && entry.not_playing_reason.is_some());
    let edit =
        if entry.sha256.is_some() { format!("{page}/code?contest={}", contest.id) } else { format!("{page}/settings") };
    html! {
        @if is_paused {
            h2 { "Resume your bot" }
            p { "It plays no practice matches while it is paused." }
            p { a.button.primary href={ (page) "/settings" } { "Open its settings" } }
        } @else {
            h2 { @if entry.faulted > 0 { "Fix your bot" } @else { "You are in. Make it stronger" } }
            p {
                @if entry.follows { "Its newest version at the deadline plays the final." }
                @else { "Version " (entry.version) " plays the final, whatever you add, unless you enter another." }
            }
            p { a.button.primary href=(edit) { @if entry.sha256.is_some() { "Edit the code" } @else { "Add a version" } } }
        }
        details {
            summary { "Enter another bot or version" }
            (entry_form(contest, bots, "Replace my entry"))
            div.buttons {
                (new_bot_links(visit, contest, "small"))
                (api("DELETE", contest, &format!("/entries/{}", entry.bot)).confirm("Withdraw your entry?").button("Withdraw my entry", "danger small"))
            }
        }
    }
}

fn after_deadline(contest: &ContestSummary, entry: &EntryView) -> Markup {
    let final_link = html! { @if let Some(id) = contest.tournament { a.button.primary href={ "/tournaments/" (id) } { "See the final" } } };
    html! {
        @match &entry.result {
            _ if entry.timing == Timing::Offered => {
                h2 { "Wait for the organiser" }
                p { "Your late entry plays only if " (contest.organiser) " admits it." }
                (api("DELETE", contest, &format!("/entries/{}", entry.bot)).confirm("Take back your late entry?").button("Take it back", "small"))
            },
            Some(result) if result.disqualified => { h2 { "Your entry was disqualified" } p { "The final's page has the ruling." } (final_link) },
            Some(result) if result.rank.is_some() && result.played == 0 => { h2 { "Your entry played no match in the final" } (final_link) },
            Some(result) if result.rank.is_some() => {
                h2 { "You placed " (text::ordinal(result.rank.unwrap_or_default())) }
                p { (text::points(result.points.unwrap_or_default())) " points. To appeal, send " (contest.organiser) " the address of the match." }
                (final_link)
            },
            _ if contest.status == ContestStatus::Finished => { h2 { "Your entry did not reach the final" } (final_link) },
            _ => {
                h2 { @if contest.tournament.is_some() { "Watch the final" } @else { "Watch the qualifying" } }
                p { "Version " (entry.version) " of " (entry.bot) " is pinned. Nothing that you change now affects it." }
                (final_link)
            },
        }
    }
}

fn missed_deadline(visit: &Visit, contest: &ContestSummary, bots: &[BotView], may_offer: bool) -> Markup {
    html! {
        h2 { "Entries have closed" }
        @if may_offer {
            p { "You can still offer a late entry. It plays only if " (contest.organiser) " admits it." }
            @if !bots.is_empty() { (entry_form(contest, bots, "Offer it late")) }
            (new_bot_links(visit, contest, if bots.is_empty() { "primary" } else { "small" }))
        } @else if let Some(id) = contest.tournament {
            a.button.primary href={ "/tournaments/" (id) } { "See the final" }
        }
    }
}
