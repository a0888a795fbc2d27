//! A tournament's rulings: the latest on its page, all of them at `/tournaments/{id}/rulings`, and the form that makes one.

use maud::{Markup, html};

use crate::api::extract::Path;
use crate::service::rulings::RulingView;
use crate::service::tournaments::{TournamentSummary, TournamentView};
use crate::service::{Paging, Result};
use crate::store::RulingAction;
use crate::web::Visit;
use crate::web::layout::PageResult;
use crate::web::parts::form::{Action, field};
use crate::web::parts::{empty, pager, table, text};

/// Each has a whole table with it.
const RULINGS_PER_PAGE: i64 = 10;
const ROWS_ON_TOURNAMENT_PAGE: usize = 100;
const ACTIONS: [(RulingAction, &str); 4] = [
    (RulingAction::Replay, "Replay a match, or all of a bot's"),
    (RulingAction::Void, "Void a match"),
    (RulingAction::Disqualify, "Disqualify a bot"),
    (RulingAction::Admit, "Admit a late or disqualified bot"),
];

pub async fn section(visit: &Visit, tournament: &TournamentSummary) -> Result<Markup> {
    if tournament.rulings == 0 {
        return Ok(html! {});
    }
    let latest =
        visit.app.rulings(visit.viewer(), &tournament.id.to_string(), &Paging::first(RULINGS_PER_PAGE)).await?;
    Ok(html! {
        div.heading { h2 { "Rulings" } a href={ "/tournaments/" (tournament.id) "/rulings" } { "All its rulings" } }
        (list(&latest.items, ROWS_ON_TOURNAMENT_PAGE))
    })
}

pub async fn page(visit: Visit, Path(id): Path<String>) -> PageResult {
    let tournament = visit.app.tournament_summary(visit.viewer(), &id).await?;
    let rulings =
        visit.app.rulings(visit.viewer(), &id, &Paging { limit: Some(RULINGS_PER_PAGE), ..visit.paging()? }).await?;
    Ok(visit.page(&format!("Rulings on {}", tournament.name), html! {
        h1 { "Rulings on " a href={ "/tournaments/" (tournament.id) } { (tournament.name) } }
        @if rulings.items.is_empty() { (empty("There have been none.")) } @else { (list(&rulings.items, usize::MAX)) }
        (pager(&visit, rulings.next.as_deref()))
    }))
}

fn what(ruling: &RulingView) -> Markup {
    let (bot, the_match) = (
        ruling.bot.as_deref().unwrap_or_default(),
        html! { a href={ "/matches/" (ruling.match_id.unwrap_or_default()) } { "A match" } },
    );
    html! {
        @match ruling.action {
            RulingAction::Replay if ruling.match_id.is_some() => { (the_match) " is replayed" },
            RulingAction::Replay => { "The matches of " (bot) " are replayed (" (ruling.set_aside.len()) ")" },
            RulingAction::Void => { (the_match) " is void" },
            RulingAction::Disqualify => { (bot) " is disqualified" },
            RulingAction::Admit => { (bot) " is admitted" },
        }
    }
}

fn list(rulings: &[RulingView], most_rows: usize) -> Markup {
    html! {
        @for ruling in rulings {
            section.card.ruling {
                div.heading { h3 { (what(ruling)) } span.muted { (ruling.by) ", " (text::local_time(ruling.created_at)) } }
                blockquote { (ruling.reason) }
                details id={ "before-" (ruling.id) } {
                    summary { "The table before it" }
                    (table(html! { th { "#" } th { "Bot" } th.right { "Points" } th.right { "W–D–L" } }, html! {
                        @for row in ruling.standings_before.iter().take(most_rows) {
                            tr { td.seed { (row.rank) } td { (row.bot) } td.right { (text::points(row.points)) } td.right { (row.wins) "–" (row.draws) "–" (row.losses) } }
                        }
                    }))
                }
            }
        }
    }
}

pub fn form(tournament: &TournamentView) -> Markup {
    let action = Action::new("POST", format!("/tournaments/{}/rulings", tournament.summary.id));
    html! {
        details.card.sheet.rule {
            summary { "Make a ruling" }
            (action.confirm("Put this ruling on public record?").say("The ruling is on record.").form(html! {
                (field("Ruling", "", html! { select name="action" { @for (action, label) in ACTIONS { option value=(action) { (label) } } } }))
                div.row {
                    (field("Match", "Its address or id, to replay or void it.", html! { input name="match" autocomplete="off"; }))
                    (field("Bot", "Or the name of a bot.", html! { input name="bot" list="entrants" autocomplete="off" autocapitalize="none"; }))
                }
                datalist id="entrants" { @for row in &tournament.standings { option value=(row.bot) {} } }
                (field("Reason", "Everyone who can see the tournament reads it.", html! { textarea name="reason" rows="2" required maxlength="2000" {} }))
                button.primary { "Make the ruling" }
            }))
        }
    }
}
