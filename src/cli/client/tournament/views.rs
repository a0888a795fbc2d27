//! Tournaments as text.

use std::collections::HashMap;

use serde::Deserialize;

use crate::cli::client::render::{interval, labelled_lines, one_line, or_dash, percent};
use crate::cli::output::{self, figure};
use crate::pairing::Format;
use crate::rating::Estimate;
use crate::service::standings::StandingView;
use crate::service::tournaments::{Contender, MeetingView, Tie, TournamentSummary, TournamentView, bracket};
use crate::store::TournamentStatus;

/// A wider crosstable would not fit in a terminal.
const MAX_CROSSTABLE_BOTS: usize = 32;

/// What `tournament show` prints: the tournament, and its meetings if they were fetched.
#[derive(Deserialize)]
pub struct TournamentDetails {
    #[serde(flatten)]
    tournament: TournamentView,
    #[serde(default)]
    meetings: Vec<MeetingView>,
}

fn progress(summary: &TournamentSummary) -> String {
    format!("{} of {}", summary.matches.finished, summary.matches.planned())
}

/// What follows `progress`.
fn unplayed(summary: &TournamentSummary) -> String {
    match summary.matches.unplayed {
        0 => String::new(),
        count => format!(", {count} unplayed"),
    }
}

pub fn table(tournaments: &[TournamentSummary]) -> String {
    let row = |summary: &TournamentSummary| {
        vec![
            summary.id.to_string(),
            one_line(&summary.name),
            summary.game.to_string(),
            summary.format.to_string(),
            one_line(&summary.organiser),
            summary.status.to_string(),
            summary.entrants.to_string(),
            progress(summary) + &unplayed(summary),
        ]
    };
    let header = ["Id", "Name", "Game", "Format", "Organiser", "Status", "Bots", "Matches"];
    output::table(&header, tournaments.iter().map(row))
}

pub fn shows_meetings(tournament: &TournamentView) -> bool {
    tournament.summary.format == Format::Knockout || tournament.standings.len() <= MAX_CROSSTABLE_BOTS
}

pub fn describe(TournamentDetails { tournament, meetings }: TournamentDetails) -> String {
    let mut parts = vec![heading(&tournament)];
    if !tournament.standings.is_empty() {
        let caveat = "\nSome matches have not been analysed yet, so “Without luck” can still change.";
        let shows_luck = tournament.standings.iter().any(|row| row.adjusted_score.is_some());
        parts.push(
            standings_table(&tournament.standings) + if tournament.awaits_analysis && shows_luck { caveat } else { "" },
        );
    }
    if !meetings.is_empty() {
        parts.push(match tournament.summary.format {
            Format::Knockout => bracket_table(&tournament, &meetings),
            _ => crosstable(&tournament.standings, &meetings),
        });
    }
    parts.join("\n\n")
}

fn heading(TournamentView { summary, invited, champion, .. }: &TournamentView) -> String {
    let TournamentSummary { id, game, format, matches_per_pair, scoring, status, .. } = summary;
    let rated = if summary.rated { "rated" } else { "unrated" };
    let entry_label = if *status == TournamentStatus::Open { "Entry closes" } else { "Entry closed" };
    let mut lines = vec![
        ("Tournament", format!("{} ({id})", one_line(&summary.name))),
        ("Organiser", one_line(&summary.organiser)),
        ("Rules", format!("{game} {format}, {matches_per_pair} a pair, by {scoring}, {rated}")),
        ("Status", format!("{status}, {} matches played{}", progress(summary), unplayed(summary))),
    ];
    lines.extend(champion.as_ref().map(|bot| ("Champion", one_line(bot))));
    lines.extend(summary.note.as_ref().map(|note| ("Note", one_line(note))));
    lines.extend(summary.closes_at.map(|time| (entry_label, time.to_string())));
    lines.extend(summary.deadline.map(|time| ("Deadline", time.to_string())));
    lines.extend(summary.contest.map(|id| ("Contest", id.to_string())));
    if summary.rulings > 0 {
        lines.push(("Rulings", format!("{}, which `botyard tournament rulings` lists", summary.rulings)));
    }
    if let Some(users @ [_, ..]) = invited.as_deref() {
        lines.push(("Invited", one_line(users.join(", "))));
    }
    labelled_lines(lines)
}

fn adjusted_score(share: Estimate) -> String {
    let ends = share.ends_of_share().map(|[low, high]| format!(" ({:.0} to {:.0})", 100.0 * low, 100.0 * high));
    percent(Some(share.mean)) + &ends.unwrap_or_default()
}

/// Its name, and whether it is out.
fn entrant(row: &StandingView) -> String {
    one_line(&row.bot) + &row.why_out().map(|why| format!(" ({why})")).unwrap_or_default()
}

/// Leaves out the columns that would hold only dashes.
fn standings_table(standings: &[StandingView]) -> String {
    type Cell = fn(&StandingView) -> String;
    let columns: [(&str, Cell); 16] = [
        ("Rank", |row| row.rank.to_string()),
        ("Bot", entrant),
        ("Version", |row| row.version.to_string()),
        ("Owner", |row| or_dash(row.owner.as_ref())),
        ("Points", |row| row.points.to_string()),
        ("W-D-L", |row| format!("{}-{}-{}", row.wins, row.draws, row.losses)),
        ("Byes", |row| or_dash((row.byes > 0).then_some(row.byes))),
        ("Buchholz", |row| or_dash(row.buchholz)),
        ("S-B", |row| or_dash(row.sonneborn_berger)),
        ("Elo", |row| figure(row.elo, 0)),
        ("95% interval", |row| interval(row.low, row.high)),
        ("Without luck", |row| or_dash(row.adjusted_score.map(adjusted_score))),
        ("Faults", |row| row.faults.to_string()),
        ("Forfeits", |row| row.forfeits.to_string()),
        ("Walkover wins", |row| or_dash((row.walkover_wins > 0).then_some(row.walkover_wins))),
        ("Walkover losses", |row| or_dash((row.walkovers > 0).then_some(row.walkovers))),
    ];
    let shown: Vec<_> = columns.into_iter().filter(|(_, cell)| standings.iter().any(|row| cell(row) != "-")).collect();
    let header: Vec<_> = shown.iter().map(|(title, _)| *title).collect();
    output::table(&header, standings.iter().map(|row| shown.iter().map(|(_, cell)| cell(row)).collect()))
}

/// Each row holds one bot's points against the others. A column's heading is the number of the opponent's row.
fn crosstable(standings: &[StandingView], meetings: &[MeetingView]) -> String {
    let mut points = HashMap::new();
    for meeting in meetings.iter().filter(|meeting| meeting.has_results()) {
        if let [first, second] = &meeting.bots[..] {
            *points.entry((first, second)).or_insert(0.0) += meeting.points[0];
            *points.entry((second, first)).or_insert(0.0) += meeting.points[1];
        }
    }
    let numbers: Vec<_> = (1..=standings.len()).map(|number| number.to_string()).collect();
    let row = |(number, standing): (&String, &StandingView)| {
        let cells = standings.iter().map(|opponent| or_dash(points.get(&(&standing.bot, &opponent.bot))));
        [number.clone(), entrant(standing)].into_iter().chain(cells).collect()
    };
    let header: Vec<_> = ["", "Points against"].into_iter().chain(numbers.iter().map(String::as_str)).collect();
    let remark = |meeting: &MeetingView| {
        let remarks = Some(meeting.remarks()).filter(|remarks| !remarks.is_empty())?;
        let gave_up = |side: &usize| meeting.forfeits[*side] + meeting.walkovers[*side] > 0;
        let losers: Vec<_> = (0..2).filter(gave_up).map(|side| meeting.bots[side].as_str()).collect();
        let by = if losers.is_empty() { String::new() } else { format!(" (lost by {})", losers.join(" and ")) };
        Some(format!("\n{}: {remarks}{}", one_line(meeting.bots.join(" and ")), one_line(by)))
    };
    output::table(&header, numbers.iter().zip(standings).map(row))
        + &meetings.iter().filter_map(remark).collect::<String>()
}

fn bracket_table(tournament: &TournamentView, meetings: &[MeetingView]) -> String {
    let name = |side: Contender| match side {
        Contender::Bot(row) => entrant(row),
        Contender::Undecided => "-".to_owned(),
        Contender::Nobody => "(bye)".to_owned(),
    };
    let row = |round: usize, Tie { sides, points, winner, remarks }: Tie| {
        let score = or_dash(points.map(|[first, second]| format!("{first} : {second}")));
        let winner = or_dash(winner.bot().map(|row| &row.bot));
        vec![round.to_string(), name(sides[0]), score, name(sides[1]), remarks, winner]
    };
    let rounds = (1..).zip(bracket(tournament, meetings));
    let ties = rounds.flat_map(|(round, ties)| ties.into_iter().map(move |tie| (round, tie)));
    let known = ties.filter(|(_, tie)| tie.sides.iter().any(|side| side.bot().is_some()));
    output::table(&["Round", "Bot", "Score", "Against", "Note", "Goes on"], known.map(|(round, tie)| row(round, tie)))
}
