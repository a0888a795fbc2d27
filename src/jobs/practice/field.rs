//! Who is on a contest's practice ladder, and what they have played.

use std::collections::HashMap;

use crate::engine::landmarks;
use crate::service::capacity::{Capacity, Obstacle};
use crate::service::{App, Result, now, player_lookup};
use crate::store::{Bot, BotId, CallBudget, Contest, ContestEntry, ContestId, PairRow, Source, Timing, VersionId};

/// However few of its matches had a result, as when its game's script keeps failing, a version asks for no more than this.
const MOST_ATTEMPTS: u32 = 3_000;

pub struct Field {
    pub contest_id: ContestId,
    pub budget: CallBudget,
    pub entries: Vec<ContestEntry>,
    /// The built-in players of known rating, each with that rating.
    pub landmarks: Vec<(Bot, f64)>,
    pub results: Vec<PairRow>,
    pub under_way: Vec<(BotId, BotId)>,
    pub capacity: Capacity,
    matches: HashMap<VersionId, u64>,
}

impl Field {
    pub async fn read(app: &App, contest: &Contest) -> Result<Self> {
        let mut db = app.store.snapshot().await?;
        let mut entries = db.contest_entries(contest.id).await?;
        entries.retain(|entry| entry.timing == Timing::OnTime);
        app.follow_landmarks(&mut db, contest.game).await?;
        let keys: Vec<_> =
            landmarks(contest.game).iter().map(|known| Source::built_in_key(contest.game, &known.name)).collect();
        let mut bots = db.bots_with_keys(&keys).await?;
        let landmarks = bots.iter().filter_map(|bot| Some((bot.clone(), player_lookup::known_rating(bot)?))).collect();
        bots.extend(db.bots_with_ids(entries.iter().map(|entry| entry.bot_id).collect()).await?);
        let results = db.practice_results(contest.id, contest.game).await?;
        let mut matches = HashMap::new();
        for (pair, version) in results.iter().flat_map(|pair| [(pair, pair.version_a), (pair, pair.version_b)]) {
            *matches.entry(version).or_default() += pair.matches();
        }
        Ok(Self {
            contest_id: contest.id,
            budget: if contest.is_qualifying() { CallBudget::Final } else { CallBudget::Practice },
            under_way: db.practice_under_way(contest.id).await?,
            capacity: Capacity::of(&mut db, bots, now()).await?,
            entries,
            landmarks,
            results,
            matches,
        })
    }

    /// Those with a result.
    pub fn matches_of(&self, entry: &ContestEntry) -> u64 {
        self.matches.get(&entry.version_id).copied().unwrap_or(0)
    }

    pub fn under_way_of(&self, bot_id: BotId) -> u32 {
        self.under_way.iter().filter(|(first, second)| [*first, *second].contains(&bot_id)).count() as u32
    }

    /// What keeps the entry from playing, other than being busy.
    pub fn obstacle(&self, entry: &ContestEntry) -> Option<Obstacle> {
        self.capacity.obstacle(entry.bot_id, self.budget).filter(|obstacle| *obstacle != Obstacle::Busy)
    }

    /// How many more matches it must start to have `wanted` with a result.
    pub fn lacks(&self, entry: &ContestEntry, wanted: u64) -> u64 {
        if entry.played >= MOST_ATTEMPTS {
            0
        } else {
            wanted.saturating_sub(self.matches_of(entry) + u64::from(self.under_way_of(entry.bot_id)))
        }
    }
}
