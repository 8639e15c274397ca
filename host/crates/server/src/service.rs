//! `RunFunction`, under both of its names.

use std::sync::Arc;

use bulkhead_function::{Answer, Function, tenant};
use bulkhead_proto::v1::{self, RunFunctionRequest, RunFunctionResponse};
use bulkhead_proto::v1beta1;
use bulkhead_shares::{Rejection, Scheduler};
use bulkhead_telemetry::Outcome;
use prost::Message;
use tonic::{Request, Response, Status};

use crate::monitoring::Recorder;
use crate::workers::Workers;

type Reply = Result<Response<RunFunctionResponse>, Status>;

pub struct Service {
    pub function: Arc<Function>,
    pub scheduler: Scheduler,
    pub workers: Workers,
}

impl Service {
    /// tonic drops this future when the caller cancels or its deadline passes, which stops the guest.
    async fn run(&self, request: Request<RunFunctionRequest>) -> Reply {
        let function = self.function.clone();
        let (metadata, _, request) = request.into_parts();
        let tenant = tenant::name_of(&request);
        let bytes = request.encoded_len();
        let mut record = Recorder::begin(&tenant, &metadata);
        let ticket = self.scheduler.admit(&tenant, function.share_of(&tenant), bytes);
        let ticket = ticket.map_err(|rejection| refuse(&tenant, rejection, &mut record))?;
        record.admit(&ticket);
        // Boxed first, or each future around it would copy its kilobytes.
        let call =
            ticket.run(Box::pin(async move { function.run_as_current_tenant(request).await }));
        let answer = self.workers.run(bytes, record.call.around(call)).await;
        record.call.outcome = match &answer {
            Some(Ok(answer)) if answer.response.fatal().is_some() => Outcome::Fatal,
            Some(Ok(_)) => Outcome::Ok,
            Some(Err(_)) => Outcome::Refused,
            None => Outcome::Panicked,
        };
        let answer = answer.ok_or_else(|| Status::internal("the call panicked"))?;
        let Answer { response, printed, .. } =
            answer.map_err(|rejection| refuse(&tenant, rejection, &mut record))?;
        if printed != Default::default() {
            tracing::debug!(stdout = printed.stdout, stderr = printed.stderr, "a guest printed");
        }
        Ok(Response::new(response))
    }
}

fn refuse(tenant: &str, rejection: Rejection, record: &mut Recorder<'_>) -> Status {
    record.refuse(rejection);
    tracing::debug!(tenant, ?rejection, "refused");
    Status::resource_exhausted(format!("tenant {tenant:?} {rejection}"))
}

#[tonic::async_trait]
impl v1::function_runner_service_server::FunctionRunnerService for Service {
    async fn run_function(&self, request: Request<RunFunctionRequest>) -> Reply {
        self.run(request).await
    }
}

#[tonic::async_trait]
impl v1beta1::function_runner_service_server::FunctionRunnerService for Service {
    async fn run_function(&self, request: Request<RunFunctionRequest>) -> Reply {
        self.run(request).await
    }
}
