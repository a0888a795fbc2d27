//! A bot on a loopback socket that does whatever a test scripts, down to the bytes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpSocket};
use tokio::task::{JoinHandle, JoinSet};
use tokio_rustls::TlsAcceptor;

#[derive(Clone)]
pub struct Call {
    /// From 0, over all connections.
    pub number: usize,
    /// How many calls came before it on its connection.
    pub reuses: usize,
    pub at: Instant,
    /// Such as `POST /path?query HTTP/1.1`.
    pub request_line: String,
    pub headers: HashMap<String, String>,
    pub text: String,
}

impl Call {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap()
    }

    pub fn is_signed_with(&self, secret: &str) -> bool {
        let key = BASE64_STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap();
        let signed = format!("{}.{}.{}", self.headers["webhook-id"], self.headers["webhook-timestamp"], self.text);
        let mac = Hmac::<sha2::Sha256>::new_from_slice(&key).unwrap().chain_update(signed).finalize().into_bytes();
        let expected = format!("v1,{}", BASE64_STANDARD.encode(mac));
        key.len() == 32 && self.headers["webhook-signature"].split(' ').any(|signature| signature == expected)
    }
}

#[derive(Clone)]
pub enum Act {
    /// Sends these bytes and keeps the connection.
    Send(Vec<u8>),
    /// Sends these bytes and closes.
    Close(Vec<u8>),
    /// Sends the first bytes, then the second again and again with a pause between.
    Endless(Vec<u8>, Vec<u8>, Duration),
    After(Duration, Box<Act>),
    Hang,
}

impl Act {
    pub fn index(index: usize) -> Self {
        Self::body(format!(r#"{{"index":{index}}}"#))
    }

    pub fn body(body: impl AsRef<[u8]>) -> Self {
        Self::reply(200, "", body)
    }

    /// `headers` are whole lines, each ending in CRLF.
    pub fn reply(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Self {
        let head = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n{headers}\r\n", body.as_ref().len());
        Self::Send([head.as_bytes(), body.as_ref()].concat())
    }

    pub fn after_ms(self, ms: u64) -> Self {
        Self::After(Duration::from_millis(ms), Box::new(self))
    }
}

type Script = Box<dyn Fn(&Call) -> Act + Send>;

struct Shared {
    script: Mutex<Script>,
    calls: Mutex<Vec<Call>>,
    connections: AtomicUsize,
    at_once: AtomicUsize,
    most_at_once: AtomicUsize,
    one_connection_at_a_time: AtomicBool,
}

pub struct MockBot {
    pub url: String,
    pub port: u16,
    shared: Arc<Shared>,
    listening: JoinHandle<()>,
}

impl MockBot {
    /// Always answers index 0.
    pub fn steady() -> Self {
        Self::new(|_| Act::index(0))
    }

    pub fn new(script: impl Fn(&Call) -> Act + Send + 'static) -> Self {
        Self::listen(Box::new(script), None)
    }

    /// A steady bot that, like Python's `HTTPServer`, reads no other connection until the one in hand has closed.
    pub fn one_connection_at_a_time() -> Self {
        let bot = Self::steady();
        bot.shared.one_connection_at_a_time.store(true, SeqCst);
        bot
    }

    /// A steady bot at `https://localhost`, and the PEM of its self-signed certificate.
    #[allow(deprecated, reason = "ring is the provider that botyard is built with")]
    pub fn with_tls() -> (Self, String) {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let key = rustls::pki_types::PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
        let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key.into());
        (Self::listen(Box::new(|_| Act::index(0)), Some(Arc::new(config.unwrap()).into())), made.cert.pem())
    }

    fn listen(script: Script, tls: Option<TlsAcceptor>) -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let url = format!("{}:{port}/", if tls.is_some() { "https://localhost" } else { "http://127.0.0.1" });
        let [connections, at_once, most_at_once] = <[AtomicUsize; 3]>::default();
        let shared = Arc::new(Shared {
            script: Mutex::new(script),
            calls: Mutex::default(),
            connections,
            at_once,
            most_at_once,
            one_connection_at_a_time: AtomicBool::new(false),
        });
        let listening = tokio::spawn(accept(TcpListener::from_std(listener).unwrap(), tls, shared.clone()));
        Self { url, port, shared, listening }
    }

    pub fn behave(&self, script: impl Fn(&Call) -> Act + Send + 'static) {
        *self.shared.script.lock().unwrap() = Box::new(script);
    }

    /// Closes the port and every connection.
    pub fn go_down(&self) {
        self.listening.abort();
    }

    /// Refuses connections for `outage`, then listens on the same port again.
    pub async fn restart(&mut self, outage: Duration) {
        self.go_down();
        let _ = (&mut self.listening).await;
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], self.port).into()).unwrap();
        tokio::time::sleep(outage).await;
        self.listening = tokio::spawn(accept(socket.listen(128).unwrap(), None, self.shared.clone()));
    }

    pub fn calls(&self) -> Vec<Call> {
        self.shared.calls.lock().unwrap().clone()
    }

    pub fn call_count(&self) -> usize {
        self.shared.calls.lock().unwrap().len()
    }

    pub fn connections(&self) -> usize {
        self.shared.connections.load(SeqCst)
    }

    pub fn most_at_once(&self) -> usize {
        self.shared.most_at_once.load(SeqCst)
    }

    /// Asserts the protocol's bound, `rate` × T + 2 calls, over every span between two calls.
    /// The test's own process may be late in noting a call, for which `slack` allows.
    pub fn assert_paced(&self, rate: f64, slack: Duration) {
        let times: Vec<_> = self.calls().iter().map(|call| call.at).collect();
        for (first, start) in times.iter().enumerate() {
            for (more, end) in times[first..].iter().enumerate() {
                let span = (*end - *start + slack).as_secs_f64();
                assert!((more + 1) as f64 <= rate * span + 2.0, "{} calls in {:?}", more + 1, *end - *start);
            }
        }
    }
}

impl Drop for MockBot {
    fn drop(&mut self) {
        self.go_down();
    }
}

async fn accept(listener: TcpListener, tls: Option<TlsAcceptor>, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        shared.connections.fetch_add(1, SeqCst);
        stream.set_nodelay(true).unwrap();
        if shared.one_connection_at_a_time.load(SeqCst) {
            converse(stream, &shared).await;
            continue;
        }
        let (tls, shared) = (tls.clone(), shared.clone());
        connections.spawn(async move {
            match tls {
                Some(tls) => converse(tls.accept(stream).await.ok()?, &shared).await,
                None => converse(stream, &shared).await,
            }
        });
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin, shared: &Shared) -> Option<()> {
    let mut stream = BufReader::new(stream);
    for reuses in 0.. {
        let mut call = read_call(&mut stream, reuses).await?;
        let mut act = {
            let mut calls = shared.calls.lock().unwrap();
            call.number = calls.len();
            calls.push(call.clone());
            shared.script.lock().unwrap()(&call)
        };
        shared.most_at_once.fetch_max(shared.at_once.fetch_add(1, SeqCst) + 1, SeqCst);
        while let Act::After(delay, then) = act {
            tokio::time::sleep(delay).await;
            act = *then;
        }
        shared.at_once.fetch_sub(1, SeqCst);
        match act {
            Act::Send(bytes) => stream.write_all(&bytes).await.ok()?,
            Act::Close(bytes) => return stream.write_all(&bytes).await.ok(),
            Act::Endless(first, again, pause) => {
                stream.write_all(&first).await.ok()?;
                loop {
                    stream.write_all(&again).await.ok()?;
                    tokio::time::sleep(pause).await;
                }
            }
            Act::Hang | Act::After(..) => return stream.read_u8().await.ok().map(drop),
        }
    }
    None
}

async fn read_call(stream: &mut BufReader<impl AsyncRead + Unpin>, reuses: usize) -> Option<Call> {
    let mut lines = Vec::new();
    while lines.last().is_none_or(|line| line != "\r\n") {
        let mut line = String::new();
        stream.read_line(&mut line).await.ok().filter(|&length| length > 0)?;
        lines.push(line);
    }
    let header =
        |line: &String| line.split_once(':').map(|(name, value)| (name.to_ascii_lowercase(), value.trim().to_owned()));
    let headers: HashMap<_, _> = lines[1..].iter().filter_map(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(Some(0), |length| length.parse().ok())?];
    stream.read_exact(&mut body).await.ok()?;
    Some(Call {
        number: 0,
        reuses,
        at: Instant::now(),
        request_line: lines[0].trim().to_owned(),
        headers,
        text: String::from_utf8(body).ok()?,
    })
}
