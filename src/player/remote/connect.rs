//! Opens a connection to a bot. The address guard sees the very addresses that are dialled.

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, FutureExt, Shared};
use futures_util::stream::{FuturesUnordered, StreamExt};
use parking_lot::Mutex;
use rustix::io::Errno;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;
use tokio_util::either::Either;
use url::Host;

use super::AddressGuard;
use super::bot_url::Origin;
use super::caller::CallError;
use crate::protocol::FaultKind;

/// How long one address may keep a call from trying the next.
const NEXT_ADDRESS_AFTER: Duration = Duration::from_millis(750);
const MOST_ADDRESSES: usize = 4;
const KEEP_LOOKUP: Duration = Duration::from_secs(30);

pub type Stream = Either<TcpStream, Box<TlsStream<TcpStream>>>;
type Lookup = Shared<BoxFuture<'static, Option<Vec<IpAddr>>>>;

pub struct Connector {
    /// `None` calls whatever it is told to, as local commands do.
    guard: Option<AddressGuard>,
    tls: TlsConnector,
    /// One lookup per name at a time, so that a slow name server cannot take every blocking thread.
    lookups: Mutex<HashMap<String, (Instant, Lookup)>>,
}

impl Connector {
    pub fn new(guard: Option<AddressGuard>, extra_roots_pem: Option<&[u8]>) -> Result<Self, String> {
        Ok(Self { guard, tls: Arc::new(tls_config(extra_roots_pem)?).into(), lookups: Mutex::default() })
    }

    /// The addresses of `origin` that may be dialled; never none.
    pub async fn addresses(&self, origin: &Origin) -> Result<Vec<IpAddr>, CallError> {
        let mut addresses = match &origin.host {
            Host::Domain(name) => self.look_up(name).await?,
            Host::Ipv4(address) => vec![(*address).into()],
            Host::Ipv6(address) => vec![address.to_canonical()],
        };
        let overlooked = self.guard.as_ref().and_then(|guard| guard.overlooked_net(&addresses));
        addresses.retain(|&address| self.guard.as_ref().is_none_or(|guard| guard.allows(address)));
        if addresses.is_empty() {
            if let Some(net) = overlooked {
                return Err(CallError::Trouble(format!("this worker lacks the server's --allow-net {net}")));
            }
            let detail = "the URL leads to an address that is not public; the operator can allow its network with --allow-net CIDR";
            return Err(CallError::Fault(FaultKind::BlockedAddress, detail.to_owned()));
        }
        addresses.truncate(MOST_ADDRESSES);
        Ok(addresses)
    }

    pub async fn connect(&self, origin: &Origin) -> Result<Stream, CallError> {
        let addresses = self.addresses(origin).await?;
        let stream = dial(&addresses, origin.port).await?;
        if !origin.tls {
            return Ok(Either::Left(stream));
        }
        let tls = |detail: String| CallError::Fault(FaultKind::Tls, detail);
        let name = origin.host.to_string().trim_matches(['[', ']']).to_owned();
        let name = ServerName::try_from(name).map_err(|_| tls("no certificate can name this host".to_owned()))?;
        let stream =
            self.tls.connect(name, stream).await.map_err(|error| tls(format!("the TLS handshake failed: {error}")))?;
        Ok(Either::Right(Box::new(stream)))
    }

    async fn look_up(&self, name: &str) -> Result<Vec<IpAddr>, CallError> {
        let lookup = {
            let mut lookups = self.lookups.lock();
            lookups.retain(|_, (at, lookup)| at.elapsed() < KEEP_LOOKUP && lookup.peek() != Some(&None));
            lookups.entry(name.to_owned()).or_insert_with(|| (Instant::now(), start_lookup(name.to_owned()))).1.clone()
        };
        lookup.await.ok_or_else(|| {
            // The resolver reports a lack of descriptors as an unknown name.
            match tokio::net::TcpSocket::new_v4() {
                Err(error) if is_our_trouble(&error) => failure(error),
                _ => CallError::Fault(FaultKind::Unreachable, "the host name was not found".to_owned()),
            }
        })
    }
}

/// Trusts the usual public authorities, and any certificates in `extra_roots_pem`.
pub fn tls_config(extra_roots_pem: Option<&[u8]>) -> Result<rustls::ClientConfig, String> {
    let mut roots = rustls::RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.into() };
    if let Some(pem) = extra_roots_pem {
        let (added, _) = roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten());
        if added == 0 {
            return Err("the file holds no PEM certificate".to_owned());
        }
    }
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but sqlx uses it and it builds with a C compiler alone"
    )]
    let builder = rustls::ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let builder = builder.with_safe_default_protocol_versions().map_err(|error| error.to_string())?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth())
}

fn start_lookup(name: String) -> Lookup {
    let task = tokio::task::spawn_blocking(move || {
        let mut addresses: Vec<_> =
            (name.as_str(), 0).to_socket_addrs().ok()?.map(|found| found.ip().to_canonical()).collect();
        // Many servers have no IPv6 route.
        addresses.sort_by_key(IpAddr::is_ipv6);
        Some(addresses)
    });
    task.map(|done| done.ok().flatten()).boxed().shared()
}

/// The first connection to any of `addresses`; each is tried a little later than the one before.
async fn dial(addresses: &[IpAddr], port: u16) -> Result<TcpStream, CallError> {
    let (mut untried, mut attempts) = (addresses.iter(), FuturesUnordered::new());
    loop {
        attempts.extend(untried.next().map(|&address| TcpStream::connect((address, port))));
        match tokio::time::timeout(NEXT_ADDRESS_AFTER, attempts.next()).await {
            Ok(Some(Ok(stream))) => return stream.set_nodelay(true).map(|()| stream).map_err(failure),
            Ok(Some(Err(error))) if is_our_trouble(&error) || attempts.len() + untried.len() == 0 => {
                return Err(failure(error));
            }
            Ok(None) => return Err(failure(io::ErrorKind::NotFound.into())),
            Ok(Some(Err(_))) | Err(_) => {}
        }
    }
}

fn is_our_trouble(error: &io::Error) -> bool {
    matches!(Errno::from_io_error(error), Some(Errno::MFILE | Errno::NFILE | Errno::NOBUFS | Errno::NOMEM))
}

fn failure(error: io::Error) -> CallError {
    if is_our_trouble(&error) {
        CallError::Trouble(format!("cannot open a connection: {error}"))
    } else {
        CallError::Fault(FaultKind::Unreachable, format!("cannot connect: {error}"))
    }
}
