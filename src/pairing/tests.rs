use std::collections::HashSet;

use super::knockout::MAX_TIE_BREAK_MATCHES;
use super::meeting::seat_balances;
use super::*;
use crate::rating::testing::published;

fn plan(format: Format, entrants: usize, matches_per_pair: u32) -> Plan {
    Plan { format, entrants, matches_per_pair, rounds: None, scoring: Scoring::Points }
}

fn swiss(entrants: usize, rounds: u32) -> Plan {
    Plan { rounds: Some(rounds), ..plan(Format::Swiss, entrants, 1) }
}

fn paired(next: Next) -> Vec<Meeting> {
    let Next::Pair(meetings) = next else { panic!("expected meetings, not {next:?}") };
    meetings
}

/// Counted from 1, as tables print them. A bye's opponent is 0.
fn numbers(meetings: &[Meeting]) -> Vec<[usize; 2]> {
    meetings.iter().map(|meeting| [meeting.first + 1, meeting.second.map_or(0, |second| second + 1)]).collect()
}

fn record(meeting: &mut Meeting, winner: Option<usize>, points: f64) {
    meeting.finished += 1;
    match winner {
        Some(side) => {
            meeting.wins[side] += 1;
            meeting.points[side] += points;
        }
        None => {
            meeting.draws += 1;
            meeting.points = meeting.points.map(|points| points + 0.5);
        }
    }
}

/// Plays a tournament as a server would. `decide` names the side that wins a match, and a share `leaving` of
/// the entrants withdraws at some point.
fn run(
    plan: &Plan,
    leaving: f64,
    seed: u64,
    mut decide: impl FnMut(&Meeting) -> Option<usize>,
) -> (Vec<bool>, Vec<Meeting>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut withdrawn: Vec<bool> = (0..plan.entrants).map(|_| rng.f64() < leaving / 4.0).collect();
    let mut meetings: Vec<Meeting> = Vec::new();
    for _ in 0..1000 {
        match plan.next(&withdrawn, &meetings) {
            Next::Finished => return (withdrawn, meetings),
            Next::Wait => panic!("nothing is left to wait for"),
            Next::Pair(new) => {
                assert!(new.iter().any(|meeting| meeting.planned > 0));
                assert!(new.iter().flat_map(Meeting::entrants).all(|entrant| !withdrawn[entrant]));
                meetings.extend(new);
            }
            Next::Extend(extensions) => {
                for (index, more) in extensions {
                    assert!(meetings[index].entrants().all(|entrant| !withdrawn[entrant]));
                    meetings[index].planned += more;
                }
            }
        }
        assert_eq!(plan.next(&withdrawn, &meetings), Next::Wait);
        for meeting in meetings.iter_mut().filter(|meeting| !meeting.is_played_out()) {
            while !meeting.is_played_out() {
                match meeting.entrants().position(|entrant| withdrawn[entrant]) {
                    Some(absent) => {
                        record(meeting, Some(1 - absent), 1.0);
                        meeting.walkovers[1 - absent] += 1;
                    }
                    None => record(meeting, decide(meeting), if rng.u8(..5) == 0 { 2.0 } else { 1.0 }),
                }
                for entrant in meeting.entrants() {
                    withdrawn[entrant] |= rng.f64() < leaving / plan.most_matches_of(entrant) as f64;
                }
            }
        }
    }
    panic!("{plan:?} never ends");
}

fn by_chance(seed: u64) -> impl FnMut(&Meeting) -> Option<usize> {
    let mut rng = fastrand::Rng::with_seed(seed);
    move |_| [None, Some(0), Some(0), Some(1), Some(1)][rng.usize(..5)]
}

fn repeats(meetings: &[Meeting]) -> usize {
    let pairs = numbers(meetings).into_iter().map(|[a, b]| [a.min(b), a.max(b)]);
    meetings.len() - pairs.collect::<HashSet<_>>().len()
}

/// Runs a format at every size from 2 to 65, with and without withdrawals, and checks what all formats share.
fn for_every_size(format: Format, check: impl Fn(&Plan, &[bool], &[Meeting], &[Standing])) {
    for (entrants, leaving) in (2..=65).flat_map(|entrants| [(entrants, 0.0), (entrants, 0.2), (entrants, 0.9)]) {
        let scoring = [Scoring::Points, Scoring::Wins][entrants / 3 % 2];
        let plan = Plan { scoring, ..plan(format, entrants, 1 + entrants as u32 % 3) };
        assert_eq!(plan.check(), Ok(()));
        let (withdrawn, meetings) = run(&plan, leaving, entrants as u64, by_chance(!(entrants as u64)));
        let mut seen = HashSet::new();
        for meeting in &meetings {
            assert!((1..=plan.round_count()).contains(&meeting.round));
            assert!(
                meeting.entrants().all(|entrant| seen.insert((meeting.round, entrant))),
                "twice in a round: {plan:?}"
            );
        }

        let table = plan.standings(&withdrawn, &meetings);
        assert!(table.iter().map(|standing| standing.rank).eq(1..=entrants as u32));
        assert_eq!(table.iter().map(|standing| standing.entrant).collect::<HashSet<_>>().len(), entrants);
        assert!(format == Format::Knockout || table.is_sorted_by(|a, b| a.points >= b.points));
        let total = |figure: fn(&Standing) -> u32| table.iter().map(figure).sum::<u32>();
        assert_eq!(total(|standing| standing.wins), total(|standing| standing.losses));
        assert_eq!(
            total(|standing| 2 * standing.wins + standing.draws),
            meetings.iter().map(|meeting| 2 * meeting.finished).sum::<u32>()
        );

        let planned = |entrant: Option<usize>| {
            let real = meetings.iter().filter(|meeting| meeting.second.is_some());
            let own =
                real.filter(|meeting| entrant.is_none_or(|entrant| meeting.entrants().any(|other| other == entrant)));
            own.count() as u64 * u64::from(plan.matches_per_pair)
        };
        assert!((0..entrants).all(|entrant| planned(Some(entrant)) <= plan.most_matches_of(entrant)));
        assert!(planned(None) <= plan.total_matches());
        if leaving == 0.0 {
            assert_eq!((planned(None), meetings.last().unwrap().round), (plan.total_matches(), plan.round_count()));
            let most_imbalance = seat_balances(entrants, &meetings).iter().map(|balance| balance.abs()).max();
            assert!(
                most_imbalance <= Some(if matches!(format, Format::Swiss | Format::Knockout) { 3 } else { 1 }),
                "{plan:?}"
            );
            assert_eq!(repeats(&meetings), 0, "{plan:?}");
        }
        check(&plan, &withdrawn, &meetings, &table);
    }
}

#[test]
fn in_a_round_robin_all_who_stay_meet_once() {
    for_every_size(Format::RoundRobin, |_, withdrawn, meetings, _| {
        let stayers = withdrawn.iter().filter(|&&gone| !gone).count();
        let among_them = meetings.iter().filter(|meeting| meeting.entrants().all(|entrant| !withdrawn[entrant]));
        assert_eq!((among_them.count(), repeats(meetings)), (stayers * stayers.saturating_sub(1) / 2, 0));
    });
}

#[test]
fn in_a_gauntlet_everybody_meets_the_first() {
    for_every_size(Format::Gauntlet, |_, _, meetings, _| {
        assert!(numbers(meetings).iter().all(|pair| pair.contains(&1)))
    });
}

#[test]
fn a_knockout_drops_losers_and_crowns_the_last_one_standing() {
    for_every_size(Format::Knockout, |plan, withdrawn, meetings, table| {
        let mut beaten = HashSet::new();
        for meeting in meetings {
            assert!(meeting.entrants().all(|entrant| !beaten.contains(&entrant)));
            let winner = plan.winner_of(meeting);
            beaten.extend(meeting.entrants().filter(|&entrant| winner.is_some_and(|winner| winner != entrant)));
        }
        for entrant in (0..plan.entrants).filter(|entrant| !beaten.contains(entrant) && !withdrawn[*entrant]) {
            assert_eq!(table[0].entrant, entrant);
        }
    });
}

#[test]
fn swiss_pairs_all_who_stay_and_shares_out_byes() {
    for_every_size(Format::Swiss, |plan, withdrawn, meetings, table| {
        let rounds = meetings.last().map_or(0, |meeting| meeting.round);
        let stayers: Vec<_> = table.iter().filter(|standing| !withdrawn[standing.entrant]).collect();
        for stayer in &stayers {
            assert_eq!(stayer.wins + stayer.draws + stayer.losses, (rounds - stayer.byes) * plan.matches_per_pair);
            assert!(stayers.iter().all(|other| stayer.byes <= other.byes + 1));
        }
        assert!(stayers.len() < 2 || rounds == plan.round_count());
        assert!(stayers.len() < 2 * rounds as usize || repeats(meetings) == 0);
    });
}

#[test]
fn berger_tables_are_fides() {
    let rounds = [
        [[1, 6], [2, 5], [3, 4]],
        [[6, 4], [5, 3], [1, 2]],
        [[2, 6], [3, 1], [4, 5]],
        [[6, 5], [1, 4], [2, 3]],
        [[3, 6], [4, 2], [5, 1]],
    ];
    let mut table = rounds.concat();
    assert_eq!(numbers(&paired(plan(Format::RoundRobin, 6, 2).next(&[], &[]))), table);
    table.retain(|pair| !pair.contains(&6));
    assert_eq!(numbers(&paired(plan(Format::RoundRobin, 5, 2).next(&[], &[]))), table);
}

#[test]
#[ignore = "needs ../shared/data"]
fn every_published_berger_table_is_reproduced() {
    for vector in published("berger") {
        let meetings = paired(plan(Format::RoundRobin, vector["players"].as_u64().unwrap() as usize, 1).next(&[], &[]));
        let rounds: Vec<_> = meetings.chunk_by(|a, b| a.round == b.round).map(numbers).collect();
        assert_eq!(serde_json::json!(rounds), vector["rounds"]);
    }
}

#[test]
fn a_bracket_gives_byes_to_the_best_seeds_and_settles_endless_ties_by_seeding() {
    let plan = plan(Format::Knockout, 6, 2);
    let (withdrawn, meetings) = run(&plan, 0.0, 0, |_| None);
    assert_eq!(numbers(&meetings), [[1, 0], [4, 5], [2, 0], [3, 6], [1, 4], [2, 3], [1, 2]]);
    assert_eq!(meetings[6].finished, 2 + MAX_TIE_BREAK_MATCHES);
    let ranked: Vec<_> = plan.standings(&withdrawn, &meetings).iter().map(|standing| standing.entrant).collect();
    assert_eq!(ranked, [0, 1, 2, 3, 4, 5]);
}

#[test]
fn scoring_decides_whether_a_mars_breaks_a_tie() {
    let by_points = plan(Format::Knockout, 2, 2);
    let mut meetings = paired(by_points.next(&[], &[]));
    record(&mut meetings[0], Some(1), 2.0);
    assert_eq!(by_points.winner_of(&meetings[0]), None);
    record(&mut meetings[0], Some(0), 1.0);
    assert_eq!((by_points.winner_of(&meetings[0]), by_points.next(&[], &meetings)), (Some(1), Next::Finished));
    let by_wins = Plan { scoring: Scoring::Wins, ..by_points };
    assert_eq!(by_wins.next(&[], &meetings), Next::Extend(vec![(0, 2)]));
    assert_eq!(by_wins.next(&[true, false], &meetings), Next::Finished);
    assert_eq!(by_wins.standings(&[true, false], &meetings)[0].entrant, 1);
}

#[test]
fn swiss_starts_top_half_against_bottom_half_then_pairs_equal_scores() {
    assert_eq!(numbers(&paired(swiss(7, 3).next(&[], &[]))), [[1, 4], [5, 2], [3, 6], [7, 0]]);
    let plan = Plan { scoring: Scoring::Wins, ..swiss(16, 4) };
    let (_, meetings) = run(&plan, 0.0, 0, |meeting| Some(usize::from(meeting.second < Some(meeting.first))));
    for (index, meeting) in meetings.iter().enumerate() {
        let totals = plan.totals(&meetings[..index / 8 * 8]);
        assert_eq!(totals[meeting.first].points, totals[meeting.second.unwrap()].points);
    }
}

#[test]
fn a_small_swiss_repeats_nothing_until_everybody_has_met() {
    for (entrants, seed) in (2..=12).flat_map(|entrants| (0..6).map(move |seed| (entrants, seed))) {
        let everybody = plan(Format::RoundRobin, entrants, 1).round_count();
        let (_, meetings) = run(&swiss(entrants, everybody + 2), 0.0, seed, by_chance(seed));
        assert_eq!(
            repeats(&meetings[..everybody as usize * entrants.div_ceil(2)]),
            0,
            "{entrants} entrants, seed {seed}"
        );
    }
}

#[test]
fn the_largest_swiss_is_paired_without_repeats() {
    let (_, meetings) = run(&swiss(MAX_ENTRANTS - 1, 6), 0.0, 0, by_chance(0));
    assert_eq!((meetings.len(), repeats(&meetings)), (6 * MAX_ENTRANTS / 2, 0));
}

#[test]
fn the_longest_swiss_keeps_byes_even() {
    let plan = swiss(5, 100);
    let (withdrawn, meetings) = run(&plan, 0.0, 0, by_chance(0));
    assert!(plan.standings(&withdrawn, &meetings).iter().all(|standing| standing.byes == 20));
}

#[test]
fn swiss_tie_breaks_adjust_for_byes_walkovers_and_withdrawals() {
    let won = |round, pair, walkovers| Meeting {
        finished: 1,
        wins: [1, 0],
        points: [1.0, 0.0],
        walkovers,
        ..Meeting::new(round, pair, 1)
    };
    let meetings = [won(1, [0, 3], [0; 2]), won(1, [1, 2], [0; 2]), won(2, [0, 1], [1, 0]), Meeting::bye(2, 2)];
    let table = swiss(4, 2).standings(&[false, false, false, true], &meetings);
    let rows: Vec<_> = table
        .iter()
        .map(|row| (row.entrant, row.points, row.wins, row.buchholz.unwrap(), row.sonneborn_berger.unwrap()))
        .collect();
    assert_eq!(rows, [(0, 2.0, 2, 2.5, 2.5), (1, 1.0, 1, 2.0, 1.0), (2, 1.0, 0, 2.0, 1.0), (3, 0.0, 0, 2.0, 0.0)]);
}

#[test]
fn a_bad_plan_names_its_field() {
    let refused = |plan: Plan, start: &str| assert!(plan.check().unwrap_err().starts_with(start), "{:?}", plan.check());
    refused(plan(Format::Swiss, 1, 1), "bots: too few");
    refused(plan(Format::Swiss, usize::MAX, 1), "bots: too many");
    refused(plan(Format::Gauntlet, 2, 0), "matches_per_pair:");
    refused(plan(Format::RoundRobin, MAX_ENTRANTS, u32::MAX), "matches_per_pair:");
    refused(plan(Format::RoundRobin, 2, 1_000_001), "matches_per_pair:");
    refused(Plan { format: Format::Knockout, ..swiss(4, 2) }, "rounds: only swiss");
    refused(swiss(4, 0), "rounds:");
    refused(swiss(4, u32::MAX), "rounds:");
    assert_eq!(plan(Format::RoundRobin, 2, 1_000_000).check(), Ok(()));
}
