//! `/leaderboards/{game}`

use maud::{Markup, Render, html};

use super::PageResult;
use crate::api::extract::Path;
use crate::game::GameId;
use crate::service::Figures;
use crate::service::games::game_named;
use crate::service::leaderboard::{BeingPlaced, Ranked};
use crate::web::Visit;
use crate::web::parts::chart::{Scale, interval};
use crate::web::parts::names::Names;
use crate::web::parts::{Table, game_tabs, link, lists, pager, snippet, text};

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
            @if let Some(idle) = &idle { p.note { "The ladder is not playing: " (text::note(idle)) "." } }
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
    let table = Table::of(rows)
        .column("#", "seed", |row| lists::rank(row.rank, true))
        .column("Bot", "", |row| names.bot_label(&row.bot, game, row.figures.version, row.owner.as_deref()))
        .column("Rating", "right", |row| lists::rating(&row.figures))
        .drawing("95% interval", |Ranked { figures, .. }| {
            interval(scale, [figures.low, figures.rating, figures.high], false)
        })
        .figure("95% interval", "right muted", |row| text::range(row.figures.low, row.figures.high, text::rounded))
        .column("Beats next", "right", |row| text::chance(row.chance_above_next));
    with_results(table, game, |row| (&row.bot, &row.figures))
}

fn provisional_table(names: &Names, game: GameId, rows: &[BeingPlaced]) -> Markup {
    let bot = |BeingPlaced { bot, owner, figures, not_playing, .. }: &BeingPlaced| {
        html! {
            (names.bot_label(bot, game, figures.version, owner.as_deref()))
            @if let Some(why) = not_playing { small.muted.reason { "Not playing: " (text::note(&why.reason)) "." } }
        }
    };
    let table = Table::of(rows)
        .column("Bot", "", bot)
        .column("So far", "right", |row| lists::rating(&row.figures))
        .figure("95% interval", "right muted", |row| text::range(row.figures.low, row.figures.high, text::rounded))
        .column("Last version", "right", |row| text::rounded(row.last_rating));
    with_results(table, game, |row| (&row.bot, &row.figures))
}

/// Adds the columns that both tables end with. `about` gives a row's bot and its figures.
fn with_results<T>(table: Table<T>, game: GameId, about: fn(&T) -> (&str, &Figures)) -> Markup {
    let results = |figures: &Figures| text::wins_draws_losses(figures.wins, figures.draws, figures.losses);
    table
        .figure("Matches", "right", move |row| text::count(about(row).1.matches))
        .figure("W–D–L", "right", move |row| results(about(row).1))
        .figure("Faults", "right muted", move |row| text::percent(about(row).1.fault_rate))
        .detail("", "right", move |row| html! { a href={ "/play/" (game) "?opponent=" (link::encoded(about(row).0)) "#challenge" } { "Play" } })
        .render()
}
