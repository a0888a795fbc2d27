//! Finding matches, one by one and in lists.

use serde::Deserialize;
use utoipa::IntoParams;

use super::View;
use super::withholding::{listed, view_of};
use crate::game::GameId;
use crate::protocol::{Record, Status, Timestamp};
use crate::service::lookup::{
    find_bot_in_any_game, find_contest, find_match, find_tournament, find_user_or_placeholder, version_id,
};
use crate::service::{App, Error, Page, Paging, Result, Viewer};
use crate::store::{Bot, BotId, Conn, MatchFilter, VersionId};

#[derive(Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MatchQuery {
    pub game: Option<GameId>,
    /// A tournament's id.
    pub tournament: Option<String>,
    /// A contest's id: its practice matches, its final and its benchmarks.
    pub contest: Option<String>,
    /// A bot's name. A built-in player's stands for it in every game.
    pub bot: Option<String>,
    /// Only the matches of this version of `bot`.
    pub version: Option<u32>,
    /// The name of a person who plays in them, or `me`.
    pub person: Option<String>,
    pub status: Option<Status>,
    /// Only matches that began at this time or later.
    pub since: Option<Timestamp>,
}

impl MatchQuery {
    pub(super) async fn filter(&self, db: &mut Conn, viewer: Viewer<'_>) -> Result<MatchFilter> {
        let mut filter =
            MatchFilter { game: self.game, status: self.status, since: self.since, ..MatchFilter::default() };
        let mut game = self.game;
        if let Some(id) = &self.tournament {
            let tournament = find_tournament(db, viewer, id).await?;
            (filter.tournament_id, game) = (Some(tournament.id), game.or(Some(tournament.game)));
        }
        if let Some(id) = &self.contest {
            let contest = find_contest(db, viewer, id).await?;
            (filter.contest_id, game) = (Some(contest.id), game.or(Some(contest.game)));
        }
        match (&self.bot, self.version) {
            (Some(name), version) => {
                let bots = match entrant_named(db, &filter, name).await? {
                    Some(bot_id) => vec![db.bot(bot_id).await?],
                    None => find_bot_in_any_game(db, name, game).await?,
                };
                filter.bots = with_version(db, &bots, version).await?;
            }
            (None, Some(_)) => return Err(Error::invalid("version", "name the bot too")),
            (None, None) => {}
        }
        filter.user_id = match self.person.as_deref() {
            Some("me") => Some(viewer.ok_or_else(|| Error::Unauthorized("person=me needs a token".to_owned()))?.id),
            Some(name) => Some(find_user_or_placeholder(db, name).await?.id),
            None => None,
        };
        Ok(filter)
    }
}

/// The ids of those of `bots` that have the version `number`, and of that version. It is an error if none has.
async fn with_version(db: &mut Conn, bots: &[Bot], number: Option<u32>) -> Result<Vec<(BotId, Option<VersionId>)>> {
    let (mut found, mut missing) = (Vec::new(), None);
    for bot in bots {
        match version_id(db, bot, number).await {
            Err(error @ Error::NotFound(_)) => missing = Some(error),
            id => found.push((bot.id, number.and(Some(id?)))),
        }
    }
    missing.filter(|_| found.is_empty()).map_or(Ok(found), Err)
}

/// An event remembers its entrants, even when one has been removed and another bot has taken its name.
async fn entrant_named(db: &mut Conn, filter: &MatchFilter, name: &str) -> Result<Option<BotId>> {
    Ok(match (filter.tournament_id, filter.contest_id) {
        (Some(id), _) => db
            .entries(id)
            .await?
            .iter()
            .find(|entry| entry.bot.eq_ignore_ascii_case(name.trim()))
            .map(|entry| entry.bot_id),
        (None, Some(id)) => db.entry_named(id, name).await?.map(|entry| entry.bot_id),
        (None, None) => None,
    })
}

impl App {
    pub async fn view_match(&self, viewer: Viewer<'_>, id: &str) -> Result<View> {
        let mut db = self.store.snapshot().await?;
        let stored = find_match(&mut db, viewer, id).await?;
        view_of(&mut db, stored, viewer.map(|viewer| viewer.id)).await
    }

    /// Newest first, without their turns.
    pub async fn matches(&self, viewer: Viewer<'_>, query: &MatchQuery, paging: &Paging) -> Result<Page<Record>> {
        let (window, mut db) = (paging.window()?, self.store.snapshot().await?);
        let filter = query.filter(&mut db, viewer).await?;
        let Page { items, next } = Page::of(db.matches(&filter, viewer, window).await?, window, |stored| stored.id.0);
        let views = listed(&mut db, items, viewer.map(|viewer| viewer.id)).await?;
        Ok(Page { items: views.iter().map(View::record).collect(), next })
    }
}
