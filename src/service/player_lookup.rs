//! Finds the row of the player that some text names. Built-in players and bare URLs get their rows on first use.

use std::collections::HashMap;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::limits::{NO_LIMITS, USUAL_SETTINGS};
use super::{Error, Result, names, now};
use crate::engine::{BuiltIn, landmarks};
use crate::game::GameId;
use crate::player::CommandPlayer;
use crate::player::remote::BotUrl;
use crate::protocol::{SeatInfo, SeatKind};
use crate::store::{Bot, BotKind, BotSettings, NewBot, Source, Transaction};

/// No built-in player holds a server's thread longer than this for one move.
pub(super) const LONGEST_SEARCH: Duration = Duration::from_secs(5);

pub(super) fn parse_built_in(game: GameId, text: &str) -> std::result::Result<BuiltIn, String> {
    let built_in = BuiltIn::parse(game, text, &|_| Err("a server reads no files for players".to_owned()))?;
    if built_in.time().is_some_and(|time| time > LONGEST_SEARCH) {
        return Err(format!("on a server, time is at most {} ms", LONGEST_SEARCH.as_millis()));
    }
    Ok(built_in)
}

/// A player as a request names it.
pub(super) enum Named {
    BuiltIn(BuiltIn),
    /// A bare URL is kept as a nameless bot, so that its limits hold across matches and games.
    Url(BotUrl),
    Bot(String),
}

impl Named {
    /// A built-in player or a registered bot, named in `field` of a request.
    pub fn parse(game: GameId, field: &str, text: &str) -> Result<Self> {
        let refuse = |cause: &str| Err(Error::invalid(field, cause));
        if BuiltIn::is_named_by(text) {
            parse_built_in(game, text).map(Self::BuiltIn).map_err(Error::in_field(field))
        } else if text.trim().to_ascii_lowercase().starts_with("uci:") {
            refuse("a server runs no UCI engines: serve yours with `botyard host`, or `botyard connect` it")
        } else if CommandPlayer::is_meant_by(text) {
            refuse("a server runs no commands: upload the bot's code, or `botyard connect` it")
        } else if BotUrl::is_meant_by(text) {
            refuse("give the name of a registered bot here, not a URL or a path")
        } else {
            Ok(Self::Bot(text.to_owned()))
        }
    }

    fn key(&self, game: GameId) -> String {
        match self {
            Self::BuiltIn(built_in) => Source::built_in_key(game, built_in.name()),
            Self::Url(url) => format!("url/{}", hex::encode(Sha256::digest(url.expose()))),
            Self::Bot(name) => name.trim().to_lowercase(),
        }
    }

    /// The row that it gets on first use.
    fn new_row(&self, game: GameId) -> Option<NewBot<'_>> {
        let (kind, name, settings, version, url) = match self {
            Self::BuiltIn(built_in) => (
                BotKind::BuiltIn,
                built_in.name(),
                BotSettings { limits: NO_LIMITS, ..USUAL_SETTINGS },
                built_in.version(),
                None,
            ),
            Self::Url(url) => (BotKind::BareUrl, "url", USUAL_SETTINGS, 1, Some(url.expose())),
            Self::Bot(_) => return None,
        };
        Some(NewBot { kind, name, key: self.key(game), game, owner_id: None, settings, secrets: None, version, url })
    }
}

/// The rows of `players`, in their order. It takes the same few statements for any number of them.
pub(super) async fn find_players(
    tx: &mut Transaction,
    game: GameId,
    field: &str,
    players: &[Named],
) -> Result<Vec<Bot>> {
    let keys: Vec<_> = players.iter().map(|player| player.key(game)).collect();
    let by_key = |bots: Vec<Bot>| bots.into_iter().filter_map(|bot| Some((bot.key.clone()?, bot)));
    let mut found: HashMap<_, _> = by_key(tx.bots_with_keys(&keys).await?).collect();
    let new: Vec<_> =
        players.iter().filter_map(|player| player.new_row(game)).filter(|new| !found.contains_key(&new.key)).collect();
    if !new.is_empty() {
        tx.insert_bots(new, now()).await?;
        // Another transaction may have added some of them first.
        found = by_key(tx.bots_with_keys(&keys).await?).collect();
    }
    let row = |(player, key): (&Named, &String)| match (player, found.get(key).filter(|bot| !bot.is_gone())) {
        (Named::Url(url), Some(bot)) => {
            // Its row may have lost the URL when an account was deleted.
            let mut bot = Bot { game, ..bot.clone() };
            bot.version.source = Source::Url(url.expose().to_owned());
            Ok(bot)
        }
        (_, Some(bot)) if bot.game.name() == game.name() => Ok(bot.clone()),
        (_, Some(bot)) => Err(Error::invalid(field, format!("{} plays {}, not {game}", bot.name, bot.game))),
        (Named::Bot(name), None) => Err(Error::invalid(field, format!("there is no bot {}", names::quoted(name)))),
        (_, None) => Err(Error::Internal("a player's row vanished".to_owned())),
    };
    players.iter().zip(&keys).map(row).collect()
}

pub(super) async fn built_in_row(tx: &mut Transaction, game: GameId, built_in: BuiltIn) -> Result<Bot> {
    Ok(find_players(tx, game, "player", &[Named::BuiltIn(built_in)]).await?.remove(0))
}

/// Finds and locks a built-in player or a registered bot of `game`, named in `field` of a request.
pub(super) async fn lock_named_bot(tx: &mut Transaction, game: GameId, field: &str, text: &str) -> Result<Bot> {
    let found = find_players(tx, game, field, &[Named::parse(game, field, text)?]).await?.remove(0);
    let bot = Some(tx.lock_bot(found.id).await?).filter(|bot| !bot.is_gone());
    bot.ok_or_else(|| Error::invalid(field, format!("there is no bot {}", names::quoted(text))))
}

/// Adds the usual built-in players, and a new version of each stored one that this release plays differently.
pub(super) async fn insert_built_ins(tx: &mut Transaction, game: GameId) -> Result<()> {
    tx.insert_game(game).await?;
    let levels = (1..).map_while(|level| BuiltIn::level(game, level));
    let usual = [BuiltIn::random(), BuiltIn::heuristic(game)].into_iter().chain(levels);
    find_players(tx, game, "player", &usual.map(Named::BuiltIn).collect::<Vec<_>>()).await?;
    let newer_version = |bot: &Bot| Some(built_in(bot)?.version()).filter(|&version| version > bot.version.number);
    let outdated = tx.bots_of_game(game).await?.into_iter().filter(|bot| newer_version(bot).is_some());
    for bot in tx.lock_bots(outdated.map(|bot| bot.id).collect()).await? {
        if let Some(version) = newer_version(&bot) {
            tx.add_version(bot.id, version, None, now()).await?;
        }
    }
    // This release may know other ratings than the last, or fit them differently.
    Ok(tx.outdate_ratings([game]).await?)
}

pub fn seat_info(bot: &Bot, version: u32) -> SeatInfo {
    let kind = match bot.kind {
        BotKind::Http | BotKind::Polling | BotKind::Upload => SeatKind::Bot,
        BotKind::BuiltIn => SeatKind::BuiltIn,
        BotKind::BareUrl => SeatKind::Url,
    };
    SeatInfo { kind, version: (kind != SeatKind::Url).then_some(version), after: bot.settings.after }
}

/// Whether it sees what its game hides, which keeps its matches unrated.
pub fn sees_hidden_information(bot: &Bot) -> bool {
    built_in(bot).is_some_and(|built_in| built_in.sees_hidden_information(bot.game))
}

/// The fixed rating of a built-in player that is one of its game's landmarks.
pub fn known_rating(bot: &Bot) -> Option<f64> {
    let Source::BuiltIn(settings) = &bot.version.source else { return None };
    let landmarks = landmarks(bot.game);
    let landmark = landmarks.iter().find(|landmark| landmark.name == *settings)?;
    (landmark.version == bot.version.number).then_some(landmark.rating)
}

pub fn built_in(bot: &Bot) -> Option<BuiltIn> {
    let Source::BuiltIn(settings) = &bot.version.source else { return None };
    parse_built_in(bot.game, settings).ok()
}
