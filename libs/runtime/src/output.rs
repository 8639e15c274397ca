//! Standard output and error, with no table of descriptors.
//!
//! The C library's table brings a dozen imports, which the host has to link for each instance.

use std::slice;

use wasip2::cli::{stderr::get_stderr, stdout::get_stdout};

/// The most that WASI takes in one blocking write.
const MAX_WRITE_BYTES: usize = 4096;

/// A guest can open no file, so any descriptor but 1 is standard error.
#[unsafe(no_mangle)]
unsafe extern "C" fn write(descriptor: i32, bytes: *const u8, length: usize) -> isize {
    // SAFETY: the caller vouches for `length` bytes.
    let bytes = unsafe { slice::from_raw_parts(bytes, length.min(MAX_WRITE_BYTES)) };
    let stream = if descriptor == 1 { get_stdout() } else { get_stderr() };
    stream.blocking_write_and_flush(bytes).map_or(-1, |()| bytes.len().cast_signed())
}
