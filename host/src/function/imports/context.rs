//! `context`.

use bulkhead_proto::Document;
use wasmtime::Result;
use wasmtime::component::Resource;

use super::{Context, look_up, names, wit};
use crate::sandbox::Failure;

impl wit::context::Host for Context {
    fn keys(&mut self) -> Result<Vec<String>> {
        let (state, meter) = self.state()?;
        Ok(names(state.context().map_err(Failure::unreadable)?, meter))
    }

    fn get(&mut self, key: String) -> Result<Option<Resource<Document>>> {
        let (state, meter) = self.state()?;
        let value = look_up(state.context().map_err(Failure::unreadable)?, &key, meter).cloned();
        self.lend(value)
    }

    fn set(&mut self, key: String, value: String) -> Result<()> {
        self.meter.keep_output(key.len())?;
        let value = self.accept(&value, || format!("a value for context key {key:?}"))?;
        self.state()?.0.context_mut().map_err(Failure::unreadable)?.insert(key, value);
        Ok(())
    }

    fn remove(&mut self, key: String) -> Result<()> {
        let (state, meter) = self.state()?;
        meter.charge_copying(key.len());
        state.context_mut().map_err(Failure::unreadable)?.remove(&key);
        Ok(())
    }
}
