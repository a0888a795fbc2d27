//! `/admin`: the queue, workers, announcement, duty bots, games, users and bots.

use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::{PageResult, admin_games, admin_users, bot, lobby};
use crate::service::admin::ServerStatus;
use crate::service::bots::{BotFilter, BotView};
use crate::service::games::{GameFilter, GameView};
use crate::service::require_admin;
use crate::service::site::{MAX_ANNOUNCEMENT_CHARS, Site};
use crate::web::Visit;
use crate::web::parts::form::{Action, field};
use crate::web::parts::names::Names;
use crate::web::parts::{empty, lists, pager, stat, table, text};

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Tab {
    #[default]
    Server,
    Games,
    Users,
    Bots,
}

#[derive(Deserialize)]
struct Query {
    #[serde(default)]
    show: Tab,
}

pub async fn page(visit: Visit) -> PageResult {
    let (app, admin, paging, Query { show }) = (&visit.app, visit.user()?, visit.paging()?, visit.query()?);
    require_admin(admin)?;
    let content = match show {
        Tab::Server => server(&app.server_status(admin).await?, &app.site(), &app.games(&GameFilter::default()).await?),
        Tab::Games => admin_games::tab(&visit, admin).await?,
        Tab::Users => admin_users::tab(&visit, admin).await?,
        Tab::Bots => {
            let bots = app.bots(Some(admin), &BotFilter::default(), &paging).await?;
            html! { (lists::bots(&bots.items, &Names::default(), bot_controls)) (pager(&visit, bots.next.as_deref())) }
        }
    };
    Ok(visit.page("Administration", html! {
        h1 { "Administration" }
        nav.tabs aria-label="Administration" {
            @for (tab, label) in [(Tab::Server, "Server"), (Tab::Games, "Games"), (Tab::Users, "Users"), (Tab::Bots, "Bots")] {
                a href={ "/admin?show=" (label.to_lowercase()) } aria-current=[(tab == show).then_some("page")] { (label) }
            }
        }
        (content)
    }))
}

fn server(server: &ServerStatus, site: &Site, games: &[GameView]) -> Markup {
    html! {
        div id="server" data-live {
            div.figures { @for (state, size) in &server.queue { (stat(&text::words(state), text::count(*size), "matches")) } }
            h2 { "Workers" }
            @if server.workers.is_empty() { (empty("No worker is running, so no match is played.")) } @else {
                (table(html! { th { "Worker" } th { "Started" } th.right { "Matches" } }, html! {
                    @for worker in &server.workers { tr { td.wraps { (worker.name) } td.muted { (text::relative_time(worker.started_at)) } td.right { (worker.matches) } } }
                }))
            }
        }
        (announcement(site))
        h2 { "Duty bots" }
        div.cards {
            @for game in games {
                section.card.choice {
                    h3 { (game.info.title) }
                    p.muted { @match &game.ladder_note { Some(idle) => { "The ladder is not playing: " (idle) "." } None => "The ladder is playing." } }
                    (lobby::stand_in_note(game))
                    (Action::new("PATCH", format!("/games/{}", game.info.name)).say("Saved.").form(html! {
                        (field("Duty bot", "Empty is the built-in one.", html! { input name="duty_bot" value=(game.duty_bot) data-empty="null"; }))
                        button { "Appoint" }
                    }))
                }
            }
        }
    }
}

fn announcement(site: &Site) -> Markup {
    html! {
        h2 { "Announcement" }
        section.card {
            (Action::new("PATCH", "/site").say("Saved.").form(html! {
                (field("Shown at the top of every page", "Markdown. Leave it empty for none.", html! {
                    textarea name="announcement" rows="2" data-type="verbatim" maxlength=(MAX_ANNOUNCEMENT_CHARS) { (site.announcement.as_deref().unwrap_or_default()) }
                }))
                button { "Announce" }
            }))
        }
    }
}

fn bot_controls(bot: &BotView) -> Markup {
    let api = |method| Action::new(method, format!("/bots/{}", bot.name));
    html! {
        (api("PATCH").body(json!({"paused": !bot.paused})).button(if bot.paused { "Resume" } else { "Pause" }, "small"))
        (api("DELETE").confirm(bot::removal_question(&bot.name)).button("Remove", "danger small"))
    }
}
