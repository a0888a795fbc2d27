//! Changing an open tournament's text and dates, and whom it invites.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::TournamentView;
use super::draft::{as_invalid, check_times};
use super::manage::require_open;
use crate::protocol::Timestamp;
use crate::service::lookup::{find_own_tournament, find_user};
use crate::service::patch::nullable;
use crate::service::{App, Error, Result, names};
use crate::store::{Conn, Tournament, User};

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TournamentPatch {
    pub name: Option<String>,
    /// Markdown, for its page.
    #[schema(max_length = 50000)]
    pub description: Option<String>,
    pub closes_at: Option<Timestamp>,
    /// `null` lifts it.
    #[serde(default, deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
    pub deadline: Option<Option<Timestamp>>,
    /// It can be turned on while no uninvited user has entered.
    pub invitation_only: Option<bool>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Invitation {
    pub user: String,
}

async fn ensure_only_invited_entered(db: &mut Conn, tournament: &Tournament) -> Result<()> {
    let (invited, entries) = (db.invited(tournament.id).await?, db.entries(tournament.id).await?);
    let is_welcome = |owner| owner == tournament.owner_id || invited.iter().any(|(id, _)| *id == owner);
    match entries.iter().find(|entry| !entry.owner_id.is_none_or(is_welcome)) {
        None => Ok(()),
        Some(entry) => Err(Error::Conflict(format!(
            "invitation_only: {} has entered without an invitation: invite its owner, or withdraw it",
            entry.bot
        ))),
    }
}

impl App {
    pub async fn update_tournament(&self, user: &User, id: &str, patch: TournamentPatch) -> Result<TournamentView> {
        let mut tx = self.store.write_for(user.id).await?;
        let row = find_own_tournament(&mut tx, user, id).await?.id;
        let mut tournament = tx.lock_tournament(row).await?;
        require_open(&tournament)?;
        if let Some(name) = patch.name {
            tournament.name = names::line("name", &name, 120)?;
        }
        if let Some(description) = patch.description {
            tournament.description = names::description(&description)?;
        }
        tournament.closes_at = patch.closes_at.or(tournament.closes_at);
        tournament.deadline = patch.deadline.unwrap_or(tournament.deadline);
        check_times(tournament.closes_at, tournament.deadline)?;
        if patch.invitation_only == Some(true) && !tournament.rules.invitation_only {
            ensure_only_invited_entered(&mut tx, &tournament).await?;
        }
        tournament.rules.0.invitation_only = patch.invitation_only.unwrap_or(tournament.rules.invitation_only);
        tx.update_tournament(&tournament).await?;
        tx.commit().await?;
        self.tournament(Some(user), id).await
    }

    pub async fn invite(&self, user: &User, id: &str, form: Invitation) -> Result<TournamentView> {
        let mut tx = self.store.write_for(user.id).await?;
        let tournament = find_own_tournament(&mut tx, user, id).await?;
        let guest = find_user(&mut tx, &form.user).await.map_err(|error| as_invalid("user", error))?;
        tx.invite(tournament.id, &[guest.id]).await?;
        tx.commit().await?;
        self.tournament(Some(user), id).await
    }

    /// A bot that the guest has entered stays, until it is withdrawn.
    pub async fn uninvite(&self, user: &User, id: &str, guest: &str) -> Result<()> {
        let mut tx = self.store.write_for(user.id).await?;
        let (tournament, guest) = (find_own_tournament(&mut tx, user, id).await?, find_user(&mut tx, guest).await?);
        if !tx.uninvite(tournament.id, guest.id).await? {
            return Err(Error::NotFound(format!("{} is not invited", guest.name)));
        }
        Ok(tx.commit().await?)
    }
}
