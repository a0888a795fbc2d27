//! `/login`, `/signup` and `/logout`: the forms, and the cookie that they set and clear.

use axum::Extension;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use maud::{Markup, html};
use serde::Deserialize;

use super::{PageResult, sign_in};
use crate::api::extract::{ClientAddress, RawBody, SESSION_COOKIE};
use crate::api::problem::Problem;
use crate::service::Result;
use crate::service::accounts::SignUp;
use crate::service::tokens::{Credentials, Login, Terms};
use crate::web::Visit;
use crate::web::layout::Html;
use crate::web::parts::form::{display_name, field};
use crate::web::parts::refusal;
use crate::web::posted::{read_form, reject_cross_site};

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
    display_name: String,
    email: String,
}

#[derive(Deserialize)]
struct Query {
    /// Set when the visitor has just deleted their account.
    #[serde(default)]
    deleted: bool,
}

pub async fn login_page(visit: Visit) -> PageResult {
    let notice =
        html! { @if visit.query::<Query>()?.deleted { p.success role="status" { "Your account has been deleted." } } };
    Ok(page(&visit, FormKind::LogIn, &Fields::default(), notice))
}

pub async fn signup_page(visit: Visit) -> PageResult {
    Ok(page(&visit, FormKind::SignUp, &Fields::default(), html! {}))
}

pub async fn log_in(
    visit: Visit,
    Extension(client): Extension<ClientAddress>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let (fields, Terms { label, expires_in, .. }): (Fields, _) = (read_form(&headers, &body)?, Terms::SESSION);
    let login = Login {
        name: fields.name.trim().to_owned(),
        password: fields.password.clone(),
        label: Some(label.to_owned()),
        expires_in,
    };
    Ok(start_session(&visit, FormKind::LogIn, &fields, visit.app.log_in(client.0, login).await))
}

pub async fn sign_up(
    visit: Visit,
    Extension(client): Extension<ClientAddress>,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let fields: Fields = read_form(&headers, &body)?;
    let new = SignUp {
        name: fields.name.clone(),
        password: fields.password.clone(),
        email: Some(fields.email.clone()),
        display_name: Some(fields.display_name.clone()),
    };
    Ok(start_session(&visit, FormKind::SignUp, &fields, visit.app.sign_up(None, client.0, new, Terms::SESSION).await))
}

pub async fn log_out(visit: Visit, cookies: CookieJar, headers: HeaderMap) -> Result<Response> {
    reject_cross_site(&headers)?;
    if let Some(session) = cookies.get(SESSION_COOKIE) {
        visit.app.log_out(session.value()).await?;
    }
    Ok((visit.set_cookie(SESSION_COOKIE, "", "/", 0), Redirect::to(&visit.destination())).into_response())
}

/// Sets the session cookie and redirects, or shows the form again with the error.
fn start_session(visit: &Visit, kind: FormKind, fields: &Fields, credentials: Result<Credentials>) -> Response {
    match credentials.map_err(Problem::from) {
        Ok(credentials) => (visit.start_session(&credentials), Redirect::to(&visit.destination())).into_response(),
        Err(problem) => (problem.status, page(visit, kind, fields, refusal(&problem.detail))).into_response(),
    }
}

fn page(visit: &Visit, kind: FormKind, fields: &Fields, notice: Markup) -> Html {
    let (policy, is_sign_up) = (&visit.app.policy, kind == FormKind::SignUp);
    let title = if is_sign_up { "Sign up" } else { "Log in" };
    visit.page(title, html! {
        section.card.narrow {
            h1 { (title) }
            (notice)
            @if visit.is_kept_out() { p.muted { "This site is private." } }
            @if is_sign_up && !policy.open_signup {
                p.note { "Sign-up is closed on this server: ask " (visit.contact()) " for an account." }
            } @else {
                @if let Some(provider) = &policy.provider {
                    a.button.primary.whole href=(sign_in::link(visit)) { "Sign in with " (provider.name) }
                    p.muted.centre { a href=(sign_in::link_to_sign_in_again(visit, &visit.destination())) { "Sign in as somebody else" } }
                    @if policy.passwords { p.divider { "or" } }
                }
                @if policy.passwords { (password_form(title, is_sign_up, policy.provider.is_none(), fields)) }
            }
            @if is_sign_up {
                p.muted { "Have an account? " a href=(visit.link_and_return("/login")) { "Log in" } "." }
            } @else {
                @if visit.offers_sign_up() { p.muted { "New here? " a href=(visit.link_and_return("/signup")) { "Create an account" } "." } }
                p.muted { @if policy.passwords { "Forgot your password?" } @else { "Cannot get in?" } " Ask " (visit.contact()) " for a one-time link." }
            }
        }
    })
}

fn password_form(title: &str, is_sign_up: bool, is_only_way: bool, fields: &Fields) -> Markup {
    html! {
        form.fields method="post" {
            (field("Name", if is_sign_up { "Letters a to z, digits, - and _." } else { "" }, html! {
                input name="name" value=(fields.name) required autofocus[is_only_way] maxlength="40" autocomplete="username" autocapitalize="none";
            }))
            (field("Password", if is_sign_up { "At least 8 characters." } else { "" }, html! {
                input type="password" name="password" required autocomplete=(if is_sign_up { "new-password" } else { "current-password" });
            }))
            @if is_sign_up {
                (display_name(Some(&fields.display_name)))
                (field("Email", "Optional. Only the administrator sees it.", html! { input type="email" name="email" value=(fields.email); }))
            }
            button.primary[is_only_way] { (title) }
        }
    }
}
