//! Bots as text.

use std::fmt::Display;

use serde::Deserialize;

use crate::cli::client::render::{interval, labelled_lines, one_line, or_dash, percent, rating, wins_draws_losses};
use crate::cli::output::{self, figure};
use crate::protocol::{Fault, Percentiles};
use crate::service::Figures;
use crate::service::bots::{BotView, Cause, NotPlaying, Private, Rotated, VersionView};
use crate::store::{BotKind, Limits};

/// What `bot show` and `bot update` print: the bot, and what they have added from other replies.
#[derive(Deserialize)]
pub struct BotDetails {
    #[serde(flatten)]
    bot: BotView,
    #[serde(default)]
    versions: Vec<VersionView>,
    last_fault: Option<Fault>,
    #[serde(flatten)]
    new_secret: Option<Rotated>,
}

fn short_status(bot: &BotView) -> &'static str {
    let is_over_quota = bot.not_playing.as_ref().is_some_and(|why| why.cause == Cause::OverQuota)
        || bot.private.as_ref().is_some_and(|private| private.over_quota_until.is_some());
    match &bot.not_playing {
        _ if bot.paused => "paused",
        _ if is_over_quota => "over its host's quota",
        _ if bot.connected == Some(false) => "not connected",
        Some(why) if why.ladder_only => "off the ladder",
        Some(why) if why.cause == Cause::OutOfCpu => "out of CPU time",
        Some(why) if why.cause == Cause::NoSandbox => "no worker runs it",
        Some(_) => "out of calls",
        None => "active",
    }
}

fn full_status(bot: &BotView) -> String {
    match (&bot.not_playing, bot.private.as_ref().and_then(|private| private.pause.as_ref())) {
        (Some(why), _) => describe_not_playing(why),
        // A server of release 0.1.0 does not send `not_playing`.
        (None, Some(pause)) => format!("paused: {}", pause.reason),
        (None, None) => short_status(bot).to_owned(),
    }
}

pub fn describe_not_playing(why: &NotPlaying) -> String {
    let state = match why.cause {
        Cause::Paused => "paused",
        Cause::Faults => "paused on the ladder",
        _ if why.ladder_only => "off the ladder",
        _ => "not playing",
    };
    let until = match why.until {
        Some(time) if why.cause == Cause::Faults => format!(" until it passes a probe, the next at {time}"),
        Some(time) => format!(" until {time}"),
        None => String::new(),
    };
    format!("{state}{until}: {}", one_line(&why.reason))
}

/// The kind as the API spells it.
fn kind_name(kind: BotKind) -> String {
    or_dash(serde_json::json!(kind).as_str())
}

pub fn table(bots: &[BotView]) -> String {
    let row = |bot: &BotView| {
        vec![
            one_line(&bot.name),
            bot.game.to_string(),
            or_dash(bot.owner.as_ref()),
            kind_name(bot.kind),
            bot.figures.version.to_string(),
            or_dash(bot.rank),
            rating(&bot.figures),
            bot.figures.matches.to_string(),
            percent(bot.figures.fault_rate),
            or_dash(bot.private.as_ref().map(|private| private.today.calls)),
            short_status(bot).to_owned(),
        ]
    };
    let header =
        ["Bot", "Game", "Owner", "Kind", "Version", "Rank", "Rating", "Matches", "Faults", "Calls today", "Status"];
    output::table(&header, bots.iter().map(row))
}

pub fn describe(BotDetails { bot, versions, last_fault, new_secret }: BotDetails) -> String {
    let (name, figures) = (one_line(&bot.name), &bot.figures);
    let standing = if figures.rating.is_none() {
        "none until it has played a rated match".to_owned()
    } else {
        let (interval, rank) = (interval(figures.low, figures.high), or_dash(bot.rank));
        format!("{} ({interval}), rank {rank}, W-D-L {}", rating(figures), wins_draws_losses(figures))
    };
    let mut lines = vec![
        ("Bot", format!("{name}, version {}", figures.version)),
        ("Game", bot.game.to_string()),
        ("Owner", or_dash(bot.owner.as_ref())),
        ("Status", full_status(&bot)),
        ("Rating", standing),
        ("Faults", fault_counts(figures)),
    ];
    if let Some(Fault { kind, detail, .. }) = last_fault {
        lines.push(("Last fault", format!("{kind}: {}; see `botyard bot calls {name} --faults`", one_line(detail))));
    }
    if let Percentiles { p50: Some(p50), p90: Some(p90), p99: Some(p99) } = figures.latency_ms {
        lines.push(("Latency", format!("median {p50:.1} ms, 90% {p90:.1}, 99% {p99:.1}, to two digits")));
    }
    lines.extend(
        bot.language
            .zip(bot.sha256)
            .map(|(language, sha256)| ("Code", format!("{language}, SHA-256 {}", one_line(sha256)))),
    );
    lines.extend(bot.private.iter().flat_map(lines_for_owner));
    let mut parts = vec![labelled_lines(lines)];
    if versions.len() > 1 {
        parts.push(versions_table(&versions));
    }
    if let Some(Rotated { secret, previous_until }) = new_secret {
        parts.push(format!(
            "Its new signing secret is shown only this once; the old one works until {previous_until}:\n  {secret}"
        ));
    }
    parts.join("\n\n")
}

fn fault_counts(figures: &Figures) -> String {
    let counts = figures.faults.iter().map(|(kind, count)| format!("{count} {kind}")).collect::<Vec<_>>().join(", ");
    format!("{} in {} timed decisions", if counts.is_empty() { "none" } else { &counts }, figures.decisions)
}

fn or_none(limit: Option<impl Display>) -> String {
    limit.map_or("none".to_owned(), |limit| limit.to_string())
}

fn describe_limits(Limits { rate, concurrency, daily_calls }: Limits) -> String {
    format!("rate {}, concurrency {}, daily calls {}", or_none(rate), or_none(concurrency), or_none(daily_calls))
}

fn lines_for_owner(
    Private { url, headers, settings, limits_in_force, today, .. }: &Private,
) -> Vec<(&'static str, String)> {
    let ladder_share = if settings.ladder_share.is_none() { "auto".to_owned() } else { percent(settings.ladder_share) };
    let all_bots = format!("all your bots {} (limit {})", today.owner_calls, or_none(today.owner_daily_calls));
    let mut lines = vec![
        ("URL", url.as_ref().map_or("none: it fetches its turns".to_owned(), one_line)),
        ("After", if settings.after { "sent" } else { "not sent" }.to_owned()),
        ("Shares", format!("ladder {ladder_share}, guests {}", percent(Some(settings.guest_share)))),
        ("Today", format!("{} calls, {} reserved; {all_bots}", today.calls, today.reserved)),
        ("Limits", describe_limits(settings.limits)),
    ];
    if let Some(used) = today.owner_cpu_seconds {
        lines.retain(|(label, _)| ["After", "Shares"].contains(label));
        lines.push((
            "Today",
            format!("{used:.1} s of CPU time by all your bots (limit {})", or_none(today.owner_daily_cpu_seconds)),
        ));
    }
    if *limits_in_force != settings.limits {
        lines.push(("In force", format!("{}, as it entered a running tournament", describe_limits(*limits_in_force))));
    }
    if !headers.is_empty() {
        lines.push(("Headers", headers.keys().cloned().collect::<Vec<_>>().join(", ")));
    }
    lines
}

fn versions_table(versions: &[VersionView]) -> String {
    let row = |VersionView { created_at, figures, .. }: &VersionView| {
        vec![
            figures.version.to_string(),
            created_at.to_string(),
            rating(figures),
            interval(figures.low, figures.high),
            wins_draws_losses(figures),
            percent(figures.fault_rate),
            figure(figures.latency_ms.p50, 1),
        ]
    };
    let header = ["Version", "Since", "Rating", "95% interval", "W-D-L", "Faults", "Median ms"];
    output::table(&header, versions.iter().map(row))
}
