//! Live turns. One task per match reads what was stored, and any number of viewers read from it at
//! their own pace, so that none of them can slow the match or each other.

use std::sync::Arc;
use std::time::Duration;

use futures_util::Stream;
use tokio::sync::watch;

use super::View;
use super::withholding::view_of;
use crate::protocol::Replay;
use crate::service::lookup::find_match;
use crate::service::state::{Feed, FeedKey};
use crate::service::{App, Error, Result, Viewer};
use crate::store::Change;

const LOOK_AGAIN: Duration = Duration::from_secs(2);

pub enum FeedItem {
    Turn(usize, Arc<str>),
    /// The record, without its turns.
    End(Arc<str>),
}

fn json(value: &impl serde::Serialize) -> Arc<str> {
    serde_json::json!(value).to_string().into()
}

impl App {
    /// The match's turns from number `first`, and then its end.
    pub async fn follow_match(
        self: &Arc<Self>,
        viewer: Viewer<'_>,
        id: &str,
        first: usize,
    ) -> Result<impl Stream<Item = FeedItem> + use<>> {
        let stored = find_match(&mut self.store.read().await?, viewer, id).await?;
        let player = viewer.map(|viewer| viewer.id).filter(|&id| [stored.user_a, stored.user_b].contains(&Some(id)));
        let key = (stored.id, player);
        let start = || {
            let sender = watch::Sender::default();
            tokio::spawn(self.clone().feed(key, sender.clone()));
            sender
        };
        let receiver = self.feeds.lock().entry(key).or_insert_with(start).subscribe();
        Ok(futures_util::stream::unfold(Some((receiver, first)), async |state| {
            let (mut receiver, next): (watch::Receiver<Feed>, usize) = state?;
            let feed = receiver.wait_for(|feed| feed.frames.len() > next || feed.end.is_some()).await.ok()?;
            let (frame, end) = (feed.frames.get(next).cloned(), feed.end.clone());
            drop(feed);
            match frame {
                Some(frame) => Some((FeedItem::Turn(next, frame), Some((receiver, next + 1)))),
                None => Some((FeedItem::End(end?), None)),
            }
        }))
    }

    async fn feed(self: Arc<Self>, key: FeedKey, sender: watch::Sender<Feed>) {
        let (mut changed, mut replay) = (self.events.watch(Change::Match(key.0)), None);
        loop {
            let read = self.read_feed(key, &mut replay, &sender).await;
            {
                // Under the lock, so that nobody joins a feed that is closing.
                let mut feeds = self.feeds.lock();
                let failed = read.is_err_and(|error| !matches!(error, Error::Database(_)));
                if failed || sender.is_closed() || sender.borrow().end.is_some() || self.stopping.is_cancelled() {
                    feeds.remove(&key);
                    return;
                }
            }
            self.stopping.run_until_cancelled(changed.wait(LOOK_AGAIN)).await;
        }
    }

    async fn read_feed(
        &self,
        (match_id, player): FeedKey,
        replay: &mut Option<Replay>,
        sender: &watch::Sender<Feed>,
    ) -> Result<()> {
        let mut db = self.store.snapshot().await?;
        let stored = db
            .matches_with_ids(vec![match_id])
            .await?
            .pop()
            .ok_or_else(|| Error::Internal("a match vanished".to_owned()))?;
        let end = stored.has_ended().then(|| json(&View::new(stored.clone(), None, player).record()));
        let view = view_of(&mut db, stored, player).await?;
        drop(db);
        let replay = match replay {
            Some(replay) => Some(replay),
            // A match that cannot even start is cancelled, and its viewers must hear of that.
            None => view.replay().ok().map(|start| replay.insert(start)),
        };
        let frames = replay.map(|replay| view.frames(replay)).transpose()?;
        let frames: Vec<_> = frames.iter().flatten().map(json).collect();
        sender.send_if_modified(|feed| {
            let modified = !frames.is_empty() || end.is_some();
            feed.frames.extend(frames);
            feed.end = end;
            modified
        });
        Ok(())
    }
}
