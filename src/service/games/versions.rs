//! Keeps this process, and the registered bots, on the newest version of each game.

use crate::engine::{Calibration, set_landmarks};
use crate::game::GameId;
use crate::service::{App, Result, now, player_lookup};
use crate::store::{CalibrationRow, Conn};

impl App {
    /// Takes up what was added or retired, by this process or another.
    pub async fn follow_games(&self) -> Result<()> {
        // One at a time, so that an older answer cannot overwrite a newer one.
        let _only_reader = self.following_games.lock().await;
        let mut db = self.store.read().await?;
        db.load_scripts().await?;
        GameId::set_retired(db.retired_games().await?.into_iter().collect());
        Ok(())
    }

    /// Takes up the ratings of a scripted game's built-in players, as far as they have been measured.
    pub async fn follow_landmarks(&self, db: &mut Conn, game: GameId) -> Result<()> {
        if game.script().is_some()
            && let Some(CalibrationRow { calibration, .. }) = db.calibrations(Some(game)).await?.pop()
        {
            set_landmarks(&Calibration { game, seed: Calibration::USUAL_SEED, pairs: calibration.0 });
        }
        Ok(())
    }

    /// Gives `game` its built-in players, and the bots of its older versions. Doing it again changes nothing.
    pub(in crate::service) async fn open_game(&self, game: GameId) -> Result<()> {
        let older: Vec<_> = game.all_versions().into_iter().filter(|other| other.version() < game.version()).collect();
        let mut tx = self.store.write().await?;
        let mut ids = Vec::new();
        for &version in &older {
            ids.extend(tx.bots_of_game(version).await?.iter().filter(|bot| bot.owner_id.is_some()).map(|bot| bot.id));
        }
        for bot in tx.lock_bots(ids.clone()).await?.iter().filter(|bot| older.contains(&bot.game) && !bot.deleted) {
            tx.carry_over(bot, game, now()).await?;
        }
        tx.lock_contests_of_bots(&ids).await?;
        tx.follow_newest_versions(&ids, now()).await?;
        tx.delete_open_offers(older).await?;
        tx.commit().await?;
        let mut tx = self.store.write().await?;
        player_lookup::insert_built_ins(&mut tx, game).await?;
        Ok(tx.commit().await?)
    }

    /// For a bot that was registered just as its game changed, or was left behind by a crash.
    pub async fn carry_over_stragglers(&self) -> Result<()> {
        let games = self.store.read().await?.games_with_bots().await?;
        for game in games.into_iter().filter(|game| *game != game.newest_version()) {
            self.open_game(game.newest_version()).await?;
        }
        Ok(())
    }
}
