//! The few forms that are posted to the site itself.

use axum::http::HeaderMap;
use axum::http::header::{AsHeaderName, HOST, ORIGIN};
use serde::de::DeserializeOwned;

use crate::api::extract::{RawBody, read_query};
use crate::service::{Error, Result};

pub fn read_form<T: DeserializeOwned>(headers: &HeaderMap, body: &RawBody) -> Result<T> {
    reject_cross_site(headers)?;
    read_query(&body.0)
}

fn header(headers: &HeaderMap, name: impl AsHeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// Browsers say where a form was posted from in `Sec-Fetch-Site` or `Origin`, and a page cannot forge either header.
pub fn reject_cross_site(headers: &HeaderMap) -> Result<()> {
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
