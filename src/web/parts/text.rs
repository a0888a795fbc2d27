//! Formats numbers, times and results.

use std::fmt::Display;

use maud::{Markup, html};

use crate::game::Options;
use crate::protocol::{Record, Timestamp};
use crate::rating::Estimate;
use crate::service::now;

pub const NONE: &str = "–";

/// A number with thousands separators.
pub fn count(number: u64) -> String {
    match number {
        ..1_000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1_000), number % 1_000),
    }
}

pub fn pluralised(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

pub fn ordinal(number: u32) -> String {
    let suffix = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{suffix}")
}

pub fn rounded(value: Option<f64>) -> String {
    value.map_or(NONE.to_owned(), |value| (value.round() as i64).to_string())
}

pub fn signed(value: Option<f64>) -> String {
    value.map_or(NONE.to_owned(), |value| format!("{:+}", value.round() as i64))
}

/// An interval, either end of which may be unbounded.
pub fn range(low: Option<f64>, high: Option<f64>, format: fn(Option<f64>) -> String) -> String {
    match (low, high) {
        (None, None) => NONE.to_owned(),
        (None, _) => format!("below {}", format(high)),
        (_, None) => format!("above {}", format(low)),
        _ if low == high => "fixed".to_owned(),
        _ => format!("{} to {}", format(low), format(high)),
    }
}

/// Half of an interval's width, as in ` ±12`. A fixed rating has none.
pub fn margin(low: Option<f64>, high: Option<f64>) -> String {
    let margin = low.zip(high).map(|(low, high)| (high - low) / 2.0).filter(|&margin| margin > 0.0);
    margin.map(|margin| format!(" ±{}", rounded(Some(margin)))).unwrap_or_default()
}

pub fn percent(share: Option<f64>) -> String {
    share.map_or(NONE.to_owned(), |share| format!("{:.1}%", share * 100.0))
}

/// A probability. It is never rounded to 0% or 100%.
pub fn chance(chance: Option<f64>) -> String {
    match chance {
        None => NONE.to_owned(),
        Some(0.99..) => ">99%".to_owned(),
        Some(..0.01) => "<1%".to_owned(),
        Some(chance) => format!("{:.0}%", chance * 100.0),
    }
}

pub fn milliseconds(ms: Option<f64>) -> String {
    ms.map_or(NONE.to_owned(), |ms| format!("{ms} ms"))
}

/// The percentage of wins, counting a draw as half a win.
pub fn score(wins: u64, draws: u64, losses: u64) -> String {
    let matches = wins + draws + losses;
    percent((matches > 0).then(|| (wins as f64 + draws as f64 / 2.0) / matches as f64))
}

/// A share with its interval, as in `62.5% (41 to 84)`.
pub fn estimate(share: Option<Estimate>) -> Markup {
    html! {
        (percent(share.map(|share| share.mean)))
        @if let Some([low, high]) = share.and_then(Estimate::ends_of_share) {
            small { (format!(" ({:.0} to {:.0})", low * 100.0, high * 100.0)) }
        }
    }
}

pub fn wins_draws_losses(wins: impl Display, draws: impl Display, losses: impl Display) -> String {
    format!("{wins}–{draws}–{losses}")
}

pub fn points(points: f64) -> String {
    match (points.trunc(), points.fract()) {
        (0.0, 0.5) => "½".to_owned(),
        (whole, 0.5) => format!("{whole}½"),
        // A scripted game may give any points.
        _ => ((points * 100.0).round() / 100.0 + 0.0).to_string(),
    }
}

pub fn duration(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds} s"),
        60..7_200 => format!("{} min", seconds / 60),
        7_200..172_800 => format!("{} h", seconds / 3_600),
        _ => format!("{} days", seconds / 86_400),
    }
}

/// A time to come also gets its date, since somebody may have to act by then.
pub fn relative_time(time: Timestamp) -> Markup {
    let seconds = (time.0 - now().0) / 1_000;
    html! {
        @match seconds {
            -59..=0 => time datetime=(time) { "just now" },
            1.. => { "in " (duration(seconds.unsigned_abs())) " (" (local_time(time)) ")" }
            _ => time datetime=(time) { (duration(seconds.unsigned_abs())) " ago" },
        }
    }
}

/// A date and time, which `assets/js/times.js` puts into the reader's own time zone.
pub fn local_time(time: Timestamp) -> Markup {
    html! { time datetime=(time) data-local { (time.to_string().replace('T', " ").replace('Z', " UTC")) } }
}

/// The time until a deadline, in its two largest units. It is rounded down.
pub fn time_left(until: Timestamp) -> String {
    let seconds = u64::try_from((until.0 - now().0) / 1_000).unwrap_or(0);
    let (days, hours, minutes) = (seconds / 86_400, seconds / 3_600 % 24, seconds / 60 % 60);
    match (days, hours, minutes) {
        (0, 0, 0) => format!("{seconds} s"),
        (0, 0, _) => format!("{minutes} min"),
        (0, ..) => format!("{hours} h {minutes} min"),
        _ => format!("{} {hours} h", pluralised(days, "day", "days")),
    }
}

/// Turns a name such as `round_robin` into words.
pub fn words(name: impl ToString) -> String {
    name.to_string().replace('_', " ")
}

/// A note from the server, with words in place of the API's keys.
pub fn note(text: &str) -> String {
    [("daily_calls", "daily calls"), ("ladder_share", "the ladder's share"), ("guest_share", "guests' share")]
        .into_iter()
        .fold(text.to_owned(), |text, (key, words)| text.replace(key, words))
}

/// A refusal, which begins with a key where it is about one field. `assets/js/messages.js` does the same in the browser.
pub fn for_people(detail: &str) -> String {
    let is_key = |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
    let Some((key, cause)) = detail.split_once(": ").filter(|(key, _)| is_key(key)) else { return note(detail) };
    let cause = match cause.split_once(", expected ") {
        // A range matters only to somebody who gave a number.
        Some((found, wanted)) if found.starts_with("invalid type") => {
            format!("give {}", wanted.split(" from ").next().unwrap_or(wanted))
        }
        Some((_, wanted)) => format!("give {}", wanted.replace('`', "")),
        None => note(cause),
    };
    format!("{}: {cause}", words(key))
}

/// `hidden` names the secret ones that are set. It is empty for the usual rules.
pub fn options(options: &Options, hidden: &[String]) -> String {
    let shown =
        options.iter().map(|(name, value)| format!("{name}={}", value.to_string().replace(['"', '[', ']'], "")));
    let hidden = hidden.iter().map(|name| format!("{name} chosen by hand, and hidden"));
    shown.chain(hidden).collect::<Vec<_>>().join(" · ")
}

/// How the match ended, or its status if it has no result.
pub fn outcome(record: &Record) -> String {
    let Some(result) = &record.result else { return format!("This match is {}", record.status) };
    let how = record.game.describe_ending(&result.reason);
    match result.winner {
        Some(winner) => format!("{} wins by {how}", record.players[winner.index()]),
        None => format!("Draw by {how}"),
    }
}

#[cfg(test)]
mod tests {
    use super::for_people;

    #[test]
    fn a_refusal_has_no_keys_or_types() {
        for (detail, shown) in [
            ("display_name: give one line", "display name: give one line"),
            (
                "version: invalid type: string \"x\", expected a whole number from 0 to 255",
                "version: give a whole number",
            ),
            ("status: unknown value `x`, expected `open` or `running`", "status: give open or running"),
            ("my_bot has too few of its daily_calls left: wait", "my_bot has too few of its daily calls left: wait"),
        ] {
            assert_eq!(for_people(detail), shown);
        }
    }
}
