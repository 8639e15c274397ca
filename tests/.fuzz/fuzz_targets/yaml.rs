//! Any text is refused by the two readers of the host, or survives being written and read again.
#![no_main]

#[path = "../../../libs/yaml/tests/all/oracle.rs"]
mod files;
#[path = "../../../libs/krm/tests/all/oracle.rs"]
mod packages;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    files::check(bytes);
    packages::check(bytes);
});
