//! The first transaction closes the account, and the last frees its name. Each step between them can be repeated, so a
//! deletion that was interrupted is simply begun again.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::redact::Redactor;
use crate::game::Seat;
use crate::service::bots::{Retirement, retire};
use crate::service::lookup::lock_other_account;
use crate::service::{App, Asker, Error, Result, names, now, require_admin};
use crate::store::{Bot, BotId, Delivery, EventTexts, Lock, MatchId, Transaction, User, UserId};

/// How long a request works on a deletion before it leaves the rest to the job.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// A shorter student id, such as 7, would match other numbers in a text.
const SHORTEST_REDACTED_ID: usize = 4;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeletionForm {
    /// Needed unless you have just signed in through the provider.
    pub password: Option<String>,
}

pub enum Deletion {
    Done,
    /// The account is closed, and its many matches are still getting their placeholders.
    UnderWay,
}

#[derive(Clone, Copy)]
enum Player {
    Bot(BotId),
    Person(UserId),
}

/// What replaces a person's names in free text.
struct Redactors {
    /// For what they wrote, and for what is about them.
    every_name: Redactor,
    /// For what is about somebody else. It leaves out the names that could be ordinary words, such as `will`, and those
    /// that the person can set to any text.
    unmistakable: Redactor,
}

impl Redactors {
    async fn of(tx: &mut Transaction, user: &User, bots: &[Bot]) -> Result<Self> {
        let own = |name: Option<String>| Some((name?, user.id.placeholder()));
        let mut from_others = vec![own(user.verified_email.clone())];
        for (full_name, student_id, email) in tx.roster_data_of(user.id).await? {
            from_others.extend([full_name, student_id.filter(|id| id.len() >= SHORTEST_REDACTED_ID), email].map(own));
        }
        let public =
            bots.iter().map(|bot| (bot.name.clone(), bot.id.placeholder())).chain(own(Some(user.name.clone())));
        let (words, mut unmistakable): (Vec<_>, Vec<_>) =
            public.partition(|(name, _)| name.chars().all(char::is_alphabetic));
        unmistakable.extend(from_others.into_iter().flatten());
        let free_text = [own(user.display_name.clone()), own(user.email.clone())].into_iter().flatten();
        let every_name = Redactor::new(unmistakable.iter().cloned().chain(words).chain(free_text).collect());
        Ok(Self { every_name, unmistakable: Redactor::new(unmistakable) })
    }
}

/// Somebody else's title and rules are left as they wrote them. Otherwise anyone could change a word of those, by
/// entering a bot with that name.
fn redacted_texts(texts: &EventTexts, user: &User, redactors: &Redactors) -> EventTexts {
    let if_own =
        |text: &String| if texts.owner_id == user.id { redactors.every_name.redact(text) } else { text.clone() };
    let note = texts.note.as_deref().map(|note| match note == names::cancelled_by(&user.name) {
        true => names::cancelled_by(&user.id.placeholder()),
        false => redactors.unmistakable.redact(note),
    });
    EventTexts { name: if_own(&texts.name), description: if_own(&texts.description), note, ..texts.clone() }
}

/// Another user's delivery, whose standings may list one of the bots.
fn redacted_delivery(mut delivery: Delivery, user: &User, bots: &[Bot], redactor: &Redactor) -> Delivery {
    let rows = delivery.data.0.get_mut("standings").and_then(Value::as_array_mut).into_iter().flatten();
    for row in rows.filter(|row| row["owner"] == user.name) {
        let bot = bots.iter().find(|bot| row["bot"] == bot.name);
        (row["bot"], row["owner"]) = (bot.map(|bot| bot.id.placeholder()).into(), user.id.placeholder().into());
    }
    Delivery { error: delivery.error.as_deref().map(|error| redactor.redact(error)), ..delivery }
}

impl App {
    pub async fn delete_own_account(&self, asker: Asker<'_>, form: DeletionForm) -> Result<Deletion> {
        self.confirm(asker, "password", form.password).await?;
        self.delete_account(asker.user, &asker.user.name).await
    }

    pub async fn delete_user(&self, admin: &User, name: &str) -> Result<Deletion> {
        require_admin(admin)?;
        if admin.name.eq_ignore_ascii_case(name.trim()) && !admin.is_operator() {
            return Err(Error::Conflict("delete your own account on your account page, or with DELETE /me".to_owned()));
        }
        self.delete_account(admin, name).await
    }

    async fn delete_account(&self, by: &User, name: &str) -> Result<Deletion> {
        let mut tx = self.store.write_for(by.id).await?;
        tx.take_lock(Lock::Tallies).await?;
        let id = lock_other_account(&mut tx, name).await?.id;
        let bot_ids = tx.all_bots_of(id).await?;
        let bots = tx.lock_bots(bot_ids).await?;
        tx.close_account(id, now().plus_ms(LONGEST_WAIT.as_millis() as i64)).await?;
        retire(&mut tx, &bots, Retirement::Banned).await?;
        for bot in bots.iter().filter(|bot| !bot.deleted) {
            tx.delete_bot(bot.id).await?;
        }
        tx.outdate_ratings(bots.iter().map(|bot| bot.game)).await?;
        tx.commit().await?;
        tracing::info!(user = id.placeholder(), by_its_owner = by.id == id, "an account was deleted");
        match tokio::time::timeout(LONGEST_WAIT, self.erase(id)).await {
            Ok(erased) => erased.map(|()| Deletion::Done),
            Err(_) => Ok(Deletion::UnderWay),
        }
    }

    /// Finishes the deletions that took too long for their requests, or that a restart interrupted.
    pub async fn finish_deletions(&self) -> Result<()> {
        let (ids, mut outcome) = (self.store.read().await?.users_to_erase(now()).await?, Ok(()));
        for id in ids {
            outcome = outcome.and(self.erase(id).await);
        }
        outcome
    }

    async fn erase(&self, id: UserId) -> Result<()> {
        let Some(user) = self.store.read().await?.user(id).await? else { return Ok(()) };
        // This waits for any match that was being started while the account was closed.
        self.store.write_under(Lock::Starting).await?.commit().await?;
        self.end_what_was_started_by(&user, "its organiser's account was deleted").await?;
        let bot_ids = self.store.read().await?.all_bots_of(id).await?;
        for player in bot_ids.iter().copied().map(Player::Bot).chain([Player::Person(id)]).collect::<Vec<_>>() {
            for seat in Seat::BOTH {
                self.rename_in_matches(player, seat).await?;
            }
        }
        let mut tx = self.store.write_under(Lock::Tallies).await?;
        tx.forget_idle_bare_urls().await?;
        tx.commit().await?;
        self.erase_the_rest(id, bot_ids).await?;
        Ok(self.store.overwrite_deleted_data().await?)
    }

    async fn rename_in_matches(&self, player: Player, seat: Seat) -> Result<()> {
        let mut next = Some(MatchId::default());
        while let Some(after) = next {
            let mut tx = self.store.write_under(Lock::Tallies).await?;
            let started = Instant::now();
            next = match player {
                Player::Bot(id) => tx.rename_bot_in_matches(id, seat, after).await?,
                Player::Person(id) => tx.rename_user_in_matches(id, seat, after).await?,
            };
            tx.commit().await?;
            if next.is_some() {
                // This leaves the database to running matches for half of the time.
                tokio::time::sleep(started.elapsed()).await;
            }
        }
        Ok(())
    }

    /// It is one transaction, so that no event can end in between and copy a name.
    async fn erase_the_rest(&self, id: UserId, bot_ids: Vec<BotId>) -> Result<()> {
        let mut tx = self.store.write_under(Lock::Tallies).await?;
        let (user, bots) = (tx.lock_user(id).await?, tx.lock_bots(bot_ids.clone()).await?);
        let (redactors, note) = (Redactors::of(&mut tx, &user, &bots).await?, names::cancelled_by(&user.name));
        let contests = tx.lock_contests_involving(id, &note).await?;
        let tournament_ids = tx.tournaments_involving(id, &note).await?;
        let tournaments = tx.lock_texts_of_tournaments(&tournament_ids).await?;
        for (table, events) in [("contests", &contests), ("tournaments", &tournaments)] {
            for texts in events {
                let redacted = redacted_texts(texts, &user, &redactors);
                if redacted != *texts {
                    tx.rewrite_texts(table, &redacted).await?;
                }
            }
        }
        for (ruling_id, reason, concerns_them) in tx.reasons_of_rulings(&tournament_ids, id).await? {
            let redactor = if concerns_them { &redactors.every_name } else { &redactors.unmistakable };
            tx.rewrite_reason(ruling_id, &redactor.redact(&reason)).await?;
        }
        tx.drop_names_from_tables(&tournament_ids).await?;
        tx.erase_user(id, &bot_ids).await?;
        for delivery in
            tx.lock_deliveries_about(contests.iter().chain(&tournaments).map(|event| event.uuid).collect()).await?
        {
            tx.rewrite_delivery(&redacted_delivery(delivery, &user, &bots, &redactors.every_name)).await?;
        }
        Ok(tx.commit().await?)
    }
}
