//! What comes before both a run and a check, so that the two share their caches.

use std::sync::Arc;

use bulkhead_fetch::registry::Error;
use bytes::Bytes;
use wasmtime::component::ComponentExportIndex;

use super::route::Call;
use super::state::State;
use super::{Fault, Function};
use crate::sandbox::bindings::RUNNER;
use crate::sandbox::bindings::problems::Problem;
use crate::sandbox::{Guest, Limits, Permit, Printed, Usage};

/// A guest that has seen its input.
pub struct Ready {
    pub guest: Arc<Guest<State>>,
    pub run: ComponentExportIndex,
    /// Narrowed to what `prepare` fetched.
    pub permit: Option<Permit>,
    pub prepared: Result<Bytes, Problem>,
}

impl Function {
    /// Loads a call's guest, and has it prepare the input.
    pub(super) async fn make_ready(
        &self,
        call: &Call,
        limits: &Limits,
        spent: (&mut Usage, &mut Printed),
    ) -> Result<Ready, Fault> {
        let guest = self.guests.get(&call.guest).await.map_err(Fault::Unloadable)?;
        let run = guest.run.ok_or_else(|| {
            Fault::Unloadable(Error::invalid(format!("it does not export `run` of {RUNNER}")))
        })?;
        let input = call.input.as_ref();
        self.preparations.check_input(&guest, input).await.map_err(Fault::Problem)?;
        let mut permit = self.permit(call);
        let prepared =
            self.preparations.get(&self.sandbox, &guest, input, limits, &mut permit, spent);
        let prepared = prepared.await.map_err(Fault::Failure)?;
        Ok(Ready { guest, run, permit, prepared })
    }
}
