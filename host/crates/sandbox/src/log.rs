//! A guest's stdout and stderr, held in memory up to the log limit.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::{Failure, Limit};

/// What one write may carry. A stream always takes more, so that the limit is met as a trap and not
/// as a closed pipe, which a guest could ignore.
const WRITE_PERMIT: usize = 64 << 10;

/// What guests printed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Printed {
    /// Their standard output.
    pub stdout: String,
    /// Their standard error.
    pub stderr: String,
}

impl Printed {
    /// Adds what was printed later.
    pub fn append(&mut self, later: &Self) {
        self.stdout.push_str(&later.stdout);
        self.stderr.push_str(&later.stderr);
    }
}

pub struct Log(Arc<Mutex<Buffers>>);

#[derive(Default)]
struct Buffers {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
    room: u64,
}

#[derive(Clone)]
pub struct Stream {
    buffers: Arc<Mutex<Buffers>>,
    select: fn(&mut Buffers) -> &mut Vec<u8>,
}

impl Log {
    pub fn new(limit: u64) -> Self {
        Self(Arc::new(Mutex::new(Buffers { room: limit, ..Buffers::default() })))
    }

    pub fn stdout(&self) -> Stream {
        Stream { buffers: self.0.clone(), select: |buffers| &mut buffers.stdout }
    }

    pub fn stderr(&self) -> Stream {
        Stream { buffers: self.0.clone(), select: |buffers| &mut buffers.stderr }
    }

    pub fn take(self) -> Printed {
        let buffers = self.0.lock();
        Printed {
            stdout: String::from_utf8_lossy(&buffers.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&buffers.stderr).into_owned(),
        }
    }
}

impl Stream {
    fn append(&self, bytes: &[u8]) -> Result<(), Failure> {
        let mut buffers = self.buffers.lock();
        buffers.room =
            buffers.room.checked_sub(bytes.len() as u64).ok_or(Failure::Limit(Limit::Log))?;
        (self.select)(&mut buffers).extend_from_slice(bytes);
        Ok(())
    }
}

impl IsTerminal for Stream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Stream {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.append(&bytes).map_err(|limit| StreamError::Trap(limit.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(WRITE_PERMIT)
    }
}

#[async_trait::async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Stream {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(self.append(bytes).map(|()| bytes.len()).map_err(io::Error::other))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
