//! `/links/{token}`: a one-time link. It sets a new account's password, or gives its place to the account in use.

use axum::Extension;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use serde::Deserialize;

use super::PageResult;
use super::login::{SESSION_SECONDS, TOKEN_LABEL, read_form};
use crate::api::extract::{ClientAddress, Path, RawBody, SESSION_COOKIE};
use crate::api::problem::Problem;
use crate::service::links::{LinkView, NewPassword};
use crate::service::{Error, Result};
use crate::web::Visit;
use crate::web::cookies::set_cookie;
use crate::web::layout::Html;
use crate::web::parts::form::{Action, field};
use crate::web::parts::link::encoded;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    password: String,
    again: String,
}

/// Opening it changes nothing, since mail programs open links to look at them.
pub async fn page(visit: Visit, Path(token): Path<String>) -> PageResult {
    Ok(form(&visit, &token, &visit.app.link(&token).await?, None))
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
        true => {
            visit
                .app
                .set_password_by_link(client.0, &token, NewPassword { password }, TOKEN_LABEL, Some(SESSION_SECONDS))
                .await
        }
        false => Err(Error::Invalid("the two passwords are not the same".to_owned())),
    };
    let next = link.contest.map_or_else(|| "/".to_owned(), |id| format!("/contests/{id}"));
    Ok(match credentials.map_err(Problem::from) {
        Ok(credentials) => {
            (set_cookie(&headers, SESSION_COOKIE, &credentials.token, SESSION_SECONDS), Redirect::to(&next))
                .into_response()
        }
        Err(problem) => (problem.status, form(&visit, &token, &link, Some(&problem.detail))).into_response(),
    })
}

fn form(visit: &Visit, token: &str, link: &LinkView, error: Option<&str>) -> Html {
    let password =
        |name| html! { input type="password" name=(name) required minlength="8" autocomplete="new-password"; };
    visit.page("Welcome", html! {
        section.card.narrow {
            h1 { "Welcome" @if let Some(name) = &link.full_name { ", " (name) } }
            @if let Some(contest) = &link.contest_name { p { "This link is your place in " strong { (contest) } "." } }
            @if let Some(user) = visit.viewer() {
                (Action::new("POST", format!("/links/{}/claim", encoded(token))).redirect_to("/contests/{id}").form(html! {
                    p { "You are logged in as " strong { (user.name) } ". The organiser will know this account by the name above." }
                    button.primary { "Take part as " (user.name) }
                }))
                form.fields method="post" action=(format!("/logout?next={}", encoded(visit.uri.path()))) {
                    button { "Log out, and use a new account" }
                }
            } @else {
                form.fields method="post" {
                    @if let Some(error) = error { p.error role="alert" { (error) } }
                    (field("Your user name", "Note it down: you log in with it. Other members see this, and not your real name.", html! {
                        input name="name" value=(link.user) readonly autocomplete="username";
                    }))
                    (field("Choose a password", "At least 8 characters.", password("password")))
                    (field("The same again", "", password("again")))
                    button.primary { "Set the password" }
                }
                p.muted { "Have an account here already? " a href=(visit.link_and_return("/login")) { "Log in" } " to use that instead." }
            }
        }
    })
}
