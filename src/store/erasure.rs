//! Takes a deleted account's data out of every table that can hold some. `service/deletion` calls these in order.

use serde_json::Value;
use sqlx::FromRow;
use uuid::Uuid;

use super::columns::UuidText;
use super::sql::{Sql, list, rows, sql, values};
use super::{BotId, Conn, Json, MatchId, Result, RulingId, TournamentId, Transaction, UserId};
use crate::game::Seat;
use crate::protocol::Timestamp;

const MATCHES_AT_ONCE: usize = 1_000;

/// The free text of a tournament or a contest.
#[derive(Clone, PartialEq, FromRow)]
pub struct EventTexts {
    #[sqlx(try_from = "UuidText")]
    pub uuid: Uuid,
    pub owner_id: UserId,
    pub name: String,
    pub description: String,
    pub note: Option<String>,
}

const OWN_BOTS: &str = "(SELECT id FROM bots WHERE owner_id = ?)";

/// The tournaments that the user organised, ruled on or cancelled, or that their bots entered.
fn tournaments_of(id: UserId, cancellation_note: &str) -> Sql {
    let query = format!(
        "SELECT id FROM tournaments WHERE owner_id = ? OR note = ? UNION SELECT tournament_id FROM rulings WHERE user_id = ?
         UNION SELECT tournament_id FROM entries WHERE bot_id IN {OWN_BOTS}"
    );
    sql!(query, id, cancellation_note, id, id)
}

impl Conn {
    pub async fn users_to_erase(&mut self, now: Timestamp) -> Result<Vec<UserId>> {
        self.column(sql!("SELECT id FROM users WHERE erase_at <= ?", now)).await
    }

    /// With those that were removed.
    pub async fn all_bots_of(&mut self, id: UserId) -> Result<Vec<BotId>> {
        self.column(sql!("SELECT id FROM bots WHERE owner_id = ? ORDER BY id", id)).await
    }

    /// The full names, student ids and addresses that rosters give for the user.
    pub async fn roster_data_of(
        &mut self,
        id: UserId,
    ) -> Result<Vec<(Option<String>, Option<String>, Option<String>)>> {
        self.all(sql!("SELECT full_name, student_id, email FROM members WHERE user_id = ?", id)).await
    }

    pub async fn tournaments_involving(&mut self, id: UserId, cancellation_note: &str) -> Result<Vec<TournamentId>> {
        self.column(tournaments_of(id, cancellation_note)).await
    }

    /// Each with whether the user made the ruling, or it is about a bot of theirs.
    pub async fn reasons_of_rulings(
        &mut self,
        ids: &[TournamentId],
        user: UserId,
    ) -> Result<Vec<(RulingId, String, bool)>> {
        let query = format!(
            "SELECT r.id, r.reason, EXISTS (SELECT 1 WHERE r.user_id = ? OR r.bot_id IN {OWN_BOTS} OR m.bot_a IN {OWN_BOTS} OR m.bot_b IN {OWN_BOTS})
             FROM rulings r LEFT JOIN matches m ON m.uuid = r.match_uuid WHERE r.tournament_id IN ?"
        );
        self.all(sql!(query, user, user, user, user, list(ids))).await
    }
}

/// Unless one says otherwise, these need `Lock::Tallies`, and the user and their bots must be locked.
impl Transaction {
    /// Nobody can log in to the account any more. From `erase_at` on, `users_to_erase` lists it.
    pub async fn close_account(&mut self, id: UserId, erase_at: Timestamp) -> Result<()> {
        let update = "UPDATE users SET deleted = 1, banned = 1, admin = 0, organiser = 0, password = NULL, issuer = NULL, subject = NULL,
                      erase_at = ? WHERE id = ?";
        self.run(sql!(update, erase_at, id)).await?;
        for table in ["tokens", "links", "webhooks"] {
            self.run(sql!(format!("DELETE FROM {table} WHERE user_id = ?"), id)).await?;
        }
        Ok(())
    }

    /// Gives the bot's placeholder to some of its matches after `after`, and gives the last if there may be more.
    /// The bot need not be locked.
    pub async fn rename_bot_in_matches(&mut self, id: BotId, seat: Seat, after: MatchId) -> Result<Option<MatchId>> {
        let has_seat = sql!(["bot_a = ?", "bot_b = ?"][seat.index()], id);
        self.rename_in_matches(has_seat, seat, &id.placeholder(), after).await
    }

    /// The same for the matches that the user played in person.
    pub async fn rename_user_in_matches(&mut self, id: UserId, seat: Seat, after: MatchId) -> Result<Option<MatchId>> {
        let has_seat = sql!(["user_a = ?", "user_b = ?"][seat.index()], id);
        self.rename_in_matches(has_seat, seat, &id.placeholder(), after).await
    }

    async fn rename_in_matches(
        &mut self,
        has_seat: Sql,
        seat: Seat,
        name: &str,
        after: MatchId,
    ) -> Result<Option<MatchId>> {
        let query = sql!("SELECT id, header FROM matches WHERE").and(has_seat);
        let found: Vec<(MatchId, String)> =
            self.all(query.and(sql!("AND id > ? ORDER BY id LIMIT ?", after, MATCHES_AT_ONCE))).await?;
        let with_name = |header: &str| {
            let mut header: Value = serde_json::from_str(header).ok()?;
            *header.get_mut("players")?.get_mut(seat.index())? = name.into();
            Some(header.to_string())
        };
        // A damaged header may hold the name anywhere, so none of it is kept.
        let renamed = found.iter().map(|(id, header)| (id, header, with_name(header).unwrap_or_default()));
        let changed = rows(renamed.filter(|(_, old, new)| *old != new).map(|(id, _, new)| values![id, new]));
        let update =
            "WITH v (id, header) AS (VALUES ?) UPDATE matches SET header = v.header FROM v WHERE matches.id = v.id";
        self.run(sql!(update, changed)).await?;
        Ok(found.last().filter(|_| found.len() == MATCHES_AT_ONCE).map(|(id, _)| *id))
    }

    /// Nothing records who named a bare URL in a match, so this forgets all that are not in play. Naming one again
    /// brings it back. It needs no user or bot to be locked.
    pub async fn forget_idle_bare_urls(&mut self) -> Result<()> {
        let lock = "SELECT id FROM bots WHERE kind = 'bare_url' AND version_id IN (SELECT id FROM versions WHERE url IS NOT NULL)
                    ORDER BY id {for update}";
        let locked: Vec<BotId> = self.column(sql!(lock)).await?;
        let update = "UPDATE versions SET url = NULL WHERE bot_id IN ?
                      AND NOT EXISTS (SELECT 1 FROM queue WHERE versions.bot_id IN (queue.bot_a, queue.bot_b))";
        self.run(sql!(update, list(locked))).await.map(drop)
    }

    /// Locks the contests that the user organised, cancelled or was a member of, and gives their texts.
    pub async fn lock_contests_involving(&mut self, id: UserId, cancellation_note: &str) -> Result<Vec<EventTexts>> {
        let query = "SELECT uuid, owner_id, name, description, note FROM contests WHERE owner_id = ? OR note = ?
                     OR id IN (SELECT contest_id FROM members WHERE user_id = ?) ORDER BY id {for update}";
        self.all(sql!(query, id, cancellation_note, id)).await
    }

    pub async fn lock_texts_of_tournaments(&mut self, ids: &[TournamentId]) -> Result<Vec<EventTexts>> {
        let query =
            "SELECT uuid, owner_id, name, description, note FROM tournaments WHERE id IN ? ORDER BY id {for update}";
        self.all(sql!(query, list(ids))).await
    }

    /// `table` is `contests` or `tournaments`, and the row must be locked.
    pub async fn rewrite_texts(&mut self, table: &'static str, texts: &EventTexts) -> Result<()> {
        let update = format!("UPDATE {table} SET name = ?, description = ?, note = ? WHERE uuid = ?");
        self.run(sql!(update, &texts.name, &texts.description, &texts.note, texts.uuid)).await.map(drop)
    }

    pub async fn rewrite_reason(&mut self, id: RulingId, reason: &str) -> Result<()> {
        self.run(sql!("UPDATE rulings SET reason = ? WHERE id = ?", reason, id)).await.map(drop)
    }

    /// Release 0.1.0 stored the entrants' names in a final table. They are now read from its entries. The tournaments
    /// must be locked.
    pub async fn drop_names_from_tables(&mut self, ids: &[TournamentId]) -> Result<()> {
        for &id in ids {
            let Some(stored) = self.final_table::<Vec<Value>>(id).await? else { continue };
            let mut table = stored.clone();
            for row in table.iter_mut().filter_map(Value::as_object_mut) {
                row.extend([("bot".to_owned(), Value::from("")), ("owner".to_owned(), Value::Null)]);
            }
            if table != stored {
                self.run(sql!("UPDATE tournaments SET final_table = ? WHERE id = ?", Json(table), id)).await?;
            }
        }
        // This outdates the standings that servers have cached.
        let update = "UPDATE tournament_counts SET changes = changes + 1 WHERE tournament_id IN
                      (SELECT tournament_id FROM tournament_counts WHERE tournament_id IN ? ORDER BY tournament_id {for update})";
        self.run(sql!(update, list(ids))).await.map(drop)
    }

    /// The last step, which also frees the user's name. The contests that involve them must be locked.
    pub async fn erase_user(&mut self, id: UserId, bot_ids: &[BotId]) -> Result<()> {
        let of_own_bots = |change: &str| format!("{change} bot_id IN {OWN_BOTS}");
        let statements = [
            // An entry that played a final keeps its place there, so that the places below it stay as they are.
            "DELETE FROM contest_entries WHERE user_id = ? AND contest_id IN (SELECT id FROM contests WHERE final_id IS NULL)".to_owned(),
            "UPDATE contest_entries SET sha256 = NULL WHERE user_id = ?".to_owned(),
            "DELETE FROM members WHERE user_id = ? AND NOT EXISTS
             (SELECT 1 FROM contest_entries e WHERE e.contest_id = members.contest_id AND e.user_id = members.user_id)".to_owned(),
            "UPDATE members SET full_name = NULL, student_id = NULL, email = NULL WHERE user_id = ?".to_owned(),
            "DELETE FROM links WHERE user_id = ?".to_owned(),
            "DELETE FROM invitations WHERE user_id = ?".to_owned(),
            "DELETE FROM offers WHERE user_id = ?".to_owned(),
            "DELETE FROM duty_levels WHERE user_id = ?".to_owned(),
            format!("DELETE FROM version_files WHERE version_id IN ({})", of_own_bots("SELECT id FROM versions WHERE")),
            of_own_bots("DELETE FROM files WHERE"),
            of_own_bots("DELETE FROM remarks WHERE"),
            of_own_bots("DELETE FROM final_faults WHERE"),
            of_own_bots("UPDATE versions SET language = NULL, sha256 = NULL WHERE"),
            "DELETE FROM deliveries WHERE user_id = ?".to_owned(),
            "UPDATE users SET display_name = NULL, email = NULL, verified_email = NULL, erase_at = NULL WHERE id = ?".to_owned(),
        ];
        for statement in statements {
            self.run(sql!(statement, id)).await?;
        }
        let names = rows(bot_ids.iter().map(|id| values![id, id.placeholder()]));
        let rename =
            "WITH v (id, name) AS (VALUES ?) UPDATE bots SET name = v.name, pause = NULL FROM v WHERE bots.id = v.id";
        self.run(sql!(rename, names)).await?;
        self.rename_user(id, &id.placeholder()).await.map(drop)
    }
}
