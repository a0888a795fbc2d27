//! Contests as text.

use crate::cli::client::render::{interval, labelled_lines, one_line, or_dash, percent};
use crate::cli::output;
use crate::client::ServerUrl;
use crate::service::contests::{ContestSummary, ContestView, EntryView, MemberView, PracticeStanding};
use crate::store::{FinalRules, Timing};

pub fn contests(contests: &[ContestSummary]) -> String {
    let row = |summary: &ContestSummary| {
        vec![
            summary.id.to_string(),
            one_line(&summary.name),
            summary.game.to_string(),
            one_line(&summary.organiser),
            summary.status.to_string(),
            summary.closes_at.to_string(),
            summary.members.to_string(),
            summary.entries.to_string(),
        ]
    };
    output::table(
        &["Id", "Name", "Game", "Organiser", "Status", "Deadline", "Members", "Entries"],
        contests.iter().map(row),
    )
}

pub fn heading(contest: &ContestView, server: &ServerUrl) -> String {
    let (summary, FinalRules { format, matches_per_pair, rounds, top, .. }) = (&contest.summary, contest.final_rules);
    let (page, finalists) = (
        format!("{server}/contests/{}", summary.id),
        top.map_or("all entries".to_owned(), |top| format!("the best {top}")),
    );
    let rounds = rounds.map(|rounds| format!(" of {rounds} rounds")).unwrap_or_default();
    let mut lines = vec![
        ("Contest", format!("{} ({})", one_line(&summary.name), summary.id)),
        ("Page", page.clone()),
        ("Organiser", one_line(&summary.organiser)),
        ("Status", format!("{}{}", summary.status, if summary.hidden { ", hidden" } else { "" })),
        ("Deadline", summary.closes_at.to_string()),
        ("Members", format!("{}, joining: {}", summary.members, summary.joining)),
        ("Entries", format!("{}, submissions: {}", summary.entries, summary.submissions)),
        ("Final", format!("{} {format}{rounds} among {finalists}, {matches_per_pair} a pair", summary.game)),
    ];
    lines.extend(contest.benchmarks.iter().enumerate().map(|(index, name)| {
        let gauntlet = contest.benchmark_tournaments.get(index).map(|id| format!(", in tournament {id}"));
        ("Benchmark", one_line(name) + &gauntlet.unwrap_or_default())
    }));
    lines.extend(summary.tournament.map(|id| ("Tournament", id.to_string())));
    lines.extend(summary.note.as_ref().map(|note| ("Note", one_line(note))));
    lines.extend(
        contest
            .code
            .as_ref()
            .filter(|_| summary.ended_at.is_none())
            .map(|code| ("Join by", format!("{page}?code={}", one_line(code)))),
    );
    lines.extend(contest.failing.filter(|count| *count > 0).map(|count| ("Failing", count.to_string())));
    lines.extend(contest.offered.filter(|count| *count > 0).map(|count| ("Late offers", count.to_string())));
    labelled_lines(lines)
}

pub fn contest(contest: &ContestView, server: &ServerUrl) -> String {
    let own = contest.member.as_ref().map(|member| match &member.entry {
        Some(entry) => own_entry(&contest.summary, entry),
        None => "You are a member, and have no entry.".to_owned(),
    });
    let rules = Some(contest.description.clone()).filter(|text| !text.is_empty());
    [heading(contest, server)].into_iter().chain(rules).chain(own).collect::<Vec<_>>().join("\n\n")
}

fn own_entry(contest: &ContestSummary, entry: &EntryView) -> String {
    let mut lines = vec![("Your entry", name_of(entry))];
    lines.extend(entry.practice.as_ref().map(|row| {
        (
            "Practice",
            format!(
                "place {} among the entries, rating {:.0} ({}) after {}",
                or_dash(row.place),
                row.rating,
                interval(Some(row.low), Some(row.high)),
                output::count(row.matches, "match", "matches")
            ),
        )
    }));
    lines.extend(entry.change_of_rules().filter(|_| contest.takes_entries()).map(|change| ("Note", change)));
    lines.extend(entry.not_playing_reason.as_ref().map(|cause| ("Not playing", one_line(cause))));
    lines.extend(faults(entry).map(|faults| {
        (
            "Faults",
            format!("{faults}; see `botyard bot calls {} --faults --contest {}`", one_line(&entry.bot), contest.id),
        )
    }));
    if let Some(result) = &entry.result {
        let mark = if result.disqualified { ", disqualified" } else { "" };
        lines.extend(
            result.rank.map(|rank| ("Result", format!("rank {rank}, with {} points{mark}", or_dash(result.points)))),
        );
        lines.extend(result.rank.is_none().then(|| ("Result", "it did not qualify for the final".to_owned())));
        lines.extend(result.benchmarks.iter().map(|each| {
            (
                "Benchmark",
                format!(
                    "{} ({} to {}) against {}",
                    percent(each.score),
                    percent(each.low),
                    percent(each.high),
                    one_line(&each.player)
                ),
            )
        }));
    }
    labelled_lines(lines)
}

fn name_of(entry: &EntryView) -> String {
    let timing = match entry.timing {
        Timing::OnTime => "",
        Timing::Offered => " (offered late)",
        Timing::Admitted => " (admitted late)",
    };
    format!("{} v{}{timing}", one_line(&entry.bot), entry.version)
}

fn faults(entry: &EntryView) -> Option<String> {
    entry.last_fault.map(|last| {
        format!("{} in {} of {}", last.kind, entry.faulted, output::count(entry.played.into(), "match", "matches"))
    })
}

pub fn entered(entry: EntryView) -> String {
    let (bot, version) = (one_line(&entry.bot), entry.version);
    match entry.timing {
        Timing::OnTime if entry.follows => {
            format!("Entered {bot}. Its newest version at the deadline plays the final.")
        }
        Timing::OnTime => format!("Entered version {version} of {bot}."),
        Timing::Offered | Timing::Admitted => {
            format!("Offered version {version} of {bot} late. It plays only if the organiser admits it.")
        }
    }
}

pub fn leaderboard(rows: &[PracticeStanding]) -> String {
    let row = |row: &PracticeStanding| {
        vec![
            or_dash(row.place),
            one_line(&row.bot),
            row.version.to_string(),
            or_dash(row.owner.as_ref()),
            format!("{:.0}{}", row.rating, if row.provisional { "?" } else { "" }),
            if row.low == row.high { "fixed".to_owned() } else { interval(Some(row.low), Some(row.high)) },
            format!("{}-{}-{}", row.wins, row.draws, row.losses),
        ]
    };
    output::table(&["Place", "Bot", "Version", "Owner", "Rating", "95% interval", "W-D-L"], rows.iter().map(row))
}

pub fn members(members: &[MemberView]) -> String {
    let row = |member: &MemberView| {
        let entry = member.entry.as_ref();
        let copies = entry
            .and_then(|entry| Some((entry.identical.filter(|others| *others > 0)?, entry.sha256.as_ref()?.get(..8)?)));
        let copies = copies
            .map(|(others, hash)| format!("same code as {} ({hash})", output::count(others.into(), "other", "others")));
        let notes = [
            (!member.claimed).then(|| "link unused".to_owned()),
            entry.and_then(faults),
            copies,
            entry.and_then(|entry| entry.game_version).map(|_| "written for earlier rules".to_owned()),
            entry.and_then(|entry| entry.not_playing_reason.clone()),
        ];
        vec![
            one_line(&member.user),
            or_dash(member.full_name.as_ref()),
            or_dash(member.student_id.as_ref()),
            or_dash(entry.map(name_of)),
            output::figure(entry.and_then(|entry| Some(entry.practice.as_ref()?.rating)), 0),
            one_line(notes.into_iter().flatten().collect::<Vec<_>>().join("; ")),
        ]
    };
    output::table(&["User", "Name", "Student id", "Entry", "Practice", "Notes"], members.iter().map(row))
}
