//! The context of one request for a page: the user, the URL and the last game they chose.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use axum_extra::extract::CookieJar;
use serde::de::DeserializeOwned;
use url::form_urlencoded::{Serializer, parse};

use super::percent::encoded;
use crate::api::extract::{Origin, Session, is_https, read_query};
use crate::game::GameId;
use crate::service::{App, Error, Paging, Result, Viewer};
use crate::store::User;

/// Holds the game whose lobby was last opened.
pub const GAME_COOKIE: &str = "botyard_game";

/// The page to return to is kept in a cookie during a sign-in, and a cookie holds 4 KiB.
const MAX_NEXT_BYTES: usize = 2_000;

#[derive(Clone)]
pub struct Visit {
    pub app: Arc<App>,
    pub uri: Uri,
    /// The site's address.
    pub origin: String,
    pub is_https: bool,
    pub last_game: GameId,
    session: Option<Session>,
}

impl Visit {
    pub fn new(app: Arc<App>, parts: &Parts) -> Self {
        let cookies = CookieJar::from_headers(&parts.headers);
        let chosen = cookies.get(GAME_COOKIE).and_then(|cookie| cookie.value().parse::<GameId>().ok());
        let last_game =
            chosen.filter(|game| !game.is_retired()).or_else(|| GameId::offered().next()).unwrap_or_default();
        let (origin, is_https) = (Origin::of(&app, &parts.headers).0, is_https(&app, &parts.headers));
        Self { app, uri: parts.uri.clone(), origin, is_https, last_game, session: None }
    }

    /// A POST stays anonymous, since the only ones that the site takes begin or end a session.
    pub async fn authenticate(&mut self, parts: &Parts) -> Result<()> {
        if parts.method.is_safe() {
            self.session = Session::authenticate(parts, &self.app).await?;
        }
        Ok(())
    }

    /// Whether the visitor may see nothing but the ways in.
    pub fn is_kept_out(&self) -> bool {
        self.app.policy.private && self.session.is_none()
    }

    pub fn viewer(&self) -> Viewer<'_> {
        self.session.as_ref().map(|session| &session.user)
    }

    /// The error sends an anonymous visitor to the login page, which leads back here.
    pub fn session(&self) -> Result<&Session> {
        self.session.as_ref().ok_or_else(|| Error::Unauthorized("log in to see this page".to_owned()))
    }

    pub fn user(&self) -> Result<&User> {
        self.session().map(|session| &session.user)
    }

    pub fn is_user(&self, name: &str) -> bool {
        self.viewer().is_some_and(|user| user.name == name)
    }

    /// The query without `omitted`, and without the empty values that forms send.
    fn query_without(&self, omitted: &str) -> String {
        let pairs = parse(self.uri.query().unwrap_or_default().as_bytes());
        let kept = pairs.filter(|(key, value)| !value.is_empty() && key != omitted);
        Serializer::new(String::new()).extend_pairs(kept).finish()
    }

    pub fn query<T: DeserializeOwned>(&self) -> Result<T> {
        read_query(self.query_without(""))
    }

    pub fn paging(&self) -> Result<Paging> {
        self.query()
    }

    /// This page's address with another value for `key`.
    pub fn link_with(&self, key: &str, value: &str) -> String {
        let rest = self.query_without(key);
        format!("{}?{rest}{}{key}={}", self.uri.path(), if rest.is_empty() { "" } else { "&" }, encoded(value))
    }

    /// Where to go after logging in: the `next` parameter, if it is a path on this site.
    pub fn destination(&self) -> String {
        let next = parse(self.uri.query().unwrap_or_default().as_bytes()).find(|(key, _)| key == "next");
        local_or_home(next.as_ref().map_or("/", |(_, path)| path)).to_owned()
    }

    /// A link to a way of logging in, which returns to the current page afterwards.
    pub fn link_and_return(&self, form_path: &str) -> String {
        match (self.uri.path(), self.uri.path_and_query()) {
            (path, Some(here)) if !["/login", "/signup", "/logout"].iter().any(|form| path.starts_with(form)) => {
                format!("{form_path}?next={}", encoded(here.as_str()))
            }
            _ if self.destination() == "/" => form_path.to_owned(),
            _ => format!("{form_path}?next={}", encoded(&self.destination())),
        }
    }
}

/// Browsers treat `//host` and `/\host` as other sites.
pub fn local_or_home(path: &str) -> &str {
    let is_plain = path.len() <= MAX_NEXT_BYTES && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && path.starts_with('/') && !path.starts_with("//") { path } else { "/" }
}

impl<S: Send + Sync> FromRequestParts<S> for Visit {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts.extensions.remove().ok_or_else(|| Error::Internal("a page was routed outside the site".to_owned()))
    }
}
