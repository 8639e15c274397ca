//! Takes the calls of one service past tonic's router, whose layers each box the body and the future.

use std::convert::Infallible;

use tonic::body::Body;
use tonic::codegen::BoxFuture;
use tonic::codegen::http::{Request, Response};
use tonic::server::NamedService;
use tonic::service::Routes;
use tower::{Service, ServiceExt, service_fn};

type Reply = BoxFuture<Response<Body>, Infallible>;

pub fn shortcut<S>(
    mut busy: S,
    others: Routes,
) -> impl Service<Request<Body>, Response = Response<Body>, Error = Infallible, Future = Reply> + Clone
where
    S: Service<Request<Body>, Future = Reply> + NamedService + Clone,
{
    let others = others.prepare();
    service_fn(move |request: Request<Body>| match request.uri().path().split('/').nth(1) {
        // A generated service is always ready.
        Some(name) if name == S::NAME => busy.call(request),
        _ => Box::pin(others.clone().oneshot(request)),
    })
}
