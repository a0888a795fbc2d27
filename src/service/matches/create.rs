//! Single matches that a user asks for.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{Participant, View, budget_for, new_match};
use crate::engine::BuiltIn;
use crate::game::{GameId, Options, Setup};
use crate::player::remote::BotUrl;
use crate::protocol::{Record, Settings, SettingsPatch};
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::games::require_offered;
use crate::service::lookup::write_as;
use crate::service::player_lookup::{Named, find_players};
use crate::service::{App, Error, Result, now};
use crate::store::{Bot, BotKind, NewMatch, Transaction, User};

const MOST_UNENDED_PER_USER: usize = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    pub game: GameId,
    /// Two, by seat: a bot's name, a built-in player, a URL, or `me`.
    #[schema(min_items = 2, max_items = 2)]
    pub players: Vec<String>,
    #[schema(value_type = Option<Object>)]
    pub options: Option<Options>,
    /// The first board, as an object or FEN.
    pub start: Option<Value>,
    pub settings: Option<SettingsPatch>,
}

#[derive(Serialize, ToSchema)]
pub struct CreatedMatch {
    #[serde(flatten)]
    pub record: Record,
    pub unrated_reason: String,
    /// Against the duty bot: the level that it plays at.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duty_level: Option<u32>,
}

impl App {
    pub async fn create_match(&self, user: &User, form: Challenge) -> Result<CreatedMatch> {
        let [first, second] = &form.players[..] else {
            return Err(Error::invalid("players", format!("give exactly 2, not {}", form.players.len())));
        };
        let options = form.options.unwrap_or_default();
        Setup::new(form.game, &options, None).map_err(Error::in_field("options"))?;
        let setup = Setup::new(form.game, &options, form.start.as_ref()).map_err(Error::in_field("start"))?;
        let settings = form.settings.unwrap_or_default().over(form.game).map_err(Error::in_field("settings"))?;
        let named = [self.named_player(form.game, first).await?, self.named_player(form.game, second).await?];
        let is_bot = named.each_ref().map(Option::is_some);
        if !is_bot.contains(&true) {
            return Err(Error::invalid(
                "players",
                "you cannot take both seats: offer a match in the lobby to play a person",
            ));
        }

        let mut tx = write_as(&self.store, user).await?;
        let named: Vec<_> = named.into_iter().flatten().collect();
        let mut rows = find_players(&mut tx, form.game, "players", &named).await?.into_iter();
        let bots = is_bot.map(|is_bot| if is_bot { rows.next() } else { None });
        let side = |seat: usize| match &bots[seat] {
            Some(bot) => budget_for(user, bot).map(|budget| Participant::bot(bot, budget)),
            None => Ok(Participant::Person { id: user.id, name: &user.name }),
        };
        let created = self.start_single(&mut tx, user, setup, settings, [side(0)?, side(1)?], None).await?;
        tx.commit().await?;
        Ok(created)
    }

    /// `None` is the person who asks. A URL must be one that the server may call.
    async fn named_player(&self, game: GameId, text: &str) -> Result<Option<Named>> {
        if text.trim().eq_ignore_ascii_case("me") {
            return Ok(None);
        }
        if BuiltIn::is_named_by(text) || !BotUrl::is_meant_by(text) {
            return Named::parse(game, "players", text).map(Some);
        }
        let url = text.parse().map_err(Error::in_field("players"))?;
        match self.caller.reason_to_refuse(&url).await {
            Some(fault) => Err(Error::invalid("players", fault)),
            None => Ok(Some(Named::Url(url))),
        }
    }

    /// Stores a match outside any tournament. It starts once its bots have room; a person is not kept waiting.
    /// `tx` must come from `write_as`.
    pub(in crate::service) async fn start_single(
        &self,
        tx: &mut Transaction,
        user: &User,
        setup: Setup,
        settings: Settings,
        sides: [Participant<'_>; 2],
        duty_level: Option<u32>,
    ) -> Result<CreatedMatch> {
        require_offered(setup.game)?;
        if !user.admin && tx.count_unended_by(user.id).await? >= MOST_UNENDED_PER_USER {
            let cause = format!(
                "you have {MOST_UNENDED_PER_USER} matches that have not ended: wait for one, or play many as a tournament"
            );
            return Err(Error::TooMany { cause, retry_after: Duration::from_secs(5) });
        }
        self.request_limits.create(user)?;
        let bookings: Vec<_> = sides.iter().filter_map(Participant::booking).collect();
        // The lock keeps two requests from spending the same last calls of a bot. Built-in players have no limits.
        let limited = bookings.iter().filter(|(bot, _)| bot.kind != BotKind::BuiltIn).map(|(bot, _)| bot.id);
        let locked = tx.lock_bots(limited.collect()).await?;
        for (bot, _) in bookings.iter().filter(|(bot, _)| bot.kind == BotKind::BareUrl) {
            tx.restore_url(bot.version.id, bot.version.source.url().unwrap_or_default()).await?;
        }
        let current =
            |bot: &Bot| Bot { game: bot.game, ..locked.iter().find(|now| now.id == bot.id).unwrap_or(bot).clone() };
        let capacity = Capacity::of(tx, bookings.iter().map(|(bot, _)| current(bot)).collect(), now()).await?;
        let mut admitted = bookings.len() < 2;
        let seats: Vec<_> = bookings.iter().map(|(bot, budget)| (bot.id, *budget)).collect();
        for ((bot, _), obstacle) in bookings.into_iter().zip(capacity.obstacles(&seats)) {
            match obstacle {
                None => {}
                Some(Obstacle::Busy) if bot.kind != BotKind::Polling || duty_level.is_some() => {}
                Some(Obstacle::Busy | Obstacle::Offline) => admitted = false,
                Some(obstacle @ (Obstacle::Gone | Obstacle::Paused | Obstacle::NoSandbox)) => {
                    return Err(Error::Conflict(format!("players: {} {obstacle}", bot.name)));
                }
                Some(obstacle) => {
                    let retry_after = Duration::from_millis((now().next_midnight().0 - now().0) as u64);
                    return Err(Error::TooMany { cause: format!("players: {} {obstacle}", bot.name), retry_after });
                }
            }
        }
        let mut new = NewMatch { creator_id: Some(user.id), admitted, ..new_match(setup, settings, sides) };
        new.header.duty_level = duty_level;
        let ids = tx.insert_matches(&[new], now()).await?;
        let record = View::new(tx.matches_with_ids(ids).await?.remove(0), Some(Vec::new()), Some(user.id)).record();
        let unrated_reason =
            "only the ladder and an administrator's tournaments are rated, so that nobody can choose a bot's opponents"
                .to_owned();
        Ok(CreatedMatch { record, unrated_reason, duty_level })
    }
}
