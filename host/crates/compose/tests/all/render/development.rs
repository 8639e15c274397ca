//! Steps that run at a development address.

use bulkhead_proto::v1::{RunFunctionRequest, RunFunctionResponse};
use bulkhead_proto::{v1, v1beta1};
use serde_json::json;
use tokio::net::TcpSocket;
use tonic::service::Routes;
use tonic::transport::Server;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Response, Status};

use crate::render::scene::{STEP, Scene, column, desire, pass_through};

const OWN_STEP: &str = "{step: own, functionRef: {name: own}}";

/// Desires a resource that is named after the service.
struct Function;

fn answer(request: &Request<RunFunctionRequest>, name: &str) -> Response<RunFunctionResponse> {
    let mut response = pass_through(request.get_ref());
    desire(&mut response, name, &json!({"metadata": {"name": name}}));
    Response::new(response)
}

#[tonic::async_trait]
impl v1::function_runner_service_server::FunctionRunnerService for Function {
    async fn run_function(
        &self,
        request: Request<RunFunctionRequest>,
    ) -> Result<Response<RunFunctionResponse>, Status> {
        Ok(answer(&request, "v1"))
    }
}

#[tonic::async_trait]
impl v1beta1::function_runner_service_server::FunctionRunnerService for Function {
    async fn run_function(
        &self,
        request: Request<RunFunctionRequest>,
    ) -> Result<Response<RunFunctionResponse>, Status> {
        Ok(answer(&request, "v1beta1"))
    }
}

fn current() -> Routes {
    Routes::new(v1::function_runner_service_server::FunctionRunnerServiceServer::new(Function))
}

fn serve(routes: Routes) -> String {
    let incoming = TcpIncoming::bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = incoming.local_addr().unwrap().to_string();
    tokio::spawn(Server::builder().add_routes(routes).serve_with_incoming(incoming));
    address
}

fn at(name: &str, address: &str) -> String {
    format!(
        "---\nkind: Function\nmetadata:\n  name: {name}\n  annotations:\n    \
         render.crossplane.io/runtime: Development\n    \
         render.crossplane.io/runtime-development-target: {address}\n"
    )
}

#[tokio::test]
async fn either_version_of_the_service_will_do() {
    let older = Routes::new(
        v1beta1::function_runner_service_server::FunctionRunnerServiceServer::new(Function),
    );
    for (routes, name) in [(current(), "v1"), (older, "v1beta1")] {
        let scene = Scene::new().steps(&[OWN_STEP, STEP]).functions(&at("own", &serve(routes)));
        let render = scene.flags("--stats").render().await;
        assert_eq!(column(&render.documents(), "/metadata/name"), json!(["logs", name]));
        assert_eq!(render.requests.len(), 1);
        let row: Vec<_> = render.stderr.lines().nth(1).unwrap().split_whitespace().collect();
        assert!(matches!(row[..], ["own", "1", _, "ms", "-", "-"]), "{row:?}");
    }
}

#[tokio::test]
async fn an_address_counts_unless_bulkhead_replaces_the_function() {
    let address = serve(current());
    for (name, calls_in_bulkhead) in [("function-own", 0), ("function-kcl", 1)] {
        let scene = Scene::new().steps(&[&STEP.replace("function-bulkhead", name)]);
        let render = scene.functions(&at(name, &address)).render().await;
        assert_eq!((render.error, render.requests.len()), (None, calls_in_bulkhead));
    }
}

#[tokio::test]
async fn annotations_may_come_from_flags() {
    let target =
        format!("render.crossplane.io/runtime-development-target=dns:///{}", serve(current()));
    let scene =
        Scene::new().steps(&[OWN_STEP]).functions("{kind: Function, metadata: {name: own}}");
    let render = scene
        .flags(&format!("-a render.crossplane.io/runtime=Development -a {target}"))
        .render()
        .await;
    assert_eq!(render.documents().len(), 2);
}

#[tokio::test]
async fn a_function_that_does_not_answer_is_named_with_its_address() {
    // Bound, so that nothing else has the port, and not listening.
    let silent = TcpSocket::new_v4().unwrap();
    silent.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let closed = silent.local_addr().unwrap().to_string();
    let empty = serve(Routes::default());
    for (address, cause) in [
        (&closed[..], format!("cannot connect to {closed}: ")),
        (&empty, format!("the call to {empty} failed: Unimplemented")),
        ("not an address", "the development address \"not an address\" is not HOST:PORT".into()),
    ] {
        let render = Scene::new().steps(&[OWN_STEP]).functions(&at("own", address)).render().await;
        render.fails_with(&format!("composition.yaml:8:6: pipeline step \"own\": {cause}"));
    }
}
