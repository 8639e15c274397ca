//! Lets the child say by its exit status that it ran out of memory.
//!
//! Rust aborts when an allocation fails, as it does for a stack overflow, and stable Rust has no hook
//! for the first. So the allocator itself ends the process.
#![expect(unsafe_code, reason = "an allocator is an unsafe trait")]

use std::alloc::{GlobalAlloc, Layout};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use super::OUT_OF_MEMORY;

static EXITS: AtomicBool = AtomicBool::new(false);

/// The global allocator of a program that runs a [`Job`](super::Job). Outside of a job it is just `A`.
pub struct ReportingAllocator<A>(pub A);

pub fn exit_when_out_of_memory() {
    EXITS.store(true, SeqCst);
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() && EXITS.load(SeqCst) {
        // SAFETY: `_exit` may be called at any time. It runs no handlers, which could allocate.
        unsafe { libc::_exit(OUT_OF_MEMORY) }
    }
    block
}

// SAFETY: each method passes its arguments to `A`, and returns what `A` returns, without unwinding.
unsafe impl<A: GlobalAlloc> GlobalAlloc for ReportingAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        checked(unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract, and the block came from `A`.
        checked(unsafe { self.0.realloc(block, layout, new_size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract, and the block came from `A`.
        unsafe { self.0.dealloc(block, layout) }
    }
}
