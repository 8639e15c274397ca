//! The messages of a unary gRPC call on the wire.
//!
//! tonic's own codec would hold a request before the memory budget knows of it, and a response
//! after the budget has forgotten it.

use std::time::Duration;

use bulkhead_shares::{NoRoom, Scheduler};
use bytes::{Buf, BufMut, Bytes, BytesMut};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use prost::Message;
use tokio_stream::StreamExt;
use tonic::Status;
use tonic::body::Body;
use tonic::codegen::StdError;
use tonic::metadata::{GRPC_CONTENT_TYPE, MetadataValue};

/// Whether the message is compressed, and then its length.
const PREFIX_BYTES: usize = 5;
/// How long the rest of a refused request is read and dropped. h2 ends a whole connection on which
/// much arrives for streams that it has closed.
const DISCARD_LIMIT: Duration = Duration::from_secs(5);

/// Why a request was not read.
pub enum ReadError {
    TooLarge { bytes: usize, limit: usize },
    NoRoom(NoRoom),
    Invalid(Status),
}

/// Reads a request's one message, which counts against the budget from its headers on.
pub async fn read(
    headers: &HeaderMap,
    body: &mut (impl hyper::body::Body<Data = Bytes, Error: Into<StdError>> + Unpin),
    limit: usize,
    scheduler: &Scheduler,
) -> Result<Bytes, ReadError> {
    let invalid = |cause: &str| ReadError::Invalid(Status::internal(cause));
    if headers.get("grpc-encoding").is_some_and(|encoding| encoding != "identity") {
        let mut status = Status::unimplemented("a request may not be compressed");
        status
            .metadata_mut()
            .insert("grpc-accept-encoding", MetadataValue::from_static("identity"));
        return Err(ReadError::Invalid(status));
    }

    let mut arrival = scheduler.receive(0).map_err(ReadError::NoRoom)?;
    let mut buffer = BytesMut::new();
    let mut total = None;
    loop {
        let frame = tokio::select! {
            biased;
            no_room = arrival.displaced() => return Err(ReadError::NoRoom(no_room)),
            frame = body.frame() => frame,
        };
        let Some(frame) = frame else { break };
        let frame = frame.map_err(|error| ReadError::Invalid(Status::from_error(error.into())))?;
        let Ok(data) = frame.into_data() else { continue };
        buffer.extend_from_slice(&data);
        if total.is_none()
            && let Some(&[is_compressed, ref length @ ..]) = buffer.first_chunk::<PREFIX_BYTES>()
        {
            if is_compressed != 0 {
                return Err(invalid("the message is marked as compressed, with no grpc-encoding"));
            }
            let bytes = u32::from_be_bytes(*length) as usize;
            if bytes > limit {
                return Err(ReadError::TooLarge { bytes, limit });
            }
            drop(arrival);
            arrival = scheduler.receive(bytes).map_err(ReadError::NoRoom)?;
            total = Some(PREFIX_BYTES + bytes);
            buffer.reserve((PREFIX_BYTES + bytes).saturating_sub(buffer.len()));
        }
        if total.is_some_and(|total| buffer.len() > total) {
            return Err(invalid("the request has more than one message"));
        }
    }
    if total != Some(buffer.len()) {
        return Err(invalid("the request ends before its message does"));
    }
    buffer.advance(PREFIX_BYTES);
    Ok(buffer.freeze())
}

/// Drops what is left of a request that was not read.
pub async fn discard(mut body: Incoming) {
    let read_all = async { while let Some(Ok(_)) = body.frame().await {} };
    _ = tokio::time::timeout(DISCARD_LIMIT, read_all).await;
}

/// A message of `length` bytes, with its prefix.
pub fn encode(message: &impl Message, length: usize) -> Result<Vec<u8>, Status> {
    let too_large = || Status::resource_exhausted("the response is too large for gRPC");
    let mut encoded = Vec::with_capacity(PREFIX_BYTES + length);
    encoded.put_u8(0);
    encoded.put_u32(length.try_into().map_err(|_| too_large())?);
    message.encode(&mut encoded).map_err(|_| too_large())?;
    Ok(encoded)
}

/// The response that carries an encoded message, and says that the call went well.
pub fn respond(encoded: Bytes) -> hyper::Response<Body> {
    let trailers = HeaderMap::from_iter([(Status::GRPC_STATUS, HeaderValue::from_static("0"))]);
    // A stream has no length, which keeps hyper from adding a content-length.
    let frames = tokio_stream::iter([Frame::data(encoded), Frame::trailers(trailers)]);
    let mut response =
        hyper::Response::new(Body::new(StreamBody::new(frames.map(Ok::<_, Status>))));
    response.headers_mut().insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
    response
}

#[cfg(test)]
mod tests {
    use bulkhead_shares::Capacity;

    use super::*;

    async fn read_from(wire: &[u8], frame_bytes: usize) -> Result<Bytes, ReadError> {
        let capacity =
            Capacity { cores: 1, instances: 1, instance_bytes: 0, request_bytes: 1 << 20 };
        let scheduler = Scheduler::new(capacity);
        let frame = |part| Ok::<_, Status>(Frame::data(Bytes::copy_from_slice(part)));
        let frames: Vec<_> = wire.chunks(frame_bytes).map(frame).collect();
        let mut body = Body::new(StreamBody::new(tokio_stream::iter(frames)));
        let read = read(&HeaderMap::new(), &mut body, 2 << 20, &scheduler).await;
        assert_eq!(scheduler.load().request_bytes, 0);
        read
    }

    #[tokio::test]
    async fn a_message_is_read_however_its_frames_are_cut() {
        for frame_bytes in 1..=8 {
            assert_eq!(read_from(b"\0\0\0\0\x03abc", frame_bytes).await.ok().unwrap(), "abc");
            assert_eq!(read_from(b"\0\0\0\0\0", frame_bytes).await.ok().unwrap(), "");
        }
    }

    #[tokio::test]
    async fn anything_but_one_whole_plain_message_is_invalid() {
        for wire in [&b""[..], b"\0\0", b"\0\0\0\0\x03ab", b"\0\0\0\0\x01ab", b"\x01\0\0\0\0"] {
            for frame_bytes in [1, 100] {
                assert!(matches!(read_from(wire, frame_bytes).await, Err(ReadError::Invalid(_))));
            }
        }
    }

    #[tokio::test]
    async fn a_size_is_refused_as_soon_as_it_is_announced() {
        assert!(matches!(read_from(b"\0\0\x20\0\0", 5).await, Err(ReadError::NoRoom(_))));
        assert!(matches!(read_from(b"\0\0\x20\0\x01", 5).await, Err(ReadError::TooLarge { .. })));
    }
}
