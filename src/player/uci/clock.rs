//! The time that an engine is told it has.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

/// Kept back from a limit, for the answer to arrive in. It is less where that would be over a tenth of the move time.
pub const MARGIN_MS: u64 = 100;
const MAX_SECONDS: f64 = 86_400.0;

/// What `go` says of the time. The other side's clock is not known, so both sides are given the same.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Clock {
    pub left_ms: u64,
    increment_ms: u64,
    moves_to_go: Option<u32>,
    move_ms: Option<u64>,
}

impl Clock {
    /// The move time as the increment, and the bank as the time left. `limit` is what remains of both.
    pub fn usual(move_ms: u32, limit: Duration) -> Self {
        let usable_ms = usable_ms(move_ms, limit);
        let move_ms = usable_ms.min(u64::from(move_ms) - margin_ms(move_ms)).max(1);
        // Unused time is not carried over, so `movestogo` tells the engine not to save for a long game. `movetime` is for
        // engines that read nothing else, and keeps most others out of the bank.
        let clock = Self { left_ms: usable_ms, increment_ms: move_ms, moves_to_go: Some(2), move_ms: Some(move_ms) };
        clock.within_ms(usable_ms)
    }

    /// This clock, cut down to fit a request's limit.
    pub fn within(self, move_ms: u32, limit: Duration) -> Self {
        self.within_ms(usable_ms(move_ms, limit))
    }

    /// Many engines spend the increment before they get it, so the time left and the increment must fit together.
    fn within_ms(self, usable_ms: u64) -> Self {
        let increment_ms = self.increment_ms.min(usable_ms / 2);
        Self { left_ms: self.left_ms.min(usable_ms - increment_ms).max(1), increment_ms, ..self }
    }
}

fn margin_ms(move_ms: u32) -> u64 {
    MARGIN_MS.min(u64::from(move_ms) / 10)
}

fn usable_ms(move_ms: u32, limit: Duration) -> u64 {
    (limit.as_millis() as u64).saturating_sub(margin_ms(move_ms))
}

impl fmt::Display for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { left_ms, increment_ms, moves_to_go, move_ms } = self;
        write!(f, "wtime {left_ms} btime {left_ms} winc {increment_ms} binc {increment_ms}")?;
        moves_to_go.map_or(Ok(()), |moves| write!(f, " movestogo {moves}"))?;
        move_ms.map_or(Ok(()), |ms| write!(f, " movetime {ms}"))
    }
}

/// `MOVES/TIME+INCREMENT`, of which only the time is needed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeControl {
    moves: Option<u32>,
    period_ms: u64,
    increment_ms: u64,
}

impl TimeControl {
    /// The clock of a side that has made `moves` moves and used `spent_ms` on them.
    pub fn clock(self, moves: u32, spent_ms: u64) -> Clock {
        let periods = 1 + self.moves.map_or(0, |in_period| moves / in_period);
        // Without a first period, the first move has only the increment.
        let increments = u64::from(moves) + u64::from(self.period_ms == 0);
        let granted_ms = self.period_ms * u64::from(periods) + self.increment_ms * increments;
        Clock {
            left_ms: granted_ms.saturating_sub(spent_ms).max(1),
            increment_ms: self.increment_ms,
            moves_to_go: self.moves.map(|in_period| in_period - moves % in_period),
            move_ms: None,
        }
    }
}

impl FromStr for TimeControl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (moves, rest) = text.split_once('/').unwrap_or(("0", text));
            let (period, increment) = rest.split_once('+').unwrap_or((rest, "0"));
            let moves = Some(moves.trim().parse().ok()?).filter(|&moves| moves > 0);
            let control = Self { moves, period_ms: milliseconds(period)?, increment_ms: milliseconds(increment)? };
            (control.period_ms + control.increment_ms > 0).then_some(control)
        };
        read().ok_or_else(|| {
            format!("tc cannot be {text:?}: give seconds and an increment, of up to a day each, as in 10+0.1, 2:30+1 or 40/60")
        })
    }
}

/// Reads `SECONDS` or `MINUTES:SECONDS`.
fn milliseconds(text: &str) -> Option<u64> {
    let (minutes, seconds) = text.split_once(':').unwrap_or(("0", text));
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|number| *number >= 0.0);
    let seconds = 60.0 * number(minutes)? + number(seconds.trim().trim_end_matches('s'))?;
    (seconds <= MAX_SECONDS).then(|| (seconds * 1000.0).round() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_clock_fits_the_move_time_and_the_bank() {
        let told =
            |move_ms: u32, bank_ms: u32| Clock::usual(move_ms, Duration::from_millis((move_ms + bank_ms).into()));
        assert_eq!(told(3000, 5000).to_string(), "wtime 5000 btime 5000 winc 2900 binc 2900 movestogo 2 movetime 2900");
        assert_eq!(told(100, 0).to_string(), "wtime 45 btime 45 winc 45 binc 45 movestogo 2 movetime 90");
        for (move_ms, bank_ms) in
            [1, 9, 50, 1000, 600_000].into_iter().flat_map(|ms| [0, 1, 70, 5000].map(|bank| (ms, bank)))
        {
            let clock = told(move_ms, bank_ms);
            assert!(
                clock.left_ms >= 1 && clock.left_ms + clock.increment_ms <= u64::from(move_ms + bank_ms),
                "{clock}"
            );
        }
    }

    #[test]
    fn a_time_control_is_read_as_other_runners_spell_it() {
        for (text, moves, spent_ms, told) in [
            ("10+0.1", 0, 0, "wtime 10000 btime 10000 winc 100 binc 100"),
            ("10+0.1", 5, 3000, "wtime 7500 btime 7500 winc 100 binc 100"),
            ("2:30", 1, 200_000, "wtime 1 btime 1 winc 0 binc 0"),
            ("0/1:00.5+2", 0, 0, "wtime 60500 btime 60500 winc 2000 binc 2000"),
            ("0+1", 0, 0, "wtime 1000 btime 1000 winc 1000 binc 1000"),
            ("40/60", 39, 59_000, "wtime 1000 btime 1000 winc 0 binc 0 movestogo 1"),
            ("40/60", 40, 59_500, "wtime 60500 btime 60500 winc 0 binc 0 movestogo 40"),
        ] {
            assert_eq!(text.parse::<TimeControl>().unwrap().clock(moves, spent_ms).to_string(), told, "{text}");
        }
        for text in ["", "0", "fast", "-1+2", "10+", "NaN", "1e9", "x/60", "10+0,1"] {
            assert!(text.parse::<TimeControl>().is_err(), "{text}");
        }
    }
}
