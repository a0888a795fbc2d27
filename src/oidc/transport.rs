//! The HTTP client that talks to the provider. The operator chose the provider, so the address guard does not apply.

use std::io;
use std::pin::Pin;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use openidconnect::{AsyncHttpClient, HttpRequest, HttpResponse};

use crate::player::remote::tls_config;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: usize = 1 << 20;

pub struct Transport(reqwest::Client);

impl Transport {
    pub fn new(extra_roots_pem: Option<&[u8]>, is_loopback: bool) -> Result<Self, String> {
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls_config(extra_roots_pem)?)
            .user_agent(concat!("botyard/", env!("CARGO_PKG_VERSION")))
            // A redirect could carry the client's secret to another host.
            .redirect(reqwest::redirect::Policy::none())
            .timeout(TIMEOUT);
        let builder = if is_loopback { builder.no_proxy() } else { builder };
        builder.build().map(Self).map_err(|error| error.to_string())
    }

    async fn exchange(&self, request: HttpRequest) -> io::Result<HttpResponse> {
        let request = request.try_into().map_err(io::Error::other)?;
        let response: http::Response<reqwest::Body> = self.0.execute(request).await.map_err(io::Error::other)?.into();
        let (head, body) = response.into_parts();
        let body = Limited::new(body, MAX_REPLY_BYTES).collect().await.map_err(io::Error::other)?;
        Ok(HttpResponse::from_parts(head, body.to_bytes().into()))
    }
}

impl<'a> AsyncHttpClient<'a> for Transport {
    type Error = io::Error;
    type Future = Pin<Box<dyn Future<Output = io::Result<HttpResponse>> + Send + 'a>>;

    fn call(&'a self, request: HttpRequest) -> Self::Future {
        Box::pin(self.exchange(request))
    }
}
