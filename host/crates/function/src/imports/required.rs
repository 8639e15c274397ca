//! `required`.

use std::collections::BTreeMap;

use bulkhead_proto::Document;
use bulkhead_proto::v1::{self, resource_selector::Match};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::resources::readiness;
use super::wit::{
    self,
    desired::Readiness,
    required::{Channel, Criteria, Selector},
};
use super::{Imports, SecretData, StepState, look_up, names, secret_data};

fn answers(state: &StepState, channel: Channel) -> &BTreeMap<String, v1::Resources> {
    match channel {
        Channel::RequiredResources => &state.request.required_resources,
        Channel::ExtraResources => &state.request.extra_resources,
    }
}

impl wit::required::Host for Imports<'_> {
    fn require_resources(&mut self, via: Channel, name: String, selector: Selector) -> Result<()> {
        let (state, meter) = self.metered_state()?;
        let Selector { api_version, kind, criteria, namespace } = selector;
        meter.keep_texts([&name, &api_version, &kind].into_iter().chain(&namespace))?;
        let r#match = match criteria {
            Criteria::All => None,
            Criteria::Name(name) => {
                meter.keep_texts([&name])?;
                Some(Match::MatchName(name))
            }
            Criteria::Labels(labels) => {
                meter.keep_texts(labels.iter().flat_map(|(key, value)| [key, value]))?;
                Some(Match::MatchLabels(v1::MatchLabels { labels: labels.into_iter().collect() }))
            }
        };
        let requirements = state.response.requirements.get_or_insert_default();
        let selectors = match via {
            Channel::RequiredResources => &mut requirements.resources,
            Channel::ExtraResources => &mut requirements.extra_resources,
        };
        selectors.insert(name, v1::ResourceSelector { api_version, kind, r#match, namespace });
        Ok(())
    }

    fn resource_names(&mut self, via: Channel) -> Result<Vec<String>> {
        let (state, meter) = self.metered_state()?;
        Ok(names(answers(state, via), meter))
    }

    fn resources(&mut self, via: Channel, name: String) -> Result<Option<Vec<Resource<Document>>>> {
        let (state, meter) = self.metered_state()?;
        let Some(found) = look_up(answers(state, via), &name, meter) else { return Ok(None) };
        meter.charge_items(found.items.len());
        let body =
            |item: &v1::Resource| Document::from_struct(item.resource.clone().unwrap_or_default());
        let bodies: Vec<_> = found.items.iter().map(body).collect();
        bodies.into_iter().map(|body| self.0.lend(Some(body))).collect()
    }

    fn resource_details(
        &mut self,
        via: Channel,
        name: String,
    ) -> Result<Vec<(SecretData, Readiness)>> {
        let (state, meter) = self.metered_state()?;
        let items =
            look_up(answers(state, via), &name, meter).map_or(&[][..], |found| &found.items);
        meter.charge_items(items.len());
        let details = |item: &v1::Resource| {
            (secret_data(&item.connection_details, meter), readiness(item.ready()))
        };
        Ok(items.iter().map(details).collect())
    }

    fn require_schema(&mut self, name: String, api_version: String, kind: String) -> Result<()> {
        let (state, meter) = self.metered_state()?;
        meter.keep_texts([&name, &api_version, &kind])?;
        let requirements = state.response.requirements.get_or_insert_default();
        requirements.schemas.insert(name, v1::SchemaSelector { api_version, kind });
        Ok(())
    }

    fn schema_names(&mut self) -> Result<Vec<String>> {
        let (state, meter) = self.metered_state()?;
        Ok(names(&state.request.required_schemas, meter))
    }

    fn schema(&mut self, name: String) -> Result<Option<Resource<Document>>> {
        let (state, meter) = self.metered_state()?;
        let found = look_up(&state.request.required_schemas, &name, meter);
        let schema = found.and_then(|schema| schema.openapi_v3.clone());
        self.0.lend(schema.map(Document::from_struct))
    }
}
