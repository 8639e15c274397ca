//! Replaces the parts of the C library that cost a short-lived instance the most.
//!
//! A guest takes them with `use bulkhead_runtime as _;`. A native build keeps its own.
//!
//! - `heap` hands out small blocks in a fifth of `malloc`'s instructions.
//! - `growth` lets a large block grow in place, so that it can fill the memory.
//! - `compare` is `memcmp`, which in the C library goes byte by byte.
//! - `output` is `write`, which there needs twelve more imports.
#![cfg(any(target_family = "wasm", test))]
#![allow(unsafe_code, reason = "allocators and C functions take raw pointers")]

mod compare;
#[cfg(target_family = "wasm")]
mod growth;
mod heap;
#[cfg(target_family = "wasm")]
mod output;

#[cfg(target_family = "wasm")]
mod exports {
    use std::alloc::{GlobalAlloc, Layout, System, handle_alloc_error};
    use std::{ptr, slice};

    use crate::heap::Heap;

    #[global_allocator]
    static HEAP: Heap = Heap::new();

    #[cfg(not(target_feature = "atomics"))]
    // SAFETY: without atomics, an instance has one thread.
    unsafe impl Sync for Heap {}

    /// Where the host puts strings and lists. The standard library's uses the global allocator,
    /// but the C library gives some of them to `free`, so they have to come from `malloc`.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn cabi_realloc(
        old: *mut u8,
        old_size: usize,
        align: usize,
        size: usize,
    ) -> *mut u8 {
        // SAFETY: the host asks for valid layouts, and resizes only what it got from here.
        unsafe {
            let layout = |size| Layout::from_size_align_unchecked(size, align);
            let block = match (old_size, size) {
                (0, 0) => ptr::without_provenance_mut(align),
                (0, _) => System.alloc(layout(size)),
                _ => System.realloc(old, layout(old_size), size),
            };
            if block.is_null() { handle_alloc_error(layout(size)) } else { block }
        }
    }

    #[unsafe(no_mangle)]
    unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
        if length == 0 || left == right {
            return 0;
        }
        // SAFETY: the caller vouches for `length` bytes at each.
        let [left, right] =
            [left, right].map(|start| unsafe { slice::from_raw_parts(start, length) });
        crate::compare::order(left, right)
    }
}
