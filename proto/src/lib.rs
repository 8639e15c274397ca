//! Crossplane's Function RPC, with documents left in their wire form.
//!
//! - [`v1`] has the messages and the service; [`v1beta1`] has the service under its older name.
//! - Each `google.protobuf.Struct` field is a slice of the message that it came in. [`Document`]
//!   reads one, or a part of it, only when asked, and makes one from JSON.

mod document;

pub use document::{Document, DocumentError, Effort, Finder, MAX_DEPTH};
pub use prost_types::Duration;

/// The messages and the service.
#[allow(missing_docs, unused_qualifications, clippy::all, reason = "generated code")]
#[allow(clippy::allow_attributes_without_reason, reason = "generated code")]
pub mod v1 {
    tonic::include_proto!("apiextensions.r#fn.proto.v1");
}

/// The service under its older name.
#[allow(missing_docs, unused_qualifications, clippy::all, reason = "generated code")]
#[allow(clippy::allow_attributes_without_reason, reason = "generated code")]
pub mod v1beta1 {
    tonic::include_proto!("apiextensions.r#fn.proto.v1beta1");
}

/// The encoded `FileDescriptorSet` of both services, for gRPC reflection.
pub const FILE_DESCRIPTOR_SET: &[u8] = tonic::include_file_descriptor_set!("descriptors");

/// How often Crossplane calls a step, at most, while its requirements keep changing.
pub const MAX_CALLS_PER_STEP: usize = 6;

impl v1::RunFunctionResponse {
    /// The first Fatal result, which stops the pipeline.
    pub fn fatal(&self) -> Option<&v1::Result> {
        self.results.iter().find(|result| result.severity() == v1::Severity::Fatal)
    }
}
