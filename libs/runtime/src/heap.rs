//! Cuts small blocks from one region, and keeps those that are freed in a list for each size.
//!
//! All else is `malloc`'s: large blocks, and small ones once the region is used up. So however a
//! program allocates, it needs no more than the region on top of what it would with `malloc` alone.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::ptr;

/// More than the small blocks that a large Composition holds at once.
const REGION_BYTES: usize = 256 << 10;
const MAX_SMALL_BYTES: usize = 1024;
/// Every block's alignment, and the step between sizes.
const GRAIN: usize = 16;

/// The region comes last, so that the first blocks share a page with the lists.
#[repr(C)]
pub struct Heap {
    used: Cell<usize>,
    /// By size in grains. A free block begins with the address of the next.
    free: [Cell<*mut u8>; MAX_SMALL_BYTES / GRAIN + 1],
    region: UnsafeCell<Region>,
}

#[repr(align(16))]
struct Region(#[expect(dead_code, reason = "it is reached by address")] [u8; REGION_BYTES]);

fn grains(size: usize) -> usize {
    size.div_ceil(GRAIN)
}

impl Heap {
    pub const fn new() -> Self {
        Self {
            used: Cell::new(0),
            free: [const { Cell::new(ptr::null_mut()) }; _],
            region: UnsafeCell::new(Region([0; _])),
        }
    }

    fn start(&self) -> *mut u8 {
        self.region.get().cast()
    }

    fn holds(&self, block: *mut u8) -> bool {
        block.addr().wrapping_sub(self.start().addr()) < REGION_BYTES
    }
}

// SAFETY: a block of the region is cut once, and is then either with its owner or in the list of
// its size. Any other block is `System`'s.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() <= MAX_SMALL_BYTES && layout.align() <= GRAIN {
            let grains = grains(layout.size());
            let free = self.free[grains].get();
            let used = self.used.get();
            if !free.is_null() {
                // SAFETY: `dealloc` wrote an address there.
                self.free[grains].set(unsafe { free.cast::<*mut u8>().read() });
                return free;
            }
            if used + grains * GRAIN <= REGION_BYTES {
                self.used.set(used + grains * GRAIN);
                return self.start().wrapping_add(used);
            }
        }
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller gives the block up. One of the region has room for an address.
        unsafe {
            if self.holds(block) {
                block.cast::<*mut u8>().write(self.free[grains(layout.size())].replace(block))
            } else {
                System.dealloc(block, layout)
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the size, and a new block overlaps no other.
        unsafe {
            if !self.holds(block) {
                #[cfg(target_family = "wasm")]
                crate::growth::make_room(block, layout.size(), size);
                return System.realloc(block, layout, size);
            }
            if grains(size) == grains(layout.size()) {
                return block;
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                block.copy_to_nonoverlapping(moved, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

#[test]
fn blocks_keep_their_content_in_the_region_and_beyond_it() {
    let heap = Box::new(Heap::new());
    let layout = |n: usize| Layout::from_size_align(1 + n * 37 % 1500, 1 << (n % 6)).unwrap();
    // SAFETY: each block is used within its layout, and is freed once.
    unsafe {
        let filled = |n: usize| {
            let block = heap.alloc(layout(n));
            assert_eq!(block.addr() % layout(n).align(), 0);
            block.write_bytes(n as u8, layout(n).size());
            (n, block)
        };
        let mut blocks = Vec::from_iter((0..3000).map(filled));
        assert!(heap.used.get() + MAX_SMALL_BYTES > REGION_BYTES);
        for (n, block) in blocks.extract_if(.., |(n, _)| *n % 3 == 0) {
            heap.dealloc(block, layout(n));
        }
        blocks.extend((3000..4000).map(filled));
        assert!(blocks.iter().any(|(n, block)| *n >= 3000 && heap.holds(*block)));
        for (n, block) in blocks {
            let size = layout(n * 7).size();
            let block = heap.realloc(block, layout(n), size);
            let kept = std::slice::from_raw_parts(block, size.min(layout(n).size()));
            assert!(kept.iter().all(|byte| *byte == n as u8));
            heap.dealloc(block, Layout::from_size_align(size, layout(n).align()).unwrap());
        }
    }
}
