//! Go's `time`. [`Time`] reads and writes any layout; [`Timestamp`] is small, for RFC 3339 alone.
//!
//! A time that Go refuses keeps a resource from being ready, so the edges matter: Go takes a
//! one-digit hour and a decimal comma, and refuses a leap second and a lower-case `t` or `z`.

mod civil;
mod duration;
mod format;
mod layout;
mod parse;

use std::ops::RangeInclusive;

pub use self::civil::{Civil, MONTHS, Time, WEEKDAYS};
pub use self::duration::{format_duration, parse_duration};

/// An instant. It can only be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp {
    seconds: i64,
    nanoseconds: i64,
}

impl Timestamp {
    /// `time.Parse` with the layout `time.RFC3339`.
    pub fn parse(text: &str) -> Option<Self> {
        let mut cursor = Cursor(text.as_bytes());
        let year = cursor.number(4, 0..=9999)?;
        let month = cursor.skip(b"-")?.number(2, 1..=12)?;
        let day = cursor.skip(b"-")?.number(2, 1..=days_in_month(year, month))?;
        let hour_width = cursor.skip(b"T")?.digits_ahead().clamp(1, 2);
        let hour = cursor.number(hour_width, 0..=23)?;
        let minute = cursor.skip(b":")?.number(2, 0..=59)?;
        let second = cursor.skip(b":")?.number(2, 0..=59)?;
        let nanoseconds = if cursor.skip(b".,").is_some() { cursor.fraction()? } else { 0 };
        let minutes = (day_number(year, month, day) * 24 + hour) * 60 + minute - cursor.offset()?;
        cursor.0.is_empty().then_some(Self { seconds: minutes * 60 + second, nanoseconds })
    }

    /// The seconds since 1970, and the nanoseconds after them.
    pub fn unix(self) -> (i64, u32) {
        (self.seconds - day_number(1970, 1, 1) * 86_400, self.nanoseconds as u32)
    }
}

fn days_in_month(year: i64, month: i64) -> i64 {
    day_number(year, month + 1, 1) - day_number(year, month, 1)
}

/// Days since a fixed day. Years are counted from March, which puts the leap day last.
fn day_number(year: i64, month: i64, day: i64) -> i64 {
    let (year, month) = if month < 3 { (year + 399, month + 9) } else { (year + 400, month - 3) };
    let leap_days = year.div_euclid(4) - year.div_euclid(100) + year.div_euclid(400);
    year * 365 + leap_days + (month * 153 + 2) / 5 + day
}

struct Cursor<'a>(&'a [u8]);

impl Cursor<'_> {
    #[inline(always)]
    fn skip(&mut self, any_of: &[u8]) -> Option<&mut Self> {
        self.0 = self.0.split_first().filter(|(first, _)| any_of.contains(first))?.1;
        Some(self)
    }

    fn digits_ahead(&self) -> usize {
        self.0.iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    #[inline(always)]
    fn number(&mut self, width: usize, range: RangeInclusive<i64>) -> Option<i64> {
        let (digits, rest) = self.0.split_at_checked(width)?;
        self.0 = rest;
        let append = |n: i64, digit: &u8| digit.is_ascii_digit().then(|| n * 10 + value(*digit));
        digits.iter().try_fold(0, append).filter(|number| range.contains(number))
    }

    /// In nanoseconds.
    fn fraction(&mut self) -> Option<i64> {
        let (digits, rest) = self.0.split_at(self.digits_ahead());
        self.0 = rest;
        let padded = digits.iter().chain(b"00000000").take(9);
        (!digits.is_empty()).then(|| padded.fold(0, |n, digit| n * 10 + value(*digit)))
    }

    /// In minutes east of UTC.
    fn offset(&mut self) -> Option<i64> {
        if self.skip(b"Z").is_some() {
            return Some(0);
        }
        let sign = if self.0.starts_with(b"-") { -1 } else { 1 };
        let hours = self.skip(b"+-")?.number(2, 0..=24)?;
        Some(sign * (hours * 60 + self.skip(b":")?.number(2, 0..=60)?))
    }
}

fn value(digit: u8) -> i64 {
    i64::from(digit - b'0')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Timestamp {
        Timestamp::parse(text).expect(text)
    }

    #[test]
    fn offsets_and_fractions_order_instants() {
        assert_eq!(at("2028-02-29T23:30:00-01:00"), at("2028-03-01T0:30:00Z"));
        assert_eq!(at("2026-01-01T01:00:00+02:00"), at("2025-12-31T23:00:00Z"));
        assert!(at("2026-05-05T10:00:00.09Z") < at("2026-05-05T10:00:00,1Z"));
    }

    #[test]
    fn what_go_refuses_is_refused() {
        for text in [
            "",
            "2026-05-05",
            "2026-05-05T10:00:00",
            "2026-05-05 10:00:00Z",
            "2026-05-05T10:00:00z",
            "2026-05-05T10:00:60Z",
            "2026-05-05T10:00:00.Z",
            "2026-05-05T10:00:00+0200",
            "2100-02-29T10:00:00Z",
            "2026-12-32T10:00:00Z",
        ] {
            assert_eq!(Timestamp::parse(text), None, "{text}");
        }
    }
}
