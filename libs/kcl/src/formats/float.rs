//! The last digit of a float, as official KCL has it.

/// What is left of a finite float after official KCL has read it from JSON text, which it does on
/// the way in from either format, and on the way out to YAML. It scales the digits by a power of
/// ten in floating point, and so may miss a number of 16 digits or more by one unit.
pub(crate) fn reread(value: f64) -> f64 {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(value.abs());
    let (digits, power) = text.split_once('e').unwrap_or((text, "0"));
    let decimals = digits.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    let power = power.parse().unwrap_or(0) - decimals as i32;
    let digits = digits.bytes().filter(u8::is_ascii_digit);
    let whole = digits.fold(0, |whole, digit| whole * 10 + u64::from(digit - b'0')) as f64;
    // Both factors are exact, so the result is too.
    if whole < 9e15 && power.abs() <= 22 {
        return value;
    }
    let ten_to = |power: i32| format!("1e{power}").parse().unwrap_or(1.0);
    let size = match power {
        0.. => whole * ten_to(power),
        -308.. => whole / ten_to(-power),
        _ => whole / 1e308 / ten_to(-power - 308),
    };
    size.min(f64::MAX).copysign(value)
}
