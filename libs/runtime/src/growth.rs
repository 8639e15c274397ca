//! Lets the last block of the memory grow where it is.
//!
//! `realloc` grows a block in place only into memory that `malloc` already has. Otherwise it takes
//! the whole new size and copies, so a buffer could never pass half of the guest's limit.

use std::alloc::{GlobalAlloc, Layout, System};
use std::{hint, ptr};

/// A smaller block is cheap to hold twice.
const MIN_BLOCK_BYTES: usize = 1 << 20;

/// Keeps the probes few, and covers `malloc`'s own headers.
const SPARE_BYTES: usize = 64 << 10;

/// Makes `malloc` take what a block lacks. It allocates that much until the holes before the block
/// are used up and it gets memory after it, and then frees it all.
pub fn make_room(block: *mut u8, old_size: usize, size: usize) {
    if old_size < MIN_BLOCK_BYTES || size <= old_size {
        return;
    }
    let Ok(layout) = Layout::from_size_align(size - old_size + SPARE_BYTES, align_of::<usize>())
    else {
        return;
    };
    // Each probe begins with the address of the one before.
    let mut last: *mut u8 = ptr::null_mut();
    // SAFETY: each probe has room for an address, and is freed once, with its layout.
    unsafe {
        while last < block {
            let probe = hint::black_box(System.alloc(layout));
            if probe.is_null() {
                break;
            }
            probe.cast::<*mut u8>().write(last);
            last = probe;
        }
        while !last.is_null() {
            let probe = last;
            last = probe.cast::<*mut u8>().read();
            System.dealloc(probe, layout);
        }
    }
}
