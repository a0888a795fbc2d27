//! The API client that commands use. It knows a server only through its JSON, so it works with
//! newer ones too. Uses `player` for TLS, and the pure core.

mod address;
mod error;
mod link;
mod logins;

use std::time::Duration;

pub use address::ServerUrl;
use bytes::Bytes;
pub use error::{Error, Result};
pub use link::{Credentials, Link};
pub use logins::{Login, Logins};
use reqwest::{Method, Response};
use serde_json::Value;

use crate::player::remote::tls_config;

const CONNECT_WAIT: Duration = Duration::from_secs(10);
/// A server gives up on a request after 90 s, and says so.
const USUAL_WAIT: Duration = Duration::from_secs(100);
const MAX_DOCUMENT_BYTES: usize = 128 << 20;
const MAX_PAGE_ITEMS: usize = 500;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    server: ServerUrl,
    token: Option<String>,
}

impl Client {
    pub fn new(server: ServerUrl, extra_roots_pem: Option<&[u8]>) -> std::result::Result<Self, String> {
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls_config(extra_roots_pem)?)
            .user_agent(concat!("botyard/", env!("CARGO_PKG_VERSION")))
            // A redirect could carry a password to another host.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_WAIT)
            .read_timeout(USUAL_WAIT)
            // Before the server closes them, at 30 s.
            .pool_idle_timeout(Duration::from_secs(20));
        let builder = if server.is_loopback() { builder.no_proxy() } else { builder };
        Ok(Self { http: builder.build().map_err(|error| error.to_string())?, server, token: None })
    }

    pub fn with_token(&self, token: Option<String>) -> Self {
        Self { token, ..self.clone() }
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    pub fn server(&self) -> &ServerUrl {
        &self.server
    }

    pub fn get(&self, path: &[&str]) -> Request {
        self.request(Method::GET, path, None)
    }

    pub fn post(&self, path: &[&str], body: Value) -> Request {
        self.request(Method::POST, path, Some(body))
    }

    pub fn patch(&self, path: &[&str], body: Value) -> Request {
        self.request(Method::PATCH, path, Some(body))
    }

    pub fn delete(&self, path: &[&str]) -> Request {
        self.request(Method::DELETE, path, None)
    }

    fn request(&self, method: Method, path: &[&str], body: Option<Value>) -> Request {
        let path = path.iter().map(|segment| segment.trim().to_owned()).collect();
        Request { client: self.clone(), method, path, query: Vec::new(), body, wait: USUAL_WAIT }
    }
}

#[derive(Clone)]
pub struct Request {
    client: Client,
    method: Method,
    /// Segments under `/api/v1`, not yet escaped.
    path: Vec<String>,
    query: Vec<(&'static str, String)>,
    body: Option<Value>,
    wait: Duration,
}

impl Request {
    /// Adds a query parameter, if it has a value.
    pub fn with(mut self, key: &'static str, value: Option<impl ToString>) -> Self {
        self.query.extend(value.map(|value| (key, value.to_string())));
        self
    }

    /// Gives up on the answer sooner than usual.
    pub fn within(self, wait: Duration) -> Self {
        Self { wait, ..self }
    }

    /// The answer's document, to which keys can be added.
    pub async fn object(self) -> Result<Value> {
        let server = self.client.server.clone();
        Some(self.json().await?).filter(Value::is_object).ok_or_else(|| Error::foreign(&server))
    }

    /// The answer's document; `null` where it has none.
    pub async fn json(self) -> Result<Value> {
        let (server, wait) = (self.client.server.clone(), self.wait);
        let read = async { self.download().await?.whole(MAX_DOCUMENT_BYTES).await };
        let body = tokio::time::timeout(wait, read).await.map_err(|_| Error::silent(&server))??;
        if body.is_empty() {
            Ok(Value::Null)
        } else {
            serde_json::from_slice(&body).map_err(|_| Error::foreign(&server))
        }
    }

    /// A list's first `most` items, over as many pages as that takes.
    pub async fn items(self, most: usize) -> Result<Vec<Value>> {
        let (mut items, mut cursor) = (Vec::new(), None::<String>);
        while items.len() < most {
            let limit = (most - items.len()).min(MAX_PAGE_ITEMS);
            let mut page = self.clone().with("limit", Some(limit)).with("cursor", cursor.as_ref()).json().await?;
            let found = page.get_mut("items").and_then(Value::as_array_mut);
            items.append(found.ok_or_else(|| Error::foreign(&self.client.server))?);
            match page["next"].as_str() {
                Some(next) if cursor.as_deref() != Some(next) => cursor = Some(next.to_owned()),
                _ => break,
            }
        }
        Ok(items)
    }

    /// The answer's body as it arrives. Only silence times out, so it can be of any length.
    pub async fn download(self) -> Result<Download> {
        let Client { http, server, token } = self.client;
        let mut request = http.request(self.method, server.route(&self.path, &self.query)?);
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        if let Some(body) = &self.body {
            request = request.json(body);
        }
        let response = request.send().await.map_err(|error| Error::of_transport(&server, &error))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let download = Download { response, server: server.clone() };
        if status.is_success() {
            return Ok(download);
        }
        Err(Error::of_answer(&server, status, &headers, &download.whole(1 << 20).await.unwrap_or_default()))
    }
}

pub struct Download {
    response: Response,
    server: ServerUrl,
}

impl Download {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        self.response.chunk().await.map_err(|error| Error::of_transport(&self.server, &error))
    }

    async fn whole(mut self, most_bytes: usize) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > most_bytes {
                return Err(Error::Other(format!("the answer of {} is over {} MiB", self.server, most_bytes >> 20)));
            }
        }
        Ok(body)
    }
}
