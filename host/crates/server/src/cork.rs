//! Joins the writes that a connection makes in one go, and its reads.
//!
//! h2 flushes after a response's data and again after its trailers, and each write to a socket costs
//! a small call about a fifteenth of its CPU time. h2 reads whenever it is polled, so what it writes
//! waits here for its next read, which a wake brings about at once. It would read a small request in
//! three pieces.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, BufStream, ReadBuf};

/// Most messages fit. A larger read or write goes straight through.
const BUFFER_BYTES: usize = 64 << 10;

pub struct Corked<S> {
    stream: BufStream<S>,
    owes_flush: bool,
}

impl<S: AsyncRead + AsyncWrite> Corked<S> {
    pub fn new(stream: S) -> Self {
        Self {
            stream: BufStream::with_capacity(BUFFER_BYTES, BUFFER_BYTES, stream),
            owes_flush: false,
        }
    }

    fn owe_flush(&mut self, context: &Context<'_>) {
        if !std::mem::replace(&mut self.owes_flush, true) {
            context.waker().wake_by_ref();
        }
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Corked<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        // A peer that is slow to read may still be writing, so a flush under way holds no read up.
        if self.owes_flush && Pin::new(&mut self.stream).poll_flush(context)?.is_ready() {
            self.owes_flush = false;
        }
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncWrite for Corked<S> {
    fn poll_write(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut self.stream).poll_write_vectored(context, slices);
        if written.is_ready() {
            self.owe_flush(context);
        }
        written
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn writes_leave_at_the_next_read_or_at_the_end_however_slow_the_peer() {
        let (ours, mut theirs) = tokio::io::duplex(7);
        let mut ours = Corked::new(ours);
        let large = vec![1; 3 * BUFFER_BYTES];
        let server = async {
            for part in [b"data ".as_slice(), &large, b" trailers"] {
                ours.write_all(part).await.unwrap();
            }
            assert_eq!(ours.read_u8().await.unwrap(), 9);
            ours.write_all(b"goodbye").await.unwrap();
            ours.shutdown().await.unwrap();
        };
        let client = async {
            let mut first = vec![0; large.len() + 14];
            let mut rest = Vec::new();
            theirs.read_exact(&mut first).await.unwrap();
            theirs.write_u8(9).await.unwrap();
            theirs.read_to_end(&mut rest).await.unwrap();
            assert_eq!((first.ends_with(b"\x01 trailers"), &rest[..]), (true, &b"goodbye"[..]));
        };
        tokio::join!(server, client);
    }
}
