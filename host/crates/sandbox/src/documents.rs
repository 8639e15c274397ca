//! The `documents` import, and the way in for the JSON that guests hand back.

use bulkhead_proto::{Document, DocumentError, Effort};
use bulkhead_strict::pointer;
use bytes::Bytes;
use wasmtime::Result;
use wasmtime::component::Resource;

use crate::bindings::documents::{Host, HostDocument};
use crate::{Context, Failure};

impl Context {
    /// Gives the guest a handle to a document, if there is one.
    pub fn lend(&mut self, document: Option<Document>) -> Result<Option<Resource<Document>>> {
        Ok(document.map(|document| self.table.push(document)).transpose()?)
    }

    /// Takes JSON from the guest. `what` names it in an error.
    pub fn accept(&mut self, json: &str, what: impl Fn() -> String) -> Result<Document> {
        // Before the work, which the limit thus bounds.
        self.meter.keep_output(json.len())?;
        self.meter.charge_transcoding(json.len());
        let document = Document::from_json(json).map_err(|error| unusable(&what(), &error))?;
        self.meter.keep_output(document.encoded_len().saturating_sub(json.len()))?;
        Ok(document)
    }

    /// Takes a JSON object from the guest, as an encoded `Struct`.
    pub fn accept_object(&mut self, json: &str, what: impl Fn() -> String) -> Result<Bytes> {
        self.accept(json, &what)?.to_struct().map_err(|error| unusable(&what(), &error))
    }

    fn find(&mut self, handle: &Resource<Document>, at: &str) -> Result<Option<Document>> {
        self.meter.charge_copying(at.len());
        let Some(keys) = pointer::keys(at) else { return Ok(None) };
        let mut found = Some(self.table.get(handle)?.clone());
        let mut effort = Effort::default();
        for key in keys {
            let Some(parent) = found else { break };
            found = self
                .finder
                .child(&parent, &key, pointer::index(&key), &mut effort)
                .map_err(Failure::unreadable)?;
        }
        self.meter.charge_items(effort.passed);
        self.meter.hold(effort.kept);
        Ok(found)
    }

    fn transcode(&mut self, document: &Document) -> Result<String> {
        self.meter.charge_transcoding(document.encoded_len());
        document.to_json().map_err(Failure::unreadable)
    }
}

impl Failure {
    /// The error for a part of the request that is not a sound document.
    #[cold]
    pub fn unreadable(error: DocumentError) -> wasmtime::Error {
        Self::refuse(format!("cannot read a document in the request: {error}"))
    }
}

fn unusable(what: &str, error: &DocumentError) -> wasmtime::Error {
    Failure::refuse(format!("handed back {what} that cannot be used: {error}"))
}

impl Host for Context {}

impl HostDocument for Context {
    fn to_json(&mut self, handle: Resource<Document>) -> Result<String> {
        let document = self.table.get(&handle)?.clone();
        self.transcode(&document)
    }

    fn get(&mut self, handle: Resource<Document>, at: String) -> Result<Option<String>> {
        self.find(&handle, &at)?.map(|part| self.transcode(&part)).transpose()
    }

    fn part(
        &mut self,
        handle: Resource<Document>,
        at: String,
    ) -> Result<Option<Resource<Document>>> {
        let part = self.find(&handle, &at)?;
        self.lend(part)
    }

    fn keys(&mut self, handle: Resource<Document>) -> Result<Option<Vec<String>>> {
        let mut effort = Effort::default();
        let keys = self.table.get(&handle)?.keys(&mut effort).map_err(Failure::unreadable)?;
        // Each name pays for itself, which leaves the repeats.
        self.meter.charge_items(effort.passed - keys.as_ref().map_or(0, Vec::len));
        Ok(keys.map(|keys| self.meter.charge_names(keys)))
    }

    fn drop(&mut self, handle: Resource<Document>) -> Result<()> {
        self.table.delete(handle)?;
        Ok(())
    }
}
