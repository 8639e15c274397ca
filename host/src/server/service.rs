//! `RunFunction`, under both of its names.

use std::sync::Arc;

use bulkhead_proto::v1::{self, RunFunctionRequest, RunFunctionResponse};
use bulkhead_proto::v1beta1;
use tonic::{Request, Response, Status};

use crate::function::{Answer, Function};

type Reply = Result<Response<RunFunctionResponse>, Status>;

pub struct Service(pub Arc<Function>);

impl Service {
    /// tonic drops this future when the caller cancels or its deadline passes, which stops the guest.
    async fn run(&self, request: Request<RunFunctionRequest>) -> Reply {
        let Answer { response, printed, .. } = self.0.run(request.into_inner()).await;
        if printed != Default::default() {
            tracing::debug!(stdout = printed.stdout, stderr = printed.stderr, "a guest printed");
        }
        Ok(Response::new(response))
    }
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
