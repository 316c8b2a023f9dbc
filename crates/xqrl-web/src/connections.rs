//! Accepting connections, so many at once and none for ever.

use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tower_layer::Layer;

use crate::guard::LocalAddress;
use crate::limits;

/// A connection takes requests for this long, and has as long again for its last. That ends one
/// whose client has stopped reading.
const LIFETIME: Duration = Duration::from_secs(300);
/// Of a request's line and headers.
const HEAD_BYTES: usize = 32 << 10;

/// Serves until the process ends. A connection is dropped once it has waited `idle` for a request.
pub(crate) async fn serve(listener: TcpListener, router: Router, idle: Duration) -> io::Result<()> {
    let places = Arc::new(Semaphore::new(limits::CONNECTIONS));
    loop {
        let place = Arc::clone(&places).acquire_owned().await;
        // Out of files, or a client that has left already: both pass.
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let router = router.clone();
        tokio::spawn(async move {
            let _place = place;
            converse(stream, router, idle).await
        });
    }
}

async fn converse(stream: TcpStream, router: Router, idle: Duration) -> io::Result<()> {
    let local = Extension(LocalAddress(stream.local_addr()?.ip()));
    let service = TowerToHyperService::new(local.layer(router));
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(idle).max_buf_size(HEAD_BYTES);
    let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
    if timeout(LIFETIME, connection.as_mut()).await.is_err() {
        connection.as_mut().graceful_shutdown();
        drop(timeout(LIFETIME, connection).await);
    }
    Ok(())
}
