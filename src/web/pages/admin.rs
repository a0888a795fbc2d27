//! `/admin`: the queue, workers, duty bots, games, users and bots.

use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;

use super::{PageResult, admin_games};
use crate::service::accounts::Account;
use crate::service::admin::ServerStatus;
use crate::service::bots::{BotFilter, BotView};
use crate::service::games::{GameFilter, GameView};
use crate::service::require_admin;
use crate::web::Visit;
use crate::web::parts::form::{Action, field};
use crate::web::parts::{empty, lists, pager, stat, status, table, text};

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
        Tab::Server => server(&app.server_status(admin).await?, &app.games(&GameFilter::default()).await?),
        Tab::Games => admin_games::tab(&visit, admin).await?,
        Tab::Users => {
            let users = app.users(admin, &paging).await?;
            html! { (user_table(&users.items)) (pager(&visit, users.next.as_deref())) (new_user()) }
        }
        Tab::Bots => {
            let bots = app.bots(Some(admin), &BotFilter::default(), &paging).await?;
            html! { (lists::bots(&bots.items, bot_controls)) (pager(&visit, bots.next.as_deref())) }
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

fn server(server: &ServerStatus, games: &[GameView]) -> Markup {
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
        h2 { "Duty bots" }
        div.cards {
            @for game in games {
                section.card.choice {
                    h3 { (game.info.title) }
                    p.muted { @match &game.ladder_note { Some(idle) => { "The ladder is not playing: " (idle) "." } None => "The ladder is playing." } }
                    (Action::new("PATCH", format!("/games/{}", game.info.name)).render_with("saved").form(html! {
                        (field("Duty bot", "", html! { input name="duty_bot" value=(game.duty_bot) data-empty="null"; }))
                        button { "Appoint" }
                    }))
                }
            }
        }
    }
}

fn user_table(users: &[Account]) -> Markup {
    table(
        html! { th { "User" } th.wide { "Joined" } th { "Role" } th {} },
        html! {
            @for user in users {
                @let change = || Action::new("PATCH", format!("/users/{}", user.name));
                tr {
                    td { a.name href={ "/bots?owner=" (user.name) } { (user.name) } @if let Some(email) = &user.email { small { (email) } } }
                    td.wide.muted { (text::relative_time(user.created_at)) }
                    td { (status(if user.banned { "banned" } else if user.admin { "administrator" } else if user.organiser { "organiser" } else { "user" })) }
                    td {
                        div.buttons.end {
                            details.popover {
                                summary.button.small { "Reset password" }
                                (change().render_with("saved").form(html! {
                                    (field("New password", "", html! { input type="password" name="password" required autocomplete="new-password"; }))
                                    button.small { "Reset" }
                                }))
                            }
                            @if !user.admin {
                                (change().body(json!({"organiser": !user.organiser})).button(if user.organiser { "Not an organiser" } else { "Make organiser" }, "small"))
                            }
                            (change().body(json!({"admin": !user.admin})).confirm(format!("Change the role of {}?", user.name))
                                .button(if user.admin { "Demote" } else { "Promote" }, "small"))
                            (change().body(json!({"banned": !user.banned})).confirm(if user.banned { format!("Unban {}?", user.name) } else { format!("Ban {}? This ends their matches, tournaments and contests, and withdraws their bots from all tournaments.", user.name) })
                                .button(if user.banned { "Unban" } else { "Ban" }, "danger small"))
                        }
                    }
                }
            }
        },
    )
}

fn new_user() -> Markup {
    html! {
        div.columns {
            section.card {
                h3 { "Add a user" }
                (Action::new("POST", "/users").form(html! {
                    div.row {
                        (field("Name", "", html! { input name="name" required autocomplete="off"; }))
                        (field("Password", "", html! { input type="password" name="password" required autocomplete="new-password"; }))
                    }
                    button { "Add" }
                }))
            }
        }
    }
}

fn bot_controls(bot: &BotView) -> Markup {
    let api = |method| Action::new(method, format!("/bots/{}", bot.name));
    html! {
        (api("PATCH").body(json!({"paused": !bot.paused})).button(if bot.paused { "Resume" } else { "Pause" }, "small"))
        (api("DELETE").confirm(format!("Remove {} for good?", bot.name)).button("Remove", "danger small"))
    }
}
