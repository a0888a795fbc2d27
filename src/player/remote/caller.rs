//! One HTTP exchange with a bot, on a kept-alive connection where there is one.
//!
//! This sits directly on hyper's connection, because naming faults needs what a general client
//! hides: whether the connection was reused, and whether any byte of the reply came.

use std::collections::HashMap;
use std::future::poll_fn;
use std::io::{self, Read};
use std::net::IpAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::bot_url::{Origin, Request};
use super::connect::{Connector, Stream};
use super::error::CallError;
use super::stalls::Stalls;
use super::{AddressGuard, BotUrl};
use crate::protocol::{Fault, FaultKind, MAX_REPLY_BYTES};

const KEEP_IDLE: Duration = Duration::from_secs(30);
/// An error status already decides the fault, so its body is not waited for long.
const ERROR_BODY_WAIT: Duration = Duration::from_secs(1);
/// A host's error page can hold its fonts and pictures before it names the error.
const MAX_ERROR_BYTES: usize = 256 * 1024;
const MAX_HEADER_BYTES: usize = 64 * 1024;

pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// Decoded. After a 2xx status, longer than `MAX_REPLY_BYTES` if reading stopped at the limit.
    pub body: Vec<u8>,
}

/// How a call will get to the bot.
pub enum Route {
    Kept(Connection),
    Dial(Vec<IpAddr>),
}

/// How far a call has got, which is still known after the call has timed out.
#[derive(Default)]
pub struct Progress {
    sent: AtomicBool,
}

impl Progress {
    pub fn was_sent(&self) -> bool {
        self.sent.load(Ordering::Relaxed)
    }
}

struct IdleConnection {
    since: Instant,
    connection: Connection,
    _place: OwnedSemaphorePermit,
}

pub struct Caller {
    connector: Connector,
    idle: Mutex<HashMap<Origin, Vec<IdleConnection>>>,
    /// One permit for each idle connection that may be kept.
    idle_places: Arc<Semaphore>,
    pub(super) stalls: Arc<Stalls>,
}

impl Caller {
    pub fn new(guard: Option<AddressGuard>, extra_roots_pem: Option<&[u8]>) -> Result<Arc<Self>, String> {
        let caller = Arc::new(Self {
            connector: Connector::new(guard, extra_roots_pem)?,
            idle: Mutex::default(),
            idle_places: Arc::new(Semaphore::new(Semaphore::MAX_PERMITS)),
            stalls: Stalls::watch(),
        });
        let weak = Arc::downgrade(&caller);
        tokio::spawn(async move {
            while weak.upgrade().inspect(|caller| caller.tidy_up()).is_some() {
                tokio::time::sleep(KEEP_IDLE / 6).await;
            }
        });
        Ok(caller)
    }

    /// Call it before any call is made.
    pub fn limit_idle_connections(&self, most: usize) {
        self.idle_places.forget_permits(self.idle_places.available_permits().saturating_sub(most));
    }

    /// Why `url` could never be called, if its name or the address guard says so. Nothing is dialled.
    pub async fn reason_to_refuse(&self, url: &BotUrl) -> Option<Fault> {
        match self.connector.addresses(url.origin()).await {
            Err(CallError::Fault(kind, detail)) => Some(kind.because(detail)),
            Err(CallError::OurNetwork(detail)) => Some(FaultKind::Unreachable.because(detail)),
            _ => None,
        }
    }

    /// `fresh` forbids a kept-alive connection.
    pub(super) async fn route(&self, url: &BotUrl, fresh: bool) -> Result<Route, CallError> {
        match if fresh { None } else { self.take_idle(url.origin()) } {
            Some(connection) => Ok(Route::Kept(connection)),
            None => Box::pin(self.connector.addresses(url.origin())).await.map(Route::Dial),
        }
    }

    pub(super) async fn call(
        &self,
        url: &BotUrl,
        route: Route,
        request: Request,
        keep_alive: bool,
        progress: &Progress,
    ) -> Result<Response, CallError> {
        let reused = matches!(route, Route::Kept(_));
        let mut connection = match route {
            Route::Kept(connection) => connection,
            // Boxed, or every call's future would be as large as a TLS handshake.
            Route::Dial(addresses) => {
                Connection::over(Box::pin(self.connector.connect(url.origin(), &addresses)).await?).await?
            }
        };
        progress.sent.store(true, Ordering::Relaxed);
        match connection.exchange(request).await {
            Ok((response, _)) if reused && response.status == StatusCode::REQUEST_TIMEOUT => Err(CallError::Stale),
            Ok((response, reusable)) => {
                if reusable && keep_alive {
                    self.keep(url.origin(), connection);
                }
                Ok(response)
            }
            Err(_) if reused && !connection.has_received.load(Ordering::Relaxed) => Err(CallError::Stale),
            Err(error) => Err(broken(&error)),
        }
    }

    fn take_idle(&self, origin: &Origin) -> Option<Connection> {
        loop {
            let IdleConnection { mut connection, .. } = self.idle.lock().get_mut(origin)?.pop()?;
            if connection.is_open() {
                return Some(connection);
            }
        }
    }

    fn keep(&self, origin: &Origin, connection: Connection) {
        let Ok(place) = self.idle_places.clone().try_acquire_owned() else { return };
        let (mut idle, kept) = (self.idle.lock(), IdleConnection { since: Instant::now(), connection, _place: place });
        match idle.get_mut(origin) {
            Some(connections) => connections.push(kept),
            None => drop(idle.insert(origin.clone(), vec![kept])),
        }
    }

    pub(super) fn close_connections(&self, url: &BotUrl) {
        self.idle.lock().remove(url.origin());
    }

    fn tidy_up(&self) {
        self.connector.resolver.forget_old_names();
        self.idle.lock().retain(|_, connections| {
            connections.retain_mut(|idle| idle.since.elapsed() < KEEP_IDLE && idle.connection.is_open());
            !connections.is_empty()
        });
    }
}

fn broken(error: &hyper::Error) -> CallError {
    if error.is_parse_too_large() {
        return CallError::Fault(FaultKind::TooLarge, "the reply's headers are over 64 KiB or 100 lines".to_owned());
    }
    let what = if error.is_parse() { "the reply is not HTTP/1.1" } else { "the connection broke" };
    let cause = std::error::Error::source(error).map_or(error.to_string(), ToString::to_string);
    CallError::Fault(FaultKind::Unreachable, format!("{what}: {cause}"))
}

/// The task that makes a call polls the connection itself, which saves two task switches for each call.
pub struct Connection {
    sender: http1::SendRequest<Full<Bytes>>,
    /// `None` once closed.
    driver: Option<Box<http1::Connection<TokioIo<WatchedStream>, Full<Bytes>>>>,
    has_received: Arc<AtomicBool>,
}

impl Connection {
    async fn over(stream: Stream) -> Result<Self, CallError> {
        let has_received = Arc::<AtomicBool>::default();
        let io = TokioIo::new(WatchedStream { stream, has_received: has_received.clone() });
        let handshake = http1::Builder::new().writev(false).max_header_size(MAX_HEADER_BYTES).handshake(io);
        let (sender, driver) = handshake.await.map_err(|error| broken(&error))?;
        Ok(Self { sender, driver: Some(Box::new(driver)), has_received })
    }

    fn is_open(&mut self) -> bool {
        let mut context = Context::from_waker(Waker::noop());
        self.driver.as_mut().is_some_and(|driver| Pin::new(driver).poll(&mut context).is_pending())
            && self.sender.is_ready()
    }

    /// The response, and whether all of it was read.
    async fn exchange(&mut self, request: Request) -> hyper::Result<(Response, bool)> {
        self.has_received.store(false, Ordering::Relaxed);
        let mut reading = pin!(read_response(self.sender.send_request(request)));
        poll_fn(|context| {
            if self.driver.as_mut().is_some_and(|driver| Pin::new(driver).poll(context).is_ready()) {
                self.driver = None;
            }
            reading.as_mut().poll(context)
        })
        .await
    }
}

async fn read_response(
    sent: impl Future<Output = hyper::Result<http::Response<Incoming>>>,
) -> hyper::Result<(Response, bool)> {
    let (head, incoming) = sent.await?.into_parts();
    let mut body = Vec::new();
    let most = if head.status.is_success() { MAX_REPLY_BYTES } else { MAX_ERROR_BYTES };
    let reading = read_body(incoming, &mut body, most);
    let whole = if head.status.is_success() {
        reading.await?
    } else {
        matches!(tokio::time::timeout(ERROR_BODY_WAIT, reading).await, Ok(Ok(true)))
    };
    if is_gzip(&body) {
        let mut decoded = Vec::new();
        let read = flate2::read::MultiGzDecoder::new(&body[..]).take(most as u64 + 1).read_to_end(&mut decoded);
        if read.is_ok() && (whole || decoded.len() > most) {
            body = decoded;
        }
    }
    Ok((Response { status: head.status, headers: head.headers, body }, whole))
}

fn is_gzip(body: &[u8]) -> bool {
    body.starts_with(&[0x1f, 0x8b])
}

/// Whether the body ended within the limit.
async fn read_body(mut incoming: Incoming, body: &mut Vec<u8>, most: usize) -> hyper::Result<bool> {
    while let Some(frame) = incoming.frame().await {
        body.extend_from_slice(frame?.data_ref().map_or(&[], |data| &data[..]));
        let framing = if is_gzip(body) { 1024 } else { 0 };
        if body.len() > most + framing {
            return Ok(false);
        }
    }
    Ok(true)
}

/// A stream that notes when a byte arrives.
struct WatchedStream {
    stream: Stream,
    has_received: Arc<AtomicBool>,
}

impl AsyncRead for WatchedStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let polled = Pin::new(&mut self.stream).poll_read(context, buffer);
        if buffer.filled().len() > before {
            self.has_received.store(true, Ordering::Relaxed);
        }
        match polled {
            // Many servers close the connection without a TLS close_notify. HTTP's framing still detects a truncated body.
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => Poll::Ready(Ok(())),
            other => other,
        }
    }
}

impl AsyncWrite for WatchedStream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
