//! Amounts of memory and of fuel, as flags, inputs and the policy write them.

use bytesize::ByteSize;

/// Reads an amount above zero, with a decimal or a binary suffix: `2000000`, `500M`, `64Mi`, `1.5GiB`.
pub fn parse_amount(text: &str) -> Option<u64> {
    let ByteSize(amount) = text.parse().ok()?;
    (amount > 0).then_some(amount)
}
