//! What comes before both a run and a check, so that the two share their caches.

use std::sync::Arc;

use bulkhead_fetch::registry::Error;
use bulkhead_sandbox::bindings::RUNNER;
use bulkhead_sandbox::{Guest, Input, Limits, Prepared, Printed, Usage};
use wasmtime::component::ComponentExportIndex;

use crate::Function;
use crate::explain::Fault;
use crate::guests::GuestPin;
use crate::route::GuestCall;

/// A guest that has seen its input.
pub struct PreparedGuest {
    pub guest: Arc<Guest>,
    /// Which version it is, if it was pulled.
    pub pin: Option<GuestPin>,
    pub run: ComponentExportIndex,
    pub prepared: Prepared,
}

impl Function {
    /// Loads a call's guest, and has it prepare the input.
    pub(crate) async fn prepare(
        &self,
        call: &GuestCall,
        limits: &Limits,
        spent: (&mut Usage, &mut Printed),
    ) -> Result<PreparedGuest, Fault> {
        let (guest, pin) =
            self.guests.get_with_pin(&call.guest).await.map_err(Fault::Unloadable)?;
        let run = guest.run.ok_or_else(|| {
            Fault::Unloadable(Error::invalid(format!("it does not export `run` of {RUNNER}")))
        })?;
        let input = &Input::new(call.input.as_ref());
        self.preparations.check_input(&guest, input).await.map_err(Fault::Problem)?;
        let permit = self.permit(call);
        let prepared = self.preparations.get(&self.sandbox, &guest, input, limits, permit, spent);
        let prepared = prepared.await.map_err(Fault::Failure)?;
        Ok(PreparedGuest { guest, pin, run, prepared })
    }
}
