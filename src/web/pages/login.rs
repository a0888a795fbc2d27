//! `/login`, `/signup` and `/logout`: the forms, and the cookie that they set and clear.

use axum::Extension;
use axum::http::header::{HOST, ORIGIN, SET_COOKIE};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use serde::Deserialize;

use super::Shown;
use crate::api::extract::{ClientAddress, RawBody, SESSION_COOKIE, cookie, read_query};
use crate::api::problem::Problem;
use crate::service::accounts::{Credentials, Login, SignUp};
use crate::service::{Error, Result};
use crate::web::Visit;
use crate::web::layout::Html;
use crate::web::parts::form::field;

const STAY_SECONDS: u32 = 30 * 86_400;
const TOKEN_LABEL: &str = "browser";

#[derive(Clone, Copy, PartialEq)]
enum Door {
    LogIn,
    SignUp,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Typed {
    name: String,
    password: String,
    email: String,
}

pub async fn login_page(visit: Visit) -> Shown {
    Ok(form(&visit, Door::LogIn, &Typed::default(), None))
}

pub async fn signup_page(visit: Visit) -> Shown {
    Ok(form(&visit, Door::SignUp, &Typed::default(), None))
}

pub async fn log_in(
    visit: Visit,
    Extension(client): Extension<ClientAddress>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let typed = read_form(&headers, &body)?;
    let (name, password) = (typed.name.trim().to_owned(), typed.password.clone());
    let login = Login { name, password, label: Some(TOKEN_LABEL.to_owned()), expires_in: Some(STAY_SECONDS) };
    Ok(enter(&visit, &headers, Door::LogIn, &typed, visit.app.log_in(client.0, login).await))
}

pub async fn sign_up(
    visit: Visit,
    Extension(client): Extension<ClientAddress>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let typed = read_form(&headers, &body)?;
    let new = SignUp { name: typed.name.clone(), password: typed.password.clone(), email: Some(typed.email.clone()) };
    let credentials = match visit.app.sign_up(None, client.0, new).await {
        Ok(lasting) => visit.app.exchange_token(&lasting.token, TOKEN_LABEL, STAY_SECONDS).await,
        refused => refused,
    };
    Ok(enter(&visit, &headers, Door::SignUp, &typed, credentials))
}

pub async fn log_out(visit: Visit, parts: Parts) -> Result<Response> {
    refuse_other_sites(&parts.headers)?;
    if let Some(token) = cookie(&parts, SESSION_COOKIE) {
        visit.app.log_out(token).await?;
    }
    Ok(([(SET_COOKIE, cookie_line(&parts.headers, SESSION_COOKIE, "", 0))], Redirect::to("/")).into_response())
}

fn read_form(headers: &HeaderMap, body: &RawBody) -> Result<Typed> {
    refuse_other_sites(headers)?;
    read_query(&String::from_utf8_lossy(&body.0))
}

fn enter(visit: &Visit, headers: &HeaderMap, door: Door, typed: &Typed, credentials: Result<Credentials>) -> Response {
    match credentials.map_err(Problem::from) {
        Ok(Credentials { token, .. }) => {
            let cookie = cookie_line(headers, SESSION_COOKIE, &token, STAY_SECONDS);
            ([(SET_COOKIE, cookie)], Redirect::to(&destination(visit))).into_response()
        }
        Err(problem) => {
            let status = StatusCode::from_u16(problem.status).unwrap_or(StatusCode::BAD_REQUEST);
            (status, form(visit, door, typed, Some(&problem.detail))).into_response()
        }
    }
}

/// `next`, if it is a path on this site. Browsers read `//host` and `/\host` as another one.
fn destination(visit: &Visit) -> String {
    #[derive(Deserialize)]
    struct Query {
        next: String,
    }
    let is_local = |path: &String| {
        path.starts_with('/')
            && !path.starts_with("//")
            && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
    };
    visit.query().ok().map(|query: Query| query.next).filter(is_local).unwrap_or_else(|| "/".to_owned())
}

fn header(headers: &HeaderMap, name: impl axum::http::header::AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// A browser names the site that a post comes from in one of two headers, which no page can forge.
fn refuse_other_sites(headers: &HeaderMap) -> Result<()> {
    let is_own = match (header(headers, "sec-fetch-site"), header(headers, ORIGIN)) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, host)| Some(host) == header(headers, HOST)),
        (None, None) => true,
    };
    if is_own {
        Ok(())
    } else {
        Err(Error::Forbidden("this form was sent from another site: open it here and try again".to_owned()))
    }
}

/// The server speaks plain HTTP, so only the browser or a proxy can tell it of TLS.
pub fn cookie_line(headers: &HeaderMap, name: &str, value: &str, seconds: u32) -> String {
    let is_https = [header(headers, ORIGIN), header(headers, "x-forwarded-proto")]
        .into_iter()
        .flatten()
        .any(|said| said.starts_with("https"));
    format!(
        "{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{}",
        if is_https { "; Secure" } else { "" }
    )
}

fn form(visit: &Visit, door: Door, typed: &Typed, refusal: Option<&str>) -> Html {
    let is_new = door == Door::SignUp;
    let (title, is_open) = (if is_new { "Sign up" } else { "Log in" }, visit.app.policy.open_signup);
    visit.page(title, html! {
        section.card.narrow {
            h1 { (title) }
            @if is_new && !is_open {
                p.note { "Sign-up is closed on this server: ask its administrator for an account." }
            } @else {
                form.fields method="post" {
                    @if let Some(refusal) = refusal { p.error role="alert" { (refusal) } }
                    (field("Name", if is_new { "Letters, digits, - and _." } else { "" }, html! {
                        input name="name" value=(typed.name) required autofocus maxlength="40" autocomplete="username" autocapitalize="none";
                    }))
                    (field("Password", if is_new { "At least 8 characters." } else { "" }, html! {
                        input type="password" name="password" required autocomplete=(if is_new { "new-password" } else { "current-password" });
                    }))
                    @if is_new {
                        (field("Email", "Optional. Only the administrator sees it.", html! { input type="email" name="email" value=(typed.email); }))
                    }
                    button.primary { (title) }
                }
            }
            @if is_new {
                p.muted { "Have an account? " a href=(visit.returning_from("/login")) { "Log in" } "." }
            } @else if is_open {
                p.muted { "New here? " a href=(visit.returning_from("/signup")) { "Create an account" } "." }
            }
        }
    })
}
