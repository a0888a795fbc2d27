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

pub fn seconds(text: &str) -> Result<u32, &'static str> {
    span_ms(text).and_then(|ms| (ms / 1_000).try_into().ok()).ok_or("give a span such as 90m, 12h or 7d")
}

/// A time, or a span from now.
pub fn future(text: &str) -> Result<Timestamp, String> {
    match span_ms(text) {
        Some(ms) => Ok(Timestamp::from(SystemTime::now()).plus_ms(ms)),
        None => text.parse().map_err(|cause| format!("{cause}; a span such as 90m, 12h or 7d works too")),
    }
}

/// A time, the start of a day in UTC, or a span before now.
pub fn past(text: &str) -> Result<Timestamp, String> {
    match span_ms(text) {
        Some(ms) => Ok(Timestamp::from(SystemTime::now()).plus_ms(-ms).max(Timestamp(0))),
        None => (format!("{}T00:00Z", text.trim()).parse().or_else(|_| text.parse()))
            .map_err(|cause| format!("{cause}; a day such as 2027-01-31 or a span such as 12h or 7d works too")),
    }
}
