//! `RunFunction`, under both of its names.

use std::sync::Arc;

use bulkhead_proto::v1::{self, RunFunctionRequest, RunFunctionResponse};
use bulkhead_proto::v1beta1;
use prost::Message;
use tonic::{Request, Response, Status};

use super::Workers;
use crate::function::{Answer, Function};

type Reply = Result<Response<RunFunctionResponse>, Status>;

pub struct Service {
    pub function: Arc<Function>,
    pub workers: Workers,
}

impl Service {
    /// tonic drops this future when the caller cancels or its deadline passes, which stops the guest.
    async fn run(&self, request: Request<RunFunctionRequest>) -> Reply {
        let (function, request) = (self.function.clone(), request.into_inner());
        let answer =
            self.workers.run(request.encoded_len(), async move { function.run(request).await });
        let Answer { response, printed, .. } =
            answer.await.ok_or_else(|| Status::internal("the call panicked"))?;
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
