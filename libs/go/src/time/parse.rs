//! `time.Parse`.

use std::ops::RangeInclusive;

use super::layout::{Piece, pieces};
use super::{Civil, MONTHS, Time, WEEKDAYS};

#[derive(Default)]
struct Reader<'a> {
    rest: &'a str,
    civil: Civil,
    nanoseconds: i64,
    year_day: Option<i64>,
    afternoon: Option<bool>,
    offset: Option<i64>,
    zone: &'a str,
}

impl Time {
    /// `time.Parse`, where the local zone is UTC.
    pub fn parse(layout: &str, text: &str) -> Option<Self> {
        let mut reader = Reader { rest: text, ..Reader::default() };
        let mut pieces = pieces(layout);
        pieces.dedup_by(|a, b| *a == Piece::Literal(' ') && a == b);
        for (index, piece) in pieces.iter().enumerate() {
            reader.piece(*piece)?;
            // A fraction may follow the seconds, though the layout has none.
            let next = pieces[index + 1..].iter().find(|next| !matches!(next, Piece::Literal(_)));
            if matches!(piece, Piece::Field("5" | "05"))
                && !matches!(next, Some(Piece::Fraction(_)))
            {
                reader.fraction(usize::MAX);
            }
        }
        reader.finish()
    }
}

impl<'a> Reader<'a> {
    fn piece(&mut self, piece: Piece<'_>) -> Option<()> {
        match piece {
            Piece::Literal(' ') if self.rest.is_empty() || self.rest.starts_with(' ') => {
                self.rest = self.rest.trim_start_matches(' ');
            }
            Piece::Literal(c) => self.rest = self.rest.strip_prefix(c)?,
            Piece::Fraction(run) if run.ends_with('9') => _ = self.fraction(usize::MAX),
            Piece::Fraction(run) => {
                _ = self.fraction(run.len() - 1).filter(|n| n + 1 == run.len())?
            }
            Piece::Field(field) => self.field(field)?,
        }
        Some(())
    }

    fn field(&mut self, field: &str) -> Option<()> {
        for _ in field.matches('_') {
            self.rest = self.rest.strip_prefix(' ').unwrap_or(self.rest);
        }
        let least = if field.starts_with('0') { field.len() } else { 1 };
        match field {
            "2006" => self.civil.year = self.number(4..=4, 0..=9999)?,
            "06" => self.civil.year = (self.number(2..=2, 0..=99)? + 31) % 100 + 1969,
            "January" | "Jan" => self.civil.month = self.name(&MONTHS, field)? + 1,
            "Monday" | "Mon" => _ = self.name(&WEEKDAYS, field)?,
            "01" | "1" => self.civil.month = self.number(least..=2, 1..=12)?,
            "02" | "2" | "_2" => self.civil.day = self.number(least..=2, 1..=31)?,
            "002" | "__2" => self.year_day = Some(self.number(least..=3, 1..=366)?),
            "15" => self.civil.hour = self.number(1..=2, 0..=23)?,
            "03" | "3" => self.civil.hour = self.number(least..=2, 0..=12)?,
            "04" | "4" => self.civil.minute = self.number(least..=2, 0..=59)?,
            "05" | "5" => self.civil.second = self.number(least..=2, 0..=59)?,
            "PM" | "pm" => {
                let morning = if field == "PM" { "AM" } else { "am" };
                let half = self.take(2)?;
                self.afternoon = Some((half == field || half == morning).then_some(half == field)?);
            }
            "MST" => self.zone_name()?,
            _ => self.offset = Some(self.zone_offset(field)?),
        }
        Some(())
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_at_checked(length)?;
        Some(taken)
    }

    fn number(&mut self, digits: RangeInclusive<usize>, range: RangeInclusive<i64>) -> Option<i64> {
        let length = self.rest.bytes().take(*digits.end()).take_while(u8::is_ascii_digit).count();
        self.take(length)?.parse().ok().filter(|n| digits.contains(&length) && range.contains(n))
    }

    /// Returns the count of digits.
    fn fraction(&mut self, most: usize) -> Option<usize> {
        let digits = self.rest.strip_prefix(['.', ','])?;
        let length = digits.bytes().take(most).take_while(u8::is_ascii_digit).count();
        let kept = length.min(9);
        self.nanoseconds = digits[..kept].parse::<i64>().ok()? * 10_i64.pow(9 - kept as u32);
        self.rest = &digits[length..];
        Some(length)
    }

    fn name(&mut self, names: &[&str], field: &str) -> Option<i64> {
        names.iter().zip(0..).find_map(|(name, index)| {
            let name = if field.len() == 3 { &name[..3] } else { name };
            self.rest.get(..name.len()).filter(|text| text.eq_ignore_ascii_case(name))?;
            self.take(name.len()).map(|_| index)
        })
    }

    fn zone_name(&mut self) -> Option<()> {
        let signed = |text: &str| match text.strip_prefix(['+', '-']) {
            Some(digits) => 1 + digits.bytes().take_while(u8::is_ascii_digit).count(),
            None => 0,
        };
        let capitals = self.rest.bytes().take_while(u8::is_ascii_uppercase).count();
        let length = match self.rest.as_bytes() {
            [b'C', b'h', b'S', b'T', ..]
            | [b'M', b'e', b'S', b'T', ..]
            | [b'W', b'I', b'T', b'A', ..] => 4,
            [b'G', b'M', b'T', ..] => 3 + signed(&self.rest[3..]),
            [b'+' | b'-', b'0'..=b'9', ..] => signed(self.rest),
            _ if capitals == 3 => 3,
            _ if matches!(capitals, 4 | 5) && self.rest[..capitals].ends_with('T') => capitals,
            _ => return None,
        };
        self.zone = self.take(length)?;
        Some(())
    }

    fn zone_offset(&mut self, field: &str) -> Option<i64> {
        let sign = match self.take(1)? {
            "Z" if field.starts_with('Z') => return Some(0),
            "+" => 1,
            "-" => -1,
            _ => return None,
        };
        let mut size = self.number(2..=2, 0..=24)? * 3600;
        for unit in [60, 1].into_iter().take(field.matches("00").count()) {
            if field.contains(':') {
                self.rest = self.rest.strip_prefix(':')?;
            }
            size += self.number(2..=2, 0..=60)? * unit;
        }
        Some(sign * size)
    }

    fn finish(self) -> Option<Time> {
        let mut civil = self.civil;
        match self.afternoon {
            Some(true) if civil.hour < 12 => civil.hour += 12,
            Some(false) if civil.hour == 12 => civil.hour = 0,
            _ => {}
        }
        let dated = match self.year_day {
            Some(day) => Civil { month: 1, day, ..civil },
            None => Civil { month: civil.month.max(1), day: civil.day.max(1), ..civil },
        };
        let mut time = Time::unix(dated.seconds(), self.nanoseconds);
        let found = time.civil();
        let agrees = |read, found| read == 0 || read == found;
        let valid = found.year == civil.year
            && agrees(civil.month, found.month)
            && agrees(civil.day, found.day);
        if let Some(offset) = self.offset.filter(|offset| *offset != 0 && self.zone != "UTC") {
            time = Time { seconds: time.seconds - offset, offset, zone: self.zone.into(), ..time };
        } else if !self.zone.is_empty() {
            time.zone = self.zone.into();
        }
        (valid && self.rest.is_empty()).then_some(time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_prints_as_it_reads() {
        for (layout, text) in [
            (Time::RFC3339_NANO, "2024-02-29T23:59:58.25+05:30"),
            ("Monday, 02-Jan-06 3:04PM MST", "Friday, 31-Dec-99 12:05AM CET"),
            ("January _2 2006 15:04:05.000 -0700", "March  7 0001 01:02:03.040 -0800"),
            ("2006_002", "2023_365"),
        ] {
            assert_eq!(Time::parse(layout, text).unwrap().format(layout), text);
        }
    }

    #[test]
    fn an_offset_moves_the_instant() {
        assert_eq!(Time::parse("2006-01-02 -07", "1970-01-02 +01").unwrap().seconds, 82_800);
    }

    #[test]
    fn impossible_dates_and_leftovers_are_refused() {
        for text in ["2023-02-29", "2023-13-01", "2023-1-01", "2023-01-01x"] {
            assert_eq!(Time::parse("2006-01-02", text), None, "{text}");
        }
    }
}
