//! Exact decimal arithmetic, by which `addf 0.1 0.2` is 0.3.

use num_bigint_dig::{BigInt, Sign};

/// A quotient keeps this many places, rounded half away from zero.
const QUOTIENT_PLACES: i32 = 16;

/// `digits` times ten to the `exponent`.
pub struct Decimal {
    digits: BigInt,
    exponent: i32,
}

impl Decimal {
    /// The shortest decimal that reads back as the number; `None` if that is not finite.
    pub fn of(number: f64) -> Option<Self> {
        let text = format!("{number:e}");
        let (digits, exponent) = text.split_once('e')?;
        let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
        Some(Self {
            digits: digits.replace('.', "").parse().ok()?,
            exponent: exponent.parse::<i32>().ok()? - places,
        })
    }

    pub fn into_float(self) -> f64 {
        format!("{}e{}", self.digits, self.exponent).parse().unwrap_or(f64::NAN)
    }

    pub fn add(self, other: Self) -> Self {
        let exponent = self.exponent.min(other.exponent);
        Self { digits: self.scaled_to(exponent) + other.scaled_to(exponent), exponent }
    }

    pub fn subtract(self, other: Self) -> Self {
        self.add(Self { digits: -other.digits, ..other })
    }

    pub fn multiply(self, other: Self) -> Self {
        Self { digits: self.digits * other.digits, exponent: self.exponent + other.exponent }
    }

    pub fn divide(mut self, other: Self) -> Self {
        self.exponent += QUOTIENT_PLACES;
        let exponent = self.exponent.min(other.exponent);
        let doubled: BigInt = self.scaled_to(exponent) * 2 / other.scaled_to(exponent);
        let away = if doubled.sign() == Sign::Minus { -1 } else { 1 };
        Self { digits: (doubled + away) / 2, exponent: -QUOTIENT_PLACES }
    }

    fn scaled_to(self, exponent: i32) -> BigInt {
        (exponent..self.exponent).fold(self.digits, |digits, _| digits * 10)
    }
}
