//! `/account`: the user's bots and matches, their sessions and tokens, and the account itself.

use maud::{Markup, html};

use super::{PageResult, sign_in};
use crate::api::PREFIX;
use crate::api::extract::Session;
use crate::service::Paging;
use crate::service::bots::BotFilter;
use crate::service::matches::MatchQuery;
use crate::service::tokens::TokenView;
use crate::store::User;
use crate::web::Visit;
use crate::web::parts::form::{Action, display_name, field, nullable_count};
use crate::web::parts::names::{self, Names};
use crate::web::parts::{empty, lists, new_bot_links, pager, table, text};

pub async fn page(visit: Visit) -> PageResult {
    let (app, Session { user, token }, me) = (&visit.app, visit.session()?, Some("me".to_owned()));
    let bots = app.bots(Some(user), &BotFilter { game: None, owner: me.clone() }, &visit.paging()?).await?;
    let matches =
        app.matches(Some(user), &MatchQuery { person: me, ..MatchQuery::default() }, &Paging::first(8)).await?;
    let matches = lists::matches(&visit, &matches.items, "You have not played yet.").await?;
    let mut tokens = app.tokens(user, token, &Paging::first(100)).await?.items;
    tokens.retain(|token| !token.has_expired());
    tokens.sort_by_key(|token| std::cmp::Reverse((token.current, token.id)));
    let (sessions, tokens): (Vec<_>, Vec<_>) =
        tokens.into_iter().partition(|token| token.current || token.is_session());
    let (proof, may_rename) =
        (Proof { visit: &visit, user, is_fresh: app.has_just_signed_in(token).await? }, app.may_rename(user).await?);
    Ok(visit.page("Your account", html! {
        (heading(&visit, user))
        div.heading { h2 { "Your bots" } div.buttons { (new_bot_links(&visit, "small")) } }
        (lists::bots(&bots.items, &Names::default(), |bot| html! {
            a href={ "/bots/" (bot.name) "/calls" } { "Call log" } a href={ "/bots/" (bot.name) "/settings" } { "Settings" }
        }))
        (pager(&visit, bots.next.as_deref()))
        div.heading { h2 { "Your matches" } a href="/matches?person=me" { "All your matches" } }
        div id="matches" data-live { (matches) }
        h2 { "Sessions" }
        div id="sessions" { (session_table(&sessions)) }
        h2 { "Tokens" }
        div id="tokens" { (token_table(&tokens)) }
        div.cards {
            (new_token(&proof))
            (profile(user, may_rename))
            @if app.policy.passwords && user.password.is_some() { (change_password(&proof)) }
            (provider(&visit, user))
            (export())
            (deletion(&proof))
        }
    }))
}

pub fn heading(visit: &Visit, user: &User) -> Markup {
    let current = if visit.uri.path() == "/account" { "/account" } else { "/account/webhooks" };
    html! {
        h1 { (names::user(&user.name, user.display_name.as_deref())) }
        nav.tabs aria-label="Your account" {
            @for (path, label) in [("/account", "Account"), ("/account/webhooks", "Webhooks")] {
                a href=(path) aria-current=[(path == current).then_some("page")] { (label) }
            }
        }
    }
}

/// How the user shows who they are before a serious step.
struct Proof<'a> {
    visit: &'a Visit,
    user: &'a User,
    /// Whether they have just signed in through the provider.
    is_fresh: bool,
}

impl Proof<'_> {
    /// `form` gets the field for the password, if one is needed. Somebody without one may have to sign in again first,
    /// and then returns to the card with the id `card`.
    fn asked(&self, card: &str, (label, name): (&str, &str), form: impl FnOnce(Markup) -> Markup) -> Markup {
        match (self.is_fresh, &self.user.password) {
            (true, _) => form(html! {}),
            (false, Some(_)) => form(field(label, "", password_input(name, "current-password"))),
            (false, None) => html! {
                div.fields {
                    a.button href=(sign_in::link_to_sign_in_again(self.visit, &format!("/account#{card}"))) { "Sign in again first" }
                }
            },
        }
    }
}

fn revoke(token: &TokenView, question: &str, label: &str) -> Markup {
    Action::new("DELETE", format!("/tokens/{}", token.id)).confirm(question).button(label, "danger small")
}

fn expiry(token: &TokenView) -> Markup {
    html! { @match token.expires_at { Some(time) => (text::relative_time(time)), None => "never" } }
}

fn session_table(sessions: &[TokenView]) -> Markup {
    table(
        html! { th { "Began" } th { "Expires" } th {} },
        html! {
            @for session in sessions {
                tr {
                    td.wraps { (text::local_time(session.created_at)) }
                    td.muted.wraps { (expiry(session)) }
                    td.right { @if session.current { span.tag.active { "this one" } } @else { (revoke(session, "Log that browser out?", "End")) } }
                }
            }
        },
    )
}

fn token_table(tokens: &[TokenView]) -> Markup {
    if tokens.is_empty() {
        return empty("No tokens yet.");
    }
    table(
        html! { th { "Label" } th { "Expires" } th {} },
        html! {
            @for token in tokens {
                tr {
                    td.wraps { (token.label) small { "made " (text::relative_time(token.created_at)) } }
                    td.muted.wraps { (expiry(token)) }
                    td.right { (revoke(token, "Revoke this token?", "Revoke")) }
                }
            }
        },
    )
}

fn password_input(name: &str, autocomplete: &str) -> Markup {
    html! { input type="password" name=(name) required autocomplete=(autocomplete); }
}

fn new_token(proof: &Proof) -> Markup {
    html! {
        section.card.choice id="new-token" {
            h3 { "New token" }
            p.muted { "For the API, and for " code { "botyard login --with-token" } "." }
            (proof.asked("new-token", ("Your password", "password"), |password| Action::new("POST", "/me/tokens").render_with("token").form(html! {
                (field("Label", "", html! { input name="label" required maxlength="100" placeholder="What it is for"; }))
                (field("Expires", "", html! {
                    select name="expires_in" data-type="number" {
                        option value="" { "Never" }
                        @for days in [7, 30, 365] { option value=(days * 86_400) { "In " (days) " days" } }
                    }
                }))
                (password)
                button { "Make a token" }
            })))
        }
    }
}

fn profile(user: &User, may_rename: bool) -> Markup {
    html! {
        section.card.choice id="profile" {
            h3 { "Profile and quota" }
            (Action::new("PATCH", "/me").say("Saved.").form(html! {
                @if may_rename {
                    (field("User name", "It is fixed once you have a bot or a match.", html! {
                        input name="name" value=(user.name) required maxlength="40" autocapitalize="none";
                    }))
                }
                (display_name(user.display_name.as_deref()))
                (field("Email", "", html! { input type="email" name="email" value=[&user.email] data-empty="null"; }))
                (field("Calls a day", "For all your bots together, as a host's quota covers a whole account.",
                    nullable_count("daily_calls", user.daily_calls, "no limit")))
                button { "Save" }
            }))
        }
    }
}

fn change_password(proof: &Proof) -> Markup {
    html! {
        section.card.choice id="password" {
            h3 { "Password" }
            (proof.asked("password", ("Current password", "current_password"), |current| Action::new("PATCH", "/me").say("The password is changed.").form(html! {
                (current)
                (field("New password", "Changing it ends your other sessions and revokes your tokens.", password_input("password", "new-password")))
                button { "Change the password" }
            })))
        }
    }
}

fn provider(visit: &Visit, user: &User) -> Markup {
    let Some(provider) = &visit.app.policy.provider else { return html! {} };
    html! {
        section.card.choice id="connect" {
            h3 { "Sign-in" }
            @if user.issuer.as_deref() == Some(provider.issuer()) {
                p { "You sign in with " (provider.name) "." }
                p.muted {
                    @match &user.verified_email {
                        Some(address) => { "It has verified " (address) ", so you are a member of any contest whose roster lists that address." },
                        None => "It has verified no address, so you need a link to join a contest that has a roster.",
                    }
                }
            } @else if user.password.is_some() {
                form.fields method="post" action="/login/oidc/connect" {
                    p.muted { "Connect this account, and you can then sign in with " (provider.name) "." }
                    (field("Password of this account", "", password_input("password", "current-password")))
                    button { "Connect" }
                }
            } @else {
                p.muted { "To sign in with " (provider.name) ", ask " (visit.contact()) " for a one-time link." }
            }
        }
    }
}

fn export() -> Markup {
    html! {
        section.card.choice {
            h3 { "Your data" }
            div.fields {
                p.muted { "One JSON file with your account, contests, bots, code, notes and matches. Keep it to yourself: it has your bots' and webhooks' URLs and headers." }
                a.button href={ (PREFIX) "/me/export" } download { "Download your data" }
            }
        }
    }
}

fn deletion(proof: &Proof) -> Markup {
    let delete = Action::new("DELETE", "/me")
        .redirect_to("/login?deleted=true")
        .confirm("Delete your account for good? This cannot be undone.");
    html! {
        section.card.choice id="delete" {
            h3 { "Delete the account" }
            p.muted {
                "Your names, address, bots and code go for good, and your matches stay under a placeholder. Your entries are withdrawn, "
                "and any tournament or contest that you are running is cancelled."
            }
            (proof.asked("delete", ("Password, to confirm", "password"), |password| delete.form(html! { (password) button.danger { "Delete my account" } })))
        }
    }
}
