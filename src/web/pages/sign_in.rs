//! `/login/oidc`: sends the browser to the OpenID provider, and starts a session when it comes back.

use axum::Extension;
use axum::http::HeaderMap;
use axum::http::header::REFRESH;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use maud::html;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::api::extract::{ClientAddress, Path, RawBody, Session};
use crate::api::problem::Problem;
use crate::oidc::Callback;
use crate::service::sign_in::{Pending, SignedIn};
use crate::service::{Error, Result};
use crate::web::Visit;
use crate::web::cookies::SetCookie;
use crate::web::parts::link::encoded;
use crate::web::parts::text;
use crate::web::posted::{read_form, reject_cross_site};
use crate::web::visit::local_or_home;

pub const CALLBACK: &str = "/login/oidc/callback";
/// Each sign-in has a cookie of its own, named after its state, so that two tabs do not spoil each other's.
const COOKIE_PREFIX: &str = "botyard_sign_in_";
const COOKIE_MINUTES: u32 = 15;

/// What the cookie holds. No server stores anything, so any of them can finish the sign-in.
#[derive(Serialize, Deserialize)]
struct Kept {
    pending: Pending,
    next: String,
}

#[derive(Deserialize)]
struct Query {
    /// Whether the provider must ask who this is even if it knows.
    #[serde(default)]
    again: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    password: String,
}

/// It names the site's public address, because the provider returns there and the cookie must be there too.
pub fn link(visit: &Visit) -> String {
    format!("{}{}", visit.origin, visit.link_and_return("/login/oidc"))
}

pub fn link_to_sign_in_again(visit: &Visit, next: &str) -> String {
    format!("{}/login/oidc?again=true&next={}", visit.origin, encoded(next))
}

fn keep(visit: &Visit, pending: Pending, next: &str) -> SetCookie {
    let name = format!("{COOKIE_PREFIX}{}", pending.attempt.state);
    let value = BASE64_URL_SAFE_NO_PAD.encode(json!(Kept { pending, next: next.to_owned() }).to_string());
    visit.set_cookie(&name, &value, CALLBACK, 60 * COOKIE_MINUTES)
}

pub async fn begin(visit: Visit, Extension(client): Extension<ClientAddress>) -> Result<Response> {
    let (Query { again }, next) = (visit.query()?, visit.destination());
    Ok(match visit.app.begin_sign_in(client.0, again).await {
        Ok((url, pending)) => (keep(&visit, pending, &next), Redirect::to(url.as_str())).into_response(),
        Err(error) => failure(&visit, error, &format!("/login?next={}", encoded(&next))),
    })
}

/// It is a form and not a link, or anyone could get a person signed in to an account that is not theirs.
pub async fn begin_by_link(
    visit: Visit,
    Path(token): Path<String>,
    Extension(client): Extension<ClientAddress>,
    headers: HeaderMap,
) -> Result<Response> {
    reject_cross_site(&headers)?;
    let begun = visit.app.begin_sign_in_by_link(client.0, &token).await;
    Ok(leave_after_post(&visit, begun, "/", &format!("/links/{}", encoded(&token))))
}

/// Lets the provider open an account that has only had a password.
pub async fn connect(
    visit: Visit,
    Extension(client): Extension<ClientAddress>,
    cookies: CookieJar,
    headers: HeaderMap,
    body: RawBody,
) -> Result<Response> {
    let Fields { password } = read_form(&headers, &body)?;
    let session = Session::of_cookie(&cookies, &visit.app)
        .await?
        .ok_or_else(|| Error::Unauthorized("log in first".to_owned()))?;
    let begun = visit.app.begin_connecting(session.asker(client), password).await;
    Ok(leave_after_post(&visit, begun, "/account", "/account#connect"))
}

/// The security policy forbids a form to redirect to another site, so this is a page that moves on by itself.
fn leave_after_post(visit: &Visit, begun: Result<(Url, Pending)>, next: &str, back: &str) -> Response {
    let (url, pending) = match begun {
        Ok(begun) => begun,
        Err(error) => return failure(visit, error, back),
    };
    let page = visit.page(
        "Signing in",
        html! { section.narrow.notice { h1 { "Signing in" } a.button.primary href=(url) { "Continue" } } },
    );
    (keep(visit, pending, next), [(REFRESH, format!("0; url={url}"))], page).into_response()
}

pub async fn finish(visit: Visit, Extension(client): Extension<ClientAddress>, cookies: CookieJar) -> Result<Response> {
    let callback: Callback = visit.query()?;
    let cookie = cookies.get(&format!("{COOKIE_PREFIX}{}", callback.state.as_deref().unwrap_or_default()));
    let kept = cookie
        .and_then(|cookie| serde_json::from_slice::<Kept>(&BASE64_URL_SAFE_NO_PAD.decode(cookie.value()).ok()?).ok());
    let Some((cookie, Kept { pending, next })) = cookie.zip(kept) else {
        let cause = format!(
            "the answer's state is not that of a sign-in from this browser. It may have been used already, have taken over \
             {COOKIE_MINUTES} minutes, or have begun at another address than {}",
            visit.origin
        );
        return Ok(failure(&visit, Error::Forbidden(cause), "/login"));
    };
    let (forget, next) = (visit.set_cookie(cookie.name(), "", CALLBACK, 0), local_or_home(&next));
    let SignedIn { credentials, is_new, contest } =
        match visit.app.finish_sign_in(visit.viewer(), client.0, pending, callback).await {
            Ok(signed_in) => signed_in,
            Err(error) => {
                return Ok((forget, failure(&visit, error, &format!("/login?next={}", encoded(next)))).into_response());
            }
        };
    if let Ok(replaced) = visit.session() {
        visit.app.log_out(&replaced.token).await?;
    }
    let next = contest.map_or_else(|| next.to_owned(), |id| format!("/contests/{id}"));
    let next = if is_new { format!("/welcome?next={}", encoded(&next)) } else { next };
    Ok((visit.start_session(&credentials), forget, Redirect::to(&next)).into_response())
}

fn failure(visit: &Visit, error: Error, back: &str) -> Response {
    let problem = Problem::from(error);
    let page = visit.page(
        "The sign-in failed",
        html! {
            section.narrow.notice {
                h1 { "The sign-in failed" }
                p.error.sentence role="alert" { (text::for_people(&problem.detail)) "." }
                a.button.primary href=(back) { "Try again" }
                p.muted { "If it keeps failing, tell " (visit.contact()) "." }
            }
        },
    );
    (problem.status, page).into_response()
}
