//! What a request will take once it is decoded, told from its wire form.
//!
//! Documents stay slices of the request, but each entry of a map or a list around them takes memory
//! of its own: an empty one has two bytes on the wire, and thirty times that in memory.

use prost::DecodeError;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

/// About what a field takes in the maps and lists, with the copy that a response makes of some.
const BYTES_PER_FIELD: usize = 128;

/// The fields of a message that are messages with maps or lists in them, by number.
struct Shape(&'static [(u32, Shape)]);

const PLAIN: Shape = Shape(&[]);
const RESOURCE: Shape = Shape(&[(2, PLAIN)]);
/// A map's entry has its value in field 2.
const STATE: Shape = Shape(&[(1, RESOURCE), (2, Shape(&[(2, RESOURCE)]))]);
const REQUIRED_ENTRY: Shape = Shape(&[(2, Shape(&[(1, RESOURCE)]))]);
const CREDENTIALS_ENTRY: Shape = Shape(&[(2, Shape(&[(1, Shape(&[(1, PLAIN)]))]))]);
const REQUEST: Shape = Shape(&[
    (2, STATE),
    (3, STATE),
    (6, REQUIRED_ENTRY),
    (7, CREDENTIALS_ENTRY),
    (8, REQUIRED_ENTRY),
    (9, PLAIN),
]);

/// The bytes of a `RunFunctionRequest` and of its decoded form.
pub fn of_request(message: &[u8]) -> usize {
    let mut fields = 0;
    // Decoding stops at the same fault, and names it.
    _ = count_fields(message, &REQUEST, &mut fields);
    message.len() + fields * BYTES_PER_FIELD
}

fn count_fields(mut message: &[u8], shape: &Shape, fields: &mut usize) -> Result<(), DecodeError> {
    while !message.is_empty() {
        let (number, wire_type) = decode_key(&mut message)?;
        let start = message;
        skip_field(wire_type, number, &mut message, DecodeContext::default())?;
        *fields += 1;
        let inner = shape.0.iter().find(|(known, _)| *known == number);
        if let (Some((_, inner)), WireType::LengthDelimited) = (inner, wire_type) {
            let mut content = &start[..start.len() - message.len()];
            decode_varint(&mut content)?;
            count_fields(content, inner, fields)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use bulkhead_proto::v1::{self, Resource, RunFunctionRequest};
    use bytes::Bytes;
    use prost::Message;

    use super::*;

    fn overhead(request: RunFunctionRequest) -> usize {
        of_request(&request.encode_to_vec()) - request.encoded_len()
    }

    #[test]
    fn every_map_and_list_counts_and_a_document_does_not() {
        let names = || (0..100).map(|index| index.to_string());
        let secrets = || names().map(|name| (name, Bytes::new())).collect();
        let resource = Resource { connection_details: secrets(), ..Default::default() };
        let resources = names().map(|name| (name, resource.clone())).collect();
        let state = Some(v1::State { composite: None, resources });
        let items = v1::Resources { items: vec![resource; 100] };
        let source =
            v1::credentials::Source::CredentialData(v1::CredentialData { data: secrets() });
        let credentials = v1::Credentials { source: Some(source) };
        let empty = RunFunctionRequest::default;
        for request in [
            RunFunctionRequest { observed: state.clone(), ..empty() },
            RunFunctionRequest { desired: state, ..empty() },
            RunFunctionRequest { required_resources: [("a".into(), items)].into(), ..empty() },
            RunFunctionRequest {
                credentials: names().map(|name| (name, credentials.clone())).collect(),
                ..empty()
            },
        ] {
            assert!(overhead(request) > 100 * 100 * BYTES_PER_FIELD);
        }
        let document = Some(Bytes::from([0x0a, 0].repeat(1000)));
        assert_eq!(overhead(RunFunctionRequest { input: document, ..empty() }), BYTES_PER_FIELD);
    }
}
