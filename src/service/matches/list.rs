//! Finding matches, one by one and in lists.

use serde::Deserialize;
use utoipa::IntoParams;

use super::View;
use super::withholding::{listed, view_of};
use crate::game::GameId;
use crate::protocol::{Record, Status, Timestamp};
use crate::service::lookup::{
    find_bot_or_placeholder, find_contest, find_match, find_tournament, find_user_or_placeholder,
};
use crate::service::{App, Error, Page, Paging, Result, Viewer};
use crate::store::{BotId, Conn, MatchFilter};

#[derive(Clone, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct MatchQuery {
    pub game: Option<GameId>,
    /// A tournament's id.
    pub tournament: Option<String>,
    /// A contest's id: its practice matches, its final and its benchmarks.
    pub contest: Option<String>,
    /// A bot's name.
    pub bot: Option<String>,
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
        if let Some(name) = &self.bot {
            filter.bot_id = Some(match entrant_named(db, &filter, name).await? {
                Some(bot_id) => bot_id,
                None => find_bot_or_placeholder(db, name, game).await?.id,
            });
        }
        filter.user_id = match self.person.as_deref() {
            Some("me") => Some(viewer.ok_or_else(|| Error::Unauthorized("person=me needs a token".to_owned()))?.id),
            Some(name) => Some(find_user_or_placeholder(db, name).await?.id),
            None => None,
        };
        Ok(filter)
    }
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
