//! Who may read a bot's code and calls: its owner, and the organiser of a contest as far as it was entered there.

use crate::service::lookup::{find_bot, find_contest, not_yours};
use crate::service::{Error, Result, names};
use crate::store::{Bot, Conn, ContestId, Match, User, VersionId};

/// A bot, and how much of it one user may read.
pub struct Sight {
    pub bot: Bot,
    /// The contest that a list of its calls is kept to.
    pub contest_id: Option<ContestId>,
    /// The version that is meant unless another is named.
    pub version_id: VersionId,
    /// `None` for the owner, who may read everything.
    entered: Option<Vec<(ContestId, VersionId)>>,
}

impl Sight {
    /// With a `contest`, the name is that of one of its entries, whose bot may have been removed since.
    pub async fn of(db: &mut Conn, user: &User, name: &str, contest: Option<&str>) -> Result<Self> {
        let (bot, contest_id, version_id) = match contest {
            None => find_bot(db, name, None).await.map(|bot| (bot.clone(), None, bot.version.id))?,
            Some(id) => {
                let contest = find_contest(db, Some(user), id).await?;
                let missing = || Error::NotFound(format!("{} is not entered in this contest", names::quoted(name)));
                let entry = db.entry_named(contest.id, name).await?.ok_or_else(missing)?;
                (db.bot(entry.bot_id).await?, Some(contest.id), entry.version_id)
            }
        };
        if bot.owner_id == Some(user.id) {
            return Ok(Self { bot, contest_id, version_id, entered: None });
        }
        let mut entered = db.versions_entered_with(user, bot.id).await?;
        entered.retain(|(id, _)| contest_id.is_none_or(|asked| asked == *id));
        let &(newest, _) = entered.first().ok_or_else(|| not_yours(&bot))?;
        Ok(Self { bot, contest_id: Some(newest), version_id, entered: Some(entered) })
    }

    pub fn is_owners(&self) -> bool {
        self.entered.is_none()
    }

    pub fn ensure_covers_version(&self, id: VersionId) -> Result<()> {
        self.ensure(|&(_, entered)| entered == id, "that version was not entered in a contest of yours")
    }

    pub fn ensure_covers_match(&self, stored: &Match) -> Result<()> {
        self.ensure(|&(id, _)| Some(id) == stored.contest_id, "that match is not of a contest of yours")
    }

    fn ensure(&self, covers: impl Fn(&(ContestId, VersionId)) -> bool, cause: &str) -> Result<()> {
        if self.entered.as_ref().is_none_or(|entered| entered.iter().any(covers)) {
            return Ok(());
        }
        Err(Error::Forbidden(format!("{} is not your bot, and {cause}", self.bot.name)))
    }
}
