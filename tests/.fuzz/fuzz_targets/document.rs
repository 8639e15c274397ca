//! Any bytes are read as prost reads a `Struct`, and as serde_json reads JSON.
#![no_main]

#[path = "../../../proto/tests/all/oracle/mod.rs"]
mod oracle;

use bulkhead_proto::Document;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    oracle::check_wire(bytes);
    // As a member's value too, which spares the fuzzer two lengths that it would have to get right.
    let mut member = Vec::new();
    let mut wrapped = Vec::new();
    prost::encoding::bytes::encode(2, &bytes.to_vec(), &mut member);
    prost::encoding::bytes::encode(1, &member, &mut wrapped);
    oracle::check_wire(&wrapped);

    if let Ok(text) = str::from_utf8(bytes) {
        oracle::check_json(text);
        // JSON is the fuzzer's short way to deep and wide messages.
        if let Ok(members) = Document::from_json(text).and_then(|document| document.to_struct()) {
            oracle::check_wire(&members);
        }
    }
});
