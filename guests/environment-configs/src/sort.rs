//! Sorts so that equal items end up where Go's `sort.Slice` leaves them.
//!
//! That sort is not stable, but it is deterministic, and the order of equal configs decides whose
//! data wins. So this is the same pattern-defeating quicksort, with the same thresholds and
//! choices: change none of them.

use std::ops::Range;

/// Up to this length, a range is sorted by insertion, which is stable.
const SHORT: usize = 12;
/// From this length, pivots are medians of nine, and a nearly sorted range is mended in place.
const LONG: usize = 50;
/// How many misplaced items are mended before the range is partitioned after all.
const MAX_MENDS: usize = 5;

pub fn by_key<T, K: PartialOrd>(items: &mut [T], key: impl Fn(&T) -> K) {
    let length = items.len();
    Sorter { items, key }.sort(0..length, bit_length(length));
}

fn bit_length(number: usize) -> u32 {
    usize::BITS - number.leading_zeros()
}

struct Sorter<'a, T, F> {
    items: &'a mut [T],
    key: F,
}

impl<T, K: PartialOrd, F: Fn(&T) -> K> Sorter<'_, T, F> {
    fn less(&self, a: usize, b: usize) -> bool {
        (self.key)(&self.items[a]) < (self.key)(&self.items[b])
    }

    /// `patience` is how many lopsided partitions may come before heapsort takes over.
    fn sort(&mut self, mut range: Range<usize>, mut patience: u32) {
        let (mut balanced, mut undisturbed) = (true, true);
        while range.len() > SHORT {
            let Range { start, end } = range;
            if patience == 0 {
                return self.heapsort(range);
            }
            if !balanced {
                scatter(&mut self.items[start..end]);
                patience -= 1;
            }
            let (pivot, looks_sorted) = self.choose_pivot(start..end);
            if balanced && undisturbed && looks_sorted && self.mend(start..end) {
                return;
            }
            let repeats_last_pivot = start > 0 && !self.less(start - 1, pivot);
            self.items.swap(start, pivot);
            if repeats_last_pivot {
                range.start = self.partition(start + 1..end, |s, at| !s.less(start, at)).0;
                continue;
            }
            let (boundary, swapped) = self.partition(start + 1..end, |s, at| s.less(at, start));
            self.items.swap(start, boundary - 1);
            let (left, right) = (start..boundary - 1, boundary..end);
            undisturbed = !swapped;
            balanced = left.len().min(right.len() + 1) >= range.len() / 8;
            let (first, then) =
                if left.len() <= right.len() { (left, right) } else { (right, left) };
            self.sort(first, patience);
            range = then;
        }
        for at in range.clone() {
            self.move_left(at, range.start);
        }
    }

    /// Also tells whether the samples are in order. If they are in reverse, it turns the range.
    fn choose_pivot(&mut self, range: Range<usize>) -> (usize, bool) {
        let (mut compared, mut inverted) = (0, 0);
        let mut median = |mut three: [usize; 3]| {
            for at in [0, 1, 0] {
                compared += 1;
                if self.less(three[at + 1], three[at]) {
                    three.swap(at, at + 1);
                    inverted += 1;
                }
            }
            three[1]
        };
        let mut samples = [1, 2, 3].map(|quarter| range.start + range.len() / 4 * quarter);
        if range.len() >= LONG {
            samples = samples.map(|at| median([at - 1, at, at + 1]));
        }
        let pivot = median(samples);
        if range.len() >= LONG && inverted == compared {
            self.items[range.clone()].reverse();
            return (range.end - 1 - (pivot - range.start), true);
        }
        (pivot, inverted == 0)
    }

    /// Moves a few misplaced items, and tells whether that sorted the range.
    fn mend(&mut self, range: Range<usize>) -> bool {
        let mut from = range.start + 1;
        for _ in 0..MAX_MENDS {
            let Some(at) = (from..range.end).find(|&at| self.less(at, at - 1)) else { return true };
            if range.len() < LONG {
                break;
            }
            self.items.swap(at, at - 1);
            self.move_left(at - 1, range.start);
            for next in at + 1..range.end {
                if !self.less(next, next - 1) {
                    break;
                }
                self.items.swap(next, next - 1);
            }
            from = at;
        }
        false
    }

    fn move_left(&mut self, mut at: usize, limit: usize) {
        while at > limit && self.less(at, at - 1) {
            self.items.swap(at, at - 1);
            at -= 1;
        }
    }

    /// Returns where the right part starts, and whether anything had to move.
    fn partition(
        &mut self,
        mut range: Range<usize>,
        goes_left: impl Fn(&Self, usize) -> bool,
    ) -> (usize, bool) {
        let mut swapped = false;
        while let Some(low) = range.find(|&at| !goes_left(self, at)) {
            let Some(high) = range.rfind(|&at| goes_left(self, at)) else { return (low, swapped) };
            self.items.swap(low, high);
            swapped = true;
        }
        (range.end, swapped)
    }

    fn heapsort(&mut self, range: Range<usize>) {
        for root in (0..range.len() / 2).rev() {
            self.sift_down(range.clone(), root);
        }
        for last in range.clone().rev() {
            self.items.swap(range.start, last);
            self.sift_down(range.start..last, 0);
        }
    }

    fn sift_down(&mut self, heap: Range<usize>, root: usize) {
        let mut parent = heap.start + root;
        loop {
            let left = 2 * parent - heap.start + 1;
            let child = left + usize::from(left + 1 < heap.end && self.less(left, left + 1));
            if child >= heap.end || !self.less(parent, child) {
                return;
            }
            self.items.swap(parent, child);
            parent = child;
        }
    }
}

/// Swaps the three middle items with ones picked by a xorshift that is seeded with the length.
fn scatter<T>(items: &mut [T]) {
    let length = items.len();
    let mut random = length as u64;
    for offset in 0..3 {
        random ^= random << 13;
        random ^= random >> 7;
        random ^= random << 17;
        let other = (random % (1 << bit_length(length))) as usize % length;
        items.swap(length / 4 * 2 - 1 + offset, other);
    }
}
