//! `Time.Format`.

use super::layout::{Piece, pieces};
use super::{Civil, MONTHS, Time, WEEKDAYS};

impl Time {
    /// `time.RFC3339Nano`.
    pub const RFC3339_NANO: &str = "2006-01-02T15:04:05.999999999Z07:00";

    /// `Time.Format`.
    pub fn format(&self, layout: &str) -> String {
        let civil = self.civil();
        let text = |piece| match piece {
            Piece::Literal(c) => c.to_string(),
            Piece::Field(field) => self.field(field, civil),
            Piece::Fraction(fraction) => {
                let text = format!("{}{:09}", &fraction[..1], self.nanoseconds);
                let text = &text[..fraction.len().min(text.len())];
                if fraction.ends_with('9') {
                    text.trim_end_matches('0').trim_end_matches(['.', ',']).into()
                } else {
                    text.into()
                }
            }
        };
        pieces(layout).into_iter().map(text).collect()
    }

    fn field(&self, field: &str, civil: Civil) -> String {
        let Civil { year, month, day, hour, minute, second } = civil;
        let width = field.len();
        let number = match field {
            "January" => return MONTHS[month as usize - 1].into(),
            "Jan" => return MONTHS[month as usize - 1][..3].into(),
            "Monday" => return WEEKDAYS[self.weekday()].into(),
            "Mon" => return WEEKDAYS[self.weekday()][..3].into(),
            "PM" => return if hour < 12 { "AM" } else { "PM" }.into(),
            "pm" => return if hour < 12 { "am" } else { "pm" }.into(),
            "MST" if self.zone.is_empty() => return self.offset_as("-0700"),
            "MST" => return self.zone.clone(),
            "_2" => return format!("{day:2}"),
            "__2" => return format!("{:3}", self.year_day()),
            "2006" if year < 0 => return format!("{year:05}"),
            "2006" => year,
            "06" => year.max(0) % 100,
            "01" | "1" => month,
            "02" | "2" => day,
            "002" => self.year_day(),
            "15" => hour,
            "03" | "3" => (hour + 11) % 12 + 1,
            "04" | "4" => minute,
            "05" | "5" => second,
            _ => return self.offset_as(field),
        };
        format!("{number:0width$}")
    }

    fn offset_as(&self, field: &str) -> String {
        if self.offset == 0 && field.starts_with('Z') {
            return "Z".into();
        }
        let size = self.offset.abs();
        let parts = [size / 3600, size / 60 % 60, size % 60].map(|part| format!("{part:02}"));
        let shown = &parts[..field.bytes().filter(u8::is_ascii_digit).count() / 2];
        let sign = if self.offset <= -60 { '-' } else { '+' };
        format!("{sign}{}", shown.join(if field.contains(':') { ":" } else { "" }))
    }
}
