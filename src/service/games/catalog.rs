//! Lists games, retires them and appoints their duty bots.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::appointed_duty_bot;
use crate::engine::{BuiltIn, has_engine};
use crate::game::{GameId, GameInfo};
use crate::service::patch::nullable;
use crate::service::{App, Error, Result, player_lookup, require_admin};
use crate::store::User;

#[derive(Serialize, ToSchema)]
pub struct GameView {
    #[serde(flatten)]
    #[schema(value_type = GameInfo)]
    pub info: &'static GameInfo,
    /// Who is appointed to play people on "Play against AI".
    pub duty_bot: String,
    /// Why it cannot, so that a built-in player stands in; `null` while it can.
    pub duty_note: Option<String>,
    /// Why the ladder is not playing; `null` while it is.
    pub ladder_note: Option<String>,
    /// A retired game takes no new bots, matches or tournaments, and the site does not list it.
    pub retired: bool,
}

#[derive(Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct GameFilter {
    /// Also list the retired games.
    pub all: Option<bool>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GamePatch {
    /// Any bot of this game; `null` is the built-in engine.
    #[serde(default, deserialize_with = "nullable")]
    pub duty_bot: Option<Option<String>>,
    pub retired: Option<bool>,
}

/// A game named in a path.
pub fn game_named(name: &str) -> Result<GameId> {
    name.parse().map_err(Error::NotFound)
}

/// Who plays people when no bot is appointed, or that bot cannot.
pub fn built_in_duty_bot(game: GameId) -> &'static str {
    if has_engine(game) { "engine" } else { BuiltIn::ANCHOR }
}

/// For whatever would start something new in `game`.
pub fn require_offered(game: GameId) -> Result<()> {
    if game.is_retired() {
        return Err(Error::Conflict(format!("game: {game} is retired; choose one of {}", GameId::names())));
    }
    Ok(())
}

impl App {
    pub async fn game(&self, game: GameId) -> Result<GameView> {
        let mut db = self.store.snapshot().await?;
        let row = db.game(game).await?;
        let (duty_bot, duty_note) = match appointed_duty_bot(&mut db, game).await? {
            Some(appointed) => (appointed.bot.name, appointed.cannot_play),
            None => (built_in_duty_bot(game).to_owned(), None),
        };
        Ok(GameView {
            info: game.info(),
            duty_bot,
            duty_note,
            ladder_note: row.ladder_note,
            retired: game.is_retired(),
        })
    }

    pub async fn games(&self, filter: &GameFilter) -> Result<Vec<GameView>> {
        let mut games = Vec::new();
        for game in GameId::all().filter(|game| filter.all == Some(true) || !game.is_retired()) {
            games.push(self.game(game).await?);
        }
        Ok(games)
    }

    pub async fn update_game(&self, admin: &User, game: GameId, patch: GamePatch) -> Result<GameView> {
        require_admin(admin)?;
        if let Some(name) = patch.duty_bot {
            let mut tx = self.store.write_for(admin.id).await?;
            let id = match name.filter(|name| name.trim() != "engine") {
                Some(name) => Some(player_lookup::lock_named_bot(&mut tx, game, "duty_bot", &name).await?.id),
                None => None,
            };
            tx.set_duty_bot(game, id).await?;
            tx.commit().await?;
        }
        if let Some(is_retired) = patch.retired {
            if is_retired && GameId::offered().all(|offered| offered.name() == game.name()) {
                return Err(Error::Conflict(format!("{game} is the last game on offer: add another first")));
            }
            let mut tx = self.store.write_for(admin.id).await?;
            tx.set_retired(game, is_retired).await?;
            tx.commit().await?;
            self.follow_games().await?;
        }
        self.game(game).await
    }
}
