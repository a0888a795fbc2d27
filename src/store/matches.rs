//! Matches: what was fixed at their creation, and how they ended.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sqlx::FromRow;
use uuid::Uuid;

use super::columns::{Integer, OrDamaged, UuidText};
use super::games::of_any_version;
use super::sql::{Sql, list, rows, sql, values};
use super::{
    BotId, CallBudget, Change, Conn, ContestId, Json, MatchId, MeetingId, PackedTurns, Result, TournamentId,
    Transaction, User, UserId, VersionId, Window,
};
use super::{contests, tournaments};
use crate::game::{GameId, Options, Outcome, Seat, Seed, Setup};
use crate::protocol::{SeatInfo, SeatKind, Settings, Status, Timestamp};

#[derive(Clone, Serialize, Deserialize)]
pub struct MatchHeader {
    pub players: [String; 2],
    pub seats: [SeatInfo; 2],
    pub settings: Settings,
    #[serde(default, skip_serializing_if = "Options::is_empty")]
    pub options: Options,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start: Option<Value>,
    /// In a match against the duty bot.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub duty_level: Option<u32>,
    /// The stored header cannot be read, and this one only stands in for it.
    #[serde(skip)]
    pub is_damaged: bool,
}

impl From<OrDamaged<Json<Self>>> for MatchHeader {
    fn from(column: OrDamaged<Json<Self>>) -> Self {
        let stand_in = || Self {
            players: ["unknown", "unknown"].map(str::to_owned),
            seats: [SeatInfo { kind: SeatKind::Url, version: None, after: false }; 2],
            settings: Settings::usual(GameId::default()),
            options: Options::new(),
            start: None,
            duty_level: None,
            is_damaged: true,
        };
        column.0.map_or_else(stand_in, |header| header.0)
    }
}

/// Stands in for a seed that cannot be read. No random seed is ever equal to it.
const DAMAGED_SEED: Seed = Seed([0; 32]);

impl From<OrDamaged<Self>> for Seed {
    fn from(column: OrDamaged<Self>) -> Self {
        column.0.unwrap_or(DAMAGED_SEED)
    }
}

#[derive(Clone, FromRow)]
pub struct Match {
    pub id: MatchId,
    #[sqlx(try_from = "UuidText")]
    pub uuid: Uuid,
    pub game: GameId,
    pub status: Status,
    #[sqlx(try_from = "Integer")]
    pub rated: bool,
    pub tournament_id: Option<TournamentId>,
    #[sqlx(try_from = "UuidText")]
    pub tournament_uuid: Option<Uuid>,
    #[sqlx(try_from = "Integer")]
    pub tournament_hidden: Option<bool>,
    pub tournament_ended_at: Option<Timestamp>,
    pub organiser_id: Option<UserId>,
    pub contest_id: Option<ContestId>,
    #[sqlx(try_from = "UuidText")]
    pub contest_uuid: Option<Uuid>,
    #[sqlx(try_from = "Integer")]
    pub contest_hidden: Option<bool>,
    pub contest_ended_at: Option<Timestamp>,
    pub meeting_id: Option<MeetingId>,
    /// Whether its meeting's second entrant has seat 0.
    #[sqlx(try_from = "Integer")]
    pub swapped: bool,
    pub bot_a: Option<BotId>,
    pub bot_b: Option<BotId>,
    /// `bot_a`, if it has been removed.
    pub removed_a: Option<BotId>,
    pub removed_b: Option<BotId>,
    pub version_a: Option<VersionId>,
    pub version_b: Option<VersionId>,
    pub user_a: Option<UserId>,
    pub user_b: Option<UserId>,
    pub created_at: Timestamp,
    #[sqlx(try_from = "OrDamaged<Seed>")]
    pub seed: Seed,
    #[sqlx(try_from = "OrDamaged<Json<MatchHeader>>")]
    pub header: MatchHeader,
    #[sqlx(try_from = "OrDamaged<Option<Json<Outcome>>>")]
    pub result: Option<Json<Outcome>>,
}

impl Match {
    pub fn bot(&self, seat: Seat) -> Option<BotId> {
        [self.bot_a, self.bot_b][seat.index()]
    }

    pub fn version(&self, seat: Seat) -> Option<VersionId> {
        [self.version_a, self.version_b][seat.index()]
    }

    pub fn user(&self, seat: Seat) -> Option<UserId> {
        [self.user_a, self.user_b][seat.index()]
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.status, Status::Finished | Status::Cancelled)
    }

    pub fn is_practice(&self) -> bool {
        self.contest_id.is_some() && self.tournament_id.is_none()
    }

    /// Whether it belongs to a tournament or a contest that has not ended.
    pub fn is_in_running_event(&self) -> bool {
        (self.tournament_id.is_some() && self.tournament_ended_at.is_none())
            || (self.contest_id.is_some() && self.contest_ended_at.is_none())
    }

    /// Whether a part of its row cannot be read, so that it cannot be played or replayed.
    pub fn is_damaged(&self) -> bool {
        self.header.is_damaged || self.seed.0 == DAMAGED_SEED.0
    }

    pub fn setup(&self) -> Setup {
        Setup { game: self.game, options: self.header.options.clone(), start: self.header.start.clone() }
    }
}

pub struct NewMatch {
    pub uuid: Uuid,
    pub game: GameId,
    pub rated: bool,
    pub seed: Seed,
    pub header: MatchHeader,
    /// By seat, as are the next three.
    pub bots: [Option<BotId>; 2],
    pub versions: [Option<VersionId>; 2],
    pub users: [Option<UserId>; 2],
    pub budgets: [CallBudget; 2],
    pub tournament_id: Option<TournamentId>,
    pub contest_id: Option<ContestId>,
    pub meeting_id: Option<MeetingId>,
    pub swapped: bool,
    pub creator_id: Option<UserId>,
    /// Whether its players have room for it already.
    pub admitted: bool,
    pub has_uploaded_bots: bool,
}

#[derive(Clone, Default)]
pub struct MatchFilter {
    pub game: Option<GameId>,
    pub tournament_id: Option<TournamentId>,
    pub contest_id: Option<ContestId>,
    /// Any of these, each in one version or in all. A built-in player has a row in each version of each game.
    pub bots: Vec<(BotId, Option<VersionId>)>,
    pub user_id: Option<UserId>,
    pub status: Option<Status>,
    /// Only matches that began at this time or later.
    pub since: Option<Timestamp>,
    pub oldest_first: bool,
}

/// What a `Match` holds of its tournament, its contest and its bots, and the joins that give it.
pub(super) const EVENT_COLUMNS: &str = "t.uuid AS tournament_uuid, t.hidden AS tournament_hidden,
                                        t.ended_at AS tournament_ended_at, t.owner_id AS organiser_id,
                                        c.uuid AS contest_uuid, c.hidden AS contest_hidden, c.ended_at AS contest_ended_at,
                                        (SELECT id FROM bots WHERE id = m.bot_a AND deleted = 1) AS removed_a,
                                        (SELECT id FROM bots WHERE id = m.bot_b AND deleted = 1) AS removed_b";
pub(super) const EVENT_JOINS: &str =
    "LEFT JOIN tournaments t ON t.id = m.tournament_id LEFT JOIN contests c ON c.id = m.contest_id";

fn matches(condition: Sql) -> Sql {
    sql!(format!("SELECT m.*, {EVENT_COLUMNS} FROM matches m {EVENT_JOINS} WHERE")).and(condition)
}

impl Conn {
    pub async fn match_with_uuid(&mut self, uuid: Uuid) -> Result<Option<Match>> {
        self.first(matches(sql!("m.uuid = ?", uuid))).await
    }

    pub async fn matches_with_ids(&mut self, ids: Vec<MatchId>) -> Result<Vec<Match>> {
        self.all(matches(sql!("m.id IN ? ORDER BY m.id", list(ids)))).await
    }

    /// Those of a tournament that have ended and are in its scores. With `bot_id` or `only`, just that bot's or that one.
    pub async fn counted_matches(
        &mut self,
        id: TournamentId,
        bot_id: Option<BotId>,
        only: Option<Uuid>,
        most: usize,
    ) -> Result<Vec<Match>> {
        let counted = "m.tournament_id = ? AND m.status IN ('finished', 'cancelled') AND m.id NOT IN (SELECT match_id FROM pending_results)";
        let of_bot = bot_id.map_or(sql!(""), |bot| sql!("AND ? IN (m.bot_a, m.bot_b)", bot));
        let one = only.map_or(sql!(""), |uuid| sql!("AND m.uuid = ?", uuid));
        self.all(matches(sql!(counted, id).and(of_bot).and(one).and(sql!("ORDER BY m.id LIMIT ?", most)))).await
    }

    /// Read the matches first: then one that shows as ended comes with all its turns, unless they are no longer kept.
    pub async fn turns_of(&mut self, ids: Vec<MatchId>) -> Result<HashMap<MatchId, PackedTurns>> {
        let query = "WITH v (id) AS (VALUES ?) SELECT id, packed FROM v CROSS JOIN queue WHERE match_id = id
                     UNION ALL SELECT id, packed FROM v CROSS JOIN turns WHERE match_id = id";
        let found: Vec<(MatchId, OrDamaged<PackedTurns>)> =
            self.all(sql!(query, rows(ids.iter().map(|id| values![id])))).await?;
        Ok(found.into_iter().map(|(id, packed)| (id, packed.into())).collect())
    }

    /// Those that `viewer` may see, newest first unless the filter says otherwise.
    pub async fn matches(&mut self, filter: &MatchFilter, viewer: Option<&User>, window: Window) -> Result<Vec<Match>> {
        // A bot or person may have either seat, and each seat has its own index.
        let in_seat = |seat: &str, (bot, version): (BotId, Option<VersionId>)| {
            let version = version.map_or(sql!(""), |id| sql!(format!("AND m.version_{seat} = ?"), id));
            sql!(format!("AND m.bot_{seat} = ?"), bot).and(version)
        };
        let seats = match (&filter.bots[..], filter.user_id) {
            ([], Some(user)) => vec![sql!("AND m.user_a = ?", user), sql!("AND m.user_b = ?", user)],
            ([], None) => vec![sql!("")],
            (bots, _) => bots.iter().flat_map(|&bot| [in_seat("a", bot), in_seat("b", bot)]).collect(),
        };
        let (mut above, below, order) =
            if filter.oldest_first { (window.above(), i64::MAX, "") } else { (0, window.below(), "DESC") };
        if let Some(since) = filter.since.filter(|_| above == 0) {
            let Some(first) = self.first_match_since(since).await? else { return Ok(Vec::new()) };
            above = first.0 - 1;
        }
        let mut found: Vec<Match> = Vec::new();
        for seat in seats {
            let query = matches(sql!("m.id > ? AND m.id < ?", above, below))
                .and(seat)
                .and(conditions(filter))
                .and(sql!("AND (t.id IS NULL OR"))
                .and(tournaments::visible_to(viewer))
                .and(sql!(") AND (c.id IS NULL OR"))
                .and(contests::visible_to(viewer));
            found.extend(self.all(query.and(sql!(format!(") ORDER BY m.id {order} LIMIT ?"), window.limit))).await?);
        }
        found.sort_by_key(|found| if filter.oldest_first { found.id.0 } else { -found.id.0 });
        found.dedup_by_key(|found| found.id);
        found.truncate(window.limit as usize);
        Ok(found)
    }

    /// Those in which it is this person's turn.
    pub async fn matches_waiting_for(&mut self, user_id: UserId) -> Result<HashSet<Uuid>> {
        let query = "SELECT m.uuid FROM queue q CROSS JOIN matches m WHERE q.waiting_user = ? AND m.id = q.match_id";
        Ok(self.column::<String>(sql!(query, user_id)).await?.iter().filter_map(|id| id.parse().ok()).collect())
    }

    /// Ids follow the order of creation to within a few transactions, so the earliest thousand hold the lowest.
    async fn first_match_since(&mut self, since: Timestamp) -> Result<Option<MatchId>> {
        let query = "SELECT min(id) FROM (SELECT id FROM matches WHERE created_at >= ? ORDER BY created_at LIMIT 1000) earliest";
        self.value(sql!(query, since)).await
    }
}

impl Transaction {
    /// Stores and queues matches, and gives their ids in the same order.
    pub async fn insert_matches(&mut self, new: &[NewMatch], now: Timestamp) -> Result<Vec<MatchId>> {
        let values = rows(new.iter().map(|new| {
            let NewMatch { bots, versions, users, .. } = new;
            values![
                new.uuid,
                new.game,
                Status::Queued,
                new.rated,
                new.tournament_id,
                new.contest_id,
                new.meeting_id,
                new.swapped,
                bots[0],
                bots[1],
                versions[0],
                versions[1],
                users[0],
                users[1],
                now,
                new.seed,
                Json(&new.header)
            ]
        }));
        let insert = "INSERT INTO matches (uuid, game, status, rated, tournament_id, contest_id, meeting_id, swapped,
                      bot_a, bot_b, version_a, version_b, user_a, user_b, created_at, seed, header) VALUES ? RETURNING uuid, id";
        // The rows may come back in any order.
        let inserted: HashMap<String, MatchId> = self.all(sql!(insert, values)).await?.into_iter().collect();
        let ids: Vec<_> = new.iter().map(|new| inserted[&new.uuid.to_string()]).collect();
        let values = rows(new.iter().zip(&ids).map(|(new, id)| {
            let wake_at = new.admitted.then_some(now);
            values![
                id,
                new.creator_id,
                new.bots[0],
                new.bots[1],
                new.budgets[0],
                new.budgets[1],
                new.admitted,
                wake_at,
                PackedTurns::default()
            ]
        }));
        self.run(sql!("INSERT INTO queue (match_id, creator_id, bot_a, bot_b, purse_a, purse_b, admitted, wake_at, packed) VALUES ?", values)).await?;
        self.note_needed_runtimes(
            new.iter().zip(&ids).filter(|(new, _)| new.has_uploaded_bots).map(|(_, id)| *id).collect(),
        )
        .await?;
        new.iter().for_each(|new| self.announce(if new.admitted { Change::Work } else { Change::Room }));
        Ok(ids)
    }

    /// A match without an outcome is cancelled.
    pub async fn end_matches(&mut self, ended: Vec<(MatchId, Option<&Outcome>, &PackedTurns)>) -> Result<()> {
        let status = |outcome: &Option<&Outcome>| if outcome.is_some() { Status::Finished } else { Status::Cancelled };
        let values = rows(ended.iter().map(|(id, outcome, _)| values![id, status(outcome), outcome.map(Json)]));
        let update = "WITH v (id, status, result) AS (VALUES ?) UPDATE matches SET status = v.status, result = v.result FROM v WHERE matches.id = v.id";
        self.run(sql!(update, values)).await?;
        self.run(sql!(
            "INSERT INTO turns (match_id, packed) VALUES ?",
            rows(ended.iter().map(|(id, _, packed)| values![id, packed]))
        ))
        .await?;
        ended.iter().for_each(|(id, ..)| self.announce(Change::Match(*id)));
        Ok(())
    }
}

fn conditions(filter: &MatchFilter) -> Sql {
    let status = filter.status.map(|status| match status {
        Status::Queued | Status::Running => sql!("AND m.status = ? AND m.id IN (SELECT match_id FROM queue)", status),
        Status::Finished => sql!("AND m.status = 'finished'"),
        Status::Cancelled => sql!("AND m.status = 'cancelled'"),
    });
    // Beside a narrower filter, `|| ''` keeps the planner off the index by game.
    let narrower = filter.tournament_id.is_some()
        || filter.contest_id.is_some()
        || !filter.bots.is_empty()
        || filter.user_id.is_some()
        || filter.status.is_some_and(|status| status != Status::Finished);
    let game = Some(of_any_version(if narrower { "m.game || ''" } else { "m.game" }, filter.game));
    let tournament = filter.tournament_id.map(|id| sql!("AND m.tournament_id = ?", id));
    // A bot's own index is the narrower.
    let contest_column = if filter.bots.is_empty() { "m.contest_id" } else { "m.contest_id + 0" };
    let contest = filter.contest_id.map(|id| sql!(format!("AND {contest_column} = ?"), id));
    let since = filter.since.map(|since| sql!("AND m.created_at + 0 >= ?", since));
    let user = filter.bots.first().and(filter.user_id).map(|user| sql!("AND ? IN (m.user_a, m.user_b)", user));
    [status, game, tournament, contest, user, since].into_iter().flatten().fold(sql!(""), Sql::and)
}
