//! `/login`, `/signup` and `/logout`: the forms, and the cookie that they set and clear.

use axum::Extension;
use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use maud::html;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::PageResult;
use crate::api::extract::{ClientAddress, RawBody, SESSION_COOKIE, read_query};
use crate::api::problem::Problem;
use crate::service::accounts::{Credentials, Login, SignUp};
use crate::service::{Error, Result};
use crate::web::Visit;
use crate::web::cookies::set_cookie;
use crate::web::layout::Html;
use crate::web::parts::form::field;

pub const SESSION_SECONDS: u32 = 30 * 86_400;
pub const TOKEN_LABEL: &str = "browser";

#[derive(Clone, Copy, PartialEq)]
enum FormKind {
    LogIn,
    SignUp,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    name: String,
    password: String,
    email: String,
}

pub async fn login_page(visit: Visit) -> PageResult {
    Ok(form(&visit, FormKind::LogIn, &Fields::default(), None))
}

pub async fn signup_page(visit: Visit) -> PageResult {
    Ok(form(&visit, FormKind::SignUp, &Fields::default(), None))
}

pub async fn log_in(
    visit: Visit,
    Extension(client): Extension<ClientAddress>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let fields: Fields = read_form(&headers, &body)?;
    let (name, password) = (fields.name.trim().to_owned(), fields.password.clone());
    let login = Login { name, password, label: Some(TOKEN_LABEL.to_owned()), expires_in: Some(SESSION_SECONDS) };
    Ok(start_session(&visit, &headers, FormKind::LogIn, &fields, visit.app.log_in(client.0, login).await))
}

pub async fn sign_up(
    visit: Visit,
    Extension(client): Extension<ClientAddress>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let fields: Fields = read_form(&headers, &body)?;
    let new =
        SignUp { name: fields.name.clone(), password: fields.password.clone(), email: Some(fields.email.clone()) };
    let credentials = visit.app.sign_up(None, client.0, new, TOKEN_LABEL, Some(SESSION_SECONDS)).await;
    Ok(start_session(&visit, &headers, FormKind::SignUp, &fields, credentials))
}

pub async fn log_out(visit: Visit, cookies: CookieJar, headers: HeaderMap) -> Result<Response> {
    reject_cross_site(&headers)?;
    if let Some(session) = cookies.get(SESSION_COOKIE) {
        visit.app.log_out(session.value()).await?;
    }
    Ok((set_cookie(&headers, SESSION_COOKIE, "", 0), Redirect::to(&destination(&visit))).into_response())
}

pub fn read_form<T: DeserializeOwned>(headers: &HeaderMap, body: &RawBody) -> Result<T> {
    reject_cross_site(headers)?;
    read_query(&body.0)
}

/// Sets the session cookie and redirects, or shows the form again with the error.
fn start_session(
    visit: &Visit,
    headers: &HeaderMap,
    kind: FormKind,
    fields: &Fields,
    credentials: Result<Credentials>,
) -> Response {
    match credentials.map_err(Problem::from) {
        Ok(Credentials { token, .. }) => {
            (set_cookie(headers, SESSION_COOKIE, &token, SESSION_SECONDS), Redirect::to(&destination(visit)))
                .into_response()
        }
        Err(problem) => (problem.status, form(visit, kind, fields, Some(&problem.detail))).into_response(),
    }
}

/// The `next` parameter, if it is a path on this site. Browsers treat `//host` and `/\host` as other sites.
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

/// Browsers say where a form was posted from in `Sec-Fetch-Site` or `Origin`, and a page cannot forge either header.
fn reject_cross_site(headers: &HeaderMap) -> Result<()> {
    let is_same_origin = match (header(headers, "sec-fetch-site"), header(headers, ORIGIN)) {
        (Some(site), _) => matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => origin.split_once("://").is_some_and(|(_, host)| Some(host) == header(headers, HOST)),
        (None, None) => true,
    };
    if is_same_origin {
        Ok(())
    } else {
        Err(Error::Forbidden("this form was sent from another site: open it here and try again".to_owned()))
    }
}

fn form(visit: &Visit, kind: FormKind, fields: &Fields, error: Option<&str>) -> Html {
    let is_sign_up = kind == FormKind::SignUp;
    let (title, is_open) = (if is_sign_up { "Sign up" } else { "Log in" }, visit.app.policy.open_signup);
    visit.page(title, html! {
        section.card.narrow {
            h1 { (title) }
            @if is_sign_up && !is_open {
                p.note { "Sign-up is closed on this server: ask its administrator for an account." }
            } @else {
                form.fields method="post" {
                    @if let Some(error) = error { p.error role="alert" { (error) } }
                    (field("Name", if is_sign_up { "Letters, digits, - and _." } else { "" }, html! {
                        input name="name" value=(fields.name) required autofocus maxlength="40" autocomplete="username" autocapitalize="none";
                    }))
                    (field("Password", if is_sign_up { "At least 8 characters." } else { "" }, html! {
                        input type="password" name="password" required autocomplete=(if is_sign_up { "new-password" } else { "current-password" });
                    }))
                    @if is_sign_up {
                        (field("Email", "Optional. Only the administrator sees it.", html! { input type="email" name="email" value=(fields.email); }))
                    }
                    button.primary { (title) }
                }
            }
            @if is_sign_up {
                p.muted { "Have an account? " a href=(visit.link_and_return("/login")) { "Log in" } "." }
            } @else if is_open {
                p.muted { "New here? " a href=(visit.link_and_return("/signup")) { "Create an account" } "." }
            }
        }
    })
}
