//! Any schema is refused, or gives a verdict on any value.
#![no_main]

#[path = "../../../libs/schema/tests/oracle/mod.rs"]
mod oracle;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    oracle::check(bytes);
});
