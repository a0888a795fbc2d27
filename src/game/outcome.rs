//! Seats, and how a match ends.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use utoipa::ToSchema;

/// One of the two sides of a match: 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "u8")]
pub struct Seat(u8);

impl Seat {
    pub const FIRST: Self = Self(0);
    pub const SECOND: Self = Self(1);
    pub const BOTH: [Self; 2] = [Self::FIRST, Self::SECOND];

    pub fn index(self) -> usize {
        usize::from(self.0)
    }

    pub fn other(self) -> Self {
        Self(1 - self.0)
    }
}

impl TryFrom<u8> for Seat {
    type Error = String;

    fn try_from(number: u8) -> Result<Self, String> {
        match number {
            0 | 1 => Ok(Self(number)),
            _ => Err(format!("seat {number} does not exist: seats are 0 and 1")),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Forfeit,
    Resignation,
    Abandoned,
    Walkover,
    /// One of the game's own endings, such as `checkmate`.
    #[serde(untagged)]
    OnTheBoard(Cow<'static, str>),
}

impl Reason {
    pub const OFF_THE_BOARD: [Self; 4] = [Self::Forfeit, Self::Resignation, Self::Abandoned, Self::Walkover];

    pub const fn on_the_board(name: &'static str) -> Self {
        Self::OnTheBoard(Cow::Borrowed(name))
    }

    /// Whether the rules decided the match, rather than the referee or a player.
    pub fn is_on_the_board(&self) -> bool {
        matches!(self, Self::OnTheBoard(_))
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Outcome {
    /// `null` in a draw.
    pub winner: Option<Seat>,
    /// By seat.
    #[serde(serialize_with = "whole_where_possible")]
    pub points: [f64; 2],
    pub reason: Reason,
}

impl Outcome {
    pub fn win(winner: Seat, points: u32, reason: Reason) -> Self {
        let mut by_seat = [0.0; 2];
        by_seat[winner.index()] = f64::from(points);
        Self { winner: Some(winner), points: by_seat, reason }
    }

    pub fn draw(reason: Reason) -> Self {
        Self { winner: None, points: [0.5; 2], reason }
    }

    /// 1 for a win, ½ for a draw and 0 for a loss, whatever the points.
    pub fn score(&self, seat: Seat) -> f64 {
        self.winner.map_or(0.5, |winner| f64::from(winner == seat))
    }
}

/// Writes `2` rather than `2.0`, which clients with integer types can read too.
pub fn whole_number<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if number.fract() == 0.0 { serializer.serialize_i64(*number as i64) } else { serializer.serialize_f64(*number) }
}

fn whole_where_possible<S: Serializer>(points: &[f64; 2], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Points(#[serde(serialize_with = "whole_number")] f64);
    points.map(Points).serialize(serializer)
}
