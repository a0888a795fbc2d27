//! `/leaderboards/{game}`

use maud::{Markup, html};

use super::Shown;
use crate::api::extract::Path;
use crate::game::GameId;
use crate::service::games::{Ranked, game_named};
use crate::web::Visit;
use crate::web::parts::chart::{Scale, interval};
use crate::web::parts::{empty, game_tabs, link, lists, pager, table, text};

pub async fn page(visit: Visit, Path(game): Path<String>) -> Shown {
    let game = game_named(&game)?;
    let (ranked, idle) =
        (visit.app.leaderboard(game, &visit.paging()?).await?, visit.app.game(game).await?.ladder_note);
    let title = format!("{} leaderboard", game.info().title);
    Ok(visit.page(&title, html! {
        div.heading { h1 { (title) } a.button.primary href={ "/new/bot?game=" (game) } { "Enter a bot" } }
        (game_tabs("/leaderboards/", Some(game), None))
        div id="leaderboard" data-live {
            @if let Some(idle) = &idle { p.note { "The ladder is not playing: " (idle) "." } }
            @if ranked.items.is_empty() { (empty("No bot has a rated match in this game yet.")) } @else { (ranking(game, &ranked.items)) }
            (pager(&visit, ranked.next.as_deref()))
        }
        p.muted.footnote {
            "Bots are ranked by the low end of their 95% interval, so that luck in a few matches does not top the table. "
            "A “?” marks a provisional rating. The built-in heuristic is fixed at 1000."
        }
    }))
}

fn ranking(game: GameId, ranking: &[Ranked]) -> Markup {
    let scale = Scale::over(ranking.iter().flat_map(|ranked| [ranked.figures.low, ranked.figures.high]).flatten());
    let head = html! {
        th { "#" } th { "Bot" } th.right { "Rating" } th.stretch { "95% interval" } th.right.wide { "Range" }
        th.right.wide { "Matches" } th.right.wide { "W–D–L" } th.right.wide { "Faults" } th.wide {}
    };
    table(
        head,
        html! {
            @for Ranked { rank, bot, owner, figures } in ranking {
                tr {
                    td { span.rank data-rank=(rank) { (rank) } }
                    td { (lists::named(bot, game, figures.version, owner.as_deref())) }
                    td.right { (lists::rating(figures)) }
                    td { (interval(scale, [figures.low, figures.rating, figures.high], figures.provisional)) }
                    td.right.wide.muted { (text::range(figures.low, figures.high, text::whole)) }
                    td.right.wide { (text::count(figures.matches)) }
                    td.right.wide { (figures.wins) "–" (figures.draws) "–" (figures.losses) }
                    td.right.wide.muted { (text::percent(figures.fault_rate)) }
                    td.right.wide { a href={ "/play/" (game) "?opponent=" (link::encoded(bot)) "#challenge" } { "Play" } }
                }
            }
        },
    )
}
