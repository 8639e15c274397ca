//! Orders bytes a word at a time. Nothing here may compare slices, which would call it again.

/// Below, at or above zero, for slices of one length.
#[inline(always)]
pub fn order(left: &[u8], right: &[u8]) -> i32 {
    let word = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes);
    let half = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
    // The last word may overlap those before it, which are equal by then.
    let (left, right) = if let (Some(a), Some(b)) = (left.last_chunk(), right.last_chunk()) {
        let pairs = left.as_chunks().0.iter().zip(right.as_chunks().0);
        pairs.map(|(a, b)| (word(a), word(b))).find(|(a, b)| a != b).unwrap_or((word(a), word(b)))
    } else {
        let short = |bytes: &[u8]| match (bytes.first_chunk(), bytes.last_chunk(), bytes) {
            (Some(first), Some(last), _) => half(first) | half(last) << 32,
            (.., [first, .., last]) => u64::from(u32::from_le_bytes([*first, bytes[1], *last, 0])),
            (.., [only]) => u64::from(*only),
            _ => 0,
        };
        (short(left), short(right))
    };
    let first_difference = (left ^ right).trailing_zeros() & 56;
    i32::from((left >> first_difference) as u8) - i32::from((right >> first_difference) as u8)
}

#[test]
fn the_first_difference_decides_at_any_length() {
    for length in 0..40 {
        let low = vec![7; length];
        assert_eq!(order(&low, &low), 0);
        for at in 0..length {
            let mut high = low.clone();
            high[at] = 200;
            high[at + 1..].fill(0);
            assert!(order(&low, &high) < 0 && order(&high, &low) > 0, "{at} of {length}");
        }
    }
}
