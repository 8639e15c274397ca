//! `step` and `credentials`.

use bulkhead_proto::Document;
use bulkhead_proto::v1::{Capability, credentials::Source};
use bulkhead_sandbox::Failure;
use wasmtime::Result;
use wasmtime::component::Resource;

use super::wit::step::Section;
use super::{Imports, SecretData, look_up, names, secret_data, wit};

impl wit::step::Host for Imports<'_> {
    fn input(&mut self) -> Result<Option<Resource<Document>>> {
        let input = self.state()?.input.clone();
        self.0.lend(input)
    }

    fn prepared(&mut self) -> Result<Vec<u8>> {
        let (state, meter) = self.metered_state()?;
        meter.charge_copying(state.prepared.len());
        Ok(state.prepared.to_vec())
    }

    fn capabilities(&mut self) -> Result<Vec<String>> {
        let (state, meter) = self.metered_state()?;
        let announced = state.request.meta.iter().flat_map(|meta| meta.capabilities());
        Ok(meter.charge_names(announced.filter_map(|capability| match capability {
            Capability::Unspecified => None,
            Capability::Capabilities => Some("capabilities"),
            Capability::RequiredResources => Some("required-resources"),
            Capability::Credentials => Some("credentials"),
            Capability::Conditions => Some("conditions"),
            Capability::RequiredSchemas => Some("required-schemas"),
        })))
    }

    fn tag(&mut self) -> Result<String> {
        let (state, meter) = self.metered_state()?;
        let tag = state.request.meta.as_ref().map_or("", |meta| &meta.tag);
        meter.charge_copying(tag.len());
        Ok(tag.to_owned())
    }

    fn carries(&mut self, part: Section) -> Result<bool> {
        let request = &self.state()?.request;
        Ok(match part {
            Section::Observed => request.observed.is_some(),
            Section::Desired => request.desired.is_some(),
            Section::Context => request.context.is_some(),
        })
    }
}

impl wit::credentials::Host for Imports<'_> {
    fn names(&mut self) -> Result<Vec<String>> {
        let (state, meter) = self.metered_state()?;
        Ok(names(&state.request.credentials, meter))
    }

    fn get(&mut self, name: String) -> Result<Option<SecretData>> {
        let (state, meter) = self.metered_state()?;
        // Going on without it could leave resources out, which Crossplane would then delete.
        if let Some(refusal) = state.withheld.get(&name) {
            return Err(Failure::refuse(format!("asked for a credential: {refusal}")));
        }
        Ok(look_up(&state.request.credentials, &name, meter).map(|secret| match &secret.source {
            Some(Source::CredentialData(source)) => secret_data(&source.data, meter),
            None => SecretData::new(),
        }))
    }
}
