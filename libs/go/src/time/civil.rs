//! An instant in a zone, and its date and clock.

use super::day_number;

const DAY: i64 = 86_400;

/// The months' names.
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

/// The days' names, from Sunday.
pub const WEEKDAYS: [&str; 7] =
    ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// `time.Time`, in a zone with a fixed offset.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Time {
    /// Since 1970 began in UTC.
    pub seconds: i64,
    /// Within the second.
    pub nanoseconds: i64,
    /// Seconds east of UTC.
    pub offset: i64,
    /// The zone's abbreviation, or nothing.
    pub zone: String,
}

/// What a calendar and a clock show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
}

impl Time {
    /// The seconds of Go's zero time, the start of the year 1.
    pub const ZERO_SECONDS: i64 = -62_135_596_800;

    /// `time.Unix`, in UTC.
    pub fn unix(seconds: i64, nanoseconds: i64) -> Self {
        Self {
            seconds: seconds.wrapping_add(nanoseconds.div_euclid(1_000_000_000)),
            nanoseconds: nanoseconds.rem_euclid(1_000_000_000),
            offset: 0,
            zone: "UTC".into(),
        }
    }

    /// `Time.Add`.
    #[must_use]
    pub fn add_nanoseconds(self, length: i64) -> Self {
        let Self { seconds, nanoseconds, .. } = Self::unix(
            self.seconds.wrapping_add(length / 1_000_000_000),
            self.nanoseconds + length % 1_000_000_000,
        );
        Self { seconds, nanoseconds, ..self }
    }

    /// `Time.Sub`, in nanoseconds. It stops at the ends of the range.
    pub fn since(&self, earlier: &Self) -> i64 {
        let whole =
            |time: &Self| i128::from(time.seconds) * 1_000_000_000 + i128::from(time.nanoseconds);
        (whole(self) - whole(earlier)).clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// Its date and clock in its own zone.
    pub fn civil(&self) -> Civil {
        let clock = self.seconds.wrapping_add(self.offset).rem_euclid(DAY);
        let mut year = 1970 + self.days() * 400 / 146_097 + 1;
        while days_before(year, 1) > self.days() {
            year -= 1;
        }
        let month = (1..=12).rfind(|month| days_before(year, *month) <= self.days()).unwrap_or(1);
        let day = self.days() - days_before(year, month) + 1;
        Civil { year, month, day, hour: clock / 3600, minute: clock / 60 % 60, second: clock % 60 }
    }

    /// The day of the week, with Sunday as 0.
    pub fn weekday(&self) -> usize {
        (self.days() + 4).rem_euclid(7) as usize
    }

    /// The day of the year, from 1.
    pub fn year_day(&self) -> i64 {
        self.days() - days_before(self.civil().year, 1) + 1
    }

    fn days(&self) -> i64 {
        self.seconds.wrapping_add(self.offset).div_euclid(DAY)
    }
}

impl Civil {
    /// Seconds since 1970, were this in UTC. A field out of its range carries, as in `time.Date`.
    pub fn seconds(self) -> i64 {
        let year = self.year + (self.month - 1).div_euclid(12);
        let days = days_before(year, (self.month - 1).rem_euclid(12) + 1) + self.day - 1;
        days.wrapping_mul(DAY).wrapping_add(self.hour * 3600 + self.minute * 60 + self.second)
    }
}

/// Days from 1970 to the first of a month.
fn days_before(year: i64, month: i64) -> i64 {
    day_number(year, month, 1) - day_number(1970, 1, 1)
}
