//! Any answer of a git server is refused, or gives refs or files that can be read.
#![no_main]

use bulkhead_fetch::sources::fuzzing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    fuzzing::git_answer(bytes);
    fuzzing::git_pack(bytes);
});
