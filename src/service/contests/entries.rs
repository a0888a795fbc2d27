//! Entering a bot in a contest, and taking it out again.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::EntryView;
use super::form::check_size;
use super::members::add_member;
use crate::pairing::Format;
use crate::service::limits::{NO_LIMITS, committed_on_entry};
use crate::service::lookup::version_id;
use crate::service::lookup::{find_contest, lock_bot, organises_contest, owned_by, write_as};
use crate::service::tournaments::{as_invalid, ensure_calls_for_a_match, why_too_late_to_join};
use crate::service::{App, Error, Result, names, now};
use crate::store::{
    Bot, BotKind, Conn, Contest, ContestEntry, ContestStatus, Joining, NewContestEntry, Submissions, Timing, User,
};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EntryForm {
    pub bot: String,
    /// By default the entry follows the bot's newest version until the deadline.
    pub version: Option<u32>,
    /// After the deadline: offers the bot, which plays only if the organiser admits it.
    pub late: Option<bool>,
}

fn ensure_fits(contest: &Contest, bot: &Bot) -> Result<()> {
    if bot.game.name() != contest.game.name() {
        return Err(Error::invalid("bot", format!("{} plays {}, not {}", bot.name, bot.game, contest.game)));
    }
    if contest.rules.submissions == Submissions::Uploaded && bot.kind != BotKind::Upload {
        return Err(Error::invalid(
            "bot",
            format!("this contest takes only uploaded code, and {} was not uploaded", bot.name),
        ));
    }
    ensure_calls_for_a_match(bot, 1.0, "bot")
}

/// Whether the organiser could still admit an entry that came after the deadline.
pub(super) async fn takes_late_entries(db: &mut Conn, contest: &Contest) -> Result<bool> {
    if contest.status == ContestStatus::Cancelled || contest.rules.final_rules.format == Format::Knockout {
        return Ok(false);
    }
    let Some(id) = contest.final_id else { return Ok(true) };
    let tournament = db.tournament(id).await?;
    Ok(why_too_late_to_join(db, &tournament).await?.is_none())
}

async fn timing(db: &mut Conn, contest: &Contest, earlier: Option<&ContestEntry>, may_be_late: bool) -> Result<Timing> {
    let refusal = match earlier {
        _ if contest.takes_entries(now()) => return Ok(Timing::OnTime),
        _ if contest.status == ContestStatus::Cancelled => "the contest is cancelled".to_owned(),
        Some(ContestEntry { bot, version, timing: Timing::OnTime | Timing::Admitted, .. }) => {
            format!("the deadline has passed, and version {version} of {bot} is pinned as your entry")
        }
        _ if !takes_late_entries(db, contest).await? => {
            "the deadline has passed, and the final has no place for a late entry".to_owned()
        }
        _ if may_be_late => return Ok(Timing::Offered),
        _ => "the deadline has passed. You can still offer the bot as late, for the organiser to admit".to_owned(),
    };
    Err(Error::Conflict(refusal))
}

impl App {
    /// It replaces the member's earlier entry.
    pub async fn enter_contest(&self, user: &User, id: &str, form: EntryForm) -> Result<EntryView> {
        let mut tx = write_as(&self.store, user).await?;
        let row = find_contest(&mut tx, Some(user), id).await?.id;
        let bot = owned_by(user, lock_bot(&mut tx, &form.bot).await.map_err(|error| as_invalid("bot", error))?)?;
        let contest = tx.lock_contest(row).await?;
        let earlier = tx.entries_of_members(contest.id, vec![user.id]).await?.pop();
        let is_member = tx.member(contest.id, user.id).await?.is_some();
        // After the deadline nobody can join, except by offering a late entry to a contest that was open to all.
        let joins_late = contest.rules.joining == Joining::Open && !contest.takes_entries(now());
        if !is_member && !joins_late {
            return Err(Error::Forbidden("only a member may enter a bot: join the contest first".to_owned()));
        }
        let timing = timing(&mut tx, &contest, earlier.as_ref(), form.late == Some(true)).await?;
        ensure_fits(&contest, &bot)?;
        let version_id = version_id(&mut tx, &bot, form.version).await.map_err(|error| as_invalid("version", error))?;
        if earlier.is_none() {
            check_size(contest.game, &contest.rules, tx.count_contest_entries(contest.id).await? + 1)
                .map_err(|cause| Error::Conflict(format!("the contest is full ({cause}): tell its organiser")))?;
        }
        // A table could not tell the two apart.
        if tx.entry_named(contest.id, &bot.name).await?.is_some_and(|other| other.user_id != user.id) {
            return Err(Error::Conflict(format!("bot: another entry is already named {}", bot.name)));
        }
        if !is_member {
            add_member(&mut tx, &contest, user).await?;
        }
        let (follows, committed) =
            (form.version.is_none() && timing == Timing::OnTime, committed_on_entry(&bot, NO_LIMITS));
        let new = NewContestEntry { contest_id: contest.id, user_id: user.id, version_id, follows, timing, committed };
        tx.save_contest_entry(&new, now()).await?;
        tx.commit().await?;
        let entry = self.member(user, id, "me", "").await?.entry;
        entry.ok_or_else(|| Error::Conflict("the entry was withdrawn as soon as it was made".to_owned()))
    }

    /// By its owner or the organiser, as long as it is not pinned.
    pub async fn withdraw_from_contest(&self, user: &User, id: &str, bot: &str) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        let row = find_contest(&mut tx, Some(user), id).await?.id;
        let contest = tx.lock_contest(row).await?;
        let missing = || Error::NotFound(format!("{} is not entered in this contest", names::quoted(bot)));
        let entry = tx.entry_named(contest.id, bot).await?.ok_or_else(missing)?;
        if entry.user_id != user.id && !organises_contest(user, &contest) {
            return Err(Error::Forbidden(format!("only the owner of {} or the organiser may withdraw it", entry.bot)));
        }
        if entry.timing != Timing::Offered && !contest.takes_entries(now()) {
            return Err(Error::Conflict(format!(
                "the deadline has passed, and {} is pinned: only a ruling on the final takes it out",
                entry.bot
            )));
        }
        tx.delete_contest_entry(contest.id, entry.user_id).await?;
        Ok(tx.commit().await?)
    }
}
