//! Everything that is stored about one user, as one JSON document. It can be large, so it is sent as it is read.

use std::sync::Arc;

use futures_util::Stream;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::accounts::Account;
use super::bots::CodeView;
use super::matches::View;
use super::stored_match::turns_to_show;
use super::{App, Error, Paging, Result, now};
use crate::store::{Bot, BotId, MatchFilter, User, Window};

const MATCHES_PER_PART: i64 = 200;
const ALL: Window = Window { after: None, limit: i64::MAX };

/// Writes the document a piece at a time, and places the commas.
struct Writer {
    pieces: mpsc::Sender<Result<String>>,
    needs_comma: bool,
}

impl Writer {
    async fn write(&mut self, text: String) -> Result<()> {
        self.pieces.send(Ok(text)).await.map_err(|_| Error::Internal("the download was broken off".to_owned()))
    }

    /// `start` is a bracket or a brace, with its key if it has one.
    async fn open(&mut self, start: &str) -> Result<()> {
        let comma = if std::mem::take(&mut self.needs_comma) { "," } else { "" };
        self.write(format!("{comma}\n{start}")).await
    }

    async fn close(&mut self, end: &str) -> Result<()> {
        self.needs_comma = true;
        self.write(end.to_owned()).await
    }

    async fn item(&mut self, text: String) -> Result<()> {
        self.open(&text).await?;
        self.needs_comma = true;
        Ok(())
    }

    async fn field(&mut self, key: &str, value: impl Serialize) -> Result<()> {
        self.item(format!("\"{key}\": {}", json!(value))).await
    }
}

impl App {
    /// It leaves out secrets that would let somebody act as the user: hashes, tokens and signing keys.
    pub fn export_account(self: &Arc<Self>, user: User, token: String) -> impl Stream<Item = Result<String>> + use<> {
        let (app, (pieces, mut received)) = (self.clone(), mpsc::channel(2));
        tokio::spawn(async move {
            let mut writer = Writer { pieces, needs_comma: false };
            if let Err(error) = app.write_account(&mut writer, &user, &token).await {
                // This breaks the download off, so that nobody takes a part for the whole.
                let _ = writer.pieces.send(Err(error)).await;
            }
        });
        futures_util::stream::poll_fn(move |context| received.poll_recv(context))
    }

    async fn write_account(&self, writer: &mut Writer, user: &User, token: &str) -> Result<()> {
        writer.write("{".to_owned()).await?;
        writer.field("exported_at", now()).await?;
        writer.field("account", Account::from(user.clone())).await?;
        let sign_in = json!({"issuer": user.issuer, "subject": user.subject, "verified_email": user.verified_email});
        writer.field("sign_in", user.subject.as_ref().map(|_| sign_in)).await?;
        writer.field("tokens", self.tokens(user, token, &Paging::first(500)).await?.items).await?;
        writer.field("webhooks", self.exported_webhooks(user).await?).await?;
        writer.field("contests", self.exported_contests(user).await?).await?;
        let tournaments = self.store.read().await?.tournaments_organised_by(user.id).await?.into_iter().map(|each| {
            json!({"id": each.uuid, "name": each.name, "description": each.description, "game": each.game, "created_at": each.created_at})
        });
        writer.field("tournaments", tournaments.collect::<Vec<_>>()).await?;
        writer.open("\"bots\": [").await?;
        let bot_ids = self.store.read().await?.all_bots_of(user.id).await?;
        for id in bot_ids {
            let bot = self.store.read().await?.bot(id).await?;
            self.write_bot(writer, user, bot).await?;
        }
        writer.close("]").await?;
        self.write_matches(writer, user, MatchFilter { user_id: Some(user.id), ..MatchFilter::default() }).await?;
        writer.close("\n}\n").await
    }

    async fn exported_webhooks(&self, user: &User) -> Result<Vec<Value>> {
        let mut exported = Vec::new();
        for webhook in self.webhooks(user, &Paging::first(500)).await?.items {
            let (id, mut deliveries, mut cursor) = (webhook.id.to_string(), Vec::new(), Some(String::new()));
            while cursor.is_some() {
                let page = self.deliveries(user, &id, &Paging { cursor, ..Paging::first(500) }).await?;
                deliveries.extend(page.items);
                cursor = page.next;
            }
            let mut webhook = json!(webhook);
            webhook["deliveries"] = json!(deliveries);
            exported.push(webhook);
        }
        Ok(exported)
    }

    /// Those that the user organises or is a member of. It has nothing of the other members.
    async fn exported_contests(&self, user: &User) -> Result<Vec<Value>> {
        let contests = self.store.read().await?.visible_contests(None, None, Some(user.id), Some(user), ALL).await?;
        let mut exported = Vec::new();
        for contest in contests {
            let member = match self.member(user, &contest.uuid.to_string(), "me", "").await {
                Err(Error::NotFound(_)) => None,
                member => Some(member?),
            };
            let description = Some(contest.description).filter(|_| contest.owner_id == user.id);
            exported.push(json!({"id": contest.uuid, "name": contest.name, "organiser": contest.owner, "description": description, "member": member}));
        }
        Ok(exported)
    }

    async fn write_bot(&self, writer: &mut Writer, user: &User, bot: Bot) -> Result<()> {
        let name = if bot.deleted { bot.id.placeholder() } else { bot.name };
        writer.open("{").await?;
        for (key, value) in json!(self.bot(Some(user), &name, None).await?).as_object().into_iter().flatten() {
            // The list of matches takes the place of their count.
            if key != "matches" {
                writer.field(key, value).await?;
            }
        }
        writer.open("\"versions\": [").await?;
        let versions = self.store.read().await?.versions_of(bot.id, ALL).await?;
        for version in versions.into_iter().rev() {
            let code = self.stored_code(user, version.id).await?.as_ref().map(CodeView::from);
            let version = json!({"version": version.number, "created_at": version.created_at, "url": version.source.url(), "rating": version.rating, "code": code});
            writer.item(version.to_string()).await?;
        }
        writer.close("]").await?;
        self.write_notes(writer, bot.id).await?;
        self.write_matches(writer, user, MatchFilter { bots: vec![(bot.id, None)], ..MatchFilter::default() }).await?;
        writer.close("}").await
    }

    async fn write_notes(&self, writer: &mut Writer, id: BotId) -> Result<()> {
        writer.open("\"notes\": [").await?;
        let matches = self.store.read().await?.matches_with_notes(id).await?;
        for (match_id, uuid) in matches {
            let notes = self.store.read().await?.call_notes(id, match_id).await?;
            for each in notes {
                let note = json!({"match": uuid, "turn": each.turn, "note": each.note, "log": each.log, "fault": each.fault.as_deref()});
                writer.item(note.to_string()).await?;
            }
        }
        writer.close("]").await
    }

    /// The ended matches, oldest first. A bot's are without their turns, which `/export` has.
    async fn write_matches(&self, writer: &mut Writer, user: &User, filter: MatchFilter) -> Result<()> {
        writer.open("\"matches\": [").await?;
        let (filter, mut after) = (MatchFilter { oldest_first: true, ..filter }, None);
        loop {
            let mut db = self.store.read().await?;
            let matches = db.matches(&filter, Some(user), Window { after, limit: MATCHES_PER_PART }).await?;
            let Some(last) = matches.last() else { break };
            after = Some(last.id.0);
            let packed = db
                .turns_of(matches.iter().filter(|_| filter.bots.is_empty()).map(|stored| stored.id).collect())
                .await?;
            drop(db);
            for stored in matches.into_iter().filter(|stored| stored.has_ended()) {
                let turns = turns_to_show(&stored, packed.get(&stored.id));
                writer.item(json!(View::new(stored, turns, Some(user.id)).record()).to_string()).await?;
            }
        }
        writer.close("]").await
    }
}
