//! The bot that an administrator has appointed to play people, and whether it can.

use crate::game::GameId;
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::{Result, now};
use crate::store::{Bot, CallBudget, Conn};

pub struct Appointed {
    pub bot: Bot,
    /// Why it cannot play now, in a sentence that begins with its name.
    pub cannot_play: Option<String>,
}

pub async fn appointed_duty_bot(db: &mut Conn, game: GameId) -> Result<Option<Appointed>> {
    let Some(bot_id) = db.game(game).await?.duty_bot_id else { return Ok(None) };
    let bot = db.bot(bot_id).await?;
    let obstacle = Capacity::of(db, vec![bot.clone()], now()).await?.obstacle(bot.id, CallBudget::Guest);
    let cause = match obstacle.filter(|&obstacle| obstacle != Obstacle::Busy) {
        Some(Obstacle::Share | Obstacle::CpuShare) if bot.settings.guest_share == 0.0 => {
            Some("takes no guests".to_owned())
        }
        // A bot that is paused for its faults still plays its tournaments, but people should not be given it.
        obstacle => obstacle.or(bot.health.pause.as_ref().map(|_| Obstacle::Paused)).map(|found| found.to_string()),
    };
    Ok(Some(Appointed { cannot_play: cause.map(|cause| format!("{} {cause}", bot.name)), bot }))
}
