//! Makes the row of a new match, wherever the match comes from.

use uuid::Uuid;

use crate::engine::balanced_opening;
use crate::game::{Seed, Setup};
use crate::platform::os_random;
use crate::protocol::{SeatInfo, SeatKind, Settings};
use crate::service::{Error, Result, player_lookup};
use crate::store::{Bot, BotKind, CallBudget, MatchHeader, NewMatch, User, UserId, VersionId};

#[derive(Clone, Copy)]
pub enum Participant<'a> {
    Bot { bot: &'a Bot, version_id: VersionId, version: u32, budget: CallBudget },
    Person { id: UserId, name: &'a str },
}

impl<'a> Participant<'a> {
    /// The bot's current version.
    pub fn bot(bot: &'a Bot, budget: CallBudget) -> Self {
        Self::Bot { bot, version_id: bot.version.id, version: bot.version.number, budget }
    }

    pub(super) fn booking(&self) -> Option<(&'a Bot, CallBudget)> {
        match *self {
            Self::Bot { bot, budget, .. } => Some((bot, budget)),
            Self::Person { .. } => None,
        }
    }
}

/// An unrated, admitted match with a fresh seed.
pub fn new_match(setup: Setup, settings: Settings, sides: [Participant; 2]) -> NewMatch {
    let seed = Seed(os_random());
    let bots = sides.map(|side| side.booking().map(|(bot, _)| bot.id));
    let setup = setup.drawn(&seed);
    // Two deterministic bots would otherwise repeat the same two matches for ever.
    let Setup { game, options, start } = if bots.contains(&None) { setup } else { balanced_opening(setup, &seed) };
    let [(first, seat_a, version_a, user_a), (second, seat_b, version_b, user_b)] = sides.map(|side| match side {
        Participant::Bot { bot, version_id, version, .. } => {
            (bot.name.clone(), player_lookup::seat_info(bot, version), Some(version_id), None)
        }
        Participant::Person { id, name } => {
            (name.to_owned(), SeatInfo { kind: SeatKind::Person, version: None, after: false }, None, Some(id))
        }
    });
    NewMatch {
        uuid: Uuid::now_v7(),
        game,
        rated: false,
        seed,
        header: MatchHeader {
            players: [first, second],
            seats: [seat_a, seat_b],
            settings,
            options,
            start,
            duty_level: None,
            is_damaged: false,
        },
        bots,
        versions: [version_a, version_b],
        users: [user_a, user_b],
        budgets: sides.map(|side| side.booking().map_or(CallBudget::Own, |(_, budget)| budget)),
        tournament_id: None,
        contest_id: None,
        meeting_id: None,
        swapped: false,
        creator_id: None,
        admitted: true,
        has_uploaded_bots: sides.iter().filter_map(Participant::booking).any(|(bot, _)| bot.kind == BotKind::Upload),
    }
}

/// Which of a bot's calls pay for what `user` asks of it, unless its owner refuses.
pub fn budget_for(user: &User, bot: &Bot) -> Result<CallBudget> {
    match bot.owner_id {
        Some(owner) if owner != user.id && bot.settings.guest_share == 0.0 => Err(Error::Forbidden(format!(
            "the owner of {} refuses other people's tournaments and challenges",
            bot.name
        ))),
        Some(owner) if owner != user.id && !user.admin => Ok(CallBudget::Guest),
        _ => Ok(CallBudget::Own),
    }
}
