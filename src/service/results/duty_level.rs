//! Moves the duty bot's level for a person after each match against it.

use std::collections::BTreeMap;

use crate::game::{Outcome, Reason};
use crate::service::Result;
use crate::store::{Match, Transaction};

pub const DUTY_LEVELS: std::ops::RangeInclusive<u32> = 1..=10;

/// A level up if the person won, and one down if they lost.
pub async fn adapt(tx: &mut Transaction, ended: Vec<(&Match, &Outcome)>) -> Result<()> {
    let next_level = |(stored, outcome): (&Match, &Outcome)| {
        let winner = outcome.winner.filter(|_| outcome.reason != Reason::Abandoned)?;
        let level = stored.header.duty_level?;
        let level = if stored.user(winner).is_some() { level + 1 } else { level.saturating_sub(1) };
        Some(((stored.user_a.or(stored.user_b)?, stored.game), level.clamp(*DUTY_LEVELS.start(), *DUTY_LEVELS.end())))
    };
    for ((user_id, game), level) in ended.into_iter().filter_map(next_level).collect::<BTreeMap<_, _>>() {
        tx.set_duty_level(user_id, game, level).await?;
    }
    Ok(())
}
