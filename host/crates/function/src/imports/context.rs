//! `context`.

use bulkhead_proto::Document;
use bulkhead_sandbox::Failure;
use wasmtime::Result;
use wasmtime::component::Resource;

use super::{Imports, look_up, names, wit};

impl wit::context::Host for Imports<'_> {
    fn keys(&mut self) -> Result<Vec<String>> {
        let (state, meter) = self.metered_state()?;
        Ok(names(state.context().map_err(Failure::unreadable)?, meter))
    }

    fn get(&mut self, key: String) -> Result<Option<Resource<Document>>> {
        let (state, meter) = self.metered_state()?;
        let value = look_up(state.context().map_err(Failure::unreadable)?, &key, meter).cloned();
        self.0.lend(value)
    }

    fn set(&mut self, key: String, value: String) -> Result<()> {
        self.0.meter.keep_output(key.len())?;
        let value = self.0.accept(&value, || format!("a value for context key {key:?}"))?;
        self.state()?.context_mut().map_err(Failure::unreadable)?.insert(key, value);
        Ok(())
    }

    fn remove(&mut self, key: String) -> Result<()> {
        let (state, meter) = self.metered_state()?;
        meter.charge_copying(key.len());
        state.context_mut().map_err(Failure::unreadable)?.remove(&key);
        Ok(())
    }
}
