//! The imports of the `function` world, served from a request's [`State`].

mod context;
mod required;
mod resources;
mod response;
mod step;

use std::collections::BTreeMap;

use bytes::Bytes;
use wasmtime::component::{HasSelf, Linker};

use super::state::State;
use crate::sandbox::bindings::{self as wit, types::SecretData};
use crate::sandbox::{self, Meter};

type Context = sandbox::Context<State>;

pub fn add_to_linker(linker: &mut Linker<Context>) -> wasmtime::Result<()> {
    wit::step::add_to_linker::<_, HasSelf<_>>(linker, |context| context)?;
    wit::observed::add_to_linker::<_, HasSelf<_>>(linker, |context| context)?;
    wit::desired::add_to_linker::<_, HasSelf<_>>(linker, |context| context)?;
    wit::context::add_to_linker::<_, HasSelf<_>>(linker, |context| context)?;
    wit::required::add_to_linker::<_, HasSelf<_>>(linker, |context| context)?;
    wit::credentials::add_to_linker::<_, HasSelf<_>>(linker, |context| context)?;
    wit::response::add_to_linker::<_, HasSelf<_>>(linker, |context| context)
}

fn names<T>(map: &BTreeMap<String, T>, meter: &mut Meter) -> Vec<String> {
    meter.charge_names(map.keys().map(String::as_str))
}

/// Charges for a name that the guest passed: the host has copied it, whatever its length.
fn look_up<'a, T>(map: &'a BTreeMap<String, T>, name: &str, meter: &mut Meter) -> Option<&'a T> {
    meter.charge_copying(name.len());
    map.get(name)
}

fn secret_data(data: &BTreeMap<String, Bytes>, meter: &mut Meter) -> SecretData {
    meter.charge_copying(data.values().map(Bytes::len).sum());
    names(data, meter).into_iter().zip(data.values().map(|value| value.to_vec())).collect()
}
