//! Accepts connections, up to a limit, and finds each request's client address.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderMap, Request};
use axum::response::IntoResponse;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use ipnet::IpNet;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::middleware::MAX_HEADER_BYTES;
use super::open_files::REFUSED_AT_ONCE;
use crate::api::extract::ClientAddress;
use crate::api::problem::Problem;
use crate::service::Quota;

/// How long a request's headers may take. This also closes idle connections.
const HEADER_TIMEOUT: Duration = Duration::from_secs(30);
#[cfg(target_os = "linux")]
const WRITE_TIMEOUT: Duration = Duration::from_secs(120);
const REFUSAL_TIMEOUT: Duration = Duration::from_secs(1);
const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

pub async fn bind(address: &str) -> std::io::Result<TcpListener> {
    let found = tokio::net::lookup_host(address.trim())
        .await?
        .min_by_key(|found| found.is_ipv6())
        .ok_or(std::io::ErrorKind::NotFound)?;
    let socket = if found.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    // Accepted connections inherit this timeout. Without it, a client that stops reading would keep its connection.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&socket).set_tcp_user_timeout(Some(WRITE_TIMEOUT))?;
    socket.bind(found)?;
    // The backlog is large because many viewers can connect at the same moment.
    socket.listen(4_096)
}

/// Who may connect, and how often.
pub struct Admission {
    pub connections: Quota,
    /// These carry many clients' requests, so their connections count only against the total.
    pub trusted_proxies: Vec<IpNet>,
}

pub async fn run(listener: TcpListener, routes: Router, admission: Admission, stopping: CancellationToken) {
    let (refusing, connections) = (Arc::new(Semaphore::new(REFUSED_AT_ONCE)), GracefulShutdown::new());
    let (routes, trusted_proxies) = (TowerToHyperService::new(routes), Arc::<[IpNet]>::from(admission.trusted_proxies));
    let mut http = http1::Builder::new();
    // The buffer only bounds memory. `middleware` holds headers to the exact limit.
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIMEOUT).max_buf_size(2 * MAX_HEADER_BYTES);
    while let Some(accepted) = stopping.run_until_cancelled(listener.accept()).await {
        let Ok((stream, peer)) = accepted.inspect_err(|error| tracing::warn!(%error, "cannot accept a connection"))
        else {
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let is_proxy = trusted_proxies.iter().any(|net| net.contains(&peer.ip().to_canonical()));
        let place = match admission.connections.take((!is_proxy).then_some(peer.ip()), None) {
            Ok(place) => place,
            Err(cause) => {
                if let Ok(permit) = refusing.clone().try_acquire_owned() {
                    tokio::spawn(async move { (refuse(stream, cause.into()).await, drop(permit)) });
                    // In a flood, this lets the refusals keep up with the accepting.
                    tokio::task::yield_now().await;
                }
                continue;
            }
        };
        let _ = stream.set_nodelay(true);
        let (routes, trusted_proxies) = (routes.clone(), trusted_proxies.clone());
        let service = service_fn(move |mut request: Request<_>| {
            let client = client_address(peer.ip(), request.headers(), &trusted_proxies);
            request.extensions_mut().insert(ClientAddress(client));
            routes.call(request)
        });
        let connection = connections.watch(http.serve_connection(TokioIo::new(stream), service));
        tokio::spawn(async move { (connection.await.is_ok(), drop(place)) });
    }
    drop(listener);
    let _ = tokio::time::timeout(DRAIN_TIMEOUT, connections.shutdown()).await;
}

/// Answers the first request with the reason. A connection that was only closed would look like a crash to its client.
async fn refuse(stream: TcpStream, problem: Problem) {
    let answer = service_fn(|_| std::future::ready(Ok::<_, Infallible>(problem.clone().into_response())));
    let connection = http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), answer);
    let _ = tokio::time::timeout(REFUSAL_TIMEOUT, connection).await;
}

/// Follows X-Forwarded-For backwards from the peer while each hop is a trusted proxy. Earlier entries could be forged.
fn client_address(peer: IpAddr, headers: &HeaderMap, trusted: &[IpNet]) -> IpAddr {
    let hops = headers
        .get_all("x-forwarded-for")
        .iter()
        .rev()
        .flat_map(|header| header.to_str().unwrap_or_default().rsplit(','));
    let mut client = peer.to_canonical();
    for hop in hops.map(str::trim) {
        match hop.parse::<IpAddr>().or_else(|_| hop.parse::<std::net::SocketAddr>().map(|address| address.ip())) {
            Ok(before) if trusted.iter().any(|net| net.contains(&client)) => client = before.to_canonical(),
            _ => break,
        }
    }
    client
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    #[cfg(target_os = "linux")]
    async fn a_connection_has_a_limit_on_how_long_it_may_leave_an_answer_unread() {
        let listener = bind("127.0.0.1:0").await.unwrap();
        let _client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let (accepted, _) = listener.accept().await.unwrap();
        assert_eq!(socket2::SockRef::from(&accepted).tcp_user_timeout().unwrap(), Some(WRITE_TIMEOUT));
    }

    #[test]
    fn only_a_trusted_proxy_can_name_the_client() {
        let headers =
            HeaderMap::from_iter([("x-forwarded-for".parse().unwrap(), "1.1.1.1, 2.2.2.2, 10.0.0.7".parse().unwrap())]);
        let client =
            |peer: &str, trusted: &[IpNet]| client_address(peer.parse().unwrap(), &headers, trusted).to_string();
        let proxies = ["10.0.0.0/8".parse().unwrap()];
        assert_eq!(
            [client("10.0.0.1", &[]), client("3.3.3.3", &proxies), client("10.0.0.1", &proxies)],
            ["10.0.0.1", "3.3.3.3", "2.2.2.2"]
        );
    }
}
