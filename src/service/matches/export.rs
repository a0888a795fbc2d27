//! Ended matches as a stream of text, a page at a time.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use futures_util::Stream;
use serde::Deserialize;
use utoipa::ToSchema;

use super::{MatchQuery, View};
use crate::game::Seat;
use crate::protocol::{Record, pgn};
use crate::service::csv::csv_line;
use crate::service::stored_match::turns_to_show;
use crate::service::{App, Error, Result};
use crate::store::{MatchFilter, TournamentId, User, Window};

const MATCHES_PER_PART: i64 = 200;
const CSV_HEADER: [&str; 17] = [
    "id",
    "created_at",
    "game",
    "rated",
    "player_0",
    "player_1",
    "winner",
    "points_0",
    "points_1",
    "reason",
    "turns",
    "faults_0",
    "faults_1",
    "tournament_name",
    "round",
    "fault_kinds_0",
    "fault_kinds_1",
];

#[derive(Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExportFormat {
    /// One full record a line, as `verify` and `analyze` read them.
    #[default]
    Jsonl,
    /// One array of full records.
    Json,
    /// A row for each match.
    Csv,
    /// Chess games only.
    Pgn,
}

/// `ruling` is the last cell, in an export that has that column.
fn csv_row(record: &Record, event: &str, round: Option<u32>, ruling: Option<String>) -> String {
    let faults = |seat| record.turns().iter().filter(move |turn| turn.seat == seat).filter_map(|turn| turn.fault);
    // A count is unknown, not 0, once the turns are no longer kept.
    let if_known = |count: usize| record.turns.as_ref().map(|_| count.to_string()).unwrap_or_default();
    let counts = Seat::BOTH.map(|seat| if_known(faults(seat).count()));
    let kinds = Seat::BOTH.map(|seat| BTreeSet::from_iter(faults(seat).map(|kind| kind.to_string())));
    let kinds = kinds.map(|kinds| Vec::from_iter(kinds).join(" "));
    let winner =
        record.result.as_ref().and_then(|result| result.winner).map(|seat| record.players[seat.index()].clone());
    let points =
        [0, 1].map(|seat| record.result.as_ref().map(|result| result.points[seat].to_string()).unwrap_or_default());
    let reason = record.result.as_ref().map_or(record.status.to_string(), |result| result.reason.to_string());
    let about =
        [record.id.to_string(), record.created_at.to_string(), record.game.to_string(), record.rated.to_string()];
    let result = [winner.unwrap_or_default()].into_iter().chain(points).chain([reason, if_known(record.turns().len())]);
    let occasion = [event.to_owned(), round.map(|round| round.to_string()).unwrap_or_default()];
    csv_line(
        about
            .into_iter()
            .chain(record.players.clone())
            .chain(result)
            .chain(counts)
            .chain(occasion)
            .chain(kinds)
            .chain(ruling),
    )
}

struct Export {
    app: Arc<App>,
    viewer: Option<User>,
    filter: MatchFilter,
    format: ExportFormat,
    /// The names of the tournament that was asked for, or of those of the contest.
    events: HashMap<TournamentId, String>,
    /// Whether any of those has rulings. Only then does a CSV file have a column for them.
    has_rulings: bool,
    /// Whether the query names no one game, so that PGN passes over games without one instead of refusing.
    spans_games: bool,
    /// Why PGN last passed over a match.
    passed_over: Option<String>,
    after: Option<i64>,
    written: u64,
}

impl Export {
    /// The next part, and whether it is the last.
    async fn part(&mut self) -> Result<(String, bool)> {
        let mut db = self.app.store.read().await?;
        let matches = db
            .matches(&self.filter, self.viewer.as_ref(), Window { after: self.after, limit: MATCHES_PER_PART })
            .await?;
        let packed =
            db.turns_of(matches.iter().filter(|stored| stored.has_ended()).map(|stored| stored.id).collect()).await?;
        let meetings = db.meetings_with_ids(matches.iter().filter_map(|stored| stored.meeting_id).collect()).await?;
        let set_aside =
            db.set_aside_among(matches.iter().filter(|_| self.has_rulings).map(|stored| stored.id).collect()).await?;
        drop(db);
        let mut text = match (self.after, self.format) {
            (None, ExportFormat::Csv) => csv_line(CSV_HEADER.into_iter().chain(self.has_rulings.then_some("ruling"))),
            (None, ExportFormat::Json) => "[".to_owned(),
            _ => String::new(),
        };
        let is_last = (matches.len() as i64) < MATCHES_PER_PART;
        for stored in matches {
            self.after = Some(stored.id.0);
            if !stored.has_ended() {
                continue;
            }
            let turns = turns_to_show(&stored, packed.get(&stored.id));
            let round =
                meetings.iter().find(|meeting| Some(meeting.id) == stored.meeting_id).map(|meeting| meeting.round);
            let ruling =
                self.has_rulings.then(|| set_aside.get(&stored.id).map(ToString::to_string).unwrap_or_default());
            let event = stored.tournament_id.and_then(|id| self.events.get(&id)).map_or("", String::as_str);
            let record = View::new(stored, turns, self.viewer.as_ref().map(|viewer| viewer.id)).record();
            let json = || serde_json::to_string(&record).map_err(|error| Error::Internal(error.to_string()));
            text += &match self.format {
                ExportFormat::Jsonl => json()? + "\n",
                ExportFormat::Json => format!("{}\n{}", if self.written == 0 { "" } else { "," }, json()?),
                ExportFormat::Csv => csv_row(&record, event, round, ruling),
                // A line that starts with % is one that PGN readers pass over.
                ExportFormat::Pgn if record.turns.is_none() && record.game.has_notation() => {
                    format!("% The turns of match {} are no longer kept.\n", record.id)
                }
                ExportFormat::Pgn => match pgn::write(&record, if event.is_empty() { "botyard" } else { event }) {
                    Err(cause) if self.spans_games && !record.game.has_notation() => {
                        self.passed_over = Some(cause);
                        String::new()
                    }
                    written => written.map_err(Error::in_field("format"))?,
                },
            };
            self.written += 1;
            tokio::task::consume_budget().await;
        }
        if is_last && self.format == ExportFormat::Json {
            text += "\n]\n";
        }
        Ok((text, is_last))
    }
}

impl App {
    /// The ended matches that `query` picks, oldest first.
    pub async fn export_matches(
        self: &Arc<Self>,
        viewer: Option<User>,
        query: &MatchQuery,
        format: ExportFormat,
    ) -> Result<impl Stream<Item = Result<String>> + use<>> {
        let mut db = self.store.read().await?;
        let filter = MatchFilter { oldest_first: true, ..query.filter(&mut db, viewer.as_ref()).await? };
        let tournaments = match (filter.tournament_id, filter.contest_id) {
            (Some(id), _) => vec![db.tournament(id).await?],
            (None, Some(id)) => db.tournaments_of_contest(id).await?,
            (None, None) => Vec::new(),
        };
        let has_rulings = tournaments.iter().any(|tournament| tournament.rulings > 0);
        let events = tournaments.into_iter().map(|tournament| (tournament.id, tournament.name)).collect();
        drop(db);
        let spans_games =
            query.game.is_none() && query.tournament.is_none() && query.contest.is_none() && filter.bots.len() != 1;
        let mut export = Export {
            app: self.clone(),
            viewer,
            filter,
            format,
            events,
            has_rulings,
            spans_games,
            passed_over: None,
            after: None,
            written: 0,
        };
        // The first part is made here, so that a refusal is an error and not a broken download.
        let first = export.part().await?;
        // An empty file would not say why it is empty.
        if let Some(cause) = export.passed_over.take().filter(|_| first == (String::new(), true) && query.bot.is_some())
        {
            return Err(Error::invalid("format", cause));
        }
        Ok(futures_util::stream::try_unfold((export, Some(first), false), async |(mut export, ready, done)| {
            let (text, is_last) = match ready {
                Some(part) => part,
                None if done => return Ok(None),
                None => export.part().await?,
            };
            Ok(Some((text, (export, None, is_last))))
        }))
    }
}
