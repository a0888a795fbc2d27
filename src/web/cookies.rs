//! Sets the site's cookies.

use axum::http::header::SET_COOKIE;
use axum::http::{HeaderMap, HeaderName};

use crate::api::extract::is_https;

/// The `Set-Cookie` header for the response to a request with these `headers`.
pub fn set_cookie(headers: &HeaderMap, name: &str, value: &str, max_age_s: u32) -> [(HeaderName, String); 1] {
    let secure = if is_https(headers) { "; Secure" } else { "" };
    [(SET_COOKIE, format!("{name}={value}; Path=/; Max-Age={max_age_s}; HttpOnly; SameSite=Lax{secure}"))]
}
