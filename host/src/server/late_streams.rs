//! Keeps a stream that a client opens too late from ending the whole connection.
//!
//! To end a connection gently, h2 sends GOAWAY and a ping, and ignores streams that open after the
//! ping's answer. The client makes those calls again elsewhere. But h2 takes a WINDOW_UPDATE for such
//! a stream as a protocol error, though RFC 9113, section 6.8, has it ignored too, and that cuts off
//! the calls under way. gRPC's C library sends one with every call.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf, Take};

const PREFACE_BYTES: u64 = 24;
const HEADER_BYTES: usize = 9;

const HEADERS: u8 = 1;
const PING: u8 = 6;
const WINDOW_UPDATE: u8 = 8;
/// A type of frame that nothing defines, and that h2 thus skips.
const UNKNOWN: u8 = 0xff;
const ACK: u8 = 1;

/// A client's connection, without the window updates of late streams. It reads each frame's header
/// apart, so `S` should have a buffer.
pub struct LateStreams<S> {
    /// Limited to what comes before the next header.
    stream: Take<S>,
    header: [u8; HEADER_BYTES],
    received: usize,
    passed_on: usize,
    last_in_time: u32,
    is_ending: bool,
}

impl<S: AsyncRead> LateStreams<S> {
    pub fn new(stream: S) -> Self {
        Self {
            stream: stream.take(PREFACE_BYTES),
            header: [0; HEADER_BYTES],
            received: 0,
            passed_on: 0,
            last_in_time: 0,
            is_ending: false,
        }
    }

    fn begin_frame(&mut self) {
        let [high, middle, low, kind, flags, id @ ..] = self.header;
        let id = u32::from_be_bytes(id) & (u32::MAX >> 1);
        self.stream.set_limit(u32::from_be_bytes([0, high, middle, low]).into());
        match kind {
            HEADERS if !self.is_ending => self.last_in_time = self.last_in_time.max(id),
            // The server sends no other ping.
            PING if flags & ACK != 0 => self.is_ending = true,
            WINDOW_UPDATE if self.is_ending && id > self.last_in_time => self.header[3] = UNKNOWN,
            _ => {}
        }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for LateStreams<S> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        if this.received == 0 && this.stream.limit() > 0 {
            return Pin::new(&mut this.stream).poll_read(context, buffer);
        }
        while this.received < HEADER_BYTES {
            let mut missing = ReadBuf::new(&mut this.header[this.received..]);
            ready!(Pin::new(this.stream.get_mut()).poll_read(context, &mut missing))?;
            match missing.filled().len() {
                0 => return Poll::Ready(Ok(())),
                count => this.received += count,
            }
            if this.received == HEADER_BYTES {
                this.begin_frame();
            }
        }
        let end = HEADER_BYTES.min(this.passed_on + buffer.remaining());
        buffer.put_slice(&this.header[this.passed_on..end]);
        (this.received, this.passed_on) =
            if end == HEADER_BYTES { (0, 0) } else { (HEADER_BYTES, end) };
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncWrite for LateStreams<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(self.stream.get_mut()).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(self.stream.get_mut()).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.get_ref().is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(self.stream.get_mut()).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(self.stream.get_mut()).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    fn frame(kind: u8, flags: u8, id: u32, payload: &[u8]) -> Vec<u8> {
        let length = (payload.len() as u32).to_be_bytes();
        [&length[1..], &[kind, flags], &id.to_be_bytes(), payload].concat()
    }

    fn traffic(late_update: u8) -> Vec<u8> {
        let update = |kind, id| frame(kind, 0, id, &[0, 0, 0, 5]);
        [
            b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".to_vec(),
            frame(PING, 0, 0, &[0; 8]),
            frame(HEADERS, 0, 1, b""),
            update(WINDOW_UPDATE, 1),
            frame(PING, ACK, 0, &[0; 8]),
            frame(HEADERS, 0, 3, b"late"),
            update(late_update, 3),
            frame(0, 0, 1, &update(WINDOW_UPDATE, 3).repeat(30)),
            update(WINDOW_UPDATE, 1),
            update(WINDOW_UPDATE, 0),
        ]
        .concat()
    }

    #[tokio::test]
    async fn only_a_late_stream_s_window_update_changes_however_the_bytes_are_cut() {
        for (sent_at_once, read_at_once) in [(1, 1), (1, 999), (999, 1), (7, 4), (999, 999)] {
            let (ours, mut theirs) = tokio::io::duplex(sent_at_once);
            tokio::spawn(async move { theirs.write_all(&traffic(WINDOW_UPDATE)).await });
            let (mut ours, mut all) = (LateStreams::new(ours), Vec::new());
            let mut piece = vec![0; read_at_once];
            while let count @ 1.. = ours.read(&mut piece).await.unwrap() {
                all.extend_from_slice(&piece[..count]);
            }
            assert_eq!(all, traffic(UNKNOWN), "{sent_at_once} and {read_at_once}");
        }
    }
}
