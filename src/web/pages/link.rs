//! `/links/{token}`: a one-time link. It opens its account, or gives its place in a contest to the account in use.

use axum::Extension;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use maud::{Markup, html};
use serde::Deserialize;

use crate::api::extract::{ClientAddress, Path, RawBody};
use crate::api::problem::Problem;
use crate::service::links::{LinkView, NewPassword};
use crate::service::tokens::Terms;
use crate::service::{Error, Result};
use crate::web::Visit;
use crate::web::layout::Html;
use crate::web::parts::form::{Action, field};
use crate::web::parts::link::encoded;
use crate::web::parts::refusal;
use crate::web::posted::read_form;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    password: String,
    again: String,
}

/// Opening it changes nothing, since mail programs open links to look at them.
pub async fn page(visit: Visit, Path(token): Path<String>) -> Result<Response> {
    match visit.app.link(&token).await {
        Err(Error::NotFound(why)) => Ok((StatusCode::NOT_FOUND, dead_link(&visit, &why)).into_response()),
        link => Ok(form(&visit, &token, &link?, None).into_response()),
    }
}

fn dead_link(visit: &Visit, why: &str) -> Html {
    let title = "This link does not work";
    visit.page(title, html! {
        section.narrow.notice { h1 { (title) } p.sentence { (why) "." } a.button.primary href="/login" { "Log in" } }
    })
}

pub async fn set_password(
    visit: Visit,
    Path(token): Path<String>,
    Extension(client): Extension<ClientAddress>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let (Fields { password, again }, link) = (read_form(&headers, &body)?, visit.app.link(&token).await?);
    let credentials = match password == again {
        true => visit.app.set_password_by_link(client.0, &token, NewPassword { password }, Terms::SESSION).await,
        false => Err(Error::Invalid("the two passwords are not the same".to_owned())),
    };
    let next = link.contest.map_or_else(|| "/".to_owned(), |id| format!("/contests/{id}"));
    Ok(match credentials.map_err(Problem::from) {
        Ok(credentials) => (visit.start_session(&credentials), Redirect::to(&next)).into_response(),
        Err(problem) => (problem.status, form(&visit, &token, &link, Some(&problem.detail))).into_response(),
    })
}

fn form(visit: &Visit, token: &str, link: &LinkView, error: Option<&str>) -> Html {
    let (policy, title) = (&visit.app.policy, if link.is_reset { "Get back into your account" } else { "Welcome" });
    visit.page(title, html! {
        section.card.narrow {
            h1 { (title) @if let Some(name) = &link.full_name { ", " (name) } }
            @if let Some(contest) = &link.contest_name { p { "This link is your place in " strong { (contest) } "." } }
            @if let Some(user) = visit.viewer().filter(|_| link.contest.is_some()) {
                (Action::new("POST", format!("/links/{}/claim", encoded(token))).redirect_to("/contests/{id}").form(html! {
                    p { "You are logged in as " strong { (user.name) } ". The organiser will know this account by the name above." }
                    button.primary { "Take part as " (user.name) }
                }))
                form.fields method="post" action=(format!("/logout?next={}", encoded(visit.uri.path()))) {
                    button { "Log out, and use a new account" }
                }
            } @else {
                @if link.contest.is_none() {
                    p {
                        "This link opens the account " strong { (link.user) } ", once."
                        @if link.is_reset { " Its sessions and tokens will end, and what you choose here will be the only way into it." }
                    }
                }
                @if let Some(user) = visit.viewer().filter(|user| user.name != link.user) {
                    p.note { "You are logged in as " (user.name) ". If the link is for somebody else, send it to them unused." }
                }
                @if let Some(error) = error { (refusal(error)) }
                @if let Some(provider) = &policy.provider {
                    form.fields method="post" action={ "/links/" (encoded(token)) "/oidc" } { button.primary.whole { "Sign in with " (provider.name) } }
                    @if policy.passwords { p.divider { "or" } }
                }
                @if policy.passwords { (password_form(link, policy.provider.is_none())) }
                @if link.contest.is_some() && policy.passwords {
                    p.muted { "Have an account here already? " a href=(visit.link_and_return("/login")) { "Log in" } " to use that instead." }
                }
            }
        }
    })
}

fn password_form(link: &LinkView, is_only_way: bool) -> Markup {
    let password =
        |name| html! { input type="password" name=(name) required minlength="8" autocomplete="new-password"; };
    let privacy = if link.contest.is_some() { " Other members see this, and not your real name." } else { "" };
    html! {
        form.fields method="post" {
            (field("Your user name", &format!("Note it down: you log in with it.{privacy}"), html! {
                input name="name" value=(link.user) readonly autocomplete="username";
            }))
            (field("Choose a password", "At least 8 characters.", password("password")))
            (field("The same again", "", password("again")))
            button.primary[is_only_way] { "Set the password" }
        }
    }
}
