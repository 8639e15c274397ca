//! `RunFunction`, under both of its names.

use std::sync::Arc;

use bulkhead_function::{Answer, Function, tenant};
use bulkhead_proto::v1::{RunFunctionRequest, function_runner_service_server as v1};
use bulkhead_proto::v1beta1::function_runner_service_server as v1beta1;
use bulkhead_shares::{Lease, NoRoom, Rejection, Scheduler};
use bulkhead_telemetry::Outcome;
use bytes::Bytes;
use hyper::body::Incoming;
use hyper::{HeaderMap, Request, Response};
use prost::Message;
use tonic::Status;
use tonic::body::Body;

use crate::connection::Closer;
use crate::decoded_size;
use crate::monitoring::{self, Recorder};
use crate::unary::{self, ReadError};
use crate::unsent::{RESPONSE_OVERHEAD, Unsent};
use crate::workers::Workers;

pub struct Service {
    pub function: Arc<Function>,
    pub scheduler: Scheduler,
    pub workers: Workers,
    pub unsent: Arc<Unsent>,
    pub max_request_bytes: usize,
}

/// Under either of the service's names, whose messages are the same on the wire.
pub fn is_run_function(path: &str) -> bool {
    let name = path.strip_prefix('/').and_then(|path| path.strip_suffix("/RunFunction"));
    matches!(name, Some(v1::SERVICE_NAME | v1beta1::SERVICE_NAME))
}

/// A response that is ready to be sent.
struct Reply {
    encoded: Vec<u8>,
    lease: Lease,
    outcome: Outcome,
}

impl Service {
    pub async fn serve(
        &self,
        request: Request<Incoming>,
        connection: Arc<Closer>,
    ) -> Result<Response<Body>, Status> {
        let (head, mut body) = request.into_parts();
        let read = unary::read(&head.headers, &mut body, self.max_request_bytes, &self.scheduler);
        let message = match read.await {
            Ok(message) => message,
            Err(error) => {
                drop(head);
                let status = explain(error);
                unary::discard(body).await;
                return Err(status);
            }
        };
        let Reply { encoded, lease, .. } = self.run(&head.headers, message).await?;
        Ok(unary::respond(self.unsent.track(encoded, lease, connection)))
    }

    async fn run(&self, headers: &HeaderMap, message: Bytes) -> Result<Reply, Status> {
        let bytes = decoded_size::of_request(&message);
        let room_to_decode = self.scheduler.receive(bytes).map_err(refuse_unread)?;
        let request = decode(&message)?;
        drop(room_to_decode);

        let tenant = tenant::name_of(&request);
        let mut record = Recorder::begin(&tenant, headers);
        let ticket = self.scheduler.admit(&tenant, self.function.share_of(&tenant), bytes);
        let ticket = ticket.map_err(|rejection| refuse(&tenant, rejection, &mut record))?;
        record.admit(&ticket);

        let wire_bytes = message.len();
        let function = self.function.clone();
        let mut decoded = Some(request);
        let call = ticket.run(move || {
            let request = decoded.take().map_or_else(|| decode(&message), Ok);
            let function = function.clone();
            // Boxed first, or each future around it would copy its kilobytes.
            Box::pin(async move { reply(function.run_as_current_tenant(request?).await).await })
        });
        let reply = self.workers.run(wire_bytes, record.call.around(call)).await;
        record.call.outcome = match &reply {
            Some(Ok(reply)) => reply.outcome,
            Some(Err(_)) => Outcome::Refused,
            None => Outcome::Panicked,
        };
        reply.ok_or_else(|| Status::internal("the call panicked"))?
    }
}

fn decode(message: &Bytes) -> Result<RunFunctionRequest, Status> {
    RunFunctionRequest::decode(message.clone()).map_err(|error| Status::internal(error.to_string()))
}

async fn reply(Answer { response, printed, .. }: Answer) -> Result<Reply, Status> {
    let length = response.encoded_len();
    let lease = Lease::new(length as u64 + RESPONSE_OVERHEAD).await.map_err(|too_large| {
        let cause = format!("the response has {length} bytes, and {too_large}");
        Status::resource_exhausted(format!("{cause}; raise --memory-budget"))
    })?;
    if printed != Default::default() {
        tracing::debug!(stdout = printed.stdout, stderr = printed.stderr, "a guest printed");
    }
    let outcome = if response.fatal().is_some() { Outcome::Fatal } else { Outcome::Ok };
    Ok(Reply { encoded: unary::encode(&response, length)?, lease, outcome })
}

fn explain(error: ReadError) -> Status {
    match error {
        ReadError::TooLarge { bytes, limit } => {
            tracing::warn!(bytes, limit, "refused a request over --max-recv-message-size");
            Status::out_of_range(format!(
                "the request has {bytes} bytes, and the limit is {limit}; raise the Function's \
                 --max-recv-message-size to {} or more",
                bytes.div_ceil(1 << 20)
            ))
        }
        ReadError::NoRoom(no_room) => refuse_unread(no_room),
        ReadError::Invalid(status) => status,
    }
}

/// For a request whose tenant is not known yet.
fn refuse_unread(no_room: NoRoom) -> Status {
    monitoring::count_refusal(Rejection::TooManyBytes);
    tracing::debug!(?no_room, "refused");
    Status::resource_exhausted(no_room.to_string())
}

fn refuse(tenant: &str, rejection: Rejection, record: &mut Recorder<'_>) -> Status {
    record.call.outcome = Outcome::Refused;
    monitoring::count_refusal(rejection);
    tracing::debug!(tenant, ?rejection, "refused");
    Status::resource_exhausted(format!("tenant {tenant:?} {rejection}"))
}
