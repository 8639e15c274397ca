use crate::{fail, hold};

#[test]
fn a_timestamp_keeps_its_offset_only_for_printing() {
    hold(
        "
        timestamp('1970-01-01T01:00:00+01:00') == timestamp(0)
        string(timestamp('2024-02-29T23:30:00.50-02:30')) == '2024-02-29T23:30:00.5-02:30'
        timestamp('2024-02-29T23:30:00-02:30').getHours() == 2
        string(timestamp(0) - duration('1ms')) == '1969-12-31T23:59:59.999Z'
        int(timestamp('0001-01-01T00:00:00Z')) == -62135596800
        timestamp(90) - timestamp(0) == duration('1m30s') && type(timestamp(0)) == google.protobuf.Timestamp
        ",
    );
    fail("out of range", &["timestamp(253402300799) + duration('1s')", "timestamp(253402300800)"]);
    fail("not a timestamp", &["timestamp('2024-01-01')", "timestamp('2024-01-01T1:00:00Z')"]);
    fail("not a timestamp", &["timestamp('2024-01-01T01:00:00+24:00')"]);
}

#[test]
fn getters_take_a_zone() {
    hold(
        "
        [timestamp('2024-03-01T04:05:06.789Z')].all(t, [t.getFullYear(), t.getMonth(), t.getDayOfYear(), t.getDayOfMonth(), t.getDate()] == [2024, 2, 60, 0, 1])
        [timestamp('2024-03-01T04:05:06.789Z')].all(t, [t.getDayOfWeek(), t.getHours(), t.getMinutes(), t.getSeconds(), t.getMilliseconds()] == [5, 4, 5, 6, 789])
        timestamp('2024-03-31T00:59:00Z').getHours('Europe/Paris') == 1
        timestamp('2024-03-31T01:00:00Z').getHours('Europe/Paris') == 3
        timestamp(0).getMinutes('-00:20') == 40 && timestamp(0).getHours('UTC') == 0
        timestamp('9999-12-31T23:59:59Z').getFullYear('Asia/Tokyo') == 10000
        ",
    );
    fail(
        "unknown time zone",
        &["timestamp(0).getHours('europe/paris')", "timestamp(0).getDate('a:b')"],
    );
}

#[test]
fn a_duration_counts_whole_units() {
    hold(
        "
        duration('-90m').getHours() == -1 && duration('1h').getSeconds() == 3600
        duration('1.5s').getMilliseconds() == 1500 && int(duration('1us')) == 1000
        string(duration('1h') + duration('5ms')) == '3600.005s'
        ",
    );
    fail("not a duration", &["duration('1d')"]);
}
