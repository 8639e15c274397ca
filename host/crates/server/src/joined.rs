//! Joins all that h2 writes in one turn into one write to the socket.
//!
//! h2 flushes after each frame of data, and again after the trailers. Each flush would be a system call
//! and a packet that wakes the client.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};

/// A connection holds this much outside the memory budget.
const BUFFER_BYTES: usize = 64 << 10;

/// h2's end of a socket, whose flushes do nothing.
pub struct Joined<S>(Arc<Mutex<BufWriter<S>>>);

/// Runs what `serve` makes of the socket, and flushes each time that it waits.
pub async fn with_joined_writes<S, F>(
    socket: S,
    serve: impl FnOnce(Joined<S>) -> F,
) -> io::Result<()>
where
    S: AsyncWrite + Unpin,
    F: Future<Output = io::Result<()>>,
{
    let socket = Arc::new(Mutex::new(BufWriter::with_capacity(BUFFER_BYTES, socket)));
    let mut serving = pin!(serve(Joined(socket.clone())));
    poll_fn(|context| {
        let served = serving.as_mut().poll(context);
        // An orderly end has shut the socket down, which writes the rest.
        if served.is_pending() {
            _ = Pin::new(&mut *socket.lock()).poll_flush(context)?;
        }
        served
    })
    .await
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Joined<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.lock()).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.0.lock()).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.lock()).poll_shutdown(context)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Joined<S> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0.lock()).poll_read(context, buffer)
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;
    use std::time::Duration;

    use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};
    use tokio::time::timeout;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn nothing_is_sent_until_the_turn_ends_and_then_all_is() {
        let (ours, mut theirs) = duplex(4);
        let peer = &mut theirs;
        let serving = with_joined_writes(ours, async |mut socket| {
            for part in ["data", "trailers"] {
                socket.write_all(part.as_bytes()).await?;
                socket.flush().await?;
            }
            let mut byte = [0];
            let context = &mut Context::from_waker(std::task::Waker::noop());
            assert!(pin!(peer.read(&mut byte)).poll(context).is_pending());

            // The pipe is narrower than what waits, and nothing more is written.
            let mut received = [0; 12];
            peer.read_exact(&mut received).await?;
            assert_eq!(&received, b"datatrailers");
            Ok(())
        });
        timeout(Duration::from_secs(1), serving).await.unwrap().unwrap();
    }

    #[tokio::test(start_paused = true)]
    async fn a_failed_flush_ends_the_connection() {
        let (ours, _) = duplex(4);
        let serving = with_joined_writes(ours, async |mut socket| {
            socket.write_all(b"data").await?;
            pending().await
        });
        let ended = timeout(Duration::from_secs(1), serving).await.unwrap();
        assert_eq!(ended.unwrap_err().kind(), io::ErrorKind::BrokenPipe);
    }
}
