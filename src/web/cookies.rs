//! Sets the site's cookies.

use axum::http::HeaderName;
use axum::http::header::SET_COOKIE;
use axum::response::AppendHeaders;

use super::Visit;
use crate::api::extract::SESSION_COOKIE;
use crate::service::tokens::{Credentials, SESSION_SECONDS};

pub type SetCookie = AppendHeaders<[(HeaderName, String); 1]>;

impl Visit {
    /// A `max_age_s` of 0 removes the cookie.
    pub fn set_cookie(&self, name: &str, value: &str, path: &str, max_age_s: u32) -> SetCookie {
        let secure = if self.is_https { "; Secure" } else { "" };
        AppendHeaders([(
            SET_COOKIE,
            format!("{name}={value}; Path={path}; Max-Age={max_age_s}; HttpOnly; SameSite=Lax{secure}"),
        )])
    }

    pub fn start_session(&self, credentials: &Credentials) -> SetCookie {
        self.set_cookie(SESSION_COOKIE, &credentials.token, "/", SESSION_SECONDS)
    }
}
