//! One request to the API, and reading its reply.

use crate::player::remote::tls_config;
use crate::service::Page;
use bytes::Bytes;
use reqwest::{Method, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use std::time::Duration;

use super::{Error, JsonReply, Result, ServerUrl};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Longer than the 90 s after which a server gives up on a request, so that its explanation still arrives.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(100);
const MAX_REPLY_BYTES: usize = 128 << 20;
const MAX_PAGE_ITEMS: usize = 500;

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    server: ServerUrl,
    pub(super) token: Option<String>,
}

impl Client {
    pub fn new(server: ServerUrl, extra_roots_pem: Option<&[u8]>) -> std::result::Result<Self, String> {
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls_config(extra_roots_pem)?)
            .user_agent(concat!("botyard/", env!("CARGO_PKG_VERSION")))
            // A redirect could carry a password to another host.
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(REQUEST_TIMEOUT)
            // The server closes idle connections after 30 s.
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

    pub fn post(&self, path: &[&str], body: impl Serialize) -> Request {
        self.request(Method::POST, path, Some(Body::Json(json!(body))))
    }

    /// Sends a file as it is.
    pub fn upload(&self, path: &[&str], file: Vec<u8>) -> Request {
        self.request(Method::POST, path, Some(Body::File(file)))
    }

    pub fn patch(&self, path: &[&str], body: impl Serialize) -> Request {
        self.request(Method::PATCH, path, Some(Body::Json(json!(body))))
    }

    pub fn delete(&self, path: &[&str]) -> Request {
        self.request(Method::DELETE, path, None)
    }

    fn request(&self, method: Method, path: &[&str], body: Option<Body>) -> Request {
        let path = path.iter().map(|segment| segment.trim().to_owned()).collect();
        Request { client: self.clone(), method, path, query: Vec::new(), body, timeout: REQUEST_TIMEOUT }
    }
}

#[derive(Clone)]
enum Body {
    Json(Value),
    File(Vec<u8>),
}

#[derive(Clone)]
pub struct Request {
    client: Client,
    method: Method,
    /// Segments under `/api/v1`, not yet escaped.
    path: Vec<String>,
    query: Vec<(&'static str, String)>,
    body: Option<Body>,
    timeout: Duration,
}

impl Request {
    /// Adds a query parameter, if it has a value.
    pub fn with(mut self, key: &'static str, value: Option<impl ToString>) -> Self {
        self.query.extend(value.map(|value| (key, value.to_string())));
        self
    }

    /// Gives up on the reply sooner than usual.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// A reply without a body counts as an empty object.
    pub async fn send(self) -> Result<JsonReply> {
        let (server, timeout) = (self.client.server.clone(), self.timeout);
        let read = async { self.download().await?.read_to_end(MAX_REPLY_BYTES).await };
        let body = tokio::time::timeout(timeout, read).await.map_err(|_| Error::timed_out(&server))??;
        if body.is_empty() {
            return Ok(JsonReply::default());
        }
        serde_json::from_slice(&body).map_err(|_| Error::not_botyard(&server))
    }

    /// Fetches a list's first `most` items, over as many pages as that takes.
    pub async fn items(self, most: usize) -> Result<Vec<JsonReply>> {
        let (mut items, mut cursor) = (Vec::new(), None);
        while items.len() < most {
            let limit = (most - items.len()).min(MAX_PAGE_ITEMS);
            let reply = self.clone().with("limit", Some(limit)).with("cursor", cursor.as_ref()).send().await?;
            let page: Page<JsonReply> =
                serde_json::from_value(json!(reply)).map_err(|_| Error::not_botyard(&self.client.server))?;
            items.extend(page.items);
            if page.next.is_none() || page.next == cursor {
                break;
            }
            cursor = page.next;
        }
        Ok(items)
    }

    /// Fetches a whole list, and reads each item.
    pub async fn read_items<T: DeserializeOwned>(self) -> Result<Vec<T>> {
        self.items(usize::MAX).await?.iter().map(JsonReply::read).collect()
    }

    /// Streams the reply's body. It may take any time in all, as long as data keeps arriving.
    pub async fn download(self) -> Result<Download> {
        let Client { http, server, token } = self.client;
        let mut request = http.request(self.method, server.route(&self.path, &self.query).map_err(Error::Other)?);
        if let Some(token) = token {
            request = request.bearer_auth(token);
        }
        request = match self.body {
            Some(Body::Json(body)) => request.json(&body),
            Some(Body::File(bytes)) => request.body(bytes),
            None => request,
        };
        let response = request.send().await.map_err(|error| Error::from_transport(&server, &error))?;
        let (status, headers) = (response.status(), response.headers().clone());
        let download = Download { response, server: server.clone() };
        if status.is_success() {
            return Ok(download);
        }
        let body = download.read_to_end(1 << 20).await.unwrap_or_default();
        Err(Error::from_response(&server, status, &headers, &body))
    }
}

pub struct Download {
    response: Response,
    server: ServerUrl,
}

impl Download {
    pub async fn chunk(&mut self) -> Result<Option<Bytes>> {
        self.response.chunk().await.map_err(|error| Error::from_transport(&self.server, &error))
    }

    async fn read_to_end(mut self, most_bytes: usize) -> Result<Vec<u8>> {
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
