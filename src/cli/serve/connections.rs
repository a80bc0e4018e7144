//! Accepts HTTP connections, and limits their count and how long a client can stall.

use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutWriter;
use tower_http::timeout::RequestBodyTimeoutLayer;

const BACKLOG: u32 = 1024;

/// A socket becomes writable only when much of its send buffer is free. With the default of several MiB, the write
/// timeout would expire for a client that reads slowly.
const SEND_BUFFER_BYTES: u32 = 128 << 10;

pub struct ConnectionLimits {
    /// Further connections wait in the listen backlog.
    pub max_connection_count: usize,
    /// Applies to receiving a request's headers, to each read of its body, and to each write of the response.
    pub client_timeout: Duration,
}

pub fn bind_listener(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows, this option would let another process bind the same port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Serves `router` until `shutdown` completes, and then waits for the responses in progress.
pub async fn serve_connections(
    mut listener: TcpListener,
    router: Router,
    limits: ConnectionLimits,
    shutdown: impl Future<Output = ()>,
) {
    let service = TowerToHyperService::new(router.layer(RequestBodyTimeoutLayer::new(limits.client_timeout)));
    let mut builder = http1::Builder::new();
    // The header timeout also runs while a connection is idle between requests.
    builder.timer(TokioTimer::new()).header_read_timeout(limits.client_timeout);
    let permits = Arc::new(Semaphore::new(limits.max_connection_count.min(Semaphore::MAX_PERMITS)));
    let connections = GracefulShutdown::new();
    let mut shutdown = pin!(shutdown);
    loop {
        // axum's `accept` retries after an error, such as the file descriptor limit.
        let accept = async { (permits.clone().acquire_owned().await, Listener::accept(&mut listener).await) };
        let (permit, (stream, _)) = tokio::select! {
            accepted = accept => accepted,
            () = &mut shutdown => break,
        };
        let _ = stream.set_nodelay(true);
        let mut stream = TimeoutWriter::new(stream);
        stream.set_timeout(Some(limits.client_timeout));
        let connection = connections.watch(builder.serve_connection(TokioIo::new(Box::pin(stream)), service.clone()));
        tokio::spawn(async move {
            let _ = connection.await;
            drop(permit);
        });
    }
    drop(listener);
    connections.shutdown().await;
}
