//! Calculates subnets and addresses, as function-cidr does.
//!
//! - `input` is the step's input, and `call` picks from it what one function needs.
//! - `argument` gives each parameter's value, from the input or from a field of the XR.
//! - `prefix` also finds a prefix in the desired state or the context.
//! - `network` does the arithmetic.

mod argument;
mod call;
mod check;
mod input;
mod network;
mod prefix;

use bulkhead_runtime as _;
use bulkhead_sdk::{Composite, Preparation, Result, Step, Value, json};

use crate::argument::Request;
use crate::call::{Call, Function};
pub use crate::check::check;
use crate::input::Parameters;

bulkhead_sdk::export!(run, prepare: prepare, check: check);

/// Checks the input. A run gets its text, since the XR may choose which of its fields count.
pub fn prepare(preparation: &Preparation) -> Result<Vec<u8>> {
    let parameters: Parameters = preparation.input()?;
    parameters.ttl()?;
    parameters.output_path()?;
    if let Some(function) = Function::fixed(&parameters)? {
        Call::new(function, &parameters)?;
    }
    Ok(preparation.input_json().unwrap_or("{}").into())
}

/// Calculates, and writes the result to the desired XR.
pub fn run(step: &Step) -> Result<()> {
    let parameters: Parameters = serde_json::from_slice(&step.prepared())?;
    if let Some(ttl) = parameters.ttl()? {
        step.set_ttl_nanoseconds(ttl);
    }
    let request = Request::of(step);
    let function = Function::chosen(&parameters, &request)?;
    let result = Call::new(function, &parameters)?.evaluate(&request)?;

    let desired = step.desired(Composite);
    let mut body: Value = desired.body().map_or(Ok(json!({})), |body| body.decode())?;
    for field in ["apiVersion", "kind"] {
        let observed = request.composite.as_ref().map(|xr| xr.get::<String>(&format!("/{field}")));
        body[field] = observed.transpose()?.flatten().unwrap_or_default().into();
    }
    parameters.output_path()?.set(&mut body, result).map_err(|error| error.at("/outputField"))?;
    desired.set_body(&body)
}
