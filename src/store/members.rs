//! The members of contests, with what a roster says of them.

use sqlx::FromRow;

use super::sql::{Sql, rows, sql, values};
use super::{Conn, ContestId, MemberId, Result, Transaction, User, UserId, Window};
use crate::protocol::Timestamp;

#[derive(Clone, FromRow)]
pub struct Member {
    pub id: MemberId,
    pub user_id: UserId,
    pub user: String,
    pub display_name: Option<String>,
    /// Set if the member is on the roster.
    pub full_name: Option<String>,
    pub student_id: Option<String>,
    pub email: Option<String>,
    pub joined_at: Timestamp,
    /// Set until the account that the roster made has been claimed.
    pub link_expires_at: Option<Timestamp>,
}

impl Member {
    /// A member who is not stored yet, and not on the roster.
    pub fn of(user: &User, joined_at: Timestamp) -> Self {
        let (id, user_id, user, display_name) =
            (MemberId::default(), user.id, user.name.clone(), user.display_name.clone());
        Self {
            id,
            user_id,
            user,
            display_name,
            full_name: None,
            student_id: None,
            email: None,
            joined_at,
            link_expires_at: None,
        }
    }
}

/// Which members to list.
pub enum MemberChoice<'a> {
    All,
    WithoutEntry,
    /// Those whose entry has had a fault.
    Failing,
    /// Those who have offered a late entry that is not admitted.
    Offering,
    /// Those whose code is the same as another member's.
    Identical,
    WithCode(&'a str),
}

fn members(contest_id: ContestId, condition: Sql) -> Sql {
    let query = "SELECT m.*, u.name AS \"user\", u.display_name, l.expires_at AS link_expires_at FROM members m JOIN users u ON u.id = m.user_id
                 LEFT JOIN links l ON l.user_id = m.user_id AND l.contest_id = m.contest_id WHERE m.contest_id = ? AND";
    sql!(query, contest_id).and(condition)
}

impl Conn {
    pub async fn member(&mut self, contest_id: ContestId, user_id: UserId) -> Result<Option<Member>> {
        self.first(members(contest_id, sql!("m.user_id = ?", user_id))).await
    }

    pub async fn count_members(&mut self, contest_id: ContestId) -> Result<usize> {
        self.count(sql!("SELECT count(*) FROM members WHERE contest_id = ?", contest_id)).await
    }

    /// In the order in which they joined, which is the roster's.
    pub async fn members(&mut self, id: ContestId, choice: MemberChoice<'_>, window: Window) -> Result<Vec<Member>> {
        let entered = |condition: Sql| {
            sql!("m.user_id IN (SELECT user_id FROM contest_entries WHERE contest_id = ? AND", id)
                .and(condition)
                .and(sql!(")"))
        };
        let chosen = match choice {
            MemberChoice::All => sql!("1 = 1"),
            MemberChoice::WithoutEntry => {
                sql!(
                    "NOT EXISTS (SELECT 1 FROM contest_entries e WHERE e.contest_id = m.contest_id AND e.user_id = m.user_id)"
                )
            }
            MemberChoice::Failing => entered(sql!(
                "version_id IN (SELECT version_id FROM entry_faults WHERE contest_id = ? AND faulted > 0)",
                id
            )),
            MemberChoice::Offering => entered(sql!("timing = 'offered'")),
            MemberChoice::Identical => entered(sql!(
                "sha256 IN (SELECT sha256 FROM contest_entries WHERE contest_id = ? GROUP BY sha256 HAVING count(*) > 1)",
                id
            )),
            MemberChoice::WithCode(sha256) => entered(sql!("sha256 = ?", sha256)),
        };
        self.all(members(id, chosen.and(sql!("AND m.id > ? ORDER BY m.id LIMIT ?", window.above(), window.limit))))
            .await
    }
}

/// The contest must be locked for all of these.
impl Transaction {
    /// Adds members in this order, or changes what the roster says of those who are members already.
    pub async fn save_members(&mut self, contest_id: ContestId, saved: &[Member]) -> Result<()> {
        let values =
            rows(saved.iter().map(|m| values![contest_id, m.user_id, m.full_name, m.student_id, m.email, m.joined_at]));
        let upsert = "INSERT INTO members (contest_id, user_id, full_name, student_id, email, joined_at) VALUES ?
                      ON CONFLICT (contest_id, user_id) DO UPDATE
                      SET full_name = excluded.full_name, student_id = excluded.student_id, email = excluded.email";
        self.run(sql!(upsert, values)).await.map(drop)
    }

    /// Gives a row, with its place in the roster, to a user who is not a member.
    pub async fn move_member(&mut self, id: MemberId, user_id: UserId) -> Result<()> {
        self.run(sql!("UPDATE members SET user_id = ? WHERE id = ?", user_id, id)).await.map(drop)
    }

    pub async fn delete_member(&mut self, id: MemberId) -> Result<()> {
        self.run(sql!("DELETE FROM members WHERE id = ?", id)).await.map(drop)
    }
}
