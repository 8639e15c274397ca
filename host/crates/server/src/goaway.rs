//! Asks a client to leave a connection, and leaves it to the client to close it.
//!
//! h2's own graceful shutdown names a last stream one round trip after its first GOAWAY. A call that
//! the client had already queued comes later than that, and h2 0.4.21 takes its WINDOW_UPDATE for a
//! protocol error, which cuts off the calls under way. So we send the first GOAWAY ourselves, as
//! RFC 9113, section 6.8 describes it, and h2 goes on serving whatever still arrives.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

#[rustfmt::skip]
const GOAWAY: &[u8] = &[
    0, 0, 8, 7, 0, 0, 0, 0, 0, // Eight bytes of type GOAWAY, with no flags, on stream 0.
    0x7f, 0xff, 0xff, 0xff, // The last stream is the highest there is, so none is refused.
    0, 0, 0, 0, // NO_ERROR.
];

/// A connection that sends one GOAWAY when it is due.
pub struct WithGoAway<S> {
    stream: S,
    /// `None` once the frame is on its way.
    due: Option<Pin<Box<dyn Future<Output = ()> + Send>>>,
    unsent: &'static [u8],
}

impl<S: AsyncWrite + Unpin> WithGoAway<S> {
    pub fn new(stream: S, due: impl Future<Output = ()> + Send + 'static) -> Self {
        Self { stream, due: Some(Box::pin(due)), unsent: &[] }
    }

    fn poll_finish_frame(&mut self, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.unsent.is_empty() {
            match ready!(Pin::new(&mut self.stream).poll_write(context, self.unsent))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                written => self.unsent = &self.unsent[written..],
            }
        }
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for WithGoAway<S> {
    /// h2 flushes each time that it is polled, and only after whole frames, so ours fits in here.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        if let Some(due) = &mut self.due
            && due.as_mut().poll(context).is_ready()
        {
            self.due = None;
            self.unsent = GOAWAY;
        }
        ready!(self.poll_finish_frame(context))?;
        Pin::new(&mut self.stream).poll_flush(context)
    }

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
        ready!(self.poll_finish_frame(context))?;
        Pin::new(&mut self.stream).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for WithGoAway<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(context, buffer)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use bytes::Bytes;
    use http::{Request, Response};
    use tokio::sync::oneshot;

    use super::*;

    /// The pipe to the client is narrower than any frame, so the GOAWAY comes due in the middle of one.
    #[tokio::test(start_paused = true)]
    async fn a_client_is_told_to_leave_and_its_call_under_way_arrives_whole() {
        const BODY: &[u8] = &[7; 40_000];
        let (to_client, from_server) = tokio::io::duplex(5);
        let (to_server, from_client) = tokio::io::duplex(4096);
        let ours = tokio::io::join(from_client, to_client);
        let theirs = tokio::io::join(from_server, to_server);
        let (drain, due) = oneshot::channel();
        tokio::spawn(async move {
            let stream = WithGoAway::new(ours, async { due.await.unwrap() });
            let mut connection = h2::server::handshake(stream).await.unwrap();
            while let Some(Ok((_, mut respond))) = connection.accept().await {
                let mut body = respond.send_response(Response::new(()), false).unwrap();
                body.send_data(Bytes::from_static(BODY), true).unwrap();
            }
        });
        let (mut client, connection) = h2::client::handshake(theirs).await.unwrap();
        let connection = tokio::spawn(connection);
        let request = || Request::get("http://localhost/").body(()).unwrap();

        let mut body = client.send_request(request(), true).unwrap().0.await.unwrap().into_body();
        drain.send(()).unwrap();
        let mut received = Vec::new();
        while let Some(data) = body.data().await {
            received.extend_from_slice(&data.unwrap());
        }
        assert_eq!(received, BODY);

        drop(body);
        let closed = tokio::time::timeout(Duration::from_secs(60), connection).await;
        closed.expect("the client leaves").unwrap().unwrap();
        let refused = client.send_request(request(), true).unwrap_err();
        assert_eq!(refused.reason(), Some(h2::Reason::NO_ERROR));
    }
}
