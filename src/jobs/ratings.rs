//! Refits a game's ratings from all its rated results whenever those have changed.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use super::ticker::Ticker;
use crate::game::GameId;
use crate::pairing::ranking::rank;
use crate::rating::{Leaderboard, PairResult, wins_draws_losses};
use crate::service::{App, Result, now, player_lookup, webhooks};
use crate::store::{Bot, Change, Fitted, Lock, PairTotal, RankedBot, VersionId};

pub async fn run(app: Arc<App>) {
    let mut ticker =
        Ticker::new(&app, "ratings", Duration::from_secs(2)).woken_by(Change::Ratings, Duration::from_millis(300));
    while ticker.next().await {
        ticker.report(refit_outdated(&app).await);
    }
}

pub async fn refit_outdated(app: &App) -> Result<()> {
    let outdated = app.store.read().await?.games_to_fit().await?;
    for game in outdated {
        refit(app, game.name, game.changes).await?;
    }
    Ok(())
}

async fn refit(app: &App, game: GameId, changes: i64) -> Result<()> {
    let mut db = app.store.snapshot().await?;
    let (bots, pairs) = (db.bots_of_game(game).await?, db.pair_totals(game).await?);
    app.follow_landmarks(&mut db, game).await?;
    drop(db);
    let unplaced: BTreeSet<_> =
        bots.iter().filter(|bot| bot.owner_id.is_some() && bot.standing.place.is_none()).map(|bot| bot.id).collect();
    let (fitted, ranked) = app.computations.run(None, move |_| fit_and_rank(&bots, &pairs)).await?;
    let mut tx = app.store.write_under(Lock::Tallies).await?;
    tx.save_fit(game, changes, &fitted, &ranked, now()).await?;
    let newly_placed = ranked.iter().filter(|each| each.row.place.is_some() && unplaced.contains(&each.bot_id));
    webhooks::versions_placed(&mut tx, newly_placed.map(|each| each.version_id).collect()).await?;
    Ok(tx.commit().await?)
}

/// Every version that has a result or a known rating is fitted, and the current ones are ranked.
fn fit_and_rank(bots: &[Bot], pairs: &[PairTotal]) -> (Vec<Fitted>, Vec<RankedBot>) {
    let known: HashMap<VersionId, f64> =
        bots.iter().filter_map(|bot| Some((bot.version.id, player_lookup::known_rating(bot)?))).collect();
    let versions: BTreeSet<VersionId> = pairs
        .iter()
        .flat_map(|pair| [pair.results.version_a, pair.results.version_b])
        .chain(known.keys().copied())
        .collect();
    let index: HashMap<VersionId, usize> = versions.iter().copied().zip(0..).collect();
    let results: Vec<_> = (pairs.iter())
        .map(|PairTotal { results, judged }| PairResult {
            players: [results.version_a, results.version_b].map(|version| index[&version]),
            wins: [results.wins_a, results.wins_b],
            draws: results.draws,
            judged: *judged,
        })
        .collect();
    let fit =
        Leaderboard::fit(&versions.iter().map(|version| known.get(version).copied()).collect::<Vec<_>>(), &results);

    let totals = wins_draws_losses(versions.len(), &results);
    let mut fitted: Vec<_> = (versions.into_iter().zip(&fit.ratings).zip(totals))
        .map(|((version_id, &rating), [wins, draws, losses])| Fitted {
            version_id,
            rating,
            wins,
            draws,
            losses,
            settled: false,
        })
        .collect();

    let listed: Vec<_> =
        bots.iter().filter(|bot| !bot.is_gone()).filter_map(|bot| Some((*index.get(&bot.version.id)?, bot))).collect();
    let matches: Vec<_> = fitted.iter().map(|each| each.wins + each.draws + each.losses).collect();
    let rows = rank(&fit, &matches, listed.iter().map(|(player, _)| *player).collect());
    let listed: HashMap<_, _> = listed.into_iter().collect();
    let ranked = rows.into_iter().map(|row| {
        fitted[row.player].settled = row.settled;
        RankedBot { bot_id: listed[&row.player].id, version_id: listed[&row.player].version.id, row }
    });
    let ranked = ranked.collect();
    (fitted, ranked)
}
