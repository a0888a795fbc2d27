//! The heading and the tabs that a contest's pages share.

use maud::{Markup, html};

use crate::service::contests::{ContestSummary, ContestView};
use crate::store::ContestStatus;
use crate::web::Visit;
use crate::web::parts::form::Action;
use crate::web::parts::{status, text};

pub fn api(method: &'static str, contest: &ContestSummary, rest: &str) -> Action {
    Action::new(method, format!("/contests/{}{rest}", contest.id))
}

pub fn can_be_changed(contest: &ContestSummary) -> bool {
    contest.takes_entries() || (contest.status == ContestStatus::Cancelled && contest.tournament.is_none())
}

pub fn heading(visit: &Visit, contest: &ContestView) -> Markup {
    let (summary, base) = (&contest.summary, format!("/contests/{}", contest.summary.id));
    let can_see_all = !summary.hidden || contest.member.is_some() || contest.is_organisers();
    let tabs = [
        ("Overview", base.clone(), can_see_all),
        ("Practice", format!("{base}/leaderboard"), can_see_all),
        (
            "Final",
            format!("/tournaments/{}", summary.tournament.unwrap_or_default()),
            can_see_all && summary.tournament.is_some(),
        ),
        ("Matches", format!("/matches?contest={}", summary.id), can_see_all),
        ("Members and grades", format!("{base}/members"), contest.is_organisers()),
        ("Settings", format!("{base}/settings"), contest.is_organisers() && can_be_changed(summary)),
    ];
    html! {
        div id="summary" data-live {
            div.heading { h1 { (summary.name) } }
            p.muted {
                (status(summary.status)) " " (summary.game.info().title) " · by " (summary.organiser) " · "
                (text::pluralised(summary.members as u64, "member", "members")) @if summary.hidden { " · hidden" }
            }
            p.deadline {
                @if summary.takes_entries() {
                    strong { (text::time_left(summary.closes_at)) " left" } " · entries close " (text::local_time(summary.closes_at))
                } @else if summary.status != ContestStatus::Cancelled {
                    "Entries closed " (text::local_time(summary.closes_at))
                }
            }
            @if let Some(note) = &summary.note { p.note.sentence { (text::note(note)) } }
        }
        nav.tabs id="tabs" data-live aria-label="Contest" {
            @for (label, path, is_shown) in tabs {
                @if is_shown { a href=(path) aria-current=[(visit.uri.path() == path).then_some("page")] { (label) } }
            }
        }
    }
}
