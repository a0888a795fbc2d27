//! `/leaderboards/{game}`

use maud::{Markup, html};

use super::PageResult;
use crate::api::extract::Path;
use crate::game::GameId;
use crate::service::Figures;
use crate::service::games::game_named;
use crate::service::leaderboard::{BeingPlaced, Ranked};
use crate::web::Visit;
use crate::web::parts::chart::{Scale, interval};
use crate::web::parts::names::Names;
use crate::web::parts::{game_tabs, link, lists, pager, snippet, status, table, text};

const MAX_BEING_PLACED: usize = 50;

pub async fn page(visit: Visit, Path(game): Path<String>) -> PageResult {
    let (app, game) = (&visit.app, game_named(&game)?);
    let (placed, idle) = (app.placed(game, &visit.paging()?).await?, app.game(game).await?.ladder_note);
    let being_placed = app.being_placed(game, MAX_BEING_PLACED).await?;
    let owners = placed.items.iter().map(|row| &row.owner).chain(being_placed.iter().map(|row| &row.owner));
    let names = Names::of_users(&visit, owners.filter_map(Option::as_deref).collect()).await?;
    let title = format!("{} leaderboard", game.info().title);
    Ok(visit.page(&title, html! {
        div.heading { h1 { (title) } a.button.primary href={ (if visit.takes_uploads() { "/new/code" } else { "/new/bot" }) "?game=" (game) } { "Enter a bot" } }
        (game_tabs("/leaderboards/", Some(game), None))
        div id="leaderboard" data-live {
            @if let Some(idle) = &idle { p.note { "The ladder is not playing: " (idle) "." } }
            (ranked_table(&names, game, &placed.items))
            (pager(&visit, placed.next.as_deref()))
            p.muted.footnote {
                "Bots are ranked by the low end of their 95% interval, so that luck in a few matches does not top the table. "
                "“Beats next” is the chance that a bot is truly stronger than the one below it. "
                "Built-in players have fixed ratings, which mark out the scale."
            }
            @if !being_placed.is_empty() {
                section id="being-placed" {
                    div.heading { h2 { "Being placed" } a href={ "/bots?game=" (game) } { "All bots" } }
                    p.muted { "These ratings are provisional. Each bot joins the table above once its interval is narrow enough." }
                    (provisional_table(&names, game, &being_placed))
                }
            }
        }
        @if !app.policy.private {
            details.footnote {
                summary { "Show this table on your own site" }
                (snippet(&format!(r#"<iframe src="{}/embed/leaderboards/{game}" title="Leaderboard" width="100%" height="480" frameborder="0"></iframe>"#, visit.origin)))
            }
        }
    }))
}

fn ranked_table(names: &Names, game: GameId, rows: &[Ranked]) -> Markup {
    let scale = Scale::over(rows.iter().flat_map(|row| [row.figures.low, row.figures.high]).flatten());
    let head = html! {
        th { "#" } th { "Bot" } th.right { "Rating" } th.stretch.wide { "95% interval" } th.right.wide { "Range" }
        th.right { "Beats next" } (results_head())
    };
    table(
        head,
        html! {
            @for Ranked { rank, bot, owner, figures, chance_above_next, .. } in rows {
                tr {
                    td { span.rank data-rank=(rank) { (rank) } }
                    td { (names.bot_label(bot, game, figures.version, owner.as_deref())) }
                    td.right { (rating(figures)) }
                    td.wide { (interval(scale, [figures.low, figures.rating, figures.high], false)) }
                    td.right.wide.muted { (text::range(figures.low, figures.high, text::rounded)) }
                    td.right { (text::chance(*chance_above_next)) }
                    (results(game, bot, figures))
                }
            }
        },
    )
}

fn provisional_table(names: &Names, game: GameId, rows: &[BeingPlaced]) -> Markup {
    let head = html! {
        th { "Bot" } th.right { "So far" } th.right.wide { "Range" } th.right { "Last version" } th.wide {} (results_head())
    };
    table(
        head,
        html! {
            @for BeingPlaced { bot, owner, figures, last_rating, not_playing } in rows {
                tr {
                    td {
                        (names.bot_label(bot, game, figures.version, owner.as_deref()))
                        @if let Some(why) = not_playing { small.muted.reason { "Not playing: " (why.reason) "." } }
                    }
                    td.right { (rating(figures)) }
                    td.right.wide.muted { (text::range(figures.low, figures.high, text::rounded)) }
                    td.right { (text::rounded(*last_rating)) }
                    td.wide { (status("being placed")) }
                    (results(game, bot, figures))
                }
            }
        },
    )
}

/// A narrow screen has no room for the interval's columns, so it shows the margin of error under the rating.
fn rating(figures: &Figures) -> Markup {
    html! { (lists::rating(figures)) small.narrow-only { (text::margin(figures.low, figures.high)) } }
}

fn results_head() -> Markup {
    html! { th.right.wide { "Matches" } th.right.wide { "W–D–L" } th.right.wide { "Faults" } th.wide {} }
}

fn results(game: GameId, bot: &str, figures: &Figures) -> Markup {
    html! {
        td.right.wide { (text::count(figures.matches)) }
        td.right.wide { (figures.wins) "–" (figures.draws) "–" (figures.losses) }
        td.right.wide.muted { (text::percent(figures.fault_rate)) }
        td.right.wide { a href={ "/play/" (game) "?opponent=" (link::encoded(bot)) "#challenge" } { "Play" } }
    }
}
