//! `/account`: the user's bots, matches, tokens and password.

use maud::{Markup, html};
use serde_json::json;

use super::PageResult;
use crate::service::Paging;
use crate::service::bots::BotFilter;
use crate::service::matches::MatchQuery;
use crate::store::{Token, User};
use crate::web::Visit;
use crate::web::parts::form::{Action, field, nullable_number};
use crate::web::parts::new_bot_links;
use crate::web::parts::{empty, lists, pager, table, text};

pub async fn page(visit: Visit) -> PageResult {
    let (app, user, me) = (&visit.app, visit.user()?, Some("me".to_owned()));
    let bots = app.bots(Some(user), &BotFilter { game: None, owner: me.clone() }, &visit.paging()?).await?;
    let matches =
        app.matches(Some(user), &MatchQuery { person: me, ..MatchQuery::default() }, &Paging::first(8)).await?;
    let tokens = app.tokens(user, &Paging::first(100)).await?;
    Ok(visit.page("Your account", html! {
        h1 { (user.name) }
        div.heading { h2 { "Your bots" } div.buttons { (new_bot_links(&visit, "small")) } }
        (lists::bots(&bots.items, |bot| html! {
            a.wide href={ "/bots/" (bot.name) "/calls" } { "Call log" } a href={ "/bots/" (bot.name) "/settings" } { "Settings" }
        }))
        (pager(&visit, bots.next.as_deref()))
        div.heading { h2 { "Your matches" } a href="/matches?person=me" { "All your matches" } }
        (lists::matches(&matches.items, "You have not played yet."))
        h2 { "Tokens" }
        div id="tokens" { (token_table(&tokens.items)) }
        div.cards { (new_token(user)) (profile(user)) (change_password()) }
    }))
}

fn token_table(tokens: &[Token]) -> Markup {
    if tokens.is_empty() {
        return empty("No tokens yet.");
    }
    table(
        html! { th { "Label" } th.wide { "Made" } th { "Expires" } th {} },
        html! {
            @for token in tokens {
                tr {
                    td.wraps { (token.label) }
                    td.wide.muted { (text::relative_time(token.created_at)) }
                    td.muted { @match token.expires_at { Some(time) => (text::relative_time(time)), None => "never" } }
                    td.right { (Action::new("DELETE", format!("/tokens/{}", token.id)).confirm("Revoke this token?").button("Revoke", "danger small")) }
                }
            }
        },
    )
}

fn password_input(name: &str, autocomplete: &str) -> Markup {
    html! { input type="password" name=(name) required autocomplete=(autocomplete); }
}

fn new_token(user: &User) -> Markup {
    html! {
        section.card.choice id="new-token" {
            h3 { "New token" }
            (Action::new("POST", "/tokens").body(json!({"name": user.name})).render_with("token").form(html! {
                (field("Label", "", html! { input name="label" required maxlength="100" placeholder="What it is for"; }))
                (field("Expires", "", html! {
                    select name="expires_in" data-type="number" {
                        option value="" { "Never" }
                        @for days in [7, 30, 365] { option value=(days * 86_400) { "In " (days) " days" } }
                    }
                }))
                (field("Your password", "", password_input("password", "current-password")))
                button { "Make a token" }
            }))
        }
    }
}

fn profile(user: &User) -> Markup {
    html! {
        section.card.choice {
            h3 { "Email and quota" }
            (Action::new("PATCH", "/me").render_with("saved").form(html! {
                (field("Email", "", html! { input type="email" name="email" value=[&user.email] data-empty="null"; }))
                (field("Calls a day", "For all your bots together, as a host's quota covers a whole account.",
                    nullable_number("daily_calls", user.daily_calls.map(f64::from), "no limit")))
                button { "Save" }
            }))
        }
    }
}

fn change_password() -> Markup {
    html! {
        section.card.choice {
            h3 { "Password" }
            (Action::new("PATCH", "/me").render_with("saved").form(html! {
                (field("Current password", "", password_input("current_password", "current-password")))
                (field("New password", "Changing it revokes every other token.", password_input("password", "new-password")))
                button { "Change the password" }
            }))
        }
    }
}
