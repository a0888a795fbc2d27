//! Times as people type them in arguments.

use std::time::SystemTime;

use crate::protocol::Timestamp;

/// A span such as `90m` or `7d`, in milliseconds.
fn span_ms(text: &str) -> Option<i64> {
    [('s', 1), ('m', 60), ('h', 3_600), ('d', 86_400)].into_iter().find_map(|(unit, seconds)| {
        let count: u16 = text.trim().trim_start_matches('+').strip_suffix(unit)?.trim().parse().ok()?;
        Some(i64::from(count) * seconds * 1_000)
    })
}

/// A time, or a span from now.
pub fn future(text: &str) -> Result<Timestamp, String> {
    span_ms(text).map_or_else(|| text.parse(), |ms| Ok(Timestamp::from(SystemTime::now()).plus_ms(ms)))
}

/// A time, the start of a day in UTC, or a span before now.
pub fn past(text: &str) -> Result<Timestamp, String> {
    match span_ms(text) {
        Some(ms) => Ok(Timestamp::from(SystemTime::now()).plus_ms(-ms).max(Timestamp(0))),
        None => format!("{}T00:00Z", text.trim()).parse().or_else(|_| text.parse()),
    }
}
