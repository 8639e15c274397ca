//! `observed` and `desired`.

use bulkhead_proto::Document;
use bulkhead_proto::v1::{self, Ready};
use wasmtime::Result;
use wasmtime::component::Resource;

use super::wit::{self, desired::Readiness, types::Subject};
use super::{Imports, Meter, SecretData, StepState, look_up, names, secret_data};

/// Picks the observed or the desired side of the state.
type Side = fn(&StepState) -> Option<&v1::State>;
const OBSERVED: Side = |state| state.request.observed.as_ref();
const DESIRED: Side = StepState::desired;

pub fn readiness(ready: Ready) -> Readiness {
    match ready {
        Ready::Unspecified => Readiness::Unspecified,
        Ready::True => Readiness::Ready,
        Ready::False => Readiness::NotReady,
    }
}

impl Imports<'_> {
    fn resource_names(&mut self, side: Side) -> Result<Vec<String>> {
        let (state, meter) = self.metered_state()?;
        Ok(side(state).map(|side| names(&side.resources, meter)).unwrap_or_default())
    }

    /// Reads a resource; one that is not there reads as the default.
    fn read<T: Default>(
        &mut self,
        side: Side,
        subject: &Subject,
        read: impl FnOnce(&v1::Resource, &mut Meter) -> T,
    ) -> Result<T> {
        let (state, meter) = self.metered_state()?;
        let resource = side(state).and_then(|side| match subject {
            Subject::Composite => side.composite.as_ref(),
            Subject::Composed(name) => look_up(&side.resources, name, meter),
        });
        Ok(resource.map(|resource| read(resource, meter)).unwrap_or_default())
    }

    fn read_body(&mut self, side: Side, subject: &Subject) -> Result<Option<Resource<Document>>> {
        let body = self.read(side, subject, |resource, _| resource.resource.clone())?;
        self.0.lend(body.map(Document::from_struct))
    }

    fn read_connection_details(&mut self, side: Side, subject: &Subject) -> Result<SecretData> {
        self.read(side, subject, |resource, meter| secret_data(&resource.connection_details, meter))
    }

    fn change(&mut self, subject: Subject) -> Result<&mut v1::Resource> {
        let (state, meter) = self.metered_state()?;
        Ok(match subject {
            Subject::Composite => state.desired_mut().composite.get_or_insert_default(),
            Subject::Composed(name) => {
                meter.keep_output(name.len())?;
                state.desired_mut().resources.entry(name).or_default()
            }
        })
    }
}

impl wit::observed::Host for Imports<'_> {
    fn names(&mut self) -> Result<Vec<String>> {
        self.resource_names(OBSERVED)
    }

    fn body(&mut self, of: Subject) -> Result<Option<Resource<Document>>> {
        self.read_body(OBSERVED, &of)
    }

    fn connection_details(&mut self, of: Subject) -> Result<SecretData> {
        self.read_connection_details(OBSERVED, &of)
    }
}

impl wit::desired::Host for Imports<'_> {
    fn names(&mut self) -> Result<Vec<String>> {
        self.resource_names(DESIRED)
    }

    fn body(&mut self, of: Subject) -> Result<Option<Resource<Document>>> {
        self.read_body(DESIRED, &of)
    }

    fn set_body(&mut self, of: Subject, body: String) -> Result<()> {
        let body = self.0.accept_object(&body, || match &of {
            Subject::Composite => "a composite resource".to_owned(),
            Subject::Composed(name) => format!("a resource {name:?}"),
        })?;
        self.change(of)?.resource = Some(body);
        Ok(())
    }

    fn connection_details(&mut self, of: Subject) -> Result<SecretData> {
        self.read_connection_details(DESIRED, &of)
    }

    fn set_connection_details(&mut self, of: Subject, details: SecretData) -> Result<()> {
        for (key, value) in &details {
            self.0.meter.keep_output(key.len() + value.len())?;
        }
        let details = details.into_iter().map(|(key, value)| (key, value.into()));
        self.change(of)?.connection_details = details.collect();
        Ok(())
    }

    fn get_readiness(&mut self, of: Subject) -> Result<Readiness> {
        self.read(DESIRED, &of, |resource, _| resource.ready()).map(readiness)
    }

    fn set_readiness(&mut self, of: Subject, to: Readiness) -> Result<()> {
        self.change(of)?.set_ready(match to {
            Readiness::Unspecified => Ready::Unspecified,
            Readiness::Ready => Ready::True,
            Readiness::NotReady => Ready::False,
        });
        Ok(())
    }

    fn remove(&mut self, of: Subject) -> Result<()> {
        let (state, meter) = self.metered_state()?;
        match of {
            Subject::Composite => state.desired_mut().composite = None,
            Subject::Composed(name) => {
                meter.charge_copying(name.len());
                state.desired_mut().resources.remove(&name);
            }
        }
        Ok(())
    }
}
