//! The games that a server offers.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::patch::nullable;
use super::{App, Error, Result, player_lookup, require_admin};
use crate::game::{GameId, GameInfo};
use crate::store::User;

#[derive(Serialize, ToSchema)]
pub struct GameView {
    #[serde(flatten)]
    #[schema(value_type = GameInfo)]
    pub info: &'static GameInfo,
    /// Who plays people on "Play against AI".
    pub duty_bot: String,
    /// Why the ladder is not playing; `null` while it is.
    pub ladder_note: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct GamePatch {
    /// Any bot of this game; `null` is the built-in engine.
    #[serde(default, deserialize_with = "nullable")]
    pub duty_bot: Option<Option<String>>,
}

/// A game named in a path.
pub fn game_named(name: &str) -> Result<GameId> {
    name.parse().map_err(Error::NotFound)
}

impl App {
    pub async fn game(&self, game: GameId) -> Result<GameView> {
        let mut db = self.store.snapshot().await?;
        let row = db.game(game).await?;
        let duty_bot = match row.duty_bot_id {
            Some(id) => db.bot(id).await?.name,
            None => "engine".to_owned(),
        };
        Ok(GameView { info: game.info(), duty_bot, ladder_note: row.ladder_note })
    }

    pub async fn games(&self) -> Result<Vec<GameView>> {
        let mut games = Vec::new();
        for game in GameId::all() {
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
        self.game(game).await
    }
}
