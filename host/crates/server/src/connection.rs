//! One HTTP/2 connection of the gRPC port: its settings, and the ways in which it ends.

use std::convert::Infallible;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use hyper::server::conn::http2::Builder;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use tokio::sync::{Notify, watch};

use crate::goaway::WithGoAway;
use crate::joined::with_joined_writes;
use crate::listener::Connection;
use crate::router::Router;

/// Calls at once on one connection; a client queues the rest. Crossplane uses a single connection,
/// so this is well above what one tenant can have waiting.
const MAX_STREAMS: u32 = 8192;
/// h2 keeps a stream that broke the protocol until the client reads its reset, so these need a bound. It
/// counts them over a connection's whole life, and then cuts off every tenant's calls, so it is wide.
const MAX_STREAM_ERRORS: usize = 1 << 16;
/// Wide enough that a request arrives in one go, and not a window update at a time.
const STREAM_WINDOW: u32 = 4 << 20;
const CONNECTION_WINDOW: u32 = 16 << 20;
/// A connection holds a frame that is arriving outside the memory budget.
const MAX_FRAME: u32 = 64 << 10;

/// How far the server is with stopping.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Serving,
    /// Each client is asked to leave.
    Draining,
    /// h2's own shutdown ends the connections that are left.
    Closing,
}

impl Phase {
    pub async fn begins(self, mut phase: watch::Receiver<Self>) {
        _ = phase.wait_for(|phase| *phase >= self).await;
    }
}

/// Closes a connection from outside its task, with whatever it has yet to send.
#[derive(Default)]
pub struct Closer {
    is_closed: AtomicBool,
    signal: Notify,
}

impl Closer {
    pub fn close(&self) {
        self.is_closed.store(true, Relaxed);
        self.signal.notify_one();
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }
}

/// Holds `phase` for as long as the connection is open.
pub async fn serve(
    socket: Connection,
    router: Arc<Router>,
    max_age: Option<Duration>,
    phase: watch::Receiver<Phase>,
) {
    let closer = Arc::<Closer>::default();
    let service = service_fn(|request| {
        let answer = router.clone().answer(request, closer.clone());
        // Boxed, or hyper and tokio would copy its kilobytes several times.
        Box::pin(async { Ok::<_, Infallible>(answer.await) })
    });
    let draining = Phase::Draining.begins(phase.clone());
    let time_to_leave = async move {
        match max_age {
            Some(age) => _ = tokio::time::timeout(age, draining).await,
            None => draining.await,
        }
    };
    let closing = Phase::Closing.begins(phase.clone());

    let serving = with_joined_writes(socket, |socket| async move {
        let socket = TokioIo::new(WithGoAway::new(socket, time_to_leave));
        let mut connection = pin!(settings().serve_connection(socket, service));
        tokio::select! {
            biased;
            ended = &mut connection => return ended.map_err(io::Error::other),
            () = closing => connection.as_mut().graceful_shutdown(),
        }
        connection.await.map_err(io::Error::other)
    });
    tokio::select! {
        biased;
        () = closer.signal.notified() => {}
        ended = serving => {
            if let Err(error) = ended {
                tracing::debug!(%error, "a connection failed");
            }
        }
    }
}

fn settings() -> Builder<TokioExecutor> {
    let mut builder = Builder::new(TokioExecutor::new());
    builder
        .max_concurrent_streams(MAX_STREAMS)
        // A reconcile that times out cancels many calls at once, which is no attack.
        .max_pending_accept_reset_streams(MAX_STREAMS as usize)
        .max_local_error_reset_streams(MAX_STREAM_ERRORS)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(MAX_FRAME)
        .auto_date_header(false);
    builder
}
