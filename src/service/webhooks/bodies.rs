//! An event as the body of a request, in each format.

use serde_json::{Value, json};

use super::events::{Event, Place};
use crate::protocol::Timestamp;
use crate::store::WebhookFormat;

const PLACES_IN_A_MESSAGE: usize = 3;
/// After an `@`, it keeps a chat from reading what follows as a name, and does not show.
const ZERO_WIDTH_SPACE: char = '\u{200B}';

/// `origin` is the site's address.
pub fn body(format: WebhookFormat, event: &Event, happened_at: Timestamp, origin: &str) -> Value {
    let url = format!("{origin}{}", event.path());
    match format {
        WebhookFormat::Plain => {
            let mut tagged = json!(event);
            tagged["data"]["url"] = url.into();
            json!({"type": tagged["type"], "timestamp": happened_at, "data": tagged["data"]})
        }
        WebhookFormat::Discord => {
            json!({"content": format!("{}\n{url}", message(event, for_discord)), "allowed_mentions": {"parse": []}})
        }
        WebhookFormat::Slack => {
            json!({"text": format!("{}\n{url}", message(event, for_slack)), "mrkdwn": false, "link_names": false})
        }
    }
}

/// Discord reads Markdown, and `<@id>` as a mention.
fn for_discord(text: &str) -> String {
    let escape = |letter| match letter {
        '@' => format!("@{ZERO_WIDTH_SPACE}"),
        '\\' | '*' | '_' | '~' | '`' | '|' | '<' | '>' | '[' | ']' | '#' => format!("\\{letter}"),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Slack reads `<!channel>`, `<@id>` and links between angle brackets.
fn for_slack(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('@', &format!("@{ZERO_WIDTH_SPACE}"))
}

/// Whatever a user wrote goes through `escape`.
fn message(event: &Event, escape: fn(&str) -> String) -> String {
    let podium = |standings: &[Place]| -> String {
        let line = |Place { rank, bot, owner, points, disqualified }: &Place| {
            let owner = owner.as_deref().map(|owner| format!(" by {}", escape(owner))).unwrap_or_default();
            if *disqualified {
                return format!("\n{rank}. {}{owner}, disqualified", escape(bot));
            }
            let points = (points * 100.0).round() / 100.0;
            format!("\n{rank}. {}{owner}, {points} {}", escape(bot), if points == 1.0 { "point" } else { "points" })
        };
        if standings.is_empty() {
            return " No match was played.".to_owned();
        }
        standings.iter().take(PLACES_IN_A_MESSAGE).map(line).collect()
    };
    match event {
        Event::TournamentFinished { name, standings, .. } => {
            format!("The tournament “{}” has finished.{}", escape(name), podium(standings))
        }
        Event::ContestClosed { name, entries: ..2, .. } => {
            format!("The contest “{}” has closed with fewer than two entries, so it has no final.", escape(name))
        }
        Event::ContestClosed { name, entries, .. } => {
            format!("The contest “{}” has closed with {entries} entries.", escape(name))
        }
        Event::ContestFinished { name, standings, .. } => {
            format!("The contest “{}” has finished.{}", escape(name), podium(standings))
        }
        Event::BotPaused { bot, reason, .. } => format!("The bot {} is paused: {}.", escape(bot), escape(reason)),
        Event::BotRanked { bot, game, version, place, rating, low, high, .. } => format!(
            "Version {version} of {} is number {place} in {}, with a rating of {rating:.0} ({low:.0} to {high:.0}).",
            escape(bot),
            escape(game)
        ),
        Event::Test { .. } => "This is a test. The webhook works.".to_owned(),
    }
}
