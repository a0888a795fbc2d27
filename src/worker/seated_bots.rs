//! Reads the bots of claimed matches together, and makes each match's players.

use std::collections::{BTreeSet, HashMap};

use crate::game::Seat;
use crate::platform::Requester;
use crate::player::{Player, WaitingSeat};
use crate::service::limits::limits_in_force;
use crate::service::players::Seating;
use crate::service::{App, Error, Result};
use crate::store::{Bot, BotId, CommittedLimits, Conn, Match, QueueRow, Source, VersionId};

pub struct SeatedBots {
    bots: HashMap<BotId, Bot>,
    in_force: HashMap<BotId, CommittedLimits>,
    sources: HashMap<VersionId, Source>,
}

impl SeatedBots {
    pub async fn read(db: &mut Conn, matches: &[Match]) -> Result<Self> {
        let seats = || matches.iter().flat_map(|stored| Seat::BOTH.map(|seat| (stored, seat)));
        let bot_ids: BTreeSet<_> = seats().filter_map(|(stored, seat)| stored.bot(seat)).collect();
        let bots = db.bots_with_ids(bot_ids.into_iter().collect()).await?;
        let mut sources: HashMap<_, _> = bots.iter().map(|bot| (bot.version.id, bot.version.source.clone())).collect();
        let older: BTreeSet<_> =
            seats().filter_map(|(stored, seat)| stored.version(seat)).filter(|id| !sources.contains_key(id)).collect();
        sources.extend(db.sources_of(older.into_iter().collect()).await?);
        let in_force = limits_in_force(db, &bots).await?;
        Ok(Self { bots: bots.into_iter().map(|bot| (bot.id, bot)).collect(), in_force, sources })
    }

    pub fn players(&self, app: &App, stored: &Match, queued: &QueueRow) -> Result<[Box<dyn Player>; 2]> {
        // Searches come out of the share of whoever asked for the match.
        let requester = queued.creator_id.or(stored.organiser_id).map_or(Requester::Platform, Requester::from);
        let pool = app.searches.share_of(requester).urgent(stored.user_a.or(stored.user_b).is_some());
        let player = |seat: Seat| {
            let Some((bot_id, version_id)) = stored.bot(seat).zip(stored.version(seat)) else {
                return Ok(Box::new(WaitingSeat) as Box<dyn Player>);
            };
            let found = self.bots.get(&bot_id).zip(self.sources.get(&version_id));
            let (bot, source) =
                found.ok_or_else(|| Error::Damaged("the match names a bot that does not exist".to_owned()))?;
            let (limits, after) = (self.in_force[&bot_id].limits, stored.header.seats[seat.index()].after);
            let budget = [queued.budget_a, queued.budget_b][seat.index()];
            app.player(bot, &Seating { source, limits, after, budget, pool: &pool })
        };
        Ok([player(Seat::FIRST)?, player(Seat::SECOND)?])
    }
}
