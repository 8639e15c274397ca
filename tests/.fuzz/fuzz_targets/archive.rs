//! Any bytes are refused as a tar archive, or give files that can be read.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    bulkhead_fetch::sources::fuzzing::archive(bytes);
});
