//! Refits a game's ratings from all its rated results whenever those have changed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use super::ticker::Ticker;
use crate::engine::BuiltIn;
use crate::game::GameId;
use crate::rating::{PairResult, fit};
use crate::service::{App, Result, now};
use crate::store::{Bot, BotKind, Change, Fitted, PairRow};

pub async fn run(app: Arc<App>) {
    let mut ticker =
        Ticker::new(&app, "ratings", Duration::from_secs(2)).woken_by(Change::Ratings, Duration::from_millis(300));
    while ticker.next().await {
        let refit_all = async {
            let outdated = app.store.read().await?.games_to_fit().await?;
            for game in outdated {
                refit(&app, game.name, game.changes).await?;
            }
            Ok(())
        };
        ticker.report(refit_all.await);
    }
}

pub fn is_anchor(bot: &Bot) -> bool {
    bot.kind == BotKind::BuiltIn && bot.name == BuiltIn::ANCHOR
}

/// Results between the versions in `index`, by their places in it.
pub fn indexed(pairs: &[PairRow], index: &HashMap<i64, usize>) -> Vec<PairResult> {
    let result = |pair: &PairRow| {
        Some(PairResult {
            players: [*index.get(&pair.version_a)?, *index.get(&pair.version_b)?],
            wins: [pair.wins_a, pair.wins_b],
            draws: pair.draws,
        })
    };
    pairs.iter().filter_map(result).collect()
}

async fn refit(app: &App, game: GameId, changes: i64) -> Result<()> {
    let mut db = app.store.read().await?;
    let (bots, pairs) = (db.bots_of_game(game).await?, db.pair_results(game).await?);
    drop(db);
    let anchor = bots.iter().find(|bot| is_anchor(bot)).map(|bot| bot.version_id);
    let fitted = app.chores.run(None, move |_| fit_versions(&pairs, anchor)).await?;
    let lows: HashMap<_, _> = fitted.iter().map(|each| (each.version_id, each.rating.low)).collect();
    let mut ranked: Vec<_> = bots
        .iter()
        .filter(|bot| !bot.is_gone() && lows.contains_key(&bot.version_id))
        .map(|bot| (bot.id, bot.version_id))
        .collect();
    ranked.sort_by(|(_, a), (_, b)| lows[b].total_cmp(&lows[a]));
    let mut tx = app.store.write().await?;
    tx.save_fit(game, changes, &fitted, &ranked, now()).await?;
    Ok(tx.commit().await?)
}

fn fit_versions(pairs: &[PairRow], anchor: Option<i64>) -> Vec<Fitted> {
    let versions: BTreeSet<_> = pairs.iter().flat_map(|pair| [pair.version_a, pair.version_b]).chain(anchor).collect();
    let index: HashMap<_, _> = versions.iter().copied().zip(0..).collect();
    let results = indexed(pairs, &index);
    let ratings = fit(versions.len(), &results, anchor.map(|anchor| index[&anchor]));
    let mut fitted: Vec<_> = versions
        .into_iter()
        .zip(ratings)
        .map(|(version_id, rating)| Fitted { version_id, rating, wins: 0, draws: 0, losses: 0 })
        .collect();
    for (result, side) in results.iter().flat_map(|result| [(result, 0), (result, 1)]) {
        let each = &mut fitted[result.players[side]];
        (each.wins, each.draws, each.losses) =
            (each.wins + result.wins[side], each.draws + result.draws, each.losses + result.wins[1 - side]);
    }
    fitted
}
