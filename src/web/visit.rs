//! The context of one request for a page: the user, the URL and the last game they chose.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::Uri;
use axum::http::request::Parts;
use axum_extra::extract::CookieJar;
use serde::de::DeserializeOwned;
use url::form_urlencoded::{Serializer, parse};

use super::percent::encoded;
use crate::api::extract::{MaybeUser, Origin, read_query};
use crate::game::GameId;
use crate::service::{App, Error, Paging, Result, Viewer};
use crate::store::User;

/// Holds the game whose lobby was last opened.
pub const GAME_COOKIE: &str = "botyard_game";

#[derive(Clone)]
pub struct Visit {
    pub app: Arc<App>,
    pub uri: Uri,
    /// The site's address.
    pub origin: String,
    pub last_game: GameId,
    user: Option<User>,
}

impl Visit {
    pub fn new(app: Arc<App>, parts: &Parts) -> Self {
        let cookies = CookieJar::from_headers(&parts.headers);
        let chosen = cookies.get(GAME_COOKIE).and_then(|cookie| cookie.value().parse::<GameId>().ok());
        let last_game =
            chosen.filter(|game| !game.is_retired()).or_else(|| GameId::offered().next()).unwrap_or_default();
        Self { app, uri: parts.uri.clone(), origin: Origin::of(&parts.headers).0, last_game, user: None }
    }

    /// A POST stays anonymous, since the only ones that the site takes begin or end a session.
    pub async fn authenticate(&mut self, parts: &mut Parts) -> Result<()> {
        if parts.method.is_safe() {
            self.user = MaybeUser::from_request_parts(parts, &self.app).await?.0;
        }
        Ok(())
    }

    pub fn viewer(&self) -> Viewer<'_> {
        self.user.as_ref()
    }

    /// The logged-in user. The error sends an anonymous visitor to the login page, which leads back here.
    pub fn user(&self) -> Result<&User> {
        self.viewer().ok_or_else(|| Error::Unauthorized("log in to see this page".to_owned()))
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

    /// A link to `/login` or `/signup` that returns to the current page afterwards.
    pub fn link_and_return(&self, form_path: &str) -> String {
        match (self.uri.path(), self.uri.path_and_query()) {
            ("/login" | "/signup" | "/logout", _) | (_, None) => {
                self.uri.query().map_or_else(|| form_path.to_owned(), |query| format!("{form_path}?{query}"))
            }
            (_, Some(here)) => format!("{form_path}?next={}", encoded(here.as_str())),
        }
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Visit {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        parts.extensions.remove().ok_or_else(|| Error::Internal("a page was routed outside the site".to_owned()))
    }
}
