//! Answers scrapes.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, TcpListener};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use hyper::header::{ALLOW, CONTENT_TYPE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode};
use hyper_util::rt::TokioIo;
use prometheus_client::encoding::text;
use prometheus_client::registry::Registry;
use tokio::task::JoinHandle;

use crate::failure::Failure;

/// One more closes the oldest, so idle peers can neither use up descriptors nor keep a scraper out.
const MOST_CONNECTIONS: usize = 16;
const LONGEST_CONNECTION: Duration = Duration::from_secs(10);
const MOST_REQUEST_BYTES: usize = 16 << 10;
/// After `bind` has failed, or `accept`, as it does while descriptors are short.
const PAUSE: Duration = Duration::from_millis(100);
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// `[HOST:]PORT`
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    host: String,
    port: u16,
}

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
        let host = match host.strip_prefix('[').and_then(|host| host.strip_suffix(']')) {
            Some(host) => Some(host.into()),
            None if host.is_empty() => Some(Ipv4Addr::LOCALHOST.to_string()),
            None => (!host.contains([':', '/'])).then(|| host.into()),
        };
        let address = host.zip(port.parse().ok()).map(|(host, port)| Self { host, port });
        address.ok_or("expected a port up to 65535, as in 9464, 0.0.0.0:9464 or [::1]:9464")
    }
}

impl Address {
    fn listen(&self) -> io::Result<TcpListener> {
        TcpListener::bind((self.host.as_str(), self.port)).and_then(|it| it.set_nonblocking(true).map(|()| it))
    }
}

pub struct Endpoint {
    address: Address,
    /// `None` while the port is in use.
    listener: Option<TcpListener>,
    registry: Arc<Registry>,
}

impl Endpoint {
    /// A service that is restarted may find the port with its last watcher, and must start all the same.
    pub fn bind(address: &Address, registry: Registry, is_for_service: bool) -> Result<Self, Failure> {
        let listener = match address.listen() {
            Ok(listener) => Some(listener),
            Err(cause) if is_for_service && cause.kind() == ErrorKind::AddrInUse => None,
            Err(cause) => {
                let help = match cause.kind() {
                    ErrorKind::AddrInUse | ErrorKind::PermissionDenied => "name another port, or 0 for any free one",
                    _ => "name an address of this machine, or 0.0.0.0 for all of them",
                };
                let message = format!("cannot serve metrics on port {} of `{}`: {cause}", address.port, address.host);
                return Err(Failure::Refused { message, help: help.into() });
            }
        };
        Ok(Self { address: address.clone(), listener, registry: Arc::new(registry) })
    }

    /// What its user cannot know of where it listens.
    pub fn news(&self) -> Option<String> {
        let Some(listener) = &self.listener else {
            return Some(format!("port {} is in use, so the metrics are served once it is free", self.address.port));
        };
        let chosen = listener.local_addr().ok().filter(|_| self.address.port == 0)?;
        Some(format!("metrics are at http://{chosen}/metrics"))
    }

    pub async fn serve(mut self) -> io::Result<()> {
        let listener = loop {
            match self.listener.take().or_else(|| self.address.listen().ok()) {
                Some(listener) => break tokio::net::TcpListener::from_std(listener)?,
                None => tokio::time::sleep(PAUSE).await,
            }
        };
        let mut connections = VecDeque::<JoinHandle<_>>::new();
        loop {
            let Ok((stream, _)) = listener.accept().await else {
                tokio::time::sleep(PAUSE).await;
                continue;
            };
            connections.retain(|connection| !connection.is_finished());
            if connections.len() == MOST_CONNECTIONS
                && let Some(oldest) = connections.pop_front()
            {
                oldest.abort();
                _ = oldest.await;
            }
            let registry = Arc::clone(&self.registry);
            let service = service_fn(move |request| {
                std::future::ready(Ok::<_, Infallible>(answer(request.method(), request.uri().path(), &registry)))
            });
            let mut http = http1::Builder::new();
            http.keep_alive(false).half_close(true).max_buf_size(MOST_REQUEST_BYTES);
            let connection = http.serve_connection(TokioIo::new(stream), service);
            connections.push_back(tokio::spawn(tokio::time::timeout(LONGEST_CONNECTION, connection)));
            // A request that has come is answered before a burst of later connections can displace it.
            tokio::task::yield_now().await;
        }
    }
}

fn answer(method: &Method, path: &str, registry: &Registry) -> Response<String> {
    let response = Response::builder();
    let response = match (method, path) {
        (&Method::GET | &Method::HEAD, "/metrics") => {
            let mut body = String::new();
            text::encode(&mut body, registry).expect("a string takes any text");
            response.header(CONTENT_TYPE, OPEN_METRICS).body(body)
        }
        (_, "/metrics") => response.status(StatusCode::METHOD_NOT_ALLOWED).header(ALLOW, "GET, HEAD").body("".into()),
        _ => response.status(StatusCode::NOT_FOUND).body("The metrics are at /metrics.\n".into()),
    };
    response.expect("the headers are valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_with_no_host_is_on_loopback() {
        for (text, host, port) in [
            ("9464", "127.0.0.1", 9464),
            (":0", "127.0.0.1", 0),
            ("0.0.0.0:1", "0.0.0.0", 1),
            ("[::1]:80", "::1", 80),
            ("localhost:65535", "localhost", 65535),
        ] {
            assert_eq!(text.parse(), Ok(Address { host: host.into(), port }));
        }
        for bad in ["", ":", "65536", "-1", "localhost", "::1", "::", "http://localhost:80", "a:80/metrics"] {
            assert!(bad.parse::<Address>().is_err(), "{bad}");
        }
    }
}
